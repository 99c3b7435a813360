"""The search for centres: Lloyd's algorithm from several starts, and single transfers to finish."""

from typing import NamedTuple

import numpy as np

from formda.plugin import Array, members_of
from formda_kmeans.lloyd import draw_starts, explained, labels_by, lloyd

# Up to this many rows a start is cheap, so there are more of them and the best are refined.
SMALL = 2000
STARTS_PER_REFINEMENT = 5
# Centers have settled when their squared steps sum to this share of a column's mean variance.
TOLERANCE = 1e-4


class Partition(NamedTuple):
    """Labels, with each cluster's weight and mean."""

    labels: Array
    sizes: Array
    centers: Array

    @property
    def between(self) -> float:
        """The sum of squares between clusters of centred data, which k-means makes greatest."""
        return float(self.sizes @ np.vecdot(self.centers, self.centers))


def default_starts(n: int) -> int:
    """How many starts n rows get."""
    return 50 if n <= SMALL else 10


def search(z: Array, w: Array, k: int, n_init: int, seed: int) -> tuple[Array, Array]:
    """The labels and centers of the best of several starts. z is as in `lloyd`, and centered."""
    tolerance = TOLERANCE * np.vdot(z[:-1], z[:-1]) / z[:-1].size
    centers = lloyd(z, w, draw_starts(z, w, k, n_init, seed), tolerance)
    gains = explained(z, w, centers)
    if len(w) > SMALL:
        best = centers[_first_best(gains)]
        return labels_by(z, best), best
    firsts = range(0, n_init, STARTS_PER_REFINEMENT)
    leaders = [i + _first_best(gains[i : i + STARTS_PER_REFINEMENT]) for i in firsts]
    return _best_refined(z, w, centers[leaders])


def improve(z: Array, w: Array, labels: Array, k: int) -> tuple[Array, Array]:
    """The labels and centers that are reached from the centers of a partition."""
    start = _partition(z[:-1].T, w, labels, k).centers
    return _best_refined(z, w, lloyd(z, w, start[None], 0))


def _first_best(gains: Array) -> int:
    """Rounding does not choose among equals."""
    return int((gains >= gains.max() - 1e-12 * abs(gains.max())).argmax())


def _best_refined(z: Array, w: Array, starts: Array) -> tuple[Array, Array]:
    x = z[:-1].T
    refined = [_refine(x, w, _partition(x, w, labels_by(z, c), len(c))) for c in starts]
    best = max(refined, key=lambda partition: partition.between)
    return best.labels, best.centers


def _partition(x: Array, w: Array, labels: Array, k: int) -> Partition:
    members = members_of(labels, k, w)
    sizes = members.sum(axis=1)
    return Partition(labels, sizes, members @ x / np.where(sizes > 0, sizes, 1)[:, None])


def _refine(x: Array, w: Array, current: Partition) -> Partition:
    """Make all the transfers that help one by one; if together they do not, the better half."""
    lengths = np.einsum("ij,ij->i", x, x)  # squared
    cases, targets = _transfers(x, lengths, w, current)
    while len(cases):
        labels = current.labels.copy()
        labels[cases] = targets[: len(cases)]
        trial = _partition(x, w, labels, len(current.sizes))
        if trial.between > current.between:
            current = trial
            cases, targets = _transfers(x, lengths, w, current)
        else:
            cases = cases[: len(cases) // 2]
    return current


def _transfers(x: Array, lengths: Array, w: Array, current: Partition) -> tuple[Array, Array]:
    """The cases that gain by moving (Hartigan's rule), best first, and where each would go.

    A case of weight w at distance d from the centre of a cluster of size m adds w d² m / (m + w) by
    joining it, and saves w d² m / (m − w) by leaving it. Lloyd's algorithm overlooks these factors.
    """
    labels, sizes, centers = current
    own, rest = labels * len(x) + np.arange(len(x)), sizes[labels] - w
    squares = -2 * centers @ x.T + np.vecdot(centers, centers)[:, None] + lengths
    squares *= sizes[:, None] * w
    saved = np.divide(squares.take(own), rest, np.zeros(len(x)), where=rest > 0)
    added = squares / (sizes[:, None] + w)
    added.put(own, np.inf)
    losses = added.min(axis=0) - saved
    cases = np.flatnonzero(losses < 0)
    cases = cases[np.argsort(losses[cases], kind="stable")]
    return cases, added[:, cases].argmin(axis=0)
