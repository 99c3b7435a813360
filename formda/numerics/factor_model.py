"""A normal factor model of incomplete columns, to predict what a row lacks from what it has."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from formda.numerics.arrays import Array
from formda.numerics.moments import observed_moments

MAX_FACTORS = 12
ITERATIONS = 12
# Each column keeps at least this share of its variance as noise.
MIN_NOISE = 1e-3


@dataclass(frozen=True, eq=False)
class FactorModel:
    """x = center + scale × (loadings f + e), with f standard normal and e of variance `noise`.

    Points are columns. Its cost grows with p and not with p³, so it serves wide data too.

    References
    ----------
    Rubin, D. B., & Thayer, D. T. (1982). EM algorithms for ML factor analysis. *Psychometrika*,
    47, 69–76.
    """

    center: Array
    scale: Array
    loadings: Array  # (p, k)
    noise: Array

    @staticmethod
    def fit(x: Array, w: Array) -> FactorModel:
        """By EM from the principal components."""
        center, variances = observed_moments(x, w)
        scale = np.sqrt(np.where(variances > 0, variances, 1))
        z, seen = np.nan_to_num((x - center[:, None]) / scale[:, None]), 1.0 * ~np.isnan(x)
        k = max(min(math.ceil(len(x) / 2), MAX_FACTORS, int(w.sum() / 5), x.shape[1]), 1)
        loadings = _components(z * np.sqrt(w / w.sum()), k)
        means, noise = np.zeros(len(x)), np.maximum(1 - (loadings**2).sum(axis=1), 0.1)
        weights, weighted, sizes = seen * w, z * w, np.maximum(seen @ w, 1e-9)
        for _ in range(ITERATIONS):
            factors, spreads = _factors((z - means[:, None]) * seen, seen, loadings, noise)
            factors = np.column_stack([factors, np.ones(len(w))])
            products = factors[:, :, None] * factors[:, None, :]
            products[:, :k, :k] += spreads
            normal = (weights @ products.reshape(len(w), -1)).reshape(-1, k + 1, k + 1)
            # A prior on the loadings keeps a column with few values from being fitted exactly.
            normal += noise[:, None, None] * k * np.diag([1.0] * k + [1e-9])
            right = weighted @ factors
            solved = np.linalg.solve(normal, right[:, :, None])[:, :, 0]
            loadings, means = solved[:, :k], solved[:, k]
            noise = np.maximum(1 - (solved * right).sum(axis=1) / sizes, MIN_NOISE)
        return FactorModel(center + scale * means, scale, loadings, noise)

    def fill(self, x: Array) -> Array:
        """Points with each missing value replaced by its expectation, given the others."""
        center, scale, seen = self.center[:, None], self.scale[:, None], ~np.isnan(x)
        z = np.where(seen, (x - center) / scale, 0)
        factors = _factors(z, seen.astype(float), self.loadings, self.noise)[0]
        return np.where(seen, x, center + scale * (self.loadings @ factors.T))

    def select(self, kept: Array) -> FactorModel:
        """The model of some of the columns."""
        return FactorModel(
            self.center[kept], self.scale[kept], self.loadings[kept], self.noise[kept]
        )


def _components(root: Array, k: int) -> Array:
    """The first principal axes, each as long as its sd, from the smaller of the two products."""
    if len(root) > root.shape[1]:
        return np.asarray(root @ np.linalg.eigh(root.T @ root)[1][:, -k:])
    values, vectors = np.linalg.eigh(root @ root.T)
    return np.asarray(vectors[:, -k:] * np.sqrt(abs(values[-k:])))


def _factors(z: Array, seen: Array, loadings: Array, noise: Array) -> tuple[Array, Array]:
    """The mean and covariance of each point's factors, given its values; z is 0 in the gaps."""
    (p, k), precise = loadings.shape, loadings / noise[:, None]
    information = seen.T @ (precise[:, :, None] * loadings[:, None, :]).reshape(p, k * k)
    spreads = np.linalg.inv(information.reshape(-1, k, k) + np.eye(k))
    return np.einsum("iab,ib->ia", spreads, z.T @ precise), spreads
