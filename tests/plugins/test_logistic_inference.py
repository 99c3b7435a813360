"""Firth's penalty, robust errors, and the choice of the tests that a summary prints."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import formda
from formda import FormdaError
from formda.testing import check_method
from tests.support import frozen, reference_data, simulate

pytestmark = pytest.mark.filterwarnings("error", "ignore::formda.FormdaWarning")

R = frozen("logistic_robust")
CLINIC = "outcome ~ dose + marker + ward + smoker"
WEIGHTS, SUBJECTS = 1 + np.arange(1, 133) % 3, np.arange(132) // 6
DESIGNS = {
    "subjects": {"subject": SUBJECTS},
    "weights": {"weights": WEIGHTS, "weight_type": "sampling"},
    "both": {"subject": SUBJECTS, "weights": WEIGHTS, "weight_type": "sampling"},
}


@pytest.fixture
def clinic():
    return reference_data("clinic").dropna()


def r_order(fit, case):
    """R writes ward[T.b] as wardb."""
    names = [re.sub(r"\[T\.|\]", "", name) for name in fit.params.index]
    return [0, *map(names.index, case["names"][1:])]


def test_contract_with_firths_penalty():
    check_method("logistic", penalty="firth")


@pytest.mark.parametrize("case", R["firth"], ids=lambda case: f"{case['data']}{len(case['rows'])}")
def test_logistf(case):
    data = reference_data(case["data"]).dropna().iloc[case["rows"]]
    weights = WEIGHTS if case["weights"] else None
    fit = formda.logistic(case["formula"], data, penalty="firth", weights=weights)
    assert (fit.penalty, fit.notes) == ("firth", [])
    assert_allclose(fit.params.iloc[r_order(fit, case)], case["params"], rtol=1e-5)
    assert_allclose(fit.bse.iloc[r_order(fit, case)], case["bse"], rtol=1e-5)
    for light in fit, fit.without_data():
        assert_allclose(light.pvalues.iloc[r_order(fit, case)], case["pvalues"], rtol=1e-3)
        gaps = light.conf_int().iloc[r_order(fit, case)].to_numpy() - case["conf_int"]
        assert abs(gaps.T / case["bse"]).max() < 5e-3
    assert fit.conf_int(fit.pvalues.iloc[-2]).iloc[-2].abs().min() < 5e-3 * fit.bse.iloc[-2]
    assert fit.overall_test()["chi2"] == pytest.approx(case["chi2"], abs=1e-4)
    terms = case["formula"].split(" ~ ")[1].split(" + ")
    assert_allclose(fit.lr_tests().loc[terms, "chi2"], case["terms"], atol=1e-4)


def test_firths_penalty_adds_a_half_to_each_cell_of_a_table():
    cells = {"y": [*"abcabc"], "x": [0, 0, 0, 1, 1, 1], "n": [5, 2, 0, 1, 4, 7]}
    fit = formda.logistic("y ~ x", cells, weights="n", penalty="firth")
    counts = np.reshape(cells["n"], (2, 3)) + 0.5
    assert_allclose(fit.predict_proba({"x": [0, 1]}), counts / counts.sum(1)[:, None], atol=1e-7)


def test_firths_multinomial_fit_is_the_top_of_the_penalized_likelihood(iris):
    fit = formda.logistic("species ~ petal_width", iris[::5], penalty="firth")
    z, y = np.c_[np.ones(30), iris["petal_width"][::5]], np.arange(30) // 10

    def loss(coef):
        p = special.softmax(np.c_[np.zeros(30), z @ coef.reshape(2, 2).T], axis=1)
        parts = zip(p[:, 1:], z, strict=True)
        information = sum(np.kron(np.diag(q) - np.outer(q, q), np.outer(v, v)) for q, v in parts)
        return -np.log(p[np.arange(30), y]).sum() - np.linalg.slogdet(information)[1] / 2

    top = optimize.minimize(loss, np.zeros(4), method="Powell", tol=1e-12).x
    assert_allclose(fit.params.T.to_numpy().ravel(), top, rtol=1e-4)


@pytest.mark.parametrize("design", DESIGNS)
def test_robust_errors_are_the_one_step_jackknifes(clinic, design):
    fit, case = formda.logistic(CLINIC, clinic, **DESIGNS[design]), R[design]
    order, sd = r_order(fit, case), np.sqrt(np.diagonal(case["cov"]))
    assert_allclose(fit.params.iloc[order], case["params"], rtol=1e-6)
    gaps = fit.cov_params().to_numpy()[np.ix_(order, order)] - case["cov"]
    assert abs(gaps / sd / sd[:, None]).max() < 5e-3
    if design == "weights":
        assert_allclose(fit.bse.iloc[order], case["hc3"], rtol=2e-3)
    assert_allclose(fit.lr_tests().loc["dose", "pvalue"], fit.pvalues["dose"])
    assert fit.overall_test().equals(fit.model_test())
    assert fit.without_data().pvalues.equals(fit.pvalues)


def test_a_balanced_treatment_of_subjects_rests_on_them_all():
    hits = np.array([1, 2, 3, 5, 4, 2, 5, 6, 7, 4, 6, 3])
    data = {"s": hits, "f": 8 - hits, "treated": np.arange(12) // 6, "id": np.arange(12)}
    row = formda.logistic("cbind(s, f) ~ treated", data, subject="id").coefficient_tests().iloc[1]
    shares = hits.reshape(2, 6) / 8
    means = shares.mean(axis=1)
    # By the delta method, with the jackknife's 6/5; each arm counts by its variance.
    parts = 1 / (means * (1 - means))
    assert row["SE"] ** 2 == pytest.approx(shares.var(axis=1, ddof=1) @ parts**2 / 5, rel=1e-3)
    assert row["df"] == pytest.approx(6 * parts.sum() ** 2 / (parts @ parts))
    assert row["pvalue"] == pytest.approx(2 * stats.t.sf(row["t"], row["df"]))


@pytest.mark.parametrize("reference", ["g0", "g2"])
def test_copies_within_a_subject_add_no_evidence(reference):
    data = simulate(90, 2, 3, effect=0.4).assign(id=np.arange(90) // 2)
    once = formda.logistic("group ~ .", data, subject="id", reference=reference)
    for rows, weights in (pd.concat([data] * 3), None), (data, np.full(90, 3)):
        fit = formda.logistic("group ~ .", rows, subject="id", weights=weights, reference=reference)
        assert_allclose(fit.coefficient_tests(), once.coefficient_tests(), rtol=1e-5)
        assert_allclose(fit.term_tests(), once.term_tests(), rtol=1e-5)
        assert_allclose(fit.model_test(), once.model_test(), rtol=1e-5)


def test_a_column_of_one_subject_has_no_test(clinic):
    fit = formda.logistic(
        "outcome ~ dose + own", clinic.assign(own=SUBJECTS == 3), subject=SUBJECTS
    )
    assert fit.pvalues.isna().to_dict() == {"Intercept": False, "own[T.True]": True, "dose": False}
    assert "rests on too few subjects" in fit.summary().as_text()


def test_two_subjects_have_no_test(clinic):
    fit = formda.logistic(CLINIC, clinic, subject=np.arange(132) % 2)
    assert fit.pvalues.isna().all() and np.isnan(fit.overall_test()["pvalue"])
    assert "pvalue" not in fit.summary()["Model fit"]


def test_firths_penalty_with_subjects_withholds_errors(clinic):
    fit = formda.logistic(CLINIC, clinic, subject=SUBJECTS, penalty="firth")
    assert "SE" not in fit.summary()["Coefficients"]
    with pytest.raises(FormdaError, match="simple sample"):
        fit.lr_tests()


def test_pseudo_rsquared_under_sampling_weights(clinic):
    sampled = formda.logistic(CLINIC, clinic, **DESIGNS["weights"])
    counted = formda.logistic(CLINIC, clinic, weights=WEIGHTS)
    assert_allclose(sampled.pseudo_rsquared, counted.pseudo_rsquared)


def test_finite_coefficients_keep_glms_errors(clinic):
    fit = formda.logistic(CLINIC, clinic.query("ward != 'd' or outcome == 'well'"))
    case, order = R["rare"], r_order(fit, R["rare"])
    finite = np.array(case["names"]) != "wardd"
    for name in ("params", "bse"):
        found = getattr(fit, name).iloc[order][finite]
        assert_allclose(found, np.array(case[name])[finite], rtol=1e-4)
    assert np.isnan(fit.bse["ward[T.d]"])


def test_with_few_cases_the_summary_prints_firths_figures():
    data = simulate(60, 12, 2, effect=0.2)
    fit, firth = (formda.logistic("group ~ .", data, penalty=p) for p in (None, "firth"))
    summary = fit.summary()
    assert_allclose(summary["Likelihood-ratio tests"], firth.lr_tests(), atol=1e-4)
    for printed in summary["Coefficients"], fit.without_data().summary()["Coefficients"]:
        assert_allclose(printed["B"], fit.params)
        assert_allclose(printed["z"], firth.params / firth.bse, atol=1e-3)
        upper = firth.params + 1.96 * firth.bse
        upper = np.exp(upper.where(firth.params < 0, np.maximum(upper, fit.conf_int()["upper"])))
        assert_allclose(printed["95% upper"][1:], upper[1:], rtol=1e-3)
    wilks = formda.lda("group ~ .", data).wilks_test()["wilks_lambda"].item()
    assert summary["Model fit"]["F"].item() == pytest.approx((1 / wilks - 1) * 47 / 12)
    assert_allclose(
        np.sort(fit.plot().axes[0].lines[0].get_xdata()), np.sort(firth.odds_ratios[1:]), 1e-3
    )


@pytest.mark.parametrize("groups", ["aaaaabb", "aaaabbc"])
def test_the_score_tests_df_give_the_moments_of_every_shuffle(groups):
    x = np.random.default_rng(0).lognormal(size=(7, 3))
    basis = np.linalg.qr(x - x.mean(axis=0))[0]
    traces = [
        sum((basis[order == g].sum(axis=0) ** 2).sum() / groups.count(g) for g in set(groups))
        for order in map(np.array, set(itertools.permutations(groups)))
    ]
    data = pd.DataFrame(x, columns=[*"uvw"]).assign(g=[*groups])
    test = formda.logistic("g ~ .", data).model_test()
    reference = stats.beta(test["df"] / 2, test["df2"] / 2, scale=len(set(groups)) - 1)
    assert_allclose(reference.stats(), [np.mean(traces), np.var(traces)])


def test_with_many_cases_only_a_thin_term_takes_firths_penalty():
    data = simulate(600, 2, 2, effect=0.2)
    fit = formda.logistic("group ~ .", data)
    summary = fit.summary()
    assert summary["Model fit"]["chi2"].item() == pytest.approx(fit.overall_test()["chi2"])
    assert summary["Likelihood-ratio tests"].equals(fit.lr_tests())
    assert_allclose(summary["Coefficients"]["pvalue"], fit.pvalues)
    thin = formda.logistic("group ~ .", data.assign(rare=1 + (data.index < 8)))
    same = thin.term_tests()["chi2"] == thin.lr_tests()["chi2"]
    assert same.to_dict() == {"x0": True, "x1": True, "rare": False}


def test_pearsons_test_of_fit_needs_enough_trials():
    dose, dead = np.arange(5), np.array([2, 9, 9, 14, 16])
    fit = formda.logistic("cbind(d, a) ~ dose", {"d": dead, "a": 20 - dead, "dose": dose})
    expected = 20 * fit.predict_proba({"dose": dose}).to_numpy().T.ravel()
    chi2 = stats.chisquare([*20 - dead, *dead], expected).statistic
    assert f"Pearson's chi-square is {chi2:.2f}" in fit.summary().table("Model fit").notes[-1]
    thin = formda.logistic("cbind(d, a) ~ dose", {"d": dead // 5, "a": 4 - dead // 5, "dose": dose})
    assert "too few successes" in thin.summary().table("Model fit").notes[-1]


def test_separated_groups_are_predicted_by_the_ridge_fit_in_the_header(iris):
    fit = formda.logistic("species ~ .", iris)
    penalty = float(re.search(r"([\d.]+) \(to predict", fit.summary().as_text())[1])
    ridge = formda.logistic("species ~ .", iris, penalty=penalty)
    assert_allclose(fit.predict_proba(), ridge.predict_proba(), atol=1e-3)
    assert fit.cross_validate().metrics["log_loss"] < 0.12
