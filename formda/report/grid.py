"""A table reduced to text, and the layout that paged formats share."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import wcwidth
from wcwidth import width

from formda.report.formats import Format, is_number, show, show_alike
from formda.report.prose import Label, Text, say

CONTINUED = " (continued)"
GAP = 2
# Longer labels and text cells wrap.
LABEL_WIDTH = 36
TEXT_WIDTH = 44
NARROW_LABELS = 18

Measure = Callable[[str], float]

_SOFT = " \u200b"
_WHOLE_PART = re.compile(r"[-−<>(\d,]*")

# In a roman typeface, as shares of a digit's width. Other letters are about as wide as a digit.
_SET_WIDTHS = {
    **dict.fromkeys(" \u00a0.,:;'ijlt/", 0.55),
    **dict.fromkeys("()[]-frsI²", 0.75),
    **dict.fromkeys("ABCDEFGHKLNOPQRSTUVXYZw−<>=≥≤×", 1.45),
    **dict.fromkeys("%mM", 1.7),
    **dict.fromkeys("W\u2003", 2.0),
}


def set_width(text: str) -> float:
    """About how many digits wide a text is in type."""
    return sum(_SET_WIDTHS.get(character) or width(character) for character in text)


class Cell(NamedTuple):
    """What is printed, and the number behind it if there is one."""

    text: str
    value: float | None
    form: Format
    mark: str = ""  # with which the text ends

    @property
    def halves(self) -> tuple[str, str]:
        """The text before the decimal point, and from it on."""
        match = _WHOLE_PART.match(self.text)
        cut = match.end() if match and match.end() and self.value is not None else 0
        if self.value is None or not (cut or self.text.startswith(".")):
            cut = len(self.text)
        return self.text[:cut], self.text[cut:]


def cells_of(values: Sequence[object], forms: Sequence[Format]) -> tuple[Cell, ...]:
    """A column of values, each in its format."""
    texts = map(show, values, forms)
    return tuple(
        Cell(text, float(value) if text and is_number(value) else None, form)  # type: ignore[arg-type]
        for text, value, form in zip(texts, values, forms, strict=True)
    )


@dataclass(frozen=True)
class Grid:
    """Row labels (stubs) on the left, then columns with a heading and perhaps a spanner."""

    title: str
    stub_headings: tuple[str, ...]
    spanners: tuple[str, ...]
    headings: tuple[str, ...]
    stubs: tuple[tuple[str, ...], ...]
    columns: tuple[tuple[Cell, ...], ...]
    notes: tuple[str, ...]
    bracketed: tuple[int, ...] = ()  # columns that stand in brackets after the one before
    identity: int = field(default=0, compare=False, repr=False)
    label: Label | None = None

    def rounded(self, digits: int | None) -> Grid:
        """With one number of decimals for each format in a column."""
        return replace(self, columns=tuple(_rounded(column, digits) for column in self.columns))

    def with_minus_signs(self) -> Grid:
        """In place of hyphens, in the numbers only."""
        columns = (
            tuple(
                c if c.value is None else c._replace(text=c.text.replace("-", "−")) for c in cells
            )
            for cells in self.columns
        )
        return replace(self, columns=tuple(columns))

    def paired(self) -> Grid:
        """With each bracketed column merged into the one before it: M (SD)."""
        spanners, headings, columns = list(self.spanners), list(self.headings), list(self.columns)
        for j in sorted(self.bracketed, reverse=True):
            del spanners[j]
            headings[j - 1 : j + 1] = [
                Text(headings[j - 1], headings[j] and say(" ({})", headings[j]))
            ]
            pairs = zip(columns[j - 1], columns.pop(j), strict=True)
            columns[j - 1] = tuple(
                a._replace(text=f"{a.text} ({b.text})") if b.text else a for a, b in pairs
            )
        return replace(
            self,
            spanners=tuple(spanners),
            headings=tuple(headings),
            columns=tuple(columns),
            bracketed=(),
        )

    @property
    def rows(self) -> Iterator[tuple[tuple[str, ...], list[Cell]]]:
        """Each row's stubs and cells."""
        return ((stub, [column[i] for column in self.columns]) for i, stub in enumerate(self.stubs))

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each spanner with the number of columns under it; none if all are blank."""
        runs = [(text, len(list(run))) for text, run in groupby(self.spanners)]
        return runs if any(self.spanners) else []

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers."""
        return [any(cell.value is not None for cell in column) for column in self.columns]

    @property
    def tails(self) -> list[str]:
        """The longest text that each column has from its decimal point on."""
        return [
            max(
                (cell.halves[1] for cell in column),
                key=lambda t: (len(t), set_width(t)),
                default="",
            )
            for column in self.columns
        ]

    def widths(self, tight: bool, measure: Measure = width) -> list[int]:
        """The width of each stub and column; `tight` headings wrap at their spaces."""

        def widest(texts: Sequence[str]) -> int:
            return math.ceil(max(map(measure, texts), default=0))

        stubs = [
            min(LABEL_WIDTH, widest([heading, *(stub[k] for stub in self.stubs)]))
            for k, heading in enumerate(self.stub_headings)
        ]
        columns = []
        for heading, cells, tail in zip(self.headings, self.columns, self.tails, strict=True):
            needed = min(LABEL_WIDTH, widest(heading.split(" ") if tight else [heading]))
            own = widest([cell.halves[0] + tail for cell in cells])
            columns.append(max(min(own, TEXT_WIDTH), needed, 1))
        start = 0
        for text, span in self.spans:
            short = min(widest([text]), LABEL_WIDTH) - sum(columns[start : start + span])
            columns[start] += max(short - GAP * (span - 1), 0)
            start += span
        return stubs + columns

    def panels(self, limit: int, measure: Measure = width) -> list[tuple[Grid, list[int]]]:
        """Grids no wider than `limit`, with their widths.

        Headings wrap first, then labels, then brackets go on a line of their own; only then is the
        grid cut, and each panel repeats the stubs.
        """
        if span_of(roomy := self.widths(False, measure)) <= limit:
            return [(self, roomy)]
        k = len(self.stub_headings)
        for grid in (self, self._stacked()):
            widths = grid.widths(True, measure)
            narrow = [min(size, NARROW_LABELS) for size in widths[:k]]
            if span_of(narrow + widths[k:]) <= limit:
                room = limit - span_of(widths[k:]) - GAP
                fitting = _shrink(widths[:k], room) + widths[k:]
                return [(grid, fitting if measure is width else _grow(fitting, roomy, limit))]
        cuts, used = [0], span_of(widths[:k])
        for j, size in enumerate(widths[k:]):
            if used + GAP + size > limit and j > cuts[-1]:
                cuts.append(j)
                used = span_of(widths[:k])
            used += GAP + size
        cuts.append(len(self.columns))
        parts = [grid._between(start, stop) for start, stop in pairwise(cuts)]  # noqa: SLF001
        return [(part, _shrink(part.widths(True, measure), limit)) for part in parts]

    def _stacked(self) -> Grid:
        """With what numbers have in brackets in a row beneath them."""
        stubs, rows = [], []
        for stub, cells in self.rows:
            parts = [c.text.partition(" " if c.value is not None else "\n")[::2] for c in cells]
            for line in range(1 + any(below for _, below in parts)):
                stubs.append(("",) * len(stub) if line else stub)
                rows.append([c._replace(text=p[line]) for c, p in zip(cells, parts, strict=True)])
        columns = tuple(tuple(row[j] for row in rows) for j in range(len(self.columns)))
        return replace(self, stubs=tuple(stubs), columns=columns)

    def _between(self, start: int, stop: int) -> Grid:
        columns = self.columns[start:stop]
        rows = [i for i, s in enumerate(self.stubs) if any(s) or any(c[i].text for c in columns)]
        return replace(
            self,
            stubs=tuple(self.stubs[i] for i in rows),
            title=self.title + (CONTINUED if start else ""),
            spanners=self.spanners[start:stop],
            headings=self.headings[start:stop],
            columns=tuple(tuple(column[i] for i in rows) for column in columns),
            notes=self.notes if stop == len(self.columns) else (),
        )


