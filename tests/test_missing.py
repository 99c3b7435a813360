"""missing="keep" in every method, and what the summary says of missing values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formda
from formda import FormdaError
from formda.design.steps import Impute
from formda.numerics.factor_model import FactorModel
from tests.support import quick_plots, simulate, with_gaps

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

FULL = simulate(72, 4, 2, seed=3).assign(kind=lambda d: np.where(d["x0"] > 0, "u", "v"))
FULL["kind"] = FULL["kind"].mask(FULL.index % 5 == 0, FULL["kind"][::-1].to_numpy())
DATA = with_gaps(FULL, 0.15).assign(kind=lambda d: d["kind"].mask(d.index % 9 == 4))
FORMULA = "group ~ x0 + scale(x1) + exp(x2 / 4) + x3 + kind"
METHODS = [name for name, source in formda.methods()["source"].items() if source == "formda"]
QUICK = {"mlp": {"decay": 1, "hidden": 3}, "ensemble": {"methods": ["lda", "linear"]}}


def fit_with_gaps(name, data=DATA, **options):
    return formda.fit(name, FORMULA, data, missing="keep", **QUICK.get(name, {}), **options)


@pytest.mark.parametrize("name", METHODS)
def test_every_method_fits_and_classifies_incomplete_rows(name):
    fit = fit_with_gaps(name)
    new = pd.concat([DATA[:30], DATA[:1].mask(np.ones((1, 6), dtype=bool))], ignore_index=True)
    proba = fit.predict_proba(new)
    assert fit.nobs == 72
    assert fit.predict(new).isna().tolist() == [False] * 30 + [True]
    assert_allclose(proba[:30].sum(axis=1), 1)
    assert_allclose(proba[4:5], fit.predict_proba(new[4:5]), atol=1e-6)
    assert fit.predict(new, missing="drop").isna().sum() > 1
    assert fit.assess(new).nobs == 30
    assert fit.validation.nobs == 72
    text = str(fit.summary(full=True))
    assert "Missing values" in text
    assert "nan" not in text.replace("iscriminan", "").replace("eterminan", "")
    for kind in quick_plots(fit):
        try:
            fit.plot(kind)
        except FormdaError as error:
            assert "NaN" not in str(error)


@pytest.mark.parametrize("name", ["lda", "qda", "stepwise", "linear", "logistic"])
def test_frequencies_count_as_repeated_rows(name):
    counts = 1 + np.arange(72) % 3
    repeated = fit_with_gaps(name, DATA.loc[DATA.index.repeat(counts)])
    weighted = fit_with_gaps(name, weights=counts)
    assert_allclose(weighted.predict_proba(DATA), repeated.predict_proba(DATA), atol=1e-6)


@pytest.mark.parametrize("name", ["lda", "linear"])
def test_units_and_offsets_change_nothing(name):
    moved = DATA.assign(x0=DATA["x0"] * 1e-8, x3=DATA["x3"] + 1e7)
    assert_allclose(
        fit_with_gaps(name, moved).predict_proba(), fit_with_gaps(name).predict_proba(), atol=1e-6
    )


def test_rs_own_missing_value_is_a_gap_like_any_other():
    na = np.array([0x7FF00000000007A2], dtype=np.uint64).view(float)
    x0 = np.where(DATA["x0"].isna(), na, DATA["x0"])
    for name in ("lda", "linear"):
        from_r = fit_with_gaps(name, DATA.assign(x0=x0))
        assert from_r.predict_proba().equals(fit_with_gaps(name).predict_proba())


def test_imputation_never_sees_the_label_or_the_held_out_rows():
    fit = fit_with_gaps("linear")
    shuffled = fit_with_gaps("linear", DATA.assign(group=DATA["group"].to_numpy()[::-1]))
    assert_allclose(fit.sample.x, shuffled.sample.x)
    without = fit_with_gaps("linear", DATA[1:], priors=fit.priors)
    assert DATA.iloc[0].isna().any()
    assert_allclose(fit.loo().proba[:1], without.predict_proba(DATA[:1]), atol=1e-9)


@pytest.mark.parametrize(("n", "p"), [(400, 8), (60, 500)])
def test_the_imputer_comes_near_the_best_prediction(rng, n, p):
    loadings = rng.standard_normal((p, 2))
    x = loadings @ rng.standard_normal((2, 2 * n)) + 0.5 * rng.standard_normal((p, 2 * n))
    gaps = rng.random(x.shape) < 0.3
    seen = np.where(gaps, np.nan, x)
    learned = FactorModel.fit(seen[:, :n], np.ones(n))
    true = FactorModel(np.zeros(p), np.ones(p), loadings, np.full(p, 0.25))
    errors = [((m.fill(seen) - x)[:, n:][gaps[:, n:]] ** 2).mean() for m in (learned, true)]
    assert errors[0] < 1.25 * errors[1]


def test_a_factor_is_imputed_as_one_of_its_levels(rng):
    codes = rng.integers(3, size=300)
    block = np.vstack([codes, (codes == 1) + 0.1 * rng.standard_normal(300), 5.0 * (codes == 2)])
    step = Impute.learn(block, np.ones(300), np.array([3, 0, 0]))
    block[0] = np.nan
    step.apply(block)
    assert (block[0] == codes).all()


def test_logistic_withholds_its_tests_after_imputing():
    fit = fit_with_gaps("logistic")
    with pytest.raises(FormdaError, match="Imputation"):
        fit.term_tests()
    with pytest.raises(FormdaError, match="must be fitted with missing='keep'"):
        formda.logistic(FORMULA, FULL).predict(DATA, missing="keep")


def test_a_comparison_judges_every_method_on_all_rows():
    table = formda.compare(FORMULA, DATA[:50], ["lda", "linear"], missing="keep", test=DATA[50:])
    assert "22 held-out cases" in table.describe()


@pytest.mark.parametrize("missing", ["drop", "keep"])
def test_the_table_counts_empty_cells_by_column_and_group(missing):
    table = formda.lda("group ~ .", DATA, missing=missing).missing_values
    cells = DATA.drop(columns="group").isna()
    assert_allclose(table[["g0", "g1"]], cells.groupby(DATA["group"]).sum().T)
    assert_allclose(table["Total"], cells.sum())


def test_the_summary_points_to_keeping_when_many_rows_are_lost(penguins):
    data = FULL.assign(x0=FULL["x0"].mask((FULL["group"] == "g1") & (FULL.index < 36)))
    lost = data["x0"].isna().sum() / (data["group"] == "g1").sum()
    text = " ".join(str(formda.lda("group ~ .", data).summary()).split())
    assert f'from 0% of g0 to {lost:.0%} of g1; missing="keep"' in text
    assert "keep" not in str(formda.lda("species ~ bill_length_mm", penguins).summary())


def test_a_doubtful_row_is_undecided(homes):
    fit = formda.lda("group ~ price + lot", homes)
    sure = fit.predict_proba().max(axis=1) >= 0.8
    assert 0 < sure.sum() < len(homes)
    assert fit.predict(min_posterior=0.8).equals(fit.predict().where(sure))
    with pytest.raises(FormdaError, match="min_posterior"):
        fit.predict(min_posterior=80)


def test_a_rule_that_can_learn_from_uneven_gaps_says_so():
    data = with_gaps(FULL, 0.5).where(FULL["group"] == "g1", FULL)
    assert "gaps were uneven, from 0%" in fit_with_gaps("rda", data).describe()
    assert "uneven" not in fit_with_gaps("lda", data).describe() + fit_with_gaps("rda").describe()


def test_the_lost_rows_are_still_told_without_the_data(tmp_path):
    fit = formda.lda("group ~ x0 + x1 + x2", DATA)
    fit.save(tmp_path / "rule.json")
    for light in (fit.without_data(), formda.load(tmp_path / "rule.json")):
        assert light.summary().table("Cases").notes == fit.summary().table("Cases").notes
        assert light.summary()["Missing values"].equals(fit.summary()["Missing values"])
    assert "keep" not in str(formda.lda(fit.formula, [DATA]).summary().table("Cases").notes)
