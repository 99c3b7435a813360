import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.covariance import ledoit_wolf_shrinkage

import formda
from formda.discriminants.solver.settings import RULES
from tests.support import simulate

DATA = simulate(70, 3, 3, seed=4, effect=0.8)
X = DATA.iloc[:, :3].to_numpy()


def fit_with(data=DATA, **options):
    return formda.discriminant("group ~ .", data, **options)


def densities(fit, covariances):
    pairs = zip(fit.means.to_numpy(), covariances, strict=True)
    return np.transpose([stats.multivariate_normal(m, s).pdf(X) for m, s in pairs])


def chosen(fit):
    return fit.groups.get_indexer(fit.predict())


def test_each_rule_follows_its_definition():
    base = fit_with()
    d2, n, scores = (
        base.mahalanobis().to_numpy(),
        base.counts.to_numpy(),
        base.transform().to_numpy(),
    )
    gaps = (scores[:, None] - base.centroids.to_numpy()) ** 2
    losses = {
        "bayes": -densities(base, [base.pooled_cov] * 3) * n,
        "likelihood": -densities(base, [base.pooled_cov] * 3),
        "distance": d2,
        "eigen-weighted": gaps @ base.eigenvalues.to_numpy(),
        "small-sample": (1 + n * d2 / ((n + 1) * 67)) ** (71 / 2) / n,
    }
    for rule, loss in losses.items():
        fit = fit_with(rule=rule)
        assert (chosen(fit) == loss.argmin(axis=1)).all(), rule
        assert_allclose(fit.predict_proba(), base.predict_proba())
    for kind in ("size", "sd"):
        order = base.centroids["LD1"].to_numpy().argsort()
        assert (
            chosen(fit_with(rule=f"{kind}-cutoff"))
            == order[np.searchsorted(base.cutoffs()[kind], scores[:, 0])]
        ).all()
    assert (chosen(fit_with(rule="distance", n_functions=1)) == gaps[..., 0].argmin(axis=1)).all()


def test_separate_covariances_in_the_functions_are_qda_on_the_scores():
    scores = fit_with().transform().assign(group=DATA["group"])
    expected = fit_with(scores, covariance="separate").predict_proba()
    assert_allclose(
        fit_with(covariance="separate", n_functions=2).predict_proba(), expected, atol=1e-10
    )


def test_costs_give_the_least_expected_cost():
    costs = pd.DataFrame([[0, 1, 1], [8, 0, 1], [1, 3, 0]], ["g0", "g1", "g2"], ["g0", "g1", "g2"])
    fit = fit_with(costs=costs.iloc[::-1])
    assert (chosen(fit) == (fit.predict_proba().to_numpy() @ costs.to_numpy()).argmin(axis=1)).all()
    assert fit.predict().equals(fit_with(costs={("g1", "g0"): 8, ("g2", "g1"): 3}).predict())
    assert fit.assess().expected_cost == pytest.approx(
        (fit.assess().confusion.to_numpy() * costs).sum(axis=None) / 70
    )


OPTIONS = [
    *({"rule": rule} for rule in RULES),
    {"covariance": "separate"},
    {"covariance": "separate", "rule": "distance"},
    {"covariance": "separate", "rule": "likelihood"},
    {"n_functions": 1},
    {"shrinkage": "auto"},
    {"costs": {("g1", "g0"): 4}},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("weighted", [None, [1, 2, 3], [0.6, 1, 2.5]])
def test_leave_one_out_equals_refits(options, weighted):
    data = DATA[:40]
    weights = np.random.default_rng(0).choice(weighted or [1], 40)
    options = {**options, "weight_type": "frequency"}
    fit = fit_with(data, weights=weights, **options)
    uses_priors = options.get("rule", "bayes") in {"bayes", "small-sample"}
    loo = fit.loo()
    for i in data.index:
        fewer = weights - (data.index == i) * weights / np.ceil(weights)
        refit = fit_with(data, weights=fewer, priors=fit.priors if uses_priors else None, **options)
        assert refit.predict(data.loc[[i]]).item() == loo.predicted[i]
        if uses_priors:
            assert_allclose(refit.predict_proba(data.loc[[i]]).iloc[0], loo.proba.loc[i], atol=1e-9)


@pytest.mark.parametrize("rule", RULES)
def test_a_tie_goes_to_the_first_group(rule):
    fit = formda.discriminant("g ~ x", {"x": [0.7, 0.9, 0.1, 0.3], "g": [*"aabb"]}, rule=rule)
    cases = fit.casewise({"x": [0.5, 0.49]})
    assert cases["predicted"].tolist() == ["a", "b"]
    assert cases["tied"].tolist() == [True, False]


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "distance", "priors": "equal"},
        {"rule": "small-sample", "costs": {("g0", "g1"): 2}},
        {"rule": "small-sample", "covariance": "separate"},
        {"rule": "size-cutoff", "n_functions": 2},
        {"n_functions": 3},
        {"n_functions": 0},
        {"shrinkage": 1.5},
        {"shrinkage": "yes"},
        {"covariance": "seperate"},
    ],
    ids=str,
)
def test_contradictory_options_are_refused(options):
    with pytest.raises(formda.FormdaError):
        fit_with(**options)


