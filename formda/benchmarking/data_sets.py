"""The data sets of a benchmark: each is one table, or a function that draws tables."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from formda.checks import check_names
from formda.comparison.task import Task
from formda.errors import FormdaError, Remark, for_caller
from formda.model.sample import Sample
from formda.options import SHARED

FORM = "(formula, data), or (formula, data, options)"
REFUSED = {"seed": "Give it to benchmark() itself.", "test": "A benchmark validates by folds."}


class Reading(NamedTuple):
    """What came of reading a table or a draw."""

    lost_incomplete: bool
    lost_weightless: bool  # rows were dropped, and none for a gap
    notes: list[str]

    @staticmethod
    def of(sample: Sample) -> Reading:
        """It keeps none of the data."""
        counts, notes = sample.frame.case_counts, sample.notes
        weightless = bool(counts.dropped.total()) and not counts.gaps
        return Reading(
            bool(counts.gaps), weightless, [n for n in notes if not isinstance(n, Remark)]
        )


@dataclass(frozen=True, eq=False)
class DataSet:
    """Its first task is read at once, so that bad input is refused before any work."""

    first: Task
    draw: Callable[[int], Task] | None = None  # of a simulation, by the draw's number from 0
    n_draws: int = 1
    readings: list[Reading] = field(default_factory=list)  # of the tasks given out so far

    def tasks(self) -> Iterator[Task]:
        """The table's, or each draw's when it is wanted."""
        for i in range(self.n_draws):
            task = self.draw(i) if i and self.draw else self.first
            self.readings.append(Reading.of(task.sample))
            yield task


def read_data_sets(datasets: Any, cv: Any, repeats: int, seed: int) -> dict[Any, DataSet]:
    """The data sets by name."""
    if not isinstance(datasets, Mapping) or not datasets:
        raise FormdaError(f"datasets must map each of some names to {FORM}.")
    found = {name: _read(name, entry, cv, repeats, seed) for name, entry in datasets.items()}
    if len(found) == 1 and not any(data_set.draw for data_set in found.values()):
        raise FormdaError(
            "Friedman's test needs at least two data sets. For a single one, use compare()."
        )
    return found


def _read(name: Any, entry: Any, cv: Any, repeats: int, seed: int) -> DataSet:
    if not (isinstance(entry, tuple | list) and len(entry) in {2, 3} and isinstance(entry[0], str)):
        raise FormdaError(f"The data set {name!r} must be {FORM}.")
    formula, data, options = entry[0], entry[1], entry[2] if len(entry) == 3 else {}
    if not isinstance(options, Mapping):
        raise FormdaError(f"The options of data set {name!r} must be a mapping.")
    check_names(options, SHARED, f"The data set {name!r}")
    if refused := [option for option in REFUSED if option in options]:
        raise FormdaError(f"The data set {name!r} cannot have {refused[0]}. {REFUSED[refused[0]]}")
    shared = SHARED | dict(options) | {"seed": seed}
    if callable(data):
        # The formula may use the caller's own functions.
        read = for_caller(
            lambda table, seed: Task.of(formula, table, cv, 1, shared | {"seed": seed})
        )
        draw = partial(_drawn, name, data, read, seed)
        return DataSet(draw(0), draw, repeats)
    try:
        return DataSet(Task.of(formula, data, cv, repeats, shared))
    except FormdaError as error:
        raise FormdaError(f"In the data set {name!r}: {error}") from error


def _drawn(
    name: Any, generate: Callable[..., Any], read: Callable[[Any, int], Task], seed: int, i: int
) -> Task:
    """A draw depends on the seed, the name and its number alone, as do its folds and starts."""
    key = hashlib.sha256(f"{seed} {i} {name!s}".encode(errors="replace")).digest()
    try:
        data = generate(np.random.default_rng(int.from_bytes(key[4:])))
        if data is None:
            raise FormdaError("Its function must return a frame.")
        return read(data, int.from_bytes(key[:4]))
    except FormdaError as error:
        raise FormdaError(f"In draw {i + 1} of the data set {name!r}: {error}") from error
