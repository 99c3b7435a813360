"""Keep BLAS to one thread for small products, which its threads slow down on a busy machine."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

# The limit is the whole process's, so only one caller at a time may set it and put it back.
_owner = threading.Lock()


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS and OpenMP. Import the libraries first: those loaded later are not limited.

    Examples
    --------
    >>> import numpy as np
    >>> with one_thread():
    ...     float(np.ones(3) @ np.ones(3))
    3.0
    """
    if not _owner.acquire(blocking=False):
        yield
        return
    try:
        with _pools(len(sys.modules)).limit(limits=1):
            yield
    finally:
        _owner.release()


@lru_cache(1)
def _pools(n_modules: int) -> Any:
    """Finding the libraries takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
