"""A trained network, and the cases that it is trained and judged on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from formda.plugin import Array, Classifier, Tuning, log_loss, posteriors, tempered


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
    temperature: float = 1
    priors: Array | None = None  # without them, the plain outputs are given
    class_weights: Array | float = 1  # from the groups' shares to the priors

    @property
    def hidden(self) -> tuple[int, ...]:
        """The units in each hidden layer."""
        return tuple(map(len, self.biases[:-1]))

    def predict_proba(self, x: Array) -> Array:
        """The softmax of the outputs, under the priors and tempered."""
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = x @ weights
            x += biases
            np.tanh(x, out=x)
        outputs = self.weights[-1].T @ x.T + self.biases[-1][:, None]
        if len(outputs) == 1:  # the log odds of the second of two groups
            outputs = np.vstack([np.zeros_like(outputs), outputs])
        proba = posteriors(outputs.T, self.class_weights * np.ones(len(outputs)))
        return proba if self.priors is None else tempered(proba, self.temperature, self.priors)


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
