"""Cases with their true and predicted groups."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from formda.design.matrix import Design
from formda.design.model_frame import ModelFrame
from formda.model.fitted_model import FittedModel
from formda.numerics.arrays import Array
from formda.validation import roc
from formda.validation.metrics import Tally, ratio


class Answers(NamedTuple):
    """What one fit says of some rows, and the values that it chose for any open options."""

    proba: Array
    assigned: Array
    scores: Array  # rank the rows for each group
    tuned: Mapping[str, Any]


def answers(fitted: FittedModel, design: Design) -> Answers:
    """What a fit says of some rows. The posteriors rank them, unless the model gives scores."""
    proba, assigned = fitted.classify(design)
    if (function := getattr(fitted.parameters, "decision_scores", None)) is None:
        return Answers(proba, assigned, proba, fitted.choices)
    scores, seen = np.full(proba.shape, -np.inf), fitted.counts > 0
    scores[:, seen] = fitted.evaluate(function, design, int(seen.sum()))
    return Answers(proba, assigned, scores, fitted.choices)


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
    subjects: Array | None = None
    sampling: bool = False  # the weights are sampling weights
    positions: Array | None = None  # among the cases, rising; None if each stands once, in order
    folds: Array | None = None  # the number of each entry's fold; None if one fit made them all
    scores: Array | None = None  # rank the entries for each group, if there are no posteriors
    tuned: tuple[Mapping[str, Any], ...] = ()  # what each fold chose for any open options

    @staticmethod
    def of(cases: ModelFrame, proba: Array, assigned: Array) -> Predictions:
        """One prediction for each of some cases."""
        sampling = cases.case_counts.sampling
        return Predictions(cases.strata, cases.weights, proba, assigned, cases.subjects, sampling)

    @staticmethod
    def by(fitted: FittedModel, cases: ModelFrame) -> Predictions:
        """What one fit predicts for some cases."""
        proba, assigned, scores, _ = answers(fitted, cases.design)
        found = Predictions.of(cases, proba, assigned)
        return found if scores is proba else replace(found, scores=scores)

    @cached_property
    def frequencies(self) -> Array:
        """The weights, or ones if there are none."""
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @cached_property
    def tally(self) -> Tally:
        """The confusion matrix and the summed losses."""
        return Tally.of(self.y, self.assigned, self.proba, self.weights, self.sampling)

    def ranked(self, group: int) -> tuple[Array, Array, Array, Array | None]:
        """One group against the rest, as the functions of `roc` take it."""
        score = roc.odds(self.proba, group) if self.scores is None else self.scores[:, group]
        return self.y == group, score, self.frequencies, self.folds

    @cached_property
    def aucs(self) -> Array:
        """Each group's AUC against the rest."""
        if self.proba.shape[1] == 2:
            return np.full(2, roc.auc(*self.ranked(1)))
        return np.array([roc.auc(*self.ranked(j)) for j in range(self.proba.shape[1])])

    def unit_totals(self, values: Array) -> Array:
        """What each subject, sampled row or set of copies adds to the weighted mean's error.

        For centered values, their squares sum to the variance of that mean.
        """
        w = self.frequencies
        if self.subjects is not None:
            return np.asarray(np.bincount(self.subjects, w * values) / w.sum())
        return np.asarray((w if self.sampling else np.sqrt(w)) * values / w.sum())

    @cached_property
    def units_by_group(self) -> Array:
        """The effective number of independent cases or subjects in each group."""
        shares = [self.unit_totals(self.y == j) for j in range(self.proba.shape[1])]
        sizes = self.tally.confusion.sum(axis=1) / self.frequencies.sum()
        return np.nan_to_num(ratio(sizes**2, np.array([share @ share for share in shares])))

    def within(self, cells: Array) -> Predictions:
        """The entries in the marked cells of the confusion matrix."""
        at = cells[self.y, self.assigned]
        arrays = {f.name: getattr(self, f.name) for f in fields(self)}
        parts: dict[str, Any] = {k: v[at] for k, v in arrays.items() if isinstance(v, np.ndarray)}
        return self if at.all() else replace(self, **parts)

    @property
    def independent(self) -> bool:
        """Whether the weighted cases can be counted as they are."""
        return self.subjects is None and not self.sampling

    def effective_weights(self, values: Array) -> Array:
        """The weights, scaled to sum to the `effective_size`."""
        w = self.frequencies
        return w if self.independent else np.asarray(w * self.effective_size(values) / w.sum())

    def effective_size(self, values: Array) -> float:
        """The number of independent cases that would fix the mean of these values as well."""
        w, units = self.frequencies, self.unit_totals(np.ones(len(values)))
        most = self.tally.effective_size
        fewest = min(1 / (units @ units), most) if self.subjects is not None else 1
        centered = values - np.average(values, weights=w)
        variance, totals = np.average(centered**2, weights=w), self.unit_totals(centered)
        if variance < 1e-20:
            return float(min(1 / (units @ units), most))
        # Few units show their variance poorly, so one more is added whose rows all agree.
        size = 1 / (totals @ totals / variance + np.mean(units[units > 0] ** 2))
        return float(np.clip(size, fewest, most))
