"""Whether a row is like the cases below it, or else stands over them as names do."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from formda.files import numbers
from formda.files.cells import is_mark

_JUDGED_COLUMNS = 200


class Likeness:
    """A row's cells, set against what each column holds in the rows below."""

    def __init__(self, row: list[str], below: Sequence[list[str]]) -> None:
        columns = zip_longest(*(cells[:_JUDGED_COLUMNS] for cells in below), fillvalue="")
        counted = (Counter(cell for cell in column if not is_mark(cell)) for column in columns)
        self._columns = {j: counts for j, counts in enumerate(counted) if counts}
        self._numeric = {j for j, counts in self._columns.items() if _is_numeric(counts)}
        self._cells = {j: c for j, c in enumerate(row) if j in self._columns and not is_mark(c)}
        self._over_numbers = {j: c for j, c in self._cells.items() if j in self._numeric}
        self._over_text = self._cells.keys() - self._numeric
        self._repeated = {j for j, cell in self._cells.items() if cell in self._columns[j]}
        # A reading such as <0.5 is no word.
        self.has_numbers = any(
            numbers.is_number(cell.lstrip("<>≤≥=~")) for cell in self._over_numbers.values()
        )
        self.is_foreign = not self.has_numbers and not self._repeated
        self.words = list(self._over_numbers.values()) if self.is_foreign else []

    @property
    def is_heading(self) -> bool:
        """Whether it has words over most columns of numbers, and no cell that a case has."""
        return 2 * len(self.words) > len(self._numeric)

    @property
    def is_units(self) -> bool:
        """Whether it has words over numbers alone, and leaves some column blank."""
        return bool(self.words) and not self._over_text and len(self.words) < len(self._columns)

    @property
    def is_questions(self) -> bool:
        """Whether no column has numbers, and it has a new phrase over each with set answers."""
        answers = self._with_set_answers
        phrases = {j for j, cell in self._cells.items() if " " in cell} - self._repeated
        return not self._numeric and len(answers) > 1 and answers <= phrases

    @property
    def is_no_case(self) -> bool:
        """Whether its words are too varied to be one case's remark, such as "lost, lost"."""
        new_labels = self._over_text & self._with_set_answers
        return not self._over_text or len(set(self.words)) + len(new_labels) > 2

    @property
    def is_case(self) -> bool:
        """Whether it has numbers over the numbers, or else mostly cells that cases have."""
        known = self._over_text & self._repeated
        if not self._over_numbers:
            return 2 * len(known) > len(self._over_text)
        if not all(map(numbers.is_number, self._over_numbers.values())):
            return self.has_numbers and 2 * len(self._repeated) > len(self._cells)
        return bool(known) or not self._is_axis()

    @property
    def _with_set_answers(self) -> set[int]:
        return {j for j, counts in self._columns.items() if 2 * len(counts) <= counts.total()}

    def _is_axis(self) -> bool:
        """Years and wavelengths make names: they run in order, evenly or far from the values."""
        own = {j: _value(cell) for j, cell in self._over_numbers.items()}
        steps = np.diff(list(own.values()))
        if not ((steps > 0).all() or (steps < 0).all()):
            return False
        if steps.size > 1 and np.allclose(steps, steps[0], rtol=0.01):
            return len(self._repeated) <= len(own) / 10
        for j, value in own.items():
            values = [_value(cell) for cell in self._columns[j] if numbers.is_number(cell)]
            if len(values) < 4 or abs(value - np.median(values)) <= 10 * np.ptp(values):
                return False
        return True


def _is_numeric(counts: Counter[str]) -> bool:
    return 2 * sum(n for cell, n in counts.items() if numbers.is_number(cell)) > counts.total()


def _value(cell: str) -> float:
    # Clipped, as inf - inf has no value.
    return float(np.clip(numbers.value(cell), -1e300, 1e300))
