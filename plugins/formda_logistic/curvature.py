"""Newton's step: the score, divided by the curvature of the loss and of any ridge penalty.

Collinear columns have many *faint* components, whose information is less than their penalty. The
information is then formed for the others only, and conjugate gradients do the rest.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from formda.plugin import Array
from formda_logistic.likelihood import Point

# Fewer coefficients than this are solved for at once.
MANY = 100
# Conjugate gradients stop when the gain that a step still misses is this share of the whole.
MISSED = 1e-4


@dataclass(frozen=True, eq=False)
class Ridge:
    """A quadratic form: the sum of each component's squared slopes, times its strength.

    With more than two groups each slope is measured from its mean over all groups, so that the
    choice of reference changes nothing.
    """

    strengths: Array
    n_groups: int

    @cached_property
    def centering(self) -> Array:
        """The form of one component's slopes."""
        return np.eye(self.n_groups - 1) - (1 / self.n_groups if self.n_groups > 2 else 0)

    @cached_property
    def matrix(self) -> Array:
        """The form of all the coefficients."""
        cells = self.centering[:, None, :, None] * np.diag(self.strengths)[:, None]
        return np.asarray(cells.reshape(len(self.centering) * len(self.strengths), -1))

    def __mul__(self, factor: float) -> Ridge:
        return Ridge(factor * self.strengths, self.n_groups)

    def __matmul__(self, coef: Array) -> Array:
        by_group = self.centering.dot(coef.reshape(self.n_groups - 1, -1))
        return np.asarray((by_group * self.strengths).ravel())


@dataclass(frozen=True, eq=False)
class Curvature:
    """The information plus any penalty, as a matrix. Steps keep to the columns of any `basis`."""

    matrix: Array
    basis: Array | None = None

    @staticmethod
    def of(information: Array, penalty: Ridge | None, basis: Array | None = None) -> Curvature:
        """From its two parts."""
        matrix = information if penalty is None else information + penalty.matrix
        return Curvature(matrix if basis is None else basis.T @ matrix @ basis, basis)

    def damped(self, damping: float) -> Array:
        """Under separation the information runs out in some directions; rounding must not rule."""
        matrix = self.matrix.copy()
        diagonal = matrix.ravel()[:: len(matrix) + 1]
        diagonal += 4e-15 * diagonal + damping
        return matrix

    def step(self, score: Array, damping: float) -> Array:
        """Newton's step."""
        if self.basis is None:
            return np.linalg.solve(self.damped(damping), score)
        return np.asarray(self.basis @ np.linalg.solve(self.damped(damping), score @ self.basis))


class MostlyFaint:
    """The same curvature, with a matrix only for the components that are not faint."""

    def __init__(self, point: Point, penalty: Ridge, faint: Array) -> None:
        self.point, self.penalty, self.faint = point, penalty, faint
        cases = replace(point.likelihood, z=point.likelihood.z[~faint])
        part = replace(penalty, strengths=penalty.strengths[~faint])
        self.rest = Curvature.of(cases.information(point.proba), part)

    def step(self, score: Array, damping: float) -> Array:
        """Newton's step."""
        point, penalty, kept = self.point, self.penalty, np.flatnonzero(~self.faint)
        inverse, spread = np.linalg.inv(self.rest.damped(damping)), np.linalg.inv(penalty.centering)
        scales = np.divide(1, penalty.strengths + damping, 0.0 * self.faint, where=self.faint)

        def nearly_solve(residual: Array) -> Array:
            by_group = residual.reshape(len(spread), -1)
            found = spread @ by_group * scales
            found[:, kept] = (inverse @ by_group[:, kept].ravel()).reshape(len(spread), -1)
            return np.asarray(found.ravel())

        return _conjugate_gradients(
            lambda v: point.information_times(v) + penalty @ v + damping * v, nearly_solve, score
        )


def curvature_at(
    point: Point, penalty: Ridge | None, basis: Array | None
) -> Curvature | MostlyFaint:
    """In the form that is quicker to solve with."""
    if penalty is not None and basis is None and len(point.coef) >= MANY:
        variances = point.likelihood.weigh(point.proba * (1 - point.proba))
        faint = (variances @ point.likelihood.z.T**2).max(axis=0) < penalty.strengths
        if faint.mean() > 0.5:
            return MostlyFaint(point, penalty, faint)
    return Curvature.of(point.information, penalty, basis)


def _conjugate_gradients(
    times: Callable[[Array], Array], nearly_solve: Callable[[Array], Array], score: Array
) -> Array:
    step, residual = np.zeros(len(score)), score.copy()
    direction = nearly_solve(residual)
    left = whole = residual @ direction
    for _ in score:
        if left <= MISSED * whole:
            break
        product = times(direction)
        length = left / (direction @ product)
        step += length * direction
        residual -= length * product
        guess, before = nearly_solve(residual), left
        left = residual @ guess
        direction = guess + left / before * direction
    return step
