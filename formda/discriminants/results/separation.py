"""Which groups a function separates: those at its two ends, as far as tests tell them apart."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from formda.discriminants.solver.discriminant import Discriminant
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.distributions import f_tail, t_tail
from formda.numerics.moments import Moments
from formda.report.wording import ALPHA
from formda.validation.uncertainty import FOLD_INFLATION

# An end of a function is this share of the range of the centroids.
END = 1 / 3


class Ends(NamedTuple):
    """The positions of the groups with high and with low scores, the outermost first."""

    high: list[int]
    low: list[int]
    between: list[int]  # those in the middle third


def by_distances(model: Discriminant, holds: bool) -> Array:
    """Whether one group (rows) scores above another on each function, (functions, g, g).

    The functions were fitted to these means, so a gap must pass the limit of Hotelling's T², which
    no direction at all passes by chance. Unless the usual tests `hold`, no gap does.
    """
    t, df = _gaps(model.score_moments, model.knows_spreads)
    p = len(model.used)
    df2 = np.maximum(df - p + 1, 1e-9)
    pvalues = f_tail(t**2 * df2 / (df * p), p, df2)
    return np.asarray(holds & (t > 0) & (pvalues < _level(len(model.moments.counts))))


def by_validation(scores: Array, sample: Sample) -> Array:
    """The same from the scores of held-out cases; a subject counts once in each group."""
    y, weights = sample.y, sample.weights
    if sample.units is not None:
        means = pd.DataFrame(scores).groupby([y, sample.units]).mean()
        scores, y, weights = means.to_numpy(), means.index.get_level_values(0).to_numpy(), None
    t, df = _gaps(Moments.of(scores, y, weights), True)
    return np.asarray((t > 0) & (t_tail(t / np.sqrt(FOLD_INFLATION), df) * 2 < _level(y.max() + 1)))


def ends(centroids: Array, apart: Array, n_tested: int | None, differ: bool) -> list[Ends]:
    """The ends of each function that is worth interpreting.

    Those are the first `n_tested`; or, without such tests, the first if the groups `differ` and
    each next one whose outermost groups are `apart`.
    """
    found = []
    for h, own in enumerate(centroids.T if differ and len(centroids) else ()):
        if (h and not apart[h, own.argmax(), own.argmin()]) if n_tested is None else h >= n_tested:
            break
        found.append(_ends_of(own, apart[h]))
    return found


def _ends_of(centroids: Array, apart: Array) -> Ends:
    """The outermost groups; the next ones join them if they are apart from all at the other end."""
    place = (centroids - centroids.min()) / (np.ptp(centroids) or 1)
    order = np.argsort(place, kind="stable").tolist()
    high, low = [order.pop()], [order.pop(0)]
    for j in sorted(order, key=lambda j: -abs(place[j] - 0.5)):
        if place[j] >= 1 - END and apart[j, low].all():
            high.append(j)
        elif place[j] <= END and apart[high, j].all():
            low.append(j)
    return Ends(high, low, [j for j in sorted(order) if END < place[j] < 1 - END])


def _level(n_groups: int) -> float:
    return ALPHA / (n_groups * (n_groups - 1) / 2)


def _gaps(moments: Moments, knows_spreads: bool) -> tuple[Array, Array]:
    """Each pair's t and df on each function, by the larger of Welch's error and the pooled."""
    n, means = moments.counts, moments.means.T
    pooled = np.diagonal(moments.pooled_cov)[:, None, None] * (1 / n[:, None] + 1 / n)
    dfs = np.maximum(n - 1, 1e-9)
    own = moments.squares.T / (dfs * n) * knows_spreads
    welch, parts = own[:, :, None] + own[:, None], own**2 / dfs
    with np.errstate(divide="ignore", invalid="ignore"):
        df = np.where(welch > pooled, welch**2 / (parts[:, :, None] + parts[:, None]), moments.df)
        return (means[:, :, None] - means[:, None]) / np.sqrt(np.maximum(welch, pooled)), df
