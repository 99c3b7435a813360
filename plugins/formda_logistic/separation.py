"""Decide whether the likelihood has a maximum, and if not, what is separated from what.

A case and a group other than its own make a *contest*. The data are separated if some direction of
the coefficients loses no contest and wins at least one (Albert and Anderson): along it the
likelihood rises for ever.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from formda.plugin import Array, plural, quote_all
from formda_logistic.likelihood import Point
from formda_logistic.newton import maximize

MAX_FINDINGS = 4


@dataclass(frozen=True, eq=False)
class Separation:
    """The contests that can be won outright, (g, n), and a basis of the directions that do it."""

    won: Array
    directions: Array


def step_to_maximum(point: Point) -> Array | None:
    """The Newton step, if it is short enough to prove that nothing is separated.

    The probabilities, moved linearly along the step, solve the score equations exactly. If all stay
    positive, no direction can win a contest without losing another (Stiemke's lemma).
    """
    information = point.information
    rounding = 1e-11 * information.diagonal().max()
    try:
        np.linalg.cholesky(information - rounding * np.eye(len(information)))
    except np.linalg.LinAlgError:
        return None
    step = np.linalg.solve(information, point.score)
    moves = point.likelihood.scores(step)
    return step if np.ptp(moves, axis=0).max() < 0.5 else None


def find_separation(top: Point) -> Separation | None:
    """Sort the contests, starting from a point where the likelihood has stopped rising.

    A contest that is still in doubt there cannot be won outright, so a separating direction must
    leave it alone. The others are fitted again within those directions, until all of them are won
    or no direction is left. Large coefficients alone therefore never count as separation.
    """
    cases = replace(top.likelihood, weights=None)
    basis, undecided = np.eye(len(top.coef)), ~cases.own
    point = top if top.likelihood.weights is None else maximize(cases.start_near(top.coef))
    while not point.is_perfect and (doubtful := undecided & (point.proba > 1e-3)).any():
        values, vectors = np.linalg.eigh(
            basis.T @ cases.information((doubtful | cases.own).astype(float)) @ basis
        )
        basis = basis @ vectors[:, values < 1e-13 * max(values[-1], len(cases.y))]
        # A contest that a few arbitrary directions do not move is moved by none.
        probes = np.random.default_rng(0).standard_normal((3, basis.shape[1])) @ basis.T
        moved = np.any([abs(cases.margins(probe)) > 1e-6 for probe in probes], axis=0)
        undecided = undecided & ~doubtful & moved
        if not undecided.any():
            return None
        start = replace(cases, rivals=undecided).start_near(basis @ (top.coef @ basis))
        point = maximize(start, basis=basis)
    return Separation(undecided, basis)


def describe(
    won: Array, free: Array, x: Array, y: Array, groups: Sequence[Any], names: Sequence[str]
) -> str:
    """Name the groups and columns. free[j, k] marks the unbounded slopes of j against k."""
    findings = list(_findings(won, free, x, y, groups, np.array(names, dtype=object)))
    more = ["and so on"] if len(findings) > MAX_FINDINGS else []
    complete = won.sum() == won.size - len(y)
    return (
        f"{'Complete' if complete else 'Quasi-complete'} separation: "
        f"{'; '.join([*findings[:MAX_FINDINGS], *more])}. Some coefficients have no finite "
        "estimate, and so no standard error; predictions come from a ridge fit. Check that no "
        "predictor gives the group away, merge rare levels, or set penalty='firth'."
    )


def _findings(
    won: Array, free: Array, x: Array, y: Array, groups: Sequence[Any], names: Array
) -> Iterator[str]:
    members = [y == j for j in range(len(groups))]
    beaten = np.array([won[:, rows].all(axis=1) for rows in members])
    apart = beaten & beaten.T
    low = np.array([x[rows].min(axis=0) for rows in members])
    high = np.array([x[rows].max(axis=0) for rows in members])
    untold = apart.copy()
    while untold.any():
        j = int(untold.sum(axis=1).argmax())
        others = np.flatnonzero(untold[j]).tolist()
        untold[j] = untold[:, j] = False
        alone = ((high[j] < low[others]) | (low[j] > high[others])).all(axis=0)
        how = _by(names[alone], "each of") or _by(names[free[j, others].any(axis=0)])
        yield (
            f"{quote_all([groups[j]])} is separated from {quote_all(groups[k] for k in others)} by "
            f"{how}"
        )
    for k, group in enumerate(groups):
        if n_rows := int((rows := won[k] & ~apart[k, y]).sum()):
            how = _by(names[free[k, np.unique(y[rows])].any(axis=0)])
            where = f"in {n_rows:,} {plural('row', n_rows)}"
            yield f"{quote_all([group])} is ruled out {where} by {how}"


def _by(names: Array, several: str = "a combination of") -> str:
    return f"{several} {quote_all(names)}" if len(names) > 1 else quote_all(names)
