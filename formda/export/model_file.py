"""The model file: a heading that people can read, the model, and a checksum of both."""

import hashlib
import importlib.metadata
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from formda.errors import FormdaError, Unavailable, attempt, printed, quote_all, warn
from formda.export.own_functions import Functions, check_probes, given_functions, probes
from formda.export.reader import Reader
from formda.export.writer import NotPlainError, Writer
from formda.model.fitted_model import FittedModel
from formda.registry import names

FORMAT, VERSION = "formda model", 1
MAX_BYTES = 2**30
WIDTH = 100
# The mean of one row is the row; with the scatter, the mean of two gives both.
MIN_GROUP = 3


def as_json(fitted: FittedModel) -> str:
    """The text of the file. A warning says if it has to hold training rows."""
    light = attempt(fitted.without_data)
    fitted, writer = fitted if isinstance(light, Unavailable) else light, Writer()
    try:
        model = writer.write(replace(fitted, performance={}))
    except NotPlainError as error:
        raise FormdaError(
            f"This {fitted.spec.method.name} cannot be saved: {error}. A model file takes arrays, "
            "numbers and text, in classes defined at the top of the method's own modules."
        ) from None
    warnings = _row_warnings(fitted, light, writer.shapes)
    content = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"formda {importlib.metadata.version('formda')}",
        "method": fitted.spec.method.name,
        "formula": fitted.blueprint.formula.text,
        "groups": [] if fitted.rule is None else list(map(printed, fitted.response.groups)),
        "holds_training_rows": bool(warnings),
        "performance": writer.write(fitted.performance),
        "functions": list(writer.functions),
        "function_values": writer.write(probes(fitted)),
        "model": model,
    }
    text = _laid_out(content | {"sha256": _checksum(content)}) + "\n"
    if len(text.encode()) > MAX_BYTES:
        raise FormdaError("The model file would be over the limit of 1 GiB.")
    warn(warnings)
    return text


def _row_warnings(
    fitted: FittedModel, light: FittedModel | Unavailable, shapes: set[tuple[int, ...]]
) -> list[str]:
    lead = "The model file holds training rows, so guard it as you do the data."
    if isinstance(light, Unavailable):
        return [f"{lead} {light.reason}"]
    if how := getattr(fitted.parameters, "discloses", ""):
        return [f"{lead} {how}"]
    used, p = fitted.case_counts.used, len(fitted.encoder.columns)
    n = used.total()
    if shapes & {(n, p), (p, n)} and n != p:  # a plugin that lacks without_data()
        return [f"{lead} The model has an array of the size of the data."]
    if fitted.rule and (few := [g for g in fitted.response.groups if 0 < used[g] < MIN_GROUP]):
        return [
            f"{lead} The statistics of so small a group as {quote_all(few)} may give them away."
        ]
    return []


def read_model(path: str | os.PathLike[str], functions: Functions) -> FittedModel:
    """The model in a file. Any failure becomes one clear line."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise FormdaError(f"There is no file {str(path)!r}.")
    try:
        return _model(_content(file), functions)
    except FormdaError as error:
        raise FormdaError(f"Cannot load {file.name!r}: {error}") from error
    except OSError as error:
        raise FormdaError(f"Cannot load {file.name!r}: {error.strerror}.") from error
    except Exception as error:  # any part of a damaged file may fail in its own way
        raise FormdaError(f"Cannot load {file.name!r}: it is damaged.") from error


def _content(file: Path) -> dict[str, Any]:
    if file.stat().st_size > MAX_BYTES:
        raise FormdaError("it is over the limit of 1 GiB for a model file.")
    data = file.read_bytes()
    foreign = FormdaError("it is not a model file that formda saved.")
    try:
        content = json.loads(data)
    except ValueError:
        ours = FORMAT.encode() in data[:WIDTH] or not data
        raise FormdaError("it is cut short or damaged.") if ours else foreign from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise foreign
    if content["version"] > VERSION:
        raise FormdaError(
            f"it has version {content['version']} of the format, and this formda reads up to "
            f"version {VERSION}. Upgrade formda."
        )
    if content.pop("sha256", None) != _checksum(content):
        raise FormdaError("it has been edited or damaged since it was saved.")
    return content


def _model(content: dict[str, Any], functions: Functions) -> FittedModel:
    if content["method"] not in names():
        raise FormdaError(
            f"it needs the method {content['method']!r}. Install that plugin, or register it."
        )
    reader = Reader(given_functions(functions, content["functions"]))
    if not isinstance(fitted := reader.read(content["model"]), FittedModel):
        raise FormdaError("it holds no model.")
    check_probes(fitted, reader.read(content["function_values"]))
    return replace(fitted, performance=reader.read(content["performance"]))


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, so that line ends and indentation may change."""
    return hashlib.sha256(json.dumps(content, separators=(",", ":")).encode()).hexdigest()


def _laid_out(value: Any, indent: str = "") -> str:
    """JSON with each row of numbers, and whatever else is short, on one line."""
    inner = indent + " "
    if isinstance(value, dict):
        parts = [f"{_laid_out(key)}: {_laid_out(part, inner)}" for key, part in value.items()]
    elif isinstance(value, list) and value and isinstance(value[0], dict | list):
        parts = [_laid_out(part, inner) for part in value]
    else:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    if sum(map(len, parts)) < WIDTH:
        return opening + ", ".join(parts) + closing
    return f"{opening}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{closing}"
