"""Sentences that the description of any classifier needs."""

from __future__ import annotations

import numpy as np

from formda.fitting.stakes import Stakes
from formda.fitting.study import Study
from formda.report.numbers import p_equals, show
from formda.report.wording import ALPHA, bounded, in_words, series
from formda.validation.assessment import Assessment

MAX_LISTED = 8


def cases_phrase(study: Study) -> str:
    """The cases, groups and predictors, to follow "classify"; then what was left out."""
    assert study.response is not None
    terms, groups = study.blueprint.formula.term_names, study.response.groups
    sizes = [f"{g}, n = {show(n, 'count')}" for g, n in zip(groups, study.counts, strict=True)]
    listed = f" ({'; '.join(sizes)})" if len(sizes) <= MAX_LISTED else ""
    predictors = series(terms) if len(terms) <= MAX_LISTED else in_words(len(terms), "predictor")
    text = (
        f"{show(study.counts.sum(), 'count')} cases into {in_words(len(groups), 'group')}{listed} "
        f"from {predictors}."
    )
    if study.census is None or not (dropped := int(study.census.dropped.sum())):
        return text
    causes = ["missing values"] if study.census.gaps else []
    causes += ["a weight of zero"] if study.weights is not None else []
    were = "was" if dropped == 1 else "were"
    return f"{text} A further {in_words(dropped, 'row')} {were} excluded for {' or '.join(causes)}."


def stakes_sentence(stakes: Stakes) -> str:
    """The priors and costs."""
    priors = {
        "proportional": "proportional to group size",
        "equal": "equal",
        "given": f"set to {series([bounded(p) for p in stakes.priors])}",
    }[stakes.source]
    costs = "" if stakes.costs is None else ", and cases were assigned by least expected cost"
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
