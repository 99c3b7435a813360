"""Save a file's rows with more columns beside them, so that no text becomes a formula."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from formda.errors import FormdaError, import_extra, quote_all
from formda.files.chunks import Chunk
from formda.files.delimited import TextPage, joined
from formda.files.table import Written
from formda.numerics.threads import ahead

DELIMITED = (".csv", ".tsv")
ENDINGS = (*DELIMITED, ".xlsx", ".parquet")
EXCEL_ROWS = 2**20 - 1
_ROWS_AT_ONCE = 2**16

_FORMULA = r"^(?s:\s*[=+@-].*\S|[\t\r])"
_NUMBER_OR_DASHES = r"(?i)^ *(?:[+-]?(?:[$€£]?[\d.,' ]+(?:e[+-]?\d+)? *[%€]?|inf|infinity)|-+) *$"

Part = tuple[Chunk, pd.DataFrame]


def check_rows_path(path: str) -> str:
    """The ending of a file that rows can be saved in."""
    suffix = Path(path).suffix.lower()
    if suffix not in ENDINGS:
        raise FormdaError(f"Cannot save rows as {path!r}: end the name in {quote_all(ENDINGS)}.")
    return suffix


def save_rows(parts: Iterable[Part], file: Path, ending: str) -> None:
    """Write chunks, each with the columns to add to it, as CSV, TSV, Excel or Parquet."""
    if ending in DELIMITED:
        with file.open("wb") as content:
            content.writelines(_text(iter(parts), ending))
        return
    frames = (_frame(chunk, added, ending) for chunk, added in parts)
    (_save_workbook if ending == ".xlsx" else _save_parquet)(frames, file)


def _frame(chunk: Chunk, added: pd.DataFrame, ending: str) -> pd.DataFrame:
    """A sheet's own cells, or the rows as they were read. Row names are kept, row numbers not."""
    if ending != ".parquet" and chunk.written and not chunk.written.page.sep:
        rows = chunk.written.cells.set_axis(chunk.written.heading.headers, axis=1)
    else:
        rows = pd.DataFrame(chunk.rows)  # without its attrs
        if not isinstance(rows.index, pd.RangeIndex):
            names = [name or "" for name in rows.index.names]
            rows = rows.reset_index(names=names, allow_duplicates=True)
    added = added.set_axis(_free_names(added.columns, rows.columns), axis=1)
    return pd.concat([part.reset_index(drop=True) for part in (rows, added)], axis=1)


def _free_names(names: pd.Index, taken: Iterable[Any]) -> pd.Index:
    while names.isin(taken).any():
        names = "new_" + names
    return names


def _save_parquet(frames: Iterator[pd.DataFrame], file: Path) -> None:
    from pyarrow import parquet

    # With its metadata, pandas would read back Arrow's types.
    tables = (pa.Table.from_pandas(f, None, False).replace_schema_metadata() for f in frames)
    first = next(tables)
    with parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _save_workbook(frames: Iterator[pd.DataFrame], file: Path) -> None:
    import_extra("xlsxwriter", "excel", "Saving an Excel file")
    kept = []
    for frame in frames:
        kept.append(frame)
        if sum(map(len, kept)) > EXCEL_ROWS:
            raise FormdaError(f"An Excel sheet holds at most {EXCEL_ROWS:,} rows. Save as .csv.")
    columns = [_without_zone(column) for _, column in pd.concat(kept, ignore_index=True).items()]
    with file.open("wb") as content, pd.ExcelWriter(content, "xlsxwriter") as writer:
        writer.book.add_worksheet("Sheet1").add_write_handler(str, _write_text)
        pd.concat(columns, axis=1).to_excel(writer, index=False)


def _without_zone(column: pd.Series[Any]) -> pd.Series[Any]:
    """Excel has no time zones, so a time that has one is written as text."""
    if column.dtype.kind not in "MO":
        return column
    return column.map(lambda cell: cell.isoformat() if getattr(cell, "tzinfo", None) else cell)


def _write_text(sheet: Any, row: int, column: int, text: str, *look: Any) -> Any:
    return sheet.write_string(row, column, text, *look) if text else None


