"""Predictions held against the true groups."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from formda.design.response import Response
from formda.errors import FormdaError
from formda.numerics.arrays import Array
from formda.options import check_choice
from formda.report.numbers import show
from formda.report.summary import ShowsSummary, Summary
from formda.report.table import Table
from formda.validation import metrics
from formda.validation.metrics import Tally
from formda.validation.tables import classification_table, group_table, performance_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLOTS = ("confusion", "roc", "gains", "calibration")


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Cases with their true and predicted groups. `proba` has groups as rows."""

    index: pd.Index
    y: Array
    predicted: Array
    proba: Array
    weights: Array | None

    @cached_property
    def tally(self) -> Tally:
        """The counts."""
        return Tally.of(self.y, self.predicted, self.proba, self.weights)

    @cached_property
    def aucs(self) -> Array:
        """Each group's AUC against the rest."""
        return np.array(
            [metrics.auc(self.y == j, p, self.weights) for j, p in enumerate(self.proba)]
        )


@dataclass(frozen=True, eq=False)
class Setting:
    """How predictions were made, and what they are judged by."""

    kind: Literal["training", "hold-out", "cross-validation"]
    label: str
    response: Response
    costs: Array | None
    priors: Array | None  # only if the user stated them
    independent: bool = True
    notes: tuple[str, ...] = ()
    phrase: str = ""  # for a sentence, such as "10-fold cross-validation"
    worth: float = 1.0  # what a case counts for in the tests, if copies were held out together


class Assessment(ShowsSummary):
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

    def __init__(self, setting: Setting, runs: Sequence[Outcomes] | Tally) -> None:
        self._setting = setting
        self._runs = () if isinstance(runs, Tally) else tuple(runs)
        self._counted = runs if isinstance(runs, Tally) else None

    @cached_property
    def _tally(self) -> Tally:
        if self._counted is not None:
            return self._counted
        k, total = len(self._runs), sum((run.tally for run in self._runs[1:]), self._runs[0].tally)
        return Tally(total.confusion / k, total.log_loss / k, total.brier / k)

    @cached_property
    def _scores(self) -> dict[str, float]:
        return metrics.scores(self._tally, self._setting.costs, self._setting.priors)

    @property
    def _first(self) -> Outcomes:
        if not self._runs:
            raise FormdaError("This assessment was reduced to counts; use predict() for the rows.")
        return self._runs[0]

    @property
    def _aucs(self) -> Array:
        blank = [np.full(len(self._setting.response.groups), np.nan)]
        return np.asarray(np.mean([run.aucs for run in self._runs] or blank, axis=0))

    @property
    def label(self) -> str:
        """How the predictions were made, such as ``Leave-one-out``."""
        return self._setting.label

    @property
    def phrase(self) -> str:
        """The kind of validation, as it stands in a sentence."""
        return self._setting.phrase

    @property
    def notes(self) -> list[str]:
        """What to know when reading the figures."""
        setting, notes = self._setting, list(self._setting.notes)
        if setting.kind == "training":
            notes.append("Cases that shaped the rule flatter it, so they get no interval or test.")
        elif not setting.independent:
            notes.append("A subject's rows are not independent, so there is no interval or test.")
        elif setting.kind == "cross-validation":
            notes.append("After cross-validation the interval and the tests are approximate.")
        return notes

    @property
    def nobs(self) -> float:
        """The number of cases assessed."""
        return whole(self._tally.confusion.sum()).item()  # type: ignore[no-any-return]

    @property
    def predicted(self) -> pd.Series[Any]:
        """The group assigned to each row."""
        return self._setting.response.labels(self._first.predicted, self._first.index)

    @cached_property
    def _proba(self) -> pd.DataFrame:
        groups = self._setting.response.groups
        return pd.DataFrame(self._first.proba.T, self._first.index, groups, copy=False)

    @property
    def proba(self) -> pd.DataFrame:
        """Each row's posterior probabilities."""
        return self._proba.copy(deep=False)

    @property
    def confusion(self) -> pd.DataFrame:
        """Cases by true group (rows) and assigned group (columns)."""
        groups = self._setting.response.groups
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
        tests = metrics.tests_against_chance(self._tally.confusion * self._setting.worth)
        if self._setting.kind == "training" or not self._setting.independent:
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
        return pd.DataFrame(columns, self._setting.response.groups)

    def optimistic(self, label: str, why: str) -> Assessment:
        """The same figures marked as flattering, which withholds their interval and tests."""
        return Assessment(
            replace(self._setting, kind="training", label=label, notes=(why,)), self._runs
        )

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
        from formda.plots import assessment
        from formda.plots.canvas import draw

        kind = check_choice("kind", kind or "confusion", PLOTS)
        groups, title = self._setting.response.groups.tolist(), self.label
        if kind == "confusion":
            return draw(lambda a: assessment.confusion(a, self._tally.confusion, groups, title), ax)
        curves = self.curves(kind)
        return draw(lambda a: getattr(assessment, kind)(a, curves, title), ax)

    def curves(self, kind: str) -> dict[str, tuple[Array, ...]]:
        """The points of the ROC, gains or calibration curve of each group; of two, the second."""
        run, groups = self._first, self._setting.response.groups
        if np.isnan(run.proba[0, 0]):
            raise FormdaError(f"This method gives no probabilities, so it has no {kind} curve.")
        curve = metrics.reliability if kind == "calibration" else metrics.ranked_counts
        return {
            str(groups[j]): curve(run.y == j, run.proba[j], run.weights)
            for j in range(len(groups) == 2, len(groups))
            if 0 < (run.y == j).sum() < len(run.y)
        }

    def __repr__(self) -> str:
        return f"<Assessment: {self.label}, hit rate {show(self.accuracy, 'percent')}>"


def whole(counts: Array) -> Array:
    """Counts as integers, unless weights or repeats left fractions."""
    rounded = np.round(counts)
    return np.asarray(rounded.astype(int) if np.allclose(counts, rounded, 0, 1e-9) else counts)
