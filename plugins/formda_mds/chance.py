"""The stress that random dissimilarities reach."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from formda.plugin import Array, FormdaError, Objects, Sample, first_of_each_subject, progress
from formda_mds.maps import fit_map
from formda_mds.measures import measure
from formda_mds.pairs import Dissimilarities, condense
from formda_mds.settings import Settings

N_REFERENCES = 29
MAX_OBJECTS = 100
# Random matrices converge slowly, and the last digits of their stress decide nothing.
ROUGH = 1e-4


def stress_test(sample: Sample, metric: object, settings: Settings, n: int) -> "pd.Series[float]":
    """Map the objects and n shuffles of their data alike, and rank the stress among them."""
    rng = np.random.default_rng(settings.seed)
    # Shuffling takes the rows for independent.
    rows = first_of_each_subject(sample, rng.permutation(len(sample)))
    sample = sample.take(np.sort(rows[:MAX_OBJECTS]))
    needed = len(sample) - 1 if sample.given is not None else min(len(sample) - 1, _width(sample))
    if needed <= settings.n_dims:
        raise FormdaError(
            "The stress is not tested, because so few objects or columns fit in the map whatever "
            "their values."
        )
    settings = replace(settings, n_init=1, tol=max(settings.tol, ROUGH))
    x = _observed(sample) if sample.given is None else None  # imputed anew, as the shuffles are
    data = Dissimilarities(Objects.of(sample, metric, allow_missing=True, x=x), sample.given)
    try:
        data.check(sample.index, iterative=False)
    except FormdaError:
        raise FormdaError(
            "The stress is not tested, because a sample of the objects has too few known pairs."
        ) from None
    tables = progress(islice(_shuffles(sample, data, metric, rng), n), "Random matrices", n)
    own = measure(fit_map(data, settings), data).overall[0]
    others = np.array([measure(fit_map(each, settings), each).overall[0] for each in tables])
    pvalue = (1 + (others <= own + ROUGH).sum()) / (n + 1)
    found = {"objects": len(sample), "stress": own, "reference": others.mean(), "pvalue": pvalue}
    return pd.Series(found, name="stress_test")


def _width(sample: Sample) -> int:
    """The dimensions that the columns span: a nominal factor has one less than its levels."""
    return sum(1 if c.levels is None or c.ordered else len(c.levels) - 1 for c in sample.columns)


def _shuffles(
    sample: Sample, data: Dissimilarities, metric: object, rng: np.random.Generator
) -> Iterator[Dissimilarities]:
    """Each given matrix with its values among other pairs, or each column's among other rows."""
    while True:
        if data.given is None:
            x = _shuffled_columns(_observed(sample), rng)
            yield Dissimilarities(Objects.of(sample, metric, x=x), None)
        else:
            given = np.array([_shuffled(matrix, rng) for matrix in data.given])
            yield Dissimilarities(replace(data.objects, given=given[0]), given)


def _observed(sample: Sample) -> Array:
    """The columns without any imputed values, which lie on a plane and so are easy to map."""
    return np.where(np.isnan(sample.design.read(sample.columns).T), np.nan, sample.x)


def _shuffled_columns(x: Array, rng: np.random.Generator) -> Array:
    """The gaps stay where they are."""
    drawn, shuffled = rng.permuted(x, axis=0).T, x.T.copy()
    shuffled[~np.isnan(shuffled)] = drawn[~np.isnan(drawn)]
    return shuffled.T


def _shuffled(square: Array, rng: np.random.Generator) -> Array:
    """The missing pairs stay where they are."""
    from scipy.spatial.distance import squareform

    pairs = condense(square)
    known = ~np.isnan(pairs)
    pairs[known] = rng.permutation(pairs[known])
    return np.asarray(squareform(pairs))
