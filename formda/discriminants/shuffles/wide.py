"""Problems with shrinkage and many columns, solved through the n × n products of their rows."""

import numpy as np

from formda.discriminants.shuffles.folds import MIN_REMAINDER, Solved
from formda.discriminants.solver.covariances import LEAST_AMOUNT
from formda.numerics.arrays import Array
from formda.numerics.whitening import ledoit_wolf

# The problems that are solved together, so that their matrices stay in the processor's cache.
BLOCK = 8
# The columns whose products for every pair of rows are held at one time.
COLUMNS = 400


class Wide:
    """Centered rows (p, n), and a number or "auto" for the shrinkage."""

    def __init__(self, x: Array, shrinkage: float | str) -> None:
        self.rows = np.ascontiguousarray((x / x.std(axis=1, keepdims=True)).T)
        self.shrinkage, self.calibrates = shrinkage, shrinkage == "auto"

    def fit(self, members: Array, amounts: Array | None = None) -> Solved:
        """From the members (problems, g, n)."""
        (size, g, n), rows = members.shape, self.rows
        counts, cuts = members.sum(axis=2), [slice(b, b + BLOCK) for b in range(0, size, BLOCK)]
        spread = members.sum(axis=1) @ rows**2
        unit = members / np.sqrt(np.maximum(counts, 1))[..., None]
        for cut in cuts:
            sums = (unit[cut].reshape(-1, n) @ rows).reshape(-1, g, rows.shape[1])
            spread[cut] -= np.einsum("bjp,bjp->bp", sums, sums)
        doubtful = (spread.min(axis=1) < MIN_REMAINDER * n) | ~counts.all(axis=1)
        products = self._products(1 / np.maximum(spread, MIN_REMAINDER))
        parts = [
            self._solve(members[cut], products[cut], None if amounts is None else amounts[cut])
            for cut in cuts
        ]
        found = Solved(*map(np.concatenate, zip(*parts, strict=True)))
        found.densities[doubtful] = found.wilks[doubtful] = np.nan
        return found

    def _products(self, precisions: Array) -> Array:
        """The rows' products in each problem's own units, which one matrix product gives all."""
        rows, (a, b) = self.rows, np.tril_indices(len(self.rows))
        packed, pairs = np.zeros((len(precisions), len(a))), np.empty((len(a), COLUMNS))
        for start in range(0, rows.shape[1], COLUMNS):
            part = rows[:, start : start + COLUMNS]
            chunk = pairs[:, : part.shape[1]]
            for i, first in enumerate(np.flatnonzero(b == 0)):
                np.multiply(part[: i + 1], part[i], out=chunk[first : first + i + 1])
            packed += precisions[:, start : start + COLUMNS] @ chunk.T
        cells = np.empty((len(rows), len(rows)), dtype=int)
        cells[a, b] = cells[b, a] = np.arange(len(a))
        return np.asarray(packed.take(cells, axis=1))

    def _solve(self, members: Array, products: Array, amounts: Array | None) -> Solved:
        """With Z the deviations, whose Z′Z has a unit diagonal, invert (1 − s) Z′Z + s I."""
        counts, trained = members.sum(axis=2), members.sum(axis=1)
        (g, n), shares = members.shape[1:], members / np.maximum(counts, 1)[..., None]
        of_means = shares @ products
        of_deviations = trained[..., None] * products - members.mT @ of_means
        with_means = of_deviations @ shares.mT
        gram = of_deviations * trained[:, None] - with_means @ members
        df = np.maximum(counts.sum(axis=1) - g, 1)
        amounts = self._amounts(gram, counts.sum(axis=1)) if amounts is None else amounts
        s = amounts[:, None, None]
        gram *= 1 - s
        gram += s * np.eye(n)
        inner = (of_means - (1 - s) * np.linalg.solve(gram, with_means).mT @ of_deviations) / s
        between = inner @ shares.mT
        lengths = np.diagonal(between, axis1=1, axis2=2)[..., None]
        mix = counts / counts.sum(axis=1, keepdims=True)
        root = np.sqrt(counts)[..., None] * (np.eye(g) - mix[:, None])
        wilks = np.linalg.slogdet(np.eye(g) + root @ between @ root.mT)[1]
        return Solved(df[:, None, None] * (inner - lengths / 2), wilks, amounts)

    def _amounts(self, grams: Array, sizes: Array) -> Array:
        """A Gram matrix's cells have the same sum of squares as its eigenvalues."""
        if not isinstance(self.shrinkage, str):
            return np.full(len(grams), self.shrinkage)
        p, pairs = self.rows.shape[1], zip(grams, sizes, strict=True)
        found = [ledoit_wolf(gram, p, n, n * (np.diagonal(gram) ** 2).sum()) for gram, n in pairs]
        return np.maximum(found, LEAST_AMOUNT)
