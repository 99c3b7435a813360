"""The training cases as objects with dissimilarities, whether measured or given."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from formda.checks import is_word
from formda.design.steps import Impute
from formda.errors import FormdaError, quote_all
from formda.model.sample import Sample
from formda.numerics.arrays import Array, check_size
from formda.numerics.dissimilarities import OF_AMOUNTS, Metric, name_of


@dataclass(frozen=True, eq=False)
class Objects:
    """What a method of dissimilarities works on. Use it with ``encoding="codes"``.

    A model keeps it, or a part of it, to measure from new input `x` to the training objects. When
    dissimilarities were given, that input is itself the dissimilarities to all those objects.

    Attributes
    ----------
    metric : Metric or None
        None if the dissimilarities were given.
    points : array
        The objects' coordinates under the metric; or, if given, their positions among all.

    Examples
    --------
    >>> import formda
    >>> sample = formda.discriminant("species ~ .", formda.datasets.load("iris")).sample
    >>> objects = Objects.of(sample, "manhattan")
    >>> objects.square().shape, objects.take(np.array([1])).measure(sample.x[:1]).round(1)
    ((150, 150), array([[0.7]]))
    """

    metric: Metric | None
    points: Array
    given: Array | None = None

    @staticmethod
    def of(
        sample: Sample, metric: Any = "auto", *, allow_missing: bool = False, x: Array | None = None
    ) -> Objects:
        """Learn the metric, or take the first given matrix; ``sample.given`` has them all.

        `x` stands in for ``sample.x``, if the method has touched it up. If the sample's gaps were
        imputed, those in `x` are too, from `x` alone.
        """
        if sample.given is None:
            x = sample.x if x is None else _filled(sample, x)
            learned = metric if isinstance(metric, Metric) else _learn(sample, metric, x)
            return Objects(learned, learned.coordinates(x))
        if not is_word(metric, "auto"):
            raise FormdaError("Give a metric or dissimilarities, not both.")
        if not allow_missing and len(sample.given) > 1:
            raise FormdaError("This method takes one matrix of dissimilarities; mds takes several.")
        if not allow_missing and np.isnan(sample.given.ravel() @ sample.given.ravel()):
            pair = sample.case_names[np.argwhere(np.isnan(sample.given[0]))[0]]
            raise FormdaError(
                f"The dissimilarity between {quote_all(pair)} is missing; only mds allows that."
            )
        return Objects(None, np.arange(len(sample)), sample.given[0])

    @staticmethod
    def takes_gaps(options: Mapping[str, Any], sample: Sample) -> bool:
        """For `Method.gaps`: whether the option ``metric`` is Gower's, which needs no imputing."""
        has_factors = any(column.levels is not None for column in sample.columns)
        return bool(name_of(options["metric"], has_factors) == "gower")

    def __len__(self) -> int:
        return len(self.points)

    @property
    def name(self) -> str:
        """The metric's name, for a summary."""
        return self.metric.name if self.metric else "given"

    @property
    def is_euclidean(self) -> bool:
        """Whether the dissimilarities are the plain distances between `points`."""
        return self.metric is not None and self.metric.base == "euclidean"

    def take(self, rows: Array) -> Objects:
        """Some of the objects, to `measure` against."""
        return replace(self, points=self.points[rows], given=None)

    def measure(self, x: Array) -> Array:
        """From each row of new input to each object."""
        if self.metric is None:
            return x[:, self.points]
        return self.metric.between(self.metric.coordinates(x), self.points)

    def among(self, rows: Array | slice, columns: Array | slice) -> Array:
        """A part of the dissimilarity matrix."""
        if self.metric is not None:
            return self.metric.between(self.points[rows], self.points[columns])
        assert self.given is not None
        if isinstance(rows, slice) or isinstance(columns, slice):
            return self.given[rows, columns]
        return np.asarray(self.given[np.ix_(rows, columns)])

    def square(self) -> Array:
        """The whole matrix, not to be written to; refused at once if too large."""
        self.check_size(1)
        return self.among(slice(None), slice(None))

    def condensed(self) -> Array:
        """The upper triangle in SciPy's order; refused at once if too large."""
        self.check_size(0.5)
        if self.metric is not None:
            return self.metric.condensed(self.points)
        from scipy.spatial.distance import squareform

        return np.asarray(squareform(np.asarray(self.given), checks=False))

    def check_size(self, matrices: float) -> None:
        """Refuse if this many n × n matrices would pass the limit on memory."""
        way_out = (
            "Use fewer objects."
            if self.metric is None
            else "Pass sample_size=5000 to fit on a sample, or use kmeans."
        )
        what = f"The dissimilarities of {len(self):,} objects"
        check_size(matrices * len(self) ** 2, what, way_out)


def _filled(sample: Sample, x: Array) -> Array:
    if not (sample.blueprint.imputes and np.isnan(x).any()):
        return x
    block = x.T.copy()
    Impute.learn(block, sample.frequencies, sample.blueprint.n_levels).apply(block)
    return block.T


def _learn(sample: Sample, metric: Any, x: Array) -> Metric:
    factors = [column for column in sample.columns if column.levels is not None]
    # A constant factor shows presence, as an indicator, only if it is True.
    levels = [
        0
        if c.levels is None or c.ordered or (len(c.levels) == 1 and c.levels[0] != 1)
        else len(c.levels)
        for c in sample.columns
    ]
    check_size(len(sample) * sum(levels), "The factors' indicators", "Merge rare levels.")
    learned = Metric.learn(metric, x, levels, bool(factors), sample.weights)
    if sample.blueprint.keeps_gaps and not sample.blueprint.imputes and learned.name == "gower":
        learned = learned.with_gaps(x, sample.frequencies)
    if metric in OF_AMOUNTS and sample.blueprint.to_units(np.zeros((1, len(levels)))).any():
        raise FormdaError(
            f"The {metric} dissimilarity compares amounts with 0, which standardizing would move. "
            "Pass standardize=False."
        )
    present = [
        f"{c.name} = {c.levels[1]}"
        for c in factors
        if c.levels is not None and len(c.levels) == 2 and isinstance(c.levels[1], str)
    ]
    if present and metric == "jaccard":
        note = f"The second of two levels counts as presence: {quote_all(present)}."
        sample.note(f"{note} To choose, use True and False.")
    return learned
