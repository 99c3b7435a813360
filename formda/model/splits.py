"""Cut cases into folds: stratified by group, with subjects whole and counted copies apart."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from formda.design.model_frame import ModelFrame
from formda.errors import FormdaError
from formda.numerics.arrays import Array, check_size

# Of more copies than this, each fold gets its even share and only the rest are dealt at random.
MAX_DEALT = 1_000_000

# The positions to train on, and those to test.
Split = tuple[Array, Array]


class Part(np.ndarray[Any, Any]):
    """Positions that carry weights of their own, where a fold has only some of a row's copies."""

    weights: Array | None = None

    @staticmethod
    def of(positions: Array, weights: Array | None) -> Part:
        """Attach the weights."""
        part = np.asarray(positions).view(Part)
        part.weights = weights
        return part

    def __reduce__(self) -> tuple[Any, ...]:
        return Part.of, (np.asarray(self), self.weights)


def take(cases: ModelFrame, positions: Array) -> ModelFrame:
    """The cases on one side of a split."""
    return cases.take(np.asarray(positions), weights_of(cases, positions))


def weights_of(cases: ModelFrame, positions: Array) -> Array | None:
    """The weights of the cases on one side of a split."""
    own: Array | None = getattr(positions, "weights", None)
    return cases.weights[positions] if own is None and cases.weights is not None else own


def by_weight(weights: Array) -> Part:
    """The cases that have any of these weights."""
    positions = np.flatnonzero(weights)
    return Part.of(positions, weights[positions].astype(float))


def can_part_copies(cases: ModelFrame) -> bool:
    """Whether the copies of one row may fall in different folds."""
    return cases.has_copies and cases.subjects is None


def count_units(cases: ModelFrame) -> int:
    """The number of cases or subjects that can be held out one by one."""
    if cases.subjects is not None:
        return len(np.unique(cases.subjects))
    return int(cases.copies.sum())


def units_by_group(cases: ModelFrame) -> Array:
    """The number of cases or subjects in each group."""
    if cases.subjects is None:
        return np.bincount(cases.strata, cases.copies, cases.n_groups)
    pairs = np.unique(cases.subjects.astype(int) * cases.n_groups + cases.strata)
    return np.bincount(pairs % cases.n_groups, minlength=cases.n_groups)


def strata_of_units(strata: Array, unit_of: Array) -> Array:
    """Each unit's stratum; of one whose cases lie in several, the highest."""
    highest = np.zeros(unit_of.max() + 1, dtype=strata.dtype)
    np.maximum.at(highest, unit_of, strata)
    return highest


def deal(strata: Array, units: Array | None, n_folds: int, rng: np.random.Generator) -> Array:
    """Give each case a fold by dealing the shuffled units of each stratum in turn."""
    if units is not None:
        unit_of = np.unique(units, return_inverse=True)[1]
        return np.asarray(deal(strata_of_units(strata, unit_of), None, n_folds, rng)[unit_of])
    order = rng.permutation(len(strata))
    # Strata take turns in a random order, so that the names of the groups do not matter.
    first_seen = np.zeros(int(strata.max(initial=0)) + 1, dtype=int)
    first_seen[strata[order[::-1]]] = np.arange(len(order))[::-1]
    turn = first_seen.argsort().argsort().astype(np.int16)
    order = order[np.argsort(turn[strata[order]], kind="stable")]
    folds = np.empty(len(strata), dtype=int)
    folds[order] = np.arange(len(strata)) % n_folds
    return folds


def stratified(cases: ModelFrame, n_folds: int, repeats: int, seed: int) -> Iterator[Split]:
    """Repeated stratified k-fold splits. Frequencies are dealt as repeated rows would be."""
    rng, copies, each = np.random.default_rng(seed), cases.copies, cases.case_weights
    for _ in range(repeats):
        if not can_part_copies(cases):
            yield from _each_fold(deal(cases.strata, cases.subjects, n_folds, rng))
            continue
        even = copies // n_folds if copies.sum() > MAX_DEALT else np.zeros(len(cases))
        rows = np.repeat(np.arange(len(cases)), (copies - n_folds * even).astype(int))
        folds = deal(cases.strata[rows], None, n_folds, rng)
        for fold in range(n_folds):
            held_out = even + np.bincount(rows[folds == fold], minlength=len(cases))
            yield by_weight((copies - held_out) * each), by_weight(held_out * each)


