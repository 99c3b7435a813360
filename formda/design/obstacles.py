"""Find every column that stands in the way of ``group ~ .``, and the formula without them."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pandas as pd

from formda.design.formula import Formula
from formda.design.frames import Frame
from formda.design.model_frame import Roles
from formda.design.preparation import parse_for
from formda.design.tokens import as_written
from formda.errors import ColumnError, FormdaError, join_reasons, quote_all

T = TypeVar("T")


def naming_every_obstacle(
    attempt: Callable[[str], T], text: str, data: pd.DataFrame, roles: Roles
) -> T:
    """What `attempt` gives for the formula; or one refusal, from trying on without each obstacle.

    One obstacle can hide the next: a copy of the label shows only once an identifier is out.
    """
    try:
        return attempt(text)
    except ColumnError as error:
        first = error
    reasons: dict[str, str] = {}
    last: FormdaError | None = first
    formula, mended = parse_for(text, data, roles), text
    while isinstance(last, ColumnError):
        found = last.reasons or _emptiest(formula, data)
        if not found or not found.keys() <= formula.swept_in.difference(reasons):
            break
        reasons |= found
        mended = " - ".join([text.strip(), *map(as_written, reasons)])
        if reasons.keys() >= set(formula.term_names):
            raise FormdaError(f"{join_reasons(reasons)} No other predictor is left.") from None
        try:
            formula = parse_for(mended, data, roles)
            attempt(mended)
            last = None
        except FormdaError as error:
            last = error
    if not reasons or not reasons.keys().isdisjoint(formula.columns):  # as in `.^2 - id`
        raise first
    cause = [] if first.reasons else [str(first)]
    rest = [] if last is None else [f"Besides that: {last}"]
    way_out = f"To leave {'them' if len(reasons) > 1 else 'it'} out, use the formula: {mended}"
    raise FormdaError(" ".join([*cause, join_reasons(reasons), *rest, way_out])) from None


def _emptiest(formula: Formula, data: pd.DataFrame) -> dict[str, str]:
    """The columns to give up so that half of the labelled rows, and two groups, are complete."""
    labels = formula.response.columns if formula.response else ()
    frame = Frame(data, [*labels, *formula.columns])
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
