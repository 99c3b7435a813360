"""The figures behind a `Benchmark`. Data sets are the units; a draw is not one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from formda.benchmarking import rank_tests
from formda.benchmarking.cells import Cell
from formda.benchmarking.data_sets import DataSet
from formda.comparison.ranking import CRITERIA
from formda.errors import FormdaError
from formda.model.method import Spec
from formda.numerics.arrays import Array
from formda.numerics.distributions import holm
from formda.report.wording import ALPHA, in_words, series
from formda.validation.case_scores import SIGNS


@dataclass(frozen=True, eq=False)
class Study:
    """What each method scored on each data set. It holds none of the data."""

    sets: pd.DataFrame  # a row of facts for each; a simulation's sizes are those of its first draw
    specs: Mapping[Any, Spec]
    cells: Mapping[Any, Mapping[Any, Sequence[Cell]]]  # by data set, method and draw
    criterion: str
    control: Any

    @staticmethod
    def of(
        sets: Mapping[Any, DataSet],
        specs: Mapping[Any, Spec],
        cells: Mapping[Any, Mapping[Any, Sequence[Cell]]],
        criterion: str,
        control: Any,
    ) -> Study:
        """Keep the facts about each data set."""
        index = pd.Index(list(sets), name="data set", tupleize_cols=False)
        facts = pd.DataFrame([_facts(data_set) for data_set in sets.values()], index)
        return Study(facts, specs, cells, criterion, control)

    @property
    def labels(self) -> Any:
        """Those of the methods, as they were given."""
        return pd.Index(list(self.specs), name="method", tupleize_cols=False)

    def _each(self, read: Callable[[Sequence[Cell]], Any]) -> pd.DataFrame:
        rows = [[read(cells) for cells in row.values()] for row in self.cells.values()]
        return pd.DataFrame(rows, self.sets.index, self.labels)

    def _scores(self, cells: Sequence[Cell]) -> Array:
        return np.array([cell.measures.get(self.criterion, np.nan) for cell in cells])

    @cached_property
    def table(self) -> pd.DataFrame:
        """The criterion; of a simulation its mean, which one failed draw makes NaN."""
        return self._each(lambda cells: self._scores(cells).mean())

    @cached_property
    def errors(self) -> pd.DataFrame:
        """The Monte Carlo standard error of each mean; NaN without several draws."""

        def error(scores: Array) -> float:
            return float(scores.std(ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else np.nan

        return self._each(lambda cells: error(self._scores(cells)))

    @property
    def draws(self) -> pd.DataFrame:
        """The criterion in each draw."""
        rows = [np.transpose([*map(self._scores, row.values())]) for row in self.cells.values()]
        places = [(k, i + 1) for k, x in zip(self.cells, rows, strict=True) for i in range(len(x))]
        index = pd.MultiIndex.from_tuples(places, names=["data set", "draw"])
        return pd.DataFrame(np.vstack(rows), index, self.labels)

    @cached_property
    def seconds(self) -> pd.DataFrame:
        """The time of each validation; of a simulation, the mean over its draws."""
        return self._each(lambda cells: np.mean([cell.seconds for cell in cells]))

    @cached_property
    def status(self) -> pd.DataFrame:
        """Either "ok", or why there is no figure."""
        return self._each(self._status)

    def _status(self, cells: Sequence[Cell]) -> str:
        blank = np.flatnonzero(np.isnan(self._scores(cells))).tolist()
        if not blank:
            return "ok"
        why = cells[blank[0]].status
        if why == "ok" and np.isnan(cells[blank[0]].measures["brier"]):
            why = f"failed: It gives no probabilities, so it has no {CRITERIA[self.criterion]}."
        elif why == "ok":
            why = f"failed: There are too few cases in a group for the {CRITERIA[self.criterion]}."
        if len(cells) == 1:
            return why
        share = f"failed in {len(blank):,} of {len(cells):,} draws"
        return f"{share}; draw {blank[0] + 1:,} {why}"

    @property
    def failures(self) -> list[tuple[Any, Any, str]]:
        """The method, the data set and the status of each cell that has no figure."""
        columns = self.status.items()
        return [
            (k, name, why) for k, column in columns for name, why in column.items() if why != "ok"
        ]

    @property
    def reasons(self) -> list[str]:
        """A sentence for each failure."""
        return [f"On {name}, {label} {why}" for label, name, why in self.failures]

    @cached_property
    def notes(self) -> list[str]:
        """The failures, what they leave unranked, and what each data set and fit had to say."""
        notes = [*self.reasons, *self.left_out]
        for (name, row), own in zip(self.cells.items(), self.sets["notes"], strict=True):
            notes += [f"{name}: {note}" for note in own]
            by_note: dict[str, list[Any]] = {}
            for label, cells in row.items():
                for note in _over_draws([cell.notes for cell in cells]):
                    by_note.setdefault(note, []).append(label)
            notes += [f"{name}, for {series(by)}: {note}" for note, by in by_note.items()]
        return notes

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The table without any method or data set that has no figure, and so is no evidence."""
        known = self.table.notna()
        return self.table.loc[known.any(axis=1), known.any()]

    @property
    def left_out(self) -> list[str]:
        """What is in no rank or test, and why."""
        what = CRITERIA[self.criterion]
        if self.ranked.empty:
            if any(
                cell.measures for row in self.cells.values() for c in row.values() for cell in c
            ):
                return [f"No method had a validated {what} on any data set, so none was ranked."]
            return ["No method could be fitted."]
        said, rest = [], "left out of the ranks, the tests and the diagram."
        if labels := [label for label in self.specs if label not in self.ranked.columns]:
            was = "was" if len(labels) == 1 else "were"
            said.append(f"With no {what} on any data set, {series(labels)} {was} {rest}")
        if names := [name for name in self.cells if name not in self.ranked.index]:
            was = "was" if len(names) == 1 else "were"
            said.append(f"With no {what} for any method, {series(names)} {was} {rest}")
        return said

    @property
    def ranks_failures(self) -> bool:
        """Whether some method ranks last somewhere for having failed."""
        return bool(self.ranked.isna().any(axis=None))

    @property
    def _gains(self) -> Array:
        return np.asarray(SIGNS[self.criterion] * self.ranked.to_numpy())

    @cached_property
    def ranks_by_set(self) -> pd.DataFrame:
        """Each method's rank on each data set; one that failed there is last."""
        ranks = rank_tests.ranks_of(self._gains)
        return pd.DataFrame(ranks, self.ranked.index, self.ranked.columns)

    @cached_property
    def ranks(self) -> pd.Series[float]:
        """The mean ranks, best first."""
        return self.ranks_by_set.mean().sort_values(kind="stable").rename("mean_rank")

    @property
    def untestable(self) -> str:
        """Why there are no tests at all, if there are none."""
        if len(self.sets) < 2:
            return (
                "Friedman's and Wilcoxon's tests need at least two data sets, and the draws of a "
                "simulation count as one."
            )
        if len(self.specs) < 2:
            return "There is no test of a single method."
        if min(self.ranked.shape) < 2:
            return "The tests need figures for at least two methods and two data sets."
        if self.control is not None and self.control not in self.ranked.columns:
            return f"There are no tests, since the control, {self.control}, has no figure."
        return ""

    @cached_property
    def friedman(self) -> rank_tests.Friedman:
        """Whether the mean ranks differ."""
        if self.untestable:
            raise FormdaError(self.untestable)
        return rank_tests.friedman(self._gains)

    @property
    def pairs(self) -> list[tuple[Any, Any]]:
        """Those that are tested."""
        if self.control is None:
            return list(combinations(self.ranked.columns, 2))
        return [(self.control, label) for label in self.ranked if label != self.control]

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Wilcoxon's test of each pair, with Holm's adjustment."""
        if self.untestable:
            raise FormdaError(self.untestable)
        gains = dict(zip(self.ranked.columns, self._gains.T, strict=True))
        rows = [rank_tests.signed_ranks(gains[a], gains[b]) for a, b in self.pairs]
        table = pd.DataFrame(rows, pd.MultiIndex.from_tuples(self.pairs, names=["first", "second"]))
        gaps = [SIGNS[self.criterion] * np.mean(gains[a] - gains[b]) for a, b in self.pairs]
        table.insert(0, "difference", gaps)
        return table.assign(pvalue_adjusted=holm(table["pvalue"].to_numpy()))

    @property
    def too_few(self) -> str:
        """That no pair could have been significant, whatever the figures, if that is so."""
        if self.untestable:
            return self.untestable
        n, m = len(self.ranked), len(self.pairs)
        if n >= (needed := rank_tests.sets_needed(m)):
            return ""
        return (
            f"{in_words(n, 'data set').capitalize()} are too few for any pair to reach "
            f"significance: {in_words(m, 'comparison')} would take at least {needed}."
        )

    @cached_property
    def differing(self) -> list[tuple[Any, Any]]:
        """The pairs that differ significantly, with the better method first."""
        found = []
        for (a, b), test in zip(self.pairs, self.tests.to_dict("records"), strict=True):
            if test["pvalue_adjusted"] < ALPHA:
                n = test["wins"] + test["losses"]
                found.append((a, b) if test["statistic"] > n * (n + 1) / 4 else (b, a))
        return found

    @property
    def cliques(self) -> list[tuple[float, float]]:
        """The least and greatest of each longest run of mean ranks within which no pair differs."""
        ranks, runs = self.ranks, list[tuple[float, float]]()
        apart = [sorted([ranks[a], ranks[b]]) for a, b in self.differing]
        for first in ranks.unique():
            end = min((b for a, b in apart if a >= first), default=np.inf)
            run = ranks[ranks.between(first, end, "left")]
            if len(run) > 1 and not (runs and runs[-1][1] == run.max()):
                runs.append((first, run.max()))
        return runs

    @property
    def validation(self) -> str:
        """How the figures were estimated, for a sentence."""
        phrases = self.sets["validation"]
        usual, *others = (phrase for phrase, _ in Counter(phrases).most_common())
        rest = [f"for {series(phrases.index[phrases == p].tolist())}, {p}" for p in others]
        return f"{usual} ({'; '.join(rest)})" if rest else str(usual)


def _facts(data_set: DataSet) -> dict[str, Any]:
    sample = data_set.first.sample
    return {
        "cases": sample.frame.case_counts.sizes(sample.counts, sample.groups).sum(),
        "predictors": sample.n_asked,
        "groups": len(sample.groups),
        "draws": data_set.n_draws if data_set.draw else 0,
        "dropped": sample.frame.case_counts.dropped.total(),
        "lost_incomplete": any(reading.lost_incomplete for reading in data_set.readings),
        "lost_weightless": any(reading.lost_weightless for reading in data_set.readings),
        "is_plain": sample.decision_rule.is_plain,
        "validation": data_set.first.scheme.phrase,
        "notes": _over_draws([reading.notes for reading in data_set.readings]),
    }


def _over_draws(notes: Sequence[Sequence[str]]) -> list[str]:
    """The notes of all draws. Of those that differ only in their figures, the first draw's."""
    kinds: dict[str, dict[int, list[str]]] = {}
    for draw, own in enumerate(notes, 1):
        for note in own:
            kind = re.sub(r"\b\d[\d.,]*(?:e-?\d+)?", "", note)
            kinds.setdefault(kind, {}).setdefault(draw, []).append(note)
    said = []
    for by_draw in kinds.values():
        first, own = next(iter(by_draw.items()))
        if list(by_draw.values()) == [own] * len(notes):
            said += own
        else:
            where = (
                f"(Draw {first:,}; such a note came in {len(by_draw):,} of {len(notes):,} draws.)"
            )
            said += [f"{note} {where}" for note in own]
    return said
