"""A comparison as tables and prose."""

import numpy as np

from formda.comparison.paragraphs import name_of, sections, tests_sentence, winner
from formda.comparison.ranking import CRITERIA, Ranking, format_of
from formda.report.blocks import Picture
from formda.report.formats import Format, show
from formda.report.summary import Manuscript, Summary, description
from formda.report.table import Table
from formda.report.wording import ALPHA, series
from formda.results.cases import cases_tables
from formda.results.tuned import choices_tables
from formda.validation.performance_tables import MEASURES, classification_table

TITLE = "Comparison of Classifiers"
DIFFERENCES = {"difference": "Difference", "lower": "95% from", "upper": "to"}


def report(ranking: Ranking) -> Summary:
    """The Method and Results sections."""
    return Manuscript.of(TITLE, *sections(ranking))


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
    tables += choices_tables(
        {
            k: (ranking.fits[k], [c for run in a.runs for c in run.tuned])
            for k, a in ranking.assessments.items()
        }
    )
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
        tests_sentence(ranking),
        *ranking.notes,
    ]
    return Summary(
        TITLE,
        header,
        tables,
        notes,
        lambda: description(*sections(ranking)),
        lambda: [p for p in sections(ranking)[1] if isinstance(p, Picture)],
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
    data = table[shown].assign(pvalue=ranking.method_pvalues)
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
    note = f"Each {CRITERIA[ranking.criterion]} less that of {name_of(ranking.best)}."
    return Table(
        "Differences from the best", data, format_of(ranking.criterion), [note], DIFFERENCES
    )


def _tests_table(ranking: Ranking) -> Table:
    data = ranking.tests(ranking.criterion).rename_axis(["Method", "Against"])
    formats: dict[str, Format] = dict.fromkeys(DIFFERENCES, format_of(ranking.criterion))
    formats["statistic"] = "statistic"
    note = f"In {CRITERIA[ranking.criterion]}. Holm's adjustment is over all these pairs."
    return Table("Pairwise tests", data, formats, [note], DIFFERENCES | {"statistic": "z"})


def verdict(ranking: Ranking) -> str:
    """Whether the best method beats chance, and which others were not shown to differ from it."""
    same = [label for label in ranking.equivalent if label != "baseline"]
    if not ranking.chance_pvalue < ALPHA or not same:
        return winner(ranking)
    return f"{winner(ranking)} It was not shown to differ from {series(same, 'or')}."
