"""One variable of a formula, and its values on the rows of a frame."""

from __future__ import annotations

import ast
import itertools
import pickle
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formda.design.categories import Codebook, labeled, numbers_of, positions_of, refuse_unordered
from formda.design.comparisons import check_comparisons
from formda.design.evaluation import evaluate
from formda.design.frames import LARGEST, Factor, Frame, Values, read_factor, read_values
from formda.design.functions import FUNCTIONS
from formda.design.screening import not_numbers, refuse_text
from formda.design.tokens import as_written
from formda.design.transforms import LEARNERS, LINEAR_LEARNERS, Transform
from formda.errors import FormdaError
from formda.numerics.arrays import Array

# The extremes of this many columns are evaluated alone, to see if other rows matter to them.
PROBED = 4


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
    # For factor() and as.numeric(), since new rows may come without labels or with fewer levels.
    codebooks: Mapping[str, Codebook] = field(default_factory=dict, compare=False)
    headings: tuple[str, ...] = ()  # of its columns, if it has several and they have names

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

    @property
    def powers(self) -> tuple[str, ...]:
        """The columns that I(a^2 * b) multiplies, each as often as it does; or a raw poly's one."""
        if self.code is None:
            return ()
        code = self.code.replace(" ", "")
        if re.fullmatch(r"_ours\['poly'\]\(_column0,.*raw=(True|_ours\['T'\]).*\)", code):
            return self.columns
        power = r"_column(\d+)(?:\*\*([1-9]))?"
        if not re.fullmatch(rf"_ours\['I'\]\({power}(\*{power})*\)", code):
            return ()
        found = re.findall(power, code)
        return tuple(self.columns[int(i)] for i, n in found for _ in range(int(n or 1)))

    def heading(self, k: int) -> str:
        """The name of one of its several columns."""
        return f"{self.name}[{self.headings[k] if self.headings else k}]"

    def viewed(self, view: str) -> dict[str, str]:
        """By their aliases, the columns that the code takes as "column", "levels" or "numbers"."""
        found = re.findall(rf"(?<!\S)(_{view}(\d+))", self.code or "")
        return {alias: self.columns[int(i)] for alias, i in found if int(i) < len(self.columns)}

    def numbered_columns(self, frame: Frame) -> list[str]:
        """The labelled columns that it takes as numbers."""
        plain = self.columns if self.code is None else self.viewed("column").values()
        known = [column for column in plain if column in frame.value_labels]
        numeric = [column for column in known if not isinstance(frame.values(column), Factor)]
        return [*numeric, *self.viewed("numbers").values()]

    def noting_codes(self, frame: Frame) -> Variable:
        """A copy that knows the codes and labels of the columns in factor() and as.numeric()."""
        if self.code is None:
            return self
        check_comparisons(self.code, self.viewed("column"), frame)
        codebooks, numbered = {}, self.viewed("numbers").values()
        frame.refuse_doubts(numbered, as_numbers=True)
        for column in (*self.viewed("levels").values(), *numbered):
            given, values = frame.value_labels.get(column, {}), frame.values(column)
            book: Codebook = {k: label for k, label in given.items() if not isinstance(k, str)}
            if isinstance(values, Factor) and not values.levels.isin(book.values()).any():
                book = positions_of(values) if column in numbered else {}
                if book:  # the positions of "1", "2" and "?" would pass for numbers
                    refuse_text(values, column, frame.case_names)
                    refuse_unordered(values, as_written(column))
            if not isinstance(values, Factor) or len(values.levels):
                codebooks[column] = book
        return replace(self, codebooks=codebooks)

    def learn(self, frame: Frame, rows: Array, weights: Array | None) -> Variable:
        """A copy whose scale(), poly() and splines are fixed on these rows."""
        learned: list[Transform] = []
        known = np.isin(rows, self.complete_rows(frame), kind="table")
        self._run(frame, rows[known], learned, (1.0 * known if weights is None else weights)[known])
        return replace(self, learned=tuple(learned))

    def noting_operands(self, frame: Frame) -> Variable:
        """A copy that holds new rows to the type, and the levels, of the columns in its expression.

        Otherwise sex == "male" would take "Male" for female, and k == 1 would take "1" for 0.
        """
        if self.code is None or not len(self.complete_rows(frame)):
            return self
        computed = self.viewed("column").values()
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
        self._check_codes(frame)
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

    def _check_codes(self, frame: Frame) -> None:
        """New rows that come as codes must give each label the code that the fit knows."""
        for column, book in self.codebooks.items():
            code_of = {label: code for code, label in book.items()}
            for code, label in frame.value_labels.get(column, {}).items():
                if code_of.get(label, code) != code and not isinstance(
                    frame.values(column), Factor
                ):
                    raise FormdaError(
                        f"In {column!r}, {label!r} is {code} here, but was {code_of[label]} in the "
                        f"fit. Read the file with labels={[column]!r}."
                    )

    def depends_on_batch(self, frame: Frame, values: Values) -> bool:
        """Whether telling rows get other values when evaluated alone, as with x - x.mean()."""
        if self.code is None or not len(rows := self.complete_rows(frame)):
            return False
        probes = {*rows[:1], *rows[-1:]}
        for column in (values, *map(frame.values, self.columns[:PROBED])):
            numbers = (column.codes if isinstance(column, Factor) else column)[rows]
            numbers = numbers.reshape(len(rows), -1)[:, :PROBED]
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
        try:
            shape = np.shape(result.codes if isinstance(result, Factor) else result)
        except ValueError:  # a ragged list
            shape = ()
        if len(shape) not in {1, 2} or shape[0] != len(rows) or 0 in shape:
            raise FormdaError(f"{self.name} must give one value for each row.")
        if isinstance(result, Factor):
            return result
        if len(shape) == 2:
            try:
                return np.asarray(result, dtype=float)
            except (TypeError, ValueError):
                raise FormdaError(f"The columns of {self.name} must be numbers.") from None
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
        for alias, column in self.viewed("column").items():
            names[alias] = self._operand(frame, column, rows)
        for alias, column in self.viewed("levels").items():
            found = read_factor(frame.series[column].iloc[rows], column)
            names[alias] = labeled(found, self.codebooks.get(column, {}))
        try:
            for alias, column in self.viewed("numbers").items():
                names[alias] = self.numbers(frame.values(column), column)[rows]
            return evaluate(str(self.code), names, check)
        except Exception as error:
            for column in self.columns:
                refuse_text(frame.values(column), column, frame.case_names)
            reason = textwrap.shorten(str(error), 240).rstrip(".")
            raise FormdaError(f"Cannot compute {self.name}: {reason}.") from error

    def numbers(self, values: Values, column: str) -> Array:
        """A column as ``as.numeric`` takes it."""
        if not isinstance(values, Factor):
            return values
        return numbers_of(labeled(values, self.codebooks.get(column, {})))

    def _operand(self, frame: Frame, column: str, rows: Array) -> pd.Series[Any]:
        values = frame.values(column)
        known = self.operands.get(column, None if isinstance(values, Factor) else values)
        if isinstance(known, np.ndarray):
            if isinstance(values, Factor):
                raise FormdaError(not_numbers(values, column, frame.case_names))
            return pd.Series(values[rows], dtype=float)  # integers would overflow in silence
        cells = frame.series[column].iloc[rows].reset_index(drop=True)
        if known is None:
            if not isinstance(values, Factor):
                raise FormdaError(f"{column!r} holds numbers, but was fitted as text or dates.")
            if values.levels.inferred_type != "string":
                return cells.infer_objects()
            known, codes = values, values.codes[rows]
        else:
            codes = known.codes_of(read_factor(cells, column), column, frame.case_names[rows])
        if known.declared:
            return pd.Series(pd.Categorical.from_codes(codes, known.levels, known.ordered))
        return pd.Series(known.levels.take(codes)).infer_objects()

    def __deepcopy__(self, memo: object) -> Variable:
        return self

    def __getstate__(self) -> dict[str, Any]:
        for name, value in self.scope.items():
            try:
                pickle.dumps(value)
            except (pickle.PicklingError, AttributeError, TypeError) as error:
                raise FormdaError(
                    f"This fit cannot be pickled, because {self.name} uses {name!r}: a lambda or "
                    "a local function cannot be. Define it with def at the top of a module."
                ) from error
        return vars(self)


def _spread(values: Array, rows: Array, n: int, filler: float) -> Array:
    if len(rows) == n:
        return values
    whole = np.full((n, *values.shape[1:]), filler, dtype=values.dtype)
    whole[rows] = values
    return whole


def term_name(term: Iterable[int], variables: Sequence[Variable]) -> str:
    """What the tables call the product of the variables at some positions."""
    return ":".join(variables[i].name for i in term)
