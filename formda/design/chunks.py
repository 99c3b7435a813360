"""Data that comes in pieces: an iterator of frames, or a Dask DataFrame."""

import itertools
import operator
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, TypeVar

import pandas as pd

from formda.design.frames import as_pandas
from formda.errors import FormdaError

T = TypeVar("T")

FAN_IN = 8


def is_dask(data: Any) -> bool:
    """Whether this is a Dask collection; asked without importing Dask."""
    return hasattr(type(data), "__dask_graph__")


def is_chunked(data: Any) -> bool:
    """Whether the data comes in pieces."""
    listed = isinstance(data, list | tuple) and bool(data) and hasattr(data[0], "columns")
    return listed or isinstance(data, Iterator) or is_dask(data)


def peek(data: Any) -> tuple[pd.DataFrame, Any]:
    """A frame of no rows with the data's columns, and the data with nothing used up."""
    if is_dask(data):
        return as_pandas(getattr(data, "_meta", None) if hasattr(data, "columns") else None), data
    chunks = map(as_pandas, data)
    first = [next(chunks, None)]
    if first[0] is None:
        raise FormdaError("The iterator gave no frames. Has it been used already?")
    # Popping the first chunk lets go of it once it has been read.
    return first[0].iloc[:0].copy(), itertools.chain((first.pop() for _ in range(1)), chunks)


def add_up(function: Callable[[pd.DataFrame], T], data: Any, columns: list[Any]) -> T:
    """The sum of a function over the pieces. Dask reads only the given columns, on its workers.

    The order of the additions is fixed, so losing a worker does not change the result.
    """
    if not is_dask(data):
        return _total(map(function, peek(data)[1]))  # type: ignore[no-any-return]
    from dask.delayed import delayed

    wanted = [label for label in data.columns if str(label) in set(columns)]
    parts = [delayed(function, name=None, pure=False)(part) for part in data[wanted].to_delayed()]
    while len(parts) > 1:
        parts = [delayed(_total)(parts[i : i + FAN_IN]) for i in range(0, len(parts), FAN_IN)]
    return parts[0].compute()  # type: ignore[no-any-return]


def _total(parts: Any) -> Any:
    return reduce(operator.add, parts)
