"""Trees as arrays over their nodes, and the way of a row through them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from formda.plugin import Array

# Figures that differ by less than this share are tied, whichever way they were rounded.
TIE = 1e-9

# A node and a level make one key: node × LEVELS + level.
LEVELS = 2**32

# The cases' worth of the priors that each leaf gets, so that a pure leaf is not certain.
PRIOR_CASES = 2

MAX_SURROGATES = 5


@dataclass(frozen=True, eq=False)
class Surrogates:
    """What decides for a row that lacks the value of a split.

    Attributes
    ----------
    node : array (nodes,)
        The nodes' numbers in their tree, rising.
    majority_right, majority : array (nodes,)
        The side that has most of the cases with the value, and its share of them.
    column : array (nodes, MAX_SURROGATES)
        The best first, and then −1.
    cut, slack, flipped, agreement : array (nodes, MAX_SURROGATES)
        As for a split, but the upper side goes left if flipped; and the share of those cases that
        the surrogate sends where the split does.
    levels, levels_right : array
        Sorted keys, with node × MAX_SURROGATES + rank for the node, and the side of each. Of any
        other level the surrogate has nothing to say.
    """

    node: Array
    majority_right: Array
    majority: Array
    column: Array
    cut: Array
    slack: Array
    flipped: Array
    agreement: Array
    levels: Array
    levels_right: Array

    @staticmethod
    def none() -> Surrogates:
        """Those of no node."""
        flags = np.zeros((0, MAX_SURROGATES), dtype=bool)
        flag, numbers, whole = flags[:, 0], 1.0 * flags, flags.astype(np.int64)
        return Surrogates(
            whole[:, 0],
            flag,
            1.0 * flag,
            whole,
            numbers,
            numbers,
            flags,
            numbers,
            whole[:, 0],
            flag,
        )

    def go_right(self, x: Array, rows: Array, node: Array) -> Array:
        """For rows of x at nodes: by the best surrogate that knows, and else with the majority."""
        at = np.searchsorted(self.node, node)
        column = self.column[at]
        values = np.where(column < 0, np.nan, x[rows[:, None], column])
        bounds, knows = self.cut[at] - self.slack[at], ~np.isnan(values)
        right = (values >= bounds) != self.flipped[at]
        row, rank = coded = np.nonzero(knows & np.isnan(bounds))
        if len(row):
            keys = (node[row] * MAX_SURROGATES + rank) * LEVELS + values[coded].astype(np.int64)
            found = np.searchsorted(self.levels, keys).clip(max=len(self.levels) - 1)
            knows[coded], right[coded] = self.levels[found] == keys, self.levels_right[found]
        by_best = right[np.arange(len(at)), knows.argmax(axis=1)]
        return np.where(knows.any(axis=1), by_best, self.majority_right[at])

    def levels_of(self, node: int, rank: int) -> Array:
        """The levels that a surrogate on subsets sends left."""
        own = self.levels // LEVELS == node * MAX_SURROGATES + rank
        return np.asarray(self.levels[own & ~self.levels_right] % LEVELS)

    def keeping(self, splits: Array, number: Array) -> Surrogates:
        """Those of the marked nodes, under their new numbers."""
        kept, span = splits[self.node], MAX_SURROGATES * LEVELS
        node, rest = np.divmod(self.levels, span)
        own = {name: part[kept] for name, part in vars(self).items() if "levels" not in name}
        return Surrogates(
            **own | {"node": number[self.node[kept]]},
            levels=(number[node] * span + rest)[splits[node]],
            levels_right=self.levels_right[splits[node]],
        )


@dataclass(frozen=True, eq=False)
class Tree:
    """One tree, or several whose roots are the first nodes. Parents come before their children.

    Attributes
    ----------
    cases, risk : array (nodes,)
    value : array (nodes, groups) of shares under the priors, or (nodes, 1) of means
    children : array (nodes, 2)
        Left and right. A leaf is its own child.
    column : array (nodes,)
        The column that is split.
    cut, slack : array (nodes,)
        A value from ``cut - slack`` upward goes right. `cut` is NaN for a split on subsets.
    gain : array (nodes,)
        The fall in impurity.
    left_levels : array
        The sorted keys of the levels that go left. The right child is the larger, and takes all
        other levels.
    surrogates : Surrogates or None
        Without them, a row stops at a split whose value it lacks.
    """

    cases: Array
    value: Array
    risk: Array
    children: Array
    column: Array
    cut: Array
    slack: Array
    gain: Array
    left_levels: Array
    surrogates: Surrogates | None = None

    @staticmethod
    def of_leaves(cases: Array, value: Array, risk: Array, first: int) -> Tree:
        """Nodes that have no split yet, numbered from `first`."""
        n = len(cases)
        children = np.arange(first, first + n).repeat(2).reshape(n, 2)
        cut, slack, gain = np.zeros((3, n))
        column, keys = np.zeros(n, dtype=np.intp), np.zeros(0, dtype=np.int64)
        return Tree(cases, value, risk, children, column, cut, slack, gain, keys)

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def splits(self) -> Array:
        """Whether each node has children."""
        return np.asarray(self.children[:, 0] != np.arange(len(self)))

    def posteriors(self, priors: Array) -> Array:
        """Each node's shares, drawn a little toward the priors."""
        counts = self.value * self.cases[:, None] + PRIOR_CASES * priors
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def levels_of(self, node: int) -> Array:
        """The levels that a split on subsets sends left."""
        start, stop = np.searchsorted(self.left_levels, [node * LEVELS, (node + 1) * LEVELS])
        return np.asarray(self.left_levels[start:stop] % LEVELS)

    def descend(self, x: Array, rows: Array, node: Array) -> Iterator[tuple[Array, Array]]:
        """Send rows of x down from given nodes; yield those still on their way, and their nodes."""
        splits, bound = self.splits, self.cut - self.slack
        while len(rows):
            yield rows, node
            moving = np.flatnonzero(splits.take(node))
            rows, node = rows.take(moving), node.take(moving)
            values, bounds = x[rows, self.column.take(node)], bound.take(node)
            right, gaps = values >= bounds, np.isnan(values)
            if len(self.left_levels):
                coded = np.flatnonzero(np.isnan(bounds) & ~gaps)
                keys = node[coded] * LEVELS + values[coded].astype(np.int64)
                found = self.left_levels.take(np.searchsorted(self.left_levels, keys), mode="clip")
                right[coded] = found != keys
            if gaps.any() and self.surrogates is None:
                rows, node, right = rows[~gaps], node[~gaps], right[~gaps]
            elif gaps.any() and self.surrogates is not None:
                right[gaps] = self.surrogates.go_right(x, rows[gaps], node[gaps])
            node = self.children.take(2 * node + right)

    def leaf_of(self, x: Array, roots: Array | int = 0) -> Array:
        """The leaf that each row reaches from its root; −1 if it stops on the way."""
        leaf = np.full(len(x), roots, dtype=np.int64)
        for rows, node in self.descend(x, np.arange(len(x)), leaf.copy()):
            leaf[rows] = node
        return np.where(self.splits.take(leaf), -1, leaf)

    def keeping(self, splits: Array) -> Tree:
        """A single tree with only the marked splits, which include their ancestors."""
        kept = np.append(0, np.sort(self.children[splits], axis=None))
        number = np.zeros(len(self), dtype=np.int64)
        number[kept] = np.arange(len(kept))
        node, level = np.divmod(self.left_levels, LEVELS)
        return Tree(
            self.cases[kept],
            self.value[kept],
            self.risk[kept],
            number[np.where(splits[kept, None], self.children[kept], kept[:, None])],
            self.column[kept],
            self.cut[kept],
            self.slack[kept],
            (self.gain * splits)[kept],
            (number[node] * LEVELS + level)[splits[node]],
            self.surrogates and self.surrogates.keeping(splits, number),
        )


Part = TypeVar("Part", Tree, Surrogates)


def joined(layers: Sequence[Part]) -> Part:
    """The arrays of several layers, one after another."""
    names = [name for name, part in vars(layers[0]).items() if part is not None]
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(layer, name) for layer in layers]) for name in names
    }
    return replace(layers[0], **arrays)
