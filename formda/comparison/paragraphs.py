"""The report of a comparison, which calls the methods by their titles."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from formda.comparison.candidates import described, fitting_sentences, titles_of
from formda.comparison.ranking import CRITERIA, Ranking, format_of
from formda.errors import FormdaError
from formda.plots import Figure
from formda.report.blocks import Picture
from formda.report.formats import Format
from formda.report.prose import Text, paragraph, say, see
from formda.report.summary import Passage
from formda.report.table import Table
from formda.report.wording import ALPHA, in_sentence, in_words, series
from formda.results import prose
from formda.validation.case_scores import OF_COUNTS
from formda.validation.performance_tables import MEASURES

MAX_LISTED = 4  # the methods that a sentence gives figures for


def sections(ranking: Ranking) -> tuple[list[Passage], list[Passage]]:
    """The Method and Results sections."""
    ranking = _titled(ranking)
    table = _table(ranking)
    caption = f"Validated {CRITERIA[ranking.criterion]} of each method, with its 95% interval"
    picture = Picture(caption, lambda: _draw(ranking))
    results: list[Passage] = [
        paragraph(
            say("{} ranks the methods{}.", table, say(", and {} plots them", picture)),
            winner(ranking),
            *_differences(ranking),
        ),
        table,
        picture,
    ]
    if ranking.chance_pvalue < ALPHA:
        confusion = prose.hits_table([best := ranking.assessments[ranking.best]])
        confusion = replace(confusion, title=f"Classification by {ranking.best}")
        text = "The first-ranked method correctly classified {}{}."
        results += [say(text, prose.group_rates(best), see(confusion)), confusion]
    return _method_section(ranking), results


def name_of(label: str) -> str:
    """A method's label in a sentence."""
    return "the baseline" if label == "baseline" else label


def winner(ranking: Ranking) -> str:
    """The best figure, and whether it beats chance."""
    what, n = CRITERIA[ranking.criterion], len(ranking.ranked) - 1
    if not n:
        return "No method could be fitted."
    figure = ranking.table[ranking.criterion].iloc[0]
    if not ranking.leads_baseline:
        return say(
            "No method had a better {} than the baseline's {}.", what, _figure(ranking, figure)
        )
    corrected = ranking.best_corrected if n > 1 else figure
    picked = say(", or {} when corrected for having been picked", _figure(ranking, corrected))
    limits = np.add.outer(
        ranking.assessments[ranking.best].interval(ranking.criterion), [0, corrected - figure]
    )
    return say(
        "The best {} was that of {}, {}{}, 95% CI [{}, {}]. Its predictions were {} better than "
        "chance, {}*p* = {:p}.",
        what,
        ranking.best,
        _figure(ranking, figure),
        picked if n > 1 else "",
        _figure(ranking, limits.min()),
        _figure(ranking, limits.max()),
        "significantly" if ranking.chance_pvalue < ALPHA else "not significantly",
        "adjusted " * (n > 1),
        ranking.chance_pvalue,
    )


def tests_sentence(ranking: Ranking) -> str:
    """How the methods were held against each other and against chance."""
    named = {"accuracy": "McNemar's test", "auc": "DeLong's test"}
    test = named.get(ranking.criterion, "a paired score test")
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


def _titled(ranking: Ranking) -> Ranking:
    names = titles_of({label: candidate.spec for label, candidate in ranking.candidates.items()})
    return replace(ranking, candidates={names[k]: c for k, c in ranking.candidates.items()})


def _method_section(ranking: Ranking) -> list[Passage]:
    methods = {k: c.spec for k, c in ranking.candidates.items() if k != "baseline"}
    imputing = [label for label, fitted in ranking.fits.items() if fitted.blueprint.imputes]
    learned, baseline = "scaling and tuning", ranking.fits["baseline"]
    if imputing and ranking.sample.frame.case_counts.n_incomplete:
        learned = f"imputation (for {series(imputing)}), {learned}"
    count = in_words(len(methods), "method")
    listed = [described(label, spec) for label, spec in methods.items()]
    return [
        paragraph(
            say("We compared {} for classifying {}", count, prose.cases_phrase(baseline)),
            f"The {'methods were' if len(methods) > 1 else 'method was'} {series(listed)}.",
            *fitting_sentences(methods, len(ranking.sample)),
            prose.priors_sentence(ranking.sample.decision_rule),
            prose.costs_sentence(baseline),
        ),
        paragraph(
            f"Performance was estimated {ranking.phrase}, with {learned} confined to the training "
            "cases. The baseline ignored the predictors.",
            tests_sentence(ranking),
        ),
    ]


def _differences(ranking: Ranking) -> list[str]:
    table, gaps = ranking.table, ranking.against_best.drop(index="baseline", errors="ignore")

    def listed(rows: pd.DataFrame, last: str) -> str:
        if len(rows) > MAX_LISTED:
            return series(rows.index.tolist(), last)
        figures = rows[["difference", "lower", "upper"]].iterrows()
        text = "{} (difference {}, 95% CI [{}, {}])"
        return series(
            [say(text, label, *(_figure(ranking, v) for v in row)) for label, row in figures], last
        )

    worse, said = gaps["pvalue"] < ALPHA, list[str]()
    subject = "It" if ranking.leads_baseline else f"The first-ranked, {name_of(ranking.best)},"
    if not worse.all():
        said.append(say("{} was not shown to differ from {}.", subject, listed(gaps[~worse], "or")))
    if worse.any():
        text = "{} was significantly better (adjusted *p* < .05) than {}."
        said.append(say(text, subject, listed(gaps[worse], "and")))
    if unranked := [k for k in ranking.assessments if k not in ranking.ranked]:
        said.append(f"There is no such figure for {series(unranked)}, for want of probabilities.")
    if failed := table.index[table["status"] != "ok"].tolist():
        said.append(f"We could not fit {series(failed)}.")
    return said


def _figure(ranking: Ranking, value: float) -> Text:
    return say(f"{{:{format_of(ranking.criterion)}}}", value)


def _in_table(ranking: Ranking, label: str) -> str:
    """A method's title gets its capital back; a user's label stays as it is."""
    title = "Baseline" if label == "baseline" else ranking.candidates[label].spec.method.title
    own = title and label.startswith(in_sentence(title))
    return title + label[len(title) :] if own else label


def _table(ranking: Ranking) -> Table:
    criterion, table = ranking.criterion, ranking.table.loc[ranking.ranked]
    limits = [ranking.assessments[label].interval(criterion) for label in ranking.ranked]
    others = [name for name in ("accuracy", "balanced_accuracy", "auc") if name != criterion]
    data = table[[criterion]].join(pd.DataFrame(limits, table.index, ["lower", "upper"]))
    data = data.join(table[others]).assign(pvalue=ranking.method_pvalues)
    data.index = pd.Index([_in_table(ranking, label) for label in data.index], name="Method")
    formats: dict[Any, Format] = {n: "percent" if "accuracy" in n else "bounded" for n in others}
    formats |= dict.fromkeys([criterion, "lower", "upper"], format_of(ranking.criterion))
    note = say(
        "Each *p* is for the difference in {} from the first row, adjusted for the number of "
        "methods. AUC is the area under the ROC curve.",
        CRITERIA[criterion],
    )
    headings = {**MEASURES, "lower": "95% CI, lower", "upper": "95% CI, upper"}
    return Table("Validated performance of each method", data, formats, [note], headings)


def _draw(ranking: Ranking) -> Figure:
    from formda.comparison.figures import PLOTS

    if len(ranking.ranked) < 2:
        raise FormdaError("No method has a figure to draw.")
    return PLOTS["scores"](ranking, None)
