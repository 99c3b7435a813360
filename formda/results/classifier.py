"""What every classifier's results share: predictions, assessment and validation."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from formda.design.response import Response
from formda.errors import FormdaError
from formda.fitting import assessing
from formda.fitting.resampling import Scheme
from formda.fitting.stakes import Stakes
from formda.report.numbers import show
from formda.report.table import Table
from formda.results.base import Drawing, Model, Results
from formda.results.lazy import lazy_on_dask
from formda.results.partition import draw_partition
from formda.validation import assessment
from formda.validation.assessment import Assessment, whole
from formda.validation.tables import (
    chance_table,
    classification_table,
    group_table,
    performance_table,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
        return self._study.require_groups()[0]

    @property
    def _stakes(self) -> Stakes:
        return self._study.require_groups()[1]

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
        matrix, groups = self._stakes.cost_matrix, self.groups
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
        return assessing.assess(self._fit, newdata)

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
        return self._validate(Scheme.of(self.sample, cv, repeats, seed))

    def _validate(self, scheme: Scheme) -> Assessment:
        return assessing.validate(self._fit, scheme)

    def _default_validation(self) -> Assessment:
        """The validation that summaries and plots show."""
        return self._validate(Scheme.default(self.sample))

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
