"""The left side of a formula: groups in the user's own labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import Factor, Frame
from formda.design.variables import Variable
from formda.errors import FormdaError
from formda.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Response:
    """The groups of a fit, and how to find them in other rows."""

    groups: pd.Index
    variable: Variable | None = None
    categorical: bool = False
    ordered: bool = False
    by_batch: bool = False  # such as a median split, which other rows would place elsewhere

    def labels(self, codes: Array, index: pd.Index) -> pd.Series[Any]:
        """Group positions as the user's labels; −1 is missing."""
        if self.categorical:
            dtype = pd.CategoricalDtype(self.groups.rename(None), self.ordered)
            values: Any = pd.Categorical.from_codes(codes, dtype=dtype)
        else:
            known, gaps = self.groups.array, bool(codes.min(initial=0) < 0)
            if gaps and self.groups.dtype.kind in "biu":
                known = pd.array(self.groups.tolist())  # a type that can be missing
            values = known.take(codes.astype(np.intp), allow_fill=gaps)
        return pd.Series(values, index, name=self.groups.name, copy=False)

    def known_groups(self, frame: Frame) -> Array:
        """Each row's group, or −1 if its label is missing or none of the fit's."""
        assert self.variable is not None
        found = self.variable.values(frame, as_labels=True)
        return found.on(self.groups).codes if isinstance(found, Factor) else np.full(len(frame), -1)

    def observe(self, frame: Frame) -> tuple[Array, Array, Array | None]:
        """The labelled cases of new rows: their rows, groups, and counts if there are any."""
        if self.variable is None:
            raise FormdaError("This fit has no left side to read the true groups from.")
        if self.by_batch:
            raise FormdaError(
                f"{self.variable.name} depends on the other rows, so new rows would be grouped "
                "differently. Write the cut-off as a number."
            )
        found = self.variable.values(frame, as_labels=True)
        if not isinstance(found, Factor):
            return tally_cases(found, frame, self.variable.name, slice(None))
        codes = Factor(found.codes, self.groups).codes_of(found, self.variable.name, frame.index)
        rows = np.flatnonzero(codes >= 0)
        return rows, codes[rows], None


def tally_cases(
    counts: Array, frame: Frame, name: str, used: Array | slice
) -> tuple[Array, Array, Array]:
    """Turn cbind(successes, failures) into weighted cases: rows, groups (1 is success), counts."""
    if counts.shape[1] != 2:
        raise FormdaError(f"{name} must hold two columns of counts: successes, then failures.")
    wrong = np.asarray(((counts < 0) | (counts % 1 > 0)).any(axis=1))
    frame.refuse_rows(wrong, f"{name} is not a pair of counts")
    counts = counts[used]
    rows, codes = np.nonzero(counts[:, ::-1] > 0)
    return rows, codes.astype(np.int8), counts[rows, 1 - codes]
