"""Nearest neighbours, with every tie counted and k chosen by leave-one-out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from formda.plugin import (
    Array,
    FormdaError,
    Method,
    Sample,
    check_count,
    check_number,
    is_word,
    show,
)
from formda_knn.model import Neighbors
from formda_knn.results import NeighborsResults
from formda_knn.tuning import choose_k
from formda_knn.voters import Voters

__all__ = ["METHOD", "NeighborsResults", "fit"]


def fit(
    sample: Sample,
    *,
    k: int | Literal["cv"] = "cv",
    metric: str | Callable[[Array, Array], float] = "auto",
    smoothing: float | Literal["auto"] = "auto",
) -> Neighbors:
    """Nearest neighbours: the k training cases most like a row vote on its group.

    Cases that tie with the last neighbour all vote, and a tied vote goes to the group whose
    voters are nearer, so neither the order of the rows nor the names of the groups matter.

    Parameters
    ----------
    k : int or "cv"
        The number of neighbours. "cv" takes the least Brier score in leave-one-out and, unless
        `smoothing` is given, flattens the posteriors if they were too sure there.
    metric : str or callable
        "auto" is "euclidean" for numbers and "gower" when there is a factor. Others are
        "manhattan", "chebyshev", "mahalanobis", "cosine", "correlation", "canberra", "braycurtis",
        "hamming", "jaccard", or a function of two rows.
    smoothing : float or "auto"
        Votes added to every count and shared by the priors, so that no posterior is 0. "auto" is
        none when k is given, and else the amount, up to one vote, of least log loss.

    References
    ----------
    Cover, T., & Hart, P. (1967). Nearest neighbor pattern classification. *IEEE Transactions on
    Information Theory*, 13, 21–27.

    Examples
    --------
    >>> import formda
    >>> iris = formda.datasets.load("iris")
    >>> formda.knn("species ~ .", iris, k=5).predict_proba(iris.loc[[70]])
    species  setosa  versicolor  virginica
    70          0.0         0.4        0.6
    """
    amount = (
        None if is_word(smoothing, "auto") else check_number("smoothing, unless 'auto',", smoothing)
    )
    size = 1 if is_word(k, "cv") else check_count("k, unless 'cv',", k)
    if size > (n := sample.counts.sum()) + 1e-9:
        raise FormdaError(f"k is {size:,}, but there are only {show(n, 'count')} cases.")
    rule = sample.priors, sample.class_weights, sample.costs
    model = Neighbors(Voters.of(sample, metric), size, amount or 0.0, *rule)
    return choose_k(model, sample, amount) if k == "cv" else model


METHOD = Method(
    "knn",
    fit,
    title="Nearest neighbours",
    encoding="codes",
    scaled=True,
    weights=True,
    priors=True,
    results=NeighborsResults,
)
