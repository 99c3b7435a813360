"""A comparison as tables and prose."""

from functools import partial

import numpy as np

from formda.comparison.ranking import Ranking
from formda.model.method import Method
from formda.report.document import Picture
from formda.report.formats import Format, show
from formda.report.summary import Summary
from formda.report.table import Table
from formda.report.wording import in_words, series
from formda.results.cases import cases_table
from formda.results.prose import cases_phrase, priors_sentence
from formda.validation.performance_tables import MEASURES, classification_table

CRITERIA = {"accuracy": "hit rate", "expected_cost": "expected cost"}


def summary(ranking: Ranking, full: bool) -> Summary:
    """The header, the table with its verdict, and the notes."""
    sample, rule = ranking.sample, ranking.sample.decision_rule
    header = {
        "Formula": sample.blueprint.formula.text,
        "No. cases": show(sample.counts.sum(), "count"),
        "No. groups": str(len(sample.groups)),
        "Validation": ranking.baseline.label,
        "Priors": rule.source,
        "Costs": "equal" if rule.costs is None else "given",
        "Ranked by": CRITERIA[ranking.criterion],
    }
    if not ranking.test_share:
        header["No. test cases"] = show(ranking.baseline.nobs, "count")
    tables = [cases_table(ranking.fits["baseline"]), _main_table(ranking)]
    if full:
        tables.append(_tests_table(ranking))
        tables.append(
            classification_table(
                {k: a.confusion for k, a in ranking.assessments.items() if k != "baseline"}
                or {"baseline": ranking.baseline.confusion}
            )
        )
    notes = [
        "All methods had the same cases, priors and costs, and were scaled and tuned on training "
        "cases only. The baseline uses the priors and costs alone.",
        f"Differences were tested by {_test_name(ranking)}, adjusted by Holm's method over all "
        "pairs. A difference that is not significant may still exist. The interval is approximate.",
        *ranking.notes,
    ]
    return Summary(
        "Comparison of Classifiers",
        header,
        tables,
        notes,
        partial(describe, ranking),
        partial(_pictures, ranking),
    )


def _main_table(ranking: Ranking) -> Table:
    table, costly = ranking.table, ranking.criterion == "expected_cost"
    shown = [
        "accuracy",
        "accuracy_lower",
        "accuracy_upper",
        "balanced_accuracy",
        "expected_cost" if costly else "kappa",
        "auc",
        "log_loss",
    ]
    data = table[shown].assign(pvalue=table.index.map(ranking.against_best).astype(float))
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
        "Comparison", data.rename_axis("Method"), formats, [verdict(ranking), *remarks], headings
    )


def _tests_table(ranking: Ranking) -> Table:
    data = (
        ranking.tests(ranking.criterion)
        .dropna(axis=1, how="all")
        .rename_axis(["Method", "Against"])
    )
    formats: dict[str, Format] = dict.fromkeys(("difference", "lower", "upper"), "fixed")
    headings = {"difference": "Difference", "lower": "95% from", "upper": "to", "statistic": "t"}
    note = f"In {CRITERIA[ranking.criterion]}; the intervals are not adjusted."
    return Table("Pairwise tests", data, formats | {"statistic": "statistic"}, [note], headings)


def verdict(ranking: Ranking) -> str:
    """One sentence on which methods cannot be told from the best."""
    best, same = ranking.best, ranking.equivalent
    if len(ranking.assessments) == 1:
        return "No method could be fitted."
    if best == "baseline":
        return "No method did better than the baseline."
    lead = f"The best {CRITERIA[ranking.criterion]} was that of {best}"
    if not same:
        return f"{lead}, which was significantly better than every other method."
    names = [
        "even the baseline" if label == "baseline" else label
        for label in sorted(same, key=lambda k: k == "baseline")
    ]
    return f"{lead}; {series(names)} cannot be told from it at the 5% level."


def _test_name(ranking: Ranking) -> str:
    if ranking.by_case:
        return (
            "exact McNemar tests"
            if ranking.criterion == "accuracy"
            else "paired t tests over cases"
        )
    return (
        "Nadeau and Bengio's corrected t tests over folds"
        if ranking.test_share
        else "paired t tests over subjects"
    )


def describe(ranking: Ranking) -> str:
    """A Methods paragraph and a Results paragraph."""
    table = ranking.table
    titles = {k: c.spec.method for k, c in ranking.candidates.items() if k != "baseline"}
    named = [_named(label, method) for label, method in titles.items()]
    blind = [label for label in titles if titles[label].unsupervised]
    methods = [
        f"We compared {in_words(len(titles), 'method')} for classifying "
        f"{cases_phrase(ranking.fits['baseline'])}",
        f"The methods were {series(named)}." if len(named) > 1 else f"The method was {named[0]}.",
        f"The group labels were withheld when fitting {series(blind)}." if blind else "",
        priors_sentence(ranking.sample.decision_rule),
        f"Performance was estimated {ranking.phrase}, with scaling and tuning confined to the "
        "training cases.",
        f"Differences in {CRITERIA[ranking.criterion]} were tested by {_test_name(ranking)} "
        "with Holm's adjustment.",
    ]
    form: Format = "percent" if ranking.criterion == "accuracy" else "fixed"
    best, scores = ranking.best, table[ranking.criterion]
    lower, upper = (show(limit, form) for limit in ranking.interval(best, ranking.criterion))
    worse = [k for k in ranking.against_best if k not in ranking.equivalent]
    failed = table.index[table["status"] != "ok"].tolist()

    def listed(labels: list[str]) -> str:
        return series(
            [
                f"{'the baseline' if k == 'baseline' else k} ({show(scores[k], form)})"
                for k in labels
            ]
        )

    results = [
        f"The best {CRITERIA[ranking.criterion]} was that of "
        f"{'the baseline' if best == 'baseline' else best}, "
        f"{show(scores[best], form)}, approximate 95% CI [{lower}, {upper}].",
        f"No significant difference from it was found for {listed(ranking.equivalent)}."
        if ranking.equivalent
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


def _pictures(ranking: Ranking) -> list[Picture]:
    from formda.comparison.figures import PLOTS
    from formda.plots.canvas import png

    caption = f"Validated {CRITERIA[ranking.criterion]} of each method, with its 95% interval."
    return (
        [Picture(caption, png(PLOTS["scores"](ranking, None)))]
        if len(ranking.assessments) > 1
        else []
    )
