"""Catch columns that are not what the formula takes them for."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain

import numpy as np
import pandas as pd

from formda.design.frames import Factor, Frame, Values
from formda.design.tokens import as_written
from formda.errors import FormdaError, Remark, check_each, printed, quote_all, suggestion
from formda.numerics.arrays import Array

MAX_LEVELS = 2000
MAX_GROUPS = 1000
# Up to this many distinct values can be codes, whatever they look like.
FEW = 10

_NUMBER = re.compile(r"\s*[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?\s*")
_PLAIN = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*")
_LOCAL = re.compile(r"\s*[+-]?(\d*|\d{1,3}([.,]\d{3})+)([.,]\d+)?\s*")  # 1,5 or 1.234,5
_AMOUNT = re.compile(rf"\s*[$€£¥]?{_NUMBER.pattern}(?:[^\W\d]|[%$€£¥°/]){{0,5}}\s*")
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})([ T]\d\d?:.*)?")
_TIMES = (datetime.date, datetime.time, datetime.timedelta, pd.Period)


def refuse_text(values: Values, name: str, case_names: pd.Index) -> None:
    """Refuse a text column that is really numbers, showing the cell that spoils it."""
    if not isinstance(values, Factor) or values.declared:
        return
    cells = [str(level) for level in values.levels]
    # A few doses such as "5 mg" are levels; many are a measurement.
    pattern = _NUMBER if len(cells) <= FEW else _AMOUNT
    numeric = np.array([bool(pattern.fullmatch(cell)) for cell in cells], dtype=bool)
    sizes = np.bincount(values.codes[values.codes >= 0], minlength=len(cells))
    if numeric.sum() < 2 or 2 * sizes[numeric].sum() <= sizes.sum():
        return
    # A few whole numbers, perhaps with a class such as "3+", are categories.
    if len(cells) <= FEW and all(re.fullmatch(r"[<>≤≥]?=?\d+(\+|[-–]\d+)?", c) for c in cells):
        return
    reason = not_numbers(values, name, case_names)
    raise FormdaError(f"{reason} If its values are categories, write factor({as_written(name)}).")


def not_numbers(values: Factor, name: str, case_names: pd.Index) -> str:
    """Sentences that say why a column does not count as numbers."""
    cells = {i: str(values.levels[i]) for i in np.unique(values.codes[values.codes >= 0])}
    odd = [i for i, cell in cells.items() if not _PLAIN.fullmatch(cell)]
    odd = [i for i in odd if not _LOCAL.fullmatch(cells[i])] or odd
    rows = np.flatnonzero(np.isin(values.codes, odd))
    if not len(rows):
        return (
            f"{name!r} holds numbers stored as text, such as {str(values.levels[0])!r}. "
            "Convert them with pandas.to_numeric."
        )
    cell = str(values.levels[values.codes[rows[0]]])
    return (
        f"{name!r} should hold numbers, but row {quote_all(case_names[rows[:1]])} holds {cell!r}. "
        "Correct it or set it to missing."
    )


def are_dates(levels: pd.Index) -> bool:
    """Whether there are levels, and all are dates or times, perhaps as text."""
    return len(levels) > 0 and all(isinstance(x, _TIMES) or _DATE.fullmatch(str(x)) for x in levels)


def year_of(name: str) -> str:
    """The term that gives the years of a column of dates, whether or not they are text."""
    return f"I({as_written(name)}.astype('datetime64[s]').dt.year)"


def labels_as_numbers(frame: Frame, columns: Iterable[str]) -> list[str]:
    """Say which labels count as which numbers, since "Don't know" may look like one more point."""
    sharing = defaultdict(list)
    for name in dict.fromkeys(columns):
        if meanings := frame.value_labels.get(name):
            held = set(frame.series[name].unique())
            if taken := [(c, text) for c, text in meanings.items() if c in held or text in held]:
                sharing[", ".join(f"{printed(c)} = {text!r}" for c, text in taken)].append(name)
    remarks = [
        f"Labels of {quote_all(names, 20)} taken as numbers: {taken}."
        for taken, names in sharing.items()
    ]
    if remarks:
        remarks.append(
            "If a label is no point of its scale, read the file with its code in missing=."
        )
    return list(map(Remark, remarks))


def check_reference(factor: Factor, name: str) -> None:
    """Refuse a relevel() to a level that none of the cases has."""
    if factor.reference is not None and printed(factor.reference) != printed(factor.levels[0]):
        raise FormdaError(
            f"No complete row of {name} has the level {quote_all([factor.reference])}. "
            f"{suggestion(factor.reference, factor.levels)}"
        )


def refuse_shares(labels: Factor, name: str, weights: Array, trials: str) -> None:
    """Refuse R's way of giving binomial data, as shares of successes weighted by their trials."""
    if labels.declared or labels.levels.dtype.kind != "f" or len(labels.levels) < 2:
        return
    shares = labels.levels.to_numpy(dtype=float)[labels.codes]
    if shares.min() < 0 or shares.max() > 1 or not (shares % 1).any() or (weights % 1).any():
        return
    if (abs(shares - (shares * weights).round() / weights) < 0.0051).all():  # to two decimals
        successes = f"round({name} * {trials})"
        raise FormdaError(
            f"{name!r} looks like a share of the trials in {trials!r}, but each of its values "
            f"would be a group. Write cbind({successes}, {trials} - {successes}) on the left, "
            f"without weights; or, if the values do name groups, factor({name})."
        )


