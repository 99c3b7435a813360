import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

import formda
from formda import FormdaError, FormdaWarning
from formda.discriminants.inference.incomplete import ObservedTests
from formda.numerics import anderson
from tests.support import simulate, with_gaps

FULL = simulate(90, 3, 3)
DATA = with_gaps(FULL, 0.2)
NAMES = ["x0", "x1", "x2"]


def log_likelihood(x, means, covariance):
    """Of each row's observed values, about its own row of means."""
    seen, total = ~np.isnan(x), np.zeros(len(x))
    for pattern in np.unique(seen, axis=0):
        rows = (seen == pattern).all(axis=1)
        normal = stats.multivariate_normal(cov=covariance[np.ix_(pattern, pattern)])
        total[rows] = normal.logpdf((x - means)[rows][:, pattern])
    return total


def maximize(x, y, equal=None):
    """The means, covariance and log likelihood at the maximum, found without EM.

    The groups share their mean in the column `equal`.
    """
    g, p = y.max() + 1, x.shape[1]

    def unpack(theta):
        root = np.zeros((p, p))
        root[np.tril_indices(p)] = theta[g * p :]
        means = theta[: g * p].reshape(g, p)
        return np.where(np.arange(p) == equal, means[0], means), root @ root.T

    def loss(theta):
        means, covariance = unpack(theta)
        return -log_likelihood(x, means[y], covariance).sum()

    start = np.append(np.tile(np.nanmean(x, axis=0), g), np.eye(p)[np.tril_indices(p)])
    found = optimize.minimize(loss, start, jac="3-point", method="BFGS", tol=1e-7)
    return *unpack(found.x), -found.fun


def test_em_equals_a_direct_maximization():
    fit = formda.discriminant("group ~ .", DATA, missing="keep")
    x, y = DATA[NAMES].to_numpy(), fit.sample.y.astype(int)
    means, covariance, top = maximize(x, y)
    assert fit.nobs == 90
    assert_allclose(fit.means, means, atol=1e-6)
    assert_allclose(fit.pooled_cov * 87 / 90, covariance, atol=1e-6)
    pairs = ~np.isnan(x).T * 1.0 @ ~np.isnan(x)
    n = stats.hmean(pairs.ravel())
    chi2 = 2 * (top - maximize(x, 0 * y)[2]) * (n - 4) / n
    assert fit.wilks_test()["chi2"].iloc[0] == pytest.approx(chi2)


def test_separate_covariances_maximize_each_groups_likelihood():
    fit = formda.qda("group ~ .", DATA, missing="keep")
    x = DATA.loc[DATA["group"] == "g1", NAMES].to_numpy()
    means, covariance, _ = maximize(x, np.zeros(len(x), dtype=int))
    assert_allclose(fit.means.loc[["g1"]], means, atol=1e-6)
    assert_allclose(fit.group_covs["g1"] * (len(x) - 1) / len(x), covariance, atol=1e-6)


def test_the_ratio_of_complete_rows_is_bartletts_for_every_function():
    fit = formda.discriminant("group ~ .", FULL)
    tests = ObservedTests(fit.sample)
    assert_allclose(tests.wilks["chi2"], fit.wilks_test()["chi2"])
    assert_allclose(tests.rows.moments(tests.estimate).scatters, fit.model.moments.scatters)


@pytest.mark.parametrize("name", ["lda", "qda", "stepwise"])
def test_without_gaps_keeping_changes_nothing(name):
    kept, plain = (formda.fit(name, "group ~ .", FULL, missing=m) for m in ("keep", "drop"))
    assert str(kept.summary(full=True)) == str(plain.summary(full=True))


