"""A spreadsheet's formulas from the columns of a case to its group, posteriors and scores."""

from dataclasses import dataclass

import numpy as np

from formda.errors import printed
from formda.export.cell_formulas import literal
from formda.export.sheet import HUGE, Sheet, or_error, span
from formda.export.written_rule import center
from formda.model.fitted_model import FittedModel
from formda.model.written import Leaf
from formda.numerics.arrays import Array
from formda.numerics.decisions import TIE


@dataclass
class Outcomes:
    """Given a formula for each column, `x`, it gives the heading and formula of each result."""

    fitted: FittedModel
    working: Sheet
    rule: Sheet

    def by_scores(
        self, x: list[str], posterior: Array, decision: Array | None
    ) -> list[tuple[str, str]]:
        """By functions of the centered columns, as `score_functions` gives them."""
        names = [column.name for column in self.fitted.encoder.columns]
        groups = list(map(printed, self.fitted.response.groups))
        cells = [self.working.formula("Intercept", "1")]
        for name, formula, mean in zip(names, x, center(self.fitted), strict=True):
            cells.append(self.working.formula(f"{name}, centred", f"{formula}-{literal(mean)}"))
        terms, row = ["Intercept", *names], span(cells[0], cells[-1])
        self.rule.values("Term", terms)

        def apply(functions: Array, what: str) -> list[str]:
            pairs = zip(groups, np.maximum(functions, -HUGE).T, strict=True)
            return [self._function(f"{what} {group}", own, terms, row) for group, own in pairs]

        scores = apply(posterior, "Score")
        top = self.working.formula("Top score", f"MAX({span(scores[0], scores[-1])})")
        odds = [
            self.working.formula(f"Odds {group}", f"IF({score}-{top}<-700,0,EXP({score}-{top}))")
            for group, score in zip(groups, scores, strict=True)
        ]
        all_odds = span(odds[0], odds[-1])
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

    def _function(self, heading: str, coefficients: Array, terms: list[str], row: str) -> str:
        """A row r of terms times a column; or r Q r′, with the coefficients as a triangle Q."""
        if len(coefficients) == len(terms):
            return self.working.formula(
                heading, f"SUMPRODUCT(MMULT({row},{self.rule.values(heading, coefficients)}))"
            )
        matrix = np.zeros((len(terms), len(terms)))
        matrix[np.triu_indices(len(terms))] = coefficients
        first, *_, last = map(self.rule.values, [f"{heading}, × {t}" for t in terms], matrix.T)
        block = f"{first.partition(':')[0]}:{last.partition(':')[2]}"
        return self.working.formula(heading, f"SUMPRODUCT(MMULT({row},{block}),{row})")

    def _first_best(self, cells: list[str]) -> str:
        """A tie goes to the first group, as in `predict`."""
        row = span(cells[0], cells[-1])
        least = f"MAX({row})-{literal(TIE)}*MAX(1,ABS(MAX({row})))"
        from_the_end = f"COLUMN({cells[-1]})+1-COLUMN({row})"
        formula = f"{len(cells) + 1}-SUMPRODUCT(MAX(({row}>={least})*({from_the_end})))"
        return self.working.formula("Group number", formula)

    def by_leaves(self, x: list[str], leaves: list[Leaf], sound: str) -> list[tuple[str, str]]:
        """A leaf that asks nothing of a column takes a row that lacks it, if it is `sound`."""
        rows = self.rule.values("Leaf", [leaf.words for leaf in leaves])
        tests = [f"(ROW({rows})-1)"]
        for j in sorted({j for leaf in leaves for j in (*leaf.bounds, *leaf.levels)}):
            column = self.fitted.encoder.columns[j]
            cell = self.working.formula(column.name, f'IFERROR({x[j]},"")')
            if column.levels is None:
                ends = np.array([leaf.bounds.get(j, (-np.inf, np.inf)) for leaf in leaves])
                low, high = (
                    self.rule.values(f"{column.name} {word}", end.clip(-HUGE, HUGE))
                    for word, end in zip(("from", "below"), ends.T, strict=True)
                )
                free = f"({low}={literal(-HUGE)})*({high}={literal(HUGE)})"
                tests.append(f"({free}+ISNUMBER({cell})*({cell}>={low})*({cell}<{high})>0)")
            else:
                lists = [",".join(map(str, leaf.levels.get(j, ()))) for leaf in leaves]
                among = self.rule.values(f"{column.name} among", [f",{text}," for text in lists])
                tests.append(f'(({among}=",,")+ISNUMBER(FIND(","&{cell}&",",{among}))>0)')
        number = or_error(f"{sound}*SUMPRODUCT({'*'.join(tests)})")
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
