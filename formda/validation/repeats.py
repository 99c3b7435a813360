"""Signs that rows repeat in a way that chance does not explain, even among few distinct values."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from formda.numerics.arrays import Array
from formda.numerics.distributions import binomial_tail

# What chance gives less often than this is no coincidence.
COINCIDENCE = 1e-4
MAX_RUN = 200


class Rows(NamedTuple):
    """A hash of each row's predictors, a hash of those with its outcome, and its cases."""

    x: pd.Index
    xy: pd.Index
    copies: Array


def hash_factors(n: int) -> Array:
    """Multipliers whose sum of products with n integers is a hash of them."""
    return np.random.default_rng(n).integers(1, 2**63, n, dtype=np.int64)


def in_pairs(old: Rows, new: Rows) -> bool:
    """Whether too many of the rows that occur just twice have one copy on each side."""
    return _split_pvalue(old, new, old.xy.append(new.xy), True) < COINCIDENCE


def by_design(old: Rows, new: Rows) -> bool:
    """Whether that is so of pairs whose outcomes differ, as when an experiment is run again."""
    lone = ~old.xy.append(new.xy).duplicated(keep=False) & (np.append(old.copies, new.copies) == 1)
    return _split_pvalue(old, new, old.x.append(new.x), lone) < 0.02


def in_order(old: Rows, new: Rows) -> bool:
    """Whether the two share a run of rows that is too long for how often a match goes on."""
    singles, doubles = (
        (_runs(old.xy, k).value_counts() * _runs(new.xy, k).value_counts()).sum() for k in (1, 2)
    )
    goes_on = (doubles + 3) / singles  # high in sorted data
    if goes_on >= 1:
        return False
    length = 1 + int(np.ceil(np.log(COINCIDENCE / singles) / np.log(goes_on)))
    if length > min(MAX_RUN, len(old.x), len(new.x)):
        return False

    def shared(a: pd.Index, b: pd.Index) -> int:
        first, second = (_runs(rows, length).drop_duplicates(keep=False) for rows in (a, b))
        return int(first.isin(second).sum())

    # An experiment that is run again has runs of the same predictors with other outcomes.
    whole = shared(old.xy, new.xy)
    return whole > 0 and shared(old.x, new.x) < whole + length


def by_label(old: Rows, new: Rows, at: Array) -> bool:
    """Whether each new row equals the old one at its label's position, which is −1 for none."""
    shared = at >= 0
    # In sorted data neighbours are alike, and so are two files that are numbered from 0.
    alike = ((old.xy[1:] == old.xy[:-1]).sum() + 1) / len(old.xy)
    unlikely = alike < 0.75 and alike ** shared.sum() < COINCIDENCE
    return bool(unlikely and old.xy[at[shared]].equals(new.xy[shared]))


def _split_pvalue(old: Rows, new: Rows, values: pd.Index, among: Array | bool) -> float:
    """Independent samples split at most half of the pairs, whatever their sizes and populations."""
    cells, copies = values.factorize()[0], np.append(old.copies, new.copies)
    paired = among & (np.bincount(cells, copies)[cells] == 2)
    split = np.bincount(cells[: len(old.x)], old.copies, len(cells))[cells] == 1
    return binomial_tail((paired & split).sum() / 2, copies[paired].sum() / 2, 0.5)


def _runs(rows: pd.Index, length: int) -> pd.Index:
    """A hash of each stretch of consecutive rows."""
    return pd.Index(np.asarray(np.convolve(rows, hash_factors(length), "valid"), np.int64))
