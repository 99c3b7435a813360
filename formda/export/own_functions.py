"""The user's own functions, which a model file knows by name and by some of their values."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import Factor, Frame
from formda.design.variables import Variable
from formda.errors import FormdaError, Unavailable, attempt, plural, quote_all
from formda.model.fitted_model import FittedModel

Functions = Mapping[str, Any] | Iterable[Any] | None

N_PROBES = 9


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


def probes(fitted: FittedModel) -> dict[str, tuple[Any, ...]]:
    """The values, on made-up rows, of each expression in numbers that calls such a function."""
    found = {v.name: attempt(partial(_values, fitted, v)) for v in _calling(fitted)}
    return {name: values for name, values in found.items() if not isinstance(values, Unavailable)}


def check_probes(fitted: FittedModel, saved: Mapping[str, tuple[Any, ...]]) -> None:
    """Refuse a function that only has the name of the one that was fitted."""
    found = probes(fitted)
    for name, values in saved.items():
        if not _agree(values, found.get(name, ())):
            raise FormdaError(f"with the function given, {name} has other values than in the fit.")


def _calling(fitted: FittedModel) -> list[Variable]:
    variables = fitted.encoder.variables.values()
    numeric = (v for v in variables if fitted.ranges.keys() >= set(v.columns))
    return [v for v in numeric if any(map(callable, v.scope.values()))]


def _values(fitted: FittedModel, variable: Variable) -> tuple[Any, ...]:
    """Each column runs through its range, and each from another start."""
    steps = {c: np.linspace(*fitted.ranges[c], N_PROBES) for c in variable.columns}
    rows = pd.DataFrame({c: np.roll(values, j) for j, (c, values) in enumerate(steps.items())})
    values = variable.values(Frame(rows, variable.columns))
    if isinstance(values, Factor):
        return tuple(map(str, values.levels[values.codes]))
    return tuple(values.ravel().tolist())


def _agree(a: tuple[Any, ...], b: tuple[Any, ...]) -> bool:
    if len(a) != len(b) or isinstance(a[0], str) or isinstance(b[0], str):
        return a == b
    return np.allclose(a, b, 0, 1e-9 * np.abs(a).max())
