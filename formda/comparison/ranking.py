"""Rank the methods of a comparison, and test their differences on the same cases."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from formda.comparison.candidates import Candidate
from formda.comparison.paired import Estimate, mcnemar
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.distributions import holm
from formda.report.wording import ALPHA
from formda.validation.assessment import Assessment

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


@dataclass(frozen=True, eq=False)
class Ranking:
    """The figures behind a `Comparison`. Every method's predictions are in the same order."""

    sample: Sample
    candidates: Mapping[str, Candidate]
    phrase: str  # how performance was estimated, for a sentence
    test_share: float  # the cases held out over those trained on; 0 for one fit on new rows
    test_folds: Array | None  # of new rows, the subject of each

    @property
    def criterion(self) -> str:
        """The measure that ranks, and that is tested."""
        return "accuracy" if self.sample.decision_rule.is_plain else "expected_cost"

    @cached_property
    def fits(self) -> dict[str, FittedModel]:
        """The methods that could be fitted to all the cases."""
        return {k: c.fitted for k, c in self.candidates.items() if c.fitted is not None}

    @cached_property
    def assessments(self) -> dict[str, Assessment]:
        """Those of the methods that did not fail."""
        return {k: c.assessment for k, c in self.candidates.items() if c.assessment is not None}

    @property
    def baseline(self) -> Assessment:
        """The assessment of the priors alone, which is always there."""
        return self.assessments["baseline"]

    @property
    def notes(self) -> list[str]:
        """What the data, the validation and each method had to say."""
        shared, notes = self.sample.notes, dict[str, list[str]]()
        for label, c in self.candidates.items():
            own = [note for note in c.fitted.notes if note not in shared] if c.fitted else []
            for note in own if c.status == "ok" else [c.status[0].upper() + c.status[1:]]:
                notes.setdefault(note, []).append(str(label))
        everyone = len(self.assessments)
        by_method = [
            n if len(by) == everyone > 1 else f"{', '.join(by)}: {n}" for n, by in notes.items()
        ]
        return [*shared, *self.baseline.procedure.notes, *by_method]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each method, best first."""
        labels, candidates = (
            pd.Index(list(self.candidates), name="method"),
            self.candidates.values(),
        )
        table = pd.DataFrame({k: a.metrics for k, a in self.assessments.items()}).T
        table = table.reindex(labels)[MEASURES]
        for label in self.assessments if self.sample.units is not None else ():
            table.loc[label, MEASURES[1:3]] = self.interval(label, "accuracy")
        table["seconds"] = [c.seconds if c.assessment else np.nan for c in candidates]
        table["status"] = [c.status for c in candidates]
        table["note"] = [c.remark(len(self.sample)) for c in candidates]
        rounded = table[self.criterion].round(12) * (-1 if self.criterion == "accuracy" else 1)
        return table.iloc[np.argsort(rounded.to_numpy(), kind="stable")]

    @property
    def best(self) -> str:
        """The label of the first row."""
        return self.table.index[0]  # type: ignore[no-any-return]

    @cached_property
    def against_best(self) -> dict[str, float]:
        """The adjusted p-value of each other method against the best, in the table's order."""
        adjusted = self.tests(self.criterion)["pvalue_adjusted"]
        pairs = zip(adjusted.index, adjusted, strict=True)
        found = {b if a == self.best else a: p for (a, b), p in pairs if self.best in (a, b)}
        return {label: found[label] for label in self.table.index if label in found}

    @property
    def equivalent(self) -> list[str]:
        """The methods that cannot be told from the best."""
        return [label for label, pvalue in self.against_best.items() if not pvalue < ALPHA]

    @cached_property
    def by_case(self) -> bool:
        """Whether cases, and not folds or subjects, are the units of the tests."""
        sizes = np.bincount(self._folds)
        return (len(sizes) == 1 or sizes.max() == 1) and self.sample.units is None

    def fold_scores(self, label: str) -> Array:
        """A method's criterion in each fold."""
        return self._by_fold(self._case_scores(label, self.criterion))

    def interval(self, label: str, criterion: str) -> tuple[float, float]:
        """An approximate 95% interval for a method's hit rate or expected cost."""
        assessment = self.assessments[label]
        if criterion == "accuracy" and self.sample.units is None:
            return assessment.chance["accuracy_lower"], assessment.chance["accuracy_upper"]
        estimate = self._estimate(self._case_scores(label, criterion))
        lower, upper = estimate._replace(value=getattr(assessment, criterion)).interval
        return max(lower, 0), min(upper, 1 if criterion == "accuracy" else np.inf)

    def tests(self, criterion: str) -> pd.DataFrame:
        """Each pair's difference, with its interval and test."""
        scores = {label: self._case_scores(label, criterion) for label in self.assessments}
        pairs, rows = list(combinations(scores, 2)), []
        for a, b in pairs:
            gaps = scores[a] - scores[b]
            estimate = self._estimate(gaps)
            if estimate.is_degenerate or (self.by_case and criterion == "accuracy"):
                test = np.nan, np.nan, self._sign_test(gaps)
            else:
                test = estimate.value / estimate.se, estimate.df, estimate.pvalue
            rows.append([estimate.value, *estimate.interval, *test])
        index = pd.MultiIndex.from_tuples(pairs, names=["first", "second"])
        table = pd.DataFrame(rows, index, TEST_COLUMNS, dtype=float)
        return table.assign(pvalue_adjusted=holm(table["pvalue"].to_numpy()))

    def _sign_test(self, gaps: Array) -> float:
        """Over cases, or else folds. Repeats see the same cases again, so they count once."""
        if self.sample.units is None:
            return mcnemar(gaps, self._weights / len(self.baseline.runs))
        by_fold = self._by_fold(gaps)[: self._folds[: len(self.baseline.runs[0].y)].max() + 1]
        return mcnemar(by_fold.round(12), np.ones(len(by_fold)))

    @cached_property
    def _folds(self) -> Array:
        if self.test_folds is not None:
            return self.test_folds
        return np.concatenate([run.folds for run in self.baseline.runs if run.folds is not None])

    @cached_property
    def _weights(self) -> Array:
        runs = self.baseline.runs
        return np.concatenate([np.ones(len(r.y)) if r.weights is None else r.weights for r in runs])

    def _case_scores(self, label: str, criterion: str) -> Array:
        """Each prediction's hit, or its cost with the groups weighted to follow the priors."""
        runs, rule = self.assessments[label].runs, self.sample.decision_rule
        y, assigned = (
            np.concatenate([r.y for r in runs]),
            np.concatenate([r.assigned for r in runs]),
        )
        if criterion == "accuracy":
            return np.asarray(y == assigned, dtype=float)
        costs = rule.cost_matrix[y, assigned]
        if rule.source != "proportional":
            tilt = rule.priors[y] / np.bincount(y, self._weights)[y]
            costs = costs * tilt / np.average(tilt, weights=self._weights)
        return np.asarray(costs)

    def _by_fold(self, scores: Array) -> Array:
        return np.bincount(self._folds, scores * self._weights) / np.bincount(
            self._folds, self._weights
        )

    def _estimate(self, scores: Array) -> Estimate:
        if self.by_case:
            return Estimate.over_cases(scores, self._weights)
        return Estimate.over_folds(self._by_fold(scores), self.test_share)
