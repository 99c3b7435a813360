"""All the nodes of one depth, side by side, and the score of every cut in them.

Each node's points are centred and scaled. Their running sum S then returns to 0 at the end of the
node, so one cumulative sum serves all nodes, and a cut with a share s of the node on its left
removes |S|² / (s (1 − s)) of the node's impurity.
"""

import numpy as np

from formda.plugin import Array
from formda_cart.targets import Target
from formda_cart.tree import TIE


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
        The centred and scaled points, times the shares.
    shares, counts : array (members,)
        Each member's part of its node's pull, and its cases.
    """

    def __init__(self, target: Target, min_leaf: int) -> None:
        self.target, self.min_leaf, rows = target, min_leaf, np.arange(len(target.y))
        self.counts = target.weigh(rows, np.ones(len(rows)))
        self.shares = np.empty(len(rows))
        # Two dimensions travel as one complex number, which halves the gathering and the summing.
        pairs, odd = divmod(len(target.points(rows[:1])), 2)
        self.planes = [np.empty(len(rows), kind) for kind in [complex] * pairs + [float] * odd]
        self.residuals = [part for z in self.planes[:pairs] for part in (z.real, z.imag)]
        self.residuals += self.planes[pairs:]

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
            residual[members] = values
        self.shares[members], self.impurity = shares, mass * variance
        self._total = nodes.spread(cases)
        self._place = np.arange(1.0, len(rows) + 1) - nodes.spread(nodes.starts)
        # With rows that all weigh the same, only the place of a cut matters, not the column.
        self._leverage = self._weighted_leverage(members) if self.target.pull is None else None

    def scores(self, order: Array) -> Array:
        """The share of its node's impurity that a cut after each place of some orders removes."""
        scores = _squared_sums(self.planes[0], order)
        for plane in self.planes[1:]:
            scores += _squared_sums(plane, order)
        scores *= self._weighted_leverage(order) if self._leverage is None else self._leverage
        return scores

    def _weighted_leverage(self, order: Array) -> Array:
        cases = self._place
        if self.target.counts is not None:
            cases = self.nodes.running(self.counts.take(order))
        if self.target.pull is self.target.counts:
            return leverage(cases / self._total, cases, self._total, self.min_leaf)
        share = self.nodes.running(self.shares.take(order))
        return leverage(share, cases, self._total, self.min_leaf)


def _squared_sums(plane: Array, order: Array) -> Array:
    sums = plane.take(order, mode="clip")  # "clip" skips the bounds check
    sums.cumsum(axis=-1, out=sums)
    parts = sums.view(float)
    parts *= parts
    return sums.real + sums.imag if sums.dtype.kind == "c" else sums
