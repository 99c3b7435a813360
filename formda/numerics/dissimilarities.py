"""Dissimilarities between rows, under a metric learned on the training rows."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from formda.checks import check_choice, is_word
from formda.errors import FormdaError
from formda.numerics.arrays import Array
from formda.numerics.moments import Moments
from formda.numerics.rank import TOLERANCE

# Each is one of SciPy's metrics on coordinates that are made here.
METRICS = {
    "euclidean": "euclidean",
    "gower": "cityblock",
    "manhattan": "cityblock",
    "mahalanobis": "euclidean",
    "seuclidean": "euclidean",
    **{name: name for name in ("cityblock", "chebyshev", "sqeuclidean", "cosine", "correlation")},
    **{name: name for name in ("canberra", "braycurtis", "hamming", "jaccard")},
}
# A user's function may keep state between its lines, so threads take turns at it.
_users_turn = threading.RLock()
# Those that a sentence does not call "<Name> distance".
_TITLES = {
    "gower": "Gower's coefficient",
    "cityblock": "Manhattan distance",
    "sqeuclidean": "squared Euclidean distance",
    "seuclidean": "standardized Euclidean distance",
    "braycurtis": "the Bray–Curtis index",
    **{name: f"{name} distance" for name in ("cosine", "correlation")},
}
# These treat 0 as absence, so centring the columns would change their meaning.
OF_AMOUNTS = ("canberra", "braycurtis", "jaccard")
# Under these, a column that is the same in every row changes no dissimilarity.
IGNORE_CONSTANTS = (
    *("euclidean", "sqeuclidean", "seuclidean", "mahalanobis"),
    *("manhattan", "cityblock", "chebyshev"),
)
# What every column is in a row that has no dissimilarity, and its test on (columns, rows).
UNDEFINED_FOR: dict[str, tuple[str, Callable[[Array], Any]]] = {
    "braycurtis": ("0", lambda x: ~x.any(axis=0)),
    "cosine": ("0", lambda x: ~x.any(axis=0)),
    "correlation": ("the same", lambda x: np.ptp(x, axis=0) == 0),
}
# So many pairs at a time stay in the processor's cache while the columns are added up.
CACHED = 2**15


@dataclass(frozen=True, eq=False)
class Metric:
    """A dissimilarity: SciPy's metric `base` between the `coordinates` of two rows.

    Examples
    --------
    >>> x = np.array([[0.0, 0], [5, 1], [10, 1]])  # a number, and a factor of two levels
    >>> gower = Metric.learn("auto", x, [0, 2])
    >>> gower.name, gower.between(gower.coordinates(x[:1]), gower.coordinates(x)).tolist()
    ('gower', [[0.0, 0.75, 1.0]])
    """

    name: str
    base: Any
    levels: tuple[int, ...]  # of each column that is a nominal factor, and else 0
    scaling: Array | None = None  # a multiplier for each coordinate, or a matrix
    unrelated: float | None = None  # of two rows that share no column, if rows may have gaps

    @staticmethod
    def learn(
        metric: Any,
        x: Array,
        levels: Sequence[int],
        mixed: bool = False,
        weights: Array | None = None,
    ) -> Metric:
        """Fix ranges or covariances on x. "auto" is Gower if there are factors, else Euclidean."""
        levels = tuple(levels)
        if callable(metric):
            _check_function(metric, x[0], x[-1])
            return Metric(getattr(metric, "__name__", "custom"), metric, (0,) * len(levels))
        name = name_of(check_choice("metric", metric, ["auto", *METRICS]), mixed or any(levels))
        if name in {"hamming", "jaccard"}:
            # Codes match or not as they are; to Jaccard, the second of two levels is presence.
            levels = tuple(k if name == "jaccard" and k != 2 else 0 for k in levels)
        scaling = None
        if name == "gower":
            # Two indicators differ when a factor does, so each counts half.
            spans = np.fmax.reduce(x) - np.fmin.reduce(x)
            spans = np.where(spans > 0, spans, 1)
            parts = [[0.5] * k if k else [1 / span] for k, span in zip(levels, spans, strict=True)]
            scaling = np.concatenate(parts) / len(levels)
        elif name in {"mahalanobis", "seuclidean"}:
            moments = Moments.of(_with_indicators(x, levels), np.zeros(len(x), dtype=int), weights)
            sd, values, vectors = moments.spectrum(np.array([1 / moments.df]))
            scaling, kept = 1 / np.where(sd > 0, sd, 1), values > TOLERANCE
            if name == "mahalanobis":
                scaling = scaling[:, None] * vectors[:, kept] / np.sqrt(values[kept])
        elif any(levels):
            # A change of level counts as a step of 1.
            step = {"euclidean": 0.5**0.5, "sqeuclidean": 0.5**0.5, "cityblock": 0.5}.get(
                METRICS[name], 1.0
            )
            scaling = np.concatenate([[step] * k if k else [1.0] for k in levels])
        return Metric(name, METRICS[name], levels, scaling)

    @property
    def title(self) -> str:
        """What a sentence calls it."""
        return title_of(self.name)

    def with_gaps(self, x: Array, weights: Array) -> Metric:
        """Gower's metric for incomplete rows: the mean over the columns that both have.

        Two rows that share none get the sum of what each column adds between two rows of x.
        """
        parts = [_mean_difference(column, weights) for column in self.coordinates(x).T]
        return replace(self, unrelated=float(sum(parts)))

    def coordinates(self, x: Array) -> Array:
        """Rows as the points between which `base` measures."""
        x = _with_indicators(x, self.levels)
        if self.scaling is not None:
            x = x * self.scaling if self.scaling.ndim == 1 else x @ self.scaling
        return np.ascontiguousarray(x)

    def between(self, a: Array, b: Array) -> Array:
        """From each of the coordinates a to each of b."""
        from scipy.spatial.distance import cdist

        if self._finds_gaps(a) or self._finds_gaps(b):
            return self._pairwise(a, b)
        return self._measured(cdist, a, b)

    def condensed(self, a: Array) -> Array:
        """Among the coordinates a, in SciPy's condensed order."""
        from scipy.spatial.distance import pdist

        if not self._finds_gaps(a):
            return self._measured(pdist, a)
        pairs, stop = np.empty(len(a) * (len(a) - 1) // 2), 0
        for first in range(0, len(a), 64):
            for i, row in enumerate(self._pairwise(a[first : first + 64], a[first:]), 1):
                start, stop = stop, stop + len(row) - i
                pairs[start:stop] = row[i:]
        return pairs

    def _finds_gaps(self, a: Array) -> bool:
        return self.unrelated is not None and bool(np.isnan(a).any())

    def _pairwise(self, a: Array, b: Array) -> Array:
        firsts = np.cumsum([0, *np.maximum(self.levels, 1)])[:-1]  # a coordinate of each column
        in_a, in_b = 1.0 * ~np.isnan(a[:, firsts]), 1.0 * ~np.isnan(b[:, firsts])
        found, columns = np.zeros((len(a), len(b))), np.ascontiguousarray(b.T)
        step = 1 + CACHED // max(len(b), 1)
        for rows in (slice(start, start + step) for start in range(0, len(a), step)):
            sums, shared = found[rows], in_a[rows] @ in_b.T
            for own, other in zip(a[rows].T, columns, strict=True):
                sums += np.fmax(abs(own[:, None] - other), 0)  # 0 in place of NaN
            sums *= len(firsts) / np.maximum(shared, 1)
            sums[shared == 0] = self.unrelated
        found[np.ix_(~in_a.any(axis=1), ~in_b.any(axis=1))] = 0  # as from any row to itself
        return found

    def _measured(self, measure: Callable[..., Array], *points: Array) -> Array:
        with _users_turn if callable(self.base) else nullcontext():
            values = measure(*points, self.base)
        if self.base in ("euclidean", "cityblock"):
            return values
        if not -1e-12 <= values.min(initial=0) <= values.max(initial=0) < np.inf:
            raise FormdaError(
                f"The {self.name} dissimilarity is undefined or negative for some rows. "
                "Choose another metric."
            )
        return values.clip(0, out=values)


def name_of(metric: Any, has_factors: bool) -> Any:
    """The metric that "auto" stands for; any other as it is."""
    return ("gower" if has_factors else "euclidean") if is_word(metric, "auto") else metric


def title_of(name: str) -> str:
    """What a sentence calls the metric of this name."""
    usual = f"{name.capitalize()} distance" if name in METRICS else "a purpose-made measure"
    return _TITLES.get(name, usual)


def _mean_difference(column: Array, weights: Array) -> float:
    """Gini's, between two of the values that a column has."""
    order = column.argsort()[: np.count_nonzero(~np.isnan(column))]
    below = weights[order].cumsum()[:-1] / weights[order].sum()
    return float(2 * np.diff(column[order]) @ (below * (1 - below)))


def _check_function(metric: Any, a: Array, b: Array) -> None:
    """Try the user's function on two rows."""
    answers = [metric(a, a), metric(a, b), metric(b, a)]
    try:
        itself, there, back = (float(np.reshape(answer, ())) for answer in answers)
    except (TypeError, ValueError):
        raise FormdaError(
            f"A metric must give one number for two rows, not {answers[1]!r}."
        ) from None
    slack = 1e-6 * max(abs(there), 1)
    if itself > slack:
        raise FormdaError(
            f"A metric must give 0 from a row to itself, not {itself:g}. Is this a similarity?"
        )
    if abs(there - back) > slack:
        raise FormdaError(
            f"A metric must be symmetric, but it gives {there:g} one way and {back:g} the other."
        )


def _with_indicators(x: Array, levels: Sequence[int]) -> Array:
    if not any(levels):
        return x
    parts = [x[:, [j]] == np.arange(k) if k else x[:, [j]] for j, k in enumerate(levels)]
    wide = np.hstack(parts, dtype=float)
    if (gaps := np.isnan(x)).any():
        wide[gaps.repeat(np.maximum(levels, 1), axis=1)] = np.nan
    return wide
