"""Classification by least squares on group indicators."""

import numpy as np

from formda.plugin import FormdaError, Method, Sample, quote_all
from formda_linear.regression import IndicatorRegression, regress, separating_columns
from formda_linear.results import LinearResults

__all__ = ["METHOD", "LinearResults", "fit"]


def fit(sample: Sample) -> IndicatorRegression:
    """Linear regression of each group's 0/1 indicator on the predictors.

    A case goes to the group with the largest fitted value. Fitted values can lie outside 0 to 1, so
    probabilities come from a linear discriminant analysis of them. Priors reweight the groups, and
    with costs the fitted values take the place of posteriors in the expected cost.

    References
    ----------
    Hastie, T., Tibshirani, R., & Friedman, J. (2009). *The elements of statistical learning* (2nd
    ed., section 4.2). Springer.

    Examples
    --------
    >>> import formda
    >>> fit = formda.linear("species ~ .", formda.datasets.load("iris"))
    >>> fit.rsquared.round(2).tolist()
    [0.91, 0.26, 0.62]
    """
    if not sample.intercept:
        raise FormdaError("linear always has an intercept. Take '- 1' or '0 +' out of the formula.")
    if not sample.priors.all():
        raise FormdaError(
            f"linear cannot give {quote_all(sample.groups[sample.priors == 0])} a prior of 0. "
            "Leave those rows out instead."
        )
    if len(sample.columns) > len(sample) - len(sample.groups):
        raise FormdaError(
            f"{sample.n_asked:,} columns are too many for "
            f"{len(sample):,} rows in {len(sample.groups)} groups. Use fewer predictors, "
            "discriminant() with shrinkage='auto', or stepwise()."
        )
    model = regress(sample)
    if sample.in_fold:
        return model
    if len(exact := separating_columns(sample.moments)):
        what = quote_all(sample.names[j] for j in exact)
        if len(exact) > 1:
            what = f"a combination of {what}"
        raise FormdaError(
            f"The groups are separated perfectly by {what}, which is constant within each of them. "
            "It may give the label away; leave it out."
        )
    if len(masked := np.setdiff1d(range(len(sample.groups)), model.decide(sample.x))):
        sample.note(
            f"No training case is assigned to {quote_all(sample.groups[masked])}. Least squares "
            "can mask a group that is small or lies between others; compare with discriminant() "
            "or logistic()."
        )
    return model


METHOD = Method(
    "linear",
    fit,
    title="Indicator regression",
    full_rank=True,
    weights=True,
    priors=True,
    results=LinearResults,
)
