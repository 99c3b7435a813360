"""From dissimilarities to a fitted map."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from formda.plugin import Array, FormdaError, classical_scaling
from formda_mds.disparities import Regression, regression
from formda_mds.pairs import Dissimilarities, bridge_gaps, condense, distances, dot, first_twins
from formda_mds.placement import LeastStress, Projection, Triangulation
from formda_mds.settings import Settings
from formda_mds.smacof import Descent, IndividualStress, Stress, descend, together

# A dimension with less than this share of the first one's spread is what rounding left of none.
EMPTY = 1e-6


@dataclass(frozen=True, eq=False)
class Map:
    """A fitted map.

    Attributes
    ----------
    points : array (n, n_dims)
    transform : callable
        The places of new rows.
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
    transform: Callable[[Array], Array]
    eigenvalues: Array | None = None
    descent: Descent | None = None
    weights: Array | None = None
    guide: Map | None = None

    def without_data(self) -> Map:
        """Only a projection can do without the training rows."""
        if not isinstance(self.transform, Projection):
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
    if fitted.eigenvalues is not None and isinstance(fitted.transform, Projection):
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
    classical = classical_scaling(
        bridge_gaps(square) if data.n_missing else square, settings.n_dims
    )
    del square
    _require_spread(classical[0])
    loss = (IndividualStress if settings.individual else Stress)(regressions, twins)
    starts = (together(points, twins) for points in _starts(classical[0], settings))
    if settings.individual:
        starts = (_with_stretches(points, regressions) for points in starts)
    best = min((descend(loss, start, settings) for start in starts), key=lambda d: d.history[-1])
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
    unit = np.sqrt(dot(average.delta, average.delta) / dot(e, e))
    knots, targets = average.curve(e * (unit * dot(d, d) / dot(e, e)))
    if knots[0] > 0:
        knots, targets = np.append(0, knots), np.append(0, targets)
    points = points[twins] * unit
    place = LeastStress(data.objects.take(np.arange(len(points))), points, knots, targets)
    return Map(settings, points, place, None, best, weights)


def _require_spread(points: Array) -> None:
    if not points.any():
        raise FormdaError("Every dissimilarity is 0, so there is nothing to map.")


def _starts(classical: Array, settings: Settings) -> Iterator[Array]:
    yield classical / classical.std()
    rng = np.random.default_rng(settings.seed)
    for _ in range(settings.n_init - 1):
        points = rng.standard_normal(classical.shape)
        yield points - points.mean(axis=0)


def _with_stretches(points: Array, regressions: list[Regression]) -> Array:
    """Turn a start to the axes along which the subjects differ most, and add their stretches.

    Each subject's squared dissimilarities are regressed on the products of the whitened
    coordinates' differences. Under the model these quadratic forms share their eigenvectors.
    """
    n, n_dims = points.shape
    white, spreads, _ = np.linalg.svd(points, full_matrices=False)
    white = white[:, spreads > EMPTY * spreads[0]]
    rank, (i, j) = white.shape[1], np.triu_indices(n, 1)
    forms = []
    for each in regressions:
        steps = white[i[each.known]] - white[j[each.known]]
        products = (steps[:, :, None] * steps[:, None]).reshape(len(steps), -1)
        form = np.linalg.lstsq(products.T @ products, products.T @ each.delta**2)[0]
        forms.append(form / (np.linalg.norm(form) or 1))
    mean = np.mean(forms, axis=0)
    values, vectors = np.linalg.eigh(mean.reshape(rank, rank))
    root = vectors * np.sqrt(np.maximum(values, 1e-4 * abs(values).max()))
    contrast = np.linalg.svd(forms - mean, full_matrices=False)[2][0].reshape(rank, rank)
    inverse = np.linalg.inv(root)
    turned = np.zeros((n, n_dims))
    turned[:, :rank] = white @ root @ np.linalg.eigh(inverse @ contrast @ inverse.T)[1]
    # With points and stretches of equal length, L-BFGS may treat them as one vector.
    turned *= np.sqrt(len(regressions) * rank) / np.linalg.norm(turned)
    return np.vstack([turned, np.ones((len(regressions), n_dims))])


def _group_space(
    stacked: Array, regressions: list[Regression], settings: Settings
) -> tuple[Array, Array]:
    """The points, widest dimension first, and weights that average 1 on each dimension."""
    points, stretches = np.split(stacked, [-len(regressions)])
    weights = stretches**2
    for own, each in zip(weights, regressions, strict=True):
        e = each(distances(points * np.sqrt(own))[each.known])
        # Only ratio scaling knows the size of a subject's dissimilarities.
        size = dot(each.delta, each.delta) if settings.scaling == "ratio" else len(e)
        own *= size / dot(e, e)
    means = weights.mean(axis=0)
    weights = np.divide(weights, means, np.ones(weights.shape), where=means > 0)
    points = (points - points.mean(axis=0)) * np.sqrt(means)
    order = np.argsort(-points.std(axis=0))
    return (points * _signs(points))[:, order], weights[:, order]


def _principal_axes(x: Array, n_dims: int) -> tuple[Array, Array, Array]:
    """The centre, the leading axes (p, n_dims), and the sums of squares along all axes."""
    center = x.mean(axis=0)
    centred = x - center
    _, spreads, vectors = np.linalg.svd(np.linalg.qr(centred, mode="r"), full_matrices=False)
    rank = min(n_dims, (spreads > EMPTY * spreads[0]).sum())
    axes = np.zeros((x.shape[1], n_dims))
    axes[:, :rank] = vectors[:rank].T
    return center, axes * _signs(centred @ axes), spreads**2


def _signs(points: Array) -> Array:
    """What puts each axis's furthest point on the positive side, as in classical scaling."""
    return np.where(points.max(axis=0) >= -points.min(axis=0), 1, -1)
