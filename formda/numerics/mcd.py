"""The minimum covariance determinant of rows centered in their groups, and its reweighting."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from formda.numerics.arrays import Array, members_of
from formda.numerics.distributions import chi2_critical, chi2_tail
from formda.numerics.rank import TOLERANCE

# The share of each group that the raw estimate fits: a quarter of the rows may be wrong.
COVERAGE = 0.75
# The share of normal rows that reweighting sets aside.
LEVEL = 0.025
# One value is gross at this many robust standard deviations from its group's median.
GROSS_SCORE = 10
MAD_TO_SD = 1.4826
MAX_STEPS = 100


class ExactFitError(Exception):
    """Most rows lie on one plane, in the columns at the positions given."""


def robust_scores(x: Array, y: Array, w: Array) -> Array:
    """Rows as robust standard deviations from their groups' medians."""
    medians, sds, _ = robust_scale(x, y, w, y.max() + 1)
    return np.asarray((x - medians[y]) / sds)


def robust_scale(x: Array, y: Array, w: Array, g: int) -> tuple[Array, Array, Array]:
    """The groups' medians; sds from the median deviation; and the columns where most values tie.

    Those have the median of their other deviations for an sd, or NaN if there is none.
    """
    medians = medians_by_group(x, y, w, g)
    deviations = abs(x - medians[y])
    sds = MAD_TO_SD * medians_of(deviations, w)
    tied = ~(sds > 0)
    sds[tied] = medians_of(np.where(deviations > 0, deviations, np.nan)[:, tied], w)
    return medians, sds, tied


def medians_by_group(x: Array, y: Array, w: Array, g: int) -> Array:
    """With a row for each group; NaN for one without rows."""
    medians = np.full((g, x.shape[1]), np.nan)
    for j in np.unique(y):
        medians[j] = medians_of(x[y == j], w[y == j])
    return medians


def medians_of(x: Array, w: Array) -> Array:
    """The weighted median of the values that each column has."""
    order = np.argsort(x, axis=0)  # with NaN last
    ranked = np.take_along_axis(x, order, axis=0)
    below = np.cumsum(w[order] * ~np.isnan(ranked), axis=0)
    half, columns = below[-1] / 2, np.arange(x.shape[1])
    ends = (below >= half * (1 - 1e-12)).argmax(axis=0), (below > half * (1 + 1e-12)).argmax(axis=0)
    return np.asarray((ranked[ends[0], columns] + ranked[ends[1], columns]) / 2)


def consistency(share: float, p: int) -> float:
    """What to multiply by for the covariance of all normal rows, from that of the nearest share."""
    return float(share / (1 - chi2_tail(chi2_critical(1 - share, p), p + 2)))


@dataclass(frozen=True, eq=False)
class Trimming:
    """Rows, as their `robust_scores`, in groups that share a covariance.

    References
    ----------
    Hubert, M., & Van Driessen, K. (2004). Fast and robust discriminant analysis. *Computational
    Statistics & Data Analysis*, 45, 301–320.

    Hubert, M., Rousseeuw, P. J., & Verdonck, T. (2012). A deterministic algorithm for robust
    location and scatter. *Journal of Computational and Graphical Statistics*, 21, 618–637.
    """

    z: Array
    y: Array
    w: Array

    def raw(self) -> Array:
        """How much of each row is in the subset with the least determinant that was found."""
        found = [self._concentrated(self._nearest(start)) for start in self._starts()]
        return min(found, key=lambda kept: self._distances(kept)[1])

    def reweighted(self) -> Array:
        """Which rows are near enough to the raw estimate, and then to that of all such rows.

        One step, the usual number, sets aside many good rows of a small sample.
        """
        p, squared = self.z.shape[1], self._distances(self.raw())[0]
        squared *= chi2_critical(0.5, p) / medians_of(squared[:, None], self.w)
        near = squared <= self._limits(squared)
        for _ in range(MAX_STEPS):
            squared = self._distances(near * self.w)[0] / consistency(1 - LEVEL, p)
            # A row outside the estimate lies further off than it would inside.
            inside = squared / (1 + ~near * squared / (near @ self.w))
            if not (returning := ~near & (inside <= self._limits(inside))).any():
                break
            near |= returning
        return np.asarray(near)

    def _limits(self, squared: Array) -> Array:
        """The furthest that each row may lie. A group that is more spread out has more room."""
        g, p = self.y.max() + 1, self.z.shape[1]
        typical = medians_by_group(squared[:, None], self.y, self.w, g)[self.y, 0]
        return np.asarray(chi2_critical(LEVEL, p) * np.fmax(typical / chi2_critical(0.5, p), 1))

    def _starts(self) -> Iterator[Array]:
        """Distances under shapes that outliers can sway little, as the search's first guesses."""
        z, w, lengths = self.z, self.w, np.linalg.norm(self.z, axis=1)
        yield lengths
        for bounded in (np.tanh(z), z / np.maximum(lengths, 1e-9)[:, None]):
            turned = z @ np.linalg.eigh(bounded.T * w @ bounded)[1]
            yield np.nansum(robust_scores(turned, self.y, w) ** 2, axis=1)
        yield self._distances(w)[0]
        yield from (turned[:, -1], -turned[:, -1])  # for outliers that lie together at one end

    def _concentrated(self, kept: Array) -> Array:
        """Take the rows nearest to the subset's own estimate, for as long as that tightens it."""
        least = np.inf
        for _ in range(MAX_STEPS):
            squared, log_det = self._distances(kept)
            if log_det > least - 1e-4:
                break
            kept, least = self._nearest(squared), log_det
        return kept

    def _nearest(self, distances: Array) -> Array:
        """The weights of the nearest rows of each group; the last may count in part."""
        order = np.lexsort((distances, self.y))
        y, w, sizes = self.y[order], self.w[order], np.bincount(self.y, self.w)
        before = np.cumsum(w) - w - (np.cumsum(sizes) - sizes)[y]
        kept = np.empty(len(w))
        kept[order] = np.clip(np.ceil(COVERAGE * sizes)[y] - before, 0, w)
        return kept

    def _distances(self, kept: Array) -> tuple[Array, float]:
        """Each row's squared distance under the estimate from some weights; its log determinant."""
        members = members_of(self.y, self.y.max() + 1, kept)
        means = members @ self.z / np.maximum(members.sum(axis=1, keepdims=True), 1e-300)
        deviations = self.z - means[self.y]
        root = deviations[kept > 0] * np.sqrt(kept[kept > 0] / kept.sum())[:, None]
        sd = np.maximum(np.linalg.norm(root, axis=0), 1e-150)
        values, vectors = np.linalg.eigh(root.T @ root / sd / sd[:, None])
        if values[0] < TOLERANCE:
            raise ExactFitError(*np.flatnonzero(abs(vectors[:, 0]) > 1e-3).tolist())
        white = deviations @ (vectors / np.sqrt(values) / sd[:, None])
        return np.einsum("ij,ij->i", white, white), float(np.log(values * sd**2).sum())
