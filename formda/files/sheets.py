"""Excel and OpenDocument workbooks."""

import datetime
import zipfile
from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from formda.errors import FormdaError, import_extra, quote_all, suggestion
from formda.files import layout
from formda.files.cells import Dialect, convert
from formda.numerics.arrays import MAX_BYTES


def read_sheet(file: Path, dialect: Dialect, sheet: str | int | None) -> pd.DataFrame:
    """The table on the chosen sheet, or on the only one that has any."""
    calamine = import_extra("python_calamine", "excel", "A spreadsheet")
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise FormdaError("unpacked, it is over the limit of 4 GiB.")
    merges = file.suffix.lower() != ".ods"  # calamine does not report those of ODS
    with file.open("rb") as content, calamine.CalamineWorkbook.from_filelike(content) as book:
        load = partial(book.get_sheet_by_name, load_merged_cells=merges)
        found = _choose(book, load, sheet, calamine)
        rows = found.to_python(skip_empty_area=dialect.header is None)
    if not rows:
        raise FormdaError("it is empty.")
    at = layout.find_header(rows[: layout.HEAD_ROWS], dialect)
    _fill_down(
        rows,
        found.merged_cell_ranges if merges else (),
        found.start if dialect.header is None else (0, 0),
        at,
    )
    body = rows[at + 1 :]
    body = body[: len(body) - layout.count_footnotes(body[-2 * layout.MAX_FOOTNOTES :], dialect)]
    width = len(rows[0])
    names = layout.column_names(rows[at], width) if at >= 0 else [f"V{j + 1}" for j in range(width)]
    columns = {
        j: pd.Series(list(map(_plain, cells)), dtype=object)
        for j, cells in enumerate(zip_longest(*body, fillvalue=""))
    }
    return layout.assemble(convert(columns, names, dialect), names) if body else pd.DataFrame()


def _fill_down(rows: list[list[Any]], merged: Any, origin: tuple[int, int], header: int) -> None:
    """A cell that is merged down over cases, as a group's name often is, belongs to each."""
    for (top, left), (bottom, _) in merged:
        first, column = top - origin[0], left - origin[1]
        if first > header and 0 <= column < len(rows[0]):
            for row in rows[first + 1 : bottom - origin[0] + 1]:
                row[column] = rows[first][column]


def _choose(book: Any, load: Callable[[str], Any], sheet: str | int | None, calamine: Any) -> Any:
    names = book.sheet_names
    if sheet is None:
        shown = [
            s.name
            for s in book.sheets_metadata
            if s.visible == calamine.SheetVisibleEnum.Visible
            and s.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        filled = [found for found in map(load, shown) if found.height]
        if len(filled) > 1:
            raise FormdaError(
                f"it has several sheets, {quote_all((s.name for s in filled), 12)}. Choose one "
                "with sheet=."
            )
        if not filled:
            raise FormdaError("it is empty.")
        return filled[0]
    if str(sheet) in names and not isinstance(sheet, int):
        return load(str(sheet))
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return load(names[int(sheet) - 1])
    raise FormdaError(f"it has no sheet {sheet!r} (numbers start at 1). {suggestion(sheet, names)}")


def _plain(cell: Any) -> Any:
    """Spreadsheets hold every number as a float, and dates with or without a time."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return (
        pd.Timestamp(cell)
        if isinstance(cell, datetime.date)
        else str(cell)
        if isinstance(cell, bool)
        else cell
    )
