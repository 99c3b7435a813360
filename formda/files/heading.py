"""Find a table's names under any title, and the rows of questions or units that go with them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from itertools import dropwhile, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError, printed
from formda.files.cells import is_mark, tidied
from formda.files.likeness import Likeness
from formda.files.options import Options
from formda.files.page import Lines, Page, is_comment, spread

# The heading is looked for among these, and judged against them and a spread of later lines.
TOP_LINES = 100
_PREAMBLE_LINES = 20
_BRACKETED = re.compile(r"[({\[].*[^\W\d].*[)}\]]")
_UNIT = re.compile(r"[(\[].*[)\]]|.{1,5}")

Rows = dict[int, list[str]]


@dataclass(frozen=True)
class Heading:
    """Each column's name, or a blank; the last line above the cases; labels by place."""

    names: list[str]
    end: int
    labels: dict[int, str] = field(default_factory=dict)
    line: Lines | None = None  # that of the names, if it has them as they are

    @property
    def headers(self) -> list[str]:
        """The names to write over the cells."""
        return self.names if any(self.names) else self.columns

    @property
    def columns(self) -> list[str]:
        """A name for each column; V3 for a third that has none."""
        spare = (f"V{j + 1}" for j in range(len(self.names)))
        pairs = zip(self.names, spare, strict=True)
        return [name or (f"{v}_" if v in self.names else v) for name, v in pairs]


def find_heading(page: Page, lines: Lines, options: Options) -> Heading:
    """The heading on the line that the user names, or else the first that spans the table."""
    # Comments are no measure of the table, and may be many.
    lines, end = lines.loc[options.header or 0 :], TOP_LINES + len(page.comments)
    lines = pd.concat([lines.iloc[:end], (rest := lines.iloc[end:]).iloc[spread(len(rest))]])
    texts = ([_text(cell) for cell in row] for row in page.rows(lines))
    rows = {line: row for line, row in zip(lines.index.tolist(), texts, strict=True) if any(row)}
    if options.header and options.header not in rows:
        raise FormdaError(f"header is {options.header}, but that line is empty or skipped.")
    if not rows:
        raise FormdaError("it is empty.")
    table = {line: row for line, row in rows.items() if not is_comment(row)} or rows
    if options.header == 0:
        start = min(rows.keys() - page.comments, default=1)
        return Heading([""] * max(map(len, table.values())), start - 1)
    at = options.header or _first_line(table, rows, options)
    below = {line: row for line, row in table.items() if line > at}
    heading = Heading(_uncommented(rows[at]), at)
    above = None if options.header else _with_row_above(heading, rows.get(at - 1, []), below)
    heading = above or _with_rows_below(heading, below, options)
    # With commas, an extra cell may come of a decimal comma.
    cases = [row for line, row in table.items() if line > heading.end]
    if page.sep != "," and _has_unheaded_row_names(heading, cases):
        return Heading(["", *heading.names], heading.end)
    return replace(heading, line=lines.loc[[at]]) if heading.names == rows[at] else heading


