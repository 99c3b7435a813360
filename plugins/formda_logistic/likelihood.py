"""The multinomial likelihood and its derivatives.

Cases are columns. The first row of ``z`` is 1, and coefficients are a flat vector that holds the
log odds of each later group against group 0, one group after another.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, combinations_with_replacement

import numpy as np

from formda.plugin import Array, blocks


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
    def total(self) -> float:
        """The weighted number of cases."""
        return float(self.counts.sum())

    def take(self, cases: Array, weights: Array | None) -> Likelihood:
        """The likelihood of some of the cases, with these weights."""
        return Likelihood(self.z.take(cases, axis=1), self.y[cases], self.n_groups, weights)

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
        matrix = np.zeros((g, g, q, q))
        for block in blocks(n, 8 * q):
            z, roots = self.z[:, block], np.sqrt(proba[:, block])
            if self.weights is not None:
                roots *= self.weights[block] ** 0.25
            for j, k in combinations(range(g), 2):
                scaled = z * (roots[j] * roots[k])
                matrix[j, k] -= scaled.dot(scaled.T)
        matrix = matrix + matrix.swapaxes(0, 1)
        np.negative(matrix.sum(axis=0), out=matrix.reshape(-1, q, q)[:: g + 1])  # the blocks j = k
        return matrix[1:, 1:].swapaxes(1, 2).reshape((g - 1) * q, -1)

    def without_slopes(self) -> Point:
        """The fit of the intercepts alone."""
        coef = np.zeros((self.n_groups - 1, len(self.z)))
        logs = np.log(np.maximum(self.counts, 1e-9))  # a tuning fold may lack a group
        coef[:, 0] = logs[1:] - logs[0]
        return self.at(coef.ravel())

    def first_guess(self) -> Point:
        """The linear discriminant's log odds. z must be white."""
        shares = self.counts / self.total
        means = self.weigh(self.own) @ self.z[1:].T / self.counts[:, None]
        # A little over the identity keeps the slopes finite when groups are far apart.
        within = 1.02 * np.eye(means.shape[1]) - (means.T * shares) @ means
        slopes = np.linalg.solve(within, means.T).T
        coef = np.column_stack([np.log(shares) - (slopes * means).sum(axis=1) / 2, slopes])
        return self.start_near((coef[1:] - coef[0]).ravel())

    def start_near(self, coef: Array) -> Point:
        """Shrink coefficients for as long as they do worse than a blind guess."""
        blind = np.log(self.n_groups) * self.total
        while (point := self.at(coef)).loss > 1.001 * blind:
            coef = coef / 4
        return point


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

    def information_times(self, step: Array) -> Array:
        """Its product with a vector, without forming it."""
        cases = self.likelihood
        moves = cases.scores(step)
        moves -= (moves * self.proba).sum(axis=0)
        return np.asarray(cases.weigh(moves[1:] * self.proba[1:]) @ cases.z.T).ravel()

    def bias_correction(self, covariance: Array) -> Array:
        """What to add to the score to undo the bias of estimates with this covariance.

        It is Firth's: half of each case's leverage, added to its counts.
        """
        cases, (g, n) = self.likelihood, self.proba.shape
        covariance, variances = covariance.reshape(g - 1, len(cases.z), g - 1, -1), np.empty((g, n))
        for block in blocks(n, g * max(g, len(cases.z))):
            z, proba = cases.z[:, block], self.proba[:, block]
            spread = np.zeros((g, *proba.shape))  # the covariance of each case's log odds
            for j, k in combinations_with_replacement(range(1, g), 2):
                product = covariance[j - 1, :, k - 1] @ z
                spread[j, k] = spread[k, j] = np.einsum("an,an->n", product, z)
            shared = (spread * proba).sum(axis=1)
            variances[:, block] = spread.diagonal().T - 2 * shared + (shared * proba).sum(axis=0)
        leverages = cases.weigh(self.proba * variances)
        added = (leverages - self.proba * leverages.sum(axis=0))[1:] / 2
        return np.asarray(added @ cases.z.T).ravel()

    @property
    def rough_information(self) -> Array | None:
        """The information from part of the cases, if there are so many that a part will do."""
        cases = self.likelihood
        if (stride := len(cases.y) // (500 * len(self.coef))) < 2:
            return None
        part = np.arange(0, len(cases.y), stride)
        weights = None if cases.weights is None else cases.weights[part]
        return stride * cases.take(part, weights).information(self.proba[:, part])

    @cached_property
    def is_perfect(self) -> bool:
        """Whether every case is clearly on its own group's side, which proves separation."""
        return bool(self.proba.take(self.likelihood.own_cells).min() > 0.51)


def null_loss(counts: Array) -> float:
    """The loss of the model without predictors."""
    return float(-counts @ np.log(counts / counts.sum()))
