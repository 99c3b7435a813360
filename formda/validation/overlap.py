"""Find out whether rows that are offered as new are among those that a rule was fitted to."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.frames import without_attrs
from formda.design.model_frame import ModelFrame
from formda.errors import Unavailable, quote_all
from formda.numerics.arrays import Array, blocks
from formda.numerics.distributions import binomial_tail
from formda.validation.repeats import (
    COINCIDENCE,
    Rows,
    by_design,
    by_label,
    hash_factors,
    in_order,
    in_pairs,
)

# Values this close, as a share of their column's spread, differ only by a file's rounding.
RESOLUTION = 1e-4


class Grid(NamedTuple):
    """Each column cut into narrow cells."""

    origin: Array
    step: Array

    def cells(self, block: Array) -> Array:
        """The cell of each value in a (columns, rows) block; gaps have one of their own."""
        with np.errstate(over="ignore"):
            cells = np.floor((block - self.origin) / self.step).clip(-1e18, 1e18)
        return np.asarray(np.fmax(cells, -2e18), np.int64)


def overlap(
    blueprint: Blueprint,
    training: ModelFrame | Unavailable,
    new: ModelFrame,
    table: pd.DataFrame,
    source: pd.DataFrame | None = None,
) -> str | None:
    """What the new cases share with the training cases, as a sentence without its full stop.

    The new cases are from `table`. The training cases are from `source`, if that is still at hand.
    """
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
    levels = pd.DataFrame(some.T).quantile([0, 0.1, 0.5, 0.9, 1]).fillna(0).to_numpy()
    least, low, center, high, most = levels[..., None]
    step = RESOLUTION * np.where(high > low, high - low, most - least + 1e-300)
    grid = Grid(center + step / np.pi, step)  # with no edge at a round number
    known, met = (_rows(blueprint, grid, cases) for cases in (training, new))
    repeated = met.xy.isin(known.xy).sum()
    if not repeated:
        return None
    # Predictors that come up again with another outcome show that values repeat by themselves.
    conflicts = met.x.isin(known.x).sum() - repeated
    rate = _repeat_rate(known, grid.cells(some))
    planned = rate >= 3 / len(training) and by_design(known, met)  # fine measurements never are
    too_many = binomial_tail(repeated, len(new), min(rate + 2 * conflicts / len(new), 1))
    if too_many < COINCIDENCE and not planned:
        return f"{repeated:,} of the {len(new):,} test rows are training rows"
    for at in _same_labels(blueprint, training, new, table, source):
        if by_label(known, met, at) and _weigh_alike(training, new, at):
            return f"{(at >= 0).sum():,} of the {len(new):,} test rows are training rows"
    if not planned and (in_order(known, met) or in_pairs(known, met)):
        return "Some of the test rows are training rows"
    return None


def _rows(blueprint: Blueprint, grid: Grid, cases: ModelFrame) -> Rows:
    p = len(blueprint.columns)
    factors = hash_factors(p + 1)
    parts = (blueprint.read(cases.design.take(block)) for block in blocks(len(cases), p))
    x = np.concatenate([factors[:p] @ grid.cells(part) for part in parts])
    outcomes = np.asarray(cases.y, dtype=np.float32).view(np.int32)
    return Rows(pd.Index(x), pd.Index(x + factors[p] * outcomes), cases.copies)


def _repeat_rate(known: Rows, some: Array) -> float:
    """At most how often a truly new case would repeat a training case, by the rule of three."""
    n, twins = len(known.xy), known.xy.duplicated(keep=False) | (known.copies > 1)
    if twins.any():
        rate = np.average(twins, weights=known.copies)
        return float(rate + 3 / n + 3 * np.sqrt(2 * rate * (1 - rate) / n))  # twins come in twos
    # Finely measured columns would all have to agree at once.
    rates = [
        n / len(x) * (pd.Index(x).duplicated(keep=False).sum() + 3) / len(x) for x in some[:20]
    ]
    return float(min(3 / n, np.prod([rate for rate in rates if rate < 0.25])))


def _same_labels(
    blueprint: Blueprint,
    training: ModelFrame,
    new: ModelFrame,
    table: pd.DataFrame,
    source: pd.DataFrame | None,
) -> Iterator[Array]:
    """For each way of telling the training rows apart, where the new rows are among them.

    These are the index, any column outside the formula that does it alone, and the rest together.
    """
    if training.design.index.is_unique:
        yield training.design.index.get_indexer(new.design.index)
    old = training.design.frame.series if source is None else _columns(source)
    used = {*blueprint.sources, *blueprint.formula.require_response().columns}
    n, m, together = len(training), len(new), np.zeros(len(training) + len(new), dtype=np.int64)

    def places(codes: Array, is_id: bool = False) -> Iterator[Array]:
        at = pd.Index(codes[:n]).get_indexer(pd.Index(codes[n:]))
        # A measurement may match by chance, and bring the predictors that follow from it along.
        if is_id or binomial_tail((at >= 0).sum(), m, min(3 / n, 1)) < COINCIDENCE:
            yield at

    for name, column in _columns(table).items():
        if name in used or name not in old:
            continue
        cells = [old[name].iloc[training.design.positions], column.iloc[new.design.positions]]
        codes = pd.concat([c.astype(str) if c.dtype == object else c for c in cells]).factorize()[0]
        if (labels := pd.Index(codes[:n])).is_unique:
            yield from places(codes, name == training.design.frame.id)
        elif labels.isin(codes[n:]).any():  # not a column that names the table
            together = pd.factorize(together * (n + m + 1) + codes)[0]
    if pd.Index(together[:n]).is_unique:
        yield from places(together)


def _columns(table: pd.DataFrame) -> dict[str, "pd.Series[Any]"]:
    return {str(name): column for name, column in without_attrs(table).items()}


def _weigh_alike(training: ModelFrame, new: ModelFrame, at: Array) -> bool:
    """Whether the matched rows kept their weights, as the cells of another table would not."""
    if training.weights is None or new.weights is None:
        return training.weights is new.weights
    ratios = new.weights[at >= 0] / training.weights[at[at >= 0]]
    return np.allclose(ratios, ratios[0])
