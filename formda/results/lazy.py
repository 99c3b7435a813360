"""Let a result's row-by-row methods take a Dask DataFrame and answer with one."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from formda.design.chunks import is_dask

F = TypeVar("F", bound=Callable[..., Any])


def lazy_on_dask(method: F) -> F:
    """Map a method of `newdata` over partitions. After a fit to Dask data, that is the default."""

    @functools.wraps(method)
    def call(self: Any, newdata: Any = None, *arguments: Any, **options: Any) -> Any:
        source = self._study.collection if newdata is None else newdata
        if not is_dask(source):
            return method(self, newdata, *arguments, **options)
        light = type(self)(self._fit.detached(is_own=newdata is None))
        task = functools.partial(_on_partition, getattr(light, method.__name__), arguments, options)
        return source.map_partitions(task, meta=task(source._meta), enforce_metadata=False)

    return cast(F, call)


def _on_partition(method: Callable[..., Any], arguments: Any, options: Any, partition: Any) -> Any:
    return method(partition, *arguments, **options)
