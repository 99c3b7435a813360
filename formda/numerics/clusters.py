"""Measures of a partition. Weights count as repeated rows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from formda.numerics.arrays import Array, blocks


class Quality(NamedTuple):
    """Each case's silhouette and mean dissimilarity to its cluster, and the sums of squares."""

    silhouettes: Array
    remoteness: Array
    within: float
    total: float


def quality(
    rows_of: Callable[[slice], Array], partitions: Sequence[Array], w: Array
) -> list[Quality]:
    """Judge partitions in one pass over blocks of rows of the dissimilarity matrix.

    A cluster's sum of squares is Σ d² over its pairs, divided by its size, whatever the metric.
    """
    members = [labels[:, None] == np.arange(labels.max() + 1) for labels in partitions]
    weighted = np.hstack(members) * w[:, None]
    sums, squares = np.empty((2, *weighted.shape))
    for block in blocks(len(w), len(w)):
        d = rows_of(block)
        sums[block], squares[block] = d @ weighted, d**2 @ weighted
    cuts, cases, found = np.cumsum([m.shape[1] for m in members])[:-1], np.arange(len(w)), []
    parts = (np.split(matrix, cuts, axis=1) for matrix in (weighted, sums, squares))
    for labels, shares, to_each, squared in zip(partitions, *parts, strict=True):
        sizes = shares.sum(axis=0)
        others = sizes[labels] - np.minimum(w, 1)
        own = np.divide(to_each[cases, labels], others, np.zeros(len(w)), where=others > 0)
        means = np.divide(to_each, sizes, np.full(to_each.shape, np.inf), where=sizes > 0)
        means[cases, labels] = np.inf
        nearest = means.min(axis=1)
        wider = np.maximum(own, nearest)
        defined = (others > 0) & (wider > 0) & np.isfinite(wider)
        widths = np.divide(nearest - own, wider, np.zeros(len(w)), where=defined)
        within = w @ (squared[cases, labels] / sizes[labels]) / 2
        found.append(Quality(widths, own, within, w @ squared.sum(axis=1) / w.sum() / 2))
    return found


def sum_of_squares(points: Array, labels: Array, w: Array) -> float:
    """The squared Euclidean distances of the points from their clusters' means, summed."""
    sizes, origin = np.bincount(labels, w), points[0]  # so that an offset costs no precision
    parts = list(blocks(len(points), max(len(sizes), len(origin))))
    clusters = np.arange(len(sizes))[:, None]
    sums = sum(((labels[b] == clusters) * w[b]) @ (points[b] - origin) for b in parts)
    means = sums / np.where(sizes > 0, sizes, 1)[:, None]
    total = sum((w[b] @ (points[b] - origin - means[labels[b]]) ** 2).sum() for b in parts)
    return float(total)


def cross_table(
    labels: Array, codes: Array, shape: tuple[int, int], weights: Array | None
) -> Array:
    """Cases by cluster and group."""
    cells = labels.astype(int) * shape[1] + codes
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(float)


def adjusted_rand(table: Array) -> float:
    """Hubert and Arabie's index, from the cross table."""
    both, rows, columns, total = (
        (counts * (counts - 1) / 2).sum()
        for counts in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    expected, most = rows * columns / total, (rows + columns) / 2
    return float((both - expected) / (most - expected)) if most > expected else 1.0


def number_by_size(labels: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Renumber clusters from the largest down, and equal ones by their first case.

    Returns the new labels, and the old label of each new cluster.

    Examples
    --------
    >>> number_by_size(np.array([5, 9, 9, 2]))
    (array([1, 0, 0, 2]), array([9, 5, 2]))
    """
    sizes = np.bincount(labels, weights)
    first = np.full(len(sizes), len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    old = np.lexsort((first, -sizes))[: np.count_nonzero(sizes)]
    new = np.empty(len(sizes), dtype=np.intp)
    new[old] = np.arange(len(old))
    return new[labels], old
