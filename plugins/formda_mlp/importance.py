"""Permutation importance, on cases that the network was not trained on."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from formda.plugin import Array, FormdaError, Sample
from formda_mlp.network import Cases, Network
from formda_mlp.training import train_network

N_FOLDS = 4
MAX_ROWS = 4000


def held_out_importance(network: Network, sample: Sample) -> pd.Series[float]:
    """The rise in log loss when each term is shuffled, under a like network for each fold."""
    terms, g = pd.Index([column.term for column in sample.columns]), len(sample.groups)
    folds = sample.folds(N_FOLDS, part_copies=True)
    folds = [fold for fold in folds if len(np.unique(sample.y[fold[0]])) == g]
    if not (folds := folds[: math.ceil(MAX_ROWS / sample.n_cases)]):
        raise FormdaError("Importance needs held-out cases, and every fold lacks a group.")
    # The more terms there are to shuffle, the fewer the rows.
    size = int(np.clip(2e8 // len(terms) ** 2, 200, MAX_ROWS)) // len(folds)
    rng, rises = np.random.default_rng(sample.seed), pd.Series(0.0, terms.unique())
    for train, test in folds:
        like = train_network(sample.take(train), network.hidden, network.decay)
        held_out = sample.take(test)
        rows = _draw(held_out.frequencies, size, rng)
        cases = Cases(held_out.read(rows).T, held_out.y[rows], None)
        intact, donors = cases.log_loss(like), rng.permutation(size)
        for term in rises.index:
            columns = np.flatnonzero(terms == term)
            original = cases.x[:, columns]
            cases.x[:, columns] = original[donors]
            rises[term] += (cases.log_loss(like) - intact) / len(folds)
            cases.x[:, columns] = original
    return rises.rename("importance").sort_values(ascending=False, kind="stable")


def _draw(weights: Array, size: int, rng: np.random.Generator) -> Array:
    """Rows by weight, each as nearly its due number of times as can be."""
    order = rng.permutation(len(weights))
    due = np.cumsum(weights[order])
    return np.asarray(order[due.searchsorted((np.arange(size) + 0.5) * due[-1] / size)])
