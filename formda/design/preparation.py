"""From a formula and a frame to a blueprint and a model frame; and new rows by that blueprint."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.case_counts import CaseCounts, WeightType
from formda.design.count_tables import refuse_fractional_table, row_keys
from formda.design.formula import Formula, parse
from formda.design.frames import Factor, Frame, Values, column_names, without_attrs, without_rows
from formda.design.model_frame import ModelFrame, Roles, along_rows, find_cases
from formda.design.names import resolve
from formda.design.response import Response
from formda.design.screening import (
    check_reference,
    is_row_number,
    labels_as_numbers,
    not_numbers,
    refuse_shares,
    refuse_text,
    screen_factors,
    screen_groups,
)
from formda.design.tokens import as_written, tokenize
from formda.design.variables import Variable
from formda.errors import ColumnError, FormdaError, check_each, join_reasons, quote_all
from formda.numerics.arrays import Array


def parse_for(text: str, data: pd.DataFrame, roles: Roles | None = None) -> Formula:
    """Parse a formula for a frame; `.` leaves out the columns that have another role."""
    roles, columns, declared = roles or Roles(), column_names(data), data.attrs.get("weights")
    formula = parse(text, columns, [*role_columns(data, roles), *filter(None, [declared])])
    if roles.weights is not None or declared not in columns:
        return formula
    note = (
        f"The file is weighted by {declared!r}, but this fit is not. To use the weights, pass "
        f"weights={declared!r}."
    )
    return replace(formula, notes=(*formula.notes, note))


def role_columns(data: pd.DataFrame, roles: Roles) -> tuple[str, ...]:
    """The columns that have another role than that of a predictor."""
    sources = [_source_column(getattr(roles, what), data, what) for what in ("weights", "subject")]
    return tuple(filter(None, [*sources, roles.id, *roles.aside]))


def _source_column(option: Any, data: pd.DataFrame, what: str) -> str | None:
    """The column that an array of weights repeats but for its scale, or of subjects its codes."""
    if option is None or isinstance(option, str):
        return option
    values = along_rows(option, Frame(data, []), what)
    for name, column in sorted(
        without_attrs(data).items(), key=lambda item: item[0] != values.name
    ):
        if name == values.name and _same_but_for_units(column, values, what):
            return str(name)
        if _same_cells(column, values):
            return str(name)
    return None


def _same_cells(a: pd.Series[Any], b: pd.Series[Any]) -> bool:
    cells = (slice(20), slice(None))  # most columns differ in their first rows
    return all(
        a.iloc[at].astype(object).array.equals(b.iloc[at].astype(object).array) for at in cells
    )


def _same_but_for_units(a: pd.Series[Any], b: pd.Series[Any], what: str) -> bool:
    if what == "subject":
        return np.array_equal(pd.factorize(a)[0], pd.factorize(b)[0])
    numeric = pd.api.types.is_numeric_dtype(a) and pd.api.types.is_numeric_dtype(b)
    return numeric and np.allclose(a / a.sum(), b / b.sum(), 1e-6, 0, equal_nan=True)


def read_frame(
    text: str, data: pd.DataFrame, roles: Roles, kind: str
) -> tuple[Blueprint, ModelFrame, list[str]]:
    """The blueprint, cases and notes of data in memory, for a kind of method."""
    formula = parse_for(text, data, roles)
    if kind in {"classifier", "regressor"}:
        formula.require_response()
    blueprint, cases = learn_blueprint(formula, data, roles, kind == "regressor")
    if cases.case_counts.sampling:
        keys = row_keys(blueprint, cases)
        refuse_fractional_table(cases.case_counts, keys, cases.trials is not None)
    cases = cases.at_effective_size()
    notes = screen(blueprint, cases.case_counts, cases.counts, row_numbers(blueprint, cases))
    for shared in (cases.y, cases.weights, cases.subjects):
        if shared is not None:
            shared.flags.writeable = False  # in a comparison, every method gets these
    return blueprint, cases, notes


def cases_by_label(text: str, data: pd.DataFrame, roles: Roles) -> ModelFrame:
    """The rows that have a group, whatever their predictors. A row of two counts is one case."""
    left = parse_for(text, data, roles).require_response()
    formula = Formula(text, left, (), ())
    cases = learn_blueprint(formula, data, roles)[1]
    if cases.trials is None:
        return cases
    first = np.unique(cases.design.positions, return_index=True)[1]
    return replace(cases.take(first), y=None, has_copies=False)


def learn_blueprint(
    formula: Formula, data: pd.DataFrame, roles: Roles, numeric: bool = False
) -> tuple[Blueprint, ModelFrame]:
    """Find the cases of a frame or a chunk, and learn their groups, levels and transformations.

    With `numeric` the left side is a number. `screen` must follow, once all the rows are known.
    """
    weights, subject = (v if isinstance(v, str) else None for v in (roles.weights, roles.subject))
    labels = formula.response.columns if formula.response else ()
    frame = Frame(data, [*formula.columns, *labels, *filter(None, [weights, subject])], roles.id)
    if (
        not numeric
        and (plain := formula.response)
        and not plain.code
        and labels[0] in data.attrs.get("coded", ())
    ):
        text = f"factor(Q({labels[0]!r}))"  # groups go by their labels, even if read as numbers
        formula = replace(
            formula, response=replace(resolve(tokenize(text), text, labels), name=plain.name)
        )
    formula = formula.changing(lambda variable: variable.noting_codes(frame))
    measured = [*formula.variables, *([formula.response] if numeric and formula.response else [])]
    remarks = labels_as_numbers(frame, (c for v in measured for c in v.numbered_columns(frame)))
    formula = replace(formula, notes=(*formula.notes, *remarks))
    left, name = _read_left(formula.response, frame, numeric), getattr(formula.response, "name", "")
    cases = find_cases(frame, formula.variables, left, name, roles)
    if cases.case_counts.n_incomplete:
        _refuse_unseen_columns(formula, cases, left)
    design, response, values = cases.design, None, list[Values]()
    if len(cases):
        rows = slice(None) if isinstance(design.rows, range) else design.rows
        w = cases.weights
        formula = formula.changing(
            lambda v: v.learn(frame, design.positions, w) if v.learners else v
        )
        found = check_each(partial(_read_predictor, frame), formula.variables, lambda v: v.name)
        values = [v.used_in(rows) if isinstance(v, Factor) else v for v in found]
        arrays = {i: v.codes if isinstance(v, Factor) else v for i, v in enumerate(values)}
        cases = replace(cases, design=replace(design, values=arrays))
        if isinstance(left, Factor) and formula.response:
            groups, by_batch = left.used_in(rows), formula.response.depends_on_batch(frame, left)
            cases = replace(cases, y=groups.codes[rows], n_groups=len(groups.levels))
            response = Response(groups.without_rows(), name, by_batch)
            if cases.weights is not None:
                used = replace(groups, codes=groups.codes[rows])
                refuse_shares(used, name, cases.weights, weights or "trials")
        elif cases.trials is not None:
            response = Response.of(pd.Index(["failure", "success"], name=name))
    formula = formula.changing(lambda variable: variable.noting_operands(frame))
    kinds = tuple(map(without_rows, values))
    missing = "keep" if roles.missing == "keep" else "drop"
    named = Roles(
        weights, roles.weight_type, subject, missing, roles.id, dict(roles.variable_labels or {})
    )
    subset = roles.subset if isinstance(roles.subset, str | None) else True
    named = replace(named, subset=subset)
    texts = frame.variable_labels | frame.own(roles.variable_labels)
    texts = {c: str(texts[c]) for c in (*labels, *formula.columns) if texts.get(c)}
    return Blueprint(formula, kinds, response, roles=named, variable_labels=texts), cases


def _refuse_unseen_columns(formula: Formula, cases: ModelFrame, left: Values | None) -> None:
    """Nothing is known of a column in a group that never has it, and a guess would mark it."""
    frame, rows, reasons = cases.design.frame, cases.design.positions, {}
    sizes = np.bincount(cases.strata)
    for name in formula.columns:
        if (gaps := frame.gaps(name)) is None:
            continue
        empty = (np.bincount(cases.strata, gaps[rows]) == sizes) & (sizes > 0)
        if gaps[rows].all():
            reasons[name] = f"{name!r} has no value at all."
        elif isinstance(left, Factor) and empty.any():
            groups = quote_all(left.levels[np.flatnonzero(empty)])
            reasons[name] = f"{name!r} is missing in every row of {groups}."
    if reasons:
        raise ColumnError(f"{join_reasons(reasons)} Leave such a column out.", reasons)


def _read_left(variable: Variable | None, frame: Frame, numeric: bool) -> Values | None:
    if variable is None:
        return None
    if variable.learners:
        raise FormdaError(f"Compute {variable.name} as a column before it goes on the left side.")
    left = variable.values(frame, as_labels=not numeric)
    if numeric and isinstance(left, Factor) and (left.codes >= 0).any():
        raise FormdaError(not_numbers(left, variable.name, frame.case_names))
    if numeric and not isinstance(left, Factor) and left.ndim > 1:
        raise FormdaError(f"A regression needs one number on the left side, not {variable.name}.")
    if numeric and variable.code is None:
        frame.gaps(variable.name)  # refuses infinities
    return left


def _read_predictor(frame: Frame, variable: Variable) -> Values:
    """A predictor's values, unless they are spoilt numbers or depend on the other rows."""
    values = variable.values(frame)
    refuse_text(values, variable.name, frame.case_names)
    if variable.depends_on_batch(frame, values):
        raise FormdaError(
            f"{variable.name} depends on the other rows, so a prediction would change with its "
            "batch. Use center() or scale(), which remember the training rows, or a fixed number."
        )
    return values


