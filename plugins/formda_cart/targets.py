"""What a tree predicts, groups or a number, and what its errors cost.

Both kinds are split by least squares on `Target.points`: with each group at a corner of a regular
simplex, a node's sum of squares is its Gini impurity.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache

import numpy as np

from formda.plugin import Array, Sample, least_cost


class Target(ABC):
    """The left side of some parts of a sample, one part after another.

    Attributes
    ----------
    y : array (n,)
    counts : array (n,) or None
        The cases that each row stands for; None if always one.
    pull : array (n,) or None
        Each row's weight in the choice of a split; None if always one.
    """

    def __init__(self, sample: Sample, parts: Sequence[Array]) -> None:
        self.y, self.counts = sample.y[np.concatenate(parts)], None
        if sample.weights is not None:
            self.counts = np.concatenate([sample.take(part).frequencies for part in parts])
        self.pull = self.counts

    def weigh(self, rows: Array, values: Array) -> Array:
        """Values of some rows, times the cases that those stand for."""
        return values if self.counts is None else values * self.counts[rows]

    @abstractmethod
    def points(self, rows: Array) -> Array:
        """A fresh (dimensions, rows) array."""

    @abstractmethod
    def describe(self, rows: Array, node: Array, n_nodes: int) -> tuple[Array, Array, Array]:
        """Each node's cases, its value (a row) and its risk, given the node of each row."""

    @abstractmethod
    def predictions(self, values: Array) -> Array:
        """The group or number that nodes of these values predict."""

    @abstractmethod
    def loss(self, rows: Array, predicted: Array) -> Array:
        """What it costs to predict this for one case of each row."""


class Groups(Target):
    """Groups with priors and costs. A node's value is its shares under the priors."""

    def __init__(self, sample: Sample, parts: Sequence[Array]) -> None:
        super().__init__(sample, parts)
        self.class_weights = sample.class_weights
        # What a case costs even at best is nothing that a tree can change.
        self.costs = (costs := sample.costs) - costs.min(axis=1, keepdims=True)
        g = len(self.costs)
        # Breiman's altered priors: a group weighs more the dearer it is to miss.
        altered = self.class_weights * self.costs.sum(axis=1) / (g - 1)
        if (altered != 1).any():
            self.pull = self.weigh(np.arange(len(self.y)), altered[self.y])
        self.corners = _simplex(g)

    def points(self, rows: Array) -> Array:
        """The corner of each row's group."""
        return np.asarray(self.corners.take(self.y.take(rows), axis=1))

    def describe(self, rows: Array, node: Array, n_nodes: int) -> tuple[Array, Array, Array]:
        """The risk is the cost of the best assignment."""
        g, weights = len(self.costs), None if self.counts is None else self.counts[rows]
        counts = np.bincount(node * g + self.y.take(rows), weights, n_nodes * g).reshape(-1, g)
        mass = counts * self.class_weights
        total = np.maximum(mass.sum(axis=1, keepdims=True), 1e-300)
        return counts.sum(axis=1), mass / total, (mass @ self.costs).min(axis=1)

    def predictions(self, values: Array) -> Array:
        """The group of least expected cost."""
        costs = self.costs if self.costs.any() else None  # in a fold that lacks the dear groups
        return least_cost(values, costs)

    def loss(self, rows: Array, predicted: Array) -> Array:
        """The cost of the assignment, under the priors."""
        y = self.y[rows]
        return np.asarray(self.class_weights[y] * self.costs[y, predicted])


@cache
def _simplex(g: int) -> Array:
    """The corners of a regular simplex, as columns: Helmert's contrasts."""
    helmert = np.tri(g - 1, g) - np.eye(g)[1:] * np.arange(1, g)[:, None]
    return np.asarray(helmert / np.linalg.norm(helmert, axis=1, keepdims=True))


class Numbers(Target):
    """A number. A node's value is its mean."""

    def points(self, rows: Array) -> Array:
        """The numbers themselves."""
        return np.asarray(self.y.take(rows)[None], dtype=float)

    def describe(self, rows: Array, node: Array, n_nodes: int) -> tuple[Array, Array, Array]:
        """The risk is the sum of squares."""
        (y,), origin = self.points(rows), np.zeros(n_nodes)
        # Measured from one of its own values, a constant node has a risk of exactly 0.
        origin[node] = y
        y -= origin[node]
        cases = np.bincount(node, self.weigh(rows, np.ones(len(rows))))
        mean = np.bincount(node, self.weigh(rows, y)) / cases
        risk = np.bincount(node, self.weigh(rows, (y - mean[node]) ** 2))
        return cases, (origin + mean)[:, None], risk

    def predictions(self, values: Array) -> Array:
        """The mean."""
        return values[:, 0]

    def loss(self, rows: Array, predicted: Array) -> Array:
        """The squared error."""
        return np.asarray((self.y[rows] - predicted) ** 2)


def target_of(sample: Sample, parts: Sequence[Array]) -> Target:
    """The target that suits the sample's left side."""
    return (Groups if len(sample.groups) else Numbers)(sample, parts)