def _text(parts: Iterator[Part], ending: str) -> Iterator[Any]:
    """The file's bytes. Threads format some rows while the next are read and scored."""
    first, added = next(parts)
    dialect = _Dialect(first.written, ending)
    yield "\ufeff".encode()  # without which Excel does not read UTF-8
    yield from dialect.header(first, added)

    def pieces() -> Iterator[tuple[Written | None, pd.DataFrame]]:
        for chunk, columns in chain([(first, added)], parts):
            written = chunk.written if dialect.page else None
            frame = columns if written else _frame(chunk, columns, ending)
            for start in range(0, len(frame), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                yield written and written.part(rows), frame.iloc[rows]

    yield from chain.from_iterable(ahead(lambda piece: dialect.lines(*piece), pieces()))


class _Dialect:
    """That of the input if it is text, as far as the output's name allows."""

    def __init__(self, written: Written | None, ending: str) -> None:
        self.page, self.sep, self.decimal, self.newline = None, ",", ".", "\n"
        if written and isinstance(page := written.page, TextPage):
            self.page, self.decimal, self.newline = page, written.decimal, page.newline
            self.sep = page.sep if page.sep and not page.sep.isspace() else ","
        self.sep = "\t" if ending == ".tsv" else self.sep
        self._appends = self.page is not None and self.page.delimiter == self.sep

    def header(self, chunk: Chunk, added: pd.DataFrame) -> Any:
        """The line of names."""
        if not (self.page and chunk.written):
            return self.lines(None, pd.DataFrame([_frame(chunk, added, ".csv").columns.map(str)]))
        heading = chunk.written.heading
        names = pd.DataFrame([_free_names(added.columns, heading.headers)])
        if heading.line is None:
            return self.lines(None, pd.DataFrame([[*heading.headers, *names.iloc[0]]]))
        return self.lines(Written.of(self.page, heading, heading.line), names)

    def lines(self, written: Written | None, added: pd.DataFrame) -> Any:
        """Buffers with some rows: any lines of the input, and then these columns."""
        cells = [*([self._own(written)] if written else []), *self._cells(added)]
        cells[-1] = _join([cells[-1], _string(self.newline)], "")
        return [*map(joined, pa.chunked_array(_join(cells, self.sep)).chunks)]

    def _own(self, written: Written) -> Any:
        """The input's lines. Only another separator, or a formula, has them joined anew."""
        texts = [pa.array(cells) for _, cells in written.cells.items() if cells.dtype == "str"]
        anew = np.logical_or.reduce(
            [np.full(len(written.lines), not self._appends), *map(_are_formulas, texts)]
        )
        lines = pc.ascii_rtrim(pa.array(written.lines), "\r\n")
        if not anew.any():
            return lines
        cells = Written.of(written.page, written.heading, written.lines[anew]).cells
        return pc.replace_with_mask(lines, pa.array(anew), _join(self._cells(cells), self.sep))

    def _cells(self, frame: pd.DataFrame) -> list[Any]:
        return [
            self._numbers(column) if column.dtype.kind == "f" else self._words(column)
            for _, column in frame.items()
        ]

    def _numbers(self, column: pd.Series[Any]) -> Any:
        values = pa.array(column.to_numpy(na_value=np.nan), from_pandas=True)
        texts, size = values.cast(pa.large_string()), abs(column.to_numpy(float, na_value=np.nan))
        if (is_long := (size >= 1e9) & (size < 2**53)).any():  # SPSS holds an ID as a float
            whole = values.cast(pa.int64(), safe=False).cast(pa.large_string())
            texts = pc.if_else(is_long & (size == np.floor(size)), whole, texts)
        if self.decimal != ".":
            texts = pc.replace_substring(texts, ".", self.decimal)
        return self._quoted(texts) if self.decimal == self.sep else texts

    def _words(self, column: pd.Series[Any]) -> Any:
        codes, distinct = (column.astype("str") if column.dtype == object else column).factorize()
        texts = pa.array(pd.Series(distinct).astype("str"), pa.large_string())
        # A spreadsheet shows text that starts with an apostrophe as it is.
        texts = pc.if_else(_are_formulas(texts), _join([_string("'"), texts], ""), texts)
        return self._quoted(texts).take(pa.array(codes, mask=codes < 0))

    def _quoted(self, texts: Any) -> Any:
        needs = pc.match_substring_regex(texts, rf'["\r\n\x{{{ord(self.sep):x}}}]')
        inner, mark = pc.replace_substring(texts, '"', '""'), _string('"')
        return pc.if_else(needs, _join([mark, inner, mark], ""), texts)


def _are_formulas(texts: Any) -> Any:
    found = np.array(pc.match_substring_regex(texts, _FORMULA))
    if found.any():
        found[found] = ~np.asarray(pc.match_substring_regex(texts.filter(found), _NUMBER_OR_DASHES))
    return found


def _join(texts: list[Any], sep: str) -> Any:
    return pc.binary_join_element_wise(*texts, _string(sep), null_handling="replace")


def _string(text: str) -> Any:
    return pa.scalar(text, pa.large_string())
