"""The F statistics that both the stepwise search and the tests need."""

import numpy as np
from numpy.typing import ArrayLike

from formda.numerics.arrays import Array


def rao_f(
    minus_log_lambda: ArrayLike, p: ArrayLike, q: int, df: ArrayLike
) -> tuple[Array, Array, Array]:
    """Rao's F and its df for Wilks' Λ on p variables, q hypothesis df and `df` error df."""
    p, df = np.asarray(p), np.asarray(df)
    squares = p**2 + q**2 - 5
    t = np.sqrt(np.where(squares > 0, ((p * q) ** 2 - 4) / np.maximum(squares, 1), 1))
    df1, df2 = p * q, (df - (p - q + 1) / 2) * t - (p * q - 2) / 2
    return np.expm1(np.asarray(minus_log_lambda) / t) * df2 / df1, df1, df2


def pair_f(squared: Array, counts: Array, p: ArrayLike) -> tuple[Array, Array, Array]:
    """T², F and F's second df for each pair of groups, from their squared distances."""
    a, b = np.triu_indices(len(counts), 1)
    df, p = counts.sum() - len(counts), np.asarray(p)
    t2 = counts[a] * counts[b] / (counts[a] + counts[b]) * squared
    return t2, t2 * (df - p + 1) / (np.maximum(p, 1) * df), df - p + 1
