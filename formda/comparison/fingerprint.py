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
import importlib
import importlib.util
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.model.method import Method
from formda.registry import find_method, own_packages, registered

_INSTALLED = {"site-packages", "dist-packages"}
_PLAIN = {type(None), type(...), bool, int, float, complex, str, bytes, range}
_LOAD = r"LOAD_(?:GLOBAL|DEREF) (\w+);"
# In bytecode: ``name.append``, ``name += x`` and ``name[key] += x``.
_APPENDS = re.compile(_LOAD + r"LOAD_(?:METHOD|ATTR) (?:append|extend|add);")
_INCREMENTS = re.compile(_LOAD + r"LOAD_\w+ [^;]*;BINARY_OP \+=;STORE_\w+ \1;")
_TALLIES = re.compile(_LOAD + r"LOAD_\w+ [^;]*;COPY 2;COPY 2;BINARY_\w+ [^;]*;[^;]*;BINARY_OP \+=;")


class Fingerprint:
    """Of one value. Text in it that is among `method_names` stands for that method as well.

    Attributes
    ----------
    methods : dict
        The methods that it names, as an ensemble does its members.
    obstacle : str
        The kind of thing that could not be read, if there was one; the digest then proves nothing.
    """

    def __init__(self, value: object, method_names: Collection[str] = ()) -> None:
        self.methods: dict[str, Method] = {}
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
            if kind is str and value in self._method_names and value not in self.methods:
                with suppress(FormdaError):
                    self.methods[value] = find_method(value)
                    self._add(self.methods[value])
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
                return [value.fget]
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
        steps = list(_instructions(code))
        read = (step.argval for step in steps if step.opname in {"LOAD_GLOBAL", "LOAD_NAME"})
        known = {name: scope[name] for name in read if name in scope} | known
        logs = _logs(steps, known)
        imports = [self._imported(name, scope) for name in _imports(steps)]
        return code, own, {k: v for k, v in known.items() if k not in logs}, imports

    def _class(self, kind: type) -> Collection[Any]:
        is_public = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
        is_compiled = not kind.__flags__ & 1 << 9  # Py_TPFLAGS_HEAPTYPE
        if (is_public or is_compiled) and self._is_installed(kind.__module__):
            return kind.__module__, kind.__qualname__
        return kind.__qualname__, kind.__bases__, _members(kind)

    def _imported(self, name: str, scope: Mapping[str, Any]) -> ModuleType | str:
        """The module of an import inside a function, which may not have run yet."""
        with suppress(ImportError):
            name = importlib.util.resolve_name(name, scope.get("__package__"))
            if not self._is_installed(name):
                return importlib.import_module(name)
        return name

    def _is_installed(self, module: str) -> bool:
        """If it is, its package goes into the digest."""
        package = module.partition(".")[0]
        if package in sys.stdlib_module_names:
            return True
        folders = {part for path in _locations(package) for part in path.parts}
        is_installed = package in own_packages() or bool(folders & _INSTALLED)
        if is_installed:
            self._packages.add(package)
        return is_installed


def registered_in(specs: object) -> dict[str, Method]:
    """The methods that some specs name and that a worker would not know, for `registry.adopt`."""
    return Fingerprint(specs, names).methods if (names := registered()) else {}


def _members(owner: type | ModuleType) -> dict[str, Any]:
    """Without Python's own bookkeeping."""
    return {
        name: value
        for name, value in vars(owner).items()
        if isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
    }


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _imports(steps: list[dis.Instruction]) -> Iterator[str]:
    """The modules that the code imports, and the names that may be submodules of them."""
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield (module := "." * level.argval + step.argval)
            if not step.argval:
                yield from (module + name for name in names.argval)
            else:
                yield from (f"{module}.{name}" for name in names.argval or ())
                yield from [] if names.argval else [module.partition(".")[0]]


def _logs(steps: list[dis.Instruction], known: Mapping[str, Any]) -> set[str]:
    """What a function itself appends to or counts up is a record of its calls, and no setting."""
    text = "".join(
        f"{s.opname} {s.argrepr if s.opname == 'BINARY_OP' else _word(s.argval)};" for s in steps
    )
    loads, tallies = re.findall(_LOAD, text), _TALLIES.findall(text)
    return {
        *(name for name in _APPENDS.findall(text) if isinstance(known.get(name), list | set)),
        *_INCREMENTS.findall(text),
        *(name for name in tallies if tallies.count(name) == loads.count(name)),
    }


def _word(argument: object) -> object:
    return argument if isinstance(argument, int) or str(argument).isidentifier() else ""


@cache
def _locations(package: str) -> list[Path]:
    try:
        spec = None if package == "__main__" else importlib.util.find_spec(package)
    except ValueError:  # a module that was made in memory
        return []
    if spec is None:
        return []
    return [
        Path(place) for place in spec.submodule_search_locations or [spec.origin or ""] if place
    ]


@cache
def _sources(package: str) -> str:
    digest = hashlib.sha256()
    for place in _locations(package):
        for path in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
            digest.update(path.read_bytes())
    return digest.hexdigest()
