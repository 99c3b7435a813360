"""Find the points nearest to each query: by a tree in few dimensions, and else by a scan."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from formda.plugin import Array, Metric, in_threads

MINKOWSKI = {"euclidean": 2, "cityblock": 1, "chebyshev": np.inf}
SCAN_CELLS = 2**19


class Nearest(NamedTuple):
    """A row for each query, nearest first. No point left out is nearer than its `horizon`."""

    positions: Array
    distances: Array
    horizon: Array


@dataclass(frozen=True, eq=False)
class Search:
    """Points under a metric. The distances that it reports are exact."""

    metric: Metric
    points: Array

    def __getstate__(self) -> dict[str, object]:
        return {"metric": self.metric, "points": self.points}

    def nearest(self, queries: Array, m: int) -> Nearest:
        """The m points nearest to each query."""
        n, p = self.points.shape
        # A tree visits some m 2^p points, each at several times the cost of scanning it.
        if self.metric.base in MINKOWSKI and 12 * m * 2**p < n:
            distances, positions = self._tree.query(
                queries, range(1, m + 1), p=MINKOWSKI[self.metric.base]
            )
            return Nearest(positions, distances, distances[:, -1])
        euclidean = self.metric.base == "euclidean" and m < n
        scan = self._screen if euclidean else self._measure
        step = max(SCAN_CELLS // n, min(64, 1 + 64 * SCAN_CELLS // n) if euclidean else 1)
        parts = in_threads(lambda i: scan(queries[i : i + step], m), range(0, len(queries), step))
        positions, distances, horizon = map(np.concatenate, zip(*parts, strict=True))
        order = distances.argsort(axis=1)
        return Nearest(pick(positions, order), pick(distances, order), horizon)

    def _measure(self, queries: Array, m: int) -> Nearest:
        positions, distances = smallest(self.metric.between(queries, self.points), m)
        # Rounding can leave a cosine's dissimilarity a little to either side of 0.
        if self.metric.base in ("cosine", "correlation"):
            distances[distances < 1e-14] = 0
        return Nearest(positions, distances, distances.max(axis=1))

    def _screen(self, queries: Array, m: int) -> Nearest:
        """Rank by |x|² − 2 q·x, one product in single precision; then measure the best."""
        origin, unit, table = self._table
        p = self.points.shape[1]
        # A query too remote for single precision is clipped, and all points tie for it anyway.
        centered = np.clip((queries - origin) / unit, -1e15, 1e15)
        left = np.ones((len(queries), p + 1), dtype=np.float32)
        left[:, :p] = -2 * centered
        positions, scores = smallest(left @ table, m)
        norms = np.einsum("ij,ij->i", centered, centered)
        reach = np.maximum(scores.max(axis=1) + norms, 0)
        rounding = (p + 4) * 2.0**-24 * (2 * np.sqrt(norms) + np.sqrt(reach)) ** 2
        horizon = unit * np.sqrt(np.maximum(reach - rounding, 0))
        gaps = self.points.take(positions, axis=0)
        gaps -= queries[:, None]
        return Nearest(positions, np.sqrt(np.einsum("ijk,ijk->ij", gaps, gaps)), horizon)

    @cached_property
    def _table(self) -> tuple[Array, float, Array]:
        """An origin and a unit that suit single precision, and a column (x, |x|²) a point."""
        n, p = self.points.shape
        origin = np.full(n, 1 / n) @ self.points
        centered = self.points - origin
        norms = np.einsum("ij,ij->i", centered, centered)
        unit = math.sqrt(norms.max()) or 1.0
        table = np.empty((n, p + 1), dtype=np.float32)
        np.multiply(centered, 1 / unit, out=table[:, :p], casting="same_kind")
        table[:, p] = norms / unit**2
        return origin, unit, np.ascontiguousarray(table.T)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points, balanced_tree=False)


def pick(values: Array, columns: Array) -> Array:
    """From each row, its own columns; `take_along_axis` is several times slower."""
    return values.take(columns + np.arange(0, values.size, values.shape[1])[:, None])


def smallest(values: Array, m: int) -> tuple[Array, Array]:
    """The columns and values of each row's m smallest, in no order.

    Deal a row into bins: its m smallest lie in the m bins of least minimum. Minima cost far less
    than a partition, which is then needed only for the bins and for what the best of them hold.
    """
    rows, n = values.shape
    depth = math.isqrt(n // (2 * m))
    if depth < 2:
        columns = _partition(values, m)
        return columns, pick(values, columns)
    width = n // depth
    minima = values[:, : depth * width].reshape(rows, depth, width).min(axis=1)
    bins = _partition(minima, m)
    held = (bins[:, None] + width * np.arange(depth)[:, None]).reshape(rows, -1)
    rest = np.broadcast_to(np.arange(depth * width, n), (rows, n - depth * width))
    held = np.concatenate([held, rest], axis=1)
    columns = pick(held, _partition(pick(values, held), m))
    return columns, pick(values, columns)


def _partition(values: Array, m: int) -> Array:
    """The columns of each row's m smallest."""
    if values.dtype != np.float32:
        return values.argpartition(m - 1, axis=1)[:, :m]
    # Widening leaves 29 bits free to carry the column, and partition beats argpartition threefold.
    keys = values.astype(np.float64)
    bits = keys.view(np.int64)
    bits |= np.arange(values.shape[1])
    keys.partition(m - 1, axis=1)
    return bits[:, :m] & (2**29 - 1)
