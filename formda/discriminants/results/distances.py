"""How far each row lies from each group. A training row is judged by the fit without it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from formda.checks import check_count
from formda.design.matrix import Design
from formda.design.model_frame import ModelFrame
from formda.discriminants.inference import regions
from formda.discriminants.solver.discriminant import Discriminant
from formda.discriminants.solver.leave_one_out import left_out_distances
from formda.discriminants.solver.rules import Distances
from formda.errors import require
from formda.model.fitted_model import FittedModel
from formda.numerics import decisions
from formda.numerics.arrays import Array, blocks
from formda.validation.predictions import Predictions
from formda.validation.validity import conditions_of, objection


def region_model(fitted: FittedModel, n_functions: int | None = None) -> Discriminant:
    """The analysis in the space of the regions: the first functions, or else the predictors."""
    model: Discriminant = fitted.parameters.with_functions()
    require(objection("region", conditions_of(fitted)))
    if n_functions is not None:
        most = len(model.canonical.eigenvalues)
        return model.reduced(check_count("n_functions", n_functions, 1, most))
    # Separate covariances that were fitted to the scores may not exist for the predictors.
    return model if model.settings.separate else model.reduced(None)


def typicality(
    fitted: FittedModel,
    design: Design,
    training: ModelFrame | None,
    n_functions: int | None = None,
    only: Array | None = None,
) -> Array:
    """For each row and group; with `only`, for one group in each row.

    `training` gives the fit's cases, if the design is of the rows that it was fitted to.
    """
    model = region_model(fitted, n_functions)
    g, whole = len(fitted.counts), model.distances(model.space.means[:0].T)
    found = fitted.evaluate(
        lambda x: np.column_stack([model.squared_distances(x), _n_values(model.place(x))]),
        design,
        g + 1,
    ).T
    squared, q = found[:-1], found[-1]
    counts, df = (np.array(np.broadcast_to(v, squared.shape)) for v in (whole.counts, whole.df))
    for cases, left_out, _ in _left_out(fitted, model, training) if training else ():
        rows = cases.positions
        squared[:, rows], _, counts[:, rows], df[:, rows] = left_out
    at = ... if only is None else (only, np.arange(len(design)))
    picked = whole._replace(squared=squared[at], counts=counts[at], df=df[at])
    return _typicality(fitted, picked, q).T


def _n_values(points: Array) -> Array:
    return np.asarray(len(points) - np.isnan(points).sum(axis=0))


def _typicality(fitted: FittedModel, distances: Distances, q: Array) -> Array:
    """Incomplete cases estimate the means and covariances as well as fewer complete ones would."""
    counts = fitted.case_counts
    if counts.n_incomplete:
        cells = len(fitted.blueprint.formula.columns) * (counts.used + counts.dropped).total()
        share = 1 - counts.missing.total() / cells
        distances = distances._replace(counts=distances.counts * share, df=distances.df * share**2)
    return regions.typicality(distances, q)


def to_own_group(fitted: FittedModel, training: ModelFrame) -> tuple[Array, Array]:
    """Each case's leave-one-out distance to its own group, and its typicality there."""
    model, parts, start = region_model(fitted), [], 0
    for cases, left_out, q in _left_out(fitted, model, training):
        y, start = training.strata[start : start + len(cases)], start + len(cases)
        parts.append([v[y, np.arange(len(y))] for v in np.broadcast_arrays(*left_out, q)])
    *own, q = np.hstack(parts)
    return own[0], _typicality(fitted, Distances(*own), q)


def _left_out(
    fitted: FittedModel, model: Discriminant, training: ModelFrame
) -> Iterator[tuple[Design, Distances, Array]]:
    for block in blocks(len(training), len(fitted.blueprint.columns)):
        cases = training.design.take(block)
        points = model.place(fitted.encoder.read(cases).T)
        yield cases, left_out_distances(model, points, training, block)[0], _n_values(points)


def casewise(
    fitted: FittedModel, design: Design, training: ModelFrame | None, actual: Array
) -> dict[str, Any]:
    """The columns of `DiscriminantResults.casewise`, but for the scores."""
    model: Discriminant = fitted.parameters
    g, rows, rule = len(fitted.counts), np.arange(len(design)), model.decision_rule
    proba, best = fitted.classify(design)
    utilities = fitted.evaluate(lambda x: model.utilities(model.place(x)).T, design, g).T
    tied = decisions.leaders(utilities).sum(axis=0) > 1
    squared = fitted.evaluate(model.squared_distances, design, g)
    if model.settings.rule == "bayes" and rule.costs is None:
        # Far from a border the runner-up's posterior is 0, so distance ranks it.
        densities = fitted.evaluate(
            lambda x: model.gaussians.log_densities(model.place(x)).T, design, g
        )
        utilities = model.temperature * decisions.log(rule.priors)[:, None] + densities.T
    utilities[best, rows] = -np.inf
    second = np.where(best < 0, -1, utilities.argmax(axis=0))
    has_regions = len(model.used) and not objection("region", conditions_of(fitted))
    return {
        "actual": fitted.response.labels(actual, design.index).array,
        "predicted": fitted.response.labels(best, design.index).array,
        "posterior": proba[rows, best],
        "D2": squared[rows, best],
        "typicality": typicality(fitted, design, training, only=best) if has_regions else np.nan,
        "tied": tied,
        "second": fitted.response.labels(second, design.index).array,
        "second_posterior": proba[rows, second],
        "second_D2": squared[rows, second],
    }


def validated(fitted: FittedModel, training: ModelFrame, run: Predictions) -> dict[str, Any]:
    """Each training row's validated group and its posterior; missing for a dropped row."""
    rows, index = training.design.positions, training.design.frame.index
    rows = rows if run.positions is None else rows[run.positions]
    groups, posteriors = np.full(len(index), -1), np.full(len(index), np.nan)
    # Backwards, so that of a row's copies the first is the one that stays.
    groups[rows[::-1]] = run.assigned[::-1]
    posteriors[rows[::-1]] = run.proba[np.arange(len(rows)), run.assigned][::-1]
    return {
        "validated": fitted.response.labels(groups, index).array,
        "validated_posterior": posteriors,
    }
