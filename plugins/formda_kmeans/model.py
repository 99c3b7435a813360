"""A partition around means."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from formda.plugin import Array, Metric


@dataclass(frozen=True, eq=False)
class KMeans:
    """The centres in the clusters' order, measured from `origin`, the mean of all cases."""

    origin: Array
    steps: Array  # the distance that a unit of each column counts for, in the centres too
    centers: Array
    labels: Array | None
    within: Array  # each cluster's sum of squares
    total: float
    n_init: int

    @property
    def metric(self) -> Metric:
        """The distance that the fit made small."""
        return Metric("euclidean", "euclidean", (0,) * len(self.steps), self.steps)

    def assign(self, x: Array) -> Array:
        """The nearest centre."""
        closeness = (x - self.origin) @ (self.centers * self.steps).T - (self.centers**2).sum(
            axis=1
        ) / 2
        return np.asarray(closeness.argmax(axis=1))

    def without_data(self) -> KMeans:
        """Without the cases' labels."""
        return replace(self, labels=None)
