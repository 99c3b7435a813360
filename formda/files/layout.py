"""Find the table on a page: its header under any title, and its end above any footnotes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.files import numbers
from formda.files.cells import Dialect

# How many rows are looked at to find the header and the kinds of column.
HEAD_ROWS = 300
MAX_FOOTNOTES = 10

_TOTALS = {
    "total",
    "totals",
    "grand total",
    "sum",
    "итого",
    "всего",
    "σύνολο",
    "összesen",
    "合计",
    "总计",
    "جمع",
}

Row = Sequence[Any]


def is_blank(cell: Any) -> bool:
    """Whether a cell holds nothing but spaces."""
    return not cell.strip() if isinstance(cell, str) else bool(pd.isna(cell))


def _filled(row: Row) -> list[Any]:
    return [cell for cell in row if not is_blank(cell)]


def _is_number(cell: Any) -> bool:
    return bool(numbers.decimals_for(cell.strip())) if isinstance(cell, str) else True


def find_header(rows: Sequence[Row], dialect: Dialect) -> int:
    """The position of the row of column names, or −1 if the user says that there is none."""
    if dialect.header is not None:
        if dialect.header > len(rows):
            raise FormdaError(
                f"header is {dialect.header}, but the names must be in the first {len(rows)} lines."
            )
        return dialect.header - 1
    counts = [len(_filled(row)) for row in rows]
    if not any(counts):
        raise FormdaError("it is empty.")
    usual = np.quantile([count for count in counts if count], 0.75, method="higher")
    at = next(i for i, count in enumerate(counts) if count > usual / 2)
    body = [i for i in range(at + 1, len(rows)) if counts[i]]
    # Words in more cells than the line above has, over numbers, are the real names.
    while (
        len(body) > 1
        and counts[body[0]] > counts[at]
        and _heads(rows[body[0]], [rows[i] for i in body[1:]], dialect)
    ):
        at = body.pop(0)
    below, names = [rows[i] for i in body], rows[at]
    columns = [{row[j] for row in below if j < len(row)} for j in range(len(names))]
    like_data = [
        _is_number(c) or c in column
        for c, column in zip(names, columns, strict=True)
        if not is_blank(c)
    ]
    if below and all(like_data) and any(map(_is_number, _filled(names))):
        raise FormdaError(
            f"line {at + 1} looks like data, not column names. Pass header=0 if there are none, or "
            f"header={at + 1} if these are the names."
        )
    return at


def _heads(row: Row, below: Sequence[Row], dialect: Dialect) -> bool:
    """Whether a row is all words, and stands over some number."""
    if any(_is_number(cell) or cell.strip() in dialect.marks for cell in _filled(row)):
        return False
    return any(
        _is_number(b)
        for a, b in zip(row, below[0], strict=False)
        if not is_blank(a) and not is_blank(b)
    )


def column_names(header: Row, width: int) -> list[str]:
    """The names, trimmed and on one line; blank where a column has none."""
    cells = [f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in header]
    names = [" ".join(cell.replace("\ufeff", "").split()) for cell in cells]
    return (names + [""] * width)[:width]


def count_footnotes(last_rows: Sequence[Row], dialect: Dialect) -> int:
    """How many of the last rows are no data: lone cells after an empty row, or a row of totals."""
    filled, end = [_filled(row) for row in last_rows], len(last_rows)
    if max(map(len, filled), default=0) > 1:
        start = max(i for i, cells in enumerate(filled) if len(cells) > 1) + 1
        remarks = (i for i in range(start, end) if not filled[i] or _is_remark(filled[i][0]))
        end = next(remarks, end)
    firsts = [str(cells[0]).strip().rstrip(":").casefold() for cells in filled[:end] if cells]
    if firsts and filled[end - 1] and firsts[-1] in _TOTALS and firsts.count(firsts[-1]) == 1:
        dialect.notes.append(
            f"The last row, {filled[end - 1][0]!r}, was taken for totals and left out."
        )
        end -= 1
    return len(last_rows) - end


def _is_remark(cell: Any) -> bool:
    return isinstance(cell, str) and (":" in cell or cell[:1] in "*#" or len(cell.split()) > 3)


def assemble(columns: dict[int, Any], names: list[str]) -> pd.DataFrame:
    """The frame, less empty rows and unnamed empty columns; unnamed row names are its index."""
    data = pd.DataFrame(dict(sorted(columns.items())), copy=False)
    if (
        all(column.hasnans for _, column in data.items())
        and (blank := data.isna().all(axis=1)).any()
    ):
        data = data[~blank].reset_index(drop=True)
        # Without the empty rows, a column may be one of whole numbers or truths again.
        for j, column in data.items():
            if not column.hasnans and (
                column.dtype == "boolean" or (column.dtype.kind == "f" and not (column % 1).any())
            ):
                data[j] = column.astype(bool if column.dtype == "boolean" else int)
    kept = [j for j in sorted(columns) if names[j] or data[j].notna().any()]
    if (
        len(kept) > 1
        and not names[kept[0]]
        and all(names[j] for j in kept[1:])
        and data[kept[0]].is_unique
    ):
        data = data.set_index(kept.pop(0)).rename_axis(None)
    data = data if len(kept) == data.shape[1] else data[kept]
    return data.set_axis([names[j] or f"V{j + 1}" for j in kept], axis=1)
