"""The package's error and warning, and the phrases their messages share."""

import difflib
import importlib
import sys
import warnings
from collections.abc import Iterable
from itertools import islice
from types import FrameType, ModuleType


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


def listing(items: Iterable[object], limit: int = 6) -> str:
    """Quote the first few items for a message.

    Examples
    --------
    >>> listing(["a", "b", "c"], limit=2)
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
    """A sentence that offers the nearest known name, or else lists them."""
    folded = {str(item).casefold(): item for item in known}
    close = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    if close:
        return f"Did you mean {listing([folded[close[0]]])}?"
    return f"Choose from {listing(folded.values(), 16)}."


def caller() -> tuple[FrameType, int]:
    """The user's frame, and its depth below the function that asks."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and _is_library(frame):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def _is_library(frame: FrameType) -> bool:
    # The spec, unlike __name__, is absent from doctests and notebooks.
    package = getattr(frame.f_globals.get("__spec__"), "name", "").partition(".")[0]
    in_a_file = not frame.f_code.co_filename.startswith("<")
    return in_a_file and package in {"formda", "functools", "joblib", "sklearn"}


def warn(notes: Iterable[str]) -> None:
    """Raise each note as a warning at the user's own line."""
    for note in notes:
        warnings.warn(note, FormdaWarning, stacklevel=caller()[1])


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FormdaError(
            f'{purpose} needs an extra that is not installed. Run: pip install "formda[{extra}]"'
        ) from error
