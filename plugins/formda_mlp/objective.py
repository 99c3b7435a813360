"""The penalized log loss of a network, and its gradient by backpropagation.

All the weights are one flat vector. A layer is a matrix of (1 + inputs) × units in it, whose last
row holds the biases. Cases are columns, with a last row of 1.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from formda.plugin import Array

# Cases go through in blocks, so that about this many of their units stay in the processor's cache.
CACHED, MIN_BLOCK = 48_000, 256


class Cases(NamedTuple):
    """Predictors as (1 + inputs, cases), groups and weights."""

    z: Array
    y: Array
    w: Array

    def take(self, rows: Array, w: Array) -> "Cases":
        """Some of the cases, with these weights."""
        return Cases(self.z.take(rows, axis=1), self.y[rows], w)


@dataclass(frozen=True)
class Layout:
    """The inputs, the hidden units and the groups. Two groups need only one output."""

    n_inputs: int
    hidden: tuple[int, ...]
    n_groups: int

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        """Of each layer's matrix."""
        sizes = [self.n_inputs, *self.hidden, self.n_groups if self.n_groups > 2 else 1]
        return [(inputs + 1, units) for inputs, units in pairwise(sizes)]

    def layers(self, flat: Array) -> list[Array]:
        """The matrices, as views."""
        layers, stop = [], 0
        for rows, columns in self.shapes:
            start, stop = stop, stop + rows * columns
            layers.append(flat[start:stop].reshape(rows, columns))
        return layers

    def random(self, state: np.random.RandomState) -> Array:
        """Glorot's uniform weights to start from."""
        bounds = [np.sqrt(6 / (rows - 1 + columns)) for rows, columns in self.shapes]
        pairs = zip(bounds, self.shapes, strict=True)
        return np.concatenate([state.uniform(-b, b, shape).ravel() for b, shape in pairs])

    def loss(self, flat: Array, cases: Cases, decay: float) -> tuple[float, Array]:
        """The summed log loss plus decay / 2 times the squared weights, per case; its gradient."""
        gradient = decay * flat
        layers, slopes = self.layers(flat), self.layers(gradient)
        for slope in slopes:
            slope[-1] = 0  # biases do not decay
        loss, (z, y, w) = gradient @ flat / 2, cases
        size = max(MIN_BLOCK, CACHED // max(self.hidden))
        for block in (slice(start, start + size) for start in range(0, len(y), size)):
            loss += _backpropagate(layers, slopes, z[:, block], y[block], w[block])
        return float(loss / w.sum()), gradient / w.sum()

    def parts(self, flat: Array) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
        """Each layer's weights, and each layer's biases."""
        layers = self.layers(flat)
        return tuple(layer[:-1] for layer in layers), tuple(layer[-1] for layer in layers)


def _backpropagate(layers: list[Array], slopes: list[Array], z: Array, y: Array, w: Array) -> float:
    """The summed loss of some cases; its gradient is added to `slopes`."""
    inputs = [z]
    for layer in layers[:-1]:
        units = np.empty((layer.shape[1] + 1, len(y)))
        np.tanh(np.matmul(layer.T, inputs[-1], out=units[:-1]), out=units[:-1])
        units[-1] = 1
        inputs.append(units)
    loss, errors = _output_errors(layers[-1].T @ inputs[-1], y, w)
    for layer, slope, below in reversed(list(zip(layers, slopes, inputs, strict=True))):
        slope += below @ errors.T
        if below is not z:
            errors, units = np.dot(layer[:-1], errors), below[:-1]
            errors *= np.subtract(1, np.square(units, out=units), out=units)
    return loss


def _output_errors(outputs: Array, y: Array, w: Array) -> tuple[float, Array]:
    """The summed log loss of the softmax, and its slope in each output."""
    scores = np.vstack([np.zeros_like(outputs), outputs]) if len(outputs) == 1 else outputs
    scores -= scores.max(axis=0)
    due = (y == np.arange(len(scores))[:, None]) * w
    loss = -np.vdot(due, scores)
    errors = np.exp(scores, out=scores)
    totals = errors.sum(axis=0)
    errors *= w / totals
    errors -= due
    return float(loss + w @ np.log(totals)), errors[-len(outputs) :]
