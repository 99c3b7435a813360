"""The record of a choice among candidates."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from formda.numerics.arrays import Array

C = TypeVar("C")


@dataclass(frozen=True, eq=False)
class Tuning(Generic[C]):
    """Candidates with their held-out losses, and the choice among them.

    Attributes
    ----------
    candidates : tuple
    losses : array
        Infinite where a candidate could not be fitted.
    chosen : int

    Examples
    --------
    >>> Tuning.of([1, 3, 5], [0.4, 0.2, 0.21], margin=0.05, prefer="last").best
    5
    """

    candidates: tuple[C, ...]
    losses: Array
    chosen: int

    @staticmethod
    def of(
        candidates: Iterable[C],
        losses: ArrayLike,
        margin: float = 0,
        prefer: Literal["first", "last"] = "first",
    ) -> Tuning[C]:
        """Choose, from losses that are known, the first or last within `margin` of the least."""
        losses = np.asarray(losses, dtype=float)
        losses = np.where(np.isnan(losses), np.inf, losses)
        good = np.flatnonzero(losses <= losses.min() + margin)
        return Tuning(tuple(candidates), losses, int(good[0 if prefer == "first" else -1]))

    @property
    def best(self) -> C:
        """The candidate that was chosen."""
        return self.candidates[self.chosen]


@dataclass(frozen=True, eq=False)
class Search(Tuning[Mapping[str, Any]]):
    """The choice of the options that a spec leaves open, with how the candidates were judged."""

    measure: str
    n_folds: int
