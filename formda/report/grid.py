"""A table reduced to text, and the layout that paged formats share."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import wcwidth
from wcwidth import width

from formda.report.formats import Format, is_number, show, show_alike
from formda.report.prose import Label, Text

CONTINUED = " (continued)"
GAP = 2
# Longer labels and text cells wrap.
LABEL_WIDTH = 36
TEXT_WIDTH = 44

_SOFT = " \u200b"
_WHOLE_PART = re.compile(r"[-−<>\d,]*")


class Cell(NamedTuple):
    """What is printed, and the number behind it if there is one."""

    text: str
    value: float | None
    form: Format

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
            headings[j - 1 : j + 1] = [Text(headings[j - 1], " (", headings[j], ")")]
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
    def margins(self) -> list[tuple[int, int]]:
        """The most characters that each column has before its decimal point, and from it on."""
        halves = [[cell.halves for cell in column] or [("", "")] for column in self.columns]
        return [(max(width(a) for a, _ in h), max(len(b) for _, b in h)) for h in halves]

    def widths(self, tight: bool) -> list[int]:
        """The width of each stub and column; `tight` headings wrap at their spaces."""
        stubs = [
            min(LABEL_WIDTH, _widest([heading, *(stub[k] for stub in self.stubs)]))
            for k, heading in enumerate(self.stub_headings)
        ]
        columns = []
        for heading, (before, after) in zip(self.headings, self.margins, strict=True):
            needed = min(LABEL_WIDTH, _widest(heading.split() if tight else [heading]))
            columns.append(max(min(before + after, TEXT_WIDTH), needed, 1))
        start = 0
        for text, span in self.spans:
            short = min(width(text), LABEL_WIDTH) - sum(columns[start : start + span])
            columns[start] += max(short - GAP * (span - 1), 0)
            start += span
        return stubs + columns

    def panels(self, limit: int) -> list[tuple[Grid, list[int]]]:
        """Cut into grids of at most `limit` characters, each with its stubs and its widths."""
        if span_of(roomy := self.widths(tight=False)) <= limit:
            return [(self, roomy)]
        widths, k = self.widths(tight=True), len(self.stub_headings)
        cuts, used = [0], span_of(widths[:k])
        for j, size in enumerate(widths[k:]):
            if used + GAP + size > limit and j > cuts[-1]:
                cuts.append(j)
                used = span_of(widths[:k])
            used += GAP + size
        cuts.append(len(self.columns))
        parts = [self._between(start, stop) for start, stop in pairwise(cuts)]
        return [(part, _shrink(part.widths(tight=True), limit)) for part in parts]

    def _between(self, start: int, stop: int) -> Grid:
        return replace(
            self,
            title=self.title + (CONTINUED if start else ""),
            spanners=self.spanners[start:stop],
            headings=self.headings[start:stop],
            columns=self.columns[start:stop],
            notes=self.notes if stop == len(self.columns) else (),
        )


def _rounded(column: tuple[Cell, ...], digits: int | None) -> tuple[Cell, ...]:
    cells = list(column)
    for form in {cell.form for cell in column}:
        rows = {i: c.value for i, c in enumerate(column) if c.form == form and c.value is not None}
        for i, text in zip(rows, show_alike([*rows.values()], form, digits), strict=True):
            cells[i] = cells[i]._replace(text=text)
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


def _widest(texts: Sequence[str]) -> int:
    return max(map(width, texts), default=0)


def _shrink(widths: list[int], limit: int) -> list[int]:
    while span_of(widths) > limit:
        widths[widths.index(max(widths))] -= 1
    return widths
