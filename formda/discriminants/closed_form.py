"""The shortcut for leave-one-out that the discriminant methods offer."""

import numpy as np

from formda.discriminants import fits
from formda.discriminants.solver.leave_one_out import left_out_distances
from formda.discriminants.solver.rules import DISTANCE_RULES, distance_utilities
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.numerics import decisions
from formda.numerics.arrays import Array, blocks
from formda.numerics.threads import in_threads


def has_closed_form(fitted: FittedModel, sample: Sample) -> bool:
    """Whether taking a case out of the moments equals a refit without it."""
    model, spec = fitted.parameters, fitted.spec
    # A plugin that is made from one of these methods may do anything in its own fit.
    if spec.method.fit not in (fits.fit_lda, fits.fit_qda, fits.fit_rda, fits.fit_stepwise):
        return False
    settings = model.settings
    return (
        settings.rule in DISTANCE_RULES
        and not (settings.shrinkage or settings.pooling or settings.n_functions or model.tuned)
        and (model.selection is None or spec.options["max_steps"] == 0)
        and sample.units is None
        and not (settings.robust or fitted.case_counts.n_incomplete)
        and fitted.blueprint.span_is_fixed
    )


def leave_one_out(fitted: FittedModel, sample: Sample) -> tuple[Array, Array, Array] | None:
    """Each case's posteriors and group under the fit without it, and the cases to refit."""
    if not has_closed_form(fitted, sample):
        return None
    model, n = fitted.parameters, len(sample)
    proba, assigned = np.empty((len(sample.groups), n)), np.empty(n, dtype=np.int16)

    def fill(block: slice) -> Array:
        points, rule = fitted.encoder.read(sample.design.take(block)), model.decision_rule
        distances, unsafe = left_out_distances(model, points, sample.frame, block)
        proba[:, block] = posteriors = distances.posteriors(rule.priors)
        if model.settings.rule == "bayes":
            utilities = decisions.utilities(posteriors, rule.costs)
        else:
            utilities = distance_utilities(model.settings.rule, distances, rule)
        assigned[block] = decisions.first_best(utilities)
        return np.asarray(block.start + np.flatnonzero(unsafe))

    doubtful = in_threads(fill, list(blocks(n, len(fitted.blueprint.columns))))
    return proba.T, assigned, np.concatenate(doubtful)
