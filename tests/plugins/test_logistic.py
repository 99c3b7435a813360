import re
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression

import formda
from formda import FormdaError, FormdaWarning
from formda.testing import check_method
from formda_logistic import curvature
from tests.support import frozen, reference_data, simulate, spectra

pytestmark = pytest.mark.filterwarnings("error", "ignore::formda.FormdaWarning")

R = frozen("logistic")
CLINIC = "outcome ~ dose + marker + ward + smoker"
SURVEY = "party ~ age + income + trust + region + owner"


@pytest.fixture
def clinic():
    return reference_data("clinic").dropna()


@pytest.fixture
def survey():
    return reference_data("survey").dropna()


def fit_as_r_did(case, **options):
    data = pd.DataFrame(R["trials"]) if case["data"] == "trials" else reference_data(case["data"])
    weights = 1 + np.arange(1, len(data) + 1) % 3 if case["weights"] else None
    fit = formda.logistic(case["formula"], data, weights=weights, **options)
    return fit, data.dropna(subset=[c for c in data if re.search(rf"\b{c}\b", case["formula"])])


def in_r_order(table, case):
    """R writes ward[T.b] as wardb."""
    table = table.rename(lambda name: re.sub(r"\[T\.|\]", "", name))
    return table.loc[["Intercept", *case["names"][1:]]]


def name_of(case):
    return f"{case['data']}{'-weighted' * case['weights']}"


def test_contract_with_a_penalty():
    check_method("logistic", penalty=1.0)


@pytest.mark.parametrize("case", R["binary"], ids=name_of)
def test_glm(case):
    fit, used = fit_as_r_did(case)
    assert fit.notes == []
    for name in ("params", "bse", "pvalues"):
        assert_allclose(in_r_order(getattr(fit, name), case), case[name], rtol=2e-6)
    assert_allclose(in_r_order(fit.conf_int(), case), case["conf_int"], rtol=2e-6, atol=1e-7)
    assert_allclose(in_r_order(fit.odds_ratios, case), np.exp(case["params"]), rtol=1e-5)
    for name in ("llf", "aic", "deviance"):
        assert getattr(fit, name) == pytest.approx(case[name], rel=1e-10)
    # R counts a weighted row once, where frequency weights count its copies.
    assert (fit.df_resid == case["df_resid"]) != case["weights"]
    assert fit.overall_test()["chi2"] == pytest.approx(case["chi2"])
    assert fit.lr_tests()["chi2"].to_dict() == pytest.approx(case["terms"], abs=1e-7)
    assert_allclose(fit.predict_proba(used[:5]).iloc[:, 1], case["proba"], atol=1e-7)


@pytest.mark.parametrize("case", R["multinomial"], ids=name_of)
def test_multinom(case):
    fit, used = fit_as_r_did(case, reference=case["reference"])
    assert fit.params.columns.tolist() == case["groups"][1:]
    gaps = (in_r_order(fit.params, case).to_numpy() - case["params"]) / case["bse"]
    assert abs(gaps).max() < 1e-4
    assert_allclose(in_r_order(fit.bse, case), case["bse"], rtol=1e-4)
    assert (fit.llf, fit.aic) == pytest.approx((case["llf"], case["aic"]), rel=1e-9)
    assert fit.lr_tests()["chi2"].to_dict() == pytest.approx(case["terms"], abs=1e-5)
    assert_allclose(fit.predict_proba(used[:5])[case["groups"]], case["proba"], atol=1e-5)


def test_statsmodels_on_many_rows():
    from statsmodels.discrete.discrete_model import MNLogit

    data = simulate(12_000, 2, 3)
    fit = formda.logistic("group ~ .", data)
    peer = MNLogit(data["group"], data.assign(one=1)[["one", "x0", "x1"]]).fit(disp=0)
    assert_allclose(fit.params, peer.params, atol=1e-6)
    assert_allclose(fit.cov_params(), peer.cov_params(), atol=1e-8)
    assert_allclose(fit.conf_int(0.1), peer.conf_int(0.1), atol=1e-6)
    assert fit.conf_int().loc[("g2", "x1")].mean() == pytest.approx(fit.params.loc["x1", "g2"])
    assert fit.pseudo_rsquared["mcfadden"] == pytest.approx(peer.prsquared)
    assert fit.llnull == pytest.approx(peer.llnull)


