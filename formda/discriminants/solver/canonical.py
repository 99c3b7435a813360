"""Fisher's canonical functions."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from formda.numerics.arrays import Array
from formda.numerics.whitening import Whitener


@dataclass(frozen=True, eq=False)
class Canonical:
    """Eigenvalues (s,) and coefficients (p, s). Leading axes, if any, stack several analyses."""

    eigenvalues: Array
    coefficients: Array
    origin: Array  # the overall mean, whose scores are 0
    sd: Array  # pooled

    @staticmethod
    def of(counts: Array, means: Array, pooled: Whitener) -> Canonical:
        """Solve B v = λ W v with v′S v = 1, by the SVD of the whitened, weighted means."""
        g, p = means.shape[-2:]
        n = counts.sum(axis=-1, keepdims=True)
        origin = (counts[..., None, :] @ means)[..., 0, :] / n
        spread = np.sqrt(counts)[..., None] * (means - origin[..., None, :])
        directions, singular, _ = np.linalg.svd(pooled.whiten(spread.mT), full_matrices=False)
        s = min(p, g - 1)
        coefficients = pooled.coefficients(directions[..., :s])
        # The sign: standardized coefficients sum to a positive number; the first breaks a tie.
        standardized = coefficients * pooled.sd[..., None]
        total = standardized.sum(axis=-2) + 1e-9 * standardized[..., :1, :].sum(axis=-2)
        return Canonical(singular[..., :s] ** 2 / (n - g), coefficients, origin, pooled.sd).turned(
            total
        )

    def turned(self, signs: Array) -> Canonical:
        """With the functions reversed where `signs` is negative."""
        return replace(
            self, coefficients=self.coefficients * np.where(signs < 0, -1, 1)[..., None, :]
        )

    @property
    def correlations(self) -> Array:
        """Canonical correlations, √(λ / (1 + λ))."""
        return np.asarray(np.sqrt(self.eigenvalues / (1 + self.eigenvalues)))

    @property
    def standardized(self) -> Array:
        """Coefficients times pooled sds."""
        return np.asarray(self.coefficients * self.sd[..., None])

    @property
    def params(self) -> Array:
        """The intercepts, then the coefficients."""
        intercepts = -self.origin[..., None, :] @ self.coefficients
        return np.concatenate([intercepts, self.coefficients], axis=-2)

    def scores(self, x: Array) -> Array:
        """The scores of rows."""
        return np.asarray((x - self.origin[..., None, :]) @ self.coefficients)


def correlations_with(coefficients: Array, products: Array, squares: Array) -> Array:
    """Predictors' correlations with scores under a scatter M, from M @ coefficients and diag M."""
    variances = squares[..., None] * (coefficients * products).sum(axis=-2, keepdims=True)
    blank = np.full(products.shape, np.nan)
    return np.asarray(np.divide(products, np.sqrt(abs(variances)), blank, where=variances > 0))
