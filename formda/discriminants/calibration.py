"""Tune a discriminant whose fitted scores flatter, and calibrate its posteriors, in one pass."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from formda.model.choice import Tuning
from formda.model.sample import Sample
from formda.model.splits import Split
from formda.numerics.arrays import Array
from formda.numerics.decisions import posterior
from formda.validation.resampling import held_out_weights
from formda.validation.tuning import Path, tune

C = TypeVar("C")

HOTTEST = 1e12
# The widest gap between log densities stays this large, so that they decide among equal priors.
LEAST_GAP = 1e-5
# What is kept of log densities that luck explains: enough to rank the cases.
LEAST_SHARE = 0.05


def tune_calibrated(
    sample: Sample,
    candidates: Sequence[C],
    path: Path,
    *,
    folds: Iterable[Split] | None = None,
    luck: float = 0,
    **options: Any,
) -> tuple[Tuning[C], float]:
    """Choose among candidates, each judged once its posteriors are calibrated.

    Features that were made with the labels separate the training cases better than new ones. So
    each candidate's log densities are divided by the *temperature*, 1 or more, that gives the
    held-out cases the least log loss.

    Parameters
    ----------
    sample : Sample
    candidates : sequence
        A single one is only calibrated.
    path : callable
        A generator function ``path(train, test)`` of a fold's positions. For each candidate in turn
        it yields the test cases' log densities (cases, groups), or None where it fails. They are
        without the priors, and −inf for a group that the fold lacks.
    folds : iterable of (train, test) positions, optional
        By default ``sample.folds(5, part_copies=True)``.
    luck : float
        The squared z that the chosen candidate may owe to having been chosen, such as 4. Its log
        densities are shrunk further by James and Stein's factor, 1 − luck / z².
    **options
        `loss`, `margin` and `prefer`, as for `tune`.

    Returns
    -------
    Tuning
    float
        The chosen candidate's temperature, for `DerivedDiscriminant.fit`.

    Examples
    --------
    >>> import formda
    >>> sample = formda.knn("species ~ .", formda.datasets.load("iris")).sample
    >>> def path(train, test):
    ...     gaps = sample.x[test, None] - sample.take(train).moments.means
    ...     return (-50 * gaps[:, :, column] ** 2 for column in range(4))
    >>> tuning, temperature = tune_calibrated(sample, sample.names, path)
    >>> tuning.best, temperature > 1
    ('petal_length', True)
    """
    folds = list(sample.folds(5, part_copies=True) if folds is None else folds)
    y = np.concatenate([sample.y[test] for _, test in folds])
    weights = np.concatenate([held_out_weights(sample, test) for _, test in folds])
    weights = weights * sample.class_weights[y]
    ends, g = np.cumsum([0, *(len(test) for _, test in folds)]), len(sample.groups)
    densities, fitted = np.zeros((g, len(candidates), len(y))), np.ones(len(candidates), bool)
    for (start, stop), split in zip(pairwise(ends), folds, strict=True):
        for k, part in enumerate(path(*split)):
            if part is None:
                fitted[k] = False
            else:
                densities[:, k, start:stop] = part.T
    temperatures = np.where(fitted, best_temperatures(densities, y, weights, sample.priors), 1)
    proba = _posteriors(densities, temperatures, sample.priors)
    in_turn = iter(np.split(proba.transpose(1, 2, 0), ends[1:-1], axis=1))

    def calibrated(train: Array, test: Array) -> Iterator[Array | None]:
        return (p if known else None for p, known in zip(next(in_turn), fitted, strict=True))

    tuning = tune(sample, candidates, calibrated, folds=folds, **options)
    temperature = float(temperatures[tuning.chosen])
    if luck and fitted[tuning.chosen]:
        at = np.concatenate([test for _, test in folds])
        z2 = _squared_z(sample, densities[:, tuning.chosen].T, at, weights)
        temperature /= max(1 - luck / max(z2, luck), LEAST_SHARE)
    return tuning, temperature


def _squared_z(sample: Sample, densities: Array, at: Array, weights: Array) -> float:
    """Of the mean lead of the true group's log density; subjects count as wholes."""
    known = np.isfinite(densities).all(axis=1) & (weights > 0)
    densities, at, weights = densities[known], at[known], weights[known]
    y = sample.y[at]
    leads = densities[np.arange(len(y)), y] - densities @ sample.priors
    if (total := weights @ leads) <= 0:
        return 0.0
    leads -= total / weights.sum()
    if sample.units is None:
        variance = weights * sample.case_weights[at] * sample.class_weights[y] @ leads**2
    else:
        variance = (np.bincount(sample.units[at], weights * leads) ** 2).sum()
    return float(total**2 / max(variance, 1e-12 * total**2))


def _posteriors(densities: Array, temperatures: Array, priors: Array) -> Array:
    """From log densities (groups, candidates, cases), with a temperature for each candidate."""
    tempered = (densities / temperatures[:, None]).reshape(len(priors), -1)
    return posterior(tempered, priors).reshape(densities.shape)


def best_temperatures(densities: Array, y: Array, weights: Array, priors: Array) -> Array:
    """Each candidate's, from log densities (groups, candidates, cases).

    The log loss is convex in their reciprocal, so the sign of the slope guides a bisection.
    """
    own = densities[y, :, np.arange(len(y))].T
    gaps = np.subtract(densities, own, np.zeros(densities.shape), where=np.isfinite(own))
    weighted = np.where(np.isfinite(gaps), gaps, 0) * weights

    def too_sure(temperatures: Array) -> Array:
        proba = _posteriors(gaps, temperatures, priors)
        return np.asarray(np.einsum("jki,jki->k", proba, weighted) > 0)

    low = np.ones(len(own))
    high = np.where(too_sure(low), HOTTEST, 1)
    for _ in range(10):
        middle = np.sqrt(low * high)
        hotter = too_sure(middle)
        low, high = np.where(hotter, middle, low), np.where(hotter, high, middle)
    widest = np.abs(gaps, where=np.isfinite(gaps), out=np.zeros(gaps.shape)).max(axis=(0, 2))
    return np.asarray(np.minimum(high, np.maximum(widest / LEAST_GAP, 1)))
