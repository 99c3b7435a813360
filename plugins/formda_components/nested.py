"""Discriminant analysis of the first k components, for every k from one decomposition."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from formda.plugin import Array, Sample
from formda_components.decompositions import Decomposition

# Components that leave less than this share of some direction within the groups fit them exactly.
MIN_WITHIN = 1e-7


@dataclass(frozen=True, eq=False)
class Nested:
    """Orthogonal components. With scores of unit length, T = I and B = R′R for R = `between`.

    So W⁻¹R′ = R′(I − RR′)⁻¹, and each k needs only a g × g matrix.
    """

    center: Array
    weights: Array  # (p, k)
    lengths: Array  # the root of each score's sum of squares
    counts: Array
    sums: Array  # (g, k): of each group's scores of unit length

    @staticmethod
    def of(sample: Sample, rows: Array | None, decompose: Decomposition, most: int) -> Nested:
        """Of a fold's training rows, or of all; up to the last that leaves variance in groups."""
        part, x = (sample, sample.x) if rows is None else (sample.take(rows), sample.x[rows])
        w, counts = part.frequencies, part.counts
        center, root = w @ x / w.sum(), np.sqrt(w)[:, None]
        indicators = ((part.y[:, None] == np.arange(len(counts))) - counts / counts.sum()) * root
        x = (x - center) * root
        weights = decompose(x, indicators, min(most, *x.shape))
        scores = x @ weights
        lengths = np.linalg.norm(scores, axis=0)
        found = Nested(center, weights, lengths, counts, indicators.T @ scores / lengths)
        k = int((found.squared_correlations[:, -1] < 1 - MIN_WITHIN).sum())
        return Nested(center, weights[:, :k], lengths[:k], counts, found.sums[:, :k])

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def _roots(self) -> Array:
        return np.sqrt(np.where(self.counts > 0, self.counts, 1))

    @property
    def _products(self) -> Array:
        """RR′ for each k."""
        between = self.sums.T / self._roots
        return np.cumsum(between[:, :, None] * between[:, None, :], axis=0)

    @property
    def squared_correlations(self) -> Array:
        """The squared canonical correlations for each k, rising."""
        return np.linalg.eigvalsh(self._products)

    @property
    def separations(self) -> Array:
        """One more than the sum of the eigenvalues, for each k; log densities grow with it."""
        squares = self.squared_correlations
        return np.asarray(1 + (squares / (1 - squares)).sum(axis=1))

    @property
    def explained(self) -> Array:
        """The share of the indicators' sum of squares that each component explains."""
        total = self.counts @ (1 - self.counts / self.counts.sum())
        return np.asarray((self.sums**2).sum(axis=0) / total)

    def scores(self, x: Array) -> Array:
        """The components of rows."""
        return np.asarray((x - self.center) @ self.weights)

    def fitted(self, x: Array, sizes: Array) -> Array:
        """The centered indicators as the first k components predict them: (sizes, rows, groups)."""
        taken = np.arange(len(self)) < sizes[:, None]
        return np.asarray(self.scores(x) / self.lengths @ (taken[:, :, None] * self.sums.T))

    def log_densities(self, fitted: Array, sizes: Array) -> Array:
        """From `fitted`, up to a term that the groups share."""
        products, roots = self._products[sizes - 1], self._roots
        inverses = np.linalg.inv(np.eye(len(roots)) - products)
        offsets = np.einsum("kab,kab->ka", products, inverses)[:, None] / roots**2
        df = max(self.counts.sum() - np.count_nonzero(self.counts), 0)
        densities = df * (fitted / roots @ inverses / roots - offsets / 2)
        return np.where(self.counts > 0, densities, -np.inf)
