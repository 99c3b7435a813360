"""Predictions held against the true groups."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from formda.checks import check_choice
from formda.errors import FormdaError, Unavailable, attempt
from formda.model.fitted_model import FittedModel
from formda.numerics.arrays import Array, whole
from formda.plots import Axes, Figure
from formda.report.formats import show
from formda.report.summary import Summary, shows_summary
from formda.report.table import Table
from formda.report.wording import series
from formda.validation import metrics, roc, uncertainty
from formda.validation.case_scores import OF_COUNTS, SIGNS, CaseScores, case_scores, cell_scores
from formda.validation.metrics import Tally
from formda.validation.performance_tables import (
    MEASURES,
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
    one_out: bool = False  # each fold is one case or subject

    def noting(self, *notes: str) -> Procedure:
        """The same with more notes."""
        return replace(self, notes=(*self.notes, *notes))


TRAINING = Procedure("training", "Original")
HOLD_OUT = Procedure("hold-out", "Hold-out", "the hold-out sample")
NOT_HELD_OUT = Procedure("training", "Training rows")


@shows_summary
class Assessment:
    """How well a classifier does on some cases.

    Made by ``assess``, ``loo``, ``cross_validate`` and the option ``test``. After repeated
    cross-validation, counts and measures are means over the repeats, and `predicted` and `proba`
    are those of the first.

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
        in_folds: Callable[[], list[Predictions]] | None = None,
    ) -> None:
        self._response, self._rule = fitted.response, fitted.decision_rule
        self._has_subjects, self._in_folds = "repeated" in conditions_of(fitted), in_folds
        self._counted, self._index = runs if isinstance(runs, Tally) else None, index
        self.procedure, self.runs = procedure, () if isinstance(runs, Tally) else tuple(runs)

    @cached_property
    def _tally(self) -> Tally:
        if self._counted is not None:
            return self._counted.per_pass(1)
        total = sum((run.tally for run in self.runs[1:]), self.runs[0].tally)
        return total.per_pass(len(self.runs))

    @property
    def _priors(self) -> Array | None:
        return None if self._rule.source == "proportional" else self._rule.priors

    @cached_property
    def _scores(self) -> dict[str, float]:
        return metrics.scores(self._tally, self._rule.cost_matrix, self._priors)

    @cached_property
    def _ranked_runs(self) -> Sequence[Predictions]:
        """Passes in which one fit scored several cases, which leave-one-out cannot give."""
        found = attempt(self._in_folds) if self._in_folds else self.runs
        return () if isinstance(found, Unavailable) else found

    @property
    def _first(self) -> Predictions:
        if not self.runs:
            raise FormdaError("This assessment was reduced to counts; use predict() for the rows.")
        return self.runs[0]

    @property
    def _aucs(self) -> Array:
        blank = [np.full(len(self._response.groups), np.nan)]
        return np.asarray(np.mean([run.aucs for run in self._ranked_runs] or blank, axis=0))

    @property
    def label(self) -> str:
        """How the predictions were made, such as ``Leave-one-out``."""
        return self.procedure.label

    @property
    def curve_label(self) -> str:
        """The same for the AUC and its curves, which come from folds after leave-one-out."""
        return "Cross-validated" if self._in_folds else self.label

    @property
    def phrase(self) -> str:
        """The kind of validation, as it stands in a sentence."""
        return self.procedure.phrase

    @property
    def _objection(self) -> Unavailable | None:
        unknown = self._has_subjects and (not self.runs or self.runs[0].subjects is None)
        found: dict[Condition, bool] = {
            "training": self.procedure.kind == "training",
            "repeated": unknown,
        }
        return objection("chance", [condition for condition, holds in found.items() if holds])

    @property
    def inflation(self) -> float:
        """What tests and intervals multiply a variance by, because folds share their cases."""
        return uncertainty.FOLD_INFLATION if self.procedure.kind == "cross-validation" else 1.0

    @property
    def notes(self) -> list[str]:
        """What to know when reading the figures."""
        if self._objection:
            return [*self.procedure.notes, self._objection.reason]
        judged = "hits" if self._rule.is_plain else "expected cost"
        test = f"The test holds the {judged} against the same predictions dealt out at random."
        causes = ["the cases that folds share"] if self.inflation > 1 else []
        causes += ["repeated measures"] if self._has_subjects else []
        causes += ["the weights"] if self._tally.sampling else []
        allowed = f" It and the interval allow for {series(causes)}." if causes else ""
        return [*self.procedure.notes, test + allowed]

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
        """The hit rate, its interval, the baselines, Press's Q, and the test against chance.

        With costs it also has the expected cost, its interval, and that of the best constant rule.
        """
        names = ["accuracy", "chance_proportional", "chance_largest", "chance_margins", "press_q"]
        judged = ["accuracy"] if self._rule.costs is None else ["accuracy", "expected_cost"]
        found = {name: self._scores[name] for name in names}
        if self._rule.costs is not None:
            found |= {name: self._scores[name] for name in ("expected_cost", "chance_cost")}
        for name in judged:
            found[f"{name}_lower"], found[f"{name}_upper"] = self.interval(name)
        withheld = {"press_q": np.nan, "pvalue": np.nan}
        return pd.Series(
            found | (withheld if self._objection else {"pvalue": self._pvalue}), dtype=float
        )

    @cached_property
    def _pvalue(self) -> float:
        confusion, costs = self._tally.confusion, self._rule.cost_matrix
        if self._priors is not None:
            costs = costs * metrics.prior_weights(confusion, self._priors)[:, None]
        gains = uncertainty.gains_over_chance(confusion, costs)
        return uncertainty.chance_pvalue(self._effective_table(gains), gains, self.inflation)

    def _effective_table(self, scores: Array) -> Array:
        """The confusion matrix in independent cases, for a score that each cell has."""
        size, confusion = self._tally.effective_size, self._tally.confusion
        if self.runs and not self.runs[0].independent:
            sizes = [run.effective_size(scores[run.y, run.assigned]) for run in self.runs]
            size = sum(sizes) / len(sizes)
        return np.asarray(confusion * size / confusion.sum())

    def case_scores(self, measure: str) -> list[tuple[Predictions, CaseScores]]:
        """Each pass, with a score for each of its entries whose mean is the measure."""
        runs = self._ranked_runs if measure == "auc" else self.runs
        return [(run, case_scores(measure, run, self._rule)) for run in runs]

    def interval(self, measure: str = "accuracy") -> tuple[float, float]:
        """A 95% interval for what the rule would score on new cases.

        Parameters
        ----------
        measure : str
            "accuracy", "balanced_accuracy", "kappa", "auc", "log_loss", "brier" or "expected_cost".
        """
        check_choice("measure", measure, SIGNS)
        if self._objection:
            return np.nan, np.nan
        if measure in OF_COUNTS:
            cells = cell_scores(measure, self._tally.confusion, self._rule)
            parts = [(cells, self._effective_table(cells.values))]
        else:
            parts = [(s, run.effective_weights(s.values)) for run, s in self.case_scores(measure)]
        limits = [uncertainty.interval(measure, *part, self.inflation) for part in parts]
        lower, upper = np.mean(limits or [(np.nan, np.nan)], axis=0)
        return float(lower), float(upper)

    @property
    def metrics(self) -> pd.Series[float]:
        """Every measure. The AUC is the mean of each group's against the rest."""
        scores = {name: self._scores[name] for name in MEASURES if name != "auc"}
        values = {**scores, "auc": pd.Series(self._aucs).mean(), **dict(self.chance)}
        return pd.Series(values, dtype=float, name=self.label)

    @property
    def by_group(self) -> pd.DataFrame:
        """Cases, sensitivity, specificity, precision, F1 and AUC of each group.

        Precision and F1 are for a population in which the groups follow the priors.
        """
        columns = metrics.by_group(self._tally.confusion, self._priors)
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
        title = self.curve_label if kind != "calibration" else title
        return draw(lambda a: getattr(assessment_plots, kind)(a, curves, title), ax)

    def curves(self, kind: str) -> dict[str, tuple[Array, ...]]:
        """The points of the ROC, gains or calibration curve of each group; of two, the second."""
        check_choice("kind", kind, PLOTS[1:])
        run, groups = self._first, self._response.groups
        if np.isnan(run.proba[0, 0]):
            raise FormdaError(f"This method gives no probabilities, so it has no {kind} curve.")
        shown = [1] if len(groups) == 2 else list(range(len(groups)))
        if kind == "calibration":
            return {
                str(groups[j]): metrics.reliability(run.y == j, run.proba[:, j], run.frequencies)
                for j in shown
                if 0 < (run.y == j).sum() < len(run.y)
            }
        if not self._ranked_runs:
            raise FormdaError(f"There are too few cases for the folds that a {kind} curve needs.")
        run = self._ranked_runs[0]
        return {
            str(groups[j]): roc.curve(*run.ranked(j)) for j in shown if not np.isnan(run.aucs[j])
        }

    def __repr__(self) -> str:
        return f"<Assessment: {self.label}, hit rate {show(self.accuracy, 'percent')}>"