def test_theoretical_error_of_two_groups():
    fit = fit_with(simulate(80, 3, 2), priors=[0.7, 0.3], costs={("g1", "g0"): 5})
    delta, k = np.sqrt(fit.pairwise()["D2"].item()), np.log(0.3 * 5 / 0.7)
    rates = stats.norm.cdf([(k - delta**2 / 2) / delta, -(k + delta**2 / 2) / delta])
    assert_allclose(fit.theoretical_error(), [*rates, rates @ [0.7, 0.3]])


@pytest.mark.parametrize("options", OPTIONS[:8], ids=str)
def test_theoretical_error_is_that_of_draws_from_the_fit(options, rng):
    fit = fit_with(**options)
    for group, mean in fit.means.iterrows():
        covariance = fit.group_covs[group] if "covariance" in options else fit.pooled_cov
        draws = pd.DataFrame(
            rng.multivariate_normal(mean, covariance, 20_000), columns=fit.predictors
        )
        assert fit.theoretical_error()[group] == pytest.approx(
            (fit.predict(draws) != group).mean(), abs=0.015
        )


@pytest.mark.parametrize("p", [5, 90])
@pytest.mark.parametrize("covariance", ["pooled", "separate"])
def test_shrinkage_equals_the_dense_formula(p, covariance):
    data = simulate(40, p, 2, effect=0.2)
    fit = fit_with(data, shrinkage=0.3, covariance=covariance)
    x, logs = data.iloc[:, :p], []
    for group, rows in x.groupby(data["group"]):
        s = (
            rows.cov()
            if covariance == "separate"
            else (x - x.groupby(data["group"]).transform("mean")).cov() * 39 / 38
        )
        density = stats.multivariate_normal(rows.mean(), 0.7 * s + 0.3 * np.diag(np.diag(s)))
        logs.append(density.logpdf(x) + np.log(fit.priors[group]))
    assert_allclose(np.log(fit.predict_proba()).diff(axis=1)["g1"], logs[1] - logs[0], atol=1e-7)


@pytest.mark.parametrize("p", [5, 90])
def test_automatic_shrinkage_is_ledoit_and_wolfs(p):
    data = simulate(40, p, 2)
    residuals = data.iloc[:, :p] - data.groupby("group").transform("mean")
    fit = fit_with(data, shrinkage="auto")
    assert fit.shrinkage == pytest.approx(ledoit_wolf_shrinkage(residuals / residuals.std(ddof=0)))
    assert "Wilks' tests" not in fit.summary(full=True)
    with pytest.raises(formda.FormdaError, match="permutation_test"):
        fit.wilks_test()


def test_sixty_rows_of_five_thousand_columns_predict_well():
    data = simulate(260, 5000, 3, effect=0.25)
    assert fit_with(data[:60], shrinkage="auto").assess(data[60:]).accuracy > 0.9


def test_rda_spans_lda_and_qda_and_finds_unequal_covariances(homes):
    for pooling, name in ((1, "lda"), (0, "qda")):
        fit = formda.rda("group ~ .", homes, pooling=pooling, shrinkage=0)
        assert_allclose(
            fit.predict_proba(), formda.fit(name, "group ~ .", homes).predict_proba(), atol=1e-10
        )
    assert formda.rda("group ~ .", homes).cross_validate().accuracy > 0.84
    assert formda.rda("group ~ .", simulate(30, 60, 2)).cross_validate(3).accuracy > 0.8


def test_known_normals_of_unequal_variance():
    # The densities cross at ±c, and the wide one wins outside.
    c = np.sqrt(8 * np.log(2) / 3)
    rates = [2 * stats.norm.sf(c), 1 - 2 * stats.norm.sf(c / 2)]
    frozen = {"narrow": stats.norm(0, 1), "wide": stats.norm(0, 2)}
    functions = {
        "narrow": lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi),
        "wide": frozen["wide"],
    }
    for densities in (frozen, functions):
        rule = formda.BayesRule(densities)
        assert rule.predict([-2, 0, 2, np.nan]).fillna("").tolist() == [
            "wide",
            "narrow",
            "wide",
            "",
        ]
        assert_allclose(rule.error_rates(), [*rates, np.mean(rates)], atol=1e-9)


def test_known_counts_with_costs():
    rule = formda.BayesRule(
        {"a": stats.poisson(2), "b": stats.poisson(6)},
        priors={"b": 0.25, "a": 0.75},
        costs={("b", "a"): 9},
    )
    k = np.arange(80)
    least = np.minimum(0.75 * stats.poisson(2).pmf(k), 0.25 * 9 * stats.poisson(6).pmf(k)).sum()
    assert rule.expected_cost() == pytest.approx(least)


def test_known_densities_in_two_dimensions():
    rule = formda.BayesRule({j: stats.multivariate_normal([2 * j, 0]) for j in (0, 1)})
    assert rule.error_rates()["total"] == pytest.approx(stats.norm.cdf(-1), abs=3e-3)
    assert rule.predict([1.1, 5]).tolist() == [1]
    assert rule.predict_proba(pd.DataFrame([[1, 3]], ["mid"])).loc["mid"].tolist() == [0.5, 0.5]


def test_a_textbook_poisson_function():
    def poisson(mean):
        return lambda x: math.exp(-mean) * mean**x / math.factorial(x)

    written = formda.BayesRule({"a": poisson(2), "b": poisson(6)})
    assert_allclose(
        written.error_rates(),
        formda.BayesRule({"a": stats.poisson(2), "b": stats.poisson(6)}).error_rates(),
    )
    with pytest.raises(formda.FormdaError, match="valid parameters"):
        formda.BayesRule({"a": stats.poisson, "b": stats.poisson(6)})
