"""ROC curves and their areas. Only cases that the same fit scored are ever compared."""

from collections.abc import Iterator

import numpy as np

from formda.numerics.arrays import Array


def odds(proba: Array, group: int) -> Array:
    """A group's posterior odds, which still rank cases whose posteriors round to 1."""
    with np.errstate(divide="ignore", over="ignore"):
        return with_ties(proba[:, group] / (proba @ (np.arange(proba.shape[1]) != group)))


def with_ties(scores: Array) -> Array:
    """To twelve significant digits, so that rounding does not put equal cases in an order."""
    fraction, exponent = np.frexp(scores)
    with np.errstate(over="ignore"):
        return np.asarray(np.ldexp(np.rint(fraction * 2.0**40), exponent - 40))


def ranked_counts(member: Array, score: Array, w: Array) -> tuple[Array, Array]:
    """Members and others found, from 0, as the threshold falls through the distinct scores."""
    order = np.argsort(-score)
    score, w = score[order], w[order]
    ends = np.append(np.flatnonzero(score[1:] != score[:-1]), len(order) - 1)
    found, false = np.cumsum(w * member[order])[ends], np.cumsum(w * ~member[order])[ends]
    return np.append(0, found), np.append(0, false)


def _mixed_folds(member: Array, folds: Array | None) -> Iterator[Array | slice]:
    """The positions of each fold that has both members and others."""
    parts: list[Array | slice] = [slice(None)]
    if folds is not None:
        order = np.argsort(folds, kind="stable")
        parts = [*np.split(order, np.flatnonzero(np.diff(folds[order])) + 1)]
    return (at for at in parts if member[at].any() and not member[at].all())


def auc(member: Array, score: Array, w: Array, folds: Array | None = None) -> float:
    """The share of pairs of a member and another case that are in order; ties count half."""
    curves = [ranked_counts(member[at], score[at], w[at]) for at in _mixed_folds(member, folds)]
    if not curves or np.isnan(score[0]):
        return np.nan
    in_order = sum(np.trapezoid(found, false) for found, false in curves)
    return float(in_order / sum(found[-1] * false[-1] for found, false in curves))


def curve(member: Array, score: Array, w: Array, folds: Array | None) -> tuple[Array, Array]:
    """Members and others found as the threshold falls: the folds' curves, averaged vertically."""
    curves = [ranked_counts(member[at], score[at], w[at]) for at in _mixed_folds(member, folds)]
    if len(curves) == 1:
        return curves[0]
    rates = np.unique(np.concatenate([false / false[-1] for _, false in curves]))
    heights = np.zeros((len(rates), 2))  # a curve may rise straight up: before, and after
    for found, false in curves:
        x, y = false / false[-1], found * false[-1]
        heights[:, 0] += np.interp(-rates, -x[::-1], y[::-1])
        heights[:, 1] += np.interp(rates, x, y)
    return heights.ravel() / heights[-1, 1] * (w @ member), rates.repeat(2) * (w @ ~member)


def influence(member: Array, score: Array, w: Array, folds: Array | None) -> Array:
    """How far each case moves the AUC, times the number of cases (DeLong's components)."""
    in_order, opposed = np.zeros((2, len(member)))
    for at in _mixed_folds(member, folds):
        inside, rank = member[at], np.unique(score[at], return_inverse=True)[1]
        members, others = (np.bincount(rank, w[at] * side) for side in (inside, ~inside))
        below, above = others.cumsum() - others / 2, members[::-1].cumsum()[::-1] - members / 2
        in_order[at] = np.where(inside, below[rank], above[rank])
        opposed[at] = np.where(inside, others.sum(), members.sum())
    pairs = w @ opposed  # each counted twice
    return np.asarray((in_order - opposed * (w @ in_order) / pairs) * 2 * w.sum() / pairs)
