"""Logistic regression for two groups, for counts of successes and failures, and for many groups."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

from formda.plugin import FormdaError, Method, Sample, check_number, group_position
from formda_logistic.estimation import Logit, estimate
from formda_logistic.results import LogisticResults
from formda_logistic.tallies import count_tallies

__all__ = ["METHOD", "LogisticResults", "fit"]


def fit(
    sample: Sample, *, reference: Any = None, penalty: float | Literal["cv", "firth"] | None = None
) -> Logit:
    """Logistic regression: binary, grouped binomial or multinomial.

    The log odds of each group against a reference group are linear in the predictors. For counts,
    write ``cbind(successes, failures)`` on the left. Separated groups are named in a note, and
    predicted from a ridge fit. With subjects or sampling weights the standard errors are robust.

    Parameters
    ----------
    reference : label, optional
        The group that the others are compared with; by default the first.
    penalty : float, "cv" or "firth", optional
        A ridge penalty: half this number times the sum of the squared standardized slopes is taken
        from the log-likelihood. "cv" chooses it by cross-validated log loss. It allows more columns
        than cases, and withholds standard errors and tests. "firth" is Firth's penalty, which
        removes most of the bias of a small sample and always gives finite estimates.

    References
    ----------
    Albert, A., & Anderson, J. A. (1984). On the existence of maximum likelihood estimates in
    logistic regression models. *Biometrika*, 71, 1–10.

    Firth, D. (1993). Bias reduction of maximum likelihood estimates. *Biometrika*, 80, 27–38.

    Heinze, G., & Schemper, M. (2002). A solution to the problem of separation in logistic
    regression. *Statistics in Medicine*, 21, 2409–2419.

    MacKay, D. J. C. (1992). The evidence framework applied to classification networks. *Neural
    Computation*, 4, 720–736.

    Mancl, L. A., & DeRouen, T. A. (2001). A covariance estimator for GEE with improved small-sample
    properties. *Biometrics*, 57, 126–134.

    Examples
    --------
    >>> import formda
    >>> tumours = formda.datasets.load("tumours")
    >>> fit = formda.logistic("diagnosis ~ radius + texture", tumours)
    >>> fit.odds_ratios[["radius", "texture"]].round(2).tolist()
    [2.88, 1.24]
    """
    if not sample.intercept:
        raise FormdaError(
            "logistic always has an intercept. Take '- 1' or '0 +' out of the formula."
        )
    if isinstance(penalty, str) and penalty not in {"cv", "firth"}:
        raise FormdaError(f"penalty must be None, a number, 'cv' or 'firth', not {penalty!r}.")
    if penalty is not None and not isinstance(penalty, str):
        penalty = check_number("penalty", penalty) or None
    _check_cases(sample, penalized=_is_ridge(penalty))
    model = estimate(sample, penalty)
    if sample.in_fold:  # predictions are the same for any reference, and a fold may lack it
        return model
    return replace(
        model,
        reference=0 if reference is None else group_position(reference, sample.groups, "reference"),
        tallies=count_tallies(sample, model.predict_proba) if sample.trials is not None else None,
    )


def _check_cases(sample: Sample, penalized: bool) -> None:
    n = sample.counts.sum()
    if n <= 1:
        raise FormdaError(f"The weights are worth only {n:g} cases.")
    # Dependent columns are gone by now, so count those that the formula asked for too.
    asked = sample.n_asked
    if not penalized and (len(sample.columns) + 1 >= sample.n_cases or asked > max(n, len(sample))):
        raise FormdaError(
            f"{asked:,} columns are too many for {len(sample):,} rows: any groups at all would be "
            "fitted perfectly. Set penalty='cv', or use fewer predictors."
        )


def _is_ridge(penalty: object) -> bool:
    return isinstance(penalty, str | Real) and penalty not in {0, "firth"}


def _variant(options: Mapping[str, Any]) -> Method | None:
    """A ridge penalty shares an effect among dependent columns, so it keeps them all."""
    return _PENALIZED if _is_ridge(options.get("penalty")) else None


METHOD = Method(
    "logistic",
    fit,
    title="Logistic regression",
    full_rank=True,
    weights=True,
    results=LogisticResults,
    variant=_variant,
)
_PENALIZED = replace(METHOD, full_rank=False)
