"""The calls that run a discriminant analysis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from formda.discriminants.methods import LDA, STEPWISE, Shrinkage
from formda.discriminants.model.selection import F_ENTER, F_REMOVE
from formda.discriminants.results.analysis import DiscriminantResults
from formda.discriminants.results.stepwise import StepwiseResults
from formda.options import checked
from formda.results.building import fit_formula


@checked
def discriminant(
    formula: str,
    data: Any,
    *,
    covariance: str = "pooled",
    shrinkage: Shrinkage = None,
    n_functions: int | None = None,
    rule: str = "bayes",
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: str = "drop",
    subject: Any = None,
    seed: int = 0,
) -> DiscriminantResults:
    """Linear or quadratic discriminant analysis, with canonical functions and tests.

    Parameters
    ----------
    formula : str
        Such as ``"group ~ price + bedrooms + lot"`` or ``"group ~ . - id"``.
    data : DataFrame
        A pandas or Polars frame, an Arrow table or a dict of columns; for data larger than memory,
        an iterator of frames or a Dask DataFrame.
    covariance : {"pooled", "separate"}
        One covariance matrix for all groups (linear), or one each (quadratic).
    shrinkage : None, float or "auto"
        How far, from 0 to 1, to shrink correlations toward 0; "auto" is Ledoit and Wolf's amount.
        With it, predictors may outnumber rows.
    n_functions : int, optional
        Classify in the first canonical functions only.
    rule : str
        "bayes", "likelihood", "distance", "eigen-weighted", "small-sample", "size-cutoff" or
        "sd-cutoff". It changes ``predict``; ``predict_proba`` is always the posterior.
    priors : "proportional", "equal", mapping or list, optional
        By group label, or in the order of the groups. Proportional by default.
    costs : mapping or DataFrame, optional
        ``{(true, assigned): cost}``, or true groups as rows. An unlisted error costs 1.
    weights : str or array, optional
        Frequency weights.
    missing : {"drop", "raise"}
        What to do with incomplete rows.
    subject : str, optional
        The column that marks repeated measures. Resampling keeps a subject's rows together.
    seed : int
        For folds and resamples.

    Returns
    -------
    DiscriminantResults

    Examples
    --------
    >>> import formda
    >>> homes = formda.datasets.load("homes")
    >>> fit = formda.discriminant("group ~ price + bedrooms + lot", homes)
    >>> fit.predict({"price": 320_000, "bedrooms": 2, "lot": 9_000}).tolist()
    ['Stone Brook']
    """
    results: DiscriminantResults = fit_formula(LDA, formula, data, _options(locals()))
    return results


@checked
def stepwise(
    formula: str,
    data: Any,
    *,
    criterion: str = "wilks",
    direction: str = "both",
    f_enter: float = F_ENTER,
    f_remove: float = F_REMOVE,
    p_enter: float | None = None,
    p_remove: float | None = None,
    keep: Sequence[Any] = (),
    tolerance: float = 0.001,
    max_steps: int | None = None,
    covariance: str = "pooled",
    n_functions: int | None = None,
    rule: str = "bayes",
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: str = "drop",
    subject: Any = None,
    seed: int = 0,
) -> StepwiseResults:
    """Select terms step by step, then analyse them. Validation repeats the selection.

    Parameters
    ----------
    formula, data
        As for `discriminant`. A factor enters and leaves whole.
    criterion : {"wilks", "mahalanobis", "rao", "min_f", "residual"}
        Among the eligible terms, pick by least Wilks' lambda, largest least pairwise distance,
        largest Rao's V, largest least pairwise F, or least unexplained variance between pairs.
    direction : {"both", "forward", "backward"}
    f_enter, f_remove : float
        The partial F that a term needs to enter, and under which it leaves.
    p_enter, p_remove : float, optional
        Limits on the partial F's p-value instead; `p_remove` defaults to twice `p_enter`.
    keep : list of str, or list of lists
        Terms forced in first. Lists enter as blocks, and each block's gain is tested.
    tolerance : float
        No entry may leave a term less than this share of its variance within groups.
    max_steps : int, optional
        Not counting forced terms; by default twice the number of terms.
    covariance, n_functions, rule, priors, costs, weights, missing, subject, seed
        As for `discriminant`.

    Returns
    -------
    StepwiseResults

    Examples
    --------
    >>> import formda
    >>> formda.stepwise("species ~ .", formda.datasets.load("iris"), f_enter=10).selected
    ['petal_length', 'sepal_width', 'petal_width']
    """
    results: StepwiseResults = fit_formula(STEPWISE, formula, data, _options(locals()))
    return results


def _options(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in {"formula", "data"}}
