"""Typicality where no formula gives it: from the distances of cases that were held out.

A row has up to three squared distances: to a group's centroid on the functions, along the other
directions that the analysis reads, and off the subspace of a method's features.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from formda.design.matrix import Design
from formda.discriminants.derived import DerivedDiscriminant
from formda.discriminants.results.validated_scores import has_functions, place
from formda.discriminants.solver.discriminant import Discriminant
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.numerics.arrays import Array, members_of
from formda.numerics.distributions import t_tail
from formda.numerics.gaussian import squared_lengths
from formda.validation.resampling import held_out_weights, over_folds

# The fewest cases, or subjects, from which a group's spread is judged.
MIN_UNITS = 3
# Smaller squared distances are rounding errors.
FLOOR = 1e-9


class HeldOut(NamedTuple):
    """Cases as they were placed by fits without them."""

    places: Array  # the scores, then the two distances that belong to no group
    y: Array
    weights: Array
    units: Array  # a number for each subject, or else for each row
    folds: Array
    positions: Array

    def where(self, mask: Array) -> HeldOut:
        """Some of them."""
        return HeldOut(*(values[mask] for values in self))

    def means(self, values: Array, g: int) -> Array:
        """Each group's mean of some columns; NaN for a group without cases."""
        members = members_of(self.y, g, self.weights)
        counts = members.sum(axis=1, keepdims=True)
        return np.asarray(members @ values / np.where(counts > 0, counts, np.nan))

    def distances(self, places: Array, g: int) -> Array:
        """The three distances from other places to each group of these, (rows, g, 3)."""
        scores = self.places[:, :-2]
        centroids = self.means(scores, g)
        within = scores - centroids[self.y]
        inverse = np.linalg.pinv(within.T * self.weights @ within / max(self.weights.sum(), 1))
        found = np.empty((len(places), g, 3))
        for j, centroid in enumerate(centroids):
            gaps = places[:, :-2] - centroid
            found[:, j, 0] = (gaps @ inverse * gaps).sum(axis=1)
        found[:, :, 1:] = places[:, None, -2:]
        return found


