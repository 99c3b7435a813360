"""The summary of a benchmark."""

from formda.benchmarking import tables
from formda.benchmarking.paragraphs import sections
from formda.benchmarking.study import Study
from formda.comparison.ranking import CRITERIA
from formda.report.blocks import Picture
from formda.report.summary import Summary, description

TITLE = "Benchmark of Classifiers"


def summary(study: Study, full: bool) -> Summary:
    """The header, the tables with their verdicts, and the notes."""
    header = {
        "No. data sets": str(len(study.sets)),
        "No. methods": str(len(study.specs)),
        "Ranked by": CRITERIA[study.criterion],
    }
    shown = [tables.data_sets(study), tables.scores(study), *tables.errors(study)]
    if not study.untestable:
        shown.append(tables.ranks(study, tables.friedman_verdict(study)))
        shown.append(tables.pairs(study, tables.pairs_verdict(study)))
    elif not study.ranked.empty:
        shown.append(tables.ranks(study))
    notes = [
        f"The figures are from {study.validation}. On each data set all methods had the same cases "
        "and folds, and were scaled and tuned on training cases only.",
        tables.tests_sentence(study),
    ]
    if (study.sets["draws"] == 1).any():
        notes.append("One draw of a simulation has no Monte Carlo error. Set repeats for more.")
    return Summary(
        TITLE,
        header,
        [*shown, tables.times(study)] if full else shown,
        [*notes, *study.notes],
        lambda: description(*sections(study)),
        lambda: [p for p in sections(study)[1] if isinstance(p, Picture)],
    )
