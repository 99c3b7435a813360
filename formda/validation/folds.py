"""Cut cases into folds: stratified by group, with each subject's rows together."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from formda.errors import FormdaError
from formda.numerics.arrays import Array

# The positions to train on, and those to test.
Split = tuple[Array, Array]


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
    first_seen = np.zeros(strata.max() + 1, dtype=int)
    first_seen[strata[order[::-1]]] = np.arange(len(order))[::-1]
    turn = first_seen.argsort().argsort().astype(np.int16)
    order = order[np.argsort(turn[strata[order]], kind="stable")]
    folds = np.empty(len(strata), dtype=int)
    folds[order] = np.arange(len(strata)) % n_folds
    return folds


def splits_of(folds: Array) -> Iterator[Split]:
    """Each fold held out in turn."""
    for fold in range(folds.max() + 1):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def count_units(n: int, units: Array | None) -> int:
    """The number of cases, or of subjects."""
    return n if units is None else len(np.unique(units))


def stratified_splits(
    strata: Array, units: Array | None, n_folds: int, repeats: int, seed: int
) -> Iterator[Split]:
    """Repeated stratified k-fold splits."""
    rng = np.random.default_rng(seed)
    for _ in range(repeats):
        yield from splits_of(deal(strata, units, n_folds, rng))


def leave_one_out(n: int, units: Array | None) -> Iterator[Split]:
    """Each case, or each subject, held out in turn."""
    return splits_of(np.arange(n) if units is None else np.unique(units, return_inverse=True)[1])


def splitter_splits(splitter: Any, y: Array, units: Array | None) -> list[Split]:
    """The splits of a scikit-learn splitter, unless they put a subject on both sides."""
    try:
        splits = list(splitter.split(np.zeros((len(y), 1)), y, units))
    except ValueError as error:
        hint = " Its groups are given by subject=." * (units is None and "groups" in str(error))
        raise FormdaError(f"The splitter cannot split these cases: {error}{hint}") from error
    if units is not None and any(
        np.isin(units[test], units[train]).any() for train, test in splits
    ):
        raise FormdaError(
            "This splitter puts one subject's rows on both sides of a split, which flatters the "
            "result. Pass a number of folds, or a splitter such as StratifiedGroupKFold."
        )
    return [(np.sort(train), np.sort(test)) for train, test in splits]
