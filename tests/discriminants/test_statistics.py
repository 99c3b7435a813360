"""The tables against their definitions, computed the slow way."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg, stats
from statsmodels.multivariate.manova import MANOVA
from statsmodels.stats.multivariate import test_mvmean_2indep as hotelling

import formda
from tests.support import simulate

shapes = st.tuples(st.integers(50, 90), st.integers(1, 5), st.integers(2, 5), st.integers(0, 999))


@given(shapes)
def test_functions_solve_the_eigenproblem(shape):
    data = simulate(*shape)
    fit, (n, p, g, _) = formda.discriminant("group ~ .", data), shape
    x = data.drop(columns="group")
    residuals = (x - x.groupby(data["group"]).transform("mean")).to_numpy()
    within, total = residuals.T @ residuals, x.cov().to_numpy() * (n - 1)
    assert_allclose(fit.pooled_cov, within / (n - g))
    assert_allclose(fit.total_cov, x.cov())
    assert_allclose(
        fit.eigenvalues, linalg.eigvalsh(total - within, within)[::-1][: min(p, g - 1)], atol=1e-9
    )
    scores = fit.transform()
    assert_allclose(
        scores, fit.params.iloc[0].to_numpy() + x.to_numpy() @ fit.params[1:], atol=1e-9
    )
    spread = (scores - scores.groupby(data["group"]).transform("mean")).to_numpy()
    assert_allclose(spread.T @ spread / (n - g), np.eye(scores.shape[1]), atol=1e-9)
    assert_allclose(scores.mean(), 0, atol=1e-9)
    assert (fit.standardized_params.sum() > 0).all()
    assert_allclose(fit.structure, np.corrcoef(residuals.T, spread.T)[:p, p:], atol=1e-9)
    assert_allclose(fit.total_structure, np.corrcoef(x.T, scores.T)[:p, p:], atol=1e-9)
    between = np.corrcoef((x - residuals).T, (scores - spread).T)[:p, p:]
    assert_allclose(fit.between_structure, between, atol=1e-7)


@given(shapes, st.sampled_from(["pooled", "separate"]))
def test_a_linear_change_of_the_predictors_changes_nothing(shape, covariance):
    data, p = simulate(*shape), shape[1]
    mixing = np.linalg.qr(np.random.default_rng(shape[3]).standard_normal((p, p)))[0] * np.arange(
        1, p + 1
    )
    mixed = pd.DataFrame(data.iloc[:, :p].to_numpy() @ mixing + 50).assign(group=data["group"])
    a, b = (formda.discriminant("group ~ .", d, covariance=covariance) for d in (data, mixed))
    assert_allclose(a.loo().proba, b.loo().proba, atol=1e-8)
    assert_allclose(a.eigenvalues, b.eigenvalues, atol=1e-9)
    assert_allclose(a.box_m(), b.box_m(), rtol=1e-6)


@given(shapes, st.sampled_from(["pooled", "separate"]))
def test_whole_weights_equal_repeated_rows(shape, covariance):
    data = simulate(*shape)
    data["w"] = np.random.default_rng(shape[3]).integers(1, 4, len(data))
    data.loc[0, "w"] = 0
    repeated = data.loc[data.index.repeat(data["w"])].drop(columns="w")
    a = formda.discriminant("group ~ .", data, weights="w", covariance=covariance)
    b = formda.discriminant("group ~ .", repeated, covariance=covariance)
    assert a.nobs == b.nobs
    assert_allclose(a.params, b.params, atol=1e-9)
    assert_allclose(a.manova(), b.manova(), rtol=1e-7)
    assert_allclose(a.loo().metrics, b.loo().metrics, rtol=1e-7)
    assert_allclose(a.typicality().loc[repeated.index], b.typicality(), atol=1e-8)


def test_two_groups_are_a_regression_on_the_indicator(tumours):
    fit = formda.discriminant("diagnosis ~ .", tumours)
    x, y = (
        np.c_[np.ones(569), tumours.iloc[:, 1:]],
        tumours["diagnosis"].eq("malignant").astype(float),
    )
    slopes = np.linalg.lstsq(x, y)[0]
    ratios = fit.params["LD1"].to_numpy()[1:] / slopes[1:]
    assert_allclose(ratios, ratios[0], rtol=1e-7)
    assert fit.canonical_correlations["LD1"] == pytest.approx(np.corrcoef(x @ slopes, y)[0, 1])
    other = hotelling(x[y == 0, 1:], x[y == 1, 1:])
    assert_allclose(fit.pairwise()[["T2", "F"]].iloc[0], [other.t2, other.statistic])


def test_hotelling_lawley_and_score_anova(iris):
    fit = formda.discriminant("species ~ .", iris)
    other = MANOVA.from_formula(" + ".join(iris.columns[:4]) + " ~ species", iris).mv_test()
    expected = other.results["species"]["stat"].loc[
        "Hotelling-Lawley trace", ["Value", "F Value", "Num DF", "Den DF"]
    ]
    assert_allclose(fit.manova().loc["Hotelling-Lawley"][:4], expected.astype(float))
    anova = stats.f_oneway(*(g for _, g in fit.transform().groupby(iris["species"])))
    assert_allclose(fit.score_anova()["F"], anova.statistic)


def test_pairs_come_in_order_and_setosa_is_isolated(iris):
    pairs = formda.discriminant("species ~ .", iris).pairwise()
    assert pairs.index.tolist() == [
        ("setosa", "versicolor"),
        ("setosa", "virginica"),
        ("versicolor", "virginica"),
    ]
    assert pairs["isolated"].tolist() == [True, True, False]
    assert_allclose(pairs["pvalue_adjusted"], pairs["pvalue"] * [2, 3, 1])


@pytest.mark.parametrize("n_functions", [None, 1])
def test_classification_functions_give_the_posteriors(homes, n_functions):
    fit = formda.discriminant("group ~ .", homes, priors=[0.2, 0.3, 0.5], n_functions=n_functions)
    values = np.exp(
        np.c_[np.ones(len(homes)), homes.iloc[:, 1:]] @ fit.classification_functions.to_numpy()
    )
    assert_allclose(fit.predict_proba(), values / values.sum(axis=1, keepdims=True), atol=1e-10)


def test_priors_leave_the_functions_alone(homes):
    a, b = (formda.discriminant("group ~ .", homes, priors=p) for p in (None, "equal"))
    assert a.params.equals(b.params)


def test_elementary_features_classify_the_same(iris):
    fit = formda.discriminant("species ~ .", iris)
    features = fit.transform(basis="elementary").assign(species=iris["species"])
    with pytest.warns(formda.FormdaWarning, match="linear combination"):
        again = formda.discriminant("species ~ .", features)
    assert_allclose(again.predict_proba(), fit.predict_proba(), atol=1e-9)


def test_casewise_agrees_with_the_other_members(penguins):
    fit = formda.discriminant("species ~ bill_length_mm + body_mass_g", penguins)
    cases, proba = fit.casewise(), fit.predict_proba()
    assert cases["actual"].equals(penguins["species"].rename("actual"))
    assert cases["predicted"].equals(fit.predict().rename("predicted"))
    assert_allclose(cases[["second_posterior", "posterior"]], np.sort(proba, axis=1)[:, 1:])
    assert_allclose(cases[["LD1", "LD2"]], fit.transform())
    gap = penguins.loc[0, fit.predictors].to_numpy(float) - fit.means.loc["Adelie"]
    assert cases.loc[0, "D2"] == pytest.approx(gap @ np.linalg.solve(fit.pooled_cov, gap))
    assert fit.casewise(penguins.drop(columns="species"))["actual"].isna().all()


def test_box_m_says_why_it_cannot_be_computed(penguins):
    fit = formda.discriminant("species ~ body_mass_g + island", penguins)
    assert fit.box_m().isna().all()
    assert "'island[T.Dream]' is constant in group 'Chinstrap'" in fit.box_m().name
    assert "not computable" in fit.summary().as_text()


def test_results_are_read_only(iris):
    fit = formda.discriminant("species ~ .", iris)
    before = fit.summary(full=True).as_text()
    for table in (fit.means, fit.params, fit.priors, fit.eigenvalues, fit.centroids, fit.counts):
        table.iloc[0] = 0
    iris.iloc[:, :4] = 0.0
    with pytest.raises(AttributeError):
        fit.means = None
    assert fit.summary(full=True).as_text() == before


def test_statistics_alone_give_the_same_analysis(homes):
    fit = formda.discriminant("group ~ .", homes, covariance="separate")
    again = formda.discriminant_from_stats(
        fit.means, fit.group_covs, fit.counts[::-1], covariance="separate"
    )
    assert_allclose(again.predict_proba(homes), fit.predict_proba(), atol=1e-10)
    assert_allclose(again.box_m(), fit.box_m())
    pooled = formda.discriminant_from_stats(fit.means, fit.pooled_cov.iloc[::-1], fit.counts)
    assert_allclose(pooled.params, fit.params)
    assert pooled.box_m().isna().all()
    assert "summary statistics" in " ".join(pooled.summary(full=True).notes)
    for needs_rows in (pooled.loo, pooled.predict, pooled.bootstrap, pooled.assess):
        with pytest.raises(formda.FormdaError, match="needs the rows"):
            needs_rows()
    with pytest.raises(formda.FormdaError, match="each group's covariance"):
        formda.discriminant_from_stats(fit.means, fit.pooled_cov, fit.counts, covariance="separate")


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[1, 2], [2, 1]], "positive definite"),
        ([[1, 0.2], [0.3, 1]], "symmetric"),
        ([[1]], "a row and a column"),
    ],
)
def test_a_mistyped_covariance_is_refused(matrix, cause):
    means = pd.DataFrame({"a": [0, 1], "b": [1, 0]})
    with pytest.raises(formda.FormdaError, match=cause):
        formda.discriminant_from_stats(means, matrix, [10, 10])


def test_mardia_equals_its_definition():
    for n in (24, 300):  # either way of summing
        data = simulate(n, 3, 2)
        x = data.loc[data["group"] == "g1"].iloc[:, :3].to_numpy()
        x = x - x.mean(axis=0)
        inner = x @ np.linalg.inv(x.T @ x / len(x)) @ x.T
        table = formda.discriminant("group ~ .", data).assumptions()["Mardia's tests"]
        assert_allclose(
            table.loc["g1", ["skewness", "kurtosis"]],
            [(inner**3).mean(), (np.diag(inner) ** 2).mean()],
        )


def test_assumptions_name_what_is_wrong(homes):
    fit = formda.discriminant("group ~ .", homes)
    checks = fit.assumptions()
    assert checks["Outliers"].index[0] == homes["lot"].idxmax() + 1
    assert_allclose(
        checks["Variances and tolerances"]["Tolerance"], 1 / np.diag(np.linalg.inv(fit.pooled_corr))
    )
    separate = formda.discriminant("group ~ .", homes, covariance="separate")
    assert checks["Covariances compared"]["Hit rate"].tolist() == [
        fit.loo().accuracy,
        separate.loo().accuracy,
    ]
    assert "tenfold" in checks.notes[0]


def test_interactions_that_share_a_factor_do_not_contain_each_other(iris, rng):
    data = iris.assign(**{name: rng.choice(["u", "v"], 150) for name in "abc"})
    assert formda.lda("species ~ a:b + b:c", data).term_tests().index.tolist() == ["a:b", "b:c"]
