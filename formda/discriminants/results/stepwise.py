"""The results of a stepwise analysis: the record of its search, and validation that repeats it."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_count, check_flag
from formda.design.matrix import Design
from formda.discriminants.closed_form import has_closed_form
from formda.discriminants.inference.unequal import bonferroni
from formda.discriminants.results.analysis import DiscriminantResults
from formda.discriminants.results.hypothesis_tests import as_table
from formda.discriminants.results.tables import MAX_ROWS
from formda.discriminants.results.verdicts import tests_candidates
from formda.discriminants.solver.selection import Selection
from formda.discriminants.solver.sweep import CRITERIA, Moves, log_inverse_lambda
from formda.errors import Unavailable
from formda.model.fitted_model import FittedModel
from formda.model.training import train
from formda.numerics.group_tests import f_test
from formda.report.formats import Format
from formda.report.prose import joined, say
from formda.report.table import Table
from formda.report.wording import bounded, series
from formda.validation.assessing import validate
from formda.validation.assessment import Assessment
from formda.validation.resampling import over_folds
from formda.validation.schemes import Scheme


class StepwiseResults(DiscriminantResults):
    """The results of `formda.stepwise`: those of the selected terms, and the search.

    Examples
    --------
    >>> import formda
    >>> fit = formda.stepwise("species ~ .", formda.datasets.load("iris"))
    >>> fit.steps["wilks_lambda"].round(3).tolist()
    [0.059, 0.037, 0.025, 0.023]
    """

    @property
    def _search(self) -> Selection:
        assert self.model.selection is not None
        return self.model.selection

    @property
    def selected(self) -> list[str]:
        """The selected terms, in order of entry."""
        return [self._search.names[term] for term in self._search.selected()]

    @property
    def steps(self) -> pd.DataFrame:
        """Each entry or removal, with the term's partial F and the criteria after it.

        `pvalue` is what `p_enter` and `p_remove` are held against. The term was picked for it, so
        it is no test, and the summary leaves it out.
        """
        search, parts = self._search, []
        for i, (action, term, _) in enumerate(search.steps):
            sweep = search.sweep(search.selected(i))
            moves = (
                search.entries(sweep, [term])
                if action == "enter"
                else sweep.removals(search.widths)
            )
            parts.append(self._moves(moves).loc[[search.names[term]]])
        table = pd.concat(
            parts or [self._moves(search.entries(search.sweep(()), []))]
        ).reset_index()
        table.insert(0, "action", pd.Index([step.action for step in search.steps], dtype=str))
        return table.drop(columns="min_tolerance").set_axis(
            pd.RangeIndex(1, len(table) + 1, name="step")
        )

    def candidates(self, step: int | None = None) -> pd.DataFrame:
        """Every term after a step (0 is the start; by default the last).

        A selected term has its F to remove and any other its F to enter; the criteria are those
        that the move would leave.
        """
        search = self._search
        if step is not None:
            check_count("step", step, 0, len(search.steps))
        sweep = search.sweep(search.selected(step))
        table = pd.concat(
            [self._moves(sweep.removals(search.widths)), self._moves(search.entries(sweep))]
        )
        table.insert(0, "selected", np.arange(len(table)) < len(sweep.selected))
        return table

    def block_tests(self) -> pd.DataFrame:
        """What each block of `keep` adds to the blocks before it."""
        search, selected, rows = self._search, list[int](), []
        for block in search.blocks:
            before, after = search.sweep(selected), search.sweep(selected := selected + block)
            gain = log_inverse_lambda(after.gram) - log_inverse_lambda(before.gram)
            test = before.test(
                gain, np.array(len(after.columns) - len(before.columns)), len(before.columns)
            )
            rows.append([np.exp(-log_inverse_lambda(after.gram)), np.exp(-gain), *test])
        total, partial, *test_columns = np.array(rows, dtype=float).reshape(-1, 5).T
        index = pd.RangeIndex(1, len(rows) + 1, name="block")
        table = as_table(
            self,
            {"wilks_lambda": total, "partial_lambda": partial, **f_test(*test_columns)},
            index,
            "moments",
        )
        table.insert(
            0, "terms", [", ".join(search.names[t] for t in block) for block in search.blocks]
        )
        return table

    def selection_frequency(
        self, cv: Any = 2, repeats: int = 25, seed: int | None = None
    ) -> pd.Series[float]:
        """The share of half-samples in which each term is selected, the highest first.

        More folds share so many cases that they would pick the same noise again.
        """
        scheme, counts = (
            Scheme.of(self.sample, cv, repeats, seed),
            dict.fromkeys(self._search.names, 0),
        )
        for _, selected in over_folds(self.fitted_model.spec, self.sample, scheme, _selected):
            counts |= {term: counts[term] + 1 for term in selected}
        shares = pd.Series(counts, name="frequency").rename_axis("term") / scheme.size
        return shares.sort_values(ascending=False, kind="stable")

    def loo(self, reselect: bool = True) -> Assessment:
        """Leave out each case and select again; without `reselect`, SPSS's optimistic way."""
        return self.cross_validate("loo", reselect=reselect)

    def cross_validate(
        self, cv: Any = 10, repeats: int = 1, seed: int | None = None, reselect: bool = True
    ) -> Assessment:
        """Validate on stratified folds, selecting again in each unless `reselect` is False."""
        if check_flag("reselect", reselect):
            return super().cross_validate(cv, repeats, seed)
        validated = validate(self._fixed, self.sample, Scheme.of(self.sample, cv, repeats, seed))
        return validated.optimistic(
            "Terms fixed",
            "With the terms fixed, validation is optimistic too: the cases left out helped to "
            "choose them.",
        )

    @cached_property
    def _fixed(self) -> FittedModel:
        """The fit that forces the selected terms in, and selects no others."""
        spec = self.fitted_model.settled.changing(
            keep=self.selected, max_steps=0, direction="forward"
        )
        return train(spec, self.sample)

    def _method_sentences(self) -> list[str]:
        limits = self._search.limits
        how = {"both": "Stepwise"}.get(limits.direction, limits.direction.capitalize())
        kept = series([*map(self.label, self.selected)]) or "no predictor"
        by = CRITERIA[limits.criterion][2].replace("Least", "the least")
        sentences: list[str] = [
            say("{} selection by {} ({}) retained {}.", how, by, self._limits(), kept)
        ]
        if not isinstance(self.validation, Unavailable):
            sentences.append("The selection was repeated within each validation fold.")
        if tests_candidates(self):
            sentences.append(
                "Tests of the selected predictors are not reported, because selection biases them."
            )
        return [*sentences, *super()._method_sentences()]

    def _moves(self, moves: Moves) -> pd.DataFrame:
        search, criterion = self._search, self._search.limits.criterion
        passes = np.where(np.isnan(moves.partial[0]), np.nan, 1)
        columns = {
            "wilks_lambda": passes * moves.wilks,
            **({} if criterion == "wilks" else {criterion: passes * CRITERIA[criterion][0](moves)}),
            **f_test(*moves.partial),
            "tolerance": moves.tolerance,
            "min_tolerance": moves.least_tolerance,
        }
        return as_table(
            self,
            columns,
            pd.Index([search.names[t] for t in moves.terms], name="term", dtype=str),
            "moments",
        )

    def _limits(self) -> str:
        limits = self._search.limits
        name, text = (say("*p*"), bounded) if limits.by_p else (say("*F*"), "{:g}".format)
        parts = []
        if limits.direction != "backward":
            parts.append(say("{} to enter {}", name, text(limits.enter)))
        if limits.direction != "forward":
            parts.append(say("{} to remove {}", name, text(limits.remove)))
        return joined(", ", parts)

    @property
    def title(self) -> str:
        """The name of the analysis, as it heads the summary."""
        return f"Stepwise {super().title.lower()}"

    def _header(self) -> dict[str, str]:
        limits = self._search.limits
        return {
            **super()._header(),
            "Selection": f"{limits.criterion}, direction {limits.direction}; {self._limits()}",
            "Terms selected": f"{len(self.selected)} of {len(self._search.names):,}",
        }

    def _tables(self, full: bool) -> list[Table]:
        own = []
        if self._search.blocks:
            note = "F tests each block's gain over those before it."
            own.append(self._search_table("Blocks", self.block_tests(), note))
        if self._search.steps:
            note = "F is the term's partial F. The term was picked for it, so it gets no p-value."
            own.append(self._search_table("Steps", self.steps.drop(columns="pvalue"), note))
        last = (
            self.candidates().drop(columns="pvalue").sort_values(["selected", "F"], ascending=False)
        )
        last = last.iloc[: MAX_ROWS if full else len(self.selected) + 10]
        note = "F to remove for a selected term, and F to enter for the others."
        own.append(self._search_table("Terms after the last step", last, note))
        if full and not isinstance(self.validation, Unavailable):
            shares = self.selection_frequency().iloc[:MAX_ROWS].rename_axis("Term")
            note = "In 50 random halves of the cases."
            own.append(Table("Selection frequency", shares.to_frame("Selected"), "percent", [note]))
        if tests_candidates(self):
            pvalue = bonferroni(self._search.moments, self.model.knows_spreads)
            note = "The best single column, with Bonferroni's adjustment for the number of them."
            data = pd.DataFrame({"pvalue": [pvalue]}, ["The groups differ in some candidate"])
            own.append(Table("Test of all candidates", data, {}, [note]))
        return own + super()._tables(full)

    def _search_table(self, title: str, data: pd.DataFrame, note: str) -> Table:
        criterion, shares = (
            self._search.limits.criterion,
            ("tolerance", "min_tolerance", "partial_lambda"),
        )
        names = ("action", "term", "terms", "selected", *shares)
        headings = {name: name.replace("_", " ").capitalize() for name in names}
        formats: dict[str, Format] = dict.fromkeys(shares, "fixed")
        data = data.dropna(axis=1, how="all").rename_axis(str(data.index.name).capitalize())
        return Table(title, data, formats, [note], headings | {criterion: CRITERIA[criterion][2]})

    def _assessments(self) -> list[Assessment]:
        shown = super()._assessments()
        if len(shown) == 2:
            shown.insert(
                1, self.cross_validate("loo" if self._fixed_has_closed_form else 10, reselect=False)
            )
        return shown

    def _conventions(self) -> list[str]:
        notes = super()._conventions()
        if not isinstance(self.validation, Unavailable):
            spss = " SPSS validates with the terms fixed." if self._fixed_has_closed_form else ""
            notes.insert(
                1,
                f"Report the {self.validation.label} figures, which repeat the selection in every "
                f"fold.{spss}",
            )
        if self.objection("pvalue"):
            notes.append(
                "The limits on entry treat rows as independent, so they admit terms too easily."
            )
        return notes

    @property
    def _fixed_has_closed_form(self) -> bool:
        return has_closed_form(self._fixed, self.sample)


def _selected(fitted: FittedModel, held_out: Design) -> list[str]:
    search = getattr(fitted.parameters, "selection", None)  # a fold may have nothing to select from
    return [search.names[term] for term in search.selected()] if search else []
