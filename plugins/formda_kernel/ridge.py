"""Kernel ridge regression with a free intercept. One eigendecomposition serves every penalty."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from formda.plugin import Array, Sample
from formda_kernel.kernels import Kernel

# Added to the diagonal, as a share of its mean, since landmarks may depend on each other.
JITTER = 1e-11


@dataclass(frozen=True, eq=False)
class Ridge:
    """The regression of some targets on the kernel of the landmarks, in its principal axes."""

    sample: Sample
    targets: Array  # (n, k), with a mean of 0
    offsets: Array  # the mean kernel with each landmark
    root: Array  # the Cholesky factor of the landmarks' own kernel, which whitens the rows'
    turns: Array  # from there to the components
    components: Array  # (n, m)
    squares: Array  # each component's sum of squares
    products: Array  # and its sums of products with the targets

    @staticmethod
    def of(sample: Sample, targets: Array, kernel: Kernel, x: Array, landmarks: Array) -> Ridge:
        """Nyström's approximation, which is exact if every distinct row is a landmark."""
        from scipy.linalg import blas, cholesky, eigh

        w, among = sample.frequencies, kernel(landmarks, landmarks)
        among[np.diag_indices_from(among)] += JITTER * among.diagonal().mean()
        root = cholesky(among, lower=True, check_finite=False)
        z = kernel(x, landmarks)
        z -= (offsets := w @ z / w.sum())
        z *= (scales := np.sqrt(w)[:, None])
        z = blas.dtrsm(1.0, root, z.T, lower=True, overwrite_b=True).T
        squares, turns = eigh(z.T @ z, driver="evd", check_finite=False)
        z = z @ turns
        products = z.T @ (targets * scales)
        z /= scales
        return Ridge(sample, targets, offsets, root, turns, z, np.maximum(squares, 0), products)

    def coefficients(self, penalty: float) -> Array:
        """The weight of each landmark's centred kernel in each fitted value."""
        from scipy.linalg import solve_triangular

        slopes = self.turns @ (self.products / (self.squares + penalty)[:, None])
        return np.asarray(solve_triangular(self.root, slopes, trans="T", lower=True))

    def left_out(self, penalties: Array) -> tuple[Array, Array]:
        """Each case's fitted values without it, or without its subject: (penalties, n, k).

        The second array, (n, k), is the part of them that is the other cases' mean.
        """
        sample, z, targets = self.sample, self.components, self.targets
        w, gains = sample.frequencies, 1 / (self.squares + penalties[:, None])
        slopes = (gains[:, :, None] * self.products).transpose(1, 0, 2)
        fitted = (z @ slopes.reshape(len(slopes), -1)).reshape(len(z), len(penalties), -1)
        errors = targets - fitted.transpose(1, 0, 2)
        if sample.units is None:
            own = sample.case_weights[:, None]
            errors /= 1 - own * (1 / w.sum() + gains @ (z**2).T)[:, :, None]
            return targets - errors, -own * targets / (w.sum() - own)
        others = np.empty_like(targets)
        for rows in _subjects_by_size(sample.units):
            own = w[rows, None]
            rest = w.sum() - own.sum(axis=1, keepdims=True)
            others[rows] = -(own * targets[rows]).sum(axis=1, keepdims=True) / rest
            errors[:, rows] = self._errors_without(rows, errors[:, rows], gains)
        return targets - errors, others

    def _errors_without(self, rows: Array, errors: Array, gains: Array) -> Array:
        """(I − H)⁻¹ e in each subject's block H of the hat matrix, solved within H's span."""
        w = self.sample.frequencies
        scales = np.sqrt(w[rows, None])
        design = np.concatenate([self.components[rows], np.ones(scales.shape)], axis=2)
        span, r = np.linalg.qr(design * scales)
        for error, gain in zip(errors, gains, strict=True):
            hat, along = r * np.append(gain, 1 / w.sum()) @ r.mT, span.mT @ (error * scales)
            error += span @ (np.linalg.solve(np.eye(hat.shape[1]) - hat, along) - along) / scales
        return errors


def _subjects_by_size(units: Array) -> list[Array]:
    """For each number of rows that a subject may have, the positions as (subjects, rows)."""
    order = np.argsort(units, kind="stable")
    _, starts, sizes = np.unique(units[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]
