"""Methods and Results paragraphs in APA style, which claim no more than the tests show."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from formda.discriminants.incomplete_rows import STEADIED
from formda.discriminants.inference.unequal import bonferroni
from formda.discriminants.results import verdicts
from formda.discriminants.results.hypothesis_tests import Fit, box_test, wilks_test
from formda.discriminants.solver.settings import RULES
from formda.errors import Unavailable, attempt, plural
from formda.numerics.mcd import COVERAGE
from formda.report.formats import p_equals, show
from formda.report.wording import ALPHA, bounded, in_words, series
from formda.results.prose import cases_phrase, priors_sentence, validation_sentences
from formda.validation.validity import conditions_of

# A structure correlation this large is commonly worth interpreting.
NOTABLE = 0.3


def describe(fit: Fit, permuted: tuple[float, float] | None, selection: str) -> str:
    """Two paragraphs, with any permutation test of Wilks' lambda and sentences on a selection."""
    methods = [
        f"A {fit.title[0].lower() + fit.title[1:]} was used to classify "
        f"{cases_phrase(fit.fitted_model)}",
        selection,
        *_settings(fit),
        priors_sentence(fit.decision_rule)
        if fit.model.settings.rule in {"bayes", "small-sample"}
        else "",
    ]
    results = list(_findings(fit, permuted)) if fit.columns else []
    if not isinstance(fit.validation, Unavailable):
        results.append(validation_sentences(fit.validation))
    return "\n\n".join(
        " ".join(filter(None, sentences)) for sentences in (methods, results)
    ).strip()


def _settings(fit: Fit) -> Iterator[str]:
    settings = fit.model.settings
    if settings.pooling:
        yield (
            "Each group's covariance was blended with the pooled one (weight "
            f"{bounded(settings.pooling)})."
        )
    if shrinkage := fit.model.pooled.shrinkage:
        how = ", by the Ledoit–Wolf method" if settings.shrinkage == "auto" else ""
        yield f"Correlations were shrunk toward zero (by {bounded(shrinkage)}{how})."
    if tuned := fit.model.tuned:
        yield f"Cross-validation chose the {plural('amount', len(tuned))} of {series(tuned)}."
    if "incomplete" in conditions_of(fit.fitted_model):
        yield (
            "Means and covariances were estimated by maximum likelihood with the EM algorithm, "
            "assuming that values were missing at random, and each case was classified from the "
            "values that it had."
        )
    if STEADIED in fit.notes:
        yield STEADIED
    if fit.model.set_aside is not None:
        cases = in_words(len(fit.model.set_aside), "outlying case")
        yield (
            "Means and covariances were estimated by the reweighted minimum covariance determinant "
            f"({COVERAGE:.0%} coverage), which set aside {cases}."
        )
    if fit.model.temperature != 1:
        yield "Posterior probabilities were calibrated by cross-validation."
    if fit.model.rotated is not fit.model:
        yield "The functions were rotated by varimax, with Kaiser's normalization."
    if settings.rule != "bayes":
        yield f"Cases were assigned by {RULES[settings.rule]}."
    if settings.n_functions:
        yield f"Classification used the first {in_words(settings.n_functions, 'function')}."


def _findings(fit: Fit, permuted: tuple[float, float] | None) -> Iterator[str]:
    if not (isinstance(box := box_test(fit), Unavailable) or fit.objection("moments")):
        yield box_sentence(fit, box)
    significant, search = 0, fit.model.selection
    if permuted is not None:
        (value, pvalue), second = permuted, verdicts.subjects_pvalue(fit)
        differ, test = max(pvalue, second or 0) < ALPHA, f", {p_equals(pvalue)}"
        if second is not None and pvalue < ALPHA:
            welch = f"; allowing for unequal spread, {_on_one_predictor(second)}"
            test = test + welch if differ else welch
        yield (
            f"In a permutation test with subjects kept whole, the groups {_differed(differ)}, "
            f"Wilks' Λ = {bounded(value)}{test}."
        )
        significant = int(differ and not fit.objection("manova"))
    elif search and verdicts.tests_candidates(fit):
        pvalue = bonferroni(search.moments, fit.model.knows_spreads)
        yield (
            f"On the best single candidate, the groups {_differed(pvalue < ALPHA)}, "
            f"{p_equals(pvalue)} after Bonferroni's adjustment for the number of candidates."
        )
        significant = int(pvalue < ALPHA)
    elif verdicts.has_wilks_test(fit):
        significant = verdicts.n_significant(fit)
        yield from _wilks_sentences(fit, significant)
    for h in range(min(significant, 3)):
        yield _function(fit, h)


