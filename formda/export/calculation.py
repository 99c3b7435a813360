"""The formulas of one row of a scoring workbook, from what is typed to the model's columns."""

from __future__ import annotations

import numpy as np

from formda.design.columns import Column
from formda.design.frames import Factor
from formda.design.ranges import limits
from formda.export.cell_formulas import Translation, literal
from formda.export.entries import choices_of, values_of
from formda.export.outcomes import Outcomes
from formda.export.sheet import ROW, Sheet, alike, letters, position, span
from formda.export.written_rule import center, leaves_of, score_functions
from formda.model.fitted_model import FittedModel


class Calculation:
    """Fills the sheets Working and Rule, and has the `results` that stand beside the entries.

    A cell of Working is an error wherever an entry is missing or wrong, and so is all that follows.
    """

    def __init__(self, fitted: FittedModel) -> None:
        self.fitted, self.encoder = fitted, fitted.encoder
        self.working, self.rule = Sheet("Working"), Sheet("Rule")
        leaves = leaves_of(fitted)
        functions = None if leaves else score_functions(fitted, center(fitted))
        self.choices = choices_of(fitted)
        self.lists = {c: self.rule.values(c, alike(entries)) for c, entries in self.choices.items()}
        typed = [self._typed(j, column) for j, column in enumerate(self.encoder.sources)]
        self._n_typed = self.working.formula(
            "Entries", f'SUMPRODUCT(1*({span(typed[0], typed[-1])}<>""))'
        )
        self._faults: list[str] = []
        self._entries = {c: self._entry(j, c, typed[j]) for j, c in enumerate(self.encoder.sources)}
        self._variables: dict[tuple[int, int], str] = {}
        x = [self._column(column) for column in self.encoder.columns]
        outcomes, entries = Outcomes(fitted, self.working, self.rule), [*self._entries.values()]
        sound = f"(COUNT({span(entries[0], entries[-1])})={self._n_typed})*({self._n_typed}>0)"
        found = (
            outcomes.by_scores(x, *functions)
            if functions
            else outcomes.by_leaves(x, leaves or [], sound)
        )
        self.results = [self._result(*pair) for pair in [*found, ("Note", self._note(found[0][1]))]]

    def _typed(self, j: int, column: str) -> str:
        """The sheets meet by row number alone, so cases may be sorted, cut and deleted."""
        cell = f"INDEX(Cases!${letters(j)}:${letters(j)},{ROW})"
        return self.working.formula(f"{column}, as typed", f'IFERROR(IF({cell}="","",{cell}),"?")')

    def _result(self, heading: str, formula: str) -> tuple[str, str]:
        at = letters(len(self.working.columns))
        self.working.formula(heading, f'IFERROR({formula},"")')
        return heading, f"INDEX(Working!${at}:${at},ROW())"

    def _entry(self, j: int, column: str, typed: str) -> str:
        """A number, or a position in a list."""
        if column in self.choices:
            checked, fault = (
                position(typed, self.lists[column], self.choices[column]),
                "is not in its list",
            )
        else:
            checked, fault = f"IF(ISNUMBER({typed}),{typed},NA())", "is no number"
        cell = self.working.formula(column, checked)
        name, far = f"Cases!${letters(j)}$1", '""'
        if column not in self.choices and (ends := limits(self.fitted.ranges).get(column)):
            outside = f"OR({cell}<{literal(ends[0])},{cell}>{literal(ends[1])})"
            far = f'IF({outside},{name}&" is far outside the training range. ","")'
        self._faults.append(f'IF({typed}="","",IF(ISERROR({cell}),{name}&" {fault}. ",{far}))')
        return cell

    def _variable(self, i: int, k: int) -> str:
        """Column k of a variable; for a factor, the position of its level from 1."""
        if (i, k) not in self._variables:
            variable, kind = self.encoder.formula.variables[i], self.encoder.kinds[i]
            first, is_factor = variable.columns[0], isinstance(kind, Factor)
            if first in self.choices and len(variable.columns) == 1:
                values = values_of(self.encoder, i, self.choices[first])[:, k] + is_factor
                formula = f"INDEX({self.rule.values(variable.name, values)},{self._entries[first]})"
            elif variable.code is None:
                return self._entries[first]
            else:
                formula = self._translated(i, k)
            several = not isinstance(kind, Factor) and kind.ndim > 1
            heading = variable.heading(k) if several else variable.name
            self._variables[i, k] = self.working.formula(heading, formula)
        return self._variables[i, k]

    def _translated(self, i: int, k: int) -> str:
        variable, kind = self.encoder.formula.variables[i], self.encoder.kinds[i]
        cells, types = {}, {}
        for view in ("column", "levels", "numbers"):
            for alias, column in variable.viewed(view).items():
                cells[alias] = self._entries[column]
                if column in self.choices:
                    entries = self.choices[column]
                    if view == "numbers":
                        codes = {label: c for c, label in variable.codebooks[column].items()}
                        entries = [float(codes.get(entry, entry)) for entry in entries]
                    entries = alike(entries)
                    cells[alias] = f"INDEX({self.rule.values(column, entries)},{cells[alias]})"
                    types[alias] = type(entries[0])
        formula = Translation(variable, cells, types, k).formula()
        if isinstance(kind, Factor):
            cell, levels = self.working.formula(variable.name, formula), kind.levels.tolist()
            formula = position(cell, self.rule.values(variable.name, alike(levels)), levels)
        else:
            formula = f"1*{formula}"
        # IF would pass over a missing entry in the branch that it does not take.
        return f"{formula}+0*({'+'.join(self._entries[c] for c in variable.columns)})"

    def _column(self, column: Column) -> str:
        parts = []
        for k, (i, take) in enumerate(column.parts):
            cell = self._variable(i, take if isinstance(take, int) else 0)
            if isinstance(take, np.ndarray):
                cell = f"INDEX({self.rule.values(column.name, take[:-1])},{cell})"
            elif column.origins:
                cell = f"({cell}-{literal(column.origins[k])})"
            parts.append(cell)
        return "*".join(parts)

    def _note(self, predicted: str) -> str:
        """What is wrong with the row's entries, or why it has no result."""
        faults = [self.working.formula("Fault", fault) for fault in self._faults]
        complete = f"{self._n_typed}={len(faults)}"
        why = f'IF({complete},"These values have no result.","The row is incomplete.")'
        said = self.working.formula("Faults", "&".join(faults))
        return f'IF({said}<>"",{said},IF(AND({self._n_typed}>0,ISERROR({predicted})),{why},""))'
