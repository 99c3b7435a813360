"""Leave-one-out without refitting: taking a row out is a rank-one change of a scatter matrix."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from formda.discriminants.model.discriminant import Discriminant
from formda.discriminants.model.rules import DISTANCE_RULES, Distances, distance_merits
from formda.errors import FormdaError
from formda.fitting.resampling import run_fold
from formda.fitting.sample import Sample
from formda.fitting.training import Trained
from formda.numerics import decisions
from formda.numerics.arrays import Array
from formda.numerics.threads import in_threads

# A row that holds all but this share of some direction's scatter is refitted instead.
MIN_REMAINDER = 1e-6


def has_closed_form(model: Discriminant, sample: Sample) -> bool:
    """Whether the downdate equals a refit on the same columns."""
    settings = model.settings
    return (
        settings.rule in DISTANCE_RULES
        and not (settings.shrinkage or settings.pooling or settings.n_functions)
        and sample.subjects is None
        and sample.blueprint.span_is_fixed
    )


def left_out_distances(
    model: Discriminant, points: Array, y: Array, weights: Array | None
) -> tuple[Distances, Array]:
    """Each case's distances under the fit without it, and the cases for which that is unsafe.

    With h of a case taken from its group c, and d its deviation, the scatter loses a d d′ for
    a = h n_c / (n_c − h). Sherman and Morrison's formula gives the new inverse.
    """
    squared, log_dets, counts, df = model.distances(points)
    own = y, np.arange(len(y))
    h = 1.0 if weights is None else np.minimum(weights, 1)
    size, to_own = counts[y, 0], squared[own]
    remaining = np.where(size - h > 1e-9, size - h, 0)
    stretch = np.divide(size, remaining, np.zeros(len(y)), where=remaining > 0)
    old_df = df[y, 0] if model.settings.separate else df[0, 0]
    new_df = old_df - h + (remaining == 0)
    loss = h * stretch / old_df
    remainder = 1 - loss * to_own
    unsafe = (remainder < MIN_REMAINDER) | (new_df < len(points) - 1e-9)
    remainder[unsafe] = 1
    shrink = np.where(unsafe, 1, new_df / old_df)

    counts = np.repeat(counts, len(y), axis=1)
    counts[own] = remaining
    if model.settings.separate:
        log_dets, df = np.repeat(log_dets, len(y), axis=1), counts - 1
        log_dets[own] += np.log(remainder) - len(points) * np.log(shrink)
    else:
        # (x − m_j)′S⁻¹d, by the law of cosines.
        inner = squared - model.gaussians.separations.take(y, axis=1)
        inner += to_own
        inner *= inner
        inner *= loss / (4 * remainder)
        squared += inner
        squared *= shrink
        df = new_df[None]
    gone = unsafe | (remaining == 0)
    squared[own] = np.where(gone, np.inf, shrink * stretch**2 * to_own / remainder)
    return Distances(squared, log_dets, counts, df), unsafe


def leave_one_out(
    trained: Trained, options: Mapping[str, Any], sample: Sample
) -> tuple[Array, Array, Array]:
    """Posteriors (g, n), assignments, and the cases without which nothing could be fitted."""
    model, n = trained.model, len(sample)
    proba, assigned = np.empty((len(sample.groups), n)), np.empty(n, dtype=np.int16)

    def fill(block: slice) -> Array:
        points = trained.encoder.read(sample.design.take(block))
        weights = None if sample.weights is None else sample.weights[block]
        distances, unsafe = left_out_distances(model, points, sample.y[block].astype(int), weights)
        proba[:, block] = posteriors = distances.posteriors(sample.priors)
        if model.settings.rule == "bayes":
            merits = decisions.merits(posteriors, model.stakes.costs)
        else:
            merits = distance_merits(model.settings.rule, distances, model.stakes)
        assigned[block] = decisions.first_best(merits)
        return np.asarray(block.start + np.flatnonzero(unsafe))

    failed = []
    for row in np.concatenate(in_threads(fill, sample.blocks())):
        split = np.delete(np.arange(n), row), np.array([row])
        try:
            fold = run_fold(trained.method, options, sample, split, one_copy=True)
            proba[:, row], assigned[row] = fold.proba[:, 0], fold.assigned[0]
        except FormdaError:
            failed.append(row)  # it keeps the posterior that rules out its own group
    return proba, assigned, np.array(failed, dtype=int)
