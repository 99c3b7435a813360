"""What may be typed into each column of a scoring workbook, and what the formula makes of it."""

import ast
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.categories import Codebook
from formda.design.frames import Factor, Frame
from formda.design.variables import Variable
from formda.errors import FormdaError, Unavailable, attempt, printed
from formda.model.fitted_model import FittedModel
from formda.numerics.arrays import Array

MAX_SCALE = 100


def choices_of(fitted: FittedModel) -> dict[str, list[Any]]:
    """The entries that each column of categories takes. The other columns take numbers."""
    encoder, choices = fitted.encoder, dict[str, list[Any]]()
    for i, variable in encoder.variables.items():
        for column in variable.columns:
            if not _takes_numbers(encoder, i, column):
                known: dict[str, Any] = {}
                for entry in _candidates(encoder, i, column):
                    known.setdefault(printed(entry), entry)
                if len(variable.columns) == 1:
                    known = {k: x for k, x in known.items() if _takes(encoder, i, x)}
                earlier = choices.get(column, known.values())
                choices[column] = [x for x in earlier if printed(x) in known]
    if empty := [column for column, entries in choices.items() if not entries]:
        raise FormdaError(
            f"A spreadsheet cannot take {empty[0]!r} apart as the formula does. Compute what it "
            "needs as a column of the data, and fit again."
        )
    return choices


def values_of(encoder: Blueprint, i: int, entries: list[Any]) -> Array:
    """A variable of one column at each of its entries: level positions, or a row of numbers."""
    (column,) = encoder.formula.variables[i].columns
    # One at a time, since a column that mixes labels and codes is neither.
    frames = (Frame(pd.DataFrame({column: [entry]}), [column]) for entry in entries)
    return np.vstack([encoder.replay(i, frame).reshape(1, -1) for frame in frames])


def _takes_numbers(encoder: Blueprint, i: int, column: str) -> bool:
    variable = encoder.formula.variables[i]
    if variable.code is None:
        return not isinstance(encoder.kinds[i], Factor)
    if column in variable.operands:
        return isinstance(variable.operands[column], np.ndarray)
    return column in variable.viewed("numbers").values() and not variable.codebooks.get(column)


def _candidates(encoder: Blueprint, i: int, column: str) -> Iterator[Any]:
    """All that the fit knows of as a value of the column; factor(x, levels, labels) names some."""
    variable, kind = encoder.formula.variables[i], encoder.kinds[i]
    if column in variable.operands:
        known = variable.operands[column]
        yield from known.levels.tolist() if isinstance(known, Factor) else ()
        return
    book = variable.codebooks.get(column, {})
    yield from kind.levels.tolist() if isinstance(kind, Factor) and not book else ()
    yield from book.values()
    # A cell cannot tell the label "4" from the code 4.
    if not any(_is_number(label) and float(label) != code for code, label in book.items()):
        yield from _codes(book)
    yield from () if book else _constants(variable)


def _is_number(label: Any) -> bool:
    return bool(pd.notna(pd.to_numeric(str(label), errors="coerce")))


def _codes(book: Codebook) -> list[float]:
    """With the whole numbers between them, as on a scale that is labelled at its ends."""
    low, high = min(book, default=0), max(book, default=-1)
    between = range(math.ceil(low), int(high) + 1) if high - low <= MAX_SCALE else ()
    return sorted({*book, *between})


def _constants(variable: Variable) -> Iterator[Any]:
    for node in ast.walk(ast.parse(variable.code or "0", mode="eval")):
        match node:
            case ast.Call(ast.Subscript(_, ast.Constant("c")), listed) | ast.List(listed):
                yield from (x.value for x in listed if isinstance(x, ast.Constant))
            case ast.Call(
                ast.Subscript(_, ast.Constant("seq")), [ast.Constant(a), ast.Constant(b)]
            ):
                yield from range(int(a), int(b) + 1)  # type: ignore[arg-type]


def _takes(encoder: Blueprint, i: int, entry: Any) -> bool:
    if encoder.formula.variables[i].code is None:
        return True
    return not isinstance(attempt(lambda: values_of(encoder, i, [entry])), Unavailable)
