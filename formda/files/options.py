"""What the user says about a file, and what the reader has to say back."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from formda.checks import check_choice, check_count, check_flag
from formda.errors import FormdaError, printed, suggestion
from formda.files.page import Lines


@dataclass
class Options:
    """The options of `read`, checked, and the notes that it will give as warnings."""

    sheet: str | int | None = None
    sep: str | None = None
    decimal: str | None = None
    header: int | None = None
    skip: Any = None
    missing: Any = None
    encoding: str | None = None
    labels: Any = None
    notes: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.sep = "\t" if self.sep in ("\\t", "tab") else self.sep
        if self.sep is not None and (not isinstance(self.sep, str) or len(self.sep) != 1):
            raise FormdaError(f"sep must be one character, not {reprlib.repr(self.sep)}.")
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        if self.header is not None:
            check_count("header", self.header, 0)
        if self.skip is not None and not isinstance(self.skip, range):
            self.skip = {check_count("skip", line) for line in _listed(self.skip)}
        if self.labels is None:
            self.labels = True
        elif isinstance(self.labels, str) or pd.api.types.is_list_like(self.labels):
            self.labels = _listed(self.labels)
        else:
            self.labels = check_flag("labels", self.labels)

    def kept(self, lines: Lines) -> Lines:
        """Those of some lines that the user did not ask to leave out."""
        return lines[[n not in self.skip for n in lines.index.tolist()]] if self.skip else lines

    @property
    def by_column(self) -> bool:
        """Whether `missing` is given column by column."""
        return isinstance(self.missing, Mapping)

    def codes(self, column: str) -> frozenset[str] | None:
        """The marks for missing that the user gave for a column, or None if nothing was said."""
        given = self.missing.get(column) if self.by_column else self.missing
        return None if given is None else frozenset(map(printed, _listed(given)))

    def check_columns(self, columns: pd.Index) -> None:
        """Refuse an option that names a column which the file does not have."""
        listed = self.labels if isinstance(self.labels, list) else ()
        for name in (*(self.missing if self.by_column else ()), *listed):
            if name not in columns:
                raise FormdaError(f"it has no column {name!r}. {suggestion(name, columns)}")


def _listed(given: Any) -> list[Any]:
    return list(given) if pd.api.types.is_list_like(given) else [given]


def doubt(column: str, values: Iterable[Any], problem: str) -> dict[str, Any]:
    """Values that may mean missing. A fit that uses them is refused with this message."""
    values = list(values)
    return {
        "values": values,
        "message": f"{problem} Read the file with missing={ {column: values}!r} to leave such "
        f"cells out, or with missing={ {column: []}!r} to keep them.",
    }


def described(data: pd.DataFrame, **attrs: Any) -> pd.DataFrame:
    """The frame, with those of its labels, weights and doubts that are not empty."""
    data.attrs = {key: value for key, value in attrs.items() if value}
    return data
