"""Keep tied distances tied, so that rounding never decides which merge comes first."""

import numpy as np

from formda.plugin import Array, Objects, Sample
from formda_hierarchical.model import Linkage

# Distances keep 32 of their 52 bits.
DROPPED_BITS = 20
# So many at a time stay in the processor's cache while they are rounded.
CACHED = 2**15
# The step of a column's scale is sought down to this fraction of its smallest gap.
MAX_DIVISOR = 20


def merge(objects: Objects, linkage: Linkage) -> Array:
    """SciPy's linkage, on distances that are the same to the last bit in any units."""
    from scipy.cluster import hierarchy

    d = objects.condensed()
    unit = d.max() or 1.0
    for start in range(0, len(d), CACHED):
        part = d[start : start + CACHED]
        part /= unit
        round_off(part)
    return np.asarray(hierarchy.linkage(d, linkage) * [1, 1, unit, 1])


def round_off(values: Array) -> Array:
    """Drop the last bits, in place."""
    bits = values.view(np.int64)
    bits += 1 << (DROPPED_BITS - 1)
    bits &= -1 << DROPPED_BITS
    return values


def evenly_spaced(sample: Sample) -> Array:
    """The predictors, with the even steps that an offset or single precision has blurred."""
    x = sample.x.copy()
    for column, seen in zip(x.T, ~np.isnan(x.T), strict=True):
        column[seen] = _on_its_steps(column[seen])
    return x


def _on_its_steps(column: Array) -> Array:
    values = np.unique(column)
    gaps, span = np.diff(values), values[-1] - values[0] if len(values) else 0
    if len(values) < 3 or gaps.min() <= 1e-6 * span:
        return column
    # A row for each divisor, with the steps from the least value to each of the others.
    counts = np.zeros((MAX_DIVISOR, len(values)))
    np.rint(np.arange(1, MAX_DIVISOR + 1)[:, None] * (gaps / gaps.min())).cumsum(
        1, out=counts[:, 1:]
    )
    positions = values.searchsorted(column)
    shares = np.bincount(positions) / len(column)
    sds = np.sqrt((counts - (counts @ shares)[:, None]) ** 2 @ shares)
    steps = column.std() / sds  # so that a standardized column stays so
    even = values[0] + steps[:, None] * counts
    blurs = abs(even - values).max(axis=1)
    first = (fits := blurs < np.minimum(1e-3 * steps, 1e-6 * span)).argmax()
    return (
        np.asarray(even[first, positions])
        if fits[first] and blurs[first] > 1e-14 * span
        else column
    )
