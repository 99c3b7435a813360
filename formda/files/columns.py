"""Turn columns of cells into numbers, truths or text, by what their distinct cells show."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError, printed, quote_all
from formda.files import numbers
from formda.files.options import Options, doubt
from formda.numerics.arrays import Array

# Missing in any column, as is a spreadsheet's error in any language: #N/A, #DIV/0!, #ЗНАЧ!
SYMBOLS = frozenset(["", *r". ? NaN nan N/A n/a NULL <NA> \N #HIÁNYZIK".split()])
_ERROR = re.compile(r"#(\w/\w|[^\W\d][\w./]+[!?])")
# Missing among numbers; among labels, any of them may be a group.
WORDS = frozenset(
    "NA na Na n.a. N.A. n.d. None none null Null NAN missing Missing MISSING - -- – — .. ... … * "
    "н/д Н/Д 缺失".split()
)
MARKS = SYMBOLS | WORDS
# Text pasted from the web brings spaces that look plain, or cannot be seen.
_SPACES = str.maketrans({"\xa0": " ", "\u200b": None, "\ufeff": None})
_TRUTHS = {"true": True, "false": False}


def trimmed(cell: str) -> str:
    """Without padding, or the apostrophe that keeps a spreadsheet from running it."""
    cell = (cell if cell.isascii() else cell.translate(_SPACES)).strip()
    if cell[:1] == "#" and cell.isupper() and _ERROR.fullmatch(cell):
        return ""
    return cell[1:] if cell[:2] in {"'=", "'+", "'-", "'@"} else cell


def is_trimmed(cells: pd.Series[Any]) -> bool:
    """Whether trimming is sure to change none of many cells."""
    odd_spaces = f"[{''.join(map(chr, _SPACES))}]"
    return (
        cells.str.strip().equals(cells)
        and not cells.str.startswith(("'", "#")).any()
        and not cells[~cells.str.isascii()].str.contains(odd_spaces).any()
    )


@dataclass(frozen=True)
class Column:
    """A column's distinct cells, and its values: as written, or else numbers already."""

    name: str
    codes: frozenset[str] | None  # the user's marks for missing
    distinct: list[Any]
    positions: Array  # of each row's cell among the distinct ones, if it is as written
    values: pd.Series[Any]
    is_typed: bool = False

    @classmethod
    def of(cls, name: str, written: pd.Series[Any], options: Options) -> Column:
        """From all its cells, as they are written."""
        positions, distinct = written.array.factorize()
        return cls(name, options.codes(name), distinct.tolist(), positions, written)

    def showing(self, written: pd.Series[Any]) -> Column:
        """A copy that knows these cells too."""
        more = written.dropna().unique().tolist()
        return replace(self, distinct=list(dict.fromkeys(self.distinct + more)))

    @cached_property
    def cells(self) -> list[Any]:
        """The distinct cells, trimmed."""
        return [trimmed(cell) if isinstance(cell, str) else cell for cell in self.distinct]

    @cached_property
    def own_marks(self) -> frozenset[str] | None:
        """The marks that take the usual ones' place. Codes such as -99 only add to those."""
        if self.codes is None or (self.codes and all(map(numbers.is_number, self.codes))):
            return None
        return self.codes | {""}

    @property
    def marks(self) -> frozenset[str]:
        """What is missing if the column holds numbers."""
        return self.own_marks or MARKS

    @cached_property
    def texts(self) -> list[str]:
        """The cells that are text, and no such mark."""
        marks = self.marks
        return [cell for cell in self.cells if isinstance(cell, str) and cell not in marks]

    @cached_property
    def marked(self) -> list[str]:
        """The texts that have a point or a comma."""
        return [text for text in self.texts if "." in text or "," in text]

    @cached_property
    def decimals(self) -> set[str]:
        """The decimal marks under which it is a column of numbers."""
        others = {type(cell) for cell in self.cells} - {str}
        if others - {int, float} or not (others or self.texts):
            return set()
        return numbers.common_decimals(self.texts)

    @cached_property
    def words(self) -> frozenset[str]:
        """The cells that may mean missing, or be labels."""
        return WORDS.intersection(self.cells)


def missing_words(columns: Iterable[Column]) -> set[str]:
    """The words that mark a missing number in some column."""
    return {word for column in columns if column.decimals for word in column.words}


def proven_decimals(columns: Iterable[Column]) -> set[str]:
    """The decimal marks that some column can only have."""
    return {mark for column in columns if len(column.decimals) == 1 for mark in column.decimals}


