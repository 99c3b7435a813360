"""Assess a classifier: on its own rows, on new rows in memory or in chunks, or over folds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.chunks import add_up, is_chunked
from formda.design.frames import as_pandas
from formda.design.model_frame import ModelFrame
from formda.design.preparation import labeled_rows
from formda.errors import FormdaError, Unavailable, quote_all
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.model.splits import units_by_group
from formda.validation.assessment import Assessment
from formda.validation.metrics import Tally
from formda.validation.new_rows import NewRows
from formda.validation.predictions import Predictions
from formda.validation.procedure import TRAINING, Procedure
from formda.validation.resampling import by_shortcut, cross_predict
from formda.validation.schemes import Scheme


def assess_cases(fitted: FittedModel, cases: ModelFrame, procedure: Procedure) -> Assessment:
    """On cases that are in memory."""
    return Assessment(fitted, procedure, [Predictions.by(fitted, cases)], cases.design.index)


def assess_new(fitted: FittedModel, data: Any, training: ModelFrame | Unavailable) -> Assessment:
    """On new rows, in memory or in chunks. They are a hold-out unless some are training rows."""
    if is_chunked(data):
        counted = _count_chunks(fitted, fitted.encoder, data, training)
        return Assessment(fitted, _hold_out(fitted, counted.rows, training), counted.tally)
    cases = labeled_rows(fitted.encoder, fitted.case_counts, table := as_pandas(data))
    procedure = _hold_out(fitted, NewRows.of(fitted, cases, training, table), training)
    return assess_cases(fitted, cases, procedure)


def assess_own_chunks(fitted: FittedModel, collection: Any) -> Assessment:
    """On the Dask DataFrame that was fitted; its cases have every column of the formula."""
    own = replace(fitted.for_own_rows(), means=None)
    counted = _count_chunks(own, own.blueprint.encoded("codes"), collection, Unavailable(""))
    return Assessment(own, TRAINING, counted.tally)


def _hold_out(fitted: FittedModel, new: NewRows, training: ModelFrame | Unavailable) -> Procedure:
    if not new.sizes.any():
        raise FormdaError("No new row has both a group and all the predictors.")
    return new.procedure(fitted, training)


def validate(
    fitted: FittedModel,
    sample: Sample,
    scheme: Scheme | None = None,
    n_jobs: int | None = None,
    known: Callable[[], list[Predictions]] | None = None,
) -> Assessment:
    """Over the folds of a scheme; by default by leave-one-out, if the method has a shortcut.

    `known` gives the predictions in those folds, for a caller that fits them anyway.
    """
    quick = by_shortcut(fitted, sample) if scheme is None or scheme.leaves_one_out else None
    scheme = scheme or (Scheme.of(sample, "loo") if quick else Scheme.default(sample))
    predict = known or partial(cross_predict, fitted.spec, sample, scheme, n_jobs)
    runs = [quick[0]] if quick else predict()
    notes, ranked = _lone_members(sample), None
    if quick and quick[1]:
        notes.append(
            f"Without any one of rows {quote_all(sample.case_names[quick[1]])} the covariance is "
            "singular, so each counts as misclassified."
        )
    if scheme.leaves_one_out or not _has_pairs(runs[0]):
        ranked = partial(cross_predict, fitted.spec, sample, Scheme.for_ranking(sample), n_jobs)
    procedure = Procedure(
        "cross-validation", scheme.label, scheme.phrase, tuple(notes), scheme.leaves_one_out
    )
    own = partial(Predictions.by, fitted, sample.frame)
    return Assessment(fitted, procedure, runs, sample.index, ranked, own)


def _has_pairs(run: Predictions) -> bool:
    """Whether most cases share their fold with one of another group."""
    folds, y = np.asarray(run.folds), run.y.astype(float)
    sizes = np.maximum(np.bincount(folds), 1)
    mixed = np.bincount(folds, (y - (np.bincount(folds, y) / sizes)[folds]) ** 2) > 1e-9
    return bool(mixed[folds].mean() > 0.5)


def _lone_members(sample: Sample) -> list[str]:
    unit, sizes = "case" if sample.units is None else "subject", units_by_group(sample.frame)
    return [
        f"Group {group!r} has one {unit}, which counts as misclassified when it is left out."
        for group in sample.groups[sizes <= 1].tolist()
    ]


@dataclass(frozen=True)
class _Count:
    tally: Tally
    rows: NewRows

    def __add__(self, other: _Count) -> _Count:
        return _Count(self.tally + other.tally, self.rows + other.rows)


def _count_chunks(
    fitted: FittedModel, blueprint: Blueprint, data: Any, training: ModelFrame | Unavailable
) -> _Count:
    labels = blueprint.formula.require_response().columns
    roles = blueprint.roles
    needed = [*blueprint.sources, *labels, roles.weights, roles.subject, roles.id]
    return add_up(partial(_count, fitted, blueprint, training), data, needed)


def _count(
    fitted: FittedModel,
    blueprint: Blueprint,
    training: ModelFrame | Unavailable,
    chunk: pd.DataFrame,
) -> _Count:
    cases = labeled_rows(blueprint, fitted.case_counts, chunk)
    return _Count(Predictions.by(fitted, cases).tally, NewRows.of(fitted, cases, training, chunk))
