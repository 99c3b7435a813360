"""A tree with its cut, and the cluster that a new row would link to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from formda.plugin import Array, FormdaError, Metric, Objects, blocks, number_by_size
from formda_hierarchical.tree import Tree

Linkage = Literal["ward", "single", "complete", "average", "weighted", "centroid", "median"]
LINKAGES = get_args(Linkage)
# These measure between the centres of clusters, which only Euclidean distances define.
CENTRAL = ("ward", "centroid", "median")


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """The tree of the fitted objects, cut into k clusters."""

    tree: Tree
    linkage: str
    objects: Objects
    k: int

    @property
    def metric(self) -> Metric | None:
        """None if the dissimilarities were given."""
        return self.objects.metric

    def with_k(self, k: int) -> Hierarchy:
        """The same tree, cut elsewhere."""
        return replace(self, k=k)

    @cached_property
    def labels(self) -> Array:
        """The cluster of each leaf."""
        return number_by_size(self.tree.cut(self.k)[0][: len(self.tree)])[0]

    def assign(self, x: Array) -> Array:
        """The cluster that each row, as a cluster of one, is nearest to by the linkage."""
        if self.linkage in CENTRAL and self.metric is not None:
            return self._centers.assign(x)
        labels = np.empty(len(x), dtype=np.intp)
        for block in blocks(len(x), len(self.objects)):
            labels[block] = self._links(x[block]).argmin(axis=1)
        return labels

    def without_data(self) -> Centers:
        """The centres alone, if the linkage has any."""
        if self.linkage not in CENTRAL or self.metric is None:
            raise FormdaError(
                "This fit places new rows by their dissimilarities to the fitted cases, so it "
                "cannot predict without them. A Ward, centroid or median fit to a formula can."
            )
        return self._centers

    @cached_property
    def _masses(self) -> Array:
        """Each leaf's share in its cluster; two linkages halve it at every merge."""
        if self.linkage in {"weighted", "median"}:
            return np.ldexp(1.0, -self.tree.cut(self.k)[1][: len(self.tree)])
        return np.asarray(1 / np.bincount(self.labels)[self.labels])

    @cached_property
    def _members(self) -> tuple[Array, Array]:
        """The leaves sorted by cluster, and where each cluster begins."""
        order = np.argsort(self.labels, kind="stable")
        return order, np.searchsorted(self.labels[order], np.arange(self.k))

    @property
    def _factors(self) -> Array:
        """Ward's method charges m / (m + 1) of the squared distance to a centre of m cases."""
        sizes = np.bincount(self.labels)
        return sizes / (sizes + 1) if self.linkage == "ward" else np.ones(self.k)

    @cached_property
    def _centers(self) -> Centers:
        order, starts = self._members
        points = np.add.reduceat((self.objects.points * self._masses[:, None])[order], starts)
        return Centers(self.linkage, replace(self.objects, points=points), self._factors)

    @cached_property
    def _spreads(self) -> Array:
        """Each cluster's mean squared distance to its centre, from the pairs in it."""
        order, starts = self._members
        spreads = np.zeros(self.k)
        for c, leaves in enumerate(np.split(order, starts[1:])):
            masses = self._masses[leaves]
            for block in blocks(len(leaves), len(leaves)):
                spreads[c] += (
                    masses[block] @ self.objects.among(leaves[block], leaves) ** 2 @ masses
                )
        return spreads / 2

    def _links(self, x: Array) -> Array:
        """From each row to each cluster."""
        order, starts = self._members
        d, masses = self.objects.take(order).measure(x), self._masses[order]
        if self.linkage in {"single", "complete"}:
            return (np.minimum if self.linkage == "single" else np.maximum).reduceat(d, starts, 1)
        if self.linkage not in CENTRAL:
            return np.add.reduceat(d * masses, starts, 1)
        return np.asarray(
            (np.add.reduceat(d**2 * masses, starts, 1) - self._spreads) * self._factors
        )


@dataclass(frozen=True, eq=False)
class Centers:
    """All that Ward's, centroid and median linkage need to place a new row."""

    linkage: str
    objects: Objects
    factors: Array

    def assign(self, x: Array) -> Array:
        """The cluster with the least squared distance times its factor."""
        return np.asarray((self.objects.measure(x) ** 2 * self.factors).argmin(axis=1))
