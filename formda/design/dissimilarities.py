"""Dissimilarities that the user gives in place of a formula and data."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError, listing
from formda.numerics.arrays import Array, check_size

TILE = 128


def read_matrices(given: Any) -> tuple[Array, pd.Index, pd.Index]:
    """One matrix, or a list or mapping of them: (matrices, n, n), the objects, the matrices' names.

    A triangle or SciPy's condensed form is enough. Missing pairs stay NaN.
    """
    if isinstance(given, dict):
        names, parts = pd.Index(list(given)), list(given.values())
    else:
        listed = isinstance(given, list | tuple | np.ndarray) and len(given) > 0
        parts = list(given) if listed and _dimensions(given[0]) == 2 else [given]
        names = pd.RangeIndex(1, len(parts) + 1)
    first, objects = _square(parts[0], None)
    check_size(len(parts) * first.size, "These dissimilarities", "Use fewer objects.")
    matrices = np.empty((len(parts), *first.shape))
    for k, (name, part) in enumerate(zip(names, parts, strict=True)):
        where = f" in matrix {listing([name])}" if len(parts) > 1 else ""
        _complete(_square(part, objects)[0] if k else first, matrices[k], objects, where)
    return matrices, objects, names


def read_new(given: Any, objects: pd.Index) -> tuple[Array, pd.Index]:
    """Dissimilarities from new objects (rows) to the fitted ones (columns), and the new names."""
    frame = given.to_frame().T if isinstance(given, pd.Series) else given
    if not isinstance(frame, pd.DataFrame):
        frame = pd.DataFrame(np.atleast_2d(_numbers(frame)))
    elif objects.is_unique and objects.isin(frame.columns).all():
        frame = frame[objects]
    elif not isinstance(objects, pd.RangeIndex) and not isinstance(frame.columns, pd.RangeIndex):
        raise FormdaError(
            f"The new dissimilarities lack {listing(objects.difference(frame.columns))}."
        )
    values = _numbers(frame)
    if values.shape[1] != len(objects) or (values < 0).any() or np.isinf(values).any():
        raise FormdaError(
            f"Each new object needs its dissimilarity, finite and not negative, to each of the "
            f"{len(objects):,} fitted objects."
        )
    return values, frame.index


def _dimensions(part: Any) -> int:
    try:
        return int(np.ndim(part))
    except ValueError:
        return 2  # the ragged rows of a triangle


def _numbers(given: Any) -> Array:
    try:
        if isinstance(given, pd.DataFrame):
            return given.to_numpy(dtype=float, na_value=np.nan)
        return np.asarray(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise FormdaError(f"Dissimilarities must be a square table of numbers: {error}.") from error


def _square(part: Any, objects: pd.Index | None) -> tuple[Array, pd.Index]:
    labels = None
    if isinstance(part, pd.DataFrame):
        if part.shape[1] == len(part) + 1 and not pd.api.types.is_numeric_dtype(part.iloc[:, 0]):
            part = part.set_index(part.columns[0])  # names in the first column, as a file has them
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

        values = squareform(values, checks=False)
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


def _complete(d: Array, out: Array, objects: pd.Index, where: str) -> None:
    """Fill `out` with the checked, symmetric matrix."""
    out[:] = d
    if not _is_clean(d):
        _repair(out, objects, where)


def _is_clean(d: Array) -> bool:
    """Tile by tile, since a transpose of the whole would miss the cache."""
    for i in range(0, len(d), TILE):
        for j in range(i, len(d), TILE):
            tile = d[i : i + TILE, j : j + TILE]
            if not (
                (tile == d[j : j + TILE, i : i + TILE].T).all()
                and 0 <= tile.min() <= tile.max() < np.inf
            ):
                return False
    return not np.diagonal(d).any()


def _repair(d: Array, objects: pd.Index, where: str) -> None:
    def refuse(bad: Array, what: str) -> None:
        for i, j in np.argwhere(bad)[:1]:
            back = f" and {d[j, i]:g} the other way" if "symmetric" in what else ""
            raise FormdaError(
                f"Dissimilarities must {what}, but from {listing([objects[i]])} to "
                f"{listing([objects[j]])}{where} it is {d[i, j]:g}{back}."
            )

    refuse(np.isinf(d), "be finite")
    slack = 1e-7 * np.nanmax(abs(d), initial=0)
    refuse(np.diag(abs(np.diagonal(d)) > slack), "be 0 on the diagonal (are these similarities?)")
    refuse(d < -slack, "not be negative")
    upper = np.triu(np.ones(d.shape, dtype=bool), 1)
    for half in (upper, upper.T):
        if not (d[half] > 0).any() and (d.T[half] > 0).any():
            d[half] = np.nan  # a triangle alone
    refuse(abs(d - d.T) > slack, "be symmetric")
    d[:] = np.maximum(np.fmax(d, d.T), 0)
    np.fill_diagonal(d, 0)
