"""Tests of the differences between groups. Each returns its table's columns."""

import numpy as np

from formda.discriminants.solver.f_statistics import rao_f
from formda.numerics.arrays import Array
from formda.numerics.distributions import chi2_tail, noncentrality
from formda.numerics.group_tests import Columns, f_test

# With more predictors and groups than this for each case, Bartlett's χ² rejects too often.
MAX_BARTLETT = 0.4


def wilks(eigenvalues: Array, n: float, p: int, g: int) -> Columns:
    """Each function with those after it: Bartlett's χ², with Rao's F if predictors are many."""
    k = np.arange(len(eigenvalues))
    minus_log = np.cumsum(np.log1p(eigenvalues)[::-1])[::-1]
    chi2, df = (n - 1 - (p + g) / 2) * minus_log, (p - k) * (g - 1 - k)
    columns = {"wilks_lambda": np.exp(-minus_log), "chi2": chi2, "df": df}
    if p + g - 1 <= MAX_BARTLETT * (n - g):
        return columns | {"pvalue": chi2_tail(chi2, df)}
    tests = [rao_f(minus_log[h], p - h, g - 1 - h, n - g) for h in k.tolist()]
    return columns | f_test(*np.array(tests, dtype=float).T)


def eigenvalue_limits(eigenvalues: Array, n: float, p: int, g: int, alpha: float) -> Array:
    """Lower and upper limits, by inverting a noncentral F; for two groups they are exact."""
    h = np.arange(len(eigenvalues))
    # The lower limit allows the root the noise of all later roots; the upper only its own.
    df1, df2 = np.array([(p - h) * (g - 1 - h), p + g - 2 - 2 * h]), n - g - p + 1 + h
    tails = np.array([[alpha / 2], [1 - alpha / 2]])
    return noncentrality(eigenvalues * df2 / df1, df1, df2, tails) / n


def manova(eigenvalues: Array, p: int, q: int, df: float, mckeon: bool) -> Columns:
    """Wilks', Pillai's, Hotelling and Lawley's, and Roy's tests, in that order."""
    s, m, n = min(p, q), (abs(p - q) - 1) / 2, (df - p - 1) / 2
    minus_log, trace, root = np.log1p(eigenvalues).sum(), eigenvalues.sum(), eigenvalues[0]
    pillai, a, b = (eigenvalues / (1 + eigenvalues)).sum(), 2 * m + s + 1, 2 * n + s + 1
    lawley: tuple[float, float, float]
    if mckeon and n > 1:
        ratio = (p + 2 * n) * (q + 2 * n) / (2 * (2 * n + 1) * (n - 1))
        df2 = 4 + (p * q + 2) / (ratio - 1)
        lawley = (trace * 2 * n / (df2 - 2) * df2 / (p * q), p * q, df2)
    else:  # Pillai and Samson's
        df2 = 2 * (s * n + 1) if s * n > -1 else np.nan
        lawley = (df2 * trace / (s**2 * a), s * a, df2)
    r = max(p, q)
    tests = [
        rao_f(minus_log, p, q, df),
        (b / a * pillai / (1 / (1 + eigenvalues)).sum(), s * a, s * b),
        lawley,
        (root * (df - r + q) / r, r, df - r + q),
    ]
    values = np.array([np.exp(-minus_log), pillai, trace, root])
    return {"value": values, **f_test(*np.array(tests, dtype=float).T)}


def box_m(counts: Array, log_dets: Array, pooled_log_det: float, p: int) -> dict[str, float]:
    """Box's test of equal covariances, with its χ² and F approximations."""
    g, dfs = len(counts), counts - 1
    df = dfs.sum()
    m = max(df * pooled_log_det - dfs @ log_dets, 0)
    c1 = ((1 / dfs).sum() - 1 / df) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * (g - 1))
    c2 = ((1 / dfs**2).sum() - 1 / df**2) * (p - 1) * (p + 2) / (6 * (g - 1))
    df1 = (g - 1) * p * (p + 1) / 2
    df2 = (df1 + 2) / abs(c2 - c1**2)
    if c2 > c1**2:
        f = m * (1 - c1 - df1 / df2) / df1
    else:
        room = df2 / (1 - c1 + 2 / df2) - m
        f = df2 * m / (df1 * room) if room > 0 else np.inf
    return {"M": m, "chi2": m * (1 - c1), **{k: float(v) for k, v in f_test(f, df1, df2).items()}}
