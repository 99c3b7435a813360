"""The moments of normal groups from rows with gaps, by maximum likelihood."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from formda.numerics.anderson import Step, limit
from formda.numerics.arrays import Array, members_of
from formda.numerics.gaps import Patterns, fill, patterns_of, unseen_scatter
from formda.numerics.moments import Moments, complete_moments, observed_moments
from formda.numerics.rank import dependencies

# EM stops when no parameter moves by more than PRECISION times the least residual variance of a
# column, plus ROUNDING. ROUGH is for the fits on the way to a ridge, and under hypotheses.
PRECISION, ROUGH, ROUNDING = 1e-9, 1e-4, 1e-13
# The ridge is at most the scatter of this many cases.
RIDGE_CASES = 4.0
MAX_STAGES = 20

# From the counts, the means and the scatter: the part of the means that a hypothesis rules out.
Hypothesis = Callable[[Array, Array, Array], Array]


class Estimate(NamedTuple):
    """What EM found, in the units of `Incomplete.z`."""

    parameters: Array  # g rows of means, stacked above the covariance
    log_likelihood: float  # of the observed values, with the ridge's penalty, less a constant
    converged: bool


class Expectation(NamedTuple):
    """What complete rows are expected to have. The scatters are under each row of some weights."""

    means: Array
    seen: Array  # the scatter of the rows with expected values in their gaps
    unseen: Array  # that of the missing values about those
    log_likelihood: float


@dataclass(frozen=True, eq=False)
class Incomplete:
    """Rows with gaps, from normal groups that share a covariance.

    References
    ----------
    Dempster, A. P., Laird, N. M., & Rubin, D. B. (1977). Maximum likelihood from incomplete data
    via the EM algorithm. *Journal of the Royal Statistical Society B*, 39, 1–38.
    """

    z: Array  # the rows, on a scale where the pooled sds are about 1
    y: Array
    members: Array  # (g, n): each row's weight, in its group
    center: Array
    scale: Array
    ridge: Array  # added to each column's sum of squares

    @staticmethod
    def of(x: Array, y: Array, g: int, w: Array) -> Incomplete:
        """From rows with NaN in their gaps, their groups and their weights."""
        center, members = observed_moments(x.T, w)[0], members_of(y, g, w)
        within = observed_moments((x - _observed_means(x, members)[y]).T, w)[1]
        scale = np.sqrt(np.where(within > 0, within, 1))
        z = np.ascontiguousarray((x - center) / scale)
        return Incomplete(z, y, members, center, scale, np.zeros(len(scale)))

    def group(self, j: int) -> Incomplete:
        """One group's rows, to have a covariance of their own."""
        rows = self.y == j
        return replace(self, z=self.z[rows], y=0 * self.y[rows], members=self.members[[j]][:, rows])

    def maximized(self) -> tuple[Incomplete, Estimate]:
        """The estimate, and the rows with the ridge that it needed.

        Unless the complete rows have full rank, the likelihood grows without end as the covariance
        becomes singular. A ridge stops that, but would also hide what differs between columns that
        are nearly alike. So each column's is lowered to about what fitting the others takes away.
        """
        g, p = len(self.members), len(self.scale)
        whole = complete_moments(self.z, self.y, g, self.weights)
        if whole is not None and not dependencies(whole.within):
            # A wild value in an incomplete row would hold EM fast at any other start.
            return self, self.estimate(np.vstack([whole.means, whole.within / whole.n]))
        rows = replace(self, ridge=np.full(p, RIDGE_CASES))
        at = np.vstack([_observed_means(self.z, self.members), np.eye(p)])
        for _ in range(MAX_STAGES):
            at = rows.estimate(at, precision=ROUGH).parameters
            left = 1 / np.diagonal(np.linalg.inv(at[g:]))
            enough = ((RIDGE_CASES + p + g) * left).clip(1e-7, rows.ridge)
            if (2 * enough > rows.ridge).all():
                break
            rows = replace(rows, ridge=enough)
        return rows, rows.estimate(at)

    def estimate(
        self,
        start: Array,
        hypothesis: Hypothesis | None = None,
        precision: float = PRECISION,
    ) -> Estimate:
        """Maximize the likelihood, perhaps under a hypothesis on the means."""
        counts, g = self.members.sum(axis=1), len(self.members)

        def step(parameters: Array) -> Step:
            means, (seen,), (unseen,), likelihood = self._expect(parameters, self.weights[None])
            scatter = seen + unseen + np.diag(self.ridge)
            if hypothesis is not None:
                lost = hypothesis(counts, means - counts @ means / counts.sum(), scatter)
                means, scatter = means - lost, scatter + lost.T * counts @ lost
            to = np.vstack([means, scatter / counts.sum()])
            least = 1 / np.diagonal(np.linalg.inv(to[g:])).max()
            return Step(to, likelihood, abs(to - parameters).max() <= precision * least + ROUNDING)

        # One step first, since the start may not obey the hypothesis.
        return Estimate(*limit(step, step(start).to))

    def moments(self, estimate: Estimate) -> Moments:
        """Those that complete rows are expected to have, with the ridge, in the rows' own units."""
        counts, found = self.members.sum(axis=1), self._expect(estimate.parameters, self.members)
        ridges = (counts / counts.sum())[:, None, None] * np.diag(self.ridge)
        return self._in_units(counts, found.means, found.seen + found.unseen + ridges)

    def moments_for_tests(self, estimate: Estimate, sizes: Array) -> Moments:
        """Of complete samples of these sizes whose means vary as the estimated ones do.

        That is by the sandwich formula, which does not assume that the covariances are equal.
        """
        counts, found = self.members.sum(axis=1), self._expect(estimate.parameters, self.members)
        covariance = estimate.parameters[len(counts) :]
        bread = np.linalg.solve(counts[:, None, None] * covariance - found.unseen, covariance)
        scatters = (sizes**2)[:, None, None] * (bread.mT @ found.seen @ bread)
        return self._in_units(sizes, found.means, scatters)

    @cached_property
    def missing(self) -> Array:
        """Where the gaps are."""
        return np.asarray(np.isnan(self.z))

    @cached_property
    def weights(self) -> Array:
        """Of each row."""
        return np.asarray(self.members.sum(axis=0))

    @cached_property
    def _batches(self) -> list[Patterns]:
        return patterns_of(self.missing)

    def _in_units(self, counts: Array, means: Array, scatters: Array) -> Moments:
        squares = self.scale * self.scale[:, None]
        return Moments(counts, self.center + means * self.scale, scatters * squares)

    def _expect(self, parameters: Array, parts: Array) -> Expectation:
        counts, p = self.members.sum(axis=1), len(self.scale)
        means, covariance = parameters[: len(counts)], parameters[len(counts) :]
        covariance = (covariance + covariance.T) / 2
        log_det = 2 * np.log(np.diagonal(np.linalg.cholesky(covariance))).sum()
        precision = np.linalg.inv(covariance)
        deviations = np.where(self.missing, 0, self.z - means[self.y])
        log_dets, spreads = fill(deviations, precision, self._batches)
        shifts = self.members @ deviations / counts[:, None]
        deviations -= shifts[self.y]
        seen = np.array([deviations.T * w @ deviations for w in parts])
        unseen = np.array([unseen_scatter(self._batches, spreads, w, p) for w in parts])
        squares = seen.sum(axis=0) + shifts.T * counts @ shifts + np.diag(self.ridge)
        deviance = counts.sum() * log_det - self.weights @ log_dets + np.vdot(precision, squares)
        return Expectation(means + shifts, seen, unseen, -0.5 * float(deviance))


def _observed_means(x: Array, members: Array) -> Array:
    return np.array([observed_moments(x[w > 0].T, w[w > 0])[0] for w in members])
