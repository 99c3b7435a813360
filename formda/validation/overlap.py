"""Find out whether rows that are offered as new are among those that a rule was fitted to."""

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.model_frame import ModelFrame
from formda.errors import Unavailable, quote_all
from formda.numerics.arrays import Array, blocks
from formda.numerics.distributions import binomial_tail

# More matches than chance gives once in this many times are no coincidence.
COINCIDENCE = 1e-4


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
    (known_x, known), (met_x, met) = (_signatures(blueprint, cases) for cases in (training, new))
    repeated = met.isin(known).sum()
    if not repeated:
        return None
    # Predictors that come up again with another outcome show that values repeat by themselves.
    rate = _repeat_rate(blueprint, training, known) + 2 * (
        met_x.isin(known_x).sum() - repeated
    ) / len(met)
    if binomial_tail(repeated, len(met), min(rate, 1)) > COINCIDENCE:
        repeated = _same_label_and_row(training, known, new, met)
    return f"{repeated:,} of the {len(met):,} test rows are training rows" if repeated else None


def _signatures(blueprint: Blueprint, cases: ModelFrame) -> tuple[pd.Index, pd.Index]:
    """A hash of each case's predictors, and one with its outcome, blind to a file's rounding."""
    p = len(blueprint.columns)
    factors = np.random.default_rng(0).integers(1, 2**63, p + 1, dtype=np.uint64)

    def bits(values: Array) -> Array:
        return np.asarray((values + 0.0).astype(np.float32).view(np.uint32))

    with np.errstate(over="ignore"):
        parts = (blueprint.read(cases.design.take(block)) for block in blocks(len(cases), p))
        x = np.concatenate([factors[:p] @ bits(part) for part in parts])
        return pd.Index(x), pd.Index(x + factors[p] * bits(np.asarray(cases.y)))


def _repeat_rate(blueprint: Blueprint, training: ModelFrame, known: pd.Index) -> float:
    """At most how often a truly new case would repeat a training case, by the rule of three."""
    n, twins = len(known), known.duplicated(keep=False) | (training.copies > 1)
    if twins.any():
        return float(np.average(twins, weights=training.copies) + 3 / n)
    some = blueprint.read(training.design.take(slice(0, 1000)))[:5]
    return min(3 / n, 1.0) ** max(sum(pd.Index(column).is_unique for column in some), 1)


def _same_label_and_row(
    training: ModelFrame, known: pd.Index, new: ModelFrame, met: pd.Index
) -> int:
    """Where rows repeat anyway, count those that also kept their index label, if all such did."""
    labels = training.design.index
    at = labels.get_indexer(new.design.index) if labels.is_unique else np.full(len(new), -1)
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
