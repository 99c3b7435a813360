"""Powers and products of columns that are far from 0."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formda
from tests.design.test_functions import HOMES, R

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

RNG = np.random.default_rng(0)
NEAR = pd.DataFrame({"a": RNG.normal(size=300), "b": RNG.normal(size=300), "f": [*"uvw"] * 100})
NEAR["y"] = NEAR.eval("a + b + 2 * a * b + a**3 / 2") + RNG.logistic(size=300)
NEAR["g"] = NEAR["y"] > 0


def moved(offset):
    return NEAR.assign(a=NEAR["a"] + offset, b=NEAR["b"] - offset)


def test_raw_powers_of_a_year_give_rs_fit():
    data = HOMES.assign(year=2010 + (HOMES["lot"] / 20000 + HOMES["bedrooms"]).round())
    fit = formda.logistic("kind ~ year + I(year^2) + I(year^3)", data)
    assert_allclose(fit.predict_proba(data[:20])["other"], R["cubic"], atol=1e-6)
    assert "centred" in fit.notes[0]


@pytest.mark.parametrize("name", ["lda", "logistic", "linear"])
@pytest.mark.parametrize(
    "right",
    [
        "a + I(a^2) + I(a**3)",
        "poly(a, 4, raw=TRUE)",
        "a * b * f",
        "f / a",
        "a + b + I(a * b) + I(a * a) + I(a^2):b",
    ],
)
def test_an_offset_changes_no_prediction(name, right):
    far, near = (formda.fit(name, f"g ~ {right}", data) for data in (moved(1e6), NEAR))
    assert_allclose(far.predict_proba(moved(1e6)), near.predict_proba(), atol=1e-6)
    assert far.cross_validate(3).accuracy == near.cross_validate(3).accuracy


def test_the_names_of_centred_columns_are_terms_that_give_the_same_coefficients():
    data = moved(1e6)
    fit = formda.logistic("g ~ a * b + I(a^2)", data)
    assert fit.predictors[3] == "I((a - 1000000)^2)"
    again = formda.logistic("g ~ " + " + ".join(fit.predictors), data)
    assert_allclose(fit.params, again.params, rtol=1e-6)


@pytest.mark.parametrize(("right", "offset"), [("a * b + I(a^2)", 100), ("b + I(a^2) + a:b", 1e6)])
def test_columns_stay_raw_if_they_can_or_if_centring_would_change_the_model(right, offset):
    fit = formda.discriminant(f"g ~ {right}", moved(offset), shrinkage=0.1)
    assert {"a:b", "I(a^2)"} <= set(fit.predictors)


@pytest.mark.parametrize("offset", [0, 45, 1e6])
def test_stepwise_finds_a_product_wherever_its_columns_lie(offset):
    fit = formda.stepwise("g ~ a * b", moved(offset))
    assert fit.selected == ["a", "b", "a:b"]
    expected = formda.discriminant("g ~ a * b", NEAR).predict_proba()
    assert_allclose(fit.predict_proba(), expected, atol=1e-6)
    assert "Steps" in fit.summary()


def test_a_regularized_analysis_keeps_the_cube():
    assert len(formda.rda("g ~ a + I(a^2) + I(a^3)", moved(2017)).predictors) == 3


def test_chunks_are_refused_with_the_terms_to_write():
    with pytest.raises(formda.FormdaError, match=r"I\(\(a - 2017\)\^3\)"):
        formda.discriminant("g ~ a + I(a^2) + I(a^3)", [moved(2017)])