def test_two_by_two_table():
    cells = {"y": [1, 0, 1, 0], "x": [1, 1, 0, 0], "n": [30, 10, 20, 40]}
    fit = formda.logistic("y ~ x", cells, weights="n")
    assert fit.odds_ratios["x"] == pytest.approx(6)
    assert fit.bse["x"] == pytest.approx(np.sqrt(1 / 30 + 1 / 10 + 1 / 20 + 1 / 40))
    chi2 = 2 * np.dot(cells["n"], np.log(np.divide(cells["n"], [20, 20, 30, 30])))
    cox_snell = 1 - np.exp(-chi2 / 100)
    assert_allclose(fit.pseudo_rsquared, [cox_snell, cox_snell / 0.75, chi2 / 200 / np.log(2)])
    grouped = formda.logistic("cbind(s, f) ~ x", {"s": [30, 20], "f": [10, 40], "x": [1, 0]})
    assert_allclose(grouped.params, fit.params)
    assert (grouped.deviance, grouped.df_resid) == pytest.approx((0, 0), abs=1e-9)
    assert "residual deviance" in grouped.without_data().summary().as_text()


@pytest.mark.parametrize("penalty", [None, 2.0])
def test_weights_equal_repeated_rows(survey, rng, penalty):
    weights = rng.integers(0, 4, len(survey))
    weighted = formda.logistic(SURVEY, survey, weights=weights, penalty=penalty)
    repeated = formda.logistic(SURVEY, survey.loc[survey.index.repeat(weights)], penalty=penalty)
    for name in ("params", "bse", "llf", "aic", "df_resid", "pseudo_rsquared"):
        assert_allclose(getattr(weighted, name), getattr(repeated, name), rtol=1e-6)


@pytest.mark.parametrize("penalty", [None, 2.0])
def test_reference_changes_no_prediction(survey, penalty):
    first = formda.logistic(SURVEY, survey, penalty=penalty)
    other = formda.logistic(SURVEY, survey, penalty=penalty, reference="left")
    assert (first.reference, other.reference) == ("centre", "left")
    assert_allclose(other.params["centre"], -first.params["left"])
    reordered = survey.assign(party=pd.Categorical(survey["party"], first.groups[::-1]))
    proba = formda.logistic(SURVEY, reordered, penalty=penalty).predict_proba()
    assert_allclose(proba.iloc[:, ::-1], other.predict_proba(), atol=1e-7)


@pytest.mark.parametrize("priors", ["equal", [0.1, 0.2, 0.7], [0.5, 0.5, 0]])
def test_priors_shift_the_printed_intercepts(homes, priors):
    plain = formda.logistic("group ~ price + lot", homes)
    fit = formda.logistic("group ~ price + lot", homes, priors=priors)
    assert_allclose(fit.params[1:], plain.params[1:])
    odds = np.exp(homes[["price", "lot"]] @ fit.params[1:] + fit.params.loc["Intercept"])
    assert_allclose(fit.predict_proba()[odds.columns], odds.div(1 + odds.sum(axis=1), axis=0))
    assert "shifted to the priors" in fit.summary().as_text()


@pytest.mark.parametrize("penalty", [None, "cv"])
@pytest.mark.parametrize("name", ["iris", "homes"])
def test_units_and_offsets(name, penalty):
    data = formda.datasets.load(name)
    numbers = data.select_dtypes("number")
    formula = f"{data.columns.difference(numbers.columns)[0]} ~ ."
    base = formda.logistic(formula, data, penalty=penalty)
    scales = [1e-8, 1e8, 1, 1e3][: numbers.shape[1]]
    for changed in (numbers + 1e9, numbers * scales, numbers.astype("float32")):
        fit = formda.logistic(formula, data.assign(**changed), penalty=penalty)
        assert_allclose(fit.predict_proba(), base.predict_proba(), atol=1e-4)
        assert_allclose(fit.pvalues[1:], base.pvalues[1:], atol=1e-5)
        assert fit.notes == base.notes


def test_redundant_columns_are_dropped_and_named(clinic):
    with pytest.warns(FormdaWarning):
        fit = formda.logistic(f"{CLINIC} + c + I(dose + marker)", clinic.assign(c=0.1))
    assert "'c' was dropped" in fit.notes[0]
    assert "combination of 'dose', 'marker'" in fit.notes[1]
    pd.testing.assert_series_equal(fit.params, formda.logistic(CLINIC, clinic).params)


def test_equal_means_give_the_priors():
    fit = formda.logistic("y ~ x", {"y": [*"aaaabb"], "x": [-1, 1, -2, 2, -3, 3]})
    assert_allclose(fit.predict_proba(), [[2 / 3, 1 / 3]] * 6)
    assert fit.overall_test().tolist() == [0, 1, 1]


