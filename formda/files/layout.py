"""Find the table on a page: its header under any title, and its end above any footnotes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError, printed, quote_all
from formda.files import numbers
from formda.files.cells import Dialect

# How many rows are looked at to find the header and the kinds of column.
HEAD_ROWS = 300
MAX_FOOTNOTES = 10

_STATISTICS = frozenset(
    "total|totals|grand total|sum|mean|average|median|sd|итого|всего|среднее|σύνολο|összesen|átlag"
    "|合计|总计|平均|جمع|میانگین".split("|")
)

_REMARK = re.compile(r"[*#]+ |[^\W\d]+:( |$)")

Row = Sequence[Any]


def is_blank(cell: Any) -> bool:
    """Whether a cell holds nothing but spaces."""
    return not cell.strip().strip("\x1a") if isinstance(cell, str) else bool(pd.isna(cell))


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
    # After a short block and an empty line, words over numbers are the real names.
    for k, i in enumerate(body[:5]):
        if (
            not counts[i - 1]
            and counts[i] >= counts[at] - 1
            and len(body) > 2 * k + 1
            and _heads(rows[i], [rows[body[k + 1]]], dialect)
        ):
            at, body = i, body[k + 1 :]
            break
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
    names = [" ".join(printed(cell).replace("\ufeff", "").split()) for cell in header]
    return (names + [""] * width)[:width]


def count_footnotes(last_rows: Sequence[Row], dialect: Dialect) -> int:
    """How many of the last rows are no data: totals, remarks, and lone cells after an empty row."""
    filled = [_filled(row) for row in last_rows]
    firsts = [str(cells[0]).strip().casefold() if cells else "" for cells in filled]
    if max(map(len, filled), default=0) < 2:
        return 0
    end = len(filled)
    for i in reversed(range(1, len(filled))):
        first, lone = firsts[i], len(filled[i]) == 1
        is_statistic = first.rstrip(":") in _STATISTICS and firsts.count(first) == 1
        is_remark = _REMARK.match(first) and not _REMARK.match(firsts[0])
        if not first or (
            (is_statistic or is_remark)
            and (end == i + 1 or all(len(c) == 1 for c in filled[i + 1 : end]))
        ):
            end = i
        elif not lone:
            break
    if rows := [cells[0] for cells in filled[end:] if len(cells) > 1]:
        dialect.notes.append(
            f"The last rows, {quote_all(rows)}, were taken for totals or remarks and left out."
        )
    return len(filled) - end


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
