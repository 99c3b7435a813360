"""The formulas of one row of a scoring workbook, from its entries to its group."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from formda.design.columns import Column
from formda.design.frames import Factor
from formda.design.ranges import limits
from formda.errors import printed
from formda.export.cell_formulas import Translation, literal
from formda.export.entries import choices_of, values_of
from formda.export.written_rule import center, leaves_of, score_functions, term_parts
from formda.model.fitted_model import FittedModel
from formda.model.written import Leaf
from formda.numerics.arrays import Array
from formda.numerics.decisions import TIE

# Stands for the number of the row in a formula. Users' text is in cells of its own, or in quotes,
# and never has this character, which a workbook cannot hold.
ROW = "\0"
NEVER = -1e300  # for the logarithm of a prior of 0


def letters(column: int) -> str:
    """A spreadsheet's name for a column, numbered from 0."""
    higher, last = divmod(column, 26)
    return (letters(higher - 1) if higher else "") + chr(ord("A") + last)


@dataclass
class Sheet:
    """Columns under headings: lists of values, or one formula for every row."""

    name: str
    columns: list[tuple[str, Any]] = field(default_factory=list)

    def values(self, heading: str, values: Iterable[Any]) -> str:
        """Add a column of values, and give its range."""
        self.columns.append((heading, listed := list(values)))
        at = letters(len(self.columns) - 1)
        return f"{self.name}!${at}$2:${at}${len(listed) + 1}"

    def formula(self, heading: str, formula: str) -> str:
        """Add a column of formulas, and give its cell in the row at hand."""
        self.columns.append((heading, formula))
        return f"{self.name}!{letters(len(self.columns) - 1)}{ROW}"


def _span(first: str, last: str) -> str:
    return f"{first}:{last.partition('!')[2]}"


def _or_error(position: str) -> str:
    """A whole number as it is, and an error for 0, without computing it twice."""
    return f"ROUND(1/(1/({position})),0)"


