"""Keep the rows that the option `subset` asks for, before anything else looks at the data."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import and_, or_
from typing import Any

import numpy as np
import pandas as pd

from formda.design.chunks import is_dask, peek
from formda.design.frames import Factor, Frame, column_names
from formda.design.model_frame import Roles, along_rows
from formda.design.names import resolve
from formda.design.tokens import MAX_DEPTH, Token, as_call, is_bracketed, source, split_at, tokenize
from formda.design.variables import Variable
from formda.errors import FormdaError
from formda.numerics.arrays import Array

NOT_A_CONDITION = 'subset must be true or false for each row, as "age > 18" is.'
_JOIN = {"&": and_, "|": or_}


def subset_frame(data: pd.DataFrame, subset: Any, roles: Roles) -> tuple[pd.DataFrame, Roles]:
    """The rows in the subset, with their part of any array of weights or subjects."""
    if subset is None:
        return data, roles
    frame = Frame(data, [])
    if isinstance(subset, str):
        inside = _known(_condition(subset, data).truth(data))
    else:
        inside = _known(_truths(along_rows(subset, frame, "subset")))
    if not inside.any():
        raise FormdaError(f"None of the {len(data):,} rows is in the subset.")
    arrays: dict[str, Any] = {
        what: along_rows(option, frame, what).set_axis(data.index)[inside]
        for what, option in {"weights": roles.weights, "subject": roles.subject}.items()
        if not isinstance(option, str | None)
    }
    return data[inside], replace(roles, **arrays)


def subset_chunks(data: Any, subset: Any) -> Any:
    """The same kind of data in pieces, each with only its rows in the subset."""
    if subset is None:
        return data
    if not isinstance(subset, str):
        raise FormdaError('For data in chunks, subset must be a condition, such as "age > 18".')
    header, data = peek(data)
    keep = partial(_keep, _condition(subset, header))
    return data.map_partitions(keep, meta=header) if is_dask(data) else map(keep, data)


@dataclass(frozen=True)
class _Condition:
    """R's logic of three values: ``a > 1 | b > 1`` can be true where b is missing."""

    operator: str
    operands: tuple[_Condition, ...] = ()
    variable: Variable | None = None

    @staticmethod
    def of(tokens: list[Token], text: str, columns: Collection[str], depth: int = 0) -> _Condition:
        if not tokens or depth > MAX_DEPTH:
            raise FormdaError(
                f"Cannot read the subset {text[:200]!r}: a part is empty or too deep."
            )
        inner = partial(_Condition.of, text=text, columns=columns, depth=depth + 1)
        for symbol, word in [("|", "or"), ("&", "and")]:
            if len(runs := split_at(tokens, {symbol, word})) > 1:
                return _Condition(symbol, tuple(map(inner, runs)))
        if tokens[0].text in {"!", "not"}:
            return _Condition("!", (inner(tokens[1:]),))
        if is_bracketed(tokens):
            return inner(tokens[1:-1])
        if len(split_at(tokens, {"="})) > 1:
            raise FormdaError(f"In the subset {text!r}, write == to compare.")
        operator = "%in%" if len(split_at(tokens, {"%in%"})) > 1 else ""
        if as_call(tokens)[0] == "is.na" and len(tokens) > 3:
            operator, tokens = "is.na", tokens[2:-1]
        variable = resolve(tokens, source(tokens, text), columns)
        if variable.learners:
            raise FormdaError(f"A subset cannot use {variable.learners[0]}(). Write the number.")
        return _Condition(operator, variable=variable)

    def truth(self, data: pd.DataFrame, is_chunk: bool = False) -> Any:
        """For each row: true, false or missing."""
        if self.variable is None:
            truths = [operand.truth(data, is_chunk) for operand in self.operands]
            return ~truths[0] if self.operator == "!" else reduce(_JOIN[self.operator], truths)
        frame = Frame(data, self.variable.columns)
        variable = self.variable.noting_codes(frame)
        found = variable.values(frame, as_labels=True)
        if is_chunk and variable.depends_on_batch(frame, found):
            raise FormdaError(f"{variable.name} would change with the chunk. Write the number.")
        if self.operator == "is.na" and isinstance(found, Factor):
            return pd.array(found.codes < 0, "boolean")
        if not isinstance(found, Factor):
            raise FormdaError(NOT_A_CONDITION)
        truths = _truths(pd.Series(found.levels)).take(found.codes.astype(int), allow_fill=True)
        return truths.fillna(False) if self.operator == "%in%" else truths


def _condition(text: str, data: pd.DataFrame) -> _Condition:
    return _Condition.of(tokenize(text), text, column_names(data))


def _keep(condition: _Condition, chunk: pd.DataFrame) -> pd.DataFrame:
    return chunk[_known(condition.truth(chunk, is_chunk=True))]


def _truths(values: pd.Series[Any]) -> Any:
    known = values.dropna()
    if len(known) and pd.api.types.infer_dtype(known) != "boolean":
        raise FormdaError(NOT_A_CONDITION)
    return values.astype("boolean").array


def _known(truths: Any) -> Array:
    """As in R, a row of which the condition is unknown is outside."""
    return np.asarray(truths.to_numpy(dtype=bool, na_value=False))