def test_leave_one_out_equals_refits(clinic):
    data = clinic[:40].assign(rare=np.arange(40) == 0)
    for formula in ("outcome ~ dose + marker", "outcome ~ dose + rare"):
        fit = formda.logistic(formula, data)
        proba = fit.loo().proba
        for i in (0, 7):
            refit = formda.logistic(formula, data.drop(data.index[i]), priors=fit.priors)
            assert_allclose(proba[i : i + 1], refit.predict_proba(data[i : i + 1]), atol=1e-4)


@pytest.mark.parametrize("penalty", [None, "cv"])
def test_a_reference_group_of_one_row(penalty):
    data = simulate(40, 2, 2)
    data.loc[0, "group"] = "lone"
    fit = formda.logistic("group ~ .", data, reference="lone", penalty=penalty)
    assert fit.cross_validate(cv=3).proba.loc[0, "lone"] == 0


def test_setosa_is_separated(iris):
    with pytest.warns(
        FormdaWarning, match="'setosa' is separated .* 'petal_length', 'petal_width'"
    ):
        fit = formda.logistic("species ~ .", iris, reference="versicolor")
    assert fit.separated
    for withheld in (fit.bse, fit.pvalues, fit.conf_int().T, fit.odds_ratios):
        assert withheld["setosa"].isna().all(axis=None)
    assert fit.assess().accuracy > 0.97
    rest = formda.logistic("species ~ .", iris[50:])
    assert not rest.separated
    assert_allclose(fit.odds_ratios["virginica"], rest.odds_ratios, rtol=1e-5)
    assert_allclose(fit.bse["virginica"], rest.bse, rtol=1e-5)
    assert fit.llf == pytest.approx(rest.llf)
    assert "SE" not in fit.summary()["Coefficients: setosa"]


def test_complete_separation_puts_the_boundary_in_the_gap():
    data = {"y": [0, 0, 0, 0, 0, 1, 1], "x": [-9, -5, 1, 2, 3, 7, 8]}
    fit = formda.logistic("y ~ x", data)
    assert fit.notes[0].startswith("Complete separation: 0 is separated from 1 by 'x'.")
    assert fit.predict({"x": [4.8, 5.2]}).tolist() == [0, 1]
    assert (fit.llf, fit.pseudo_rsquared["nagelkerke"]) == pytest.approx((0, 1))


def test_a_level_with_one_outcome(clinic):
    data = clinic[(clinic["ward"] != "d") | (clinic["outcome"] == "well")]
    fit, n = formda.logistic(CLINIC, data), (data["ward"] == "d").sum()
    assert f"'relapse' is ruled out in {n} rows by 'ward[T.d]'." in fit.notes[0]
    rest = formda.logistic(CLINIC, data[data["ward"] != "d"])
    assert_allclose(fit.odds_ratios.dropna(), rest.odds_ratios, rtol=1e-6)


def test_a_level_that_hides_behind_a_strong_effect(rng):
    x = np.append(rng.standard_normal(200), [60, 70])
    data = {"x": x, "far": x > 50, "y": x + rng.logistic(size=202) / 3 > 0}
    assert not formda.logistic("y ~ x", data).separated
    assert "in 2 rows by 'far[T.True]'" in formda.logistic("y ~ x + far", data).notes[0]


def test_a_column_that_gives_the_label_away(clinic):
    fit = formda.logistic(
        f"{CLINIC} + leak", clinic.assign(leak=1.0 * (clinic["outcome"] == "well"))
    )
    assert "by 'leak'." in fit.notes[0]


def test_one_overlapping_pair_is_no_separation():
    x = np.linspace(-1, 1, 2000)
    y = x > 0
    y[[999, 1000]] = True, False
    fit = formda.logistic("y ~ x", {"x": x, "y": y})
    assert not fit.separated
    assert fit.params["x"] > 1000
    assert fit.bse.notna().all()


@pytest.mark.parametrize("typo", [999, 999_999])
def test_a_wild_cell_is_no_separation(clinic, typo):
    row = clinic.index[clinic["outcome"] == "relapse"][0]
    rest = formda.logistic(CLINIC, clinic.drop(row))
    clinic.loc[row, "marker"] = typo
    fit = formda.logistic(CLINIC, clinic)
    assert not fit.separated
    assert_allclose(fit.params, rest.params, atol=1e-4)
    assert_allclose(fit.bse, rest.bse, rtol=1e-3)
    assert np.isfinite(fit.cross_validate().proba).all(axis=None)


