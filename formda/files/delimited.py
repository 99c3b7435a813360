"""CSV and its kin, as a page that is read a block at a time."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from formda.errors import FormdaError
from formda.files.dialect import SEPARATORS, find_separator, records, unquoted
from formda.files.options import Options
from formda.files.page import Fractions, Lines, Row, is_comment, is_empty, spread

BLOCK_BYTES = 2**22
# A quoted cell may run this far past the end of a block.
_OVERHANG = 2**20
# Excel's first line may name the separator.
_HINT = re.compile(r'"?sep=(.)"?(?=[\r\n])')


class TextPage:
    """The lines of a UTF-8 file, with one byte between cells and quotes only around whole ones."""

    def __init__(self, file: Path, options: Options) -> None:
        self._file, self._is_told = file, options.sep is not None
        self.comments: set[int] = set()
        self._has_quotes = False
        with file.open("rb") as content:
            self._start = 3 * (content.read(3) == codecs.BOM_UTF8)
            content.seek(self._start)
            sample = _sample(content, file.stat().st_size)
        if re.match(r'\W*(<(!doctype|html|\?xml|table)|{\s*")', sample[:100], re.I):
            raise FormdaError("it is a web page, XML or JSON, and no table.")
        hint = _HINT.match(sample)
        self._start += len(hint[0].encode()) if hint else 0
        self._sep = sep = options.sep or (hint[1] if hint else find_separator(sample))
        self.sep: str | None = sep
        self.delimiter = sep if sep.isascii() and sep != " " else "\x1f"
        self.newline = "\r\n" if re.match(r".*\r\n", sample) else "\n"

    def blocks(self) -> Iterator[Lines]:
        """The lines that hold anything, some at a time."""
        maybe_idle, first = rf'^[\s\xa0"\x{ord(self.delimiter):02x}]*(?:#|$)', 1
        with self._file.open("rb") as content:
            content.seek(self._start)
            width = 0
            while raw := _whole_lines(content, BLOCK_BYTES):
                self._has_quotes |= b'"' in raw
                text = self._as_they_are(raw) or self._mended(raw, content, width)
                lines = pd.Series(text, pd.RangeIndex(first, first + len(text)), "str")
                first, width = first + len(text), len(self.rows(lines.iloc[-1:])[0])
                odd = lines[np.asarray(pc.match_substring_regex(pa.array(lines), maybe_idle))]
                empty = []
                for line, written, row in zip(odd.index, odd, self.rows(odd), strict=True):
                    if is_empty(row):
                        empty.append(line)
                    # An answer in quotes may start with # too.
                    elif is_comment(row) and not (any(row[1:]) and written[0] == '"'):
                        self.comments.add(line)
                yield lines.drop(empty) if empty else lines

    def rows(self, lines: Lines) -> list[Row]:
        """The cells of a few lines."""
        return [unquoted(self.split(line)) for line in lines]

    def cells(
        self, lines: Lines, width: int, fractions: Fractions | None = None
    ) -> tuple[Lines, pd.DataFrame]:
        """The lines with this many cells each, and those cells."""
        if not lines.iloc[-1].endswith("\n"):
            *others, last = self.rows(lines.iloc[spread(len(lines))])
            is_short = len(last) < min(width, min(map(len, others), default=0))
            if is_short or re.fullmatch('"[^"]+', last[-1]):
                raise FormdaError(
                    f"it seems cut short, in the middle of line {lines.index[-1]:,}. Pass "
                    f"skip=[{lines.index[-1]}] to leave that line out."
                )
        with suppress(pa.ArrowInvalid):
            return lines, self._parse(lines, width, fractions)
        try:
            return lines, self._parse(lines, width)
        except pa.ArrowInvalid:
            fitted = map(partial(self._fitted, width), lines.index, lines.tolist())
            lines = pd.Series(list(fitted), lines.index, "str")
            return lines, self._parse(lines, width)

    def is_quoted(self, text: str) -> bool:
        """Whether some cell is this text in quotation marks."""
        with self._file.open("rb") as content:
            blocks = iter(partial(_whole_lines, content, BLOCK_BYTES), b"")
            return self._has_quotes and any(f'"{text}"'.encode() in raw for raw in blocks)

    def split(self, line: str) -> list[str]:
        """A line's cells, with their quotes."""
        if '"' in line:
            return next(records(line, self.delimiter))[0]
        return line.rstrip("\r\n").split(self.delimiter)

    def _as_they_are(self, raw: bytes) -> Any:
        """A block's lines without a copy, or None unless each is a record in regular form."""
        if self.delimiter != self.sep or raw.endswith(b"\x1a"):
            return None
        if b"\r" in raw and re.search(b"\r(?!\n)", raw):
            return None
        ends = np.flatnonzero(np.frombuffer(raw, np.uint8)[:-1] == ord("\n")) + 1
        bounds = pa.py_buffer(np.r_[0, ends, len(raw)])
        lines = pa.LargeStringArray.from_buffers(len(ends) + 1, bounds, pa.py_buffer(raw))
        if b'"' not in raw:
            return lines
        # A separator alone in quotes may be two ditto marks.
        sep, inner = rf"\x{ord(self.delimiter):02x}", r'(?:[^"\n]|"")'
        cell = rf'(?:[^"{sep}\n]*|"(?:[^"{sep}\n]?|""|{inner}{{2,}})")'
        regular = pc.match_substring_regex(lines, rf"^{cell}(?:{sep}{cell})*\r?\n?$")
        return lines if pc.all(regular).as_py() else None

    def _mended(self, raw: bytes, content: BinaryIO, width: int) -> list[str]:
        """The records that begin in a block. The file is left where the last of them ends."""
        start, text, lines = content.tell() - len(raw), raw.decode(), []
        ahead = text + _whole_lines(content, _OVERHANG).decode()
        for cells, end in records(ahead, self._sep, width):
            lines.append(self.delimiter.join(cells) + "\n" * (ahead[end - 1] in "\r\n"))
            if end >= len(text):
                content.seek(start + len(ahead[:end].encode()))
                break
        return [*lines[:-1], lines[-1].removesuffix("\x1a")]  # with which DOS marks the end

    def _parse(self, lines: Lines, width: int, fractions: Fractions | None = None) -> pd.DataFrame:
        floats, decimal, marks = fractions or ({}, ".", ())
        types = {str(j): pa.float64() if j in floats else pa.large_string() for j in range(width)}
        texts = pa.array(lines)
        size = 2**18 + pc.max(pc.binary_length(texts)).as_py()  # which stays in the cache
        table = csv.read_csv(
            joined(texts),
            csv.ReadOptions(use_threads=False, block_size=size, column_names=[*types]),
            csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=self._has_quotes),
            csv.ConvertOptions(column_types=types, null_values=[*marks], decimal_point=decimal),
        )
        if not np.isfinite([pc.sum(table[j], min_count=0).as_py() for j in floats]).all():
            raise pa.ArrowInvalid("Arrow has more words for infinity than we do.")
        wrap = {pa.float64(): pd.ArrowDtype(pa.float64())}.get  # which spares a copy
        cells: pd.DataFrame = table.to_pandas(use_threads=False, types_mapper=wrap)
        cells.index, cells.columns = lines.index, pd.RangeIndex(width)
        return cells

    def _fitted(self, width: int, number: int, line: str) -> str:
        """A line with empty cells added or removed at its end, if nothing else is amiss."""
        cells, advice = self.split(line), f"pass sep=, header= or skip=[{number}]."
        if not is_empty(unquoted(cells[width:])):
            raise FormdaError(
                f"line {number:,} has more cells than there are column names. Put quotes around "
                f"a cell that holds {self.sep!r}, or {advice}"
            )
        if len(cells) < width and self.sep == " ":
            raise FormdaError(
                f"line {number:,} has {len(cells)} of {width} cells, and spaces do not show which "
                f"are empty. Write NA in those, or {advice}"
            )
        for sep in SEPARATORS if len(cells) < width and not self._is_told else ():
            if sep != self.sep and line.count(sep) == width - 1:
                raise FormdaError(
                    f"line {number:,} has {sep!r} between its cells, and other lines have "
                    f"{self.sep!r}. Make them alike, or {advice}"
                )
        return self.delimiter.join([*cells, *[""] * (width - len(cells))][:width]) + "\n"


