"""Share the cores among blocks of rows. Within a small product, BLAS threads only delay."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# More would queue for Python's own lock, and for memory.
MAX_THREADS = 4

# The limit is the whole process's, so only one caller at a time may set it and put it back.
_owner = threading.Lock()


@contextmanager
def one_thread() -> Iterator[int]:
    """Limit BLAS and OpenMP, and give the number of threads that this frees.

    Import the libraries first: those loaded later are not limited.

    Examples
    --------
    >>> import numpy as np
    >>> with one_thread():
    ...     float(np.ones(3) @ np.ones(3))
    3.0
    """
    if not _owner.acquire(blocking=False):
        yield 1
        return
    try:
        with _pools(len(sys.modules)).limit(limits=1) as limiter:
            yield limiter.get_original_num_threads().get("blas") or 1
    finally:
        _owner.release()


def threads_for(p: int) -> AbstractContextManager[object]:
    """One thread for p × p algebra that is large enough to wake more, but too small to gain.

    Once woken, BLAS threads spin for a tenth of a second and hold up whatever comes next.
    """
    return one_thread() if 30 < p < 400 else nullcontext()


def in_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Map over a few items on as many threads as BLAS was allowed."""
    if len(items) < 2:
        return [function(item) for item in items]
    with one_thread() as allowed, ThreadPoolExecutor(min(allowed, MAX_THREADS)) as pool:
        return list((pool.map if allowed > 1 else map)(function, items))


@lru_cache(1)
def _pools(n_modules: int) -> Any:
    """Finding the libraries takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
