"""What a text file and a sheet have in common: numbered lines of cells."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pandas as pd

Row = Sequence[Any]
# Lines in a page's own form, indexed by their numbers from 1 as a spreadsheet shows them.
Lines: TypeAlias = "pd.Series[Any]"

SAMPLED = 100


class Fractions(NamedTuple):
    """The columns whose earlier cells were bare fractions, which a parser converts faster."""

    shown: Mapping[int, tuple[Any, ...]]  # by place, some of those cells, and all their marks
    decimal: str
    marks: frozenset[str]


class Page(Protocol):
    """A file's lines."""

    sep: str | None  # None on a sheet
    comments: set[int]  # among the lines that `blocks` has given

    def blocks(self) -> Iterator[Lines]:
        """The lines that hold anything, some at a time."""

    def rows(self, lines: Lines) -> list[Row]:
        """The cells of a few lines."""

    def cells(
        self, lines: Lines, width: int, fractions: Fractions | None = None
    ) -> tuple[Lines, pd.DataFrame]:
        """The lines with this many cells each, and those cells exactly as they are written.

        The `fractions` come as floats instead, unless one of their cells is of another kind.
        """

    def is_quoted(self, text: str) -> bool:
        """Whether some cell is this text in quotation marks."""


def spread(n: int) -> list[int]:
    """All of a few positions; of many, a sample at even steps from the first to the last."""
    return [*map(round, np.linspace(0, n - 1, min(n, SAMPLED)).tolist())]


def is_empty(row: Row) -> bool:
    """Whether a row holds nothing but spaces."""
    return not any(str(cell).strip() for cell in row)


def is_comment(row: Row) -> bool:
    """Whether a row starts with # as a comment does, unlike #1, #N/A or a column named #."""
    first = str(row[0]).lstrip() if row else ""
    return bool(re.match("#+ |##+[^#]", first)) or (first.startswith("#") and len(row) == 1)
