"""The tables that follow from the group moments alone, so that they need no rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from formda.discriminants.model import covariances, regions, significance, theory
from formda.discriminants.model.canonical import correlations_with
from formda.discriminants.model.discriminant import Discriminant
from formda.errors import FormdaError
from formda.numerics import decisions
from formda.numerics.arrays import Array
from formda.numerics.distributions import holm
from formda.numerics.gaussian import Gaussians
from formda.options import check_number
from formda.results.classifier import ClassifierResults
from formda.validation.assessment import whole


class Statistics(ClassifierResults[Discriminant]):
    """Descriptives, canonical functions and tests."""

    @property
    def functions(self) -> pd.Index:
        """The names of the canonical functions: LD1, LD2, …."""
        return pd.Index([f"LD{h + 1}" for h in range(len(self.model.canonical.eigenvalues))])

    @property
    def means(self) -> pd.DataFrame:
        """Group means, with groups as rows."""
        return pd.DataFrame(self.model.moments.means, self.groups, self.predictors)

    @property
    def sds(self) -> pd.DataFrame:
        """Group standard deviations, with groups as rows."""
        return pd.DataFrame(
            np.sqrt(self.model.moments.squares / self._group_dfs()[:, None]),
            self.groups,
            self.predictors,
        )

    @property
    def pooled_cov(self) -> pd.DataFrame:
        """The pooled within-group covariance matrix, with divisor n − g."""
        return self._square(self.model.moments.pooled_cov)

    @property
    def pooled_corr(self) -> pd.DataFrame:
        """The pooled within-group correlation matrix."""
        sd = self.model.pooled.sd
        return self._square(self.model.moments.pooled_cov / sd / sd[:, None])

    @property
    def total_cov(self) -> pd.DataFrame:
        """The covariance matrix that ignores the groups, with divisor n − 1."""
        return self._square(self.model.moments.total / (self.model.moments.n - 1))

    @property
    def group_covs(self) -> dict[Any, pd.DataFrame]:
        """Each group's covariance matrix, with divisor n_j − 1."""
        matrices = self.model.moments.scatters / self._group_dfs()[:, None, None]
        return dict(zip(self.groups.tolist(), map(self._square, matrices), strict=True))

    @property
    def shrinkage(self) -> float:
        """How far the pooled correlations are shrunk toward 0."""
        return self.model.pooled.shrinkage

    @property
    def eigenvalues(self) -> pd.Series[float]:
        """Each function's ratio of between-group to within-group sums of squares."""
        return pd.Series(self.model.canonical.eigenvalues, self.functions, name="eigenvalue")

    @property
    def canonical_correlations(self) -> pd.Series[float]:
        """Each function's correlation with the groups."""
        values = self.model.canonical.correlations
        return pd.Series(values, self.functions, name="canonical_correlation")

    @property
    def params(self) -> pd.DataFrame:
        """The functions' intercepts and coefficients, in the predictors' own units."""
        return pd.DataFrame(self.model.canonical.params, self._with_intercept, self.functions)

    @property
    def standardized_params(self) -> pd.DataFrame:
        """Coefficients times the pooled standard deviations."""
        return pd.DataFrame(self.model.canonical.standardized, self.predictors, self.functions)

    @property
    def structure(self) -> pd.DataFrame:
        """Pooled within-group correlations between the predictors and the scores."""
        return self._structure(within=True, between=False)

    @property
    def total_structure(self) -> pd.DataFrame:
        """Correlations between the predictors and the scores, ignoring the groups."""
        return self._structure(within=True, between=True)

    @property
    def between_structure(self) -> pd.DataFrame:
        """Correlations between the predictors' and the scores' group means, weighted by size."""
        return self._structure(within=False, between=True)

    @property
    def centroids(self) -> pd.DataFrame:
        """Each group's mean scores."""
        return pd.DataFrame(self.model.score_moments.means, self.groups, self.functions)

    @property
    def classification_functions(self) -> pd.DataFrame:
        """Fisher's linear functions: under the pooled covariance the largest is the likeliest."""
        model, r = self.model, self.model.settings.n_functions
        means = model.moments.means.T
        if r is None:
            slopes = model.pooled.coefficients(model.pooled.whiten(means))
        else:
            slopes = model.canonical.coefficients[:, :r] @ (
                model.canonical.coefficients[:, :r].T @ means
            )
        intercepts = decisions.log(model.stakes.priors) - (means * slopes).sum(axis=0) / 2
        return pd.DataFrame(np.vstack([intercepts, slopes]), self._with_intercept, self.groups)

    def wilks_test(self) -> pd.DataFrame:
        """Whether each function, with those after it, separates the groups."""
        moments, values = self.model.moments, self._testable().canonical.eigenvalues
        columns = significance.wilks(values, moments.n, len(self.columns), len(moments.counts))
        return self._test(columns, self.functions)

    def univariate_tests(self) -> pd.DataFrame:
        """Each predictor's one-way analysis of variance."""
        table = self._test(significance.one_way(self.model.moments), self.predictors)
        return table.drop(columns=["ss_between", "ss_within"])

    def score_anova(self) -> pd.DataFrame:
        """The one-way analysis of variance of each function's scores.

        The functions are chosen to make F large, so test them with `wilks_test`, not with this.
        """
        return self._test(significance.one_way(self._testable().score_moments), self.functions)

    def manova(self) -> pd.DataFrame:
        """The four multivariate tests of equal means. Roy's F is an upper bound."""
        moments, values = self.model.moments, self._testable().canonical.eigenvalues
        columns = significance.manova(values, len(self.columns), len(self.groups) - 1, moments.df)
        return self._test(columns, pd.Index(["Wilks", "Pillai", "Hotelling-Lawley", "Roy"]))

    def pairwise(self, alpha: float = 0.05) -> pd.DataFrame:
        """The distance between each two groups, its test, and whether their regions are apart."""
        model, p = self._testable(), len(self.columns)
        counts, (a, b) = model.moments.counts, np.triu_indices(len(self.groups), 1)
        squared = Gaussians(model.moments.means, (model.pooled,)).separations[a, b]
        t2, f, df2 = significance.pair_f(squared, counts, p)
        columns = {"D2": squared, "T2": t2, **significance.f_test(f, p, df2)}
        table = self._test(columns, self._pairs(a, b))
        reach = regions.radii(counts, model.moments.df, p, check_alpha(alpha))
        adjusted = holm(table["pvalue"].to_numpy())
        apart = np.sqrt(squared) > reach[a] + reach[b] if self._study.subject is None else np.nan
        return table.assign(pvalue_adjusted=adjusted, isolated=apart)

    def box_m(self) -> pd.Series[float]:
        """Box's test of equal covariances. If it is not computable, the name says why."""
        names = ["M", "chi2", "F", "df1", "df2", "pvalue"]
        if reason := self._why_no_box_m():
            return pd.Series(np.nan, names, name=f"Box's M is not computable: {reason}.")
        moments, log_dets = self.model.moments, self.log_determinants.to_numpy()
        test = significance.box_m(moments.counts, log_dets[:-1], log_dets[-1], len(self.columns))
        if self._study.subject is not None:
            test["pvalue"] = np.nan
        return pd.Series(test, name="Box's M")

    @property
    def log_determinants(self) -> pd.Series[float]:
        """The log determinant of each group's covariance, then of the pooled; NaN if singular."""
        moments, values = self.model.moments, np.full(len(self.groups) + 1, np.nan)
        for j in range(len(self.groups)) if self.model.knows_spreads else ():
            if covariances.is_regular(moments, j):
                values[j] = np.linalg.slogdet(moments.scatters[j] / (moments.counts[j] - 1))[1]
        if len(self.columns) <= moments.df:
            values[-1] = np.linalg.slogdet(moments.pooled_cov)[1]
        return pd.Series(values, pd.Index([*self.groups, "Pooled"], dtype=object), name="log_det")

    def cutoffs(self) -> pd.DataFrame:
        """Four cut-offs between each two neighbouring centroids on LD1, from left to right."""
        model = self._with_functions()
        order = np.argsort(model.score_moments.means[:, 0], kind="stable")
        table = pd.DataFrame(model.cutoffs, self._pairs(order[:-1], order[1:]))
        return table if model.knows_spreads else table.assign(sd=np.nan)

    def theoretical_error(self) -> pd.Series[float]:
        """The rule's error rates if the fitted normal populations were true, and their total.

        Exact for two groups or a cut-off rule under the pooled covariance, and otherwise simulated
        from a fixed seed. They ignore that the populations are estimated, so they flatter.
        """
        rates = theory.error_rates(self._with_functions(), seed=0)
        index = pd.Index([*self.groups, "total"], dtype=object)
        return pd.Series([*rates, self.model.stakes.priors @ rates], index, name="error")

    def _with_functions(self) -> Discriminant:
        if not self.columns:
            raise FormdaError("No term was selected, so there are no discriminant functions.")
        return self.model

    def _testable(self) -> Discriminant:
        if self.shrinkage:
            raise FormdaError("Shrinkage invalidates this test. Use permutation_test() instead.")
        return self._with_functions()

    def _test(self, columns: Mapping[str, Array], index: pd.Index) -> pd.DataFrame:
        """A table of tests; repeated measures get no p-values, which would assume independence."""
        table = pd.DataFrame(
            {k: whole(v) if k.startswith("df") else v for k, v in columns.items()}, index
        )
        return table if self._study.subject is None else table.assign(pvalue=np.nan)

    def _why_no_box_m(self) -> str:
        if not self.model.knows_spreads:
            return "only the pooled covariance was given"
        moments, names = self._with_functions().moments, self.predictors.tolist()
        reasons = (
            covariances.describe_defect(moments, j, g, names) for j, g in enumerate(self.groups)
        )
        return next(filter(None, reasons), "")

    def _group_dfs(self) -> Array:
        if not self.model.knows_spreads:
            raise FormdaError("Only the pooled covariance was given, not each group's.")
        counts = self.model.moments.counts
        return np.where(counts > 1, counts - 1, np.nan)

    def _structure(self, within: bool, between: bool) -> pd.DataFrame:
        moments, v = self.model.moments, self.model.canonical.coefficients
        root = moments.between_root
        products = within * moments.within_times(v) + between * root.T @ (root @ v)
        squares = within * moments.squares.sum(axis=0) + between * (root**2).sum(axis=0)
        return pd.DataFrame(
            correlations_with(v, products, squares), self.predictors, self.functions
        )

    @property
    def _with_intercept(self) -> pd.Index:
        return self.predictors.insert(0, "Intercept")

    def _square(self, matrix: Array) -> pd.DataFrame:
        return pd.DataFrame(matrix, self.predictors, self.predictors)

    def _pairs(self, a: Array, b: Array) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays(
            [self.groups[a], self.groups[b]], names=["first", "second"]
        )


def check_alpha(alpha: float) -> float:
    """A significance level."""
    return check_number("alpha", alpha, 1e-12, 1 - 1e-12)
