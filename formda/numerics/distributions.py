"""Tail areas and quantiles, from scipy.special because scipy.stats is slow to import."""

import numpy as np
from numpy.typing import ArrayLike

from formda.numerics.arrays import Array


def _special(name: str, *arguments: ArrayLike) -> Array:
    import scipy.special

    return np.asarray(getattr(scipy.special, name)(*arguments))


def chi2_tail(value: ArrayLike, df: ArrayLike) -> Array:
    """P(χ² > value).

    Examples
    --------
    >>> float(chi2_tail(3.84, 1).round(2))
    0.05
    """
    return _special("chdtrc", df, np.maximum(value, 0))


def chi2_critical(tail: ArrayLike, df: ArrayLike) -> Array:
    """The χ² value with this area above it."""
    return _special("chdtri", df, tail)


def f_tail(value: ArrayLike, df1: ArrayLike, df2: ArrayLike) -> Array:
    """P(F > value)."""
    return _special("fdtrc", df1, df2, np.maximum(value, 0))


def f_critical(tail: float, df1: ArrayLike, df2: ArrayLike) -> Array:
    """The F value with this area above it."""
    return _special("fdtri", df1, df2, 1 - tail)


def noncentrality(value: Array, df1: Array, df2: Array, tail: Array) -> Array:
    """The noncentrality at which F has this area above a value; NaN past SciPy's limit."""
    found = _special("ncfdtrinc", df1, df2, 1 - tail, value)
    return np.where(f_tail(value, df1, df2) >= tail, 0, np.where(found < 9999, found, np.nan))


def normal_tail(value: ArrayLike) -> Array:
    """P(Z > value)."""
    return _special("ndtr", np.negative(value))


def t_tail(value: ArrayLike, df: ArrayLike) -> Array:
    """P(t > value)."""
    return _special("stdtr", df, np.negative(value))


def t_critical(tail: float, df: ArrayLike) -> Array:
    """The t value with this area above it."""
    return _special("stdtrit", df, 1 - tail)


def binomial_tail(hits: float, n: float, chance: float) -> float:
    """P(at least this many hits in n trials)."""
    if not 0 < hits < n + 1:
        return float(hits <= 0)
    return float(_special("betainc", hits, n - hits + 1, chance))


def beta_quantile(share: float, a: float, b: float) -> float:
    """The value of a beta distribution with this area below it."""
    return float(_special("betaincinv", a, b, share))


def holm(pvalues: Array) -> Array:
    """Holm's adjustment. statsmodels' runs the garbage collector, which costs more than a fit."""
    order, adjusted = np.argsort(pvalues), np.empty(len(pvalues))
    factors = np.count_nonzero(~np.isnan(pvalues)) - np.arange(len(pvalues))
    adjusted[order] = np.minimum(np.maximum.accumulate(pvalues[order] * factors), 1)
    return adjusted
