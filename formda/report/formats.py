"""How a number is printed."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Literal

import pandas as pd

Name = Literal[
    "number",
    "fixed",
    "statistic",
    "count",
    "whole",
    "percent",
    "p",
    "correlation",
    "bounded",
    "setting",
]
Format = Name | int

_PLACES: dict[Format, int] = {"fixed": 3, "statistic": 2, "correlation": 2, "bounded": 3}
_BELOW_ONE = {"correlation", "bounded"}
# A column in the data's units takes no more decimals than this; smaller values get an exponent.
MAX_PLACES = 8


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
    return ">.999" if value >= 0.9995 else f"{value:.3f}".removeprefix("0")


def _setting(value: float) -> str:
    """A number that somebody typed is short, and keeps its digits; an estimate does not."""
    short = f"{value:.7g}"
    return short if math.isclose(float(short), value, rel_tol=1e-13) else f"{value:.3g}"


def _rounded(value: float, form: Format, places: int) -> str:
    if form == "percent":
        text = f"{100 * value:z.1f}%"
        return (
            {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text)
            if 1e-12 < value < 1 - 1e-12
            else text
        )
    text = f"{value:z,.{places}f}"
    if form not in _BELOW_ONE:
        return text
    if form == "bounded" and 0 < value < 1 and float(text) in (0, 1):
        return f"<.{'1':0>{places}}" if value < 0.5 else f">.{'9' * places}"
    return text.replace("0.", ".", 1) if abs(float(text.replace(",", ""))) < 1 else text


_FORMATS: dict[Format, Callable[[float], str]] = {
    "number": _number,
    # On a scale of 1, less than 1e-12 is what rounding left of a zero.
    "fixed": lambda value: _decimals(value if abs(value) > 1e-12 else 0, 3, 1),
    "statistic": lambda value: _decimals(value if abs(value) > 1e-12 else 0, 2, 1),
    "count": _count,
    "whole": lambda value: f"{value:.0f}",
    "percent": _percent,
    "p": _p,
    "setting": _setting,
}


def is_number(value: object) -> bool:
    """Whether a cell holds a number, which True and False are not."""
    return type(value) is float or (isinstance(value, Real) and not pd.api.types.is_bool(value))


def show(value: object, form: Format = "number") -> str:
    """A cell as text. In a summary's formats, nothing but zero prints as zero.

    Parameters
    ----------
    value : object
    form : str or int
        "number", three significant digits or more; "fixed", three decimals; "statistic", two;
        "count", a whole number where it is one; "whole", one without commas; "percent"; "p";
        "setting", an option's value as it was typed, or three digits of one that was computed. For
        reports, where a small value may round to zero: "correlation" and "bounded", two and three
        decimals without the leading 0; or a number of decimals.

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
    if not math.isfinite(number):
        return str(number)
    if form in _FORMATS:
        return _FORMATS[form](number)
    return _rounded(number, form, form if isinstance(form, int) else _PLACES[form])


def show_alike(values: Sequence[float], form: Format, digits: int | None = None) -> list[str]:
    """Numbers of one format with one number of decimals: `digits`, or else what they need."""
    texts = [show(value, form) for value in values]
    if form in {"p", "whole", "setting"} or isinstance(form, int):
        return texts
    smallest = 10.0 ** (2 - MAX_PLACES) if form == "number" else 0
    plain = [i for i, v in enumerate(values) if v == 0 or smallest <= abs(v) < 1e12]
    if form in _PLACES:
        places = _PLACES[form] if digits is None else max(digits, form in _BELOW_ONE)
    else:
        places = max((len(texts[i].rstrip("%").partition(".")[2]) for i in plain), default=0)
    if form == "number":
        zeros = max(
            (-math.floor(math.log10(abs(values[i]))) for i in plain if values[i]), default=0
        )
        places = max(min(places, 3), zeros + 2)
        places = places if digits is None else max(digits, min(places, zeros))
    for i in plain:
        texts[i] = _rounded(values[i], form, places)
    return texts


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
