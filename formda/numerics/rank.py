"""Which columns add nothing to the ones before them. Judged on correlations, so free of units."""

import numpy as np

from formda.numerics.arrays import Array

TOLERANCE = 1e-10


def is_constant(squares: Array, means: Array, n: float) -> Array:
    """Whether sums of squares are no more than the rounding of values near the means."""
    return np.asarray(squares <= n * (4e-16 * means) ** 2)


def are_alike(a: Array, b: Array) -> Array:
    """Whether values differ by no more than rounding."""
    return is_constant((a - b) ** 2, a, 1)


def varies_within(x: Array, y: Array) -> Array:
    """Mark the columns of x that vary within some group by more than rounding.

    Examples
    --------
    >>> varies_within(np.array([[0.3, 1], [0.1 + 0.2, 2], [1, 2]]), np.array([0, 0, 1]))
    array([False,  True])
    """
    _, firsts, groups = np.unique(y, return_index=True, return_inverse=True)
    return np.asarray(~are_alike(x, x[firsts[groups]]).all(axis=0))


def dependencies(scatter: Array) -> dict[int, list[int]]:
    """Map each dependent column to the earlier columns that determine it.

    A column is dependent when the earlier ones leave less than `TOLERANCE` of its sum of squares.
    """
    sd = np.sqrt(np.diagonal(scatter))
    sd = np.where(sd > 0, sd, 1)
    corr = scatter / sd / sd[:, None]
    try:
        if (np.diagonal(np.linalg.cholesky(corr)) ** 2 > TOLERANCE).all():
            return {}
    except np.linalg.LinAlgError:
        pass
    # The same factorization by rows, passing over each column that has nothing left.
    kept: list[int] = []
    factor = np.zeros_like(corr)
    for i in range(len(corr)):
        done = factor[: len(kept)]
        residual = corr[i, i:] - done[:, i] @ done[:, i:]
        if residual[0] > TOLERANCE:
            factor[len(kept), i:] = residual / np.sqrt(residual[0])
            kept.append(i)
    dropped = sorted(set(range(len(corr))) - set(kept))
    slopes = np.linalg.solve(factor[: len(kept), kept], factor[: len(kept), dropped])
    return {
        i: [k for k, slope in zip(kept, column, strict=True) if k < i and abs(slope) > 1e-5]
        for i, column in zip(dropped, slopes.T, strict=True)
    }
