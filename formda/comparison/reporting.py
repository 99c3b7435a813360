"""A comparison as tables and prose."""

from functools import partial

import numpy as np
import pandas as pd

from formda.comparison.ranking import CRITERIA, Ranking
from formda.model.method import Method
from formda.report.blocks import Picture
from formda.report.formats import Format, p_equals, show
from formda.report.summary import Summary
from formda.report.table import Table
from formda.report.wording import ALPHA, in_words, series
from formda.results.cases import cases_tables
from formda.results.prose import cases_phrase, priors_sentence
from formda.validation.case_scores import OF_COUNTS
from formda.validation.performance_tables import MEASURES, classification_table

DIFFERENCES = {"difference": "Difference", "lower": "95% from", "upper": "to"}


def summary(ranking: Ranking, full: bool) -> Summary:
    """The header, the table with its verdict, and the notes."""
    sample, rule = ranking.sample, ranking.sample.decision_rule
    header = {
        "Formula": sample.blueprint.formula.text,
        "No. cases": show(ranking.fits["baseline"].sizes.sum(), "count"),
        "No. groups": str(len(sample.groups)),
        "Validation": ranking.baseline.label,
        "Priors": rule.source,
        "Costs": "equal" if rule.costs is None else "given",
        "Ranked by": CRITERIA[ranking.criterion],
    }
    if ranking.baseline.procedure.kind == "hold-out":
        header["No. test cases"] = show(ranking.baseline.nobs, "count")
    tables = [*cases_tables(ranking.fits["baseline"], full), _main_table(ranking)]
    if len(ranking.ranked) > 1:
        tables.append(_differences_table(ranking))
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
        _tests_sentence(ranking),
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
    table, criterion = ranking.table, ranking.criterion
    other = "kappa" if ranking.sample.decision_rule.is_plain else "expected_cost"
    shown = [
        "accuracy",
        "accuracy_lower",
        "accuracy_upper",
        "balanced_accuracy",
        criterion if criterion in {"kappa", "brier", "expected_cost"} else other,
        "auc",
        "log_loss",
    ]
    data = table[shown].assign(pvalue=ranking.against_best["pvalue"])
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


def _differences_table(ranking: Ranking) -> Table:
    data = ranking.against_best[["difference", "lower", "upper"]].rename_axis("Method")
    note = f"Each {CRITERIA[ranking.criterion]} less that of {_name(ranking.best)}."
    return Table("Differences from the best", data, _format(ranking), [note], DIFFERENCES)


def _tests_table(ranking: Ranking) -> Table:
    data = ranking.tests(ranking.criterion).rename_axis(["Method", "Against"])
    formats: dict[str, Format] = dict.fromkeys(DIFFERENCES, _format(ranking))
    formats["statistic"] = "statistic"
    note = f"In {CRITERIA[ranking.criterion]}. Holm's adjustment is over all these pairs."
    return Table("Pairwise tests", data, formats, [note], DIFFERENCES | {"statistic": "z"})


def _format(ranking: Ranking) -> Format:
    return "percent" if "accuracy" in ranking.criterion else "fixed"


def _name(label: str) -> str:
    return "the baseline" if label == "baseline" else label


def verdict(ranking: Ranking) -> str:
    """Whether the best method beats chance, and which others were not shown to differ from it."""
    same = [label for label in ranking.equivalent if label != "baseline"]
    if not ranking.chance_pvalue < ALPHA or not same:
        return _winner(ranking)
    return f"{_winner(ranking)} It was not shown to differ from {series(same, 'or')}."


def _winner(ranking: Ranking) -> str:
    what, form, n = CRITERIA[ranking.criterion], _format(ranking), len(ranking.ranked) - 1
    if not n:
        return "No method could be fitted."
    figure = ranking.table[ranking.criterion].iloc[0]
    if not ranking.leads_baseline:
        return f"No method had a better {what} than the baseline's {show(figure, form)}."
    text = f"The best {what} was that of {ranking.best}, {show(figure, form)}"
    corrected = ranking.best_corrected if n > 1 else figure
    if n > 1:
        text += f", or {show(corrected, form)} when corrected for having been picked"
    limits = np.add.outer(
        ranking.assessments[ranking.best].interval(ranking.criterion), [0, corrected - figure]
    )
    lower, upper = show(limits.min(), form), show(limits.max(), form)
    beats = "significantly" if ranking.chance_pvalue < ALPHA else "not significantly"
    return (
        f"{text}, 95% CI [{lower}, {upper}]. Its predictions were {beats} better than chance, "
        f"{'adjusted ' if n > 1 else ''}{p_equals(ranking.chance_pvalue)}."
    )


