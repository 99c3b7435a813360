"""A partition around means."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from formda.plugin import Array


@dataclass(frozen=True, eq=False)
class KMeans:
    """The centres in the clusters' order, measured from `origin`, the mean of all cases."""

    origin: Array
    centres: Array
    labels: Array | None
    within: Array  # each cluster's sum of squares
    total: float
    n_init: int

    def assign(self, x: Array) -> Array:
        """The nearest centre."""
        closeness = (x - self.origin) @ self.centres.T - (self.centres**2).sum(axis=1) / 2
        return np.asarray(closeness.argmax(axis=1))

    def without_data(self) -> KMeans:
        """Without the cases' labels."""
        return replace(self, labels=None)
