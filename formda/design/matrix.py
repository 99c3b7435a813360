"""The design matrix, filled a block of rows at a time straight from the data's columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from formda.design.columns import Column
from formda.design.frames import Frame
from formda.numerics.arrays import Array

# In a frame of no more rows, a call for each column costs more than copying all its values.
SHORT = 1000


@dataclass(frozen=True, eq=False)
class Design:
    """The formula's variables on some rows of a frame. Taking rows copies no data.

    Attributes
    ----------
    positions : array
        The number of each case's row in the data. After ``cbind`` two cases may share one.

    Examples
    --------
    >>> import formda
    >>> fit = formda.discriminant("group ~ price", formda.datasets.load("homes"))
    >>> len(fit.sample.design.take(slice(0, 10)))
    10
    """

    frame: Frame
    values: Mapping[int, Array]  # numbers or level codes, for every row of the frame
    rows: Array | range

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def positions(self) -> Array:
        """Where the rows are in the frame."""
        rows = self.rows
        return np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows

    @property
    def index(self) -> pd.Index:
        """The labels of the rows in the user's frame."""
        return self._of_rows(self.frame.index)

    @property
    def case_names(self) -> pd.Index:
        """What to call each row in a table or message: its `id`, label or number from 1."""
        return self._of_rows(self.frame.case_names)

    def _of_rows(self, labels: pd.Index) -> pd.Index:
        rows = self.rows
        if not isinstance(rows, range):
            return labels[rows]
        return labels if len(rows) == len(labels) else labels[rows.start : rows.stop]

    def take(self, rows: Array | slice) -> Design:
        """Some of the rows, by position."""
        if isinstance(rows, slice):
            return Design(self.frame, self.values, self.rows[rows])
        if not isinstance(self.rows, range):
            rows = self.rows[rows]
        elif self.rows.start:
            rows = rows + self.rows.start
        return Design(self.frame, self.values, rows)

    def read(self, columns: Sequence[Column]) -> Array:
        """A fresh (columns, rows) array of floats, NaN where a value is missing."""
        block, left = np.empty((len(columns), len(self))), list(range(len(columns)))
        if len(self.frame) <= SHORT:
            left = self._read_plain(columns, block)
        if not (left and len(self)):
            return block
        if isinstance(self.rows, range):
            window, order = slice(self.rows.start, self.rows.stop), None
        else:
            window = slice(self.rows.min(), self.rows.max() + 1)
            order = self.rows - window.start
        codes: dict[int, Array] = {}

        def gather(values: Array, out: Array | None = None) -> Array:
            if order is None:
                return values[window]
            # "clip" skips the bounds check, and with it a buffered copy.
            out = out if values.dtype == np.float64 else None
            return np.asarray(values[window].take(order, out=out, mode="clip"))

        for j in left:
            out, column = block[j], columns[j]
            for k, (i, take) in enumerate(column.parts):
                if isinstance(take, np.ndarray):
                    if i not in codes:
                        codes[i] = gather(self.values[i]).astype(np.intp)
                    part = take.take(codes[i])
                else:
                    values = self.values[i] if take is None else self.values[i][:, take]
                    part = gather(values, None if k else out)
                    if column.origins:
                        part = np.subtract(part, column.origins[k], dtype=float)
                if k:
                    out *= part
                elif part is not out:
                    out[:] = part
        return block

    def _read_plain(self, columns: Sequence[Column], block: Array) -> list[int]:
        """Fill in at once the columns that are just a variable; give the places of the others."""
        plain = [self.values[c.plain] for c in columns if c.plain is not None]
        if not plain:
            return list(range(len(columns)))
        whole = np.concatenate(plain, dtype=float).reshape(len(plain), -1)
        if len(plain) == len(columns):
            whole.take(self.positions, axis=1, out=block, mode="clip")
            return []
        block[[c.plain is not None for c in columns]] = whole[:, self.positions]
        return [j for j, column in enumerate(columns) if column.plain is None]
