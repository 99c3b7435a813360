"""What the user may ask of a plot of the functions, and which kinds of plot can give it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool, is_bool_dtype, is_list_like

from formda.checks import check_choice, check_count
from formda.errors import FormdaError, quote_all
from formda.numerics.arrays import Array

KINDS = {
    "functions": ("scores", "biplot", "regions", "territory"),
    "outline": ("scores", "biplot"),
    "label_cases": ("scores", "biplot", "regions"),
    "newdata": ("scores", "biplot", "regions", "territory"),
}
# So few unknowns are always named.
FEW_UNKNOWNS = 20


@dataclass(frozen=True)
class PlotOptions:
    """The arguments of `CanonicalResults.plot`, with the new rows as scores."""

    functions: Any = None
    outline: str | None = None
    label_cases: Any = False
    newdata: pd.DataFrame | None = None

    @property
    def given(self) -> list[str]:
        """The options that are not at their defaults."""
        return [name for name, v in vars(self).items() if v is not None and v is not False]

    def check(self, kind: str, kinds: Sequence[str]) -> None:
        """Refuse what one of a fit's kinds of plot cannot use."""
        for name in self.given:
            if kind not in KINDS[name]:
                able = quote_all([other for other in KINDS[name] if other in kinds])
                raise FormdaError(f"The {kind!r} plot cannot use {name}; these can: {able}.")
        if self.outline is not None:
            check_choice("outline", self.outline, ("ellipse", "hull", "mean"))

    def positions(self, names: list[str]) -> list[int]:
        """Of the functions to draw, which are given by name or by their number from 1."""
        if self.functions is None:
            return list(range(len(names[:2])))
        asked = list(self.functions) if is_list_like(self.functions) else [self.functions]
        found = [
            names.index(check_choice("functions", h, names))
            if isinstance(h, str)
            else check_count("Each of functions", h, 1, len(names)) - 1
            for h in asked
        ]
        if not 1 <= len(found) == len(set(found)) <= 2:
            raise FormdaError(f"functions must be one function or two different ones, not {asked}.")
        return found

    def labeled(self, cases: pd.Series[Any]) -> tuple[Array, Array]:
        """Which of the cases, and which of the new rows, are to be named.

        A label is looked for in the data's index, then in the cases' names, then in the new rows.
        """
        new, asked = pd.Index([]) if self.newdata is None else self.newdata.index, self.label_cases
        few = len(new) <= FEW_UNKNOWNS
        if is_bool(asked):
            return np.full(len(cases), asked), np.full(len(new), asked or few)
        wanted = pd.Index(list(asked) if is_list_like(asked) else [asked], tupleize_cols=False)
        if is_bool_dtype(wanted):
            raise FormdaError("label_cases takes the cases' labels, such as data.index[mask].")
        found = []
        for labels in (cases.index, pd.Index(cases), new):
            found.append(labels.isin(wanted))
            wanted = wanted[~wanted.isin(labels)]
        if len(wanted):
            raise FormdaError(
                f"label_cases names {quote_all(wanted)}, which the plot does not have."
            )
        return found[0] | found[1], found[2] | few
