"""Tests of equal means from the likelihood of the values that were observed."""

from functools import cached_property, partial

import numpy as np

from formda.discriminants.inference.unequal import bonferroni
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.distributions import chi2_tail
from formda.numerics.em import ROUGH, Hypothesis, Incomplete
from formda.numerics.gaps import pair_counts
from formda.numerics.group_tests import Columns, f_test, welch
from formda.numerics.moments import Moments


class ObservedTests:
    """The tests of a sample with gaps. They hold if values are missing at random."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.g, self.p = sample, len(sample.groups), len(sample.columns)
        rows = Incomplete.of(sample.x, sample.y, self.g, sample.frequencies)
        self.rows, self.estimate = rows.maximized()

    def ratio(self, hypothesis: Hypothesis) -> float:
        """Twice the log likelihood that a hypothesis on the means loses."""
        reduced = self.rows.estimate(self.estimate.parameters, hypothesis, ROUGH)
        return 2 * max(self.estimate.log_likelihood - reduced.log_likelihood, 0)

    @cached_property
    def wilks(self) -> Columns | None:
        """Each function with those after it, or None if the values are too few for the test.

        Without gaps it is Bartlett's χ².
        """
        g, p, n = self.g, self.p, self._effective_size(self.rows.weights)
        if n < p + g + 2:
            return None
        k = np.arange(min(p, g - 1))
        ratios = np.array([self.ratio(partial(beyond_rank, rank)) for rank in k.tolist()])
        chi2, df = ratios * (n - 1 - (p + g) / 2) / n, (p - k) * (g - 1 - k)
        return {"chi2": chi2, "df": df, "pvalue": chi2_tail(chi2, df)}

    @cached_property
    def one_way(self) -> Columns:
        """Each column's ratio as an F. For a complete column it is the analysis of variance.

        What the other columns say of the missing values costs degrees of freedom.
        """
        n, sizes = self.rows.weights.sum(), self.rows.weights @ ~self.rows.missing
        odds = np.empty(self.p)
        for j, alone in enumerate(self._columns):
            odds[j] = (
                (alone.between_root**2).sum() / alone.squares.sum()
                if sizes[j] == n
                else (np.expm1(self.ratio(partial(in_column, j)) / sizes[j]))
            )
        df = sizes - self.g - (self.p - 1) * (1 - sizes / n)
        df = np.where(df >= 2, df, np.nan)
        return f_test(odds * df / (self.g - 1), self.g - 1, df)

    @property
    def welch(self) -> Array:
        """Welch's p-value of each complete column."""
        pvalues = np.concatenate([welch(alone)["pvalue"] for alone in self._columns])
        return np.where(self.rows.missing.any(axis=0), np.nan, pvalues)

    @property
    def best_column(self) -> float:
        """The least p-value of a column on the cases that have it, by Bonferroni's rule."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(min(self.p * np.fmin.reduce([*map(bonferroni, self._columns)]), 1))

    @property
    def spread_moments(self) -> Moments:
        """The moments for tests that do not assume equal covariances."""
        sizes = np.array([*map(self._effective_size, self.rows.members)])
        return self.rows.moments_for_tests(self.estimate, sizes)

    @cached_property
    def _columns(self) -> list[Moments]:
        x, y, w = self.sample.x, self.sample.y, self.sample.frequencies
        known = ~self.rows.missing.T
        return [Moments.of(x[rows, j, None], y[rows], w[rows]) for j, rows in enumerate(known)]

    def _effective_size(self, w: Array) -> float:
        """The harmonic mean of the cases that have both of two columns."""
        return float(1 / np.mean(1 / np.maximum(pair_counts(self.rows.missing, w), 1)))


def beyond_rank(rank: int, counts: Array, spread: Array, scatter: Array) -> Array:
    """The part of the centered means that the first canonical functions leave."""
    sizes = np.sqrt(counts)[:, None]
    white = np.linalg.solve(np.linalg.cholesky(scatter), (sizes * spread).T)
    kept = np.linalg.svd(white, full_matrices=False)[2][:rank]
    return np.asarray(spread - kept.T @ kept @ (sizes * spread) / sizes)


def in_column(j: int, counts: Array, spread: Array, scatter: Array) -> Array:
    """The differences in one column, with what they bring about in the others."""
    return np.outer(spread[:, j], scatter[j] / scatter[j, j])
