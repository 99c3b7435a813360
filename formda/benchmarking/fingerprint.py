"""A digest of all that a value holds and all the code that it reaches.

A pickle names a function and leaves out its body, so it would not change when a plugin is edited.
Here users' own functions, classes and modules are followed as they are in memory. An installed
package counts by its source files.
"""

from __future__ import annotations

import copyreg
import dataclasses
import dis
import hashlib
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.registry import find_method
from formda.validation.own_code import (
    imported_by,
    instructions,
    is_installed,
    loads_outer_name,
    locations,
    lookup_by_name,
)

_ADDERS = ("append", "extend", "add")
_PLAIN = {type(None), type(...), bool, int, float, complex, str, bytes, range}


class Fingerprint:
    """Of one value. Text in it that is among `method_names` stands for that method as well.

    Attributes
    ----------
    obstacle : str
        The kind of thing that could not be read, if there was one; the digest then proves nothing.
    """

    def __init__(self, value: object, method_names: Collection[str] = ()) -> None:
        self.obstacle = ""
        self._hash, self._method_names = hashlib.sha256(), set(method_names)
        self._packages: set[str] = set()
        self._seen: dict[int, tuple[int, object]] = {}  # kept alive, so that no id is used again
        try:
            self._add(value)
        except RecursionError:
            self.obstacle = "deeply nested object"

    @cached_property
    def digest(self) -> str:
        """The same in every process, for as long as nothing in the value changes."""
        sources = "".join(map(_sources, sorted(self._packages)))
        return hashlib.sha256(self._hash.digest() + sources.encode()).hexdigest()

    def _add(self, value: Any) -> None:
        kind = type(value)
        if kind in _PLAIN:
            self._hash.update(f"{value!a};".encode())
            if kind is str and value in self._method_names:
                with suppress(FormdaError):
                    self._add(find_method(value))
        elif kind is np.ndarray and not value.dtype.hasobject:
            self._add((str(value.dtype), value.shape))
            self._hash.update(value.tobytes())
        elif kind in {tuple, set, frozenset}:
            self._add_all(kind, value if kind is tuple else sorted(value, key=repr))
        elif id(value) in self._seen:
            self._hash.update(f"@{self._seen[id(value)][0]};".encode())
        else:
            self._seen[id(value)] = len(self._seen), value
            self._add_all(kind, self._parts(value))

    def _add_all(self, kind: type, parts: Collection[Any]) -> None:
        self._hash.update(f"{kind.__name__}({len(parts)})".encode())
        for part in parts:
            self._add(part)

    def _parts(self, value: Any) -> Collection[Any]:
        """What a value is made of."""
        match value:
            case list() if type(value) is list:
                return value
            case Mapping() if type(value).__module__ == "builtins":
                return list(value.items())
            case pd.DataFrame():
                return [value.columns, value.index, *(column for _, column in value.items())]
            case pd.Series():
                return value.name, value.index, value.dtype, value.to_numpy()
            case pd.Index():
                return list(value.names), value.dtype, value.to_numpy()
            case pd.CategoricalDtype():
                return value.categories, value.ordered
            case np.dtype() | pd.api.extensions.ExtensionDtype():
                return [str(value)]
            case CodeType():
                names = value.co_names, value.co_varnames, value.co_freevars, value.co_argcount
                return value.co_code, value.co_exceptiontable, value.co_consts, names
            case FunctionType():
                return self._function(value)
            case type():
                return self._class(value)
            case ModuleType():
                return [value.__name__, self._is_installed(value.__name__) or _members(value)]
            case property():
                return value.fget, value.fset, value.fdel
            case cached_property():
                return [value.func]
            case staticmethod() | classmethod():
                return [value.__func__]
        return self._instance(value)

    def _instance(self, value: Any) -> Collection[Any]:
        kind = type(value)
        if dataclasses.is_dataclass(value) and hasattr(value, "__dict__"):
            derived = {k for k in vars(value) if type(getattr(kind, k, 0)) is cached_property}
            return kind, {k: v for k, v in vars(value).items() if k not in derived}
        try:
            reduce = copyreg.dispatch_table.get(kind)
            recipe: Any = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:  # a lock, an open file, a connection
            self.obstacle = kind.__name__
            return ()
        if isinstance(recipe, str):  # a compiled function, or a wrapper such as functools.cache
            module = getattr(value, "__module__", None) or "builtins"
            if not (hasattr(value, "__wrapped__") or self._is_installed(module)):
                self.obstacle = f"compiled function, {recipe}"
            return recipe, module, getattr(value, "__wrapped__", None)
        return [kind, *(list(part) if isinstance(part, Iterator) else part for part in recipe)]

    def _function(self, function: FunctionType) -> Collection[Any]:
        code, scope, known = function.__code__, function.__globals__, {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # an empty cell
                known[name] = cell.cell_contents
        own = function.__defaults__, function.__kwdefaults__, vars(function)
        if self._is_installed(module := scope.get("__name__", "__main__")):
            return module, code.co_qualname, code.co_firstlineno, own, known
        if means := lookup_by_name(function):
            self.obstacle = f"code, which it finds through {means},"
        imports = [(k, self._is_installed(k) or m) for k, m in imported_by(function).items()]
        return code, own, _names_read(instructions(code), scope | known), imports

    def _class(self, kind: type) -> Collection[Any]:
        is_public = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
        is_compiled = not kind.__flags__ & 1 << 9  # Py_TPFLAGS_HEAPTYPE
        if (is_public or is_compiled) and self._is_installed(kind.__module__):
            return kind.__module__, kind.__qualname__
        return kind.__qualname__, kind.__bases__, _members(kind)

    def _is_installed(self, module: str) -> bool:
        """If it is, its package goes into the digest."""
        package = module.partition(".")[0]
        if (found := is_installed(package)) and package not in sys.stdlib_module_names:
            self._packages.add(package)
        return found


def _members(owner: type | ModuleType) -> dict[str, Any]:
    """Without Python's own bookkeeping."""
    return {
        name: value
        for name, value in vars(owner).items()
        if isinstance(value, FunctionType | staticmethod | classmethod | property)
        or not name.startswith(("__", "_abc_"))
    }


def _names_read(steps: list[dis.Instruction], known: Mapping[str, Any]) -> dict[str, Any]:
    """The values that the code reads. One that it only adds to is a record, and no setting."""
    loads = [
        (i, s.argval) for i, s in enumerate(steps) if loads_outer_name(s) and s.argval in known
    ]
    return {k: known[k] for i, k in loads if not _adds_to(k, known[k], steps[i + 1 : i + 4])}


def _adds_to(name: str, value: object, following: list[dis.Instruction]) -> bool:
    """Where a version of Python compiles these otherwise, the value counts, which is safe."""
    match [(step.opname.partition("_")[0], step.argrepr or step.arg) for step in following]:
        case [("LOAD", _), ("BINARY", "+="), ("STORE", target)]:
            return target == name
        case [("LOAD", _), ("COPY", 2), ("COPY", 2)]:  # name[key] += x
            return type(value) in {list, dict, Counter}
    use = following[0]
    is_adding = use.opname in {"LOAD_ATTR", "LOAD_METHOD"} and use.argval in _ADDERS
    return is_adding and type(value) in {list, set}


@cache
def _sources(package: str) -> str:
    digest = hashlib.sha256()
    for place in locations(package):
        for path in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
            digest.update(path.read_bytes())
    return digest.hexdigest()
