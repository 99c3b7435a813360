"""How many rows an analysis used and dropped, and how many cases their weights are worth."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from formda.checks import check_choice
from formda.numerics.arrays import Array

WeightType = Literal["frequency", "sampling"] | None


@dataclass(frozen=True, eq=False)
class CaseCounts:
    """Rows by group label, and under None those without one. Adding two merges their rows."""

    used: Counter[Any] = field(default_factory=Counter)
    dropped: Counter[Any] = field(default_factory=Counter)
    gaps: Counter[str] = field(default_factory=Counter)  # the missing cells that drop rows
    missing: Counter[tuple[str, Any]] = field(default_factory=Counter)  # by predictor and group
    n_incomplete: int = 0  # the rows that were used though they have gaps
    n_subjects: int = 0
    weight_sums: dict[Any, Array] = field(default_factory=dict)  # of w and of w², by group
    fractional: bool = False  # some weight is not a whole number
    weight_type: WeightType = None  # as the user stated it
    in_chunks: bool = False  # the rows were never all in memory

    def __add__(self, other: CaseCounts) -> CaseCounts:
        a, b = self.weight_sums, other.weight_sums
        return replace(
            self,
            used=self.used + other.used,
            dropped=self.dropped + other.dropped,
            gaps=self.gaps + other.gaps,
            missing=self.missing + other.missing,
            weight_sums={group: np.add(a.get(group, 0), b.get(group, 0)) for group in a | b},
            fractional=self.fractional or other.fractional,
        )

    @property
    def weighted(self) -> bool:
        """Whether weights were given."""
        return bool(self.weight_sums)

    @property
    def sampling(self) -> bool:
        """Whether the weights are sampling weights, of which only the ratios matter."""
        if self.weight_type is None:
            return self.fractional
        stated = check_choice("weight_type", self.weight_type, ("frequency", "sampling"))
        return self.weighted and stated == "sampling"

    @property
    def effective_scale(self) -> float:
        """What to multiply the weights by so that they sum to the effective number of cases.

        That is Kish's number, or Rao and Scott's for differences between the groups if it is less.
        """
        if not self.weighted:
            return 1.0
        totals, squares = np.array([sums for sums in self.weight_sums.values() if sums[0]]).T
        kish, between = totals.sum() / squares.sum(), squares @ (1 / totals - 1 / totals.sum())
        return float(min(kish, (len(totals) - 1) / between) if between > 0 else kish)

    def sizes(self, counts: Array, groups: pd.Index | None) -> Array:
        """The cases in each group as a report counts them: rows, under sampling weights."""
        if not self.sampling or (groups is not None and None in self.used):
            return counts
        return np.array([self.used.total()] if groups is None else [self.used[g] for g in groups])

    def describe_gaps(self, label: Callable[[str], str] = str) -> str:
        """A clause that names the columns with missing values, the emptiest first."""
        worst = ", ".join(f"{label(name)} ({size:,})" for name, size in self.gaps.most_common(8))
        more = f" and {len(self.gaps) - 8:,} more columns" if len(self.gaps) > 8 else ""
        return f"values are missing in {worst}{more}"
