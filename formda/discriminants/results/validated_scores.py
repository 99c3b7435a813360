"""Scores that do not flatter: each case is placed by functions that were fitted without it."""

from functools import partial

import numpy as np

from formda.design.matrix import Design
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.model.training import Constant
from formda.numerics.arrays import Array
from formda.validation.resampling import over_folds


def predictors_per_case(fitted: FittedModel) -> float:
    """The columns that the method could choose from, over the degrees of freedom within groups."""
    return len(fitted.blueprint.columns) / max(fitted.counts.sum() - len(fitted.counts), 1)


def validated_scores(fitted: FittedModel, sample: Sample) -> Array:
    """From ten folds, each turned so that its centroids best match those of the whole fit."""
    centroids = fitted.parameters.analysis.score_moments.means
    scores = np.empty((len(sample), centroids.shape[1]))
    for test, found in over_folds(fitted.spec, sample, sample.folds(), partial(_turned, centroids)):
        scores[test] = found
    return scores


def _turned(centroids: Array, fold: FittedModel, held_out: Design) -> Array:
    model, present = fold.parameters, fold.counts > 0
    if isinstance(model, Constant) or not len(model.analysis.used):
        return np.zeros((len(held_out), centroids.shape[1]))
    own = model.analysis.score_moments.means
    left, _, right = np.linalg.svd(own.T * fold.counts[present] @ centroids[present], False)
    return np.asarray(fold.evaluate(model.scores, held_out, own.shape[1]) @ left @ right)


def validated_correlations(fitted: FittedModel, sample: Sample, scores: Array) -> Array:
    """Of each function's validated scores with the centroid of the case's true group."""
    targets, w = fitted.parameters.analysis.score_moments.means[sample.y], sample.frequencies
    a, b = (v - np.average(v, axis=0, weights=w) for v in (scores, targets))
    return np.asarray(w @ (a * b) / np.sqrt(np.maximum((w @ a**2) * (w @ b**2), 1e-300)))