def screen_factors(factors: Mapping[str, Factor], n: float) -> list[str]:
    """Refuse the dates and identifiers among the predictors; return notes on the levels."""
    notes = check_each(lambda name: _screen_factor(factors[name], name, n), factors)
    return list(chain(*notes))


def _screen_factor(factor: Factor, name: str, n: float) -> list[str]:
    levels = factor.levels
    if not factor.declared:
        if are_dates(levels):
            raise FormdaError(
                f"{name!r} holds dates or times. Turn it into a number, such as a year or an age, "
                "or leave it out."
            )
        if len(levels) > max(FEW, n / 2) or len(levels) == n > 2:
            raise FormdaError(
                f"{name!r} has {len(levels):,} different values in {n:,.0f} rows, so it looks "
                f"like an identifier. Leave it out, or write factor({as_written(name)})."
            )
    if len(levels) > MAX_LEVELS:
        raise FormdaError(
            f"{name!r} has {len(levels):,} levels; the limit is {MAX_LEVELS:,}. "
            "Merge its rare levels, or leave it out."
        )
    return _lookalikes(levels, name)


def screen_groups(labels: Factor, name: str, n: float) -> list[str]:
    """Refuse a left side that measures rather than names; return notes on the labels."""
    groups = labels.levels
    too_many = len(groups) > min(MAX_GROUPS, max(FEW, n / 2)) or len(groups) == n > 2
    if not labels.declared and len(groups) > FEW and groups.dtype.kind in "fiu":
        fractions = bool(np.modf(groups.to_numpy(dtype=float))[0].any())
        too_many |= fractions or (len(groups) > 2 * FEW and n < FEW * len(groups))
    if too_many:
        raise FormdaError(
            f"{name!r} has {len(groups):,} different values: too many groups for "
            f"the rows (and never more than {MAX_GROUPS:,}). The left side must name groups. Cut a "
            f"measurement into classes, as in I({name} > 50); mark codes with factor({name}); or "
            "fit a cart with task='regression'."
        )
    return _lookalikes(groups, name)


def is_row_number(values: Array) -> bool:
    """Whether a column counts the rows, in any order, or does nothing but rise in whole steps."""
    if len(values) < FEW or values.ndim > 1 or float(values[0]) % 1:
        return False
    start = values[:50]
    if (start % 1).any() or len(set(start)) < len(start):
        return False
    if (values[1:] > values[:-1]).all():
        return True
    return bool(np.ptp(values) == len(values) - 1 == len(np.unique(values)) - 1)


def _lookalikes(levels: pd.Index, name: str) -> list[str]:
    spellings = defaultdict(list)
    for level in levels.tolist():
        spellings["".join(str(level).split()).casefold()].append(level)
    return [
        f"In {name!r}, {quote_all(alike)} differ only by case or spaces, but count as different."
        for alike in spellings.values()
        if len(alike) > 1
    ]
