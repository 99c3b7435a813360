"""Ward's tree of points, from the clusters' centers and with no matrix of distances.

No merge makes a third cluster cheaper to join (Murtagh, 1983). So all pairs that are each other's
nearest can merge at once, and a cluster keeps its nearest until that one merges.
"""

from collections.abc import Iterator

import numpy as np

from formda.plugin import Array, progress
from formda_hierarchical.forest import Forest

# Ordinary data needs about five searches for each point.
SEARCHES_PER_POINT = 12


def wards_tree(points: Array) -> Array:
    """The merges in SciPy's form."""
    forest = Forest(points)
    _join_duplicates(forest, points)
    for _ in progress(_join_nearest(forest), "Merges", len(forest.roots) - 1):
        pass
    return forest.merges()


def _join_duplicates(forest: Forest, points: Array) -> None:
    """Two by two. Left to a search, all the copies of a row would choose the same one."""
    seen: dict[bytes, int] = {}
    firsts = np.array([seen.setdefault(row.tobytes(), i) for i, row in enumerate(points + 0.0)])
    nodes, firsts = np.argsort(firsts, kind="stable"), np.sort(firsts)
    while len(nodes) > len(seen):
        second = np.flatnonzero((np.arange(len(nodes)) - np.searchsorted(firsts, firsts)) % 2)
        nodes[second - 1] = forest.join(nodes[second - 1], nodes[second], np.zeros(len(second)))
        nodes, firsts = np.delete(nodes, second), np.delete(firsts, second)


def _join_nearest(forest: Forest) -> Iterator[int]:
    """Search and merge in rounds until one root is left, giving each new node."""
    # A node whose nearest is not known points at itself, at an infinite cost.
    nearest, costs = np.arange(len(forest.sizes)), np.full(len(forest.sizes), np.inf)
    searches_left = SEARCHES_PER_POINT * len(forest.roots)
    while len(roots := forest.roots) > 1:
        asked = roots[nearest[roots] == roots]
        if len(asked) > searches_left:
            # Around a hub, each merge sends all the others searching again, in cubic time.
            # Following one chain of nearest neighbors to its end takes three searches a merge.
            ends = nearest[roots[costs[roots] == costs[roots].min()]]
            asked = ends[nearest[ends] == ends].min(keepdims=True)
        searches_left -= len(asked)
        nearest[asked], costs[asked] = forest.nearest(asked)

        partners = nearest[roots]
        older = roots[(nearest[partners] == roots) & (roots < partners)]
        # Rounding can leave a new cluster a hair nearer than its parts; its partner looks again.
        outdated = partners[costs[roots] < costs[partners]]
        yield from forest.join(older, nearest[older], costs[older])
        outdated = np.append(outdated, roots[~forest.is_root[partners]])
        nearest[outdated], costs[outdated] = outdated, np.inf
