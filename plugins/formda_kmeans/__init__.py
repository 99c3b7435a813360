"""k-means clustering."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Literal

import numpy as np

from formda.plugin import (
    Array,
    FormdaError,
    Method,
    Sample,
    Spec,
    blocks,
    check_choice,
    check_count,
    find_method,
    number_by_size,
    one_thread,
    train,
)
from formda_kmeans.lloyd import SHARE
from formda_kmeans.model import KMeans
from formda_kmeans.results import KMeansResults
from formda_kmeans.search import default_starts, improve, search

__all__ = ["METHOD", "KMeansResults", "fit"]

# Ward's tree costs n², so of more cases it is built on a seeded sample.
MAX_LEAVES = 10_000


def fit(
    sample: Sample,
    *,
    k: int | Iterable[int] | None = None,
    init: Literal["k-means++", "ward"] = "k-means++",
    n_init: int | None = None,
) -> KMeans:
    """k-means: the clusters with the least sum of squares about their means.

    A factor enters as an indicator for each level, such that a change of level is a distance of 1.

    Parameters
    ----------
    k : int or range, optional
        The number of clusters, or several to choose from by silhouette. By default the number of
        groups. With no left side it is up to 10, and 1 unless ``structure_test()`` shows clusters.
    init : {"k-means++", "ward"}
        Random starts, or a single one from the centres of Ward's k clusters.
    n_init : int, optional
        The number of k-means++ starts; the best is kept. By default 50, or 10 above 2,000 rows.

    References
    ----------
    Hartigan, J. A., & Wong, M. A. (1979). A k-means clustering algorithm. *Applied Statistics*, 28,
    100–108.

    Examples
    --------
    >>> import formda
    >>> fit = formda.kmeans("~ . - species", formda.datasets.load("iris"), k=3)
    >>> fit.centers.round(2)
             sepal_length  sepal_width  petal_length  petal_width
    cluster
    1                5.80         2.67          4.37         1.41
    2                5.01         3.43          1.46         0.25
    3                6.78         3.10          5.51         1.97
    """
    k = check_count("k", k)
    starts = (
        default_starts(len(sample)) if n_init is None else check_count("n_init", n_init, 1, 10_000)
    )
    from_ward = check_choice("init", init, ("k-means++", "ward")) == "ward"
    if from_ward and n_init not in (None, 1) and not sample.in_fold:
        raise FormdaError("init='ward' is a single start, so it cannot go with n_init.")
    w = sample.frequencies
    origin = w @ sample.x / w.sum()
    z, steps = np.ones((len(origin) + 1, len(w))), _steps(sample)
    x = np.subtract(sample.x, origin, out=z[:-1].T)
    x *= steps
    with one_thread() if len(w) <= SHARE else nullcontext():  # more cases are shared among threads
        if from_ward:
            (found, centers), starts = improve(z, w, _wards_clusters(sample, k), k), 1
        else:
            found, centers = search(z, w, k, starts, sample.seed)
    labels, order = number_by_size(found, w)
    if len(order) < k:
        raise FormdaError(f"k is {k:,}, but only {len(order):,} rows differ by more than rounding.")
    centers, within, total = centers[order], np.zeros(k), 0.0
    for block in blocks(*x.shape):
        gaps = x[block].T - centers.T.take(labels[block], axis=1)
        within += np.bincount(labels[block], w[block] * (gaps**2).sum(axis=0), k)
        total += (w[block] @ x[block] ** 2).sum()
    return KMeans(origin, steps, centers, labels, within, float(total), starts)


def _wards_clusters(sample: Sample, k: int) -> Array:
    """The labels that `hierarchical` gives the same cases."""
    if sample.weights is not None:
        raise FormdaError("Ward's tree cannot use weights. Leave out init, or repeat the rows.")
    standardized = bool((sample.scales != 1).any())
    ward = Spec.of(
        find_method("hierarchical"), k=k, standardize=standardized, sample_size=MAX_LEAVES
    )
    return np.asarray(train(ward, sample).parameters.labels)


def _steps(sample: Sample) -> Array:
    """What to multiply each column by. A change of level moves two indicators, by √½ each."""
    return np.where([c.is_indicator for c in sample.columns], sample.scales * 0.5**0.5, 1.0)


METHOD = Method(
    "kmeans",
    fit,
    title="k-means clustering",
    kind="clusterer",
    encoding="indicators",
    scaled=True,
    weights=True,
    results=KMeansResults,
)
