"""Dissimilarities or similarities that the user gives in place of a formula and data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint, numeric_blueprint
from formda.design.case_counts import CaseCounts
from formda.design.frames import LARGEST, Frame, as_pandas, name_cases
from formda.design.matrix import Design
from formda.design.model_frame import ModelFrame
from formda.errors import FormdaError, quote_all
from formda.numerics.arrays import Array, check_size

ROWS_AT_ONCE = 32


def read_dissimilarities(
    given: Any, similar: bool = False
) -> tuple[Blueprint, ModelFrame, list[str]]:
    """The blueprint, cases and notes of objects that are known only by their dissimilarities."""
    ceiling, notes = None, list[str]()
    if similar:
        given, ceiling, notes = _reversed(given)
    matrices, objects, names = read_matrices(given)
    matrices.flags.writeable = False
    blueprint = numeric_blueprint([], "given similarities" if similar else "given dissimilarities")
    named = (
        objects
        if objects.equals(pd.RangeIndex(len(objects))) or objects.dtype.kind not in "iu"
        else objects.rename(objects.name or "object")
    )
    design = Design(Frame(pd.DataFrame(index=named), []), {}, range(len(objects)))
    cases = ModelFrame(design, CaseCounts(), dissimilarities=matrices)
    return replace(blueprint, objects=objects, matrices=names, ceiling=ceiling), cases, notes


def read_matrices(given: Any) -> tuple[Array, pd.Index, pd.Index]:
    """One matrix, or a list or mapping of them: (matrices, n, n), the objects, the matrices' names.

    A triangle or SciPy's condensed form is enough. Missing pairs stay NaN.
    """
    names, parts = _parts(given)
    first, objects = _square(parts[0], None)
    _check_size(len(parts), len(first))
    matrices = np.empty((len(parts), *first.shape))
    for k, (name, part) in enumerate(zip(names, parts, strict=True)):
        where = f" in matrix {quote_all([name])}" if len(parts) > 1 else ""
        d = _square(part, objects)[0] if k else first
        if not _copy_clean(d, matrices[k]):
            matrices[k] = d
            _repair(matrices[k], name_cases(objects), where)
    return matrices, objects, names


def _parts(given: Any) -> tuple[pd.Index, list[Any]]:
    if isinstance(given, Mapping) and given:
        return pd.Index(list(given)), list(given.values())
    listed = isinstance(given, list | tuple | np.ndarray) and len(given) > 0
    parts = list(given) if listed and _dimensions(given[0]) == 2 else [given]
    return pd.RangeIndex(1, len(parts) + 1), parts


def _reversed(given: Any) -> tuple[Any, float, list[str]]:
    """Each similarity taken from the largest; that ceiling; and notes.

    A diagonal counts toward the ceiling only if it is constant, as that of correlations is.
    """
    names, parts = _parts(given)
    squares = [_square(parts[0], None, similar=True)]
    objects = squares[0][1]
    squares += [_square(part, objects, similar=True) for part in parts[1:]]
    s, own = np.array([square for square, _ in squares]), np.eye(len(objects), dtype=bool)
    if (abs(s) > LARGEST).any() or np.isnan(s[:, ~own]).all():
        raise FormdaError("Similarities must be finite numbers.")
    selves, slack = s[:, own], _rounding(s)
    s[:, own] = np.nan
    for each in s:
        _blank_empty_half(each, abs(each) > 0)
        if len(uneven := np.argwhere(abs(each - each.T) > slack)):
            raise FormdaError(
                f"Similarities must be symmetric, but those of "
                f"{quote_all(name_cases(objects)[uneven[0]])} differ. Average the two halves."
            )
    ceiling = float(max(np.nanmax(s), selves.max() if np.ptp(selves) <= slack else -np.inf))
    d = np.where(own, 0, ceiling - np.fmax(s, s.mT))
    tables = [pd.DataFrame(each, objects, objects) for each in d]
    doubt = "The similarities are 0 on their diagonal. Are they dissimilarities?"
    notes = [doubt] if not selves.any() and ceiling > 0 else []
    return dict(zip(names, tables, strict=True)), ceiling, notes


def read_new(given: Any, objects: pd.Index, ceiling: float | None = None) -> tuple[Array, pd.Index]:
    """Dissimilarities from new objects (rows) to the fitted ones (columns), and the new names.

    With a ceiling, similarities are given.
    """
    frame = as_pandas(given) if isinstance(given, pd.Series | Mapping) else as_table(given)
    if not isinstance(frame, pd.DataFrame):
        frame = pd.DataFrame(np.atleast_2d(_numbers(frame)))
    elif objects.is_unique and objects.isin(frame.columns).all():
        frame = frame[objects]
    elif not isinstance(objects, pd.RangeIndex) and not isinstance(frame.columns, pd.RangeIndex):
        raise FormdaError(
            f"The new dissimilarities lack {quote_all(objects.difference(frame.columns))}."
        )
    values = _numbers(frame) if ceiling is None else np.maximum(ceiling - _numbers(frame), 0)
    negative = values < -_rounding(values)
    if values.shape[1] != len(objects) or negative.any() or np.isinf(values).any():
        raise FormdaError(
            f"Each new object needs its dissimilarity, finite and not negative, to each of the "
            f"{len(objects):,} fitted objects."
        )
    return np.maximum(values, 0), frame.index


def _dimensions(part: Any) -> int:
    try:
        return int(np.ndim(part))
    except ValueError:
        return 2  # the ragged rows of a triangle


def _check_size(matrices: int, n: int) -> None:
    check_size(matrices * n * n, f"The dissimilarities of {n:,} objects", "Use fewer objects.")


def as_table(given: Any) -> Any:
    """Any library's frame as pandas; a first column of names, as a file has, is the index."""
    if not hasattr(given, "columns"):
        return given
    frame = as_pandas(given)
    if frame.shape[1] and pd.api.types.infer_dtype(frame.iloc[:, 0]) in {"string", "categorical"}:
        first = frame.iloc[:, 0]
        if pd.to_numeric(first.astype(object), errors="coerce").isna().all():
            return frame.iloc[:, 1:].set_axis(pd.Index(first))
    return frame


