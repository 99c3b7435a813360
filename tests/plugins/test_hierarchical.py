import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score

import formda
from formda.testing import check_method
from formda_hierarchical.model import CENTRAL, LINKAGES
from tests.support import frozen, reference_data, simulate

R = frozen("clustering")


def test_contract_without_centers():
    check_method("hierarchical", linkage="complete")


@pytest.mark.parametrize("linkage", LINKAGES)
def test_matches_hclust(tumours, linkage):
    fit = formda.hierarchical("~ . - diagnosis", tumours[:60], k=3, linkage=linkage)
    r = R["trees"][linkage]
    assert hierarchy.is_valid_linkage(fit.linkage_matrix)
    assert_allclose(fit.linkage_matrix[:, 2], r["height"], rtol=1e-9)
    assert_allclose(fit.cophenetic_correlation, r["cophenetic"], rtol=1e-9)
    for k, labels in enumerate(r["cuts"], 2):
        assert adjusted_rand_score(fit.cut(k), labels) == 1
    assert fit.cut(3).equals(fit.labels)


def test_factors_bring_gower_to_average_linkage():
    fit = formda.hierarchical("~ . - party", reference_data("survey"), k=2, linkage="average")
    assert_allclose(fit.linkage_matrix[:, 2], R["gower_heights"], rtol=1e-9)


def test_ward_stays_euclidean_with_a_factor(penguins):
    data = penguins[["body_mass_g", "island"]].dropna()
    fit, mass = formda.hierarchical("~ .", data, k=3), data[["body_mass_g"]]
    differ = pdist(pd.factorize(data["island"])[0][:, None], "hamming")
    d = np.sqrt(pdist(mass / mass.std(), "sqeuclidean") + differ)
    heights = fit.linkage_matrix[:, 2]
    assert_allclose((heights**2).sum() / 2, (d**2).sum() / len(data))
    assert_allclose(fit.selection.loc[3, "within_ss"], (heights[:-2] ** 2).sum() / 2)


@pytest.mark.parametrize("linkage", CENTRAL)
@pytest.mark.parametrize(
    "metric", ["gower", "manhattan", "sqeuclidean", lambda a, b: abs(a - b).max()]
)
def test_centers_need_euclidean_distances(iris, linkage, metric):
    with pytest.raises(formda.FormdaError, match="needs Euclidean"):
        formda.hierarchical("species ~ .", iris, linkage=linkage, metric=metric)


def test_given_dissimilarities_are_tested_for_ward(iris):
    with pytest.warns(formda.FormdaWarning, match="not Euclidean"):
        formda.hierarchical(dissimilarities=formda.datasets.load("cities"), k=3)
    assert not formda.hierarchical(dissimilarities=pdist(iris.iloc[:, :4]).round(2), k=3).notes


@given(st.integers(0, 1000), st.sampled_from(LINKAGES))
def test_exactly_k_nested_clusters_despite_ties_and_inversions(seed, linkage):
    x = np.random.default_rng(seed).integers(0, 3, (12, 3))
    fit = formda.hierarchical(dissimilarities=pdist(x), k=1, linkage=linkage)
    coarser = fit.labels
    for k in range(1, 13):
        labels = fit.cut(k)
        assert sorted(set(labels)) == list(range(1, k + 1))
        assert len(set(zip(labels, coarser, strict=True))) == k
        coarser = labels


def test_a_cut_through_tied_merges_is_noted():
    fit = formda.hierarchical("~ x", {"x": range(6)}, k=3, linkage="single", standardize=False)
    assert "No height gives 3 clusters" in fit.summary().as_text()
    assert fit.largest_jump is None
    assert np.isnan(fit.cophenetic_correlation)


def link_by_recurrence(merges, d, k, linkage):
    """Lance and Williams' update, carried up the tree from the distances d of one new row."""
    n = len(d)
    far, size = dict(enumerate(d**2 if linkage in CENTRAL else d)), dict.fromkeys(range(n), 1)
    leaf = {i: i for i in range(n)}
    for node, (i, j, h, _) in enumerate(merges[: n - k], n):
        a, b, s, t = far.pop(i), far.pop(j), size[i], size[j]
        size[node], leaf[node] = s + t, leaf[i]
        far[node] = {
            "single": min(a, b),
            "complete": max(a, b),
            "average": (s * a + t * b) / (s + t),
            "weighted": (a + b) / 2,
            "centroid": (s * a + t * b) / (s + t) - s * t * h**2 / (s + t) ** 2,
            "median": (a + b) / 2 - h**2 / 4,
            "ward": ((s + 1) * a + (t + 1) * b - h**2) / (s + t + 1),
        }[linkage]
    return leaf[min(far, key=far.get)]


