"""Prepare each chunk as a frame in memory is prepared, and merge the blueprints and moments."""

from __future__ import annotations

import math
import pickle
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.case_counts import CaseCounts
from formda.design.categories import number_of
from formda.design.chunks import add_up, is_dask, peek
from formda.design.count_tables import MAX_TABLE_ROWS, refuse_fractional_table, row_keys
from formda.design.formula import Formula
from formda.design.frames import Factor, Values, composed
from formda.design.group_statistics import Cell, GroupStatistics, cell_of, positions
from formda.design.model_frame import Roles
from formda.design.preparation import learn_blueprint, parse_for, row_numbers, screen
from formda.design.ranges import Ranges, joined, ranges_of, rounded
from formda.design.screening import FEW, screen_factors, screen_groups
from formda.design.variables import Variable
from formda.errors import FormdaError
from formda.numerics.arrays import Array
from formda.numerics.moments import Moments, accumulate


def read_chunks(text: str, data: Any, roles: Roles) -> tuple[Blueprint, GroupStatistics, list[str]]:
    """The blueprint, moments and notes of data in pieces, from one pass."""
    weights = roles.weights
    if roles.subject is not None:
        raise FormdaError("subject needs resampling, which needs the rows in memory.")
    if roles.missing == "keep":
        raise FormdaError(
            "missing='keep' goes over the rows many times, so it needs them in memory."
        )
    if weights is not None and not isinstance(weights, str):
        raise FormdaError("For data in chunks, weights must be the name of a column.")
    header, data = peek(data)
    formula = parse_for(text, header, roles)
    if learners := [variable.name for variable in formula.variables if variable.learners]:
        raise FormdaError(
            f"{learners[0]} must see all the rows before it can transform any, and data in chunks "
            "is read once. Drop scale() and center(), which do not change the results; write "
            "powers as I(x^2)."
        )
    if is_dask(data):
        pickle.dumps(formula)  # says plainly if it has a lambda, which no worker could get
    needed = [*formula.columns, *formula.require_response().columns, weights, roles.id]
    whole = add_up(partial(_Chunk.of, formula, roles), data, needed)
    refuse_fractional_table(whole.counts, whole.keys)
    moments = whole.moments
    if moments is not None and whole.counts.sampling:
        scale = whole.counts.effective_scale
        moments = Moments(moments.counts * scale, moments.means, moments.scatters * scale)
    sizes = np.zeros(0) if moments is None else moments.counts
    notes = screen(whole.blueprint, whole.counts, sizes, whole.numbering or [])
    assert moments is not None
    counts = replace(whole.counts, in_chunks=True)
    statistics = GroupStatistics(whole.cells, moments, counts, ranges=rounded(whole.ranges))
    return whole.blueprint, statistics, notes


