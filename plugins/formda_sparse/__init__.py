"""Sparse discriminant analysis: rank the predictors, and keep the best."""

from __future__ import annotations

from typing import Literal

import numpy as np

from formda.plugin import (
    Array,
    FormdaError,
    Method,
    Sample,
    check_count,
    check_number,
    is_word,
    quote_all,
)
from formda_sparse.model import SparseDiscriminant, Unchanged, choose_size, sizes_up_to
from formda_sparse.ranking import Cases, Ranking
from formda_sparse.results import SparseResults

__all__ = ["METHOD", "SparseResults", "fit"]


def fit(
    sample: Sample,
    *,
    n_selected: int | Literal["cv"] = "cv",
    shrinkage: float | Literal["auto"] = "auto",
) -> SparseDiscriminant:
    """Sparse discriminant analysis: shrunk LDA on the best few of many predictors.

    Columns are ranked by correlation-adjusted t (CAT) scores. Validation repeats the ranking and
    the choice of how many to keep, and new rows need only the columns that were selected.

    Parameters
    ----------
    n_selected : int or "cv"
        How many columns to keep. "cv" takes the least log loss in five folds, of up to 1,000.
    shrinkage : float or "auto"
        How far, from 0 to 1, to shrink correlations toward 0, in the ranking and in the analysis.
        "auto" is Ledoit and Wolf's amount for each; 1 ranks by plain t scores. No less than 1e-6
        is used.

    References
    ----------
    Ahdesmäki, M., & Strimmer, K. (2010). Feature selection in omics prediction problems using cat
    scores and false nondiscovery rate control. *Annals of Applied Statistics*, 4, 503–519.

    Examples
    --------
    >>> import formda
    >>> formda.sparse("species ~ .", formda.datasets.load("iris"), n_selected=2).selected
    ['petal_length', 'petal_width']
    """
    amount = None
    if not is_word(shrinkage, "auto"):
        amount = check_number("shrinkage, unless 'auto',", shrinkage, 0, 1)
    size = (
        None if is_word(n_selected, "cv") else check_count("n_selected, unless 'cv',", n_selected)
    )
    cases = Cases(sample.x, sample.y, sample.frequencies)
    _check_cases(sample, cases.varying)
    ranking = Ranking.of(cases, amount)
    p = len(ranking.columns)
    if size and size > p and not sample.in_fold:
        raise FormdaError(f"n_selected is {size:,}, but there are only {p:,} columns to rank.")

    tuning, temperature = choose_size(sample, [min(size, p)] if size else sizes_up_to(p), amount)
    used = np.sort(ranking.columns[: tuning.best])
    return SparseDiscriminant.fit(
        sample.select(used),
        Unchanged(),
        shrinkage=cases.select(used).pooled(amount)[1].shrinkage,
        temperature=temperature,
        chosen={"n_selected": tuning.best},
        used=used,
        ranking=ranking,
        tuning=tuning,
    )


def _check_cases(sample: Sample, varying: Array) -> None:
    if (n := sample.counts.sum()) <= len(sample.groups):
        raise FormdaError(
            f"{n:g} cases in {len(sample.groups)} groups leave nothing to estimate a variance from."
        )
    if sample.units is not None and not np.ptp(sample.units):
        raise FormdaError(
            "sparse calibrates on subjects that are held out, so it needs two or more."
        )
    # In a fold a rare value may happen to mark one group, which must not sink the validation.
    if len(varying) < (1 if sample.in_fold else len(sample.columns)):
        names = quote_all(np.delete(sample.names, varying).tolist())
        raise FormdaError(
            f"{names} is constant within each group, so it separates them perfectly and may be a "
            "copy of the label. Take it out of the formula."
        )


METHOD = Method(
    "sparse",
    fit,
    title="Sparse discriminant analysis",
    weights=True,
    priors=True,
    results=SparseResults,
)
