"""The option `test`: set rows aside before anything is learned, and read them by the fits."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.frames import Factor, Frame, as_pandas
from formda.design.model_frame import ModelFrame, Roles, along_rows
from formda.design.preparation import cases_by_label, labeled_rows, role_columns
from formda.errors import FormdaError, quote_all
from formda.model import splits
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.numerics.arrays import Array, whole
from formda.validation.new_rows import with_notes
from formda.validation.overlap import overlap
from formda.validation.procedure import HOLD_OUT, Procedure

FORMS = "test must be a frame, a share between 0 and 1, or the name of a column of true and false"


@dataclass(frozen=True, eq=False)
class Division:
    """The training rows with their roles, and any test rows."""

    training: pd.DataFrame
    roles: Roles
    test: pd.DataFrame | None = None
    drawn: bool = False

    @staticmethod
    def of(formula: str, data: pd.DataFrame, roles: Roles, test: Any, seed: int) -> Division:
        """Read the option in any of its forms."""
        if test is None:
            return Division(data, roles)
        if isinstance(test, str):
            data, roles = _with_role_columns(data, roles)
            marked = _marked(data, test)
            return Division(data[~marked], replace(roles, aside=(*roles.aside, test)), data[marked])
        if isinstance(test, Real) and 0 < float(test) < 1:
            return _drawn(formula, *_with_role_columns(data, roles), float(test), seed)
        if isinstance(test, Real | np.bool_):
            raise FormdaError(f"{FORMS}, not {test}.")
        if isinstance(test, np.ndarray | pd.Series | list):
            raise FormdaError(f"{FORMS}, not an array.")
        return Division(data, roles, as_pandas(test))

    def held_out(self, sample: Sample, fits: Iterable[FittedModel]) -> tuple[ModelFrame, Procedure]:
        """The test cases that all these fits can predict, unless they cannot judge them."""
        assert self.test is not None
        if sample.units is not None and sample.blueprint.roles.subject not in self.test.columns:
            raise FormdaError("With test=, subject must name a column that both tables have.")
        columns = {c.name: c for fitted in fits for c in fitted.encoder.columns}
        blueprint = replace(
            sample.blueprint, columns=tuple(columns.values()), unseen_as_missing=self.drawn
        )
        old = sample.frame.case_counts
        found = labeled_rows(blueprint, old, self.test, self.roles.missing)
        cases = found.take(np.flatnonzero(~_unseen(blueprint, found)))
        if not len(cases):
            raise FormdaError("No test row has both a group and all the predictors.")
        if cases.case_counts.n_subjects == 1:
            raise FormdaError("The test rows are of one subject, which is too few to judge by.")
        if sample.has_copies and cases.case_counts.sampling:
            raise FormdaError(
                "The training weights are whole numbers and some test weights are not, so it is "
                "unclear if they count cases. Pass weight_type='sampling' or 'frequency'."
            )
        # A draw parts the copies of a counted row, which are other cases though they look alike.
        shared = not self.drawn and overlap(
            blueprint, sample.frame, cases, self.test, self.training
        )
        if shared:
            raise FormdaError(f"{shared}, which would flatter the result. Take them out of one.")
        absent = [*sample.groups[cases.counts == 0]]
        if len(absent) > len(sample.groups) - 2:
            raise FormdaError(
                f"The test rows have no case of {quote_all(absent)}, so they cannot judge."
            )
        stratified = "stratified " * (sample.frame.trials is None)
        phrase = f"a {stratified}random hold-out sample" if self.drawn else HOLD_OUT.phrase
        procedure, unseen = replace(HOLD_OUT, phrase=phrase), len(found) - len(cases)
        return cases, with_notes(procedure, old, cases.case_counts, absent, unseen)


def _with_role_columns(data: pd.DataFrame, roles: Roles) -> tuple[pd.DataFrame, Roles]:
    """With arrays of weights or subjects as columns, so that they follow their rows."""
    roles = replace(roles, aside=role_columns(data, roles))
    for what in ("weights", "subject"):
        if not isinstance(option := getattr(roles, what), str | None):
            data = data.assign(**{f"({what})": along_rows(option, Frame(data, []), what).array})
            roles = replace(roles, **dict[str, Any]({what: f"({what})"}))
    return data, roles


def _marked(data: pd.DataFrame, name: str) -> Array:
    marks = Frame(data, [name]).series[name].astype(object)
    if not (known := marks.isin([0, 1])).all():
        raise FormdaError(f"{FORMS}; {name!r} holds {quote_all(marks[~known].unique())}.")
    marked = marks.to_numpy(dtype=bool)
    if marked.all() or not marked.any():
        raise FormdaError(f"{name!r} marks {'every' if marked.any() else 'no'} row for the test.")
    return marked


def _drawn(formula: str, data: pd.DataFrame, roles: Roles, share: float, seed: int) -> Division:
    """The draw ignores the predictors, so formulas with one left side get the same test rows."""
    cases = cases_by_label(formula, data, roles)
    if not len(cases):
        raise FormdaError("No row has a group, so no test rows can be drawn.")
    held = splits.draw(cases, share, seed)
    test, kept = data.iloc[cases.design.positions[held > 0]], np.ones(len(data), dtype=bool)
    kept[cases.design.positions[held == cases.copies]] = False
    if ((held > 0) & (held < cases.copies)).any():
        weights = np.array(data[roles.weights], dtype=float)
        weights[cases.design.positions] = (cases.copies - held) * cases.case_weights
        data = data.assign(**{roles.weights: weights})
        test = test.assign(**{roles.weights: whole((held * cases.case_weights)[held > 0])})
    return Division(data[kept], roles, test, drawn=True)


def _unseen(blueprint: Blueprint, cases: ModelFrame) -> Array:
    """The cases that cannot be predicted, because a rare level fell wholly among the test rows."""
    design = cases.design
    if blueprint.keeps_gaps:
        return blueprint.blank(design)
    codes = [v for i, v in design.values.items() if isinstance(blueprint.kinds[i], Factor)]
    return np.asarray(sum((v[design.positions] < 0 for v in codes), np.zeros(len(cases))) > 0)
