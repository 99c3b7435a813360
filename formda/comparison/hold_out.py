"""Read the test rows of a comparison, and refuse those that cannot judge it."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from formda.design.model_frame import ModelFrame
from formda.design.preparation import labeled_rows
from formda.errors import FormdaError, quote_all
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.validation.overlap import overlap


def read_test(
    sample: Sample,
    fits: Iterable[FittedModel],
    source: pd.DataFrame,
    test: pd.DataFrame,
    missing: str,
) -> tuple[ModelFrame, list[str]]:
    """The rows that every method can predict, and notes on what they lack."""
    subject = sample.blueprint.roles.subject
    if sample.units is not None and subject not in test.columns:
        raise FormdaError("With test=, subject must name a column that both tables have.")
    columns = tuple(column for fitted in fits for column in fitted.encoder.columns)
    blueprint = replace(sample.blueprint, columns=tuple({c.name: c for c in columns}.values()))
    cases = labeled_rows(blueprint, test, missing)
    if not len(cases):
        raise FormdaError("No row of the test data has both a group and all the predictors.")
    if cases.case_counts.n_subjects == 1:
        raise FormdaError("The test rows are of one subject, which is too few to test differences.")
    if shared := overlap(blueprint, sample.frame, cases, test, source):
        raise FormdaError(f"{shared}, which would flatter every method. Hold them out of the data.")
    absent, notes = sample.groups[cases.counts == 0], []
    if len(absent) > len(sample.groups) - 2:
        raise FormdaError(
            f"The test rows have no case of {quote_all(absent)}, so they cannot judge."
        )
    if lost := cases.case_counts.dropped.total():
        notes.append(f"Incomplete test rows left out: {lost:,}.")
    if len(absent):
        notes.append(f"The test rows have no case of {quote_all(absent)}.")
    if sample.frame.case_counts.weighted and not cases.case_counts.weighted:
        notes.append("The test rows have no weights, so each counts once.")
    return cases, notes