def row_numbers(blueprint: Blueprint, cases: ModelFrame) -> list[str]:
    """The columns that the formula's . took in, and that look like row numbers."""
    formula = blueprint.formula
    return [
        variable.name
        for i, (variable, kind) in enumerate(zip(formula.variables, blueprint.kinds, strict=False))
        if variable.name in formula.swept_in
        and not isinstance(kind, Factor)
        and is_row_number(cases.design.values[i])
    ]


def screen(
    blueprint: Blueprint, counts: CaseCounts, sizes: Array, numbering: list[str]
) -> list[str]:
    """Refuse data that cannot be analysed as a whole, and return the notes on the rest.

    `sizes` are the weighted groups, and `numbering` the columns that look like row numbers.
    """
    formula, response = blueprint.formula, blueprint.response
    if not sizes.any():
        raise _no_cases(counts)
    n, notes = max(counts.used.total(), sizes.sum()), list(formula.notes)
    if response is not None:
        groups = response.groups
        lost = [g for g in counts.dropped if g is not None and g not in counts.used]
        cause = f"Every row of {quote_all(lost)} was dropped; {counts.describe_gaps()}."
        causes = [cause] if lost and counts.gaps else []
        if np.count_nonzero(sizes) < 2:
            only = f"{response.name!r} has only one group, {quote_all(groups[sizes > 0])}"
            raise ColumnError(" ".join([f"{only}; at least two are needed.", *causes]))
        notes += screen_groups(response.levels, response.name, n) + causes
        check_reference(response.levels, response.name)
    notes += screen_factors(blueprint.factors, n)
    for name, factor in blueprint.factors.items():
        check_reference(factor, name)
    return notes + [
        f"The . takes in {name!r}, which looks like a row number. If the rows are sorted by group "
        f"it gives the answer away; leave it out with '- {as_written(name)}'."
        for name in numbering
    ]


