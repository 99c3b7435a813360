"""Excel and OpenDocument workbooks."""

import datetime
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from formda.errors import FormdaError, import_extra, quote_all, suggestion
from formda.files.cells import Conventions, convert
from formda.files.footer import FOOT_ROWS, count_footnotes
from formda.files.heading import HEAD_ROWS, find_heading
from formda.files.options import Options
from formda.files.packing import PASSWORD
from formda.files.table import Table, assemble, column_names
from formda.numerics.arrays import MAX_BYTES

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

# The top left and bottom right cells, each as a row and a column from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]


@dataclass(frozen=True)
class SheetTable:
    """A sheet's table, with the rows that it came from."""

    table: Table
    rows: list[list[Any]]

    def cells(self) -> pd.DataFrame:
        """The table's cells, each of its own type, with any row names as a first column."""
        rows = self.rows[: len(self.table.data)]
        kept = [[_whole(row[j]) for j in self.table.places] for row in rows]
        return pd.DataFrame(kept, columns=self.table.headings, dtype=object)


def read_sheet(file: Path, options: Options) -> SheetTable:
    """The table on the chosen sheet, or on the only one that has any."""
    rows, (top, left), merges = _load(file, options.sheet)
    page = {line: row for line, row in enumerate(rows, top + 1) if not options.skips(line)}
    heading = find_heading(dict(islice(page.items(), HEAD_ROWS)), options)
    # A cell that is merged down over cases, as a group's name often is, belongs to each.
    for (first, column), (last, _) in merges:
        if first >= max(heading.end, top) and first - top < len(rows) and column >= left:
            for row in rows[first - top + 1 : last - top + 1]:
                at = slice(column - left, column - left + 1)
                row[at] = rows[first - top][at]
    lines = [line for line in page if line > heading.end]
    lines = lines[: len(lines) - count_footnotes([page[line] for line in lines[-FOOT_ROWS:]])]
    lines = [line for line in lines if any(str(cell).strip() for cell in page[line])]
    if not lines:
        raise FormdaError("it has no rows of data.")
    body = [page[line] for line in lines]
    columns = [pd.Series(list(map(_plain, c)), dtype=object) for c in zip(*body, strict=True)]

    def load(n: int | None) -> tuple[dict[int, Any], Conventions]:
        conventions, names = Conventions(options), column_names(heading, len(columns))
        return convert({j: c[:n] for j, c in enumerate(columns)}, names, conventions), conventions

    return SheetTable(assemble(load, heading, lines, options), body)


def _load(file: Path, sheet: str | int | None) -> tuple[list[Any], tuple[int, int], list[Merge]]:
    """A sheet's rows, the place of their first cell, and its merged cells."""
    calamine, ods = import_extra("python_calamine", "excel", "A spreadsheet"), False
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise FormdaError("unpacked, it is over the limit of 4 GiB.")
            ods = "content.xml" in archive.namelist()
            if ods and b"encryption-data" in archive.read("META-INF/manifest.xml"):
                raise FormdaError(PASSWORD)
    with _open(file, calamine) as book:
        load = partial(book.get_sheet_by_name, load_merged_cells=not ods)
        found = _choose(book, load, sheet, calamine)
    merges = list(_ods_merges(file, found.name)) if ods else found.merged_cell_ranges
    return found.to_python(), found.start or (0, 0), merges


def _open(file: Path, calamine: Any) -> Any:
    """By its ending, which alone reveals a password; or by its content, if the ending is wrong."""
    try:
        return calamine.CalamineWorkbook.from_path(file)
    except calamine.PasswordError as error:
        raise FormdaError(PASSWORD) from error
    except (calamine.CalamineError, OSError):
        with file.open("rb") as content:
            return calamine.CalamineWorkbook.from_filelike(content)


def _ods_merges(file: Path, sheet: str) -> Iterator[Merge]:
    """The cells that span rows, which calamine does not report for ODS."""
    with zipfile.ZipFile(file) as archive:
        content = archive.read("content.xml")
    if b"number-rows-spanned" not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{_ODS}table")
    i = 0
    for row in next(t for t in tables if t.get(f"{_ODS}name") == sheet).iter(f"{_ODS}table-row"):
        j = 0
        for cell in row:
            if (span := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                yield (i, j), (i + span - 1, j)
            j += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        i += int(row.get(f"{_ODS}number-rows-repeated", 1))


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
    """A number, a time stamp or text: spreadsheets hold dates with or without a time."""
    if isinstance(cell, datetime.date):
        return pd.Timestamp(cell)
    return str(cell) if isinstance(cell, bool) else _whole(cell)


def _whole(cell: Any) -> Any:
    """Spreadsheets hold every number as a float."""
    exact = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return int(cell) if exact else cell