@pytest.mark.parametrize("options", [{}, {"covariance": "separate"}, {"shrinkage": 0.3}])
def test_a_row_is_classified_as_by_a_fit_to_the_columns_that_it_has(options):
    fit = formda.discriminant("group ~ .", FULL, **options)
    smaller = formda.discriminant("group ~ x0 + x2", FULL, **options)
    new = simulate(20, 3, 3, seed=1).assign(x1=np.nan)
    assert fit.predict(new).isna().all()
    assert_allclose(fit.predict_proba(new, missing="keep"), smaller.predict_proba(new))
    assert fit.predict(new, missing="keep").equals(smaller.predict(new))
    if "shrinkage" not in options:
        kept = formda.discriminant("group ~ .", FULL, missing="keep", **options)
        assert_allclose(kept.typicality(new), smaller.typicality(new))
        assert kept.predict(new, missing="drop").isna().all()


def test_a_wide_shrunk_fit_classifies_incomplete_rows():
    data = simulate(20, 40, 2)
    with pytest.warns(FormdaWarning):
        fits = [formda.lda(f, data, shrinkage=0.5) for f in ("group ~ .", "group ~ . - x0 - x7")]
    new = 0.3 * data.drop(columns="group").assign(x0=np.nan, x7=np.nan)
    assert_allclose(fits[0].predict_proba(new, missing="keep"), fits[1].predict_proba(new))


@given(st.integers(0, 1000), st.sampled_from(["pooled", "separate"]))
def test_posteriors_are_the_marginal_densities(seed, covariance):
    fit = formda.discriminant("group ~ .", FULL, covariance=covariance, missing="keep")
    new = with_gaps(simulate(12, 3, 3, seed), 0.4, seed)
    covariances = fit.group_covs if covariance == "separate" else {}
    densities = [
        log_likelihood(
            new[NAMES].to_numpy(), mean.to_numpy(), covariances.get(g, fit.pooled_cov).to_numpy()
        )
        for g, mean in fit.means.iterrows()
    ]
    joint = np.exp(np.transpose(densities)) * fit.priors.to_numpy()
    assert_allclose(fit.predict_proba(new), joint / joint.sum(axis=1, keepdims=True), atol=1e-10)


def test_em_undoes_the_bias_of_gaps_that_depend_on_another_column():
    data = simulate(6000, 2, 2).assign(x1=lambda d: d["x0"] + d["x1"])
    gappy = data.assign(x1=data["x1"].mask(data["x0"] > data["x0"].median()))
    truth = formda.discriminant("group ~ .", data).means["x1"]
    kept, dropped = (
        formda.lda("group ~ .", gappy, missing=m).means["x1"] for m in ("keep", "drop")
    )
    assert abs(kept - truth).max() < 0.1 < 0.5 < abs(dropped - truth).max()


def test_a_predictors_test_allows_for_gaps_that_follow_another(rng):
    x = rng.standard_normal((600, 2)) @ [[1, 0.8], [0, 0.6]]
    data = pd.DataFrame({"x0": x[:, 0] + 1.5 * (g := np.arange(600) % 2), "x1": x[:, 1], "g": g})
    data.loc[data["x0"] > 1, "x1"] = np.nan
    tests = formda.discriminant("g ~ .", data, missing="keep").univariate_tests()
    assert_allclose(tests.loc[["x0"]], formda.discriminant("g ~ x0", data).univariate_tests())
    naive = formda.discriminant("g ~ x1", data).univariate_tests()
    assert naive["pvalue"].item() < 1e-4 < 0.05 < tests.loc["x1", "pvalue"]


def test_a_predictors_f_is_from_the_direct_likelihood_ratio():
    x, y = DATA[NAMES].to_numpy(), pd.factorize(DATA["group"])[0]
    ratio = 2 * (maximize(x, y)[2] - maximize(x, y, equal=1)[2])
    test = formda.discriminant("group ~ .", DATA, missing="keep").univariate_tests().loc["x1"]
    assert test["F"] == pytest.approx(np.expm1(ratio / DATA["x1"].count()) * test["df2"] / 2, 1e-4)


@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
def test_the_ridge_leaves_a_difference_between_columns_that_are_nearly_alike(rng):
    x = rng.standard_normal((120, 1)) + 0.03 * rng.standard_normal((120, 15))
    x[::2, 0] += 0.12
    data = with_gaps(pd.DataFrame(x).add_prefix("x").assign(g=np.arange(120) % 2), 0.2)
    fit = formda.discriminant("g ~ .", data, missing="keep")
    assert fit.cross_validate(4).accuracy > 0.8
    assert "groups differed significantly" in fit.describe()
    assert "small ridge" in fit.describe()


