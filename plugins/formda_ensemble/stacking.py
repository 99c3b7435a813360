"""Weigh the members by how they predict cases that they were not trained on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from formda.plugin import Array, Sample, decisions
from formda_ensemble.members import Member

N_FOLDS = 5


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Each member's posteriors for the cases it did not see, as (members, groups, cases)."""

    proba: Array
    sample: Sample

    @staticmethod
    def of(members: Sequence[Member], sample: Sample) -> OutOfFold:
        """Train every member again in each fold."""
        proba = np.empty((len(members), len(sample.groups), len(sample)))
        for kept, test in sample.folds(N_FOLDS):
            fold, held_out = sample.split(kept, test)
            for own, member in zip(proba, members, strict=True):
                own[:, test] = member.train(fold, " in every fold").proba(held_out)
        return OutOfFold(proba, sample)

    def best_weights(self) -> Array:
        """The mixture of least log loss, which is convex in the weights."""
        from scipy.optimize import minimize

        likelihoods, shares, m = self._likelihoods(self.proba), self._shares(), len(self.proba)

        # Over all w ≥ 0, the least of this sums to 1 by itself, so bounds are the only constraint.
        def loss(w: Array) -> tuple[float, Array]:
            mixed = w @ likelihoods + 1e-12
            return w.sum() - shares @ np.log(mixed), 1 - likelihoods @ (shares / mixed)

        found = minimize(
            loss, np.full(m, 1 / m), jac=True, method="SLSQP", bounds=[(0, 1)] * m, tol=1e-12
        )
        weights = np.where(found.x > 1e-6, found.x, 0)
        return np.asarray(weights / weights.sum())

    def scores(self, weights: Array) -> Array:
        """The hit rate and log loss of each member, and last of their mixture."""
        proba = np.concatenate([self.proba, np.tensordot(weights, self.proba, 1)[None]])
        assigned = [decisions.first_best(decisions.merits(p, self.sample.costs)) for p in proba]
        hits, losses = np.array(assigned) == self.sample.y, -np.log(self._likelihoods(proba))
        return np.column_stack([hits @ self._shares(), losses @ self._shares()])

    def _likelihoods(self, proba: Array) -> Array:
        return np.maximum(proba[:, self.sample.y, np.arange(len(self.sample))], 1e-15)

    def _shares(self) -> Array:
        """What each case counts for in the population that the priors describe."""
        sample = self.sample
        shares = sample.class_weights[sample.y] * sample.frequencies
        return np.asarray(shares / shares.sum())
