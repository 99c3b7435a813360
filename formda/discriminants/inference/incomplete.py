"""Tests of equal means that use only the values that were observed."""

from collections.abc import Callable

import numpy as np

from formda.discriminants.incomplete_rows import steadied
from formda.discriminants.inference.significance import Columns
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.distributions import chi2_tail
from formda.numerics.incomplete import Incomplete, pair_counts
from formda.numerics.moments import Moments, observed_moments


def likelihood_ratio(sample: Sample, ranks: Array | int = 0) -> Array:
    """Twice the log likelihood that is lost if the groups' means span so many dimensions."""
    rows = steadied(Incomplete.of(sample.x, sample.y, len(sample.groups), sample.frequencies))
    reduced = [rows.estimate(rank).log_likelihood for rank in np.atleast_1d(ranks).tolist()]
    return np.asarray(2 * np.maximum(rows.estimate().log_likelihood - np.array(reduced), 0))


def wilks_by_likelihood(sample: Sample, n_functions: int) -> Columns | None:
    """Each function with those after it, or None if the values are too few for the test.

    Without gaps it is Bartlett's χ².
    """
    g, p, k = len(sample.groups), len(sample.columns), np.arange(n_functions)
    n = _effective_size(sample.x, sample.frequencies)
    if n < p + g + 2:
        return None
    chi2 = likelihood_ratio(sample, k) * (n - 1 - (p + g) / 2) / n
    df = (p - k) * (g - 1 - k)
    return {"chi2": chi2, "df": df, "pvalue": chi2_tail(chi2, df)}


def available_moments(sample: Sample) -> Moments:
    """Moments of complete samples whose means vary as those of the observed values do."""
    sizes, means, scatters = [], [], []
    for j in range(len(sample.groups)):
        x, w = sample.x[sample.y == j], sample.frequencies[sample.y == j]
        counts, n = w @ ~np.isnan(x), _effective_size(x, w)
        means.append(observed_moments(x.T, w)[0])
        errors = np.nan_to_num(x - means[-1]) / np.sqrt(np.maximum(counts * (counts - 1), 1))
        sizes.append(n)
        scatters.append(n * (n - 1) * errors.T * w @ errors)
    return Moments(np.array(sizes), np.array(means), np.array(scatters))


def _effective_size(x: Array, w: Array) -> float:
    """The harmonic mean of the cases that have both of two columns."""
    return float(1 / np.mean(1 / np.maximum(pair_counts(np.isnan(x), w), 1)))


def on_available_cases(sample: Sample, test: Callable[[Moments], Columns]) -> Columns:
    """A test of single columns, each on the cases that have it."""
    found = []
    for column in sample.x.T:
        rows = ~np.isnan(column)
        with np.errstate(divide="ignore", invalid="ignore"):
            moments = Moments.of(column[rows, None], sample.y[rows], sample.frequencies[rows])
            found.append(test(moments))
    return {name: np.concatenate([part[name] for part in found]) for name in found[0]}
