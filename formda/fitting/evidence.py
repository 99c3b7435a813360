"""Moments with their names: what a method that needs no rows is fitted to."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from formda.design.columns import Column
from formda.fitting.sample import Sample
from formda.fitting.stakes import Stakes
from formda.numerics.moments import Moments


@dataclass(frozen=True, eq=False)
class Evidence:
    """From a sample, from chunks, or from printed statistics."""

    moments: Moments
    columns: tuple[Column, ...]
    groups: pd.Index
    stakes: Stakes
    notes: list[str] = field(default_factory=list)
    sample: Sample | None = None
    knows_spreads: bool = True  # False if only the pooled covariance was given

    @staticmethod
    def of(source: Sample | Evidence) -> Evidence:
        """The evidence in a sample."""
        if isinstance(source, Evidence):
            return source
        assert source.stakes is not None
        moments, stakes = source.moments, source.stakes
        return Evidence(moments, source.columns, source.groups, stakes, source.notes, source)

    @cached_property
    def names(self) -> list[str]:
        """The names of the columns."""
        return [column.name for column in self.columns]

    @property
    def in_fold(self) -> bool:
        """Whether the fit is one of many in a validation."""
        return self.sample is not None and self.sample.in_fold