def draw(cases: ModelFrame, share: float, seed: int) -> Array:
    """The copies of each case to hold out: a share of each group's cases, or of its subjects.

    Each side gets at least one of a group that has two.
    """
    rng, unit_of = np.random.default_rng(seed), np.arange(len(cases))
    strata, sizes = cases.strata, cases.copies.astype(int)
    if cases.subjects is not None:
        unit_of = np.unique(cases.subjects, return_inverse=True)[1]
        strata = strata_of_units(strata, unit_of)
        sizes = np.ones(len(strata), dtype=int)
    if sizes.sum() >= 1e9:
        raise FormdaError("The weights count too many cases to draw from. Give test as a frame.")
    held = np.zeros(len(sizes), dtype=int)
    for stratum in pd.unique(strata):  # as they come, so that the groups' names do not matter
        n = sizes[inside := strata == stratum].sum()
        wanted = min(max(round(share * n), 1), n - 1)
        held[inside] = rng.multivariate_hypergeometric(sizes[inside], wanted)
    return held if cases.subjects is None else held[unit_of] * cases.copies


def leave_one_out(cases: ModelFrame) -> Iterator[Split]:
    """Each case, or each subject, held out in turn."""
    if cases.subjects is not None:
        return _each_fold(np.unique(cases.subjects, return_inverse=True)[1])
    return (without_case(cases, i) for i in range(len(cases)))


def without_case(cases: ModelFrame, i: int) -> Split:
    """One case held out. The row's other copies stay, and each would be predicted alike."""
    others = np.arange(len(cases)) != i
    if not cases.has_copies:
        return np.flatnonzero(others), np.array([i])
    return by_weight((cases.copies - ~others) * cases.case_weights), np.array([i])


def from_splitter(cases: ModelFrame, splitter: Any) -> list[Split]:
    """The splits of a scikit-learn splitter, unless they put a subject on both sides."""
    rows, subjects = np.arange(len(cases)), cases.subjects
    if hasattr(splitter, "test_fold"):  # a PredefinedSplit names rows of the data, dropped ones too
        if len(splitter.test_fold) == len(cases.design.frame):
            splitter = type(splitter)(splitter.test_fold[cases.design.positions])
        if len(splitter.test_fold) != len(cases):
            raise FormdaError("The splitter must give a fold to each row of the data.")
    elif can_part_copies(cases):
        n = cases.copies.sum()
        check_size(32 * n, f"Splitting {n:,.0f} cases by a splitter", "Give cv as a number.")
        rows = np.repeat(rows, cases.copies.astype(int))
    y = np.asarray(cases.y)[rows]
    try:
        splits = list(splitter.split(np.zeros((len(y), 1)), y, subjects))
    except ValueError as error:
        lacks_groups = subjects is None and "groups" in str(error)
        hint = " Its groups are given by subject=." if lacks_groups else ""
        raise FormdaError(f"The splitter cannot split these cases: {error}{hint}") from error
    if subjects is not None and any(np.isin(subjects[b], subjects[a]).any() for a, b in splits):
        raise FormdaError(
            "This splitter puts one subject's rows on both sides of a split, which flatters the "
            "result. Pass a number of folds, or a splitter such as StratifiedGroupKFold."
        )
    # A splitter that ignores what it is given names rows, and not copies.
    if all(np.max(side, initial=0) < len(cases) for split in splits for side in split):
        return [(np.sort(train), np.sort(test)) for train, test in splits]

    def part(side: Array) -> Part:
        return by_weight(np.bincount(rows[side], minlength=len(cases)) * cases.case_weights)

    return [(part(train), part(test)) for train, test in splits]


def _each_fold(folds: Array) -> Iterator[Split]:
    for fold in range(folds.max() + 1):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
