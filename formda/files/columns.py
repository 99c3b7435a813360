"""Turn columns of cells into numbers, truths or text, by what their distinct cells show."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from formda.errors import FormdaError, printed, quote_all
from formda.files import numbers
from formda.files.cells import SYMBOLS, TRUTHS, are_names, is_word, plain_numbers, tidied
from formda.files.options import Options, doubt
from formda.files.page import SAMPLED, Fractions, Page, spread
from formda.numerics.arrays import Array


@dataclass(frozen=True)
class Column:
    """A column as it is written, and its distinct cells; or a few that speak for them all."""

    name: str
    codes: frozenset[str] | None  # the user's marks for missing
    written: pd.Series[Any]
    plain: pd.Series[Any] | None = None  # its values, if they need no look at each cell
    shown: tuple[Any, ...] = ()  # the few cells, in that case

    @classmethod
    def whole(cls, name: str, written: pd.Series[Any], options: Options) -> Column:
        """From its cells, to look at each distinct one."""
        if written.dtype != "str":  # a sheet's TRUE would pass for 1
            cells = [str(cell) if isinstance(cell, bool) else cell for cell in written]
            written = pd.Series(cells, written.index, object)
        return cls(name, options.codes(name), written)

    @classmethod
    def of(cls, name: str, written: pd.Series[Any], options: Options) -> Column:
        """From its cells. If all are as plain as a sample of them, that saves a look at each."""
        whole = cls.whole(name, written, options)
        if written.dtype != "str" or len(written) <= 10 * SAMPLED:
            return whole
        stored, found = pa.array(written), None
        sample = (tidied(stored[i].as_py()) for i in spread(len(stored)))
        few = replace(whole, shown=tuple(dict.fromkeys(sample)))
        if few.decimals and (len(few.decimals) == 1 or not few.marked):
            found = plain_numbers(written, max(few.decimals) if few.marked else None, few.marks)
        elif not few.decimals and 2 * len(few.texts) > SAMPLED and are_names(written, few.codes):
            found = written, []
        return replace(whole, plain=found[0], shown=(*few.cells, *found[1])) if found else whole

    @cached_property
    def _distinct(self) -> tuple[Array, list[Any]]:
        positions, distinct = self.written.array.factorize()
        return positions, list(map(tidied, distinct.tolist()))

    @property
    def cells(self) -> Sequence[Any]:
        """The distinct cells, trimmed."""
        return self.shown or self._distinct[1]

    def by_row(self, values: pd.Series[Any]) -> pd.Series[Any]:
        """A value for each row, from one for each distinct cell."""
        rows = pd.Series(values.array.take(self._distinct[0]), self.written.index, copy=False)
        return rows.astype(bool) if rows.dtype == "boolean" and not rows.hasnans else rows

    @cached_property
    def own_marks(self) -> frozenset[str] | None:
        """The marks that take the usual ones' place. Codes such as -99 only add to those."""
        if self.codes is None or (self.codes and all(map(numbers.is_number, self.codes))):
            return None
        return self.codes | {""}

    @cached_property
    def words(self) -> frozenset[str]:
        """The cells that may mean missing, or be labels."""
        return frozenset(filter(is_word, self.cells))

    @cached_property
    def marks(self) -> frozenset[str]:
        """What is missing if the column holds numbers."""
        return self.own_marks or SYMBOLS | self.words | {"NA"}

    @cached_property
    def texts(self) -> list[str]:
        """The cells that are text, and no such mark."""
        return [cell for cell in self.cells if isinstance(cell, str) and cell not in self.marks]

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


def fractions_among(
    columns: Sequence[Column], sep: str | None, but: Collection[int] = ()
) -> Fractions | None:
    """Those of a text's columns that hold bare fractions with the same decimal mark."""
    plain = {j: c for j, c in enumerate(columns) if c.plain is not None and not c.own_marks}
    plain = {j: column for j, column in plain.items() if j not in but}
    decimal = max(_proven_decimals(plain.values()) - {sep}, default=None)
    shown = {j: column.shown for j, column in plain.items() if column.decimals == {decimal}}
    marks = SYMBOLS.union(*(plain[j].words for j in shown))
    return Fractions(shown, decimal, marks) if decimal else None


def _proven_decimals(columns: Iterable[Column]) -> set[str]:
    """The decimal marks that some column can only have."""
    return {mark for column in columns if len(column.decimals) == 1 for mark in column.decimals}


