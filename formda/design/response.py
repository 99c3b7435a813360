"""The left side of a formula: groups in the user's own labels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import Factor
from formda.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Response:
    """The groups of a fit."""

    levels: Factor
    name: Any
    by_batch: bool = False  # such as a median split, which other rows would place elsewhere

    @staticmethod
    def of(groups: pd.Index) -> Response:
        """Groups that are given, and not read from a column."""
        return Response(Factor(np.zeros(0, dtype=np.int8), groups), groups.name)

    @cached_property
    def groups(self) -> pd.Index:
        """The labels, in order."""
        return self.levels.levels.rename(self.name)

    def labels(self, codes: Array, index: pd.Index) -> pd.Series[Any]:
        """Group positions as the user's labels; −1 is missing."""
        if self.levels.declared:
            dtype = pd.CategoricalDtype(self.groups.rename(None), self.levels.ordered)
            values: Any = pd.Categorical.from_codes(codes, dtype=dtype)
        else:
            known, gaps = self.groups.array, bool(codes.min(initial=0) < 0)
            if gaps and self.groups.dtype.kind in "biu":
                known = pd.array(self.groups.tolist())  # a type that can be missing
            values = known.take(codes.astype(np.intp), allow_fill=gaps)
        return pd.Series(values, index, name=self.name, copy=False)
