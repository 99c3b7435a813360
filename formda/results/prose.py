"""Sentences that the description of any classifier needs."""

import numpy as np

from formda.model.decision_rule import DecisionRule
from formda.model.fitted_model import FittedModel
from formda.report.formats import p_equals, show
from formda.report.wording import ALPHA, bounded, in_words, series
from formda.validation.assessment import Assessment

MAX_LISTED = 8


def cases_phrase(fitted: FittedModel) -> str:
    """The cases, groups and predictors, to follow "classify"; then what was left out."""
    terms, groups = fitted.blueprint.formula.term_names, fitted.response.groups
    sizes = [f"{g}, n = {show(n, 'count')}" for g, n in zip(groups, fitted.sizes, strict=True)]
    listed = f" ({'; '.join(sizes)})" if len(sizes) <= MAX_LISTED else ""
    predictors = series(terms) if len(terms) <= MAX_LISTED else in_words(len(terms), "predictor")
    text = (
        f"{show(fitted.sizes.sum(), 'count')} cases into {in_words(len(groups), 'group')}{listed} "
        f"from {predictors}."
    )
    if not (dropped := fitted.case_counts.dropped.total()):
        return text
    causes = ["missing values"] if fitted.case_counts.gaps else []
    causes += ["a weight of zero"] if fitted.case_counts.weighted else []
    were = "was" if dropped == 1 else "were"
    return f"{text} A further {in_words(dropped, 'row')} {were} excluded for {' or '.join(causes)}."


def priors_sentence(rule: DecisionRule) -> str:
    """The priors and costs."""
    priors = {
        "proportional": "proportional to group size",
        "equal": "equal",
        "given": f"set to {series([bounded(p) for p in rule.priors])}",
    }[rule.source]
    costs = "" if rule.costs is None else ", and cases were assigned by least expected cost"
    return f"Prior probabilities were {priors}{costs}."


def validation_sentence(validated: Assessment) -> str:
    """The validated hit rate against chance."""
    m = validated.chance
    text = f"In {validated.phrase}, {m['accuracy']:.1%} of cases were classified correctly"
    baselines = (
        f"the {m['chance_proportional']:.1%} expected by proportional chance",
        f"the {m['chance_largest']:.1%} from always choosing the largest group",
    )
    if np.isnan(m["accuracy_lower"]):
        return f"{text}, against {series(baselines)}."
    pvalue = m["pvalue_largest"]
    verdict = "significantly more" if pvalue < ALPHA else "not significantly more"
    return (
        f"{text}, approximate 95% CI [{m['accuracy_lower']:.1%}, {m['accuracy_upper']:.1%}], "
        f"{verdict} than {baselines[1]}, {p_equals(pvalue)}."
    )
