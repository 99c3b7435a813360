"""The Hosmer–Lemeshow test, and the members named as in statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import formda
from tests.support import frozen, reference_data, simulate, with_gaps

FORMULA, DATA = "group ~ x0 + x1 + x2", simulate(200, 3, 2, effect=0.4)
SCALARS = ["bic", "llr", "llr_pvalue", "prsquared", "df_model"]


@pytest.mark.parametrize(("right", "expected"), frozen("deciles").items())
def test_hosmer_lemeshow_matches_r(right, expected):
    fit = formda.logistic(f"diagnosis ~ {right}", reference_data("tumours"))
    assert_allclose(fit.hosmer_lemeshow(), expected, 1e-6)
    assert f"is {expected[0]:.2f} on" in str(fit.summary(full=True))


def test_hosmer_lemeshow_is_withheld_where_it_does_not_hold():
    strong = DATA.assign(
        group=(6 * DATA["x0"] + np.sin(DATA.index) > 0) | (DATA["x0"].rank() == 15)
    )
    assert formda.logistic("group ~ x0", strong).hosmer_lemeshow().isna().tolist() == [0, 0, 1]
    others = [{"penalty": 1}, {"subject": DATA.index // 2}, {"weights": DATA.index / 7 + 1}]
    for options in others:
        with pytest.raises(formda.FormdaError, match="holds only"):
            formda.logistic(FORMULA, DATA, **options).hosmer_lemeshow()
    with pytest.raises(formda.FormdaError, match="too few values"):
        formda.logistic("group ~ I(x0 > 0)", DATA).hosmer_lemeshow()


@pytest.mark.parametrize("g", [2, 3])
def test_members_equal_statsmodels(g):
    data = simulate(200, 3, g, effect=0.4).assign(x2=lambda d: 1.0 * (d["x2"] > 0))
    fit, y = formda.logistic(FORMULA, data), data["group"].str[1].astype(int)
    x = sm.add_constant(data.iloc[:, :3].to_numpy())
    theirs = (sm.Logit if g == 2 else sm.MNLogit)(y.to_numpy(), x).fit(disp=0)
    for name in [*SCALARS, "tvalues", "fittedvalues"]:
        assert_allclose(getattr(fit, name), getattr(theirs, name), 1e-5, 1e-7, err_msg=name)
    for options in ({}, {"at": "mean", "method": "eydx"}, {"dummy": g == 2}):
        found, expected = (r.get_margeff(**options) for r in (fit, theirs))
        assert_allclose(found.summary_frame(), expected.summary_frame(), 1e-4, 1e-7)
    assert "x1" in str(fit.get_margeff().summary())
    rows = np.eye(fit.params.size)[[1, -1]]
    text = "x0 = 0, x2 = 0" if g == 2 else "g1:x0 = 0, g2:x2 = 0"
    expected = theirs.wald_test(rows, scalar=True)
    for found in (fit.wald_test(rows), fit.without_data().wald_test(text)):
        assert_allclose(
            [found.statistic, found.pvalue], [expected.statistic, expected.pvalue], 1e-5
        )


def test_another_reference_changes_no_marginal_effect():
    data = simulate(200, 3, 3, effect=0.4)
    a, b = (formda.logistic(FORMULA, data, reference=r).get_margeff() for r in ("g0", "g2"))
    assert_allclose(a.summary_frame().sort_index(), b.summary_frame().sort_index(), 1e-4)


def test_frequencies_are_rows():
    counts = DATA.index % 3 + 1
    a = formda.logistic(FORMULA, DATA, weights=counts)
    b = formda.logistic(FORMULA, DATA.loc[DATA.index.repeat(counts)])
    assert_allclose([getattr(a, k) for k in SCALARS], [getattr(b, k) for k in SCALARS], 1e-6)
    assert_allclose(a.hosmer_lemeshow(), b.hosmer_lemeshow(), 1e-6)
    assert_allclose(a.get_margeff().summary_frame(), b.get_margeff().summary_frame(), 1e-5)


@pytest.mark.parametrize("options", [{"penalty": 1}, {"missing": "keep"}])
def test_a_penalty_or_imputation_withholds_the_tests(options):
    fit = formda.logistic(FORMULA, with_gaps(DATA, 0.05), **options)
    assert np.isnan([fit.aic, fit.bic, fit.llr, fit.llr_pvalue, *fit.tvalues]).all()
    effects = fit.get_margeff()
    assert np.isfinite(effects.margeff).all() and np.isnan(effects.pvalues).all()
    for refused in (fit.overall_test, fit.lr_tests, lambda: fit.wald_test("x0 = 0")):
        with pytest.raises(formda.FormdaError, match="withheld"):
            refused()


def test_copies_of_a_subjects_row_add_no_evidence():
    once, often = (DATA.loc[DATA.index.repeat(k)] for k in (1, 4))
    a, b = (formda.logistic(FORMULA, d, subject=d.index.to_numpy()) for d in (once, often))
    assert np.isnan(b.bic)
    assert_allclose(a.llr_pvalue, b.llr_pvalue, 0.05)
    assert_allclose(a.wald_test("x0 = x1").pvalue, b.wald_test("x0 = x1").pvalue, 1e-4)
    assert_allclose(a.get_margeff().summary_frame(), b.get_margeff().summary_frame(), 1e-4)


def test_bad_arguments_are_refused():
    fit = formda.logistic(FORMULA, DATA)
    for constraints in ("x9 = 0", np.eye(2), "x0 = 0, 2 * x0 = 0"):
        with pytest.raises(formda.FormdaError, match="Cannot test"):
            fit.wald_test(constraints)
    with pytest.raises(formda.FormdaError, match="Cannot compute"):
        fit.get_margeff(at="nowhere")
    with pytest.raises(formda.FormdaError, match="without priors"):
        formda.logistic(FORMULA, DATA, priors="equal").get_margeff()
