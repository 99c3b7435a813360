"""Keep the rows that the option `subset` asks for, before anything else looks at the data."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formda.design.chunks import is_dask, peek
from formda.design.frames import Frame, column_names
from formda.design.model_frame import Roles, along_rows
from formda.design.names import resolve
from formda.design.tokens import tokenize
from formda.design.variables import Variable
from formda.errors import FormdaError
from formda.numerics.arrays import Array


def subset_frame(data: pd.DataFrame, subset: Any, roles: Roles) -> tuple[pd.DataFrame, Roles]:
    """The rows in the subset, with their part of any array of weights or subjects."""
    if subset is None:
        return data, roles
    frame = Frame(data, [])
    if isinstance(subset, str):
        inside = _meets(_condition(subset, data), data)
    else:
        inside = _truths(along_rows(subset, frame, "subset"))
    if not inside.any():
        raise FormdaError(f"None of the {len(data):,} rows is in the subset.")
    arrays = {
        what: along_rows(option, frame, what).set_axis(data.index)[inside]
        for what, option in {"weights": roles.weights, "subject": roles.subject}.items()
        if option is not None and not isinstance(option, str)
    }
    return data[inside], replace(
        roles,
        weights=arrays.get("weights", roles.weights),
        subject=arrays.get("subject", roles.subject),
    )


def subset_chunks(data: Any, subset: Any) -> Any:
    """The same kind of data in pieces, each with only its rows in the subset."""
    if subset is None:
        return data
    if not isinstance(subset, str):
        raise FormdaError('For data in chunks, subset must be a condition, such as "age > 18".')
    header, data = peek(data)
    keep = partial(_keep, _condition(subset, header))
    return data.map_partitions(keep, meta=header) if is_dask(data) else map(keep, data)


def _condition(text: str, data: pd.DataFrame) -> Variable:
    if not (tokens := tokenize(text)):
        raise FormdaError('subset is empty. Give a condition, such as "age > 18".')
    return resolve(tokens, text, column_names(data))


def _keep(condition: Variable, chunk: pd.DataFrame) -> pd.DataFrame:
    return chunk[_meets(condition, chunk)]


def _meets(condition: Variable, data: pd.DataFrame) -> Array:
    found = condition.values(Frame(data, condition.columns), as_labels=True)
    return _truths(pd.Series(pd.Categorical.from_codes(found.codes, found.levels)).astype(object))  # type: ignore[union-attr]


def _truths(values: pd.Series[Any]) -> Array:
    """As in R, a row of which the condition is unknown is outside."""
    if pd.api.types.infer_dtype(values.dropna()) not in {"boolean", "empty"}:
        raise FormdaError('subset must be true or false for each row, as "age > 18" is.')
    return np.asarray(values.to_numpy(dtype=bool, na_value=False))
