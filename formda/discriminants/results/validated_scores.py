"""Scores that do not flatter: each case is placed by functions that were fitted without it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from formda.design.matrix import Design
from formda.discriminants.solver.discriminant import Discriminant
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.model.training import Constant
from formda.numerics.arrays import Array
from formda.validation.predictions import Answers, answers
from formda.validation.resampling import over_folds
from formda.validation.schemes import Scheme


class Validated(NamedTuple):
    """The cases' scores, and each function's correlation with the groups."""

    scores: Array
    correlations: Array


class Placed(NamedTuple):
    """A fold's held-out rows and its own centroids, at unit total variance.

    The closer a fit follows its cases, the more its variance within groups differs between folds.
    """

    scores: Array
    centroids: Array  # 0 for a group or function that the fold lacks

    def turned(self, whole: Discriminant, freely: bool) -> Array:
        """The scores, rotated so that the centroids best match those of the whole fit.

        The held-out cases had a say in which contrasts of the groups come first there, so unless
        the rotation is free it stays within the first two functions, and the others change sign.
        """
        sd = np.sqrt(1 + whole.canonical.eigenvalues)
        products = self.centroids.T * whole.moments.counts @ whole.score_moments.means / sd
        if not freely:
            blocks = np.maximum(np.arange(len(sd)), 1)
            products *= blocks == blocks[:, None]
        left, _, right = np.linalg.svd(products)
        return np.asarray(self.scores @ left @ right * sd)


def predictors_per_case(fitted: FittedModel) -> float:
    """The columns that the method could choose from, over the degrees of freedom within groups."""
    return len(fitted.blueprint.columns) / max(fitted.counts.sum() - len(fitted.counts), 1)


class Fold(NamedTuple):
    """A fold's test positions, and all that the results read from its fit."""

    test: Array
    answers: Answers
    placed: Placed


def ten_folds(fitted: FittedModel, sample: Sample) -> list[Fold]:
    """Fit the folds once, for both the validated classification and the validated scores."""
    n_functions, folds = len(fitted.parameters.analysis.canonical.eigenvalues), sample.folds()
    scheme = replace(Scheme.of(sample, 10), size=len(folds), splits=folds.copy)

    def read(fold: FittedModel, held_out: Design) -> tuple[Answers, Placed]:
        return answers(fold, held_out), place(n_functions, fold, held_out)

    return [Fold(test, *found) for test, found in over_folds(fitted.spec, sample, scheme, read)]


def validate_scores(
    fitted: FittedModel, sample: Sample, folds: list[Fold], slips: Array
) -> Validated:
    """From the folds' scores.

    The correlations are with the true group's centroid in the same fold, and leave out the cases
    at the positions `slips`.
    """
    whole, w = fitted.parameters.analysis, sample.frequencies.copy()
    w[slips] = 0
    n_functions = len(whole.canonical.eigenvalues)
    scores, own, targets = np.empty((3, len(sample), n_functions))
    for test, _, fold in folds:
        scores[test], own[test] = fold.turned(whole, freely=False), fold.scores
        targets[test] = fold.centroids[sample.y[test]]
    spread = np.sqrt(np.maximum((w @ own**2) * (w @ targets**2), 1e-300))
    return Validated(scores, w @ (own * targets) / spread)


def has_functions(fold: FittedModel) -> bool:
    """False for a fold with one group, or with no predictor left."""
    return not isinstance(fold.parameters, Constant) and len(fold.parameters.analysis.used) > 0


def place(n_functions: int, fold: FittedModel, held_out: Design) -> Placed:
    """On a fold's first functions."""
    scores, centroids = (np.zeros((n, n_functions)) for n in (len(held_out), len(fold.counts)))
    if has_functions(fold):
        analysis = fold.parameters.analysis
        sd = np.sqrt(1 + analysis.canonical.eigenvalues)
        k = min(n_functions, len(sd))
        scores[:, :k] = (fold.evaluate(fold.parameters.scores, held_out, len(sd)) / sd)[:, :k]
        centroids[fold.counts > 0, :k] = (analysis.score_moments.means / sd)[:, :k]
    return Placed(scores, centroids)
