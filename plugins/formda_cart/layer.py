"""All the nodes of one depth, side by side, and the score of every cut in them.

Each node's points are centred and scaled. Their running sum S then returns to 0 at the end of the
node, so one cumulative sum serves all nodes, and a cut with a share s of the node on its left
removes |S|² / (s (1 − s)) of the node's impurity.
"""

import numpy as np

from formda.plugin import Array
from formda_cart.targets import Target
from formda_cart.tree import TIE

# Running sums lie between −1 and 1, and add up several times as fast in whole multiples of 1/UNIT.
UNIT = 2.0**61


class Runs:
    """Consecutive stretches of an array's last axis, none of them empty."""

    def __init__(self, sizes: Array) -> None:
        self.sizes, self.starts = sizes, sizes.cumsum() - sizes

    def spread(self, values: Array) -> Array:
        """Repeat a value along each run."""
        return values.repeat(self.sizes, axis=-1)

    def sum(self, values: Array) -> Array:
        """The sum of each run."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def max(self, values: Array) -> Array:
        """The greatest value of each run."""
        return np.maximum.reduceat(values, self.starts, axis=-1)

    def running(self, values: Array) -> Array:
        """Cumulative sums that begin again in each run."""
        sums = values.cumsum(axis=-1)
        sums -= self.spread(sums[..., self.starts] - values[..., self.starts])
        return sums

    def first_best(self, scores: Array) -> Array:
        """Where each run first reaches its greatest score."""
        leaders = np.flatnonzero(scores >= self.spread(self.max(scores) * (1 - TIE)))
        return np.asarray(leaders[np.searchsorted(leaders, self.starts)])


def first_best(scores: Array) -> Array:
    """The first row that reaches each column's greatest score."""
    return np.asarray((scores >= scores.max(axis=0) * (1 - TIE)).argmax(axis=0))


def cells_of(nodes: Runs, codes: Array) -> tuple[Runs, Runs, Array]:
    """From a factor's sorted codes: the members of each cell, the cells of each node, the levels.

    A cell is a level that occurs in a node. The gaps of a node make one, of level −1.
    """
    levels = np.fmax(codes, -1).astype(np.int64)
    begins = np.append(True, levels[1:] != levels[:-1])
    begins[nodes.starts] = True
    cells = Runs(np.diff(np.flatnonzero(np.append(begins, True))))
    return cells, Runs(nodes.sum(begins.astype(np.intp))), levels[cells.starts]


def midpoints(low: Array, high: Array) -> tuple[Array, Array]:
    """Cuts, with the slack that keeps a new value at the midpoint on one side in any units."""
    gap = high - low
    cut = np.maximum(low + gap / 2, np.nextafter(low, high))
    return cut, np.minimum(2e-7 * abs(cut) + TIE * gap, 1e-3 * gap)


def among_known(sums: Array, known: Array, nodes: Runs) -> Array:
    """Shares, cases and residuals, as if each node had only the cases whose value is known.

    A score from them is still a share of the whole node's impurity, so gaps count against a column.
    """
    sums = sums * known
    shares, residuals = sums[0], sums[2:]
    whole = nodes.spread(np.maximum(nodes.sum(shares), TIE))
    shares /= whole
    residuals -= shares * nodes.spread(nodes.sum(residuals))
    residuals /= np.sqrt(whole)
    return sums


def side_scores(sums: Array, total: Array, min_leaf: int) -> Array:
    """From the share, the cases and the residuals of one side."""
    return np.asarray((sums[2:] ** 2).sum(axis=0) * leverage(sums[0], sums[1], total, min_leaf))


def leverage(share: Array, cases: Array, total: Array, min_leaf: int) -> Array:
    """What turns |S|² into a score, from the share and cases on the left; 0 if a side is small."""
    balance = share * (1 - share)
    allowed = (np.minimum(cases, total - cases) > min_leaf - 1e-6) & (balance > TIE)
    return np.asarray(allowed / np.maximum(balance, TIE))


