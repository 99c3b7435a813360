"""Correlation-adjusted t scores, and the shrunk covariance on which they rest."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from formda.plugin import Array, Moments, Whitener, WideMoments, ledoit_wolf, varies_within


@dataclass(frozen=True, eq=False)
class Cases:
    """Rows, in groups numbered from 0 of which none is empty."""

    x: Array
    y: Array
    weights: Array

    def select(self, columns: Array) -> Cases:
        """With some of the columns."""
        return Cases(self.x[:, columns], self.y, self.weights)

    @cached_property
    def varying(self) -> Array:
        """The columns that vary within a group."""
        return np.flatnonzero(varies_within(self.x, self.y))

    def pooled(self, shrinkage: float | None) -> tuple[Moments, Whitener]:
        """The pooled covariance, shrunk by an amount or else by Ledoit and Wolf's."""
        moments: Moments
        if self.x.shape[1] > len(self.x):  # quicker, and these moments are not kept
            moments = WideMoments.of_rows(self.x, self.y, self.y.max() + 1, self.weights)
        else:
            moments = Moments.of(self.x, self.y, self.weights)
        n, df = moments.n, moments.df
        sd, values, vectors = moments.spectrum(np.full(len(moments.counts), 1 / df))
        if shrinkage is None:
            within = moments.means[self.y]
            within -= self.x
            lengths = np.square(within, out=within) @ sd**-2
            shrinkage = ledoit_wolf(values, len(sd), n, self.weights @ lengths**2 * n / df**2)
        return moments, Whitener(sd, values, vectors, max(shrinkage, 1e-6))


@dataclass(frozen=True, eq=False)
class Ranking:
    """The columns that vary within groups, best first."""

    columns: Array
    scores: Array  # the squared CAT scores, summed with weights 1 − n_k / n
    cat: Array  # (columns, groups): each group's mean against the overall mean
    shrinkage: float

    @staticmethod
    def of(cases: Cases, shrinkage: float | None) -> Ranking:
        """Decorrelate the t scores by the inverse square root of the shrunk correlations."""
        columns = cases.varying
        moments, pooled = cases.select(columns).pooled(shrinkage)
        gaps = pooled.whiten(moments.between_root.T)
        scores = (gaps**2).sum(axis=1)
        # Scores that differ only by rounding keep the order of the formula.
        order = np.argsort(-np.round(scores / (scores.max() or 1), 12), kind="stable")
        cat = gaps / np.sqrt(1 - moments.counts / moments.n)
        return Ranking(columns[order], scores[order], cat[order], pooled.shrinkage)
