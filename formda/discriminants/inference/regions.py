"""Membership regions: where a new member of a group falls, given that its mean is estimated."""

import numpy as np

from formda.discriminants.solver.rules import Distances
from formda.numerics.arrays import Array
from formda.numerics.distributions import f_critical, f_tail


def _f_per_distance(counts: Array, df: Array | float, q: Array | int) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray((df - q + 1) / (q * df) * counts / (counts + 1))


def typicality(distances: Distances, q: Array | int) -> Array:
    """The chance that a member lies further out, in q dimensions; NaN with too few cases."""
    squared, _, counts, df = distances
    with np.errstate(invalid="ignore"):
        tails = f_tail(_f_per_distance(counts, df, q) * squared, q, df - q + 1)
    return np.where((counts > 0) & (df >= q), np.where(np.isinf(squared), 0, tails), np.nan)


def isolation(squared: Array, counts: Array, df: float, q: int) -> Array:
    """For each pair of groups, from their D², the F at which their regions would just touch."""
    reach, (a, b) = _f_per_distance(counts, df, q) ** -0.5, np.triu_indices(len(counts), 1)
    return np.asarray(squared / (reach[a] + reach[b]) ** 2)


def radii(counts: Array, df: Array | float, q: int, alpha: float) -> Array:
    """The Mahalanobis radius of each group's region."""
    return np.asarray(np.sqrt(f_critical(alpha, q, df - q + 1) / _f_per_distance(counts, df, q)))
