"""The rows of a text file. Columns that begin as plain numbers are left to pandas to parse."""

from __future__ import annotations

import io
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from formda.errors import FormdaError
from formda.files import numbers
from formda.files.cells import WORDS, Dialect, convert

_EMPTY = frozenset([""])
_FIRST_LOOK = 5_000  # rows


@dataclass(frozen=True)
class Body:
    """The lines below the names: their bytes, or the file in which they follow `skipped` lines."""

    source: Path | bytes
    sep: str
    width: int
    skipped: int
    padded: bool  # spaces follow the separators; to allow for that slows pandas down

    def load(
        self,
        decimal: str,
        marks: dict[int, frozenset[str]],
        as_text: list[int],
        rows: int | None = None,
    ) -> dict[int, pd.Series[Any]]:
        """The columns that `marks` has, each with those marks for missing."""
        in_file = isinstance(self.source, Path)
        missing: Any = {j: sorted(found) for j, found in marks.items()}
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                table = pd.read_csv(
                    self.source if isinstance(self.source, Path) else io.BytesIO(self.source),
                    sep=self.sep,
                    skiprows=self.skipped * in_file,
                    nrows=rows,
                    header=None,
                    names=range(self.width),
                    index_col=False,
                    usecols=None if len(marks) == self.width else list(marks),
                    dtype=dict.fromkeys(as_text, "str") or None,
                    decimal="." if decimal == self.sep else decimal,
                    keep_default_na=False,
                    na_values=missing,
                    skipinitialspace=self.padded,
                )
        except pd.errors.ParserError as error:
            if line := re.search(r"Expected \d+ fields in line (\d+)", str(error)):
                raise too_many_cells(
                    int(line[1]) + self.skipped * (not in_file), self.sep
                ) from error
            raise FormdaError("it is cut short, or a quotation mark is never closed.") from error
        return {j: table[j] for j in marks}

    def texts(self, columns: list[int], rows: int | None = None) -> dict[int, pd.Series[Any]]:
        """Some columns again, exactly as they are written."""
        return self.load(".", dict.fromkeys(columns, _EMPTY), columns, rows) if columns else {}

    def shows_decimal_comma(self) -> bool:
        """Whether some number has a comma that cannot be one between thousands."""
        raw = self.source.read_bytes() if isinstance(self.source, Path) else self.source
        return re.search(rb"\d,(\d\d?|\d{4,})[;\r\n]", raw) is not None


def too_many_cells(line: int, sep: str) -> FormdaError:
    """The error for a row that is longer than the header."""
    return FormdaError(
        f"line {line:,} has more cells than there are column names. Put quotes around a cell that "
        f"holds {sep!r}, or pass sep= or header=."
    )


def read_columns(
    body: Body, names: list[str], head: list[list[str]], dialect: Dialect
) -> dict[int, Any]:
    """Every column, converted. `head` holds the first rows."""
    samples = [list({row[j].strip() for row in head if j < len(row)}) for j in range(len(names))]
    possible = [dialect.observe(cells) for cells in samples]
    known = dialect.settled or dialect.usual
    decimal = known or ","
    parsed = [
        j
        for j, cells in enumerate(samples)
        if _is_plain(cells, decimal in possible[j] and decimal != body.sep, dialect)
    ]
    # pandas leaves words as text unasked, and faster so; but it would turn the code 007 into 7.
    coded = [j for j, cells in enumerate(samples) if j not in parsed and not _is_words(cells)]
    marks = {j: dialect.marks if j in parsed else _EMPTY for j in range(len(names))}
    columns = body.load(decimal, marks, coded)

    # Whole numbers said nothing of the decimal mark, so the fractions after them must show it.
    unsure = [
        j for j in parsed if not known and columns[j].dtype.kind == "f" and (columns[j] % 1).any()
    ]
    if unsure and body.shows_decimal_comma():
        dialect.shown.add(",")
        unsure = []
    kept = {j for j in parsed if columns[j].dtype.kind in "ifb" and j not in unsure}
    columns |= body.texts(
        [
            j
            for j, column in columns.items()
            if j not in kept and (j in parsed or column.dtype != "str")
        ]
    )
    texts = {j: column for j, column in columns.items() if j not in kept}

    # A word such as NA is judged by whether the numbers use it too, however far down.
    words = WORDS.intersection(cell for j in texts for cell in samples[j])
    for rows in (_FIRST_LOOK, None):
        gappy = [j for j in sorted(kept) if words - dialect.used and columns[j].hasnans]
        for column in body.texts(gappy, rows).values():
            dialect.used.update(column[column.isin(words)].unique())
    return columns | convert(texts, names, dialect)


def _is_plain(cells: list[str], numeric: bool, dialect: Dialect) -> bool:
    """Whether cells are truths, or numbers in a form that pandas reads."""
    known, marks = dialect.settled or dialect.usual, dialect.marks
    plain = re.compile(rf"[+-]?\d*{f'[{known}]?' if known else ''}\d*(?:[eE][+-]?\d+)?", re.ASCII)
    present = [cell for cell in cells if cell not in marks]
    doubtful = not dialect.settled and numbers.looks_grouped(present)
    truths = set(cells) <= {"True", "False", "TRUE", "FALSE"}
    return truths or (numeric and not doubtful and all(map(plain.fullmatch, present)))


def _is_words(cells: list[str]) -> bool:
    return any(cells) and not any(map(numbers.decimals_for, cells))
