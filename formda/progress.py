"""A progress bar that appears only once the work turns out to be long."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

DELAY_SECONDS = 2

_is_quiet = ContextVar("is_quiet", default=False)


def progress(items: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    """Iterate, with a bar on standard error after two seconds.

    Examples
    --------
    >>> sum(progress(range(4), "Adding"))
    6
    """
    if _is_quiet.get():
        return items
    from tqdm import tqdm

    bar: Iterable[T] = tqdm(items, title, total, leave=False, mininterval=0.5, delay=DELAY_SECONDS)
    return bar


def quietly(task: Callable[[T], R], item: T) -> R:
    """Do one step of work that has a bar, so that the loops within it show none of their own."""
    token = _is_quiet.set(True)
    try:
        return task(item)
    finally:
        _is_quiet.reset(token)
