"""The results of a stepwise analysis: the record of its search, and validation that repeats it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from formda.discriminants.closed_form import has_closed_form
from formda.discriminants.model.selection import Selection
from formda.discriminants.model.significance import f_test
from formda.discriminants.model.sweep import CRITERIA, Moves, log_inverse_lambda
from formda.discriminants.results import prose
from formda.discriminants.results.analysis import DiscriminantResults
from formda.discriminants.results.tables import MAX_ROWS
from formda.fitting.resampling import Scheme
from formda.fitting.study import fit_study
from formda.fitting.training import train
from formda.options import check_count, check_flag
from formda.progress import progress
from formda.report.numbers import Format, p_equals
from formda.report.table import Table
from formda.report.wording import bounded, series
from formda.validation.assessment import Assessment

OPTIMISTIC = "P-values are optimistic, because the same cases chose the terms."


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
        """Each entry or removal, with the term's partial F and the criteria after it."""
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
        table = self._test(
            {"wilks_lambda": total, "partial_lambda": partial, **f_test(*test_columns)}, index
        )
        table.insert(
            0, "terms", [", ".join(search.names[t] for t in block) for block in search.blocks]
        )
        return table

    def selection_frequency(
        self, cv: Any = 10, repeats: int = 5, seed: int | None = None
    ) -> pd.Series[float]:
        """The share of cross-validation folds in which each term is selected, the highest first."""
        sample = self.sample
        scheme = Scheme.of(sample, cv, repeats, seed)
        counts = dict.fromkeys(self._search.names, 0)
        for split in progress(scheme.splits(), "Selections", scheme.size):
            model = train(self._trained.method, sample.split(*split)[0], self._fit.options)[0].model
            search: Any = getattr(model, "selection", None)
            for term in search.selected() if search else ():
                counts[search.names[term]] += 1
        shares = pd.Series(counts, name="frequency").rename_axis("term") / scheme.size
        return shares.sort_values(ascending=False, kind="stable")

    def loo(self, reselect: bool = True) -> Assessment:
        """Leave out each case and select again; without `reselect`, SPSS's optimistic way."""
        if check_flag("reselect", reselect):
            return super().loo()
        return self._as_selected(Scheme.of(self.sample, "loo"))

    def cross_validate(
        self, cv: Any = 10, repeats: int = 1, seed: int | None = None, reselect: bool = True
    ) -> Assessment:
        """Validate on stratified folds, selecting again in each unless `reselect` is False."""
        if check_flag("reselect", reselect):
            return super().cross_validate(cv, repeats, seed)
        return self._as_selected(Scheme.of(self.sample, cv, repeats, seed))

    def describe(self) -> str:
        """A Methods paragraph and a Results paragraph in APA style, from the fitted numbers."""
        limits = self._search.limits
        how = {"both": "Stepwise"}.get(limits.direction, limits.direction.capitalize())
        kept = series(self.selected) or "no predictor"
        sentences = [
            f"{how} selection by {CRITERIA[limits.criterion][2]} ({self._limits()}) retained "
            f"{kept}."
        ]
        if not isinstance(self._validated, str):
            sentences.append("The selection was repeated within each validation fold.")
        if not self._permutes:
            sentences.append(
                "Tests of the selected predictors are not reported, because selection biases them."
            )
        return prose.describe(self, " ".join(sentences))

    def _as_selected(self, scheme: Scheme) -> Assessment:
        """Validation that holds the terms fixed, although the held-out cases helped choose them."""
        options = {
            **self._fit.options,
            "keep": self.selected,
            "max_steps": 0,
            "direction": "forward",
        }
        fixed = fit_study(self._trained.method, self._study, options)
        model = replace(fixed.trained.model, selection=None)
        validated = DiscriminantResults(
            replace(fixed, trained=replace(fixed.trained, model=model))
        )._validate(scheme)
        return validated.optimistic(
            "Terms fixed",
            "With the terms fixed, validation is optimistic too: the cases left out helped to "
            "choose them.",
        )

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
        return self._test(
            columns, pd.Index([search.names[t] for t in moves.terms], name="term", dtype=str)
        )

    def _limits(self) -> str:
        limits = self._search.limits
        name, text = ("p", bounded) if limits.by_p else ("F", "{:g}".format)
        parts = []
        if limits.direction != "backward":
            parts.append(f"{name} to enter {text(limits.enter)}")
        if limits.direction != "forward":
            parts.append(f"{name} to remove {text(limits.remove)}")
        return ", ".join(parts)

    @property
    def _title(self) -> str:
        return f"Stepwise {super()._title.lower()}"

    def _header(self) -> dict[str, str]:
        limits = self._search.limits
        return {
            **super()._header(),
            "Selection": f"{limits.criterion}, direction {limits.direction}; {self._limits()}",
            "Terms selected": f"{len(self.selected)} of {len(self._search.names):,}",
        }

    def _tables(self, full: bool) -> list[Table]:
        search, criterion = self._search, self._search.limits.criterion
        headings = {
            name: name.replace("_", " ").capitalize()
            for name in (
                "action",
                "term",
                "terms",
                "selected",
                "tolerance",
                "min_tolerance",
                "partial_lambda",
            )
        }
        headings |= {criterion: CRITERIA[criterion][2]}
        formats: dict[str, Format] = dict.fromkeys(
            ("tolerance", "min_tolerance", "partial_lambda"), "fixed"
        )

        def table(title: str, data: pd.DataFrame, note: str) -> Table:
            data = data.dropna(axis=1, how="all").rename_axis(str(data.index.name).capitalize())
            return Table(title, data, formats, [note], headings)

        own = []
        if search.blocks:
            own.append(
                table(
                    "Blocks", self.block_tests(), "F tests each block's gain over those before it."
                )
            )
        if search.steps:
            own.append(
                table(
                    "Steps",
                    self.steps,
                    "F is the term's partial F." + f" {OPTIMISTIC}" * (not self._permutes),
                )
            )
        note = "F to remove for a selected term, and F to enter for the others."
        last = self.candidates().sort_values(["selected", "F"], ascending=False)
        own.append(
            table(
                "Terms after the last step",
                last.iloc[: MAX_ROWS if full else len(self.selected) + 10],
                note,
            )
        )
        if full and self.has_rows and not isinstance(self._validated, str):
            shares = (
                self.selection_frequency().iloc[:MAX_ROWS].rename_axis("Term").to_frame("Selected")
            )
            own.append(
                Table(
                    "Selection frequency",
                    shares,
                    "percent",
                    ["In five repeats of 10-fold cross-validation."],
                )
            )
        tests = (
            t.noting(OPTIMISTIC)
            if t.title in {"Wilks' tests", "MANOVA", "Pairwise tests"} and not self._permutes
            else t
            for t in super()._tables(full)
        )
        return [*own, *tests]

    def _assessments(self) -> list[Assessment]:
        shown = super()._assessments()
        if len(shown) == 2:
            shown.insert(
                1, self.cross_validate("loo" if self._fixed_has_closed_form else 10, reselect=False)
            )
        return shown

    def _conventions(self) -> list[str]:
        notes = super()._conventions()
        if not isinstance(self._validated, str):
            spss = " SPSS validates with the terms fixed." * self._fixed_has_closed_form
            notes.insert(
                1,
                f"Report the {self._validated.label} figures, which repeat the selection in every "
                f"fold.{spss}",
            )
        if self._permutes:
            notes.append(
                "The limits on entry treat rows as independent, so they admit terms too easily."
            )
        return notes

    @property
    def _fixed_has_closed_form(self) -> bool:
        return has_closed_form(self.model, self.sample)


def nothing_qualifies(search: Selection) -> str:
    """The note on a search that selected no term."""
    moves, limits = search.entries(search.sweep(())), search.limits
    best = int(np.argmin(np.nan_to_num(moves.pvalues, nan=2)))
    cause = "No step was allowed" if limits.max_steps == 0 else "No term qualifies"
    return (
        f"{cause}, so the model predicts from the priors alone. The best candidate is "
        f"{search.names[best]!r}, with F = {moves.partial[0][best]:.2f} and "
        f"{p_equals(moves.pvalues[best])}; entry takes {'p ≤' if limits.by_p else 'F ≥'} "
        f"{limits.enter:g}."
    )
