"""A fitted model from the values of a model file. No constructor or other code of it is run."""

from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from formda.design.variables import Variable
from formda.design.vetting import foreign_part
from formda.errors import FormdaError
from formda.export.record_types import class_of
from formda.export.values import KINDS
from formda.export.writer import COLLECTIONS, MAPPINGS
from formda.model.method import Spec
from formda.numerics.arrays import Array
from formda.registry import find_method


class Reader:
    """Undoes what a `Writer` did, given the user's functions by name."""

    def __init__(self, functions: Mapping[str, Any]) -> None:
        self._functions = functions
        self._class_of = cache(class_of)

    def read(self, value: Any) -> Any:
        """What a value of the file stands for."""
        if isinstance(value, list):
            return tuple(map(self.read, value))
        if not isinstance(value, dict):
            return value
        if (tag := value.get("@")) == "array":
            return _array(value)
        parts = {key: self.read(part) for key, part in value.items() if key != "@"}
        return parts if tag is None else self._tagged(tag, parts)

    def _tagged(self, tag: str, parts: dict[str, Any]) -> Any:
        if tag in KINDS:
            return KINDS[tag].make(*parts["parts"])
        if tag in COLLECTIONS:
            return COLLECTIONS[tag](parts["items"])
        if tag in MAPPINGS:
            return MAPPINGS[tag](dict(parts["items"]))
        if tag == "index":
            dtype = parts["dtype"] and np.dtype(parts["dtype"])
            return pd.Index([*parts["values"]], dtype, name=parts["name"], tupleize_cols=False)
        if tag == "function":
            return self._functions[parts["name"]]
        if tag == "spec":
            return Spec.of(find_method(parts["method"]), **parts["options"])
        return self._record(tag, parts)

    def _record(self, tag: str, parts: dict[str, Any]) -> Any:
        kind: Any = self._class_of(tag)
        if kind is None:
            raise FormdaError(f"it holds a {tag!r}, which nothing that is installed defines.")
        if issubclass(kind, tuple):
            return kind._make((kind._field_defaults | parts)[name] for name in kind._fields)
        record = object.__new__(kind)
        for name, part in (_defaults(kind, parts) | parts).items():
            object.__setattr__(record, name, part)
        code = record.code if isinstance(record, Variable) else None
        if code is not None and (not isinstance(code, str) or foreign_part(code)):
            raise FormdaError("its formula has an expression that is not allowed in a file.")
        return record


def _array(value: dict[str, Any]) -> Array:
    dtype = np.dtype(value["dtype"])
    if dtype.kind not in "biuf" and dtype != np.dtype(str):
        raise ValueError(f"an array of {dtype}")
    return np.array(value["values"], dtype).reshape(value["shape"])


def _defaults(kind: type, parts: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that a dataclass has gained since the file was written."""
    defaults = {}
    for field in fields(kind) if is_dataclass(kind) else ():
        if field.default_factory is not MISSING:
            defaults[field.name] = field.default_factory()
        elif field.default is not MISSING:
            defaults[field.name] = field.default
        elif field.name not in parts:
            raise FormdaError(
                f"its {kind.__name__} has no {field.name!r}, so the method has changed since. "
                "Install the version that wrote the file."
            )
    return defaults
