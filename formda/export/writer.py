"""A fitted model as the values that JSON has. "@" says what else an object stands for."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.variables import Variable
from formda.design.vetting import foreign_part
from formda.errors import FormdaError
from formda.export.record_types import name_of
from formda.export.values import KINDS, is_json
from formda.model.choice import Search
from formda.model.method import Method, Spec
from formda.numerics.arrays import Array

MAX_NUMBERS = 40_000_000
COLLECTIONS: dict[str, Any] = {"list": list, "set": set, "frozenset": frozenset}
MAPPINGS: dict[str, Any] = {"counter": Counter, "dict": dict}


class NotPlainError(FormdaError):
    """Something that only Python can hold."""


class _Options(dict[str, Any]):
    """A mapping whose values may be anything that a user passes."""


class Writer:
    """Writes one model. It gathers the user's functions, which are saved by their names alone."""

    def __init__(self) -> None:
        self.functions: dict[str, Any] = {}
        self.shapes: set[tuple[int, ...]] = set()
        self._methods: list[Method] = []
        self._numbers = 0
        self._option = ""  # the one that is being written

    def write(self, value: Any) -> Any:
        """The value as objects, lists, text and finite numbers. A bare list is a tuple."""
        value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
        if is_json(value):
            return value
        if type(value) is tuple:
            return list(map(self.write, value))
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, pd.Index):
            return self._index(value)
        if isinstance(value, _Options):
            return self._options(value)
        if isinstance(value, Mapping):
            return self._mapping(value)
        if type(value) in COLLECTIONS.values():
            items = value if isinstance(value, list) else sorted(value, key=repr)
            return {"@": type(value).__name__, "items": self.write(tuple(items))}
        for tag, kind in KINDS.items():
            if isinstance(value, kind.type):
                return {"@": tag, "parts": self.write(kind.parts(value))}
        for name, function in self.functions.items():
            if value is function:
                return {"@": "function", "name": name}
        if isinstance(value, Spec):
            self._methods.insert(0, value.method)
            return {
                "@": "spec",
                "method": value.method.name,
                "options": self._options(value.options),
            }
        return self._record(value)

    def _array(self, array: Array) -> dict[str, Any]:
        self.shapes.add(array.shape)
        self._numbers += array.size
        if self._numbers > MAX_NUMBERS:
            raise FormdaError(
                f"The model has more numbers than a model file may hold, {MAX_NUMBERS:,}. Fit it "
                "to fewer rows or predictors."
            )
        if array.dtype.kind not in "biufU":
            raise NotPlainError(f"it holds an array of type {array.dtype}")
        values = array
        if array.dtype.kind == "f" and not (finite := np.isfinite(array)).all():
            values = array.astype(object)
            values[~finite] = list(map(str, array[~finite]))
        dtype = "str" if array.dtype.kind == "U" else array.dtype.name
        return {"@": "array", "dtype": dtype, "shape": [*array.shape], "values": values.tolist()}

    def _index(self, index: pd.Index) -> dict[str, Any]:
        """Only NumPy's types of number are kept; pandas infers the others again."""
        kept = isinstance(index.dtype, np.dtype) and index.dtype.kind in "biufO"
        parts = {"dtype": index.dtype.name if kept else None, "name": index.name}
        return {"@": "index", **self.write(parts | {"values": tuple(index.tolist())})}

    def _mapping(self, mapping: Mapping[Any, Any]) -> dict[str, Any]:
        counts = isinstance(mapping, Counter)
        if not counts and all(isinstance(key, str) and key != "@" for key in mapping):
            return {key: self.write(value) for key, value in mapping.items()}
        return {"@": "counter" if counts else "dict", "items": self.write(tuple(mapping.items()))}

    def _options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        written = {}
        for name, value in options.items():
            self._option = name
            written[name] = self.write(value)
        self._option = ""
        return written

    def _foreign(self, value: Any) -> dict[str, Any]:
        """In an option, a function is noted, and anything else has done its work and is omitted."""
        kind = type(value)
        if self._option and callable(value):
            name = getattr(value, "__name__", "")
            self._note_functions({name if name.isidentifier() else self._option: value})
            return dict(self.write(value))
        if not self._option:
            raise NotPlainError(f"it holds a {kind.__name__} from {kind.__module__}")
        return {"@": "omitted", "type": kind.__name__}

    def _record(self, record: Any) -> dict[str, Any]:
        if (name := name_of(type(record), self._methods)) is None:
            return self._foreign(record)
        if isinstance(record, Search):  # which repeats the values of options
            record = replace(record, candidates=tuple(map(_Options, record.candidates)))
        if isinstance(record, Blueprint) and not record.has_contrasts:
            record = replace(record, plans={})  # which are made again when they are needed
        if isinstance(record, Variable):
            self._note_functions(record.scope)
            if part := record.code and foreign_part(record.code):
                raise FormdaError(
                    f"A model file cannot hold {record.name}, since the formula language has no "
                    f"{part}. Compute it as a column, or in a function of your own."
                )
        return {"@": name, **{key: self.write(part) for key, part in _attributes(record).items()}}

    def _note_functions(self, named: Mapping[str, Any]) -> None:
        for name, value in named.items():
            if callable(value) and self.functions.setdefault(name, value) is not value:
                raise FormdaError(f"The model calls two different functions {name!r}.")


def _attributes(record: Any) -> dict[str, Any]:
    kind = type(record)
    if isinstance(record, tuple):
        return dict(zip(kind._fields, record, strict=True))
    names = [field.name for field in fields(record)] if is_dataclass(record) else []
    names += [*getattr(kind, "__slots__", ()), *getattr(record, "__dict__", ())]
    own = (name for name in names if not isinstance(getattr(kind, name, None), cached_property))
    return {name: getattr(record, name) for name in own}
