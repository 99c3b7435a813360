"""Rank the methods of a comparison, and test their differences on the same cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations

import numpy as np
import pandas as pd

from formda.comparison.candidates import Candidate
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.distributions import holm, normal_tail
from formda.report.formats import Format
from formda.report.wording import ALPHA
from formda.validation.assessment import Assessment
from formda.validation.case_scores import OF_COUNTS, SIGNS
from formda.validation.paired import Difference, corrected_best, difference

COLUMNS = ["accuracy", "accuracy_lower", "accuracy_upper", *list(SIGNS)[1:]]
# As they stand in a sentence.
CRITERIA = {name: name.replace("_", " ") for name in SIGNS}
CRITERIA |= {"accuracy": "hit rate", "auc": "AUC", "brier": "Brier score"}


def format_of(measure: str) -> Format:
    """How a measure is printed."""
    return "percent" if "accuracy" in measure else "fixed"


@dataclass(frozen=True, eq=False)
class Ranking:
    """The figures behind a `Comparison`. Every method's predictions are in the same order."""

    sample: Sample
    candidates: Mapping[str, Candidate]
    phrase: str  # how performance was estimated, for a sentence
    criterion: str  # the measure that ranks, and that is tested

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
        """A row for each method, best first; log loss breaks a tie, and then the baseline leads."""
        labels, candidates = pd.Index(list(self.candidates)), self.candidates.values()
        table = pd.DataFrame({k: a.metrics for k, a in self.assessments.items()}).T
        table = table.reindex(labels.rename("method"))[COLUMNS]
        table["seconds"] = [c.seconds if c.assessment else np.nan for c in candidates]
        table["status"] = [c.status for c in candidates]
        table["note"] = [c.remark(len(self.sample)) for c in candidates]
        losses = -SIGNS[self.criterion] * table[self.criterion]
        keys = [labels != "baseline", table["log_loss"].round(12), losses.round(12)]
        return table.iloc[np.lexsort(np.array(keys))]

    @property
    def best(self) -> str:
        """The label of the first row."""
        return self.table.index[0]  # type: ignore[no-any-return]

    @cached_property
    def ranked(self) -> list[str]:
        """The methods that have a figure for the criterion, best first."""
        return self.table[self.criterion].dropna().index.tolist()

    @property
    def leads_baseline(self) -> bool:
        """Whether the best method's figure is better than the baseline's at all."""
        figures = self.table[self.criterion]
        return bool(abs(figures[self.best] - figures["baseline"]) > 1e-12)

    @cached_property
    def chance_pvalue(self) -> float:
        """The best method's test against chance, adjusted for its being one of several."""
        if not self.leads_baseline:
            return 1.0
        pvalue = self.assessments[self.best].chance["pvalue"]
        if self.criterion not in OF_COUNTS:
            # Under other priors than the sample's, leaning to the large group lowers a loss too.
            found = (
                SIGNS[m] * self._differences([(self.best, "baseline")], m)[0].statistic
                for m in {self.criterion, "auc"}
            )
            pvalue = float(normal_tail(min(found)))
        return float(min(pvalue * (len(self.ranked) - 1), 1))

    @cached_property
    def best_corrected(self) -> float:
        """The best figure, less what it owes to having been picked."""
        scores = [self.assessments[label].case_scores(self.criterion) for label in self.ranked]
        return corrected_best(
            scores, SIGNS[self.criterion], self.baseline.inflation, self.sample.seed
        )

    @cached_property
    def against_best(self) -> pd.DataFrame:
        """Each other method less the best, with Holm's p; for the baseline, `chance_pvalue`."""
        others = self.ranked[1:]
        rows = self._differences([(label, self.best) for label in others], self.criterion)
        table = pd.DataFrame(rows, others, Difference._fields, dtype=float)
        methods = table.index != "baseline"
        table.loc[methods, "pvalue"] = holm(table["pvalue"].to_numpy()[methods])
        table.loc[~methods, "pvalue"] = self.chance_pvalue
        return table

    @property
    def method_pvalues(self) -> pd.Series[float]:
        """For a column of differences from the best. The test against chance is not one."""
        return self.against_best["pvalue"].drop("baseline", errors="ignore")

    @property
    def equivalent(self) -> list[str]:
        """The methods that were not shown to differ from the best."""
        return self.against_best.index[~(self.against_best["pvalue"] < ALPHA)].tolist()

    def tests(self, measure: str) -> pd.DataFrame:
        """Each pair's difference, with its interval and test."""
        known = [k for k in self.assessments if not np.isnan(self.table[measure][k])]
        pairs = list(combinations(known, 2))
        index = pd.MultiIndex.from_tuples(pairs, names=["first", "second"])
        rows = self._differences(pairs, measure)
        table = pd.DataFrame(rows, index, Difference._fields, dtype=float)
        return table.assign(pvalue_adjusted=holm(table["pvalue"].to_numpy()))

    def fold_scores(self, label: str) -> Array:
        """A method's criterion in each fold; of test rows, in each subject if there are any."""
        parts = []
        for run, scores in self.assessments[label].case_scores(self.criterion):
            units = next((u for u in (run.folds, run.subjects) if u is not None), 0 * run.y)
            frame = pd.DataFrame({"sum": run.frequencies * scores.values, "n": run.frequencies})
            totals = frame.groupby(units).sum(min_count=1)
            parts.append(totals["sum"] / totals["n"])
        return np.concatenate(parts)

    def _differences(self, pairs: Sequence[tuple[str, str]], measure: str) -> list[Difference]:
        """The first method's figure less the second's, for each pair."""
        scores = {k: self.assessments[k].case_scores(measure) for k in set(chain(*pairs))}
        inflation = self.baseline.inflation
        return [difference(scores[a], scores[b], measure, inflation) for a, b in pairs]
