"""Kernels, and the rows at which they are centred."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from formda.plugin import Array

Name = Literal["rbf", "laplacian", "poly", "linear"]


@dataclass(frozen=True)
class Kernel:
    """A kernel. Its width is in the units of the rows."""

    name: str
    width: float
    degree: int

    def __call__(self, x: Array, landmarks: Array) -> Array:
        """The kernel of each row with each landmark."""
        if self.name in {"linear", "poly"}:
            return self._of_products(x @ landmarks.T)
        if self.name == "rbf":
            exponents = squared_distances(x, landmarks)
            exponents /= -2 * self.width**2
        else:
            from scipy.spatial.distance import cdist

            exponents = cdist(x, landmarks) / -self.width  # a root needs exact small distances
        # Subnormal numbers would slow every later product.
        return np.asarray(np.exp(exponents.clip(-100, 0, out=exponents), out=exponents))

    def diagonal(self, x: Array) -> Array:
        """The kernel of each row with itself."""
        if self.name in {"linear", "poly"}:
            return self._of_products((x**2).sum(axis=1))
        return np.ones(len(x))

    def _of_products(self, products: Array) -> Array:
        scaled = products / self.width**2
        return scaled if self.name == "linear" else (1 + scaled) ** self.degree


def squared_distances(x: Array, landmarks: Array) -> Array:
    """From each row to each landmark, by one matrix product."""
    squares: Array = x @ (-2 * landmarks.T)
    squares += (x**2).sum(axis=1, keepdims=True)
    squares += (landmarks**2).sum(axis=1)
    return squares


def distinct_rows(x: Array, seed: int) -> Array:
    """Their positions, shuffled in a way that the order and repeats of rows do not change."""
    rng = np.random.default_rng(seed)
    # Sums row by row, since a matrix product may round equal rows differently.
    firsts = np.unique((x * rng.standard_normal(x.shape[1])).sum(axis=1), return_index=True)[1]
    return np.asarray(rng.permutation(firsts))
