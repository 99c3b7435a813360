"""Share the cores among blocks of rows. Within a small product, BLAS threads only delay."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# More would queue for Python's own lock, and for memory.
MAX_THREADS = 4

# BLAS's limit is the whole process's, so the first caller notes it and the last puts it back.
_lock = threading.Lock()
_callers = 0
_original: dict[str, tuple[Any, int]] = {}


@contextmanager
def restoring_threads() -> Iterator[bool]:
    """Undo any limit on BLAS when the last thread leaves; say whether this one is the first.

    scikit-learn sets such limits itself, and restores whatever another thread had just set.

    Examples
    --------
    >>> with restoring_threads() as alone:
    ...     alone
    True
    """
    global _callers
    with _lock:
        for library in _libraries("blas"):
            _original.setdefault(library.filepath, (library, library.num_threads))
        _callers += 1
        alone = _callers == 1
    try:
        yield alone
    finally:
        with _lock:
            _callers -= 1
            while _original and not _callers:
                library, n_threads = _original.popitem()[1]
                library.set_num_threads(n_threads)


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
    with restoring_threads() as alone, _pools(len(sys.modules))["openmp"].limit(limits=1):
        freed = min((library.num_threads for library in _libraries("blas")), default=1)
        for library in _libraries("blas"):
            if library.filepath in _original:
                library.set_num_threads(1)
        yield freed if alone else 1


def threads_for(p: int) -> AbstractContextManager[object]:
    """One thread for p × p algebra that is large enough to wake more, but too small to gain.

    Once woken, BLAS threads spin for a tenth of a second and hold up whatever comes next.
    """
    return one_thread() if 30 < p < 400 else nullcontext()


def in_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Map over a few items on as many threads as BLAS was allowed.

    Examples
    --------
    >>> in_threads(abs, [-1, 2])
    [1, 2]
    """
    if len(items) < 2:
        return [function(item) for item in items]
    with one_thread() as allowed, ThreadPoolExecutor(min(allowed, MAX_THREADS)) as pool:
        return list((pool.map if allowed > 1 else map)(function, items))


def ahead(function: Callable[[T], R], items: Iterable[T], n: int = MAX_THREADS) -> Iterator[R]:
    """Map on n threads while the next items are made, with only a few of them held at once."""
    waiting, pool = deque[Future[R]](), ThreadPoolExecutor(n)
    try:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > 2 * n:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    finally:
        pool.shutdown(cancel_futures=True)  # so that an error or Ctrl-C does not wait for the rest


def _libraries(api: str) -> list[Any]:
    return list(_pools(len(sys.modules))[api].lib_controllers)


@lru_cache(1)
def _pools(n_modules: int) -> dict[str, Any]:
    """Finding the libraries takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    found = ThreadpoolController()
    return {api: found.select(user_api=api) for api in ("blas", "openmp")}
