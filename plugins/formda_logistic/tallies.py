"""What ``cbind(successes, failures)`` adds to the likelihood of the single trials."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from formda.plugin import Array, Sample

# The harmonic mean of the counts' variances, under which Pearson's statistic is no chi-square.
MIN_VARIANCE = 2


@dataclass(frozen=True, eq=False)
class Tallies:
    """The figures of grouped rows."""

    log_ways: float  # of the binomial coefficients
    saturated_loss: float
    n_rows: float
    pearson: float = np.nan  # the statistic of fit, where it holds


def count_tallies(sample: Sample, predict_proba: Callable[[Array], Array]) -> Tallies:
    """The binomial coefficients, the saturated model, and how far the fit is from it."""
    from scipy.special import gammaln

    counts, weights = np.asarray(sample.trials), sample.frequencies
    own, trials = counts[np.arange(len(counts)), 1 - sample.y], counts.sum(axis=1)
    # A case stands for own/trials of its row, and the row itself has the weight weights/own.
    rows = weights / trials
    log_ways = gammaln(trials + 1) - gammaln(counts + 1).sum(axis=1)
    failing, succeeding = predict_proba(sample.x).T
    precisions = rows / np.maximum(trials * failing * succeeding, 1e-30)
    holds = rows.sum() / precisions.sum() >= MIN_VARIANCE
    pearson = precisions @ (counts[:, 0] - trials * succeeding) ** 2 if holds else np.nan
    return Tallies(rows @ log_ways, -weights @ np.log(own / trials), rows.sum(), pearson)
