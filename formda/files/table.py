"""From a page to its table: the heading, the lines of the cases, and their typed columns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.files.columns import Converter
from formda.files.footer import FOOT_ROWS, count_footnotes, count_statistics, refuse_subtotals
from formda.files.heading import Heading, find_heading
from formda.files.numbers import is_number
from formda.files.options import Options, described
from formda.files.page import Page, Row
from formda.numerics.arrays import Array


@dataclass(frozen=True)
class Table:
    """The data, and where on its page it lies."""

    data: pd.DataFrame
    decimal: str
    page: Page
    lines: Array
    width: int
    places: list[int]  # of the row names, if any, and the columns

    def cells(self) -> pd.DataFrame:
        """The cells as they are written, with any row names as a first column named ""."""
        names = [""] * (len(self.places) - self.data.shape[1]) + list(self.data.columns)
        cells = pd.DataFrame(self.page.written(self.lines, self.width, self.places))
        return cells.fillna("").set_axis(names, axis=1)


def read_table(page: Page, options: Options) -> Table:
    """The cases, less unnamed empty columns. Unnamed row names become the index."""
    heading = find_heading(page, options)
    lines, names = _case_lines(page, heading, options), _column_names(heading.names)
    data, converter = _typed(page, lines, names, options)
    _refuse_repeated_names(data, heading, lines)
    refuse_subtotals(data, lines, options)
    if extra := count_statistics(data, lines, options):
        # Their labels and decimals had a say in the columns' types.
        lines = lines[:-extra]
        data, converter = _typed(page, lines, names, options)
    places = [j for j, name in enumerate(heading.names) if name or data[j].notna().any()]
    kept, unnamed = list(places), [j for j in places if not heading.names[j]]
    if len(places) > 1 and unnamed == places[:1] and data[places[0]].is_unique:
        data = _with_index(data, kept.pop(0))
    data = described(
        data[kept].set_axis([names[j] for j in kept], axis=1),
        variable_labels={
            names[j]: label for j in kept if (label := heading.labels.get(j)) and label != names[j]
        },
        doubts={names[j]: found for j in kept if (found := converter.doubts.get(names[j]))},
    )
    return Table(data, converter.decimal, page, lines, len(names), places)


def _case_lines(page: Page, heading: Heading, options: Options) -> Array:
    """The lines below the heading, less comments and footnotes."""

    def wanted(lines: Array) -> Array:
        lines = lines[np.searchsorted(lines, heading.end, side="right") :]
        return options.kept(lines[~np.isin(lines, page.comments)] if page.comments else lines)

    if len(lines := wanted(page.lines)):
        last = wanted(np.arange(max(lines[-1] - FOOT_ROWS, 0), lines[-1]) + 1)
        rows = page.rows(last)
        if page.sep == " ":
            rows = _with_whole_remarks(rows, len(heading.names))
        if footnotes := count_footnotes(rows):
            lines = lines[lines < last[-footnotes]]
    if not len(lines):
        raise FormdaError("it has no rows of data.")
    return lines


def _with_whole_remarks(rows: list[Row], width: int) -> list[Row]:
    """Where spaces separate, a line of words that is unlike the cases is one cell."""
    has_numbers = [any(map(is_number, row)) for row in rows]
    return [
        row if len(row) == width and (has or not has_numbers[0]) else [" ".join(row)]
        for row, has in zip(rows, has_numbers, strict=True)
    ]


def _column_names(names: list[str]) -> list[str]:
    """A name for each column; V3 for a third that has none."""
    spare = (f"V{j + 1}" for j in range(len(names)))
    return [name or (f"{v}_" if v in names else v) for name, v in zip(names, spare, strict=True)]


def _typed(
    page: Page, lines: Array, names: list[str], options: Options
) -> tuple[pd.DataFrame, Converter]:
    columns = page.columns(lines, names)
    converter = Converter(columns, options, page.sep, page.is_quoted)
    return pd.DataFrame(dict(enumerate(map(converter.values, columns))), copy=False), converter


def _with_index(data: pd.DataFrame, place: int) -> pd.DataFrame:
    """Numbers that do not just count the rows are the cases' own, which a name marks."""
    data = data.set_index(place)
    counts_rows = any(data.index.equals(pd.RangeIndex(k, k + len(data))) for k in (0, 1))
    return data.rename_axis("" if data.index.dtype.kind == "i" and not counts_rows else None)


def _refuse_repeated_names(data: pd.DataFrame, heading: Heading, lines: Array) -> None:
    """Files that were joined repeat their names, which would make every column text."""
    named = {j: name for j, name in enumerate(heading.names) if name}
    if len(named) > 1 and all(data[j].dtype == "str" for j in named):
        repeats = lines[np.all([data[j] == name for j, name in named.items()], axis=0)]
        if len(repeats):
            raise FormdaError(
                f"line {repeats[0]:,} repeats the column names. If the tables belong together, "
                f"pass skip={repeats[:50].tolist()}, with any titles between them."
            )
