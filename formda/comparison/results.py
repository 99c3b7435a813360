"""The results of a comparison."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import combinations
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from formda.comparison import reporting
from formda.comparison.paired import Estimate, mcnemar
from formda.comparison.trials import Layout, Trial
from formda.errors import FormdaError, suggestion
from formda.fitting.study import Study
from formda.numerics.arrays import Array
from formda.numerics.distributions import holm
from formda.options import check_choice, check_flag
from formda.report.summary import ShowsSummary, Summary
from formda.report.wording import ALPHA, in_words
from formda.results.building import results_of
from formda.validation.assessment import Assessment

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MEASURES = [
    "accuracy",
    "accuracy_lower",
    "accuracy_upper",
    "balanced_accuracy",
    "kappa",
    "auc",
    "log_loss",
    "brier",
    "expected_cost",
]
TEST_COLUMNS = ["difference", "lower", "upper", "statistic", "df", "pvalue"]


class Comparison(ShowsSummary):
    """Classifiers side by side; made by `formda.compare`.

    Examples
    --------
    >>> import formda
    >>> both = formda.compare("species ~ .", formda.datasets.load("iris"), ["lda", "qda"])
    >>> both.best, both.equivalent
    ('lda', ['qda'])
    """

    def __init__(self, study: Study, trials: Mapping[str, Trial], layout: Layout) -> None:
        self._study, self._trials, self._layout = study, trials, layout
        self._stakes = study.require_groups()[1]

    @property
    def formula(self) -> str:
        """The formula as it was given."""
        return self._study.blueprint.formula.text

    @property
    def criterion(self) -> str:
        """What ranks and is tested: "accuracy", or "expected_cost" if priors or costs were set."""
        return "accuracy" if self._stakes.are_plain else "expected_cost"

    @cached_property
    def _results(self) -> dict[str, Any]:
        return {label: results_of(t.fit) for label, t in self._trials.items() if t.fit is not None}

    @property
    def fits(self) -> Mapping[str, Any]:
        """Each method's results on all the cases, by label."""
        return MappingProxyType(self._results)

    @property
    def assessments(self) -> Mapping[str, Assessment]:
        """The validation of each method that did not fail, by label."""
        return MappingProxyType(
            {label: t.assessment for label, t in self._trials.items() if t.assessment}
        )

    @property
    def notes(self) -> list[str]:
        """What the data and each method's fit on all cases had to say, and each failure."""
        shared, notes = list(self._study.notes), dict[str, list[str]]()
        for label, trial in self._trials.items():
            own = trial.fit.study.notes[len(shared) :] if trial.fit is not None else ()
            for note in (
                own if trial.status == "ok" else [trial.status[0].upper() + trial.status[1:]]
            ):
                notes.setdefault(note, []).append(str(label))
        everyone = len(self.assessments)
        return (
            shared
            + list(self._layout.notes)
            + [
                note if len(by) == everyone > 1 else f"{', '.join(by)}: {note}"
                for note, by in notes.items()
            ]
        )

    @property
    def table(self) -> pd.DataFrame:
        """A row for each method and the baseline, best first; `status` says why one failed."""
        return self._table.copy()

    @cached_property
    def _table(self) -> pd.DataFrame:
        labels = pd.Index(list(self._trials), name="method")
        table = pd.DataFrame({k: a.metrics for k, a in self.assessments.items()}).T.reindex(labels)[
            MEASURES
        ]
        if self._study.subject is not None:
            for label in self.assessments:
                table.loc[label, MEASURES[1:3]] = self.interval(label, "accuracy")
        n = len(self._study.require_sample())
        table["seconds"] = [t.seconds if t.assessment else np.nan for t in self._trials.values()]
        table["status"] = [t.status for t in self._trials.values()]
        table["note"] = [t.entry.remark(n) for t in self._trials.values()]
        rounded = table[self.criterion].round(12) * (-1 if self.criterion == "accuracy" else 1)
        return table.iloc[np.argsort(rounded.to_numpy(), kind="stable")]

    @property
    def best(self) -> str:
        """The label of the first row. Chosen from several, its figure is a little optimistic."""
        return self._table.index[0]  # type: ignore[no-any-return]

    @property
    def equivalent(self) -> list[str]:
        """The methods that cannot be told from the best, at 5% after Holm's adjustment."""
        return [label for label, pvalue in self._against_best.items() if not pvalue < ALPHA]

    @property
    def _against_best(self) -> dict[str, float]:
        adjusted = self._tests["pvalue_adjusted"]
        found = {
            b if a == self.best else a: p
            for (a, b), p in zip(adjusted.index, adjusted, strict=True)
            if self.best in (a, b)
        }
        return {label: found[label] for label in self._table.index if label in found}

    @property
    def folds(self) -> pd.DataFrame:
        """The criterion in each fold (rows) for each method (columns)."""
        scores = {
            label: self._by_fold(self._case_scores(label, self.criterion))
            for label in self.assessments
        }
        index = pd.RangeIndex(1, len(self._layout.folds) + 1, name="fold")
        return pd.DataFrame(scores, index).reindex(columns=list(self._trials))

    @property
    def predictions(self) -> pd.DataFrame:
        """Each validated row's predicted group under each method; with repeats, in the first."""
        predicted = {label: a.predicted for label, a in self.assessments.items()}
        return pd.DataFrame({k: v.array for k, v in predicted.items()}, predicted["baseline"].index)

    def interval(self, label: str, criterion: str | None = None) -> tuple[float, float]:
        """An approximate 95% interval for a method's criterion, or for the one named."""
        if label not in self.assessments:
            raise FormdaError(
                f"There is no validated method {label!r}. {suggestion(label, self.assessments)}"
            )
        criterion, assessment = self._checked(criterion), self.assessments[label]
        if criterion == "accuracy" and self._study.subject is None:
            return assessment.chance["accuracy_lower"], assessment.chance["accuracy_upper"]
        estimate = self._estimate(self._case_scores(label, criterion))
        lower, upper = estimate._replace(value=getattr(assessment, criterion)).interval
        return max(lower, 0), min(upper, 1 if criterion == "accuracy" else np.inf)

    def tests(self, criterion: str | None = None) -> pd.DataFrame:
        """Each pair's difference in the criterion, with its interval, test and Holm's adjustment.

        Folds give Nadeau and Bengio's corrected t. A test set or leave-one-out gives the exact
        McNemar test of accuracy, or the paired t of costs.
        """
        return (
            self._tests.copy() if criterion is None else self._test_pairs(self._checked(criterion))
        )

    @cached_property
    def _tests(self) -> pd.DataFrame:
        return self._test_pairs(self.criterion)

    def _test_pairs(self, criterion: str) -> pd.DataFrame:
        scores = {label: self._case_scores(label, criterion) for label in self.assessments}
        pairs, rows = list(combinations(scores, 2)), []
        # Repeats see the same cases again, so together they count once.
        once = self._weights * self.assessments["baseline"].nobs / self._weights.sum()
        for a, b in pairs:
            gaps = scores[a] - scores[b]
            estimate = self._estimate(gaps)
            if estimate.is_degenerate or (self._layout.by_case and criterion == "accuracy"):
                test = (
                    np.nan,
                    np.nan,
                    mcnemar(gaps, once) if self._study.subject is None else self._sign_test(gaps),
                )
            else:
                test = estimate.value / estimate.se, estimate.df, estimate.pvalue
            rows.append([estimate.value, *estimate.interval, *test])
        index = pd.MultiIndex.from_tuples(pairs, names=["first", "second"])
        table = pd.DataFrame(rows, index, TEST_COLUMNS, dtype=float)
        return table.assign(pvalue_adjusted=holm(table["pvalue"].to_numpy()))

    def _sign_test(self, gaps: Array) -> float:
        repeats = max(len(gaps) // len(self._layout.y), 1)
        by_fold = self._by_fold(gaps)[: len(self._layout.folds) // repeats]
        return mcnemar(by_fold.round(12), np.ones(len(by_fold)))

    def _checked(self, criterion: str | None) -> str:
        return check_choice("criterion", criterion or self.criterion, ("accuracy", "expected_cost"))

    @cached_property
    def _weights(self) -> Array:
        return np.asarray(self._layout.weights[np.concatenate(self._layout.folds)])

    def _case_scores(self, label: str, criterion: str) -> Array:
        """Each prediction's hit, or its cost with the groups weighted to follow the priors."""
        layout, stakes = self._layout, self._stakes
        y = layout.y[np.concatenate(layout.folds)]
        assigned = np.concatenate(self._trials[label].assigned)
        if criterion == "accuracy":
            return np.asarray(y == assigned, dtype=float)
        costs = stakes.cost_matrix[y, assigned]
        if stakes.source != "proportional":
            tilt = stakes.priors[y] / np.bincount(y, self._weights)[y]
            costs = costs * tilt / np.average(tilt, weights=self._weights)
        return np.asarray(costs)

    def _by_fold(self, scores: Array) -> Array:
        starts = np.cumsum([0, *map(len, self._layout.folds[:-1])])
        return np.add.reduceat(scores * self._weights, starts) / np.add.reduceat(
            self._weights, starts
        )

    def _estimate(self, scores: Array) -> Estimate:
        if self._layout.by_case:
            return Estimate.over_cases(scores, self._weights)
        return Estimate.over_folds(self._by_fold(scores), self._layout.overlap)

    def summary(self, full: bool = False) -> Summary:
        """The table and the verdict; with `full`, each pair's test and each classification."""
        return reporting.summary(self, check_flag("full", full))

    def describe(self) -> str:
        """A Methods paragraph and a Results paragraph in APA style, from the fitted numbers."""
        return reporting.describe(self)

    def plot(self, kind: str | None = None, ax: Axes | None = None) -> Figure:
        """Draw ``"scores"`` (the default), ``"roc"``, ``"confusion"`` or ``"regions"``.

        The last two have a panel for each method, so they take no `ax`.
        """
        from formda.comparison.drawings import PLOTS

        return PLOTS[check_choice("kind", kind or "scores", PLOTS)](self, ax)

    def __repr__(self) -> str:
        return (
            f"<Comparison of {in_words(len(self._trials) - 1, 'method')}: {self.formula}; see "
            "summary()>"
        )
