"""The calibration that trees, neighbours and networks share."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax

import formda
from formda.plugin import choose_temperature, tempered
from formda.validation.tuning import TEMPERATURES
from tests.support import simulate

# The options that give the same rule without calibration.
GIVEN = {"cart": ["cp"], "knn": ["k", "smoothing"], "mlp": ["decay"]}


@given(st.integers(0, 999), st.integers(2, 4), st.floats(0, 1.5))
def test_the_temperature_has_the_least_log_loss(seed, g, truth):
    rng = np.random.default_rng(seed)
    scores, weights = 2 * rng.standard_normal((50, g)), rng.random(50)
    y = (truth * scores + rng.gumbel(size=(50, g))).argmax(axis=1)
    losses = [-weights @ np.log(softmax(scores / t, axis=1)[range(50), y]) for t in TEMPERATURES]
    assert (
        choose_temperature(y, softmax(scores, axis=1), weights, np.full(g, 1 / g))
        == TEMPERATURES[np.argmin(losses)]
    )


@given(st.integers(0, 999), st.integers(2, 5), st.sampled_from(TEMPERATURES))
def test_tempering_keeps_the_priors_and_the_likeliest_groups(seed, g, temperature):
    rng = np.random.default_rng(seed)
    priors, votes = rng.dirichlet(np.ones(g)), rng.integers(1, 4, (30, g))
    found = tempered(votes / votes.sum(axis=1, keepdims=True), temperature, priors)
    leaders = found > found.max(axis=1, keepdims=True) - 1e-12
    assert (leaders == (votes == votes.max(axis=1, keepdims=True))).all()
    assert_allclose(tempered(priors[None], temperature, priors)[0], priors)


def test_certain_and_flat_posteriors_are_left_alone():
    y = np.array([0, 1, 1])
    for proba in np.eye(2)[[0, 1, 0]], np.full((3, 2), 0.5):
        assert choose_temperature(y, proba, np.ones(3), np.array([0.4, 0.6])) == 1


@pytest.mark.parametrize("priors", ["proportional", "equal"])
@pytest.mark.parametrize("name", GIVEN)
def test_calibration_flattens_posteriors_and_changes_no_group(name, priors):
    data = simulate(1000, 12, 3, effect=0.5 if name == "cart" else 0)
    data = data[(data["group"] != "g0") | (data.index % 2 == 0)]
    known, new = data[:300], data[300:]
    fit = formda.fit(name, "group ~ .", known, priors=priors)
    options = {option: getattr(fit, option) for option in GIVEN[name]}
    plain = formda.fit(name, "group ~ .", known, priors=priors, **options)
    assert plain.temperature == 1 < fit.temperature
    assert fit.predict(new).equals(plain.predict(new))
    expected = tempered(plain.predict_proba(new).to_numpy(), fit.temperature, fit.priors.to_numpy())
    assert_allclose(fit.predict_proba(new), expected)
    assert f"{fit.temperature:.3g}" in str(fit.summary()).partition("temperature")[2]


def test_on_noise_a_temperature_leaves_equal_priors_to_the_likeliest_group():
    data = simulate(18, 20, 3, seed=1, effect=0)
    fit = formda.lda("group ~ .", data, shrinkage="auto", priors="equal")
    assert fit.model.temperature > 1e4
    new = simulate(200, 20, 3, effect=0)
    assert fit.predict(new).tolist() == fit.mahalanobis(new).idxmin(axis=1).tolist()
