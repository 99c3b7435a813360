"""Read the test rows of a comparison, and refuse those that cannot judge it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from formda.design.model_frame import ModelFrame
from formda.design.preparation import labeled_rows
from formda.errors import FormdaError, quote_all
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample


def read_test(
    sample: Sample, fits: Iterable[FittedModel], test: pd.DataFrame, missing: str
) -> tuple[ModelFrame, list[str]]:
    """The rows that every method can predict, and notes on what they lack."""
    subject, frame = sample.blueprint.roles.subject, sample.design.frame
    if sample.units is not None and subject not in test.columns:
        raise FormdaError("With test=, subject must name a column that both tables have.")
    if subject is not None:
        trained_on = frame.series[subject].iloc[sample.design.positions]
        if both := test[subject][test[subject].isin(trained_on)].unique().tolist():
            raise FormdaError(
                f"Subjects {quote_all(both)} are in both the data and the test rows, which would "
                "flatter every method. Hold out whole subjects."
            )
    columns = tuple(column for fitted in fits for column in fitted.encoder.columns)
    cases = labeled_rows(replace(sample.blueprint, columns=columns), test, missing)
    if not len(cases):
        raise FormdaError("No row of the test data has both a group and all the predictors.")
    if cases.case_counts.n_subjects == 1:
        raise FormdaError("The test rows are of one subject, which is too few to test differences.")
    _refuse_training_rows(sample, test.iloc[np.unique(cases.design.positions)])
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


def _refuse_training_rows(sample: Sample, test: pd.DataFrame) -> None:
    series = sample.design.frame.series
    own = pd.DataFrame({name: series[name].array for name in series if name in test.columns})
    known, new = (
        pd.util.hash_pandas_object(rows, index=False) for rows in (own, test[own.columns])
    )
    # Where the data repeats its own rows, as factors do, new cases will repeat them too.
    if known.duplicated().mean() < 0.1 and new.isin(known).mean() > 0.9:
        raise FormdaError(
            "The test rows are rows of the data too, which would flatter every method."
        )
