"""Classification and regression trees (Breiman, Friedman, Olshen and Stone)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from formda.plugin import (
    FormdaError,
    Method,
    Sample,
    check_choice,
    check_count,
    check_number,
    is_word,
)
from formda_cart.growing import Limits
from formda_cart.model import Cart, build
from formda_cart.results import ClassificationTreeResults, RegressionTreeResults

__all__ = ["METHOD", "ClassificationTreeResults", "RegressionTreeResults", "fit"]


def fit(
    sample: Sample,
    *,
    cp: float | Literal["cv"] = "cv",
    min_split: int = 20,
    min_leaf: int = 7,
    max_depth: int = 30,
    task: Literal["classification", "regression"] = "classification",
) -> Cart:
    """Grow a classification or regression tree, and prune it by cost-complexity.

    Numbers and ordered factors are split at a cut, other factors on subsets of their levels.
    Priors, costs and weights count in growing and in pruning. Under ``missing="keep"``, surrogate
    splits decide for a row that lacks a value.

    Parameters
    ----------
    cp : "cv" or float
        The price of a split, as a share of the root's error: a branch stays only if it saves more
        than this for each of its splits. ``"cv"`` takes the tree of least error in ten
        folds, or in five above 2,000 cases. For groups it flattens posteriors that were too sure in
        the folds, and takes the root if they were hardly better there than the priors.
    min_split : int
        The fewest cases in a node that may split.
    min_leaf : int
        The fewest cases in a leaf.
    max_depth : int
        The most splits between the root and a leaf.
    task : {"classification", "regression"}
        Whether the left side is a group or a number.

    References
    ----------
    Breiman, L., Friedman, J. H., Olshen, R. A., & Stone, C. J. (1984). *Classification and
    regression trees*. Wadsworth.

    Examples
    --------
    >>> import formda
    >>> tree = formda.cart("species ~ .", formda.datasets.load("iris"))
    >>> print(tree.rules())
    if petal_length < 2.45 then setosa (n = 50)
    if petal_length >= 2.45 and petal_width < 1.75 then versicolor (n = 54)
    if petal_length >= 2.45 and petal_width >= 1.75 then virginica (n = 46)
    """
    check_choice("task", task, ("classification", "regression"))
    tune = isinstance(cp, str)
    if tune and cp != "cv":
        raise FormdaError(f"cp must be 'cv' or a number from 0 to 1, not {cp!r}.")
    limits = Limits(
        0 if tune else check_number("cp", cp, 0, 1),
        check_count("min_split", min_split),
        check_count("min_leaf", min_leaf),
        check_count("max_depth", max_depth),
    )
    return build(sample, limits, tune)


_REGRESSION = Method(
    "cart",
    fit,
    title="Regression tree",
    kind="regressor",
    encoding="codes",
    weights=True,
    gaps=True,
    results=RegressionTreeResults,
)


def _variant(options: Mapping[str, Any]) -> Method | None:
    return _REGRESSION if is_word(options.get("task"), "regression") else None


METHOD = replace(
    _REGRESSION,
    title="Classification tree",
    kind="classifier",
    priors=True,
    results=ClassificationTreeResults,
    variant=_variant,
)
