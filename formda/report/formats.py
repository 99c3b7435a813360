"""How a number is printed."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Literal

import pandas as pd

Format = Literal["number", "fixed", "statistic", "count", "percent", "p"]


def _decimals(value: float, places: int, digits: int) -> str:
    """With these decimal places, or more if it takes more to show the significant digits."""
    if value == 0:
        return f"{0:.{places}f}" if digits == 1 else "0"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.2e}"
    if digits == 1 and round(value, places):
        return f"{value:,.{places}f}"
    return f"{value:,.{max(places, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def _number(value: float) -> str:
    return _decimals(value, 3 if abs(value) < 100 else 2 if abs(value) < 1000 else 1, 3)


def _count(value: float) -> str:
    return f"{value:,.0f}" if abs(value - round(value)) < 1e-9 else _decimals(value, 1, 1)


def _percent(value: float) -> str:
    """With more decimals where one would round to none or to all."""
    places = next((k for k in range(1, 6) if round(100 * value, k) not in (0, 100)), 1)
    return f"{100 * value:.{places}f}%"


def _p(value: float) -> str:
    if value < 0.001:
        return "<.001"
    return ">.999" if 0.9995 <= value < 1 else f"{value:.3f}".removeprefix("0")


_FORMATS: dict[Format, Callable[[float], str]] = {
    "number": _number,
    # On a scale of 1, less than 1e-12 is what rounding left of a zero.
    "fixed": lambda value: _decimals(value if abs(value) > 1e-12 else 0, 3, 1),
    "statistic": lambda value: _decimals(value if abs(value) > 1e-12 else 0, 2, 1),
    "count": _count,
    "percent": _percent,
    "p": _p,
}


def is_number(value: object) -> bool:
    """Whether a cell holds a number, which True and False are not."""
    return isinstance(value, Real) and not pd.api.types.is_bool(value)


def show(value: object, form: Format = "number") -> str:
    """A cell as text. Nothing but zero ever prints as zero.

    Parameters
    ----------
    value : object
    form : {"number", "fixed", "statistic", "count", "percent", "p"}
        Three significant digits or more; three decimals; two decimals; a whole number where it is
        one; a share as a percentage; a p-value.

    Examples
    --------
    >>> show(5e-7), show(0.8312, "percent"), show(1e-12, "p")
    ('5.00e-07', '83.1%', '<.001')
    """
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if not is_number(value):
        return one_line(value)
    number = float(value)  # type: ignore[arg-type]
    return _FORMATS[form](number) if math.isfinite(number) else str(number)


def p_equals(value: float) -> str:
    """A p-value as it stands in a sentence.

    Examples
    --------
    >>> p_equals(0.04), p_equals(1e-9)
    ('p = .040', 'p < .001')
    """
    text = _p(value)
    return f"p {text[0]} {text[1:]}" if text[0] in "<>" else f"p = {text}"


_CONTROLS = dict.fromkeys([*range(32), *range(127, 160), 0x2028, 0x2029, 0xFFFE, 0xFFFF], " ")


def one_line(label: object) -> str:
    """A label with its line breaks and other control characters made spaces."""
    return str(label).translate(_CONTROLS)
