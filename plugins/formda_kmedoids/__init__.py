"""k-medoids clustering, by FasterPAM."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from formda.plugin import Array, Method, Objects, Sample, check_count, number_by_size, one_thread
from formda_kmedoids.fasterpam import faster_pam
from formda_kmedoids.model import KMedoids
from formda_kmedoids.results import KMedoidsResults
from formda_kmedoids.shortlists import needs_shortlist, search_shortlist

__all__ = ["METHOD", "KMedoidsResults", "fit"]


def fit(
    sample: Sample,
    *,
    k: int | Iterable[int] | None = None,
    metric: str | Callable[[Array, Array], float] = "auto",
    n_init: int = 10,
) -> KMedoids:
    """k-medoids: clusters around real cases, by any dissimilarity.

    Give a formula and data, or ``dissimilarities=``. Above 3,000 cases, only a shortlist of them
    is tried as medoids. Of more than ``sample_size=10000``, a seeded sample is clustered and the
    rest join their nearest medoid.

    Parameters
    ----------
    k : int or range, optional
        The number of clusters, or several to choose from by silhouette. By default the number of
        groups. With no left side it is up to 10, and 1 unless ``structure_test()`` shows clusters.
    metric : str or callable
        "auto" is "euclidean" for numbers and "gower" when there is a factor. Also "manhattan",
        "mahalanobis", "chebyshev", "cosine", "correlation" and others, or a function of two rows.
    n_init : int
        The number of random starts; the best is kept.

    References
    ----------
    Schubert, E., & Rousseeuw, P. J. (2021). Fast and eager k-medoids clustering. *Information
    Systems*, 101, 101804.

    Examples
    --------
    >>> import formda
    >>> fit = formda.kmedoids("~ . - species", formda.datasets.load("iris"), k=3)
    >>> fit.medoids
         sepal_length  sepal_width  petal_length  petal_width
    147           6.5          3.0           5.2          2.0
    7             5.0          3.4           1.5          0.2
    94            5.6          2.7           4.2          1.3
    """
    k, n_init = check_count("k", k), check_count("n_init", n_init, 1, 10_000)
    objects, rng = Objects.of(sample, metric), np.random.default_rng(sample.seed)
    objects.check_size(1)
    w, search = (
        sample.frequencies,
        search_shortlist if needs_shortlist(len(objects), k) else _search_all,
    )
    with one_thread():
        medoids, total = search(objects, sample.fuller_rows(k), w, k, n_init, rng)
    medoids = np.sort(medoids)
    nearest = objects.among(medoids, slice(None)).argmin(axis=0)
    nearest[medoids] = np.arange(k)  # even if two medoids are no distance apart
    labels, order = number_by_size(nearest, w)
    medoids = medoids[order]
    return KMedoids(objects.take(medoids), medoids, labels, total)


def _search_all(
    objects: Objects, candidates: Array, w: Array, k: int, n_init: int, rng: np.random.Generator
) -> tuple[Array, float]:
    """The best medoids of several starts, and their weighted total."""
    d = objects.among(candidates if len(candidates) < len(w) else slice(None), slice(None))
    runs: dict[frozenset[int], tuple[Array, float]] = {}
    for _ in range(n_init):
        medoids, total = faster_pam(d, w, k, rng, optima=runs)
        runs.setdefault(frozenset(medoids.tolist()), (medoids, total))
    medoids, total = min(runs.values(), key=lambda run: run[1])
    return candidates[medoids], total


METHOD = Method(
    "kmedoids",
    fit,
    title="k-medoids clustering",
    kind="clusterer",
    encoding="codes",
    scaled=True,
    weights=True,
    gaps=Objects.takes_gaps,
    dissimilarities=True,
    sample_size=10_000,
    results=KMedoidsResults,
)
