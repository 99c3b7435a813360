"""The search for centres: scikit-learn's k-means, and single transfers to finish."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from formda.plugin import Array, one_thread, restoring_threads

# Up to this many rows a start is cheap, so there are more of them and the best are refined.
SMALL = 2000
STARTS_PER_REFINEMENT = 5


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


def search(x: Array, w: Array, k: int, n_init: int, seed: int) -> tuple[Array, Array]:
    """The labels and centres of the best of several starts. x is centred."""
    import sklearn.cluster  # noqa: F401  (only libraries that are loaded can be limited)

    state = np.random.RandomState(seed)
    if len(x) > SMALL:
        with restoring_threads():
            return _lloyd(x, w, k, n_init, state)
    with one_thread():
        refined = []
        for done in range(0, n_init, STARTS_PER_REFINEMENT):
            labels, _ = _lloyd(x, w, k, min(STARTS_PER_REFINEMENT, n_init - done), state)
            refined.append(_refine(x, w, _partition(x, w, labels, k)))
    best = max(refined, key=lambda partition: partition.between)
    return best.labels, best.centers


def improve(x: Array, w: Array, labels: Array, k: int) -> tuple[Array, Array]:
    """The labels and centres that are reached from the centres of a partition. x is centred."""
    import sklearn.cluster  # noqa: F401

    with one_thread():
        labels, _ = _lloyd(x, w, k, 1, 0, init=_partition(x, w, labels, k).centers, tol=0)
        found = _refine(x, w, _partition(x, w, labels, k))
    return found.labels, found.centers


def _lloyd(x: Array, w: Array, k: int, n_init: int, state: Any, **how: Any) -> tuple[Array, Array]:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # Without a copy, scikit-learn centres x in place and restores it to within rounding.
    model = KMeans(k, n_init=n_init, random_state=state, copy_x=len(x) <= SMALL, **how)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(x, sample_weight=w)
    return model.labels_, model.cluster_centers_


def _partition(x: Array, w: Array, labels: Array, k: int) -> Partition:
    members = (labels == np.arange(k)[:, None]) * w
    sizes = members.sum(axis=1)
    return Partition(labels, sizes, members @ x / np.where(sizes > 0, sizes, 1)[:, None])


def _refine(x: Array, w: Array, current: Partition) -> Partition:
    """Make all the transfers that help one by one; if together they do not, the better half."""
    cases, targets = _transfers(x, w, current)
    while len(cases):
        labels = current.labels.copy()
        labels[cases] = targets[cases]
        trial = _partition(x, w, labels, len(current.sizes))
        if trial.between > current.between:
            current = trial
            cases, targets = _transfers(x, w, current)
        else:
            cases = cases[: len(cases) // 2]
    return current


def _transfers(x: Array, w: Array, current: Partition) -> tuple[Array, Array]:
    """The cases that gain by moving (Hartigan's rule), best first, and where each case would go.

    A case of weight w at distance d from the centre of a cluster of size m adds w d² m / (m + w) by
    joining it, and saves w d² m / (m − w) by leaving it. Lloyd's algorithm overlooks these factors.
    """
    from scipy.spatial.distance import cdist

    labels, sizes, centers = current
    cases, rest = np.arange(len(x)), sizes[labels] - w
    squares = cdist(x, centers, "sqeuclidean") * w[:, None] * sizes
    saved = np.divide(squares[cases, labels], rest, np.zeros(len(x)), where=rest > 0)
    added = squares / (sizes + w[:, None])
    added[cases, labels] = np.inf
    losses = added.min(axis=1) - saved
    return np.argsort(losses, kind="stable")[: (losses < 0).sum()], added.argmin(axis=1)
