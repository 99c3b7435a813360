"""k-means++ and Lloyd's algorithm, for all starts at once so that they share each matrix product.

Cases are the columns of z, whose last row is 1. Centers are an array (starts, k, p).
"""

from collections.abc import Callable

import numpy as np

from formda.plugin import Array, in_threads

MAX_ITERATIONS = 300
# So many distances at a time stay in the processor's cache,
CACHED, MIN_BLOCK = 60_000, 256
# and no more than these are held while starts are drawn.
HELD = 2_000_000
# Each thread takes this many cases at a time.
SHARE = 12_000


def draw_starts(z: Array, w: Array, k: int, n_starts: int, seed: int) -> Array:
    """Greedy k-means++ (Arthur and Vassilvitskii, 2007).

    Each further center is the best of a few cases, drawn by squared distance from those so far.
    """
    tries = 2 + int(np.log(k))
    draws = np.random.RandomState(seed).random_sample((n_starts, 1 + (k - 1) * tries))
    x, squares = z[:-1].T, np.einsum("ij,ij->j", z[:-1], z[:-1])

    def spread(draws: Array) -> Array:
        starts, nearest = np.arange(len(draws)), np.ones((len(draws), len(w)))
        centers: list[Array] = []
        for shares in np.split(draws, range(1, draws.shape[1], tries), axis=1):
            due = zip((nearest * w).cumsum(axis=1), shares, strict=True)
            tried = x[[d[:-1].searchsorted(share * d[-1], "right") for d, share in due]]
            d = (-2 * _with_offsets(tried).reshape(-1, len(z)) @ z).reshape(*shares.shape, -1)
            d += squares
            np.clip(d, 0, nearest[:, None] if centers else np.inf, out=d)
            best = (d @ w).argmin(axis=1)
            centers.append(tried[starts, best])
            nearest = d[starts, best]
        return np.stack(centers, axis=1)

    n_parts = min(n_starts, 1 + n_starts * tries * len(w) // HELD)
    return np.concatenate(in_threads(spread, np.array_split(draws, n_parts)))


def lloyd(z: Array, w: Array, centers: Array, tolerance: float) -> Array:
    """Move centers to the means of their cases, until their squared steps sum to the tolerance."""
    centers, moving = centers.copy(), np.arange(len(centers))
    for _ in range(MAX_ITERATIONS):
        old = centers[moving]
        sums = _summed(_cluster_sums, z, w, old)
        sizes = sums[..., -1:]
        new = np.divide(sums[..., :-1], sizes, old.copy(), where=sizes > 0)
        for start, empty in np.argwhere(sizes[..., 0] == 0):
            new[start, empty] = _remotest(z, new[start])
        centers[moving] = new
        if not len(moving := moving[((new - old) ** 2).sum(axis=(1, 2)) > tolerance]):
            break
    return centers


def explained(z: Array, w: Array, centers: Array) -> Array:
    """For each start, how much of the cases' sum of squares their nearest centers remove."""
    return 2 * _summed(lambda closeness, z, w: closeness.max(axis=0) @ w, z, w, centers)


def labels_by(z: Array, centers: Array) -> Array:
    """The nearest of one start's centers."""
    rows = _with_offsets(centers).T
    return np.concatenate([(z[:, b].T @ rows).argmax(axis=1) for b in _slices(z, 16 * MIN_BLOCK)])


def _with_offsets(centers: Array) -> Array:
    """Rows whose product with a case x is (|x|² − its squared distance) / 2, its closeness."""
    return np.concatenate([centers, -np.vecdot(centers, centers)[..., None] / 2], axis=-1)


def _summed(
    of_block: Callable[[Array, Array, Array], Array], z: Array, w: Array, centers: Array
) -> Array:
    """Over blocks of cases, a function of their closeness (k, starts, cases), z and w."""
    n_starts, k, _ = centers.shape
    rows = _with_offsets(centers).swapaxes(0, 1).reshape(-1, len(z))

    def of_share(share: slice) -> Array:
        x, v = z[:, share], w[share]
        blocks = _slices(x, max(MIN_BLOCK, CACHED // len(rows)))
        found = (of_block((rows @ x[:, b]).reshape(k, n_starts, -1), x[:, b], v[b]) for b in blocks)
        return np.asarray(sum(found))

    return np.asarray(sum(in_threads(of_share, _slices(z, SHARE))))


def _cluster_sums(closeness: Array, z: Array, w: Array) -> Array:
    """The weighted sums of z in each cluster of each start. A tie goes to the first center."""
    members = closeness == closeness.max(axis=0)
    if np.count_nonzero(members) > members[0].size:
        members &= members.cumsum(axis=0) == 1
    np.copyto(closeness, members)
    sums = closeness.reshape(-1, len(w)) @ (z * w).T
    return np.asarray(sums.reshape(*members.shape[:2], -1).swapaxes(0, 1))


def _remotest(z: Array, centers: Array) -> Array:
    x = z[:-1].T
    return np.asarray(x[((x - centers[labels_by(z, centers)]) ** 2).sum(axis=1).argmax()])


def _slices(z: Array, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, z.shape[1], size)]
