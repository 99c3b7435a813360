"""From the options cv and repeats to a way of splitting a sample."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from formda.checks import check_count, check_seed
from formda.errors import FormdaError
from formda.model import splits
from formda.model.sample import Sample

MAX_TABLE_ROWS = 200
MAX_RANKED_IN_TEN = 50_000


@dataclass(frozen=True, eq=False)
class Scheme:
    """The splits of a cross-validation, with its name for a table and for a sentence."""

    label: str
    phrase: str
    size: int
    splits: Callable[[], Iterable[splits.Split]]
    leaves_one_out: bool = False

    @staticmethod
    def of(sample: Sample, cv: Any, repeats: int = 1, seed: int | None = None) -> Scheme:
        """From a number of folds, "loo" or a scikit-learn splitter; the seed is the sample's."""
        repeats, cases = check_count("repeats", repeats, 1, 1000), sample.frame
        seed = sample.seed if seed is None else check_seed(seed)
        n_units, by_subject = splits.count_units(cases), cases.subjects is not None
        if n_units < 2:
            raise FormdaError("Cross-validation needs at least two subjects.")
        if not isinstance(cv, str) and not hasattr(cv, "split"):
            # The default of 10 suits any sample; a larger number than the cases is a mistake.
            k = min(check_count("cv", cv, 2, max(n_units, 10)), n_units)
            how = " by subject" if by_subject else ""
            how += f", {repeats} repeats" if repeats > 1 else ""
            folds = partial(splits.stratified, cases, k, repeats, seed)
            phrase = f"{k}-fold cross-validation{how}"
            return Scheme(f"{k}-fold{how}", phrase, k * repeats, folds)
        if repeats > 1:
            raise FormdaError("repeats goes with a number of folds, not with 'loo' or a splitter.")
        if not isinstance(cv, str):
            listed, name = splits.from_splitter(cases, cv), type(cv).__name__
            phrase = f"cross-validation over {len(listed):,} {name} splits"
            return Scheme(name, phrase, len(listed), listed.copy)
        if cv != "loo":
            raise FormdaError(f"cv must be a number of folds, 'loo' or a splitter, not {cv!r}.")
        label = "Leave-one-subject-out" if by_subject else "Leave-one-out"
        size, each = n_units if by_subject else len(cases), partial(splits.leave_one_out, cases)
        return Scheme(label, f"{label.lower()} cross-validation", size, each, True)

    @staticmethod
    def for_ranking(sample: Sample) -> Scheme:
        """Folds large enough to hold pairs of cases for an AUC; of very many cases, two halves."""
        return Scheme.in_pairs(sample, 10 if len(sample) <= MAX_RANKED_IN_TEN else 2)

    @staticmethod
    def in_pairs(sample: Sample, most: int) -> Scheme:
        """At most so many folds, each with about two cases or subjects for every group."""
        n_units = splits.count_units(sample.frame)
        return Scheme.of(sample, min(max(n_units // (2 * len(sample.groups)), 2), most))

    @staticmethod
    def default(sample: Sample) -> Scheme:
        """Ten folds; but a small table of counts needs few refits to leave out each case."""
        return Scheme.of(sample, "loo" if sample.is_table and len(sample) <= MAX_TABLE_ROWS else 10)
