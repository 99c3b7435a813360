"""The fit of each discriminant method. Its keyword-only parameters are the user's options."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Literal

import numpy as np

from formda.checks import check_number, is_word
from formda.discriminants.incomplete_rows import with_expected_moments
from formda.discriminants.regularization import POOLINGS, SHRINKAGES, is_wide, tune_amounts
from formda.discriminants.robust import trimmed
from formda.discriminants.solver.covariances import varying_columns
from formda.discriminants.solver.discriminant import Discriminant, fit_discriminant
from formda.discriminants.solver.selection import F_ENTER, F_REMOVE, Limits, Selection, select
from formda.discriminants.solver.settings import Covariance, Rotation, Rule, Settings, Shrinkage
from formda.errors import quote_all
from formda.model.preprocessing import independent_columns
from formda.model.sample import Sample
from formda.model.splits import count_units
from formda.numerics.arrays import Array
from formda.report.formats import p_equals

# The least share of a predictor's variance within groups that the others should leave unexplained.
MIN_TOLERANCE = 0.001


def fit_lda(
    sample: Sample,
    *,
    covariance: Covariance = "pooled",
    shrinkage: Shrinkage = None,
    n_functions: int | None = None,
    rule: Rule = "bayes",
    robust: bool = False,
    rotate: Rotation = None,
) -> Discriminant:
    """Discriminant analysis, with canonical functions and tests.

    Parameters
    ----------
    covariance : {"pooled", "separate"}
        One covariance matrix for all groups (linear), or one each (quadratic).
    shrinkage : None, float, "cv" or "auto"
        How far, from 0 to 1, to shrink correlations toward 0: "cv" chooses by cross-validation, and
        "auto" is Ledoit and Wolf's amount. With it, predictors may outnumber rows, and those two
        then calibrate the posteriors.
    n_functions : int, optional
        Classify in the first canonical functions only.
    rule : str
        "bayes", "likelihood", "distance", "eigen-weighted", "small-sample", "size-cutoff" or
        "sd-cutoff". It changes ``predict``; ``predict_proba`` is always the posterior.
    robust : bool
        Set outliers aside, by the reweighted minimum covariance determinant.
    rotate : None or "varimax"
        Rotate the functions in use, so that each rests on few predictors. Coefficients, structure,
        centroids, scores and plots change; eigenvalues, tests and predictions do not.

    References
    ----------
    Fisher, R. A. (1936). The use of multiple measurements in taxonomic problems. *Annals of
    Eugenics*, 7, 179–188.

    Hubert, M., & Van Driessen, K. (2004). Fast and robust discriminant analysis. *Computational
    Statistics & Data Analysis*, 45, 301–320.

    Kaiser, H. F. (1958). The varimax criterion for analytic rotation in factor analysis.
    *Psychometrika*, 23, 187–200.

    Ledoit, O., & Wolf, M. (2004). A well-conditioned estimator for large-dimensional covariance
    matrices. *Journal of Multivariate Analysis*, 88, 365–411.

    Examples
    --------
    >>> import formda
    >>> homes = formda.datasets.load("homes")
    >>> fit = formda.discriminant("group ~ price + bedrooms + lot", homes)
    >>> fit.predict({"price": 320_000, "bedrooms": 2, "lot": 9_000}).tolist()
    ['Stone Brook']
    """
    return _fit(sample, Settings(covariance, shrinkage, n_functions, rule, robust, rotate))


def fit_qda(
    sample: Sample,
    *,
    covariance: Covariance = "separate",
    shrinkage: Shrinkage = None,
    n_functions: int | None = None,
    rule: Rule = "bayes",
    robust: bool = False,
    rotate: Rotation = None,
) -> Discriminant:
    """Quadratic discriminant analysis, in which each group has its own covariance matrix.

    Parameters
    ----------
    covariance, shrinkage, n_functions, rule, robust, rotate
        As for `discriminant`.

    References
    ----------
    Smith, C. A. B. (1947). Some examples of discrimination. *Annals of Eugenics*, 13, 272–282.
    """
    return _fit(sample, Settings(covariance, shrinkage, n_functions, rule, robust, rotate))


def fit_rda(
    sample: Sample,
    *,
    pooling: float | Literal["cv"] = "cv",
    shrinkage: float | Literal["cv"] = "cv",
) -> Discriminant:
    """Regularized discriminant analysis, between the linear and the quadratic.

    Parameters
    ----------
    pooling : float or "cv"
        The share of the pooled covariance in each group's: 1 is linear, 0 quadratic.
    shrinkage : float or "cv"
        How far to shrink correlations toward 0. "cv" chooses by the Brier score over five folds.

    References
    ----------
    Friedman, J. H. (1989). Regularized discriminant analysis. *Journal of the American Statistical
    Association*, 84, 165–175.
    """
    kept = np.arange(len(sample.columns))
    if len(kept) < sample.moments.df:  # with more, every column looks dependent
        kept = independent_columns(sample.moments, sample.names, sample.notes)
    poolings = POOLINGS if is_word(pooling, "cv") else [_amount("pooling", pooling)]
    shrinkage = "cv" if is_word(shrinkage, "cv") else _amount("shrinkage", shrinkage)
    settings = Settings("separate", shrinkage, pooling=poolings[0])
    return _fit(sample, settings, np.intersect1d(varying_columns(sample), kept), len(poolings) > 1)


def _fit(
    sample: Sample, settings: Settings, among: Array | None = None, tune_pooling: bool = False
) -> Discriminant:
    """Estimate the moments, settle the amounts of regularization, and solve."""
    settings.check_against(sample)
    set_aside, temperature = None, 1.0
    if settings.robust:
        sample, set_aside = trimmed(sample, settings.separate)
    elif sample.has_gaps and sample.estimate is None:
        sample = with_expected_moments(sample, settings.separate)
    open_options = {"pooling": tune_pooling, "shrinkage": settings.shrinkage == "cv"}
    if tuned := tuple(name for name, is_open in open_options.items() if is_open):
        tuning, temperature = tune_amounts(
            sample if among is None else sample.select(among),
            POOLINGS if tune_pooling else [settings.pooled_share],
            SHRINKAGES if isinstance(settings.shrinkage, str) else [settings.shrinkage or 0],
        )
        pooling, shrinkage = tuning.best
        settings = replace(settings, shrinkage=shrinkage, pooling=pooling * settings.separate)
    model = fit_discriminant(sample, settings, among)
    if model.pooled.shrinkage and not tuned and is_wide(len(model.used), sample.counts):
        temperature = _temperature(model, sample)
    if settings.rotate and not sample.in_fold and not model.is_rotated:
        sample.note("Nothing was rotated: that takes two or more functions.")
    if not (sample.in_fold or model.pooled.shrinkage):
        failing = np.flatnonzero(model.pooled.tolerances < MIN_TOLERANCE)
        if len(failing):
            sample.note(
                f"{quote_all(sample.names[j] for j in model.used[failing])} failed the tolerance "
                f"test ({MIN_TOLERANCE}): the other predictors all but determine such a column, "
                "so its coefficient means little. Leave one out."
            )
    return replace(model, tuned=tuned, set_aside=set_aside, temperature=temperature)


def _temperature(model: Discriminant, sample: Sample) -> float:
    """For Ledoit and Wolf's amount of shrinkage; a given amount keeps the textbook's posteriors."""
    if model.settings.shrinkage != "auto":
        sample.note(
            "With so many predictors the posteriors overstate certainty. They are calibrated when "
            "the amount of shrinkage is chosen from the data, and not when it is given."
        )
    if model.settings.shrinkage != "auto" or count_units(sample.frame) < 2:
        return 1.0
    amount = float(np.mean([whitener.shrinkage for whitener in model.own or [model.pooled]]))
    return tune_amounts(sample, [model.settings.pooled_share], [amount])[1]


def _amount(name: str, value: object) -> float:
    return check_number(f"{name}, unless 'cv',", value, 0, 1)


def fit_stepwise(
    sample: Sample,
    *,
    criterion: Literal["wilks", "mahalanobis", "rao", "min_f", "residual"] = "wilks",
    direction: Literal["both", "forward", "backward"] = "both",
    f_enter: float = F_ENTER,
    f_remove: float = F_REMOVE,
    p_enter: float | None = None,
    p_remove: float | None = None,
    keep: Sequence[str | Sequence[str]] = (),
    tolerance: float = MIN_TOLERANCE,
    max_steps: int | None = None,
    covariance: Covariance = "pooled",
    n_functions: int | None = None,
    rule: Rule = "bayes",
    rotate: Rotation = None,
) -> Discriminant:
    """Stepwise discriminant analysis: select terms, then analyse them.

    A factor enters and leaves whole. Validation repeats the selection.

    Parameters
    ----------
    criterion : {"wilks", "mahalanobis", "rao", "min_f", "residual"}
        Among the eligible terms, pick by least Wilks' lambda, largest least pairwise distance,
        largest Rao's V, largest least pairwise F, or least unexplained variance between pairs.
    direction : {"both", "forward", "backward"}
        Whether terms may enter, leave, or both.
    f_enter, f_remove : float
        The partial F that a term needs to enter, and under which it leaves.
    p_enter, p_remove : float, optional
        Limits on the partial F's p-value instead; p_remove defaults to twice p_enter.
    keep : list of str, or list of lists
        Terms forced in first. Lists enter as blocks, and each block's gain is tested.
    tolerance : float
        No entry may leave a term less than this share of its variance within groups.
    max_steps : int, optional
        Not counting forced terms; by default twice the number of terms.
    covariance, n_functions, rule, rotate
        As for `discriminant`, in the analysis of the selected terms.

    References
    ----------
    Jennrich, R. I. (1977). Stepwise discriminant analysis. In K. Enslein, A. Ralston, & H. S. Wilf
    (Eds.), *Statistical methods for digital computers* (Vol. 3). Wiley.

    Examples
    --------
    >>> import formda
    >>> formda.stepwise("species ~ .", formda.datasets.load("iris"), f_enter=10).selected
    ['petal_length', 'sepal_width', 'petal_width']
    """
    limits = Limits.of(
        criterion, direction, f_enter, f_remove, p_enter, p_remove, tolerance, max_steps
    )
    settings = Settings(covariance, None, n_functions, rule, rotate=rotate)
    if sample.has_gaps:
        sample = with_expected_moments(sample, settings.separate)
    search, columns = select(sample, limits, keep)
    if not len(columns) and not sample.in_fold:
        sample.note(_nothing_qualifies(search))
    model = _fit(sample, settings, columns)
    return replace(model, selection=search)


def _nothing_qualifies(search: Selection) -> str:
    moves, limits = search.entries(search.sweep(())), search.limits
    best = int(np.argmin(np.nan_to_num(moves.pvalues, nan=2)))
    cause = "No step was allowed" if limits.max_steps == 0 else "No term qualifies"
    return (
        f"{cause}, so the model predicts from the priors alone. The best candidate is "
        f"{search.names[best]!r}, with F = {moves.partial[0][best]:.2f} and "
        f"{p_equals(moves.pvalues[best])}; entry takes {'p ≤' if limits.by_p else 'F ≥'} "
        f"{limits.enter:g}."
    )


def check_without_rows(options: Mapping[str, Any]) -> None:
    """Refuse wrong options before data in chunks is read, since it can be read only once."""
    own = {f.name: options[f.name] for f in fields(Settings) if f.name in options}
    Settings(**own).check(has_rows=False)
    if "criterion" in options:
        Limits.of(**{name: options[name] for name in inspect.signature(Limits.of).parameters})
