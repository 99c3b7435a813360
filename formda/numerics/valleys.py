"""Whether cases thin out between two places, as they cannot in a cloud with one mode."""

from itertools import combinations

import numpy as np

from formda.numerics.arrays import Array
from formda.numerics.distributions import binomial_tail

# A column with no more values than this is a rating scale or a count, whose gaps mean nothing.
MAX_SCALE_POINTS = 11


def valley_pvalue(d: Array, labels: Array) -> float:
    """The p-value for a valley between some cluster and each of the others.

    On the line through two clusters' centres, a binomial test (mid-p) asks whether their cases lie
    thinner on the middle half than on the third of that line's length around either centre.
    """
    members = labels == np.unique(labels)[:, None]
    k = len(members)
    # The difference of two of these rows is linear in the place on the line; it needs no columns.
    squares = members @ d**2 / members.sum(axis=1, keepdims=True)
    even = (1 / 3) / (1 / 2 + 1 / 3)  # the rim's share of both counts, if the density is even
    pairs = np.full((k, k), float(k == 1))
    for a, b in combinations(range(k), 2):
        along = squares[a] - squares[b]
        start, end = along[members[a]].mean(), along[members[b]].mean()
        places = (along[members[a] | members[b]] - start) / (end - start or 1)
        floor = (abs(places - 1 / 2) < 1 / 4).sum()
        rim = min((abs(places - centre) < 1 / 6).sum() for centre in (0, 1))
        tails = [binomial_tail(hits, floor + rim, even) for hits in (rim, rim + 1)]
        pairs[a, b] = pairs[b, a] = np.mean(tails)
    return min(1.0, k * float(pairs.max(axis=1).min()))  # Bonferroni, for the best of k


def valley_depth(column: Array, rng: np.random.Generator) -> float:
    """By how many standard errors a bin's count falls short of one on each side of it, at most."""
    values = np.unique(column)
    if len(values) <= MAX_SCALE_POINTS:
        return 0.0
    # Undo any rounding, or bins would differ by how many round numbers they span.
    x = np.sort(column - values[0] + np.median(np.diff(values)) * rng.random(len(column)))
    depth = 0.0
    for width in x.std() * np.array([0.25, 0.5, 1]):
        starts = np.arange(-width, x[-1], width / 4)
        roots = np.sqrt(np.searchsorted(x, starts + width) - np.searchsorted(x, starts) + 3 / 8)
        rims = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
        depth = max(depth, (rims - roots).max())
    return float(depth * np.sqrt(2))  # the root of a count has variance 1/4
