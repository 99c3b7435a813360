"""Hosmer and Lemeshow's test of fit."""

from __future__ import annotations

import numpy as np
import pandas as pd

from formda.plugin import Array, FormdaError, chi2_tail, p_equals, show
from formda_logistic.estimates import Estimates

# One case where fewer are expected rejects the model by itself, which takes the size to 8%.
MIN_EXPECTED = 0.1
THIN = "It rests on a case in a decile that expects next to none, so it has no p-value."


def hosmer_lemeshow(fit: Estimates) -> pd.Series[float]:
    """Observed against expected cases in deciles of the fitted probability: `chi2`, `df`, `pvalue`.

    The deciles are of the probability of not being in the reference group, and tied cases stay
    together. `pvalue` is NaN if a case lies where under 0.1 of its group are expected.

    References
    ----------
    Hosmer, D. W., & Lemeshow, S. (1980). Goodness of fit tests for the multiple logistic regression
    model. *Communications in Statistics: Theory and Methods*, 9, 1043–1069.

    Fagerland, M. W., Hosmer, D. W., & Bofin, A. M. (2008). Multinomial goodness-of-fit tests for
    logistic regression models. *Statistics in Medicine*, 27, 4238–4253.
    """
    counts = fit.fitted_model.case_counts
    if fit.penalty is not None or fit.separated or fit.objection("moments") or counts.sampling:
        raise FormdaError(
            "The Hosmer–Lemeshow test holds only for a simple sample of complete, independent "
            "cases, and a fit without penalty or separation."
        )
    sample, w = fit.sample, fit.sample.frequencies
    proba = np.vstack([fit.model.predict_proba(sample.read(b).T) for b in sample.blocks()])
    decile = _deciles(np.round(1 - proba[:, fit.model.reference], 14), w)
    if (n_bins := decile.max() + 1) < 3:
        raise FormdaError("The fitted probabilities take too few values to be cut into deciles.")
    observed, expected = (
        np.array([np.bincount(decile, w * column) for column in cells.T])
        for cells in (np.eye(proba.shape[1])[sample.y], proba)
    )
    chi2 = ((observed - expected) ** 2 / expected.clip(1e-300)).sum()
    df = (n_bins - 2) * (len(expected) - 1)
    holds = not observed[expected < MIN_EXPECTED].any()
    figures = {"chi2": chi2, "df": df, "pvalue": chi2_tail(chi2, df) if holds else np.nan}
    return pd.Series(figures, dtype=float, name="Hosmer–Lemeshow")


def sentence(fit: Estimates) -> str:
    """The test for a summary, or why there is none."""
    try:
        chi2, df, pvalue = hosmer_lemeshow(fit)
    except FormdaError as error:
        return str(error)
    text = f"Hosmer and Lemeshow's chi-square is {show(chi2, 'statistic')} on {df:.0f} df"
    if np.isnan(pvalue):
        return f"{text}. {THIN}"
    return f"{text} ({p_equals(pvalue)}); a small p shows lack of fit."


def _deciles(values: Array, w: Array) -> Array:
    """Each value's bin from 0, cut at the usual quantiles of the values as often as they count."""
    order = np.argsort(values)
    ranks = np.floor((w.sum() - 1) * np.arange(1, 10) / 10 + 1e-9)
    cuts = values[order[np.searchsorted(w[order].cumsum(), ranks, "right")]]
    return np.unique(np.searchsorted(cuts, values), return_inverse=True)[1]
