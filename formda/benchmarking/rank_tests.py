"""Friedman's and Wilcoxon's tests on a table with a row for each data set, where more is better.

Each uses its customary approximation, unless the null distribution for the table's own size and
ties shows that this would reject too often. The p-value then comes from that distribution.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from formda.numerics.arrays import Array, midranks
from formda.numerics.distributions import chi2_tail, f_tail, normal_tail
from formda.report.wording import ALPHA

MAX_SIZE = 0.065
SHUFFLES = 20_000
# From this many differences on, the signed ranks are as good as normal.
MIN_FOR_NORMAL = 50
# Figures that agree to this many decimals differ only by rounding.
DECIMALS = 10


class Friedman(NamedTuple):
    """Iman and Davenport's F, the p-value to report, and the figures that other programs print."""

    statistic: float
    df1: int
    df2: int
    pvalue: float
    f_pvalue: float
    chi2: float
    chi2_pvalue: float


class SignedRanks(NamedTuple):
    """The data sets on which the first method did better, as well and worse; V; two-sided p."""

    wins: int
    ties: int
    losses: int
    statistic: float
    pvalue: float


def ranks_of(scores: Array) -> Array:
    """Ranks within each row, 1 for the greatest. Ties share their mean, and NaN comes last."""
    return midranks(-np.where(np.isnan(scores), -np.inf, scores).round(DECIMALS))


def friedman(scores: Array) -> Friedman:
    """Whether the columns differ in mean rank, corrected for ties."""
    n, k = scores.shape
    df1, df2 = k - 1, (k - 1) * (n - 1)
    centered = ranks_of(scores) - (k + 1) / 2
    total, between = n * np.sum(centered**2), np.sum(centered.sum(axis=0) ** 2)
    if not total:
        return Friedman(0.0, df1, df2, 1.0, 1.0, 0.0, 1.0)

    def f_of(between: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray((n - 1) * between / (total - between))

    values, chances = _friedman_null(tuple(sorted(map(tuple, np.sort(centered).tolist()))))
    f, chi2 = float(f_of(between)), float(n * df1 * between / total)
    pvalue = f_pvalue = float(f_tail(f, df1, df2))
    # Where all data sets agree F is infinite, though chance could bring that about.
    if np.isinf(f) or _is_liberal(lambda v: f_tail(f_of(v), df1, df2), values, chances):
        pvalue = (SHUFFLES * float(chances[values >= between].sum()) + 1) / (SHUFFLES + 1)
    return Friedman(f, df1, df2, min(pvalue, 1), f_pvalue, chi2, float(chi2_tail(chi2, df1)))


def friedman_can_reject(n_sets: int, n_methods: int) -> bool:
    """Whether it would be significant for all the data sets to agree on one order."""
    return bool((n_sets - 1) * np.log(np.arange(1, n_methods + 1)).sum() > -np.log(ALPHA))


def signed_ranks(first: Array, second: Array) -> SignedRanks:
    """Wilcoxon's test. Zeros are dropped, and NaN loses to a figure by more than any other loss."""
    lost, won = np.isnan(first), np.isnan(second)
    gaps = np.select([lost & won, lost, won], [0, -np.inf, np.inf], first - second).round(DECIMALS)
    gaps = gaps[gaps != 0]
    n, wins, ranks = len(gaps), int(np.sum(gaps > 0)), midranks(abs(gaps))
    v = float(ranks[gaps > 0].sum())
    pvalue = _signed_rank_pvalue(ranks, abs(v - ranks.sum() / 2), len(first)) if n else 1.0
    return SignedRanks(wins, len(first) - n, n - wins, v, pvalue)


def sets_needed(n_pairs: int) -> int:
    """The fewest data sets on which one of so many pairs can be significant after Holm's method."""
    return int(np.log2(n_pairs / ALPHA)) + 2


def _signed_rank_pvalue(ranks: Array, distance: float, n_sets: int) -> float:
    """As in R 4.4: exact, or with ties or zeros normal with a continuity correction."""

    def by_normal(distances: Array | float) -> Array:
        z = np.maximum(distances - 0.5, 0) / np.sqrt(ranks @ ranks / 4)
        return np.asarray(2 * normal_tail(z))

    n = len(ranks)
    if n >= MIN_FOR_NORMAL:
        return float(by_normal(distance))
    chances = np.ones(1)  # of each doubled sum of ranks
    for rank in np.rint(2 * ranks).astype(int):
        chances = (np.append(chances, np.zeros(rank)) + np.append(np.zeros(rank), chances)) / 2
    distances = abs(np.arange(len(chances)) - ranks.sum()) / 2
    if len(np.unique(ranks)) == n_sets or _is_liberal(by_normal, distances, chances):
        return min(float(chances[distances >= distance].sum()), 1)
    return max(float(by_normal(distance)), 2.0 ** (1 - n))  # nothing is rarer than n like signs


def _is_liberal(pvalues_of: Callable[[Array], Array], values: Array, chances: Array) -> bool:
    return bool(chances[pvalues_of(values) < ALPHA].sum() > MAX_SIZE)


@lru_cache(maxsize=32)
def _friedman_null(rows: tuple[tuple[float, ...], ...]) -> tuple[Array, Array]:
    """The sums of squared column totals that shuffling within rows gives, and their chances."""
    rng = np.random.default_rng(0)
    totals = sum(rng.permuted(np.tile(row, (SHUFFLES, 1)), axis=1) for row in rows)
    values, counts = np.unique(np.square(totals).sum(axis=1), return_counts=True)
    return values, counts / SHUFFLES
