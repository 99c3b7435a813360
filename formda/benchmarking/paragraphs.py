"""The report of a benchmark. It gives each method's title once, and from then on its label."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from formda.benchmarking import tables
from formda.benchmarking.study import Study
from formda.comparison.candidates import described, fitting_sentences
from formda.comparison.ranking import CRITERIA, format_of
from formda.plots import Figure
from formda.report.blocks import Picture
from formda.report.prose import paragraph, say, see
from formda.report.summary import Passage
from formda.report.wording import in_words, number_word, series


def sections(study: Study) -> tuple[list[Passage], list[Passage]]:
    """The Method and Results sections."""
    return _method_section(study), [*_scores(study), *_ranks(study)]


def _method_section(study: Study) -> list[Passage]:
    sets, table = study.sets, tables.data_sets(study)
    methods = [described(label, spec) for label, spec in study.specs.items()]
    own = sets.index[~sets["is_plain"]].tolist()
    incomplete = sets.index[sets["lost_incomplete"]].tolist()
    weightless = sets.index[sets["lost_weightless"]].tolist()
    return [
        paragraph(
            say(
                "We compared {} on {}{}.",
                in_words(len(methods), "method"),
                in_words(len(sets), "data set"),
                see(table),
            ),
            f"The {'methods were' if len(methods) > 1 else 'method was'} {series(methods)}.",
            *fitting_sentences(study.specs, sets["cases"].max()),
            f"Priors or costs were specified for {series(own)}." if own else "",
            f"Incomplete rows were dropped from {series(incomplete)}." if incomplete else "",
            f"Rows of zero weight were left out of {series(weightless)}." if weightless else "",
            _simulations(study),
        ),
        table,
        paragraph(
            f"The {CRITERIA[study.criterion]} was estimated by {study.validation}, on the same "
            "folds for all methods, with scaling and tuning confined to the training cases.",
            tables.tests_sentence(study),
        ),
    ]


def _simulations(study: Study) -> str:
    draws = study.sets["draws"][study.sets["draws"] > 0]
    if draws.empty:
        return ""
    which = "The data" if len(draws) == len(study.sets) else f"The data of {series([*draws.index])}"
    each = " for each data set" if len(draws) > 1 else ""
    count = in_words(int(draws.max()), "draw")
    return f"{which} were simulated, with {count}{each}, which all methods shared."


def _scores(study: Study) -> list[Passage]:
    table, errors, what = tables.scores(study), tables.errors(study), CRITERIA[study.criterion]
    picture = Picture(f"Validated {what} on each data set", partial(_draw, study, "scores"))
    plotted = "" if study.ranked.empty else say(", and {} plots it", picture)
    said: list[str] = [say("{} gives the {} of each method{}.", table, what, plotted)]
    if study.errors.notna().any(axis=None):
        largest = float(np.nanmax(study.errors))
        figure = say("{:4}", largest)
        if format_of(study.criterion) == "percent":
            figure = say("{:2} percentage points", 100 * largest)
        said.append(say("The largest Monte Carlo standard error was {}{}.", figure, see(errors[0])))
    failed: dict[str, list[Any]] = {}
    for label, blank in study.table.isna().items():
        if blank.any():
            failed.setdefault(series(blank.index[blank].tolist()), []).append(label)
    said += [f"We could not validate {series(by)} on {where}." for where, by in failed.items()]
    said += [*study.left_out, tables.FAILED if study.ranks_failures else ""]
    pictures = [] if study.ranked.empty else [picture]
    return [paragraph(*said), table.noting(*study.reasons), *errors, *pictures]


def _ranks(study: Study) -> list[Passage]:
    if study.untestable:
        return [_leader(study)] if len(study.ranks) > 1 else []
    table, pairs = tables.ranks(study), tables.pairs(study)
    picture = Picture("Critical-difference diagram of the mean ranks", partial(_draw, study, "cd"))
    said = paragraph(
        _leader(study),
        say("{} lists the mean ranks{}.", table, say(", and {} plots them", picture)),
        tables.friedman_verdict(study),
        tables.pairs_verdict(study),
        say("{} counts the wins and losses.", pairs),
    )
    return [said, table, picture, pairs]


def _leader(study: Study) -> str:
    leaders = study.ranks.index[study.ranks == study.ranks.min()].tolist()
    if len(leaders) == len(study.ranks):
        every = "Both" if len(leaders) == 2 else f"All {number_word(len(leaders))}"
        return f"{every} methods had the same mean rank."
    if len(study.sets) == 1:
        best = study.ranked.iloc[0][leaders[0]]
        text = f"The best {{}} was that of {{}}, {{:{format_of(study.criterion)}}}."
        return say(text, CRITERIA[study.criterion], series(leaders), best)
    text = "The best mean rank was that of {}, {:statistic}."
    return say(text, series(leaders), study.ranks.min())


def _draw(study: Study, kind: str) -> Figure:
    from formda.benchmarking.figures import PLOTS

    return PLOTS[kind](study, None)
