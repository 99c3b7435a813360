"""Results that are pandas objects, and also know their paragraph and table for a document."""

from __future__ import annotations

from typing import Any, Self, cast

import pandas as pd

from formda.report.blocks import Block, Heading, Picture
from formda.report.document import Report


class Reported:
    """Whatever pandas derives from one of these is a plain frame or series."""

    _report: tuple[Any, list[Block]] | None = None

    def with_blocks(self, blocks: list[Block]) -> Self:
        """Attach what ``+`` is to add."""
        object.__setattr__(self, "_report", (cast(Any, self).copy(), blocks))
        return self

    def as_blocks(self) -> list[Block]:
        """The paragraph and table; none if the values have been edited since they were written."""
        return self._report[1] if self._report and self._report[0].equals(self) else []

    def __add__(self, other: Any) -> Any:
        if isinstance(other, Reported | str | Heading | Picture):
            return Report(()) + self + other
        return cast(Any, super()).__add__(other)

    def __radd__(self, other: Any) -> Any:
        if isinstance(other, str | Heading | Picture):
            return Report(()) + other + self
        return cast(Any, super()).__radd__(other)


class ReportedFrame(Reported, pd.DataFrame):
    """A DataFrame that joins a report in words."""


class ReportedSeries(Reported, pd.Series):
    """A Series that joins a report in words."""
