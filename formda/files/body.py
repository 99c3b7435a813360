"""The cases of a text file. pandas parses the numbers wherever it cannot get them wrong."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from formda.files import numbers
from formda.files.cells import WORDS, Conventions, convert, marks_in_numbers
from formda.files.footer import FOOT_ROWS, count_footnotes
from formda.files.heading import Heading, is_comment
from formda.files.options import Options
from formda.files.text import BLOCK_BYTES, Bytes, split

_EMPTY = frozenset([""])
_COMMENT = re.compile(rb"(?m)#(?<![^\n]#)(?:[ #]|[^,;\t|\n]*$)")


class IrregularError(Exception):
    """The file is not one case to a line, so pandas cannot take it as it is."""


@dataclass(frozen=True)
class Body:
    """The cases, which are the last lines of a file or of its bytes."""

    source: Path | bytes
    written: Bytes  # the whole file
    sep: str
    width: int
    lines: Sequence[int]
    head: list[list[str]]
    is_as_written: bool = False  # or else rewritten, with the cases alone

    @classmethod
    def as_written(
        cls,
        source: Path | bytes,
        raw: Bytes,
        sep: str,
        heading: Heading,
        page: dict[int, list[str]],
    ) -> Self:
        """The lines below the heading, left in place: pandas reads a file on several threads."""
        head = [row for line, row in page.items() if line > heading.end]
        width = len(heading.names) or max(map(len, head))
        tail = list(split(raw[-BLOCK_BYTES:].decode(errors="replace"), sep))[1:]
        if (extra := count_footnotes(tail[-FOOT_ROWS:])) and raw.find(b"\n") >= 0:
            cases = raw[:].removesuffix(b"\n").rsplit(b"\n", extra)[0].removesuffix(b"\r")
            return cls.as_written(cases, cases, sep, heading, page)
        if (
            sep == " "
            or not sep.isascii()
            or any(len(row) != width or is_comment(row) for row in (*head, *tail[-FOOT_ROWS:]))
            or raw.find(f'{sep} "'.encode(), 0, BLOCK_BYTES) >= 0
        ):
            raise IrregularError
        if raw.find(b"#") >= 0 and len(_COMMENT.findall(raw)) > sum(map(is_comment, page.values())):
            raise IrregularError
        parts = np.array_split(np.frombuffer(raw, np.uint8), len(raw) // BLOCK_BYTES + 1)
        last = sum(int(np.count_nonzero(p == ord("\n"))) for p in parts) + (raw[-1:] != b"\n")
        return cls(source, raw, sep, width, range(heading.end + 1, last + 1), head, True)

    def _load(
        self, decimal: str, marks: dict[int, frozenset[str]], as_text: list[int], rows: int | None
    ) -> dict[int, pd.Series[Any]]:
        """The columns that `marks` has, each with those marks for missing."""
        missing: Any = {j: sorted(found) for j, found in marks.items()}
        source = self.source
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                table = pd.read_csv(
                    source if isinstance(source, Path) else io.BytesIO(source),
                    sep=self.sep,
                    skiprows=self.lines[0] - 1 if self.is_as_written else 0,
                    nrows=rows,
                    header=None,
                    names=range(self.width),
                    index_col=False,
                    usecols=None if len(marks) == self.width else list(marks),
                    dtype=dict.fromkeys(as_text, "str") or None,
                    decimal="." if decimal == self.sep else decimal,
                    keep_default_na=False,
                    na_values=missing,
                    compression=None,
                )
        except pd.errors.ParserError as error:
            raise IrregularError(error) from error
        if len(table) != (rows or len(self.lines)):
            raise IrregularError("its rows could not be told apart")
        return {j: table[j] for j in marks}

    def texts(self, columns: list[int], rows: int | None) -> dict[int, pd.Series[Any]]:
        """Some columns exactly as they are written."""
        return self._load(".", dict.fromkeys(columns, _EMPTY), columns, rows) if columns else {}

    def columns(
        self, names: list[str], options: Options, sep: str, rows: int | None
    ) -> tuple[dict[int, Any], Conventions]:
        """Every column, converted. The first rows only say which way is likely to be quickest."""
        conventions = Conventions(options, sep, self._is_quoted)
        samples = [
            list(dict.fromkeys(row[j].strip() for row in self.head[:rows] if j < len(row)))
            for j in range(self.width)
        ]
        first = Conventions(options, sep)
        possible = [first.observe(cells, name) for cells, name in zip(samples, names, strict=True)]
        decimal = options.decimal or max(first.seen or ".")
        marks = {
            j: marks_in_numbers(options, name) if decimal in possible[j] else _EMPTY
            for j, name in enumerate(names)
        }
        # pandas leaves words as text unasked, and faster so; but it would turn the code 007 into 7.
        coded = [
            j
            for j, cells in enumerate(samples)
            if decimal not in possible[j] and any(map(numbers.is_number, cells))
        ]
        columns = self._load(decimal, marks, coded, rows)
        if self.is_as_written and _has_empty_row(list(columns.values())):
            raise IrregularError

        # 1.250 may be thousands, unless another cell or the user proves the decimal mark.
        proven = {
            j
            for j, cells in enumerate(samples)
            if possible[j] == {decimal} or (options.decimal and _has_mark(cells))
        }
        kept = self._exact(columns, samples, proven, decimal if sep != "," else None, rows)
        for j in kept:
            conventions.observe(samples[j], names[j])
        again = [
            j
            for j, column in columns.items()
            if j not in kept and (marks[j] != _EMPTY or column.dtype != "str")
        ]
        columns |= self.texts(again, rows)
        texts = {j: column for j, column in columns.items() if j not in kept}
        conventions.late_words = lambda: self._words([j for j in kept if columns[j].hasnans], rows)
        return columns | convert(texts, names, conventions), conventions

    def _exact(
        self,
        columns: dict[int, pd.Series[Any]],
        samples: list[list[str]],
        proven: set[int],
        thousands: str | None,
        rows: int | None,
    ) -> set[int]:
        """The columns that pandas got right: booleans, proven decimals, whole numbers not codes."""
        parsed = {j for j, column in columns.items() if column.dtype.kind in "ifb"}
        unproven = {j for j in parsed - proven if columns[j].dtype != bool}
        whole = {j for j in unproven if _is_whole(columns[j], samples[j])}
        # Among whole numbers with gaps, pandas' floats would hide that a 1 was written 1.000.
        gappy = {j for j in whole if columns[j].dtype.kind == "f"}
        if gappy and thousands and re.search(rf"\{thousands}000(?!\d)".encode(), self.written):
            whole -= gappy
        # Identifiers may have more digits than a float holds, or zeros in front.
        if whole and (any(columns[j].max() >= 1e15 for j in whole) or self._has_leading_zeros()):
            pattern, cells = rf"\s*(?:{numbers.CODE.pattern})\s*", self.texts(list(whole), rows)
            whole = {j for j in whole if not cells[j].str.fullmatch(pattern).any()}
        return (parsed - unproven) | whole

    def _words(self, columns: list[int], rows: int | None) -> set[str]:
        """The words that mark a missing number in these columns."""
        texts = self.texts(columns, rows).values()
        return {word for column in texts for word in column[column.isin(WORDS)].unique()}

    def _is_quoted(self, label: str) -> bool:
        start = self.written.find(b'"', 0, BLOCK_BYTES)  # a file that quotes does so early
        return start >= 0 and self.written.find(f'"{label}"'.encode()) >= 0

    def _has_leading_zeros(self) -> bool:
        """Whether some cell is digits that start with a zero. A regex would be far slower."""
        raw = self.written if isinstance(self.source, Path) else b"\n" + self.source
        byte, sep, zero = np.frombuffer(raw, np.uint8), ord(self.sep), ord("0")

        def is_edge(part: Any) -> Any:
            # Line ends, tabs, spaces and quotes come before the comma, and digits after it.
            return part <= sep if self.sep == "," else (part <= ord('"')) | (part == sep)

        for start in range(0, len(byte), BLOCK_BYTES):
            part = byte[start : start + BLOCK_BYTES + 2]
            found = is_edge(part[:-2]) & (part[1:-1] == zero) & (part[2:] >= zero)
            at = np.flatnonzero(found) + start + 2
            while (at := at[byte[at] - zero < 10] + 1).size:
                if at[-1] == len(byte) or is_edge(byte[at]).any():
                    return True
        return False


def _is_whole(column: pd.Series[Any], sample: list[str]) -> bool:
    """Whether a column is one of whole numbers, and of floats only for its missing values."""
    if column.dtype.kind == "i":
        return True
    values = column.to_numpy()
    has_fractions = _has_mark(sample) or (abs(values) > abs(np.trunc(values))).any()
    return column.hasnans and not has_fractions


def _has_mark(cells: list[str]) -> bool:
    return any(re.search(r"\d[.,]", cell) for cell in cells)


def _has_empty_row(columns: list[pd.Series[Any]]) -> bool:
    return all(c.hasnans for c in columns) and bool(np.all([c.isna() for c in columns], 0).any())
