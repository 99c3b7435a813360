"""The clusters on the way to Ward's tree, and the search for the nearest of them.

Merging clusters of sizes a and b, with centers a distance d apart, costs d² / (1/a + 1/b).
A search first bounds every cost from below, by a matrix product in single precision. Only the few
costs that may be the least are then taken exactly.
"""

import numpy as np

from formda.plugin import Array, in_threads
from formda_hierarchical.ties import round_off

# Clusters search in batches of about this many costs, which stay in the processor's cache.
BATCH_CELLS, MIN_BATCH, MAX_BATCH = 500_000, 32, 128
# Squares below this may underflow in single precision.
TINY = 1e-30


class Forest:
    """Nodes 0 to n − 1 are the points, and each merge adds one. Costs are in `unit` squared."""

    def __init__(self, points: Array) -> None:
        n_all, p = 2 * len(points) - 1, points.shape[1]
        # Moving toward 0 loses no digits, and spares the centers those of an offset.
        points = points - np.clip(0, points.min(axis=0), points.max(axis=0))
        self.unit, self.middle = np.ptp(points, axis=0).max() or 1.0, np.median(points, axis=0)
        # The most that single precision moves a squared distance, as a share of |x|² + |y|².
        self.error = (p + 12) * float(np.finfo(np.float32).eps)
        self.centers, self.sizes = np.empty((n_all, p)), np.ones(n_all)
        self.rough = np.ones((n_all, p + 2), np.float32)  # x, a little less than |x|², and 1
        self.children, self.costs = np.empty((n_all, 2), np.intp), np.zeros(n_all)
        self.is_root, self.n_nodes = np.zeros(n_all, bool), 0
        self._add(points)

    @property
    def roots(self) -> Array:
        """The clusters that have not merged yet, oldest first."""
        return np.flatnonzero(self.is_root)

    def join(self, a: Array, b: Array, costs: Array) -> Array:
        """Merge each of a with its b, and give the new nodes."""
        sizes = self.sizes[a] + self.sizes[b]
        steps = (self.centers[b] - self.centers[a]) * (self.sizes[b] / sizes)[:, None]
        new = self._add(self.centers[a] + steps)
        self.is_root[a] = self.is_root[b] = False
        self.sizes[new], self.children[new, 0], self.children[new, 1] = sizes, a, b
        # Not even rounding may put a merge below its parts.
        self.costs[new] = np.maximum(costs, np.maximum(self.costs[a], self.costs[b]))
        return new

    def nearest(self, asked: Array) -> tuple[Array, Array]:
        """For each of some roots, the oldest of those that are cheapest to join, and the cost."""
        roots, own = self.roots, self.rough[asked]
        others, inverses = self.rough[roots].T.copy(), (1 / self.sizes[roots]).astype(np.float32)
        places = np.searchsorted(roots, asked)
        # Since |y|² ≤ 2 |x|² + 2 d², a cost is at most (its bound + slack) / (1 − 4 error).
        slack = (7 * self.error * own[:, -2] + 3 * TINY) / inverses[places]
        own = np.column_stack([-2 * own[:, :-2], own[:, -1], own[:, -2]])
        found, costs = np.empty(len(asked), np.intp), np.empty(len(asked))
        size = min(MAX_BATCH, max(MIN_BATCH, BATCH_CELLS // len(roots)))

        def search(batch: slice) -> None:
            bounds = own[batch] @ others
            bounds /= inverses[places[batch], None] + inverses
            bounds[np.arange(len(bounds)), places[batch]] = np.inf
            ceilings = (bounds.min(axis=1) + slack[batch]) / (1 - 4 * self.error)
            near = roots[(bounds <= ceilings[:, None]).any(axis=0)]
            exact = self._costs(asked[batch], near)
            found[batch], costs[batch] = near[exact.argmin(axis=1)], exact.min(axis=1)

        in_threads(search, [slice(start, start + size) for start in range(0, len(asked), size)])
        return found, costs

    def merges(self) -> Array:
        """In SciPy's form: by height, and with the nodes numbered in that order."""
        order = np.argsort(self.costs, kind="stable")
        merged = order[len(order) // 2 + 1 :]
        children = np.sort(np.argsort(order)[self.children[merged]], axis=1)
        heights = np.sqrt(2 * self.costs[merged]) * self.unit
        return np.column_stack([children, heights, self.sizes[merged]])

    def _costs(self, a: Array, b: Array) -> Array:
        """From each of a to each of b, rounded so that ties stay ties."""
        from scipy.spatial.distance import cdist

        costs = cdist(self.centers[a], self.centers[b], "sqeuclidean")
        costs /= (1 / self.sizes[a, None] + 1 / self.sizes[b]) * self.unit**2
        costs[a[:, None] == b] = np.inf
        return round_off(costs)

    def _add(self, centers: Array) -> Array:
        new = np.arange(self.n_nodes, self.n_nodes + len(centers))
        self.n_nodes += len(new)
        self.centers[new], self.is_root[new] = centers, True
        self.rough[new, :-2] = scaled = (centers - self.middle) / self.unit
        self.rough[new, -2] = np.vecdot(scaled, scaled) * (1 - self.error) - TINY
        return new
