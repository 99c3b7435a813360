"""The user's own functions, which a model file knows by name and by some of their values."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import Factor, Frame
from formda.design.variables import Variable
from formda.errors import FormdaError, plural, quote_all
from formda.model.fitted_model import FittedModel

Functions = Mapping[str, Any] | Iterable[Any] | None
# Made-up arguments, and the values that came of them.
Probe = tuple[tuple[float, ...], tuple[Any, ...]]

N_PROBES = 12


def given_functions(given: Functions, needed: list[str]) -> dict[str, Any]:
    """The functions by name, if none is missing. Those in a list go by their own names."""
    if not isinstance(given, Mapping):
        listed = [given] if callable(given) else given or ()
        given = {getattr(function, "__name__", ""): function for function in listed}
    if absent := [name for name in needed if not callable(given.get(name))]:
        raise FormdaError(
            f"it calls your own {plural('function', len(absent))} {quote_all(absent)}, of which a "
            f"file holds only the name. In Python, pass functions={{{absent[0]!r}: ...}} to load."
        )
    return {name: given[name] for name in needed}


def probes(fitted: FittedModel) -> dict[str, tuple[Probe, ...]]:
    """The values of each use of such a function, where it is defined among made-up arguments."""
    found, rng = {}, np.random.default_rng(0)
    for name, function, ranges in _uses(fitted):
        low, high = np.transpose(ranges)
        points = map(tuple, rng.uniform(low, high, (N_PROBES, len(low))).tolist())
        found[name] = tuple((at, values) for at in points if (values := _tried(function, at)))
    return found


def check_probes(fitted: FittedModel, saved: Mapping[str, tuple[Probe, ...]]) -> None:
    """Refuse a function that only has the name of the one that was fitted."""
    for name, function, _ in _uses(fitted):
        if not all(_agree(values, _tried(function, at)) for at, values in saved.get(name, ())):
            raise FormdaError(f"with the function given, {name} has other values than in the fit.")


def _uses(fitted: FittedModel) -> Iterator[tuple[str, Callable[..., Any], list[Any]]]:
    """Each as a function of some numbers, with their ranges."""
    for variable in fitted.encoder.variables.values():
        if any(map(callable, variable.scope.values())) and {*variable.columns} <= {*fitted.ranges}:
            ranges = [fitted.ranges[column] for column in variable.columns]
            yield variable.name, partial(_of_row, variable), ranges
    if callable(metric := fitted.settled.options.get("metric")):
        ranges = [(0.0, 1.0)] * 2 * len(fitted.encoder.columns)
        yield "the metric", lambda *pair: metric(*np.reshape(pair, (2, -1))), ranges


def _of_row(variable: Variable, *cells: float) -> Any:
    values = variable.values(Frame(pd.DataFrame([cells], None, variable.columns), variable.columns))
    return str(values.levels[values.codes[0]]) if isinstance(values, Factor) else values


def _tried(function: Callable[..., Any], at: tuple[float, ...]) -> tuple[Any, ...]:
    with suppress(Exception):  # it need not be defined for made-up arguments
        return tuple(np.ravel(function(*at)).tolist())
    return ()


def _agree(a: tuple[Any, ...], b: tuple[Any, ...]) -> bool:
    if len(a) != len(b) or isinstance(a[0], str) or isinstance(b[0], str):
        return a == b
    return np.allclose(a, b, 1e-7, 1e-12, equal_nan=True)
