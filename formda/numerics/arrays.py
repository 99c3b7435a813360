"""The array type, the size of a block of rows, and the limit on one array."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from formda.errors import FormdaError

Array: TypeAlias = NDArray[Any]

MAX_BYTES = 4 * 2**30


def blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Cut rows into blocks that stay in the processor's cache.

    Examples
    --------
    >>> list(blocks(20_000, 4))
    [slice(0, 16000, None), slice(16000, 20000, None)]
    """
    size = min(16_000, max(256, 1_000_000 // max(n_columns, 1)))
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def check_size(cells: float, what: str, alternative: str) -> None:
    """Refuse, before any work, an array of more than 4 GiB.

    Examples
    --------
    >>> check_size(1000 * 1000, "A matrix of 1,000 objects", "Use a sample.")
    """
    if 8 * cells > MAX_BYTES:
        raise FormdaError(
            f"{what} would take {8 * cells / 2**30:,.1f} GiB of memory; "
            f"the limit is {MAX_BYTES // 2**30} GiB. {alternative}"
        )


def members_of(y: Array, g: int, w: Array) -> Array:
    """A row for each of g groups, with the weights of its own cases and 0 for the others.

    Examples
    --------
    >>> members_of(np.array([0, 1, 0]), 2, np.array([1, 2, 3])).tolist()
    [[1, 0, 3], [0, 2, 0]]
    """
    return np.asarray((y == np.arange(g)[:, None]) * w)


def midranks(values: Array) -> Array:
    """Rising ranks along the last axis, where ties share their mean; scipy.stats loads slowly."""
    order, ranks = values.argsort(), np.empty(values.shape)
    for row in np.ndindex(values.shape[:-1]):
        rising = values[row][order[row]]
        below, through = rising.searchsorted(rising), rising.searchsorted(rising, "right")
        ranks[row][order[row]] = (below + through + 1) / 2
    return ranks


def whole(counts: Array) -> Array:
    """Counts as integers, unless weights or repeats left fractions."""
    rounded = np.round(counts)
    return np.asarray(rounded.astype(int) if np.allclose(counts, rounded, 0, 1e-9) else counts)
