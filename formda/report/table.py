"""A titled DataFrame with formats and notes, and the grid of text that renderers draw."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from formda.report.blocks import Block
from formda.report.document import Renderable
from formda.report.formats import Format, one_line
from formda.report.grid import Grid, cells_of
from formda.report.prose import Citable, Text, runs, say

# Headings for the column names that results share.
HEADINGS: dict[Hashable, str] = {
    "wilks_lambda": "Wilks' lambda",
    "chi2": "Chi-square",
    "pvalue": say("*p*"),
    "pvalue_adjusted": say("*p* (Holm)"),
    "pvalue_welch": say("*p* (Welch)"),
    "F": say("*F*"),
    "df": say("*df*"),
    "df1": say("*df*1"),
    "df2": say("*df*2"),
}
FORMATS: dict[Hashable, Format] = {
    "wilks_lambda": "fixed",
    "chi2": "statistic",
    "F": "statistic",
    "df": "count",
    "df1": "count",
    "df2": "count",
    "pvalue": "p",
    "pvalue_adjusted": "p",
    "pvalue_welch": "p",
}


@dataclass(frozen=True, eq=False, repr=False)
class Table(Renderable, Citable):
    """One table of a summary.

    Parameters
    ----------
    title : str
    data : DataFrame
        Full-precision values. The names of the index head the first columns; two levels of
        column labels give a spanning heading.
    formats : str or mapping, optional
        A format of `show` for all numbers, or one by column. Columns named ``pvalue``, ``df``,
        ``F``, ``chi2`` and the like have their own; whole-number columns are counts.
    notes : sequence of str, optional
    headings : mapping, optional
        What to print in place of a column's name, or under ``(name,)`` of a spanning heading. Here
        and in the notes, `say` gives italics.
    row_formats : mapping, optional
        Formats by row label, for a table whose rows are different measures; each may be a mapping
        by column.
    labels : mapping, optional
        What to print for names, in any level of the index or columns, or column of text, that
        holds nothing but these names. A summary adds those of the predictors.
    bracketed : sequence, optional
        Columns to print in brackets after the column before them, as in M (SD).
    starred : sequence of (row, column), optional
        The positions of cells that get an asterisk.

    Examples
    --------
    >>> print(Table("Test", pd.DataFrame({"F": [4.5], "pvalue": [0.0002]}, index=["price"])))
    Test
    ==================
              F      p
    ------------------
    price  4.50  <.001
    ==================
    """

    title: str
    data: pd.DataFrame
    formats: Format | Mapping[Any, Format] = field(default_factory=dict)
    notes: Sequence[str] = ()
    headings: Mapping[Any, str] = field(default_factory=dict)
    row_formats: Mapping[Any, Format | Mapping[Any, Format]] = field(default_factory=dict)
    labels: Mapping[Any, str] = field(default_factory=dict)
    bracketed: Sequence[Any] = ()
    starred: Sequence[tuple[int, int]] = ()

    @property
    def identity(self) -> int:
        """What a citation knows the table by."""
        return id(self.data)

    def __getstate__(self) -> dict[str, Any]:
        """A copy has an identity of its own, so it makes its grid anew."""
        return {name: value for name, value in vars(self).items() if name != "grid"}

    def noting(self, *notes: str) -> Table:
        """The same table with more notes."""
        return replace(self, notes=(*self.notes, *notes))

    def labeled(self, labels: Mapping[Any, str]) -> Table:
        """The same table with more labels."""
        return replace(self, labels={**labels, **self.labels}) if labels else self

    def _printed(self, names: Sequence[Any]) -> Sequence[Any]:
        """All or none are replaced, so that a predictor called Total leaves the totals alone."""
        known = all(isinstance(name, str) and name in self.labels for name in names)
        return [self.labels[name] for name in names] if known else names

    def _printed_levels(self, index: pd.Index) -> list[tuple[Any, ...]]:
        levels = [self._printed(index.get_level_values(k).tolist()) for k in range(index.nlevels)]
        return list(zip(*levels, strict=True))

    def _blocks(self, prose: bool, pictures: bool) -> list[Block]:
        return [self.grid]

    @cached_property
    def grid(self) -> Grid:
        """The table as cells of text."""
        data = self.data
        labels = [_levels(label, data.columns) for label in data.columns]
        values, rows = data.to_numpy(object).T.tolist(), data.index.tolist()
        whole = [dtype.kind in "iu" for dtype in data.dtypes]
        columns = [
            list(cells_of(self._printed(column), self._forms(label, is_whole, rows)))
            for label, column, is_whole in zip(labels, values, whole, strict=True)
        ]
        for i, j in self.starred:
            columns[j][i] = columns[j][i]._replace(text=f"{columns[j][i].text}*", mark="*")
        # Columns named by the user, as for a group F, have their own formats and stay as they are.
        given = self.formats if isinstance(self.formats, Mapping) else dict.fromkeys(HEADINGS)
        headings = {
            k: text for k, text in HEADINGS.items() if given.get(k, FORMATS[k]) == FORMATS[k]
        }
        headings |= self.headings
        stubs, last = [], tuple[str, ...]()
        for label in self._printed_levels(data.index):
            stub = tuple(map(one_line, label))
            repeated = len(stub) > 1 and stub[:1] == last[:1]
            stubs.append(("", *stub[1:]) if repeated else stub)
            last = stub
        named = list(zip(labels, self._printed_levels(data.columns), strict=True))
        return Grid(
            one_line(self.title),
            tuple(one_line(self.labels.get(name, name) or "") for name in data.index.names),
            tuple(_heading(headings.get(t[:1], t[0])) if len(t) > 1 else "" for _, t in named),
            tuple(_heading(_entry(headings, label, text[-1])) for label, text in named),
            tuple(stubs),
            tuple(map(tuple, columns)),
            tuple(self.notes),
            tuple(j for j, label in enumerate(data.columns) if label in self.bracketed),
            self.identity,
        )

    def _forms(self, label: tuple[Any, ...], whole: bool, rows: list[Any]) -> list[Format]:
        default: Format = "count" if whole else "number"
        if not isinstance(self.formats, Mapping):
            form = self.formats
        else:
            form = _entry({**FORMATS, **self.formats}, label, default)
        forms = []
        for row in rows:
            own = form if form == "p" else self.row_formats.get(row, form)
            forms.append(_entry(own, label, form) if isinstance(own, Mapping) else own)
        return forms


def _heading(name: object) -> str:
    return Text(*runs(name)) if isinstance(name, Text) else one_line(name)


def _levels(label: Any, index: pd.Index) -> tuple[Any, ...]:
    return tuple(label) if index.nlevels > 1 else (label,)


def _entry(mapping: Mapping[Any, Any], label: tuple[Any, ...], default: Any) -> Any:
    """What a mapping has for a column: under its whole label, or else under its last level."""
    return mapping.get(label, mapping.get(label[-1], default))
