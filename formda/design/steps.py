"""What a blueprint does to its columns, in order, once they are read. Each step is learned."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from formda.numerics.arrays import Array, blocks
from formda.numerics.factor_model import FactorModel
from formda.numerics.moments import Moments


class Step(Protocol):
    """A record of arrays that changes columns in the same way for training rows and new ones."""

    def apply(self, block: Array) -> None:
        """Change a (columns, rows) block in place."""

    def apply_to_moments(self, moments: Moments) -> Moments:
        """The moments that the changed columns have."""

    def undo(self, x: Array) -> Array:
        """Rows in the units that they had before."""

    def select(self, kept: Array) -> Step:
        """The step for some of the columns."""


@dataclass(frozen=True, eq=False)
class Standardize:
    """Subtract a center from each column, and divide by a scale."""

    center: Array
    scale: Array

    def apply(self, block: Array) -> None:
        """Change a (columns, rows) block in place."""
        block -= self.center[:, None]
        block /= self.scale[:, None]

    def apply_to_moments(self, moments: Moments) -> Moments:
        """The moments of the standardized columns."""
        return moments.project(np.diag(1 / self.scale), self.center)

    def undo(self, x: Array) -> Array:
        """Standardized rows in the user's units."""
        return np.asarray(x * self.scale + self.center)

    def select(self, kept: Array) -> Standardize:
        """The step for some of the columns."""
        return Standardize(self.center[kept], self.scale[kept])


@dataclass(frozen=True, eq=False)
class Impute:
    """Fill each gap from the row's other columns. A factor gets its likeliest level."""

    model: FactorModel  # of the columns, with an indicator for each level
    levels: Array  # how many a column has, if it holds their positions, and else 0

    @staticmethod
    def learn(block: Array, weights: Array, levels: Array) -> Impute:
        """From a (columns, rows) block of training cases."""
        return Impute(FactorModel.fit(_expanded(block, levels), weights), levels)

    def apply(self, block: Array) -> None:
        """Change a (columns, rows) block in place."""
        incomplete, starts = np.flatnonzero(np.isnan(block).any(axis=0)), _starts(self.levels)
        for part in blocks(len(incomplete), len(block)):
            rows = incomplete[part]
            filled = self.model.fill(_expanded(block[:, rows], self.levels))
            block[:, rows] = filled[starts[:-1]]
            for j in np.flatnonzero(self.levels):
                block[j, rows] = filled[starts[j] : starts[j + 1]].argmax(axis=0)

    def apply_to_moments(self, moments: Moments) -> Moments:
        """The same, since moments have no gaps."""
        return moments

    def undo(self, x: Array) -> Array:
        """The same, since the units have not changed."""
        return x

    def select(self, kept: Array) -> Impute:
        """The step that fills some of the columns from those alone."""
        starts = _starts(self.levels)
        inner = [k for j in kept.tolist() for k in range(starts[j], starts[j + 1])]
        return Impute(self.model.select(np.array(inner, dtype=int)), self.levels[kept])


def _starts(levels: Array) -> Array:
    return np.append(0, np.cumsum(np.maximum(levels, 1)))


def _expanded(block: Array, levels: Array) -> Array:
    if not levels.any():
        return block
    return np.vstack(
        [
            np.where(np.isnan(column), np.nan, column == np.arange(k)[:, None]) if k else column
            for column, k in zip(block, levels, strict=True)
        ]
    )
