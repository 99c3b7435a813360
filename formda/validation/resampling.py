"""The one resampling loop, and cross-validation on it: all is learned again in every fold."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from formda.design.matrix import Design
from formda.errors import FormdaError
from formda.model import splits
from formda.model.fitted_model import FittedModel
from formda.model.method import Spec
from formda.model.sample import Sample
from formda.model.splits import Split
from formda.model.training import train
from formda.numerics.arrays import Array
from formda.progress import progress, quietly
from formda.validation.predictions import Answers, Predictions, answers
from formda.validation.schemes import Scheme
from formda.validation.workers import IdleCores, Jobs, in_workers, jobs_for, on_idle_cores

T = TypeVar("T")
R = TypeVar("R")

MAX_REFITS = 20_000


class FoldError(FormdaError):
    """A method that could be fitted to all the cases, but not in some fold."""


def resample(
    task: Callable[[T], R],
    resamples: Iterable[T],
    title: str = "",
    size: int | None = None,
    n_jobs: Jobs = 1,
) -> Iterator[R]:
    """Do a task for each split, draw or shuffle, in order. With a title, long work shows a bar."""
    task = partial(quietly, task) if title else task
    size = len(resamples) if isinstance(resamples, Sized) else size
    found: Iterable[R] = map(task, resamples)
    if isinstance(n_jobs, IdleCores):
        if size and size > 1:
            found = on_idle_cores(task, resamples, size, n_jobs.on_threads)
    elif n_jobs != 1:
        found = in_workers(task, resamples, n_jobs)
    return iter(progress(found, title, size) if title else found)


def refit(spec: Spec, sample: Sample, read: Callable[[FittedModel, Design], R], split: Split) -> R:
    """Train on one side of a split, and read something from the fit and the rows of the other."""
    fold, held_out = sample.split(*split)
    return read(train(spec, fold), held_out)


def over_folds(
    spec: Spec,
    sample: Sample,
    folds: Scheme | Iterable[Split],
    read: Callable[[FittedModel, Design], R],
    n_jobs: int | None = None,
) -> list[tuple[Array, R]]:
    """The test positions of each fold, with what is read from its fit."""
    title, size = "", None
    if isinstance(folds, Scheme):
        check_refits(folds)
        title, size, folds = folds.label, folds.size, folds.splits()
    task, jobs = partial(_tested, spec, sample, read), jobs_for([spec], sample, n_jobs)
    with fitting_folds():
        return list(resample(task, folds, title, size, jobs))


@contextmanager
def fitting_folds() -> Iterator[None]:
    """Say of any refusal that it came from a fold."""
    try:
        yield
    except FormdaError as error:
        raise FoldError(f"The method cannot be fitted in every fold: {error}") from error


def check_refits(scheme: Scheme) -> None:
    """Refuse a leave-one-out that would take too long."""
    if scheme.leaves_one_out and scheme.size > MAX_REFITS:
        raise FormdaError(
            f"Leave-one-out would refit this method {scheme.size:,} times; the limit is "
            f"{MAX_REFITS:,}. Use cross-validation with 10 folds."
        )


def _tested(spec: Spec, sample: Sample, read: Any, split: Split) -> tuple[Array, Any]:
    return split[1], refit(spec, sample, read, split)


def held_out_weights(sample: Sample, test: Array) -> Array:
    """The cases that each of a fold's test positions stands for."""
    weights = splits.weights_of(sample.frame, test)
    return np.ones(len(test)) if weights is None else weights


def cross_predict(
    spec: Spec, sample: Sample, folds: Scheme | Iterable[Split], n_jobs: int | None = None
) -> list[Predictions]:
    """Predict each case from a classifier that was trained without it.

    Parameters
    ----------
    spec : Spec
    sample : Sample
    folds : iterable of (train, test) positions
        Such as ``sample.folds()``.
    n_jobs : int, optional
        As for `compare`.

    Returns
    -------
    list of Predictions
        One for each pass over the cases. A new pass begins when a case comes up again.

    Examples
    --------
    >>> import formda
    >>> from formda.plugin import Spec, find_method
    >>> sample = formda.discriminant("species ~ .", formda.datasets.load("iris")).sample
    >>> len(cross_predict(Spec.of(find_method("qda")), sample, 2 * sample.folds(5)))
    2
    """
    return in_passes(sample, over_folds(spec, sample, folds, answers, n_jobs))


def in_passes(sample: Sample, tested: Iterable[tuple[Array, Answers]]) -> list[Predictions]:
    """Join the test positions of folds, with the answers for them, into passes over the cases."""
    passes: list[list[tuple[Any, ...]]] = []
    untested = np.zeros(len(sample))
    for i, (test, found) in enumerate(tested):
        weights = held_out_weights(sample, test)
        if not passes or (weights > untested[test] + 1e-9).any():
            passes.append([])
            untested = sample.frequencies.copy()
        untested[test] -= weights
        passes[-1].append((np.asarray(test), weights, np.full(len(test), i), *found))
    return [_joined(sample, parts) for parts in passes]


def _joined(sample: Sample, parts: list[tuple[Any, ...]]) -> Predictions:
    *arrays, tuned = zip(*parts, strict=True)
    positions, weights, folds, proba, assigned, scores = map(np.concatenate, arrays)
    order = np.argsort(positions, kind="stable")
    at = positions[order]
    return Predictions(
        sample.y[at],
        None if sample.weights is None else weights[order],
        proba.T.take(order, axis=1).T,
        assigned[order],
        None if sample.units is None else sample.units[at],
        sample.has_sampling_weights,
        at,
        folds[order],
        scores[order] if np.isnan(proba[:, 0]).any() else None,
        tuple(filter(None, tuned)),
    )


def by_shortcut(fitted: FittedModel, sample: Sample) -> tuple[Predictions, list[int]] | None:
    """Leave-one-out by the method's shortcut, if it has one for this fit; and the cases that fail.

    A case that the shortcut doubts is refitted. If nothing can be fitted without it, it keeps the
    shortcut's answer, which rules out its own group.
    """
    shortcut = fitted.spec.method.leave_one_out
    if shortcut is None or fitted.tuned or (found := shortcut(fitted, sample)) is None:
        return None
    (proba, assigned, doubtful), failed = found, []
    for i in doubtful.tolist():
        split = splits.without_case(sample.frame, i)
        try:
            proba[[i]], assigned[[i]] = refit(fitted.spec, sample, FittedModel.classify, split)
        except FormdaError:
            failed.append(i)
    run = Predictions.of(sample.frame, proba, assigned)
    return replace(run, folds=np.arange(len(sample))), failed
