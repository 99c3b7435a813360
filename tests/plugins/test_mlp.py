import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.neural_network import MLPClassifier

import formda
from formda_mlp import training
from formda_mlp.objective import Cases, Layout
from tests.support import simulate


def noise(rng, n, p):
    return pd.DataFrame(rng.standard_normal((n, p))).add_prefix("x").assign(group=np.arange(n) % 2)


def quadrants(rng, n):
    data = noise(rng, n, 3)
    return data.assign(group=data["x0"] * data["x1"] > 0)


@pytest.fixture
def adam(monkeypatch):
    """Train as on many rows."""
    monkeypatch.setattr(training, "MAX_LBFGS_ROWS", 100)


def test_weights_count_on_many_rows(rng):
    data = noise(rng, 12_000, 2)
    fit = formda.mlp("group ~ .", data, weights=1 + 3 * data["group"].to_numpy())
    assert fit.predict_proba()[1].mean() == pytest.approx(0.8, abs=0.02)


def test_the_weights_minimize_the_stated_objective(iris):
    weights = np.arange(150) % 3 + 1
    fit = formda.mlp("species ~ .", iris, hidden=3, decay=2, weights=weights)
    x, y, network = fit.sample.x, fit.sample.y, fit.model
    (a, b), (c, d) = network.weights, network.biases
    units = np.tanh(x @ a + c)
    proba = softmax(units @ b + d, axis=1)
    errors = (proba - np.eye(3)[y]) * weights[:, None]
    slopes = units.T @ errors + 2 * b, x.T @ (errors @ b.T * (1 - units**2)) + 2 * a
    assert fit.converged
    assert fit.predict_proba().to_numpy() == pytest.approx(proba)
    assert max(abs(slope).max() for slope in slopes) < 0.05 < abs(a).max()


@pytest.mark.parametrize(("n_groups", "hidden"), [(2, (4,)), (3, (4,)), (2, (5, 3)), (4, (5, 3))])
def test_the_stored_layers_predict_as_scikit_learn_does(n_groups, hidden):
    data = simulate(80, 3, n_groups)
    fit = formda.mlp("group ~ .", data, hidden=hidden, decay=1)
    x, peer = fit.sample.x, MLPClassifier(hidden, "tanh")
    peer.partial_fit(x, fit.sample.y, classes=range(n_groups))
    peer.coefs_, peer.intercepts_ = fit.model.weights, fit.model.biases
    assert fit.predict_proba().to_numpy() == pytest.approx(peer.predict_proba(x), abs=1e-12)


@pytest.mark.parametrize(("n_groups", "hidden"), [(2, (4,)), (4, (5, 3))])
def test_training_ends_where_scikit_learns_does(n_groups, hidden):
    data, weights = simulate(80, 3, n_groups), np.arange(80) % 3 + 1
    fit = formda.mlp("group ~ .", data, hidden=hidden, decay=2, weights=weights, seed=1)
    peer = MLPClassifier(hidden, "tanh", solver="lbfgs", alpha=2, max_iter=1000, random_state=1)
    expected = peer.fit(fit.sample.x, fit.sample.y, weights).predict_proba(fit.sample.x)
    assert fit.predict_proba().to_numpy() == pytest.approx(expected, abs=1e-3)


@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([(3,), (3, 2), (200,)]))
def test_the_gradient_is_the_slope_of_the_loss(seed, g, hidden):
    state, layout = np.random.RandomState(seed), Layout(2, hidden, g)
    z = np.vstack([state.randn(2, 300), np.ones(300)])
    cases = Cases(z, state.randint(g, size=300), state.rand(300))
    flat, step = layout.random(state), 1e-5 * layout.random(state)
    rise = layout.loss(flat + step, cases, 3)[0] - layout.loss(flat - step, cases, 3)[0]
    assert rise / 2 == pytest.approx(layout.loss(flat, cases, 3)[1] @ step, rel=1e-5)


@settings(max_examples=5)
@given(st.integers(0, 999))
def test_weights_equal_repeated_rows(seed):
    data, weights = simulate(40, 3, 3, seed), np.random.default_rng(seed).integers(1, 4, 40)
    a = formda.mlp("group ~ .", data, decay=3, weights=weights)
    b = formda.mlp("group ~ .", data.loc[data.index.repeat(weights)], decay=3)
    assert a.predict_proba(data).to_numpy() == pytest.approx(b.predict_proba(data), abs=5e-3)


@pytest.mark.parametrize(
    "convert",
    [lambda x: x + 1e9, lambda x: x * [1e-8, 1e8, 2.54, 1], lambda x: x.astype("float32")],
    ids=["offset", "scales", "float32"],
)
def test_units_hardly_matter(iris, convert):
    other = convert(iris.drop(columns="species")).assign(species=iris["species"])
    a, b = (formda.mlp("species ~ .", data) for data in (iris, other))
    assert b.predict_proba().to_numpy() == pytest.approx(a.predict_proba().to_numpy(), abs=5e-3)
    assert b.predict().equals(a.predict())


