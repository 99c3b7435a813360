"""Group moments: the counts, means and scatter matrices from which every table follows."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import add

import numpy as np

from formda.numerics.arrays import Array, blocks, check_size
from formda.numerics.threads import MAX_THREADS, in_threads

# Gives the chosen rows as a fresh (columns, rows) array.
Reader = Callable[[Array], Array]


class Moments:
    """Sufficient statistics of g groups in p columns. Adding two merges their rows.

    Parameters
    ----------
    counts : array (g,)
    means : array (g, p)
    scatters : array (g, p, p)
        Each group's sums of squares and products about its own mean.

    Examples
    --------
    >>> x = np.array([[1.0], [3.0], [10.0], [14.0]])
    >>> Moments.of(x, np.array([0, 0, 1, 1])).pooled_cov
    array([[5.]])
    """

    def __init__(self, counts: Array, means: Array, scatters: Array) -> None:
        self.counts, self.means, self._scatters = counts, means, scatters

    @staticmethod
    def of(x: Array, codes: Array, weights: Array | None = None) -> Moments:
        """The moments of the rows of x, in groups numbered from 0."""
        return accumulate(lambda rows: x[rows].T, x.shape[1], codes, int(codes.max()) + 1, weights)

    @property
    def scatters(self) -> Array:
        """Sums of squares and products, group by group."""
        return self._scatters

    @property
    def n(self) -> float:
        """The number of cases."""
        return float(self.counts.sum())

    @property
    def df(self) -> float:
        """Degrees of freedom within groups, n − g."""
        return self.n - len(self.counts)

    @cached_property
    def mean(self) -> Array:
        """The overall mean, exact for a constant column."""
        base = self.means[self.counts.argmax()]
        return np.asarray(base + self.counts @ (self.means - base) / self.n)

    @cached_property
    def between_root(self) -> Array:
        """The (g, p) matrix R with R′R = B."""
        return np.asarray(np.sqrt(self.counts)[:, None] * (self.means - self.mean))

    @cached_property
    def squares(self) -> Array:
        """The diagonals of the scatter matrices, (g, p)."""
        return np.diagonal(self._scatters, axis1=1, axis2=2)

    @property
    def total_squares(self) -> Array:
        """The diagonal of T."""
        return np.asarray(self.squares.sum(axis=0) + (self.between_root**2).sum(axis=0))

    @cached_property
    def within(self) -> Array:
        """W, the pooled sums of squares and products."""
        return np.asarray(self.scatters.sum(axis=0))

    @property
    def total(self) -> Array:
        """T = W + B."""
        return np.asarray(self.within + self.between_root.T @ self.between_root)

    @property
    def pooled_cov(self) -> Array:
        """S = W / (n − g)."""
        return self.within / self.df

    def within_rows(self, columns: Array) -> Array:
        """The rows of W that belong to some columns."""
        return np.asarray(self.within[columns])

    def within_times(self, matrix: Array) -> Array:
        """W @ matrix."""
        return np.asarray(self.within @ matrix)

    def spectrum(self, mix: Array) -> tuple[Array, Array, Array]:
        """The sds of Σ mix_j scatter_j, and the eigenvalues and vectors of its correlations."""
        return spectrum(np.einsum("j,jab->ab", mix, self._scatters))

    def on_axes(self, mix: Array, rows: Array) -> tuple[Array, Array, Array]:
        """The `spectrum`, with the standardized rows' coordinates in place of the vectors."""
        sd, values, vectors = self.spectrum(mix)
        return sd, values, rows / sd @ vectors

    def select(self, columns: Array) -> Moments:
        """The moments of some columns."""
        if self._has_just(columns):
            return self
        scatters = self._scatters[:, columns[:, None], columns]
        return Moments(self.counts, self.means[:, columns], scatters)

    def _has_just(self, columns: Array) -> bool:
        return bool(columns.tolist() == list(range(self.means.shape[1])))

    def project(self, matrix: Array, origin: Array | float = 0.0) -> Moments:
        """The moments of (x − origin) @ matrix."""
        scatters = matrix.T @ self._scatters @ matrix
        return Moments(self.counts, (self.means - origin) @ matrix, scatters)

    def placed(self, groups: Array, columns: Array, g: int, p: int) -> Moments:
        """At these positions among g groups and p columns; the others are empty, or all 0."""
        _check_scatter_size(g, p)
        counts, means, scatters = np.zeros(g), np.zeros((g, p)), np.zeros((g, p, p))
        counts[groups], means[np.ix_(groups, columns)] = self.counts, self.means
        scatters[np.ix_(groups, columns, columns)] = self.scatters
        return Moments(counts, means, scatters)

    def __add__(self, other: Moments) -> Moments:
        # Chan's update: the gap between the two means adds scatter of its own.
        counts = self.counts + other.counts
        share = np.divide(other.counts, counts, out=np.zeros(len(counts)), where=counts > 0)
        gap = other.means - self.means
        extra = (self.counts * share)[:, None, None] * gap[:, :, None] * gap[:, None, :]
        means = self.means + share[:, None] * gap
        return Moments(counts, means, self.scatters + other.scatters + extra)


