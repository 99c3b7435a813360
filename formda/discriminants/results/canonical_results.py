"""The results of any method that has canonical discriminant functions."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_alpha
from formda.design.chunks import is_dask
from formda.discriminants.derived import DerivedDiscriminant
from formda.discriminants.inference.incomplete import ObservedTests
from formda.discriminants.results import interpretation, outliers, plotting, separation, tables
from formda.discriminants.results.membership import Membership
from formda.discriminants.results.plot_options import PlotOptions
from formda.discriminants.results.plotting import Model, ScoredResults
from formda.discriminants.results.validated_scores import (
    Fold,
    Validated,
    predictors_per_case,
    ten_folds,
    validate_scores,
)
from formda.discriminants.solver.discriminant import Discriminant
from formda.errors import AbsentError, FormdaError, Unavailable, attempt
from formda.numerics.arrays import Array
from formda.numerics.moments import Moments
from formda.plots import style
from formda.report.blocks import Picture
from formda.report.prose import paragraph
from formda.report.summary import Passage
from formda.report.table import Table
from formda.results.base import Drawing
from formda.results.lazy import lazy_on_dask
from formda.validation.assessing import validate
from formda.validation.assessment import Assessment
from formda.validation.resampling import in_passes
from formda.validation.validity import conditions_of, objection

# With more predictors than this for each case, even noise gives scores that separate the groups.
MANY = 0.2


class CanonicalResults(ScoredResults[Model]):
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
    def variance_shares(self) -> pd.Series[float]:
        """Each function's share of the variance between groups, after any rotation."""
        shares = self.model.rotated.analysis.canonical.shares
        return pd.Series(shares, self.functions, name="share")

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
        """Pooled within-group correlations of predictors and scores, under any shrinkage."""
        return pd.DataFrame(self.model.rotated.structure, self.predictors, self.functions)

    @property
    def centroids(self) -> pd.DataFrame:
        """Each group's mean scores."""
        means = self.model.rotated.analysis.score_moments.means
        return pd.DataFrame(means, self.groups, self.functions)

    @lazy_on_dask
    def transform(self, newdata: Any = None) -> pd.DataFrame:
        """Each row's scores on the functions."""
        return self._evaluate(self.model.rotated.scores, newdata, self.functions)

    @property
    def validated_scores(self) -> pd.DataFrame:
        """Each training case's scores on functions that were fitted without it, in ten folds."""
        scores = self._validated @ self.model.analysis.rotation
        return pd.DataFrame(scores, self.sample.index, self.functions)

    @property
    def validated_correlations(self) -> pd.Series[float]:
        """The canonical correlations that those scores bear out; on noise, 0 or below."""
        values = self._held_out.correlations
        return pd.Series(values, self.functions, name="validated_correlation")

    @property
    def scores_flatter(self) -> bool:
        """Whether the summary and plots use the validated scores.

        They do if the predictors are many for the cases, or the features are flexible.
        """
        return self._flexible or predictors_per_case(self.fitted_model) > MANY

    @property
    def outliers(self) -> pd.Index:
        """The labels of the gross outliers; after ``robust=True``, of the cases set aside.

        A case is gross if one of its values lies 10 robust standard deviations from its group's
        median, or if it lies further from the group than any case would in 999 of 1,000 normal
        samples. `assumptions` lists the milder ones.
        """
        return self.sample.index[self._outliers]

    @cached_property
    def observed(self) -> ObservedTests | None:
        """The tests of incomplete rows, if only gaps stand in the way of the usual ones."""
        conditions = conditions_of(self.fitted_model)
        plain = self.has_rows and not objection("difference", conditions - {"incomplete"})
        if "incomplete" in conditions and plain and not self.sample.has_sampling_weights:
            return ObservedTests(replace(self.sample, blueprint=self.encoder))
        return None

    def typicality(self, newdata: Any = None) -> pd.DataFrame:
        """For each group, the chance that a new member lies further out than the row does.

        The row's distances, on the functions and off them, are held against those of cases that
        were left out in ten folds. Training rows are judged by the fit without their fold. A
        group of fewer than three cases, or subjects, gets NaN.
        """
        found: pd.DataFrame = self._typicality(newdata, self._membership)
        if newdata is None:
            values = found.to_numpy(copy=True)
            own = np.delete(np.arange(len(self.sample)), self._slips)
            held_out = self._membership.of_cases(len(self.sample))
            values[self.sample.design.positions[own]] = held_out[own]
            return pd.DataFrame(values, found.index, found.columns)
        return found

    def regions(self, newdata: Any = None, alpha: float = 0.05) -> pd.DataFrame:
        """The groups that each row could belong to: one, several or none.

        A group's region holds a share 1 − alpha of its new members. If some `typicality` is
        missing, the columns are of pandas' nullable boolean type.
        """
        alpha, typicality = check_alpha(alpha), self.typicality(newdata)
        if is_dask(typicality):
            return typicality.map_partitions(inside, alpha)  # type: ignore[no-any-return, operator]
        return inside(typicality, alpha)

    plot = plotting.plot

    def _priors_sentence(self) -> str:
        calibrated = self.model.analysis.temperature != 1
        text = "Posterior probabilities were calibrated by cross-validation." if calibrated else ""
        return paragraph(text, super()._priors_sentence())

    def _findings(self) -> list[Passage]:
        if not self.columns:
            return []
        kind = "scores" if self.has_rows else "territory"
        caption = self._figure_captions()[kind].removesuffix(".")
        picture = Picture(caption, lambda: interpretation.with_function_names(self.plot(kind)))
        return self._interpretation.passages(
            *self._function_tests(), self._result_sentences(), picture
        )

    def _function_tests(self) -> tuple[Table | None, list[str]]:
        """Columns for the table of functions, and the sentences that report them."""
        return None, []

    @property
    def _n_tested(self) -> int | None:
        """How many functions separate the groups, if tests of each say so."""
        return None

    @cached_property
    def _interpretation(self) -> interpretation.Interpretation:
        """All that the report says of the functions."""
        tested, linear = self._n_tested, self.model.params is not None
        held_out = None
        if self.scores_flatter or (tested is None and len(self.groups) > 2):
            held_out = attempt(lambda: self.validated_scores.to_numpy())
        scores = None if isinstance(held_out, Unavailable) else held_out
        strength = self._eigenvalue_table().data
        centroids = self.centroids
        if self.scores_flatter:
            strength = strength.filter(["validated_correlation"])
            centroids = centroids.iloc[:0] if scores is None else self._validated_centroids
        if scores is not None:
            apart = separation.by_validation(scores, self.sample)
        else:
            apart = separation.by_distances(self.model.rotated.analysis, bool(tested))
        if self.model.is_rotated:
            tested = None  # a rotation spreads what the tests found over all the functions
        ends = separation.ends(centroids.to_numpy(), apart, tested, self._groups_differ)
        return interpretation.Interpretation(
            self.fitted_model,
            strength,
            self.structure,
            self.standardized_params if linear else None,
            self.params if linear else None,
            centroids,
            self.variance_shares,
            ends,
            self.scores_flatter,
            self._differing,
        )

    @property
    def _differing(self) -> Array:
        """Which predictors may be named as telling, if a function is."""
        return np.ones(len(self.columns), dtype=bool)

    @property
    def _validated_centroids(self) -> pd.DataFrame:
        moments = Moments.of(self.validated_scores.to_numpy(), self.sample.y, self.sample.weights)
        sds = np.sqrt(np.diagonal(moments.pooled_cov))
        means = moments.means / np.where(sds > 0, sds, 1)
        return pd.DataFrame(means, self.groups.rename(None), self.functions)

    @property
    def _flexible(self) -> bool:
        return isinstance(self.model, DerivedDiscriminant) and self.model.flexible

    @cached_property
    def _outliers(self) -> Array:
        found = self.model.analysis.set_aside
        whole = self.model if isinstance(self.model, Discriminant) else None
        return outliers.gross_outliers(self.sample, whole) if found is None else found

    def _conventions(self) -> list[str]:
        named = self.has_rows and len(self._outliers)
        own = [outliers.outlier_note(self.sample, self._outliers, self.options)] if named else []
        return [*own, *super()._conventions()]

    @property
    def _slips(self) -> Array:
        """The gross outliers of a robust fit, which would swamp what is measured in its folds."""
        robust = self.model.analysis.settings.robust
        return outliers.gross_outliers(self.sample, None) if robust else np.zeros(0, dtype=int)

    @cached_property
    def _membership(self) -> Membership:
        # Rows that were filled in lie closer to the fit than whole new rows will.
        if self.fitted_model.case_counts.n_incomplete:
            raise FormdaError("Validated regions and typicality need complete training rows.")
        return Membership.of(self.fitted_model, self.sample, self._slips)

    @lazy_on_dask
    def _typicality(self, newdata: Any, membership: Membership) -> pd.DataFrame:
        return self._evaluate(partial(membership.of_rows, self.model), newdata, self.groups)

    @property
    def _validated(self) -> Array:
        return self._held_out.scores

    @cached_property
    def _held_out(self) -> Validated:
        self.model.analysis.with_functions()
        return validate_scores(self.fitted_model, self.sample, self._folds, self._slips)

    @cached_property
    def _folds(self) -> list[Fold]:
        return ten_folds(self.fitted_model, self.sample)

    def _validate(self) -> Assessment:
        """On the folds of the validated scores, if the summary needs those and they are its own."""
        if not (self.scores_flatter and self.columns) or self.sample.has_copies:
            return super()._validate()
        return validate(
            self.fitted_model,
            self.sample,
            known=lambda: in_passes(self.sample, ((f.test, f.answers) for f in self._folds)),
        )

    @property
    def _params(self) -> Array:
        if (params := self.model.rotated.params) is None:
            raise AbsentError("The functions are not linear in the predictors: see structure.")
        return params

    def _tables(self, full: bool) -> list[Table]:
        strength = np.nan_to_num(abs(self.model.structure).max(axis=1))
        shown, note = tables.most_telling(strength, "correlations")
        *predictors, centroids = self._function_tables(shown, note)
        if not self.scores_flatter:
            return [self._eigenvalue_table(), *predictors, centroids]
        return [*self._validated_tables(), *predictors]

    def _validated_tables(self) -> list[Table]:
        """In place of eigenvalues and centroids that would show groups even in noise."""
        if isinstance(found := attempt(lambda: self.validated_correlations), Unavailable):
            return []
        centroids = self._validated_centroids
        note = "From the scores of cases held out in ten folds; the fitted ones flatter."
        headings = {"validated_correlation": "Validated r"}
        return [
            Table("Canonical correlations", found.to_frame(), "fixed", [note], headings),
            Table("Validated centroids", centroids, "fixed", ["In pooled sds of those scores."]),
        ]

    def _eigenvalue_table(self) -> Table:
        shown, notes = {"canonical_correlation": self.canonical_correlations}, []
        if self.scores_flatter:
            notes.append(
                "With so many predictors for the cases, even noise gives large eigenvalues."
            )
            if self.objection("manova") or self.objection("bootstrap"):  # no test could judge it
                shown.clear()
            if not isinstance(found := attempt(lambda: self.validated_correlations), Unavailable):
                shown["validated_correlation"] = found
                notes.append("Validated r is from the scores of cases held out in ten folds.")
        return tables.eigenvalues(
            self.eigenvalues, self.model.analysis.canonical.shares, shown
        ).noting(*notes)

    def _function_tables(self, shown: Array, notes: list[str]) -> list[Table]:
        """The coefficients and correlations of the predictors at some positions; the centroids."""
        found = []
        if self.model.params is not None:
            standardized = self.standardized_params.iloc[shown]
            found.append(
                Table("Coefficients", self.params.iloc[[0, *(shown + 1)]], "number", notes)
            )
            found.append(Table("Standardized coefficients", standardized, "fixed", notes))
        is_shrunk = isinstance(self.model, Discriminant) and self.model.pooled.shrinkage
        shrunk = ", from the shrunk covariance" if is_shrunk else ""
        note = f"Pooled within-group correlations between predictors and functions{shrunk}."
        found.append(Table("Structure matrix", self.structure.iloc[shown], "fixed", [note, *notes]))
        apart = (
            ["With so many predictors, even noise sets them apart."] if self.scores_flatter else []
        )
        return [*found, Table("Centroids", self.centroids.rename_axis(None), "fixed", apart)]

    def _plots(self) -> dict[str, Drawing]:
        first = "scores" if self.has_rows else "territory"
        kinds = [first, "scores", "territory", "biplot", "scree"]
        if isinstance(self.model, DerivedDiscriminant) and self.scores_flatter and self.has_rows:
            kinds = ["scores", "biplot"]  # the others draw the fitted separation
        return {**{kind: self._drawing(kind) for kind in kinds}, **super()._plots()}

    def _drawing(self, kind: str) -> Drawing:
        return partial(plotting.draw_kind, self, kind, PlotOptions())

    def _figure_captions(self) -> dict[str, str]:
        one = len(self.functions) == 1
        marks = "the cut-off" if one else "centroids and decision regions"
        marks = "centroids" if len(self.groups) > style.MANY_GROUPS else marks
        whose = "Cross-validated discriminant" if self.scores_flatter else "Discriminant"
        scores = {"scores": f"{whose} scores by group, with {marks}."}
        functions = "function" if one else "functions"
        return {
            **(scores if self.has_rows else {"territory": "Territorial map."}),
            "biplot": f"Correlations of the predictors with the discriminant {functions}.",
            "confusion": "Cross-validated classification.",
        }


def inside(typicality: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Whether each row lies in each group's region; missing where its typicality is."""
    found, unknown = typicality >= alpha, typicality.isna()
    return found.astype("boolean").mask(unknown) if unknown.any(axis=None) else found
