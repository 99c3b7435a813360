"""Choose the amounts of regularization, and calibrate what they give, by cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from formda.discriminants.solver.covariances import mixture
from formda.discriminants.solver.discriminant import Discriminant
from formda.errors import FormdaError
from formda.model import splits
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.decisions import posterior
from formda.numerics.gaussian import Gaussians
from formda.numerics.moments import Moments, WideMoments
from formda.numerics.rank import TOLERANCE, is_constant
from formda.numerics.whitening import Whitener
from formda.validation.tuning import Tuning, tune

POOLINGS = (1.0, 0.9, 0.75, 0.5, 0.25, 0.1, 0.0)
SHRINKAGES = (0.0, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 1.0)
TEMPERATURES = np.geomspace(1, 1e5, 36).tolist()


def tune_amounts(
    sample: Sample, poolings: Sequence[float], shrinkages: Sequence[float]
) -> Tuning[tuple[float, float]]:
    """Choose pooling and shrinkage by the Brier score, which is smooth and bounded."""

    def path(train: Array, test: Array) -> Iterator[Array | None]:
        for densities in _log_densities(sample, poolings, shrinkages, train, test):
            yield None if densities is None else posterior(densities, sample.priors).T

    pairs, folds = list(product(poolings, shrinkages)), sample.folds(5, part_copies=True)
    tuning = tune(sample, pairs, path, folds=folds, loss="brier")
    if np.isinf(tuning.losses).all():
        raise FormdaError("Every covariance tried is singular. Allow more pooling or shrinkage.")
    return tuning


def calibrated(model: Discriminant, sample: Sample) -> Discriminant:
    """Divide a wide, shrunk fit's log densities by the number with the least log loss.

    Shrinkage treats the predictors as more independent than they are, and many small errors of
    estimation then add up to certainty.
    """
    if not model.pooled.shrinkage or len(model.used) <= model.moments.df / 2:
        return model
    if not (model.tuned or model.settings.shrinkage == "auto"):
        sample.note(
            "With so many predictors the posteriors overstate certainty. They are calibrated when "
            "the amount of shrinkage is chosen from the data, and not when it is given."
        )
        return model
    if splits.count_units(sample.frame) < 2:
        return model
    pooling = model.settings.pooling if model.settings.separate else 1.0
    shrinkage = float(np.mean([w.shrinkage for w in model.own or [model.pooled]]))

    def path(train: Array, test: Array) -> Iterator[Array | None]:
        (densities,) = _log_densities(sample, [pooling], [shrinkage], train, test)
        if densities is None:  # a fold that fails favours no candidate
            densities = np.zeros((len(sample.groups), len(test)))
        return (posterior(densities / t, sample.priors).T for t in TEMPERATURES)

    tuning = tune(sample, TEMPERATURES, path, folds=sample.folds(5, part_copies=True))
    return replace(model, temperature=tuning.best)


def _log_densities(
    sample: Sample,
    poolings: Sequence[float],
    shrinkages: Sequence[float],
    train: Array,
    test: Array,
) -> Iterator[Array | None]:
    """For each pair of amounts. One decomposition for each group and pooling serves them all."""
    fold, g = sample.take(train), len(sample.groups)
    if len(sample.columns) > len(fold):  # where reading the columns again would cost the most
        moments: Moments = WideMoments.of_rows(sample.x[train], fold.y, g, fold.frequencies)
        points = sample.x[test].T
    else:
        moments, points = fold.moments, sample.read(np.asarray(test))
    size = abs(moments.means).max(axis=0)
    varying = np.flatnonzero(~is_constant(moments.squares.sum(axis=0), size, moments.n))
    moments, points = moments.select(varying), points[varying]
    absent = np.where(moments.counts > 0, 0, -np.inf)[:, None]
    for pooling in poolings:
        owners = [None] if pooling == 1 else range(g)
        own = (
            [_whitener(moments, mixture(moments, j, pooling)) for j in owners]
            if moments.df > 0
            else [None]
        )
        for shrinkage in shrinkages:
            usable = [w for w in own if w is not None and (shrinkage or _has_full_rank(w))]
            if len(usable) < len(own) or (not pooling and sample.counts.min() < 2):
                yield None
                continue
            shrunk = tuple(replace(w, shrinkage=shrinkage) for w in usable)
            yield Gaussians(moments.means, shrunk).log_densities(points) + absent


def _whitener(moments: Moments, mix: Array) -> Whitener | None:
    variances = mix @ moments.squares
    return Whitener(*moments.spectrum(mix)) if len(variances) and (variances > 0).all() else None


def _has_full_rank(whitener: Whitener) -> bool:
    return len(whitener.values) == len(whitener.sd) and whitener.values.min() > TOLERANCE
