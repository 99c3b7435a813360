"""Find out whether rows that are offered as new are among those that a rule was fitted to."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.model_frame import ModelFrame
from formda.errors import Unavailable, quote_all
from formda.numerics.arrays import Array, blocks
from formda.numerics.distributions import binomial_tail

# More matches than chance gives once in this many times are no coincidence.
COINCIDENCE = 1e-4
# Values this close, as a share of their column's spread, differ only by a file's rounding.
RESOLUTION = 1e-4


class Grid(NamedTuple):
    """Each column cut into narrow cells."""

    origin: Array
    step: Array

    def cells(self, block: Array) -> Array:
        """The cell of each value in a (columns, rows) block."""
        with np.errstate(over="ignore"):
            return np.asarray(
                np.floor((block - self.origin) / self.step).clip(-1e18, 1e18), np.int64
            )


def overlap(
    blueprint: Blueprint, training: ModelFrame | Unavailable, new: ModelFrame
) -> str | None:
    """What the new cases share with the training cases, as a sentence without its full stop."""
    if isinstance(training, Unavailable) or not len(new):
        return None
    subject = blueprint.roles.subject
    if subject is not None and new.subjects is not None:
        old, ids = (
            c.design.frame.series[subject].iloc[c.design.positions] for c in (training, new)
        )
        if both := ids[ids.isin(old)].unique().tolist():
            return f"Subjects {quote_all(both)} are in both the training and the test rows"
    if not blueprint.columns:
        return None
    some = blueprint.read(
        training.design.take(np.arange(0, len(training), len(training) // 1000 + 1))
    )
    low, center, high = np.quantile(some, [0.1, 0.5, 0.9], axis=1)[..., None]
    step = RESOLUTION * np.where(
        high > low, high - low, np.ptp(some, axis=1, keepdims=True) + 1e-300
    )
    grid = Grid(center + step / np.pi, step)  # with no edge at a round number
    (known_x, known), (met_x, met) = (_signatures(blueprint, grid, c) for c in (training, new))
    repeated = met.isin(known).sum()
    if not repeated:
        return None
    # Predictors that come up again with another outcome show that values repeat by themselves.
    conflicts = met_x.isin(known_x).sum() - repeated
    rate = _repeat_rate(training, known, grid.cells(some)) + 2 * conflicts / len(met)
    if binomial_tail(repeated, len(met), min(rate, 1)) > COINCIDENCE:
        repeated = _same_label_and_row(training, known, new, met)
    return f"{repeated:,} of the {len(met):,} test rows are training rows" if repeated else None


def _signatures(blueprint: Blueprint, grid: Grid, cases: ModelFrame) -> tuple[pd.Index, pd.Index]:
    """A hash of each case's predictors, and one with its outcome."""
    p = len(blueprint.columns)
    factors = np.random.default_rng(0).integers(1, 2**63, p + 1, dtype=np.int64)
    parts = (blueprint.read(cases.design.take(block)) for block in blocks(len(cases), p))
    x = np.concatenate([factors[:p] @ grid.cells(part) for part in parts])
    outcomes = np.asarray(cases.y, dtype=np.float32).view(np.int32)
    return pd.Index(x), pd.Index(x + factors[p] * outcomes)


def _repeat_rate(training: ModelFrame, known: pd.Index, some: Array) -> float:
    """At most how often a truly new case would repeat a training case, by the rule of three."""
    n, twins = len(known), known.duplicated(keep=False) | (training.copies > 1)
    if twins.any():
        return float(np.average(twins, weights=training.copies) + 3 / n)
    # Finely measured columns would all have to agree at once.
    rates = [
        n / len(x) * (pd.Index(x).duplicated(keep=False).sum() + 3) / len(x) for x in some[:20]
    ]
    return float(min(3 / n, np.prod([rate for rate in rates if rate < 0.25])))


def _same_label_and_row(
    training: ModelFrame, known: pd.Index, new: ModelFrame, met: pd.Index
) -> int:
    """Where rows repeat anyway, count those that also kept their id or label, if all such did."""
    by_id = training.design.frame.id and new.design.frame.id
    labels, offered = (c.design.case_names if by_id else c.design.index for c in (training, new))
    at = labels.get_indexer(offered) if labels.is_unique else np.full(len(new), -1)
    shared = np.flatnonzero(at >= 0)
    if not len(shared) or not known[at[shared]].equals(met[shared]):
        return 0
    if training.weights is not None and new.weights is not None:
        ratios = new.weights[shared] / training.weights[at[shared]]
        if not np.allclose(ratios, ratios[0]):
            return 0
    elif training.weights is not None or new.weights is not None:
        return 0
    # In sorted data neighbours are alike, and so are two files that are numbered from 0.
    alike = ((known[1:] == known[:-1]).sum() + 1) / len(known)
    return len(shared) if alike ** len(shared) < COINCIDENCE and alike < 0.75 else 0
