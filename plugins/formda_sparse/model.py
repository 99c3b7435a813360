"""Shrunk discriminant analysis of the best columns, and the choice of how many."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from formda.plugin import (
    Array,
    DerivedDiscriminant,
    Gaussians,
    Sample,
    ScoreFunctions,
    Tuning,
    tune_calibrated,
)
from formda_sparse.ranking import Cases, Ranking

SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000)
# The squared z that the best size may reach on noise.
LUCK = 3


@dataclass(frozen=True)
class Unchanged:
    """The features of an analysis that reads the columns themselves."""

    def transform(self, x: Array) -> Array:
        """The rows as they are."""
        return x


@dataclass(frozen=True, eq=False, kw_only=True)
class SparseDiscriminant(DerivedDiscriminant):
    """A fitted sparse discriminant. It is given only the columns that it uses."""

    used: Array  # in the order of the formula
    ranking: Ranking
    tuning: Tuning[int]

    @property
    def params(self) -> Array:
        """The functions' intercepts, then their coefficients."""
        return self.analysis.params

    @property
    def flexible(self) -> bool:
        """False: the functions are linear."""
        return False

    def score_functions(self, origin: Array) -> ScoreFunctions | None:
        """Those of the analysis, which reads the columns themselves."""
        return self.analysis.score_functions(origin)


def sizes_up_to(p: int) -> list[int]:
    """The numbers of columns to try."""
    return sorted({min(size, p) for size in SIZES})


def choose_size(
    sample: Sample, sizes: Sequence[int], shrinkage: float | None
) -> tuple[Tuning[int], float]:
    """The number of columns with the least log loss in five folds, and its temperature."""
    path = partial(log_densities, sample, sizes, shrinkage)
    return tune_calibrated(sample, sizes, path, luck=LUCK)


def log_densities(
    sample: Sample, sizes: Sequence[int], shrinkage: float | None, train: Array, test: Array
) -> Iterator[Array]:
    """The test cases' log densities for each size, from one ranking of the fold's own."""
    fold = sample.take(train)
    present, y = np.unique(fold.y, return_inverse=True)
    cases, points = Cases(sample.x[train], y, fold.frequencies), sample.x[test]
    can_rank = fold.counts.sum() > len(present) > 1 and len(cases.varying)
    ranked = Ranking.of(cases, shrinkage).columns if can_rank else None
    for size in sizes:
        densities = np.full((len(points), len(sample.groups)), -np.inf)
        densities[:, present] = 0  # a fold with nothing to learn from favours no size
        if ranked is not None:
            moments, pooled = cases.select(best := ranked[:size]).pooled(shrinkage)
            groups = Gaussians(moments.means, (pooled,))
            densities[:, present] = groups.log_densities(points[:, best].T).T
        yield densities
