"""Predictions held against the true groups."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from formda.checks import check_choice
from formda.errors import FormdaError, Unavailable
from formda.model.fitted_model import FittedModel
from formda.numerics.arrays import Array, whole
from formda.plots import Axes, Figure
from formda.report.formats import show
from formda.report.summary import Summary, shows_summary
from formda.report.table import Table
from formda.validation import metrics
from formda.validation.metrics import Tally
from formda.validation.performance_tables import (
    classification_table,
    group_table,
    performance_table,
)
from formda.validation.predictions import Predictions
from formda.validation.validity import Condition, conditions_of, objection

PLOTS = ("confusion", "roc", "gains", "calibration")


@dataclass(frozen=True)
class Procedure:
    """How some predictions were made: its name for a table and for a sentence, and its notes."""

    kind: Literal["training", "hold-out", "cross-validation"]
    label: str
    phrase: str = ""
    notes: tuple[str, ...] = ()
    effective_share: float = 1.0  # what a case counts for in the tests

    def noting(self, *notes: str) -> Procedure:
        """The same with more notes."""
        return replace(self, notes=(*self.notes, *notes))


TRAINING, HOLD_OUT = Procedure("training", "Original"), Procedure("hold-out", "Hold-out")


@shows_summary
class Assessment:
    """How well a classifier does on some cases.

    Made by ``assess``, ``loo`` and ``cross_validate``. After repeated cross-validation, counts and
    measures are means over the repeats, and `predicted` and `proba` are those of the first.

    Examples
    --------
    >>> import formda
    >>> left_out = formda.discriminant("species ~ .", formda.datasets.load("iris")).loo()
    >>> left_out.accuracy
    0.98
    >>> left_out.confusion.loc["versicolor"].tolist()
    [0, 48, 2]
    """

    def __init__(
        self,
        fitted: FittedModel,
        procedure: Procedure,
        runs: Sequence[Predictions] | Tally,
        index: pd.Index | None = None,
    ) -> None:
        self._response, self._rule = fitted.response, fitted.decision_rule
        self._conditions = conditions_of(fitted)
        self._counted, self._index = runs if isinstance(runs, Tally) else None, index
        self.procedure, self.runs = procedure, () if isinstance(runs, Tally) else tuple(runs)

    @cached_property
    def _tally(self) -> Tally:
        if self._counted is not None:
            return self._counted
        k, total = len(self.runs), sum((run.tally for run in self.runs[1:]), self.runs[0].tally)
        return Tally(total.confusion / k, total.log_loss / k, total.brier / k)

    @cached_property
    def _scores(self) -> dict[str, float]:
        priors = None if self._rule.source == "proportional" else self._rule.priors
        return metrics.scores(self._tally, self._rule.costs, priors)

    @property
    def _first(self) -> Predictions:
        if not self.runs:
            raise FormdaError("This assessment was reduced to counts; use predict() for the rows.")
        return self.runs[0]

    @property
    def _aucs(self) -> Array:
        blank = [np.full(len(self._response.groups), np.nan)]
        return np.asarray(np.mean([run.aucs for run in self.runs] or blank, axis=0))

    @property
    def label(self) -> str:
        """How the predictions were made, such as ``Leave-one-out``."""
        return self.procedure.label

    @property
    def phrase(self) -> str:
        """The kind of validation, as it stands in a sentence."""
        return self.procedure.phrase

    @property
    def _objection(self) -> Unavailable | None:
        training: set[Condition] = {"training"} if self.procedure.kind == "training" else set()
        return objection("chance", self._conditions | training)

    @property
    def notes(self) -> list[str]:
        """What to know when reading the figures."""
        notes = list(self.procedure.notes)
        if self._objection:
            notes.append(self._objection.reason)
        elif self.procedure.kind == "cross-validation":
            notes.append("After cross-validation the interval and the tests are approximate.")
        return notes

    @property
    def nobs(self) -> float:
        """The number of cases assessed."""
        return whole(self._tally.confusion.sum()).item()  # type: ignore[no-any-return]

    @cached_property
    def _rows(self) -> tuple[Array | slice, pd.Index]:
        """The first entry of each row in the first pass, and the rows' labels."""
        positions = self._first.positions
        assert self._index is not None
        if positions is None:
            return slice(None), self._index
        rows, entries = np.unique(positions, return_index=True)
        return entries, self._index[rows]

    @property
    def predicted(self) -> pd.Series[Any]:
        """The group assigned to each row; to its first copy, if they fell in several folds."""
        entries, index = self._rows
        return self._response.labels(self._first.assigned[entries], index)

    @cached_property
    def _proba(self) -> pd.DataFrame:
        entries, index = self._rows
        return pd.DataFrame(self._first.proba[entries], index, self._response.groups, copy=False)

    @property
    def proba(self) -> pd.DataFrame:
        """Each row's posterior probabilities."""
        return self._proba.copy(deep=False)

    @property
    def confusion(self) -> pd.DataFrame:
        """Cases by true group (rows) and assigned group (columns)."""
        groups = self._response.groups
        counts = whole(self._tally.confusion)
        return pd.DataFrame(counts, groups.rename("actual"), groups.rename("predicted"))

    @property
    def accuracy(self) -> float:
        """The hit rate."""
        return float(self._scores["accuracy"])

    @property
    def expected_cost(self) -> float:
        """The mean cost of a case, with groups weighted by the priors if any were stated."""
        return float(self._scores["expected_cost"])

    @property
    def chance(self) -> pd.Series[float]:
        """The hit rate, its interval, the two chance baselines and the tests against them."""
        tests = metrics.tests_against_chance(self._tally.confusion * self.procedure.effective_share)
        if self._objection:
            tests = dict.fromkeys(tests, np.nan)
        names = ("accuracy", "chance_proportional", "chance_largest")
        return pd.Series({name: self._scores[name] for name in names} | tests, dtype=float)

    @property
    def metrics(self) -> pd.Series[float]:
        """Every measure. The AUC is the mean of each group's against the rest."""
        values = {**self._scores, "auc": pd.Series(self._aucs).mean(), **dict(self.chance)}
        return pd.Series(values, dtype=float, name=self.label)

    @property
    def by_group(self) -> pd.DataFrame:
        """Cases, sensitivity, specificity, precision, F1 and AUC of each group."""
        columns = metrics.by_group(self._tally.confusion)
        columns |= {"n": whole(columns["n"]), "auc": self._aucs}
        return pd.DataFrame(columns, self._response.groups)

    def optimistic(self, label: str, why: str) -> Assessment:
        """The same figures marked as flattering, which withholds their interval and tests."""
        marked = copy.copy(self)
        marked.procedure = Procedure("training", label, self.phrase, (why,))
        return marked

    def summary(self) -> Summary:
        """The classification table and all measures."""
        header = {"Predictions": self.label, "No. cases": show(self.nobs, "count")}
        tables: list[Table] = [
            classification_table({self.label: self.confusion}),
            performance_table({self.label: self.metrics}),
            group_table(self.by_group),
        ]
        return Summary("Classification Assessment", header, tables, self.notes)

    def plot(self, kind: str | None = None, ax: Axes | None = None) -> Figure:
        """Draw ``"confusion"`` (the default), ``"roc"``, ``"gains"`` or ``"calibration"``."""
        from formda.plots import assessment_plots
        from formda.plots.canvas import draw

        kind = check_choice("kind", kind or "confusion", PLOTS)
        groups, title = self._response.groups.tolist(), self.label
        if kind == "confusion":
            return draw(
                lambda a: assessment_plots.confusion(a, self._tally.confusion, groups, title), ax
            )
        curves = self.curves(kind)
        return draw(lambda a: getattr(assessment_plots, kind)(a, curves, title), ax)

    def curves(self, kind: str) -> dict[str, tuple[Array, ...]]:
        """The points of the ROC, gains or calibration curve of each group; of two, the second."""
        run, groups = self._first, self._response.groups
        if np.isnan(run.proba[0, 0]):
            raise FormdaError(f"This method gives no probabilities, so it has no {kind} curve.")
        curve = metrics.reliability if kind == "calibration" else metrics.ranked_counts
        return {
            str(groups[j]): curve(run.y == j, run.proba[:, j], run.weights)
            for j in range(len(groups) == 2, len(groups))
            if 0 < (run.y == j).sum() < len(run.y)
        }

    def __repr__(self) -> str:
        return f"<Assessment: {self.label}, hit rate {show(self.accuracy, 'percent')}>"
