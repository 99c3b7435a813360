"""Several classifiers combined, by averaging or stacking their posteriors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from formda.plugin import Method, Sample, check_choice
from formda_ensemble.members import Choice, read_members
from formda_ensemble.model import Ensemble
from formda_ensemble.results import EnsembleResults
from formda_ensemble.stacking import OutOfFold

__all__ = ["METHOD", "EnsembleResults", "fit"]

# They err in different ways, and each takes collinear columns, tiny groups and p > n.
DEFAULT_METHODS: tuple[Choice, ...] = (("lda", {"shrinkage": "auto"}), "cart", "knn", "mlp")


def fit(
    sample: Sample,
    *,
    methods: Sequence[Choice] | Mapping[str, Choice] | None = None,
    combine: Literal["average", "stack"] = "average",
) -> Ensemble:
    """An ensemble: the weighted mean of several classifiers' posteriors.

    Parameters
    ----------
    methods : list or mapping, optional
        Names, or (name, options) pairs, or a mapping from labels to either. By default lda with
        shrinkage="auto", cart, knn and mlp. All get the same cases, priors and costs.
    combine : {"average", "stack"}
        Equal weights, or the weights of least log loss over five folds, none negative and
        summing to 1.

    Examples
    --------
    >>> import formda
    >>> iris = formda.datasets.load("iris")
    >>> fit = formda.ensemble("species ~ .", iris, methods=["lda", ("knn", {"k": 5})])
    >>> fit.member_weights.to_dict()
    {'lda': 0.5, 'knn': 0.5}
    """
    check_choice("combine", combine, ("average", "stack"))
    members = tuple(read_members(DEFAULT_METHODS if methods is None else methods))
    trained = tuple(member.train(sample) for member in members)
    if combine == "average":
        return Ensemble(members, trained, np.full(len(members), 1 / len(members)))
    out_of_fold = OutOfFold.of(members, sample)
    weights = out_of_fold.best_weights()
    return Ensemble(members, trained, weights, out_of_fold.scores(weights))


METHOD = Method(
    "ensemble",
    fit,
    title="Ensemble",
    encoding="design",
    weights=True,
    priors=True,
    results=EnsembleResults,
)
