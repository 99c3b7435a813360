"""Fisher's canonical functions."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from formda.numerics.arrays import Array
from formda.numerics.varimax import varimax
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
        return Canonical(singular[..., :s] ** 2 / (n - g), coefficients, origin, pooled.sd).turned(
            _leaning(coefficients * pooled.sd[..., None])
        )

    def combined(self, basis: Array) -> Canonical:
        """Orthonormal combinations of the functions, each with its own ratio for an eigenvalue."""
        values, coefficients = self.eigenvalues @ basis**2, self.coefficients @ basis
        return replace(self, eigenvalues=values, coefficients=coefficients)

    def varimax(self, r: int | None) -> Array:
        """The basis that rotates the first r functions, with the one that separates most first."""
        basis, turn = np.eye(len(self.eigenvalues)), varimax(self.standardized[:, :r])
        turn = turn[:, np.argsort(-self.eigenvalues[:r] @ turn**2, kind="stable")]
        basis[:r, :r] = turn * np.where(_leaning(self.standardized[:, :r] @ turn) < 0, -1, 1)
        return basis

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
    def shares(self) -> Array:
        """Of the variance between groups; NaN if there is none."""
        total = self.eigenvalues.sum()
        return np.asarray(self.eigenvalues / (total if total > 1e-20 else np.nan))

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


def _leaning(standardized: Array) -> Array:
    """What a function's sign makes positive: its coefficients' sum. The first breaks a tie."""
    return np.asarray(standardized.sum(axis=-2) + 1e-9 * standardized[..., :1, :].sum(axis=-2))


def correlations_with(coefficients: Array, products: Array, squares: Array) -> Array:
    """Predictors' correlations with scores under a scatter M, from M @ coefficients and diag M."""
    variances = squares[..., None] * (coefficients * products).sum(axis=-2, keepdims=True)
    blank = np.full(products.shape, np.nan)
    return np.asarray(np.divide(products, np.sqrt(abs(variances)), blank, where=variances > 0))
