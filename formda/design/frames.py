"""The user's table, whatever its library, and its columns as numbers or factors."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Number
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from formda.errors import (
    ColumnError,
    FormdaError,
    join_reasons,
    plural,
    printed,
    quote_all,
    suggestion,
)
from formda.numerics.arrays import Array

T = TypeVar("T")

# Squares of larger numbers overflow when summed.
LARGEST = 1e140


@dataclass(frozen=True, eq=False)
class Factor:
    """Categories as positions in `levels`; −1 is missing."""

    codes: Array
    levels: pd.Index
    declared: bool = False  # by a categorical dtype or factor(), so it is no misread number
    ordered: bool = False
    contrast: Any = None
    categories: pd.Index | None = None  # the declared levels, if unused ones have been removed
    reference: Any = None  # the level that relevel() puts first
    numbers: Mapping[Any, float] = field(default_factory=dict)  # the code of each label

    @property
    def all_levels(self) -> pd.Index:
        """The levels with those that were declared but not used, which fix their order."""
        return self.levels if self.categories is None else self.categories

    def used_in(self, rows: Array | slice) -> Factor:
        """Without the levels that these rows lack, which become missing elsewhere."""
        seen = np.zeros(len(self.levels) + 1, dtype=bool)
        seen[self.codes[rows]] = True
        if seen[:-1].all():
            return self
        categories = self.all_levels if self.declared else None
        return replace(self.on(self.levels[seen[:-1]]), categories=categories)

    def on(self, levels: pd.Index) -> Factor:
        """Recoded to other levels; a value that is not among them becomes missing."""
        position = {composed(level): i for i, level in enumerate(levels)}
        # A file in which the levels "1" and "2a" happen to be all "1" gives the number 1.
        lookup = [
            position.get(composed(x), position.get(printed(x), -1)) for x in self.levels.tolist()
        ]
        codes = np.array([*lookup, -1], dtype=_code_type(len(levels)))[self.codes]
        return replace(self, codes=codes, levels=levels)

    def renamed(self, names: list[Any]) -> Factor:
        """With a new name for each level. Levels of one name merge, and None is missing."""
        lookup, levels = pd.Index(names, dtype=object, tupleize_cols=False).factorize()
        codes = np.append(lookup, -1).astype(_code_type(len(levels)))[self.codes]
        return replace(self, codes=codes, levels=pd.Index(levels).infer_objects(), categories=None)

    def reference_first(self) -> Factor:
        """With the reference as the first level, if it is among them."""
        if self.reference is None:
            return self
        others = [printed(level) != printed(self.reference) for level in self.levels]
        return self.on(self.levels[np.argsort(others, kind="stable")])

    def without_rows(self) -> Factor:
        """The levels alone."""
        return replace(self, codes=self.codes[:0].copy())

    def codes_of(self, new: Factor, name: str, case_names: pd.Index) -> Array:
        """New rows as positions in these levels; an unseen level is refused."""
        codes = new.on(self.levels).codes
        if (unseen := (codes < 0) & (new.codes >= 0)).any():
            raise FormdaError(
                f"{name!r} has {quote_all(new.levels[np.unique(new.codes[unseen])])} (first in row "
                f"{quote_all(case_names[unseen][:1])}), which the fit never saw. It knows "
                f"{quote_all(self.levels, 10)}. Recode those rows or leave them out."
            )
        return codes


Values = Array | Factor


def without_rows(values: Values) -> Values:
    """What kind of variable has these values: their shape, or their levels."""
    return values.without_rows() if isinstance(values, Factor) else np.zeros((0, *values.shape[1:]))


def as_pandas(data: Any) -> pd.DataFrame:
    """A pandas or Polars frame, an Arrow table, a dict of columns or one row, as pandas."""
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return pd.DataFrame([data.to_dict()], index=[data.name or 0])
    if isinstance(data, Mapping):
        one_row = all(map(pd.api.types.is_scalar, data.values()))
        try:
            return pd.DataFrame([data] if one_row else dict(data))
        except ValueError as error:
            raise FormdaError(f"The dict does not make a table: {error}.") from error
    if isinstance(data, Iterator) or hasattr(type(data), "__dask_graph__"):
        raise FormdaError(
            "This needs all the rows at once. Only a discriminant analysis and assess() take "
            "data in chunks."
        )
    if type(data).__name__ == "RecordBatch":
        data = pa.table(data)
    import narwhals as nw

    native = nw.from_native(data, pass_through=True)
    if isinstance(native, nw.LazyFrame) and native.implementation.is_polars():
        native = native.collect()
    if not isinstance(native, nw.DataFrame):
        raise FormdaError(
            "The data must be a pandas or Polars frame, an Arrow table or a dict of columns, "
            f"not {type(data).__name__}. Read a file with formda.read(path)."
        )
    if native.implementation.is_polars():
        # Unlike an Enum, a Polars Categorical has no order of its own.
        native = native.with_columns(nw.selectors.categorical().cast(nw.String))
    try:
        frame: pd.DataFrame = native.to_arrow().to_pandas(integer_object_nulls=True)
    except (TypeError, ValueError) as error:
        raise FormdaError(f"A column has a type that pandas lacks: {error}.") from error
    return frame


class Frame:
    """The columns that an analysis uses. Copy-on-write shields them from later edits."""

    def __init__(self, data: pd.DataFrame, names: Iterable[str], id: str | None = None) -> None:
        self.id, attrs = id, data.attrs
        data = without_attrs(data)
        labels = data.columns.tolist()
        label_of = dict(zip(map(str, labels), labels, strict=True))
        repeats = Counter(map(str, labels)) if len(label_of) < len(labels) else Counter()
        self.index = data.index
        self.series: dict[str, pd.Series[Any]] = {}
        self._values: dict[str, Values] = {}
        self._suspect: set[str] = set()  # the numeric columns that may have gaps or infinities
        used = dict.fromkeys(names)
        # pandas gives all its columns faster than it looks each one up.
        columns: Any = dict(data.items()) if 2 * len(used) > len(labels) else data
        for name in used if id is None else [*used, id]:
            if name not in label_of:
                raise no_column(name, label_of)
            if repeats[name] > 1:
                reason = f"The data has {repeats[name]} columns named {name!r}. Rename one."
                raise ColumnError(reason, {name: reason})
            self.series[name] = columns[label_of[name]]
        self.variable_labels: dict[str, str] = self.own(attrs.get("variable_labels"))
        self.value_labels: dict[str, Mapping[Any, Any]] = self.own(attrs.get("value_labels"))
        self._doubts: dict[str, Any] = self.own(attrs.get("doubts"))
        self.refuse_doubts(used)

    def refuse_doubts(self, names: Iterable[str], as_numbers: bool = False) -> None:
        """Refuse columns that hold values that may mean missing; some, only if taken as numbers."""
        doubts = {
            name: doubt["message"]
            for name in names
            if (doubt := self._doubts.get(name))
            and doubt.get("as_numbers", False) == as_numbers
            and self.series[name].isin(doubt["values"]).any()
        }
        if doubts:
            raise ColumnError(join_reasons(doubts), doubts)

    def own(self, by_column: Mapping[Any, T] | None) -> dict[str, T]:
        """The entries that are about this frame's columns."""
        return {str(k): v for k, v in (by_column or {}).items() if str(k) in self.series}

    @cached_property
    def case_names(self) -> pd.Index:
        """What to call each row in a table or message: its `id`, label or number from 1."""
        names = name_cases(self.index)
        if self.id is None:
            return names
        ids = self.series[self.id]
        if ids.dtype.kind == "f":  # as SPSS stores every number
            ids = ids.convert_dtypes()
        if ids.hasnans:
            ids = ids.astype(object).where(ids.notna(), [f"#{name}" for name in names])
        named: pd.Index = pd.Index(ids.tolist(), name=self.id, tupleize_cols=False)
        return named

    def __len__(self) -> int:
        return len(self.index)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_values": {}}

    def values(self, name: str) -> Values:
        """A column as numbers, without a copy where possible, or as a factor."""
        if name not in self._values:
            values = read_values(self.series[name], name)
            if not isinstance(values, Factor) and not _is_finite(values):
                # R's NA is a signaling NaN, which NumPy warns of and fmax does not pass over.
                values = np.where(np.isnan(values), np.nan, values)
                self._suspect.add(name)
            self._values[name] = values
        return self._values[name]

    def gaps(self, name: str) -> Array | None:
        """Where a column is missing, or None if it is complete. Infinities are refused."""
        values = self.values(name)
        if isinstance(values, Factor):
            return values.codes < 0 if values.codes.min(initial=0) < 0 else None
        if name not in self._suspect:
            return None
        self.refuse_rows(
            abs(values) > np.float64(LARGEST), f"{name!r} is infinite, or beyond {LARGEST:g},"
        )
        missing = np.isnan(values)
        return missing if missing.any() else None

    def refuse_rows(self, bad: Array, what: str) -> None:
        """Refuse if any row is marked, and name those rows."""
        if bad.any():
            rows = f"{plural('row', bad.sum())} {quote_all(self.case_names[bad])}"
            raise FormdaError(f"{what} in {rows}. Correct those values or set them to missing.")


