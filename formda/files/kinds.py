"""Type a column as a fitted rule knows it. No cell's value depends on the others in its chunk."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from formda.errors import FormdaError, printed, quote_all
from formda.files import numbers
from formda.files.cells import SYMBOLS, TRUTHS, as_floats, plain_numbers
from formda.files.columns import Column, Converter, without_codes
from formda.files.page import Page

# Numbers (float), any text (str), or labels, of which these are known.
Kind: TypeAlias = type[float] | type[str] | frozenset[Any]


def typist(
    kind: Kind, first: Column, converter: Converter
) -> Callable[[pd.Series[Any]], pd.Series[Any]]:
    """What types the cells of a column, given its first ones among those of the other columns."""
    usable = (cell for cell in first.cells if numbers.is_number(cell) or cell in first.marks)
    first = replace(first, shown=("", *usable))
    if kind is float and first.marked and first.decimals:
        decimal: str | None = converter.decimal_of(first)
    else:
        usual = converter.usual - {converter.page.sep}
        decimal = converter.options.decimal or (min(usual) if len(usual) == 1 else None)
    assumed = decimal or converter.decimal  # which no cell may contradict
    unit = max(map(numbers.unit_of, first.texts), default="")

    def typed(written: pd.Series[Any]) -> pd.Series[Any]:
        if written.dtype.kind == "f":
            return as_floats(written)
        is_plain = kind is float and not unit and written.dtype == "str"
        if is_plain and (found := plain_numbers(written, decimal, first.marks)):
            return found[0]
        column = Column.whole(first.name, written, converter.options)
        if kind is not float:
            labels = pd.Series([_label(column, kind, cell) for cell in column.cells])
            # Codes stay whole beside a gap.
            return column.by_row(labels.convert_dtypes() if labels.dtype.kind == "f" else labels)
        values = (_number(column, cell, decimal, assumed, unit) for cell in column.cells)
        return column.by_row(pd.Series(values, dtype=float))

    return lambda written: without_codes(typed(written), first.codes or ())


def quotes_na(kind: Kind, first: Column, page: Page) -> bool:
    """Whether NA is a known label in a file that quotes its text, so that a bare one is missing."""
    if first.own_marks or not isinstance(kind, frozenset) or "NA" not in kind:
        return False
    # Others may be quoted only for the separator that they hold.
    texts = [text for text in first.texts or [first.name] if str(page.sep) not in text]
    return any(map(page.is_quoted, ["NA", *sorted(texts, key=len)[:1]]))


def _label(column: Column, kind: Kind, cell: Any) -> Any:
    """A known label, or else what the cell would be by itself."""
    known = kind if isinstance(kind, frozenset) else frozenset()
    if printed(cell) in known:
        return printed(cell)
    is_coded = any(type(label) in (int, float) for label in known)
    if cell in (column.marks if is_coded else column.own_marks or SYMBOLS | {"NA"}):
        return None
    if kind is str or not isinstance(cell, str):
        return printed(cell) if kind is str and numbers.is_number(cell) else cell
    # Of 1.250 and 1250, the one that the rule knows. Among words, 007 is no number.
    marks = numbers.decimals_for(cell) if is_coded else numbers.common_decimals([cell])
    values = {numbers.parse(cell, mark) for mark in marks}
    if values and known and all(isinstance(k, str) and not numbers.is_number(k) for k in known):
        raise _refusal(
            column,
            cell,
            f"where the rule knows {quote_all(sorted(known))}. Write those labels, or fit with "
            f"factor({column.name}), which also keeps the codes of a labelled file.",
        )
    values = values & known or values
    value = values.pop() if len(values) == 1 else TRUTHS.get(cell.lower(), cell)
    return printed(value) if printed(value) in known else value


def _number(column: Column, cell: Any, decimal: str | None, assumed: str, unit: str) -> float:
    if cell in column.marks:
        return np.nan
    if not numbers.is_number(cell):
        raise _refusal(column, cell, "which is no number. Correct it, or name it in missing=[…].")
    values = {cell}
    if isinstance(cell, str):
        if assumed not in (marks := numbers.decimals_for(cell)):
            problem = f"while the decimal mark is {assumed!r}. Correct it, or pass decimal=."
            raise _refusal(column, cell, problem)
        values = {numbers.parse(cell, mark) for mark in decimal or marks}
    if len(values) > 1:
        problem = "which could be either number. Say which mark is the decimal one, with decimal=."
        raise _refusal(column, cell, problem)
    value, own = float(values.pop()), numbers.unit_of(cell)
    is_large = abs(value) > 1 and printed(value) not in (column.codes or ())
    if own != unit and (own or (unit == "%" and is_large)):
        raise _refusal(column, cell, "which may be on another scale than other cells. Correct it.")
    return value


def _refusal(column: Column, cell: Any, problem: str) -> FormdaError:
    line = column.by_row(pd.Series([other is cell for other in column.cells])).idxmax()
    return FormdaError(f"line {line:,} has {printed(cell)!r} in {column.name!r}, {problem}")
