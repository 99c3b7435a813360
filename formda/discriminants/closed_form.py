"""Validate a sample by the closed form of leave-one-out, refitting where that is unsafe."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from formda.discriminants.model.discriminant import Discriminant
from formda.discriminants.model.leave_one_out import left_out_distances
from formda.discriminants.model.rules import DISTANCE_RULES, distance_merits
from formda.errors import FormdaError
from formda.fitting.resampling import run_fold
from formda.fitting.sample import Sample
from formda.fitting.training import Trained
from formda.numerics import decisions
from formda.numerics.arrays import Array
from formda.numerics.threads import in_threads


def has_closed_form(model: Discriminant, sample: Sample) -> bool:
    """Whether the downdate equals a refit on the same columns."""
    settings = model.settings
    return (
        settings.rule in DISTANCE_RULES
        and not (settings.shrinkage or settings.pooling or settings.n_functions)
        and sample.subjects is None
        and sample.blueprint.span_is_fixed
    )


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
