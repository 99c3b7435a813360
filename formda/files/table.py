"""From a page to its table: the heading, the lines of the cases, and their typed columns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.files.cells import as_floats
from formda.files.columns import Column, Converter, fractions_among
from formda.files.footer import FOOT_ROWS, count_footnotes, count_statistics, refuse_subtotals
from formda.files.heading import TOP_LINES, Heading, find_heading
from formda.files.options import Options, described
from formda.files.page import Fractions, Lines, Page, Row, is_empty
from formda.numerics.threads import ahead, in_threads


@dataclass(frozen=True)
class Written:
    """Cases as their page has them. The cells are indexed by line and by place."""

    page: Page
    heading: Heading
    lines: Lines
    cells: pd.DataFrame
    fractions: Fractions | None = None  # if those columns are floats already
    decimal: str = "."

    @classmethod
    def of(
        cls, page: Page, heading: Heading, lines: Lines, fractions: Fractions | None = None
    ) -> Written:
        """From their lines."""
        lines, cells = page.cells(lines, len(heading.names), fractions)
        are_floats = fractions and cells[min(fractions.shown)].dtype.kind == "f"
        return cls(page, heading, lines, cells, fractions if are_floats else None)

    def part(self, rows: slice) -> Written:
        """Some of the cases."""
        return replace(self, lines=self.lines.iloc[rows], cells=self.cells.iloc[rows])

    def columns(self, options: Options) -> list[Column]:
        """Its columns, for the rules to judge."""
        names, shown = self.heading.columns, self.fractions.shown if self.fractions else {}

        def column(j: int) -> Column:
            if j not in shown:
                return Column.of(names[j], self.cells[j], options)
            floats = as_floats(self.cells[j])
            return Column(names[j], options.codes(names[j]), floats, floats, shown[j])

        return in_threads(column, range(len(names)))

    def typed(self, options: Options) -> tuple[pd.DataFrame, Converter]:
        """Each column by the rules, and what applied them."""
        columns = self.columns(options)
        converter = Converter(columns, options, self.page)
        values = dict(enumerate(in_threads(converter.values, columns)))
        return pd.DataFrame(values, copy=False), converter


def find_cases(page: Page, options: Options) -> tuple[Heading, Iterator[Lines]]:
    """The heading, and the lines of the cases, some at a time."""
    blocks, top = map(options.kept, page.blocks()), []
    for block in blocks:
        top.append(block)
        if sum(map(len, top)) - len(page.comments) > (options.header or 0) + TOP_LINES:
            break
    if not sum(map(len, top)):
        raise FormdaError("it is empty.")
    heading = find_heading(page, pd.concat(top), options)

    def cases(lines: Lines) -> Lines:
        lines = lines.loc[heading.end + 1 :]
        if not page.comments:
            return lines
        marked = lines[lines.index.isin(page.comments)]
        rows = zip(marked.index, page.rows(marked), strict=True)
        page.comments -= {n for n, row in rows if _spans(row, len(heading.names), page.sep)}
        return lines[~lines.index.isin(page.comments)]

    return heading, _runs(page, map(cases, chain(top, blocks)), heading, options)


def _spans(row: Row, width: int, sep: str | None) -> bool:
    """Whether a line that starts with # is as wide as a case. A remark's words prove nothing."""
    is_remark = (sep == " " and " " in row[0]) or (width > 1 and is_empty(row[1:]))
    return not is_remark and len(row) >= width and is_empty(row[width:])


def _runs(
    page: Page, blocks: Iterable[Lines], heading: Heading, options: Options
) -> Iterator[Lines]:
    """Each run waits for the next, so that the last is long enough to show its footnotes."""
    ready, pending = list[Lines](), []
    for block in blocks:
        pending.append(block)
        if sum(map(len, pending)) >= FOOT_ROWS:
            if ready:
                yield pd.concat(ready)
            ready, pending = pending, []
    if (lines := pd.concat([*ready, *pending])).empty:
        raise FormdaError("it has no rows of data.")
    end = int(lines.index[-1])
    foot = range(max(end - FOOT_ROWS, heading.end) + 1, end + 1)
    last = [n for n in foot if n not in page.comments and n not in (options.skip or ())]
    filled = lines.loc[last[0] :]
    rows = dict(zip(filled.index, page.rows(filled), strict=True))
    spaced = len(heading.names) if page.sep == " " else None
    footnotes = count_footnotes([rows.get(n, []) for n in last], spaced)
    yield lines.loc[: last[-footnotes] - 1] if footnotes else lines


