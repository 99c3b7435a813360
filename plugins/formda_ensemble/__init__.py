"""Several classifiers combined, by averaging or stacking their posteriors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from formda.plugin import FormdaError, Method, Sample, check_choice, read_methods
from formda_ensemble.model import Ensemble, train_members
from formda_ensemble.results import EnsembleResults
from formda_ensemble.stacking import OutOfFold

__all__ = ["METHOD", "EnsembleResults", "fit"]

# They err in different ways, and each takes collinear columns, tiny groups and p > n.
DEFAULT_METHODS = (("lda", {"shrinkage": "auto"}), "cart", "knn", "mlp")


def fit(
    sample: Sample,
    *,
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    combine: Literal["average", "stack"] = "average",
) -> Ensemble:
    """An ensemble: the weighted mean of several classifiers' posteriors.

    Parameters
    ----------
    methods : list or mapping, optional
        As for `compare`. By default lda with shrinkage="auto", cart, knn and mlp. All get the
        same cases, priors and costs.
    combine : {"average", "stack"}
        Equal weights, or the weights of least log loss over five folds, none negative and
        summing to 1.

    References
    ----------
    Wolpert, D. H. (1992). Stacked generalization. *Neural Networks*, 5, 241–259.

    Examples
    --------
    >>> import formda
    >>> iris = formda.datasets.load("iris")
    >>> fit = formda.ensemble("species ~ .", iris, methods=["lda", ("knn", {"k": 5})])
    >>> fit.member_weights.to_dict()
    {'lda': 0.5, 'knn': 0.5}
    """
    check_choice("combine", combine, ("average", "stack"))
    specs = read_methods(DEFAULT_METHODS if methods is None else methods, "an ensemble")
    if len(specs) < 2:
        raise FormdaError("An ensemble needs at least two methods, as in ['lda', 'knn'].")
    if ruled := [spec for spec in specs.values() if spec.options.get("rule", "bayes") != "bayes"]:
        raise FormdaError(f"An ensemble combines posteriors, so {ruled[0]} cannot have a rule.")
    members = train_members(specs, sample)
    terms = {column.term for member in members.values() for column in member.encoder.columns}
    used = np.flatnonzero([column.term in terms for column in sample.columns])
    if combine == "average":
        return Ensemble(members, np.full(len(members), 1 / len(members)), used)
    out_of_fold = OutOfFold.of(members, sample)
    weights = out_of_fold.best_weights()
    return Ensemble(members, weights, used, out_of_fold.scores(weights))


METHOD = Method(
    "ensemble",
    fit,
    title="Ensemble",
    encoding="design",
    weights=True,
    priors=True,
    results=EnsembleResults,
)
