"""Assess a fit: on its own rows, on new rows in memory or in chunks, or over folds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formda.design.chunks import add_up, is_chunked
from formda.design.frames import as_pandas
from formda.design.rows import complete_rows, read_weights
from formda.errors import FormdaError
from formda.fitting.resampling import Scheme, cross_predict, outcomes
from formda.fitting.study import Fit, Study
from formda.numerics.arrays import Array
from formda.validation.assessment import Assessment, Outcomes, Setting
from formda.validation.metrics import Tally


def assess(fit: Fit, newdata: Any) -> Assessment:
    """On new rows, or else on the training rows."""
    study = fit.study
    source = study.collection if newdata is None else newdata
    if source is None:
        sample = study.require_sample()
        own = outcomes(sample, *fit.trained.classify(sample.design))
        return Assessment(setting(study, "training"), [own])
    runs: list[Outcomes] | Tally
    if is_chunked(source):
        count = partial(_count, fit.detached(is_own=newdata is None))
        counted = add_up(count, source, study.columns)
        runs, lost, empty = counted.tally, counted.lost, not counted.tally.confusion.any()
    else:
        rows, held_out = hold_out(fit, data := as_pandas(source))
        runs, lost, empty = [held_out], len(data) - len(np.unique(rows)), not len(rows)
    if empty:
        raise FormdaError("No new row has both a group and all the predictors.")
    if newdata is None:
        return Assessment(setting(study, "training"), runs)
    notes = (f"Incomplete rows left out: {lost:,}.",) if lost else ()
    return Assessment(replace(setting(study, "hold-out"), notes=notes), runs)


def validate(fit: Fit, scheme: Scheme) -> Assessment:
    """Over the folds of a scheme, fitting again in each."""
    about = validation_setting(fit.study, scheme)
    return Assessment(about, cross_predict(fit.trained.method, fit.options, scheme))


def hold_out(fit: Fit, data: pd.DataFrame) -> tuple[Array, Outcomes]:
    """The positions and outcomes of the complete cases among new rows."""
    response, name = fit.study.require_groups()[0], fit.study.weights
    weighted = isinstance(name, str) and name in data.columns
    labels = response.variable.columns if response.variable else ()
    design = fit.design(data, (*labels, name) if weighted else labels)
    rows, y, weights = response.observe(design.frame)
    if weighted:
        weights = read_weights(name, design.frame)[rows] * (1 if weights is None else weights)
    proba, assigned = fit.trained.classify(design.take(rows))
    kept = (assigned >= 0) & (True if weights is None else weights > 0)
    weights = None if weights is None else weights[kept]
    index = design.frame.index[rows[kept]]
    return rows[kept], Outcomes(index, y[kept], assigned[kept], proba[:, kept], weights)


def setting(study: Study, kind: Any) -> Setting:
    """For an assessment on the training rows or on held-out ones."""
    response, stakes = study.require_groups()
    priors = None if stakes.source == "proportional" else stakes.priors
    label = "Original" if kind == "training" else "Hold-out"
    return Setting(kind, label, response, stakes.costs, priors, independent=study.subject is None)


def validation_setting(study: Study, scheme: Scheme, *notes: str) -> Setting:
    """For an assessment over folds, with what limits it."""
    base, sample = setting(study, "cross-validation"), scheme.sample
    unit, sizes = "case", study.counts
    if sample.subjects is not None:
        unit, sizes = "subject", pd.Series(sample.subjects).groupby(sample.y).nunique().to_numpy()
    notes += tuple(
        f"Group {group!r} has one {unit}, which counts as misclassified when it is left out."
        for group in sample.groups[sizes <= 1].tolist()
    )
    w, worth = sample.frequencies, 1.0
    if w.max() > 1 and not scheme.leaves_one_out:
        worth = min(w.sum() / (w @ w), 1)  # Kish's effective number of cases, over their number
        notes += ("A weighted row stays whole in one fold, and the tests allow for that.",)
        if sample.is_table:
            notes += (
                "Folds hold out whole cells of this table of counts; leave-one-out suits it "
                "better.",
            )
    return replace(base, label=scheme.label, phrase=scheme.phrase, notes=notes, worth=worth)


@dataclass(frozen=True)
class _Count:
    tally: Tally
    lost: int

    def __add__(self, other: _Count) -> _Count:
        return _Count(self.tally + other.tally, self.lost + other.lost)


def _count(fit: Fit, chunk: pd.DataFrame) -> _Count:
    if fit.study.is_own:
        # The fit dropped the rows that lack any column of the formula, used or not.
        chunk = chunk.iloc[complete_rows(fit.study.blueprint.formula, chunk, fit.study.weights)]
    rows, held_out = hold_out(fit, chunk)
    return _Count(held_out.tally, len(chunk) - len(np.unique(rows)))
