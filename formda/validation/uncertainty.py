"""How far a validated figure can be trusted: its interval, and the test against chance."""

import numpy as np

from formda.numerics.arrays import Array
from formda.numerics.distributions import beta_quantile, chi2_tail, normal_tail
from formda.validation.case_scores import SIGNS, CaseScores
from formda.validation.metrics import by_chance

# Folds share their training cases, which up to doubles the variance of a validated figure.
FOLD_INFLATION = 2.0


def interval(
    measure: str, scores: CaseScores, counts: Array, inflation: float
) -> tuple[float, float]:
    """A 95% interval for a measure, from its scores and the independent cases that have each."""
    values, counts, sign = scores.values.ravel(), counts.ravel(), SIGNS[measure]
    if np.isnan(values).any():
        return np.nan, np.nan
    lower, upper = _mean_interval(values, counts / inflation, scores.ends)
    if inflation > 1:
        # On noise, leaving cases out turns a fit against them, though no rule is worse than chance.
        gap = float(np.nan_to_num(scores.by_chance - np.average(values, weights=counts)))
        lower, upper = (lower, upper + max(gap, 0)) if sign > 0 else (lower + min(gap, 0), upper)
    return max(lower, scores.least), min(upper, 1 if sign > 0 else np.inf)


def _mean_interval(values: Array, counts: Array, ends: tuple[float, float]) -> tuple[float, float]:
    """A 95% interval for the mean of values that lie between two ends, and have these counts.

    Each limit allows for one more case at its end, which keeps it from collapsing when all the
    values are alike. For hits and misses it is Clopper and Pearson's interval.
    """
    low, span = ends[0], ends[1] - ends[0]
    if not span > 1e-12:
        return ends
    shares, n, limits = (values - low) / span, counts.sum() + 1, []
    for end, tail in ((0, 0.025), (1, 0.975)):
        mean = (counts @ shares + end) / n
        variance = ((counts @ shares**2 + end) / n - mean**2) / (n + 1)
        if variance > 1e-24 and 0 < mean < 1:
            size = mean * (1 - mean) / variance - 1
            mean = beta_quantile(tail, mean * size, (1 - mean) * size)
        limits.append(float(low + span * mean))
    return limits[0], limits[1]


def gains_over_chance(confusion: Array, costs: Array) -> Array:
    """What each cell saves, beyond what its true and its assigned group would save apart."""
    actual, assigned = (confusion.sum(axis=k) / confusion.sum() for k in (1, 0))
    centered = costs - (costs @ assigned)[:, None]
    return np.asarray(actual @ centered - centered)


def chance_pvalue(confusion: Array, gains: Array, inflation: float) -> float:
    """One-sided, against dealing out the same assignments at random (Mantel's test).

    Few cases or a rare group call for corrections for continuity and skewness, and folds for an
    inflated variance. Either guard is wide, so the larger p-value is taken and not both at once.
    """
    n = confusion.sum()
    expected = by_chance(confusion)
    gain, variance = (confusion * gains).sum(), (expected * gains**2).sum() * n / max(n - 1, 1)
    if variance < 1e-12 * abs(gains).max() ** 2 or not variance:
        return 1.0
    seen = gains[np.ix_(expected.any(axis=1), expected.any(axis=0))]
    step = max(np.ptp(seen - row, axis=1).max() for row in seen)  # from swapping two cases
    skewness = (expected * gains**3).sum() / variance**1.5
    z = min(gain - step / 2, gain / np.sqrt(inflation)) / np.sqrt(variance)
    if skewness < 0.01:
        return float(normal_tail(z))
    df = 8 / skewness**2  # of the chi-square that is as skewed
    return float(max(chi2_tail(df + z * np.sqrt(2 * df), df), normal_tail(z)))
