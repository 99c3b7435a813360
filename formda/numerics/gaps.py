"""The patterns of missing values in rows, and what a normal distribution expects in the gaps."""

from typing import NamedTuple

import numpy as np

from formda.numerics.arrays import Array, blocks


class Patterns(NamedTuple):
    """Rows that lack the same number of values, so that one call inverts all their matrices."""

    rows: Array
    columns: Array  # (patterns, k): the columns that each pattern lacks
    which: Array  # each row's pattern


def patterns_of(missing: Array) -> list[Patterns]:
    """The incomplete rows of a mask, in batches."""
    sizes, found = missing.sum(axis=1), []
    for k in np.unique(sizes[sizes > 0]).tolist():
        alike = np.flatnonzero(sizes == k)
        for rows in (alike[block] for block in blocks(len(alike), k * k)):
            packed = np.ascontiguousarray(np.packbits(missing[rows], axis=1))
            _, first, which = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], True, True)
            found.append(Patterns(rows, missing[rows[first]].nonzero()[1].reshape(-1, k), which))
    return found


def pair_counts(missing: Array, w: Array) -> Array:
    """The cases that have both of each two columns."""
    return np.asarray(~missing.T * w @ ~missing)


def fill(deviations: Array, precision: Array, batches: list[Patterns]) -> tuple[Array, list[Array]]:
    """Put expected values in the gaps of deviations from the mean, in place of 0.

    A completed row is as far from the mean as its observed part is under the marginal covariance.
    This gives the conditional covariances of the missing values: their log determinant for each
    row, and for each batch those of its patterns.
    """
    pulls, log_dets, spreads = deviations @ precision, np.zeros(len(deviations)), []
    for rows, columns, which in batches:
        precisions = precision[columns[:, :, None], columns[:, None, :]]
        spreads.append(np.linalg.inv(precisions))
        cells = rows[:, None], columns[which]
        deviations[cells] = -np.einsum("iab,ib->ia", spreads[-1][which], pulls[cells])
        log_dets[rows] = -np.linalg.slogdet(precisions)[1][which]
    return log_dets, spreads


def unseen_scatter(batches: list[Patterns], spreads: list[Array], w: Array, p: int) -> Array:
    """The weighted scatter of the missing values about their expectations."""
    total = np.zeros(p * p)
    for (rows, columns, which), spread in zip(batches, spreads, strict=True):
        weighted = spread * np.bincount(which, w[rows])[:, None, None]
        total += np.bincount(
            (columns[:, :, None] * p + columns[:, None, :]).ravel(), weighted.ravel(), p * p
        )
    return total.reshape(p, p)
