"""Normal populations: distances and densities. Points are columns, and so are the answers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle

import numpy as np

from formda.errors import FormdaError
from formda.numerics.arrays import Array
from formda.numerics.decisions import log, posterior
from formda.numerics.moments import Moments, spectrum
from formda.numerics.rank import TOLERANCE
from formda.numerics.whitening import Whitener

MAX_QUADRATIC = 200


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Groups with means (g, p) and either one common covariance or one each.

    A point with NaN is judged by the marginal distribution of the values that it has.

    Examples
    --------
    >>> groups = Gaussians(np.array([[0.0], [3]]), (Whitener.identity(1),))
    >>> np.diff(groups.log_densities(np.array([[1.0]])), axis=0)
    array([[-1.5]])
    """

    means: Array
    whiteners: tuple[Whitener, ...]

    @property
    def pooled(self) -> bool:
        """Whether the groups share a covariance."""
        return len(self.whiteners) == 1

    @cached_property
    def _origin(self) -> Array:
        return np.asarray(self.means.mean(axis=0)[:, None])

    @cached_property
    def _white_means(self) -> Array:
        return self.whiteners[0].whiten(self.means.T - self._origin)

    @cached_property
    def _slopes(self) -> Array:
        return np.ascontiguousarray(self.whiteners[0].coefficients(self._white_means).T)

    @cached_property
    def log_dets(self) -> Array:
        """The log determinant of each covariance, as a column."""
        return np.array([[whitener.log_det] for whitener in self.whiteners])

    @cached_property
    def separations(self) -> Array:
        """Squared distances between the means under the common covariance, (g, g)."""
        white = self._white_means
        return np.array([squared_lengths(white - mean[:, None]) for mean in white.T])

    def distances_to(self, y: Array, x: Array) -> Array:
        """From each point to the mean of its own group, under the common covariance."""
        deviations, whitener = x - self.means.T.take(y, axis=1), self.whiteners[0]
        filled = whitener.completed(deviations)[0] if _has_gaps(x) else deviations
        return squared_lengths(whitener.whiten(filled))

    def separations_from(self, y: Array, x: Array) -> Array:
        """From the mean of each point's group to every mean, in the values that the point has."""
        if not _has_gaps(x):
            return self.separations.take(y, axis=1)
        return self.measure(self.means[y].T + 0 * x)[0]

    def measure(self, x: Array) -> tuple[Array, Array]:
        """Squared Mahalanobis distances, (g, points), and the log determinants for them."""
        if not _has_gaps(x):
            return self._distances(x), self.log_dets
        found = [(squared_lengths(w.whiten(d)), log_dets) for w, d, log_dets in self._completed(x)]
        squared, log_dets = map(np.array, zip(*found, strict=True))
        return squared, log_dets

    def expected(self, x: Array, priors: Array) -> Array:
        """The points with the expected value in each gap, over the groups that they may be in."""
        if not _has_gaps(x):
            return x
        parts = zip(posterior(self.log_densities(x), priors), self._completed(x), strict=True)
        shares = [(chance, chance * deviations) for chance, (_, deviations, _) in parts]
        chances, deviations = map(np.array, zip(*shares, strict=True))
        return np.asarray(self.means.T @ chances + deviations.sum(axis=0))

    def _completed(self, x: Array) -> Iterator[tuple[Whitener, Array, Array]]:
        for whitener, mean in zip(cycle(self.whiteners), self.means, strict=False):
            yield whitener, *whitener.completed(x - mean[:, None])

    def _distances(self, x: Array) -> Array:
        if not self.pooled:
            pairs = zip(self.whiteners, self.means, strict=True)
            return np.array([squared_lengths(w.whiten(x - mean[:, None])) for w, mean in pairs])
        z = self.whiteners[0].whiten(x - self._origin)
        distances: Array = (-2 * self._white_means.T) @ z
        distances += squared_lengths(z)
        distances += squared_lengths(self._white_means)[:, None]
        return np.maximum(distances, 0, out=distances)

    def log_densities(self, x: Array) -> Array:
        """Log densities, (g, points), up to a term that all groups share."""
        if not self.pooled or _has_gaps(x):
            return np.asarray(-0.5 * np.add(*self.measure(x)))
        linear: Array = self._slopes @ (x - self._origin)
        linear -= 0.5 * squared_lengths(self._white_means)[:, None]
        return linear

    def polynomials(self, origin: Array, axes: Array | None = None, dets: bool = True) -> Array:
        """The log densities at ``origin + axes @ u`` as polynomials in u, a column for each group.

        The rows are the constant, the slopes and, unless the covariance is common, the products
        u_i u_k for i ≤ k. Without `dets` they are minus half the squared distances.
        """
        means = self.means - origin
        if self.pooled:
            slopes = self.whiteners[0].coefficients(self.whiteners[0].whiten(means.T))
            constants = -(means.T * slopes).sum(axis=0) / 2
            return np.vstack([constants, slopes if axes is None else axes.T @ slopes])
        p = len(origin) if axes is None else axes.shape[1]
        if p > MAX_QUADRATIC:
            raise FormdaError(
                f"A quadratic rule of {p:,} predictors has {p * (p + 1) // 2:,} products, too many "
                f"to write out; the limit is {MAX_QUADRATIC} predictors."
            )
        (i, k), columns = np.triu_indices(p), []
        for mean, whitener in zip(means, self.whiteners, strict=True):
            root = whitener.whiten(np.eye(p) if axes is None else axes)
            white = whitener.whiten(mean[:, None])[:, 0]
            products = -(root.T @ root)[i, k] / np.where(i == k, 2, 1)
            constant = -(white @ white + (whitener.log_det if dets else 0)) / 2
            columns.append([constant, *white @ root, *products])
        return np.transpose(columns)


