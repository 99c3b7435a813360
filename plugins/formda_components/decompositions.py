"""Principal and partial least squares components of weighted, centered rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from formda.plugin import Array, principal_axes

# A component with less than this share of the first one's sum of squares is rounding error.
NEGLIGIBLE = 1e-13

# From x and the group indicators, both centered and times the roots of the weights, and a largest
# number: the weights (p, k) that give orthogonal scores. There may be fewer than were asked for.
Decomposition = Callable[[Array, Array, int], Array]


def principal(x: Array, indicators: Array, most: int) -> Array:
    """The principal axes, which ignore the groups."""
    axes = principal_axes(x, most)[1]
    return np.asarray(axes * _signs(axes))


def partial_least_squares(x: Array, indicators: Array, most: int) -> Array:
    """PLS2, deflating only x′y. The scores are those of NIPALS with weights of unit length."""
    cross, total = x.T @ indicators, np.einsum("ij,ij->j", x, x)
    weights, scores = np.zeros((most, x.shape[1])), np.zeros((most, len(x)))
    squares, floor = np.ones(most), NEGLIGIBLE**1.5 * total.sum() * (indicators**2).sum()
    for a in range(most):
        values, vectors = np.linalg.eigh(cross.T @ cross)
        if values[-1] > floor:
            w = cross @ vectors[:, -1] / np.sqrt(values[-1])
        elif a:
            return weights[:a].T
        else:  # the groups' means are equal, so any direction will do
            w = np.eye(1, len(total), total.argmax())[0]
        w = w * _signs(w[:, None])
        t = x @ w
        earlier = scores[:a] @ t / squares[:a]
        weights[a], scores[a] = w - earlier @ weights[:a], t - earlier @ scores[:a]
        squares[a] = scores[a] @ scores[a]
        if squares[a] <= NEGLIGIBLE * squares[0]:
            return weights[:a].T
        cross -= np.outer(scores[a] @ x, scores[a] @ indicators / squares[a])
    return weights.T


def _signs(columns: Array) -> Array:
    """Make each column's largest value positive; of near ties, the first."""
    sizes = abs(columns)
    first = (sizes >= (1 - 1e-6) * sizes.max(axis=0)).argmax(axis=0)
    return np.asarray(np.sign(columns[first, np.arange(columns.shape[1])]))
