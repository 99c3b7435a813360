import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import formda
from formda import FormdaError, FormdaWarning
from tests.support import frozen, reference_data, simulate

pytestmark = pytest.mark.filterwarnings("error", "ignore::formda.FormdaWarning")


@pytest.mark.parametrize("case", frozen("logistic")["linear"], ids=lambda case: case["data"])
def test_lm(case):
    data = reference_data(case["data"])
    weights = 1 + np.arange(1, len(data) + 1) % 3 if case["weights"] else None
    fit = formda.linear(case["formula"], data, weights=weights)
    assert_allclose(fit.params, case["params"], rtol=1e-8)
    assert_allclose(fit.rsquared, case["rsquared"], rtol=1e-9)


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(2, 5))
def test_assigns_the_largest_fitted_value_with_the_posteriors_of_lda(seed, p, g):
    data = simulate(60, p, g, seed)
    fit = formda.linear("group ~ .", data)
    fitted = data.drop(columns="group") @ fit.params[1:] + fit.params.loc["Intercept"]
    assert_allclose(fit.fitted_values(), fitted, atol=1e-12)
    assert fit.predict().tolist() == fitted.idxmax(axis=1).tolist()
    lda = formda.discriminant("group ~ .", data)
    assert_allclose(fit.predict_proba(), lda.predict_proba(), atol=1e-6)


def test_priors_reweight_the_groups(homes):
    weights = len(homes) / 3 / homes.groupby("group")["group"].transform("size")
    fit = formda.linear("group ~ .", homes, priors="equal")
    weighted = formda.linear("group ~ .", homes, weights=weights)
    assert_allclose(fit.params, weighted.params)
    assert_allclose(fit.rsquared, weighted.rsquared)


def test_costs_move_the_threshold(tumours):
    fit = formda.linear("diagnosis ~ radius", tumours, costs={("malignant", "benign"): 4})
    assert (fit.predict() == "malignant").equals(fit.fitted_values()["malignant"] > 0.2)


def test_a_middle_group_is_masked(rng):
    data = {"y": np.repeat([*"abc"], 30), "x": np.repeat([-6, 0, 6], 30) + rng.uniform(-1, 1, 90)}
    with pytest.warns(FormdaWarning, match="No training case is assigned to 'b'"):
        fit = formda.linear("y ~ x", data, priors=[0.36, 0.28, 0.36])
    assert fit.rsquared["b"] < 0.01
    assert formda.linear("y ~ x + I(x^2)", data).notes == []


def test_units_and_offsets(iris):
    base, numbers = formda.linear("species ~ .", iris), iris.drop(columns="species")
    for changed in (numbers + 1e9, numbers * [1e-8, 1e8, 1, 1e3], numbers.astype("float32")):
        fit = formda.linear("species ~ .", iris.assign(**changed))
        assert_allclose(fit.fitted_values(), base.fitted_values(), atol=1e-5)
        assert_allclose(fit.predict_proba(), base.predict_proba(), atol=1e-4)


def test_a_dependent_column_is_dropped(homes):
    fit = formda.linear("group ~ price + lot + I(price + lot)", homes)
    assert "combination of 'price', 'lot'" in fit.notes[0]
    pd.testing.assert_frame_equal(fit.params, formda.linear("group ~ price + lot", homes).params)


def test_equal_means_give_the_priors():
    fit = formda.linear("y ~ x", {"y": [*"aaaabb"], "x": [-1, 1, -2, 2, -3, 3]})
    assert_allclose(fit.predict_proba(), [[2 / 3, 1 / 3]] * 6)
    assert_allclose(fit.rsquared, 0, atol=1e-15)


def test_a_group_of_one_row():
    data = simulate(30, 2, 2)
    data.loc[0, "group"] = "lone"
    assert formda.linear("group ~ .", data).loo().proba.loc[0, "lone"] == 0


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("group ~ price - 1", {}, "intercept"),
        ("group ~ price", {"priors": [0.5, 0.5, 0]}, "'Stone Brook' a prior of 0"),
        ("group ~ price + leak", {}, "separated perfectly by 'leak'"),
        ("group ~ price + lot + I(lot + 1000 * leak)", {}, "by a combination of 'lot', 'I"),
    ],
)
def test_refusals(homes, formula, options, message):
    with pytest.raises(FormdaError, match=message):
        formda.linear(formula, homes.assign(leak=0.1 * (homes["group"] == "Brookside")), **options)


def test_more_columns_than_rows_are_refused():
    with pytest.raises(FormdaError, match=r"50 columns are too many .* shrinkage='auto'"):
        formda.linear("group ~ .", simulate(20, 50, 2))


def test_the_plot_shows_the_mean_fitted_values(iris):
    fit = formda.linear("species ~ .", iris)
    marks = fit.without_data().plot().axes[0].get_legend_handles_labels()[0]
    means = fit.fitted_values().groupby(iris["species"]).mean()
    assert_allclose([mark.get_xdata()[0] for mark in marks], np.diagonal(means))
