"""Methods and Results paragraphs in APA style, which claim no more than the tests show."""

from collections.abc import Iterator

from formda.discriminants.results.hypothesis_tests import Fit, box_test, wilks_test
from formda.discriminants.solver.settings import RULES
from formda.errors import Unavailable
from formda.report.formats import p_equals, show
from formda.report.wording import ALPHA, bounded, in_words, series
from formda.results.prose import cases_phrase, priors_sentence, validation_sentences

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
    if fit.model.tuned:
        yield "The amounts of pooling and shrinkage were chosen by cross-validation."
    if settings.rule != "bayes":
        yield f"Cases were assigned by {RULES[settings.rule]}."
    if settings.n_functions:
        yield f"Classification used the first {in_words(settings.n_functions, 'function')}."


def _findings(fit: Fit, permuted: tuple[float, float] | None) -> Iterator[str]:
    if not (isinstance(box := box_test(fit), Unavailable) or fit.objection("pvalue")):
        found = "indicated" if box["pvalue"] < ALPHA else "did not indicate"
        yield (
            f"Box's test {found} unequal covariance matrices, M = {box['M']:,.2f}, "
            f"F({box['df1']:.0f}, {box['df2']:.1f}) = {box['F']:.2f}, {p_equals(box['pvalue'])}."
        )
    if permuted is not None:
        value, pvalue = permuted
        yield (
            f"In a permutation test with subjects kept whole, the groups {_differed(pvalue)}, "
            f"Wilks' Λ = {bounded(value)}, {p_equals(pvalue)}."
        )
        significant = int(pvalue < ALPHA)
    elif fit.objection("difference"):
        return  # no valid test, so no claim
    else:
        tests = wilks_test(fit)
        significant = int((tests["pvalue"] < ALPHA).cumprod().sum())
        for h, row in enumerate(tests.iloc[: significant + 1].to_dict("records")):
            lead = f"After the first {in_words(h, 'function')}, the groups" if h else "The groups"
            yield (
                f"{lead.replace('first one ', 'first ')} {_differed(row['pvalue'], h > 0)}, Wilks' "
                f"Λ = {bounded(row['wilks_lambda'])}, "
                f"χ²({row['df']}, N = {show(fit.nobs, 'count')}) = {row['chi2']:,.2f}, "
                f"{p_equals(row['pvalue'])}."
            )
    for h in range(0 if fit.objection("manova") else min(significant, 3)):
        yield _function(fit, h)


def _differed(pvalue: float, still: bool = False) -> str:
    if pvalue < ALPHA:
        return "still differed significantly" if still else "differed significantly"
    return "no longer differed significantly" if still else "did not differ significantly"


def _function(fit: Fit, h: int) -> str:
    values, loadings = fit.eigenvalues, fit.structure.iloc[:, h]
    r = f"canonical correlation of {bounded(fit.canonical_correlations.iloc[h])}"
    text = f"The discriminant function had a {r}"
    if len(values) > 1:
        text = (
            f"Function {h + 1} had a {r} and carried {values.iloc[h] / values.sum():.1%} of the "
            "between-group variance"
        )
    top = loadings[loadings.abs() >= NOTABLE].sort_values(key=abs, ascending=False).iloc[:3]
    if top.empty:
        return f"{text}."
    return (
        f"{text}; it correlated most with "
        f"{series([f'{name} (r = {bounded(r)})' for name, r in top.items()])}."
    )
