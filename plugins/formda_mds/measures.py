"""How well a map fits."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from formda.plugin import Array
from formda_mds.disparities import Regression, regression
from formda_mds.maps import Map
from formda_mds.pairs import Dissimilarities, distances, multiply

NAMES = ["stress", "sstress", "rsq"]


@dataclass(frozen=True, eq=False)
class Measures:
    """The measures in `NAMES`, overall and by matrix; and each point's stress and share of it."""

    overall: Array
    by_matrix: Array
    by_point: Array


def fitted_pairs(fitted: Map, data: Dissimilarities) -> Iterator[tuple[Regression, Array, Array]]:
    """For each matrix, its regression and the distances and disparities of its known pairs."""
    for k, pairs in enumerate(data.condensed()):
        each = regression(pairs, fitted.settings)
        stretch = 1 if fitted.weights is None else np.sqrt(fitted.weights[k])
        d = distances(fitted.points * stretch)[each.known]
        yield each, d, each(d)


def measure(fitted: Map, data: Dissimilarities) -> Measures:
    """Go through the pairs once."""
    n = len(fitted.points)
    sums, by_point = [], np.zeros((2, n))
    for each, d, e in fitted_pairs(fitted, data):
        # A subject counts the same whatever the size of its weights; 1 also keeps d⁴ in range.
        unit = np.sqrt(np.dot(d, d) / len(d)) if fitted.weights is not None else fitted.points.std()
        d /= unit
        e /= unit
        sums.append(_sums(d, e))
        for total, values in zip(by_point, (d - e, d), strict=True):
            total += multiply(each.spread(values * values), np.ones((n, 1)))[:, 0]
    errors, sizes = by_point
    with np.errstate(invalid="ignore", divide="ignore"):
        return Measures(
            _measures(np.sum(sums, axis=0)),
            _measures(np.transpose(sums)).T,
            np.column_stack([np.sqrt(errors / sizes), errors / errors.sum()]),
        )


def _sums(d: Array, e: Array) -> list[float]:
    def square_sum(values: Array) -> float:
        return float(values @ values)

    errors = [square_sum(d - e), square_sum(d * d - e * e), square_sum(e * e)]
    return [*errors, len(d), d.sum(), e.sum(), np.dot(d, d), np.dot(e, e), np.dot(d, e)]


def _measures(sums: Array) -> Array:
    """√(Σ(d − e)²/Σd²), √(Σ(d² − e²)²/Σe⁴) and corr(d, e)², which is NaN if either is constant."""
    error, square_error, e4, n, d, e, dd, ee, de = sums
    d_spread, e_spread = dd - d * d / n, ee - e * e / n
    varies = (d_spread > 1e-12 * dd) & (e_spread > 1e-12 * ee)
    rsq = np.where(varies, np.minimum((de - d * e / n) ** 2 / (d_spread * e_spread), 1), np.nan)
    return np.array([np.sqrt(error / dd), np.sqrt(square_error / e4), rsq])
