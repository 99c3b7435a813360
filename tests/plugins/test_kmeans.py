import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import formda
from formda.testing import check_method
from formda_kmeans import lloyd
from tests.support import frozen, reference_data, simulate

R = frozen("clustering")


def numbers(name):
    return reference_data(name).select_dtypes("number").drop(columns="year", errors="ignore")


def sum_of_squares(x, labels, w):
    parts = [(x[labels == c], w[labels == c]) for c in np.unique(labels)]
    return sum(v @ ((part - np.average(part, 0, v)) ** 2).sum(axis=1) for part, v in parts)


def test_contract():
    check_method("kmeans", n_init=5)


@pytest.mark.parametrize("name", R["inertia"])
def test_reaches_the_optimum_of_r(name):
    found = [formda.kmeans("~ .", numbers(name), k=k).inertia for k in range(2, 7)]
    assert_allclose(found, R["inertia"][name], rtol=1e-9)


def test_partition_and_silhouettes_match_r():
    fit, r = formda.kmeans("~ .", numbers("penguins"), k=3), R["three"]
    assert adjusted_rand_score(fit.labels, r["labels"]) == 1
    assert_allclose(sorted(fit.within_ss), sorted(r["within"]))
    assert_allclose(fit.explained, r["explained"])
    assert_allclose(fit.silhouette, r["silhouette"], atol=1e-10)


def test_centers_are_means_in_the_users_units(penguins):
    fit = formda.kmeans("~ body_mass_g + sex", penguins, k=3)
    used = penguins.assign(male=penguins["sex"] == "male").loc[fit.labels.index]
    means = used.groupby(fit.labels)[["body_mass_g", "male"]].mean()
    assert_allclose(fit.centers[["body_mass_g", "sex[male]"]], means, atol=1e-9)
    assert_allclose(fit.without_data().summary()["Centres"].T, fit.profile, atol=1e-9)


def test_unstandardized_data_far_from_zero():
    data = numbers("iris")
    near, far = (formda.kmeans("~ .", data + c, k=3, standardize=False) for c in (0, 1e9))
    assert_allclose([near.inertia, far.inertia], 78.85144, rtol=1e-6)
    assert far.assign(data + 1e9).equals(near.labels)


def test_large_data_is_scikit_learns_solution():
    data = simulate(2500, 3, 4, effect=3).drop(columns="group")
    fit = formda.kmeans("~ .", data, k=4)
    peer = KMeans(4, n_init=10, random_state=0).fit((data - data.mean()) / data.std())
    assert_allclose(fit.inertia, peer.inertia_)
    assert fit.assign(data).equals(fit.labels)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 8))
def test_a_start_ends_where_scikit_learns_does(seed, k):
    rng = np.random.default_rng(seed)
    x, w = rng.standard_normal((300, 3)), rng.uniform(0.2, 3, 300)
    z = np.vstack([x.T, np.ones(300)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lloyd, "SHARE", 170)
        patch.setattr(lloyd, "HELD", 1000)
        starts = lloyd.draw_starts(z, w, k, 3, seed)
        found = lloyd.lloyd(z, w, starts, 0)
        left = w @ (x**2).sum(axis=1) - lloyd.explained(z, w, found)
    for start, centers, inertia in zip(starts, found, left, strict=True):
        peer = KMeans(k, init=start, n_init=1, tol=0).fit(x, sample_weight=w)
        assert_allclose(centers, peer.cluster_centers_, atol=1e-9)
        assert_allclose(inertia, peer.inertia_)


def test_a_center_without_cases_moves_to_the_remotest():
    z, start = np.array([[-2.0, -1, 1, 9], [1, 1, 1, 1]]), np.array([[[0.0], [0], [100]]])
    assert_allclose(np.sort(lloyd.lloyd(z, np.ones(4), start, 0).ravel()), [-1.5, 1, 9])


def test_tiny_data_reaches_the_best_of_all_partitions(rng):
    x, w = rng.standard_normal((7, 2)), rng.integers(1, 5, 7)
    fit = formda.kmeans("~ .", pd.DataFrame(x, columns=[*"ab"]), k=3, weights=w, standardize=False)
    partitions = (np.array([0, *rest]) for rest in itertools.product(range(3), repeat=6))
    assert_allclose(fit.inertia, min(sum_of_squares(x, labels, w) for labels in partitions))


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 6))
def test_no_single_transfer_improves_one_start(seed, k):
    rng = np.random.default_rng(seed)
    x, w = rng.standard_normal((20, 2)), rng.uniform(0.2, 3, 20)
    data = pd.DataFrame(x, columns=[*"ab"])
    fit = formda.kmeans("~ .", data, k=k, n_init=1, weights=w, standardize=False)
    labels = fit.labels.to_numpy()
    w = fit.sample.weights
    assert_allclose(fit.inertia, sum_of_squares(x, labels, w))
    for case, cluster in itertools.product(range(20), range(1, k + 1)):
        moved = np.where(np.arange(20) == case, cluster, labels)
        assert sum_of_squares(x, moved, w) >= fit.inertia - 1e-9


def test_rows_that_differ_only_by_rounding_are_refused():
    with pytest.raises(formda.FormdaError, match="only 2 rows differ"):
        formda.kmeans("~ x", {"x": [0, 1e-30, 2e-30, 1, 1, 1]}, k=4, standardize=False)


@pytest.mark.parametrize("n_init", [0, 2.5, "many"])
def test_bad_number_of_starts(iris, n_init):
    with pytest.raises(formda.FormdaError, match="n_init"):
        formda.kmeans("species ~ .", iris, n_init=n_init)


@pytest.mark.parametrize("standardize", [True, False])
def test_a_change_of_level_is_a_distance_of_one(standardize):
    data = pd.DataFrame({"x": [-1, 0, 1], "f": pd.Categorical([*"aab"])})
    fit = formda.kmeans("~ .", data, k=1, standardize=standardize)
    assert_allclose([fit.inertia, fit.selection.loc[1, "within_ss"]], (1 + 2 + 5) / 3)
    assert_allclose(fit.centers, [[0, 2 / 3, 1 / 3]], atol=1e-12)


def test_an_irrelevant_factor_does_not_make_the_clusters(rng):
    data = simulate(200, 3, 2, effect=3).assign(f=rng.choice([*"abc"], 200, p=[0.5, 0.42, 0.08]))
    fit = formda.kmeans("group ~ .", data)
    assert fit.labels.equals(fit.assign(data))
    assert fit.adjusted_rand > formda.kmeans("group ~ . - f", data).adjusted_rand - 0.1
