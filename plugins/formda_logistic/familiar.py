"""The members that users of statsmodels expect, under its names."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from formda.plugin import FormdaError, check_size
from formda_logistic.estimates import Estimates


def tvalues(fit: Estimates) -> Any:
    """`params` over `bse`."""
    return fit.params / fit.bse


def df_model(fit: Estimates) -> int:
    """The number of slopes."""
    return len(fit.predictors) * (len(fit.groups) - 1)


def prsquared(fit: Estimates) -> float:
    """McFadden's pseudo R²."""
    return float(fit.pseudo_rsquared["mcfadden"])


def llr(fit: Estimates) -> float:
    """The chi-square of `overall_test`; NaN where that refuses."""
    return np.nan if fit.objection("likelihood") else float(fit.overall_test()["chi2"])


def llr_pvalue(fit: Estimates) -> float:
    """The p-value of `overall_test`; NaN where that refuses."""
    return np.nan if fit.objection("likelihood") else float(fit.overall_test()["pvalue"])


def bic(fit: Estimates) -> float:
    """Schwarz's criterion. It counts cases, so it is NaN with subjects or sampling weights."""
    if fit.objection("pvalue") or fit.fitted_model.case_counts.sampling:
        return np.nan
    n = fit.model.tallies.n_rows if fit.model.tallies else fit.nobs
    return float(fit.aic + fit.params.size * (np.log(n) - 2))


def fittedvalues(fit: Estimates) -> Any:
    """The log odds against the reference, for each row that was fitted."""
    sample = fit.sample
    rows = np.unique(sample.design.positions, return_index=True)[1]  # cbind gives a row two cases
    x = pd.DataFrame(sample.x[rows], sample.index[rows])
    x.insert(0, "Intercept", 1.0)
    return x.set_axis(fit.params.index, axis=1) @ fit.params


def get_margeff(
    fit: Estimates,
    at: str = "overall",
    method: str = "dydx",
    atexog: Any = None,
    dummy: bool = False,
    count: bool = False,
) -> Any:
    """The effect of each column on the probabilities, as statsmodels' ``DiscreteMargins``.

    The options are statsmodels'. Each column moves alone, even one that a product or a power ties
    to another. The errors are from `cov_params`, so they are robust or NaN where that is.

    Examples
    --------
    >>> import formda
    >>> fit = formda.logistic("diagnosis ~ radius", formda.datasets.load("tumours"))
    >>> fit.get_margeff().margeff.round(2).tolist()
    [0.09]
    """
    from formda_logistic import bridge

    sample = fit.sample
    _refuse_separation(fit)
    if sample.has_sampling_weights or (sample.frequencies % 1).any():
        raise FormdaError("Marginal effects are means over cases, so weights must be counts.")
    if not np.allclose(sample.class_weights, 1):
        raise FormdaError("Marginal effects are means over the sample, so fit without priors.")
    if (dummy or count) and len(fit.groups) > 2:  # on which statsmodels fails
        raise FormdaError("dummy and count need two groups.")
    size = 2 * sample.n_cases * (fit.params.size + len(sample.columns) + 1) ** 2
    check_size(size, "The errors of the marginal effects", "Fit to a sample of the rows.")
    rows = np.repeat(np.arange(len(sample)), sample.frequencies.astype(int))
    return bridge.margins(fit, rows, (at, method, atexog, dummy, count))


def wald_test(fit: Estimates, r_matrix: Any, *, scalar: bool = True) -> Any:
    """Test linear constraints on `params`, and give statsmodels' ``ContrastResults``.

    Parameters
    ----------
    r_matrix : str, array or pair
        Such as ``"price = 0, lot = 0"``; R in Rb = 0; or (R, q) in Rb = q. With more than two
        groups the names are ``group:column``, in the order of `conf_int`.
    scalar : bool
        As in statsmodels. With subjects or sampling weights the statistic is Hotelling's F.

    Examples
    --------
    >>> import formda
    >>> fit = formda.logistic("diagnosis ~ radius + texture", formda.datasets.load("tumours"))
    >>> bool(fit.wald_test("radius = texture").pvalue < 0.001)
    True
    """
    from formda_logistic import bridge

    if why := fit.objection("likelihood"):
        raise FormdaError(why.reason)
    _refuse_separation(fit)
    if fit.bse.isna().to_numpy().any():
        raise FormdaError("Some coefficients have no standard error; see coefficient_tests().")
    return bridge.wald_test(fit, r_matrix, scalar)


def _refuse_separation(fit: Estimates) -> None:
    if fit.separated:
        raise FormdaError("Some coefficients have no finite estimate. Fit with penalty='firth'.")
