"""Newton's method on the likelihood, with or without a penalty."""

import numpy as np

from formda.plugin import Array
from formda_logistic.curvature import Curvature, MostlyFaint, Ridge, curvature_at
from formda_logistic.likelihood import Point

MAX_STEPS = 300
# An information matrix of fewer products costs less than the extra steps with an old one.
CHEAP = 200_000


def maximize(
    point: Point,
    penalty: Ridge | None = None,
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
    n, cost = point.likelihood.total, _cost(point, penalty)
    curvature: Curvature | MostlyFaint | None = (
        None if rough is None else Curvature.of(rough, penalty, basis)
    )
    last_slope, is_cheap = np.inf, len(point.likelihood.y) * len(point.coef) ** 2 < CHEAP
    for _ in range(MAX_STEPS):
        if penalty is None and point.is_perfect:
            break
        score = point.score if penalty is None else point.score - penalty @ point.coef
        slope = float(score @ score)
        # The information costs most, so an old one serves while the gradient falls quickly.
        if (
            curvature is None
            or is_cheap
            or slope > last_slope / 50
            or (step := curvature.step(score, 1e-17 * n)) @ score < 1e-15 * n
        ):
            curvature = curvature_at(point, penalty, basis)
            step = curvature.step(score, 1e-17 * n)
            if step @ score < max(enough, 2e-15 * n):
                break
        # A step that loses is damped (Levenberg), which shortens it most where it is least sure.
        damping = 0.0
        while (better := _try_step(point, cost, step, float(step @ score), penalty)) is None:
            length = np.linalg.norm(step)
            if length < 1e-12:
                return point
            reach = min(length, 1 + np.linalg.norm(point.coef))
            damping = max(4 * damping, float(step @ score / length / reach))
            step = curvature.step(score, damping)
        (point, cost), last_slope = better, slope
    return point


def _cost(point: Point, penalty: Ridge | None) -> float:
    return point.loss + (0 if penalty is None else float(penalty @ point.coef @ point.coef) / 2)


def _try_step(
    point: Point, start: float, step: Array, promise: float, penalty: Ridge | None
) -> tuple[Point, float] | None:
    """Where a step leads and the cost there, unless it loses on the cost at the `start`.

    One that gains more than a parabola would goes on.
    """
    cases = point.likelihood
    rounding = 1e-15 * cases.total + 1e-14 * start
    reached = cases.at(point.coef + step)
    gain = start - (cost := _cost(reached, penalty))
    if not gain > 0.01 * promise - rounding:
        return None
    for factor in (2, 4, 8) if gain > 0.6 * promise + rounding else ():
        further = cases.at(point.coef + factor * step)
        if not (lower := _cost(further, penalty)) < cost:
            break
        reached, cost = further, lower
    return reached, cost
