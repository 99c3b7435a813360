"""Kaiser's varimax rotation."""

from itertools import combinations

import numpy as np

from formda.numerics.arrays import Array

MAX_SWEEPS, LEAST_ANGLE = 1000, 1e-10


def varimax(loadings: Array) -> Array:
    """The orthogonal matrix that makes the squares in each column vary most.

    Rows are first scaled to unit length. Each pair of columns in turn gets its best angle.
    """
    (p, s), lengths = loadings.shape, np.linalg.norm(loadings, axis=1)
    # The matrix rides along under the loadings, so that each turn moves both.
    columns = np.hstack([loadings.T / np.where(lengths > 0, lengths, 1), np.eye(s)])
    for _ in range(MAX_SWEEPS):
        largest = 0.0
        for a, b in combinations(range(s), 2):
            plane = columns[a] + 1j * columns[b]
            squares = plane[:p] ** 2
            spread = squares @ squares - squares.sum() ** 2 / p
            angle = np.angle(spread) / 4 if abs(spread) > 1e-12 else 0.0
            plane *= np.exp(-1j * angle)
            columns[a], columns[b], largest = plane.real, plane.imag, max(largest, abs(angle))
        if largest < LEAST_ANGLE:
            break
    return columns[:, p:].T