def contests_won(x, y, g):
    """By linear programming: the most (case, other group) pairs that one direction can win."""
    z, unit = np.column_stack([np.ones(len(y)), x]), np.eye(g)
    rows = [
        np.kron(unit[j] - unit[k], v) for v, j in zip(z, y, strict=True) for k in range(g) if k != j
    ]
    m, d = np.shape(rows)
    limits = [(None, None)] * d + [(0, 1)] * m
    gains = np.append(np.zeros(d), -np.ones(m))
    return round(
        -linprog(gains, np.hstack([-np.array(rows), np.eye(m)]), np.zeros(m), bounds=limits).fun
    )


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(2, 4), st.sampled_from([0.5, 1.5, 4]))
def test_separation_agrees_with_linear_programming(seed, p, g, effect):
    data = simulate(30, p, g, seed, effect).round()
    x, y = data.drop(columns="group"), pd.factorize(data["group"])[0]
    assume(x.std().all())
    weights = np.random.default_rng(seed).choice([1, 5, 1000], 30) if seed % 2 else None
    fit, won = formda.logistic("group ~ .", data, weights=weights), contests_won(x, y, g)
    assert fit.separated == (won > 0)
    assert any(note.startswith("Complete") for note in fit.notes) == (won == 30 * (g - 1))


@given(st.integers(0, 10**6), st.integers(2, 5), st.sampled_from([0.3, 3]))
def test_fitted_counts_equal_the_observed(seed, g, effect):
    fit = formda.logistic("group ~ .", simulate(60, 3, g, seed, effect))
    assert_allclose(fit.predict_proba().sum(), fit.counts, atol=1e-2 if fit.separated else 1e-5)


@pytest.mark.parametrize(("n", "p", "g"), [(80, 4, 2), (80, 4, 3), (30, 70, 2), (30, 70, 4)])
def test_ridge_equals_scikit_learn(n, p, g):
    data = simulate(n, p, g).assign(twin=lambda d: 3 * d["x0"])
    fit, x = formda.logistic("group ~ .", data, penalty=2.5), data.drop(columns="group")
    z = (x - x.mean()) / x.std()
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # 1.10 deprecates C
        peer = LogisticRegression(C=1 / 2.5, solver="newton-cg", tol=1e-10).fit(z, data["group"])
    assert_allclose(fit.predict_proba(), peer.predict_proba(z), atol=1e-6)
    assert fit.notes == []


def test_a_penalty_withholds_tests(iris):
    fit = formda.logistic("species ~ .", iris, penalty="cv")
    assert fit.bse.isna().all(axis=None) and fit.pvalues.isna().all(axis=None) and np.isnan(fit.aic)
    for test in (fit.lr_tests, fit.overall_test):
        with pytest.raises(FormdaError, match="penalty"):
            test()
    summary = fit.summary(full=True)
    assert summary["Choice of penalty"]["Chosen"].sum() == 1
    assert "chi2" not in summary["Model fit"]
    assert_allclose(formda.logistic("species ~ .", iris, penalty=fit.penalty).params, fit.params)


def test_the_chosen_penalty_follows_the_signal():
    noise, signal = (simulate(120, 30, 2, effect=effect) for effect in (0, 0.5))
    fits = [formda.logistic("group ~ .", data, penalty="cv") for data in (noise, signal)]
    assert fits[0].penalty > 10 * fits[1].penalty


@pytest.mark.parametrize("copies", [1, 2])
def test_more_columns_than_rows_need_a_penalty(copies):
    data = pd.concat([simulate(20, 50, 2)] * copies)
    with pytest.raises(FormdaError, match=r"50 columns are too many .* penalty='cv'"):
        formda.logistic("group ~ .", data)
    assert len(formda.logistic("group ~ .", data, penalty="cv").params) == 51


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("group ~ price - 1", {}, "intercept"),
        ("group ~ price", {"reference": "Brooksid"}, "Did you mean 'Brookside'"),
        ("group ~ price", {"penalty": -1}, "penalty must be"),
        ("group ~ price", {"penalty": True}, "penalty must be"),
        ("group ~ price", {"penalty": "auto"}, "penalty must be"),
        ("group ~ price", {"weights": np.full(203, 0.001), "weight_type": "frequency"}, "worth"),
    ],
)
def test_refusals(homes, formula, options, message):
    with pytest.raises(FormdaError, match=message):
        formda.logistic(formula, homes, **options)


def test_too_many_coefficients_are_refused():
    with pytest.raises(FormdaError, match="the limit is 5,000"):
        formda.logistic("group ~ .", simulate(600, 110, 50))


