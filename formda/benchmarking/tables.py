"""The tables and verdicts that a benchmark's summary and report share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from formda.benchmarking import rank_tests
from formda.benchmarking.study import Study
from formda.comparison.ranking import CRITERIA, format_of
from formda.report.formats import Format
from formda.report.prose import joined, paragraph, say
from formda.report.table import Table
from formda.report.wording import ALPHA, in_words, series
from formda.validation.performance_tables import MEASURES

FAILED = "Where a method failed it ranks last, and this counts as its greatest loss in a pair."


def data_sets(study: Study) -> Table:
    """The size of each data set."""
    headings = {"cases": "Cases", "dropped": "Rows dropped", "predictors": "Predictors"}
    headings |= {"groups": "Groups", "draws": "Draws"}
    shown = [name for name in headings if study.sets[name].any()]
    data = study.sets[shown].astype(float).rename_axis("Data set")
    notes = ["A factor counts as one predictor for each level but the first."]
    if "draws" in shown:
        data["draws"] = data["draws"].replace(0, np.nan)
        notes.append("The sizes of a simulation are those of its first draw.")
    return Table("Data sets", data, "count", notes, headings)


def scores(study: Study) -> Table:
    """The criterion of each method on each data set."""
    ranks = study.ranks_by_set.reindex_like(study.table)
    starred = [(i, j) for i, j in np.argwhere(ranks.eq(ranks.min(axis=1), axis=0)).tolist()]
    notes = ["* The best on this data set."] if len(study.specs) > 1 else []
    title = f"Validated {CRITERIA[study.criterion]}"
    data = study.table.astype(object).where(study.table.notna(), "failed")
    return _by_set(title, data, format_of(study.criterion), notes, starred if notes else [])


def errors(study: Study) -> list[Table]:
    """The Monte Carlo errors, if anything was drawn more than once."""
    data = study.errors[study.sets["draws"] > 1]
    if data.empty:
        return []
    is_percent = format_of(study.criterion) == "percent"
    unit = ", in percentage points" if is_percent else ""
    note = f"The standard error of each mean {CRITERIA[study.criterion]} over the draws{unit}."
    data = 100 * data if is_percent else data
    return [_by_set("Monte Carlo errors", data, 2 if is_percent else 4, [note])]


def times(study: Study) -> Table:
    """The seconds that each validation took."""
    note = "For all folds, on one thread" + ("; of one draw." if study.sets["draws"].any() else ".")
    return _by_set("Seconds", study.seconds, "fixed", [note])


def _by_set(
    title: str,
    data: pd.DataFrame,
    form: Format,
    notes: Sequence[str],
    starred: Sequence[tuple[int, int]] = (),
) -> Table:
    data = data.rename_axis(index="Data set", columns=None)
    return Table(title, data, form, notes, starred=starred)


def ranks(study: Study, *notes: str) -> Table:
    """Each method's mean rank, mean figure and time."""
    columns: Mapping[str, Any] = {
        "mean_rank": study.ranks,
        "mean": study.ranked.mean(skipna=False),
        "seconds": study.seconds.reindex_like(study.ranked).sum(skipna=False),
    }
    data = pd.DataFrame(columns).reindex(study.ranks.index).rename_axis("Method")
    headings = {"mean_rank": "Mean rank", "mean": f"Mean {CRITERIA[study.criterion]}"}
    headings |= {"seconds": "Seconds", "failures": "Failures"}
    if study.ranks_failures:
        data["failures"], notes = study.ranked.isna().sum(), (*notes, FAILED)
    formats: dict[str, Format] = {"mean_rank": "statistic", "seconds": "statistic"}
    return Table(
        "Mean ranks", data, formats | {"mean": format_of(study.criterion)}, notes, headings
    )


def pairs(study: Study, *notes: str) -> Table:
    """Wins and losses; and the tests, if any could have been significant."""
    data = study.tests.rename_axis(["Method", "Against"])
    tests = ["statistic", "pvalue", "pvalue_adjusted"]
    note = f"{MEASURES[study.criterion]} of the first method less that of the second, on average."
    if not study.too_few:
        note = paragraph(note, say("*V* is Wilcoxon's sum of the ranks of the wins."))
    headings = {name: name.capitalize() for name in ("difference", "wins", "ties", "losses")}
    return Table(
        "Pairwise comparisons",
        data.drop(columns=tests) if study.too_few else data,
        {"difference": format_of(study.criterion), "statistic": 1},
        [note, *notes],
        headings | {"statistic": say("*V*")},
    )


def friedman_verdict(study: Study) -> str:
    """Whether the mean ranks differ."""
    (n, k), test = study.ranked.shape, study.friedman
    if not rank_tests.friedman_can_reject(n, k):
        sets = in_words(n, "data set").capitalize()
        return f"{sets} are too few for Friedman's test to reach significance."
    figures = [say("χ²({}) = {:statistic}", test.df1, test.chi2)]
    if np.isfinite(test.statistic):
        text = "Iman–Davenport *F*({}, {}) = {:statistic}"
        figures.append(say(text, test.df1, test.df2, test.statistic))
    return say(
        "The mean ranks {} by Friedman's test, {}, {}*p* = {:p}.",
        "differed significantly" if test.pvalue < ALPHA else "were not shown to differ",
        joined(", ", figures),
        "" if test.pvalue == test.f_pvalue else "permutation ",
        test.pvalue,
    )


def pairs_verdict(study: Study) -> str:
    """Which methods were shown to be better than which."""
    if study.too_few:
        return study.too_few
    beaten = {k: [b for a, b in study.differing if a == k] for k in study.ranks.index}
    wins = [say("{} was better than {}", k, series(rest)) for k, rest in beaten.items() if rest]
    text = "In the pairwise tests (adjusted *p* < .05), {}."
    said = say(text, joined("; ", wins)) if wins else ""
    if len(study.differing) == len(study.pairs):
        return said
    if study.control is None:
        return paragraph(said, f"No {'other ' if wins else ''}pair was shown to differ.")
    rest = [b for a, b in study.pairs if not {(a, b), (b, a)} & {*study.differing}]
    text = "The control, {}, was not shown to differ from {}."
    return paragraph(said, say(text, study.control, series(rest, "or")))


def tests_sentence(study: Study) -> str:
    """How the methods were tested."""
    if study.untestable:
        return study.untestable
    which = "Each pair was compared"
    if study.control is not None:
        which = f"The control, {study.control}, was compared with each other method"
    pairwise = f" {which} by Wilcoxon's signed-rank test, with Holm's adjustment."
    return (
        "With data sets as the units, mean ranks were compared by Friedman's test, with Iman and "
        f"Davenport's correction.{'' if study.too_few else pairwise}"
    )
