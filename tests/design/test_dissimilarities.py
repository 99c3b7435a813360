import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist, squareform

import formda
from formda.design.proximities import read_matrices, read_new
from formda.plugin import Objects
from tests.support import frozen, reference_data

NAMES = [*"abcd"]
D = squareform([1.0, 2, 3, 4, 5, 6])
TABLE = pd.DataFrame(D, NAMES, NAMES)
UPPER = np.triu(np.ones((4, 4), dtype=bool), 1)


def edited(*cells):
    table = TABLE.copy()
    for row, column, value in cells:
        table.loc[row, column] = value
    return table


def matrix(formula, data, metric, **options):
    fit = formda.kmedoids(formula, data, k=1, n_init=1, metric=metric, **options)
    return Objects.of(fit.sample, metric).square()


@pytest.mark.parametrize(
    "form",
    [
        D,
        D.astype("float32"),
        D.astype(int).tolist(),
        squareform(D),
        np.tril(D),
        np.triu(D),
        np.where(UPPER.T, D, np.nan),
        np.ma.array(D + 9 * UPPER, mask=UPPER),
        [[0], [1, 0], [2, 4, 0], [3, 5, 6, 0]],
        [[], [1], [2, 4], [3, 5, 6]],
        [[1], [2, 4], [3, 5, 6]],
        D + 1e-9 * UPPER + 1e-9 * np.eye(4),
    ],
)
def test_forms_of_a_matrix(form):
    matrices, objects, _ = read_matrices(form)
    assert_allclose(matrices, [D])
    assert objects.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "form",
    [
        TABLE,
        TABLE[[*"dbca"]],
        TABLE.reset_index(),
        TABLE.reset_index(drop=True),
        TABLE.mask(UPPER).astype("Float64"),
        pl.from_pandas(TABLE.reset_index()),
        TABLE.mask(~UPPER.T).iloc[1:, :-1],
        TABLE.mask(~UPPER.T).iloc[1:, :-1].reset_index(),
        TABLE.mask(~UPPER).iloc[:-1, 1:],
        TABLE.mask(~UPPER.T, 0).iloc[1:, :-1],
    ],
)
def test_forms_of_a_named_table(form):
    matrices, objects, _ = read_matrices(form)
    assert_array_equal(matrices, [D])
    assert objects.tolist() == NAMES


def test_a_file_of_numbered_objects():
    table = pd.DataFrame(D, [11, 12, 13, 14], ["11", "12", "13", "14"]).reset_index()
    matrices, objects, _ = read_matrices(table)
    assert_array_equal(matrices, [D])
    assert objects.tolist() == ["11", "12", "13", "14"]


def test_several_matrices_are_aligned_by_name():
    matrices, _, names = read_matrices({"first": TABLE, "second": 2 * TABLE.iloc[::-1, ::-1]})
    assert_array_equal(matrices, [D, 2 * D])
    assert names.tolist() == ["first", "second"]


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (edited(("b", "c", 9)), "symmetric, but from 'b' to 'c' it is 9 and 4 the other way"),
        (edited(("b", "c", -1), ("c", "b", -1)), "negative, but from 'b' to 'c'"),
        (edited(("c", "c", 1)), "diagonal.*from 'c' to 'c'"),
        (edited(("a", "d", np.inf), ("d", "a", np.inf)), "finite, but from 'a' to 'd'"),
        (edited(("b", "d", np.nan), ("d", "b", np.nan)), "between 'b', 'd' is missing"),
        (D[:3], r"square matrix, not of shape \(3, 4\)"),
        ([1, 2, 3, 4], "square matrix"),
        ([], "square matrix"),
        ({}, "table of numbers"),
        ("cities.csv", "table of numbers"),
        ([[0, 1], [1, 0, 2]], "table of numbers"),
        ([TABLE, TABLE.iloc[:3, :3]], "same objects"),
        ([TABLE, edited(("b", "c", 9))], "in matrix 2"),
        ([TABLE, TABLE], "takes one matrix"),
        (np.broadcast_to(0.0, (30_000, 30_000)), "limit is 4 GiB"),
        (np.broadcast_to(1.0, 30_000 * 29_999 // 2), "limit is 4 GiB"),
    ],
)
def test_bad_matrices(form, message):
    with pytest.raises(formda.FormdaError, match=message):
        formda.kmedoids(dissimilarities=form, k=2)


@given(st.integers(0, 99), st.integers(1, 99), st.sampled_from([1e-8, 1, 1e8]), st.booleans())
def test_one_slightly_wrong_cell_is_found(i, step, unit, by_columns):
    d = unit * squareform(pdist(np.random.default_rng(0).random((100, 2))))
    d[i, (i + step) % 100] += 1e-6 * unit
    with pytest.raises(formda.FormdaError, match="symmetric"):
        read_matrices(np.asfortranarray(d) if by_columns else d)


