"""The fitted rule as tables to apply by hand. The first four are members of the results too."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd

from formda.discriminants.results import tables
from formda.discriminants.results.hypothesis_tests import Fit
from formda.discriminants.solver import classification_functions as functions
from formda.errors import FormdaError, Unavailable, attempt, quote_all, require
from formda.report.table import Table

CUTOFFS = {"midpoint": "Midpoint", "size": "By size", "sd": "By SD", "bayes": "Bayes"}
# The summary prints the functions of each pair for at most this many groups.
MAX_PAIRED = 5


def classification_functions(fit: Fit) -> pd.DataFrame:
    """Fisher's linear functions, of which the largest gives the group that `predict` gives.

    They are refused for a rule that cannot be written so.
    """
    names = fit.predictors.insert(0, "Intercept")
    return pd.DataFrame(require(functions.linear_functions(fit.model)), names, fit.groups)


def quadratic_functions(fit: Fit) -> pd.DataFrame:
    """The functions under separate covariances, with a row for each square and product."""
    found = require(functions.quadratic_functions(fit.model))
    return pd.DataFrame(found, _with_products(fit.predictors.tolist()), fit.groups)


def pairwise_functions(fit: Fit) -> pd.DataFrame:
    """W_ij, the first group's classification function less the second's, for each pair.

    It is positive where the rule prefers the first. Priors and costs are in the intercept, and
    separate covariances add the rows of `quadratic_functions`.
    """
    found, (a, b) = _fitted_functions(fit), np.triu_indices(len(fit.groups), 1)
    pairs = pd.MultiIndex.from_arrays([fit.groups[a], fit.groups[b]], names=["first", "second"])
    values = found.to_numpy()
    return pd.DataFrame(values[:, a] - values[:, b], found.index, pairs)


def cutoffs(fit: Fit) -> pd.DataFrame:
    """Four cut-offs between each two neighbouring centroids on LD1, from left to right.

    A group that the Bayes rule never chooses has the same cut-off on both sides.
    """
    model = fit.model.with_functions()
    if model.is_rotated:
        raise FormdaError("Cut-offs lie on the unrotated first function; leave rotate out.")
    groups = fit.groups[np.argsort(model.score_moments.means[:, 0], kind="stable")]
    pairs = pd.MultiIndex.from_arrays([groups[:-1], groups[1:]], names=["first", "second"])
    table = pd.DataFrame(model.cutoffs, pairs)
    return table if model.knows_spreads else table.assign(sd=np.nan)


def function_tables(fit: Fit) -> Iterator[Table]:
    """The linear or quadratic functions, if the rule has them and they fit a page."""
    linear, p = functions.is_linear(fit.model), len(fit.columns)
    if (p if linear else p * (p + 3) / 2) > tables.MAX_ROWS:
        return
    if isinstance(found := attempt(lambda: _fitted_functions(fit)), Unavailable):
        return
    names = [] if linear else _with_products([*map(fit.label, fit.predictors)])
    labels = dict(zip(found.index, names, strict=False))
    title = "Classification functions" if linear else "Quadratic functions"
    note = "A case goes to the group with the largest value."
    yield Table(title, found, "number", [note], labels=labels)
    if len(fit.groups) <= MAX_PAIRED:
        pairs = pairwise_functions(fit)
        pairs = pairs.set_axis([f"{a} − {b}" for a, b in combinations(fit.groups, 2)], axis=1)
        note = "Where the value is positive, the rule prefers the first group to the second."
        yield Table("Pairwise functions", pairs, "number", [note], labels=labels)


def _fitted_functions(fit: Fit) -> pd.DataFrame:
    linear = functions.is_linear(fit.model)
    return classification_functions(fit) if linear else quadratic_functions(fit)


def cutoff_table(fit: Fit) -> Iterator[Table]:
    """The four kinds of cut-off, if one of them is the rule."""
    if not (used := functions.cutoff_in_use(fit.model)):
        return
    data, notes = cutoffs(fit), [f'The fitted rule is the column "{CUTOFFS[used]}".']
    groups = pd.Index([*data.index.get_level_values(0), data.index[-1][1]])
    edges = np.array([-np.inf, *data[used], np.inf])
    if len(never := groups[edges[:-1] >= edges[1:]]):
        notes.append(f"There is no interval for {quote_all(never)}: no case is assigned there.")
    data = data.dropna(axis=1, how="all").rename_axis(["Below", "Above"])
    yield Table("Cut-offs on LD1", data, "fixed", notes, CUTOFFS)


def _with_products(names: list[str]) -> list[str]:
    pairs = combinations_with_replacement(names, 2)
    return ["Intercept", *names, *(f"{a}²" if a == b else f"{a} × {b}" for a, b in pairs)]