def _position(cell: str, among: str, entries: list[Any]) -> str:
    """Of a cell's value in a list. MATCH would ignore case, and take * and ? for patterns."""
    are_numbers = all(isinstance(entry, int | float) for entry in entries)
    same = f'({cell}<>"")*(1*{cell}=1*{among})' if are_numbers else f"EXACT({cell},{among})"
    return _or_error(f"SUMPRODUCT({same}*(ROW({among})-1))")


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
        self.lists = {c: self.rule.values(c, entries) for c, entries in self.choices.items()}
        typed = [self._typed(j, column) for j, column in enumerate(self.encoder.sources)]
        self._n_typed = self.working.formula(
            "Entries", f'SUMPRODUCT(1*({_span(typed[0], typed[-1])}<>""))'
        )
        self._faults: list[str] = []
        self._entries = {c: self._entry(j, c, typed[j]) for j, c in enumerate(self.encoder.sources)}
        self._variables: dict[tuple[int, int], str] = {}
        x = [self._column(column) for column in self.encoder.columns]
        found = self._by_scores(x, *functions) if functions else self._by_leaves(x, leaves or [])
        self.results = [self._result(*pair) for pair in [*found, ("Note", self._note(found[0][1]))]]

    def _typed(self, j: int, column: str) -> str:
        """The sheets meet by row number alone, so cases may be sorted, cut and deleted."""
        cell = f"INDEX(Cases!${letters(j)}:${letters(j)},{ROW})"
        return self.working.formula(f"{column}, as typed", f'IF({cell}="","",{cell})')

    def _result(self, heading: str, formula: str) -> tuple[str, str]:
        at = letters(len(self.working.columns))
        self.working.formula(heading, f'IFERROR({formula},"")')
        return heading, f"INDEX(Working!${at}:${at},ROW())"

    def _entry(self, j: int, column: str, typed: str) -> str:
        """A number, or a position in a list."""
        if column in self.choices:
            checked, fault = (
                _position(typed, self.lists[column], self.choices[column]),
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
        cells, words = {}, set()
        for view in ("column", "levels", "numbers"):
            for alias, column in variable.viewed(view).items():
                cells[alias] = self._entries[column]
                if column in self.choices:
                    entries = self.choices[column]
                    if view == "numbers":
                        codes = {label: c for c, label in variable.codebooks[column].items()}
                        entries = [codes.get(entry, entry) for entry in entries]
                    cells[alias] = f"INDEX({self.rule.values(column, entries)},{cells[alias]})"
                    words |= {alias} if any(isinstance(x, str) for x in entries) else set()
        formula = Translation(variable, cells, words, k).formula()
        if isinstance(kind, Factor):
            cell, levels = self.working.formula(variable.name, formula), kind.levels.tolist()
            formula = _position(cell, self.rule.values(variable.name, levels), levels)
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

    def _by_scores(
        self, x: list[str], posterior: Array, decision: Array | None
    ) -> list[tuple[str, str]]:
        names = [column.name for column in self.encoder.columns]
        groups = list(map(printed, self.fitted.response.groups))
        longest = posterior if decision is None else max(posterior, decision, key=len)
        parts = term_parts(longest, len(x))
        terms = [" × ".join(names[j] for j in at) or "Intercept" for at in parts]
        cells = [self.working.formula("Intercept", "1")]
        for name, formula, mean in zip(names, x, center(self.fitted), strict=True):
            cells.append(self.working.formula(f"{name}, centred", f"{formula}-{literal(mean)}"))
        for term, at in zip(terms[len(cells) :], parts[len(cells) :], strict=True):
            cells.append(self.working.formula(term, "*".join(cells[1 + j] for j in at)))
        self.rule.values("Term", terms)

        def apply(functions: Array, what: str) -> list[str]:
            headings = [f"{what} {group}" for group in groups]
            row = _span(cells[0], cells[len(functions) - 1])
            columns = map(self.rule.values, headings, np.maximum(functions, NEVER).T)
            return [
                self.working.formula(heading, f"SUMPRODUCT(MMULT({row},{column}))")
                for heading, column in zip(headings, columns, strict=True)
            ]

        scores = apply(posterior, "Score")
        top = self.working.formula("Top score", f"MAX({_span(scores[0], scores[-1])})")
        odds = [
            self.working.formula(f"Odds {group}", f"IF({score}-{top}<-700,0,EXP({score}-{top}))")
            for group, score in zip(groups, scores, strict=True)
        ]
        all_odds = _span(odds[0], odds[-1])
        total = self.working.formula("Sum of odds", f"SUM({all_odds})")
        merits = odds if decision is None else apply(decision, "Index")
        if decision is None and (costs := self.fitted.decision_rule.costs) is not None:
            headings = [f"Less the cost of {group}" for group in groups]
            merits = [
                self.working.formula(
                    heading, f"-SUMPRODUCT(MMULT({all_odds},{self.rule.values(heading, cost)}))"
                )
                for heading, cost in zip(headings, costs.T / abs(costs).max(), strict=True)
            ]
        shown = [(f"Score({g})", cell) for g, cell in zip(groups, scores, strict=True)]
        return [
            ("Predicted", f"INDEX({self._groups},{self._first_best(merits)})"),
            *((f"P({g})", f"{cell}/{total}") for g, cell in zip(groups, odds, strict=True)),
            *(shown if len(groups) > 2 else [("Score", scores[1])]),
        ]

    def _first_best(self, cells: list[str]) -> str:
        """A tie goes to the first group, as in `predict`."""
        row = _span(cells[0], cells[-1])
        least = f"MAX({row})-{literal(TIE)}*MAX(1,ABS(MAX({row})))"
        from_the_end = f"COLUMN({cells[-1]})+1-COLUMN({row})"
        formula = f"{len(cells) + 1}-SUMPRODUCT(MAX(({row}>={least})*({from_the_end})))"
        return self.working.formula("Group number", formula)

    def _by_leaves(self, x: list[str], leaves: list[Leaf]) -> list[tuple[str, str]]:
        """A leaf that asks nothing of a column takes a row that lacks it."""
        rows = self.rule.values("Leaf", [leaf.words for leaf in leaves])
        tests = [f"(ROW({rows})-1)"]
        for j in sorted({j for leaf in leaves for j in (*leaf.bounds, *leaf.levels)}):
            column = self.encoder.columns[j]
            cell = self.working.formula(column.name, f'IFERROR({x[j]},"")')
            if column.levels is None:
                ends = np.array([leaf.bounds.get(j, (-np.inf, np.inf)) for leaf in leaves])
                low, high = (
                    self.rule.values(f"{column.name} {word}", end.clip(NEVER, -NEVER))
                    for word, end in zip(("from", "below"), ends.T, strict=True)
                )
                free = f"({low}={literal(NEVER)})*({high}={literal(-NEVER)})"
                tests.append(f"({free}+ISNUMBER({cell})*({cell}>={low})*({cell}<{high})>0)")
            else:
                lists = [",".join(map(str, leaf.levels.get(j, ()))) for leaf in leaves]
                among = self.rule.values(f"{column.name} among", [f",{text}," for text in lists])
                tests.append(f'(({among}=",,")+ISNUMBER(FIND(","&{cell}&",",{among}))>0)')
        entries = [*self._entries.values()]
        sound = f"(COUNT({_span(entries[0], entries[-1])})={self._n_typed})*({self._n_typed}>0)"
        number = _or_error(f"{sound}*SUMPRODUCT({'*'.join(tests)})")
        at = self.working.formula("Leaf number", number)
        if self.fitted.rule is None:
            values = self.rule.values("Predicted", [leaf.prediction for leaf in leaves])
            return [("Predicted", f"INDEX({values},{at})")]
        numbers = self.rule.values("Group number", [leaf.prediction + 1 for leaf in leaves])
        found = [("Predicted", f"INDEX({self._groups},INDEX({numbers},{at}))")]
        shares = np.array([leaf.posteriors for leaf in leaves])
        for group, column in zip(self.fitted.response.groups, shares.T, strict=True):
            heading = f"P({printed(group)})"
            found.append((heading, f"INDEX({self.rule.values(heading, column)},{at})"))
        return found

    @property
    def _groups(self) -> str:
        return self.rule.values("Group", self.fitted.response.groups.tolist())

    def _note(self, predicted: str) -> str:
        """What is wrong with the row's entries, or why it has no result."""
        faults = [self.working.formula("Fault", fault) for fault in self._faults]
        complete = f"{self._n_typed}={len(faults)}"
        why = f'IF({complete},"These values have no result.","The row is incomplete.")'
        said = self.working.formula("Faults", "&".join(faults))
        return f'IF({said}<>"",{said},IF(AND({self._n_typed}>0,ISERROR({predicted})),{why},""))'