def _from_ragged(rows: Any, similar: bool) -> Any:
    """A lower triangle typed row by row, with or without its diagonal, as a square."""
    if not isinstance(rows, list | tuple) or len(rows) < 2:
        return rows
    lengths = [len(row) if isinstance(row, list | tuple | np.ndarray) else -1 for row in rows]
    if lengths not in (list(range(len(rows))), list(range(1, len(rows) + 1))):
        return rows
    if lengths[0]:
        own = np.nanmax([x for row in rows for x in _numbers(row)]) if similar else 0
        rows = [[], *rows] if any(row[-1] != own for row in rows) else rows
    return [[*row, *[np.nan] * (len(rows) - len(row))] for row in rows]


def _from_printed(table: pd.DataFrame) -> pd.DataFrame:
    """A triangle printed without its diagonal, as rows 2 to n and columns 1 to n − 1, as a square.

    Its transpose is read too. Any other table is returned as it is.
    """
    rows, columns = table.index.astype(str), table.columns.astype(str)
    lower, upper = rows[:-1].equals(columns[1:]), columns[:-1].equals(rows[1:])
    if lower == upper or not np.diagonal(_numbers(table)).any():
        return table
    triangle = table if lower else table.T
    names = pd.Index([*triangle.columns, triangle.index[-1]])
    square = np.pad(_numbers(triangle), ((1, 0), (0, 1)), constant_values=np.nan)
    return pd.DataFrame(square, names, names)


