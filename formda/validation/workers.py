"""Hand the items of the resampling loop to threads, or through joblib to other processes."""

import multiprocessing
import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from formda import registry
from formda.checks import check_count
from formda.errors import Unavailable, attempt
from formda.model.method import OpenOption, Spec
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.threads import MAX_THREADS, ahead, one_thread

T = TypeVar("T")
R = TypeVar("R")

# What it costs to start workers, and how long work is watched before its pace is trusted.
START_SECONDS, WATCH_SECONDS = 1.0, 0.3
MAX_UNASKED = 8  # each process holds its own libraries and data
# Larger problems are not held several times over unasked, and gain from BLAS's own threads.
MAX_CELLS, MAX_OBJECTS = 2_000_000, 3000
# Threads cost nothing to start, but only take turns at Python's own work. So they are for a few
# fits that are not small.
MIN_THREADED_CELLS, MAX_THREADED_ITEMS = 15_000, 20

_IMPORTED_IN = os.getpid()
# In a worker, the task of the loop that it is serving.
_tasks: dict[str, Callable[[Any], Any]] = {}


class IdleCores(NamedTuple):
    """In place of a number of workers: use the cores as far as that turns out to pay."""

    on_threads: bool


Jobs = int | IdleCores | None


def check_jobs(n_jobs: object) -> int | None:
    """Return the option as joblib takes it."""
    return None if n_jobs is None else check_count("n_jobs", n_jobs or 1, -64, 1024)


def is_modest(sample: Sample) -> bool:
    """Whether several fits at once gain more than several threads in each."""
    return len(sample) * sample.n_asked <= MAX_CELLS


def jobs_for(specs: Iterable[Spec], sample: Sample, n_jobs: int | None = None) -> Jobs:
    """Those asked for; or else idle cores, for modest data and none of the user's own code."""
    if n_jobs is not None:
        return n_jobs
    has_own_functions = any(variable.scope for variable in sample.blueprint.formula.variables)
    if sample.in_fold or has_own_functions or not is_modest(sample) or _is_child():
        return 1
    if not all(_may_share(spec, len(sample)) for spec in specs):
        return 1
    return IdleCores(on_threads=len(sample) * sample.n_asked >= MIN_THREADED_CELLS)


def _is_child() -> bool:
    """The user's own worker has no idle cores. It would also hang on ours, inherited or its own."""
    return multiprocessing.parent_process() is not None or os.getpid() != _IMPORTED_IN


def _may_share(spec: Spec, n: int) -> bool:
    def is_plain(value: object) -> bool:
        values = value.values if isinstance(value, OpenOption) else [value]
        return all(isinstance(each, str | int | float | None) for each in values)

    if spec.method.dissimilarities:
        size = spec.options["sample_size"]
        if min(size if isinstance(size, int) else n, n) > MAX_OBJECTS:
            return False
    return registry.is_bundled(spec) and all(map(is_plain, spec.options.values()))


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


def on_idle_cores(
    task: Callable[[T], R], items: Iterable[T], size: int, on_threads: bool
) -> Iterator[R]:
    """Begin here, and go on in workers if the pace shows that they would repay their start.

    Each fit has one BLAS thread, and what limits BLAS's threads limits these.
    """
    rest, start, start_cpu = iter(items), time.perf_counter(), time.process_time()
    begun = done = 0

    def saving(cores: int) -> float:
        wall, cpu = time.perf_counter() - start, time.process_time() - start_cpu
        return (wall - cpu / cores) / done * (size - begun) if done and wall > WATCH_SECONDS else 0

    def until_long(cores: int) -> Iterator[T]:
        nonlocal begun
        for item in rest:
            begun += 1
            yield item
            if cores > 1 and saving(cores) > START_SECONDS:
                return

    with one_thread() as allowed:
        cores = min(allowed, MAX_UNASKED)
        threads = min(cores, MAX_THREADS) if on_threads and size <= MAX_THREADED_ITEMS else 1
        first_items = until_long(cores)
        for found in ahead(task, first_items, threads) if threads > 1 else map(task, first_items):
            done += 1
            yield found
    for first in rest:
        from joblib import cpu_count

        left = chain([first], rest)
        shared = attempt(partial(in_workers, task, left, min(cores, cpu_count())))
        # Data that cannot be sent is no reason to fail, since nobody asked for workers.
        yield from map(task, left) if isinstance(shared, Unavailable) else shared


def _serve(name: str, packed: Array, item: bytes) -> Any:
    import scipy.linalg  # noqa: F401  # its BLAS must be loaded to be limited

    from formda.validation.parcels import unpack

    if (task := _tasks.get(name)) is None:
        _tasks.clear()
        task = _tasks[name] = unpack(packed.tobytes())
    with one_thread():  # so that the rounding does not depend on the number of workers
        return task(unpack(item))
