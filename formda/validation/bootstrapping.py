"""Bootstrap draws that respect groups and subjects, and the .632+ error rate."""

from dataclasses import replace

import numpy as np

from formda.errors import FormdaError, Unavailable, attempt
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.model.splits import by_weight, strata_of_units
from formda.numerics.arrays import Array, blocks, check_size
from formda.validation.predictions import Predictions
from formda.validation.resampling import refit, resample


def one_row_each(sample: Sample) -> Sample:
    """The sample with each weighted row repeated, since its copies are cases of their own."""
    if sample.weights is None:
        return sample
    if not sample.has_copies or (sample.weights % 1).any():
        raise FormdaError(
            "The bootstrap and the permutation test draw whole cases, so any weights must be "
            "whole-number frequencies."
        )
    n = sample.weights.sum()
    check_size(8 * n, f"Resampling {n:,.0f} weighted cases", "Use the tests in the summary.")
    rows = np.repeat(np.arange(len(sample)), sample.weights.astype(int))
    return replace(sample, data=replace(sample.frame.take(rows), weights=None, has_copies=False))


def unit_numbers(sample: Sample) -> Array:
    """Each case's subject, numbered from 0; without subjects, each case is its own."""
    if sample.units is None:
        return np.arange(len(sample))
    return np.unique(sample.units, return_inverse=True)[1]


def first_of_each_subject(sample: Sample, rows: Array) -> Array:
    """Some rows in their order, less those whose subject has come before.

    Examples
    --------
    >>> import formda
    >>> homes = formda.datasets.load("homes")
    >>> sample = formda.lda("group ~ price", homes, subject=homes.index // 4).sample
    >>> first_of_each_subject(sample, np.array([5, 0, 4, 9, 1])).tolist()
    [5, 0, 9]
    """
    firsts = np.unique(unit_numbers(sample)[rows], return_index=True)[1]
    return np.asarray(rows[np.sort(firsts)])


def draw_counts(sample: Sample, size: int, rng: np.random.Generator) -> Array:
    """How often each case is drawn, (size, n): subjects whole, within their groups."""
    unit_of = unit_numbers(sample)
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


def error_632plus(fitted: FittedModel, sample: Sample, n: int, seed: int) -> float:
    """Efron and Tibshirani's estimate of the error rate, from n refits of an unweighted sample."""

    def predict_left_out(drawn: Array) -> tuple[Array, Array | Unavailable]:
        out = np.flatnonzero(drawn == 0)
        # As weights, the draws of one case stay together in any folds that the method tunes on.
        weighs = fitted.spec.method.weights
        kept = by_weight(drawn) if weighs else np.repeat(np.arange(len(drawn)), drawn)
        return out, attempt(lambda: refit(fitted.spec, sample, FittedModel.assign, (kept, out)))

    rng, (errors, tries) = np.random.default_rng(seed), np.zeros((2, len(sample)))
    draws = (draw_counts(sample, 1, rng)[0] for _ in range(n))
    for out, assigned in resample(predict_left_out, draws, "Bootstrap refits", n):
        if not isinstance(assigned, Unavailable):
            errors[out] += assigned != sample.y[out]
            tries[out] += 1
    if not tries.any():
        raise FormdaError("The groups are too small: no resample could be fitted.")
    shares = Predictions.by(fitted, sample.frame).tally.confusion / len(sample)
    apparent, no_information = 1 - np.trace(shares), 1 - shares.sum(axis=1) @ shares.sum(axis=0)
    left_out = min((errors[tries > 0] / tries[tries > 0]).mean(), no_information)
    overfit = (left_out - apparent) / (no_information - apparent) if left_out > apparent else 0
    return float(apparent + 0.632 / (1 - 0.368 * overfit) * (left_out - apparent))
