"""Weigh the members by how they predict cases that they were not trained on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from formda.plugin import (
    Array,
    FittedModel,
    Predictions,
    Sample,
    cross_predict,
    least_cost,
    log_loss,
)
from formda_ensemble.model import naming

N_FOLDS = 5


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Each member's posteriors for the cases that it did not see."""

    runs: list[Predictions]  # one for each member
    y: Array
    shares: Array  # what each case counts for in the population that the priors describe
    costs: Array

    @staticmethod
    def of(members: Mapping[str, FittedModel], sample: Sample, folds: Any = None) -> OutOfFold:
        """Train every member again in each fold."""
        folds, runs = folds or sample.folds(N_FOLDS, part_copies=True), []
        for label, member in members.items():
            with naming(label, "fails in validation."):
                runs += cross_predict(member.spec, sample, folds)
        y, weights = runs[0].y, runs[0].weights
        shares = sample.class_weights[y] * (1 if weights is None else weights)
        return OutOfFold(runs, y, shares / shares.sum(), sample.costs)

    @property
    def proba(self) -> Array:
        """The posteriors, (members, cases, groups)."""
        return np.array([run.proba for run in self.runs])

    def mixture(self, weights: Array) -> Predictions:
        """What an ensemble with these weights predicts in the same folds."""
        proba = np.tensordot(weights, self.proba, 1)
        assigned = least_cost(proba, self.costs)
        return replace(self.runs[0], proba=proba, assigned=assigned, tuned=())

    def best_weights(self) -> Array:
        """The mixture of least log loss, which is convex in the weights."""
        from scipy.optimize import minimize

        likelihoods = self.proba[:, np.arange(len(self.y)), self.y]
        shares, m = self.shares, len(self.proba)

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
        each = [*self.proba, self.mixture(weights).proba]
        measures = [[least_cost(p, self.costs) == self.y, log_loss(self.y, p)] for p in each]
        return np.asarray(np.array(measures) @ self.shares)
