"""A progress bar that appears only once the work turns out to be long."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

DELAY_SECONDS = 2


def progress(items: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    """Iterate, with a bar on standard error after two seconds.

    Examples
    --------
    >>> sum(progress(range(4), "Adding"))
    6
    """
    from tqdm import tqdm

    bar: Iterable[T] = tqdm(items, title, total, leave=False, mininterval=0.5, delay=DELAY_SECONDS)
    return bar
