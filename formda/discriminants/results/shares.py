"""The groups' shares in a sample of unknown cases, as a method of `DiscriminantResults`."""

from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_alpha
from formda.design.frames import as_pandas
from formda.design.preparation import new_cases
from formda.discriminants.results.hypothesis_tests import Fit
from formda.errors import FormdaError, Unavailable
from formda.validation.predictions import Predictions
from formda.validation.shares import likeliest_shares, share_limits


def group_shares(fit: Fit, newdata: Any, alpha: float = 0.05) -> pd.DataFrame:
    """Estimate what share of some rows belongs to each group, as in a mixed catch of fish.

    Counting the predicted groups is biased toward the priors, and this is not.

    Parameters
    ----------
    newdata : DataFrame
        Its weights and subjects count, if it has the fit's columns for them.
    alpha : float

    Returns
    -------
    DataFrame
        A row for each group. `estimate` has the greatest likelihood under the fitted densities.
        `lower` and `upper` are for the population that the rows come from; they allow for the
        error of the fit and assume no normality, but need the fit's own rows.

    Examples
    --------
    >>> import formda
    >>> iris = formda.datasets.load("iris")
    >>> fit = formda.discriminant("species ~ .", iris[::2])
    >>> fit.group_shares(iris[81::2])["estimate"].round(1).tolist()
    [0.0, 0.3, 0.7]
    """
    alpha, priors = check_alpha(alpha), fit.decision_rule.priors
    cases = new_cases(fit.encoder, as_pandas(newdata))
    if len(cases) < 2 or not priors.all():
        raise FormdaError("Shares need at least two rows with predictors, and no prior of 0.")
    new = Predictions.by(fit.fitted_model, cases)
    estimate = likeliest_shares(new.proba / priors, new.frequencies)
    lower = upper = np.nan * estimate
    if not isinstance(fit.validation, Unavailable):
        lower, upper = share_limits(new, fit.validation.runs[0], priors, alpha)
    limits = {"lower": np.minimum(lower, estimate), "upper": np.maximum(upper, estimate)}
    return pd.DataFrame({"estimate": estimate, **limits}, fit.groups)
