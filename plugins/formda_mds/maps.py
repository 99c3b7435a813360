"""From dissimilarities to a fitted map."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from formda.plugin import Array, FormdaError, classical_scaling, one_thread
from formda_mds.disparities import Regression, regression
from formda_mds.pairs import Dissimilarities, condense, distances, first_twins
from formda_mds.placement import Anchored, LeastStress, Projection, Triangulation
from formda_mds.settings import Settings
from formda_mds.smacof import Descent, IndividualStress, Stress, descend, together
from formda_mds.starts import EMPTY, first_guesses, shaken, with_stretches


@dataclass(frozen=True, eq=False)
class Map:
    """A fitted map.

    Attributes
    ----------
    points : array (n, n_dims)
    placement : Projection or Anchored
        How new rows get their places.
    eigenvalues : array or None
        Of classical scaling: the leading ones, or for a `Projection` all that can differ from 0.
    descent : Descent or None
        Of the other scalings.
    weights : array (subjects, n_dims) or None
    guide : Map or None
        The ratio map whose distances stood in for the pairs that classical scaling lacked.
    """

    settings: Settings
    points: Array
    placement: Projection | Anchored
    eigenvalues: Array | None = None
    descent: Descent | None = None
    weights: Array | None = None
    guide: Map | None = None

    def transform(self, x: Array) -> Array:
        """The places of rows."""
        return self.placement.transform(x)

    def without_data(self) -> Map:
        """Only a projection can do without the training rows."""
        if not isinstance(self.placement, Projection):
            raise FormdaError(
                "This map places new rows by their dissimilarities to the fitted ones, so it "
                "cannot drop them. Classical scaling of Euclidean distances can."
            )
        return replace(self, points=self.points[:0].copy())


def fit_map(data: Dissimilarities, settings: Settings) -> Map:
    """Scale the dissimilarities."""
    metric = data.objects.metric
    if settings.scaling != "classical":
        return _least_stress(data, settings)
    if metric is not None and metric.base == "euclidean":
        center, axes, values = _principal_axes(data.objects.points, settings.n_dims)
        points = (data.objects.points - center) @ axes
        return Map(settings, points, Projection(metric, center, axes), values)
    square, guide = data.consensus(), None
    if data.n_missing and np.isnan(square).any():
        guide = _least_stress(data, replace(settings, scaling="ratio"))
        square = _filled(square, guide)
    points, values = classical_scaling(square, settings.n_dims)
    _require_spread(points)
    mean_squares = np.einsum("ij,ij->i", square, square) / len(square)
    place = Triangulation(data.objects.take(np.arange(len(points))), points, mean_squares)
    return Map(settings, points, place, values, guide=guide)


def all_eigenvalues(fitted: Map, data: Dissimilarities) -> Array:
    """The n eigenvalues of a classical map, falling, with 0 for what rounding left of it."""
    if fitted.eigenvalues is not None and isinstance(fitted.placement, Projection):
        values = np.pad(fitted.eigenvalues, (0, len(fitted.points) - len(fitted.eigenvalues)))
    else:
        square = data.consensus()
        products = (square if fitted.guide is None else _filled(square, fitted.guide)) ** 2 / -2
        products -= products.mean(axis=0)
        products -= products.mean(axis=1, keepdims=True)
        values = np.linalg.eigvalsh(products)[::-1]
    return np.where(abs(values) > EMPTY**2 * values[0], values, 0)


def _filled(square: Array, guide: Map) -> Array:
    from scipy.spatial.distance import cdist

    return np.where(np.isnan(square), cdist(guide.points, guide.points), square)


def _least_stress(data: Dissimilarities, settings: Settings) -> Map:
    regressions = [regression(pairs, settings) for pairs in data.condensed()]
    square = data.consensus(equalize=True)
    twins = first_twins(square)
    guesses = first_guesses(square, settings.n_dims)
    del square
    _require_spread(guesses[0])
    loss = (IndividualStress if settings.individual else Stress)(regressions, twins)

    def prepare(points: Array) -> Array:
        points = together(points - points.mean(axis=0), twins)
        return with_stretches(points, regressions) if settings.individual else points / points.std()

    guess = min(guesses, key=lambda g: loss(prepare(g))[0]) if len(guesses) > 1 else guesses[0]
    # The steps are bound by memory, and the threads of NumPy's and SciPy's BLAS stall each other.
    import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be limited)

    with one_thread():
        descents = [descend(loss, prepare(g), settings) for g in shaken(guess, settings)]
    best = min(descents, key=lambda descent: descent.history[-1])
    if settings.individual:
        points, weights = _group_space(best.end, regressions, settings)
    else:
        center, axes, _ = _principal_axes(best.end, settings.n_dims)
        points, weights = (best.end - center) @ axes, None

    # New objects come with one dissimilarity to each fitted one, on the matrices' average scale.
    average = regressions[0]
    if len(regressions) > 1:
        average = regression(condense(data.consensus()), settings)
    d = distances(points)[average.known]
    e = average(d)
    unit = np.sqrt(np.dot(average.delta, average.delta) / np.dot(e, e))
    knots, targets = average.curve(e * (unit * np.dot(d, d) / np.dot(e, e)))
    if knots[0] > 0:
        knots, targets = np.append(0, knots), np.append(0, targets)
    points = points[twins] * unit
    place = LeastStress(data.objects.take(np.arange(len(points))), points, knots, targets)
    return Map(settings, points, place, None, best, weights)


def _require_spread(points: Array) -> None:
    if not points.any():
        raise FormdaError("Every dissimilarity is 0, so there is nothing to map.")


def _group_space(
    stacked: Array, regressions: list[Regression], settings: Settings
) -> tuple[Array, Array]:
    """The points, widest dimension first, and weights that average 1 on each dimension."""
    points, stretches = np.split(stacked, [-len(regressions)])
    weights = stretches**2
    for own, each in zip(weights, regressions, strict=True):
        e = each(distances(points * np.sqrt(own))[each.known])
        # Only ratio scaling knows the size of a subject's dissimilarities.
        size = np.dot(each.delta, each.delta) if settings.scaling == "ratio" else len(e)
        own *= size / np.dot(e, e)
    means = weights.mean(axis=0)
    weights = np.divide(weights, means, np.ones(weights.shape), where=means > 0)
    points = (points - points.mean(axis=0)) * np.sqrt(means)
    order = np.argsort(-points.std(axis=0))
    return (points * _signs(points))[:, order], weights[:, order]


def _principal_axes(x: Array, n_dims: int) -> tuple[Array, Array, Array]:
    """The centre, the leading axes (p, n_dims), and the sums of squares along all axes."""
    center = x.mean(axis=0)
    centered = x - center
    _, spreads, vectors = np.linalg.svd(np.linalg.qr(centered, mode="r"), full_matrices=False)
    rank = min(n_dims, (spreads > EMPTY * spreads[0]).sum())
    axes = np.zeros((x.shape[1], n_dims))
    axes[:, :rank] = vectors[:rank].T
    return center, axes * _signs(centered @ axes), spreads**2


def _signs(points: Array) -> Array:
    """What puts each axis's furthest point on the positive side, as in classical scaling."""
    return np.where(points.max(axis=0) >= -points.min(axis=0), 1, -1)
