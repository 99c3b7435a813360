"""The package's error and warning, and the phrases their messages share."""

import difflib
import importlib
import math
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from types import FrameType, ModuleType
from typing import TypeVar

S = TypeVar("S")
T = TypeVar("T")

_user_frame: ContextVar[FrameType] = ContextVar("user_frame")


class FormdaError(ValueError):
    """The data, formula or options cannot be analysed; the message says why.

    Examples
    --------
    >>> import formda
    >>> formda.discriminant("group ~ prize", formda.datasets.load("homes"))
    Traceback (most recent call last):
    formda.errors.FormdaError: There is no column 'prize' in the data. Did you mean 'price'?
    """


class OptionError(FormdaError, TypeError):
    """An option that the call does not have, which Python itself reports as a TypeError."""


class AbsentError(FormdaError, AttributeError):
    """A member that cannot be had. As an AttributeError it stops neither hasattr nor help."""


class ColumnError(FormdaError):
    """A refusal that leaving out columns may settle: those with `reasons`, or else the emptiest."""

    def __init__(self, message: str, reasons: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.reasons = dict(reasons or {})


class FormdaWarning(UserWarning):
    """Something the reader of the results should know. A fit keeps these in ``notes``.

    Examples
    --------
    >>> import warnings, formda
    >>> with warnings.catch_warnings(action="ignore", category=formda.FormdaWarning):
    ...     fit = formda.discriminant("group ~ price + lot^2", formda.datasets.load("homes"))
    >>> len(fit.notes)
    1
    """


class Remark(str):
    """A note for the summary alone: it says how the data was taken, and is no warning."""


@dataclass(frozen=True)
class Unavailable:
    """Stands in for what this fit cannot have, such as rows or a valid test, and says why.

    Examples
    --------
    >>> Unavailable("Shrinkage invalidates this test.").reason
    'Shrinkage invalidates this test.'
    """

    reason: str


def attempt(make: Callable[[], T]) -> T | Unavailable:
    """What a function gives, or its reason for refusing.

    Examples
    --------
    >>> attempt(lambda: require(Unavailable("No rows."))).reason
    'No rows.'
    """
    try:
        return make()
    except FormdaError as error:
        return Unavailable(str(error))


def require(value: T | Unavailable) -> T:
    """The value itself; or, for a member that was asked for by name, the reason as an error."""
    if isinstance(value, Unavailable):
        raise FormdaError(value.reason)
    return value


def check_each(
    check: Callable[[S], T], items: Iterable[S], name: Callable[[S], str] = str
) -> list[T]:
    """What a function gives for each column, or one refusal for all that it refuses."""
    results, errors = [], {}
    for item in items:
        try:
            results.append(check(item))
        except FormdaError as error:
            errors[name(item)] = error
    if errors:
        reasons = {column: str(error) for column, error in errors.items()}
        raise ColumnError(join_reasons(reasons), reasons) from errors.popitem()[1].__cause__
    return results


def join_reasons(reasons: Mapping[str, str], limit: int = 8) -> str:
    """The first few reasons against columns, and the names of the other columns."""
    shown = list(dict.fromkeys(reasons.values()))[:limit]
    if rest := [name for name, reason in reasons.items() if reason not in shown]:
        shown.append(f"There is also trouble with {quote_all(rest, 20)}.")
    return " ".join(shown)


def plural(noun: str, count: float) -> str:
    """A regular noun in the form that a count takes.

    Examples
    --------
    >>> plural("row", 1), plural("row", 2)
    ('row', 'rows')
    """
    return noun if count == 1 else f"{noun}s"


def quote_all(items: Iterable[object], limit: int = 6) -> str:
    """Quote the first few items for a message.

    Examples
    --------
    >>> quote_all(["a", "b", "c"], limit=2)
    "'a', 'b' and 1 more"
    """
    rest = iter(items)
    shown = [repr(str(x)) if isinstance(x, str) else str(x) for x in islice(rest, limit)]
    more = sum(1 for _ in rest)
    return ", ".join(shown) + (f" and {more:,} more" if more else "")


def printed(label: object) -> str:
    """A label as a file would have it: 2 for 2.0, and no digit lost."""
    return f"{label:.15g}" if isinstance(label, float) else str(label)


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the known name that was likely meant, or else lists them."""
    choices, typed = list(known), _letters(name)
    slips = [_slips(typed, _letters(choice)) for choice in choices]
    fewest = min(slips, default=math.inf)
    likely = [choice for choice, n in zip(choices, slips, strict=True) if n == fewest < math.inf]
    if 0 < len(likely) <= 3:
        return f"Did you mean {' or '.join(quote_all([choice]) for choice in likely)}?"
    return f"Choose from {quote_all(likely or choices, 16)}."


def _letters(name: object) -> str:
    return re.sub(r"[\s._-]", "", str(name).casefold())


def _slips(typed: str, name: str) -> float:
    """How many slips of the hand turn a name into what was typed; infinite if that is unlikely.

    Another number or first letter is seldom a slip: q12 is not q1, and weight is not height.
    """
    if re.findall(r"\d+", typed) != re.findall(r"\d+", name):
        return math.inf
    longest = max(len(typed), len(name))
    allowed = 2 if longest >= 8 else 1 if longest >= 4 or set(typed) == set(name) else 0
    if abs(len(typed) - len(name)) <= allowed:
        same = sum(m.size for m in difflib.SequenceMatcher(None, typed, name).get_matching_blocks())
        slips = longest - same + (typed[:1] != name[:1] and sorted(typed) != sorted(name))
        if slips <= allowed:
            return slips
    return 3 if len(typed) >= 4 and name.startswith(typed) else math.inf


def caller() -> tuple[FrameType, int]:
    """The user's frame, and its depth below the function that asks."""
    frame, depth = sys._getframe(1), 1  # noqa: SLF001
    while frame.f_back and _is_library(frame):
        frame, depth = frame.f_back, depth + 1
    return _user_frame.get(frame), depth


def for_caller(function: Callable[..., T]) -> Callable[..., T]:
    """The function with the present `caller`, even if it runs later or on another thread."""
    frame = caller()[0]

    def call(*arguments: object) -> T:
        token = _user_frame.set(frame)
        try:
            return function(*arguments)
        finally:
            _user_frame.reset(token)

    return call


def _is_library(frame: FrameType) -> bool:
    # The spec, unlike __name__, is absent from doctests and notebooks.
    package = getattr(frame.f_globals.get("__spec__"), "name", "").partition(".")[0]
    in_a_file = not frame.f_code.co_filename.startswith("<")
    return in_a_file and package in {"formda", "functools", "joblib", "sklearn"}


def warn(notes: Iterable[str]) -> None:
    """Raise each note as a warning at the user's own line."""
    for note in notes:
        if not isinstance(note, Remark):
            warnings.warn(note, FormdaWarning, stacklevel=caller()[1])


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FormdaError(
            f'{purpose} needs an extra that is not installed. Run: pip install "formda[{extra}]"'
        ) from error