@dataclass
class Converter:
    """Types a table's columns. What one leaves open, the others may settle."""

    columns: list[Column]
    options: Options
    page: Page
    doubts: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)

    @cached_property
    def _proven(self) -> set[str]:
        return _proven_decimals(self.columns)

    @cached_property
    def usual(self) -> set[str]:
        """The decimal marks that much of a column proves, and not just a stray cell."""
        return _proven_decimals(
            column
            for column in self.columns
            if len(column.decimals) == 1
            and sum(numbers.decimals_for(text) == column.decimals for text in column.marked)
            > max(2, len(column.cells) / 4)
        )

    @cached_property
    def _missing_words(self) -> set[str]:
        return {word for column in self.columns if column.decimals for word in column.words}

    @property
    def decimal(self) -> str:
        """The table's decimal mark. Where no cell shows it, semicolons go with commas."""
        proven = self._proven if len(self._proven) < 2 else self.usual
        return self.options.decimal or max(proven, default="," if self.page.sep == ";" else ".")

    def values(self, column: Column) -> pd.Series[Any]:
        """A column as numbers, truths, dates or text, with its missing values."""
        if column.plain is not None and column.decimals and self._may_be_lists(column):
            column = replace(column, plain=None, shown=())
        values = column.by_row(self._distinct(column)) if column.plain is None else column.plain
        return without_codes(values, column.codes or ())

    def _distinct(self, column: Column) -> pd.Series[Any]:
        if column.decimals and (found := self._numbers(column)) is not None:
            return found
        marks = self._marks_in_labels(column)
        return _labels([None if cell in marks else cell for cell in column.cells])

    def _numbers(self, column: Column) -> pd.Series[Any] | None:
        """The distinct cells as numbers, or None if they have to stay text."""
        if self._may_be_lists(column):
            return None
        decimal, marks = self.decimal_of(column), column.marks
        parsed = {text: numbers.parse(text, decimal) for text in column.texts}
        # A workbook's 1.1 and 1.10 were typed as text to keep them apart.
        if self.page.sep is None and len(set(parsed.values())) < len(parsed):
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
        if self.page.sep != "," or column.decimals != {","} or "." not in self._proven:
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

    def decimal_of(self, column: Column) -> str:
        """A column's decimal mark. A stray cell in another column never decides it."""
        if self.options.decimal in column.decimals:
            return self.options.decimal
        if len(column.decimals) == 1 or not column.marked:
            return max(column.decimals)
        points = not any("," in text for text in column.marked)
        if len(self._proven) == 1 and self.usual:
            # A comma-separated file has its decimal commas typed in, more often than not.
            if not (points and self.usual == {self.page.sep}):
                return min(self.usual)
        elif (
            points
            and self.page.sep != ";"
            and ("," not in self._proven or self.page.sep == ",")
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
        if self.page.is_quoted("NA"):
            return False
        labels = column.texts or column.words - self._missing_words - {"NA"}
        # Others may be quoted only for the separator that they hold.
        if not labels or self.page.is_quoted(min(labels, key=len)):
            return True
        if "NA" in self._missing_words:
            self.notes[column.name] = (
                f"'NA' in {column.name!r} was read as missing, as it is among the numbers. If it "
                f"is a category, pass missing={ {column.name: []}!r}."
            )
        return "NA" in self._missing_words


def _labels(cells: list[Any]) -> pd.Series[Any]:
    """Distinct cells as truths, as dates, or else as text."""
    known = [cell for cell in cells if cell is not None]
    if not known:
        return pd.Series(cells, dtype=float)
    if all(str(cell).lower() in TRUTHS for cell in known):
        return pd.Series([TRUTHS.get(str(cell).lower()) for cell in cells], dtype="boolean")
    mixed = len({type(cell) for cell in known}) > 1
    return pd.Series([str(cell) if mixed and cell is not None else cell for cell in cells])


def without_codes(column: pd.Series[Any], codes: Iterable[str]) -> pd.Series[Any]:
    """The column with the user's codes missing. Numbers go by value, so -99 is also -99.0."""
    values: list[Any] = list(codes)
    if values and column.dtype.kind in "iuf":
        values = [numbers.value(code) for code in map(str.strip, values) if numbers.is_number(code)]
    return column.mask(column.isin(values)) if values else column
