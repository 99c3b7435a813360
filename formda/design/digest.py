"""All that a chunk of rows contributes to an analysis of moments. Adding two merges them.

A group or a level may first appear in a late chunk, and contrasts depend on all the levels. So a
digest keeps the moments of *cells*, one for each combination of a term's levels. A cell that a
chunk lacks is a column of zeros, and every contrast is a linear function of the cells.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.cases import (
    Census,
    as_array,
    check_groups,
    no_rows_left,
    read_variable,
    row_number_notes,
    take_census,
)
from formda.design.columns import Column, plan
from formda.design.formula import Formula
from formda.design.frames import Factor, Values
from formda.design.matrix import Design
from formda.design.response import Response
from formda.design.rows import find_rows
from formda.design.screening import FEW, screen_factor, screen_groups
from formda.errors import FormdaError
from formda.numerics.moments import Moments, accumulate

# Each variable of a term, with its level or the number of its column.
Cell = tuple[tuple[int, Any], ...]


@dataclass(frozen=True, eq=False)
class Digest:
    """The first of `kinds` is the left side's; they are empty until a complete row has come."""

    formula: Formula
    used: Counter[Any]  # rows by label; None for the unlabelled
    dropped: Counter[Any]
    gaps: Counter[str]
    kinds: tuple[Values, ...] = ()
    groups: list[Any] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    moments: Moments | None = None
    notes: tuple[str, ...] | None = None  # on row numbers; None from a chunk too short to tell

    @staticmethod
    def of(formula: Formula, weights: str | None, missing: str, chunk: pd.DataFrame) -> Digest:
        """Read one chunk."""
        rows = find_rows(formula, chunk, weights=weights, missing=missing)
        response = formula.response
        assert response is not None
        if not isinstance(rows.left, Factor) or (
            len(chunk) and response.depends_on_batch(rows.frame, rows.left)
        ):
            raise FormdaError(f"In chunks, {response.name} must give each row a label by itself.")
        census, labels = take_census(rows.left, rows), [*rows.left.levels, None]
        kept, dropped = (
            +Counter(dict(zip(labels, n.tolist(), strict=True)))
            for n in (census.used, census.dropped)
        )
        digest = Digest(formula, kept, dropped, Counter(rows.gaps))
        if not digest.used:
            return digest

        used = slice(None) if rows.complete is None else np.flatnonzero(rows.complete)
        found = [
            rows.left,
            *(read_variable(variable, rows.frame) for variable in formula.variables),
        ]
        left, *values = [v.used_in(used) if isinstance(v, Factor) else v for v in found]
        assert isinstance(left, Factor)
        _screen(formula, [left, *values])
        columns = plan(formula.terms, [v.name for v in formula.variables], values, "indicators")
        design = Design(rows.frame, dict(enumerate(map(as_array, values))), range(len(chunk))).take(
            used
        )
        w = None if rows.weights is None else rows.weights[used]
        moments = accumulate(
            lambda r: design.take(r).read(columns),
            len(columns),
            left.codes[used],
            len(left.levels),
            w,
        )
        # A categorical's unused levels keep their places, for the chunks that do use them.
        kinds = [
            _kind(whole if isinstance(whole, Factor) and whole.declared else part)
            for whole, part in zip(found, [left, *values], strict=True)
        ]
        cells = [_cell(column, values) for column in columns]
        return replace(
            digest,
            kinds=tuple(kinds),
            groups=left.levels.tolist(),
            cells=cells,
            moments=moments,
            notes=tuple(row_number_notes(formula, values)) if len(chunk) >= FEW else None,
        )

    def __add__(self, other: Digest) -> Digest:
        counted = {
            name: getattr(self, name) + getattr(other, name) for name in ("used", "dropped", "gaps")
        }
        if self.moments is None or other.moments is None:
            return replace(other if self.moments is None else self, **counted)
        variables = [self.formula.response, *self.formula.variables]
        kinds = [
            _joined(a, b, v.name)
            for a, b, v in zip(self.kinds, other.kinds, variables, strict=True)
            if v
        ]
        _screen(self.formula, kinds)
        groups = list(dict.fromkeys(self.groups + other.groups))
        cells = list(dict.fromkeys(self.cells + other.cells))
        moments = self._placed(groups, cells) + other._placed(groups, cells)
        notes = other.notes if self.notes is None else self.notes
        if notes and other.notes is not None:
            notes = tuple(note for note in notes if note in other.notes)
        return replace(
            self,
            kinds=tuple(kinds),
            groups=groups,
            cells=cells,
            moments=moments,
            notes=notes,
            **counted,
        )

    def _placed(self, groups: list[Any], cells: list[Cell]) -> Moments:
        """The moments among more groups and cells, or in another order."""
        assert self.moments is not None
        rows, at = _positions(self.groups, groups), _positions(self.cells, cells)
        return self.moments.placed(rows, at, len(groups), len(cells))

    def finish(self) -> tuple[Blueprint, Response, Moments, Census, list[str]]:
        """Settle the levels, and turn the cells into the design's columns."""
        formula, response = self.formula, self.formula.response
        if self.moments is None or response is None:
            raise no_rows_left(self.dropped.total(), self.gaps)
        seen = [
            set(self.groups),
            *(
                {level for cell in self.cells for j, level in cell if j == i}
                for i in range(len(formula.variables))
            ),
        ]
        labels, *values = [
            replace(kind, levels=kind.levels[[level in levels for level in kind.levels]])
            if isinstance(kind, Factor)
            else kind
            for kind, levels in zip(self.kinds, seen, strict=True)
        ]
        assert isinstance(labels, Factor)
        n = max(self.used.total(), self.moments.n)
        everyone = [g for g in self.used + self.dropped if g is not None]
        notes = [
            *formula.notes,
            *(self.notes or ()),
            *check_groups(labels, pd.Index(everyone), response.name, n, self.gaps),
        ]
        for variable, found in zip(formula.variables, values, strict=True):
            notes += screen_factor(found, variable.name, n) if isinstance(found, Factor) else []
        blueprint, groups = Blueprint.of(formula, values), labels.levels.tolist()
        moments = self._placed(groups, self.cells)
        if any(isinstance(found, Factor) for found in values):
            moments = moments.project(
                _coding(self.cells, blueprint.columns("contrasts"), formula, values)
            )
        dropped = [self.dropped[group] for group in groups]
        census = Census(
            np.array([*(self.used[g] for g in groups), 0]),
            np.array([*dropped, self.dropped.total() - sum(dropped)]),
            dict(self.gaps),
        )
        known = Response(
            labels.levels.rename(response.name), response, labels.declared, labels.ordered
        )
        return blueprint, known, moments, census, notes


