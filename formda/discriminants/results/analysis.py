"""The results of a discriminant analysis."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from formda.checks import check_alpha, check_choice
from formda.design.frames import Factor, as_pandas
from formda.discriminants.inference import theory
from formda.discriminants.inference.incomplete import ObservedTests, beyond_rank
from formda.discriminants.results import (
    distances,
    hypothesis_tests,
    paragraphs,
    rule_tables,
    shares,
    summary_parts,
)
from formda.discriminants.results.assumptions import Assumptions, check_assumptions
from formda.discriminants.results.bootstrap import Bootstrap
from formda.discriminants.results.canonical_results import CanonicalResults, inside
from formda.discriminants.solver.discriminant import Discriminant
from formda.errors import Unavailable, attempt
from formda.model.fitted_model import FittedModel
from formda.model.method import Spec
from formda.model.sample import Sample
from formda.numerics.arrays import Array, check_size
from formda.report.table import Table
from formda.report.wording import ALPHA
from formda.results.base import Drawing
from formda.results.descriptives import Descriptives
from formda.results.lazy import lazy_on_dask
from formda.validation.permutation import HIT_RATE, Statistic
from formda.validation.validity import conditions_of


class DiscriminantResults(CanonicalResults[Discriminant]):
    """The results of `formda.discriminant`.

    Examples
    --------
    >>> import formda
    >>> fit = formda.discriminant("species ~ .", formda.datasets.load("iris"))
    >>> fit.centroids.round(2)
                 LD1   LD2
    species
    setosa     -7.61  0.22
    versicolor  1.83 -0.73
    virginica   5.78  0.51
    """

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

    @lazy_on_dask
    def transform(
        self, newdata: Any = None, basis: Literal["canonical", "elementary"] = "canonical"
    ) -> pd.DataFrame:
        """Each row's scores; with ``basis="elementary"``, (m_j − m)′S⁻¹x for each group j."""
        if check_choice("basis", basis, ("canonical", "elementary")) == "canonical":
            return super().transform(newdata)
        pooled, gaps = self.model.pooled, self.model.moments.means - self.model.canonical.origin
        slopes = pooled.coefficients(pooled.whiten(gaps.T))
        return self._evaluate(lambda x: self.model.completed(x) @ slopes, newdata, self.groups)

    @lazy_on_dask
    def mahalanobis(self, newdata: Any = None) -> pd.DataFrame:
        """Each row's squared distance to each group, in the space where the fit classifies."""
        return self._evaluate(self.model.squared_distances, newdata, self.groups)

    @lazy_on_dask
    def typicality(self, newdata: Any = None, n_functions: int | None = None) -> pd.DataFrame:
        """For each group, the chance that a member lies further from its mean than the row does.

        Training rows are judged by the fit without them. `n_functions` measures in the first
        functions only, which covers too little in small samples. Where the formula does not hold,
        as under shrinkage, rows are held against cases that were left out in ten folds.
        """
        if n_functions is None and self.objection("region") and self.has_rows:
            return super().typicality(newdata)
        design, training = self._design(newdata), self.sample.frame if newdata is None else None
        values = distances.typicality(self.fitted_model, design, training, n_functions)
        return pd.DataFrame(values, design.index, self.groups, copy=False)

    @lazy_on_dask
    def regions(
        self, newdata: Any = None, alpha: float = 0.05, n_functions: int | None = None
    ) -> pd.DataFrame:
        """The groups that each row could belong to: one, several or none.

        A group's region holds a share 1 − alpha of its new members. If some row lacks a
        predictor, the columns are of pandas' nullable boolean type and that row is missing.
        """
        return inside(self.typicality(newdata, n_functions), check_alpha(alpha))

    @lazy_on_dask
    def casewise(self, newdata: Any = None) -> pd.DataFrame:
        """Each row's actual, predicted and second-best group, posteriors, distances and scores.

        `posterior`, `D2` and the scores are from the fit to all cases. For the training rows,
        `typicality` is from the fit without the row, and `validated` and `validated_posterior` are
        the group and its posterior in `validation`.
        """
        design, training = self._design(newdata), self.sample.frame if newdata is None else None
        actual = self._actual(newdata, len(design))
        columns = distances.casewise(self.fitted_model, design, training, actual)
        scores = self.fitted_model.evaluate(self.model.rotated.scores, design, len(self.functions))
        columns |= dict(zip(self.functions, scores.T, strict=True))
        if training is not None and not isinstance(self.validation, Unavailable):
            columns |= distances.validated(self.fitted_model, training, self.validation.runs[0])
        return pd.DataFrame(columns, design.index)

    def assumptions(self) -> Assumptions:
        """Check equal covariances, normality, collinearity, outliers and sample size."""
        return check_assumptions(self)

    def bootstrap(self, n: int = 2000, seed: int | None = None) -> Bootstrap:
        """Resample for intervals and the .632+ error rate; `seed` defaults to the fit's."""
        return Bootstrap(self, n, self._seed(seed))

    def permutation_test(
        self, n: int = 2000, seed: int | None = None, *, n_jobs: int | None = None
    ) -> pd.DataFrame:
        """Test Wilks' lambda and the validated hit rate against n shuffles of the groups.

        Any selection or tuning is repeated for each. It assumes neither normality nor, with
        ``subject``, independent rows. `seed` defaults to the fit's.
        """
        return self._permutation_test(_WILKS | HIT_RATE, n, seed, n_jobs)

    @property
    def title(self) -> str:
        """The name of the analysis, as it heads the summary."""
        settings = self.model.settings
        kind = "Quadratic" if settings.separate else "Linear"
        kind = "Regularized" if settings.pooling or "pooling" in self.model.tuned else kind
        kind = f"Robust {kind.lower()}" if settings.robust else kind
        return f"{kind} discriminant analysis"

    def _method_sentences(self) -> list[str]:
        return list(paragraphs.settings(self))

    def _priors_sentence(self) -> str:
        return super()._priors_sentence() if self.model.settings.uses_priors else ""

    def _function_tests(self) -> tuple[Table | None, list[str]]:
        return paragraphs.test_columns(self), self._verdict.sentences

    @cached_property
    def _verdict(self) -> paragraphs.Verdict:
        return paragraphs.verdict(self, self._permuted)

    @property
    def _n_tested(self) -> int | None:
        return self._verdict.n_functions

    @property
    def _groups_differ(self) -> bool:
        return self._beats_chance if self._verdict.differ is None else self._verdict.differ

    @property
    def _differing(self) -> Array:
        return np.asarray(~(self.univariate_tests()["pvalue"] >= ALPHA))

    @cached_property
    def _descriptives(self) -> Descriptives | None:
        if self.has_rows or not self.columns:
            found = Descriptives.of_rows(self.fitted_model, self.sample) if self.has_rows else None
            if found and self.observed:
                return found.with_estimates(self.means, self.sds, self.univariate_tests())
            return found
        return Descriptives.of_moments(
            self.fitted_model, self.model.moments, self.model.knows_spreads
        )

    def _square(self, matrix: Array) -> pd.DataFrame:
        return pd.DataFrame(matrix, self.predictors, self.predictors)

    def _actual(self, newdata: Any, n: int) -> Array:
        """The true groups where they are known, and else −1."""
        left, response = self.encoder.formula.require_response(), self.fitted_model.response
        if newdata is not None:
            has_labels = set(left.columns) <= set(map(str, as_pandas(newdata).columns))
            if response.by_batch or not has_labels:
                return np.full(n, -1)
        found = left.values(self._design(newdata, left.columns).frame, as_labels=True)
        return found.on(response.groups).codes if isinstance(found, Factor) else np.full(n, -1)

    @property
    def _own_tuned(self) -> dict[str, Any]:
        settings = self.model.settings
        amounts = {"pooling": settings.pooled_share, "shrinkage": self.shrinkage}
        return {name: amounts[name] for name in self.model.tuned}

    @cached_property
    def _permuted(self) -> tuple[float, float] | None:
        """Wilks' lambda and its p-value by permutation, for subjects and a quick fit."""
        slow = self.model.tuned or conditions_of(self.fitted_model) & {
            "incomplete",
            "imputed",
            "trimmed",
            "tuned",
        }
        if not self.objection("pvalue") or not self.has_rows or slow:
            return None
        test = attempt(lambda: self._permutation_test(_WILKS, summary_parts.SUMMARY_PERMUTATIONS))
        return None if isinstance(test, Unavailable) else (*test.iloc[0].tolist(),)

    def _header(self) -> dict[str, str]:
        return super()._header() | summary_parts.header(self)

    def _tables(self, full: bool) -> list[Table]:
        if not self.columns:
            return []
        eigenvalues, functions = self._eigenvalue_table(), self._function_tables
        main = summary_parts.main_tables(self, eigenvalues, functions, self._permuted)
        return [*main, *(summary_parts.further_tables(self) if full else ())]

    def _conventions(self) -> list[str]:
        return [*super()._conventions(), *summary_parts.conventions(self)]

    def _plots(self) -> dict[str, Drawing]:
        plots = list(super()._plots().items())
        own = [(kind, self._drawing(kind)) for kind in ("regions", "qq")]
        return dict([*plots[:4], *own, *plots[4:]])


def _wilks(fit: Callable[[], FittedModel], spec: Spec, sample: Sample) -> tuple[float, float]:
    fitted = fit()
    minus_log = float(np.log1p(fitted.parameters.canonical.eigenvalues).sum())
    if "incomplete" in conditions_of(fitted):
        # Lambda is the larger where a group has many gaps, but the likelihood ratio is not.
        used = replace(sample, blueprint=fitted.encoder)
        ratio = ObservedTests(used).ratio(partial(beyond_rank, 0)) if used.columns else 0.0
        return float(np.exp(-minus_log)), ratio
    return float(np.exp(-minus_log)), minus_log


_WILKS: dict[str, Statistic] = {"wilks_lambda": _wilks}
