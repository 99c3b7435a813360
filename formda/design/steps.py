"""What a blueprint does to its columns, in order, once they are read. Each step is learned."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from formda.numerics.arrays import Array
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
