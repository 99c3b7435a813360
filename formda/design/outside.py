"""Further columns for the cases of a fit, from a table that shares its index."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.frames import Factor, Frame, Values, as_pandas
from formda.design.matrix import Design
from formda.design.proximities import as_table
from formda.design.screening import refuse_text, screen_factors
from formda.errors import FormdaError, quote_all
from formda.numerics.arrays import Array

MIN_AGREEMENT = 0.95


class Attribute(NamedTuple):
    """One column on the cases."""

    name: str
    label: str
    values: Values
    was_used: bool  # it went into the fit, under this name, another, or as its parts


def read_attributes(
    data: Any, columns: Any, blueprint: Blueprint, design: Design
) -> list[Attribute]:
    """Some columns of a table, with a value or a gap for each case."""
    names = [*map(str, columns)] if pd.api.types.is_list_like(columns) else [str(columns)]
    if not names:
        raise FormdaError("Name at least one column.")
    data = as_pandas(data)
    if blueprint.objects is not None and not design.index.isin(data.index).all():
        data = as_table(data)
    unnamed = blueprint.objects is not None and design.index.equals(pd.RangeIndex(len(design)))
    if unnamed and not data.index.equals(design.index):
        raise FormdaError(
            "The objects have no names to match rows by. Give a row for each, in their order and "
            "with reset_index(), or name the rows and columns of the matrix."
        )
    data = data.iloc[_positions(data.index, design)]
    frame = Frame(data, names)
    labels = frame.variable_labels | dict(blueprint.roles.variable_labels or {})
    labels |= blueprint.variable_labels
    used = {name: design.frame.values(name) for name in blueprint.sources}
    cells = {name: _cells(values)[design.positions] for name, values in used.items()}
    numbers = {name: cells[name] for name in used if not isinstance(used[name], Factor)}
    _check_same_cases(data, numbers)
    found = []
    for name in frame.series:
        values, gaps = frame.values(name), frame.gaps(name)
        if gaps is not None and gaps.all():
            raise FormdaError(f"{name!r} is missing for every case of the fit.")
        if isinstance(values, Factor):
            refuse_text(values, name, design.case_names)
            screen_factors({name: values}, len(frame))
        copied = any(np.array_equal(_cells(values), own, equal_nan=True) for own in cells.values())
        was_used = name in used or copied or _is_sum_of(values, [*numbers.values()])
        found.append(Attribute(name, labels.get(name, name), values, was_used))
    return found


def _is_sum_of(values: Values, columns: list[Array]) -> bool:
    """Whether it is exactly a weighted sum of them, as a scale's total is of its items."""
    if isinstance(values, Factor) or not 0 < 2 * len(columns) < len(values):
        return False
    table = np.column_stack([values, *columns]).astype(float)
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) <= 2 * len(columns):  # of so few cases, anything might be
        return False
    table -= table.mean(axis=0)
    y, x = table[:, 0], table[:, 1:]
    residuals = y - x @ np.linalg.lstsq(x, y)[0]
    return bool(residuals @ residuals < 1e-10 * (y @ y))


def _check_same_cases(data: pd.DataFrame, fitted: dict[str, Array]) -> None:
    """A column of the fit may have been rescaled since, but not dealt to other cases."""
    ranks = (
        pd.DataFrame({"now": data[name].astype(float).to_numpy(), "then": values}).corr("spearman")
        for name, values in fitted.items()
        if name in data and pd.api.types.is_numeric_dtype(data[name])
    )
    agreement = pd.Series([abs(pair["now"]["then"]) for pair in ranks], dtype=float)
    if agreement.max() < MIN_AGREEMENT:
        raise FormdaError(
            "Rows are matched by their index, but under the same labels this table has other "
            "values than were fitted. If the index was reset, pass the table that was fitted."
        )


def _cells(values: Values) -> Array:
    return values.codes if isinstance(values, Factor) else values


def _positions(index: pd.Index, design: Design) -> Array:
    if index.equals(design.frame.index):
        return design.positions
    if not (index.is_unique and design.frame.index.is_unique):
        raise FormdaError(
            "Rows are matched by their index, and some labels repeat. Pass the table that was "
            "fitted, or give both a unique index."
        )
    positions = index.get_indexer(design.index)
    if len(absent := design.index[positions < 0]):
        raise FormdaError(
            f"Rows are matched by their index, and the data lacks {quote_all(absent)}. If those "
            "cases have no values, reindex the data to include them."
        )
    return np.asarray(positions)
