"""FasterPAM (Schubert and Rousseeuw, 2021): swap a medoid as soon as a swap helps.

With d1 and d2 an object's dissimilarities to its nearest and second nearest medoid, and d that
to a candidate, putting the candidate in the place of medoid m leaves the total

    Σ min(d, d1) + Σ over m's cluster of (min(d, d2) − min(d, d1)),

so one row of the matrix prices the swaps with all k medoids. Most candidates need less: none
can help unless its whole gain on the second nearest, Σ (d2 − min(d, d2)), exceeds the loss from
removing some medoid, Σ over its cluster of (d2 − d1).
"""

from collections.abc import Container

import numpy as np

from formda.plugin import Array

# Candidates are priced in batches of about this many dissimilarities, which stay in the cache.
BATCH_CELLS = 80_000
# A swap must gain this share of the total, or rounding could swap equal medoids for ever.
LEAST_GAIN = 1e-12


def faster_pam(
    d: Array,
    w: Array,
    k: int,
    rng: np.random.Generator,
    start: Array | None = None,
    optima: Container[frozenset[int]] = (),
) -> tuple[Array, float]:
    """From a start, random by default, medoids that no swap improves, and their weighted total.

    The candidates are the rows of d, and the objects its columns. At any of the known `optima` the
    search ends without the sweep that would confirm it.
    """
    n = len(d)
    if k == 1:
        totals = d @ w
        return np.array([totals.argmin()]), float(totals.min())
    search = _Search(d, w, rng.choice(n, k, replace=False) if start is None else start)
    queue, totals = rng.permutation(n), np.empty(n)
    priced_at = np.full(n, -1)
    while len(queue):
        for first in range(0, len(queue), search.batch):
            batch = queue[first : first + search.batch]
            totals[batch] = search.try_swaps(batch)
            priced_at[batch] = search.swaps
            if frozenset(search.medoids.tolist()) in optima:
                return search.medoids, search.total
        # Prices from before the last swap are stale. The near misses among them go first, so that
        # the remaining swaps come early and one more sweep confirms the optimum.
        stale = np.flatnonzero(priced_at < search.swaps)
        queue = stale[np.argsort(totals[stale], kind="stable")]
    return search.medoids, search.total


class _Search:
    """The current medoids, with each object's two nearest."""

    def __init__(self, d: Array, w: Array, medoids: Array) -> None:
        n = len(w)
        self.d, self.w, self.medoids, self.swaps = d, w, medoids, 0
        self.batch = max(4, min(64, BATCH_CELLS // n))
        self.to_medoids = d[medoids]
        self.first, self.second = np.empty((2, n))
        self.members = np.zeros((n, len(medoids)))  # each object's weight, in its cluster's column
        self.buffers = np.empty((2, self.batch, n))
        self._update(np.arange(n))

    def try_swaps(self, candidates: Array) -> Array:
        """Make the best swap among the candidates while one helps; return how much each misses."""
        while True:
            totals = self._price(candidates)
            row, m = divmod(int(totals.argmin()), totals.shape[1])
            if totals[row, m] >= self.total * (1 - LEAST_GAIN):
                return np.asarray(totals.min(axis=1) - self.total)
            self._swap(m, candidates[row])

    def _price(self, candidates: Array) -> Array:
        """The total after each swap, (candidates, medoids); infinite where there is no hope."""
        rows = self.buffers[0, : len(candidates)]
        self.d.take(candidates, axis=0, out=rows, mode="clip")  # "clip" spares a buffered copy
        np.minimum(rows, self.second, out=rows)
        hopeful = np.flatnonzero(rows @ self.w < self.hurdle)
        totals = np.full((len(candidates), len(self.medoids)), np.inf)
        near, far = self.buffers[:, : len(hopeful)]
        rows.take(hopeful, axis=0, out=far, mode="clip")
        np.minimum(far, self.first, out=near)
        far -= near
        totals[hopeful] = (near @ self.w)[:, None] + far @ self.members
        return totals

    def _swap(self, m: int, candidate: int) -> None:
        affected = np.minimum(self.to_medoids[m], self.d[candidate]) <= self.second
        self.medoids[m], self.to_medoids[m] = candidate, self.d[candidate]
        self.swaps += 1
        self._update(np.flatnonzero(affected))

    def _update(self, objects: Array) -> None:
        d, columns = self.to_medoids.take(objects, axis=1), np.arange(len(objects))
        nearest = d.argmin(axis=0)
        self.first[objects] = d[nearest, columns]
        d[nearest, columns] = np.inf
        self.second[objects] = d.min(axis=0)
        self.members[objects] = 0
        self.members[objects, nearest] = self.w[objects]
        self.total = float(self.first @ self.w)
        self.hurdle = self.second @ self.w - ((self.second - self.first) @ self.members).min()
