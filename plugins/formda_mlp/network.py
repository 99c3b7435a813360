"""A trained network, and the cases that it is trained and judged on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from formda.plugin import Array, Classifier, Tuning, log_loss, posteriors


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of tanh units and then of outputs, and how they came about."""

    weights: tuple[Array, ...]  # of each layer, as (inputs, units)
    biases: tuple[Array, ...]
    decay: float
    solver: Literal["lbfgs", "adam"]
    converged: bool
    iterations: int
    tuning: Tuning[float] | None = None  # of the decay

    @property
    def hidden(self) -> tuple[int, ...]:
        """The units in each hidden layer."""
        return tuple(map(len, self.biases[:-1]))

    def predict_proba(self, x: Array) -> Array:
        """The softmax of the outputs. Two groups have one output, the log odds of the second."""
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = x @ weights
            x += biases
            np.tanh(x, out=x)
        outputs = self.weights[-1].T @ x.T + self.biases[-1][:, None]
        if len(outputs) == 1:
            outputs = np.vstack([np.zeros_like(outputs), outputs])
        return posteriors(outputs.T, np.ones(len(outputs)))


class Cases(NamedTuple):
    """The arguments of scikit-learn's ``fit``."""

    x: Array
    y: Array
    weights: Array | None

    def take(self, rows: Array, weights: Array | None) -> Cases:
        """Some of the cases, with these weights."""
        return Cases(self.x[rows], self.y[rows], weights)

    def log_loss(self, classifier: Classifier) -> float:
        """The mean loss under a network that knows every group."""
        return float(
            np.average(log_loss(self.y, classifier.predict_proba(self.x)), weights=self.weights)
        )