def _screen(formula: Formula, kinds: list[Values]) -> None:
    """Stop at an identifier or a continuous left side before its levels fill the memory."""
    for variable, kind in zip([formula.response, *formula.variables], kinds, strict=True):
        if variable and isinstance(kind, Factor):
            (screen_groups if variable is formula.response else screen_factor)(
                kind, variable.name, math.inf
            )


def _kind(values: Values) -> Values:
    return values.without_rows() if isinstance(values, Factor) else values[:0].copy()


def _joined(a: Values, b: Values, name: str) -> Values:
    texts = [isinstance(v, Factor) and isinstance(v.levels[0], str) for v in (a, b)]
    if isinstance(a, Factor) != isinstance(b, Factor) or texts[0] != texts[1]:
        raise FormdaError(
            f"{name!r} is text in some chunks and not in others. Give it one type, as with "
            "read_csv's dtype=."
        )
    if not isinstance(a, Factor) or not isinstance(b, Factor) or a.levels.equals(b.levels):
        return a
    levels = a.levels.append(b.levels).unique()
    return replace(a, levels=levels if a.ordered else levels.sort_values())


def _cell(column: Column, values: list[Values]) -> Cell:
    """What an indicator column stands for."""
    parts = []
    for i, take in column.parts:
        if isinstance(found := values[i], Factor) and isinstance(take, np.ndarray):
            parts.append((i, found.levels[int(np.nanargmax(take))]))
        else:
            parts.append((i, take))
    return tuple(parts)


def _positions(items: Iterable[Any], among: list[Any]) -> Any:
    position = {item: i for i, item in enumerate(among)}
    return np.array([position[item] for item in items])


def _coding(
    cells: list[Cell], columns: tuple[Column, ...], formula: Formula, values: list[Values]
) -> Any:
    """The (cells, columns) matrix that makes each column from the cells of its term."""
    by_term: dict[str, list[int]] = {}
    for k, cell in enumerate(cells):
        by_term.setdefault(":".join(formula.variables[i].name for i, _ in cell), []).append(k)
    matrix = np.zeros((len(cells), len(columns)))
    for j, column in enumerate(columns):
        for k in by_term[column.term]:
            at = dict(cells[k])
            matrix[k, j] = math.prod(
                take[found.levels.get_loc(at[i])]
                if isinstance(found := values[i], Factor) and isinstance(take, np.ndarray)
                else take == at[i]
                for i, take in column.parts
            )
    return matrix
