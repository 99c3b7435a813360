"""Find the complete rows of a frame, with their labels, weights and subjects."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from formda.design.formula import Formula, parse
from formda.design.frames import Factor, Frame, Values, read_factor, read_values
from formda.design.screening import not_numbers
from formda.errors import FormdaError, listing
from formda.numerics.arrays import Array
from formda.options import check_choice


@dataclass(frozen=True, eq=False)
class Rows:
    """A frame before anything is learned from it. Arrays run over all its rows."""

    frame: Frame
    left: Values | None
    weights: Array | None
    subjects: Array | None
    complete: Array | None  # None if every row is
    gaps: dict[str, int]  # missing cells, for each column that has any


def parse_for(formula: str, data: pd.DataFrame, *reserved: object) -> Formula:
    """Parse a formula for a frame; `.` leaves out the reserved options that name columns."""
    names = dict.fromkeys(map(str, data.columns.tolist()))
    return parse(formula, names, [name for name in reserved if isinstance(name, str)])


def find_rows(
    formula: Formula,
    data: pd.DataFrame,
    *,
    weights: Any = None,
    subject: Any = None,
    missing: str = "drop",
    numeric: bool = False,
) -> Rows:
    """Keep the columns that are used, and mark the rows that have them all."""
    check_choice("missing", missing, ("drop", "raise"))
    response = formula.response
    named = [option for option in (weights, subject) if isinstance(option, str)]
    frame = Frame(data, [*formula.columns, *(response.columns if response else ()), *named])
    gaps = {name: frame.gaps(name) for name in formula.columns}

    left = None
    if response is not None:
        if response.learners:
            raise FormdaError(
                f"Compute {response.name} as a column before it goes on the left side."
            )
        left = response.values(frame, as_labels=not numeric)
        if numeric and response.code is None:
            frame.gaps(response.name)
        gaps[response.name] = _gaps_in(left)
    counts = subjects = None
    if weights is not None:
        counts = read_weights(weights, frame)
        gaps[weights if isinstance(weights, str) else "weights"] = np.isnan(counts)
    if subject is not None:
        subjects = read_factor(_along(subject, frame, "subject"), "subject").codes
        gaps[subject if isinstance(subject, str) else "subject"] = subjects < 0

    holes = {name: mask for name, mask in gaps.items() if mask is not None and mask.any()}
    if holes and missing == "raise":
        name, mask = next(iter(holes.items()))
        raise FormdaError(
            f"Values are missing in {listing(holes)} ({name!r} in rows "
            f"{listing(frame.index[mask])}). Fill them, or pass missing='drop'."
        )
    complete = np.ones(len(frame), dtype=bool) if counts is None else counts > 0
    for mask in holes.values():
        complete &= ~mask
    sizes = {name: int(mask.sum()) for name, mask in holes.items()}
    return Rows(frame, left, counts, subjects, None if complete.all() else complete, sizes)


def complete_rows(formula: Formula, data: pd.DataFrame, weights: Any) -> Array | slice:
    """The positions of the rows that a fit would use."""
    complete = find_rows(formula, data, weights=weights).complete
    return slice(None) if complete is None else np.flatnonzero(complete)


def read_weights(weights: Any, frame: Frame) -> Array:
    """Frequency weights from a column's name or an array."""
    name = weights if isinstance(weights, str) else "weights"
    series = _along(weights, frame, "weights")
    values = read_values(series.astype(float) if series.dtype.kind == "b" else series, name)
    if isinstance(values, Factor):
        raise FormdaError(not_numbers(values, name, frame.index))
    frame.refuse_rows((values < 0) | np.isinf(values), "A weight is negative or infinite")
    return values.astype(float)


def _along(option: Any, frame: Frame, what: str) -> pd.Series[Any]:
    """An option that gives each row a value."""
    if isinstance(option, str):
        return frame.series[option]
    if np.ndim(option) != 1 or len(option) != len(frame):
        raise FormdaError(
            f"{what} must name a column or hold one value for each of the {len(frame):,} rows."
        )
    if not isinstance(option, pd.Series):
        return pd.Series(np.asarray(option))
    if option.index.equals(frame.index):
        return option
    if not (option.index.is_unique and frame.index.isin(option.index).all()):
        raise FormdaError(f"The index of {what} does not match the data's. Pass an array.")
    return option.reindex(frame.index)


def _gaps_in(values: Values) -> Array:
    if isinstance(values, Factor):
        return values.codes < 0
    return np.asarray(np.isnan(values) if values.ndim == 1 else np.isnan(values).any(axis=1))
