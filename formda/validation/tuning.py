"""The one tuner: choose among candidates by their loss on cases that were held out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise, takewhile
from typing import Any, Literal

import numpy as np

from formda.design.matrix import Design
from formda.errors import FormdaError, Unavailable, attempt
from formda.model import splits
from formda.model.choice import C, Tuning
from formda.model.decision_rule import cheapest
from formda.model.fitted_model import FittedModel
from formda.model.method import Method, Spec
from formda.model.sample import Sample
from formda.model.splits import Split
from formda.model.training import train as train_on
from formda.numerics.arrays import Array
from formda.validation import metrics
from formda.validation.resampling import held_out_weights, refit, resample

# For one split, the test cases' posteriors under each candidate in turn; None where one fails.
Path = Callable[[Array, Array], Iterator[Array | None]]

Loss = Literal["log_loss", "brier", "error", "cost", "squared_error"]

# The powers fall evenly from 1. The last is above 0, so that the likeliest group stays ahead.
TEMPERATURES = [20 / steps for steps in range(20, 0, -1)] + [50.0]


def tune(
    sample: Sample,
    candidates: Sequence[C],
    by: Method | Spec | Path,
    *,
    folds: Iterable[Split] | None = None,
    loss: Loss = "log_loss",
    priors: bool = True,
    margin: float = 0,
    prefer: Literal["first", "last"] = "first",
    patience: int | None = None,
) -> Tuning[C]:
    """Choose among candidates by cross-validation within a sample.

    Parameters
    ----------
    sample : Sample
    candidates : sequence
    by : Method, Spec or callable
        A method, to be fitted afresh with each candidate as a mapping of the options that it
        changes. Or a shortcut, such as a warm-started path: a generator function
        ``path(train, test)`` of a fold's positions, which yields the test cases' posteriors for
        each candidate in turn, or None where one fails.
    folds : iterable of (train, test) positions, optional
        By default ``sample.folds(part_copies=True)``.
    loss : {"log_loss", "brier", "error", "cost", "squared_error"}
        "error" and "cost" judge the groups that a method assigns; the last is for a regression.
    priors : bool
        Weigh the groups by their priors. Turn it off if the posteriors do not follow them.
    margin, prefer
        As for `Tuning.of`.
    patience : int, optional
        Stop once this many candidates in a row have done no better than the one before them.

    Returns
    -------
    Tuning

    Examples
    --------
    >>> import formda
    >>> from formda.plugin import find_method
    >>> sample = formda.discriminant("species ~ .", formda.datasets.load("iris")).sample
    >>> tune(sample, [{"shrinkage": 0.01}, {"shrinkage": 1}], find_method("lda")).best
    {'shrinkage': 0.01}
    """
    by = Spec.of(by) if isinstance(by, Method) else by
    path = partial(_refits, by, sample, candidates, loss) if isinstance(by, Spec) else by
    measure = partial(_losses, loss, sample)
    tests, paths = [], []
    for train, test in sample.folds(part_copies=True) if folds is None else folds:
        y, weights = sample.y[test], held_out_weights(sample, test)
        if sample.rule is not None:
            # No candidate helps with a group that the fold has never seen.
            weights = weights * (splits.take(sample.frame, train).counts > 0)[y]
            weights = weights * sample.class_weights[y] if priors else weights
        tests.append((y, weights))
        paths.append(path(train, test))
    total = sum(weights.sum() for _, weights in tests) or 1

    losses: list[float] = []
    for _ in candidates:
        pairs = zip(tests, resample(next, paths), strict=True)
        parts = [np.inf if p is None else w @ measure(y, p) for (y, w), p in pairs]
        losses.append(sum(parts) / total)
        if (
            patience
            and len(losses) > patience
            and min(losses[-patience:]) > losses[-patience - 1] - 1e-6
        ):
            break
    if isinstance(by, Spec) and not np.isfinite(losses).any():
        first: Any = candidates[0]
        why = attempt(partial(train_on, by.changing(**first), sample))
        cause = why.reason if isinstance(why, Unavailable) else "Some fold is too small."
        raise FormdaError(f"No candidate can be fitted in every fold. {cause}")
    return Tuning.of(candidates[: len(losses)], losses, margin, prefer)


def choose_temperature(y: Array, proba: Array, weights: Array, priors: Array) -> float:
    """The temperature, from 1 to 50, that gives held-out posteriors the least log loss.

    Parameters
    ----------
    y : array (n,)
        The true groups of cases that were held out.
    proba : array (n, g)
        Their posteriors, under the priors.
    weights : array (n,)
        What each counts for under the priors.
    priors : array (g,)

    References
    ----------
    Guo, C., Pleiss, G., Sun, Y., & Weinberger, K. Q. (2017). On calibration of modern neural
    networks. *Proceedings of Machine Learning Research*, 70, 1321–1330.

    Examples
    --------
    Posteriors of .9 that are right three times in four:

    >>> y, proba = np.array([0, 0, 0, 1]), np.tile([0.9, 0.1], (4, 1))
    >>> choose_temperature(y, proba, np.ones(4), np.array([0.5, 0.5]))
    2.0
    """
    proba = np.asfortranarray(proba)  # in which sums over a few groups are several times as fast
    losses = (weights @ metrics.log_loss(y, tempered(proba, t, priors)) for t in TEMPERATURES)
    # The loss is convex in 1 / temperature, so it is least where it first fails to fall.
    falls = (later < loss * (1 - 1e-9) for loss, later in pairwise(losses))
    return TEMPERATURES[sum(takewhile(bool, falls))]


def tempered(proba: Array, temperature: float, priors: Array) -> Array:
    """Draw each row of posteriors toward the priors, without changing its likeliest group.

    The row keeps the weight 1 / temperature in a geometric mean with the priors, of which none
    counts for more than that of the likeliest group.

    Examples
    --------
    >>> tempered(np.array([[0.8, 0.2], [0.1, 0.9]]), 2, np.array([0.8, 0.2]))
    array([[0.8 , 0.2 ],
           [0.25, 0.75]])
    """
    if temperature == 1:
        return proba
    caps = np.where(cheapest(proba, None), priors, 1).min(axis=1, keepdims=True)
    mixed = proba ** (1 / temperature) * np.minimum(priors, caps) ** (1 - 1 / temperature)
    return np.asarray(mixed / mixed.sum(axis=1, keepdims=True))


def _refits(
    spec: Spec, sample: Sample, candidates: Sequence[Any], loss: Loss, train: Array, test: Array
) -> Iterator[Array | None]:
    read = partial(_predictions, loss)
    for options in candidates:
        found = attempt(partial(refit, spec.changing(**options), sample, read, (train, test)))
        yield None if isinstance(found, Unavailable) else found


def _predictions(loss: Loss, fitted: FittedModel, design: Design) -> Array:
    """Where only the group assigned counts, it is held certain."""
    if fitted.rule is None:
        return fitted.predict_numbers(design)
    proba, assigned = fitted.classify(design)
    return np.eye(proba.shape[1])[assigned] if loss in {"error", "cost"} else proba


def _losses(loss: Loss, sample: Sample, y: Array, predicted: Array) -> Array:
    if loss == "squared_error":
        return np.asarray((y - predicted) ** 2)
    if loss in {"error", "cost"}:
        costs = sample.costs if loss == "cost" else 1 - np.eye(len(sample.groups))
        return np.asarray((costs[y] * predicted).sum(axis=1))
    return np.asarray(getattr(metrics, loss)(y, predicted))