@pytest.mark.parametrize("linkage", LINKAGES)
def test_new_rows_join_the_cluster_they_would_link_to(rng, linkage):
    old, new = (pd.DataFrame(rng.standard_normal((n, 2)), columns=[*"ab"]) for n in (25, 200))
    fit = formda.hierarchical("~ .", old, k=6, linkage=linkage, standardize=False)
    d, merges, labels = cdist(new, old), fit.linkage_matrix, fit.labels
    expected = [labels[link_by_recurrence(merges, row, 6, linkage)] for row in d]
    assert fit.assign(new).tolist() == expected
    by_matrix = formda.hierarchical(dissimilarities=pdist(old), k=6, linkage=linkage)
    assert by_matrix.assign(d).tolist() == expected


def test_largest_jump_finds_separate_groups():
    x = np.repeat([0.0, 10, 20, 30], 5) + np.tile(np.arange(5) / 10, 4)
    assert formda.hierarchical("~ x", {"x": x}, k=2, linkage="single").largest_jump == 4


def test_a_sampled_tree_cuts_all_cases():
    data = simulate(500, 3, 3, effect=8)
    fit = formda.hierarchical("group ~ .", data, k=2, sample_size=50)
    assert len(fit.linkage_matrix) == 49
    assert fit.cut(2).equals(fit.labels)
    assert adjusted_rand_score(fit.cut(3), data["group"]) == 1


def test_dendrogram_names_the_leaves_in_scipys_order():
    fit = formda.hierarchical(dissimilarities=formda.datasets.load("cities"), linkage="average")
    (ax,) = fit.plot().axes
    order = fit.fitted_index[hierarchy.leaves_list(fit.linkage_matrix)]
    assert [label.get_text() for label in ax.get_xticklabels()] == order.tolist()
    (cut,) = ax.lines
    assert (fit.linkage_matrix[:, 2] > cut.get_ydata()[0]).sum() == fit.k - 1


def test_a_chain_deeper_than_the_stack():
    fit = formda.hierarchical("~ x", {"x": np.arange(2500.0) ** 2}, k=3, linkage="single")
    assert pickle.loads(pickle.dumps(fit)).sizes.tolist() == [2498, 1, 1]
    assert fit.plot().axes[0].get_xlabel() == "2,500 cases"


def test_too_many_cases_are_refused():
    with pytest.raises(formda.FormdaError, match=r"limit is 4 GiB.*sample_size"):
        formda.hierarchical("~ x", {"x": np.arange(23_171.0)}, k=2, linkage="average")
    with pytest.raises(formda.FormdaError, match=r"limit is 200,000.*sample_size"):
        formda.hierarchical("~ x", {"x": np.arange(200_001.0)}, k=2)


def test_only_centers_can_go_without_data(iris):
    light = formda.hierarchical("species ~ .", iris).without_data()
    with pytest.raises(formda.FormdaError, match="without_data"):
        light.cut(2)
    with pytest.raises(formda.FormdaError, match="cannot predict without"):
        formda.hierarchical("species ~ .", iris, linkage="average").without_data()


def test_bad_options(iris):
    with pytest.raises(formda.FormdaError, match="linkage must be one of"):
        formda.hierarchical("species ~ .", iris, linkage="ward.D")
    with pytest.raises(formda.FormdaError, match="from 1 to 150"):
        formda.hierarchical("species ~ .", iris).cut(151)


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("step", [1, 0.1], ids=["ratings", "decimals"])
def test_tied_data_gives_one_tree_in_any_units(rng, linkage, step):
    data = pd.DataFrame(rng.integers(1, [6, 8, 12], (200, 3)) * step, columns=[*"abc"])
    tree = formda.hierarchical("~ .", data, k=3, linkage=linkage).linkage_matrix
    for changed in (data * 2.54, data / 1000, data + 1e9, data * [1e-8, 1e8, 1], data.astype("f4")):
        merges = formda.hierarchical("~ .", changed, k=3, linkage=linkage).linkage_matrix
        assert_allclose(merges, tree, rtol=1e-9)
