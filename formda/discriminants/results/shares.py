"""The groups' shares in a sample of unknown cases, as a method of `DiscriminantResults`."""

from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_alpha
from formda.design.frames import as_pandas
from formda.design.matrix import Design
from formda.design.preparation import new_cases
from formda.discriminants.results.hypothesis_tests import Fit
from formda.errors import FormdaError, Unavailable, attempt, warn
from formda.model.fitted_model import FittedModel
from formda.validation.predictions import Predictions
from formda.validation.shares import likeliest_shares, share_limits

# A row is foreign if it is less typical than this of every group; this share of such rows is many.
FOREIGN_LEVEL, MAX_FOREIGN = 0.005, 0.1
# The most by which the share of missing values may differ: in all, and in one column.
GAPS_APART = 0.1, 0.25


def group_shares(fit: Fit, newdata: Any, alpha: float = 0.05) -> pd.DataFrame:
    """Estimate what share of some rows belongs to each group, as in a mixed catch of fish.

    Counting the predicted groups is biased toward the priors, and this is not.

    Parameters
    ----------
    newdata : DataFrame
        Incomplete rows count by the values that they have, and so do weights and subjects if it
        has the fit's columns for them.
    alpha : float

    Returns
    -------
    DataFrame
        A row for each group. `estimate` has the greatest likelihood under the fitted densities.
        `lower` and `upper` are for the population that the rows come from; they allow for the
        error of the fit and assume no normality, but need the fit's own rows, with gaps like these.

    Examples
    --------
    >>> import formda
    >>> iris = formda.datasets.load("iris")
    >>> fit = formda.discriminant("species ~ .", iris[::2])
    >>> fit.group_shares(iris[81::2])["estimate"].round(1).tolist()
    [0.0, 0.3, 0.7]
    """
    alpha, priors = check_alpha(alpha), fit.decision_rule.priors
    fit.model.with_functions()
    fitted = fit.fitted_model.with_missing("keep")
    cases = new_cases(fitted.encoder, fitted.case_counts, table := as_pandas(newdata))
    if len(cases) < 2 or not priors.all():
        raise FormdaError("Shares need at least two rows with predictors, and no prior of 0.")
    new = Predictions.by(fitted, cases)
    estimate = likeliest_shares(new.proba / priors, new.frequencies)
    lower = upper = np.nan * estimate
    if fit.has_rows and not _alike_in_gaps(fit.sample.design, cases.design, fitted):
        warn(["There is no interval, since these rows lack other values than the fit's did."])
    elif not isinstance(fit.validation, Unavailable):
        lower, upper = share_limits(new, fit.validation.runs[0], priors, alpha)
    if not isinstance(typical := attempt(lambda: fit.typicality(table)), Unavailable):
        best = typical.max(axis=1).to_numpy()[cases.design.positions]
        foreign = np.average(best < FOREIGN_LEVEL, weights=cases.weights)
        if foreign > MAX_FOREIGN:
            warn([f"{foreign:.0%} of the rows are unlike every group, so the shares mislead."])
    limits = {"lower": np.minimum(lower, estimate), "upper": np.maximum(upper, estimate)}
    return pd.DataFrame({"estimate": estimate, **limits}, fit.groups)


def _alike_in_gaps(old: Design, new: Design, fitted: FittedModel) -> bool:
    """Posteriors depend on how much a row has, so the fit's own must stand for the new ones."""
    a, b = (np.isnan(rows.read(fitted.encoder.columns)).mean(axis=1) for rows in (old, new))
    return bool(abs((a - b).mean()) < GAPS_APART[0] and abs(a - b).max() < GAPS_APART[1])
