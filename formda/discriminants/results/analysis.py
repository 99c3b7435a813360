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
from formda.discriminants.inference.incomplete import ObservedTests, beyond_rank
from formda.discriminants.results import (
    distances,
    paragraphs,
    summary_parts,
)
from formda.discriminants.results.assumptions import Assumptions, check_assumptions
from formda.discriminants.results.bootstrap import Bootstrap
from formda.discriminants.results.canonical_results import inside
from formda.discriminants.results.statistics import DiscriminantStatistics
from formda.errors import Unavailable, attempt
from formda.model.fitted_model import FittedModel
from formda.model.method import Spec
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.report.table import Table
from formda.report.wording import ALPHA
from formda.results.base import Drawing
from formda.results.descriptives import Descriptives
from formda.results.lazy import lazy_on_dask
from formda.validation.permutation import HIT_RATE, Statistic
from formda.validation.validity import conditions_of


class DiscriminantResults(DiscriminantStatistics):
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
