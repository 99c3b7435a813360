"""Bootstrap draws and permutations that respect groups and subjects."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from formda.errors import FormdaError
from formda.fitting.sample import Sample
from formda.numerics.arrays import Array, blocks, check_size
from formda.validation.folds import strata_of_units


def one_row_each(sample: Sample) -> Sample:
    """The sample with each weighted row repeated, since its copies are cases of their own."""
    if sample.weights is None:
        return sample
    if (sample.weights % 1).any():
        raise FormdaError("Resampling draws whole cases, so it needs whole-number weights.")
    n = sample.weights.sum()
    check_size(8 * n, f"Resampling {n:,.0f} weighted cases", "Use the tests in the summary.")
    rows = np.repeat(np.arange(len(sample)), sample.weights.astype(int))
    return replace(sample.take(rows), weights=None, tallied=False)


def _units(sample: Sample) -> Array:
    if sample.subjects is None:
        return np.arange(len(sample))
    return np.unique(sample.subjects, return_inverse=True)[1]


def draw_counts(sample: Sample, size: int, rng: np.random.Generator) -> Array:
    """How often each case is drawn, (size, n): subjects whole, within their groups."""
    unit_of = _units(sample)
    strata = strata_of_units(sample.y, unit_of)
    order, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
    spans, starts = sizes[strata[order]], (np.cumsum(sizes) - sizes)[strata[order]]
    slot_of, k = np.argsort(order)[unit_of], len(strata)
    counts, step = np.empty((size, len(sample)), dtype=np.uint8), max(100_000 // k, 1)
    for part in np.split(counts, range(step, size, step)):
        picks = (rng.random((len(part), k)) * spans).astype(int)
        picks += starts + k * np.arange(len(part))[:, None]
        drawn = np.bincount(picks.ravel(), minlength=picks.size).astype(np.uint8)
        drawn.reshape(picks.shape).take(slot_of, axis=1, out=part, mode="clip")
    return counts


def drawn_moments(sample: Sample, means: Array, draws: Array) -> tuple[Array, Array, Array]:
    """Counts, means and W of many resamples at once.

    Sums of products are linear in how often each case is drawn, so one matrix product gives them.
    """
    size, (g, p) = len(draws), means.shape
    a, b = np.triu_indices(p + 1)
    firsts, products = np.zeros((size, g, p + 1)), np.zeros((size, len(a)))
    for j in range(g):
        members = np.flatnonzero(sample.y == j)
        for block in blocks(len(members), max(len(a), size)):
            rows = members[block]
            z = np.vstack([np.ones(len(rows)), sample.read(rows) - means[j, :, None]])
            sums = draws.take(rows, axis=1).astype(float) @ (z[a] * z[b]).T
            firsts[:, j] += sums[:, : p + 1]
            products += sums
    square = np.empty((size, p + 1, p + 1))
    square[:, a, b] = square[:, b, a] = products
    counts, totals = firsts[..., 0], firsts[..., 1:]
    offsets = totals / np.maximum(counts, 1)[..., None]
    return counts, means + offsets, square[:, 1:, 1:] - totals.mT @ offsets


def permuted(sample: Sample, rng: np.random.Generator) -> Iterator[Sample]:
    """Samples with shuffled groups.

    Subjects who stay in one group swap groups whole; the others are shuffled within themselves.
    """
    unit_of, stakes = _units(sample), sample.stakes
    assert stakes is not None
    group_of = strata_of_units(sample.y, unit_of)
    mixed = np.unique(unit_of[sample.y != group_of[unit_of]])
    steady = np.delete(np.arange(len(group_of)), mixed)
    rows = np.flatnonzero(np.isin(unit_of, mixed))
    rows = rows[np.argsort(unit_of[rows], kind="stable")]
    while True:
        swapped = group_of.copy()
        swapped[steady] = rng.permutation(group_of[steady])
        y = swapped[unit_of]
        y[rows] = sample.y[rows[np.lexsort((rng.random(len(rows)), unit_of[rows]))]]
        if stakes.source == "proportional":
            stakes = replace(stakes, priors=np.bincount(y) / len(y))
        yield replace(sample, target=y, stakes=stakes, in_fold=True, notes=[])
