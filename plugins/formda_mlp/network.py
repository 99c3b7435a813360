"""A trained network, and the cases that it is trained and judged on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from formda.plugin import Array, Tuning, log_loss


@dataclass(frozen=True, eq=False)
class Network:
    """scikit-learn's classifier, and how it came about."""

    classifier: Any
    decay: float
    converged: bool
    iterations: int
    tuning: Tuning[float] | None = None  # of the decay

    def predict_proba(self, x: Array) -> Array:
        """The network's outputs."""
        return np.asarray(self.classifier.predict_proba(x))


class Cases(NamedTuple):
    """The arguments of scikit-learn's ``fit``."""

    x: Array
    y: Array
    weights: Array | None

    def take(self, rows: Array, weights: Array | None) -> Cases:
        """Some of the cases, with these weights."""
        return Cases(self.x[rows], self.y[rows], weights)

    def log_loss(self, classifier: Any) -> float:
        """The mean loss under a network that knows every group."""
        return float(
            np.average(log_loss(self.y, classifier.predict_proba(self.x)), weights=self.weights)
        )
