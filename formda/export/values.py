"""Labels and other single values that JSON lacks, each as a tag and some plain parts."""

import datetime
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import pandas as pd


class Kind(NamedTuple):
    """A type, with the way from a value to its parts and back."""

    type: type
    parts: Callable[[Any], tuple[Any, ...]]
    make: Callable[..., Any]


# A subclass stands before its base.
KINDS = {
    "float": Kind(float, lambda x: (str(x),), float),
    "decimal": Kind(Decimal, lambda x: (str(x),), Decimal),
    "datetime": Kind(datetime.datetime, lambda x: (x.isoformat(),), pd.Timestamp),
    "date": Kind(datetime.date, lambda x: (x.isoformat(),), datetime.date.fromisoformat),
    "time": Kind(datetime.time, lambda x: (x.isoformat(),), datetime.time.fromisoformat),
    "duration": Kind(datetime.timedelta, lambda x: (pd.Timedelta(x).value,), pd.Timedelta),
    "period": Kind(pd.Period, lambda x: (str(x.start_time), x.freqstr), pd.Period),
    "interval": Kind(pd.Interval, lambda x: (x.left, x.right, x.closed), pd.Interval),
    "range": Kind(range, lambda x: (x.start, x.stop, x.step), range),
}


def is_json(value: object) -> bool:
    """Whether JSON has this single value as it is."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, str | int | None)
