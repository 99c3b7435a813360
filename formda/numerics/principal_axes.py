"""Principal axes of a matrix that may be wide."""

import numpy as np

from formda.numerics.arrays import Array


def principal_axes(x: Array, most: int) -> tuple[Array, Array]:
    """The largest eigenvalues of x′x and their vectors, but for any that are rounding error.

    They come from the smaller of x′x and xx′, several times as fast as by the SVD.

    Examples
    --------
    >>> values, axes = principal_axes(np.array([[0.0, 3, 0], [0, 4, 0]]), 2)
    >>> values, abs(axes.T)
    (array([25.]), array([[0., 1., 0.]]))
    """
    wide = x.shape[1] > len(x)
    values, vectors = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    kept = np.flatnonzero(values > 1e-13 * values[-1])[::-1][:most]
    values, vectors = values[kept], vectors[:, kept]
    return values, x.T @ (vectors / np.sqrt(values)) if wide else vectors