def _rounded(column: tuple[Cell, ...], digits: int | None) -> tuple[Cell, ...]:
    cells = list(column)
    for form in {cell.form for cell in column}:
        rows = {i: c.value for i, c in enumerate(column) if c.form == form and c.value is not None}
        for i, text in zip(rows, show_alike([*rows.values()], form, digits), strict=True):
            cells[i] = cells[i]._replace(text=text + cells[i].mark)
    return tuple(cells)


def wrap(text: str, size: int) -> list[str]:
    """Lines of at most this display width. A long name breaks after a mark such as _ or :."""
    if width(text) <= size:
        return [text]
    words = (
        re.sub(r"(?<=[_:./])(?=.)", _SOFT, word) if width(word) > size else word
        for word in text.split(" ")
    )
    return [
        line.replace(_SOFT, "").lstrip(_SOFT) for line in wcwidth.wrap(" ".join(words), size)
    ] or [""]


def span_of(widths: Sequence[int]) -> int:
    """The width of columns set side by side."""
    return sum(widths) + GAP * (len(widths) - 1)


def _grow(widths: list[int], wanted: list[int], limit: int) -> list[int]:
    """Spare room goes to the columns that need least of it to keep their heading on one line."""
    for j in sorted(range(len(widths)), key=lambda j: wanted[j] - widths[j]):
        if span_of(widths) + wanted[j] - widths[j] <= limit:
            widths[j] = wanted[j]
    return widths


def _shrink(widths: list[int], limit: int) -> list[int]:
    while widths and span_of(widths) > limit:
        widths[widths.index(max(widths))] -= 1
    return widths
