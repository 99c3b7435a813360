"""Confidence regions for the mean score that a group's new cases would have.

The functions were chosen to push these very means apart. So the textbook's circle, of radius
√(χ²/n), is too small, and on noise it shows groups that differ.
"""

import numpy as np

from formda.design.model_frame import ModelFrame
from formda.numerics.arrays import Array
from formda.numerics.distributions import chi2_critical, f_critical
from formda.numerics.moments import Moments, spectrum
from formda.numerics.rank import TOLERANCE
from formda.validation.uncertainty import FOLD_INFLATION


def mean_regions(
    scores: Array, cases: ModelFrame, axes: Array, candidates: Moments | None, alpha: float = 0.05
) -> Array:
    """For each group, the matrix A of the region (m − centroid)′ A⁻¹ (m − centroid) ≤ 1.

    `scores` are on all the functions, and `axes` combines those into the ones drawn. They were
    fitted to the `candidates`, or else validated. A group of too few cases gets NaN.
    """
    from scipy.special import chndtrix

    moments = Moments.of(scores, cases.strata, cases.weights)
    (g, s), r, counts = moments.means.shape, axes.shape[1], moments.counts[:, None]
    errors, dfs = _errors(scores - moments.means[cases.strata], cases, g)
    if candidates is None:  # all cases still decide which combinations of the functions come first
        choices, errors, spreads = s, FOLD_INFLATION * errors, np.zeros(g)
    else:  # new cases spread more than those that the functions were fitted to
        choices, leverages = candidates.means.shape[1], _leverages(candidates)
        errors = errors / (1 - leverages)[:, None, None] ** 2
        # Each group's variance in an average direction, which even a few cases tell well.
        spreads = leverages / (1 - leverages) * candidates.df / choices
    own = counts * np.diagonal(errors, axis1=1, axis2=2)
    widest = np.fmax(np.fmax(own, np.nanmean(own, axis=0)), spreads[:, None])
    # Noise alone gives a function up to (√choices + √(g − 1))² errors' worth of separation.
    noise = (np.sqrt(choices) + np.sqrt(g - 1)) ** 2 * widest
    gaps = moments.means - moments.mean
    biases = gaps * np.minimum(noise / np.maximum((counts * gaps**2).sum(axis=0), 1e-300), 1) @ axes
    shapes = np.full((g, r, r), np.nan)
    for j in np.flatnonzero(dfs > r):
        error, df = axes.T @ errors[j] @ axes, dfs[j]
        shift = biases[j] @ np.linalg.pinv(error) @ biases[j]
        # Scheffé's bound holds for any choice of functions, so no more is ever needed.
        excess = spreads[j] / max(counts[j, 0] * np.linalg.eigvalsh(error)[0], 1e-12)
        bound = chi2_critical(alpha, choices) * (max(excess, 1) if choices > r else 1)
        size = min(chndtrix(1 - alpha, r, min(shift, 1e6)), bound)
        hotelling = r * df / (df - r + 1) * f_critical(alpha, r, df - r + 1)
        shapes[j] = error * size * hotelling / chi2_critical(alpha, r)
    return shapes


def _leverages(moments: Moments) -> Array:
    """How far each group's cases draw the functions away from their own scatter, from 0 to 1.

    A small group of wide spread has much more than the average, p / (n − g).
    """
    sd, values, vectors = spectrum(moments.within)
    spanned = values > TOLERANCE
    root = vectors[:, spanned] / np.sqrt(values[spanned]) / np.where(sd > 0, sd, np.inf)[:, None]
    traces = moments.project(root).squares.sum(axis=1)
    own = traces / np.maximum(moments.counts - 1, 1)
    return np.asarray(np.clip(own, spanned.sum() / moments.df, 0.99))


def _errors(residuals: Array, cases: ModelFrame, g: int) -> tuple[Array, Array]:
    """The covariance of each group's mean, and its df, from independent subjects or cases."""
    s, w = residuals.shape[1], np.ones(len(cases)) if cases.weights is None else cases.weights
    errors, dfs = np.full((g, s, s), np.nan), np.zeros(g)
    for j in range(g):
        rows = np.flatnonzero(cases.strata == j)
        shares = w[rows] / w[rows].sum()
        parts, copies = residuals[rows] * shares[:, None], cases.copies[rows]
        if cases.subjects is not None:
            units = np.unique(cases.subjects[rows], return_inverse=True)[1]
            parts = np.column_stack([np.bincount(units, column) for column in parts.T])
            shares, copies = np.bincount(units, shares), np.ones(len(parts))
        if (n := 1 / (shares**2 / copies).sum()) > 1 + 1e-9:
            errors[j], dfs[j] = parts.T / copies @ parts * n / (n - 1), round(n - 1, 6)
    return errors, dfs
