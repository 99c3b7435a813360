"""The classification rules, each as the utility of every group (rows) for every case (columns)."""

from typing import NamedTuple

import numpy as np

from formda.model.decision_rule import DecisionRule
from formda.numerics import decisions
from formda.numerics.arrays import Array

# The rules that need nothing but distances, so that leave-one-out has a closed form.
DISTANCE_RULES = {"bayes", "likelihood", "distance", "small-sample"}


class Distances(NamedTuple):
    """Squared distances (g, cases), log determinants, group sizes and degrees of freedom."""

    squared: Array
    log_dets: Array
    counts: Array
    df: Array

    def tempered(self, temperature: float) -> "Distances":
        """With the log densities divided by a number."""
        return self._replace(
            squared=self.squared / temperature, log_dets=self.log_dets / temperature
        )

    def posteriors(self, priors: Array) -> Array:
        """Posterior probabilities."""
        return decisions.posterior(-0.5 * (self.squared + self.log_dets), priors)


def distance_utilities(rule: str, distances: Distances, decision_rule: DecisionRule) -> Array:
    """The utilities under one of `DISTANCE_RULES`."""
    squared, log_dets, counts, df = distances
    if rule == "bayes":
        return decisions.utilities(distances.posteriors(decision_rule.priors), decision_rule.costs)
    if rule == "likelihood":
        return np.asarray(-(squared + log_dets))
    if rule == "distance":
        return -squared
    # The logarithm of (1 + n_j D² / ((n_j + 1)(n − g)))^((n + 1) / 2) / π_j.
    spread = np.log1p(np.where(counts > 0, counts / (counts + 1), 1) * squared / df)
    return np.asarray(
        decisions.log(decision_rule.priors)[:, None] - (counts.sum(axis=0) + 1) / 2 * spread
    )


def eigen_weighted_utilities(scores: Array, centroids: Array, eigenvalues: Array) -> Array:
    """−Σ_h λ_h (y_h − centroid_h)², for scores (cases, r)."""
    return np.array([-((scores - centroid) ** 2) @ eigenvalues for centroid in centroids])


def eigen_weighted_functions(coefficients: Array, centroids: Array, eigenvalues: Array) -> Array:
    """Half of that as an intercept and slopes, less the term that all groups share."""
    return np.vstack([-(centroids**2) @ eigenvalues / 2, coefficients * eigenvalues @ centroids.T])


def regrets(decision_rule: DecisionRule) -> Array:
    """What each error costs beyond the right assignment, times the prior of the true group."""
    costs = decision_rule.cost_matrix
    return np.asarray(decision_rule.priors[:, None] * (costs - np.diagonal(costs)[:, None]))


def cutoffs(
    centroids: Array, counts: Array, sds: Array, decision_rule: DecisionRule, temperature: float
) -> dict[str, Array]:
    """The four cut-offs between neighbours on one function, from left to right."""
    order = np.argsort(centroids, kind="stable")
    a, b = order[:-1], order[1:]
    left, right, regret = centroids[a], centroids[b], regrets(decision_rule)
    with np.errstate(divide="ignore", invalid="ignore"):
        shifts = temperature * np.log(regret / regret.T) / (centroids - centroids[:, None])
        borders = ((centroids + centroids[:, None]) / 2 + shifts)[np.ix_(order, order)]
        # A rare group may never be the likeliest; the border is then that between its neighbours.
        bayes = [np.fmax.reduce(np.fmin.reduce(borders[:k, k:], 1)) for k in range(1, len(order))]
        return {
            "midpoint": (left + right) / 2,
            "size": (counts[b] * left + counts[a] * right) / (counts[a] + counts[b]),
            "sd": (sds[b] * left + sds[a] * right) / (sds[a] + sds[b]),
            "bayes": np.array(bayes),
        }


def interval_functions(coefficients: Array, centroids: Array, cuts: Array) -> Array:
    """Intercepts and slopes such that each group's line overtakes the last one at their cut-off."""
    rank = np.argsort(np.argsort(centroids, kind="stable"))
    return np.vstack([-np.append(0, np.cumsum(cuts))[rank], np.outer(coefficients, rank)])


def interval_utilities(scores: Array, centroids: Array, cuts: Array) -> Array:
    """Minus how far each score lies outside each group's interval."""
    edges, rank = np.r_[-np.inf, cuts, np.inf], np.argsort(np.argsort(centroids, kind="stable"))
    low, high = edges[rank, None], edges[rank + 1, None]
    return np.asarray(-np.maximum(np.maximum(low - scores, scores - high), 0))