class Layer:
    """The nodes that may still split.

    Members number the rows of all the trees that grow together. An order is an array of members,
    node after node, and within each node sorted by a column.

    Attributes
    ----------
    nodes : Runs
    cases, impurity : array (nodes,)
    residuals : array (dimensions, members)
        The centred and scaled points, times the shares, in multiples of 1/UNIT.
    shares, counts : array (members,)
        Each member's part of its node's pull, and its cases.
    """

    def __init__(self, target: Target, min_leaf: int) -> None:
        self.target, self.min_leaf, rows = target, min_leaf, np.arange(len(target.y))
        self.counts = target.weigh(rows, np.ones(len(rows)))
        self.shares, self._excess = np.empty(len(rows)), np.empty(len(rows), dtype=np.int64)
        self.residuals = np.empty((len(target.points(rows[:1])), len(rows)), dtype=np.int64)

    def enter(self, members: Array, sizes: Array, cases: Array) -> None:
        """Move on to the next nodes, given their members in any order within each."""
        self.nodes = nodes = Runs(sizes)
        self.cases, rows = cases, members
        pull = np.ones(len(rows)) if self.target.pull is None else self.target.pull.take(rows)
        mass = nodes.sum(pull)
        shares = pull / nodes.spread(mass)
        points = self.target.points(rows)
        points -= nodes.spread(points[:, nodes.starts])  # so that an offset costs no precision
        points -= nodes.spread(nodes.sum(points * shares))
        variance = nodes.sum(points**2 * shares).sum(axis=0)
        points *= shares / nodes.spread(np.sqrt(variance))
        for residual, values in zip(self.residuals, points, strict=True):
            residual[members] = values * UNIT
        self.shares[members], self.impurity = shares, mass * variance
        self._total = nodes.spread(cases)
        if self.target.counts is None:
            # With one case a row, the place of a cut decides whether it is allowed, and nearly
            # its share: the rest is a running sum that returns to 0 at the end of each node.
            place = np.arange(1.0, len(rows) + 1) - nodes.spread(nodes.starts)
            self._even = place / self._total
            self._leverage = leverage(self._even, place, self._total, self.min_leaf) / UNIT**2
            if self.target.pull is not None:
                self._excess[members] = (shares - 1 / self._total) * UNIT
                self._leverage = (self._leverage > 0) / UNIT**2

    def scores(self, order: Array) -> Array:
        """The share of its node's impurity that a cut after each place of some orders removes."""
        scores = _running_sums(self.residuals[0], order)
        scores *= scores
        for residual in self.residuals[1:]:
            sums = _running_sums(residual, order)
            scores += np.square(sums, out=sums)
        if self.target.counts is not None:
            scores *= self._weighted_leverage(order) / UNIT**2
            return scores
        scores *= self._leverage
        if self.target.pull is not None:
            share = _running_sums(self._excess, order)
            share *= 1 / UNIT
            share += self._even
            share -= share * share
            scores /= np.maximum(share, TIE, out=share)
        return scores

    def scores_with_gaps(self, order: Array, known: Array) -> Array:
        """The same, where only some places have a value; the others come last in their node."""
        sums = np.array([v.take(order) for v in (self.shares, self.counts, *self.residuals)])
        sums[2:] /= UNIT
        sums = among_known(sums, known, self.nodes)
        total = self.nodes.spread(self.nodes.sum(sums[1]))
        return side_scores(self.nodes.running(sums), total, self.min_leaf)

    def _weighted_leverage(self, order: Array) -> Array:
        cases = self.nodes.running(self.counts.take(order))
        if self.target.pull is self.target.counts:
            return leverage(cases / self._total, cases, self._total, self.min_leaf)
        share = self.nodes.running(self.shares.take(order))
        return leverage(share, cases, self._total, self.min_leaf)


def _running_sums(values: Array, order: Array) -> Array:
    """In multiples of 1/UNIT."""
    sums = values.take(order, mode="clip")  # "clip" skips the bounds check
    return np.asarray(sums.cumsum(axis=-1, out=sums).astype(float))