def _tests_sentence(ranking: Ranking) -> str:
    test = "McNemar's test" if ranking.criterion == "accuracy" else "a paired score test"
    units = "cases" if ranking.sample.units is None else "subjects"
    against = (
        "its test against chance"
        if ranking.criterion in OF_COUNTS
        else "one-sided tests of this measure and the AUC"
    )
    folds = ", with the variance doubled because folds share their training cases"
    return (
        f"Differences in {CRITERIA[ranking.criterion]} from the best method were tested by {test} "
        f"over {units}{folds if ranking.baseline.inflation > 1 else ''}, and adjusted by Holm's "
        f"method. The best was held against the baseline by {against}, with "
        "Bonferroni's adjustment for the number of methods."
    )


def describe(ranking: Ranking) -> str:
    """A Methods paragraph and a Results paragraph."""
    table = ranking.table
    titles = {k: c.spec.method for k, c in ranking.candidates.items() if k != "baseline"}
    named = [_named(label, method) for label, method in titles.items()]
    blind = [label for label in titles if titles[label].unsupervised]
    imputing = [label for label, fitted in ranking.fits.items() if fitted.blueprint.imputes]
    learned = "scaling and tuning"
    if imputing and ranking.sample.frame.case_counts.n_incomplete:
        learned = f"imputation (for {series(imputing)}), {learned}"
    methods = [
        f"We compared {in_words(len(titles), 'method')} for classifying "
        f"{cases_phrase(ranking.fits['baseline'])}",
        f"The methods were {series(named)}." if len(named) > 1 else f"The method was {named[0]}.",
        f"The group labels were withheld when fitting {series(blind)}." if blind else "",
        priors_sentence(ranking.sample.decision_rule),
        f"Performance was estimated {ranking.phrase}, with {learned} confined to the training "
        "cases.",
        _tests_sentence(ranking),
    ]
    form, gaps = _format(ranking), ranking.against_best.drop(index="baseline", errors="ignore")
    failed = table.index[table["status"] != "ok"].tolist()

    def listed(rows: pd.DataFrame, last: str) -> str:
        return series(
            [
                f"{label} ({show(table[ranking.criterion][label], form)}; difference "
                f"{show(gap, form)}, 95% CI [{show(lower, form)}, {show(upper, form)}])"
                for label, gap, lower, upper, *_ in rows.itertuples()
            ],
            last,
        )

    worse, results = gaps["pvalue"] < ALPHA, [_winner(ranking)]
    subject = "It" if ranking.leads_baseline else f"The first-ranked, {_name(ranking.best)},"
    if not worse.all():
        results.append(f"{subject} was not shown to differ from {listed(gaps[~worse], 'or')}.")
    if worse.any():
        results.append(
            f"{subject} was significantly better (adjusted p < .05) than "
            f"{listed(gaps[worse], 'and')}."
        )
    if unranked := [k for k in ranking.assessments if k not in ranking.ranked]:
        results.append(
            f"There is no such figure for {series(unranked)}, for want of probabilities."
        )
    if failed:
        results.append(f"We could not fit {series(failed)}.")
    return "\n\n".join(" ".join(filter(None, sentences)) for sentences in (methods, results))


def _named(label: str, method: Method) -> str:
    """A method's title in the middle of a sentence, with its label. A guest keeps its capitals."""
    title = method.title or method.name
    if title != method.name and not title[:2].isupper():
        title = title[0].lower() + title[1:]
    return title if title == label else f"{title} ({label})"


def _pictures(ranking: Ranking) -> list[Picture]:
    from formda.comparison.figures import PLOTS

    caption = f"Validated {CRITERIA[ranking.criterion]} of each method, with its 95% interval."
    return (
        [Picture(caption, partial(PLOTS["scores"], ranking, None))]
        if len(ranking.ranked) > 1
        else []
    )