def _text(cell: Any) -> str:
    return " ".join(tidied(printed(cell)).split())


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _first_line(table: Rows, rows: Rows, options: Options) -> int:
    """The first line that fills most of the table's width, or the names that follow a preamble."""
    usual = np.quantile([_filled(row) for row in table.values()], 0.75, method="higher")
    lines = list(dropwhile(lambda line: _filled(table[line]) <= usual / 2, table))
    start = lines[0]
    for i, line in enumerate(lines[1 : min(_PREAMBLE_LINES, len(lines) // 2 + 1)], 1):
        row, below = table[line], [table[later] for later in lines[i + 1 :]]
        # A preamble is narrower than the table, or is a few lines that an empty one sets off.
        is_wider = below and len(table[start]) < len(row) == len(below[0])
        follows_gap = line - 1 not in rows and line - 1 not in (options.skip or ())
        is_set_off = i <= 5 and follows_gap and (row[0] or i > 1)
        if (is_wider or is_set_off) and Likeness(row, below).is_heading:
            start = line
    return start


def _with_row_above(heading: Heading, above: list[str], below: Rows) -> Heading | None:
    """The names of a comment, if this row is a case; or those that the row above completes."""
    names, at, cases = heading.names, heading.end, list(below.values())
    if Likeness(names, cases).is_case:
        # As in numpy.savetxt's "# g x y", or "# of rooms".
        if is_comment(above) and len(above) == len(names) and ":" not in above[0]:
            return Heading(_uncommented(above), at - 1)
        # An empty corner stands over row names, where columns are numbered.
        if names[0] or not _has_row_names(cases):
            raise FormdaError(
                f"line {at} looks like data, not column names. Pass header=0 if there are none, "
                f"or header={at} if these are the names."
            )
    is_incomplete = _count_repeats(names) or _count_gaps(names, above)
    if is_incomplete and any(above[1:]) and not is_comment(above):
        return _merged(above, names, at)
    return None


def _with_rows_below(heading: Heading, below: Rows, options: Options) -> Heading:
    """The heading, with the next rows if they are words over numbers: units, questions or names."""
    names, at, lines, rows = heading.names, heading.end, list(below), list(below.values())
    if len(rows) < 2:
        return heading
    # A row with a remark in brackets for every column, as no case has, closes the heading.
    remarks = [all(map(_BRACKETED.fullmatch, row)) and len(row) > 1 for row in rows]
    if sum(remarks) == 1 and any(remarks[:2]) and Likeness(rows[0], rows[2:]).is_foreign:
        labels = dict(enumerate(rows[0])) if remarks[1] else _units(names, rows[0])
        return Heading(names, lines[remarks.index(True)], labels)
    if at + 1 in (options.skip or ()):
        return heading
    line, row, second = lines[0], rows[0], Likeness(rows[0], rows[1:])
    gaps = _count_gaps(names[1:], row[1:])

    def unclear(cause: str) -> Heading:
        if options.skip is not None:
            return heading
        raise FormdaError(
            f"line {line} {cause}. Pass header= if the names are not on line {at}, skip=[{line}] "
            "with any other lines that hold no case, or skip=[] if it is a case."
        )

    if not second.is_units and not second.is_heading:
        if gaps > 1 and not second.has_numbers:
            return unclear("has text under columns without a name")
        return unclear("has phrases that no case below repeats") if second.is_questions else heading
    if options.skip is None and Likeness(rows[1], rows[2:]).is_heading:
        return unclear("and the next have words over numbers")
    if gaps or 4 * _count_repeats(names) > len(names) or (row[0] and not names[0]):
        return _merged(names, row, line)
    # Questions are wordier than names. The reverse may be a title over the names.
    is_wordier = " ".join(row).count(" ") >= " ".join(names).count(" ")
    if not second.is_units and not (second.is_no_case and is_wordier):
        return unclear(f"has words such as {second.words[0]!r} over numbers")
    options.notes.append(f"Line {line} was read as labels or units, not as a case.")
    if second.is_units or all(map(_UNIT.fullmatch, second.words)):
        return Heading(names, line, _units(names, row))
    return Heading(names, line, {j: cell for j, cell in enumerate(row) if not is_mark(cell)})


def _units(names: list[str], row: list[str]) -> dict[int, str]:
    bare = (cell[1:-1] if cell[:1] + cell[-1:] in ("()", "[]") else cell for cell in row)
    pairs = enumerate(zip(names, bare, strict=False))
    return {j: f"{name} ({unit})" for j, (name, unit) in pairs if not is_mark(unit)}


def _has_row_names(cases: list[list[str]]) -> bool:
    return len({row[0] for row in cases} - {""}) == len(cases)


def _has_unheaded_row_names(heading: Heading, cases: list[list[str]]) -> bool:
    """R's write.table gives each case one cell more than there are names."""
    is_one_wider = all(len(row) == len(heading.names) + 1 for row in cases)
    return is_one_wider and any(row[-1] for row in cases) and _has_row_names(cases)


def _uncommented(names: list[str]) -> list[str]:
    return [re.sub(r"^#+ (?=\S+$)", "", names[0]), *names[1:]]


def _count_repeats(names: list[str]) -> int:
    return _filled(names) - len(set(names) - {""})


def _count_gaps(names: list[str], other: list[str]) -> int:
    """How many cells another row has where there is no name."""
    return sum(bool(cell) and not name for name, cell in zip(names, other, strict=False))


def _merged(upper: list[str], lower: list[str], end: int) -> Heading:
    """Names from two rows, where an upper cell spans the blank ones to its right."""
    own, full, span = [], [], ""
    for top, bottom in zip_longest(upper, lower, fillvalue=""):
        span = top or (span if bottom else "")
        own.append(bottom or top)
        full.append(f"{span} {bottom}".strip())
    return Heading(full, end) if _count_repeats(own) else Heading(own, end, dict(enumerate(full)))
