"""How well each cluster is found again in resamples of the cases."""

from dataclasses import replace
from functools import partial

import numpy as np

from formda.errors import FormdaError, Unavailable, attempt
from formda.model import splits
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.model.training import train
from formda.model.unsupervised import without_groups
from formda.numerics.arrays import Array
from formda.numerics.clusters import cross_table
from formda.validation.resampling import resample
from formda.validation.workers import jobs_for

# The share of the cases that a bootstrap sample holds. Repeats would pass for small clusters.
SHARE = 1 - np.exp(-1)


def best_jaccards(fitted: FittedModel, sample: Sample, n: int, seed: int) -> Array:
    """Each cluster's Jaccard index with its best match, (resamples, k); NaN if none of it is drawn.

    A resample that cannot be cut into k clusters is left out.
    """
    k, labels = fitted.parameters.k, fitted.parameters.labels
    spec, sample = fitted.settled.changing(k=k), without_groups(sample)

    def match(draw_seed: int) -> Array:
        drawn = splits.draw(sample.frame, SHARE, draw_seed) * sample.frame.case_weights
        rows = np.flatnonzero(drawn) if sample.weights is None else splits.by_weight(drawn)
        part, _ = sample.split(rows, np.arange(0))
        again = train(spec, replace(part, seed=draw_seed)).parameters.labels
        shared = cross_table(labels[np.asarray(rows)], again, (k, k), part.weights)
        sizes = shared.sum(axis=1, keepdims=True)
        either = np.where(sizes > 0, sizes + shared.sum(axis=0) - shared, np.nan)
        return np.asarray((shared / either).max(axis=1))

    seeds = np.random.default_rng(seed).integers(2**31, size=n).tolist()
    calls = [partial(match, draw_seed) for draw_seed in seeds]
    tried = list(resample(attempt, calls, "Resamples", n_jobs=jobs_for([spec], sample)))
    failed = [each for each in tried if isinstance(each, Unavailable)]
    if 2 * len(failed) > n:
        raise FormdaError(f"Most resamples cannot be clustered: {failed[0].reason}")
    return np.array([each for each in tried if not isinstance(each, Unavailable)])
