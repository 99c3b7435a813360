"""Reach the limit of a slow iteration, such as EM, in far fewer steps."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from formda.numerics.arrays import Array

MAX_STEPS = 1000
MEMORY = 10


class Step(NamedTuple):
    """Where an iteration goes from a point; what it climbs, at that point; and if it is done."""

    to: Array
    height: float
    settled: bool


def limit(step: Callable[[Array], Step], start: Array) -> Step:
    """Leap to the mixture of the last steps that would move least, unless that climbs down.

    `step` raises LinAlgError for a point that is out of bounds, and never leads to one.

    References
    ----------
    Walker, H. F., & Ni, P. (2011). Anderson acceleration for fixed-point iterations. *SIAM Journal
    on Numerical Analysis*, 49, 1715–1735.
    """
    at, last = start, step(start)
    ends, moves = deque[Array](maxlen=MEMORY), deque[Array](maxlen=MEMORY)
    for _ in range(MAX_STEPS):
        if last.settled:
            break
        ends.append(last.to.ravel())
        moves.append((last.to - at).ravel())
        changes = np.diff(moves, axis=0).T
        sizes = np.linalg.norm(changes, axis=0) + 1e-300
        mixture = np.linalg.lstsq(changes / sizes, moves[-1], 1e-12)[0] / sizes
        leap = (mixture @ np.diff(ends, axis=0)).reshape(at.shape)
        for at in (last.to - leap, last.to - leap / 4):
            with suppress(np.linalg.LinAlgError):
                if (tried := step(at)).height >= last.height - 1e-10 * abs(last.height):
                    break
        else:
            tried = step(at := last.to)
        last = tried
    return last
