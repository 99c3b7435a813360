"""Checks on the options of a call."""

import functools
import inspect
import math
import reprlib
from collections.abc import Callable, Collection, Hashable, Iterable
from numbers import Integral, Real
from typing import ParamSpec, TypeVar

from formda.errors import FormdaError, OptionError, quote_all, suggestion

P = ParamSpec("P")
R = TypeVar("R")


def check_names(given: Iterable[str], known: Collection[str], owner: str) -> None:
    """Refuse an option that is not among the known ones."""
    for name in given:
        if name not in known:
            raise OptionError(f"{owner} has no option {name!r}. {suggestion(name, known)}")


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function answer a misspelt option with the nearest real one."""
    known = inspect.signature(function).parameters

    @functools.wraps(function)
    def call(*args: P.args, **options: P.kwargs) -> R:
        check_names(options, known, function.__name__)
        return function(*args, **options)

    return call


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return the value if it is one of the choices.

    Examples
    --------
    >>> check_choice("linkage", "ward", ["ward", "single"])
    'ward'
    """
    if not isinstance(value, str) or value not in choices:
        raise FormdaError(
            f"{name} must be one of {quote_all(choices, 24)}, not {reprlib.repr(value)}."
        )
    return value


def is_word(value: object, word: str) -> bool:
    """Whether an option is this word. An array that was given in its place is not compared.

    Examples
    --------
    >>> is_word("cv", "cv"), is_word([1, 3], "cv")
    (True, False)
    """
    return isinstance(value, str) and value == word


def check_count(name: str, value: object, low: int = 1, high: float = math.inf) -> int:
    """Return the value if it is a whole number from low to high.

    Examples
    --------
    >>> check_count("k", 3, low=2)
    3
    """
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise FormdaError(
            f"{name} must be a whole number {_span(low, high)}, not {reprlib.repr(value)}."
        )
    return int(value)


def check_number(name: str, value: object, low: float = 0, high: float = math.inf) -> float:
    """Return the value if it is a finite number from low to high.

    Examples
    --------
    >>> check_number("shrinkage", 0.5, high=1)
    0.5
    """
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and low <= number <= high):
        raise FormdaError(f"{name} must be a number {_span(low, high)}, not {reprlib.repr(value)}.")
    return number


def check_alpha(alpha: object) -> float:
    """Return a significance level if it lies between 0 and 1.

    Examples
    --------
    >>> check_alpha(0.05)
    0.05
    """
    return check_number("alpha", alpha, 1e-12, 1 - 1e-12)


def check_seed(seed: object) -> int:
    """Return the seed if every library takes it."""
    return check_count("seed", seed, 0, 2**32 - 1)


def check_flag(name: str, value: object) -> bool:
    """Return the value if it is True or False.

    Examples
    --------
    >>> check_flag("individual", True)
    True
    """
    if not isinstance(value, Hashable) or value not in (True, False):
        raise FormdaError(f"{name} must be True or False, not {reprlib.repr(value)}.")
    return bool(value)


def _span(low: float, high: float) -> str:
    if low == -math.inf:
        return "that is finite"
    return f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
