"""The tests of a discriminant analysis, as labelled tables.

Most need only the group moments, and are also methods of `DiscriminantResults`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from formda.checks import check_alpha, check_choice
from formda.design.margins import margins_of
from formda.discriminants.inference import regions, significance, unequal
from formda.discriminants.results.canonical_results import CanonicalResults
from formda.discriminants.solver import covariances
from formda.discriminants.solver.discriminant import Discriminant
from formda.discriminants.solver.f_statistics import pair_f
from formda.discriminants.solver.selection import columns_by_term, observed_shares
from formda.discriminants.solver.sweep import Sweep, log_inverse_lambda
from formda.errors import Unavailable, require
from formda.numerics import group_tests
from formda.numerics.arrays import Array, whole
from formda.numerics.distributions import f_critical, holm
from formda.numerics.gaussian import Gaussians
from formda.numerics.moments import Moments, accumulate
from formda.validation.validity import Claim

Fit = CanonicalResults[Discriminant]


def as_table(
    fit: Fit, columns: Mapping[str, Array], index: pd.Index, claim: Claim = "difference"
) -> pd.DataFrame:
    """The columns of some tests, without p-values where those do not hold."""
    data = {name: whole(v) if name.startswith("df") else v for name, v in columns.items()}
    table = pd.DataFrame(data, index)
    return table.assign(pvalue=np.nan) if fit.objection(claim) else table


def wilks_test(fit: Fit) -> pd.DataFrame:
    """Whether each function, with those after it, separates the groups.

    The test is Bartlett's χ². With many predictors for the cases, the p-value is from Rao's F.
    With incomplete rows, χ² is the likelihood ratio of the values that were observed.
    """
    moments, values = fit.model.moments, _invertible(fit).canonical.eigenvalues
    columns = significance.wilks(values, moments.n, len(fit.columns), len(moments.counts))
    if fit.observed and (ratios := fit.observed.wilks):
        columns = {"wilks_lambda": columns["wilks_lambda"], **ratios}
        return as_table(fit, columns, fit.functions, "pvalue")
    return as_table(fit, columns, fit.functions)


def unequal_covariances_test(fit: Fit) -> pd.DataFrame:
    """The tests of `wilks_test` without the assumption of equal covariances.

    References
    ----------
    Krishnamoorthy, K., & Yu, J. (2004). Modified Nel and Van der Merwe test for the multivariate
    Behrens–Fisher problem. *Statistics & Probability Letters*, 66, 161–169.

    Zhang, J.-T. (2012). An approximate Hotelling T²-test for heteroscedastic one-way MANOVA. *Open
    Journal of Statistics*, 2, 1–11.
    """
    return require(unequal_test(fit))


def unequal_test(fit: Fit) -> pd.DataFrame | Unavailable:
    """That test, or why there is none."""
    model = _invertible(fit)
    if not model.knows_spreads:
        return Unavailable("Only the pooled covariance was given, not each group's.")
    if (columns := unequal.hotelling(spread_moments(fit), model.canonical.coefficients)) is None:
        return Unavailable(
            "The smallest group has too few cases for this test of so many predictors."
        )
    return as_table(fit, columns, fit.functions, "pvalue" if fit.observed else "difference")


def spread_moments(fit: Fit) -> Moments:
    """The moments for tests without equal covariances, allowing for gaps or sampling weights."""
    if fit.observed:
        return fit.observed.spread_moments
    moments = fit.model.moments
    if (
        not (fit.has_rows and fit.sample.has_sampling_weights)
        or len(fit.columns) > unequal.MAX_ORDER
    ):
        return moments
    sample = fit.sample.select(fit.model.used)
    squared = accumulate(
        sample.read, len(fit.columns), sample.y, len(fit.groups), sample.frequencies**2
    )
    return group_tests.design_based(moments, squared)


def univariate_tests(fit: Fit) -> pd.DataFrame:
    """Each predictor's one-way analysis of variance, and Welch's p for unequal variances.

    For a predictor with gaps, F is from the likelihood ratio, and there is no Welch's test.
    """
    columns = group_tests.one_way(fit.model.moments)
    if fit.observed:
        table = as_table(fit, columns | fit.observed.one_way, fit.predictors, "pvalue")
        welch: Array | float = fit.observed.welch
    else:
        table = as_table(fit, columns, fit.predictors)
        known = fit.model.knows_spreads and not fit.objection("difference")
        welch = group_tests.welch(spread_moments(fit))["pvalue"] if known else np.nan
    return table.drop(columns=["ss_between", "ss_within"]).assign(pvalue_welch=welch)


def score_anova(fit: Fit) -> pd.DataFrame:
    """The one-way analysis of variance of each function's scores.

    The functions are chosen to make F large, so `pvalue` is withheld; `wilks_test` tests them.
    """
    columns = group_tests.one_way(_invertible(fit).score_moments)
    return as_table(fit, columns, fit.functions).assign(pvalue=np.nan)


def term_tests(fit: Fit) -> pd.DataFrame:
    """What each term adds to all the others: its F to remove, with a factor taken whole.

    It is the analysis of covariance of the term, with the others as covariates. `wilks_lambda` is
    that of the model without the term, and partial η² is 1 − Λ^(1/s) of the term's own partial Λ.
    `pvalue` assumes equal covariances, and `pvalue_welch` does not. A term inside an interaction
    has no row, since its F would depend on the other term's origin or reference level.

    Examples
    --------
    >>> import formda
    >>> fit = formda.discriminant("species ~ .", formda.datasets.load("iris"))
    >>> fit.term_tests()["F"].round(2).tolist()
    [4.72, 21.94, 35.59, 24.9]
    """
    model, by_term = _invertible(fit), columns_by_term(fit.columns)
    terms, shares = list(by_term.values()), np.ones(len(by_term))
    if fit.has_rows:
        shares = observed_shares(fit.sample, [model.used[columns] for columns in terms])
    sweep = Sweep(model.moments, terms, shares, range(len(terms)))
    widths = np.array([len(columns) for columns in terms])
    moves = sweep.removals(widths)
    gain = np.maximum(log_inverse_lambda(sweep.gram) - log_inverse_lambda(moves.grams), 0)
    welch: Array | float = np.nan
    if model.knows_spreads and not fit.objection("difference"):
        welch = unequal.partial_tests(model.moments, spread_moments(fit), terms)
    columns = {"wilks_lambda": moves.wilks, **group_tests.f_test(*moves.partial)}
    table = as_table(fit, columns, pd.Index(list(by_term), name="term", dtype=str)).assign(
        pvalue_welch=welch,
        partial_eta_squared=-np.expm1(-gain / np.minimum(widths, len(fit.groups) - 1)),
        tolerance=moves.tolerance,
    )
    return table[~table.index.isin(set().union(*margins_of(fit.encoder).values()))]


def manova(fit: Fit, lawley: Literal["mckeon", "pillai-samson"] = "mckeon") -> pd.DataFrame:
    """The four multivariate tests of equal means. Roy's F is an upper bound.

    Hotelling and Lawley's trace gets McKeon's F, as in SAS, or Pillai and Samson's, as in SPSS and
    R, which rejects too often in small samples.
    """
    mckeon = check_choice("lawley", lawley, ("mckeon", "pillai-samson")) == "mckeon"
    moments, values = fit.model.moments, _invertible(fit).canonical.eigenvalues
    columns = significance.manova(values, len(fit.columns), len(fit.groups) - 1, moments.df, mckeon)
    return as_table(fit, columns, pd.Index(["Wilks", "Pillai", "Hotelling-Lawley", "Roy"]))


def pairwise(fit: Fit, alpha: float = 0.05) -> pd.DataFrame:
    """The distance between each two groups, its test, and whether their regions are apart.

    Two groups are `isolated` if `F_isolation` exceeds `F_critical`, the upper alpha point of F.
    """
    model, p, alpha = _invertible(fit), len(fit.columns), check_alpha(alpha)
    counts, (a, b) = model.moments.counts, np.triu_indices(len(fit.groups), 1)
    squared = Gaussians(model.moments.means, (model.pooled,)).separations[a, b]
    t2, f, df2 = pair_f(squared, counts, p)
    columns = {"D2": squared, "T2": t2, **group_tests.f_test(f, p, df2)}
    pairs = pd.MultiIndex.from_arrays([fit.groups[a], fit.groups[b]], names=["first", "second"])
    table = as_table(fit, columns, pairs)
    isolation = regions.isolation(squared, counts, model.moments.df, p)
    critical = np.nan if fit.objection("region") else f_critical(alpha, p, df2)
    return table.assign(
        pvalue_adjusted=holm(table["pvalue"].to_numpy()),
        isolated=np.nan if fit.objection("region") else isolation > critical,
        F_isolation=isolation,
        F_critical=critical,
    )


def box_m(fit: Fit) -> pd.Series[float]:
    """Box's test of equal covariances. If it is not computable, the name says why."""
    if isinstance(test := box_test(fit), Unavailable):
        return pd.Series(np.nan, ["M", "chi2", "F", "df1", "df2", "pvalue"], name=test.reason)
    return test


