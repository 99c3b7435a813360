"""What every classifier's results share: predictions, assessment and validation."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from formda.design.chunks import add_up, is_chunked
from formda.design.frames import as_pandas
from formda.design.response import Response
from formda.design.rows import complete_rows, read_weights
from formda.errors import FormdaError
from formda.fitting.resampling import Scheme, cross_predict, outcomes
from formda.fitting.stakes import Stakes
from formda.numerics.arrays import Array
from formda.report.numbers import Format, show
from formda.report.table import Table
from formda.results.base import Drawing, Model, Results
from formda.results.lazy import lazy_on_dask
from formda.results.partition import draw_partition
from formda.validation import assessment
from formda.validation.assessment import Assessment, Outcomes, Setting, whole
from formda.validation.metrics import Tally
from formda.validation.tables import (
    chance_table,
    classification_table,
    group_table,
    performance_table,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


MAX_TABLE_ROWS = 200


class ClassifierResults(Results[Model]):
    """The results of a classifier.

    Examples
    --------
    >>> import formda
    >>> fit = formda.discriminant("group ~ price + lot", formda.datasets.load("homes"))
    >>> fit.predict({"price": [110_000, 400_000], "lot": [6_000, 12_000]}).tolist()
    ['Brookside', 'Stone Brook']
    >>> fit.cross_validate(cv=5).nobs
    203
    """

    @property
    def _response(self) -> Response:
        if self._study.response is None:
            raise FormdaError("This needs groups: fit with a left side, as in 'group ~ a + b'.")
        return self._study.response

    @property
    def _stakes(self) -> Stakes:
        assert self._response and self._trained.stakes is not None
        return self._trained.stakes

    @property
    def groups(self) -> pd.Index:
        """The groups, in a categorical's order or else sorted."""
        return self._response.groups.copy()

    @property
    def counts(self) -> pd.Series[Any]:
        """The cases used in each group."""
        return pd.Series(whole(self._study.counts), self.groups, name="count")

    @property
    def priors(self) -> pd.Series[float]:
        """The prior probability of each group."""
        return pd.Series(self._stakes.priors, self.groups, name="prior")

    @property
    def costs(self) -> pd.DataFrame:
        """The cost of each assignment (columns) for each true group (rows)."""
        costs, groups = self._stakes.costs, self.groups
        matrix = 1 - np.eye(len(groups)) if costs is None else costs
        return pd.DataFrame(matrix, groups.rename("actual"), groups.rename("predicted"))

    @lazy_on_dask
    def predict(self, newdata: Any = None) -> pd.Series[Any]:
        """The group of each row, on the rows' index; missing where a predictor is."""
        response, design = self._response, self._design(newdata)
        return response.labels(self._trained.assign(design), design.frame.index)

    @lazy_on_dask
    def predict_proba(self, newdata: Any = None) -> pd.DataFrame:
        """The posterior probability of each group for each row."""
        groups, design = self.groups, self._design(newdata)
        return pd.DataFrame(self._trained.proba(design).T, design.frame.index, groups, copy=False)

    def assess(self, newdata: Any = None) -> Assessment:
        """Hold the predictions against the true groups of the training rows, or of new rows.

        New rows are weighted if the fit's weights are a column that they have too. Data in chunks,
        or a Dask DataFrame, is reduced to counts, which give all but the AUC and the curves.
        """
        if is_chunked(source := self._study.collection if newdata is None else newdata):
            return self._assess_chunks(source, own=newdata is None)
        if newdata is None:
            setting = self._setting("training", "Original")
            return Assessment(
                setting, [outcomes(self.sample, *self._trained.classify(self.sample.design))]
            )
        data = as_pandas(newdata)
        rows, held_out = self._hold_out(data)
        if not len(held_out.y):
            raise FormdaError("No new row has both a group and all the predictors.")
        lost = len(data) - len(np.unique(rows))
        notes = [f"{lost:,} incomplete rows were left out."] if lost else []
        return Assessment(self._setting("hold-out", "Hold-out", *notes), [held_out])

    def loo(self) -> Assessment:
        """Leave out each case, or each subject, in turn, holding the priors."""
        return self._validate(Scheme.of(self.sample, "loo"))

    def cross_validate(self, cv: Any = 10, repeats: int = 1, seed: int | None = None) -> Assessment:
        """Validate on stratified folds, learning everything again in each.

        Parameters
        ----------
        cv : int, "loo" or a scikit-learn splitter
        repeats : int
        seed : int, optional
            For the folds; by default the fit's, which is 0 unless another was given.
        """
        seed = self.sample.seed if seed is None else seed
        return self._validate(Scheme.of(self.sample, cv, repeats, seed))

    def _assess_chunks(self, source: Any, own: bool) -> Assessment:
        formula, weights = self._study.blueprint.formula, self._study.weights
        needed = [
            *formula.columns,
            *(formula.response.columns if formula.response else ()),
            str(weights),
        ]
        tally = add_up(self._detached(own)._tally, source, needed)
        if not tally.confusion.any():
            raise FormdaError("No new row has both a group and all the predictors.")
        return Assessment(
            self._setting("training", "Original") if own else self._setting("hold-out", "Hold-out"),
            tally,
        )

    def _tally(self, chunk: pd.DataFrame) -> Tally:
        if self._study.is_own:
            # The fit dropped the rows that lack any column of the formula, used or not.
            chunk = chunk.iloc[
                complete_rows(self._study.blueprint.formula, chunk, self._study.weights)
            ]
        return self._hold_out(chunk)[1].tally

    def _validate(self, scheme: Scheme) -> Assessment:
        runs = cross_predict(self._trained.method, self._fit.options, scheme)
        return Assessment(self._validation_setting(scheme), runs)

    def _validation_setting(self, scheme: Scheme, *notes: str) -> Setting:
        sample, unit = self.sample, "case" if self._study.subject is None else "subject"
        sizes = (
            self._study.counts
            if sample.subjects is None
            else pd.Series(sample.subjects).groupby(sample.y).nunique().to_numpy()
        )
        notes += tuple(
            f"Group {group!r} has one {unit}, which counts as misclassified when it is left out."
            for group in self.groups[sizes <= 1].tolist()
        )
        w, worth = sample.weights, 1.0
        if w is not None and w.max() > 1 and not scheme.leaves_one_out:
            worth = min(w.sum() / (w @ w), 1)  # Kish's effective number of cases, over their number
            notes += (
                "A weighted row stays whole in one fold, and the tests allow for that. In a table "
                "of counts this understates the hit rate; leave-one-out does not.",
            )
        return replace(self._setting("cross-validation", scheme.label, *notes), worth=worth)

    def _setting(self, kind: Any, label: str, *notes: str) -> Setting:
        stakes = self._stakes
        priors = None if stakes.source == "proportional" else stakes.priors
        independent = self._study.subject is None
        return Setting(kind, label, self._response, stakes.costs, priors, independent, notes)

    def _hold_out(self, data: pd.DataFrame) -> tuple[Array, Outcomes]:
        """The positions and outcomes of the complete cases among new rows."""
        response, name = self._response, self._study.weights
        weighted = isinstance(name, str) and name in data.columns
        labels = response.variable.columns if response.variable else ()
        design = self._design(data, (*labels, name) if weighted else labels)
        rows, y, weights = response.observe(design.frame)
        if weighted:
            weights = read_weights(name, design.frame)[rows] * (1 if weights is None else weights)
        proba, assigned = self._trained.classify(design.take(rows))
        kept = (assigned >= 0) & (True if weights is None else weights > 0)
        weights = None if weights is None else weights[kept]
        index = design.frame.index[rows[kept]]
        return rows[kept], Outcomes(index, y[kept], assigned[kept], proba[:, kept], weights)

    def _default_validation(self) -> Assessment:
        """The validation that summaries and plots show.

        In a table of counts, holding out a whole row would take a pattern from its own group only.
        """
        sample = self.sample
        counted = sample.weights is not None and all(c.from_factor for c in sample.columns)
        return self.loo() if counted and len(sample) <= MAX_TABLE_ROWS else self.cross_validate()

    @cached_property
    def _validated(self) -> Assessment | str:
        """That validation, or why there is none."""
        if not self.has_rows:
            return f"Validation needs the rows of the data, and {self._study.why_no_rows}."
        try:
            return self._default_validation()
        except FormdaError as error:
            return f"There is no cross-validation. {error}"

    def _assessments(self) -> list[Assessment]:
        """What the summary sets side by side, ending with the one to trust."""
        if not self.has_rows and self._study.collection is None:
            return []
        return [self.assess(), *([] if isinstance(self._validated, str) else [self._validated])]

    def _header(self) -> dict[str, str]:
        if self._study.response is None:
            return {}
        stakes, sample = self._stakes, self._study.sample
        header = {
            "No. groups": str(len(self.groups)),
            "No. predictors": show(len(self.columns), "count"),
            "Priors": stakes.source,
            "Costs": "equal" if stakes.costs is None else "given",
        }
        if sample is not None and sample.subjects is not None:
            header["No. subjects"] = show(len(np.unique(sample.subjects)), "count")
        return header

    def _cases_table(self) -> Table:
        table = super()._cases_table()
        if self._study.response is None:
            return table
        priors = np.append(self._stakes.priors, [np.nan] * (len(table.data) - len(self.groups)))
        formats: dict[str, Format] = dict.fromkeys(table.data.columns, "count")
        return replace(
            table, data=table.data.assign(Prior=priors), formats=formats | {"Prior": "fixed"}
        )

    def _all_tables(self, full: bool) -> list[Table]:
        tables = super()._all_tables(full)
        if self._study.response is None:
            return tables
        if self._stakes.costs is not None:
            note = "Rows are the actual groups, columns the predicted."
            tables.append(Table("Costs", self.costs.rename_axis(index=None), "number", [note]))
        if not (shown := self._assessments()):
            return tables
        tables.append(classification_table({a.label: a.confusion for a in shown}))
        chance = chance_table({a.label: a.chance for a in shown})
        tables.append(chance.noting(*dict.fromkeys(note for a in shown for note in a.notes)))
        if full or self._stakes.costs is not None:
            tables.append(performance_table({a.label: a.metrics for a in shown}, chance=False))
        if full:
            tables.append(group_table(shown[-1].by_group).noting(f"{shown[-1].label} predictions."))
        return tables

    def _conventions(self) -> list[str]:
        if self._study.response is not None and isinstance(self._validated, str):
            return [self._validated]
        return []

    def _plots(self) -> dict[str, Drawing]:
        if self._study.response is None:
            return {}
        plots: dict[str, Drawing] = {k: partial(self._draw_assessment, k) for k in assessment.PLOTS}
        return plots | {"partition": self._draw_partition}

    def _draw_assessment(self, kind: str, ax: Axes) -> None:
        """From validated predictions, since those for the training rows flatter."""
        if isinstance(self._validated, str):
            raise FormdaError(f"{self._validated} Plot assess() or assess(newdata) instead.")
        self._validated.plot(kind, ax)

    def _draw_partition(self, ax: Axes) -> None:
        draw_partition(ax, self._trained, self.sample)
