"""Excel: a sheet for each table, with numbers at full precision and text that stays text."""

import math
import re
from functools import cache
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import Any

from formda.errors import import_extra
from formda.report.blocks import Document, Facts, Heading, Image, Notes
from formda.report.formats import one_line
from formda.report.grid import Cell, Grid
from formda.report.prose import titled

MAX_NAME = 31


def files(document: Document, path: Path) -> dict[Path, bytes]:
    """An .xlsx file."""
    buffer = BytesIO()
    book = import_extra("xlsxwriter", "excel", "Saving an Excel file").Workbook(
        buffer, {"in_memory": True}
    )
    look = cache(lambda **properties: book.add_format(properties))
    taken = {"history"}  # Excel keeps this name for itself
    starts = [i for i, b in enumerate(document) if isinstance(b, Heading) and b.level == 1]
    for start, stop in pairwise([0, *starts, len(document)]):
        part = document[start:stop]
        if rows := [row for block in part for row in _words(block)]:
            _front(book.add_worksheet(_sheet_name("Summary", taken)), rows, look)
        for grid in (block for block in part if isinstance(block, Grid)):
            _table(book.add_worksheet(_sheet_name(grid.title, taken)), grid, look)
    book.close()
    return {path: buffer.getvalue()}


def _sheet_name(title: str, taken: set[str]) -> str:
    name = base = re.sub(r"[][:*?/\\]", " ", title)[:MAX_NAME].strip("' ") or "Table"
    copy = 1
    while name.lower() in taken:
        copy += 1
        name = f"{base[: MAX_NAME - 5]} {copy}"
    taken.add(name.lower())
    return name


def _words(block: object) -> list[tuple[str, str]]:
    """What is not a table, as rows of a name and a text."""
    match block:
        case Heading(text):
            return [(text, ""), ("", "")]
        case Facts(items):
            return list(items)
        case Image(caption, _, label):
            return [("", f"[{titled(label, caption)}]")]
        case Notes(notes):
            return [("Note", one_line(note)) for note in notes]
    return [("", block)] if isinstance(block, str) else []


def _front(sheet: Any, rows: list[tuple[str, str]], look: Any) -> None:
    sheet.set_column(0, 0, 20)
    sheet.set_column(1, 1, 100)
    for i, (name, text) in enumerate(rows):
        _text(sheet, i, 0, name, look(valign="top", bold=not text))
        if text:
            sheet.write_string(i, 1, text, look(text_wrap=True, valign="top"))


def _table(sheet: Any, grid: Grid, look: Any) -> None:
    k, head = len(grid.stub_headings), 1 + bool(grid.spans)
    sheet.write_string(0, 0, titled(grid.label, grid.title), look(bold=True))
    for j, width in enumerate(grid.widths(tight=False)):
        sheet.set_column(j, j, width + 3)
    spanners = ("",) * k + grid.spanners
    aligns = ["left"] * k + ["right" if numeric else "left" for numeric in grid.numeric]
    for j, heading in enumerate((*grid.stub_headings, *grid.headings)):
        if grid.spans:
            spanner = spanners[j] if spanners[j] != spanners[j - 1] else ""
            _text(
                sheet, 1, j, spanner, look(top=1, align="center_across" if spanners[j] else "left")
            )
        _text(sheet, head, j, heading, look(top=int(head == 1), bottom=1, align=aligns[j]))
    for i, (stub, cells) in enumerate(grid.rows, head + 1):
        rule = int(i == head + len(grid.stubs))
        for j, text in enumerate(stub):
            _text(sheet, i, j, text, look(bottom=rule))
        for j, cell in enumerate(cells, k):
            if cell.value is None or not math.isfinite(cell.value):
                _text(sheet, i, j, cell.text, look(bottom=rule))
            else:
                sheet.write_number(i, j, cell.value, look(bottom=rule, num_format=_pattern(cell)))
    for i, note in enumerate(grid.notes, head + len(grid.stubs) + 1):
        sheet.write_string(i, 0, note, look(italic=True))


def _text(sheet: Any, row: int, column: int, text: str, look: Any) -> None:
    (sheet.write_string if text else sheet.write_blank)(row, column, text, look)


def _pattern(cell: Cell) -> str:
    """The number format that shows a value as the other formats print it."""
    if cell.form == "p":
        return '[<0.001]"<.001";#.000'
    if cell.form == "whole":
        return "0"
    if "e" in cell.text:
        return "0.00E+00"
    return (
        "#,##0"
        + re.sub(r"\d", "0", cell.halves[1].removesuffix(cell.mark))
        + "\\*" * len(cell.mark)
    )
