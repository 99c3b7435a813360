"""Predictions held against the true groups."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from formda.checks import check_choice
from formda.errors import FormdaError, Unavailable, attempt
from formda.model.decision_rule import group_position
from formda.model.fitted_model import FittedModel
from formda.numerics.arrays import Array, whole
from formda.plots import Axes, Figure
from formda.report.formats import show
from formda.report.summary import Summary, shows_summary
from formda.report.wording import series
from formda.validation import curves, diagnostic, metrics, paired, uncertainty
from formda.validation import performance_tables as tables
from formda.validation.case_scores import OF_COUNTS, SIGNS, CaseScores, case_scores, cell_scores
from formda.validation.metrics import Tally
from formda.validation.predictions import Predictions
from formda.validation.procedure import Procedure
from formda.validation.search import options_frame
from formda.validation.validity import Condition, conditions_of, objection

PLOTS = ("confusion", "roc", "gains", "calibration")


@shows_summary
class Assessment:
    """How well a classifier does on some cases.

    Made by ``assess``, ``loo``, ``cross_validate`` and the option ``test``. After repeated
    cross-validation, counts and measures are means over the repeats, and `predicted`, `proba`
    and the curves are those of the first.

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
        on_own_rows: Callable[[], Predictions] | None = None,
    ) -> None:
        self._on_own_rows = on_own_rows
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
    def tuned(self) -> pd.DataFrame:
        """What each fold, numbered from 1, chose for the options left open with `formda.tune`."""
        table = options_frame(chosen for run in self.runs for chosen in run.tuned)
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="fold"))

    @property
    def confusion(self) -> pd.DataFrame:
        """Cases by true group (rows) and assigned group (columns)."""
        return self._by_cell(whole(self._tally.confusion))

    def percentages(self, of: Literal["row", "column", "total"] = "row") -> pd.DataFrame:
        """Each cell of `confusion` as a percentage of its row, its column or all the cases."""
        axes = {"row": 1, "column": 0, "total": None}
        counts = self._tally.confusion
        totals = counts.sum(axis=axes[check_choice("of", of, axes)], keepdims=True)
        return self._by_cell(100 * metrics.ratio(counts, totals))

    @property
    def chance_counts(self) -> pd.DataFrame:
        """The cases expected in each cell if the same predictions were dealt out at random."""
        return self._by_cell(metrics.by_chance(self._tally.confusion))

    def _by_cell(self, values: Array) -> pd.DataFrame:
        groups = self._response.groups
        return pd.DataFrame(values, groups.rename("actual"), groups.rename("predicted"))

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

    def _effective_table(self, scores: Array, cells: Array | bool = True) -> Array:
        """The confusion matrix, or some cells of it, in independent cases, for a score of each."""
        confusion, marked = self._tally.confusion, np.broadcast_to(cells, scores.shape)
        if not self.runs or self.runs[0].independent:
            return np.asarray(marked * confusion * self._tally.effective_size / confusion.sum())
        parts = [run.within(marked) for run in self.runs]
        size = sum(p.effective_size(scores[p.y, p.assigned]) for p in parts if len(p.y))
        return np.asarray(marked * confusion * size / len(parts) / confusion[marked].sum())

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

    def conf_int(self, positive: Any = None) -> pd.DataFrame:
        """The `estimate` and 95% `lower` and `upper` of `accuracy` and `auc`.

        With two groups, also of `sensitivity`, `specificity`, `ppv` and `npv`. The last two are
        for groups as common as the priors say. The positive group is by default the second.
        """
        rows: dict[str, Any] = {
            "accuracy": (self.accuracy, *self.interval("accuracy")),
            "auc": (self.measure("auc"), *self.interval("auc")),
        }
        if len(self._response.groups) == 2 or positive is not None:
            j = self._positive(positive)
            rows |= {name: self._rate(cells) for name, cells in diagnostic.rate_cells(j).items()}
            if self._on_own_rows and not self._objection:
                lean = diagnostic.lean(
                    self._on_own_rows().tally.confusion, self._tally.confusion, j
                )
                rows["sensitivity"] = diagnostic.widened(rows["sensitivity"], lean)
                rows["specificity"] = diagnostic.widened(rows["specificity"], -lean)
            if (priors := self._priors) is not None:
                hits = rows["sensitivity"], rows["specificity"]
                rows["ppv"] = diagnostic.predictive_value(priors[j], *hits)
                rows["npv"] = diagnostic.predictive_value(priors[1 - j], *hits[::-1])
        return pd.DataFrame(rows, ["estimate", "lower", "upper"]).T

    def _rate(self, cells: Array) -> Array:
        """The share of hits in some cells of the confusion matrix, and its limits."""
        confusion, hits = self._tally.confusion, np.eye(len(cells))
        if not (n := confusion[cells].sum()):
            return np.full(3, np.nan)
        limits = np.nan, np.nan
        if not self._objection:
            scores = CaseScores(hits, (0, 1), np.trace(cells * metrics.by_chance(confusion)) / n)
            table = self._effective_table(hits, cells)
            limits = uncertainty.interval("accuracy", scores, table, self.inflation)
        return np.array([np.trace(cells * confusion) / n, *limits])

    def thresholds(self, positive: Any = None) -> pd.DataFrame:
        """For two groups, a row for each cut-off on the positive group's posterior.

        A case is called positive from `threshold` up, and `youden` is sensitivity + specificity
        − 1. `ppv`, `npv` and `expected_cost` follow the priors. The best row flatters its cut-off.
        """
        j = self._positive(positive)
        if np.isnan(self._first.proba[0, 0]):
            raise FormdaError("This method gives no probabilities, so it has no thresholds.")
        runs = self._ranked_runs or self.runs  # leave-one-out parts tied cases by their own group
        return diagnostic.thresholds(runs, j, self._rule.cost_matrix, self._priors)

    def _positive(self, label: Any) -> int:
        if len(groups := self._response.groups) != 2:
            raise FormdaError(f"This needs two groups, not {len(groups)}. See by_group.")
        return 1 if label is None else group_position(label, groups, "positive")

    def auc_test(self, other: Assessment) -> pd.Series[float]:
        """DeLong's test of this AUC against that of another rule on the same cases.

        It gives the `difference`, its 95% `lower` and `upper`, `statistic` and `pvalue`.
        """
        if not isinstance(other, Assessment):
            raise FormdaError("auc_test needs another assessment, such as other_fit.holdout.")
        if why := self._objection or other._objection:
            raise FormdaError(why.reason)
        scores = self.case_scores("auc"), other.case_scores("auc")
        return paired.auc_test(*scores, self._rows[1].equals(other._rows[1]), self.inflation)

    def measure(self, name: str) -> float:
        """One of the measures in `metrics`, without the work of the others."""
        check_choice("name", name, tables.MEASURES)
        if name != "auc":
            return float(self._scores[name])
        return float(pd.Series(self._aucs).mean())

    @property
    def metrics(self) -> pd.Series[float]:
        """Every measure. The AUC is the mean of each group's against the rest."""
        names = [*(name for name in tables.MEASURES if name != "auc"), "auc"]
        values = {name: self.measure(name) for name in names} | dict(self.chance)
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
        shown = [
            tables.classification_table({self.label: self.confusion}),
            tables.performance_table({self.label: self.metrics}),
            tables.group_table(self.by_group),
            *tables.interval_tables({self.label: self.conf_int()}, self._response.groups),
        ]
        return Summary("Classification Assessment", header, shown, self.notes)

    def plot(self, kind: str | None = None, ax: Axes | None = None) -> Figure:
        """Draw ``"confusion"`` (the default), ``"roc"``, ``"gains"`` or ``"calibration"``."""
        from formda.plots import assessment_plots
        from formda.plots.canvas import draw

        kind = check_choice("kind", kind or "confusion", PLOTS)
        groups = self._response.groups.tolist()
        data = (self._tally.confusion, groups) if kind == "confusion" else (self.curves(kind),)
        title = self.curve_label if kind in {"roc", "gains"} else self.label
        aucs = [dict(zip(map(str, groups), self._aucs, strict=True))] if kind == "roc" else []
        return draw(lambda a: getattr(assessment_plots, kind)(a, *data, title, *aucs), ax)

    def curves(self, kind: str) -> dict[str, tuple[Array, ...]]:
        """The points of the ROC, gains or calibration curve of each group; of two, the second."""
        check_choice("kind", kind, PLOTS[1:])
        run, groups = self._first, self._response.groups
        if np.isnan(run.proba[0, 0]) and (kind == "calibration" or run.scores is None):
            raise FormdaError(f"This method gives no probabilities, so it has no {kind} curve.")
        if kind == "calibration":
            return curves.calibration(run, groups)
        return curves.ranking(self._ranked_runs, groups, kind)

    def __repr__(self) -> str:
        return f"<Assessment: {self.label}, hit rate {show(self.accuracy, 'percent')}>"
