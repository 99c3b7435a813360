"""Priors and costs: from the user's labels to arrays, and from posteriors to a group."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_choice, check_number
from formda.errors import FormdaError, printed, quote_all, suggestion
from formda.numerics import decisions
from formda.numerics.arrays import Array, blocks


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """Priors and costs. They are set once, on all cases, and held in every fold.

    Priors estimated again in a fold would be biased against the held-out cases' groups.

    Attributes
    ----------
    priors : array
    costs : array or None
        With the true groups as rows, and benefits negative; None if every error costs 1.
    source : {"proportional", "equal", "given"}
        Where the priors come from.

    Examples
    --------
    >>> import formda
    >>> formda.lda("species ~ .", formda.datasets.load("iris")).decision_rule.source
    'proportional'
    """

    priors: Array
    costs: Array | None
    source: str
    priors_stated: bool
    costs_stated: bool

    @staticmethod
    def of(priors: Any, costs: Any, groups: pd.Index, counts: Array) -> DecisionRule:
        """Read the user's options."""
        source = "proportional" if priors is None else "given"
        if isinstance(priors, str):
            source = check_choice("priors", priors, ("proportional", "equal"))
        if source == "given":
            values = _read_priors(priors, groups)
        else:
            values = np.full(len(groups), 1 / len(groups)) if source == "equal" else _shares(counts)
        matrix = None if costs is None else _read_costs(costs, groups)
        return DecisionRule(values, matrix, source, priors is not None, costs is not None)

    @property
    def cost_matrix(self) -> Array:
        """The costs, unit costs included."""
        return 1 - np.eye(len(self.priors)) if self.costs is None else self.costs

    @property
    def is_plain(self) -> bool:
        """Whether the priors are the groups' shares and every error costs the same."""
        return self.source == "proportional" and self.costs is None

    @property
    def weighting(self) -> str:
        """The clause that follows a score under the priors, unless they are the groups' shares."""
        return "" if self.source == "proportional" else ", weighted by the priors"

    def class_weights(self, counts: Array) -> Array:
        """Priors over the shares of groups of these sizes; 0 for a group without cases."""
        return np.divide(self.priors, _shares(counts), np.zeros(len(counts)), where=counts > 0)

    def among(self, present: Array) -> DecisionRule:
        """For a fold that lacks some groups."""
        costs = None if self.costs is None else self.costs[np.ix_(present, present)]
        return replace(self, priors=_shares(self.priors[present]), costs=costs)


def _shares(counts: Array) -> Array:
    return np.asarray(counts / counts.sum())


def posteriors(log_densities: Array, priors: Array) -> Array:
    """Bayes' theorem for each row of log densities, which are overwritten.

    Examples
    --------
    >>> posteriors(np.log([[0.1, 0.4]]), np.array([0.5, 0.5]))
    array([[0.2, 0.8]])
    """
    return decisions.posterior(log_densities.T, priors).T


def least_cost(proba: Array, costs: Array | None) -> Array:
    """The group of least expected cost for each row of posteriors, or −1 for a row of NaN.

    Without costs it is the likeliest group. A tie goes to the first.

    Examples
    --------
    >>> least_cost(np.array([[0.7, 0.3]]), np.array([[0, 1], [5, 0]])).tolist()
    [1]
    """
    codes = np.empty(len(proba), dtype=np.int16)
    for block in blocks(*proba.shape):
        codes[block] = decisions.first_best(decisions.utilities(proba[block].T, costs))
    codes[np.isnan(proba[:, 0])] = -1
    return codes


def cheapest(proba: Array, costs: Array | None) -> Array:
    """Mark the groups of least expected cost in each row of posteriors, to break ties by hand.

    Examples
    --------
    >>> cheapest(np.array([[0.4, 0.2, 0.4]]), None).tolist()
    [[True, False, True]]
    """
    return decisions.leaders(decisions.utilities(proba.T, costs)).T


def group_position(label: Any, groups: pd.Index, option: str) -> int:
    """Where a label is among the groups. Text, as from a command line, matches a printed label.

    Examples
    --------
    >>> group_position("2", pd.Index([1, 2]), "reference")
    1
    """
    known = groups.tolist()
    if isinstance(label, Hashable) and label in known:
        return known.index(label)
    for texts in (list(map(printed, known)), list(map(str, known))):
        if isinstance(label, str) and label in texts:
            return texts.index(label)
    raise FormdaError(f"{option} names {label!r}, which is no group. {suggestion(label, known)}")


def _read_priors(priors: Any, groups: pd.Index) -> Array:
    if isinstance(priors, Mapping | pd.Series):
        given = {group_position(label, groups, "priors"): p for label, p in priors.items()}
        if absent := [group for j, group in enumerate(groups) if j not in given]:
            raise FormdaError(f"priors has no value for {quote_all(absent)}.")
        priors = [given[j] for j in range(len(groups))]
    if np.ndim(priors) != 1 or len(priors) != len(groups):
        raise FormdaError(
            f"priors needs one value for each of the {len(groups)} groups: {quote_all(groups, 10)}."
        )
    values = np.array([check_number("Each of the priors", p, 0, 1) for p in priors])
    # Thirds typed as .333 are what the user means; .33 and .5 + .6 are not.
    if abs(values.sum() - 1) > 2e-3:
        raise FormdaError(f"priors must sum to 1; these sum to {values.sum():g}.")
    if np.count_nonzero(values) < 2:
        raise FormdaError("priors must give at least two groups a chance.")
    return np.asarray(values / values.sum())


def _read_costs(costs: Any, groups: pd.Index) -> Array | None:
    if isinstance(costs, pd.DataFrame):
        cells = {(row, column): c for row, cs in costs.iterrows() for column, c in cs.items()}
        costs = {pair: cost for pair, cost in cells.items() if pd.notna(cost)}
    if not (
        isinstance(costs, Mapping) and all(isinstance(k, tuple) and len(k) == 2 for k in costs)
    ):
        raise FormdaError(
            "costs must be {(true group, assigned group): cost}, or a DataFrame with the true "
            "groups as rows."
        )
    unit = 1 - np.eye(len(groups))
    matrix = unit.copy()
    for pair, cost in costs.items():
        true, assigned = (group_position(label, groups, "costs") for label in pair)
        matrix[true, assigned] = check_number("Each of the costs", cost, -np.inf)
    if (matrix <= np.diagonal(matrix)[:, None]).all():
        raise FormdaError("costs must make some error dearer than the right assignment.")
    return None if (matrix == unit).all() else matrix
