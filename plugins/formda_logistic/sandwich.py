"""Tests that take only the *units* for independent: subjects, or rows with sampling weights."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from formda.plugin import Array, Sample, blocks
from formda_logistic.likelihood import Point
from formda_logistic.wald import inverse_root

MAX_ROUNDS = 200


@dataclass(frozen=True, eq=False)
class Batch:
    """The cases of some whole units, in the order of the units."""

    point: Point
    unit: Array  # of each case, from 0
    masses: Array  # each case's weight, squared if it is a sampling weight

    def total(self, values: Array) -> Array:
        """Sum the cases, which are columns, within each unit."""
        if self.unit[-1] + 1 == len(self.unit):
            return values
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.unit, prepend=-1)), axis=1)

    def _gradient(self, residuals: Array) -> Array:
        cases = self.point.likelihood
        return self.total((cases.weigh(residuals)[:, None] * cases.z).reshape(-1, len(cases.y)))

    @cached_property
    def scores(self) -> Array:
        """Each unit's share of the score, (coefficients, units)."""
        return self._gradient(self.point.likelihood.own[1:] - self.point.proba[1:])

    def influences(self, covariance: Array) -> Array:
        """The Newton step that leaves each unit out: (I − Iᵤ)⁻¹ sᵤ.

        It is summed as a series in I⁻¹ Iᵤ, which needs no matrix for each unit, and holds where
        a unit alone decides a coefficient and the inverse does not exist.
        """
        z, proba = self.point.likelihood.z, self.point.proba[1:]
        total = term = covariance @ self.scores
        for _ in range(MAX_ROUNDS):
            moves = np.einsum("jan,an->jn", term[:, self.unit].reshape(len(proba), *z.shape), z)
            term = covariance @ self._gradient(proba * (moves - (proba * moves).sum(axis=0)))
            total = total + term
            if np.linalg.norm(term) <= 1e-3 * np.linalg.norm(total):
                break
        return np.asarray(total)

    def variances(self, rows: Array) -> Array:
        """The variance of `rows` @ `scores` if the model holds and all cases are independent."""
        z, proba = self.point.likelihood.z, self.point.proba[1:]
        parts = rows.reshape(len(rows), len(proba), -1).swapaxes(0, 1) @ z
        mean, square = (np.einsum("jrn,jn->rn", values, proba) for values in (parts, parts**2))
        return self.total((square - mean**2) * self.masses)


def _batches(point: Point, sample: Sample) -> Iterator[Batch]:
    cases, masses = point.likelihood, sample.frequencies * sample.case_weights
    # The successes and failures of one row were sampled together.
    units = sample.design.positions if sample.units is None else sample.units
    order = np.argsort(units, kind="stable")
    unit = np.cumsum(np.diff(units[order], prepend=units[order[0]]) > 0)
    width = len(point.coef) * cases.n_groups * len(unit) // (unit[-1] + 1)
    for block in blocks(unit[-1] + 1, width):
        span = slice(*np.searchsorted(unit, [block.start, block.stop]))
        part = cases.take(order[span], sample.frequencies[order[span]])
        yield Batch(part.at(point.coef), unit[span] - block.start, masses[order[span]])


def jackknife(top: Point, sample: Sample, root: Array, contrasts: Array) -> tuple[Array, Array]:
    """The one-step jackknife covariance (CR3), and how many units each contrast rests on.

    `root` is that of the model's own covariance. The count is Satterthwaite's, from each unit's
    share in the contrast's variance.
    """
    covariance = root @ root.T
    robust, sums = np.zeros_like(covariance), np.zeros((2, len(contrasts)))
    for batch in _batches(top, sample):
        influences, shares = batch.influences(covariance), batch.variances(contrasts @ covariance)
        robust += influences @ influences.T
        sums += [shares.sum(axis=1), (shares**2).sum(axis=1)]
    return robust, sums[0] ** 2 / np.maximum(sums[1], np.finfo(float).tiny)


def inflation(top: Point, root: Array, robust: Array) -> float:
    """The factor by which the slopes are exaggerated, from their first-order bias."""
    slopes = np.arange(len(top.coef)) % len(top.likelihood.z) > 0
    corrected = top.coef + root @ (top.bias_correction(robust) @ root)
    along = top.coef * slopes @ top.information * slopes
    size = along @ top.coef
    return float(max(1, 2 - along @ corrected / size)) if size > 0 else 1.0


def score_test(null: Point, sample: Sample, thin: bool) -> tuple[float, float]:
    """The chi-square of all slopes, and its degrees of freedom.

    The usual score statistic is scaled to the mean and variance that it has when the units' scores
    change sign at random, which needs no more units than coefficients.
    """
    slopes = np.arange(len(null.coef)) % len(null.likelihood.z) > 0
    rows = inverse_root(null.information, np.eye(len(slopes))[:, slopes]).T
    scatter, squares, expected, n = np.zeros((len(rows), len(rows))), 0.0, 0.0, 0
    # Residuals understate the variance where a level lacks a group, or a few weights are large.
    # Only rows that are matched within subjects can truly vary less than independent ones.
    floored = thin or sample.units is None
    for batch in _batches(null, sample):
        scores = rows @ batch.scores
        scatter += scores @ scores.T
        squares += ((scores**2).sum(axis=0) ** 2).sum()
        expected += batch.variances(rows).sum() if floored else 0
        n += scores.shape[1]
    mean, half_variance = scatter.trace(), (scatter**2).sum() - squares
    if n < 3 or not half_variance > 1e-12 * squares:
        return np.nan, np.nan
    df = mean**2 / half_variance
    return df * ((rows @ null.score) ** 2).sum() / max(mean * n / (n - 1), expected), df
