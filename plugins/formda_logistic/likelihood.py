"""The multinomial likelihood, and Newton's method on it.

Cases are columns. The first row of ``z`` is 1, and coefficients are a flat vector that holds the
log odds of each later group against group 0, one group after another.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from formda.plugin import Array, blocks

MAX_STEPS = 300


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Cases z in groups y. If `rivals` (g, n) is given, a case competes with those groups only."""

    z: Array
    y: Array
    n_groups: int
    weights: Array | None = None
    rivals: Array | None = None

    @cached_property
    def own(self) -> Array:
        """Marks each case's group, (g, n)."""
        return np.asarray(self.y == np.arange(self.n_groups)[:, None])

    @cached_property
    def own_cells(self) -> Array:
        """The flat positions of those marks."""
        return np.asarray(self.y.astype(np.intp) * len(self.y) + np.arange(len(self.y)))

    @cached_property
    def counts(self) -> Array:
        """The weighted number of cases in each group."""
        return np.bincount(self.y, self.weights, self.n_groups).astype(float)

    @cached_property
    def least_error(self) -> float:
        """The least loss that a misclassified case can cause."""
        return float(np.log(2) * (1 if self.weights is None else self.weights.min()))

    def take(self, cases: Array) -> Likelihood:
        """The likelihood of some of the cases."""
        weights = None if self.weights is None else self.weights[cases]
        return Likelihood(self.z[:, cases], self.y[cases], self.n_groups, weights)

    def weigh(self, values: Array) -> Array:
        """Multiply each case's values by its weight."""
        return values if self.weights is None else values * self.weights

    def scores(self, coef: Array) -> Array:
        """The log odds of each group against group 0, (g, n)."""
        scores = np.empty((self.n_groups, len(self.y)))
        scores[0] = 0
        np.matmul(coef.reshape(self.n_groups - 1, -1), self.z, out=scores[1:])
        return scores

    def margins(self, coef: Array) -> Array:
        """The log odds of each case's own group against each group, (g, n)."""
        scores = self.scores(coef)
        return np.asarray(scores.take(self.own_cells) - scores)

    def at(self, coef: Array) -> Point:
        """Evaluate at some coefficients."""
        scores = self.scores(coef)
        if self.rivals is not None:
            scores[~(self.rivals | self.own)] = -np.inf
        scores -= scores.max(axis=0)
        own = scores.take(self.own_cells)
        totals = np.exp(scores, out=scores).sum(axis=0)
        scores /= totals
        return Point(self, coef, scores, float(self.weigh(np.log(totals) - own).sum()))

    def information(self, proba: Array) -> Array:
        """Minus the second derivatives, given the (g, n) probabilities.

        It is summed over pairs of groups, as Σ w p_j p_k z z′, where p(1 − p) would cancel.
        """
        g, (q, n) = self.n_groups, self.z.shape
        pairs, weighted = np.zeros((g, g, q, q)), self.weigh(proba)
        for block in blocks(n, 16 * g * q):
            z = self.z[:, block]
            for j in range(1, g):
                scaled = (proba[:j, block] * weighted[j, block])[:, None] * z
                pairs[j, :j] -= (scaled.reshape(j * q, -1) @ z.T).reshape(j, q, q)
        pairs = pairs + pairs.swapaxes(0, 1)
        pairs.reshape(g * g, q, q)[:: g + 1] = -pairs.sum(axis=0)
        return pairs[1:, 1:].swapaxes(1, 2).reshape((g - 1) * q, -1)

    def without_slopes(self) -> Point:
        """The fit of the intercepts alone."""
        coef = np.zeros((self.n_groups - 1, len(self.z)))
        logs = np.log(np.maximum(self.counts, 1e-9))  # a tuning fold may lack a group
        coef[:, 0] = logs[1:] - logs[0]
        return self.at(coef.ravel())

    def first_guess(self) -> Point:
        """The linear discriminant's log odds, if z is white and they beat no slopes at all."""
        shares = self.counts / self.counts.sum()
        means = self.weigh(self.own) @ self.z[1:].T / self.counts[:, None]
        # A little over the identity keeps the slopes finite when groups are far apart.
        within = 1.02 * np.eye(means.shape[1]) - (means.T * shares) @ means
        slopes = np.linalg.solve(within, means.T).T
        coef = np.column_stack([np.log(shares) - (slopes * means).sum(axis=1) / 2, slopes])
        guess = self.at((coef[1:] - coef[0]).ravel())
        return guess if guess.loss < null_loss(self.counts) else self.without_slopes()


