"""Agglomerative hierarchical clustering."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from formda.plugin import (
    Array,
    FormdaError,
    Method,
    Objects,
    Sample,
    check_choice,
    check_count,
    classical_scaling,
    is_word,
)
from formda_hierarchical.model import CENTRAL, LINKAGES, Hierarchy, Linkage
from formda_hierarchical.results import HierarchicalResults
from formda_hierarchical.ties import evenly_spaced, merge
from formda_hierarchical.tree import Tree
from formda_hierarchical.ward import wards_tree

__all__ = ["METHOD", "HierarchicalResults", "fit"]

# Given dissimilarities are tested for being Euclidean on at most this many objects,
MAX_TESTED = 200
# and rounding them may account for negative eigenvalues up to this share of the largest.
ROUNDING = 0.01
# Time grows with n², and at this size the tree and its summary take minutes.
MAX_WARD_CASES = 200_000


def fit(
    sample: Sample,
    *,
    k: int | Iterable[int] | None = None,
    linkage: Linkage = "ward",
    metric: str | Callable[[Array, Array], float] = "auto",
) -> Hierarchy:
    """Hierarchical clustering: merge the two nearest clusters until one is left, then cut.

    Give a formula and data, or ``dissimilarities=``. Ward's linkage from a formula takes up to
    200,000 cases, and any other tree 23,170; ``sample_size`` builds it on so many of them.

    Parameters
    ----------
    k : int or range, optional
        The number of clusters, or several to choose from by silhouette. By default the number of
        groups. With no left side it is up to 10, and 1 unless ``structure_test()`` shows clusters.
    linkage : {"ward", "single", "complete", "average", "weighted", "centroid", "median"}
        "ward" is R's ward.D2, and "weighted" its mcquitty.
    metric : str or callable
        As for `kmedoids`: "auto" is "euclidean" for numbers and "gower" when there is a factor.
        Ward's, centroid and median linkage need Euclidean distances, so for them "auto" is always
        "euclidean", where a change of level counts as a distance of 1.

    References
    ----------
    Ward, J. H. (1963). Hierarchical grouping to optimize an objective function. *Journal of the
    American Statistical Association*, 58, 236–244.

    Examples
    --------
    >>> import formda
    >>> cities = formda.datasets.load("cities")
    >>> fit = formda.hierarchical(dissimilarities=cities, linkage="average", k=4)
    >>> fit.labels[["Athens", "Rome", "Paris"]].tolist()
    [4, 4, 1]
    """
    k, central = check_count("k", k), check_choice("linkage", linkage, LINKAGES) in CENTRAL
    if central and sample.given is None and is_word(metric, "auto"):
        metric = "euclidean"
    objects = Objects.of(sample, metric, x=evenly_spaced(sample) if sample.given is None else None)
    if central:
        _check_euclidean(objects, linkage, sample)
    return Hierarchy(Tree(_merges(objects, linkage)), linkage, objects, k)


def _merges(objects: Objects, linkage: Linkage) -> Array:
    """Ward's linkage of points needs only the clusters' centers; all else needs every pair."""
    if linkage != "ward" or objects.metric is None:
        objects.check_size(1)  # SciPy works on a copy of the triangle
        return merge(objects, linkage)
    if len(objects) > MAX_WARD_CASES:
        raise FormdaError(
            f"Ward's tree of {len(objects):,} cases would take too long; the limit is "
            f"{MAX_WARD_CASES:,}. Pass sample_size=20000 to fit on a sample, or use kmeans."
        )
    return wards_tree(objects.points)


def _check_euclidean(objects: Objects, linkage: str, sample: Sample) -> None:
    """Refuse another metric. Given dissimilarities name none, so they are tested and noted."""
    needs, advice = f"linkage={linkage!r} needs Euclidean distances", "'average' takes any"
    if objects.metric is None:
        some = np.arange(0, len(objects), 1 + (len(objects) - 1) // MAX_TESTED)
        values = classical_scaling(objects.among(some, some), len(some))[1]
        if -values[-1] > ROUNDING * values[0]:
            sample.note(
                f"These dissimilarities are not Euclidean (an eigenvalue is "
                f"{values[-1] / values[0]:.0%} of the largest), and {needs}; {advice}."
            )
    elif not objects.is_euclidean:
        raise FormdaError(f"{needs}, which metric={objects.name!r} does not give; {advice}.")


def _takes_gaps(options: Mapping[str, Any], sample: Sample) -> bool:
    return options["linkage"] not in CENTRAL and Objects.takes_gaps(options, sample)


METHOD = Method(
    "hierarchical",
    fit,
    title="Hierarchical clustering",
    kind="clusterer",
    encoding="codes",
    scaled=True,
    gaps=_takes_gaps,
    dissimilarities=True,
    results=HierarchicalResults,
)
