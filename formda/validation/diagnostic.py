"""Two groups as a diagnostic test: its four rates, and what other cut-offs would give."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from formda.numerics.arrays import Array
from formda.validation import roc
from formda.validation.metrics import prior_weights, ratio
from formda.validation.predictions import Predictions


def rate_cells(positive: int) -> dict[str, Array]:
    """The cells of the confusion matrix among which each rate counts the hits."""
    truly = np.outer(np.arange(2) == positive, [True, True])
    return {"sensitivity": truly, "specificity": ~truly, "ppv": truly.T, "npv": ~truly.T}


def lean(own: Array, validated: Array, positive: int) -> float:
    """How much more the final rule favours the positive group than the rules of the folds did.

    From their confusion matrices. Its own rows flatter it in both groups, which cancels.
    """
    gains = np.subtract(*(ratio(np.diagonal(c), c.sum(axis=1)) for c in (own, validated)))
    return float(np.nan_to_num(gains[positive] - gains[1 - positive]) / 2)


def widened(rate: Array, shift: float) -> Array:
    """An estimate and its limits, of which one moves out by a shift."""
    return np.asarray(rate + np.array([0, min(shift, 0), max(shift, 0)])).clip(0, 1)


def predictive_value(prior: float, found: Array, others_found: Array) -> Array:
    """Of the cases assigned to a group with this prior, the share that belongs to it.

    The two groups' hit rates, and the result, are each an estimate and its two limits. These are
    from the likelihood ratio's, which are recovered from the rates' own (Donner and Zou, 2012).
    """
    true, false = found, 1 - others_found[[0, 2, 1]]

    def least_ratio(top: Array, bottom: Array) -> float:
        product, a = top[0] * bottom[0], top[1] * (2 * top[0] - top[1])
        b = bottom[2] * (2 * bottom[0] - bottom[2])
        return float(a and a / (product + np.sqrt(product**2 - a * b)))

    with np.errstate(invalid="ignore"):  # where no case was assigned to the group
        tops = prior * np.array([true[0], least_ratio(true, false), 1])
        bottoms = (1 - prior) * np.array([false[0], 1, least_ratio(false, true)])
    values = ratio(tops, tops + bottoms)
    return np.where(np.isnan(values[0]), np.nan, values)


def thresholds(
    runs: Sequence[Predictions], positive: int, costs: Array, priors: Array | None
) -> pd.DataFrame:
    """The rates at each cut-off on the positive group's posterior, from the lowest."""
    parts = [(run.y == positive, run.proba[:, positive], run.frequencies) for run in runs]
    member, score, w = map(np.concatenate, zip(*parts, strict=True))
    score = roc.with_ties(score)
    found, false = (counts[::-1] for counts in roc.ranked_counts(member, score, w))
    levels, sizes = np.unique(score), np.array([false[0], found[0]])
    # Halfway between 0 and the least float rounds to 0.
    between = np.maximum((levels[:-1] + levels[1:]) / 2, np.nextafter(0, 1))
    order = [1 - positive, positive]
    tables = np.array([[sizes[0] - false, false], [sizes[1] - found, found]])  # true, assigned, cut
    rates = ratio(tables, sizes[:, None, None])
    if priors is not None:
        tables *= prior_weights(np.diag(sizes), priors[order])[:, None, None]
    values = ratio(tables, tables.sum(axis=0))
    return pd.DataFrame(
        {
            "threshold": np.r_[-np.inf, between, np.inf],
            "sensitivity": rates[1, 1],
            "specificity": rates[0, 0],
            "ppv": values[1, 1],
            "npv": values[0, 0],
            "youden": rates[1, 1] + rates[0, 0] - 1,
            "expected_cost": np.tensordot(costs[np.ix_(order, order)], tables) / sizes.sum(),
        }
    )
