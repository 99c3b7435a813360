"""The functions that a formula can call.

A learner looks at the training rows once and returns a plain function of new rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
import patsy

from formda.design.frames import Factor, read_factor
from formda.errors import FormdaError, listing
from formda.numerics.arrays import Array
from formda.options import check_count

Transform = Callable[[Array], Array]


def factor(x: Any, contrast: Any = None, levels: Sequence[Any] | None = None) -> Factor:
    """Treat values as categories, with patsy's contrasts."""
    found = x if isinstance(x, Factor) else read_factor(pd.Series(x), "factor()")
    if levels is not None:
        found = found.used_in(slice(None))
        if unlisted := [level for level in found.levels if level not in list(levels)]:
            raise FormdaError(f"levels= leaves out {listing(unlisted)}")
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


def _affine(x: Array, shift: float, divisor: float) -> Array:
    return (x - shift) / divisor


def _scale(
    x: Array, w: Array, center: float = True, scale: float = True, ddof: int = 1
) -> Transform:
    """As in R, `center` and `scale` are True, False, or the number to use."""
    shift = float(x[0] + np.average(x - x[0], weights=w) if center is True else center)
    sd = float(np.sqrt(w @ (x - shift) ** 2 / (w.sum() - ddof)) if scale is True else scale)
    return partial(_affine, shift=shift, divisor=sd or 1.0)


def _standardize(
    x: Array, w: Array, center: bool = True, rescale: bool = True, ddof: int = 0
) -> Transform:
    return _scale(x, w, center, rescale, ddof)


def _powers(x: Array, degree: int) -> Array:
    return np.asarray(x[:, None] ** np.arange(1, degree + 1))


def _orthogonal(x: Array, standard: Transform, rotation: Array) -> Array:
    return np.asarray(np.vander(standard(x), len(rotation), increasing=True) @ rotation)


def _poly(x: Array, w: Array, degree: int = 1, raw: bool = False) -> Transform:
    """R's poly: columns of unit length, orthogonal to each other and to a constant."""
    degree = check_count("The degree", degree, 1, max(len(np.unique(x)) - 1, 1))
    if raw:
        return partial(_powers, degree=degree)
    standard = _scale(x, w)
    powers = np.vander(standard(x), degree + 1, increasing=True)
    r = np.linalg.qr(np.sqrt(w)[:, None] * powers, mode="r")
    rotation = np.linalg.inv(r * np.sign(np.diagonal(r))[:, None])[:, 1:]
    return partial(_orthogonal, standard=standard, rotation=rotation)


def _b_splines(x: Array, knots: Array, degree: int, first: int) -> Array:
    from scipy.interpolate import BSpline

    # Past the boundary knots the end polynomials go on, as in R; patsy's bs raises there.
    return np.asarray(BSpline(knots, np.eye(len(knots) - degree - 1), degree)(x)[:, first:])


def _bs(
    x: Array,
    w: Array,
    df: int | None = None,
    knots: Sequence[float] | None = None,
    degree: int = 3,
    include_intercept: bool = False,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
) -> Transform:
    least = degree + include_intercept
    if knots is None:
        n_inner = 0 if df is None else check_count("df", df, least) - least
        knots = _quantiles(x, w, np.linspace(0, 1, n_inner + 2)[1:-1]).tolist()
    low = x.min() if lower_bound is None else lower_bound
    high = x.max() if upper_bound is None else upper_bound
    # A knot on the boundary, as with many tied values, leaves no polynomial to go on with.
    inner = sorted(knot for knot in knots if low < knot < high)
    all_knots = np.array([low] * (degree + 1) + inner + [high] * (degree + 1))
    return partial(_b_splines, knots=all_knots, degree=degree, first=1 - include_intercept)


def _quantiles(x: Array, w: Array, shares: Array) -> Array:
    """The usual interpolated quantiles, as if each value stood w times."""
    order = np.argsort(x)
    ranks = np.cumsum(w[order])
    below, part = np.divmod(shares * (ranks[-1] - 1), 1)
    at = np.minimum(np.searchsorted(ranks, [below, below + 1], side="right"), len(x) - 1)
    low, high = x[order][at]
    return np.asarray(low + part * (high - low))


def _cubic_splines(x: Array, kind: str, **settings: Any) -> Array:
    return np.asarray(getattr(patsy, kind)(x, **settings))


def _cubic(
    kind: str,
    x: Array,
    w: Array,
    df: int | None = None,
    knots: Sequence[float] | None = None,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    constraints: Any = None,
) -> Transform:
    """Fix the knots and constraint of patsy's cr or cc, whose own state cannot be pickled."""
    low = x.min() if lower_bound is None else lower_bound
    high = x.max() if upper_bound is None else upper_bound
    if knots is None:
        n_knots = check_count("df", df, 2) + (kind == "cc") + (constraints is not None)
        inside = np.unique(x[(low <= x) & (x <= high)])
        knots = np.quantile(inside, np.linspace(0, 1, n_knots)[1:-1]).tolist()
    basis = partial(_cubic_splines, kind=kind, knots=knots, lower_bound=low, upper_bound=high)
    if isinstance(constraints, str):
        constraints = np.average(basis(x), axis=0, weights=w)[None]
    return partial(basis, constraints=constraints)


LEARNERS: dict[str, Callable[..., Transform]] = {
    "scale": _scale,
    "center": lambda x, w, center=True: _scale(x, w, center, False),
    "standardize": _standardize,
    "poly": _poly,
    "bs": _bs,
    "cr": partial(_cubic, "cr"),
    "cc": partial(_cubic, "cc"),
}
LINEAR_LEARNERS = {"scale", "center", "standardize", "poly"}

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
