"""The hit rates of a batch of shuffles in ten folds, from any solver of their problems."""

from typing import NamedTuple, Protocol

import numpy as np

from formda.discriminants.calibration import best_temperatures
from formda.discriminants.regularization import N_FOLDS
from formda.model import splits
from formda.model.sample import Sample
from formda.numerics import decisions
from formda.numerics.arrays import Array, members_of
from formda.validation.permutation import excess_over_chance

# Figures this near might be ordered otherwise by a refit, unless they are equal but for rounding.
CLOSE, EQUAL = 1e-7, 1e-14
# A problem that leaves less than this share of some scatter within groups is refitted.
MIN_REMAINDER = 1e-6


class Solved(NamedTuple):
    """Of each problem: every row's log densities (problems, g, n), −ln Λ, and the shrinkage."""

    densities: Array
    wilks: Array
    amounts: Array


class Solver(Protocol):
    """Fits problems to the same rows."""

    @property
    def calibrates(self) -> bool:
        """Whether a fit tunes a temperature, for which its inner folds are given its `amounts`."""

    def fit(self, members: Array, amounts: Array | None = None) -> Solved:
        """From the members (problems, g, n)."""


def assignments(
    densities: Array, priors: Array, costs: Array | None, temperatures: Array | None = None
) -> tuple[Array, Array]:
    """The groups, from log densities (g, shuffles, n) and priors (shuffles, g); the close calls."""
    (g, *shape), near = densities.shape, np.array(CLOSE)
    if temperatures is not None:
        densities = densities / temperatures[:, None]
        near = np.fmax(CLOSE / temperatures[:, None], 2 * g * decisions.TIE)
    utility = (densities + decisions.log(priors).T[..., None]).reshape(g, -1)
    if costs is not None:
        utility = decisions.utilities(decisions.posterior(utility, np.ones(g)), costs)
    behind = (utility.max(axis=0) - utility).reshape(g, *shape)
    close = ((behind > EQUAL) & (behind < near)).any(axis=0) | np.isnan(behind[0])
    return decisions.first_best(utility).reshape(shape), close


def ten_fold_excess(
    solver: Solver, sample: Sample, labels: Array, priors: Array, observed: float
) -> Array:
    """The evidence in the hit rate, or a bound on it once that falls short of the observed.

    Until its fold is fitted, a case is taken to be assigned rightly, which is the most it can add.
    Temperatures cost five fits each, so a first pass takes the most favorable ones for granted.
    """
    size, g, costs = len(labels), priors.shape[1], sample.decision_rule.costs
    folds = np.array([_dealt(y, sample.units, 10, sample.seed) for y in labels])
    tempered = solver.calibrates and (costs is not None or bool(np.ptp(priors, axis=1).any()))
    assigned, doubtful = labels.copy(), np.zeros(size, dtype=bool)
    for exact in (False, True) if tempered and costs is None else (True,):
        for k in range(folds.max() + 1):
            reach = excess_over_chance(labels, assigned, g)
            if not len(at := np.flatnonzero((reach > observed - CLOSE) & ~doubtful)):
                break
            y, tested = labels[at], folds[at] == k
            found = solver.fit(members_of(y[:, None], g, ~tested[:, None] * 1.0))
            densities, heat = found.densities.transpose(1, 0, 2), None
            if exact and tempered:
                heat = _temperatures(solver, sample, y, ~tested, priors[at], found.amounts)
            groups, close = assignments(densities, priors[at], costs, heat)
            groups = groups if exact else _most_favorable(densities, priors[at], y)
            assigned[at] = np.where(tested, groups, assigned[at])
            doubtful[at] |= (close & tested).any(axis=1)
    return np.where(doubtful, np.nan, excess_over_chance(labels, assigned, g))


def _dealt(y: Array, units: Array | None, n_folds: int, seed: int) -> Array:
    """The fold of each case, as `Sample.folds` has it."""
    n_units = len(y) if units is None else len(np.unique(units))
    return splits.deal(y, units, min(n_folds, n_units), np.random.default_rng(seed))


def _most_favorable(densities: Array, priors: Array, y: Array) -> Array:
    """A case's own group if some temperature might give it that, and else the rarest other."""
    of_priors = np.broadcast_to(decisions.log(priors).T[..., None], densities.shape)
    plain = densities + of_priors
    ahead = np.take_along_axis(plain, y[None], 0) >= plain - CLOSE
    ahead |= np.take_along_axis(of_priors, y[None], 0) > of_priors
    members = members_of(y[:, None], len(densities), np.ones(1))
    rarest = np.where(members, np.inf, members.sum(axis=2, keepdims=True)).argmin(axis=1)
    return np.where(ahead.all(axis=0), y, rarest)


def _temperatures(
    solver: Solver, sample: Sample, labels: Array, trained: Array, priors: Array, amounts: Array
) -> Array:
    """What `tune_amounts` gives each problem, from inner folds of its training rows."""
    g, inner = priors.shape[1], np.full(labels.shape, -1)
    for folds, y, rows in zip(inner, labels, trained, strict=True):
        units = None if sample.units is None else sample.units[rows]
        folds[rows] = _dealt(y[rows], units, N_FOLDS, sample.seed)
    members = members_of(labels[:, None], g, trained[:, None] * 1.0)
    densities = np.zeros(members.shape)
    for k in range(inner.max() + 1):
        tested = (inner == k)[:, None]
        np.copyto(densities, solver.fit(members * ~tested, amounts).densities, where=tested)
    tilts = priors / np.maximum(members.sum(axis=2), 1)
    found = np.full(len(labels), np.nan)
    for b in np.flatnonzero(~np.isnan(densities).any(axis=(1, 2))):
        y, held_out = labels[b, trained[b]], densities[b][:, None, trained[b]]
        found[b] = best_temperatures(held_out, y, tilts[b, y], priors[b])[0]
    return found
