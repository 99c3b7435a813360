"""The functions of single rows that a formula can call."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import patsy

from formda.design.frames import Factor, read_factor
from formda.errors import FormdaError, quote_all


def factor(x: Any, contrast: Any = None, levels: Sequence[Any] | None = None) -> Factor:
    """Treat values as categories, with patsy's contrasts."""
    found = x if isinstance(x, Factor) else read_factor(pd.Series(x), "factor()")
    if levels is not None:
        found = found.used_in(slice(None))
        if unlisted := [level for level in found.levels if level not in list(levels)]:
            raise FormdaError(f"levels= leaves out {quote_all(unlisted)}")
        found = found.on(pd.Index(levels))
    if isinstance(contrast, list | np.ndarray):
        contrast = patsy.ContrastMatrix(
            contrast, [f"[custom{k}]" for k in range(np.shape(contrast)[1])]
        )
    return replace(found, declared=True, contrast=contrast)


def relevel(x: Any, ref: Any) -> Factor:
    """A factor whose reference level is `ref`."""
    return factor(x, patsy.Treatment(_Level(ref)))


class _Level:
    """Equal to one level, where patsy would take a whole number for a position."""

    def __init__(self, level: Any) -> None:
        self.level = level

    def __eq__(self, other: object) -> bool:
        return bool(other == self.level)

    def __repr__(self) -> str:
        return repr(self.level)


def _log(x: Any, base: float | None = None) -> Any:
    return np.log(x) if base is None else np.log(x) / np.log(base)


_NUMPY = ("abs", "cos", "exp", "floor", "log10", "log1p", "log2", "pi", "round", "sin", "sqrt")
_PATSY = ("ContrastMatrix", "Diff", "Helmert", "Poly", "Sum", "Treatment", "te")

FUNCTIONS: dict[str, Any] = {
    **{name: getattr(np, name) for name in _NUMPY},
    **{name: getattr(patsy, name) for name in _PATSY},
    "np": np,
    "I": lambda x: x,
    "C": factor,
    "factor": factor,
    "as.factor": factor,
    "as.numeric": lambda x: pd.Series(x).astype(float),
    "relevel": relevel,
    "log": _log,
    "ceiling": np.ceil,
    "ifelse": np.where,
    "pmin": lambda *values: reduce(np.minimum, values),
    "pmax": lambda *values: reduce(np.maximum, values),
    "c": lambda *values: list(values),
    "cbind": lambda *columns: np.column_stack(columns),
}
