"""Whether groups differ in single variables. Each test returns its table's columns."""

import numpy as np
from numpy.typing import ArrayLike

from formda.numerics.arrays import Array
from formda.numerics.distributions import chi2_tail, f_tail
from formda.numerics.moments import Moments

Columns = dict[str, Array]

N_TABLES = 9999


def f_test(value: ArrayLike, df1: ArrayLike, df2: ArrayLike) -> Columns:
    """An F statistic with its degrees of freedom and p-value."""
    value, df1, df2 = np.broadcast_arrays(value, df1, df2)
    return {"F": value, "df1": df1, "df2": df2, "pvalue": f_tail(value, df1, df2)}


def one_way(moments: Moments) -> Columns:
    """Each column's analysis of variance."""
    within, between = moments.squares.sum(axis=0), (moments.between_root**2).sum(axis=0)
    df1 = len(moments.counts) - 1
    test = f_test(between / df1 / (within / moments.df), df1, moments.df)
    return {
        "ss_between": between,
        "ss_within": within,
        "wilks_lambda": within / (within + between),
        **test,
    }


def welch(moments: Moments) -> Columns:
    """Welch's analysis of variance of each column; NaN where a group does not vary."""
    g, n = len(moments.counts), moments.counts[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        precision = n * (n - 1) / np.where((moments.squares > 0) & (n > 1), moments.squares, np.nan)
        shares = precision / precision.sum(axis=0)
        between = (precision * (moments.means - (shares * moments.means).sum(axis=0)) ** 2).sum(
            axis=0
        )
        df_term = ((1 - shares) ** 2 / (n - 1)).sum(axis=0) / (g**2 - 1)
        return f_test(between / (g - 1) / (1 + 2 * (g - 2) * df_term), g - 1, 1 / (3 * df_term))


def design_based(weighted: Moments, squared: Moments) -> Moments:
    """Moments of plain samples whose means vary as those of weighted ones do.

    `squared` has the same cases with their weights squared.
    """
    gaps, sizes = squared.means - weighted.means, weighted.counts**2 / squared.counts
    scatters = squared.scatters + np.einsum("j,ja,jb->jab", squared.counts, gaps, gaps)
    return Moments(sizes, weighted.means, scatters * (sizes / squared.counts)[:, None, None])


def independence(counts: Array, squares: Array | None = None) -> dict[str, float]:
    """Pearson's test of a table of groups (rows) by levels, with Cramér's V for `effect`.

    `squares` sums the squared sampling weights in each cell, for Rao and Scott's first-order
    correction. A table that fails Cochran's rule gets an `exact` p-value, or under weights none.
    """
    kept = np.ix_(counts.any(axis=1), counts.any(axis=0))
    counts, n = counts[kept], counts.sum()
    if min(counts.shape) < 2:
        return {}
    sizes, shares = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / n
    expected, df = sizes * shares, (len(sizes) - 1) * (len(shares) - 1)
    chi2 = ((counts - expected) ** 2 / expected).sum()
    found = {"effect": np.sqrt(chi2 / n / (min(counts.shape) - 1)), "chi2": chi2, "df": df}
    if squares is not None:
        own, every = squares[kept], squares[kept].sum(axis=1, keepdims=True)
        variances = (own * (1 - shares) ** 2 + (every - own) * shares**2) / sizes**2
        found["chi2"] = chi2 * df / ((1 - sizes / n) * sizes * variances / shares).sum()
    if expected.min() >= 1 and (expected < 5).mean() <= 0.2:
        return found | {"pvalue": float(chi2_tail(found["chi2"], df))}
    if squares is not None or (counts % 1).any():
        return {"effect": found["effect"]}
    return found | {"pvalue": _exact(counts.astype(np.int64)), "exact": True}


def _exact(counts: Array) -> float:
    """Fisher's test; beyond two by two, on random tables with the same margins."""
    from scipy import special, stats

    if counts.shape == (2, 2):
        return float(stats.fisher_exact(counts).pvalue)
    margins, rng = (counts.sum(axis=1), counts.sum(axis=0)), np.random.default_rng(0)
    tables = stats.random_table(*margins).rvs(N_TABLES, random_state=rng)
    rarity = special.gammaln(tables + 1).sum(axis=(1, 2))
    return float((1 + (rarity >= special.gammaln(counts + 1).sum() - 1e-7).sum()) / (N_TABLES + 1))
