"""Choose the amounts of regularization, and calibrate what they give, by cross-validation."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product, repeat

import numpy as np

from formda.discriminants.calibration import tune_calibrated
from formda.discriminants.solver.covariances import mixture
from formda.errors import FormdaError
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.decisions import posterior
from formda.numerics.moments import Moments, WideMoments
from formda.numerics.rank import TOLERANCE, is_constant
from formda.validation.tuning import Tuning, tune

POOLINGS = (1.0, 0.9, 0.75, 0.5, 0.25, 0.1, 0.0)
# A tie goes to the first. Spectra need the least amounts.
SHRINKAGES = (1.0, 0.75, 0.5, 0.25, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6, 0)


def is_wide(p: int, counts: Array) -> bool:
    """Whether p predictors are too many for groups of these sizes without regularization."""
    return bool(p > (counts.sum() - len(counts)) / 2)


def tune_amounts(
    sample: Sample, poolings: Sequence[float], shrinkages: Sequence[float]
) -> tuple[Tuning[tuple[float, float]], float]:
    """Pooling and shrinkage by the Brier score, which is smooth and bounded; the temperature.

    Shrinkage treats the predictors as more independent than they are, and in wide data many small
    errors of estimation then add up to certainty, which the temperature undoes.
    """
    pairs, folds = list(product(poolings, shrinkages)), sample.folds(5, part_copies=True)
    densities = partial(log_densities, sample, poolings, shrinkages)

    def path(train: Array, test: Array) -> Iterator[Array | None]:
        found = densities(train, test)
        return (None if d is None else posterior(d.T, sample.priors).T for d in found)

    if is_wide(len(sample.columns), sample.counts):
        tuning, temperature = tune_calibrated(sample, pairs, densities, folds=folds, loss="brier")
    else:
        tuning, temperature = tune(sample, pairs, path, folds=folds, loss="brier"), 1.0
    if np.isinf(tuning.losses).all() and len(pairs) > 1:
        raise FormdaError("Every covariance tried is singular. Allow more pooling or shrinkage.")
    return tuning, temperature


def log_densities(
    sample: Sample,
    poolings: Sequence[float],
    shrinkages: Sequence[float],
    train: Array,
    test: Array,
) -> Iterator[Array | None]:
    """Those of a fold's test cases, for each pair of amounts; None where the fit is singular."""
    fold, g = sample.take(train), len(sample.groups)
    if len(sample.columns) > len(fold):  # where reading the columns again would cost the most
        moments: Moments = WideMoments.of_rows(sample.x[train], fold.y, g, fold.frequencies)
        points = sample.x[test]
    else:
        moments, points = fold.moments, sample.read(np.asarray(test)).T
    size = abs(moments.means).max(axis=0)
    varying = np.flatnonzero(~is_constant(moments.squares.sum(axis=0), size, moments.n))
    moments, points = moments.select(varying), points[:, varying]
    absent = np.where(moments.counts > 0, 0, -np.inf)
    for pooling in poolings:
        if moments.df <= 0 or not len(varying) or (not pooling and sample.counts.min() < 2):
            yield from repeat(None, len(shrinkages))
            continue
        owners = {None: slice(None)} if pooling == 1 else {j: slice(j, j + 1) for j in range(g)}
        paths = [
            _along_shrinkage(moments, mixture(moments, j, pooling), groups, points, shrinkages)
            for j, groups in owners.items()
        ]
        for parts in zip(*paths, strict=True):
            yield None if any(part is None for part in parts) else np.hstack(parts) + absent


def _along_shrinkage(
    moments: Moments, mix: Array, groups: slice, points: Array, shrinkages: Sequence[float]
) -> Iterator[Array | None]:
    """The log densities in groups that share a covariance. Shrinking it leaves its axes alone."""
    if not (mix @ moments.squares > 0).all():
        yield from repeat(None, len(shrinkages))
        return
    sd, values, vectors = moments.spectrum(mix)
    z, means = (points - moments.mean) / sd, (moments.means[groups] - moments.mean) / sd
    along = ((z @ vectors)[:, None] - means @ vectors) ** 2
    unspanned, rest = len(sd) - len(values), np.zeros(along.shape[:2])
    if unspanned:
        rest = np.column_stack([((z - mean) ** 2).sum(axis=1) for mean in means]) - along.sum(2)
    for shrinkage in shrinkages:
        if not shrinkage and (unspanned or values.min() <= TOLERANCE):
            yield None
            continue
        shrunk, floor = (1 - shrinkage) * values + shrinkage, shrinkage or 1
        log_det = 2 * np.log(sd).sum() + np.log(shrunk).sum() + unspanned * np.log(floor)
        yield -0.5 * (along @ (1 / shrunk) + rest / floor + log_det)