def _no_cases(counts: CaseCounts) -> FormdaError:
    n = counts.dropped.total()
    if not counts.gaps:
        return FormdaError("Every weight is zero." if n else "The data has no rows.")
    return ColumnError(
        f"None of the {n:,} rows is complete: {counts.describe_gaps()}. "
        "Leave the emptiest columns out of the formula, or pass missing='keep'."
    )


def labeled_rows(
    blueprint: Blueprint, trained: CaseCounts, data: pd.DataFrame, missing: str = ""
) -> ModelFrame:
    """New rows with their true groups or numbers."""
    return new_cases(blueprint, trained, data, blueprint.formula.require_response(), missing)


def new_cases(
    blueprint: Blueprint,
    trained: CaseCounts,
    data: pd.DataFrame,
    label: Variable | None = None,
    missing: str = "",
) -> ModelFrame:
    """The new rows that the fit can take, with its weights and subjects if they are there."""
    own, names = blueprint.roles, column_names(data)
    weights, subject = (name if name in names else None for name in (own.weights, own.subject))
    # Sampling weights may be whole by chance. Frequencies that were not stated may prove wrong.
    kind: WeightType = "sampling" if trained.sampling else own.weight_type
    roles = Roles(weights, kind if weights else None, subject, missing or own.missing)
    also = [*(label.columns if label else ()), *filter(None, [weights, subject])]
    frame = blueprint.frame(data, also)
    values = blueprint.design(frame).values
    left, name = (_new_left(blueprint, label, frame), label.name) if label else (None, "")
    cases = find_cases(frame, [*blueprint.variables.values()], left, name, roles)
    return replace(cases, design=replace(cases.design, values=values))


def _new_left(blueprint: Blueprint, variable: Variable, frame: Frame) -> Values | None:
    response = blueprint.response
    left = _read_left(variable, frame, response is None)
    if response is not None and response.by_batch:
        raise FormdaError(
            f"{variable.name} depends on the other rows, so new rows would be grouped "
            "differently. Write the cut-off as a number."
        )
    if response is not None and isinstance(left, Factor):
        known = left.on(response.groups)
        if not blueprint.unseen_as_missing:
            response.levels.codes_of(left, variable.name, frame.case_names)  # refuses a new group
        return known
    return left