def box_sentence(fit: Fit, box: pd.Series[float]) -> str:
    """Whether the covariances differ."""
    differ, permuted = verdicts.box_verdict(fit, box["pvalue"])
    level = "" if fit.has_rows else f", judged at {bounded(verdicts.BOX_LEVEL).rstrip('0')},"
    test = _f_test(box)
    if permuted is not None:
        shuffled = f"{p_equals(permuted)} by permutation, which does not assume normality"
        test = f"{test} ({shuffled})" if differ else shuffled
    return (
        f"Box's test{level} {'indicated' if differ else 'did not indicate'} unequal covariance "
        f"matrices, M = {box['M']:,.2f}, {test}."
    )


def _wilks_sentences(fit: Fit, significant: int) -> Iterator[str]:
    """Each function that separates the groups, and the first that does not."""
    tests, second = wilks_test(fit), verdicts.heteroscedastic_test(fit)
    for h in range(min(significant + 1, len(tests if second is None else second))):
        row, other = tests.iloc[h], None if second is None else second.iloc[h].dropna()
        functions = "function" if h == 1 else in_words(h, "function")
        lead = f"After the first {functions}, the groups" if h else "The groups"
        figures = [f"Wilks' Λ = {bounded(row['wilks_lambda'])}"]
        usual = f"χ²({row['df']:.0f}, N = {show(fit.nobs, 'count')}) = {row['chi2']:,.2f}"
        overruled = h == significant and row["pvalue"] < ALPHA
        if not overruled:
            figures.append(_f_test(row) if "F" in row else f"{usual}, {p_equals(row['pvalue'])}")
        text = ", ".join(figures)
        if other is not None and "pvalue" in other and (overruled or h < significant):
            test = _f_test(other) if "F" in other else _on_one_predictor(other["pvalue"])
            text += f"; allowing for unequal covariances, {test}"
        yield f"{lead} {_differed(h < significant, h > 0)}, {text}."


def _on_one_predictor(pvalue: float) -> str:
    return f"Bonferroni-adjusted {p_equals(pvalue)} for the best single predictor"


def _f_test(test: pd.Series[float]) -> str:
    return f"F({test['df1']:.0f}, {test['df2']:.1f}) = {test['F']:.2f}, {p_equals(test['pvalue'])}"


def _differed(significant: bool, still: bool = False) -> str:
    if significant:
        return "still differed significantly" if still else "differed significantly"
    return "no longer differed significantly" if still else "did not differ significantly"


def _function(fit: Fit, h: int) -> str:
    values, loadings = fit.eigenvalues, fit.structure.iloc[:, h]
    r = f"canonical correlation of {bounded(fit.canonical_correlations.iloc[h])}"
    if fit.scores_flatter:
        validated = attempt(lambda: fit.validated_correlations)
        if isinstance(validated, Unavailable):
            return ""
        r = f"cross-validated canonical correlation of {bounded(validated.iloc[h])}"
    text = f"The discriminant function had a {r}"
    if len(values) > 1:
        text = (
            f"Function {h + 1} had a {r} and carried {values.iloc[h] / values.sum():.1%} of the "
            "between-group variance"
        )
    if fit.model.rotated is not fit.model:
        share = fit.variance_shares.iloc[h]
        text += f" before rotation. Rotated function {h + 1} carried {share:.1%}"
    top = loadings[loadings.abs() >= NOTABLE].sort_values(key=abs, ascending=False).iloc[:3]
    if top.empty:
        return f"{text}."
    return (
        f"{text}; it correlated most with "
        f"{series([f'{fit.label(str(name))} (r = {bounded(r)})' for name, r in top.items()])}."
    )
