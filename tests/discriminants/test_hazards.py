"""Awkward numbers that concern discriminant analysis alone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formda
from formda.discriminants.results.distances import to_own_group
from tests.support import simulate


def refusal(cause, formula, data, **options):
    with pytest.raises(formda.FormdaError, match=cause):
        formda.discriminant(formula, data, **options)


@pytest.mark.parametrize("covariance", ["pooled", "separate"])
def test_offsets_leave_the_leave_one_out_alone(iris, covariance):
    moved = iris.assign(**{name: iris[name] + 1e9 for name in iris.columns[:4]})
    a, b = (formda.discriminant("species ~ .", d, covariance=covariance) for d in (iris, moved))
    assert_allclose(a.loo().proba, b.loo().proba, atol=1e-4)
    assert_allclose(a.structure, b.structure, atol=1e-5)


@pytest.mark.parametrize("name", ["lda", "qda", "stepwise", "rda"])
def test_a_column_that_copies_the_label_is_refused(iris, name):
    iris["code"] = iris["species"].map({"setosa": 0.1, "versicolor": 0.2, "virginica": 0.7})
    with pytest.raises(formda.FormdaError, match="'code' is constant within each group"):
        formda.fit(name, "species ~ .", iris)


def test_a_combination_that_copies_the_label_is_refused(iris):
    iris["mix"] = iris["sepal_width"] + iris["species"].eq("setosa")
    refusal("combination of 'sepal_width', 'mix'", "species ~ .", iris)


def test_groups_very_far_apart_are_no_perfect_separation(rng):
    data = pd.DataFrame(rng.standard_normal((40, 2)) + 1e7 * (np.arange(40) % 2)[:, None])
    fit = formda.discriminant("g ~ .", data.assign(g=np.arange(40) % 2))
    assert (fit.notes, fit.loo().accuracy) == ([], 1)


@pytest.mark.parametrize("p", [18, 19, 50])
def test_too_many_predictors_are_refused_with_the_ways_out(p):
    refusal(r'shrinkage="auto".*stepwise', "group ~ .", simulate(20, p, 3))


def test_as_many_predictors_as_the_rows_allow():
    fit = formda.discriminant("group ~ .", simulate(12, 9, 3))
    assert fit.loo().accuracy == 0
    assert "singular" in fit.loo().notes[0]
    assert "MANOVA" in fit.summary(full=True)


def test_a_group_of_one_row(iris):
    iris.loc[0, "species"] = "lone"
    fit = formda.discriminant("species ~ .", iris)
    loo = fit.loo()
    assert loo.predicted[0] == "setosa"
    assert "'lone' has one case" in loo.notes[0]
    rest = formda.discriminant("species ~ .", iris[1:])
    assert_allclose(loo.proba.loc[0, rest.groups], rest.predict_proba(iris[:1]).iloc[0], atol=1e-12)
    assert fit.cross_validate().proba.loc[0, "lone"] == 0
    assert "one case" in fit.summary(full=True).as_text()
    refusal("group 'lone' has 1 of the 5 rows", "species ~ .", iris, covariance="separate")


def test_qda_names_a_column_that_is_constant_in_one_group(iris):
    iris["flag"] = (iris.index % 2) * iris["species"].ne("virginica")
    refusal("'flag' is constant in group 'virginica'", "species ~ .", iris, covariance="separate")


def test_a_rare_level_does_not_sink_the_folds_of_qda(iris):
    iris["kind"] = np.where(iris.index % 50 == 0, "rare", "usual")
    fit = formda.discriminant("species ~ .", iris, covariance="separate")
    assert min(fit.cross_validate().accuracy, fit.loo().accuracy) > 0.9


@pytest.mark.parametrize("covariance", ["pooled", "separate"])
@pytest.mark.parametrize("typo", [999, 1e7])
def test_a_wild_cell_keeps_everything_finite(iris, covariance, typo):
    iris.loc[70, "petal_width"] = typo
    fit = formda.discriminant("species ~ .", iris, covariance=covariance)
    refit = formda.discriminant("species ~ .", iris.drop(70), covariance=covariance, priors="equal")
    assert_allclose(fit.loo().proba.sum(axis=1), 1)
    assert_allclose(fit.loo().proba.loc[[70]], refit.predict_proba(iris.loc[[70]]), atol=1e-9)
    assert fit.casewise().loc[70, "typicality"] < 1e-12
    assert refit.casewise(iris.loc[[70]])["typicality"].item() < 1e-12


def test_leaving_out_the_only_row_of_a_dummy_equals_a_refit_without_it(iris):
    fit = formda.discriminant("species ~ .", iris.assign(dummy=iris.index == 70))
    refit = formda.discriminant("species ~ .", iris.drop(70), priors="equal")
    assert_allclose(fit.loo().proba.loc[[70]], refit.predict_proba(iris.loc[[70]]), atol=1e-12)


def test_equal_group_means(iris):
    rows = iris[:20].drop(columns="species")
    fit = formda.discriminant(
        "g ~ .", pd.concat([rows.assign(g="a"), rows.assign(g="b"), rows.assign(g="b")])
    )
    assert_allclose(fit.predict_proba(), np.tile([1 / 3, 2 / 3], (60, 1)))
    assert fit.wilks_test()["wilks_lambda"].item() == pytest.approx(1)
    assert fit.theoretical_error().tolist() == [1, 0, 1 / 3]
    assert "did not differ" in fit.describe()
    assert "Centroids" in fit.summary(full=True)


def test_frequencies_that_are_shares_are_refused(iris):
    shares = {"weights": np.full(150, 1 / 150), "weight_type": "frequency"}
    refusal("nothing to estimate", "species ~ .", iris, **shares)


def test_groups_too_small_to_leave_one_out_have_no_typicality(tmp_path):
    fit = formda.discriminant(
        "group ~ .", simulate(30, 3, 2).groupby("group").head(4), covariance="separate"
    )
    assert np.isnan(to_own_group(fit.fitted_model, fit.sample.frame)[1]).all()
    fit.assumptions().save(tmp_path / "checks.html")
    assert "Outliers</p>" not in (tmp_path / "checks.html").read_text(encoding="utf-8")
