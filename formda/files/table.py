"""Put together the table of a text file or a sheet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.files.cells import Conventions, without_codes
from formda.files.footer import count_statistics, refuse_subtotals
from formda.files.heading import Heading
from formda.files.options import Options, described

# Gives the converted columns of the first rows, or of all for None, and what they showed.
Loader = Callable[[int | None], tuple[dict[int, Any], Conventions]]


@dataclass(frozen=True)
class Table:
    """The data, and the places in the file of its row names and columns."""

    data: pd.DataFrame
    places: list[int]
    decimal: str

    @property
    def headings(self) -> list[str]:
        """The name at each of the places; row names have none."""
        return [""] * (len(self.places) - self.data.shape[1]) + list(self.data.columns)


def column_names(heading: Heading, width: int) -> list[str]:
    """A name for each column; V3 for a third that has none."""
    names = (heading.names + [""] * width)[:width]
    spare = (f"V{j + 1}" for j in range(width))
    return [name or (f"{v}_" if v in names else v) for name, v in zip(names, spare, strict=True)]


def assemble(load: Loader, heading: Heading, lines: Sequence[int], options: Options) -> Table:
    """The cases, less unnamed empty columns. Unnamed row names become the index."""
    columns, conventions = load(None)
    names = column_names(heading, len(columns))
    data = _frame(columns, names, options)
    _check_one_table(data, heading, lines)
    refuse_subtotals(data, lines, options)
    if extra := count_statistics(data, lines, options):
        # Their labels and decimals had a say in the columns' types.
        columns, conventions = load(len(data) - extra)
        data = _frame(columns, names, options)
    named = {j for j, name in enumerate(heading.names) if name}
    places = [j for j in range(len(names)) if j in named or data[j].notna().any()]
    kept = list(places)
    if len(kept) > 1 and set(kept) - named == {kept[0]} and data[kept[0]].is_unique:
        data = data.set_index(kept.pop(0)).rename_axis(None)
        if data.index.dtype.kind == "i" and not any(
            data.index.equals(pd.RangeIndex(k, k + len(data))) for k in (0, 1)
        ):
            data = data.rename_axis("")  # a name marks the numbers as the cases' own
    data = data if len(kept) == data.shape[1] else data[kept]
    data = described(
        data.set_axis([names[j] for j in kept], axis=1),
        variable_labels={
            names[j]: label for j in kept if (label := heading.labels.get(j)) and label != names[j]
        },
        doubts={names[j]: found for j in kept if (found := conventions.doubts.get(names[j]))},
    )
    return Table(data, places, options.decimal or max(conventions.usual or conventions.seen or "."))


def _check_one_table(data: pd.DataFrame, heading: Heading, lines: Sequence[int]) -> None:
    """Files that were joined repeat their names, which would make every column text."""
    named = {j: name for j, name in enumerate(heading.names) if name}
    if len(named) > 1 and all(data[j].dtype == "str" for j in named):
        rows = np.flatnonzero(np.all([data[j] == name for j, name in named.items()], axis=0))
        if repeats := [lines[i] for i in rows[:50]]:
            raise FormdaError(
                f"line {repeats[0]:,} repeats the column names. If the tables belong together, "
                f"pass skip={repeats}, with any titles between them."
            )


def _frame(columns: dict[int, Any], names: list[str], options: Options) -> pd.DataFrame:
    data = pd.DataFrame(dict(sorted(columns.items())), copy=False)
    for j, name in enumerate(names):
        if codes := options.codes(name):
            data[j] = without_codes(data[j], codes)
    return data
