"""Data frames in R's .rds and .RData files."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError, import_extra, quote_all
from formda.files.labeled import Variable, labeled_frame
from formda.files.options import Options

R_FILES = (".rds", ".rdata", ".rda")


def read_r(file: Path, options: Options) -> pd.DataFrame:
    """The only data frame in the file, or the one that `sheet` names."""
    rdata = import_extra("rdata", "r", "An R file")
    # rdata warns of each class that it has no constructor for, and drops the columns' labels.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        parsed = rdata.parser.parse_file(file)
        converter = rdata.conversion.SimpleConverter(
            {}, default_encoding=options.encoding or parsed.extra.encoding or "utf-8"
        )

        convert = converter.convert
        attributes = partial(rdata.conversion.convert_attrs, conversion_function=convert)
        frames = {
            name: node
            for name, node in _objects(parsed.object, convert)
            if "data.frame" in attributes(node).get("class", ())
        }
        frame = _choose(frames, options.sheet)
        about = attributes(frame)
        variables = [
            _variable(str(name), convert(node), attributes(node))
            for name, node in zip(about["names"], frame.value, strict=True)
        ]
    data = labeled_frame(variables, options)
    if about["row.names"].dtype.kind == "U":
        data.index = pd.Index(about["row.names"].tolist())
    return data


def _objects(node: Any, convert: Callable[[Any], Any]) -> Iterator[tuple[str, Any]]:
    """The one object of an .rds file, or those of a workspace, which are a linked list."""
    if node.info.type.name != "LIST":
        yield "", node
    while node.info.type.name == "LIST":
        yield str(convert(node.tag)), node.value[0]
        node = node.value[1]


def _choose(frames: dict[str, Any], name: str | int | None) -> Any:
    if not frames:
        raise FormdaError("it holds no data frame. In R, save as.data.frame() of the object.")
    if name is None and len(frames) == 1:
        return next(iter(frames.values()))
    if name not in frames:
        raise FormdaError(f"it holds the data frames {quote_all(frames)}. Choose one with sheet=.")
    return frames[str(name)]


def _variable(name: str, vector: Any, about: Any) -> Variable:
    if isinstance(vector, list | dict) or np.size(vector) != len(vector):
        raise FormdaError(f"its column {name!r} is a list or a matrix. In R, make it plain.")
    values = _series(vector)
    classes, labels = about.get("class", ()), about.get("labels")
    if "factor" in classes:
        # A factor may have NA as a level, which pandas does not allow.
        levels = _series(about["levels"])
        codes = levels.reindex(values - 1).to_numpy()
        values = pd.Series(pd.Categorical(codes, levels.dropna(), ordered="ordered" in classes))
    elif "Date" in classes or "POSIXct" in classes:
        values = pd.to_datetime(values, unit="D" if "Date" in classes else "s")
    elif "integer64" in classes:  # kept in the bits of a double, with the least as NA
        whole = pd.Series(values.to_numpy().view(np.int64))
        values = whole.mask(whole == np.iinfo(np.int64).min)
    # haven keeps SPSS's user-missing codes in the data.
    if "na_values" in about:
        values = values.mask(values.isin(about["na_values"]))
    if "na_range" in about:
        values = values.mask(values.between(*about["na_range"]))
    meanings = {}
    if hasattr(labels, "coords"):  # a named vector
        texts = labels.coords[labels.dims[0]].values.tolist()
        meanings = dict(zip(labels.values.tolist(), texts, strict=True))
    label = about.get("label")
    return Variable(name, values, None if label is None else str(np.asarray(label)[0]), meanings)


def _series(vector: Any) -> pd.Series[Any]:
    """An R vector, whose NA is a mask, a None or a NaN."""
    if np.ma.is_masked(vector) and vector.dtype == bool:
        return pd.Series(vector.tolist(), dtype="boolean")
    if np.ma.is_masked(vector):
        return pd.Series(vector.tolist())
    plain = np.asarray(vector).ravel()
    return pd.Series(
        plain.tolist() if plain.dtype.kind in "UOi" else plain.astype(plain.dtype.type)
    )
