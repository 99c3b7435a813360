"""Measures of a classifier, from arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from formda.numerics.arrays import Array, blocks
from formda.numerics.distributions import binomial_tail, chi2_tail, exact_interval

# A probability of 0 for the true group would make the log loss infinite.
FLOOR = 1e-15


def log_loss(y: Array, proba: Array) -> Array:
    """Minus the log of each case's posterior for its true group, which is floored at 1e-15.

    Examples
    --------
    >>> log_loss(np.array([0]), np.array([[0.5, 0.5]])).round(3).tolist()
    [0.693]
    """
    return np.asarray(-np.log(np.maximum(proba[np.arange(len(y)), y], FLOOR)))


def brier(y: Array, proba: Array) -> Array:
    """Each case's squared errors, summed over the groups; with two groups, one of the equal two.

    Examples
    --------
    >>> brier(np.array([0]), np.array([[0.5, 0.5]])).tolist()
    [0.25]
    """
    squares = np.einsum("ij,ij->i", proba, proba) - 2 * proba[np.arange(len(y)), y] + 1
    return np.asarray(squares / 2 if proba.shape[1] == 2 else squares)


@dataclass(frozen=True, eq=False)
class Tally:
    """The confusion matrix and the summed losses. Adding two merges their cases."""

    confusion: Array
    log_loss: float
    brier: float

    @staticmethod
    def of(y: Array, predicted: Array, proba: Array, weights: Array | None) -> Tally:
        """Count cases, from their true and predicted groups and their posteriors."""
        g = proba.shape[1]
        confusion, losses = np.zeros(g * g), np.zeros(2)
        for block in blocks(len(y), g):
            truth, p = y[block].astype(int), proba[block]
            w = np.ones(len(truth)) if weights is None else weights[block]
            confusion += np.bincount(truth * g + predicted[block], w, g * g)
            losses += w @ log_loss(truth, p), w @ brier(truth, p)
        return Tally(confusion.reshape(g, g), *losses)

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.confusion + other.confusion,
            self.log_loss + other.log_loss,
            self.brier + other.brier,
        )


def ratio(top: Array, bottom: Array) -> Array:
    """Division that gives NaN for 0 / 0."""
    return np.asarray(np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0))


def by_group(confusion: Array) -> dict[str, Array]:
    """Each group against the rest."""
    hits, actual, assigned = np.diagonal(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    others = confusion.sum() - actual
    return {
        "n": actual,
        "sensitivity": ratio(hits, actual),
        "specificity": 1 - ratio(assigned - hits, others),
        "precision": ratio(hits, assigned),
        "f1": ratio(2 * hits, actual + assigned),
    }


def scores(tally: Tally, costs: Array | None, priors: Array | None) -> dict[str, float]:
    """The measures that counts alone give. The expected cost weighs groups by any priors."""
    confusion = tally.confusion
    n, groups = confusion.sum(), by_group(confusion)
    accuracy, shares = np.trace(confusion) / n, groups["n"] / n
    agreement = shares @ confusion.sum(axis=0) / n
    costs = 1 - np.eye(len(confusion)) if costs is None else costs
    seen = shares > 0
    mix = (shares if priors is None else priors)[seen]
    group_costs = (confusion * costs).sum(axis=1)[seen] / groups["n"][seen]
    return {
        "accuracy": accuracy,
        "balanced_accuracy": groups["sensitivity"][seen].mean(),
        "kappa": (accuracy - agreement) / (1 - agreement) if agreement < 1 else np.nan,
        "macro_f1": np.nanmean(groups["f1"]),
        "log_loss": tally.log_loss / n,
        "brier": tally.brier / n,
        "expected_cost": mix @ group_costs / mix.sum() if mix.any() else np.nan,
        "chance_proportional": shares @ shares,
        "chance_largest": shares.max(),
    }


def tests_against_chance(confusion: Array) -> dict[str, float]:
    """The hit rate's exact interval, one-sided binomial tests, and Press's Q."""
    n, hits, g = confusion.sum(), np.trace(confusion), len(confusion)
    shares = confusion.sum(axis=1) / n
    lower, upper = exact_interval(hits, n)
    q = (n - hits * g) ** 2 / (n * (g - 1))
    return {
        "accuracy_lower": lower,
        "accuracy_upper": upper,
        "pvalue_proportional": binomial_tail(hits, n, shares @ shares),
        "pvalue_largest": binomial_tail(hits, n, shares.max()),
        "press_q": q,
        # Q is as large for a rule that does worse than chance, which is no success.
        "pvalue_press_q": float(chi2_tail(q, 1)) if hits * g > n else 1.0,
    }


def ranked_counts(member: Array, score: Array, weights: Array | None) -> tuple[Array, Array]:
    """Members and others found, from 0, as the threshold falls through the distinct scores."""
    order = np.argsort(-score)
    w = np.ones(len(order)) if weights is None else weights[order]
    ends = np.append(np.flatnonzero(np.diff(score[order])), len(order) - 1)
    found = np.cumsum(w * member[order])[ends]
    return np.append(0, found), np.append(0, np.cumsum(w)[ends] - found)


def auc(member: Array, score: Array, weights: Array | None) -> float:
    """The area under the ROC curve; ties count half."""
    if member.all() or not member.any() or np.isnan(score[0]):
        return np.nan
    found, false = ranked_counts(member, score, weights)
    return float(np.trapezoid(found, false) / found[-1] / false[-1])


def reliability(member: Array, score: Array, weights: Array | None) -> tuple[Array, Array, Array]:
    """Mean probability, observed share and cases, in bins of equal width."""
    w = np.ones(len(score)) if weights is None else weights
    n_bins = 5 if w.sum() < 500 else 10
    bins = np.minimum(score * n_bins, n_bins - 1).astype(int)
    cases, claimed, observed = (np.bincount(bins, w * v) for v in (1, score, member))
    return (
        claimed[cases > 0] / cases[cases > 0],
        observed[cases > 0] / cases[cases > 0],
        cases[cases > 0],
    )
