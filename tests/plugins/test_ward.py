"""Ward's tree from centers, against SciPy's and against the definition."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist

import formda
from formda_hierarchical import ward
from formda_hierarchical.forest import Forest
from formda_hierarchical.ward import wards_tree

UNTIED = {
    "plain": lambda x: x,
    "offset": lambda x: x + 1e9,
    "tiny": lambda x: x * 1e-100,
    "unequal scales": lambda x: x * np.logspace(-8, 8, x.shape[1]),
    "tight and far apart": lambda x: x + 1e5 * (np.arange(len(x)) % 2)[:, None],
    "an outlier": lambda x: np.vstack([x, x[0] * 1e25]),
    "a chain": lambda x: x * 3.0 ** np.arange(len(x))[:, None],
    "finer than single precision": lambda x: np.arange(len(x))[:, None] + 1e-6 * x,
}
TIED = {
    "ratings": np.rint,
    "duplicates": lambda x: x[np.arange(len(x)) // 5],
    "decimals with an offset": lambda x: x.round(1) + 1e6,
    "a grid": lambda x: np.column_stack(np.divmod(np.arange(len(x)), x.shape[1])) / 10,
    "all equally far": lambda x: np.eye(len(x)),
    "all the same": np.ones_like,
}
clouds = st.builds(
    lambda seed, n, p: np.random.default_rng(seed).standard_normal((n, p)),
    st.integers(0, 1000),
    st.integers(2, 80),
    st.integers(1, 6),
)


def assert_each_merge_is_a_cheapest(x, merges):
    assert hierarchy.is_valid_linkage(merges)
    x = x - x[0]
    clusters = {i: [i] for i in range(len(x))}
    for node, (a, b, height, size) in enumerate(merges, len(x)):
        nodes, centers = list(clusters), [x[rows].mean(axis=0) for rows in clusters.values()]
        inverses = 1 / np.array([len(rows) for rows in clusters.values()])
        heights = cdist(centers, centers) * np.sqrt(2 / (inverses[:, None] + inverses))
        np.fill_diagonal(heights, np.inf)
        assert_allclose(
            [heights[nodes.index(a), nodes.index(b)], heights.min()], height, 1e-9, 1e-14
        )
        clusters[node] = clusters.pop(a) + clusters.pop(b)
        assert len(clusters[node]) == size


@given(clouds, st.sampled_from(list(UNTIED)))
def test_the_tree_is_scipys(cloud, shape):
    x = UNTIED[shape](cloud)
    merges, expected = wards_tree(x), hierarchy.linkage(x, "ward")
    assert_allclose(merges[:, 2], expected[:, 2], rtol=1e-8)
    assert hierarchy.is_valid_linkage(merges)
    if shape == "plain":
        assert_array_equal(merges[:, [0, 1, 3]], expected[:, [0, 1, 3]])


@given(clouds, st.sampled_from(list(TIED)), st.booleans())
def test_tied_merges_are_all_cheapest(cloud, shape, along_one_chain):
    x = TIED[shape](cloud[:40])
    with pytest.MonkeyPatch.context() as patch:
        if along_one_chain:
            patch.setattr(ward, "SEARCHES_PER_POINT", 0)
        assert_each_merge_is_a_cheapest(x, wards_tree(x))


@pytest.mark.parametrize(
    "x",
    [np.eye(150), np.diag(np.append(0, np.linspace(1, 1.01, 149))), np.arange(300.0)[:, None] ** 2],
    ids=["all equally far", "a hub", "a chain"],
)
def test_searches_grow_only_with_the_points(x, monkeypatch):
    asked, nearest = [], Forest.nearest
    monkeypatch.setattr(Forest, "nearest", lambda self, a: asked.extend(a) or nearest(self, a))
    assert_allclose(wards_tree(x)[:, 2], hierarchy.linkage(x, "ward")[:, 2], rtol=1e-9)
    assert len(asked) <= 16 * len(x)


def test_memory_grows_only_with_the_points(rng):
    x = rng.standard_normal((6000, 2))
    tracemalloc.start()
    wards_tree(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * len(x)  # the triangle of distances takes 24,000 bytes a point


def test_more_cases_than_a_matrix_could_hold():
    x = np.arange(30_000.0) % 500
    heights = formda.hierarchical("~ x", {"x": x}, k=2, standardize=False).linkage_matrix[:, 2]
    assert_allclose(heights @ heights / 2, x.var() * len(x))
