"""What a summary and a report say of options that were left open with `tune`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from formda.model.choice import Search
from formda.model.fitted_model import FittedModel
from formda.model.method import setting_text, settings_text
from formda.report.formats import Format
from formda.report.table import Table
from formda.report.wording import series
from formda.validation.performance_tables import ERRORS, MEASURES
from formda.validation.search import JUDGES, OF_POSTERIORS, options_frame

MAX_ROWS, MAX_NAMED = 20, 6
InFolds = Sequence[Mapping[str, Any]]


def tuning_tables(fitted: FittedModel, in_folds: InFolds) -> list[Table]:
    """The candidates; or, if only the methods that it wraps were tuned, their choices."""
    if fitted.search:
        return [_candidates_table(fitted.search, in_folds, _weighting(fitted))]
    return choices_tables({fitted.spec.method.name: (fitted, in_folds)})


def choices_tables(methods: Mapping[str, tuple[FittedModel, InFolds]]) -> list[Table]:
    """What the folds chose for each method that has open options, the commonest first."""
    rows = []
    for label, (fitted, in_folds) in methods.items():
        if in_all := settings_text(fitted.choices):
            votes = Counter({in_all: 0})
            votes.update(map(settings_text, in_folds))
            rows += [(label, text, n, "*" * (text == in_all)) for text, n in votes.most_common()]
    data = pd.DataFrame(rows, columns=["Method", "Options", "Folds", "Chosen"])
    note = "The folds that chose each setting. * The choice on all the training cases."
    return [Table("Tuning", data.set_index(["Method", "Options"]), notes=[note])] if rows else []


def scores(search: Search) -> pd.DataFrame:
    """A row for each candidate: its options, its measure, and whether it was chosen."""
    figures = JUDGES[search.measure].figure(
        np.where(np.isinf(search.losses), np.nan, search.losses)
    )
    judged = pd.DataFrame(
        {search.measure: figures, "chosen": np.arange(len(figures)) == search.chosen}
    )
    return pd.concat([options_frame(search.candidates), judged], axis=1)


def _candidates_table(search: Search, in_folds: InFolds, weighting: str) -> Table:
    names, data = list(search.best), scores(search).iloc[:, -2:]
    notes = [f"In {search.n_folds} inner folds{weighting}. * The choice; its score is optimistic."]
    shown = data["chosen"] | data.index.isin(search.losses.argsort(kind="stable")[:MAX_ROWS])
    data["chosen"] = data["chosen"].map({True: "*", False: ""})
    if in_folds:
        votes = Counter(repr([fold[name] for name in names]) for fold in in_folds)
        data["folds"] = [votes.pop(repr([*options.values()]), 0) for options in search.candidates]
        shown |= data["folds"] > 0
        notes.append("The validation chose again in each of its folds, as the last column counts.")
    if not shown.all():
        notes.append(f"Of {len(data):,} candidates, these are the best and the chosen.")
    texts = [tuple(map(setting_text, options.values())) for options in search.candidates]
    data = data.set_axis(pd.MultiIndex.from_tuples(texts, names=names))[shown.to_numpy()]
    formats: dict[str, Format] = {search.measure: "number", "accuracy": "percent", "folds": "count"}
    headings = MEASURES | ERRORS | {"chosen": "Chosen", "folds": "Folds"}
    return Table("Tuning", data, formats, notes, headings)


def tuning_sentences(fitted: FittedModel) -> list[str]:
    """What was tried, how it was judged, and what won; or what the wrapped methods chose."""
    if fitted.search:
        return [_search_sentence(fitted.search, _weighting(fitted))]
    text = "An inner cross-validation, repeated within every fold of the validation, chose {}."
    return [text.format(settings_text(fitted.choices))] if fitted.choices else []


def _weighting(fitted: FittedModel) -> str:
    return fitted.rule.weighting if fitted.rule else ""


def _search_sentence(search: Search, weighting: str) -> str:
    tried = []
    for name in search.best:
        values = [*dict.fromkeys(setting_text(options[name]) for options in search.candidates)]
        among = series(values) if len(values) <= MAX_NAMED else f"{len(values):,} values"
        tried.append(f"{name} (among {among})")
    tied = (search.losses == search.losses.min()).sum() > 1 and search.measure in OF_POSTERIORS
    ties = ", with ties broken by the errors made" if tied else ""
    return (
        f"We chose {series(tried)} for {JUDGES[search.measure].aim} in an inner "
        f"{search.n_folds}-fold cross-validation{weighting}{ties}. "
        f"The choice was repeated within every fold of the validation; on all the cases it was "
        f"{settings_text(search.best)}."
    )
