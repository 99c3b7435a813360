"""Differences between classifiers that saw the same cases, and the luck of the best of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.numerics.arrays import Array
from formda.numerics.distributions import binomial_tail, t_critical, t_tail
from formda.validation.case_scores import OF_COUNTS, CaseScores
from formda.validation.predictions import Predictions

# One method's scores in each pass over the cases.
Scores = Sequence[tuple[Predictions, CaseScores]]

DRAWS = 4000
# With fewer cases or subjects in a group, DeLong's z is too bold and is taken for a t.
MIN_FOR_Z = 40


class Difference(NamedTuple):
    """The first method's figure less the second's, with its 95% interval and two-sided test."""

    difference: float
    lower: float
    upper: float
    statistic: float
    pvalue: float


def auc_test(first: Scores, second: Scores, same_rows: bool, inflation: float) -> pd.Series[float]:
    """The `difference` between two assessments' AUCs, unless their entries do not pair off."""

    def entries(run: Predictions) -> list[Any]:
        return [run.y, run.frequencies, run.subjects, run.folds is None]

    if not all(scores and np.isfinite(scores[0][1].values).all() for scores in (first, second)):
        raise FormdaError("One of the assessments has no AUC.")
    a, b = ([part for run, _ in scores for part in entries(run)] for scores in (first, second))
    if not (same_rows and len(a) == len(b) and all(map(np.array_equal, a, b))):
        raise FormdaError("The two AUCs must be of the same cases, validated in the same way.")
    return pd.Series(difference(first, second, "auc", inflation), Difference._fields)


def difference(first: Scores, second: Scores, measure: str, inflation: float) -> Difference:
    """McNemar's test, for any measure and with subjects as units; for the AUC, DeLong's.

    Repeats add no cases.
    """
    parts = []
    for (run, a), (_, b) in zip(first, second, strict=True):
        gaps, w = a.values - b.values, run.frequencies
        mean = w @ gaps / w.sum()
        if measure == "auc":
            sizes = run.units_by_group
            totals = run.unit_totals((gaps - mean) * np.sqrt(1 + 1 / (sizes - 1).clip(1))[run.y])
            fewest = sizes[sizes > 0].min()
            step = 0.5 / fewest
        else:
            totals, fewest = run.unit_totals(gaps), np.inf
            step = np.ptp(a.ends) / run.tally.effective_size if measure in OF_COUNTS else 0
        parts.append([mean, inflation * totals @ totals, step, w @ (gaps > 0), w @ (gaps < 0)])
    value, variance, step, wins, losses = np.mean(parts, axis=0)
    # One more disagreement keeps the interval open where the methods always agree.
    se = np.sqrt(variance + step**2)
    z = value / max(np.sqrt(variance) if measure == "auc" and variance > 1e-24 else se, 1e-12)
    df = max(fewest - 1, 0.1) if fewest < MIN_FOR_Z - 1e-6 else np.inf
    pvalue, reach = 2 * float(t_tail(abs(z), df)), float(t_critical(0.025, df)) * se
    if measure == "accuracy" and inflation == 1 and first[0][0].independent:
        pvalue = min(2 * binomial_tail(max(wins, losses), wins + losses, 0.5), 1)
    return Difference(value, value - reach, value + reach, z, pvalue)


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
