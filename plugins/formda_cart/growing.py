"""Grow trees a depth at a time. Each column is sorted once, and its order is then divided."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formda.plugin import Array, Column, Sample
from formda_cart.layer import Layer, first_best, midpoints
from formda_cart.subsets import divide
from formda_cart.surrogates import SurrogateSearch
from formda_cart.targets import target_of
from formda_cart.tree import LEVELS, Surrogates, Tree, joined

# The cells that are worked on at once, few enough to stay in the processor's cache.
BLOCK = 50_000

# A split that removes a smaller share of its node's impurity is rounding.
LEAST_SCORE = 1e-14


@dataclass(frozen=True)
class Limits:
    """When a node stays a leaf."""

    cp: float
    min_split: int
    min_leaf: int
    max_depth: int


class Splits(NamedTuple):
    """The best split of each node of a layer."""

    score: Array
    column: Array
    cut: Array
    slack: Array
    left_levels: Array  # keys, with nodes counted within the layer
    members: Array
    right: Array  # for each of the members,
    values: Array  # and its value in its node's column


def by_subsets(column: Column) -> bool:
    """Whether a column has divisions that no cut in its order gives."""
    return column.levels is not None and not column.ordered and len(column.levels) > 2


def grow(sample: Sample, parts: Sequence[Array], limits: Limits, for_gaps: bool = False) -> Tree:
    """A tree on each set of rows. Growing them together shares the cost of each NumPy call.

    The trees have surrogates if the sample has gaps, or if `for_gaps` in new rows.
    """
    rows, sizes = np.concatenate(parts), np.array([len(part) for part in parts])
    target = target_of(sample, parts)
    columns, layer = _Columns(sample, parts), Layer(target, limits.min_leaf)
    members, right = np.arange(len(rows)), np.zeros(len(rows), dtype=bool)
    node = np.arange(len(parts)).repeat(sizes)
    cases, value, risk = target.describe(members, node, len(parts))
    # No branch can save more than its node's risk, so pruning would remove any split below this.
    floor = limits.cp * risk
    least = max(limits.min_split, 2 * limits.min_leaf) - 1e-6
    layers, first = [Tree.of_leaves(cases, value, risk, 0)], 0
    surrogates = [Surrogates.none()] if for_gaps or columns.gaps.any() else []
    for _ in range(limits.max_depth):
        last = layers[-1]
        is_open = (last.cases > least) & (last.risk > floor)
        (opened,) = is_open.nonzero()
        if not len(opened):
            break
        columns.narrow(members, right, is_open.take(node))
        layer.enter(columns.order[0], sizes[opened], last.cases[opened])
        found = columns.search(layer)
        made = found.score > LEAST_SCORE
        parents, k = opened[made], int(made.sum())
        if not k:
            break
        if surrogates:
            surrogates.append(columns.surrogates(layer, found, first + opened))
            (lost,) = np.isnan(found.values).nonzero()
            at = layer.nodes.spread(first + opened)[lost]
            found.right[lost] = surrogates[-1].go_right(columns.x.T, found.members[lost], at)
        # The next layer has all the left children, then all the right ones.
        last.children[parents] = first + len(last) + np.arange(2 * k).reshape(2, k).T
        last.column[opened], last.cut[opened] = found.column, found.cut
        last.slack[opened], last.gain[opened] = found.slack, found.score * layer.impurity
        if len(found.left_levels):
            owner, level = np.divmod(found.left_levels, LEVELS)
            keys = np.sort((first + opened[owner]) * LEVELS + level)
            layers[-1] = replace(last, left_levels=keys)
        moved, first = layer.nodes.spread(made), first + len(last)
        members, right = found.members[moved], found.right[moved]
        node = np.arange(k).repeat(layer.nodes.sizes[made]) + k * right
        sizes, floor = np.bincount(node), np.append(floor[parents], floor[parents])
        layers.append(Tree.of_leaves(*target.describe(members, node, 2 * k), first))
    return replace(joined(layers), surrogates=joined(surrogates) if surrogates else None)


class _Columns:
    """The predictors of all members, with the order of each column in the open nodes."""

    def __init__(self, sample: Sample, parts: Sequence[Array]) -> None:
        x = self.x = np.ascontiguousarray(sample.x.T)
        self.order: Array = x.argsort()
        self.tied, self.gaps = np.zeros((2, len(x)), dtype=bool)
        for block in _blocks(*x.shape):
            values = self._values(np.arange(len(x))[block, None], self.order[block])
            self.tied[block] = (values[:, 1:] == values[:, :-1]).any(axis=1)
            self.gaps[block] = np.isnan(values[:, -1])  # they sort last
        if len(parts) > 1 or len(parts[0]) < len(sample):
            self.x = x.take(np.concatenate(parts), axis=1)
            self.order = _orders_of_parts(self.order, parts)
        self.factors = [j for j, column in enumerate(sample.columns) if by_subsets(column)]

    def narrow(self, members: Array, right: Array, stays: Array) -> None:
        """Keep the members that stay: first those that went left, then the others."""
        side = np.zeros(self.x.shape[1], dtype=np.int8)
        side[members] = (right.view(np.int8) + 1) * stays
        n_left, n = np.count_nonzero(side == 1), np.count_nonzero(side)
        if n_left == self.order.shape[1]:
            return
        for block in _blocks(len(self.order), self.order.shape[1]):
            order = self.order[block].flatten()
            sides = side.take(order, mode="clip")
            for code, places in (1, slice(n_left)), (2, slice(n_left, n)):
                out = self.order[block, places]
                order.take((sides == code).nonzero()[0].reshape(out.shape), out=out, mode="clip")
        self.order = self.order[:, :n]

    def search(self, layer: Layer) -> Splits:
        """The best split of each node; of equals, the first column and the lowest cut."""
        nodes, (p, n) = layer.nodes, self.order.shape
        best = np.empty((p, len(nodes.sizes)))
        for block in _blocks(p, n):
            order = np.ascontiguousarray(self.order[block])
            if self.tied[block].any() or self.gaps[block].any():
                values = self._values(np.arange(p)[block, None], order)
                scores = _scores(layer, order, values, self.gaps[block])
            else:
                scores = layer.scores(order)
            best[block] = nodes.max(scores)
        divisions = {j: divide(layer, self.order[j], self.x[j]) for j in self.factors}
        for j, division in divisions.items():
            best[j] = division.scores
        column, places = first_best(best), np.arange(n)
        winner = nodes.spread(column)
        members = self.order[winner, places]
        values = self._values(winner, members)
        if len(scores) == p:
            at = nodes.first_best(scores[winner, places])
        else:  # scoring the winners again is cheaper than keeping every block's scores
            at = nodes.first_best(_scores(layer, members, values, self.gaps[column]))
        cut, slack = midpoints(values[at], values[at + 1])
        right, keys = places > nodes.spread(at), [np.zeros(0, dtype=np.int64)]
        for j, division in divisions.items():
            right = np.where(winner == j, division.cells.spread(~division.left), right)
            cut[column == j] = np.nan
            listed = division.left & (column[division.node] == j)
            keys.append((division.node * LEVELS + division.level)[listed])
        levels = np.concatenate(keys)
        return Splits(best.max(axis=0), column, cut, slack, levels, members, right, values)

    def surrogates(self, layer: Layer, found: Splits, numbers: Array) -> Surrogates:
        """What stands in for each of the splits, whose nodes have these numbers."""
        (p, n), votes = self.order.shape, np.zeros(self.x.shape[1])
        votes[found.members] = np.where(found.right, 1, -1) * ~np.isnan(found.values)
        search = SurrogateSearch(layer.nodes, votes * layer.counts, found.members, p)
        for block in _blocks(p, n):
            order = self.order[block]
            search.try_cuts(block, order, self._values(np.arange(p)[block, None], order))
        for j in self.factors:
            search.try_levels(j, self.order[j], self.x[j].take(self.order[j]))
        return search.best(found.column, numbers)

    def _values(self, column: Array, members: Array) -> Array:
        return np.asarray(self.x.take(column * self.x.shape[1] + members, mode="clip"))


def _orders_of_parts(order: Array, parts: Sequence[Array]) -> Array:
    """From the order of the rows, that of each part's members, side by side."""
    found, stop = np.empty((len(order), sum(map(len, parts))), np.intp), 0
    for part in parts:
        start, stop, member = stop, stop + len(part), np.full(order.shape[1], -1)
        member[part] = np.arange(start, stop)
        members = member.take(order, mode="clip")
        found[:, start:stop] = members.compress((members >= 0).ravel()).reshape(len(order), -1)
    return found


def _scores(layer: Layer, order: Array, values: Array, gaps: Array) -> Array:
    """Of the cut after each place; 0 between equal values. `gaps` marks the columns with any."""
    scores = layer.scores_with_gaps(order, ~np.isnan(values)) if gaps.any() else layer.scores(order)
    scores[..., :-1] *= values[..., 1:] != values[..., :-1]
    return scores


def _blocks(p: int, n: int) -> Iterator[slice]:
    step = max(BLOCK // n, 1)
    return (slice(j, j + step) for j in range(0, p, step))
