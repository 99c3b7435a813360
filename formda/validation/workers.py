"""Hand the items of the resampling loop to other processes, through joblib."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from formda.checks import check_count
from formda.numerics.arrays import Array
from formda.numerics.threads import one_thread

T = TypeVar("T")
R = TypeVar("R")

# What it costs to start workers, and how long work is watched before its pace is trusted.
START_SECONDS, WATCH_SECONDS = 1.5, 0.3
MAX_UNASKED = 8  # each process holds its own libraries and data

# In a worker, the task of the loop that it is serving.
_tasks: dict[str, Callable[[Any], Any]] = {}


def check_jobs(n_jobs: object) -> int | None:
    """Return the option as joblib takes it."""
    return None if n_jobs is None else check_count("n_jobs", n_jobs or 1, -64, 1024)


def in_workers(task: Callable[[T], R], items: Iterable[T], n_jobs: int | None) -> Iterable[R]:
    """Map in order. Each worker unpacks the task once, since it may hold all the data."""
    from joblib import Parallel, delayed, effective_n_jobs

    from formda.validation.parcels import pack

    if effective_n_jobs(n_jobs) == 1:
        return map(task, items)
    # Packed here, since Dask would wait for ever if its own pickling failed.
    # joblib shares a large array among its workers, where it would copy bytes for each item.
    name, packed = uuid.uuid4().hex, np.frombuffer(pack(task), np.uint8)
    calls = (delayed(_serve)(name, packed, pack(item)) for item in items)
    found: Iterable[R] = Parallel(n_jobs, return_as="generator")(calls)
    return found


def in_workers_if_long(task: Callable[[T], R], items: Iterable[T], size: int) -> Iterator[R]:
    """Begin here, and pass on the rest if its pace shows that workers would repay their start.

    There are no more of them than BLAS may have threads, so what limits those limits these.
    """
    with one_thread() as allowed:
        cores = min(allowed, MAX_UNASKED)
    rest, start = iter(items), time.perf_counter()
    for done, item in enumerate(rest, 1):
        yield task(item)
        spent = time.perf_counter() - start
        saving = spent / done * (size - done) * (1 - 1 / cores)
        if spent > WATCH_SECONDS and saving > START_SECONDS:
            from joblib import cpu_count

            yield from in_workers(task, rest, min(cores, cpu_count()))


def _serve(name: str, packed: Array, item: bytes) -> Any:
    from formda.validation.parcels import unpack

    if (task := _tasks.get(name)) is None:
        _tasks.clear()
        task = _tasks[name] = unpack(packed.tobytes())
    return task(unpack(item))
