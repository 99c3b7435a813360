"""Which fits the shortcut serves, and how their shuffles are fitted."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from formda.discriminants import fits
from formda.discriminants.closed_form import has_closed_form
from formda.discriminants.regularization import is_wide
from formda.discriminants.shuffles.folds import Solver, ten_fold_excess
from formda.discriminants.shuffles.narrow import Narrow
from formda.discriminants.shuffles.total import Total
from formda.discriminants.shuffles.wide import Wide
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.numerics.arrays import Array, members_of

# Beyond these, one shuffle is so much work that a batch gains little, and costs memory.
MAX_CELLS, MAX_PRODUCTS = 2e6, 2e6
MAX_WIDE_CASES, MAX_NARROW_COLUMNS = 200, 40


def batched(fitted: FittedModel, sample: Sample) -> Mapping[str, Callable[..., Array]] | None:
    """For each statistic, the evidence in a batch of shuffles; or None for another kind of fit."""
    if not _is_plain_and_linear(fitted):
        return None
    x, model = fitted.blueprint.read(sample.design), fitted.parameters
    if model.selection is None and has_closed_form(fitted, sample):
        total = Total(x, sample.decision_rule)
        return {"wilks_lambda": total.wilks, "accuracy": total.left_out_excess}
    if (solver := _solver(fitted, x - x.mean(axis=1, keepdims=True))) is None:
        return None

    def wilks(labels: Array, priors: Array, observed: float) -> Array:
        members = members_of(labels[:, None], len(sample.groups), np.ones(1))
        return solver.fit(members).wilks

    return {"wilks_lambda": wilks, "accuracy": partial(ten_fold_excess, solver, sample)}


def _is_plain_and_linear(fitted: FittedModel) -> bool:
    if fitted.spec.method.fit not in (fits.fit_lda, fits.fit_stepwise):
        return False
    model, columns = fitted.parameters, fitted.blueprint.columns
    settings = model.settings
    return (
        settings.rule == "bayes"
        and not (settings.separate or settings.n_functions or settings.robust or model.tuned)
        and not fitted.case_counts.n_incomplete
        and (model.selection is not None or len(model.used) == len(columns))
        and fitted.counts.sum() * len(columns) <= MAX_CELLS
    )


def _solver(fitted: FittedModel, x: Array) -> Solver | None:
    """For a formula that is the same in every fold."""
    model, blueprint, (p, n) = fitted.parameters, fitted.blueprint, x.shape
    learns = any(variable.learned for variable in blueprint.formula.variables)
    if learns or any(column.origins or len(column.parts) > 1 for column in blueprint.columns):
        return None
    if shrinkage := model.settings.shrinkage:
        return Wide(x, shrinkage) if is_wide(p, fitted.counts) and n <= MAX_WIDE_CASES else None
    if p > MAX_NARROW_COLUMNS or n * p * p > MAX_PRODUCTS:
        return None
    if (search := model.selection) is None:
        return Narrow(x, None)
    limits = search.limits
    simple = limits.criterion == "wilks" and limits.direction != "backward" and not search.blocks
    return (
        Narrow(x, limits) if simple and len(search.terms) == p and limits.max_steps != 0 else None
    )
