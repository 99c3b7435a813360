"""Each measure as a mean of one score for each case, which gives it intervals and paired tests."""

from typing import Literal, NamedTuple

import numpy as np

from formda.model.decision_rule import DecisionRule
from formda.numerics.arrays import Array
from formda.validation import metrics, roc
from formda.validation.predictions import Predictions

Measure = Literal[
    "accuracy", "balanced_accuracy", "kappa", "auc", "log_loss", "brier", "expected_cost"
]
# The measures that are a mean of one score for each case.
MeanScore = Literal["brier", "log_loss", "accuracy", "expected_cost"]

# 1 where more is better.
SIGNS = {"accuracy": 1, "balanced_accuracy": 1, "kappa": 1, "auc": 1}
SIGNS |= {"log_loss": -1, "brier": -1, "expected_cost": -1}
OF_COUNTS = ("accuracy", "balanced_accuracy", "kappa", "expected_cost")


class CaseScores(NamedTuple):
    """The scores, the least and greatest that one could be, and the measure's value by chance."""

    values: Array
    ends: tuple[float, float]
    by_chance: float = np.nan
    least: float = 0  # that the measure can be


def cell_scores(measure: str, confusion: Array, rule: DecisionRule) -> CaseScores:
    """For one of `OF_COUNTS`, the score of a case in each cell of the confusion matrix."""
    shares, hits = confusion / confusion.sum(), np.eye(len(confusion))
    actual, assigned = shares.sum(axis=1), shares.sum(axis=0)
    if measure == "kappa":
        chance = actual @ assigned
        room = max(1 - chance, 1e-12)
        kappa = (np.trace(shares) - chance) / room
        margins = assigned[:, None] + actual - 2 * chance
        values = kappa + (hits - np.trace(shares) - (1 - kappa) * margins) / room
        return CaseScores(values, (values.min(), values.max()), 0, -1)
    values = rule.cost_matrix if measure == "expected_cost" else hits
    if measure == "accuracy" or (measure == "expected_cost" and rule.source == "proportional"):
        ends = values.min(), values.max()
        return CaseScores(values, ends, actual @ values @ assigned, ends[0])
    tilt = metrics.prior_weights(confusion, rule.priors if measure == "expected_cost" else 1)
    mix, own = tilt * actual, np.nan_to_num(metrics.ratio((shares * values).sum(axis=1), actual))
    tilted = mix @ own + tilt[:, None] * (values - own[:, None])
    least = mix @ values.min(axis=1)
    return CaseScores(tilted, (tilted.min(), tilted.max()), mix @ values @ assigned, least)


def case_scores(measure: str, run: Predictions, rule: DecisionRule) -> CaseScores:
    """The score of each entry. Where a measure is no plain mean, it is its value plus influence."""
    if measure in OF_COUNTS:
        cells = cell_scores(measure, run.tally.confusion, rule)
        return cells._replace(values=cells.values[run.y, run.assigned])
    if measure == "brier":
        return CaseScores(metrics.brier(run.y, run.proba), (0, min(run.proba.shape[1] - 1, 2)))
    if measure == "log_loss":  # which has no end, so allow for twice the worst that was seen
        losses = metrics.log_loss(run.y, run.proba)
        return CaseScores(losses, (0, 2 * losses.max()))
    groups = np.flatnonzero(~np.isnan(run.aucs)).tolist()
    if not groups:
        return CaseScores(np.full(len(run.y), np.nan), (np.nan, np.nan))
    area, sizes = run.aucs[groups].mean(), run.tally.confusion.sum(axis=1)
    values = area + np.mean([roc.influence(*run.ranked(j)) for j in groups], axis=0)
    reach = 2 / len(groups) * sizes.sum() / sizes[groups].min()  # a case of the smallest group
    ends = min(area * (1 - reach), values.min()), max(area + (1 - area) * reach, values.max())
    return CaseScores(values, ends, 0.5)
