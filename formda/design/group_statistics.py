"""What stands in for a model frame when only the groups' moments are kept.

A group or a level may first appear in a late chunk, and contrasts depend on all the levels. So the
moments are those of *cells*, one for each combination of a term's levels. A cell that a chunk lacks
is a column of zeros, and every contrast is a linear function of the cells.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint, numeric_blueprint
from formda.design.case_counts import CaseCounts
from formda.design.columns import Column
from formda.design.frames import Factor
from formda.design.ranges import Ranges
from formda.design.response import Response
from formda.design.variables import Variable, term_name
from formda.numerics.arrays import Array
from formda.numerics.moments import Moments

# Each variable of a term, with its level or the number of its column.
Cell = tuple[tuple[int, Any], ...]


@dataclass(frozen=True, eq=False)
class GroupStatistics:
    """The moments of data that came in chunks, or that a paper printed."""

    cells: list[Cell]
    moments: Moments
    case_counts: CaseCounts
    knows_spreads: bool = True  # False if only the pooled covariance was given
    ranges: Ranges = field(default_factory=dict)

    @staticmethod
    def of_columns(
        names: list[str], groups: pd.Index, moments: Moments, knows_spreads: bool = True
    ) -> tuple[Blueprint, GroupStatistics]:
        """The moments of plain numeric columns, with a blueprint that finds them in new rows."""
        blueprint, left = numeric_blueprint(names), Variable.of_column(str(groups.name or "group"))
        formula = replace(blueprint.formula, response=left)
        cells: list[Cell] = [((i, None),) for i in range(len(names))]
        statistics = GroupStatistics(cells, moments, CaseCounts(), knows_spreads)
        return replace(blueprint, formula=formula, response=Response.of(groups)), statistics

    @property
    def counts(self) -> Array:
        """The weighted number of cases in each group."""
        return self.moments.counts

    def moments_of(self, blueprint: Blueprint) -> Moments:
        """The moments of a blueprint's columns, after its steps."""
        if any(column.from_factor for column in blueprint.columns):
            moments = self.moments.project(self._coding(blueprint))
        else:
            moments = self.moments.select(
                positions([c.parts for c in blueprint.columns], self.cells)
            )
        for step in blueprint.steps:
            moments = step.apply_to_moments(moments)
        return moments

    def _coding(self, blueprint: Blueprint) -> Array:
        """The (cells, columns) matrix that makes each column from the cells of its term."""
        by_term = defaultdict(list)
        for k, cell in enumerate(self.cells):
            by_term[term_name(dict(cell), blueprint.formula.variables)].append(k)
        matrix = np.zeros((len(self.cells), len(blueprint.columns)))
        for j, column in enumerate(blueprint.columns):
            for k in by_term[column.term]:
                at = dict(self.cells[k])
                matrix[k, j] = math.prod(
                    take[kind.levels.get_loc(at[i])]
                    if isinstance(kind := blueprint.kinds[i], Factor)
                    and isinstance(take, np.ndarray)
                    else take == at[i]
                    for i, take in column.parts
                )
        return matrix


def cell_of(column: Column, blueprint: Blueprint) -> Cell:
    """What an indicator column stands for."""
    return tuple(
        (i, kind.levels[int(np.nanargmax(take))])
        if isinstance(kind := blueprint.kinds[i], Factor) and isinstance(take, np.ndarray)
        else (i, take)
        for i, take in column.parts
    )


def positions(items: list[Any], among: list[Any]) -> Array:
    """Where each item stands in a longer list."""
    position = {item: i for i, item in enumerate(among)}
    return np.array([position[item] for item in items], dtype=int)
