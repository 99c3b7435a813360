"""Problems with few columns, each with a stepwise search of its own if there are limits."""

import numpy as np

from formda.discriminants.shuffles.folds import CLOSE, MIN_REMAINDER, Solved
from formda.discriminants.solver.selection import Limits
from formda.numerics.arrays import Array
from formda.numerics.distributions import f_tail


class Narrow:
    """Centered rows (p, n). W and T are swept on the columns that a problem uses."""

    calibrates = False

    def __init__(self, x: Array, limits: Limits | None) -> None:
        self.x, self.limits = x / x.std(axis=1, keepdims=True), limits
        self.products = (self.x[:, None] * self.x).reshape(-1, x.shape[1]).T

    def fit(self, members: Array, amounts: Array | None = None) -> Solved:
        """From the members (problems, g, n)."""
        (size, g, n), p = members.shape, len(self.x)
        counts, sums = members.sum(axis=2), (members.reshape(-1, n) @ self.x.T).reshape(size, g, p)
        means, cases = sums / np.maximum(counts, 1)[..., None], counts.sum(axis=1)
        squares, whole = (members.sum(axis=1) @ self.products).reshape(size, p, p), sums.sum(axis=1)
        within = squares - sums.mT @ means
        total = squares - whole[:, :, None] * whole[:, None] / cases[:, None, None]
        spread = np.diagonal(within, axis1=1, axis2=2)
        sd = np.sqrt(np.maximum(spread, MIN_REMAINDER))[:, None]
        search = _Search(np.stack([within, total], axis=1) / (sd * sd.mT)[:, None], cases - g, g)
        search.doubtful |= (spread < MIN_REMAINDER * n).any(axis=1) | ~counts.all(axis=1)
        if self.limits is None:
            for j in range(p):
                search.sweep(np.flatnonzero(~search.doubtful), np.full(size, j), MIN_REMAINDER)
        else:
            search.select(self.limits)
        inverse = -search.matrices[:, 0] * search.inside[:, None] * search.inside[..., None]
        slopes = search.df[:, None, None] * (means / sd) @ inverse / sd
        densities = (slopes.reshape(-1, p) @ self.x).reshape(size, g, n)
        densities -= (slopes * means).sum(axis=2, keepdims=True) / 2
        densities[search.doubtful] = search.wilks[search.doubtful] = np.nan
        return Solved(densities, search.wilks, np.zeros(size))


class _Search:
    """W and T of each problem, (problems, 2, p, p). Swept columns hold minus the inverse."""

    def __init__(self, matrices: Array, df: Array, g: int) -> None:
        self.matrices, self.df, self.g = matrices, df, g
        self.inside = np.zeros((len(df), matrices.shape[-1]), dtype=bool)
        self.wilks, self.doubtful = np.zeros(len(df)), np.zeros(len(df), dtype=bool)

    def sweep(self, at: Array, columns: Array, tolerance: float) -> None:
        """In some problems, enter or remove that problem's one of `columns`."""
        safe = abs(self.matrices[at, 0, columns[at], columns[at]]) > tolerance
        self.doubtful[at[~safe]] = True
        at, j, each = at[safe], columns[at[safe]], np.arange(safe.sum())
        matrices = self.matrices[at]
        row = matrices[each, :, j]
        pivot = row[each, :, j]
        scaled = row / pivot[..., None]
        matrices -= row[..., None] * scaled[..., None, :]
        matrices[each, :, j] = matrices[each, :, :, j] = scaled * np.sign(pivot)[..., None]
        matrices[each, :, j, j] = -1 / pivot
        self.matrices[at], self.inside[at, j] = matrices, ~self.inside[at, j]
        self.wilks[at] += np.log(pivot[:, 1] / pivot[:, 0])
        inflation = -np.diagonal(matrices[:, 0], axis1=1, axis2=2).min(axis=1)
        self.doubtful[at] |= inflation * tolerance > 1

    def select(self, limits: Limits) -> None:
        """Take the steps that `Selection` takes by Wilks' lambda, among single columns."""
        at, columns = np.flatnonzero(~self.doubtful), np.zeros(len(self.df), dtype=int)
        for _ in range(limits.max_steps or 2 * self.inside.shape[1]):
            inside = self.inside[at]
            within, total = abs(np.diagonal(self.matrices[at], axis1=2, axis2=3)).swapaxes(0, 1)
            ratios = np.where(inside, within / total.clip(1e-14), total / within.clip(1e-14))
            df = np.maximum((self.df[at] - inside.sum(axis=1))[:, None] + inside, 1)
            f = np.maximum(ratios - 1, 0) * df / (self.g - 1)
            values = f_tail(f, self.g - 1, df) if limits.by_p else f
            bars = np.where(inside, limits.remove, limits.enter)
            strong = values <= bars if limits.by_p else values >= bars
            leaving = inside & ~strong & (limits.direction == "both")
            leaves = leaving.any(axis=1, keepdims=True)
            utility = np.where(np.where(leaves, leaving, ~inside & strong), f, np.nan)
            utility = np.nan_to_num(np.where(leaves, -utility, utility), nan=-np.inf)
            best = utility.max(axis=1, keepdims=True)
            moves, tied = np.isfinite(best[:, 0]), utility >= best - CLOSE * (1 + abs(best))
            self.doubtful[at] |= np.isclose(values, bars, CLOSE, 0).any(axis=1)
            self.doubtful[at] |= moves & (tied.sum(axis=1) > 1)
            columns[at] = utility.argmax(axis=1)
            at = at[moves & ~self.doubtful[at]]
            self.sweep(at, columns, max(2 * limits.tolerance, MIN_REMAINDER))
            if not len(at := at[~self.doubtful[at]]):
                break
