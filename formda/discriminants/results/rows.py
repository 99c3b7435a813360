"""What a discriminant analysis says about each row."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import as_pandas
from formda.design.matrix import Design
from formda.discriminants.closed_form import has_closed_form, leave_one_out
from formda.discriminants.model import regions
from formda.discriminants.model.discriminant import Discriminant
from formda.discriminants.model.leave_one_out import left_out_distances
from formda.discriminants.model.rules import Distances
from formda.discriminants.results.statistics import Statistics, check_alpha
from formda.errors import FormdaError, listing
from formda.fitting.assessing import validation_setting
from formda.fitting.resampling import Scheme, outcomes
from formda.numerics import decisions
from formda.numerics.arrays import Array
from formda.options import check_choice, check_count
from formda.results.lazy import lazy_on_dask
from formda.validation.assessment import Assessment


class RowResults(Statistics):
    """Scores, distances, regions and leave-one-out."""

    @lazy_on_dask
    def transform(self, newdata: Any = None, basis: str = "canonical") -> pd.DataFrame:
        """Each row's scores; with ``basis="elementary"``, (m_j − m)′S⁻¹x for each group j."""
        model = self.model
        if check_choice("basis", basis, ("canonical", "elementary")) == "canonical":
            return self._evaluate(model.canonical.scores, newdata, self.functions)
        gaps = (model.moments.means - model.canonical.origin).T
        slopes = model.pooled.coefficients(model.pooled.whiten(gaps))
        return self._evaluate(lambda x: x @ slopes, newdata, self.groups)

    @lazy_on_dask
    def mahalanobis(self, newdata: Any = None) -> pd.DataFrame:
        """Each row's squared distance to each group, in the space where the fit classifies."""
        return self._evaluate(self._squared_distances, newdata, self.groups)

    @lazy_on_dask
    def typicality(self, newdata: Any = None, n_functions: int | None = None) -> pd.DataFrame:
        """For each group, the chance that a member lies further from its mean than the row does.

        Training rows are judged by the fit without them. `n_functions` measures in the first
        functions only, which covers too little in small samples.
        """
        design = self._design(newdata)
        values = self._typicality(design, newdata is None, n_functions)
        return pd.DataFrame(values.T, design.frame.index, self.groups, copy=False)

    @lazy_on_dask
    def regions(
        self, newdata: Any = None, alpha: float = 0.05, n_functions: int | None = None
    ) -> pd.DataFrame:
        """The groups that each row could belong to: one, several or none.

        A group's region holds a share 1 − alpha of its new members. If some row lacks a
        predictor, the columns are of pandas' nullable boolean type and that row is missing.
        """
        typicality = self.typicality(newdata, n_functions)
        inside, unknown = typicality >= check_alpha(alpha), typicality.isna()
        return inside.astype("boolean").mask(unknown) if unknown.any(axis=None) else inside

    @lazy_on_dask
    def casewise(self, newdata: Any = None) -> pd.DataFrame:
        """Each row's actual, predicted and second-best group, posteriors, distances and scores."""
        model, labels, trained = self.model, self._response.labels, self._trained
        design, g = self._design(newdata), len(self.groups)
        index, cases = design.frame.index, np.arange(len(design))
        proba, best = trained.classify(design)
        merits = trained.apply(lambda x: model.merits(model.place(x)).T, design, g)
        tied = decisions.leaders(merits).sum(axis=0) > 1
        # Far from a border the runner-up's posterior is 0, so distance ranks it.
        squared = trained.apply(self._squared_distances, design, g)
        if model.settings.rule == "bayes" and model.stakes.costs is None:
            merits = (
                2 * decisions.log(model.stakes.priors)[:, None] - squared - model.gaussians.log_dets
            )
        merits[best, cases] = -np.inf
        second = np.where(best < 0, -1, merits.argmax(axis=0))
        inexact = self._why_no_regions or not self.columns
        typicality = np.nan if inexact else self._typicality(design, newdata is None, None, best)
        scores = trained.apply(model.canonical.scores, design, len(self.functions))
        columns = {
            "actual": labels(self._actual(newdata, len(design)), index).array,
            "predicted": labels(best, index).array,
            "posterior": proba[best, cases],
            "D2": squared[best, cases],
            "typicality": typicality,
            "tied": tied,
            "second": labels(second, index).array,
            "second_posterior": proba[second, cases],
            "second_D2": squared[second, cases],
        }
        return pd.DataFrame(columns | dict(zip(self.functions, scores, strict=True)), index)

    def _squared_distances(self, x: Array) -> Array:
        return self.model.gaussians.distances(self.model.place(x)).T

    def _actual(self, newdata: Any, n: int) -> Array:
        """The true groups where they are known, and else −1."""
        actual, response = np.full(n, -1), self._response
        if response.variable is None or (newdata is not None and response.by_batch):
            return actual
        names = response.variable.columns
        if newdata is not None and not set(names) <= set(map(str, as_pandas(newdata).columns)):
            return actual
        return response.known_groups(self._design(newdata, names).frame)

    @property
    def _why_no_regions(self) -> str:
        if self.shrinkage or self.model.settings.pooling:
            return "once covariances are shrunk"
        return (
            ""
            if self._study.subject is None
            else "for repeated measures; average each subject's rows"
        )

    def _region_model(self, n_functions: int | None) -> Discriminant:
        model = self._with_functions()
        if self._why_no_regions:
            raise FormdaError(f"Regions and typicality do not hold {self._why_no_regions}.")
        if n_functions is not None:
            return model.reduced(check_count("n_functions", n_functions, 1, len(self.functions)))
        # Separate covariances that were fitted to the scores may not exist for the predictors.
        return model if model.settings.separate else model.reduced(None)

    def _typicality(
        self, design: Design, own: bool, r: int | None, only: Array | None = None
    ) -> Array:
        """(g, n), or with `only` just the entries of one group for each row."""
        model = self._region_model(r)
        q, g = model.space.means.shape[1], len(self.groups)
        squared = self._trained.apply(
            lambda x: model.gaussians.distances(model.place(x)).T, design, g
        )
        whole = model.distances(np.zeros((q, 0)))
        counts, df = (np.array(np.broadcast_to(v, squared.shape)) for v in (whole.counts, whole.df))
        for block in self.sample.blocks() if own else ():
            rows, distances = self.sample.design.take(block).positions, self._left_out(model, block)
            squared[:, rows], counts[:, rows], df[:, rows] = (
                distances.squared,
                distances.counts,
                distances.df,
            )
        at = ... if only is None else (only, np.arange(len(design)))
        return regions.typicality(
            whole._replace(squared=squared[at], counts=counts[at], df=df[at]), q
        )

    def _left_out(self, model: Discriminant, block: slice) -> Distances:
        sample = self.sample
        points = model.place(self.encoder.read(sample.design.take(block)).T)
        weights = None if sample.weights is None else sample.weights[block]
        return left_out_distances(model, points, sample.y[block].astype(int), weights)[0]

    @property
    def _closed_form(self) -> bool:
        return has_closed_form(self.model, self.sample) and not (
            self.model.selection or self.model.tuned
        )

    def _validate(self, scheme: Scheme) -> Assessment:
        if not (scheme.leaves_one_out and self._closed_form):
            return super()._validate(scheme)
        proba, assigned, failed = leave_one_out(self._trained, self._fit.options, self.sample)
        notes = []
        if len(failed):
            notes.append(
                f"Without any one of rows {listing(self.sample.index[failed])} the covariance is "
                "singular, so each counts as misclassified."
            )
        setting = validation_setting(self._study, scheme, *notes)
        return Assessment(setting, [outcomes(self.sample, proba, assigned)])

    def _default_validation(self) -> Assessment:
        return self.loo() if self._closed_form else super()._default_validation()
