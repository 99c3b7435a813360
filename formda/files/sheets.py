"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from formda.errors import FormdaError, import_extra, quote_all, suggestion
from formda.files.options import Options
from formda.files.packing import PASSWORD
from formda.files.page import Fractions, Lines, Row, is_comment, is_empty
from formda.numerics.arrays import MAX_BYTES

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

# The top left and bottom right cells, each as a row and a column from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]


class SheetPage:
    """The rows of the chosen sheet, or of the only one that has any."""

    sep: str | None = None

    def __init__(self, file: Path, options: Options) -> None:
        rows, (top, self._left), self._merges = _load(file, options.sheet)
        lines = {line: row for line, row in enumerate(rows, top + 1) if not is_empty(row)}
        self._lines = pd.Series(lines, dtype=object)
        self.comments = {n for n, row in lines.items() if is_comment(row)}

    def blocks(self) -> Iterator[Lines]:
        """The rows that hold anything, all at once."""
        yield self._lines

    def rows(self, lines: Lines) -> list[Row]:
        """The cells of a few lines."""
        return lines.tolist()

    def cells(
        self, lines: Lines, width: int, fractions: Fractions | None = None
    ) -> tuple[Lines, pd.DataFrame]:
        """The lines and their cells. One that is merged down belongs to each row."""
        cells = np.array([list(map(_whole, row)) for row in lines], dtype=object)
        for (first, column), (last, _) in self._merges:
            if first + 1 in self._lines.index and 0 <= (j := column - self._left) < width:
                rows = lines.index.slice_indexer(first + 1, last + 1)
                cells[rows, j] = _whole(self._lines[first + 1][j])
        return lines, pd.DataFrame(cells, lines.index, dtype=object)

    def is_quoted(self, text: str) -> bool:
        """Never: a sheet has no quotation marks."""
        return False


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


def _whole(cell: Any) -> Any:
    """Spreadsheets hold every number as a float."""
    exact = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return int(cell) if exact else cell
