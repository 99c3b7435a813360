"""One variable of a formula, and its values on the rows of a frame."""

from __future__ import annotations

import ast
import importlib
import itertools
import pickle
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from formda.design.evaluation import evaluate
from formda.design.frames import LARGEST, Factor, Frame, Values, read_factor, read_values
from formda.design.functions import FUNCTIONS
from formda.design.screening import not_numbers, refuse_text
from formda.design.transforms import LEARNERS, LINEAR_LEARNERS, Transform
from formda.errors import FormdaError
from formda.numerics.arrays import Array


@dataclass(frozen=True)
class Variable:
    """A column, or an expression in columns with whatever it learned from the training rows."""

    name: str = field(compare=False)
    columns: tuple[str, ...]
    code: str | None = None
    scope: Mapping[str, Any] = field(default_factory=dict, compare=False)
    learners: tuple[str, ...] = ()  # the calls that look at the training rows
    bare: tuple[str, ...] = ()  # the columns that it uses as they stand
    learned: tuple[Transform, ...] = field(default=(), compare=False)
    # What each column that it computes with was: numbers, these levels, or (None) any text.
    operands: Mapping[str, Values | None] = field(default_factory=dict, compare=False)

    @staticmethod
    def of_column(column: str) -> Variable:
        """The variable that is just a column."""
        return Variable("`Intercept`" if column == "Intercept" else column, (column,))

    @property
    def moves_linearly(self) -> bool:
        """Whether learning on other rows only shifts, stretches and mixes the values."""
        outermost = (
            self.learners
            and self.name.startswith(self.learners[0])
            and isinstance(ast.parse(str(self.code), mode="eval").body, ast.Call)
        )
        return bool(outermost) and len(self.learners) == 1 and self.learners[0] in LINEAR_LEARNERS

    def learn(self, frame: Frame, rows: Array, weights: Array | None) -> Variable:
        """A copy whose scale(), poly() and splines are fixed on these rows."""
        learned: list[Transform] = []
        self._run(frame, rows, learned, np.ones(len(rows)) if weights is None else weights)
        return replace(self, learned=tuple(learned))

    def noting_operands(self, frame: Frame) -> Variable:
        """A copy that holds new rows to the type, and the levels, of the columns in its expression.

        Otherwise sex == "male" would take "Male" for female, and k == 1 would take "1" for 0.
        """
        if self.code is None or not len(self.complete_rows(frame)):
            return self
        computed = [self.columns[int(i)] for i in re.findall(r"\b_column(\d+)", self.code)]
        return replace(self, operands={c: self._kind_of(c, frame.values(c)) for c in computed})

    def _kind_of(self, column: str, values: Values) -> Values | None:
        """Dates, text that is taken apart and what the caller's functions get may be anything."""
        if not isinstance(values, Factor):
            return np.zeros(0)
        if not values.declared and values.levels.inferred_type == "boolean":
            return replace(values.without_rows(), levels=pd.Index([False, True]))
        as_it_stands = column in self.bare and not any(map(callable, self.scope.values()))
        is_nominal = values.declared or values.levels.inferred_type == "string"
        return values.without_rows() if as_it_stands and is_nominal else None

    def values(self, frame: Frame, *, as_labels: bool = False) -> Values:
        """A value for each row of the frame, missing where a column that it uses is missing."""
        if self.code is None:
            name = self.columns[0]
            return read_factor(frame.series[name], name) if as_labels else frame.values(name)
        rows = self.complete_rows(frame)
        if not len(rows):
            return read_factor(pd.Series(np.full(len(frame), np.nan)), self.name)
        found = self._evaluate(frame, rows, as_labels)
        undefined = np.zeros(len(frame), dtype=bool)
        if isinstance(found, Factor):
            undefined[rows] = found.codes < 0
            whole: Values = replace(found, codes=_spread(found.codes, rows, len(frame), -1))
        else:
            undefined[rows] = ~(abs(found) <= LARGEST).reshape(len(rows), -1).all(axis=1)
            whole = _spread(found, rows, len(frame), np.nan)
        if not as_labels:
            frame.refuse_rows(undefined, f"{self.name} is infinite or undefined")
        return whole

    def depends_on_batch(self, frame: Frame, values: Values) -> bool:
        """Whether telling rows get other values when evaluated alone, as with x - x.mean()."""
        if self.code is None:
            return False
        rows = self.complete_rows(frame)
        probes = {*rows[:1], *rows[-1:]}
        for column in (values, *map(frame.values, self.columns)):
            numbers = (column.codes if isinstance(column, Factor) else column)[rows]
            probes |= {*rows[np.ravel([numbers.argmin(axis=0), numbers.argmax(axis=0)])]}
        try:
            return not all(self._agrees_alone(frame, values, row) for row in probes)
        except FormdaError:
            return True

    def _agrees_alone(self, frame: Frame, values: Values, row: int) -> bool:
        alone = self._evaluate(frame, np.array([row]), isinstance(values, Factor))
        if isinstance(values, Factor) or isinstance(alone, Factor):
            return (
                isinstance(values, Factor)
                and isinstance(alone, Factor)
                and alone.on(values.levels).codes[0] == values.codes[row]
            )
        slack = 1e-9 * np.nanmax(abs(values))
        return alone[0].shape == values[row].shape and np.allclose(alone[0], values[row], 0, slack)

    def complete_rows(self, frame: Frame) -> Array:
        """The positions of the rows that have every column that the variable uses."""
        complete = np.ones(len(frame), dtype=bool)
        for gaps in map(frame.gaps, self.columns):
            if gaps is not None:
                complete &= ~gaps
        return np.flatnonzero(complete)

    def _evaluate(self, frame: Frame, rows: Array, as_labels: bool) -> Values:
        result = self._run(frame, rows, list(self.learned))
        if isinstance(result, Factor):
            return result
        if np.ndim(result) not in {1, 2} or len(result) != len(rows):
            raise FormdaError(f"{self.name} must give one value for each row.")
        if np.ndim(result) == 2:
            return np.asarray(result, dtype=float)
        values = (read_factor if as_labels else read_values)(pd.Series(result), self.name)
        return values if isinstance(values, Factor) else values.astype(float)

    def _run(
        self, frame: Frame, rows: Array, learned: list[Transform], weights: Array | None = None
    ) -> Any:
        """Evaluate on some rows. Learners replay in the order of their calls, or else learn."""
        calls = itertools.count()

        def replay(name: str, x: Any, *arguments: Any, **settings: Any) -> Array:
            x, call = np.asarray(x, dtype=float), next(calls)
            if call == len(learned):
                x_known = np.where(np.isfinite(x), x, 0)  # `values` names the undefined rows
                learned.append(LEARNERS[name](x_known, weights, *arguments, **settings))
            return learned[call](x)

        def check(x: Any) -> Any:
            if np.shape(x) == rows.shape and getattr(x, "dtype", None) == np.float64:
                frame.refuse_rows(
                    _spread(~np.isfinite(np.asarray(x)), rows, len(frame), False),
                    "what it compares is infinite or undefined",
                )
            return x

        ours = {**FUNCTIONS, **{name: partial(replay, name) for name in LEARNERS}}
        names: dict[str, Any] = {"_ours": ours, "_theirs": self.scope}
        for i, column in enumerate(self.columns):
            cells = frame.series[column].iloc[rows].reset_index(drop=True)
            names[f"_cell{i}"], names[f"_column{i}"] = (
                cells,
                self._operand(frame, column, rows, cells),
            )
        try:
            return evaluate(str(self.code), names, check)
        except Exception as error:
            for column in self.columns:
                refuse_text(frame.values(column), column, frame.case_names)
            reason = textwrap.shorten(str(error), 240).rstrip(".")
            raise FormdaError(f"Cannot compute {self.name}: {reason}.") from error

    def _operand(
        self, frame: Frame, column: str, rows: Array, cells: pd.Series[Any]
    ) -> pd.Series[Any]:
        values = frame.values(column)
        known = self.operands.get(column, None if isinstance(values, Factor) else values)
        if isinstance(known, np.ndarray):
            if isinstance(values, Factor):
                raise FormdaError(not_numbers(values, column, frame.case_names))
            return pd.Series(values[rows], dtype=float)  # integers would overflow in silence
        if known is None:
            if not isinstance(values, Factor):
                raise FormdaError(f"{column!r} holds numbers, but was fitted as text or dates.")
            return cells.infer_objects()
        codes = known.codes_of(read_factor(cells, column), column, frame.case_names[rows])
        if known.declared:
            return pd.Series(pd.Categorical.from_codes(codes, known.levels, known.ordered))
        return pd.Series(known.levels.take(codes)).infer_objects()

    def __deepcopy__(self, memo: object) -> Variable:
        return self

    def __getstate__(self) -> dict[str, Any]:
        scope = dict(self.scope)
        for name, value in scope.items():
            scope[name] = _Import(value.__name__) if isinstance(value, ModuleType) else value
            try:
                pickle.dumps(scope[name])
            except (pickle.PicklingError, AttributeError, TypeError) as error:
                raise FormdaError(
                    f"This fit cannot be pickled, because {self.name} uses {name!r}: a lambda or "
                    "a local function cannot be. Define it with def at the top of a module."
                ) from error
        return {**vars(self), "scope": scope}


@dataclass(frozen=True)
class _Import:
    """Unpickles as the module of this name."""

    name: str

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.name,)


def _spread(values: Array, rows: Array, n: int, filler: float) -> Array:
    if len(rows) == n:
        return values
    whole = np.full((n, *values.shape[1:]), filler, dtype=values.dtype)
    whole[rows] = values
    return whole
