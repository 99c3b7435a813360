"""Frozen R output, printed SPSS output and worked textbook figures."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formda
from formda.discriminants.inference.significance import box_m
from tests.support import frozen, reference_data

CASES = frozen("discriminant")["cases"]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["formula"])


def fit_case(case, **options):
    data = reference_data(case["data"])
    return formda.discriminant(case["formula"], data, priors=case.get("priors"), **options)


@each_case
@pytest.mark.parametrize(("name", "covariance"), [("lda", "pooled"), ("qda", "separate")])
def test_posteriors_and_leave_one_out_equal_mass(case, name, covariance):
    fit = fit_case(case, covariance=covariance)
    assert_allclose(fit.predict_proba().loc[case["rows"]], case[name], rtol=0, atol=1e-8)
    assert_allclose(fit.loo().proba.loc[case["rows"]], case[f"{name}_loo"], rtol=0, atol=1e-8)


@each_case
def test_tests_equal_r(case):
    fit = fit_case(case)
    assert_allclose(fit.manova().loc[["Wilks", "Pillai", "Roy"]], case["manova"], rtol=1e-6)
    ours = np.sort(fit.univariate_tests()[["F", "pvalue"]], axis=0)  # R puts interactions last
    assert_allclose(ours, np.sort(case["univariate"], axis=0), rtol=1e-7)
    assert_allclose(fit.canonical_correlations, case["correlations"], rtol=1e-9)


@pytest.mark.parametrize("case", frozen("stepwise"), ids=lambda c: f"{c['data']}-{c['p_enter']}")
def test_forward_selection_equals_klar(case):
    data = reference_data(case["data"])
    fit = formda.stepwise(case["formula"], data, direction="forward", p_enter=case["p_enter"])
    assert fit.selected == case["terms"]
    assert_allclose(fit.steps["wilks_lambda"], case["wilks"], rtol=1e-8)
    assert_allclose(fit.steps["F"], case["F"], rtol=1e-6)


def test_spss_output_from_its_printed_moments():
    # Iris in mm, in a version that differs a little from Fisher's.
    names = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
    groups = ["setosa", "versicolor", "virginica"]
    means = [[50.06, 34.28, 14.62, 2.46], [59.36, 27.66, 42.6, 13.26], [66.38, 29.82, 55.6, 20.26]]
    triangles = [
        [12.425, 9.922, 14.369, 1.636, 1.17, 3.016, 1.033, 0.93, 0.607, 1.111],
        [26.643, 8.288, 9.902, 18.29, 8.127, 22.082, 5.578, 4.049, 7.31, 3.911],
        [50.812, 8.09, 10.355, 28.461, 5.804, 30.694, 6.409, 4.456, 4.943, 7.543],
    ]
    covariances = {group: np.full((4, 4), np.nan) for group in groups}
    for group, triangle in zip(groups, triangles, strict=True):
        covariances[group][np.tril_indices(4)] = triangle
    fit = formda.discriminant_from_stats(pd.DataFrame(means, groups, names), covariances, [50] * 3)
    assert_allclose(fit.eigenvalues, [30.419, 0.293], atol=3e-3)
    assert_allclose(fit.wilks_test()["chi2"], [538.950, 37.351], atol=3e-3)
    assert_allclose(fit.standardized_params["LD1"], [-0.346, -0.525, 0.846, 0.613], atol=1e-3)
    assert_allclose(fit.params["LD2"], [-6.987, 0.007, 0.218, -0.089, 0.271], atol=1e-3)
    assert_allclose(fit.centroids, [[-7.392, 0.219], [1.763, -0.737], [5.629, 0.518]], atol=1e-3)
    assert_allclose(
        fit.classification_functions.loc["Intercept"], [-80.268, -71.196, -103.890], atol=4e-3
    )


def test_worked_box_test():
    test = box_m(np.array([917.0, 83]), np.array([3.186, 3.671]), 3.304, 2)
    assert (round(test["chi2"], 1), test["df1"]) == (77.3, 3)


def test_box_f_for_one_predictor_agrees_with_bartlett(iris):
    from scipy import stats

    test = formda.discriminant("species ~ sepal_width", iris).box_m()
    bartlett = stats.bartlett(*(g["sepal_width"] for _, g in iris.groupby("species")))
    assert test["pvalue"] == pytest.approx(bartlett.pvalue, rel=1e-3)


def test_worked_cutoffs():
    heights = np.r_[70 + 3 * standard(100), 67 + 3 * standard(50)]
    fit = formda.discriminant("sex ~ height", {"height": heights, "sex": ["m"] * 100 + ["w"] * 50})
    intercept, slope = fit.params["LD1"]
    cuts = (fit.cutoffs().loc["w", "m"] - intercept) / slope
    assert_allclose(cuts[["midpoint", "size", "sd", "bayes"]], [68.5, 68, 68.5, 66.42], atol=5e-3)
    assert fit.assess().metrics["chance_proportional"] == pytest.approx(5 / 9)


def standard(n):
    z = np.linspace(-1, 1, n)
    return z / z.std(ddof=1)


@pytest.mark.parametrize(("density", "group"), [(0.3, 1), (0.201, 1), (0.199, 2)])
def test_worked_threshold_on_the_density_ratio(density, group):
    densities = {1: lambda x: density, 2: lambda x: 0.4}
    rule = formda.BayesRule(densities, priors=[0.8, 0.2], costs={(1, 2): 5, (2, 1): 10})
    assert rule.predict([0.0]).tolist() == [group]
