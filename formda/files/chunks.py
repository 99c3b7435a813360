"""A file's rows a chunk at a time, with the columns that a rule reads typed as it knows them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from formda.errors import FormdaError, warn
from formda.files.columns import Converter, fractions_among
from formda.files.delimited import TextPage
from formda.files.footer import refuse_odd_ending
from formda.files.kinds import Kind, quotes_na, typist
from formda.files.options import Options
from formda.files.page import Lines, Page
from formda.files.reading import SHEETS, TEXT, check_size, opened, page_of, read_opened
from formda.files.table import Written, find_cases, typed_cases, with_names

CHUNK_CELLS = 2**19
_LAST_ROWS = 5_000  # among which a total's label must stand out


@dataclass(frozen=True)
class Chunk:
    """Some rows: as a rule reads them, with every column typed, and as they are written."""

    data: pd.DataFrame
    rows: pd.DataFrame | None = None
    written: Written | None = None


def read_chunks(
    path: str | os.PathLike[str], kinds: Mapping[str, Kind], type_all: bool, **given: Any
) -> Iterator[Chunk]:
    """Text and Parquet in chunks, and any other file as one. Text's rows go by their lines.

    With `type_all` every chunk has its `rows`. Only all of a text tells the types of the columns
    that the rule does not read, so it is one chunk then.
    """
    options = Options(**given)
    with opened(path, options, given) as (file, kind):
        if kind == ".parquet" and file.is_file():
            yield from _parquet_chunks(file)
        elif not kinds or kind not in TEXT + SHEETS:
            rows, written = read_opened(file, kind, options, keep_lines=True)
            yield Chunk(rows, rows, written)
        elif type_all or kind in SHEETS:
            check_size(file)
            yield _whole_chunk(page_of(file, kind, options), kinds, options)
        else:
            yield from _text_chunks(TextPage(file, options), kinds, options)
    warn(dict.fromkeys(options.notes))


class _Typing:
    """Types each chunk by the rule's kinds, and by what the first cases show of their numbers."""

    def __init__(self, first: Written, kinds: Mapping[str, Kind], options: Options) -> None:
        columns = first.columns(options)
        converter = Converter(columns, options, first.page)
        self.names, self.decimal = first.heading.columns, converter.decimal
        options.check_columns(pd.Index(self.names))
        self.typists = {
            j: typist(kinds[column.name], column, converter)
            for j, column in enumerate(columns)
            if column.name in kinds
        }
        labels = {j for j in self.typists if kinds[self.names[j]] is not float}
        self.fractions = fractions_among(columns, first.page.sep, labels)
        self._quoting = {
            j for j in labels if quotes_na(kinds[self.names[j]], columns[j], first.page)
        }

    def chunk(self, written: Written) -> Chunk:
        columns = dict(written.cells.items())
        columns |= {j: _without_bare_na(written, j) for j in self._quoting}
        columns |= {j: typed(columns[j]) for j, typed in self.typists.items()}
        data = pd.DataFrame(columns, copy=False).set_axis(self.names, axis=1).rename_axis("line")
        return Chunk(data, None, replace(written, decimal=self.decimal))


def _without_bare_na(written: Written, j: int) -> pd.Series[Any]:
    page, cells = written.page, written.cells[j]
    assert isinstance(page, TextPage)
    bare = [n for n, line in written.lines[cells == "NA"].items() if page.split(line)[j] == "NA"]
    return cells.mask(cells.index.isin(bare), "")


def _whole_chunk(page: Page, kinds: Mapping[str, Kind], options: Options) -> Chunk:
    """Its rows hold the very values that are scored, beside the other columns as read."""
    heading, runs = find_cases(page, options)
    rows, converter, written = typed_cases(Written.of(page, heading, pd.concat(runs)), options)
    options.notes += sorted(note for name, note in converter.notes.items() if name not in kinds)
    chunk = (typing := _Typing(written, kinds, options)).chunk(written)
    for j in typing.typists:
        rows[j] = chunk.data.iloc[:, j]
    return replace(chunk, rows=with_names(rows, heading))


def _text_chunks(page: TextPage, kinds: Mapping[str, Kind], options: Options) -> Iterator[Chunk]:
    heading, runs = find_cases(page, options)
    read, typing = partial(Written.of, page, heading), None
    for lines, is_last in _recut(runs, _rows_of(len(heading.names))):
        if typing is None:
            written = typed_cases(read(lines), options)[2] if is_last else read(lines)
            typing = _Typing(written, kinds, options)
        else:
            if is_last:
                settled = replace(options, decimal=typing.decimal)
                refuse_odd_ending(read(lines.iloc[-_LAST_ROWS:]).typed(settled)[0], options)
            written = read(lines, typing.fractions)
        yield typing.chunk(written)


def _rows_of(width: int) -> int:
    return max(CHUNK_CELLS // width, 100)


def _recut(runs: Iterator[Lines], n: int) -> Iterator[tuple[Lines, bool]]:
    """So many lines at a time, and whether they are the last, which take in those left over.

    BLAS rounds a row's last digit by its place in a chunk, which so depends on the row alone.
    """
    held: list[Lines] = []
    for run in runs:
        lines = pd.concat([*held, run])
        while len(lines) >= 2 * n:
            yield lines.iloc[:n], False
            lines = lines.iloc[n:]
        held = [lines]
    yield held[0], True


def _parquet_chunks(file: Path) -> Iterator[Chunk]:
    from pyarrow import parquet

    done = 0
    with parquet.ParquetFile(file, pre_buffer=False, buffer_size=2**16) as stored:
        for batch in stored.iter_batches(_rows_of(len(stored.schema_arrow))):
            # Arrow's own types do not depend on whether a chunk has gaps.
            data, rows = batch.to_pandas(), batch.to_pandas(types_mapper=pd.ArrowDtype)
            if isinstance(data.index, pd.RangeIndex):
                data.index = pd.RangeIndex(done, done + len(data))
            done += len(data)
            yield Chunk(data, rows)
    if not done:
        raise FormdaError("it has no rows of data.")
