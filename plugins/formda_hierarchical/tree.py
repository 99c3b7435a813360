"""A tree of merges in SciPy's form, read without recursion.

Leaves are nodes 0 to n − 1, and row i of the linkage matrix makes node n + i.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from formda.plugin import Array, Objects, blocks

# Heights are this exact, since distances are rounded to keep their ties.
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Tree:
    """The merges, in the order in which they were made."""

    merges: Array

    def __len__(self) -> int:
        return len(self.merges) + 1

    @cached_property
    def children(self) -> Array:
        """The two nodes of each merge."""
        return self.merges[:, :2].astype(np.intp)

    @property
    def heights(self) -> Array:
        """The height of each merge."""
        return self.merges[:, 2]

    @property
    def sizes(self) -> Array:
        """The number of leaves under each node."""
        return np.append(np.ones(len(self)), self.merges[:, 3]).astype(np.intp)

    @cached_property
    def starts(self) -> Array:
        """Where each node's leaves begin, when all are laid out so that no branches cross."""
        n, sizes, starts = len(self), self.sizes.tolist(), [0] * (2 * len(self) - 1)
        for node, (left, right) in reversed(list(enumerate(self.children.tolist(), n))):
            starts[left], starts[right] = starts[node], starts[node] + sizes[left]
        return np.array(starts)

    @property
    def leaves(self) -> Array:
        """The leaves in that order."""
        return np.argsort(self.starts[: len(self)])

    def cut(self, k: int) -> tuple[Array, Array]:
        """Undo the last k − 1 merges; give the top of each node's branch, and its depth below it.

        Counting merges, rather than comparing heights, leaves exactly k branches.
        """
        n = len(self)
        tops, depths = np.arange(2 * n - 1), np.zeros(2 * n - 1, dtype=np.intp)
        kept = self.children[: n - k]
        tops[kept], depths[kept] = n + np.arange(n - k)[:, None], 1
        while depths[tops].any():  # each round doubles the reach
            tops, depths = tops[tops], depths + depths[tops]
        return tops, depths

    def count_at(self, height: float) -> int:
        """The clusters that are left just before the first merge above a height."""
        reached = np.maximum.accumulate(self.heights)
        return len(self) - int((reached <= height * (1 + ROUNDING)).sum())

    @property
    def jumps(self) -> Array:
        """For k = 2, …, n − 1: how far the next merge rises above those that leave k clusters."""
        return np.diff(np.maximum.accumulate(self.heights))[::-1]

    def gap(self, k: int) -> tuple[float, float]:
        """The heights between which there are k clusters; equal if no height separates them."""
        reached = np.maximum.accumulate(np.concatenate([[0], self.heights, [0]]))
        return float(reached[len(self) - k]), float(reached[len(self) - k + 1])

    def cophenetic_correlation(self, objects: Objects) -> float:
        """The correlation, over pairs, of their dissimilarity and the height at which they meet.

        The pairs that meet at a merge are a block of the matrix, so the whole is never built.
        """
        leaves, starts, sizes = self.leaves, self.starts, self.sizes
        pairs = sizes[self.children].prod(axis=1)
        rise = self.heights - np.average(self.heights, weights=pairs)
        sums, squares = np.zeros((2, len(pairs)))
        for i, nodes in enumerate(self.children):
            few, many = sorted((leaves[starts[j] : starts[j] + sizes[j]] for j in nodes), key=len)
            for block in blocks(len(few), len(many)):
                d = objects.among(few[block], many).ravel()
                sums[i] += d.sum()
                squares[i] += d @ d
        scatter = squares.sum() - sums.sum() ** 2 / pairs.sum()
        if scatter <= 1e-12 * squares.sum() or np.ptp(self.heights) <= 1e-12 * self.heights.max():
            return np.nan
        return float(rise @ sums / np.sqrt(scatter * (pairs @ rise**2)))
