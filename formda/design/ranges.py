"""The span of each numeric column in the training rows, and the new rows that lie far outside."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import Factor, Frame
from formda.design.matrix import Design

Ranges = Mapping[str, tuple[float, float]]

# A value is far outside if it passes the least or the greatest by this share of their distance.
MARGIN = 0.5


def ranges_of(design: Design, columns: Iterable[str]) -> Ranges:
    """The least and the greatest value, among the rows of a design, of each column of numbers."""
    rows = slice(None) if len(design) == len(design.frame) else design.positions
    numbers = {c: v[rows] for c in columns if not isinstance(v := design.frame.values(c), Factor)}
    return {c: (float(np.fmin.reduce(v)), float(np.fmax.reduce(v))) for c, v in numbers.items()}


def joined(a: Ranges, b: Ranges) -> Ranges:
    """The ranges of two sets of rows together."""
    return {**a, **b} | {c: (min(*a[c], *b[c]), max(*a[c], *b[c])) for c in a if c in b}


def limits(ranges: Ranges) -> Ranges:
    """The values past which a new one is far outside."""
    return {c: (a - MARGIN * (b - a), b + MARGIN * (b - a)) for c, (a, b) in ranges.items()}


def far_outside(ranges: Ranges, frame: Frame) -> "pd.Series[Any]":
    """For each row, the names of the columns in which it is far outside, or empty text."""
    names = np.full(len(frame), "", dtype=object)
    for column, (low, high) in frame.own(limits(ranges)).items():
        if not isinstance(values := frame.values(column), Factor):
            far = np.flatnonzero((values < low) | (values > high))
            names[far] = [f"{others}, {column}" if others else column for others in names[far]]
    return pd.Series(names, frame.index, name="out_of_range", dtype=str)
