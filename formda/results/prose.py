"""Sentences that the description of any classifier needs."""

import numpy as np

from formda.model.decision_rule import DecisionRule
from formda.model.fitted_model import FittedModel
from formda.report.formats import Format, p_equals, show
from formda.report.wording import ALPHA, bounded, in_words, series
from formda.results.cases import incomplete_sentence
from formda.validation.assessment import Assessment

MAX_LISTED = 8


def cases_phrase(fitted: FittedModel) -> str:
    """The cases, groups and predictors, to follow "classify"; then what was left out."""
    terms, groups = fitted.blueprint.formula.term_names, fitted.response.groups
    sizes = [f"{g}, n = {show(n, 'count')}" for g, n in zip(groups, fitted.sizes, strict=True)]
    listed = f" ({'; '.join(sizes)})" if len(sizes) <= MAX_LISTED else ""
    predictors = (
        series([*map(fitted.label, terms)])
        if len(terms) <= MAX_LISTED
        else in_words(len(terms), "predictor")
    )
    text = (
        f"{show(fitted.sizes.sum(), 'count')} cases into {in_words(len(groups), 'group')}{listed} "
        f"from {predictors}."
    )
    if fitted.case_counts.n_incomplete:
        text += f" {incomplete_sentence(fitted)}"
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


def validation_sentences(validated: Assessment) -> str:
    """The validated hit rate, overall and by group; any expected cost; the test against chance."""
    m, counts = validated.chance, validated.confusion
    rates = (np.diagonal(counts) / counts.sum(axis=1)).dropna()

    def with_interval(name: str, form: Format) -> str:
        lower, upper = (show(m[f"{name}_{end}"], form) for end in ("lower", "upper"))
        return f", 95% CI [{lower}, {upper}]" if lower else ""

    found = series([f"{rate:.1%} of {group}" for group, rate in rates.items()])
    if len(rates) > MAX_LISTED:
        found = (
            f"from {rates.min():.1%} of {rates.idxmin()} to {rates.max():.1%} of {rates.idxmax()}"
        )
    sentences = [
        f"In {validated.phrase}, {m['accuracy']:.1%} of cases were classified correctly"
        f"{with_interval('accuracy', 'percent')}: {found}. Always choosing the largest group would "
        f"give {m['chance_largest']:.1%}."
    ]
    judge = "The"
    if "chance_cost" in m:
        judge = "Judged by expected cost, the"
        sentences.append(
            f"The expected cost was {show(m['expected_cost'], 'fixed')} a case"
            f"{with_interval('expected_cost', 'fixed')}, against {show(m['chance_cost'], 'fixed')} "
            "for the best rule that ignores the predictors."
        )
    if not np.isnan(m["pvalue"]):
        verdict = "significantly" if m["pvalue"] < ALPHA else "not significantly"
        sentences.append(
            f"{judge} predictions were {verdict} better than chance, {p_equals(m['pvalue'])}."
        )
    return " ".join(sentences)
