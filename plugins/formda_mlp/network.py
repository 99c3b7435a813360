"""A trained network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from formda.plugin import Array, Tuning, posteriors, tempered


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
        proba = plain_posteriors(self.weights, self.biases, x, self.class_weights)
        return proba if self.priors is None else tempered(proba, self.temperature, self.priors)


def plain_posteriors(
    weights: Sequence[Array], biases: Sequence[Array], x: Array, class_weights: Array | float = 1
) -> Array:
    """The softmax of the layers' outputs for rows x."""
    for matrix, bias in zip(weights[:-1], biases[:-1], strict=True):
        x = x @ matrix
        x += bias
        np.tanh(x, out=x)
    outputs = weights[-1].T @ x.T + biases[-1][:, None]
    if len(outputs) == 1:  # the log odds of the second of two groups
        outputs = np.vstack([np.zeros_like(outputs), outputs])
    return posteriors(outputs.T, class_weights * np.ones(len(outputs)))
