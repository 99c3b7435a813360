import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import formda
from formda import FormulaClassifier


def test_cross_validation_equals_formdas_own(homes):
    splitter, formula = StratifiedKFold(4), "group ~ log(price) + lot"
    estimator = FormulaClassifier("qda", formula, priors="equal")
    expected = formda.qda(formula, homes, priors="equal").cross_validate(splitter).proba
    for x in (homes, homes.drop(columns="group")):
        assert_allclose(
            cross_val_predict(estimator, x, homes["group"], cv=splitter, method="predict_proba"),
            expected,
        )


def test_the_labels_in_x_never_become_a_predictor(iris):
    fitted = FormulaClassifier("lda", "species ~ .").fit(iris, iris["species"])
    assert len(fitted.results_.predictors) == 4
    assert FormulaClassifier("lda", "species ~ .").fit(iris).score(iris, iris["species"]) == 0.98


def test_a_search_in_a_pipeline_of_arrays(penguins):
    x, y = penguins.iloc[:, 2:6].to_numpy(), penguins["species"].to_numpy()
    pipeline = make_pipeline(SimpleImputer(), FormulaClassifier("lda"))
    grid = {
        "formulaclassifier__formula": ["~ x1", "~ ."],
        "formulaclassifier__covariance": ["pooled", "separate"],
    }
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(x, y)
    assert search.best_params_["formulaclassifier__formula"] == "~ ."
    assert search.score(x, y) > 0.97
    with pytest.raises(formda.FormdaError, match="imputer"):
        FormulaClassifier().fit(x, y).predict(x)


def test_classes_are_sorted_whatever_a_categoricals_order(iris):
    y = (
        iris["species"]
        .astype("category")
        .cat.reorder_categories(["virginica", "setosa", "versicolor"])
    )
    fitted = clone(FormulaClassifier("lda", "~ .", shrinkage=0.1)).fit(
        iris.iloc[:, :4], y, np.ones(150)
    )
    assert fitted.classes_.tolist() == sorted(y.unique())
    assert (
        fitted.classes_[fitted.predict_proba(iris).argmax(axis=1)] == fitted.predict(iris)
    ).all()


@pytest.mark.parametrize("formula", ["~ .", "Species ~ .", "species ~ . - species"])
def test_a_column_that_equals_y_is_no_predictor(iris, formula):
    assert (
        len(FormulaClassifier("cart", formula).fit(iris, iris["species"]).results_.predictors) <= 4
    )


def test_an_array_of_another_width_is_refused(iris):
    x = iris.iloc[:, :4].to_numpy()
    with pytest.raises(formda.FormdaError, match="5 features"):
        FormulaClassifier().fit(x, iris["species"]).predict(np.c_[x[:, 0], x])


@pytest.mark.parametrize("recode", [lambda y: pd.factorize(y)[0] * 7, lambda y: y == "virginica"])
def test_the_labels_stay_out_when_y_is_recoded(iris, recode):
    fitted = FormulaClassifier("cart").fit(iris, recode(iris["species"]))
    assert "species" not in fitted.results_.predictors


def test_sparse_input_is_read_as_an_array(iris):
    x, y = iris.iloc[:, :4].to_numpy(), iris["species"]
    fitted = FormulaClassifier().fit(csr_array(x), y)
    assert_allclose(
        fitted.predict_proba(csr_array(x)), FormulaClassifier().fit(x, y).predict_proba(x)
    )


EXCEPTIONS = {
    "check_estimators_nan_inf": "fit drops incomplete rows, as every formda method does",
    "check_dtype_object": "a column of objects is a factor, so a stray one gets formda's refusal",
}


@parametrize_with_checks(
    [FormulaClassifier("lda", shrinkage=0.1), FormulaClassifier("cart", min_split=2, min_leaf=1)],
    expected_failed_checks=lambda estimator: EXCEPTIONS,
)
@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_named_predictor_stays_even_if_it_is_the_label(penguins):
    y = penguins["species"] == "Gentoo"
    model = formda.FormulaClassifier("cart", "~ species + year").fit(penguins, y)
    assert model.score(penguins, y) == 1


def test_a_column_that_the_formula_does_not_use_may_hold_anything(iris):
    data = iris.assign(tags=[["a"]] * 150)
    model = formda.FormulaClassifier("lda", "~ petal_width").fit(data, iris["species"])
    assert model.score(data, iris["species"]) == 0.96


def test_two_sets_of_weights_are_refused(iris):
    model = formda.FormulaClassifier("lda", "species ~ .", weights="w")
    with pytest.raises(formda.FormdaError, match="not both"):
        model.fit(iris.assign(w=2), sample_weight=np.ones(150))
