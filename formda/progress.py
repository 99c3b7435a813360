"""A progress bar that appears only once the work turns out to be long."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

DELAY_SECONDS, INTERVAL_SECONDS = 2, 0.5

_is_quiet = ContextVar("is_quiet", default=False)


def progress(items: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    """Iterate, with a bar on standard error after two seconds.

    Examples
    --------
    >>> sum(progress(range(4), "Adding"))
    6
    """
    return items if _is_quiet.get() else _with_bar(items, title, total)


def _with_bar(items: Iterable[T], title: str, total: int | None) -> Iterator[T]:
    from tqdm import tqdm

    total = len(items) if isinstance(items, Sized) else total
    pace = {"mininterval": INTERVAL_SECONDS, "miniters": 0, "delay": DELAY_SECONDS}
    with tqdm(desc=title, total=total, leave=False, **pace) as bar:
        # tqdm draws only when told of progress, which leaves a long step silent.
        timer = threading.Timer(DELAY_SECONDS + 0.01, bar.update, [0])
        timer.daemon = True
        timer.start()
        try:
            for item in items:
                yield item
                bar.update()
        finally:
            timer.cancel()


def quietly(task: Callable[[T], R], item: T) -> R:
    """Do one step of work that has a bar, so that the loops within it show none of their own."""
    token = _is_quiet.set(True)
    try:
        return task(item)
    finally:
        _is_quiet.reset(token)