def test_members_are_fresh_and_survive_without_data(homes):
    fit = formda.logistic("group ~ price + lot", homes)
    params, tests = fit.params, fit.lr_tests()
    params.iloc[0, 0], tests.iloc[0, 0] = 0, 0
    assert fit.params.iloc[0, 0] != 0 != fit.lr_tests().iloc[0, 0]
    assert fit.without_data().pvalues.equals(fit.pvalues)
    with pytest.raises(FormdaError, match="rows"):
        fit.without_data().lr_tests()


def test_the_odds_plot_shows_the_table(homes):
    fit = formda.logistic("I(group == 'Brookside') ~ price + bedrooms", homes)
    (ax,) = fit.plot().axes
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["price (per 100,000)", "bedrooms"]
    assert_allclose(ax.lines[0].get_xdata(), fit.odds_ratios[1:] ** [100_000, 1])


def test_plots_under_separation(iris):
    fit = formda.logistic("species ~ .", iris)
    assert fit.plot_kinds[0] == "margins"
    margins = np.concatenate([dots.get_offsets()[:, 0] for dots in fit.plot().axes[0].collections])
    assert (margins < 0).sum() == (fit.predict() != iris["species"]).sum() > 0
    figure = fit.without_data().plot()
    figure.draw_without_rendering()
    assert sum(text.get_text() == "no finite estimate" for text in figure.axes[0].texts) == 8


@pytest.mark.parametrize("code", [9999, 99_999_999, 1e15])
def test_a_far_case_on_its_own_side_changes_nothing(code):
    data = simulate(200, 2, 2, effect=0.6)
    plain = formda.logistic("group ~ .", data)
    far = {"x0": code * np.sign(plain.params["x0"]), "x1": 0.0, "group": "g1"}
    fit = formda.logistic("group ~ .", pd.concat([data, pd.DataFrame([far])], ignore_index=True))
    assert fit.notes == []
    assert_allclose([*fit.params, *fit.bse, fit.llf], [*plain.params, *plain.bse, plain.llf], 1e-6)
    assert fit.lr_tests()["chi2"]["x1"] == pytest.approx(plain.lr_tests()["chi2"]["x1"], 1e-5)
    assert fit.summary()["Cases"]["Used"]["Total"] == 201


def test_a_far_case_on_the_wrong_side_flattens_the_slope():
    data = simulate(200, 2, 2, effect=0.6)
    far = {
        "x0": 1e8 * np.sign(formda.logistic("group ~ .", data).params["x0"]),
        "x1": 0.0,
        "group": "g0",
    }
    fit = formda.logistic("group ~ .", pd.concat([data, pd.DataFrame([far])], ignore_index=True))
    assert fit.llf == pytest.approx(formda.logistic("group ~ x1", data).llf, abs=1e-4)


def test_a_thin_level_gets_the_same_test_in_any_coding():
    data = pd.DataFrame({"x": np.repeat([*"abc"], [200, 200, 6]), "y": np.arange(406) % 2})
    tests = [
        formda.logistic(f"y ~ {x}", data.assign(y=data["y"].mask(data.index > 402, 1))).term_tests()
        for x in ("x", "C(x, Sum)")
    ]
    assert_allclose(tests[0]["pvalue"], tests[1]["pvalue"], rtol=1e-6)


@pytest.mark.parametrize(("g", "p", "penalty"), [(2, 150, 1e-3), (4, 40, 1e-4), (4, 150, 10)])
def test_collinear_spectra_solve_the_ridge_equations(rng, g, p, penalty):
    data, w = spectra(rng, 120, p, g), rng.integers(1, 4, 120)
    fit = formda.logistic("group ~ .", data, penalty=penalty, weights=w)
    x, errors = data.drop(columns="group"), pd.get_dummies(data["group"]) - fit.predict_proba()
    sd = x.loc[x.index.repeat(w)].std().to_numpy()[:, None]
    slopes = sd * fit.params.to_numpy().reshape(p + 1, -1)[1:]
    pulls = slopes - (g > 2) * slopes.sum(axis=1, keepdims=True) / g
    assert_allclose((x.T * w @ errors / sd).iloc[:, 1:], penalty * pulls, atol=1e-6)


def test_faint_components_change_no_held_out_loss(rng, monkeypatch):
    data = spectra(rng, 45, 60, 4)
    quick = formda.logistic("group ~ .", data, penalty="cv").model.tuning
    monkeypatch.setattr(curvature, "MANY", np.inf)
    plain = formda.logistic("group ~ .", data, penalty="cv").model.tuning
    assert quick.best == plain.best
    assert_allclose(quick.losses, plain.losses, rtol=1e-3)
