"""What a text file and a sheet have in common: numbered lines of cells."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from formda.files.columns import Column
from formda.numerics.arrays import Array

Row = Sequence[Any]

SAMPLED_LINES = 100


class Page(Protocol):
    """A file's lines, numbered from 1 as a spreadsheet shows them."""

    sep: str | None  # None on a sheet
    lines: Array  # those that hold anything
    comments: list[int]

    def rows(self, lines: Array) -> list[Row]:
        """The cells of a few lines."""

    def written(self, lines: Array, width: int, places: list[int]) -> dict[int, pd.Series[Any]]:
        """Some columns of the table on these lines, exactly as they are written."""

    def is_quoted(self, text: str) -> bool:
        """Whether some cell is this text in quotation marks."""

    def columns(self, lines: Array, names: list[str]) -> list[Column]:
        """All columns of the table on these lines."""


def spread(lines: Array) -> Array:
    """All of a few lines; of many, a sample at even steps from the first to the last."""
    steps = np.linspace(0, len(lines) - 1, min(len(lines), SAMPLED_LINES))
    sample: Array = lines[steps.round().astype(int)]
    return sample


def is_empty(row: Row) -> bool:
    """Whether a row holds nothing but spaces."""
    return not any(str(cell).strip() for cell in row)


def is_comment(row: Row) -> bool:
    """Whether a row starts with # as a comment does, unlike #1, #N/A or a column named #."""
    first = str(row[0]).lstrip() if row else ""
    return bool(re.match("#+ |##+[^#]", first)) or (first.startswith("#") and len(row) == 1)
