"""Assess a classifier: on its own rows, on new rows in memory or in chunks, or over folds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.chunks import add_up, is_chunked
from formda.design.frames import as_pandas
from formda.design.model_frame import ModelFrame
from formda.design.preparation import labeled_rows
from formda.errors import FormdaError, quote_all
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.validation.assessment import HOLD_OUT, TRAINING, Assessment, Procedure
from formda.validation.metrics import Tally
from formda.validation.predictions import Predictions
from formda.validation.resampling import by_shortcut, cross_predict
from formda.validation.schemes import Scheme


def assess_cases(fitted: FittedModel, cases: ModelFrame, procedure: Procedure) -> Assessment:
    """On cases that are in memory."""
    return Assessment(fitted, procedure, [Predictions.of(fitted, cases)], cases.design.index)


def assess_new(fitted: FittedModel, data: Any) -> Assessment:
    """On new rows, in memory or in chunks."""
    if is_chunked(data):
        counted = _count_chunks(fitted, fitted.encoder, data)
        return Assessment(
            fitted, _hold_out(counted.tally.confusion.any(), counted.lost), counted.tally
        )
    cases = labeled_rows(fitted.encoder, as_pandas(data))
    return assess_cases(fitted, cases, _hold_out(len(cases), cases.case_counts.dropped.total()))


def assess_own_chunks(fitted: FittedModel, collection: Any) -> Assessment:
    """On the Dask DataFrame that was fitted; its cases have every column of the formula."""
    own = fitted.for_own_rows()
    return Assessment(
        own, TRAINING, _count_chunks(own, own.blueprint.encoded("codes"), collection).tally
    )


def _hold_out(any_case: object, lost: int) -> Procedure:
    if not any_case:
        raise FormdaError("No new row has both a group and all the predictors.")
    return HOLD_OUT.noting(f"Incomplete rows left out: {lost:,}.") if lost else HOLD_OUT


def validate(
    fitted: FittedModel, sample: Sample, scheme: Scheme | None = None, n_jobs: int = 1
) -> Assessment:
    """Over the folds of a scheme; by default by leave-one-out, if the method has a shortcut."""
    quick = by_shortcut(fitted, sample) if scheme is None or scheme.leaves_one_out else None
    scheme = scheme or (Scheme.of(sample, "loo") if quick else Scheme.default(sample))
    runs = [quick[0]] if quick else cross_predict(fitted.spec, sample, scheme, n_jobs)
    notes, effective = _lone_members(sample), 1.0
    if quick and quick[1]:
        notes.append(
            f"Without any one of rows {quote_all(sample.index[quick[1]])} the covariance is "
            "singular, so each counts as misclassified."
        )
    if (w := sample.weights) is not None and not sample.has_copies and w.max() > 1:
        effective = min(w.sum() / (w @ w), 1)  # Kish's effective number of cases, over their number
        notes.append("A row with a fractional weight is held out whole; the tests allow for that.")
    procedure = Procedure("cross-validation", scheme.label, scheme.phrase, tuple(notes), effective)
    return Assessment(fitted, procedure, runs, sample.index)


def _lone_members(sample: Sample) -> list[str]:
    unit, sizes = "case", sample.counts
    if sample.units is not None:
        unit, sizes = "subject", pd.Series(sample.units).groupby(sample.y).nunique().to_numpy()
    elif sample.weights is not None and not sample.has_copies:
        sizes = np.bincount(sample.y)
    return [
        f"Group {group!r} has one {unit}, which counts as misclassified when it is left out."
        for group in sample.groups[sizes <= 1].tolist()
    ]


@dataclass(frozen=True)
class _Count:
    tally: Tally
    lost: int

    def __add__(self, other: _Count) -> _Count:
        return _Count(self.tally + other.tally, self.lost + other.lost)


def _count_chunks(fitted: FittedModel, blueprint: Blueprint, data: Any) -> _Count:
    labels = blueprint.formula.require_response().columns
    needed = [*blueprint.sources, *labels, blueprint.roles.weights]
    return add_up(partial(_count, fitted, blueprint), data, needed)


def _count(fitted: FittedModel, blueprint: Blueprint, chunk: pd.DataFrame) -> _Count:
    cases = labeled_rows(blueprint, chunk)
    return _Count(Predictions.of(fitted, cases).tally, cases.case_counts.dropped.total())