def joined(texts: Any) -> Any:
    """An Arrow array's texts, end to end, in one buffer."""
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    _, bounds, data = texts.buffers()
    start, stop = np.frombuffer(bounds, np.int64)[[texts.offset, texts.offset + len(texts)]]
    return data.slice(start, stop - start)


def _whole_lines(content: BinaryIO, size: int) -> bytes:
    raw = content.read(size) + content.readline()
    if b"\0" in raw:
        raise FormdaError(
            "it holds NUL bytes, so it is damaged or not a text file. If it is UTF-16, pass "
            "encoding='utf-16'."
        )
    if not raw.isascii():
        raw.decode()  # Arrow would take another encoding for damage
    return raw


def _sample(content: BinaryIO, size: int) -> str:
    """All of a short file; of a long one, runs of lines from its first to its last."""
    lines = iter(partial(_whole_lines, content, 0), b"")
    runs = [_run(lines, 100)]
    for start in np.linspace(0, size - len(runs[0]) // 10, 30, dtype=int).tolist():
        if start > content.tell():
            content.seek(start - 1)
            content.readline()
        runs.append(_run(lines, 10))
    found = b"".join(runs).splitlines(keepends=True)  # all of them, if they end in CR alone
    return b"".join(found[:100] + found[100 :: len(found) // 500 + 1]).decode()


def _run(lines: Iterator[bytes], n: int) -> bytes:
    """The next lines that are no comments: n of them, or fewer if they are very long."""
    run = b""
    for line in islice((line for line in lines if not line.startswith(b"# ")), n):
        if len(run := run + line) > 1000 * n:
            break
    return run
