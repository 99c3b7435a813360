"""A covariance matrix in the form that distances need, with optional shrinkage."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from formda.numerics.arrays import Array, check_size
from formda.numerics.gaps import fill, patterns_of


@dataclass(frozen=True, eq=False)
class Whitener:
    """Σ = D ((1 − s) R + s I) D, from the sds D and the eigenpairs of the correlations R.

    Points are columns. With fewer eigenpairs than columns the other eigenvalues of R are 0.
    Leading axes, if any, stack several matrices.

    Examples
    --------
    >>> from formda.plugin import Moments
    >>> moments = Moments.of(np.array([[0.0], [4], [8]]), np.zeros(3, dtype=int))
    >>> Whitener(*moments.spectrum(np.array([1 / moments.df]))).whiten(np.array([[8.0]]))
    array([[2.]])
    """

    sd: Array
    values: Array
    vectors: Array
    shrinkage: float = 0.0

    @staticmethod
    def identity(p: int) -> Whitener:
        """The whitener that changes nothing."""
        return Whitener(np.ones(p), np.ones(p), np.eye(p))

    @property
    def _shrunk(self) -> Array:
        return (1 - self.shrinkage) * self.values + self.shrinkage

    @property
    def _unspanned(self) -> int:
        return int(self.sd.shape[-1] - self.values.shape[-1])

    @cached_property
    def log_det(self) -> float:
        """The natural logarithm of |Σ|."""
        rest = self._unspanned * np.log(self.shrinkage) if self._unspanned else 0
        return float(2 * np.log(self.sd).sum() + np.log(self._shrunk).sum() + rest)

    @property
    def tolerances(self) -> Array:
        """The share of each column's variance that the others do not explain, before shrinkage."""
        return np.asarray(1 / (self.vectors**2 @ (1 / self.values)))

    @cached_property
    def _matrix(self) -> Array:
        scaled = self.vectors / np.sqrt(self._shrunk)[..., None, :]
        return np.asarray(scaled @ self.vectors.mT / self.sd[..., None, :])

    def whiten(self, x: Array) -> Array:
        """A x, where A′A is the inverse of Σ: lengths become Mahalanobis distances."""
        if self._unspanned:
            return self._power(x / self.sd[:, None], -0.5)
        return np.asarray(self._matrix @ x)

    def completed(self, deviations: Array) -> tuple[Array, Array]:
        """Deviations from the mean with expected values for NaN; each one's log determinant.

        That is of the covariance of the values that it had, whose distance it keeps.
        """
        missing, p = np.isnan(deviations.T), len(self.sd)
        check_size(3 * p * p, f"Leaving gaps out of {p:,} predictors", "Fit with missing='keep'.")
        z = np.where(missing, 0, deviations.T / self.sd)
        of_gaps = fill(z, self._precision, patterns_of(missing))[0]
        return (z * self.sd).T, self.log_det - of_gaps - 2 * missing @ np.log(self.sd)

    @cached_property
    def _precision(self) -> Array:
        """The inverse of the shrunk correlations."""
        return self._power(np.eye(len(self.sd)), -1)

    def coefficients(self, directions: Array) -> Array:
        """A′ v: the weights on x that give its whitened coordinate along each direction v."""
        if self._unspanned:
            return np.asarray(self._power(directions, -0.5) / self.sd[:, None])
        return np.asarray(self._matrix.mT @ directions)

    def color(self, z: Array) -> Array:
        """Undo `whiten`, which turns standard normal draws into draws with covariance Σ."""
        return np.asarray(self.sd[:, None] * self._power(z, 0.5))

    def _power(self, z: Array, exponent: float) -> Array:
        floor = self.shrinkage**exponent if self._unspanned else 0.0
        gains = self._shrunk**exponent - floor
        return np.asarray(floor * z + self.vectors @ (gains[:, None] * (self.vectors.T @ z)))


def ledoit_wolf(values: Array, p: int, n: float, fourth_moment: float) -> float:
    """Ledoit and Wolf's shrinkage for a correlation matrix with these eigenvalues.

    `fourth_moment` is the mean of ‖z‖⁴ over the n rows z, scaled to a mean square of 1.

    Examples
    --------
    >>> ledoit_wolf(np.array([1.5, 0.5]), p=2, n=20, fourth_moment=8.5)
    0.6
    """
    squared_norm = float((values**2).sum())
    distance = squared_norm - p
    noise = (fourth_moment - squared_norm) / n
    return float(np.clip(noise / distance, 0, 1)) if distance > 1e-12 else 1.0