def box_test(fit: Fit) -> pd.Series[float] | Unavailable:
    """Box's test, or why there is none."""
    model, names = fit.model, fit.predictors.tolist()
    reason = "only the pooled covariance was given"
    if model.knows_spreads:
        moments, groups = model.with_functions().moments, enumerate(fit.groups)
        defects = (covariances.describe_defect(moments, j, group, names) for j, group in groups)
        reason = next(filter(None, defects), "")
    if reason:
        return Unavailable(f"Box's M is not computable: {reason}.")
    logs = log_determinants(fit).to_numpy()
    test = significance.box_m(model.moments.counts, logs[:-1], logs[-1], len(names))
    return pd.Series(
        test | {"pvalue": np.nan} if fit.objection("moments") else test, name="Box's M"
    )


def log_determinants(fit: Fit) -> pd.Series[float]:
    """The log determinant of each group's covariance, then of the pooled; NaN if singular."""
    moments, values = fit.model.moments, np.full(len(fit.groups) + 1, np.nan)
    for j in range(len(fit.groups)) if fit.model.knows_spreads else ():
        if covariances.is_regular(moments, j):
            values[j] = np.linalg.slogdet(moments.scatters[j] / (moments.counts[j] - 1))[1]
    if len(fit.columns) <= moments.df:
        values[-1] = np.linalg.slogdet(moments.pooled_cov)[1]
    return pd.Series(values, pd.Index([*fit.groups, "Pooled"], dtype=object), name="log_det")


def _invertible(fit: Fit) -> Discriminant:
    require(fit.objection("manova"))
    return fit.model.with_functions()
