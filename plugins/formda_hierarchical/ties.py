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
    values, positions = np.unique(column, return_inverse=True)
    if len(values) < 3:
        return column
    gaps, span = np.diff(values), np.ptp(values)
    for divisor in range(1, MAX_DIVISOR + 1) if gaps.min() > 1e-6 * span else ():
        counts = np.append(0, np.cumsum(np.rint(gaps / gaps.min() * divisor)))[positions]
        step = column.std() / counts.std()  # so that a standardized column stays so
        even = values[0] + step * counts
        blur = abs(even - column).max()
        if blur < min(1e-3 * step, 1e-6 * span):
            return np.asarray(even) if blur > 1e-14 * span else column
    return column
