"""Normal rows with missing values: their expected values, and the groups' moments by EM."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from formda.numerics.arrays import Array, blocks
from formda.numerics.moments import Moments, observed_moments

MAX_CYCLES = 500
PRECISION = 1e-9  # of the last step, in standard deviations


class Patterns(NamedTuple):
    """Rows that lack the same number of values, so that one call inverts all their matrices."""

    rows: Array
    gaps: Array  # (patterns, k): the columns that each pattern lacks
    which: Array  # each row's pattern


def patterns_of(missing: Array) -> list[Patterns]:
    """The incomplete rows of a mask, in batches."""
    sizes, found = missing.sum(axis=1), []
    for k in np.unique(sizes[sizes > 0]).tolist():
        alike = np.flatnonzero(sizes == k)
        for rows in (alike[block] for block in blocks(len(alike), k * k)):
            packed = np.ascontiguousarray(np.packbits(missing[rows], axis=1))
            _, first, which = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], True, True)
            found.append(Patterns(rows, missing[rows[first]].nonzero()[1].reshape(-1, k), which))
    return found


def pair_counts(missing: Array, w: Array) -> Array:
    """The cases that have both of each two columns."""
    return np.asarray(~missing.T * w @ ~missing)


def complete(
    deviations: Array, precision: Array, batches: list[Patterns]
) -> tuple[Array, list[Array]]:
    """Put expected values in the gaps of deviations from the mean, which must hold 0 there.

    A completed row is as far from the mean as its observed part is under the marginal covariance.
    This gives how much each row's gaps take from the log determinant, and for each batch the
    covariance that its patterns' gaps still have.
    """
    pulls, losses, spreads = deviations @ precision, np.zeros(len(deviations)), []
    for rows, gaps, which in batches:
        blocks_of_gaps = precision[gaps[:, :, None], gaps[:, None, :]]
        spreads.append(np.linalg.inv(blocks_of_gaps))
        cells = rows[:, None], gaps[which]
        deviations[cells] = -np.einsum("iab,ib->ia", spreads[-1][which], pulls[cells])
        losses[rows] = -np.linalg.slogdet(blocks_of_gaps)[1][which]
    return losses, spreads


class Estimate(NamedTuple):
    """What EM found."""

    moments: Moments  # those that complete rows are expected to have, with the prior's part
    log_likelihood: float  # of the observed values, with the prior's part, less a constant
    converged: bool


@dataclass(frozen=True, eq=False)
class Incomplete:
    """Rows with gaps, from normal groups that share a covariance.

    `prior` counts imaginary cases whose columns are uncorrelated, which keep the covariance from
    becoming singular where the likelihood has no maximum.

    References
    ----------
    Dempster, A. P., Laird, N. M., & Rubin, D. B. (1977). Maximum likelihood from incomplete data
    via the EM algorithm. *Journal of the Royal Statistical Society B*, 39, 1–38.

    Varadhan, R., & Roland, C. (2008). Simple and globally convergent methods for accelerating the
    convergence of any EM algorithm. *Scandinavian Journal of Statistics*, 35, 335–353.
    """

    z: Array  # the rows, on a scale where the pooled sds are about 1
    y: Array
    members: Array  # (g, n): each row's weight, in its group
    center: Array
    scale: Array
    prior: float = 0.0

    @staticmethod
    def of(x: Array, y: Array, g: int, w: Array) -> Incomplete:
        """From rows with NaN in their gaps, their groups and their weights."""
        center, members = observed_moments(x.T, w)[0], (y == np.arange(g)[:, None]) * w
        within = observed_moments((x - _observed_means(x, members)[y]).T, w)[1]
        scale = np.sqrt(np.where(within > 0, within, 1))
        return Incomplete(np.ascontiguousarray((x - center) / scale), y, members, center, scale)

    def group(self, j: int) -> Incomplete:
        """One group's rows, to have a covariance of their own."""
        rows = self.y == j
        alone = np.zeros(rows.sum(), dtype=int)
        return Incomplete(self.z[rows], alone, self.members[[j]][:, rows], self.center, self.scale)

    def estimate(self, rank: int | None = None) -> Estimate:
        """Maximize the likelihood; with `rank`, among means that span so many dimensions."""
        p, whole = len(self.scale), self.members.sum(axis=0, keepdims=True)

        def step(parameters: Array) -> tuple[Array, float]:
            means, (scatter,), likelihood = self._expect(parameters, whole)
            means, scatter = _of_rank(rank, self._counts, means, scatter)
            return np.vstack([means, scatter / (self._counts.sum() + self.prior)]), likelihood

        start = np.vstack([_observed_means(self.z, self.members), np.eye(p)])
        found, converged = _fixed_point(step, start)
        means, scatters, likelihood = self._expect(found, self.members)
        # The prior's cases are not among the counts, so their share of the scatter is taken back.
        share = self._counts.sum() / (self._counts.sum() + self.prior)
        scatters *= share * self.scale * self.scale[:, None]
        return Estimate(
            Moments(self._counts, self.center + means * self.scale, scatters), likelihood, converged
        )

    @cached_property
    def missing(self) -> Array:
        """Where the gaps are."""
        return np.asarray(np.isnan(self.z))

    @cached_property
    def _counts(self) -> Array:
        return np.asarray(self.members.sum(axis=1))

    @cached_property
    def _batches(self) -> list[Patterns]:
        return patterns_of(self.missing)

    def _expect(self, parameters: Array, parts: Array) -> tuple[Array, Array, float]:
        """The expected means, the scatter under each row of weights, and the log likelihood."""
        g, n, w = len(self.members), self._counts.sum(), self.members.sum(axis=0)
        means, covariance = parameters[:g], parameters[g:]
        log_det = 2 * np.log(np.diagonal(np.linalg.cholesky(covariance))).sum()
        precision, prior = np.linalg.inv(covariance), self.prior * np.eye(len(covariance))
        deviations = np.where(self.missing, 0, self.z - means[self.y])
        losses, spreads = complete(deviations, precision, self._batches)
        shifts = self.members @ deviations / self._counts[:, None]
        deviations -= shifts[self.y]
        squares = np.array([deviations.T * v @ deviations + v.sum() / n * prior for v in parts])
        distances = np.vdot(precision, squares.sum(axis=0) + shifts.T * self._counts @ shifts)
        likelihood = -0.5 * float((n + self.prior) * log_det - w @ losses + distances)
        return means + shifts, squares + [self._unseen(spreads, v) for v in parts], likelihood

    def _unseen(self, spreads: list[Array], w: Array) -> Array:
        """The scatter of the missing values about their expectations."""
        p = len(self.scale)
        total = np.zeros(p * p)
        for (rows, gaps, which), spread in zip(self._batches, spreads, strict=True):
            weighted = spread * np.bincount(which, w[rows])[:, None, None]
            cells = gaps[:, :, None] * p + gaps[:, None, :]
            total += np.bincount(cells.ravel(), weighted.ravel(), p * p)
        return total.reshape(p, p)


