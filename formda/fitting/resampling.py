"""Validate by training again, from the formula on, without the cases to be predicted."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from formda.errors import FormdaError
from formda.fitting.method import Method
from formda.fitting.sample import Sample
from formda.fitting.training import train
from formda.numerics.arrays import Array
from formda.options import check_count, check_seed
from formda.progress import progress
from formda.validation import folds
from formda.validation.assessment import Outcomes
from formda.validation.folds import Split

MAX_REFITS = 20_000
MAX_TABLE_ROWS = 200


@dataclass(frozen=True, eq=False)
class Scheme:
    """A way to split a sample, with its name for a table (`label`) and for a sentence."""

    label: str
    phrase: str
    size: int
    sample: Sample
    n_folds: int | None = None
    repeats: int = 1
    seed: int = 0
    listed: Sequence[Split] | None = None

    @staticmethod
    def of(sample: Sample, cv: Any, repeats: int = 1, seed: int | None = None) -> Scheme:
        """From a number of folds, "loo" or a scikit-learn splitter; the seed is the sample's."""
        repeats, units = check_count("repeats", repeats, 1, 1000), sample.units
        seed = sample.seed if seed is None else check_seed(seed)
        n_units, by_subject = folds.count_units(len(sample), units), sample.subjects is not None
        if n_units < 2:
            raise FormdaError("Cross-validation needs at least two subjects.")
        if not isinstance(cv, str) and not hasattr(cv, "split"):
            # The default of 10 suits any sample; a larger number than the cases is a mistake.
            k = min(check_count("cv", cv, 2, max(n_units, 10)), n_units)
            how = (" by subject" if by_subject else "") + (
                f", {repeats} repeats" if repeats > 1 else ""
            )
            return Scheme(
                f"{k}-fold{how}",
                f"{k}-fold cross-validation{how}",
                k * repeats,
                sample,
                k,
                repeats,
                seed,
            )
        if repeats > 1:
            raise FormdaError("repeats goes with a number of folds, not with 'loo' or a splitter.")
        if not isinstance(cv, str):
            splits, name = folds.splitter_splits(cv, sample.y, units), type(cv).__name__
            phrase = f"cross-validation over {len(splits):,} {name} splits"
            return Scheme(name, phrase, len(splits), sample, listed=splits)
        if cv != "loo":
            raise FormdaError(f"cv must be a number of folds, 'loo' or a splitter, not {cv!r}.")
        label = "Leave-one-subject-out" if by_subject else "Leave-one-out"
        return Scheme(label, f"{label.lower()} cross-validation", n_units, sample)

    @staticmethod
    def default(sample: Sample) -> Scheme:
        """Ten folds; but a small table of counts has too few cells to hold any out whole."""
        return Scheme.of(sample, "loo" if sample.is_table and len(sample) <= MAX_TABLE_ROWS else 10)

    @property
    def leaves_one_out(self) -> bool:
        """Whether each case or subject is held out alone."""
        return self.listed is None and self.n_folds is None

    def splits(self) -> Iterable[Split]:
        """The training and test positions of each fold."""
        sample = self.sample
        if self.listed is not None:
            return self.listed
        if self.n_folds is not None:
            arguments = sample.strata, sample.units, self.n_folds, self.repeats, self.seed
            return folds.stratified_splits(*arguments)
        if self.size > MAX_REFITS:
            raise FormdaError(
                f"Leave-one-out would refit this method {self.size:,} times; the limit is "
                f"{MAX_REFITS:,}. Use cross-validation with 10 folds."
            )
        return folds.leave_one_out(len(sample), sample.units)


class Fold(NamedTuple):
    """The predictions for the cases that were held out."""

    rows: Array
    proba: Array
    assigned: Array
    seconds: float


def run_fold(
    method: Method, options: Mapping[str, Any], sample: Sample, split: Split, one_copy: bool = False
) -> Fold:
    """Train on one side of a split and predict the other.

    With `one_copy`, a weighted row that is held out leaves its other copies behind.
    """
    start, (kept, test) = time.perf_counter(), split
    if one_copy and sample.subjects is None and sample.weights is not None:
        parts = [_without_one_copy(method, options, sample, row) for row in test]
        proba, assigned = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    else:
        fold, held_out = sample.split(kept, test)
        proba, assigned = train(method, fold, options)[0].classify(held_out)
    return Fold(test, proba, assigned, time.perf_counter() - start)


def _without_one_copy(
    method: Method, options: Mapping[str, Any], sample: Sample, row: int
) -> tuple[Array, Array]:
    assert sample.weights is not None
    weights = sample.weights.copy()
    weights[row] -= 1
    fold, held_out = replace(sample, weights=weights).split(
        np.flatnonzero(weights > 0), np.array([row])
    )
    return train(method, fold, options)[0].classify(held_out)


def cross_predict(
    method: Method, options: Mapping[str, Any], scheme: Scheme, quiet: bool = False
) -> list[Outcomes]:
    """Every fold of a scheme, as one set of outcomes for each pass over the cases."""
    splits = scheme.splits() if quiet else progress(scheme.splits(), scheme.label, scheme.size)
    try:
        done = [run_fold(method, options, scheme.sample, s, scheme.leaves_one_out) for s in splits]
    except FormdaError as error:
        raise FormdaError(f"The method cannot be fitted in every fold: {error}") from error
    return collect(scheme.sample, done)


def collect(sample: Sample, done: Iterable[Fold]) -> list[Outcomes]:
    """Join folds into passes; a new pass begins when a case comes up again."""
    passes: list[list[Fold]] = [[]]
    seen = np.zeros(len(sample), dtype=bool)
    for fold in done:
        if seen[fold.rows].any():
            seen[:] = False
            passes.append([])
        seen[fold.rows] = True
        passes[-1].append(fold)
    joined = []
    for parts in passes:
        rows = np.concatenate([fold.rows for fold in parts])
        order = np.argsort(rows)
        proba = np.hstack([fold.proba for fold in parts])[:, order]
        assigned = np.concatenate([fold.assigned for fold in parts])[order]
        joined.append(outcomes(sample.take(rows[order]), proba, assigned))
    return joined


def outcomes(sample: Sample, proba: Array, assigned: Array) -> Outcomes:
    """A sample's cases with their predictions."""
    return Outcomes(sample.index, sample.y, assigned, proba, sample.weights)