def _is_finite(values: Array) -> bool:
    with np.errstate(all="ignore"):
        return values.dtype.kind != "f" or abs(float(values.sum())) < LARGEST


def name_cases(index: pd.Index) -> pd.Index:
    """Integers count rows from 0, and people count from 1. An index with a name holds IDs."""
    if index.dtype.kind not in "iu" or index.name is not None:
        return index
    if len(index) and index[0] == 1 and index.equals(pd.RangeIndex(1, len(index) + 1)):
        return index  # R's row names
    if isinstance(index, pd.RangeIndex):
        return pd.RangeIndex(index.start + 1, index.stop + 1, index.step)
    return pd.Index((index if index.hasnans else index.astype(np.int64)) + 1)


def without_attrs(data: pd.DataFrame) -> pd.DataFrame:
    """The same columns. pandas would copy all of a survey's labels for each column taken."""
    return pd.DataFrame(data) if data.attrs else data


def column_names(data: pd.DataFrame) -> dict[str, None]:
    """The names by which a formula knows the columns, as an ordered set."""
    return dict.fromkeys(map(str, data.columns.tolist()))


def no_column(name: str, known: Iterable[str]) -> FormdaError:
    """The error for a name that the data lacks."""
    return FormdaError(f"There is no column {name!r} in the data. {suggestion(name, known)}")