def _observed_means(x: Array, members: Array) -> Array:
    return np.array([observed_moments(x[w > 0].T, w[w > 0])[0] for w in members])


def _of_rank(rank: int | None, counts: Array, means: Array, scatter: Array) -> tuple[Array, Array]:
    """The means on their first canonical functions, and the scatter about those means."""
    if rank is None:
        return means, scatter
    spread = means - counts @ means / counts.sum()
    sizes = np.sqrt(counts)[:, None]
    white = np.linalg.solve(np.linalg.cholesky(scatter), (sizes * spread).T)
    kept = np.linalg.svd(white, full_matrices=False)[2][:rank]
    lost = spread - kept.T @ kept @ (sizes * spread) / sizes
    return means - lost, scatter + lost.T * counts @ lost


def _fixed_point(step: Callable[[Array], tuple[Array, float]], at: Array) -> tuple[Array, bool]:
    """Repeat a step of EM, leaping ahead where that raises the likelihood; and if it settled."""
    longest = 4.0
    for _ in range(MAX_CYCLES):
        first = step(at)[0]
        if abs(first - at).max() <= PRECISION:
            return first, True
        second, likelihood = step(first)
        slope, bend = first - at, second - 2 * first + at
        length = np.clip(np.linalg.norm(slope) / (np.linalg.norm(bend) + 1e-300), 1, longest)
        try:
            third, reached = step(at + 2 * length * slope + length**2 * bend)
        except np.linalg.LinAlgError:  # the leap left the covariances
            reached = -np.inf
        if reached >= likelihood - 1e-10 * abs(likelihood):
            at, longest = third, max(longest, 4 * length)
        else:
            at, longest = second, max(length / 2, 1)
    return at, False
