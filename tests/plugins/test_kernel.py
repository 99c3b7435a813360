"""The kernel discriminant, against scikit-learn's KernelRidge and plain refits."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge as PlainRidge
from sklearn.metrics import pairwise_distances, pairwise_kernels

import formda
from formda.cli import main
from formda_kernel.kernels import Kernel
from formda_kernel.model import indicators
from formda_kernel.ridge import Ridge
from tests.support import simulate

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

# Subjects of one to nine rows, some of them in several groups.
DATA = simulate(45, 3, 3, seed=6).assign(id=np.sqrt(2 * np.arange(45)).astype(int))
NEW, FORMULA = simulate(30, 3, 3, seed=7), "group ~ x0 + x1 + x2"
PEERS = {
    "rbf": lambda a, b: pairwise_kernels(a, b, "rbf", gamma=1 / 8),
    "laplacian": lambda a, b: np.exp(-pairwise_distances(a, b, "minkowski") / 2),
    "poly": lambda a, b: pairwise_kernels(a, b, "poly", gamma=1 / 4, degree=2, coef0=1),
    "linear": lambda a, b: pairwise_kernels(a, b, "linear") / 4,
}
SETTINGS = {
    "plain": {},
    "frequencies": {"weights": np.arange(45) % 3 + 1},
    "fractions": {"weights": np.linspace(0.5, 2.2, 45)},
    "subjects": {"subject": "id"},
    "weighted subjects": {"subject": "id", "weights": np.arange(45) % 3 + 1},
}


def kernel_ridge(kernel, x, targets, w, new, penalty):
    """KernelRidge has no intercept; centring the kernel and the targets gives it a free one."""
    shares, among = w / w.sum(), kernel(x, x)

    def centered(k):
        k = k - shares @ among
        return k - (k @ shares)[:, None]

    peer = KernelRidge(penalty, kernel="precomputed")
    peer.fit(centered(among), targets - shares @ targets, w)
    return peer.predict(centered(kernel(new, x))) + shares @ targets


def weights_without(sample, i):
    w = sample.frequencies.copy()
    if sample.units is None:
        w[i] -= sample.case_weights[i]
        return w
    return w * (sample.units != sample.units[i])


def rings(n, seed):
    rng = np.random.default_rng(seed)
    y, angles = np.arange(n) % 2, rng.uniform(0, 2 * np.pi, n)
    radii = 3 + 2 * y + rng.normal(0, 0.3, n)
    return pd.DataFrame({"a": radii * np.cos(angles), "b": radii * np.sin(angles), "group": y})


@pytest.mark.parametrize("shared", SETTINGS.values(), ids=SETTINGS)
@pytest.mark.parametrize("name", PEERS)
def test_the_closed_form_equals_refits_of_kernel_ridge(name, shared):
    fit = formda.kernel(FORMULA, DATA, kernel=name, width=2, **shared)
    sample, x, targets = fit.sample, fit.sample.x, indicators(fit.sample)
    ridge = Ridge.of(sample, targets, Kernel(name, 2, 2), x, x)
    quick, others = ridge.left_out(np.array([fit.penalty]))
    plain = np.empty_like(targets)
    for i in range(len(x)):
        w = weights_without(sample, i)
        known = w > 0
        plain[i] = kernel_ridge(
            PEERS[name], x[known], targets[known], w[known], x[[i]], fit.penalty
        )
        assert_allclose(others[i], w @ targets / w.sum(), atol=1e-12)
    assert_allclose(quick[0], plain, atol=1e-6)
    w = sample.frequencies
    q2 = 1 - (w @ (targets - plain) ** 2).sum() / (w @ targets**2).sum()
    assert fit.tuning["q2"].max() == pytest.approx(q2, abs=1e-6)


@pytest.mark.parametrize("name", PEERS)
def test_scores_are_linear_in_kernel_ridges_fitted_indicators(name):
    fit = formda.kernel(FORMULA, DATA, kernel=name, width=2, penalty=0.3)
    x, new = DATA.iloc[:, :3], NEW.iloc[:, :3]
    x, new = (((v - x.mean()) / x.std()).to_numpy() for v in (x, new))
    fitted = kernel_ridge(PEERS[name], x, np.eye(3)[fit.sample.y], np.ones(45), new, 0.3)
    scores = fit.transform(NEW).to_numpy()
    assert_allclose(fitted @ np.linalg.lstsq(fitted, scores)[0], scores, atol=1e-7)


@pytest.mark.parametrize("shared", SETTINGS.values(), ids=SETTINGS)
def test_landmarks_equal_ridge_regression_on_nystroem_features(shared):
    """There are fewer landmarks than some subjects have rows."""
    fit = formda.kernel(FORMULA, DATA, width=2, n_landmarks=5, **shared)
    sample, x, landmarks = fit.sample, fit.sample.x, fit.model.features.landmarks
    targets, penalties = indicators(sample), np.array([0.01, 3])
    quick = Ridge.of(sample, targets, Kernel("rbf", 2, 2), x, landmarks).left_out(penalties)[0]
    z = Nystroem(gamma=1 / 8, n_components=5).fit(landmarks).transform(x)
    for found, penalty in zip(quick, penalties, strict=True):
        refits = (
            PlainRidge(penalty).fit(z, targets, weights_without(sample, i)) for i in range(45)
        )
        assert_allclose(found, [r.predict(z)[i] for i, r in enumerate(refits)], atol=1e-7)


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([12, 500]))
def test_weights_equal_repeated_rows_in_any_order(seed, n_landmarks):
    data, weights = simulate(40, 3, 3, seed), np.random.default_rng(seed).integers(1, 4, 40)
    repeated = data.loc[data.index.repeat(weights)].sample(frac=1, random_state=seed)
    found = formda.kernel(FORMULA, data, weights=weights, n_landmarks=n_landmarks)
    wanted = formda.kernel(FORMULA, repeated, n_landmarks=n_landmarks)
    assert_allclose(found.predict_proba(NEW), wanted.predict_proba(NEW), atol=1e-3)


@pytest.mark.parametrize("n", [150, 900])
def test_rings_are_told_apart_and_their_hole_is_in_neither(n):
    fit = formda.kernel("group ~ a + b", rings(n, 0))
    assert fit.assess(rings(500, 1)).accuracy > 0.98
    assert fit.n_landmarks == min(n, 500)
    regions = fit.regions({"a": [3, 0, 0, 40], "b": [0, 5, 0, 40]}).to_numpy()
    assert regions.tolist() == [[True, False], [False, True], [False, False], [False, False]]


def test_a_fine_pattern_gets_a_narrow_width(rng):
    x = rng.uniform(0, 5, (1600, 2))
    board = pd.DataFrame(x, columns=["a", "b"]).assign(group=np.floor(x).sum(axis=1) % 2)
    fit = formda.kernel("group ~ a + b", board[:800])
    assert fit.assess(board[800:]).accuracy > 0.85


@pytest.mark.parametrize("penalty", [0.01, 1e4])
def test_the_push_of_leave_one_out_is_not_learned_backwards(penalty, rng):
    """Both groups have the same rows, so the push is all that left-out values hold."""
    rows = pd.DataFrame(rng.standard_normal((40, 3))).add_prefix("x")
    data = pd.concat([rows.assign(group="a"), rows.assign(group="b")], ignore_index=True)
    fit = formda.kernel(FORMULA, data, penalty=penalty)
    assert fit.eigenvalues.item() < 0.01


def test_one_predictor_gives_one_function_for_three_groups(iris):
    fit = formda.kernel("species ~ petal_length", iris, kernel="linear")
    assert fit.functions.tolist() == ["LD1"]
    plain = formda.discriminant("species ~ petal_length", iris)
    assert fit.predict().equals(plain.predict())


def test_a_subjects_other_rows_do_not_leak(rng):
    data = simulate(30, 4, 2, effect=0).assign(id=range(30))
    data = data.loc[data.index.repeat(4)].reset_index(drop=True)
    data.iloc[:, :4] += rng.normal(0, 0.05, (120, 4))
    assert formda.kernel("group ~ . - id", data).tuning["q2"].max() > 0.9
    fit = formda.kernel("group ~ .", data, subject="id")
    assert fit.tuning["q2"].max() < 0.15
    assert "leave-one-subject-out" in fit.describe()


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("sizes", [(2, 2), (1, 3), (2, 2, 1)])
def test_tiny_groups_and_twin_columns(name, sizes, rng):
    data = pd.DataFrame(rng.standard_normal((sum(sizes), 30))).add_prefix("x")
    data = data.assign(twin=data["x0"], group=np.repeat([*"abc"][: len(sizes)], sizes))
    fit = formda.kernel("group ~ .", data, kernel=name)
    assert_allclose(fit.predict_proba().sum(axis=1), 1)
    assert "Structure" in str(fit.summary())


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("groups", ["yzzy", "xyzz"])
@pytest.mark.parametrize("counts", [[30, 20, 25, 9], [20] * 4])
def test_a_table_of_counts_that_settles_the_group(name, groups, counts):
    table = pd.DataFrame({"a": [*"uuvv"], "b": [*"uvuv"], "group": [*groups]})
    fit = formda.kernel("group ~ a * b", table, weights=counts, kernel=name)
    assert fit.cross_validate(3).accuracy == 1
    assert fit.predict_proba().max(axis=1).min() > 0.9


def test_a_table_without_association_gives_the_priors():
    table = pd.DataFrame({"a": [*"uuvv"], "group": [*"yzyz"]})
    assert_allclose(formda.kernel("group ~ a", table, weights=[50] * 4).predict_proba(), 0.5, 0.02)
    with pytest.raises(formda.FormdaError, match="copy of the label"):
        formda.kernel("group ~ a", table.assign(a=[*"uvuv"]), weights=[50] * 4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kernel": "gauss"}, "kernel must be one of 'rbf'"),
        ({"width": 0}, "width, unless 'cv', must be a number"),
        ({"penalty": "auto"}, "penalty, unless 'cv', must be a number"),
        ({"width": 1e-4}, "far too small"),
        ({"n_landmarks": 1}, "n_landmarks must be"),
        ({"subject": np.zeros(45)}, "at least two"),
        ({"subject": DATA["group"].to_numpy()}, "a group needs at least two"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(formda.FormdaError, match=cause):
        formda.kernel(FORMULA, DATA, **options)


def test_the_command_line(capsys):
    main(["kernel", "species ~ .", "iris", "--kernel", "poly", "--degree", "3", "--width", "2.5"])
    printed = capsys.readouterr().out
    assert "polynomial (degree 3)" in printed
    assert "2.5 (given)" in printed
