"""Find every column that stands in the way of ``group ~ .``, and the formula without them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from formda.design.formula import Formula
from formda.design.frames import Factor, Frame
from formda.design.model_frame import Roles
from formda.design.preparation import parse_for
from formda.design.screening import are_dates, year_of
from formda.design.tokens import as_written
from formda.errors import ColumnError, FormdaError, join_reasons, quote_all

T = TypeVar("T")


def naming_every_obstacle(
    attempt: Callable[[str], T], text: str, data: pd.DataFrame, roles: Roles
) -> T:
    """What `attempt` gives for the formula; or one refusal, which ends in a formula that works."""
    try:
        return attempt(text)
    except ColumnError as error:
        first = error
    search = _Search(attempt, text, parse_for(text, data, roles), data)
    reasons, last = search.obstacles(first)
    said = [] if first.reasons else [str(first)]
    if reasons:
        said.append(join_reasons(reasons))
    if reasons and not search.terms_without(reasons):
        said.append("No other predictor is left.")
        if years := search.with_years(reasons):
            said.append(f"To take the years of the dates, use the formula: {years}")
    elif last is None:
        mended = search.without(reasons)
        said.append(
            f"To leave {'them' if len(reasons) > 1 else 'it'} out, use the formula: {mended}"
        )
    else:
        fewer = isinstance(last, ColumnError) and not last.reasons and search.with_fewer(reasons)
        if not reasons and not fewer:
            raise first
        if reasons:
            said.append(f"With {search.without(reasons)}, this remains: {last}")
        if fewer:
            said.append(f"To keep only the first few predictors, use the formula: {fewer}")
    raise FormdaError(" ".join(said)) from None


@dataclass(frozen=True)
class _Search:
    """Tries a formula without some of the columns that its `.` took in."""

    attempt: Callable[[str], object]
    text: str
    formula: Formula
    data: pd.DataFrame

    def refusal(self, text: str) -> FormdaError | None:
        try:
            self.attempt(text)
        except FormdaError as error:
            return error
        return None

    def terms_without(self, columns: Collection[str]) -> list[str]:
        return [name for name in self.formula.term_names if name not in columns]

    def without(self, columns: Collection[str]) -> str:
        return " - ".join([self.text.strip(), *map(as_written, columns)])

    def only(self, terms: Collection[str]) -> str:
        left = self.formula.response
        written = "" if left is None else left.name if left.code else as_written(left.columns[0])
        return f"{written} ~ {' + '.join(terms)}".strip()

    @cached_property
    def removable(self) -> set[str]:
        """The columns that a minus takes out altogether, as it does not in `.^2 - id`."""
        formula = self.formula
        products = [formula.variables[i] for term in formula.terms if len(term) > 1 for i in term]
        others = [*products, *(variable for variable in formula.variables if variable.code)]
        return set(formula.swept_in).difference(*(variable.columns for variable in others))

    def obstacles(self, first: ColumnError) -> tuple[dict[str, str], FormdaError | None]:
        """The reasons against columns, and any refusal that remains without those.

        One obstacle can hide the next: a copy of the label shows only once an identifier is out.
        """
        reasons: dict[str, str] = {}
        last: FormdaError | None = first
        while isinstance(last, ColumnError) and self.terms_without(reasons):
            found = last.reasons or _emptiest(self.formula, self.data, reasons)
            if not found or not found.keys() <= self.removable.difference(reasons):
                break
            reasons |= found
            last = self.refusal(self.without(reasons))
        return reasons, last

    def with_fewer(self, reasons: Collection[str]) -> str | None:
        """A formula that works with half of the columns, or a quarter; wide factors go first."""
        names = self.terms_without(reasons)
        if not self.removable.issuperset(names):
            return None
        frame = Frame(self.data, names)
        widths = {name: _width(frame, name) for name in names}
        while len(names) > 1:
            names.sort(key=widths.__getitem__)
            total = np.cumsum([widths[name] for name in names])
            names = names[: max(int(np.count_nonzero(total <= total[-1] / 2)), 1)]
            kept = set(names)
            text = self.only([as_written(name) for name in widths if name in kept])
            if self.refusal(text) is None:
                return text
        return None

    def with_years(self, columns: Collection[str]) -> str | None:
        """A formula that works with the years of those columns that are dates."""
        dates = [
            name
            for name, column in self.data.items()
            if name in columns and are_dates(pd.Index(column.dropna()))
        ]
        text = self.only([year_of(str(name)) for name in dates])
        return text if dates and self.refusal(text) is None else None


def _width(frame: Frame, name: str) -> int:
    values = frame.values(name)
    return max(len(values.levels) - 1, 1) if isinstance(values, Factor) else 1


def _emptiest(formula: Formula, data: pd.DataFrame, out: Collection[str]) -> dict[str, str]:
    """The columns to give up so that half of the labelled rows, and two groups, are complete."""
    labels = formula.response.columns if formula.response else ()
    frame = Frame(data, [*labels, *(name for name in formula.columns if name not in out)])
    gaps = {name: mask for name in frame.series if (mask := frame.gaps(name)) is not None}
    complete = np.ones(len(frame), dtype=bool)
    for name in gaps.keys() - formula.swept_in.difference(labels):
        complete &= ~gaps.pop(name)
    groups = pd.factorize(frame.series[labels[0]])[0] if labels else np.arange(len(frame))
    if len(np.unique(groups[complete])) < 2:
        return {}
    enough, lost = complete.sum() / 2, []
    for name in sorted(gaps, key=lambda name: gaps[name].sum()):
        left = complete & ~gaps[name]
        if left.sum() > enough and np.ptp(groups[left]):
            complete = left
        else:
            lost.append(name)
    return dict.fromkeys(lost, f"Too many rows lack {quote_all(lost)}.")
