"""The rows of an analysis, with the labels, weights and subjects of those that are used."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_choice
from formda.design.case_counts import CaseCounts, WeightType
from formda.design.frames import Factor, Frame, Values, read_factor, read_values
from formda.design.matrix import Design
from formda.design.screening import not_numbers
from formda.design.variables import Variable
from formda.errors import FormdaError, check_each, quote_all
from formda.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """The cases among the rows of the data, with their response, weights and subjects.

    `design.frame` still holds the dropped rows. Under ``missing="keep"`` cases may have gaps.
    """

    design: Design
    case_counts: CaseCounts
    y: Array | None = None  # positions among the groups, or numbers for a regression
    n_groups: int = 0
    weights: Array | None = None
    subjects: Array | None = None
    has_copies: bool = False  # a weight counts separate cases, which folds may part
    trials: Array | None = None  # the successes and failures of each case's row, after cbind
    dissimilarities: Array | None = None  # (matrices, n, n), in place of predictors
    knows_spreads = True  # rows give each group's own covariance

    def __len__(self) -> int:
        return len(self.design)

    @property
    def strata(self) -> Array:
        """The group of each case, or 0 where there are no groups."""
        grouped = self.n_groups and self.y is not None
        return np.asarray(self.y) if grouped else np.zeros(len(self), dtype=np.int8)

    @cached_property
    def counts(self) -> Array:
        """The weighted number of cases in each group, or in all."""
        return np.bincount(self.strata, self.weights, max(self.n_groups, 1)).astype(float)

    @cached_property
    def copies(self) -> Array:
        """The separate cases in each row. A frequency of 2.4 is three cases, each of weight 0.8."""
        weights = self.weights if self.has_copies else None
        return np.ones(len(self)) if weights is None else np.ceil(weights * (1 - 1e-12))

    @cached_property
    def case_weights(self) -> Array:
        """The weight of one case of each row, which is what leave-one-out takes away."""
        return self.copies if self.weights is None else self.weights / self.copies

    def take(self, cases: Array, weights: Array | None = None) -> ModelFrame:
        """Some of the cases, with their own weights unless others are given."""

        def part(values: Array | None) -> Array | None:
            return None if values is None else values[cases]

        given = self.dissimilarities
        return replace(
            self,
            design=self.design.take(cases),
            y=part(self.y),
            weights=part(self.weights) if weights is None else weights,
            subjects=part(self.subjects),
            trials=part(self.trials),
            dissimilarities=None if given is None else given[:, cases[:, None], cases],
        )

    def at_effective_size(self) -> ModelFrame:
        """With sampling weights scaled so that a test may take them for numbers of cases."""
        if self.weights is None or not self.case_counts.sampling:
            return self
        even = not np.ptp(self.weights)
        weights = None if even else self.weights * self.case_counts.effective_scale
        return replace(self, weights=weights)


@dataclass(frozen=True, eq=False)
class Roles:
    """The options that say what rows and columns stand for. Weights and subject may be arrays."""

    weights: Any = None
    weight_type: WeightType = None
    subject: Any = None
    missing: str = "drop"
    id: str | None = None
    variable_labels: Mapping[str, str] | None = None
    subset: Any = None  # applied already; a fit keeps the condition, or True for an array
    aside: tuple[str, ...] = ()  # other columns that `.` leaves out

    def __post_init__(self) -> None:
        check_choice("missing", self.missing, ("drop", "keep", "raise"))
        if not isinstance(self.id, str | None):
            raise FormdaError("id must be the name of a column.")
        if not isinstance(self.variable_labels, Mapping | None):
            raise FormdaError("variable_labels must be a mapping, such as {'q1': 'Age in years'}.")


def find_cases(
    frame: Frame, predictors: Sequence[Variable], left: Values | None, left_name: str, roles: Roles
) -> ModelFrame:
    """The rows that have the predictors, a left side, a positive weight and a subject.

    Under ``missing="keep"``, one of the predictors is enough.
    """
    names = list(dict.fromkeys(name for variable in predictors for name in variable.columns))
    masks = zip(names, check_each(frame.gaps, names), strict=True)
    lacking = {name: mask for name, mask in masks if mask is not None and mask.any()}
    gaps = (
        {"every predictor": _blank(frame, predictors)} if roles.missing == "keep" else {**lacking}
    )
    if left is not None:
        gaps[left_name] = _gaps_in(left)
    weights, subject, w, subjects = roles.weights, roles.subject, None, None
    if weights is not None:
        w = _read_weights(weights, frame)
        gaps[weights if isinstance(weights, str) else "weights"] = np.isnan(w)
    elif roles.weight_type is not None:
        raise FormdaError("weight_type needs weights.")
    if subject is not None:
        subjects = read_factor(along_rows(subject, frame, "subject"), "subject").codes
        gaps[subject if isinstance(subject, str) else "subject"] = subjects < 0
    holes = {name: mask for name, mask in gaps.items() if mask.any()}
    if roles.missing == "raise" and holes:
        raise _incomplete(holes, frame)

    complete = np.ones(len(frame), dtype=bool) if w is None else w > 0
    for mask in holes.values():
        complete &= ~mask
    used: Array | slice = slice(None) if complete.all() else np.flatnonzero(complete)
    w, subjects = (None if values is None else values[used] for values in (w, subjects))
    counts = CaseCounts(
        _count_rows(left, complete),
        _count_rows(left, ~complete),
        Counter({name: int(mask.sum()) for name, mask in holes.items()}),
        Counter({(c, g): n for c, m in lacking.items() for g, n in _count_rows(left, m).items()}),
        int(np.any([*lacking.values()], axis=0)[complete].sum()) if lacking else 0,
        0 if subjects is None else int(np.count_nonzero(np.bincount(subjects))),
        weight_type=roles.weight_type,
    )
    design = Design(frame, {}, range(len(frame)) if isinstance(used, slice) else used)
    cases = ModelFrame(design, counts, weights=w, subjects=subjects)
    if isinstance(left, Factor):
        cases = replace(cases, y=left.codes[used], n_groups=len(left.levels))
    elif left is not None and left.ndim == 2:
        cases = _as_trials(cases, left, left_name)
    elif left is not None:
        cases = replace(cases, y=left[used].astype(float))
    return _weighed(cases, left) if w is not None or cases.trials is not None else cases


def _weighed(cases: ModelFrame, left: Values | None) -> ModelFrame:
    """Sum the weights, and settle whether they count separate cases."""
    w = np.asarray(cases.weights)
    groups = left.levels.tolist() if isinstance(left, Factor) else range(cases.n_groups or 1)
    sums = np.column_stack([np.bincount(cases.strata, v, len(groups)) for v in (w, w**2)])
    counts = replace(
        cases.case_counts,
        weight_sums=dict(zip(groups, sums, strict=True)),
        fractional=bool((w % 1).any()),
    )
    if (w == 1).all():
        return replace(cases, case_counts=counts, weights=None)
    return replace(cases, case_counts=counts, has_copies=not counts.sampling)


def _blank(frame: Frame, predictors: Sequence[Variable]) -> Array:
    """The rows on which no predictor can be computed."""
    blank = np.full(len(frame), bool(predictors))
    for variable in predictors:
        blank[variable.complete_rows(frame)] = False
        if not blank.any():
            break
    return blank


def _incomplete(holes: Mapping[str, Array], frame: Frame) -> FormdaError:
    name, mask = next(iter(holes.items()))
    return FormdaError(
        f"Values are missing in {quote_all(holes)} ({name!r} in rows "
        f"{quote_all(frame.case_names[mask])}). Fill them, or pass missing='drop' or 'keep'."
    )


def _count_rows(left: Values | None, marked: Array) -> Counter[Any]:
    if not isinstance(left, Factor) or not marked.any():
        return +Counter({None: int(marked.sum())})
    codes = left.codes if marked.all() else left.codes[marked]
    sizes = np.bincount(codes + 1, minlength=len(left.levels) + 1)
    return +Counter(dict(zip([None, *left.levels.tolist()], sizes.tolist(), strict=True)))


def _as_trials(cases: ModelFrame, counts: Array, name: str) -> ModelFrame:
    """A row of cbind(successes, failures) becomes two weighted cases; group 1 is success."""
    if counts.shape[1] != 2:
        raise FormdaError(f"{name} must hold two columns of counts: successes, then failures.")
    wrong = np.asarray(((counts < 0) | (counts % 1 > 0)).any(axis=1))
    cases.design.frame.refuse_rows(wrong, f"{name} is not a pair of counts")
    counts = counts[cases.design.positions]
    rows, y = np.nonzero(counts[:, ::-1] > 0)
    weights = counts[rows, 1 - y] * (1 if cases.weights is None else cases.weights[rows])
    return replace(cases.take(rows, weights), y=y.astype(np.int8), n_groups=2, trials=counts[rows])


def _read_weights(weights: Any, frame: Frame) -> Array:
    name = weights if isinstance(weights, str) else "weights"
    series = along_rows(weights, frame, "weights")
    values = read_values(series.astype(float) if series.dtype.kind == "b" else series, name)
    if isinstance(values, Factor):
        raise FormdaError(not_numbers(values, name, frame.case_names))
    frame.refuse_rows((values < 0) | np.isinf(values), "A weight is negative or infinite")
    return values.astype(float)


def along_rows(option: Any, frame: Frame, what: str) -> pd.Series[Any]:
    """The value that an option, a column's name or an array, gives each row."""
    if isinstance(option, str):
        return frame.series[option]
    if np.ndim(option) != 1 or len(option) != len(frame):
        raise FormdaError(
            f"{what} must name a column or hold one value for each of the {len(frame):,} rows."
        )
    if not isinstance(option, pd.Series):
        return pd.Series(np.asarray(option))
    if option.index.equals(frame.index):
        return option
    if not (option.index.is_unique and frame.index.isin(option.index).all()):
        raise FormdaError(f"The index of {what} does not match the data's. Pass an array.")
    return option.reindex(frame.index)


def _gaps_in(values: Values) -> Array:
    if isinstance(values, Factor):
        return values.codes < 0
    return np.asarray(np.isnan(values) if values.ndim == 1 else np.isnan(values).any(axis=1))
