"""What a report says of the settings and tests of a discriminant analysis."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from formda.discriminants.incomplete_rows import STEADIED
from formda.discriminants.inference.unequal import bonferroni
from formda.discriminants.results import verdicts
from formda.discriminants.results.hypothesis_tests import (
    Fit,
    box_test,
    wilks_test,
)
from formda.discriminants.solver.settings import RULES
from formda.errors import Unavailable, plural
from formda.numerics.mcd import COVERAGE
from formda.report.formats import Format
from formda.report.prose import Text, joined, say
from formda.report.table import Table
from formda.report.wording import ALPHA, bounded, in_words, series
from formda.validation.validity import conditions_of

MAX_TESTS = 4  # in a paragraph


class Verdict(NamedTuple):
    """Whether the groups differ, and on how many functions; None where no test can say."""

    sentences: list[str]
    differ: bool | None = None
    n_functions: int | None = None


def settings(fit: Fit) -> Iterator[str]:
    """Sentences on all that departs from a plain analysis."""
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
    if fit.model.is_rotated:
        yield "After they were tested, the functions were rotated by varimax (Kaiser-normalized)."
    if settings.rule != "bayes":
        yield f"Cases were assigned by {RULES[settings.rule].replace('LD1', 'the first function')}."
    if settings.n_functions:
        yield f"Classification used {_first(settings.n_functions)}."


def _first(n: int) -> str:
    return f"the first {'function' if n == 1 else in_words(n, 'function')}"


def verdict(fit: Fit, permuted: tuple[float, float] | None) -> Verdict:
    """By the test that holds for the fit; `permuted` is Wilks' lambda with its permutation p."""
    if not fit.columns:
        return Verdict([], False)
    box, search = box_test(fit), fit.model.selection
    said = (
        [] if isinstance(box, Unavailable) or fit.objection("moments") else [box_sentence(fit, box)]
    )
    if permuted is not None:
        (value, pvalue), second = permuted, verdicts.subjects_pvalue(fit)
        differ, test = max(pvalue, second or 0) < ALPHA, say(", *p* = {:p}", pvalue)
        if second is not None and pvalue < ALPHA:
            welch = say("; allowing for unequal spread, {}", _on_one_predictor(second))
            test = Text(test, welch) if differ else welch
        text = (
            "In a permutation test with subjects kept whole, the groups {}, "
            "Wilks' Λ = {:bounded}{}."
        )
        return Verdict([*said, say(text, _differed(differ), value, test)], differ)
    if search and verdicts.tests_candidates(fit):
        pvalue = bonferroni(search.moments, fit.model.knows_spreads)
        text = (
            "On the best single candidate, the groups {}, *p* = {:p} after Bonferroni's adjustment "
            "for the number of candidates."
        )
        return Verdict([*said, say(text, _differed(pvalue < ALPHA), pvalue)], pvalue < ALPHA)
    if verdicts.has_wilks_test(fit):
        n = verdicts.n_significant(fit)
        # A test of the best single predictor speaks for the first function only.
        other = verdicts.heteroscedastic_test(fit)
        is_open = other is not None and n == len(other) < len(fit.functions)
        return Verdict([*said, *_wilks_sentences(fit, n)], n > 0, None if is_open else n)
    return Verdict(said)


def test_columns(fit: Fit) -> Table | None:
    """Wilks' test of each function with those after it, and the test that must agree with it."""
    if not verdicts.has_wilks_test(fit):
        return None
    data = wilks_test(fit)
    data = data.drop(columns=["chi2", "df"]) if "F" in data else data
    notes = ["Each test is of that function together with those after it."] * (len(data) > 1)
    if fit.observed:
        notes.append("χ² is the likelihood ratio of the observed values.")
    if (second := verdicts.heteroscedastic_test(fit)) is not None:
        data["unequal"] = second["pvalue"]
        how = "an approximate Hotelling test" if "F" in second else "the best single predictor"
        text = "The last *p*, from {}, does not assume equal covariances; both must be below .05."
        notes.append(say(text, how))
    formats: dict[str, Format] = {"wilks_lambda": "bounded", "unequal": "p"}
    headings = {"wilks_lambda": "Wilks' Λ", "chi2": "χ²", "unequal": say("*p*, unequal")}
    return Table("", data, formats, notes, headings)


def box_sentence(fit: Fit, box: pd.Series[float]) -> str:
    """Whether the covariances differ."""
    differ, permuted = verdicts.box_verdict(fit, box["pvalue"])
    level = "" if fit.has_rows else f", judged at {bounded(verdicts.BOX_LEVEL)},"
    test = _f_test(box)
    if permuted is not None:
        shuffled = say("*p* = {:p} by permutation, which does not assume normality", permuted)
        test = say("{} ({})", test, shuffled) if differ else shuffled
    return say(
        "Box's test{} {} unequal covariance matrices, *M* = {:statistic}, {}.",
        level,
        "indicated" if differ else "did not indicate",
        box["M"],
        test,
    )


def _wilks_sentences(fit: Fit, significant: int) -> Iterator[str]:
    """Each function that separates the groups, and the first that does not; of many, the first."""
    tests, second = wilks_test(fit), verdicts.heteroscedastic_test(fit)
    for h in range(min(significant + 1, len(tests if second is None else second), MAX_TESTS)):
        row, other = tests.iloc[h], None if second is None else second.iloc[h].dropna()
        lead = f"After {_first(h)}, the groups" if h else "The groups"
        figures = [say("Wilks' Λ = {:bounded}", row["wilks_lambda"])]
        usual = say(
            "χ²({:count}, *N* = {:count}) = {:statistic}, *p* = {:p}",
            row["df"],
            fit.nobs,
            row["chi2"],
            row["pvalue"],
        )
        overruled = h == significant and row["pvalue"] < ALPHA
        if not overruled:
            figures.append(_f_test(row) if "F" in row else usual)
        text = joined(", ", figures)
        if other is not None and "pvalue" in other and (overruled or h < significant):
            test = _f_test(other) if "F" in other else _on_one_predictor(other["pvalue"])
            text = say("{}; allowing for unequal covariances, {}", text, test)
        yield say("{} {}, {}.", lead, _differed(h < significant, h > 0), text)
    if significant >= MAX_TESTS:
        yield f"In all, {in_words(significant, 'function')} were significant."


def _on_one_predictor(pvalue: float) -> Text:
    return say("Bonferroni-adjusted *p* = {:p} for the best single predictor", pvalue)


def _f_test(test: pd.Series[float]) -> Text:
    dfs = f"{test['df1']:.0f}, {test['df2']:.1f}".removesuffix(".0")
    return say("*F*({}) = {:statistic}, *p* = {:p}", dfs, test["F"], test["pvalue"])


def _differed(significant: bool, still: bool = False) -> str:
    if significant:
        return "still differed significantly" if still else "differed significantly"
    return "no longer differed significantly" if still else "did not differ significantly"
