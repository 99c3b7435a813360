"""Scores that do not flatter: each case is placed by functions that were fitted without it."""

from functools import partial

import numpy as np

from formda.design.matrix import Design
from formda.discriminants.solver.discriminant import Discriminant
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.model.training import Constant
from formda.numerics.arrays import Array
from formda.validation.resampling import over_folds


def predictors_per_case(fitted: FittedModel) -> float:
    """The columns that the method could choose from, over the degrees of freedom within groups."""
    return len(fitted.blueprint.columns) / max(fitted.counts.sum() - len(fitted.counts), 1)


def validated_scores(fitted: FittedModel, sample: Sample) -> Array:
    """From ten folds, each turned to match the whole fit."""
    whole = fitted.parameters.analysis
    scores = np.empty((len(sample), len(whole.canonical.eigenvalues)))
    for test, found in over_folds(fitted.spec, sample, sample.folds(), partial(turned, whole)):
        scores[test] = found
    return scores


def has_functions(fold: FittedModel) -> bool:
    """False for a fold with one group, or with no predictor left."""
    return not isinstance(fold.parameters, Constant) and len(fold.parameters.analysis.used) > 0


def turned(whole: Discriminant, fold: FittedModel, held_out: Design) -> Array:
    """A fold's scores, rotated so that its centroids best match those of the whole fit.

    They are matched at unit total variance: the closer a fit follows its cases, the more its
    variance within groups differs from fold to fold.
    """
    if not has_functions(fold):
        return np.zeros((len(held_out), len(whole.canonical.eigenvalues)))
    model, present = fold.parameters, fold.counts > 0
    own_sd, sd = (np.sqrt(1 + a.canonical.eigenvalues) for a in (model.analysis, whole))
    own, centroids = model.analysis.score_moments.means / own_sd, whole.score_moments.means / sd
    left, _, right = np.linalg.svd(own.T * fold.counts[present] @ centroids[present], False)
    return np.asarray(
        fold.evaluate(model.scores, held_out, len(own_sd)) / own_sd @ left @ right * sd
    )


def validated_correlations(fitted: FittedModel, sample: Sample, scores: Array) -> Array:
    """Of each function's validated scores with the centroid of the case's true group."""
    targets, w = fitted.parameters.analysis.score_moments.means[sample.y], sample.frequencies
    a, b = (v - np.average(v, axis=0, weights=w) for v in (scores, targets))
    return np.asarray(w @ (a * b) / np.sqrt(np.maximum((w @ a**2) * (w @ b**2), 1e-300)))
