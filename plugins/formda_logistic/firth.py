"""Firth's penalized likelihood: the likelihood times the root of the information's determinant."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from formda.plugin import Array
from formda_logistic.likelihood import Point
from formda_logistic.newton import MAX_STEPS
from formda_logistic.wald import complement, inverse_root

MEMORY = 4  # the steps whose curvature is remembered


@dataclass(frozen=True, eq=False)
class Firth:
    """A point of the likelihood, under the penalty."""

    point: Point

    @cached_property
    def loss(self) -> float:
        """Minus the penalized log-likelihood, up to a constant of the coordinates."""
        sign, log_determinant = np.linalg.slogdet(self.point.information)
        return float(self.point.loss - log_determinant / 2) if sign > 0 else np.inf

    @cached_property
    def score(self) -> Array:
        """The gradient of the penalized log-likelihood."""
        point = self.point
        return np.asarray(point.score + point.bias_correction(np.linalg.inv(point.information)))

    def held(self, rows: Array, value: float = 0) -> float:
        """From the top, the least loss with each of `rows` @ coef held at a value.

        The penalty stays that of the whole model.
        """
        top, norms = self.point, np.linalg.norm(rows, axis=1)
        shortest = np.linalg.lstsq(rows / norms[:, None], value / norms, rcond=None)[0]
        basis = complement(rows.T / norms)
        root = inverse_root(top.information, basis)
        nearest = shortest + root @ ((top.coef - shortest) @ top.information @ root)
        start = Firth(top.likelihood.at(nearest))
        if not start.loss < np.log(top.likelihood.n_groups) * top.likelihood.counts.sum():
            start = min(start, Firth(top.likelihood.at(shortest)), key=lambda other: other.loss)
        return maximize_firth(start.point, basis, 1e-6).loss if start.loss < np.inf else np.inf


def maximize_firth(start: Point, basis: Array | None = None, enough: float = 1e-14) -> Firth:
    """Climb until the gain left is under `enough`, keeping to the columns of `basis`.

    The information alone misses the penalty's curvature and would crawl, so the last few steps
    correct it (L-BFGS).
    """
    here, history = Firth(start), list[tuple[Array, Array]]()
    rounding = 1e-15 * start.likelihood.counts.sum()
    for _ in range(MAX_STEPS):
        step = _direction(here.score, here.point.information, basis, history[-MEMORY:])
        if step @ here.score < max(enough, rounding):
            break
        # Far from the top the information may be near 0, and the step wild.
        step *= min(1, (2 + np.linalg.norm(here.point.coef)) / np.linalg.norm(step))
        ceiling = here.loss + rounding
        while not (there := Firth(start.likelihood.at(here.point.coef + step))).loss <= ceiling:
            step /= 3
            if step @ here.score < rounding:
                return here
        change = here.score - there.score
        history = [*history, (step, change)] if step @ change > 0 else []
        here = there
    return here


def _direction(
    score: Array, information: Array, basis: Array | None, history: list[tuple[Array, Array]]
) -> Array:
    """The scoring step, updated for each earlier step and the fall in the score that it brought."""
    if not history:
        if basis is None:
            return np.asarray(np.linalg.solve(information, score))
        return np.asarray(basis @ np.linalg.solve(basis.T @ information @ basis, score @ basis))
    step, change = history[-1]
    curvature = step @ change
    along = step @ score / curvature
    rest = _direction(score - along * change, information, basis, history[:-1])
    return np.asarray(rest + (along - change @ rest / curvature) * step)