def read_values(series: pd.Series[Any], name: str) -> Values:
    """Numbers if the cells are numbers, however they are stored; otherwise a factor."""
    dtype = series.dtype
    if dtype.kind == "c":
        raise FormdaError(f"{name!r} holds complex numbers. Use their real and imaginary parts.")
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return series.to_numpy()
    if pd.api.types.is_numeric_dtype(dtype) and dtype.kind != "b":
        return series.to_numpy(dtype=float, na_value=np.nan)
    factor = read_factor(series, name)
    if not factor.declared and all(_is_number(level) for level in factor.levels):
        return np.array([*map(float, factor.levels), np.nan])[factor.codes]
    return factor


def read_factor(series: pd.Series[Any], name: str) -> Factor:
    """Any column as categories: in a categorical's own order, or else sorted."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, levels = series.cat.codes.to_numpy(), series.dtype.categories
        factor = Factor(codes, levels, declared=True, ordered=bool(series.dtype.ordered))
        return _tidied(factor, levels.tolist())
    if isinstance(series.dtype, pd.ArrowDtype) and "dictionary" in series.dtype.name:
        series = series.astype(object)
    if series.dtype == np.float16:  # which an Index cannot hold
        series = series.astype(float)
    try:
        codes, found = series.array.factorize()
    except (TypeError, NotImplementedError) as error:
        raise FormdaError(f"The cells of {name!r} must be single values ({error}).") from error
    cells = found.tolist()
    order = _order(cells)
    rank = np.full(len(cells) + 1, -1, dtype=_code_type(len(cells)))
    rank[order] = np.arange(len(cells))
    levels = pd.Index(found.take(np.array(order, dtype=np.intp)), tupleize_cols=False)
    return _tidied(Factor(rank.take(codes), levels), [cells[i] for i in order])


def composed(level: Any) -> Any:
    """Text in the one of its spellings that has é as a single character."""
    return unicodedata.normalize("NFC", level) if isinstance(level, str) else level


def _tidied(factor: Factor, levels: list[Any]) -> Factor:
    """Blank text is missing, and two spellings that look the same are one level."""
    if factor.levels.dtype.kind not in "OU":
        return factor
    spellings = Counter(map(composed, levels))
    blank = {level for level in levels if isinstance(level, str) and not level.strip()}
    if len(spellings) == len(levels) and not blank:
        return factor
    merged = [composed(x) if spellings[composed(x)] > 1 else x for x in levels]
    factor = factor.renamed([None if level in blank else level for level in merged])
    return factor if factor.declared else factor.on(factor.levels[_order(factor.levels.tolist())])


def _order(cells: list[Any]) -> list[int]:
    try:
        return sorted(range(len(cells)), key=cells.__getitem__)
    except TypeError:
        return sorted(range(len(cells)), key=lambda i: str(cells[i]))


def _is_number(cell: object) -> bool:
    return isinstance(cell, Number) and not isinstance(cell, bool)


def _code_type(n_levels: int) -> np.dtype[Any]:
    return np.min_scalar_type(-n_levels - 1)
