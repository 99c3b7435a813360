"""The dissimilarities to be scaled. A value for each pair is kept in SciPy's condensed order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from formda.plugin import Array, FormdaError, Objects, quote_all


@dataclass(frozen=True, eq=False)
class Dissimilarities:
    """The objects, with their matrices (matrices, n, n) if these were given."""

    objects: Objects
    given: Array | None

    @property
    def n_matrices(self) -> int:
        """How many replications or subjects there are."""
        return 1 if self.given is None else len(self.given)

    @cached_property
    def n_missing(self) -> int:
        """The pairs without a dissimilarity, counted over all matrices."""
        if self.given is None or not np.isnan(np.vdot(self.given, self.given)):
            return 0
        return int(np.isnan(self.given).sum()) // 2

    def condensed(self) -> list[Array]:
        """The pairs of each matrix."""
        if self.given is None:
            return [self.objects.condensed()]
        return [condense(matrix) for matrix in self.given]

    def consensus(self, *, equalize: bool = False) -> Array:
        """The root mean square of the matrices, perhaps brought to one size; not to be written to.

        A pair that all of them lack is NaN.
        """
        if self.given is None or len(self.given) == 1:
            return self.objects.square()
        total = np.zeros(self.given.shape[1:])
        for matrix in self.given:
            squared = matrix * matrix
            total += np.nan_to_num(squared / np.nanmean(squared) if equalize else squared)
        with np.errstate(invalid="ignore"):
            return np.asarray(np.sqrt(total / (~np.isnan(self.given)).sum(axis=0)))

    def check(self, names: pd.Index, *, iterative: bool) -> None:
        """Refuse what is too large, or cannot give a map."""
        shared, each = (4, 3) if iterative or self.n_missing else (2, 2)  # working matrices
        self.objects.check_size(shared + each * self.n_matrices)
        if self.given is None:
            return
        for k, matrix in enumerate(self.given):
            if not any((row > 0).any() for row in matrix):
                which = f" in matrix {k + 1} of {len(self.given)}" if len(self.given) > 1 else ""
                raise FormdaError(f"Every dissimilarity{which} is 0 or missing.")
        if self.n_missing:
            from scipy.sparse import csr_array
            from scipy.sparse.csgraph import connected_components

            known = csr_array((~np.isnan(self.given).all(axis=0)).astype(np.int8))
            n_parts, parts = connected_components(known, directed=False)
            if n_parts > 1:
                apart = names[parts != np.bincount(parts).argmax()]
                raise FormdaError(
                    f"Every dissimilarity from {quote_all(apart)} to the other objects is missing, "
                    "so one map cannot hold them. Give some of those, or scale the sets apart."
                )


def condense(square: Array) -> Array:
    """The pairs of a symmetric matrix."""
    return np.concatenate([row[i + 1 :] for i, row in enumerate(square)])


def distances(points: Array) -> Array:
    """The distance of each pair in a map."""
    from scipy.spatial.distance import pdist

    return np.asarray(pdist(points))


def multiply(values: Array, x: Array) -> Array:
    """The symmetric matrix that has these pairs and a zero diagonal, times x (n, columns)."""
    from scipy.linalg.blas import dtpmv

    # The condensed order is BLAS's packed triangle of order n − 1, so no square is ever built.
    product, order = np.zeros(x.shape), len(x) - 1
    for h, column in enumerate(x.T):
        product[1:, h] += dtpmv(order, values, column[:-1], lower=1)
        product[:-1, h] += dtpmv(order, values, column[1:], lower=1, trans=1)
    return product


def first_twins(square: Array) -> Array:
    """For each object, the first that it duplicates in every known dissimilarity, or itself."""
    first = (square == 0).argmax(axis=1)
    for i in np.flatnonzero(first < np.arange(len(first))):
        differs = (abs(square[i] - square[first[i]]) > 1e-9 * square[i]).any()
        first[i] = i if differs else first[first[i]]
    return np.asarray(first)