@dataclass(frozen=True, eq=False)
class _Chunk:
    """What some rows contribute. Adding two merges them."""

    blueprint: Blueprint
    counts: CaseCounts
    cells: list[Cell]
    moments: Moments | None  # None until a complete row has come
    numbering: list[str] | None  # columns like row numbers; None if too few rows to tell
    ranges: Ranges
    keys: Array  # of the first rows, to know a table of counts by

    @staticmethod
    def of(formula: Formula, roles: Roles, data: pd.DataFrame) -> _Chunk:
        blueprint, cases = learn_blueprint(formula, data, roles)
        keys = row_keys(blueprint, cases)
        if not len(cases):
            return _Chunk(blueprint, cases.case_counts, [], None, None, {}, keys)
        if blueprint.response is None or blueprint.response.by_batch or cases.trials is not None:
            name = formula.require_response().name
            raise FormdaError(f"In chunks, {name} must give each row a label by itself.")
        _check_limits(blueprint)
        columns = blueprint.encoded("indicators").columns
        moments = accumulate(
            lambda rows: cases.design.take(rows).read(columns),
            len(columns),
            cases.strata,
            cases.n_groups,
            cases.weights,
        )
        cells = [cell_of(column, blueprint) for column in columns]
        numbering = row_numbers(blueprint, cases) if len(data) >= FEW else None
        ranges, blueprint = (
            ranges_of(cases.design, blueprint.formula.variables),
            replace(blueprint, plans={}),
        )
        return _Chunk(blueprint, cases.case_counts, cells, moments, numbering, ranges, keys)

    def __add__(self, other: _Chunk) -> _Chunk:
        a, b, counts = self.blueprint, other.blueprint, self.counts + other.counts
        formula = replace(
            a.formula,
            response=_joined_operands(a.formula.require_response(), b.formula.require_response()),
            variables=tuple(map(_joined_operands, a.formula.variables, b.formula.variables)),
            notes=tuple(dict.fromkeys(a.formula.notes + b.formula.notes)),
        )
        if a.response is None or b.response is None:
            filled = other if a.response is None else self
            return replace(
                filled, blueprint=replace(filled.blueprint, formula=formula), counts=counts
            )
        kinds = map(_joined, a.kinds, b.kinds, [variable.name for variable in formula.variables])
        levels = _joined(a.response.levels, b.response.levels, a.response.name)
        response = replace(a.response, levels=levels)
        blueprint = replace(a, formula=formula, kinds=tuple(kinds), response=response, plans={})
        _check_limits(blueprint)
        groups, cells = response.groups.tolist(), list(dict.fromkeys(self.cells + other.cells))
        numbering = other.numbering if self.numbering is None else self.numbering
        if numbering and other.numbering is not None:
            numbering = [name for name in numbering if name in other.numbering]
        moments = self._placed(groups, cells) + other._placed(groups, cells)
        ranges = joined(self.ranges, other.ranges)
        keys = np.vstack([self.keys, other.keys])[:MAX_TABLE_ROWS]
        return _Chunk(blueprint, counts, cells, moments, numbering, ranges, keys)

    def _placed(self, groups: list[Any], cells: list[Cell]) -> Moments:
        """The moments among more groups and cells."""
        assert self.moments is not None and self.blueprint.response is not None
        rows = positions(self.blueprint.response.groups.tolist(), groups)
        return self.moments.placed(rows, positions(self.cells, cells), len(groups), len(cells))


def _check_limits(blueprint: Blueprint) -> None:
    """Stop at an identifier or a continuous left side before its levels fill the memory."""
    if blueprint.response is not None:
        screen_groups(blueprint.response.levels, blueprint.response.name, math.inf)
    screen_factors(blueprint.factors, math.inf)


def _joined_operands(a: Variable, b: Variable) -> Variable:
    both = {c: _joined(a.operands[c], b.operands[c], c) for c in a.operands if c in b.operands}
    for column, book in a.codebooks.items():
        if b.codebooks.get(column, book) != book:
            raise FormdaError(
                f"The chunks differ in the levels or labels of {column!r}, so {a.name} would "
                "differ too. Give it the same categories in all."
            )
    operands = {**a.operands, **b.operands, **both}
    return replace(a, operands=operands, codebooks={**a.codebooks, **b.codebooks})


def _joined(a: Values | None, b: Values | None, name: str) -> Any:
    """The levels of two chunks, in the order that one frame of both would have."""
    if _type_of(a) != _type_of(b):
        raise FormdaError(
            f"{name!r} is text in some chunks and not in others. Give it one type, as with "
            "read_csv's dtype=."
        )
    if not isinstance(a, Factor) or not isinstance(b, Factor):
        return a
    order = a.all_levels
    if not order.equals(b.all_levels):
        order = order.append(b.all_levels).unique()
        if len(set(map(composed, order))) < len(order):
            raise FormdaError(
                f"The chunks spell the accents of {name!r} in two ways. Make them alike with "
                ".str.normalize('NFC')."
            )
        if a.numbers:
            order = order[np.argsort([number_of(a, level) for level in order], kind="stable")]
        elif not a.ordered:
            order = order.sort_values()
    levels = order[order.isin(a.levels) | order.isin(b.levels)]
    return replace(a, levels=levels, categories=order if a.declared else None).reference_first()


def _type_of(kind: Values | None) -> tuple[bool, bool, bool]:
    is_factor = isinstance(kind, Factor)
    return kind is None, is_factor, isinstance(kind, Factor) and isinstance(kind.levels[0], str)
