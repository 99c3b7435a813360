"""The contract that every method must keep, as checks that a plugin's own tests can run."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from formda.errors import FormdaWarning
from formda.model.method import Method
from formda.registry import as_method
from formda.testing.promises import PROMISES
from formda.testing.trial import BrokenPromiseError, Trial

__all__ = ["check_method"]


def check_method(method: str | Method, **options: Any) -> None:
    """Test a classifier, regressor, clusterer or embedding against the contract.

    A method may refuse what it cannot do, such as a third group, by raising `FormdaError`.

    Parameters
    ----------
    method : str or Method
    **options
        For every fit, as to make a slow method quick.

    Raises
    ------
    AssertionError
        With a line for each promise that is broken, and what was found.

    Examples
    --------
    >>> check_method("qda")
    """
    method = as_method(method)
    with warnings.catch_warnings(action="ignore", category=FormdaWarning):
        if lines := list(_failures(method, options)):
            raise AssertionError("\n".join([f"{method.name} breaks the contract:", *lines]))


def _failures(method: Method, options: Mapping[str, Any]) -> Iterator[str]:
    try:
        trial = Trial.of(method, options)
    except Exception as error:
        yield f"It can be fitted to plain data. {_found(error)}"
        return
    for promise in PROMISES:
        try:
            promise(trial)
        except Exception as error:
            yield f"{promise.__doc__} {_found(error)}"


def _found(error: Exception) -> str:
    text = " ".join(str(error).split())[:300]
    if isinstance(error, BrokenPromiseError):
        return f"But {text}."
    return f"But it raised {type(error).__name__}" + (f": {text}" if text else ".")
