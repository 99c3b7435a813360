"""What a fitted model must know of its training rows to do without them."""

from dataclasses import replace

import numpy as np

from formda.design.ranges import ranges_of, rounded
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample


def standalone(fitted: FittedModel, sample: Sample) -> FittedModel:
    """With the means of its columns, and the ranges of the data's."""
    totals, weights = np.zeros((2, len(sample.columns)))
    for block in sample.blocks():
        x, w = sample.read(block), sample.frequencies[block]
        totals, weights = totals + np.nan_to_num(x) @ w, weights + ~np.isnan(x) @ w
    # A few cases in many columns are the corners at which their own span meets the true ranges.
    wide = len(sample.columns) > len(sample) / 2
    variables = fitted.encoder.variables.values() if fitted.encoder.objects is None else []
    return replace(
        fitted, means=totals / weights, ranges=rounded(ranges_of(sample.design, variables, wide))
    )
