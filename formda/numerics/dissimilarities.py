"""Dissimilarities between rows, under a metric learned on the training rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from formda.checks import check_choice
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
        name = check_choice("metric", metric, ["auto", *METRICS])
        if name == "auto":
            name = "gower" if mixed or any(levels) else "euclidean"
        if name in {"hamming", "jaccard"}:
            # Codes match or not as they are; to Jaccard, the second of two levels is presence.
            levels = tuple(k if name == "jaccard" and k != 2 else 0 for k in levels)
        scaling = None
        if name == "gower":
            # Two indicators differ when a factor does, so each counts half.
            spans = [np.ptp(column) or 1.0 for column in x.T]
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

    def coordinates(self, x: Array) -> Array:
        """Rows as the points between which `base` measures."""
        x = _with_indicators(x, self.levels)
        if self.scaling is not None:
            x = x * self.scaling if self.scaling.ndim == 1 else x @ self.scaling
        return np.ascontiguousarray(x)

    def between(self, a: Array, b: Array) -> Array:
        """From each of the coordinates a to each of b."""
        from scipy.spatial.distance import cdist

        return self._defined(cdist(a, b, self.base))

    def condensed(self, a: Array) -> Array:
        """Among the coordinates a, in SciPy's condensed order."""
        from scipy.spatial.distance import pdist

        return self._defined(pdist(a, self.base))

    def _defined(self, values: Array) -> Array:
        if self.base in ("euclidean", "cityblock"):
            return values
        if not -1e-12 <= values.min(initial=0) <= values.max(initial=0) < np.inf:
            raise FormdaError(
                f"The {self.name} dissimilarity is undefined or negative for some rows. "
                "Choose another metric."
            )
        return values.clip(0, out=values)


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
    return np.hstack(parts, dtype=float)
