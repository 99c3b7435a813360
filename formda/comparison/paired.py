"""Differences between classifiers that saw the same cases, and the luck of the best of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formda.numerics.arrays import Array
from formda.numerics.distributions import binomial_tail, normal_tail
from formda.validation.case_scores import OF_COUNTS, CaseScores
from formda.validation.predictions import Predictions

# One method's scores in each pass over the cases.
Scores = Sequence[tuple[Predictions, CaseScores]]

Z_95 = 1.959963984540054
DRAWS = 4000


class Difference(NamedTuple):
    """The first method's figure less the second's, with its 95% interval and two-sided test."""

    difference: float
    lower: float
    upper: float
    statistic: float
    pvalue: float


def difference(first: Scores, second: Scores, measure: str, inflation: float) -> Difference:
    """McNemar's test, for any measure and with subjects as units. Repeats add no cases."""
    parts = []
    for (run, a), (_, b) in zip(first, second, strict=True):
        gaps, w = a.values - b.values, run.frequencies
        totals = run.unit_totals(gaps)
        # One more disagreement keeps the interval open where the methods always agree.
        step = np.ptp(a.ends) / run.tally.effective_size if measure in OF_COUNTS else 0
        variance = inflation * totals @ totals + step**2
        parts.append([w @ gaps / w.sum(), variance, w @ (gaps > 0), w @ (gaps < 0)])
    value, variance, wins, losses = np.mean(parts, axis=0)
    se = np.sqrt(variance)
    z = value / max(se, 1e-12)
    pvalue = 2 * float(normal_tail(abs(z)))
    if measure == "accuracy" and inflation == 1 and first[0][0].independent:
        pvalue = min(2 * binomial_tail(max(wins, losses), wins + losses, 0.5), 1)
    return Difference(value, value - Z_95 * se, value + Z_95 * se, z, pvalue)


def corrected_best(methods: Sequence[Scores], sign: int, inflation: float, seed: int) -> float:
    """What the best of some methods would score on other cases (Tsamardinos et al., 2018).

    Their bootstrap picks a winner on the cases drawn, and scores it on the rest. What a method
    gains by a draw it loses on the rest, and those gains are normal, so no cases need be drawn.
    """
    means, covariances = [], []
    for one_pass in zip(*methods, strict=True):
        own = [np.average(scores.values, weights=run.frequencies) for run, scores in one_pass]
        pairs = zip(one_pass, own, strict=True)
        totals = np.array([run.unit_totals(s.values - mean) for (run, s), mean in pairs])
        means.append(own)
        # An estimate wants the usual inflation, which is about half way to the worst.
        covariances.append((1 + inflation) / 2 * totals @ totals.T)
    figures, rng = sign * np.mean(means, axis=0), np.random.default_rng(seed)
    luck: Array = rng.multivariate_normal(0 * figures, np.mean(covariances, axis=0), DRAWS // 2)
    luck = np.vstack([luck, -luck])
    picked = (figures + luck).argmax(axis=1)
    return float(sign * np.mean(figures[picked] - luck[np.arange(DRAWS), picked]))
