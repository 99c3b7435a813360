"""From the regression to a discriminant analysis of its leave-one-out fitted values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from formda.plugin import (
    Array,
    DerivedDiscriminant,
    FormdaError,
    LinearClassifier,
    Sample,
    Tuning,
    members_of,
    tune_calibrated,
)
from formda_kernel.kernels import Kernel, squared_distances

# The share that is kept of a gap which leave-one-out reverses.
TRACE = 0.01
# The squared z that the search for a width and a penalty may find in noise.
LUCK = 4


@dataclass(frozen=True, eq=False)
class Expansion:
    """Weighted sums of a row's kernel with the landmarks."""

    kernel: Kernel
    center: Array
    landmarks: Array  # less the centre
    offsets: Array
    coefficients: Array

    def transform(self, x: Array) -> Array:
        """The fitted values of rows."""
        centered = self.kernel(x - self.center, self.landmarks) - self.offsets
        return np.asarray(centered @ self.coefficients)


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelDiscriminant(DerivedDiscriminant):
    """A fitted kernel discriminant, whose features are an `Expansion`."""

    widths: Tuning[tuple[float, float]] | None  # each with its best penalty, if several were tried
    penalties: Tuning[float]  # at the width that is used
    n_distinct: int  # the rows that could have been landmarks

    def residuals(self, x: Array) -> Array:
        """The squared distance to the nearest landmark: far from all, fitted values say nothing."""
        squares = squared_distances(x - self.features.center, self.features.landmarks)
        return np.asarray(np.maximum(squares.min(axis=1), 0) / (self.sd @ self.sd))

    def without_data(self) -> NoReturn:
        """Refuse, since the landmarks are rows."""
        raise FormdaError(
            "A kernel discriminant predicts from training rows, so it cannot do without them."
        )


def indicators(sample: Sample) -> Array:
    """The groups' centred indicators, turned into g − 1 columns with the same distances."""
    g = len(sample.groups)
    basis = np.linalg.qr(np.diff(np.eye(g), axis=1))[0]
    return np.asarray(basis[sample.y] - sample.counts @ basis / sample.counts.sum())


def borne_out(sample: Sample, targets: Array, values: Array) -> tuple[Array, Array]:
    """The directions in which left-out values follow their targets, and the values along them.

    Leaving a case out pushes the fit away from its group. Where there is no signal that push is
    all there is, and a discriminant analysis would learn it backwards; so such directions go.
    If that is all of them, the best stays, with only a trace of a gap the right way round.
    """
    from scipy.linalg import eigh

    w = sample.frequencies
    products = targets.T * w @ values
    slopes, directions = eigh(products + products.T, 2 * targets.T * w @ targets)
    kept = max((slopes > 1e-6 * abs(slopes).max()).sum(), 1)
    directions = directions[:, ::-1][:, :kept] * np.sqrt(w.sum())
    values = values @ directions
    if slopes[-1] < 0:
        values = values - (1 + TRACE) * (_group_means(sample, values) - w @ values / w.sum())
    return directions, values


def with_spread(sample: Sample, values: Array) -> Array:
    """Factors may give a whole group one fitted value; a trace of the rows' spread is then lent."""
    flat = np.ptp(values - _group_means(sample, values), axis=0) < 1e-6 * np.ptp(values, axis=0)
    if not flat.any():
        return values
    within = sample.x - _group_means(sample, sample.x)
    lent = within @ np.random.default_rng(0).standard_normal((within.shape[1], len(flat)))
    return np.asarray(values + TRACE * flat * np.ptp(values, axis=0) * lent / np.ptp(lent, axis=0))


def _group_means(sample: Sample, values: Array) -> Array:
    """For each case, its own group's."""
    members = members_of(sample.y, len(sample.groups), sample.frequencies)
    return np.asarray((members @ values / sample.counts[:, None])[sample.y])


def temperature(sample: Sample, values: Array) -> float:
    """Fitted values crowd at their targets, so normal densities alone would be too sure."""
    rule = LinearClassifier.fit(values, sample.y, sample.priors, sample.weights)

    def path(train: Array, test: Array) -> Iterator[Array]:
        yield rule.gaussians.log_densities((values @ rule.projection).T).T

    rows = np.arange(len(sample))  # each has been left out already
    return tune_calibrated(sample, [None], path, folds=[(rows, rows)], luck=LUCK)[1]
