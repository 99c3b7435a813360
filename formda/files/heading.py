"""Find a table's names under any title, and the rows of questions or units that go with them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, zip_longest
from typing import Any

import numpy as np

from formda.errors import FormdaError, printed
from formda.files import numbers
from formda.files.cells import MARKS
from formda.files.options import Options

HEAD_ROWS = 300
_JUDGED_COLUMNS = 200
_QUALTRICS_ID = re.compile(r"""{\s*["']ImportId["']""")
_UNIT = re.compile(r"[(\[].*[)\]]|.{1,5}")

Row = Sequence[Any]


@dataclass(frozen=True)
class Heading:
    """The names, blank where a column has none; the last line above the cases; labels by place."""

    names: list[str]
    end: int
    labels: dict[int, str] = field(default_factory=dict)


def is_comment(row: Row) -> bool:
    """Whether a row starts with # as a comment does, unlike #1, #N/A or a column named #."""
    first = str(row[0]).lstrip() if row else ""
    return bool(re.match("#+ |##+[^#]", first)) or (first.startswith("#") and len(row) == 1)


def _text(cell: Any) -> str:
    return " ".join(printed(cell).replace("\ufeff", "").split())


def _filled(row: Row) -> int:
    return sum(map(bool, row))


class _Columns:
    """What the columns hold in some rows, against which a row above them is judged."""

    def __init__(self, rows: Sequence[Row]) -> None:
        columns = zip_longest(*(row[:_JUDGED_COLUMNS] for row in rows), fillvalue="")
        filled = [[cell for cell in column if cell not in MARKS] for column in columns]
        self.cells = list(map(Counter, filled))
        self.numeric = {
            j
            for j, cells in enumerate(filled)
            if 2 * sum(map(numbers.is_number, cells[:30])) > len(cells[:30])
        }

    def split(self, row: Row) -> tuple[dict[int, str], dict[int, str]]:
        """A row's cells over columns of numbers, and those over columns of text."""
        cells = {j: c for j, c in enumerate(row[: len(self.cells)]) if c not in MARKS}
        return (
            {j: cell for j, cell in cells.items() if j in self.numeric},
            {j: cell for j, cell in cells.items() if j not in self.numeric and self.cells[j]},
        )

    def words(self, row: Row) -> list[str]:
        """The words that a row has over numbers, if none of its cells is like those of a case."""
        over_numbers, over_text = self.split(row)
        if any(numbers.is_number(cell.lstrip("<>≤≥=~")) for cell in over_numbers.values()):
            return []
        if any(cell in self.cells[j] for j, cell in (over_numbers | over_text).items()):
            return []
        return list(over_numbers.values())

    def are_headed_by(self, row: Row) -> bool:
        """Whether a row has words over most columns of numbers."""
        return 2 * len(self.words(row)) > len(self.numeric)

    def are_asked_by(self, row: Row) -> bool:
        """Whether a row has a phrase of its own over each of several columns of set answers."""
        answers = [j for j, cells in enumerate(self.cells) if 0 < 3 * len(cells) < cells.total()]
        own = [j < len(row) and " " in row[j] and row[j] not in self.cells[j] for j in answers]
        return len(own) > 1 and all(own)

    def fits(self, row: Row) -> bool:
        """Whether a row may be one more case."""
        over_numbers, over_text = self.split(row)
        known = [cell in self.cells[j] for j, cell in over_text.items()]
        if not over_numbers:
            return 2 * sum(known) > len(known)
        if not all(map(numbers.is_number, over_numbers.values())):
            return False
        return any(known) or not self._is_axis(over_numbers)

    def _is_axis(self, cells: dict[int, str]) -> bool:
        """Years and wavelengths make names: they run in order, evenly or far from the values."""
        steps = np.diff([_value(cell) for cell in cells.values()])
        if not ((steps > 0).all() or (steps < 0).all()):
            return False
        if steps.size > 1 and np.allclose(steps, steps[0], rtol=0.01):
            return sum(cell in self.cells[j] for j, cell in cells.items()) <= len(cells) / 10
        for j, cell in cells.items():
            values = [_value(c) for c in self.cells[j] if numbers.is_number(c)]
            if len(values) < 4 or abs(_value(cell) - np.median(values)) <= 10 * np.ptp(values):
                return False
        return True


def _value(cell: str) -> float:
    # Clipped, as inf - inf has no value.
    return float(np.clip(numbers.value(cell), -1e300, 1e300))


def find_heading(page: Mapping[int, Row], options: Options) -> Heading:
    """The heading among a page's first rows, which are given by their line numbers."""
    rows = {line: texts for line, row in page.items() if any(texts := list(map(_text, row)))}
    if not rows:
        raise FormdaError("it is empty.")
    if options.header == 0:
        return Heading([], 0)
    if options.header is not None and options.header not in rows:
        raise FormdaError(
            f"header is {options.header}, but that line is empty, skipped or not among the first "
            f"{HEAD_ROWS}."
        )
    table = {line: row for line, row in rows.items() if not is_comment(row)}
    at = options.header or _first_line(table or rows, page)
    names, lines = _uncommented(rows[at]), [line for line in table if line > at]
    below = [rows[line] for line in lines]
    if below[1:] and _QUALTRICS_ID.match(below[1][0]):
        return Heading(names, lines[1], dict(enumerate(below[0])))
    if below and _QUALTRICS_ID.match(below[0][0]):
        return Heading(names, lines[0])

    columns, above = _Columns(below), rows.get(at - 1, [])
    if options.header is None:
        # The names may look like a comment: numpy.savetxt's "# g x y", or "# of rooms".
        commented = is_comment(above) and len(above) == len(names) and ":" not in above[0]
        if columns.fits(names) and commented:
            return Heading(_uncommented(above), at - 1)
        if columns.fits(names) and (names[0] or not _is_matrix(names, below)):
            raise FormdaError(
                f"line {at} looks like data, not column names. Pass header=0 if there are none, "
                f"or header={at} if these are the names."
            )
        is_incomplete = _count_repeats(names) or _count_gaps(names, above)
        if is_incomplete and any(above[1:]) and not is_comment(above):
            return _merged(above, names, at)
    if len(below) < 2 or options.skips(at + 1):
        return Heading(names, at)
    return _with_second_row(names, at, lines[0], below, options)


def _first_line(rows: dict[int, list[str]], page: Mapping[int, Row]) -> int:
    """The first line that fills most of the table's width, or the names that follow a preamble."""
    usual = np.quantile([_filled(row) for row in rows.values()], 0.75, method="higher")
    lines = list(dropwhile(lambda line: _filled(rows[line]) <= usual / 2, rows))
    start = lines[0]
    for i, line in enumerate(lines[1 : min(20, len(lines) // 2 + 1)], 1):
        row, below = rows[line], [rows[later] for later in lines[i + 1 :]]
        # A preamble is narrower than the table, or is a few lines that an empty one sets off.
        is_wider = below and len(rows[start]) < len(row) == len(below[0])
        is_set_off = i <= 5 and line - 1 in page and line - 1 not in rows and (row[0] or i > 1)
        if (is_wider or is_set_off) and _Columns(below).are_headed_by(row):
            start = line
    return start


def _is_matrix(names: list[str], below: list[list[str]]) -> bool:
    """Whether an empty corner stands over row names, as it does where columns are numbered."""
    return all(row[0] for row in below) and len({row[0] for row in below}) == len(below)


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


def _with_second_row(
    names: list[str], at: int, line: int, below: list[list[str]], options: Options
) -> Heading:
    """The heading, with the next row if that is words over numbers: units, questions or names."""
    second, columns = below[0], _Columns(below[1:])
    words, (over_numbers, over_text) = columns.words(second), columns.split(second)
    gaps, may_refuse = _count_gaps(names[1:], second[1:]), options.skip is None
    # Units leave blank the columns that have none.
    is_units = bool(words) and not over_text and len(words) < sum(map(bool, columns.cells))
    if not is_units and not columns.are_headed_by(second):
        if may_refuse and gaps > 1 and not any(map(numbers.is_number, over_numbers.values())):
            raise _unclear(line, at, "has text under columns without a name")
        if may_refuse and not columns.numeric and columns.are_asked_by(second):
            raise _unclear(line, at, "has phrases that no case below repeats")
        return Heading(names, at)
    if may_refuse and below[2:] and _Columns(below[2:]).are_headed_by(below[1]):
        raise _unclear(line, at, "and the next have words over numbers")
    if gaps or 4 * _count_repeats(names) > len(names) or (over_text and second[0] and not names[0]):
        return _merged(names, second, line)
    groups = [j for j in over_text if 2 * len(columns.cells[j]) <= columns.cells[j].total()]
    is_unlike_cases = not over_text or len(set(words)) + len(groups) > 2
    # Questions are wordier than names. The reverse may be a title over the names.
    is_wordier = " ".join(second).count(" ") >= " ".join(names).count(" ")
    if is_units or (is_unlike_cases and is_wordier):
        options.notes.append(f"Line {line} was read as labels or units, not as a case.")
        labels = {j: cell for j, cell in enumerate(second[: len(names)]) if cell not in MARKS}
        if is_units or all(map(_UNIT.fullmatch, words)):
            labels = {j: f"{names[j]} ({_bare(cell)})" for j, cell in labels.items()}
        return Heading(names, line, labels)
    if may_refuse:
        raise _unclear(line, at, f"has words such as {words[0]!r} over numbers")
    return Heading(names, at)


def _unclear(line: int, at: int, cause: str) -> FormdaError:
    return FormdaError(
        f"line {line} {cause}. Pass header= if the names are not on line {at}, skip=[{line}] with "
        "any other lines that hold no case, or skip=[] if it is a case."
    )


def _bare(unit: str) -> str:
    return unit[1:-1] if unit[0] + unit[-1] in ("()", "[]") else unit
