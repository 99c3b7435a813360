"""How many rows an analysis used and dropped."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True, eq=False)
class CaseCounts:
    """Rows by group label, and under None those without one. Adding two merges their rows."""

    used: Counter[Any] = field(default_factory=Counter)
    dropped: Counter[Any] = field(default_factory=Counter)
    gaps: Counter[str] = field(default_factory=Counter)  # missing cells, by column
    weighted: bool = False
    n_subjects: int = 0

    def __add__(self, other: CaseCounts) -> CaseCounts:
        used, dropped = self.used + other.used, self.dropped + other.dropped
        return replace(self, used=used, dropped=dropped, gaps=self.gaps + other.gaps)

    def describe_gaps(self) -> str:
        """A clause that names the columns with missing values, the emptiest first."""
        worst = ", ".join(f"{name} ({size:,})" for name, size in self.gaps.most_common(8))
        more = f" and {len(self.gaps) - 8:,} more columns" if len(self.gaps) > 8 else ""
        return f"values are missing in {worst}{more}"
