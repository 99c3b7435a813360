"""The training cases as voters, and the count of their votes around a query."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from formda.plugin import Array, Objects, Sample
from formda_knn.search import Search, pick

# Distances within this share of each other are tied. It is far above what a change of units, an
# offset of 1e9 or single precision leaves behind, and far below what measurements resolve.
TIE = 5e-5
POLL_CELLS = 2**18


class Poll(NamedTuple):
    """The neighbours of some queries, a row each and nearest first, to past the last that votes."""

    rows: Array
    groups: Array
    weights: Array
    distances: Array
    running: Array  # the cumulative weights

    def radius(self, k: float) -> Array:
        """How far the k nearest cases reach, with any that tie with the last."""
        # Sums of fractional weights fall short of a whole number by rounding.
        last = (self.running[:, :-1] < k * (1 - 1e-9)).sum(axis=1, keepdims=True)
        return pick(self.distances, last) * (1 + TIE)

    def tally(self, values: Array, n_groups: int) -> Array:
        """Sum a value for each neighbour to a (groups, queries) array."""
        q = len(values)
        cells = self.groups * q + np.arange(q)[:, None]
        return np.bincount(cells.ravel(), values.ravel(), n_groups * q).reshape(n_groups, q)

    def ballots(self, k: float) -> Array:
        """The weight of each neighbour that votes, and 0 for the others."""
        return np.asarray(self.weights * (self.distances <= self.radius(k)))


@dataclass(frozen=True, eq=False)
class Voters:
    """The cases, with identical rows merged so that a crowd of ties costs no more than one."""

    search: Search
    groups: Array
    weights: Array  # of all a voter's rows
    row_weights: Array  # of each one, or of each copy
    units: Array | None

    @staticmethod
    def of(sample: Sample, metric: object) -> Voters:
        """Learn the metric on a sample and merge its repeated rows."""
        objects = Objects.of(sample, metric)
        assert objects.metric is not None
        points, groups, units = objects.points, sample.y.astype(np.intp), sample.units
        weights = sample.frequencies
        each = sample.case_weights
        keys = signature(points)
        if np.diff(np.sort(keys)).all():
            return Voters(Search(objects.metric, points), groups, weights, each, units)
        traits = [each, groups] if units is None else [units, each, groups]
        order = np.lexsort([*traits, keys])
        rows = np.column_stack([points, *traits])[order]
        starts = np.flatnonzero(np.append(True, (rows[1:] != rows[:-1]).any(axis=1)))
        first = order[starts]
        return Voters(
            Search(objects.metric, points[first]),
            groups[first],
            np.add.reduceat(weights[order], starts),
            each[first],
            None if units is None else units[first],
        )

    def __len__(self) -> int:
        return len(self.groups)

    def poll(self, queries: Array, k: float, own: Array | None = None) -> Iterator[Poll]:
        """Each query once, with its k nearest cases and their ties, or with all if they are fewer.

        `own` names the voter that each query is: one of its rows, or its subject, does not vote.
        """
        n = len(self)
        pending = np.arange(len(queries))
        m = math.ceil(1.05 * k / self.weights.mean()) + 1
        if own is not None:
            m += 1 if self.units is None else n // len(np.unique(self.units))
        while len(pending):
            m, unsettled = min(m, n), []
            for rows in np.array_split(
                pending, min(1 + len(pending) * m // POLL_CELLS, len(pending))
            ):
                found, distances, horizon = self.search.nearest(queries[rows], m)
                if own is None:
                    weights = self.weights[found]
                else:
                    found, distances, weights = self._without(own[rows, None], found, distances)
                poll = Poll(rows, self.groups[found], weights, distances, weights.cumsum(axis=1))
                settled = (poll.radius(k)[:, 0] < horizon) | (m == n)
                unsettled.append(rows[~settled])
                if settled.any():
                    yield poll if settled.all() else Poll(*(part[settled] for part in poll))
            pending, m = np.concatenate(unsettled), 3 * m

    def _without(self, own: Array, found: Array, distances: Array) -> tuple[Array, Array, Array]:
        """The neighbours with their distances and weights, once a query's own rows abstain."""
        if self.units is None:
            return found, distances, self.weights[found] - (found == own) * self.row_weights[own]
        # A subject may have thousands of rows, so they go to the end, where they can be cut off.
        abstain = self.units[found] == self.units[own]
        order = abstain.argsort(axis=1, kind="stable")
        distances = np.where(abstain, distances[:, -1:], distances)
        weights = np.where(abstain, 0, self.weights[found])
        return pick(found, order), pick(distances, order), pick(weights, order)


def signature(points: Array) -> Array:
    """A number for each point, which orders points by their values and seldom repeats."""
    return np.asarray(np.einsum("ij,j->i", points, np.sin(np.arange(1, points.shape[1] + 1))))
