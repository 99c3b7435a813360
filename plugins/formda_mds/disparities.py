"""Disparities: the values nearest to a map's distances that the dissimilarities allow."""

import numpy as np

from formda.plugin import Array
from formda_mds.settings import Settings

# Dissimilarities that differ by less than this share are ties that rounding has split.
ROUNDING = 1e-12
MAX_KNOTS = 1000


class Regression:
    """Of distances on the known dissimilarities of one matrix. This base takes them as they are.

    Attributes
    ----------
    known : array or slice
        Which pairs have a dissimilarity.
    delta : array
        Those dissimilarities.
    """

    def __init__(self, pairs: Array) -> None:
        gaps = np.isnan(pairs)
        self.known: Array | slice = np.flatnonzero(~gaps) if gaps.any() else slice(None)
        self.delta, self._n_pairs = pairs[self.known], len(pairs)

    def __call__(self, d: Array) -> Array:
        """The disparities for the distances of the known pairs, as a new array."""
        return self.delta.copy()

    def spread(self, values: Array) -> Array:
        """Values of the known pairs among all pairs, with 0 for the others."""
        if len(values) == self._n_pairs:
            return values
        spread = np.zeros(self._n_pairs)
        spread[self.known] = values
        return spread

    def curve(self, e: Array) -> tuple[Array, Array]:
        """Rising dissimilarities and their disparities, between which the fit is a line."""
        ends = list(dict.fromkeys([self.delta.argmin(), self.delta.argmax()]))
        return self.delta[ends], e[ends]


class Ratio(Regression):
    """e = b δ."""

    def __init__(self, pairs: Array) -> None:
        super().__init__(pairs)
        self._size = np.dot(self.delta, self.delta)

    def __call__(self, d: Array) -> Array:
        """The least-squares line through 0."""
        return np.asarray(self.delta * (np.dot(self.delta, d) / self._size))


class Interval(Regression):
    """e = a + b (δ − least δ), with neither a nor b negative, so that no disparity is."""

    def __init__(self, pairs: Array) -> None:
        super().__init__(pairs)
        self._excess = self.delta - self.delta.min()
        self._mean, self._size = self._excess.mean(), np.dot(self._excess, self._excess)

    def __call__(self, d: Array) -> Array:
        """The least-squares line, or the best on the bound that it would cross."""
        n, mean, product = len(d), d.mean(), np.dot(self._excess, d)
        spread = self._size - n * self._mean**2
        slope = max(product - n * mean * self._mean, 0) / spread if spread else 0.0
        if mean < slope * self._mean:
            return np.asarray(self._excess * (product / self._size))
        return np.asarray(self._excess * slope + (mean - slope * self._mean))


class Ordinal(Regression):
    """e never falls as δ rises (Kruskal)."""

    def __init__(self, pairs: Array, ties: str) -> None:
        super().__init__(pairs)
        self._order, self._untie = np.argsort(self.delta), ties == "primary"
        ordered = self.delta[self._order]
        opens = np.append(True, np.diff(ordered) > ROUNDING * ordered[1:])
        self._starts = np.flatnonzero(opens)
        self._sizes = np.diff(self._starts, append=len(opens))
        self._tied = np.flatnonzero(np.repeat(self._sizes > 1, self._sizes))
        self._tie_numbers = np.cumsum(opens[self._tied], dtype=float)

    def __call__(self, d: Array) -> Array:
        """The isotonic regression, with tied pairs in the order of their distances, or pooled."""
        from scipy.optimize import isotonic_regression

        order, e = self._order, np.empty(len(d))
        if self._untie:
            tied = order[self._tied]
            within = d[tied]
            within /= 2 * within.max(initial=0) or 1
            order[self._tied] = tied[np.argsort(within + self._tie_numbers)]
            e[order] = isotonic_regression(d[order]).x
        else:
            pooled = isotonic_regression(self._means(d), weights=self._sizes).x
            e[order] = np.repeat(pooled, self._sizes)
        return e

    def curve(self, e: Array) -> tuple[Array, Array]:
        """The mean disparity of each distinct dissimilarity, or of evenly spaced ones of many."""
        kept = np.unique(np.linspace(0, len(self._starts) - 1, MAX_KNOTS).round().astype(int))
        return self.delta[self._order[self._starts[kept]]], self._means(e)[kept]

    def _means(self, values: Array) -> Array:
        return np.asarray(np.add.reduceat(values[self._order], self._starts) / self._sizes)


def regression(pairs: Array, settings: Settings) -> Regression:
    """The regression that belongs to the scaling."""
    if settings.scaling == "ordinal":
        return Ordinal(pairs, settings.ties)
    return {"classical": Regression, "ratio": Ratio, "interval": Interval}[settings.scaling](pairs)