@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
def test_a_nearly_empty_column_does_not_hide_what_the_others_show(iris):
    few = iris[50:].assign(z=lambda d: (d.index**2 % 7.0).where(d.index % 50 < 2))
    fit = formda.discriminant("species ~ .", few, missing="keep")
    assert fit.validation.accuracy > 0.92
    assert "did not differ" not in fit.describe()


@pytest.mark.parametrize("slip", [50, 500, 50_000])
def test_a_wild_value_in_an_incomplete_row_is_fitted_and_named(iris, slip):
    iris.loc[7, ["sepal_length", "sepal_width"]] = slip, np.nan
    with warnings.catch_warnings(action="ignore", category=FormdaWarning):
        assert 7 in formda.discriminant("species ~ .", iris, missing="keep").outliers


def test_tests_that_need_complete_rows_are_withheld():
    fit = formda.discriminant("group ~ .", DATA, missing="keep")
    for table in (fit.manova(), fit.pairwise(), fit.box_m()):
        assert pd.isna(np.atleast_1d(table["pvalue"])).all()
    with pytest.raises(FormdaError, match="take the rows for complete"):
        fit.bootstrap().conf_int()
    assert "EM algorithm" in fit.describe()


@pytest.mark.filterwarnings("ignore:No term qualifies")
def test_stepwise_does_not_favor_a_column_for_being_nearly_empty():
    entered = 0
    for seed in range(40):
        data = simulate(200, 2, 2, seed, effect=0)
        data.loc[20:, "x1"] = np.nan
        entered += "x1" in formda.stepwise("group ~ .", data, missing="keep").selected
    assert entered <= 5


def test_a_total_is_dropped_and_a_copy_of_the_label_refused_as_in_complete_data():
    data = DATA.assign(total=FULL["x0"] + FULL["x1"] + 3)
    with pytest.warns(FormdaWarning, match="'total' was dropped: it is a linear combination"):
        fit = formda.discriminant("group ~ .", data, missing="keep")
    assert fit.predictors.tolist() == NAMES
    copy = DATA.assign(code=DATA["group"].str[1].astype(float).mask(DATA.index < 9))
    with pytest.raises(FormdaError, match="'code' is constant within each group"):
        formda.discriminant("group ~ .", copy, missing="keep")


def test_without_complete_rows_em_is_steadied():
    data = with_gaps(simulate(120, 12, 2), 0.45)
    with pytest.warns(FormdaWarning, match="small ridge"):
        fit = formda.discriminant("group ~ .", data, missing="keep")
    assert fit.validation.accuracy > 0.85


def test_what_cannot_be_estimated_is_refused_by_name(monkeypatch):
    def fit(data, **options):
        return formda.discriminant("group ~ x0 + x1 + x2", data, missing="keep", **options)

    with pytest.raises(FormdaError, match="'x1' is missing in every row of 'g2'"):
        fit(DATA.assign(x1=DATA["x1"].mask(DATA["group"] == "g2")))
    with pytest.raises(FormdaError, match="'x1' has no value at all"):
        fit(DATA.assign(x1=np.nan))
    odd = FULL.index % 2 == 1
    with pytest.raises(FormdaError, match="No row has both 'x0' and 'x2'"):
        fit(FULL.assign(x0=FULL["x0"].mask(odd), x2=FULL["x2"].mask(~odd)))
    with pytest.raises(FormdaError, match="robust=True needs complete rows"):
        fit(DATA, robust=True)
    with pytest.raises(FormdaError, match="in memory"):
        fit(iter([DATA]))
    monkeypatch.setattr(anderson, "MAX_STEPS", 2)
    with pytest.raises(FormdaError, match=r"EM did not converge.* emptiest column, 'x2'"):
        fit(DATA.assign(x2=DATA["x2"].mask(DATA.index > 40)))
