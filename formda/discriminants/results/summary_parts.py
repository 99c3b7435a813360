"""What the summary of a discriminant analysis holds: its header, its tables and its notes."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from formda.discriminants.results import hypothesis_tests, rule_tables, tables, verdicts
from formda.discriminants.results.statistics import DiscriminantStatistics
from formda.discriminants.solver.settings import RULES
from formda.errors import Unavailable
from formda.numerics.arrays import Array
from formda.report.formats import show
from formda.report.table import Table
from formda.report.wording import series

SUMMARY_PERMUTATIONS = 1999


def header(fit: DiscriminantStatistics) -> dict[str, str]:
    """The options that shaped the fit."""
    settings, shrinkage = fit.model.settings, fit.shrinkage
    found = {"Covariance": settings.covariance, "Rule": settings.rule}
    if settings.pooling:
        found["Covariance"] = f"separate, {show(100 * settings.pooling, 'setting')}% pooled"
    if shrinkage:
        amount = f"{shrinkage:.3g}" if shrinkage < 0.01 else show(shrinkage, "fixed")
        found["Shrinkage"] = amount + (" (Ledoit–Wolf)" if settings.shrinkage == "auto" else "")
    if settings.n_functions:
        found["Functions used"] = f"{settings.n_functions} of {len(fit.functions)}"
    if settings.rotate and fit.is_rotated:
        found["Rotation"] = settings.rotate
    return found


def main_tables(
    fit: DiscriminantStatistics,
    eigenvalues: Table,
    function_tables: Callable[[Array, list[str]], list[Table]],
    permuted: tuple[float, float] | None,
) -> Iterator[Table]:
    """Those of every summary, around the tables that all canonical functions have."""
    univariate = fit.univariate_tests()
    shown, notes = tables.most_telling(univariate["F"].to_numpy(), "F")
    means = tables.with_total(fit.means, fit.total_means).iloc[shown]
    table = tables.means(means, univariate.iloc[shown]).noting(*notes)
    if fit.observed:
        table = table.noting("Means are from EM. With gaps, F is from the likelihood ratio.")
    yield table
    yield from tables.box_m(hypothesis_tests.box_test(fit), fit.log_determinants)
    if fit.shrinkage:
        eigenvalues = eigenvalues.noting("From the shrunk covariance.")
    yield _unrotated(fit, eigenvalues)
    if permuted is not None:
        yield _permutation_table(fit, permuted)
    elif verdicts.has_wilks_test(fit) or verdicts.tests_candidates(fit):
        yield from (_unrotated(fit, table) for table in _wilks_tables(fit))
    if fit.is_rotated:
        yield tables.rotation(fit.rotation, fit.variance_shares)
    for table in function_tables(shown, notes):
        yield table.noting("After varimax rotation.") if fit.is_rotated else table
    if fit.model.settings.cutoff:
        yield from rule_tables.cutoff_table(fit)


def _unrotated(fit: DiscriminantStatistics, table: Table) -> Table:
    return table.noting("Of the functions before rotation.") if fit.is_rotated else table


def _permutation_table(fit: DiscriminantStatistics, permuted: tuple[float, float]) -> Table:
    note = f"{SUMMARY_PERMUTATIONS:,} shuffles of the groups that respect the subjects."
    data = pd.DataFrame([permuted], ["Wilks' lambda"], ["Value", "pvalue"])
    if (pvalue := verdicts.subjects_pvalue(fit)) is not None:
        data.loc["Best predictor, by Welch's test"] = [np.nan, pvalue]
        note += " The groups differ in size, so claim a difference where both tests agree."
    return Table("Permutation test", data, {"Value": "fixed"}, [note])


def _wilks_tables(fit: DiscriminantStatistics) -> Iterator[Table]:
    tests, gaps = fit.wilks_test(), fit.observed
    why = None if gaps else fit.objection("difference")
    notes = ["With so many predictors, p is from Rao's F."] if "F" in tests else []
    notes += ["Chi-square is the likelihood ratio of the observed values."] if gaps else []
    yield tables.sequential("Wilks' tests", tests, *([why.reason] if why else notes))
    if not why and (second := verdicts.heteroscedastic_test(fit)) is not None:
        notes = ["These do not assume equal covariances. Claim a difference where both agree."]
        if "F" not in second:
            notes.append(
                "The groups are small, so this is the best predictor's Welch test, adjusted."
            )
        yield tables.sequential("Tests for unequal covariances", second, *notes)


def further_tables(fit: DiscriminantStatistics) -> Iterator[Table]:
    """Those that the full summary adds."""
    spreads, few = fit.model.knows_spreads, len(fit.columns) <= tables.MAX_ROWS
    if few and spreads:
        sds = tables.with_total(fit.sds, fit.total_sds)
        yield Table("Group standard deviations", sds, "number")
    if few:
        yield Table("Pooled covariances", fit.pooled_cov, "number")
        yield Table("Pooled correlations", fit.pooled_corr, "fixed")
        yield Table("Total covariances", fit.total_cov, "number")
        for group, matrix in fit.group_covs.items() if spreads else ():
            yield Table(f"Covariances in {group}", matrix, "number")
        yield Table("Within sums of squares and products", fit.within_sscp, "number")
        yield Table("Between sums of squares and products", fit.between_sscp, "number")
    if not fit.objection("manova"):
        yield tables.manova(fit.manova(), fit.manova("pillai-samson"), len(fit.functions))
        yield from tables.pairwise(fit.pairwise())
        yield _unrotated(fit, tables.score_anova(fit.score_anova()))
        if few:
            yield tables.terms(fit.term_tests(), fit.objection("difference"))
    if few:
        yield Table("Total structure", fit.total_structure, "fixed")
        yield Table("Between structure", fit.between_structure, "fixed")
    if few and len(fit.functions) > 1:
        yield tables.potency(fit.potency)
    yield from rule_tables.function_tables(fit)
    if not fit.model.settings.cutoff:
        yield from rule_tables.cutoff_table(fit)
    errors = fit.theoretical_error().to_frame("Error rate")
    note = "If the fitted normal populations were the true ones; report the validated rates."
    yield Table("Theoretical error", errors, "percent", [note])


def conventions(fit: DiscriminantStatistics) -> list[str]:
    """How to read the tables."""
    model, rule = fit.model, RULES[fit.model.settings.rule]
    if model.settings.rule == "bayes" and fit.decision_rule.costs is None:
        rule = "largest posterior probability"
    notes = [
        f"Cases are assigned by {rule}. Priors are {fit.decision_rule.source}, and are held "
        "at these values in validation.",
        "The functions come from the pooled covariance (divisor n − g) and do not depend on "
        "the priors. Each has unit pooled variance and overall mean 0, and its standardized "
        "coefficients sum to a positive number.",
        *(why.reason for why in (fit.objection("manova"), fit.objection("moments")) if why),
    ]
    if model.temperature != 1:
        notes.append(
            f"Log densities are divided by {model.temperature:,.3g}, which calibrated the "
            "posteriors best in cross-validation."
        )
    if model.tuned:
        notes.append(f"Cross-validation chose the {series(model.tuned)}, again in every fold.")
    if not isinstance(fit.validation, Unavailable) and not fit.validation.procedure.one_out:
        notes.append("Leave-one-out has no closed form here, so folds are shown; loo() refits.")
    return notes
