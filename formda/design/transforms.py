"""The formula's functions that look at the training rows. Each learns a record of numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import patsy

from formda.checks import check_count
from formda.errors import FormdaError
from formda.numerics.arrays import Array

MAX_DEGREE = 25  # higher powers are one column to the precision of a float
MAX_DF = 1000


@dataclass(frozen=True, eq=False)
class Scaling:
    """What scale() and center() learn."""

    shift: float = 0.0
    divisor: float = 1.0

    def __call__(self, x: Array) -> Array:
        """The rescaled values."""
        return (x - self.shift) / self.divisor


@dataclass(frozen=True, eq=False)
class Polynomials:
    """What poly() learns: a column of coefficients on the powers of x, from 0, for each degree."""

    scaling: Scaling
    coefficients: Array

    def __call__(self, x: Array) -> Array:
        """The columns of the basis at x."""
        powers = np.vander(self.scaling(x), len(self.coefficients), increasing=True)
        return np.asarray(powers @ self.coefficients)


@dataclass(frozen=True, eq=False)
class BSplines:
    """What bs() learns. Past the boundary knots the end polynomials go on, as in R."""

    knots: Array
    degree: int
    first: int

    def __call__(self, x: Array) -> Array:
        """The columns of the basis at x."""
        from scipy.interpolate import BSpline

        basis = BSpline(self.knots, np.eye(len(self.knots) - self.degree - 1), self.degree)
        return np.asarray(basis(x)[:, self.first :])


@dataclass(frozen=True, eq=False)
class NaturalSplines:
    """What ns() learns: mixtures of cubic B-splines that go on straight past the boundary knots."""

    knots: Array
    mixtures: Array

    def __call__(self, x: Array) -> Array:
        """The columns of the basis at x."""
        from scipy.interpolate import BSpline

        basis = BSpline(self.knots, self.mixtures, 3)
        inside = x.clip(self.knots[0], self.knots[-1])
        return np.asarray(basis(inside) + (x - inside)[:, None] * basis(inside, 1))


@dataclass(frozen=True, eq=False)
class CubicSplines:
    """What patsy's cr() or cc() learns, whose own state cannot be pickled."""

    kind: str
    knots: Sequence[float]
    lower_bound: float
    upper_bound: float
    constraints: Array | None = None

    def __call__(self, x: Array) -> Array:
        """The columns of the basis at x."""
        settings = {name: value for name, value in vars(self).items() if name != "kind"}
        return np.asarray((patsy.cc if self.kind == "cc" else patsy.cr)(x, **settings))


Transform = Scaling | Polynomials | BSplines | NaturalSplines | CubicSplines


def _scale(x: Array, w: Array, center: float = True, scale: float = True, ddof: int = 1) -> Scaling:
    """As in R, `center` and `scale` are True, False, or the number to use."""
    shift = float(x[0] + np.average(x - x[0], weights=w) if center is True else center)
    sd = float(np.sqrt(w @ (x - shift) ** 2 / (w.sum() - ddof)) if scale is True else scale)
    return Scaling(shift, sd or 1.0)


def _standardize(
    x: Array, w: Array, center: bool = True, rescale: bool = True, ddof: int = 0
) -> Transform:
    return _scale(x, w, center, rescale, ddof)


def _poly(x: Array, w: Array, degree: int = 1, raw: bool = False) -> Transform:
    """R's poly: columns of unit length, orthogonal to each other and to a constant."""
    degree = check_count("The degree", degree, 1, MAX_DEGREE)
    if degree > max((distinct := len(np.unique(x))) - 1, 1):
        raise FormdaError(f"the degree must be less than the {distinct} different values")
    if raw:
        return Polynomials(Scaling(), np.eye(degree + 1)[:, 1:])
    standard = _scale(x, w)
    powers = np.vander(standard(x), degree + 1, increasing=True)
    r = np.linalg.qr(np.sqrt(w)[:, None] * powers, mode="r")
    rotation = np.linalg.inv(r * np.sign(np.diagonal(r))[:, None])[:, 1:]
    return Polynomials(standard, rotation)


def _bs(
    x: Array,
    w: Array,
    df: int | None = None,
    knots: Sequence[float] | None = None,
    degree: int = 3,
    include_intercept: bool = False,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
) -> BSplines:
    least = check_count("The degree", degree, 0, MAX_DEGREE) + include_intercept
    if knots is None:
        n_inner = 0 if df is None else check_count("df", df, least, MAX_DF) - least
        knots = _quantiles(x, w, np.linspace(0, 1, n_inner + 2)[1:-1]).tolist()
    check_count("The number of knots", len(knots), 0, MAX_DF)
    low = x.min() if lower_bound is None else lower_bound
    high = x.max() if upper_bound is None else upper_bound
    # A knot on the boundary, as with many tied values, leaves no polynomial to go on with.
    inner = sorted(knot for knot in knots if low < knot < high)
    all_knots = np.array([low] * (degree + 1) + inner + [high] * (degree + 1))
    return BSplines(all_knots, degree, 1 - include_intercept)


def _ns(
    x: Array,
    w: Array,
    df: int | None = None,
    knots: Sequence[float] | None = None,
    intercept: bool = False,
    boundary_knots: Sequence[float] | None = None,
) -> Transform:
    """The cubic B-splines' mixtures that have no curvature at either boundary knot."""
    from scipy.interpolate import BSpline

    low, high = (x.min(), x.max()) if boundary_knots is None else sorted(boundary_knots)
    size = None if df is None else check_count("df", df, 1 + intercept, MAX_DF - 2) + 2
    inside, inner = (low <= x) & (x <= high), None if knots is None else np.ravel(knots).tolist()
    cubic = _bs(x[inside], w[inside], size, inner, 3, intercept, low, high)
    splines = np.eye(len(cubic.knots) - 4)[:, cubic.first :]
    curvatures = BSpline(cubic.knots, splines, 3)([low, high], 2)
    straight = np.linalg.qr(curvatures.T, mode="complete").Q[:, 2:]
    return NaturalSplines(cubic.knots, splines @ straight)


def _quantiles(x: Array, w: Array, shares: Array) -> Array:
    """The usual interpolated quantiles, as if each value stood w times."""
    order = np.argsort(x)
    ranks = np.cumsum(w[order])
    below, part = np.divmod(shares * (ranks[-1] - 1), 1)
    at = np.minimum(np.searchsorted(ranks, [below, below + 1], side="right"), len(x) - 1)
    low, high = x[order][at]
    return np.asarray(low + part * (high - low))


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
    low = x.min() if lower_bound is None else lower_bound
    high = x.max() if upper_bound is None else upper_bound
    if knots is None:
        n_knots = check_count("df", df, 2, MAX_DF) + (kind == "cc") + (constraints is not None)
        inside = np.unique(x[(low <= x) & (x <= high)])
        knots = np.quantile(inside, np.linspace(0, 1, n_knots)[1:-1]).tolist()
    basis = CubicSplines(kind, knots, low, high)
    if isinstance(constraints, str):
        constraints = np.average(basis(x), axis=0, weights=w)[None]
    return replace(basis, constraints=constraints)


LEARNERS: dict[str, Callable[..., Transform]] = {
    "scale": _scale,
    "center": lambda x, w, center=True: _scale(x, w, center, False),
    "standardize": _standardize,
    "poly": _poly,
    "bs": _bs,
    "ns": _ns,
    "cr": partial(_cubic, "cr"),
    "cc": partial(_cubic, "cc"),
}
LINEAR_LEARNERS = {"scale", "center", "standardize", "poly"}
