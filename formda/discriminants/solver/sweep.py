"""What each term would add to, or take from, a set of selected columns.

With the selected columns swept out of W, all that the criteria need is the g × g matrix
G = R W⁻¹ R′, where R′R = B. A term's entry or removal changes G by a matrix of low rank.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from formda.discriminants.solver.f_statistics import pair_f, rao_f
from formda.numerics.arrays import Array
from formda.numerics.distributions import f_tail
from formda.numerics.moments import Moments


@dataclass(frozen=True, eq=False)
class Moves:
    """Possible entries, or removals: the terms, and what holds after each."""

    moments: Moments
    terms: Array
    grams: Array  # G
    sizes: Array  # the number of selected columns
    tolerance: Array
    least_tolerance: Array  # over the term and the members
    partial: tuple[Array, Array, Array]  # the term's F and its df

    @cached_property
    def pvalues(self) -> Array:
        """Of the partial F."""
        return f_tail(*self.partial)

    @property
    def wilks(self) -> Array:
        """Λ = 1 / |I + G|."""
        return np.asarray(np.exp(-log_inverse_lambda(self.grams)))

    @property
    def distances(self) -> Array:
        """D² of each pair of groups."""
        root = np.sqrt(self.moments.counts)
        inner, (a, b) = self.grams / root / root[:, None], np.triu_indices(len(root), 1)
        return np.asarray(self.moments.df * (inner[:, a, a] + inner[:, b, b] - 2 * inner[:, a, b]))


# Each criterion's value, whether more is better, and its heading.
CRITERIA: dict[str, tuple[Callable[[Moves], Array], bool, str]] = {
    "wilks": (lambda m: m.wilks, False, "Wilks' lambda"),
    "mahalanobis": (lambda m: m.distances.min(axis=1), True, "Least D²"),
    "rao": (lambda m: m.moments.df * np.trace(m.grams, axis1=1, axis2=2), True, "Rao's V"),
    "min_f": (
        lambda m: pair_f(m.distances, m.moments.counts, m.sizes[:, None])[1].min(axis=1),
        True,
        "Least pairwise F",
    ),
    "residual": (lambda m: (4 / (4 + m.distances)).sum(axis=1), False, "Residual variance"),
}


def log_inverse_lambda(grams: Array) -> Array:
    """−ln Λ."""
    return np.asarray(np.linalg.slogdet(np.eye(grams.shape[-1]) + grams)[1])


class Sweep:
    """The state with some terms selected. Columns are scaled so that W has a unit diagonal.

    `shares` has the share of the cases on which each term's F rests, which gaps make less than 1.
    """

    def __init__(
        self, moments: Moments, terms: Sequence[Array], shares: Array, selected: Sequence[int]
    ) -> None:
        self.moments, self.terms, self.shares, self.selected = moments, terms, shares, [*selected]
        self.columns = np.concatenate([np.zeros(0, dtype=int), *(terms[t] for t in selected)])
        self.sd = np.sqrt(moments.squares.sum(axis=0))
        self.root = moments.between_root / self.sd
        self.rows = moments.within_rows(self.columns) / self.sd / self.sd[self.columns, None]
        self.inverse = np.linalg.inv(self.rows[:, self.columns])
        self.weights = self.root[:, self.columns] @ self.inverse
        self.gram = self.weights @ self.root[:, self.columns].T

    def entries(self, candidates: Array, widths: Array) -> Moves:
        """The entry of each candidate term; `widths` has every term's number of columns."""
        slopes = self.inverse @ self.rows
        residuals = self.root - self.weights @ self.rows
        inflation = np.diagonal(self.inverse)[:, None]
        first = np.array([self.terms[t][0] for t in candidates.tolist()], dtype=int)
        tolerance = np.maximum(1 - (self.rows * slopes).sum(axis=0)[first], 0)
        safe = np.maximum(tolerance, 1e-14)
        pushed = 1 / (inflation + slopes[:, first] ** 2 / safe).max(axis=0, initial=1)
        z = (residuals[:, first] / np.sqrt(safe)).T
        changes = z[:, :, None] * z[:, None, :]
        for i in np.flatnonzero(widths[candidates] > 1):
            own = self.terms[candidates[i]]
            block = self.moments.within_rows(own)[:, own] / self.sd[own] / self.sd[own, None]
            values, vectors = np.linalg.eigh(block - self.rows[:, own].T @ slopes[:, own])
            half = vectors / np.sqrt(np.maximum(values, 1e-14))
            tolerance[i] = 1 / (half**2).sum(axis=1).max()
            pushed[i] = 1 / (inflation[:, 0] + ((slopes[:, own] @ half) ** 2).sum(axis=1)).max(
                initial=1
            )
            changes[i] = (residuals[:, own] @ half) @ (residuals[:, own] @ half).T
        k, q, grams = len(self.columns), widths[candidates], self.gram + changes
        least = np.where(k + q > self.moments.df, 0, np.minimum(tolerance, pushed))
        gain = np.where(
            least > 1e-12, log_inverse_lambda(grams) - log_inverse_lambda(self.gram), np.nan
        )
        test = self.test(gain, q, k, self.shares[candidates])
        return Moves(self.moments, candidates, grams, k + q, tolerance, least, test)

    def removals(self, widths: Array) -> Moves:
        """The removal of each selected term."""
        members = np.array(self.selected, dtype=int)
        q = widths[members]
        starts = np.cumsum(q) - q
        tolerance = 1 / np.diagonal(self.inverse)[starts]
        z = (self.weights[:, starts] * np.sqrt(tolerance)).T
        changes = z[:, :, None] * z[:, None, :]
        for i in np.flatnonzero(q > 1):
            own = slice(starts[i], starts[i] + q[i])
            tolerance[i] = 1 / np.diagonal(self.inverse)[own].max()
            changes[i] = self.weights[:, own] @ np.linalg.solve(
                self.inverse[own, own], self.weights[:, own].T
            )
        grams, k = self.gram - changes, len(self.columns) - q
        gain = log_inverse_lambda(self.gram) - log_inverse_lambda(grams)
        test = self.test(gain, q, k, self.shares[members])
        return Moves(self.moments, members, grams, k, tolerance, tolerance, test)

    def test(
        self, gain: Array, q: Array, k: Array | int, share: Array | float = 1.0
    ) -> tuple[Array, Array, Array]:
        """The partial F of q columns given k others, from their gain in −ln Λ."""
        return rao_f(np.maximum(gain, 0), q, len(self.root) - 1, share * (self.moments.df - k))