def _numbers(given: Any) -> Array:
    try:
        if isinstance(given, pd.DataFrame):
            return given.to_numpy(dtype=float, na_value=np.nan)
        if isinstance(given, np.ma.MaskedArray):
            return np.asarray(np.ma.filled(given.astype(float), np.nan))
        return np.asarray(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise FormdaError(f"Dissimilarities must be a square table of numbers: {error}.") from error


def _square(part: Any, objects: pd.Index | None, similar: bool = False) -> tuple[Array, pd.Index]:
    part, labels = _from_ragged(as_table(part), similar), None
    if isinstance(part, pd.DataFrame):
        numbered = part.iloc[:, :1].astype(str).to_numpy().ravel().tolist()
        if numbered == [str(name) for name in part.columns[1:]]:
            # A file that names its objects by number.
            part = part.iloc[:, 1:].set_axis(part.columns[1:])
        part = _from_printed(part)
        labels = part.columns if isinstance(part.index, pd.RangeIndex) else part.index
        if (
            labels.is_unique
            and set(labels) == set(part.columns)
            and not labels.equals(part.columns)
        ):
            part = part[labels]
    values = _numbers(part)
    n = round((2 * len(values)) ** 0.5 + 0.5) if values.ndim == 1 else 0
    if n and n * (n - 1) == 2 * len(values):
        from scipy.spatial.distance import squareform

        _check_size(1, n)
        values = squareform(values, checks=False)
        np.fill_diagonal(values, np.nan if similar else 0)
    if values.ndim != 2 or values.shape[0] != values.shape[1] or len(values) < 2:
        raise FormdaError(f"Dissimilarities must be a square matrix, not of shape {values.shape}.")
    if objects is None:
        return values, pd.RangeIndex(len(values)) if labels is None else labels
    if len(values) != len(objects) or (labels is not None and set(labels) != set(objects)):
        raise FormdaError("All the dissimilarity matrices must be of the same objects.")
    if labels is not None and not labels.equals(objects):
        order = labels.get_indexer(objects)
        values = values[np.ix_(order, order)]
    return values, objects


def _copy_clean(d: Array, out: Array) -> bool:
    """Whether d is complete, in range and symmetric to within rounding; if so, `out` is a copy.

    Comparing with the transpose would miss the cache. Instead, a matrix counts as symmetric if it
    multiplies a random vector alike from both sides (Freivalds' test).
    """
    source = d.T if d.flags.f_contiguous else d  # a DataFrame is quicker to read by columns
    probe = np.random.default_rng(0).uniform(1, 2, len(d))
    gaps, least = np.zeros(len(d)), 0.0
    with np.errstate(invalid="ignore", over="ignore"):
        for start in range(0, len(d), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            out[rows] = source[rows]
            least = min(least, out[rows].min())
            gaps[rows] += out[rows] @ probe
            gaps -= probe[rows] @ out[rows]
        symmetric = abs(gaps).max() <= 1e-12 * out[0].sum() < 1e-12 * LARGEST  # NaN fails too
    return bool(symmetric and least == 0 and not np.diagonal(out).any())


def _rounding(d: Array) -> float:
    """The error that computing them may have left, which is larger if that was in float32."""
    with np.errstate(over="ignore"):
        single = np.array_equal(d, d.astype(np.float32), equal_nan=True)
    return (1e-5 if single else 1e-7) * float(np.nanmax(abs(d), initial=0))


def _blank_empty_half(d: Array, filled: Array) -> None:
    """The zeros that face a lone triangle are no values."""
    upper = np.triu(np.ones(d.shape, dtype=bool), 1)
    for half in (upper, upper.T):
        if not filled[half].any() and filled.T[half].any():
            d[half] = np.nan


def _repair(d: Array, objects: pd.Index, where: str) -> None:
    def refuse(bad: Array, what: str) -> None:
        if bad.any():
            i, j = np.argwhere(bad)[0]
            back = f" and {d[j, i]:g} the other way" if "symmetric" in what else ""
            raise FormdaError(
                f"Dissimilarities must {what}, but from {quote_all([objects[i]])} to "
                f"{quote_all([objects[j]])}{where} it is {d[i, j]:g}{back}."
            )

    refuse(abs(d) > LARGEST, "be finite")
    slack = _rounding(d)
    refuse(np.diag(abs(np.diagonal(d)) > slack), "be 0 on the diagonal (are these similarities?)")
    refuse(d < -slack, "not be negative")
    _blank_empty_half(d, d > 0)
    refuse(abs(d - d.T) > slack, "be symmetric")
    d[:] = np.maximum(np.fmax(d, d.T), 0)
    np.fill_diagonal(d, 0)