@dataclass(frozen=True, eq=False)
class Point:
    """Coefficients with their probabilities and their loss, which is minus the log-likelihood."""

    likelihood: Likelihood
    coef: Array
    proba: Array
    loss: float

    @cached_property
    def score(self) -> Array:
        """The gradient of the log-likelihood."""
        cases = self.likelihood
        return np.asarray(cases.weigh(cases.own[1:] - self.proba[1:]) @ cases.z.T).ravel()

    @cached_property
    def information(self) -> Array:
        """The information matrix."""
        return self.likelihood.information(self.proba)

    @property
    def is_perfect(self) -> bool:
        """Whether the loss is so small that every case must be on its own group's side."""
        return self.loss < 0.99 * self.likelihood.least_error


@dataclass(frozen=True, eq=False)
class Penalty:
    """strength/2 × s, or if `fading` strength/2 × ln(1 + s), where s = coef′ matrix coef."""

    matrix: Array
    strength: float
    fading: bool = False

    def value(self, coef: Array) -> float:
        """What is added to the loss."""
        size = coef @ self.matrix @ coef
        return float(self.strength / 2 * (np.log1p(size) if self.fading else size))

    def curvature(self, coef: Array) -> Array:
        """The matrix of the quadratic that touches the penalty here, and lies above it."""
        fade = 1 + coef @ self.matrix @ coef if self.fading else 1
        return np.asarray(self.strength / fade * self.matrix)


def null_loss(counts: Array) -> float:
    """The loss of the model without predictors."""
    return float(-counts @ np.log(counts / counts.sum()))


def maximize(
    point: Point, penalty: Penalty | None = None, basis: Array | None = None, slack: float = 1e-15
) -> Point:
    """Climb from a point until the gain left is under `slack` a case.

    Steps keep to the columns of `basis`, if there is one. Without a penalty, a perfect fit ends the
    climb, which has no top.
    """
    tolerance = slack * point.likelihood.counts.sum()
    curved, last_slope = point, 0.0
    for _ in range(MAX_STEPS):
        if penalty is None and point.is_perfect:
            break
        ridge = None if penalty is None else penalty.curvature(point.coef)
        score = point.score if ridge is None else point.score - ridge @ point.coef
        # The information costs most, so an old one serves while the gradient falls quickly.
        slope = score @ score
        curved, last_slope = point if slope > last_slope / 50 else curved, slope
        step = _newton_step(curved.information, ridge, score, basis)
        if step @ score < tolerance and curved is not point:
            curved, step = point, _newton_step(point.information, ridge, score, basis)
        if step @ score < tolerance:
            break
        point, before = _search(point, step, step @ score, penalty), point
        if point is before:
            break
    return point


def _newton_step(
    information: Array, ridge: Array | None, score: Array, basis: Array | None
) -> Array:
    matrix = information.copy() if ridge is None else information + ridge
    if basis is not None:
        matrix, score = basis.T @ matrix @ basis, score @ basis
    # Under separation the information runs out in some directions; this outweighs the rounding.
    diagonal = np.einsum("ii->i", matrix)
    diagonal += 1e-14 * diagonal.max() + 1e-30
    step = np.linalg.solve(matrix, score)
    return np.asarray(step if basis is None else basis @ step)


def _search(point: Point, step: Array, promise: float, penalty: Penalty | None) -> Point:
    """Halve a step until it gains, and double one that gains more than a parabola would."""

    def cost(at: Point) -> float:
        return at.loss + (0 if penalty is None else penalty.value(at.coef))

    cases, start = point.likelihood, cost(point)
    rounding = 1e-15 * cases.counts.sum() + 1e-14 * start
    for halvings in range(60):
        best = cases.at(point.coef + step / 2**halvings)
        if (gain := start - cost(best)) > -rounding:
            break
    else:
        return point
    if not halvings and gain > 0.6 * promise + rounding:
        further = cases.at(point.coef + 2 * step)
        return further if start - cost(further) > gain else best
    return best
