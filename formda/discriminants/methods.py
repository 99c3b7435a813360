"""Discriminant analysis under the same contract as any plugin."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from formda.discriminants import tuning
from formda.discriminants.model.covariances import varying_columns
from formda.discriminants.model.discriminant import Discriminant, fit_discriminant
from formda.discriminants.model.selection import F_ENTER, F_REMOVE, Limits, select
from formda.discriminants.model.settings import Settings
from formda.discriminants.results.analysis import DiscriminantResults
from formda.discriminants.results.stepwise import StepwiseResults, nothing_qualifies
from formda.errors import FormdaError
from formda.fitting.encoding import independent_columns
from formda.fitting.evidence import Evidence
from formda.fitting.method import Method
from formda.fitting.sample import Sample
from formda.options import check_number

Shrinkage = float | Literal["auto"] | None


def fit_lda(
    sample: Sample | Evidence,
    *,
    covariance: str = "pooled",
    shrinkage: Shrinkage = None,
    n_functions: int | None = None,
    rule: str = "bayes",
) -> Discriminant:
    """Linear discriminant analysis: the groups share one covariance matrix.

    Parameters
    ----------
    covariance : {"pooled", "separate"}
        One covariance matrix for all groups, or one each.
    shrinkage : None, float or "auto"
        How far to shrink correlations toward 0; "auto" is Ledoit and Wolf's amount.
    n_functions : int, optional
        Classify in the first canonical functions only.
    rule : str
        "bayes", "likelihood", "distance", "eigen-weighted", "small-sample", "size-cutoff" or
        "sd-cutoff".
    """
    return fit_discriminant(Evidence.of(sample), Settings(covariance, shrinkage, n_functions, rule))


fit_qda = partial(fit_lda, covariance="separate")
fit_qda.__doc__ = (
    "Quadratic discriminant analysis: each group has its own covariance matrix.\n"
    + ((fit_lda.__doc__ or "").partition("\n")[2])
)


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
    """
    if len(sample.columns) < sample.moments.df:  # with more, every column looks dependent
        kept = independent_columns(sample.moments, sample.names, sample.notes)
    else:
        kept = np.arange(len(sample.columns))
    grids = [
        grid if value == "cv" else [check_number(f"{name}, unless 'cv',", value, 0, 1)]
        for name, value, grid in (
            ("pooling", pooling, tuning.POOLINGS),
            ("shrinkage", shrinkage, tuning.SHRINKAGES),
        )
    ]
    a = b = 0
    if "cv" in (pooling, shrinkage):
        losses = tuning.brier_scores(replace(sample, encoder=sample.encoder.select(kept)), *grids)
        if np.isinf(losses).all():
            raise FormdaError(
                "Every covariance tried is singular. Allow more pooling or shrinkage."
            )
        a, b = divmod(int(losses.argmin()), len(grids[1]))
    evidence = Evidence.of(sample)
    model = fit_discriminant(
        evidence,
        Settings("separate", grids[1][b], pooling=grids[0][a]),
        np.intersect1d(varying_columns(evidence), kept),
    )
    return replace(model, tuned="cv" in (pooling, shrinkage))


def fit_stepwise(
    sample: Sample | Evidence,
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
) -> Discriminant:
    """Stepwise discriminant analysis: select terms, then analyse them.

    Parameters
    ----------
    criterion : {"wilks", "mahalanobis", "rao", "min_f", "residual"}
        What picks among the eligible terms.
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
    covariance, n_functions, rule
        As for lda, in the analysis of the selected terms.
    """
    evidence, settings = Evidence.of(sample), Settings(covariance, None, n_functions, rule)
    limits = Limits.of(
        criterion, direction, f_enter, f_remove, p_enter, p_remove, tolerance, max_steps
    )
    search, columns = select(evidence, limits, keep)
    if not len(columns):
        evidence.notes.append(nothing_qualifies(search))
    return replace(fit_discriminant(evidence, settings, columns), selection=search)


def _check_without_rows(options: Mapping[str, Any]) -> None:
    names = ("covariance", "shrinkage", "n_functions", "rule")
    Settings(**{name: options[name] for name in names if name in options}).check(has_rows=False)
    if "criterion" in options:
        Limits.of(
            **{name: value for name, value in options.items() if name not in (*names, "keep")}
        )


_method = partial(
    Method, weights=True, priors=True, chunks=_check_without_rows, results=DiscriminantResults
)

LDA = _method("lda", fit_lda, title="Linear discriminant analysis")
QDA = _method("qda", fit_qda, title="Quadratic discriminant analysis")
RDA = _method("rda", fit_rda, title="Regularized discriminant analysis", chunks=None)
STEPWISE = _method(
    "stepwise", fit_stepwise, title="Stepwise discriminant analysis", results=StepwiseResults
)
