"""Measures of a classifier, from arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from formda.numerics.arrays import Array, blocks
from formda.numerics.distributions import binomial_tail, chi2_tail, exact_interval

# A probability of 0 for the true group would make the log loss infinite.
FLOOR = 1e-15


@dataclass(frozen=True, eq=False)
class Tally:
    """The confusion matrix and the summed losses. Adding two merges their cases."""

    confusion: Array
    log_loss: float
    brier: float

    @staticmethod
    def of(y: Array, predicted: Array, proba: Array, weights: Array | None) -> Tally:
        """Count cases; `proba` has groups as rows."""
        g = len(proba)
        confusion, log_loss, brier = np.zeros(g * g), 0.0, 0.0
        for block in blocks(len(y), g):
            truth, p = y[block].astype(int), proba[:, block]
            w = np.ones(len(truth)) if weights is None else weights[block]
            confusion += np.bincount(truth * g + predicted[block], w, g * g)
            own = p[truth, np.arange(len(truth))]
            log_loss -= w @ np.log(np.maximum(own, FLOOR))
            brier += w @ (np.einsum("ij,ij->j", p, p) - 2 * own + 1)
        # With two groups the usual Brier score counts one of the two equal squares.
        return Tally(confusion.reshape(g, g), log_loss, brier / 2 if g == 2 else brier)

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
