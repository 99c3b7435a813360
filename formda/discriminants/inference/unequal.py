"""Tests of equal means that do not assume equal covariances."""

from collections.abc import Sequence

import numpy as np

from formda.numerics.arrays import Array
from formda.numerics.group_tests import Columns, f_test, one_way, welch
from formda.numerics.moments import Moments
from formda.numerics.rank import TOLERANCE

# The test inverts a matrix of this order at most: the predictors times the groups less one.
MAX_ORDER = 400


def is_balanced(counts: Array) -> bool:
    """Whether the groups are so alike in size that unequal covariances do little harm."""
    return bool(counts.max() <= 1.2 * counts.min())


def bonferroni(moments: Moments, knows_spreads: bool = True) -> float:
    """The p-value for a difference in any column, by Welch's test and the plain F together."""
    pvalues = one_way(moments)["pvalue"]
    if knows_spreads:
        pvalues = np.fmax(pvalues, welch(moments)["pvalue"])
    return float(min(np.fmin.reduce(pvalues) * len(pvalues), 1))


def hotelling(moments: Moments, coefficients: Array) -> Columns | None:
    """Zhang's (2012) test for each function with those after it, or None if it cannot be had.

    With two groups it is Krishnamoorthy and Yu's (2004). As in Bartlett's test, the earlier
    functions are taken out of the predictors, and their centroids out of the contrasts.
    """
    (g, p), rows = moments.means.shape, []
    needed = p if is_balanced(moments.counts) else 2 * p  # with fewer, it rejects too often
    if p * (g - 1) > MAX_ORDER or moments.counts.min() <= needed:
        return None
    moments, coefficients = _standardized(moments, coefficients)
    for h in range(coefficients.shape[1]):
        earlier = coefficients[:, :h]
        rest = moments.project(_complement(moments.within_times(earlier)))
        contrasts = _complement(np.column_stack([np.ones(g), moments.means @ earlier]))
        weights = np.einsum("j,ja,jb->jab", 1 / rest.counts, contrasts, contrasts)
        rows.append(_wald(contrasts.T @ rest.means, weights, rest.scatters, rest.counts - 1))
    return None if np.isnan(rows[0][0]) else f_test(*np.transpose(rows))


def partial_tests(moments: Moments, spreads: Moments, terms: Sequence[Array]) -> Array:
    """The p-value of each term given the others; NaN where a group is too small.

    The means are adjusted by the pooled slopes, as in the analysis of covariance. Their variance
    then takes each group's residual covariance from `spreads`, where that analysis pools them.
    """
    g, sd = len(moments.counts), np.sqrt(moments.squares.sum(axis=0))
    contrasts, scale = _complement(np.ones((g, 1))), np.outer(sd, sd)
    gaps, scatters = contrasts.T @ (moments.means - moments.mean) / sd, spreads.scatters / scale
    inverse, spread_inverse = np.linalg.inv(moments.within / scale), np.linalg.pinv(scatters.sum(0))
    of_means = np.einsum("j,ja,jb->jab", 1 / spreads.counts, contrasts, contrasts)
    leverages, pvalues = (
        np.einsum("xy,jxy->j", spread_inverse, scatters),
        np.full(len(terms), np.nan),
    )
    for t, own in enumerate(terms):
        # These weights leave what the other columns do not explain.
        residual = inverse[:, own] @ np.linalg.inv(inverse[np.ix_(own, own)])
        left = residual.T @ scatters @ residual
        dfs = (
            spreads.counts
            - 1
            - leverages
            + np.einsum("xy,jxy->j", np.linalg.pinv(left.sum(0)), left)
        )
        if len(own) * (g - 1) <= MAX_ORDER and dfs.min() >= 2 * len(own) - 1e-9:
            # A group with more than its share of the leverage draws the slopes toward itself.
            kept = dfs / (spreads.counts - 1) * spreads.df / dfs.sum()
            left /= np.minimum(kept, 1)[:, None, None]
            slopes = inverse @ gaps.T - residual @ (inverse[own] @ gaps.T)
            weights = of_means + slopes.T @ scatters @ slopes
            pvalues[t] = f_test(*_wald(gaps @ residual, weights, left, dfs))["pvalue"]
    return pvalues


def _standardized(moments: Moments, coefficients: Array) -> tuple[Moments, Array]:
    sd = np.sqrt(moments.squares.sum(axis=0))
    return moments.project(np.diag(1 / sd), moments.mean), coefficients * sd[:, None]


def _complement(columns: Array) -> Array:
    """A basis of the directions at right angles to some columns."""
    return np.asarray(np.linalg.qr(columns, mode="complete")[0][:, columns.shape[1] :])


def _wald(gaps: Array, weights: Array, scatters: Array, dfs: Array) -> tuple[float, float, float]:
    """F and its df, for the hypothesis that q contrasts of p means, (q, p), are 0.

    Group j adds weights[j] ⊗ scatters[j] / dfs[j] to their variance.
    """
    (q, p), k, gaps = gaps.shape, gaps.size, gaps.ravel()
    errors = scatters / dfs[:, None, None]
    variance = np.einsum("jab,jxy->axby", weights, errors, optimize=True)
    values, vectors = np.linalg.eigh(variance.reshape(k, k))
    if values[0] < TOLERANCE * values[-1]:
        return np.nan, k, np.nan
    inverse = (vectors / values) @ vectors.T
    blocks = np.einsum("jab,axby->jxy", weights, inverse.reshape(q, p, q, p), optimize=True)
    shares = blocks @ errors  # each group's part of the variance
    df_term = np.einsum("jxy,jyx->j", shares, shares) + np.einsum("jxx->j", shares) ** 2
    df = k * (k + 1) / (df_term / dfs).sum()
    if df <= k - 1:
        return np.nan, k, np.nan
    return float(gaps @ inverse @ gaps * (df - k + 1) / (k * df)), k, df - k + 1
