"""The cases and moments that a robust discriminant analysis goes by."""

from dataclasses import replace

import numpy as np

from formda.errors import FormdaError, quote_all
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.mcd import (
    GROSS_SCORE,
    LEVEL,
    ExactFitError,
    Trimming,
    consistency,
    robust_scale,
)
from formda.numerics.moments import Moments
from formda.numerics.rank import dependencies

MIN_GROUP = 4


def trimmed(sample: Sample, separate: bool) -> tuple[Sample, Array]:
    """The sample without its outliers, and their positions.

    A rare level is no outlier, and in a column where most values tie only a gross one is.
    """
    if sample.data.case_counts.n_incomplete:
        raise FormdaError("robust=True needs complete rows, so it cannot go with missing='keep'.")
    y, w, g = sample.y, sample.frequencies, len(sample.groups)
    medians, sds, tied = robust_scale(sample.x, y, w, g)
    z, numeric = (sample.x - medians[y]) / sds, [not c.from_factor for c in sample.columns]
    measured = np.flatnonzero(~tied & numeric)
    _check_sizes(sample, len(measured), separate)
    measured = np.delete(measured, [*dependencies(Moments.of(z[:, measured], y, w).within)])
    if not len(measured):
        raise FormdaError("robust=True needs a numeric predictor in which most values differ.")
    near = np.empty(len(y), dtype=bool)
    for rows in [y == j for j in range(g)] if separate else [np.ones(len(y), dtype=bool)]:
        groups = np.unique(y[rows], return_inverse=True)[1]
        try:
            near[rows] = Trimming(z[np.ix_(rows, measured)], groups, w[rows]).reweighted()
        except ExactFitError as error:
            names = quote_all(sample.names[measured[k]] for k in error.args)
            raise FormdaError(
                f"There is no robust estimate: most rows agree exactly in {names}, or in a "
                "combination of these. Leave one out."
            ) from None
    near &= ~(abs(z[:, tied & numeric]) > GROSS_SCORE).any(axis=1)
    kept = replace(sample, data=sample.frame.take(np.flatnonzero(near)))
    widened = np.where(~tied & numeric, np.sqrt(consistency(1 - LEVEL, len(measured))), 1)
    scatters = kept.moments.scatters * widened * widened[:, None]
    estimate = Moments(kept.counts, kept.moments.means, scatters)
    return replace(kept, estimate=estimate), np.flatnonzero(~near)


def _check_sizes(sample: Sample, p: int, separate: bool) -> None:
    """A fold needs only what the arithmetic does, so that a fit at the limit can be validated."""
    counts, per_column = sample.counts, 1.5 if sample.in_fold else 2
    least = per_column * p + 2 if separate else 1 if sample.in_fold else MIN_GROUP
    if (small := counts < least).any():
        raise FormdaError(
            f"A robust estimate needs {least:g} cases in each group, and "
            f"{quote_all(sample.groups[small])} has only {counts[small].max():g}."
        )
    if counts.sum() < (least := per_column * (p + len(counts))):
        raise FormdaError(
            f"A robust estimate of {p:,} predictors needs {least:,g} cases, and there are only "
            f"{counts.sum():g}."
        )
