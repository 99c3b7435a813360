"""Trees as arrays over their nodes, and the way of a row through them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from formda.plugin import Array

# Figures that differ by less than this share are tied, whichever way they were rounded.
TIE = 1e-9

# A node and a level make one key: node × LEVELS + level.
LEVELS = 2**32

# The cases' worth of the priors that each leaf gets, so that a pure leaf is not certain.
PRIOR_CASES = 2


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

    @staticmethod
    def of_leaves(cases: Array, value: Array, risk: Array, first: int) -> Tree:
        """Nodes that have no split yet, numbered from `first`."""
        n = len(cases)
        children = np.arange(first, first + n).repeat(2).reshape(n, 2)
        cut, slack, gain = np.zeros((3, n))
        column, keys = np.zeros(n, dtype=np.intp), np.zeros(0, dtype=np.int64)
        return Tree(cases, value, risk, children, column, cut, slack, gain, keys)

    @staticmethod
    def joined(layers: Sequence[Tree]) -> Tree:
        """The nodes of several layers, one after another."""
        return Tree(*(np.concatenate([getattr(t, f.name) for t in layers]) for f in fields(Tree)))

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
            right = values >= bounds
            if len(self.left_levels):
                coded = np.flatnonzero(np.isnan(bounds))
                keys = node[coded] * LEVELS + values[coded].astype(np.int64)
                found = self.left_levels.take(np.searchsorted(self.left_levels, keys), mode="clip")
                right[coded] = found != keys
            node = self.children.take(2 * node + right)

    def leaf_of(self, x: Array, roots: Array | int = 0) -> Array:
        """The leaf that each row reaches from its root."""
        leaf = np.full(len(x), roots, dtype=np.int64)
        for rows, node in self.descend(x, np.arange(len(x)), leaf.copy()):
            leaf[rows] = node
        return leaf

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
        )
