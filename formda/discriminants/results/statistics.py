"""The statistics and tests of a discriminant analysis, from which its summary is made."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from formda.discriminants.inference import theory
from formda.discriminants.results import (
    hypothesis_tests,
    rule_tables,
    shares,
)
from formda.discriminants.results.canonical_results import CanonicalResults
from formda.discriminants.solver.discriminant import Discriminant
from formda.numerics.arrays import Array, check_size


class DiscriminantStatistics(CanonicalResults[Discriminant]):
    """The members of `DiscriminantResults` that describe the fit."""

    wilks_test = hypothesis_tests.wilks_test
    unequal_covariances_test = hypothesis_tests.unequal_covariances_test
    univariate_tests = hypothesis_tests.univariate_tests
    score_anova = hypothesis_tests.score_anova
    term_tests = hypothesis_tests.term_tests
    manova = hypothesis_tests.manova
    pairwise = hypothesis_tests.pairwise
    box_m = hypothesis_tests.box_m
    log_determinants = property(hypothesis_tests.log_determinants)
    classification_functions = property(rule_tables.classification_functions)
    quadratic_functions = property(rule_tables.quadratic_functions)
    pairwise_functions = property(rule_tables.pairwise_functions)
    cutoffs = rule_tables.cutoffs

    @property
    def means(self) -> pd.DataFrame:
        """Group means, with groups as rows."""
        return pd.DataFrame(self.model.moments.means, self.groups, self.predictors)

    @property
    def sds(self) -> pd.DataFrame:
        """Group standard deviations, with groups as rows."""
        return pd.DataFrame(self.model.group_sds, self.groups, self.predictors)

    @property
    def total_means(self) -> pd.Series[float]:
        """The means of all cases together."""
        return pd.Series(self.model.moments.mean, self.predictors, name="Total")

    @property
    def total_sds(self) -> pd.Series[float]:
        """The standard deviations of all cases together, with divisor n − 1."""
        moments = self.model.moments
        squares = (moments.squares + moments.between_root**2).sum(axis=0)
        return pd.Series(np.sqrt(squares / (moments.n - 1)), self.predictors, name="Total")

    @property
    def within_sscp(self) -> pd.DataFrame:
        """W, the sums of squares and products about the groups' means."""
        return self._square(self.model.moments.within)

    @property
    def between_sscp(self) -> pd.DataFrame:
        """B, the sums of squares and products of the groups' means, weighted by size."""
        root = self.model.moments.between_root
        check_size(root.shape[1] ** 2, f"A matrix of {root.shape[1]:,} predictors", "Use fewer.")
        return self._square(root.T @ root)

    @property
    def pooled_cov(self) -> pd.DataFrame:
        """The pooled within-group covariance matrix, with divisor n − g."""
        return self._square(self.model.moments.pooled_cov)

    @property
    def pooled_corr(self) -> pd.DataFrame:
        """The pooled within-group correlation matrix."""
        return self._square(self.model.moments.pooled_cov / self.model.sd / self.model.sd[:, None])

    @property
    def total_cov(self) -> pd.DataFrame:
        """The covariance matrix that ignores the groups, with divisor n − 1."""
        return self._square(self.model.moments.total / (self.model.moments.n - 1))

    @property
    def group_covs(self) -> dict[Any, pd.DataFrame]:
        """Each group's covariance matrix, with divisor n_j − 1."""
        matrices = self.model.moments.scatters / self.model.group_dfs[:, None, None]
        return dict(zip(self.groups.tolist(), map(self._square, matrices), strict=True))

    @property
    def shrinkage(self) -> float:
        """How far the pooled correlations are shrunk toward 0."""
        return self.model.pooled.shrinkage

    @property
    def total_structure(self) -> pd.DataFrame:
        """Correlations between the predictors and the scores, ignoring the groups."""
        return pd.DataFrame(
            self.model.rotated.correlations(total=True), self.predictors, self.functions
        )

    @property
    def between_structure(self) -> pd.DataFrame:
        """Correlations between the predictors' and the scores' group means, weighted by size."""
        return pd.DataFrame(
            self.model.rotated.correlations(total=False), self.predictors, self.functions
        )

    @property
    def is_rotated(self) -> bool:
        """Whether ``rotate`` was given and there were two or more functions to rotate."""
        return self.model.is_rotated

    @property
    def rotation(self) -> pd.DataFrame:
        """The orthogonal matrix from the unrotated functions (rows) to those that are shown."""
        return pd.DataFrame(self.model.rotation, self.functions, self.functions)

    @property
    def potency(self) -> pd.Series[float]:
        """Each predictor's squared structure correlations, averaged over the functions in use.

        The weights are their `variance_shares`. The index ranks predictors, and is no test.

        References
        ----------
        Perreault, W. D., Behrman, D. N., & Armstrong, G. M. (1979). Alternative approaches for
        interpretation of multiple discriminant analysis in marketing research. *Journal of
        Business Research*, 7, 151–173.
        """
        used = self.variance_shares.iloc[: self.model.with_functions().settings.n_functions]
        return (self.structure[used.index] ** 2 @ (used / used.sum())).rename("potency")

    group_shares = shares.group_shares

    def theoretical_error(self) -> pd.Series[float]:
        """The rule's error rates if the fitted normal populations were true, and their total.

        Exact for two groups or a cut-off rule under the pooled covariance, and otherwise simulated
        from a fixed seed. They ignore that the populations are estimated, so they flatter.
        """
        rates = theory.error_rates(self.model.with_functions(), seed=0)
        index = pd.Index([*self.groups, "total"], dtype=object)
        return pd.Series([*rates, self.decision_rule.priors @ rates], index, name="error")

    def _square(self, matrix: Array) -> pd.DataFrame:
        return pd.DataFrame(matrix, self.predictors, self.predictors)
