"""The ways in which predictions come to be assessed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Procedure:
    """How some predictions were made: its name for a table and for a sentence, and its notes."""

    kind: Literal["training", "hold-out", "cross-validation"]
    label: str
    phrase: str = ""
    notes: tuple[str, ...] = ()
    one_out: bool = False  # each fold is one case or subject
    n_left_out: int = 0  # test rows that could not be classified

    def noting(self, *notes: str) -> Procedure:
        """The same with more notes."""
        return replace(self, notes=(*self.notes, *notes))


TRAINING = Procedure("training", "Original")
HOLD_OUT = Procedure("hold-out", "Hold-out", "the hold-out sample")
NOT_HELD_OUT = Procedure("training", "Training rows")
