"""The functions of single rows that a formula can call, and advice on R's others."""

import math
from functools import reduce
from typing import Any

import numpy as np
import patsy

from formda.checks import check_number
from formda.design.categories import as_numeric, contrasted, cut, factor, interaction, relevel
from formda.errors import FormdaError
from formda.numerics.arrays import Array

MAX_SEQUENCE = 100_000


def _log(x: Any, base: float | None = None) -> Any:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def _logit(p: Any) -> Any:
    return np.log(p) - np.log1p(-p)


def _clr(*parts: Any, pseudocount: float = 0) -> Array:
    """Aitchison's centred log-ratios: each part's logarithm, less the row's mean logarithm."""
    amounts = np.column_stack(parts).astype(float) + check_number("pseudocount", pseudocount)
    if (amounts <= 0).any():
        raise FormdaError("every part must be positive. For counts with zeros add pseudocount=0.5")
    logs = np.log(amounts)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))


def _seq(start: float, to: float, by: float | None = None) -> list[float]:
    step = (1 if start <= to else -1) if by is None else by
    steps = math.floor((to - start) / step + 1e-10)
    if not 0 <= steps < MAX_SEQUENCE:
        raise FormdaError(f"a sequence must have from 1 to {MAX_SEQUENCE:,} numbers")
    return [start + k * step for k in range(steps + 1)]


def _combine(*values: Any) -> list[Any]:
    """R's c(), which splices in a sequence such as 1:3."""
    return [x for value in values for x in (value if isinstance(value, list) else [value])]


_NUMPY = (
    *("abs", "exp", "expm1", "floor", "log10", "log1p", "log2", "round", "sign", "sqrt", "trunc"),
    *("cos", "pi", "sin", "tan", "tanh"),
)
_PATSY = ("ContrastMatrix", "Diff", "Helmert", "Poly", "Sum", "Treatment", "te")

FUNCTIONS: dict[str, Any] = {
    **{name: getattr(np, name) for name in _NUMPY},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("cos", "sin", "sinh", "tan", "tanh")},
    **{name: getattr(patsy, name) for name in _PATSY},
    "np": np,
    "I": lambda x: x,
    "C": contrasted,
    "factor": factor,
    "as.factor": factor,
    "as.numeric": as_numeric,
    "as.integer": lambda x: np.trunc(as_numeric(x)),
    "relevel": relevel,
    "cut": cut,
    "interaction": interaction,
    "log": _log,
    "logit": _logit,
    "qlogis": _logit,
    "plogis": lambda x: 1 / (1 + np.exp(-x)),
    "clr": _clr,
    "ceiling": np.ceil,
    "ifelse": np.where,
    "pmin": lambda *values: reduce(np.minimum, values),
    "pmax": lambda *values: reduce(np.maximum, values),
    "c": _combine,
    "seq": _seq,
    "cbind": lambda *columns: np.column_stack(columns),
    "Inf": math.inf,
    "T": True,
    "F": False,
}

_INSTEAD = {
    "offset": "No method takes an offset. Give the variable a term of its own.",
    "s rcs lo": "For a smooth curve write ns(x, df=4).",
    "Error strata cluster": "For repeated measures pass subject='column'.",
    "ordered as.ordered": "Write factor(x, ordered=TRUE), or C(x, Poly) for R's contrasts.",
    "as.character": "Write factor(x).",
    "is.na": "A row with a missing value is dropped. Fill the column first, or use subset=.",
    "mean median sd var quantile": "Write the number itself, or use center(x) or scale(x).",
    "rowMeans rowSums": "Write I(a + b + c), or compute it as a column.",
    "num_range everything": "Select columns with across(v1:v9), starts_with('v') or a dot.",
    "across starts_with ends_with contains matches": (
        "A selection of columns stands by itself; for a function of each write across(v1:v9, log)."
    ),
}
INSTEAD = {name: advice for names, advice in _INSTEAD.items() for name in names.split()}