def test_unstandardized_columns_may_have_an_offset(iris):
    far = iris.assign(petal_length=iris["petal_length"] + 1e6)
    assert formda.mlp("species ~ .", far, decay=1, standardize=False).assess().accuracy > 0.95


@pytest.mark.parametrize(("n", "p"), [(50, 5), (300, 20), (40, 300), (12_000, 5)])
def test_noise_gives_no_confident_posteriors(rng, n, p):
    assessed = formda.mlp("group ~ .", noise(rng, n, p)).assess(noise(rng, 2000, p))
    assert abs(assessed.accuracy - 0.5) < 0.04
    assert assessed.metrics["log_loss"] < 0.78


def test_the_chosen_decay_never_empties_the_network(rng):
    data = noise(rng, 60, 4)
    fit = formda.mlp("group ~ .", data)
    assert formda.mlp("group ~ .", data, decay=fit.decay).predict_proba()[0].std() > 0.01
    limit = training._collapse(
        Cases(np.vstack([fit.sample.x.T, np.ones(60)]), fit.sample.y, np.ones(60))
    )
    emptied = formda.mlp("group ~ .", data, decay=1.2 * limit)
    assert emptied.predict_proba()[0].std() < 1e-3


@pytest.mark.parametrize("n", [300, 10_500])
def test_it_learns_an_interaction_and_says_which_terms_matter(rng, n):
    fit = formda.mlp("group ~ .", quadrants(rng, n))
    assert fit.converged
    assert fit.assess(quadrants(rng, 1000)).accuracy > 0.92
    assert fit.importance[["x0", "x1"]].min() > 10 * abs(fit.importance["x2"])
    assert ("Adam" in fit.without_data().summary().as_text()) == (n > 10_000)


@pytest.mark.parametrize("many_rows", [False, True])
def test_tuning_and_stopping_keep_subjects_whole(rng, request, many_rows):
    if many_rows:
        request.getfixturevalue("adam")
    data = noise(rng, 60, 8).rename_axis("id").reset_index().loc[np.arange(60).repeat(50)]
    new = noise(rng, 1000, 8)
    whole = formda.mlp("group ~ .", data, subject="id").assess(new)
    divided = formda.mlp("group ~ . - id", data).assess(new)
    assert whole.metrics["log_loss"] < min(1, divided.metrics["log_loss"] - 0.3)


@pytest.mark.parametrize("many_rows", [False, True])
def test_a_group_of_one(iris, request, many_rows):
    if many_rows:
        request.getfixturevalue("adam")
    proba = formda.mlp("species ~ .", iris[:101]).predict_proba()
    assert proba.shape == (101, 3)
    assert proba["virginica"].idxmax() > 50


def test_priors_reweight_the_outputs(homes):
    plain, equal = (formda.mlp("group ~ .", homes, decay=1, priors=p) for p in (None, "equal"))
    expected = (plain.predict_proba() / plain.priors).to_numpy()
    assert equal.predict_proba().to_numpy() == pytest.approx(expected / expected.sum(1)[:, None])


def test_failing_to_converge_is_one_warning_of_ours(iris, monkeypatch):
    monkeypatch.setattr(training, "MAX_ITERATIONS", 3)
    with warnings.catch_warnings(record=True, action="always") as seen:
        fit = formda.mlp("species ~ .", iris, hidden=[4, 3])
    assert [warning.category for warning in seen] == [formda.FormdaWarning]
    assert (fit.converged, fit.hidden, fit.n_parameters) == (False, (4, 3), 47)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hidden": 0}, "hidden"),
        ({"hidden": [4, 2.5]}, "hidden"),
        ({"hidden": []}, "at least one layer"),
        ({"hidden": [10**5, 10**5]}, "fewer hidden units"),
        ({"decay": -1}, "decay"),
        ({"decay": "strong"}, "unless 'auto'"),
        ({"subject": "id"}, "two subjects"),
    ],
)
def test_refusals(iris, options, message):
    with pytest.raises(formda.FormdaError, match=message):
        formda.mlp("species ~ . - id", iris.assign(id=1), **options)


def test_memorized_noise_has_no_importance(rng):
    data = pd.DataFrame({"a": rng.random(200), "b": rng.random(200), "group": [0, 1] * 100})
    fit = formda.mlp(
        "group ~ .", data.join(pd.DataFrame(rng.random((200, 8))).add_prefix("x")), decay=1
    )
    assert fit.assess().accuracy > 0.9
    assert abs(fit.importance.mean()) < 0.08


def test_a_factor_is_one_term_in_the_summary_and_the_plot(penguins):
    fit = formda.mlp("species ~ island + bill_length_mm", penguins, decay=1)
    terms = ["bill_length_mm", "island"]
    assert fit.summary()["Permutation importance"].index.tolist() == terms
    assert [tick.get_text() for tick in fit.plot().axes[0].get_yticklabels()] == terms
