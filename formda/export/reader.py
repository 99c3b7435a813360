"""A fitted model from the values of a model file. No constructor is called."""

from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from formda.design.variables import Variable
from formda.design.vetting import foreign_part
from formda.errors import FormdaError, quote_all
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
        if tag == "omitted":
            return f"<{parts['type']}>"
        if tag == "spec":
            return Spec.of(find_method(parts["method"]), **parts["options"])
        return self._record(tag, parts)

    def _record(self, tag: str, parts: dict[str, Any]) -> Any:
        kind: Any = self._class_of(tag)
        if kind is None:
            raise FormdaError(f"it holds a {tag!r}, which nothing that is installed defines.")
        parts = _with_defaults(kind, parts)
        if issubclass(kind, tuple):
            return tuple.__new__(kind, [parts[name] for name in kind._fields])
        record = object.__new__(kind)
        for name, part in parts.items():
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


def _with_defaults(kind: Any, parts: dict[str, Any]) -> dict[str, Any]:
    """With the fields that a class has gained since. Any other change is refused."""
    declared, defaults = (
        set(getattr(kind, "_fields", ())),
        dict(getattr(kind, "_field_defaults", {})),
    )
    for field in fields(kind) if is_dataclass(kind) else ():
        declared.add(field.name)
        if field.default_factory is not MISSING:
            defaults[field.name] = field.default_factory()
        elif field.default is not MISSING:
            defaults[field.name] = field.default
    others = parts.keys() - declared
    if not declared or hasattr(kind, "__post_init__"):  # its code may set any attribute
        others = {name for name in others if _is_code(getattr(kind, name, None))}
    if odd := sorted(others | (declared - parts.keys() - defaults.keys())):
        raise FormdaError(
            f"its {kind.__name__} differs in {quote_all(odd)} from the one that is installed. "
            "Install the version that wrote the file."
        )
    return defaults | parts


def _is_code(member: Any) -> bool:
    return callable(member) or isinstance(member, property)
