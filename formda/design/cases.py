"""From a frame's complete rows to the cases of an analysis and the blueprint learned on them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.formula import Formula
from formda.design.frames import Factor, Frame, Values
from formda.design.matrix import Design
from formda.design.response import Response, tally_cases
from formda.design.rows import Rows
from formda.design.screening import (
    is_row_number,
    not_numbers,
    refuse_text,
    screen_factor,
    screen_groups,
)
from formda.design.variables import Variable
from formda.errors import FormdaError, listing
from formda.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Census:
    """The rows used and dropped in each group, and last those in none."""

    used: Array
    dropped: Array
    gaps: dict[str, int]


@dataclass(frozen=True, eq=False)
class Cases:
    """What a method is fitted to. The arrays run along the rows of the design."""

    blueprint: Blueprint
    design: Design
    response: Response | None
    y: Array | None
    weights: Array | None
    subjects: Array | None
    tallied: bool  # each row of cbind(successes, failures) became up to two cases
    census: Census
    notes: tuple[str, ...]


def gather_cases(formula: Formula, rows: Rows, *, numeric: bool = False) -> Cases:
    """Learn the groups, levels and transformations on the complete rows."""
    frame, left, name = rows.frame, rows.left, formula.response.name if formula.response else ""
    used: Array | slice = slice(None) if rows.complete is None else np.flatnonzero(rows.complete)
    n_used = len(frame) if isinstance(used, slice) else len(used)
    if not n_used:
        raise no_rows_left(len(frame), rows.gaps)
    weights = None if rows.weights is None else rows.weights[used]
    n = n_used if weights is None else max(n_used, float(weights.sum()))
    notes = list(formula.notes)
    census = Census(np.array([n_used]), np.array([len(frame) - n_used]), rows.gaps)

    y, response, tallied = None, None, False
    if numeric and isinstance(left, Factor):
        raise FormdaError(not_numbers(left, name, frame.index))
    if isinstance(left, Factor):
        labels = left.used_in(used)
        notes += check_groups(labels, left.used_in(slice(None)).levels, name, n, rows.gaps)
        assert formula.response is not None
        by_batch = formula.response.depends_on_batch(frame, left)
        groups = labels.levels.rename(name)
        response = Response(
            groups, formula.response.noting_levels(frame), labels.declared, labels.ordered, by_batch
        )
        y, census = labels.codes[used], take_census(labels, rows)
    elif left is not None and left.ndim == 2:
        where, y, counts = tally_cases(left, frame, name, used)
        weights = counts if weights is None else counts * weights[where]
        used, tallied, n = np.arange(len(frame))[used][where], True, float(weights.sum())
        response = Response(pd.Index(["failure", "success"], name=name), formula.response)
        check_groups(Factor(y, response.groups).used_in(slice(None)), response.groups, name, n, {})
    elif left is not None:
        y = left[used].astype(float)

    design = Design(frame, {}, range(len(frame)) if isinstance(used, slice) else used)
    variables = [
        variable.learn(frame, design.positions, weights) if variable.learners else variable
        for variable in formula.variables
    ]
    values = [read_variable(variable, frame) for variable in variables]
    variables = [variable.noting_levels(frame) for variable in variables]
    for i, (variable, found) in enumerate(zip(variables, values, strict=True)):
        if isinstance(found, Factor):
            values[i] = found = found.used_in(used)
            notes += screen_factor(found, variable.name, n)
    notes += row_number_notes(formula, values)
    return Cases(
        Blueprint.of(replace(formula, variables=tuple(variables)), values),
        replace(design, values=dict(enumerate(map(as_array, values)))),
        response,
        y,
        weights,
        None if rows.subjects is None else rows.subjects[used],
        tallied,
        census,
        tuple(notes),
    )


def read_variable(variable: Variable, frame: Frame) -> Values:
    """A predictor's values, unless they are spoilt numbers or depend on the other rows."""
    values = variable.values(frame)
    refuse_text(values, variable.name, frame.index)
    if variable.depends_on_batch(frame, values):
        raise FormdaError(
            f"{variable.name} depends on the other rows, so a prediction would change with its "
            "batch. Use center() or scale(), which remember the training rows, or a fixed number."
        )
    return values


def as_array(values: Values) -> Array:
    """Numbers, or a factor's codes."""
    return values.codes if isinstance(values, Factor) else values


def row_number_notes(formula: Formula, values: list[Values]) -> list[str]:
    """A note for each row number that the formula's . took in."""
    return [
        f"The . takes in {variable.name!r}, which looks like a row number. If the rows are sorted "
        f"by group it gives the answer away; leave it out with '- {variable.name}'."
        for variable, found in zip(formula.variables, values, strict=True)
        if variable.name in formula.swept_in
        and not isinstance(found, Factor)
        and is_row_number(found)
    ]


def take_census(labels: Factor, rows: Rows) -> Census:
    """Count the rows used and dropped in each group."""
    size = len(labels.levels) + 1
    everyone = np.roll(np.bincount(labels.codes + 1, minlength=size), -1)
    lost = labels.codes[:0] if rows.complete is None else labels.codes[~rows.complete]
    dropped = np.roll(np.bincount(lost + 1, minlength=size), -1)
    return Census(everyone - dropped, dropped, rows.gaps)


def check_groups(
    labels: Factor, seen: pd.Index, name: str, n: float, gaps: dict[str, int]
) -> list[str]:
    """Refuse fewer than two groups or too many; note the groups that lost all their rows."""
    lost = [group for group in seen if group not in labels.levels] if gaps else []
    cause = f"Every row of {listing(lost)} was dropped; {describe_gaps(gaps)}." if lost else ""
    if len(labels.levels) < 2:
        raise FormdaError(
            f"{name!r} has only one group, {listing(labels.levels)}; at least two are needed. "
            f"{cause}".strip()
        )
    return screen_groups(labels, name, n) + ([cause] if cause else [])


def no_rows_left(n_rows: int, gaps: dict[str, int]) -> FormdaError:
    """The error for data without one complete row."""
    if not gaps:
        return FormdaError("Every weight is 0." if n_rows else "The data has no rows.")
    return FormdaError(
        f"None of the {n_rows:,} rows is complete: {describe_gaps(gaps)}. "
        "Leave the emptiest columns out of the formula."
    )


def describe_gaps(gaps: dict[str, int]) -> str:
    """Name the columns with missing values, the emptiest first."""
    worst = sorted(gaps, key=lambda name: -gaps[name])
    more = f" and {len(worst) - 8:,} more columns" if len(worst) > 8 else ""
    return "values are missing in " + ", ".join(f"{c} ({gaps[c]:,})" for c in worst[:8]) + more
