"""Let a result's row-by-row methods take a Dask DataFrame and answer with one."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from formda.design.chunks import is_dask, peek
from formda.results.base import no_rows

F = TypeVar("F", bound=Callable[..., Any])


def lazy_on_dask(method: F) -> F:
    """Map a method of `newdata` over partitions. After a fit to Dask data, that is the default.

    Examples
    --------
    >>> from formda.plugin import ClassifierResults
    >>> class Results(ClassifierResults):
    ...     @lazy_on_dask
    ...     def lengths(self, newdata=None):
    ...         return self._evaluate(lambda x: (x**2).sum(axis=1), newdata, ["length"])
    """

    @functools.wraps(method)
    def call(self: Any, newdata: Any = None, *arguments: Any, **options: Any) -> Any:
        source = self.collection if newdata is None else newdata
        if not is_dask(source):
            return method(self, newdata, *arguments, **options)
        fitted = self.fitted_model.for_own_rows() if newdata is None else self.fitted_model
        light = type(self)(fitted, no_rows("a worker has only its own partition"))
        task = functools.partial(_on_partition, getattr(light, method.__name__), arguments, options)
        return source.map_partitions(task, meta=task(peek(source)[0]), enforce_metadata=False)

    return cast(F, call)


def _on_partition(method: Callable[..., Any], arguments: Any, options: Any, partition: Any) -> Any:
    return method(partition, *arguments, **options)