def read_table(page: Page, options: Options, keep_lines: bool) -> tuple[pd.DataFrame, Written]:
    """The cases with their labels and doubts, and the same cases as they are written."""
    data, converter, written = typed_cases(_all_cases(page, options, keep_lines), options)
    options.notes += sorted(converter.notes.values())
    data, names = with_names(data, written.heading), written.heading.columns
    labels = {names[j]: text for j, text in written.heading.labels.items() if j < len(names)}
    data = described(
        data,
        variable_labels={
            name: text for name in data if (text := labels.get(str(name))) and text != name
        },
        doubts={name: converter.doubts[name] for name in data if name in converter.doubts},
    )
    return data, replace(written, decimal=converter.decimal)


def with_names(data: pd.DataFrame, heading: Heading) -> pd.DataFrame:
    """Typed columns, less unnamed empty ones. Unnamed row names become the index."""
    data, names = data.reset_index(drop=True), heading.columns
    kept = [j for j, name in enumerate(heading.names) if name or data[j].notna().any()]
    unnamed = [j for j in kept if not heading.names[j]]
    if len(kept) > 1 and unnamed == kept[:1] and data[kept[0]].is_unique:
        data = _with_index(data, kept.pop(0))
    return data[kept].set_axis([names[j] for j in kept], axis=1)


def _all_cases(page: Page, options: Options, keep_lines: bool, guess: bool = True) -> Written:
    """The first run shows which columns to parse as floats. If that fails, none is."""
    heading, runs = find_cases(page, options)
    first, second = Written.of(page, heading, next(runs)), next(runs, None)
    if second is None:
        return first
    fractions = fractions_among(first.columns(options), page.sep) if guess else None

    def read(lines: Lines) -> Written:
        part = Written.of(page, heading, lines, fractions)
        return part if keep_lines else replace(part, lines=pd.Series())

    parts = [*ahead(read, chain([first.lines, second], runs))]
    if fractions and not all(part.fractions for part in parts):
        return _all_cases(page, options, keep_lines, guess=False)
    lines, cells = zip(*((part.lines, part.cells) for part in parts), strict=True)
    return replace(parts[0], lines=pd.concat(lines), cells=pd.concat(cells))


def typed_cases(written: Written, options: Options) -> tuple[pd.DataFrame, Converter, Written]:
    """A whole table's columns, without any rows of statistics."""
    data, converter = written.typed(options)
    _refuse_repeated_names(data, written.heading)
    refuse_subtotals(data, options)
    if extra := count_statistics(data, options):
        # Their labels and decimals had a say in the columns' types.
        written = written.part(slice(-extra))
        data, converter = written.typed(options)
    return data, converter, written


def _with_index(data: pd.DataFrame, place: int) -> pd.DataFrame:
    """Numbers that do not just count the rows are the cases' own, which a name marks."""
    data = data.set_index(place)
    counts_rows = any(data.index.equals(pd.RangeIndex(k, k + len(data))) for k in (0, 1))
    return data.rename_axis("" if data.index.dtype.kind == "i" and not counts_rows else None)


def _refuse_repeated_names(data: pd.DataFrame, heading: Heading) -> None:
    """Files that were joined repeat their names, which would make every column text."""
    named = {j: name for j, name in enumerate(heading.names) if name}
    if len(named) > 1 and all(data[j].dtype == "str" for j in named):
        repeats = data.index[np.all([data[j] == name for j, name in named.items()], axis=0)]
        if len(repeats):
            raise FormdaError(
                f"line {repeats[0]:,} repeats the column names. If the tables belong together, "
                f"pass skip={repeats[:50].tolist()}, with any titles between them."
            )