class WideMoments(Moments):
    """Moments of more columns than rows, held as roots R_j with R_j′R_j the scatter.

    No p × p matrix exists unless one is asked for, so work grows with n²p.

    Examples
    --------
    >>> x = np.array([[1.0, 0, 5], [3, 4, 5]])
    >>> WideMoments.of_rows(x, np.array([0, 0]), 1, np.ones(2)).squares
    array([[2., 8., 0.]])
    """

    def __init__(self, counts: Array, means: Array, roots: list[Array]) -> None:
        self.counts, self.means, self._roots = counts, means, roots

    @staticmethod
    def of_rows(x: Array, codes: Array, g: int, w: Array) -> WideMoments:
        """With the weighted, centered rows themselves for roots."""
        counts, means, roots = np.bincount(codes, w, g), np.zeros((g, x.shape[1])), []
        for j in range(g):
            part, own = x[codes == j], w[codes == j]
            if len(part):
                first = part[0].copy()  # taken off first, so that a constant column becomes 0
                part -= first
                part -= (offset := own @ part / counts[j])
                part *= np.sqrt(own)[:, None]
                means[j] = first + offset
            roots.append(part)
        return WideMoments(counts, means, roots)

    def without_rows(self) -> WideMoments:
        """With triangular roots, which have the same scatter but do not give the rows away."""
        roots = [np.asarray(np.linalg.qr(root, mode="r")) for root in self._roots]
        return WideMoments(self.counts, self.means, roots)

    @property
    def scatters(self) -> Array:
        """Sums of squares and products, group by group."""
        _check_scatter_size(*self.means.shape)
        return np.array([root.T @ root for root in self._roots])

    @cached_property
    def squares(self) -> Array:
        """The diagonals of the scatter matrices, (g, p)."""
        return np.array([np.einsum("ij,ij->j", root, root) for root in self._roots])

    @cached_property
    def _root(self) -> Array:
        return np.vstack(self._roots)

    def within_rows(self, columns: Array) -> Array:
        """The rows of W that belong to some columns."""
        return np.asarray(self._root[:, columns].T @ self._root)

    def within_times(self, matrix: Array) -> Array:
        """W @ matrix."""
        return np.asarray(self._root.T @ (self._root @ matrix))

    def spectrum(self, mix: Array) -> tuple[Array, Array, Array]:
        """As for narrow moments, but only the eigenvalues that can be positive."""
        sd, values, root, turns = self._axes(mix)
        return sd, values, root.T @ turns

    def on_axes(self, mix: Array, rows: Array) -> tuple[Array, Array, Array]:
        """As for narrow moments, without forming the vectors."""
        sd, values, root, turns = self._axes(mix)
        return sd, values, rows * (1 / sd) @ root.T @ turns

    def _axes(self, mix: Array) -> tuple[Array, Array, Array, Array]:
        """The sds, the eigenvalues, the standardized root, and its rows' weights in each vector."""
        sd, weights = np.sqrt(mix @ self.squares), np.sqrt(mix).repeat([*map(len, self._roots)])
        root = (self._root if mix.all() else self._root[weights > 0]) * (1 / sd)
        weights = weights[weights > 0, None]
        values, turns = np.linalg.eigh(root @ root.T * weights * weights.T)  # quicker than the SVD
        spanned = values > 1e-12 * values[-1]
        return sd, values[spanned], root, weights * turns[:, spanned] / np.sqrt(values[spanned])

    def select(self, columns: Array) -> Moments:
        """The moments of some columns."""
        if self._has_just(columns):
            return self
        return _from_roots(
            self.counts, self.means[:, columns], [r[:, columns] for r in self._roots]
        )

    def project(self, matrix: Array, origin: Array | float = 0.0) -> Moments:
        """The moments of (x − origin) @ matrix."""
        roots = [root @ matrix for root in self._roots]
        return _from_roots(self.counts, (self.means - origin) @ matrix, roots)


