"""The table that says whether a test or an interval holds for a fit, and if not, why."""

from collections.abc import Collection
from typing import Literal

from formda.errors import Unavailable
from formda.model.fitted_model import FittedModel

# What a fit, or a set of predictions, may have that the textbook's tests do not allow for.
Condition = Literal[
    "repeated",
    "incomplete",
    "imputed",
    "trimmed",
    "selected",
    "screened",
    "shrunk",
    "blended",
    "penalized",
    "tuned",
    "training",
]
Claim = Literal[
    "pvalue", "moments", "manova", "difference", "region", "bootstrap", "likelihood", "chance"
]

_REPEATED = "A subject's rows are not independent, so the usual p-values are withheld."
_SHRUNK = "Shrinkage invalidates Wilks' tests and the like; use permutation_test()."
_SHRUNK_REGIONS = "The formula for regions does not hold once covariances are shrunk."
_ALTERED: dict[Condition, str] = {
    "incomplete": "Tests and intervals that take the rows for complete are withheld.",
    "imputed": "Imputed values would pass for observed ones, so tests and intervals are withheld.",
    "trimmed": "The cases were chosen to fit their groups, so tests and intervals are withheld.",
}

OBJECTIONS: dict[Claim, dict[Condition, str]] = {
    # Any p-value that takes the rows for independent.
    "pvalue": {"repeated": _REPEATED},
    # A p-value that also takes the fit's means and covariances for those of a plain sample.
    "moments": {"repeated": _REPEATED, **_ALTERED},
    # The statistics that invert the pooled covariance.
    "manova": {"shrunk": _SHRUNK},
    # That the groups differ in the predictors that the fit uses.
    "difference": {
        "repeated": _REPEATED,
        "selected": "The same cases chose the terms, so the terms' p-values are withheld.",
        **_ALTERED,
    },
    "region": {
        "shrunk": _SHRUNK_REGIONS,
        "blended": _SHRUNK_REGIONS,
        "screened": "The formula for regions does not hold for terms picked from so many.",
        "imputed": "The formula for regions does not hold for imputed rows.",
        "repeated": "The formula for regions does not hold for repeated measures.",
    },
    "bootstrap": {
        "shrunk": "Intervals need functions that are not shrunk, which biases them.",
        "selected": "The same cases chose the terms, so intervals for them would be too narrow.",
        "tuned": "The same cases chose the options. Give them as values to have a bootstrap.",
        **_ALTERED,
    },
    "likelihood": {
        "penalized": "The penalty shrinks the slopes toward 0, so standard errors, tests and the "
        "AIC are withheld.",
        "imputed": "Imputation passes guesses off as observations, so standard errors, tests and "
        "the AIC are withheld.",
    },
    # The interval of a measure, and the test against chance.
    "chance": {
        "training": "Cases that shaped the rule flatter it, so they get no interval or test.",
        "repeated": "The subjects of these rows are not known, so there is no interval or test.",
    },
}


def conditions_of(fitted: FittedModel) -> frozenset[Condition]:
    """Those of the data, and those that the method's parameters declare."""
    own: frozenset[Condition] = frozenset(getattr(fitted.parameters, "conditions", ()))
    if fitted.tuned:  # the candidates may have differed in the columns that they read
        selects = len(fitted.encoder.columns) < len(fitted.blueprint.columns)
        own |= {"tuned", "selected"} if selects else {"tuned"}
    if fitted.case_counts.n_incomplete:
        own |= {"imputed" if fitted.blueprint.imputes else "incomplete"}
    return own | {"repeated"} if fitted.case_counts.n_subjects else own


def objection(claim: Claim, conditions: Collection[Condition]) -> Unavailable | None:
    """Why a claim does not hold under these conditions, or None if it does."""
    reasons = (reason for name, reason in OBJECTIONS[claim].items() if name in conditions)
    return next(map(Unavailable, reasons), None)