@dataclass
class Converter:
    """Types a table's columns. What one leaves open, the others may settle."""

    columns: list[Column]
    options: Options
    sep: str | None
    is_quoted: Callable[[str], bool]
    doubts: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def _proven(self) -> set[str]:
        return proven_decimals(self.columns)

    @cached_property
    def _usual(self) -> set[str]:
        """The decimal marks that much of a column proves, and not just a stray cell."""
        return proven_decimals(
            column
            for column in self.columns
            if len(column.decimals) == 1
            and sum(numbers.decimals_for(text) == column.decimals for text in column.marked)
            > max(2, len(column.cells) / 4)
        )

    @cached_property
    def _missing_words(self) -> set[str]:
        return missing_words(self.columns)

    @property
    def decimal(self) -> str:
        """The table's decimal mark."""
        proven = self._proven if len(self._proven) < 2 else self._usual
        return self.options.decimal or max(proven or ".")

    def values(self, column: Column) -> pd.Series[Any]:
        """A column as numbers, truths, dates or text, with its missing values."""
        values = column.values if column.is_typed else self._typed(column)
        return without_codes(values, column.codes or ())

    def _typed(self, column: Column) -> pd.Series[Any]:
        distinct = self._numbers(column) if column.decimals else None
        if distinct is None:
            marks = self._marks_in_labels(column)
            distinct = _labels([None if cell in marks else cell for cell in column.cells])
            if (
                column.values.dtype == distinct.dtype == "str"
                and distinct.tolist() == column.distinct
            ):
                return column.values
        values = pd.Series(distinct.array.take(column.positions, allow_fill=True))
        return values.astype(bool) if values.dtype == "boolean" and not values.hasnans else values

    def _numbers(self, column: Column) -> pd.Series[Any] | None:
        """The distinct cells as numbers, or None if they have to stay text."""
        if self._may_be_lists(column):
            return None
        decimal, marks = self._decimal_of(column), column.marks
        parsed = {text: numbers.parse(text, decimal) for text in column.texts}
        # A workbook's 1.1 and 1.10 were typed as text to keep them apart.
        if self.sep is None and len(set(parsed.values())) < len(parsed):
            return None
        cells = [np.nan if cell in marks else parsed.get(cell, cell) for cell in column.cells]
        if self._has_two_scales(column, cells):
            return None
        values = pd.Series(cells, dtype=float)
        is_whole = (abs(values) < 2**53).all() and not (values % 1).any()
        has_mark = any(decimal in text for text in column.marked)
        return values.astype(int) if is_whole and not has_mark else values

    def _may_be_lists(self, column: Column) -> bool:
        """Beside decimal points in a comma-separated file, "1,2" may as well be two answers."""
        if self.sep != "," or column.decimals != {","} or "." not in self._proven:
            return False
        if self.options.decimal is None:
            listed = [text for text in column.marked if "," in text] or column.marked
            self.doubts[column.name] = {
                "values": listed,
                "message": f"Column {column.name!r} has {listed[0]!r}, while other columns have "
                "decimal points. Read it with decimal=',' if that is a number, or decimal='.' if "
                "not.",
            }
        return self.options.decimal != ","

    def _has_two_scales(self, column: Column, values: list[float]) -> bool:
        """Beside 15%, 0.2 is a share; but 12 may be either 12% or 1,200%."""
        percentages = [text for text in column.texts if numbers.is_percentage(text)]
        if not percentages:
            return False
        large = [
            printed(value)
            for cell, value in zip(column.cells, values, strict=True)
            if abs(value) > 1
            and not numbers.is_percentage(cell)
            and printed(value) not in (column.codes or ())
        ]
        if large:
            self.doubts[column.name] = {
                "values": percentages,
                "message": f"Column {column.name!r} has {percentages[0]!r} beside {large[0]}, "
                "which may be on another scale. Give all its cells a per cent sign, or none.",
            }
        return bool(large)

    def _decimal_of(self, column: Column) -> str:
        """A column's decimal mark. A stray cell in another column never decides it."""
        if self.options.decimal in column.decimals:
            return self.options.decimal
        if len(column.decimals) == 1 or not column.marked:
            return max(column.decimals)
        points = not any("," in text for text in column.marked)
        if len(self._proven) == 1 and self._usual:
            # A comma-separated file has its decimal commas typed in, more often than not.
            if not (points and self._usual == {self.sep}):
                return min(self._usual)
        elif (
            points
            and self.sep != ";"
            and ("," not in self._proven or self.sep == ",")
            and not numbers.looks_grouped(column.texts)
        ):
            return "."
        cell = column.marked[0]
        point, comma = (printed(numbers.parse(cell, mark)) for mark in ".,")
        raise FormdaError(
            f"{cell!r} in column {column.name!r} could be {point} or {comma}. Say which mark "
            "is the decimal one, with decimal='.' or decimal=','."
        )

    def _marks_in_labels(self, column: Column) -> frozenset[str]:
        """What is missing among labels, where NA may be North America and None a treatment."""
        if column.own_marks:
            return column.own_marks
        marks, name = SYMBOLS | (column.codes or set()), column.name
        if "NA" in column.words and self._is_na_missing(column):
            marks |= {"NA"}
        if words := sorted((column.words & (self._missing_words | {"NA"})) - marks):
            problem = f"{quote_all(words)} in column {name!r} may be a label or missing."
            self.doubts[name] = doubt(name, words, problem)
        return marks

    def _is_na_missing(self, column: Column) -> bool:
        """R quotes its text and leaves a missing value bare; or else the numbers may tell."""
        if self.is_quoted("NA"):
            return False
        labels = column.texts or column.words - self._missing_words - {"NA"}
        # Others may be quoted only for the separator that they hold.
        if not labels or self.is_quoted(min(labels, key=len)):
            return True
        if "NA" in self._missing_words:
            self.options.notes.append(
                f"'NA' in {column.name!r} was read as missing, as it is among the numbers. If it "
                f"is a category, pass missing={ {column.name: []}!r}."
            )
        return "NA" in self._missing_words


def _labels(cells: list[Any]) -> pd.Series[Any]:
    """Distinct cells as truths, as dates, or else as text."""
    known = [cell for cell in cells if cell is not None]
    if not known:
        return pd.Series(cells, dtype=float)
    if all(str(cell).lower() in _TRUTHS for cell in known):
        return pd.Series([_TRUTHS.get(str(cell).lower()) for cell in cells], dtype="boolean")
    mixed = len({type(cell) for cell in known}) > 1
    return pd.Series([str(cell) if mixed and cell is not None else cell for cell in cells])


def without_codes(column: pd.Series[Any], codes: Iterable[str]) -> pd.Series[Any]:
    """The column with the user's codes missing. Numbers go by value, so -99 is also -99.0."""
    values: list[Any] = list(codes)
    if values and column.dtype.kind in "iuf":
        values = [numbers.value(code) for code in map(str.strip, values) if numbers.is_number(code)]
    return column.mask(column.isin(values)) if values else column
