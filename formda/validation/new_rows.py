"""Whether rows that are offered as new are a hold-out, and what to note of them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from formda.design.case_counts import CaseCounts
from formda.design.model_frame import ModelFrame
from formda.errors import Unavailable, quote_all
from formda.model.fitted_model import FittedModel
from formda.numerics.arrays import Array, blocks
from formda.validation.overlap import overlap
from formda.validation.procedure import HOLD_OUT, NOT_HELD_OUT, Procedure


@dataclass(frozen=True, eq=False)
class NewRows:
    """What is known of some rows besides their predictions. Adding two merges their rows."""

    counts: CaseCounts
    sizes: Array  # the weighted cases in each group, or in all
    shared: str | None  # with the training rows
    totals: Array  # of the columns, if the fit has only their means to know its data by

    @staticmethod
    def of(
        fitted: FittedModel,
        cases: ModelFrame,
        training: ModelFrame | Unavailable,
        table: pd.DataFrame,
    ) -> NewRows:
        """Of the cases that a table gave."""
        totals = np.zeros(len(fitted.encoder.columns))
        if fitted.means is not None:
            w = np.ones(len(cases)) if cases.weights is None else cases.weights
            for block in blocks(len(cases), len(totals)):
                totals += fitted.encoder.read(cases.design.take(block)) @ w[block]
        shared = overlap(fitted.encoder, training, cases, table)
        return NewRows(cases.case_counts, cases.counts, shared, totals)

    def __add__(self, other: NewRows) -> NewRows:
        shared = "Some of the test rows are training rows" if self.shared or other.shared else None
        return NewRows(
            self.counts + other.counts, self.sizes + other.sizes, shared, self.totals + other.totals
        )

    def procedure(self, fitted: FittedModel, training: ModelFrame | Unavailable) -> Procedure:
        """A hold-out, unless some are training rows."""
        procedure = NOT_HELD_OUT.noting(f"{self.shared}.") if self.shared else HOLD_OUT
        if fitted.means is not None:
            means = fitted.means[fitted.used]
            if len(means) and np.allclose(self.totals / self.sizes.sum(), means, 1e-9, 1e-12):
                procedure = NOT_HELD_OUT.noting("These are the rows that were fitted.")
        if procedure is HOLD_OUT and isinstance(training, Unavailable):
            procedure = HOLD_OUT.noting(
                "The fit holds no rows, so it cannot tell if all these are new."
            )
        absent = [] if fitted.rule is None else [*fitted.response.groups[self.sizes == 0]]
        return with_notes(procedure, fitted.case_counts, self.counts, absent)


def with_notes(
    procedure: Procedure, old: CaseCounts, new: CaseCounts, absent: list[object], unseen: int = 0
) -> Procedure:
    """With the new rows that were left out, the groups that they lack, and how they count."""
    notes = []
    if gaps := new.dropped.total():
        notes.append(f"Incomplete test rows left out: {gaps:,}.")
    if unseen:
        notes.append(f"Test rows left out for a level that no training row has: {unseen:,}.")
    if absent:
        notes.append(f"The test rows have no case of {quote_all(absent)}.")
    if old.weighted and not new.weighted:
        notes.append("The test rows have no weights, so each counts once.")
    if new.sampling and not old.sampling:
        notes.append(
            "Unlike the fit's, the test weights are not all whole numbers, so they are "
            "taken for sampling weights. To settle it, fit with weight_type."
        )
    return replace(procedure, n_left_out=gaps + unseen).noting(*notes)
