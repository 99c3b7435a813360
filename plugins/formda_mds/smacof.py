"""Least stress by majorization (SMACOF), for one map or for a map that subjects stretch.

The loss is Kruskal's stress-1 itself, which does not depend on the size of the map.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from formda.plugin import Array
from formda_mds.disparities import Regression
from formda_mds.pairs import distances, multiply
from formda_mds.settings import Settings

PERFECT = 1e-10
MEMORY = 12
# Points closer than this share of a typical distance have no direction between them.
COINCIDENT = 1e-9


@dataclass(frozen=True, eq=False)
class Descent:
    """Where an iteration ended, and the stress at its start and after each step."""

    end: Array
    history: Array
    converged: bool


class Stress:
    """The stress of one map against one or more matrices."""

    def __init__(self, regressions: Sequence[Regression], twins: Array) -> None:
        self.regressions, self.twins = regressions, twins
        self.n_known = sum(len(each.delta) for each in regressions)
        n_pairs = len(twins) * (len(twins) - 1) // 2
        self.counts: Array | int = len(regressions)
        if self.n_known < n_pairs * len(regressions):
            self.counts = sum(each.spread(np.ones(len(each.delta))) for each in regressions)

    def __call__(self, points: Array) -> tuple[float, Array]:
        """The stress, and the step that is certain not to raise it (to be subtracted)."""
        return self.evaluate(points)[:2]

    def evaluate(self, points: Array) -> tuple[float, Array, float]:
        """Also the mean square of the disparities.

        With every pair known the step leads to the Guttman transform. A missing pair exerts no
        force, as if its disparity were its present distance, so no matrix has to be inverted.
        """
        d = distances(points)
        force, error, size = None, 0.0, 0.0
        for each in self.regressions:
            own = d[each.known]
            residuals = each(own)
            residuals -= own
            error, size = error + residuals @ residuals, size + own @ own
            spread = each.spread(residuals)
            force = spread if force is None else np.add(force, spread, out=force)
        assert force is not None
        force /= np.maximum(d, COINCIDENT * np.sqrt(size / self.n_known), out=d)
        # Disparities are shorter than distances; without this the map would shrink at each step.
        force += error / size * self.counts
        explained = 1 - error / size
        sums = multiply(force, np.column_stack([points, np.ones(len(points))]))
        step = sums[:, :-1] - sums[:, -1:] * points
        step /= explained * len(points) * len(self.regressions)
        return (error / size) ** 0.5, together(step, self.twins), (size - error) / self.n_known


class IndividualStress:
    """The stress when each subject stretches the axes, with every known pair counting equally.

    Its argument is the points (n rows) above the subjects' stretches (a row each).
    """

    def __init__(self, regressions: Sequence[Regression], twins: Array) -> None:
        self.subjects = [Stress([each], twins) for each in regressions]
        self.n_known = np.array([subject.n_known for subject in self.subjects])

    def __call__(self, stacked: Array) -> tuple[float, Array]:
        """The stress, and the step that brings the model nearer to each subject's own update."""
        points, stretches = np.split(stacked, [-len(self.subjects)])
        maps = points * stretches[:, None]
        found = [subject.evaluate(own) for subject, own in zip(self.subjects, maps, strict=True)]
        stresses, steps, sizes = map(np.array, zip(*found, strict=True))
        # Each subject counts as if its map had the best size for disparities of mean square 1.
        weights = ((1 - stresses**2) ** 2 / sizes)[:, None]
        targets = maps - steps
        stretches = _divide((targets * points).sum(axis=1), (points**2).sum(axis=0))
        pulls = (targets * (weights * stretches)[:, None]).sum(axis=0)
        points = _divide(pulls, (weights * stretches**2).sum(axis=0))
        stress = np.sqrt(np.average(stresses**2, weights=self.n_known))
        return float(stress), stacked - np.vstack([points, stretches])


def descend(
    loss: Callable[[Array], tuple[float, Array]], start: Array, settings: Settings
) -> Descent:
    """Take the loss's steps, lengthened by L-BFGS for as long as that lowers the stress."""
    here, (stress, step) = start, loss(start)
    history, converged = [stress], stress < PERFECT
    memory: deque[tuple[Array, Array]] = deque(maxlen=MEMORY)
    while not converged and len(history) <= settings.max_iter:
        plain, there = not memory, here - _lengthen(step, memory)
        new_stress, new_step = loss(there)
        stalled = not stress - new_stress > settings.tol * stress
        if new_stress < stress:
            if np.vdot(there - here, new_step - step) > 0:
                memory.append((there - here, new_step - step))
            here, stress, step = there, new_stress, new_step
            history.append(stress)
        if stalled:
            memory.clear()  # only a plain step can tell that there is nothing more to gain
        converged = (stalled and plain) or stress < PERFECT
    return Descent(here, np.array(history), converged)


def together(values: Array, twins: Array) -> Array:
    """Each row as the mean over its duplicates, which keeps them on one spot."""
    sums = np.column_stack([np.bincount(twins, column) for column in values.T])
    return np.asarray(sums[twins] / np.bincount(twins)[twins, None])


def _lengthen(step: Array, memory: Sequence[tuple[Array, Array]]) -> Array:
    """The two-loop recursion over the latest moves and the changes of step that they caused."""
    if not memory:
        return step
    shares = []
    for move, change in reversed(memory):
        shares.append(np.vdot(move, step) / np.vdot(move, change))
        step = step - shares[-1] * change
    move, change = memory[-1]
    step = step * (np.vdot(move, change) / np.vdot(change, change))
    for (move, change), share in zip(memory, reversed(shares), strict=True):
        step = step + (share - np.vdot(change, step) / np.vdot(move, change)) * move
    return step


def _divide(values: Array, sizes: Array) -> Array:
    """An empty dimension stays empty."""
    return np.asarray(values / np.where(sizes > 0, sizes, 1))
