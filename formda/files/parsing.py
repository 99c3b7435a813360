"""A text file's columns, without a look at each cell of those that are plain.

pandas shows that every cell of a column is a number, and a few cells as they are written show the
rest: the decimal mark, the words for missing, any codes. A column that these do not prove plain is
taken as text. So all this only saves time, and the rules are those of `columns`.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from formda.files.columns import MARKS, Column, is_trimmed, missing_words, proven_decimals
from formda.files.lines import Lines
from formda.files.numbers import is_number
from formda.files.options import Options
from formda.files.page import SAMPLED_LINES, spread
from formda.numerics.arrays import Array


def parse_columns(text: Lines, lines: Array, names: list[str], options: Options) -> list[Column]:
    """All columns of the table on these lines."""
    width, rows = len(names), text.rows(spread(lines))
    cells = list(zip_longest(names, *rows, fillvalue=""))[:width]
    samples = [Column.of(name, pd.Series(rest, dtype=object), options) for name, *rest in cells]
    decimal = options.decimal or max(proven_decimals(samples) or ".")
    decimal = "." if decimal == text.sep else decimal
    numeric = {j: sample.marks for j, sample in enumerate(samples) if decimal in sample.decimals}
    # pandas leaves words as text unasked, and faster so; but it would turn the code 007 into 7.
    coded = [j for j, s in enumerate(samples) if j not in numeric and any(map(is_number, s.texts))]
    parsed = text.parse(lines, width, decimal, numeric, coded)
    columns = {j: replace(s, values=parsed[j], is_typed=True) for j, s in enumerate(samples)}

    def show(at: Array, places: list[int]) -> None:
        for j, written in text.written(lines[at], width, places).items():
            columns[j] = columns[j].showing(written)

    if whole := [j for j in numeric if not samples[j].marked and _is_whole(parsed[j])]:
        has_floats = any(parsed[j].dtype.kind == "f" for j in whole)
        odd = np.isin(lines, text.with_odd_integers(decimal if has_floats else None), kind="table")
        for j in whole:
            odd |= abs(parsed[j].to_numpy()) >= 1e15  # more digits than a float holds
        show(odd, whole)
    others = [j for j in columns if not _is_plain(columns[j], decimal, j in whole, options)]
    again = [j for j in others if j in numeric or parsed[j].dtype != "str"]
    parsed |= text.written(lines, width, again)
    columns |= {j: Column.of(names[j], parsed[j], options) for j in others}
    # Whether a word among labels means missing depends on whether any number has it.
    if {word for j in others for word in columns[j].words} - missing_words(columns.values()):
        gaps = {j: parsed[j].isna() for j in numeric if j not in others and parsed[j].hasnans}
        if gaps:
            show(np.any(list(gaps.values()), axis=0), list(gaps))
    return list(columns.values())


def _is_whole(values: pd.Series[Any]) -> bool:
    """Whether a column has integers, or floats only for the sake of its missing values."""
    if values.dtype.kind != "f":
        return values.dtype.kind == "i"
    floats = values.to_numpy()
    return values.hasnans and not (abs(floats) > abs(np.trunc(floats))).any()


def _is_plain(column: Column, decimal: str, is_whole: bool, options: Options) -> bool:
    """Whether pandas' values are those that the rules would give."""
    values = column.values
    if values.dtype == "str":
        # Names and identifiers, which are too many to look at one by one.
        return (
            not column.decimals
            and len(column.texts) > SAMPLED_LINES / 2
            and not values.isin(MARKS | (column.codes or set())).any()
            and is_trimmed(values)
        )
    if decimal not in column.decimals:
        return bool(values.dtype == bool)
    if not column.marked:
        return is_whole
    # 1.250 may be thousands, unless another cell or the user proves the decimal mark.
    return values.dtype.kind == "f" and (column.decimals == {decimal} or options.decimal == decimal)
