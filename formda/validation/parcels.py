"""Pack work for another process, with the user's own code as it now is in memory.

A worker that imported that code by name would run an earlier version of it, or the one on disk.
"""

import functools
import io
import pickle
import sys
import threading
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle

from formda import registry
from formda.errors import FormdaError
from formda.validation.own_code import imported_by, is_installed, lookup_by_name

_PROCESS = uuid.uuid4().hex
_CACHED = type(functools.cache(abs))
_LOCKS = {type(make()): make for make in (threading.Lock, threading.RLock)}
_lock = threading.Lock()  # cloudpickle has one list of the modules that go by value


def pack(value: object) -> bytes:
    """With the registered methods that it names, and the modules that its functions import."""
    methods: dict[str, Any] = {}
    modules: dict[str, ModuleType] = {}
    while True:
        with _lock, ExitStack() as undo:
            packer = _Packer(file := io.BytesIO(), undo)
            try:
                packer.dump((value, methods, modules, _PROCESS))
            except (TypeError, pickle.PicklingError) as error:
                raise FormdaError(
                    f"This cannot go to other processes ({error}). Use n_jobs=1."
                ) from error
        parcel = file.getvalue()
        named = {name for name in registry.registered() if _as_pickled(name) in parcel}
        if named <= methods.keys() and packer.imported.keys() <= modules.keys():
            return parcel
        methods |= {name: registry.find_method(name) for name in named}
        modules |= packer.imported


def unpack(parcel: bytes) -> Any:
    """The value. Another process takes over the methods and modules that came with it."""
    value, methods, modules, process = pickle.loads(parcel)
    if process != _PROCESS:
        registry.adopt(methods)
        sys.modules.update(modules)
    return value


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, undo: ExitStack) -> None:
        super().__init__(file)
        self.undo, self.imported = undo, dict[str, ModuleType]()

    def reducer_override(self, value: Any) -> Any:
        if type(value) in _LOCKS:  # as in a cached_property
            return _LOCKS[type(value)], ()
        if type(value) is WeakKeyDictionary:  # as in a singledispatch
            return WeakKeyDictionary, (dict(value),)
        if isinstance(value, ModuleType):
            self._send_by_value(value.__name__)
        elif isinstance(value, (type, FunctionType, _CACHED)):
            self._send_by_value(value.__module__ or "builtins")
        if isinstance(value, _CACHED) and not is_installed(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, FunctionType) and not is_installed(
            value.__globals__.get("__name__", "__main__")
        ):
            if means := lookup_by_name(value):
                raise pickle.PicklingError(f"{value.__name__} finds code through {means}")
            self.imported |= {k: m for k, m in imported_by(value).items() if m and _is_source(k)}
        return super().reducer_override(value)

    def _send_by_value(self, name: str) -> None:
        if _is_source(name) and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module := sys.modules[name])
            self.undo.callback(cloudpickle.unregister_pickle_by_value, module)


def _is_source(name: str) -> bool:
    """Whether it is an imported module of the user's, written in Python."""
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return name != "__main__" and file.endswith(".py") and not is_installed(name)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _as_pickled(name: str) -> bytes:
    text = name.encode()
    return bytes([len(text)]) + text + pickle.MEMOIZE if len(text) < 256 else text
