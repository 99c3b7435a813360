"""The lines of regular text, any of which can be had without reading the others."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.files.dialect import delimiter, split
from formda.files.page import Row
from formda.files.scanning import Bytes, initials, line_bounds, odd_integers
from formda.numerics.arrays import Array


class Lines:
    """UTF-8 text, and the file if these are its very bytes."""

    def __init__(self, raw: Bytes, sep: str, file: Path | None = None) -> None:
        self.raw, self.sep, self._file, self._delimiter = raw, sep, file, delimiter(sep)
        self._has_quotes = raw.find(b'"') >= 0
        # Line k lies between bounds k - 1 and k.
        self._bounds, is_plain = line_bounds(raw, ord(self._delimiter), self._has_quotes)
        self.is_regular = is_plain and self._delimiter == sep

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def blank_or_hashed(self) -> Array:
        """The lines that may be empty or comments. All others are sure to hold something."""
        found = initials(self.raw, self._bounds[:-1], ord(self._delimiter))
        return np.flatnonzero((found == ord("\n")) | (found == ord("#"))) + 1

    def with_odd_integers(self, decimal: str | None) -> Array:
        """The lines with a cell such as 007 or +49, or else 1.000."""
        places = odd_integers(self.raw, ord(self._delimiter), decimal)
        return np.searchsorted(self._bounds, places, side="right")

    def cut(self, lines: Array) -> bytes:
        """The bytes of some lines."""
        firsts = lines[np.diff(lines, prepend=-1) > 1]
        lasts = lines[np.diff(lines, append=len(self) + 2) > 1]
        runs = zip(self._bounds[firsts - 1].tolist(), self._bounds[lasts].tolist(), strict=True)
        return b"".join(self.raw[start:stop] for start, stop in runs)

    def rows(self, lines: Array) -> list[Row]:
        """The cells of a few lines."""
        return list(split(self.cut(lines).decode(), self.sep))

    def is_quoted(self, text: str) -> bool:
        """Whether some cell is this text in quotation marks."""
        return self._has_quotes and self.raw.find(f'"{text}"'.encode()) >= 0

    def written(self, lines: Array, width: int, places: list[int]) -> dict[int, pd.Series[Any]]:
        """Some columns of the table on these lines, exactly as they are written."""
        if not places or not len(lines):
            return {}
        return self._read(lines, width, usecols=places, dtype="str", na_values=[""])

    def parse(
        self,
        lines: Array,
        width: int,
        decimal: str,
        marks: Mapping[int, frozenset[str]],
        as_text: list[int],
    ) -> dict[int, pd.Series[Any]]:
        """All columns as pandas types them, with the marks for missing that some are given."""
        read = partial(
            self._read,
            lines,
            width,
            decimal=decimal,
            dtype=dict.fromkeys(as_text, "str") or None,
            na_values={j: sorted(marks.get(j, [""])) for j in range(width)},
        )
        if self.sep == " ":
            self._check_widths(lines, width)
        try:
            return read()
        except (pd.errors.ParserError, pd.errors.ParserWarning):
            self._check_widths(lines, width)
            return read(usecols=range(width))

    def _read(self, lines: Array, width: int, **how: Any) -> dict[int, pd.Series[Any]]:
        """If the lines are the file's last, pandas gets the file, and can use several threads."""
        above = len(self) - len(lines)
        source: Path | io.BytesIO
        if self._file and lines[0] == above + 1 and len(self.rows(lines[:1])[0]) == width:
            source = self._file
        else:
            # pandas takes the table's width from its first row.
            source = io.BytesIO(f"0{self._delimiter * (width - 1)}\n".encode() + self.cut(lines))
            above, how = 0, how | {"header": 0}
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            table = pd.read_csv(
                source,
                sep=self._delimiter,
                skiprows=above,
                names=range(width),
                index_col=False,
                keep_default_na=False,
                compression=None,
                **how,
            )
        if len(table) != len(lines):
            raise FormdaError("its rows could not be told apart.")
        return {j: table[j] for j in how.get("usecols", range(width))}

    def _check_widths(self, lines: Array, width: int) -> None:
        rows = split(self.cut(lines).decode(), self.sep)
        for line, row in zip(lines.tolist(), rows, strict=True):
            if "".join(row[width:]).strip():
                raise FormdaError(
                    f"line {line:,} has more cells than there are column names. Put quotes around "
                    f"a cell that holds {self.sep!r}, or pass sep=, header= or skip=[{line}]."
                )
            if len(row) < width and self.sep == " ":
                raise FormdaError(
                    f"line {line:,} has {len(row)} of {width} cells, and spaces do not show which "
                    f"are empty. Write NA in those, or pass sep= or skip=[{line}]."
                )
