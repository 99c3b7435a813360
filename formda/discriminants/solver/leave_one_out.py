"""Leave-one-out without refitting: taking a row out is a rank-one change of a scatter matrix."""

import numpy as np

from formda.design.model_frame import ModelFrame
from formda.discriminants.solver.discriminant import Discriminant
from formda.discriminants.solver.rules import Distances
from formda.numerics.arrays import Array

# A row that holds all but this share of some direction's scatter is refitted instead.
MIN_REMAINDER = 1e-6


def left_out_distances(
    model: Discriminant, points: Array, cases: ModelFrame, block: slice
) -> tuple[Distances, Array]:
    """Each case's distances under the fit without it, and the cases for which that is unsafe."""
    y = cases.strata[block].astype(int)
    h = 1.0 if cases.weights is None else cases.case_weights[block]
    if model.set_aside is not None:
        h = h * ~np.isin(np.arange(block.start, block.stop), model.set_aside)
    separations = None if model.settings.separate else model.gaussians.separations_from(y, points)
    return without_each(model.distances(points), y, h, len(points), separations)


def without_each(
    distances: Distances, y: Array, h: Array | float, p: int, separations: Array | None
) -> tuple[Distances, Array]:
    """The same from the cases' distances in p columns, which are overwritten.

    With a weight h taken from its group c, and d its deviation, the scatter loses a d d′ for
    a = h n_c / (n_c − h). Sherman and Morrison's formula gives the new inverse. Under a pooled
    covariance, `separations` has the distances from each case's group mean to every mean.
    """
    (squared, log_dets, counts, df), own = distances, (y, np.arange(len(y)))
    size, to_own = counts[y, 0], squared[own]
    remaining = np.where(size - h > 1e-9, size - h, 0)
    stretch = np.divide(size, remaining, np.zeros(len(y)), where=remaining > 0)
    old_df = df[y, 0] if separations is None else df[0, 0]
    new_df = old_df - h + (remaining == 0)
    loss = h * stretch / old_df
    remainder = 1 - loss * to_own
    unsafe = (remainder < MIN_REMAINDER) | (new_df < p - 1e-9)
    remainder[unsafe] = 1
    shrink = np.where(unsafe, 1, new_df / old_df)

    counts = np.repeat(counts, len(y), axis=1)
    counts[own] = remaining
    if separations is None:
        log_dets, df = log_dets + np.zeros(len(y)), counts - 1
        log_dets[own] += np.log(remainder) - p * np.log(shrink)
    else:
        # (x − m_j)′S⁻¹d, by the law of cosines.
        inner = squared - separations
        inner += to_own
        inner *= inner
        inner *= loss / (4 * remainder)
        squared += inner
        squared *= shrink
        df = new_df[None]
    gone = unsafe | (remaining == 0)
    squared[own] = np.where(gone, np.inf, shrink * stretch**2 * to_own / remainder)
    return Distances(squared, log_dets, counts, df), unsafe
