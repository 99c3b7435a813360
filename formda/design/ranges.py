"""The span of each numeric column in the training rows, and the new rows that lie far outside."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import Factor, Frame
from formda.design.matrix import Design
from formda.design.variables import Variable
from formda.numerics.arrays import Array

Ranges = Mapping[str, tuple[float, float]]

# A value is far outside if it passes an end of the range by this share of its length.
MARGIN = 0.5


def ranges_of(design: Design, variables: Iterable[Variable], by_sd: bool = False) -> Ranges:
    """The least and greatest value of each column of numbers; or else three sds about its mean."""
    rows = slice(None) if len(design) == len(design.frame) else design.positions
    numbers = {c: values[rows] for c, values in _numbers(design.frame, variables, rows).items()}
    if by_sd:
        spreads = {c: (np.nanmean(v), 3 * np.nanstd(v)) for c, v in numbers.items()}
        return {
            c: (float(mean - reach), float(mean + reach)) for c, (mean, reach) in spreads.items()
        }
    return {c: (float(np.fmin.reduce(v)), float(np.fmax.reduce(v))) for c, v in numbers.items()}


def joined(a: Ranges, b: Ranges) -> Ranges:
    """The ranges of two sets of rows together."""
    return {**a, **b} | {c: (min(*a[c], *b[c]), max(*a[c], *b[c])) for c in a if c in b}


def rounded(ranges: Ranges) -> Ranges:
    """Widened to round numbers, as an axis is, since the ends themselves belong to cases."""
    return {column: _round_ends(*ends) for column, ends in ranges.items()}


def _round_ends(low: float, high: float) -> tuple[float, float]:
    if not high > low:
        return low, high
    power = 10.0 ** math.floor(math.log10((high - low) / 4))
    step = max(k * power for k in (1, 2, 5) if k == 1 or 4 * k * power <= high - low)
    ends = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return float(f"{ends[0] * step:.15g}"), float(f"{ends[1] * step:.15g}")


def limits(ranges: Ranges) -> Ranges:
    """The values past which a new one is far outside."""
    return {c: (a - MARGIN * (b - a), b + MARGIN * (b - a)) for c, (a, b) in ranges.items()}


def far_outside(ranges: Ranges, frame: Frame, variables: Iterable[Variable]) -> "pd.Series[Any]":
    """For each row, the names of the columns in which it is far outside, or empty text."""
    names, ends = np.full(len(frame), "", dtype=object), limits(ranges)
    for column, values in _numbers(frame, variables, slice(None)).items():
        low, high = ends.get(column, (-math.inf, math.inf))
        far = np.flatnonzero((values < low) | (values > high))
        names[far] = [f"{others}, {column}" if others else column for others in names[far]]
    return pd.Series(names, frame.index, name="out_of_range", dtype=str)


def _numbers(frame: Frame, variables: Iterable[Variable], rows: Array | slice) -> dict[str, Array]:
    """The columns that hold numbers, or that ``as.numeric`` takes by their codes in some rows."""
    found = {}
    for variable in variables:
        for column in variable.columns:
            if not isinstance(values := frame.values(column), Factor):
                found[column] = values
            elif column in variable.viewed("numbers").values():
                found[column] = variable.numbers(values.used_in(rows), column)
    return found
