"""Place new objects in a fixed map, each by itself."""

from dataclasses import dataclass

import numpy as np

from formda.plugin import Array, Metric, Objects

CELLS = 100_000
MAX_STEPS = 500
TOLERANCE = 1e-6
# Any multiple under 2 of a majorizing step still lowers the error, and a longer one saves steps.
OVERSHOOT = 1.6


@dataclass(frozen=True, eq=False)
class Projection:
    """Classical scaling of Euclidean distances is a projection, which needs no training row."""

    metric: Metric
    center: Array
    axes: Array

    def transform(self, x: Array) -> Array:
        """The places of rows."""
        return np.asarray((self.metric.coordinates(x) - self.center) @ self.axes)


@dataclass(frozen=True, eq=False)
class Anchored:
    """A placement by the dissimilarities to the fitted objects."""

    objects: Objects
    points: Array

    def transform(self, x: Array) -> Array:
        """The places of rows; NaN where too few dissimilarities are known to fix one."""
        places = np.full((len(x), self.points.shape[1]), np.nan)
        size, needed = 1 + CELLS // len(self.points), self.points.any(axis=0).sum() + 1
        for start in range(0, len(x), size):
            delta = self.objects.measure(x[start : start + size])
            fixed = (~np.isnan(delta)).sum(axis=1) >= needed
            places[start : start + size][fixed] = self.place(delta[fixed])
        return places

    def place(self, delta: Array) -> Array:
        """From the dissimilarities (new, fitted)."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Triangulation(Anchored):
    """Gower's formula for adding a point to a classical map."""

    mean_squares: Array  # of each fitted object's dissimilarities

    def place(self, delta: Array) -> Array:
        """From the dissimilarities (new, fitted)."""
        return triangulate(self.points, self.mean_squares, delta)


@dataclass(frozen=True, eq=False)
class LeastStress(Anchored):
    """The place whose distances come nearest to the targets that the fitted curve gives."""

    knots: Array  # dissimilarities, rising from 0
    targets: Array

    def place(self, delta: Array) -> Array:
        """The better of two descents: from the most similar object, and from a triangulation."""
        e = np.interp(delta, self.knots, self.targets) * np.maximum(delta / self.knots[-1], 1)
        places, errors = self._descend(self.points[np.nanargmin(delta, axis=1)], e)
        # A copy of a fitted object belongs with it, even if the fit left that in a local minimum.
        new = np.flatnonzero(~(delta == 0).any(axis=1))
        start = triangulate(self.points, (self.points**2).sum(axis=1), e[new])
        others, other_errors = self._descend(start, e[new])
        better = other_errors < errors[new]
        places[new[better]] = others[better]
        return places

    def _descend(self, places: Array, e: Array) -> tuple[Array, Array]:
        """Majorize. Each row stops by its own test, so its batch makes no difference."""
        from scipy.spatial.distance import cdist

        known, e = ~np.isnan(e), np.nan_to_num(e)
        counts = known.sum(axis=1, keepdims=True)
        centers, slack = known @ self.points / counts, TOLERANCE * self.points.std()
        rows = np.arange(len(places))
        for _ in range(MAX_STEPS):
            if not len(rows):
                break
            here = places[rows]
            d = cdist(here, self.points)
            ratios = np.divide(e[rows], np.maximum(d, slack, out=d), out=d)
            push = ratios.sum(axis=1, keepdims=True) * here - ratios @ self.points
            steps = centers[rows] + push / counts[rows] - here
            places[rows] = here + OVERSHOOT * steps
            rows = rows[abs(steps).max(axis=1) > slack]
        return places, (known * (cdist(places, self.points) - e) ** 2).sum(axis=1)


def triangulate(points: Array, squares: Array, delta: Array) -> Array:
    """Solve δ²_j = squares_j − 2 x_j·y + constant for y, by least squares over the known j."""

    def solve(anchors: Array, products: Array) -> Array:
        centered = products - products.mean(axis=-1, keepdims=True)
        return np.asarray(centered @ np.linalg.pinv(anchors - anchors.mean(axis=0), 1e-9).T)

    products = (squares - delta**2) / 2
    places = solve(points, products)
    for i in np.flatnonzero(np.isnan(places[:, 0])):
        known = ~np.isnan(delta[i])
        places[i] = solve(points[known], products[i, known])
    return places
