"""A trained network, and the cases that it is trained and judged on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from formda.plugin import Array


@dataclass(frozen=True, eq=False)
class Network:
    """scikit-learn's classifier, and how it came about."""

    classifier: Any
    decay: float
    converged: bool
    iterations: int
    trials: pd.Series[float] | None = None  # the held-out log loss of each decay tried

    def predict_proba(self, x: Array) -> Array:
        """The network's outputs."""
        return np.asarray(self.classifier.predict_proba(x))


class Cases(NamedTuple):
    """The arguments of scikit-learn's ``fit``."""

    x: Array
    y: Array
    weights: Array | None

    def take(self, rows: Array) -> Cases:
        """Some of the cases."""
        weights = None if self.weights is None else self.weights[rows]
        return Cases(self.x[rows], self.y[rows], weights)

    @property
    def size(self) -> float:
        """The weighted number of cases."""
        return len(self.y) if self.weights is None else float(self.weights.sum())

    def log_loss(self, classifier: Any) -> float:
        """The mean loss. A group that the network never saw costs the same for every network."""
        known = classifier.classes_
        proba = classifier.predict_proba(self.x)[:, : len(known)]
        own = (proba * (self.y[:, None] == known)).sum(axis=1)
        return float(np.average(-np.log(np.maximum(own, 1e-15)), weights=self.weights))
