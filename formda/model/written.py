"""The forms in which a model may write its rule out, for an equation or a spreadsheet."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from formda.numerics.arrays import Array


class ScoreFunctions(NamedTuple):
    """A linear or quadratic function of ``x - origin`` for each group.

    Each array has a column for each group. Its rows are the intercept, a coefficient for each
    column of `x` and, if the functions are quadratic, one for each product x_i x_k with i ≤ k.

    Attributes
    ----------
    posterior : array
        The log posteriors, up to a term that the groups share.
    decision : array, optional
        If the model has ``decide``, the functions of which the largest gives its group.

    Examples
    --------
    >>> ScoreFunctions.values(np.array([[1, 0], [2, 0], [0, 1]]), np.array([[3.0]])).tolist()
    [[7.0, 9.0]]
    """

    posterior: Array
    decision: Array | None = None

    @staticmethod
    def values(functions: Array, x: Array) -> Array:
        """Each function at each row of x."""
        terms = [x[:, list(at)].prod(axis=1) for at in term_parts(functions, x.shape[1])]
        return np.asarray(np.column_stack(terms) @ functions)


def term_parts(functions: Array, p: int) -> list[tuple[int, ...]]:
    """The positions of the columns that are multiplied in each row of some functions."""
    products = zip(*np.triu_indices(p), strict=True) if len(functions) > 1 + p else ()
    return [(), *((j,) for j in range(p)), *((int(i), int(k)) for i, k in products)]


class Leaf(NamedTuple):
    """The rows that meet some conditions, and what is predicted for them.

    Attributes
    ----------
    words : str
        The conditions, for a reader.
    bounds : mapping
        By position of the column, the least value and the first that is too large.
    levels : mapping
        By position of the column, the positions of the levels that belong.
    prediction : float
        The position of the group, or a regression's value.
    posteriors : array or None

    Examples
    --------
    >>> Leaf("age < 40", {0: (-np.inf, 40)}, {}, 1, np.array([0.2, 0.8])).prediction
    1
    """

    words: str
    bounds: Mapping[int, tuple[float, float]]
    levels: Mapping[int, tuple[int, ...]]
    prediction: float
    posteriors: Array | None
