"""Tests of the difference between two classifiers that saw the same cases."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from formda.numerics.arrays import Array
from formda.numerics.distributions import binomial_tail, t_critical, t_tail


class Estimate(NamedTuple):
    """A mean with its standard error."""

    value: float
    se: float
    df: float

    @staticmethod
    def over_folds(values: Array, test_share: float) -> Estimate:
        """Nadeau and Bengio's variance: folds share training cases, so s²/k is too small.

        `test_share` is the ratio of test to training cases, or 0 for one fixed training set.
        """
        k = len(values)
        variance = values.var(ddof=1) if k > 1 else np.nan
        return Estimate(values.mean(), np.sqrt((1 / k + test_share) * variance), k - 1)

    @staticmethod
    def over_cases(values: Array, weights: Array) -> Estimate:
        """The usual standard error, for independent cases."""
        n, mean = weights.sum(), np.average(values, weights=weights)
        return Estimate(mean, np.sqrt(weights @ (values - mean) ** 2 / max(n - 1, 1) / n), n - 1)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval."""
        reach = float(t_critical(0.025, self.df)) * self.se
        return self.value - reach, self.value + reach

    @property
    def is_degenerate(self) -> bool:
        """Whether the values are all alike, so that a t test has nothing to go on."""
        return self.se < 1e-12

    @property
    def pvalue(self) -> float:
        """The two-sided p-value of the mean against 0."""
        return 2 * float(t_tail(abs(self.value) / self.se, self.df))


def mcnemar(differences: Array, weights: Array) -> float:
    """The exact two-sided p-value of the cases on which one method or the other does better."""
    wins, losses = weights[differences > 0].sum(), weights[differences < 0].sum()
    return min(1.0, 2 * binomial_tail(max(wins, losses), wins + losses, 0.5))
