"""The patterns of missing values in rows, and what a normal distribution expects in the gaps."""

from typing import NamedTuple

import numpy as np

from formda.numerics.arrays import Array, blocks


class Patterns(NamedTuple):
    """Rows that lack the same number of values, so that one call inverts all their matrices."""

    rows: Array
    gaps: Array  # (patterns, k): the columns that each pattern lacks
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


def complete(
    deviations: Array, precision: Array, batches: list[Patterns]
) -> tuple[Array, list[Array]]:
    """Put expected values in the gaps of deviations from the mean, which must hold 0 there.

    A completed row is as far from the mean as its observed part is under the marginal covariance.
    This gives how much each row's gaps take from the log determinant, and for each batch the
    covariance that its patterns' gaps still have.
    """
    pulls, losses, spreads = deviations @ precision, np.zeros(len(deviations)), []
    for rows, gaps, which in batches:
        blocks_of_gaps = precision[gaps[:, :, None], gaps[:, None, :]]
        spreads.append(np.linalg.inv(blocks_of_gaps))
        cells = rows[:, None], gaps[which]
        deviations[cells] = -np.einsum("iab,ib->ia", spreads[-1][which], pulls[cells])
        losses[rows] = -np.linalg.slogdet(blocks_of_gaps)[1][which]
    return losses, spreads


def unseen_scatter(batches: list[Patterns], spreads: list[Array], w: Array, p: int) -> Array:
    """The weighted scatter of the missing values about their expectations."""
    total = np.zeros(p * p)
    for (rows, gaps, which), spread in zip(batches, spreads, strict=True):
        weighted = spread * np.bincount(which, w[rows])[:, None, None]
        total += np.bincount(
            (gaps[:, :, None] * p + gaps[:, None, :]).ravel(), weighted.ravel(), p * p
        )
    return total.reshape(p, p)
