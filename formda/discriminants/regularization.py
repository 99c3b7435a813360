"""Choose the two amounts of regularized discriminant analysis by cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from formda.discriminants.solver.covariances import mixture
from formda.errors import FormdaError
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.decisions import posterior
from formda.numerics.gaussian import Gaussians
from formda.numerics.moments import Moments
from formda.numerics.rank import TOLERANCE, is_constant
from formda.numerics.whitening import Whitener
from formda.validation.tuning import Tuning, tune

POOLINGS = (1.0, 0.9, 0.75, 0.5, 0.25, 0.1, 0.0)
SHRINKAGES = (0.0, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 1.0)


def tune_amounts(
    sample: Sample, poolings: Sequence[float], shrinkages: Sequence[float]
) -> Tuning[tuple[float, float]]:
    """Choose pooling and shrinkage by the Brier score, which is smooth and bounded."""
    pairs, path = list(product(poolings, shrinkages)), partial(_path, sample, poolings, shrinkages)
    tuning = tune(sample, pairs, path, folds=sample.folds(5, part_copies=True), loss="brier")
    if np.isinf(tuning.losses).all():
        raise FormdaError("Every covariance tried is singular. Allow more pooling or shrinkage.")
    return tuning


def _path(
    sample: Sample,
    poolings: Sequence[float],
    shrinkages: Sequence[float],
    train: Array,
    test: Array,
) -> Iterator[Array | None]:
    """One decomposition for each group and pooling serves every shrinkage."""
    moments = sample.take(train).moments
    size = abs(moments.means).max(axis=0)
    varying = np.flatnonzero(~is_constant(moments.squares.sum(axis=0), size, moments.n))
    moments, points = moments.select(varying), sample.read(np.asarray(test))[varying]
    priors = sample.priors * (moments.counts > 0)
    for pooling in poolings:
        own = [_whitener(moments, mixture(moments, j, pooling)) for j in range(len(priors))]
        for shrinkage in shrinkages:
            usable = [w for w in own if w is not None and (shrinkage or _has_full_rank(w))]
            if len(usable) < len(own) or (not pooling and sample.counts.min() < 2):
                yield None
                continue
            shrunk = tuple(replace(w, shrinkage=shrinkage) for w in usable)
            yield posterior(Gaussians(moments.means, shrunk).log_densities(points), priors).T


def _whitener(moments: Moments, mix: Array) -> Whitener | None:
    return Whitener(*moments.spectrum(mix)) if (mix @ moments.squares > 0).all() else None


def _has_full_rank(whitener: Whitener) -> bool:
    return len(whitener.values) == len(whitener.sd) and whitener.values.min() > TOLERANCE