def _has_gaps(x: Array) -> bool:
    return bool(np.isnan(x.sum()))


def squared_lengths(z: Array) -> Array:
    """The sum of squares of each column."""
    return np.asarray(np.einsum("ij,ij->j", z, z))


@dataclass(frozen=True, eq=False)
class LinearClassifier:
    """Plain LDA on features that a method has made, such as fitted values or map points.

    Features that add nothing are ignored, and perfect separation is allowed.

    Examples
    --------
    >>> x, y = np.array([[0.0], [2], [4], [6]]), np.array([0, 0, 1, 1])
    >>> LinearClassifier.fit(x, y, np.array([0.5, 0.5])).predict_proba(np.array([[3.0]]))
    array([[0.5, 0.5]])
    """

    projection: Array
    gaussians: Gaussians
    priors: Array

    @staticmethod
    def fit(x: Array, y: Array, priors: Array, weights: Array | None = None) -> LinearClassifier:
        """Fit to rows x in groups numbered from 0."""
        moments = Moments.of(x, y, weights)
        sd, values, vectors = spectrum(moments.total)
        kept, varies = values > TOLERANCE, sd > 1e-10 * sd.max()
        projection = (
            (varies / np.where(varies, sd, 1))[:, None] * vectors[:, kept] / np.sqrt(values[kept])
        )
        white = moments.project(projection)
        within = white.within + TOLERANCE * np.eye(kept.sum())
        pooled = Whitener(*spectrum(within / max(white.df, 1)))
        return LinearClassifier(projection, Gaussians(white.means, (pooled,)), priors)

    def predict_proba(self, x: Array) -> Array:
        """Posteriors, a row for each row of x."""
        return posterior(self.gaussians.log_densities((x @ self.projection).T), self.priors).T

    def polynomials(self, origin: Array) -> Array:
        """Each group's log posterior, as a column: an intercept and slopes on ``x - origin``."""
        functions = self.gaussians.polynomials(origin @ self.projection, self.projection.T)
        functions[0] += log(self.priors)
        return functions
