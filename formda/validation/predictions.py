"""Cases with their true and predicted groups."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from formda.design.model_frame import ModelFrame
from formda.model.fitted_model import FittedModel
from formda.numerics.arrays import Array
from formda.validation.metrics import Tally, auc


@dataclass(frozen=True, eq=False)
class Predictions:
    """One pass over some cases. A row whose copies fell in several folds stands once for each.

    Attributes
    ----------
    y, weights : array
        The true groups, and the cases that each entry stands for (None if always one).
    proba, assigned : array
        The posteriors, and the groups that were assigned.

    Examples
    --------
    >>> import formda
    >>> from formda.plugin import Spec, cross_predict, find_method
    >>> sample = formda.discriminant("species ~ .", formda.datasets.load("iris")).sample
    >>> (found,) = cross_predict(Spec.of(find_method("qda")), sample, sample.folds(5))
    >>> found.proba.shape, bool((found.assigned == found.y).mean() > 0.9)
    ((150, 3), True)
    """

    y: Array
    weights: Array | None
    proba: Array
    assigned: Array
    positions: Array | None = None  # among the cases, rising; None if each stands once, in order
    folds: Array | None = None  # the number of each entry's fold; None if no two share one

    @staticmethod
    def of(fitted: FittedModel, cases: ModelFrame) -> Predictions:
        """What one fit predicts for some cases."""
        return Predictions(cases.strata, cases.weights, *fitted.classify(cases.design))

    @cached_property
    def tally(self) -> Tally:
        """The confusion matrix and the summed losses."""
        return Tally.of(self.y, self.assigned, self.proba, self.weights)

    @cached_property
    def aucs(self) -> Array:
        """Each group's AUC against the rest."""
        return np.array([auc(self.y == j, p, self.weights) for j, p in enumerate(self.proba.T)])
