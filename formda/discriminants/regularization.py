"""Choose the amounts of regularization, and calibrate what they give, by cross-validation."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product, repeat

import numpy as np

from formda.discriminants.calibration import tune_calibrated
from formda.discriminants.solver.covariances import mixture
from formda.errors import FormdaError
from formda.model.choice import Tuning
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.decisions import posterior
from formda.numerics.moments import Moments, WideMoments
from formda.numerics.rank import TOLERANCE, is_constant
from formda.numerics.threads import in_threads
from formda.validation.tuning import tune

N_FOLDS = 5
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
    pairs, folds = list(product(poolings, shrinkages)), sample.folds(N_FOLDS, part_copies=True)
    densities = partial(log_densities, sample, poolings, shrinkages)

    def path(train: Array, test: Array) -> Iterator[Array | None]:
        found = densities(train, test)
        return (None if d is None else posterior(d.T, sample.priors).T for d in found)

    if is_wide(len(sample.columns), sample.counts):
        found = iter(in_threads(lambda split: iter([*densities(*split)]), folds))
        tuning, temperature = tune_calibrated(
            sample, pairs, lambda train, test: next(found), folds=folds, loss="brier"
        )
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
    rows = np.vstack([points, moments.means]) - moments.mean
    for pooling in poolings:
        if moments.df <= 0 or not len(varying) or (not pooling and sample.counts.min() < 2):
            yield from repeat(None, len(shrinkages))
            continue
        owners = {None: np.arange(g)} if pooling == 1 else {j: np.array([j]) for j in range(g)}
        parts = [
            _along_shrinkage(moments, mixture(moments, j, pooling), groups, rows, shrinkages)
            for j, groups in owners.items()
        ]
        for by_owner in zip(*parts, strict=True):
            densities = np.concatenate(by_owner) + absent[:, None]
            yield None if np.isnan(densities[:, 0]).any() else densities.T


def _along_shrinkage(
    moments: Moments, mix: Array, groups: Array, rows: Array, shrinkages: Sequence[float]
) -> Array:
    """The log densities (amounts, groups, points) in groups that share a covariance, or NaN.

    `rows` has the points, then every group's mean. Shrinking leaves the covariance's axes alone.
    """
    n, amounts = len(rows) - len(mix), np.array(shrinkages, dtype=float)[:, None]
    if not (mix @ moments.squares > 0).all():
        return np.full((len(amounts), len(groups), n), np.nan)
    sd, values, placed = moments.on_axes(mix, rows)
    along = (placed[:n] - placed[n + groups, None]) ** 2
    unspanned = len(sd) - len(values)
    if unspanned or values.min() <= TOLERANCE:
        amounts[amounts == 0] = np.nan
    shrunk = (1 - amounts) * values + amounts
    densities = (-0.5 / shrunk) @ along.mT
    densities -= np.log(sd).sum() + np.log(shrunk).sum(axis=1, keepdims=True) / 2
    if unspanned:
        whole = np.array([(rows[:n] - mean) ** 2 @ sd**-2 for mean in rows[n + groups]])
        beyond = (whole - along.sum(axis=2))[:, None]
        densities -= (beyond / amounts + unspanned * np.log(amounts)) / 2
    return np.asarray(densities.swapaxes(0, 1))