@dataclass(frozen=True, eq=False)
class Membership:
    """The held-out cases, against which a row is judged."""

    cases: HeldOut
    own: Array  # each case's three distances to its own group, as the other folds place it
    n_groups: int
    counts_copies: bool  # the weights are numbers of independent cases
    comparable: bool  # the distances beyond the functions mean the same in every fold

    @staticmethod
    def of(fitted: FittedModel, sample: Sample, slips: Array) -> Membership:
        """Refit in ten folds, with the tuned options held. The cases at `slips` set no standard."""
        analysis, g = fitted.parameters.analysis.with_functions(), len(fitted.counts)
        chosen = _chosen(fitted)
        spec, folds = fitted.settled.changing(**chosen), sample.folds(part_copies=True)
        tests, found = zip(
            *over_folds(spec, sample, folds, partial(_placed, analysis)), strict=True
        )
        places, sizes = zip(*found, strict=True)
        at = np.concatenate(tests)
        cases = HeldOut(
            np.vstack(places),
            sample.y[at],
            np.concatenate([held_out_weights(sample, test) for test in tests]),
            at if sample.units is None else sample.units[at],
            np.repeat(np.arange(len(tests)), [*map(len, tests)]),
            at,
        )
        cases = cases.where(np.isfinite(cases.places.sum(axis=1)) & ~np.isin(at, slips))
        own = np.empty((len(cases.y), 3))
        for fold in np.unique(cases.folds):
            held = cases.folds == fold
            distances = cases.where(~held).distances(cases.places[held], g)
            own[held] = distances[np.arange(held.sum()), cases.y[held]]
        comparable = bool(chosen) or set(sizes) == {len(analysis.used)}
        return Membership(cases, own, g, sample.has_copies and sample.units is None, comparable)

    def of_rows(self, model: Discriminant | DerivedDiscriminant, x: Array) -> Array:
        """The typicality of new rows in each group."""
        return self._typicality(np.hstack([model.scores(x), _remoteness(model, x)]))

    def of_cases(self, n: int) -> Array:
        """That of the n training cases, each judged against the other folds."""
        found = np.full((n, self.n_groups), np.nan)
        for fold in np.unique(self.cases.folds):
            held = self.cases.folds == fold
            others = replace(self, cases=self.cases.where(~held), own=self.own[~held])
            found[self.cases.positions[held]] = others._typicality(self.cases.places[held])  # noqa: SLF001
        return found

    def _typicality(self, places: Array) -> Array:
        """Each distance is taken for a scaled chi-square: a scale for each group, and one shape.

        Cube roots are then near normal, and a row's ratio to its group's mean has Paulson's t.
        The least of the tails is adjusted for their number by Šidák's rule. It is never less than
        the share of the cases that lay as far out, which guards against long tails.
        """
        g, known = self.n_groups, np.isfinite(self.own.sum(axis=1))
        cases, roots = self.cases.where(known), np.cbrt(self.own[known] + FLOOR)
        sizes, means = self._sizes(cases), cases.means(roots, g)
        if not (df := np.maximum(sizes - 1, 0).sum()):
            return np.full((len(places), g), np.nan)
        squares = np.average((roots / means[cases.y] - 1) ** 2, axis=0, weights=cases.weights)
        variances = squares * sizes.sum() / df + 1e-4  # a distance may not vary at all
        others = np.where(sizes >= MIN_UNITS, sizes - 1, np.nan)[:, None]
        used = slice(3 if self.comparable else 1)

        def furthest(ratios: Array, others: Array) -> Array:
            t = (ratios - 1) / np.sqrt(variances * (1 + ratios**2 / others))
            return np.asarray(t[..., used].max(axis=-1))

        t = furthest(np.cbrt(self.cases.distances(places, g) + FLOOR) / means, others)
        tests = max((self.own[known, used].max(axis=0) > FLOOR).sum(), 1)
        tails = -np.expm1(tests * np.log1p(-np.minimum(t_tail(t, df), 1 - 1e-16)))
        seen = furthest(roots / means[cases.y], np.maximum(sizes - 1, 1)[cases.y, None])
        order = np.argsort(seen)
        below = np.cumsum(np.r_[0, cases.weights[order]])
        return np.asarray(np.maximum(tails, 1 - below[np.searchsorted(seen[order], t)] / below[-1]))

    def _sizes(self, cases: HeldOut) -> Array:
        """The independent cases that each group is worth: its copies, or else Kish's number."""
        g = self.n_groups
        if self.counts_copies:
            return np.bincount(cases.y, cases.weights, g)
        pairs, which = np.unique(cases.units.astype(int) * g + cases.y, return_inverse=True)
        totals = np.bincount(which, cases.weights)
        sums, squares = (np.bincount(pairs % g, v, g) for v in (totals, totals**2))
        return np.asarray(np.round(sums**2 / np.where(squares > 0, squares, 1), 9))


def _chosen(fitted: FittedModel) -> dict[str, Any]:
    model = fitted.parameters
    if isinstance(model, DerivedDiscriminant):
        return dict(model.chosen)
    amounts = {"shrinkage": model.pooled.shrinkage, "pooling": model.settings.pooling}
    if "pooling" in fitted.settled.options and not model.settings.separate:
        amounts["pooling"] = 1.0
    given = {name: v for name, v in amounts.items() if fitted.settled.options.get(name) is not None}
    return {} if model.selection else given


def _placed(whole: Discriminant, fold: FittedModel, held_out: Design) -> tuple[Array, int]:
    """The held-out rows' places, and the number of features behind them."""
    scores = place(len(whole.canonical.eigenvalues), fold, held_out).turned(whole, freely=True)
    if not has_functions(fold):
        return np.hstack([scores, np.zeros((len(scores), 2))]), 0
    remoteness = fold.evaluate(partial(_remoteness, fold.parameters), held_out, 2)
    return np.hstack([scores, remoteness]), len(fold.parameters.analysis.used)


def _remoteness(model: Discriminant | DerivedDiscriminant, x: Array) -> Array:
    """The distances beyond the functions, where the groups' means agree, and off the features."""
    analysis, found = model.analysis, np.zeros((len(x), 2))
    if isinstance(model, DerivedDiscriminant):
        if (residuals := model.residuals(x)) is not None:
            found[:, 1] = residuals
        x = model.derive(x)
    canonical, pooled = analysis.canonical, analysis.pooled
    if x.shape[1] > len(canonical.eigenvalues):
        white = pooled.whiten((x - canonical.origin).T)
        axes = np.linalg.qr(pooled.whiten(analysis.moments.between_root[1:].T))[0]
        found[:, 0] = squared_lengths(white - axes @ (axes.T @ white))
    return found
