"""The best division of a factor's levels in each node of a layer.

With one dimension (two groups, or a number) the best subset is a cut in the order of the levels'
means (Fisher; Breiman et al.). With more, all subsets of a few levels are tried, and many levels
are ordered along their principal axis (Coppersmith, Hong and Hosking).
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from formda.plugin import Array
from formda_cart.layer import UNIT, Layer, Runs, among_known, cells_of, first_best, side_scores
from formda_cart.tree import TIE

MAX_EXHAUSTIVE = 12


class Division(NamedTuple):
    """A score for each node, and the side of each cell: a level that occurs in a node."""

    scores: Array
    cells: Runs
    node: Array
    level: Array
    left: Array


def divide(layer: Layer, order: Array, codes: Array) -> Division:
    """Search the subsets of a factor, given its order and its level for each member."""
    cells, nodes, level = cells_of(layer.nodes, codes.take(order))
    node = nodes.spread(np.arange(len(nodes.sizes)))
    sums = np.array([cells.sum(v[order]) for v in (layer.shares, layer.counts, *layer.residuals)])
    sums[2:] /= UNIT
    if not (known := level >= 0).all():
        sums = among_known(sums, known, nodes)
    cases = nodes.sum(sums[1])
    scores, left = np.zeros(len(nodes.sizes)), np.zeros(len(node), dtype=bool)
    many = nodes.sum(1 * known) > (MAX_EXHAUSTIVE if len(layer.residuals) > 1 else 1)
    if many.any():
        own = many[node]
        found = _in_order(sums[:, own], Runs(nodes.sizes[many]), cases[many], layer.min_leaf)
        scores[many], left[own] = found
    for k in set(nodes.sizes[~many].tolist()) - {1}:
        alike, step = np.flatnonzero((nodes.sizes == k) & ~many), 2 ** (MAX_EXHAUSTIVE + 3 - k)
        for some in (alike[i : i + step] for i in range(0, len(alike), step)):
            own = nodes.starts[some] + np.arange(k)[:, None]
            scores[some], left[own] = _exhaustive(sums[:, own], cases[some], layer.min_leaf)
    # The smaller side goes left; of equal sides, the one with the first level.
    excess = 2 * nodes.sum(sums[1] * left) / np.maximum(cases, TIE) - 1
    left ^= nodes.spread(np.where(abs(excess) < TIE, ~left[nodes.starts], excess > 0))
    return Division(scores, cells, node, level, left & known)


@cache
def _subsets(k: int) -> Array:
    """Every subset of k levels that lacks the last, as a row of 0 and 1."""
    return (np.arange(1, 2 ** (k - 1))[:, None] >> np.arange(k) & 1).astype(float)


def _exhaustive(sums: Array, total: Array, min_leaf: int) -> tuple[Array, Array]:
    subsets = _subsets(sums.shape[1])
    scores = side_scores(subsets @ sums, total, min_leaf)
    return scores.max(axis=0), subsets[first_best(scores)].T


def _in_order(sums: Array, nodes: Runs, total: Array, min_leaf: int) -> tuple[Array, Array]:
    """The best cut along an axis; then along the line between the two sides, while that gains."""
    residuals, places = sums[2:], np.arange(sums.shape[1])
    means = residuals / np.maximum(sums[0], np.finfo(float).tiny)
    node, best = nodes.spread(np.arange(len(total))), np.zeros(len(total))
    left = np.zeros(len(node), dtype=bool)
    axis = np.ones((1, len(total))) if len(means) == 1 else _principal_axis(residuals, means, nodes)
    while True:
        order = np.lexsort([(means * nodes.spread(axis)).sum(axis=0).round(9), node])
        running = nodes.running(sums[:, order])
        scores = side_scores(running, nodes.spread(total), min_leaf)
        at = nodes.first_best(scores)
        better = scores[at] > best * (1 + TIE)
        best[better] = scores[at[better]]
        left[order] = np.where(better[node], places <= at[node], left[order])
        if len(means) == 1 or not better.any():
            return best, left
        axis = _unit(running[2:, at])


def _principal_axis(residuals: Array, means: Array, nodes: Runs) -> Array:
    """By a few power iterations, from the level that stands out most."""
    axis = means[:, nodes.first_best((residuals * means).sum(axis=0))]
    for _ in range(8):
        axis = _unit(nodes.sum(residuals * (means * nodes.spread(axis)).sum(axis=0)))
    return axis


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=0), np.finfo(float).tiny))