def test_the_callers_matrix_is_neither_changed_nor_kept():
    triangle, whole = np.tril(D), D.copy()
    read_matrices(triangle)
    matrices = read_matrices(whole)[0]
    whole[:] = 7
    assert_array_equal(triangle, np.tril(D))
    assert_array_equal(matrices, [D])


@pytest.mark.parametrize(
    "option", [{"metric": "manhattan"}, {"formula": "~ a"}, {"weights": "w"}, {"sample_size": 10}]
)
def test_options_that_a_matrix_cannot_use(option):
    with pytest.raises(formda.FormdaError, match=next(iter(option))):
        formda.kmedoids(dissimilarities=formda.datasets.load("cities"), k=2, **option)


def test_new_objects_are_matched_by_name():
    row = TABLE.loc["b"][::-1]
    for form in (row, row.to_dict(), row.to_frame().T, D[1]):
        assert_array_equal(read_new(form, TABLE.index)[0], D[[1]])
    for bad, message in [
        (row[:3], "lack 'a'"),
        (-row, "not negative"),
        (D[1, :3], "each of the 4"),
    ]:
        with pytest.raises(formda.FormdaError, match=message):
            read_new(bad, TABLE.index)


def test_gower_matches_daisy():
    survey, r = reference_data("survey"), frozen("clustering")["gower"]
    order = pd.CategoricalDtype(["north", "east", "south"], ordered=True)
    for name, data in {"survey": survey, "graded": survey.astype({"region": order})}.items():
        assert_allclose(matrix("~ . - party", data, "auto")[:2], r[name], atol=1e-11)


@pytest.mark.parametrize(
    "metric",
    "euclidean cityblock chebyshev sqeuclidean cosine correlation canberra braycurtis hamming "
    "seuclidean mahalanobis".split(),
)
def test_metrics_match_scipy(iris, metric):
    x = iris.iloc[::5, :4]
    expected = squareform(pdist(x, metric))
    assert_allclose(matrix("~ .", x, metric, standardize=False), expected, atol=1e-12)


def test_a_change_of_level_counts_once():
    data = {"x": [0, 0, 3], "f": pd.Categorical([*"abc"])}
    for metric, expected in [
        ("euclidean", [1, 10**0.5]),
        ("manhattan", [1, 4]),
        ("hamming", [0.5, 1]),
    ]:
        assert_allclose(matrix("~ .", data, metric, standardize=False)[0, 1:], expected)


def test_jaccard_reads_true_as_present(rng):
    data = pd.DataFrame(rng.random((20, 5)) < 0.5, columns=[*"abcde"])
    assert_allclose(matrix("~ .", data, "jaccard"), cdist(data, data, "jaccard"))
    with pytest.raises(formda.FormdaError, match="standardize=False"):
        matrix("~ .", data.astype(int), "jaccard")


def test_a_function_as_the_metric(iris):
    x = iris.iloc[::10, :4]
    assert_allclose(matrix("~ .", x, lambda a, b: abs(a - b).sum()), matrix("~ .", x, "manhattan"))
    for value in (np.nan, np.inf, -1):
        with pytest.raises(formda.FormdaError, match="undefined or negative"):
            matrix("~ .", x, lambda a, b, value=value: value)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (lambda a, b: a - b, "one number"),
        (lambda a, b: None, "one number"),
        (lambda a, b: 1 / (1 + abs(a - b).sum()), "similarity"),
        (lambda a, b: (a - b).clip(0).sum(), "symmetric"),
    ],
)
def test_a_function_that_is_no_dissimilarity(iris, metric, message):
    with pytest.raises(formda.FormdaError, match=message):
        matrix("~ . - species", iris, metric)


@pytest.mark.parametrize("metric", ["braycurtis", "jaccard"])
def test_a_species_found_everywhere_counts(metric):
    sites = pd.DataFrame({"a": [1, 5, 0, 2], "b": [3, 0, 1, 8], "c": 10, "d": 0})
    sites = sites > 0 if metric == "jaccard" else sites
    assert_allclose(matrix("~ .", sites, metric, standardize=False), cdist(sites, sites, metric))


def test_jaccard_says_which_text_is_presence():
    sites = {"a": ["Found", "Not found", "Found"], "b": [True, True, False]}
    with pytest.warns(formda.FormdaWarning, match="presence: 'a = Not found'"):
        matrix("~ .", sites, "jaccard")


def test_gower_counts_only_the_ordered_levels_that_occur():
    grades = {"o": pd.Categorical([*"abe"], [*"abcde"], ordered=True)}
    assert_allclose(matrix("~ o", grades, "gower")[0], [0, 0.5, 1])
