"""What a summary and a report say of options that were left open with `tune`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from formda.model.fitted_model import FittedModel
from formda.model.method import setting_text, settings_text
from formda.report.formats import Format
from formda.report.table import Table
from formda.report.wording import series
from formda.validation.performance_tables import ERRORS, MEASURES
from formda.validation.search import N_FOLDS, measure_of, scores_table

MAX_ROWS, MAX_NAMED = 30, 6
_PHRASES = {
    "brier": "the least Brier score",
    "log_loss": "the least log loss",
    "accuracy": "the highest hit rate",
    "expected_cost": "the least expected cost",
    "rmse": "the least squared error",
}


InFolds = Sequence[Mapping[str, Any]]


def tuning_tables(fitted: FittedModel, in_folds: InFolds) -> list[Table]:
    """The candidates; or, if only the methods that it wraps were tuned, their choices."""
    if fitted.tuned:
        return [_candidates_table(fitted, in_folds)]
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


def _candidates_table(fitted: FittedModel, in_folds: InFolds) -> Table:
    """The candidates, with the number of validation folds that chose each."""
    assert fitted.losses is not None
    data, measure = scores_table(fitted.spec, fitted.losses, fitted.tuned), measure_of(fitted.spec)
    notes = [f"In {N_FOLDS} inner folds. * The choice. Its figure flatters it."]
    data["chosen"] = data["chosen"].map({True: "*", False: ""})
    if in_folds:
        votes = Counter(repr({name: fold[name] for name in fitted.tuned}) for fold in in_folds)
        data["folds"] = [votes.pop(repr(options), 0) for options in fitted.spec.grid]
        notes.append("The validation chose again in each of its folds, as the last column counts.")
    if len(data) > MAX_ROWS:
        best = data.index.isin(fitted.losses.argsort(kind="stable")[: MAX_ROWS // 3])
        notes.append(f"Of {len(data):,} candidates, these are the best and the chosen.")
        data = data[best | (data["chosen"] != "") | (data.get("folds", 0) > 0)]
    names = list(fitted.tuned)
    data[names] = data[names].astype(object).map(setting_text)
    formats: dict[str, Format] = {measure: "percent" if measure == "accuracy" else "number"}
    headings = MEASURES | ERRORS | {"chosen": "Chosen", "folds": "Folds"}
    return Table("Tuning", data.set_index(names), formats, notes, headings)


def tuning_sentence(fitted: FittedModel) -> str:
    """What was tried, how it was judged, and what won."""
    options, tried = fitted.spec.options, []
    for name in fitted.tuned:
        values = list(map(setting_text, options[name].values))
        among = series(values) if len(values) <= MAX_NAMED else f"{len(values):,} values"
        tried.append(f"{name} (among {among})")
    return (
        f"We chose {series(tried)} for {_PHRASES[measure_of(fitted.spec)]} in an inner "
        f"{N_FOLDS}-fold cross-validation, which was repeated within every fold of the "
        f"validation. On all the cases it chose {settings_text(fitted.tuned)}."
    )
