"""Frequencies, sampling weights, and arrays that were taken from a column."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import PredefinedSplit

import formda

FORMULA = "group ~ price + lot"
TABLE = pd.DataFrame(
    {"x": [*"aabbcc"], "g": ["yes", "no"] * 3, "n": [30.3, 10.1, 10.1, 40.4, 20.2, 5.05]}
)


@pytest.fixture
def survey(homes, rng):
    return homes.assign(w=1500 * rng.lognormal(0, 0.5, len(homes)))


@pytest.mark.parametrize("method", ["lda", "logistic", "cart", "knn", "kmeans"])
def test_only_the_ratios_of_sampling_weights_matter(survey, method):
    fits = [formda.fit(method, FORMULA, survey, weights=survey["w"] * k) for k in (1, 1e-6)]
    assert_allclose(*(fit.predict_proba() for fit in fits), atol=1e-6)
    assert [fit.nobs for fit in fits] == [203, 203]


def test_tests_use_no_more_than_kishs_effective_cases(survey):
    fit, w = formda.lda(FORMULA, survey, weights="w"), survey["w"]
    effective = fit.univariate_tests()["df2"].iloc[0] + 3
    assert 0.95 < effective / (w.sum() ** 2 / (w @ w)) < 1 + 1e-12
    assert fit.counts.tolist() == [108, 44, 51]
    assert_allclose(fit.priors, w.groupby(survey["group"]).sum() / w.sum())


def test_chunks_are_scaled_as_a_whole(survey):
    survey = survey.assign(w=survey["w"].where(survey.index > 100, 1500))
    pieces = [survey[:50], survey[50:]]  # the first has only whole weights
    whole, chunked = (formda.lda(FORMULA, data, weights="w") for data in (survey, pieces))
    assert_allclose(chunked.wilks_test(), whole.wilks_test())
    assert chunked.nobs == 203


def test_equal_sampling_weights_change_nothing(homes):
    fit = formda.lda(FORMULA, homes, weights=np.full(203, 2000), weight_type="sampling")
    assert fit.wilks_test().equals(formda.lda(FORMULA, homes).wilks_test())


@pytest.mark.parametrize("method", ["lda", "cart", "logistic"])
def test_a_table_of_fractional_counts_validates_as_its_cases(method):
    with pytest.raises(formda.FormdaError, match="cells of a table"):
        formda.fit(method, "g ~ x", TABLE, weights="n")
    fit = formda.fit(method, "g ~ x", TABLE, weights="n", weight_type="frequency")
    for validated in (fit.loo(), fit.cross_validate()):
        assert validated.accuracy == pytest.approx(90.9 / 116.15)
        assert validated.nobs == pytest.approx(116.15)


@pytest.mark.parametrize(
    "options", [{"weight_type": "sampling"}, {"weights": "lot", "weight_type": "survey"}]
)
def test_a_wrong_weight_type(homes, options):
    with pytest.raises(formda.FormdaError, match="weight_type"):
        formda.lda(FORMULA, homes, **options)


def test_plain_folds_never_put_a_row_on_both_sides(homes):
    sample = formda.lda(FORMULA, homes, weights=np.full(203, 2)).sample
    assert not any(np.isin(test, train).any() for train, test in sample.folds())


def test_weights_by_stratum_leave_the_stratum_among_the_predictors(penguins):
    data = penguins.dropna()
    w = data["species"].astype(str).map({"Adelie": 1.0, "Chinstrap": 2.0, "Gentoo": 1.5})
    assert formda.lda("sex ~ .", data, weights=w).predictors.str.contains("species").any()


def test_an_array_of_weights_does_not_weigh_new_rows(homes):
    data = homes.assign(flag=homes.index % 2)
    fit = formda.lda(FORMULA, data[data["flag"] == 1], weights=np.ones(101))
    assert fit.assess(data).nobs == 203


def test_a_predefined_split_names_rows_of_the_data(homes):
    data = homes.assign(w=2, price=homes["price"].where(homes.index > 9))
    folds = np.arange(203) % 4
    found = formda.lda(FORMULA, data, weights="w").cross_validate(PredefinedSplit(folds))
    plain = formda.lda(FORMULA, data[10:], weights="w").cross_validate(PredefinedSplit(folds[10:]))
    assert found.nobs == 386
    assert found.proba.equals(plain.proba)


def test_sampling_weights_on_few_patterns_with_a_dropped_row():
    data = pd.DataFrame(
        {"g": [*"aab"] * 10, "x": [np.nan, *[0, 1] * 14, 1], "w": np.linspace(0.5, 2, 30)}
    )
    with_gap, without = (formda.lda("g ~ x", d, weights="w") for d in (data, data[1:]))
    assert with_gap.params.equals(without.params)


def nearly_whole(homes, row):
    return homes.assign(w=np.where(homes.index == row, 100.5, 100), t=homes.index % 10 == 5)


def test_new_rows_have_the_sampling_weights_of_the_fit(homes, tmp_path):
    data = nearly_whole(homes, 0)
    fit, new = formda.lda(FORMULA, data, weights="w", test="t"), data[data["t"]]
    stated = formda.lda(FORMULA, data, weights="w", weight_type="sampling", test="t")
    chunked = formda.lda(FORMULA, [data[~data["t"]]], weights="w")
    fit.save(tmp_path / "rule.json")
    assert fit.holdout.nobs == 20
    assert_allclose(fit.holdout.chance, stated.holdout.chance)
    for rule in (fit, chunked, formda.load(tmp_path / "rule.json")):
        for rows in (new, [new]):
            assert rule.assess(rows).nobs == 20
            assert_allclose(rule.assess(rows).chance, stated.assess(rows).chance)


def test_fractional_weights_among_the_new_rows_alone_are_not_passed_over(homes):
    data = nearly_whole(homes, 5)
    with pytest.raises(formda.FormdaError, match="Pass weight_type"):
        formda.lda(FORMULA, data, weights="w", test="t")
    new = data[data["t"]]
    fit = formda.lda(FORMULA, data[~data["t"]], weights="w")
    for found in (fit.assess(new), fit.assess([new[:9], new[9:]])):
        assert found.nobs == 20
        assert "taken for sampling weights" in found.notes[0]
    counted = formda.lda(FORMULA, data, weights="w", weight_type="frequency", test="t")
    assert counted.holdout.nobs == 2000.5


@pytest.mark.parametrize("cut", [1, 3, 6])
@pytest.mark.parametrize("formula", ["g ~ x", "g ~ z", "g ~ C(z)"])
def test_a_table_of_fractional_counts_is_refused_in_chunks_too(formula, cut):
    table = TABLE.assign(z=[0, 0, 1, 1, 2, 2], n=[100, 50, 20, 20, 50, 100.5])
    pieces = [table[:cut], table[cut:].astype({"z": float})]
    with pytest.raises(formda.FormdaError, match="cells of a table"):
        formda.lda(formula, pieces, weights="n")
    assert formda.lda(formula, pieces, weights="n", weight_type="frequency").nobs == 340.5
    assert formda.lda(formula, pieces * 2, weights="n").nobs == 12
