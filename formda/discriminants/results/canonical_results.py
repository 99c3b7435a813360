"""The results of any method that has canonical discriminant functions."""

from __future__ import annotations

from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from formda.discriminants.derived import DerivedDiscriminant
from formda.discriminants.results import tables
from formda.discriminants.solver.discriminant import Discriminant
from formda.errors import AbsentError
from formda.numerics.arrays import Array
from formda.plots import Axes
from formda.report.table import Table
from formda.results.base import Drawing
from formda.results.classifier import ClassifierResults
from formda.results.lazy import lazy_on_dask

Model = TypeVar("Model", bound=Discriminant | DerivedDiscriminant)


class CanonicalResults(ClassifierResults[Model]):
    """Canonical functions with their tables and plots, for a `DerivedDiscriminant` too.

    Examples
    --------
    >>> import formda
    >>> formda.discriminant("species ~ .", formda.datasets.load("iris")).functions.tolist()
    ['LD1', 'LD2']
    """

    @property
    def functions(self) -> pd.Index:
        """The names of the canonical functions: LD1, LD2, …."""
        n_functions = len(self.model.analysis.canonical.eigenvalues)
        return pd.Index([f"LD{h + 1}" for h in range(n_functions)])

    @property
    def eigenvalues(self) -> pd.Series[float]:
        """Each function's ratio of between-group to within-group sums of squares."""
        values = self.model.analysis.canonical.eigenvalues
        return pd.Series(values, self.functions, name="eigenvalue")

    @property
    def canonical_correlations(self) -> pd.Series[float]:
        """Each function's correlation with the groups."""
        values = self.model.analysis.canonical.correlations
        return pd.Series(values, self.functions, name="canonical_correlation")

    @property
    def params(self) -> pd.DataFrame:
        """The functions' intercepts and coefficients, in the predictors' own units."""
        params, origin = self._params, self.encoder.to_units(np.zeros(len(self.columns)))
        slopes = params[1:] / self.encoder.scales[:, None]
        values = np.vstack([params[0] - origin @ slopes, slopes])
        return pd.DataFrame(values, self.predictors.insert(0, "Intercept"), self.functions)

    @property
    def standardized_params(self) -> pd.DataFrame:
        """The coefficients times the pooled standard deviations."""
        values = self._params[1:] * self.model.sd[:, None]
        return pd.DataFrame(values, self.predictors, self.functions)

    @property
    def structure(self) -> pd.DataFrame:
        """Pooled within-group correlations between the predictors and the scores."""
        return pd.DataFrame(self.model.structure, self.predictors, self.functions)

    @property
    def centroids(self) -> pd.DataFrame:
        """Each group's mean scores."""
        return pd.DataFrame(self.model.analysis.score_moments.means, self.groups, self.functions)

    @lazy_on_dask
    def transform(self, newdata: Any = None) -> pd.DataFrame:
        """Each row's scores on the functions."""
        return self._evaluate(self.model.scores, newdata, self.functions)

    @property
    def _params(self) -> Array:
        if (params := self.model.params) is None:
            raise AbsentError("The functions are not linear in the predictors: see structure.")
        return params

    def _tables(self, full: bool) -> list[Table]:
        strength = np.nan_to_num(abs(self.model.structure).max(axis=1))
        shown, note = tables.most_telling(strength, "correlations")
        return [self._eigenvalue_table(), *self._function_tables(shown, note)]

    def _eigenvalue_table(self) -> Table:
        return tables.eigenvalues(self.eigenvalues, self.canonical_correlations)

    def _function_tables(self, shown: Array, notes: list[str]) -> list[Table]:
        """The coefficients and correlations of the predictors at some positions; the centroids."""
        found = []
        if self.model.params is not None:
            standardized = self.standardized_params.iloc[shown]
            found.append(
                Table("Coefficients", self.params.iloc[[0, *(shown + 1)]], "number", notes)
            )
            found.append(Table("Standardized coefficients", standardized, "fixed", notes))
        note = "Pooled within-group correlations between predictors and functions."
        found.append(Table("Structure matrix", self.structure.iloc[shown], "fixed", [note, *notes]))
        return [*found, Table("Centroids", self.centroids.rename_axis(None), "fixed")]

    def _plots(self) -> dict[str, Drawing]:
        first = "scores" if self.has_rows else "territory"
        kinds = (first, "scores", "territory", "biplot", "scree")
        return {**{kind: partial(self._draw, kind) for kind in kinds}, **super()._plots()}

    def _draw(self, kind: str, ax: Axes) -> None:
        from formda.discriminants.results.score_plots import ScorePlots

        getattr(ScorePlots(self.fitted_model, self.model_frame, self.structure), kind)(ax)

    def _figure_captions(self) -> dict[str, str]:
        one = len(self.functions) == 1
        marks = "the cut-off" if one else "centroids and decision regions"
        scores = {"scores": f"Discriminant scores by group, with {marks}."}
        functions = "function" if one else "functions"
        return {
            **(scores if self.has_rows else {"territory": "Territorial map."}),
            "biplot": f"Correlations of the predictors with the discriminant {functions}.",
            "confusion": "Cross-validated classification.",
        }
