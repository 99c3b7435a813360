"""A comparison as tables and prose."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from formda.fitting.method import Method
from formda.report.document import Picture
from formda.report.numbers import Format, show
from formda.report.summary import Summary
from formda.report.table import Table
from formda.report.wording import in_words, series
from formda.results.cases import cases_table
from formda.results.prose import cases_phrase, stakes_sentence
from formda.validation.tables import MEASURES, classification_table

if TYPE_CHECKING:
    from formda.comparison.results import Comparison

CRITERIA = {"accuracy": "hit rate", "expected_cost": "expected cost"}


def summary(comparison: Comparison, full: bool) -> Summary:
    """The header, the table with its verdict, and the notes."""
    stakes, baseline = comparison._stakes, comparison.fits["baseline"]
    header = {
        "Formula": comparison.formula,
        "No. cases": show(baseline.nobs, "count"),
        "No. groups": str(len(baseline.groups)),
        "Validation": comparison._layout.label,
        "Priors": stakes.source,
        "Costs": "equal" if stakes.costs is None else "given",
        "Ranked by": CRITERIA[comparison.criterion],
    }
    if comparison._layout.is_hold_out:
        header["No. test cases"] = show(comparison.assessments["baseline"].nobs, "count")
    tables = [cases_table(comparison._study), _main_table(comparison)]
    if full:
        tables.append(_tests_table(comparison))
        tables.append(
            classification_table(
                {k: a.confusion for k, a in comparison.assessments.items() if k != "baseline"}
                or {"baseline": comparison.assessments["baseline"].confusion}
            )
        )
    notes = [
        "All methods had the same cases, priors and costs, and were scaled and tuned on training "
        "cases only. The baseline uses the priors and costs alone.",
        f"Differences were tested by {_test_name(comparison)}, adjusted by Holm's method over all "
        "pairs. A difference that is not significant may still exist. The interval is approximate.",
        *comparison.notes,
    ]
    return Summary(
        "Comparison of Classifiers",
        header,
        tables,
        notes,
        comparison.describe,
        lambda: _pictures(comparison),
    )


def _main_table(comparison: Comparison) -> Table:
    table, costly = comparison.table, comparison.criterion == "expected_cost"
    shown = [
        "accuracy",
        "accuracy_lower",
        "accuracy_upper",
        "balanced_accuracy",
        "expected_cost" if costly else "kappa",
        "auc",
        "log_loss",
    ]
    data = table[shown].assign(pvalue=table.index.map(comparison._against_best).astype(float))
    marks = np.where(table["status"] != "ok", " (failed)", np.where(table["note"] != "", " †", ""))
    data = data.set_axis([f"{label}{mark}" for label, mark in zip(table.index, marks, strict=True)])
    remarks = [
        f"† {series(rows.index.tolist())}: {note!s}."
        for note, rows in table.groupby("note")
        if note
    ]
    formats: dict[str, Format] = {
        name: "percent" if "accuracy" in name else "fixed" for name in shown
    }
    headings = {
        **MEASURES,
        "accuracy_lower": "95% from",
        "accuracy_upper": "to",
        "pvalue": "p against best",
    }
    return Table(
        "Comparison", data.rename_axis("Method"), formats, [verdict(comparison), *remarks], headings
    )


def _tests_table(comparison: Comparison) -> Table:
    data = comparison.tests().dropna(axis=1, how="all").rename_axis(["Method", "Against"])
    formats: dict[str, Format] = dict.fromkeys(("difference", "lower", "upper"), "fixed")
    headings = {"difference": "Difference", "lower": "95% from", "upper": "to", "statistic": "t"}
    note = f"In {CRITERIA[comparison.criterion]}; the intervals are not adjusted."
    return Table("Pairwise tests", data, formats | {"statistic": "statistic"}, [note], headings)


def verdict(comparison: Comparison) -> str:
    """One sentence on which methods cannot be told from the best."""
    best, same = comparison.best, comparison.equivalent
    if len(comparison.assessments) == 1:
        return "No method could be fitted."
    if best == "baseline":
        return "No method did better than the baseline."
    lead = f"The best {CRITERIA[comparison.criterion]} was that of {best}"
    if not same:
        return f"{lead}, which was significantly better than every other method."
    names = [
        "even the baseline" if label == "baseline" else label
        for label in sorted(same, key=lambda k: k == "baseline")
    ]
    return f"{lead}; {series(names)} cannot be told from it at the 5% level."


def _test_name(comparison: Comparison) -> str:
    layout = comparison._layout
    if layout.by_case:
        return (
            "exact McNemar tests"
            if comparison.criterion == "accuracy"
            else "paired t tests over cases"
        )
    return (
        "Nadeau and Bengio's corrected t tests over folds"
        if layout.overlap
        else "paired t tests over subjects"
    )


def describe(comparison: Comparison) -> str:
    """Two paragraphs."""
    table, layout, trials = comparison.table, comparison._layout, comparison._trials
    titles = {label: t.entry.method for label, t in trials.items() if label != "baseline"}
    named = [_named(label, method) for label, method in titles.items()]
    blind = [label for label in titles if trials[label].entry.method.unsupervised]
    methods = [
        f"We compared {in_words(len(titles), 'method')} for classifying "
        f"{cases_phrase(comparison._study)}",
        f"The methods were {series(named)}." if len(named) > 1 else f"The method was {named[0]}.",
        f"The group labels were withheld when fitting {series(blind)}." if blind else "",
        stakes_sentence(comparison._stakes),
        f"Performance was estimated {layout.phrase}, with scaling and tuning confined to the "
        "training cases.",
        f"Differences in {CRITERIA[comparison.criterion]} were tested by {_test_name(comparison)} "
        "with Holm's adjustment.",
    ]
    form: Format = "percent" if comparison.criterion == "accuracy" else "fixed"
    best, scores = comparison.best, table[comparison.criterion]
    lower, upper = (show(limit, form) for limit in comparison.interval(best))
    worse = [k for k in comparison._against_best if k not in comparison.equivalent]
    failed = table.index[table["status"] != "ok"].tolist()

    def listed(labels: list[str]) -> str:
        return series(
            [
                f"{'the baseline' if k == 'baseline' else k} ({show(scores[k], form)})"
                for k in labels
            ]
        )

    results = [
        f"The best {CRITERIA[comparison.criterion]} was that of "
        f"{'the baseline' if best == 'baseline' else best}, "
        f"{show(scores[best], form)}, approximate 95% CI [{lower}, {upper}].",
        f"No significant difference from it was found for {listed(comparison.equivalent)}."
        if comparison.equivalent
        else "",
        f"It was significantly better than {listed(worse)}, adjusted p < .05." if worse else "",
        f"We could not fit {series(failed)}." if failed else "",
    ]
    return "\n\n".join(" ".join(filter(None, sentences)) for sentences in (methods, results))


def _named(label: str, method: Method) -> str:
    """A method's title in the middle of a sentence, with its label. A guest keeps its capitals."""
    title = method.title or method.name
    if title != method.name and not title[:2].isupper():
        title = title[0].lower() + title[1:]
    return title if title == label else f"{title} ({label})"


def _pictures(comparison: Comparison) -> list[Picture]:
    from formda.plots.canvas import png

    caption = f"Validated {CRITERIA[comparison.criterion]} of each method, with its 95% interval."
    return [Picture(caption, png(comparison.plot()))] if len(comparison.assessments) > 1 else []
