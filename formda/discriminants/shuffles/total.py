"""Plain LDA with leave-one-out. No shuffle changes T, so only g × g matrices are inverted."""

import numpy as np

from formda.discriminants.shuffles.folds import MIN_REMAINDER, assignments
from formda.discriminants.solver.leave_one_out import without_each
from formda.discriminants.solver.rules import Distances
from formda.model.decision_rule import DecisionRule
from formda.numerics.arrays import Array, members_of
from formda.numerics.gaussian import squared_lengths
from formda.validation.permutation import excess_over_chance

# The cases of so many shuffles together stay in the processor's cache.
BLOCK_CASES = 8000


class Total:
    """The cases (p, n), whitened so that T is the identity. Then W = I − R′R, where R′R = B."""

    def __init__(self, x: Array, rule: DecisionRule) -> None:
        self.z, self.rule = np.linalg.qr((x - x.mean(axis=1, keepdims=True)).T)[0].T, rule

    def wilks(self, labels: Array, priors: Array, observed: float) -> Array:
        """−ln Λ."""
        remainder = np.linalg.det(self._between(labels)[2])
        return np.asarray(-np.log(np.where(remainder > MIN_REMAINDER, remainder, np.nan)))

    def left_out_excess(self, labels: Array, priors: Array, observed: float) -> Array:
        """The evidence in the hit rate."""
        parts = np.array_split(labels, min(labels.size // BLOCK_CASES + 1, len(labels)))
        return np.concatenate([self._left_out_excess(part) for part in parts])

    def _between(self, labels: Array) -> tuple[Array, Array, Array]:
        """The roots of the groups' sizes, which no shuffle changes; R; and I − RR′."""
        g, n = len(self.rule.priors), labels.shape[1]
        members = members_of(labels[:, None], g, np.ones(1))
        roots = np.sqrt(members[0].sum(axis=1))[:, None]
        r = (members.reshape(-1, n) @ self.z.T).reshape(len(labels), g, -1) / roots
        return roots, r, np.eye(g) - r @ r.mT

    def _left_out_excess(self, labels: Array) -> Array:
        roots, r, remainder = self._between(labels)
        (size, g, p), n = r.shape, labels.shape[1]
        singular = np.linalg.det(remainder) <= MIN_REMAINDER
        remainder[singular] = np.eye(g)
        # By Woodbury's formula, R W⁻¹ = (I − RR′)⁻¹ R.
        inverse, along = np.linalg.inv(remainder), (r.reshape(-1, p) @ self.z).reshape(size, g, n)
        pulled, of_means = inverse @ along, (inverse - np.eye(g)) / roots / roots.T
        lengths = np.diagonal(of_means, axis1=1, axis2=2)[..., None]
        of_cases = squared_lengths(self.z) + np.einsum("bjn,bjn->bn", along, pulled)
        squared = (n - g) * (of_cases[:, None] + lengths - 2 / roots * pulled)
        apart = (n - g) * (lengths + lengths.mT - 2 * of_means)
        separations = np.hstack(apart).take((labels + g * np.arange(size)[:, None]).ravel(), axis=1)
        columns = squared.transpose(1, 0, 2).reshape(g, -1)
        distances = Distances(columns, np.zeros((1, 1)), roots**2, np.array([[n - g]]))
        distances, unsafe = without_each(distances, labels.ravel(), 1.0, p, separations)
        densities = -0.5 * distances.squared.reshape(g, size, n)
        assigned, close = assignments(densities, self.rule.priors[None], self.rule.costs)
        doubtful = singular | (close | unsafe.reshape(size, n)).any(axis=1)
        return np.where(doubtful, np.nan, excess_over_chance(labels, assigned, g))
