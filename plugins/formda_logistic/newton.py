"""Newton's method on the likelihood, with or without a penalty."""

from functools import partial

import numpy as np

from formda.plugin import Array
from formda_logistic.likelihood import Point

MAX_STEPS = 300


def maximize(
    point: Point,
    penalty: Array | None = None,
    *,
    basis: Array | None = None,
    enough: float = 0,
    rough: Array | None = None,
) -> Point:
    """Climb from a point until the gain left is under `enough`, or is mere rounding.

    A `penalty` adds half its quadratic form to the loss; without one, a perfect fit ends the climb,
    which has no top. Steps keep to the columns of `basis`, if there is one. `rough` stands in for
    the information at first.
    """
    n = point.likelihood.counts.sum()
    information, last_slope = rough, np.inf
    ridge = 0.0 if penalty is None else penalty
    for _ in range(MAX_STEPS):
        if penalty is None and point.is_perfect:
            break
        score = point.score if penalty is None else point.score - penalty @ point.coef
        solve, slope = partial(_solve, score=score, basis=basis), float(score @ score)
        # The information costs most, so an old one serves while the gradient falls quickly.
        if (
            information is None
            or slope > last_slope / 50
            or (step := solve(information + ridge, 1e-17 * n)) @ score < 1e-15 * n
        ):
            information = point.information
            step = solve(information + ridge, 1e-17 * n)
            if step @ score < max(enough, 2e-15 * n):
                break
        # A step that loses is damped (Levenberg), which shortens it most where it is least sure.
        damping = 0.0
        while (better := _try_step(point, step, float(step @ score), penalty)) is None:
            length = np.linalg.norm(step)
            if length < 1e-12:
                return point
            reach = min(length, 1 + np.linalg.norm(point.coef))
            damping = max(4 * damping, float(step @ score / length / reach))
            step = solve(information + ridge, damping)
        point, last_slope = better, slope
    return point


def _solve(matrix: Array, damping: float, score: Array, basis: Array | None) -> Array:
    """The Newton step. The matrix is overwritten."""
    if basis is not None:
        matrix, score = basis.T @ matrix @ basis, score @ basis
    # Under separation the information runs out in some directions, and rounding must not rule.
    diagonal = np.einsum("ii->i", matrix)
    diagonal += 4e-15 * diagonal + damping
    step = np.linalg.solve(matrix, score)
    return np.asarray(step if basis is None else basis @ step)


def _try_step(point: Point, step: Array, promise: float, penalty: Array | None) -> Point | None:
    """Where a step leads, unless it loses. One that gains more than a parabola would goes on."""

    def cost(at: Point) -> float:
        return at.loss + (0 if penalty is None else float(at.coef @ penalty @ at.coef) / 2)

    cases, start = point.likelihood, cost(point)
    rounding = 1e-15 * cases.counts.sum() + 1e-14 * start
    reached = cases.at(point.coef + step)
    gain = start - cost(reached)
    if not gain > 0.01 * promise - rounding:
        return None
    for factor in (2, 4, 8) if gain > 0.6 * promise + rounding else ():
        further = cases.at(point.coef + factor * step)
        if not cost(further) < cost(reached):
            break
        reached = further
    return reached
