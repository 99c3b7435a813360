"""Tune a discriminant whose fitted scores flatter, and calibrate its posteriors, in one pass."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from formda.model.sample import Sample
from formda.model.splits import Split
from formda.numerics.arrays import Array
from formda.numerics.decisions import posterior
from formda.validation.resampling import held_out_weights
from formda.validation.tuning import Path, Tuning, tune

C = TypeVar("C")

HOTTEST = 1e12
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
    found = [list(path(train, test)) for train, test in folds]
    temperatures = [
        1.0
        if any(part is None for part in parts)
        else _temperature(np.vstack(parts).T, y, weights, sample.priors)
        for parts in zip(*found, strict=True)
    ]
    in_turn = iter(found)

    def calibrated(train: Array, test: Array) -> Iterator[Array | None]:
        pairs = zip(next(in_turn), temperatures, strict=True)
        return (None if d is None else posterior(d.T / t, sample.priors).T for d, t in pairs)

    tuning = tune(sample, candidates, calibrated, folds=folds, **options)
    temperature = temperatures[tuning.chosen]
    parts = [part for fold in found if (part := fold[tuning.chosen]) is not None]
    if luck and len(parts) == len(folds):
        at = np.concatenate([test for _, test in folds])
        z2 = _squared_z(sample, np.vstack(parts), at, weights)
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


def _temperature(densities: Array, y: Array, weights: Array, priors: Array) -> float:
    """The log loss is convex in its reciprocal, so the sign of the slope guides a bisection."""
    own = densities[y, np.arange(len(y))]
    known = np.isfinite(own)
    gaps = np.ascontiguousarray(densities[:, known] - own[known])
    weighted = np.where(np.isfinite(gaps), gaps, 0) * weights[known]

    def too_sure(temperature: float) -> bool:
        return bool(np.vdot(posterior(gaps / temperature, priors), weighted) > 0)

    if not too_sure(1):
        return 1.0
    low, high = 1.0, HOTTEST
    for _ in range(10):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if too_sure(middle) else (low, middle)
    return high
