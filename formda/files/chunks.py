"""A file's rows a chunk at a time, with the columns that a rule reads typed as it knows them."""

from __future__ import annotations

import math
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
from formda.files.kinds import Kind, typist
from formda.files.options import Options
from formda.files.page import Lines
from formda.files.reading import TEXT, naming, opened, read_written
from formda.files.table import Written, find_cases, typed_cases

CHUNK_CELLS = 2**19
_LAST_ROWS = 5_000  # among which a total's label must stand out


@dataclass(frozen=True)
class Chunk:
    """Some rows: as a rule reads them, as `read` would give them, and as they are written."""

    data: pd.DataFrame
    rows: pd.DataFrame | None = None
    written: Written | None = None


def read_chunks(
    path: str | os.PathLike[str], kinds: Mapping[str, Kind], as_read: bool, **given: Any
) -> Iterator[Chunk]:
    """Text and Parquet in chunks, and any other file as one. Text's rows go by their lines.

    With `as_read` every chunk has its `rows`. Only all of a text tells their types, so it is one
    chunk then.
    """
    options, is_streamed = Options(**given), False
    with opened(path, given, options, math.inf) as (file, kind):
        if is_streamed := kind in TEXT and not as_read:
            yield from _text_chunks(TextPage(file, options), kinds, options)
        elif is_streamed := kind == ".parquet" and file.is_file():
            yield from _parquet_chunks(file)
    if is_streamed:
        warn(dict.fromkeys(options.notes))
        return
    rows, written = read_written(path, True, **given)
    if written is None or not kinds:
        yield Chunk(rows, rows, written)
        return
    with naming(path, given):
        cells = Written.of(written.page, written.heading, written.lines)  # with no floats
        yield Chunk(_Typing(cells, kinds, options).data(cells), rows, written)


class _Typing:
    """Types each chunk by the rule's kinds, and by what the first cases show of their numbers."""

    def __init__(self, first: Written, kinds: Mapping[str, Kind], options: Options) -> None:
        columns = first.columns(options)
        converter = Converter(columns, options, first.page)
        self.names, self.decimal = first.heading.columns, converter.decimal
        self._typists = {
            j: typist(kinds[column.name], column, converter)
            for j, column in enumerate(columns)
            if column.name in kinds
        }
        labels = {j for j in self._typists if kinds[self.names[j]] is not float}
        self.fractions = fractions_among(columns, first.page.sep, labels)

    def data(self, written: Written) -> pd.DataFrame:
        columns = dict(written.cells.items())
        columns |= {j: typed(columns[j]) for j, typed in self._typists.items()}
        return pd.DataFrame(columns, copy=False).set_axis(self.names, axis=1).rename_axis("line")


def _text_chunks(page: TextPage, kinds: Mapping[str, Kind], options: Options) -> Iterator[Chunk]:
    heading, runs = find_cases(page, options)
    options.check_columns(pd.Index(heading.columns))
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
        yield Chunk(typing.data(written), None, replace(written, decimal=typing.decimal))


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