def spectrum(covariance: Array) -> tuple[Array, Array, Array]:
    """Split covariance matrices into sds and the eigenpairs of their correlations."""
    sd = np.sqrt(np.maximum(np.diagonal(covariance, axis1=-2, axis2=-1), 0))
    divisor = np.where(sd > 0, sd, 1)
    values, vectors = np.linalg.eigh(covariance / divisor[..., :, None] / divisor[..., None, :])
    return sd, values, vectors


def observed_moments(x: Array, w: Array) -> tuple[Array, Array]:
    """The mean and variance (divisor n) of the values that each column has; 0 if it has none."""
    weights, origin = ~np.isnan(x) * w, np.nan_to_num(np.fmax.reduce(x, axis=1))
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    z = np.nan_to_num(x - origin[:, None])
    offsets = (shares * z).sum(axis=1)
    return origin + offsets, (shares * (z - offsets[:, None]) ** 2).sum(axis=1)


def complete_moments(x: Array, y: Array, g: int, w: Array) -> Moments | None:
    """The moments of the rows without NaN, if those are enough to have full rank."""
    rows, p = np.flatnonzero(~np.isnan(x).any(axis=1)), x.shape[1]
    if w[rows].sum() < p + g:
        return None
    return accumulate(lambda at: x[rows[at]].T, p, y[rows], g, w[rows])


def accumulate(read: Reader, p: int, codes: Array, g: int, weights: Array | None) -> Moments:
    """Gather moments in one pass over blocks of rows, never holding the whole matrix."""
    if p > len(codes):
        w = np.ones(len(codes)) if weights is None else weights
        return WideMoments.of_rows(read(np.arange(len(codes))).T, codes, g, w).without_rows()
    _check_scatter_size(g, p)
    # The number of shares depends on the data alone, so the result is the same on any machine.
    cuts = list(blocks(len(codes), p))
    n_shares = max(1, min(MAX_THREADS, len(cuts) // 8, len(codes) // (10 * g * p or 1)))
    shares = [cuts[k::n_shares] for k in range(n_shares)]
    return reduce(add, in_threads(partial(_accumulate_blocks, read, p, codes, g, weights), shares))


def _accumulate_blocks(
    read: Reader, p: int, codes: Array, g: int, weights: Array | None, cuts: list[slice]
) -> Moments:
    """Each group is shifted by a typical row of its own.

    That keeps the sums small whatever the offset, and leaves a constant column at exactly zero.
    """
    counts, shifts = np.zeros(g), np.zeros((g, p))
    sums, products = np.zeros((g, p)), np.zeros((g, p, p))
    for block in cuts:
        order = codes[block].argsort(kind="stable")
        edges = codes[block][order].searchsorted(np.arange(g + 1)).tolist()
        x = read(order + block.start)
        w = np.ones(len(order)) if weights is None else weights[block][order]
        for j, (start, stop) in enumerate(pairwise(edges)):
            if start == stop:
                continue
            part, own = x[:, start:stop], w[start:stop]
            if not counts[j]:
                first = np.sort(part[:, :5], axis=1)
                shifts[j] = first[:, first.shape[1] // 2]
            part -= shifts[j, :, None]
            counts[j] += stop - start if weights is None else own.sum()
            sums[j] += part @ own
            if weights is not None:
                part *= np.sqrt(own)
            products[j] += part @ part.T
        del x, part  # before the next block is read
    offsets = sums / np.where(counts > 0, counts, 1)[:, None]
    roots = offsets * np.sqrt(counts)[:, None]
    for product, root in zip(products, roots, strict=True):
        product -= root[:, None] * root
    return Moments(counts, shifts + offsets, products)


def _from_roots(counts: Array, means: Array, roots: list[Array]) -> Moments:
    wide = WideMoments(counts, means, roots)
    return wide if means.shape[1] > sum(map(len, roots)) else Moments(counts, means, wide.scatters)


def _check_scatter_size(g: int, p: int) -> None:
    what = f"The covariance matrices of {p:,} columns in {g:,} groups"
    check_size(g * p * p, what, "Use fewer predictors, or merge the rare levels of factors.")
