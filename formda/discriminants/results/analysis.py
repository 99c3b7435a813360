"""The results of a discriminant analysis, put together."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from formda.discriminants.model import regions
from formda.discriminants.model.rules import Distances
from formda.discriminants.model.settings import RULES
from formda.discriminants.results import prose, tables
from formda.discriminants.results.assumptions import Assumptions, check_assumptions
from formda.discriminants.results.bootstrap import Bootstrap
from formda.discriminants.results.permutation import permutation_test
from formda.discriminants.results.rows import RowResults
from formda.errors import FormdaError
from formda.fitting.resampling import Scheme
from formda.fitting.study import fit_study
from formda.numerics.arrays import Array
from formda.options import check_seed
from formda.report.numbers import show
from formda.report.table import Table
from formda.results.base import Drawing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLOTS = ("scores", "territory", "biplot", "scree", "regions", "qq")
SUMMARY_PERMUTATIONS = 1999


class DiscriminantResults(RowResults):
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

    def assumptions(self) -> Assumptions:
        """Check equal covariances, normality, collinearity, outliers and sample size."""
        return check_assumptions(self)

    def bootstrap(self, n: int = 2000, seed: int | None = None) -> Bootstrap:
        """Resample for intervals and the .632+ error rate; `seed` defaults to the fit's."""
        return Bootstrap(self, self._trained.method, self._fit.options, n, self._seed(seed))

    def permutation_test(self, n: int = 2000, seed: int | None = None) -> pd.DataFrame:
        """Test Wilks' lambda and the validated hit rate against n shuffles of the groups.

        Any selection or tuning is repeated for each. It assumes neither normality nor, with
        ``subject``, independent rows. `seed` defaults to the fit's.
        """
        return self._permute(n, seed, "loo" if self._closed_form else "folds")

    def describe(self) -> str:
        """A Methods paragraph and a Results paragraph in APA style, from the fitted numbers."""
        return prose.describe(self)

    def _permute(self, n: int, seed: int | None, validation: str | None) -> pd.DataFrame:
        method, options = self._trained.method, self._fit.options
        return permutation_test(method, options, self.sample, n, self._seed(seed), validation)

    def _seed(self, seed: int | None) -> int:
        return self.sample.seed if seed is None else check_seed(seed)

    @property
    def _permutes(self) -> bool:
        """Whether a permutation test stands in for the usual ones."""
        return self._study.subject is not None

    @cached_property
    def _wilks_permuted(self) -> pd.DataFrame | str:
        try:
            return self._permute(SUMMARY_PERMUTATIONS, None, None)
        except FormdaError as error:
            return str(error)

    def _own_group_distances(self) -> tuple[Array, Array]:
        """Each case's leave-one-out distance to its own group, and its typicality there."""
        model, parts = self._region_model(None), []
        for block in self.sample.blocks():
            distances, y = self._left_out(model, block), self.sample.y[block]
            parts.append([v[y, np.arange(len(y))] for v in np.broadcast_arrays(*distances)])
        own = Distances(*np.hstack(parts))
        return own.squared, regions.typicality(own, model.space.means.shape[1])

    def _with_covariance(self, covariance: str) -> Self:
        method = self._trained.method
        if "pooling" in method.defaults:
            changed: dict[str, object] = {"pooling": float(covariance == "pooled")}
        else:
            changed = {"covariance": covariance}
        return type(self)(fit_study(method, self._study, {**self._fit.options, **changed}))

    @property
    def _title(self) -> str:
        settings = self.model.settings
        kind = "Quadratic" if settings.separate else "Linear"
        return (
            f"{'Regularized' if settings.pooling or self.model.tuned else kind} discriminant "
            "analysis"
        )

    def _header(self) -> dict[str, str]:
        settings = self.model.settings
        header = {**super()._header(), "Covariance": settings.covariance, "Rule": settings.rule}
        if settings.pooling:
            header["Covariance"] = f"separate, {settings.pooling:.0%} pooled"
        if self.shrinkage:
            auto = " (Ledoit–Wolf)" if settings.shrinkage == "auto" else ""
            header["Shrinkage"] = show(self.shrinkage, "fixed") + auto
        if settings.n_functions:
            header["Functions used"] = f"{settings.n_functions} of {len(self.functions)}"
        return header

    def _tables(self, full: bool) -> list[Table]:
        if not self.columns:
            return []
        main = tables.main_tables(self, self._function_tests())
        return [*main, *(tables.further_tables(self) if full else ())]

    def _function_tests(self) -> list[Table]:
        if not self._permutes:
            return [] if self.shrinkage else [tables.wilks_table(self)]
        if isinstance(test := self._wilks_permuted, str):
            return []
        note = f"{SUMMARY_PERMUTATIONS:,} shuffles of the groups that respect the subjects."
        data = test.set_axis(["Wilks' lambda"]).rename(columns={"statistic": "Value"})
        return [Table("Permutation test", data, {"Value": "fixed"}, [note])]

    def _conventions(self) -> list[str]:
        settings = self.model.settings
        rule = RULES[settings.rule]
        if settings.rule == "bayes" and self.model.stakes.costs is None:
            rule = "largest posterior probability"
        notes = [
            f"Cases are assigned by {rule}. Priors are {self._stakes.source}, and are held at "
            "these values in validation.",
            "The functions come from the pooled covariance (divisor n − g) and do not depend on "
            "the priors. Each has unit pooled variance and overall mean 0, and its standardized "
            "coefficients sum to a positive number.",
        ]
        if self.shrinkage:
            notes.append("Shrinkage invalidates Wilks' tests and the like; use permutation_test().")
        if self.model.tuned:
            notes.append(
                "Pooling and shrinkage were chosen by cross-validation, again in every fold."
            )
        if self._permutes:
            notes.append(
                "A subject's rows are not independent, so the usual p-values are withheld."
            )
        if not isinstance(self._validated, str) and not (
            self._closed_form or Scheme.default(self.sample).leaves_one_out
        ):
            notes.append("Leave-one-out has no closed form here, so folds are shown; loo() refits.")
        return [*notes, *super()._conventions()]

    def _plots(self) -> dict[str, Drawing]:
        kinds = PLOTS if self.has_rows else ("territory", *PLOTS)
        return {**{kind: partial(self._draw, kind) for kind in kinds}, **super()._plots()}

    def _draw(self, kind: str, ax: Axes) -> None:
        from formda.discriminants.results.drawings import Drawings

        getattr(Drawings(self), kind)(ax)

    def _prose(self) -> str:
        return self.describe()

    def _figure_captions(self) -> dict[str, str]:
        one = len(self.functions) == 1
        scores = "Discriminant scores by group, with " + (
            "the cut-off." if one else "centroids and decision regions."
        )
        return {
            **({"scores": scores} if self.has_rows else {"territory": "Territorial map."}),
            "biplot": "Correlations of the predictors with the discriminant function"
            + ("." if one else "s."),
            "confusion": "Cross-validated classification.",
        }
