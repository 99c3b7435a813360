"""Choose the two amounts of regularized discriminant analysis by cross-validation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from formda.discriminants.model.covariances import mixture
from formda.fitting.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.decisions import posterior
from formda.numerics.gaussian import Gaussians
from formda.numerics.moments import Moments
from formda.numerics.rank import TOLERANCE, is_constant
from formda.numerics.whitening import Whitener
from formda.validation.metrics import Tally

POOLINGS = (1.0, 0.9, 0.75, 0.5, 0.25, 0.1, 0.0)
SHRINKAGES = (0.0, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 1.0)


def brier_scores(sample: Sample, poolings: Sequence[float], shrinkages: Sequence[float]) -> Array:
    """The cross-validated Brier score of each pair; infinite where a covariance is singular.

    It is smooth, unlike the error rate, and no outlier can rule it, unlike the log loss.
    """
    losses, total = np.zeros((len(poolings), len(shrinkages))), 0.0
    losses[np.equal(poolings, 0) & (sample.counts.min() < 2)] = np.inf
    for train, test in sample.folds(5):
        moments = sample.take(train).moments
        test = test[moments.counts[sample.y[test]] > 0]
        size = abs(moments.means).max(axis=0)
        varying = np.flatnonzero(~is_constant(moments.squares.sum(axis=0), size, moments.n))
        moments, points, y = moments.select(varying), sample.read(test)[varying], sample.y[test]
        weights = sample.class_weights[y] * sample.frequencies[test]
        priors, total = sample.priors * (moments.counts > 0), total + weights.sum()
        for a, pooling in enumerate(poolings):
            mixes = (mixture(moments, j, pooling) for j in range(len(priors)))
            own = [_whitener(moments, mix) for mix in mixes]
            for b, shrinkage in enumerate(shrinkages):
                if not all(w is not None and (shrinkage or _has_full_rank(w)) for w in own):
                    losses[a, b] = np.inf
                    continue
                shrunk = tuple(replace(w, shrinkage=shrinkage) for w in own if w is not None)
                proba = posterior(Gaussians(moments.means, shrunk).log_densities(points), priors)
                losses[a, b] += Tally.of(y, y, proba, weights).brier
    return losses / total


def _whitener(moments: Moments, mix: Array) -> Whitener | None:
    return Whitener(*moments.spectrum(mix)) if (mix @ moments.squares > 0).all() else None


def _has_full_rank(whitener: Whitener) -> bool:
    return len(whitener.values) == len(whitener.sd) and whitener.values.min() > TOLERANCE
