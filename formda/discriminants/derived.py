"""Discriminant analysis of features that a method derives, such as components or a kernel's."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from formda.design.group_statistics import GroupStatistics
from formda.discriminants.solver.discriminant import Discriminant, fit_discriminant
from formda.discriminants.solver.settings import Settings
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.moments import Moments


@dataclass(frozen=True, eq=False)
class DerivedDiscriminant:
    """Linear discriminant analysis of derived features, for a new method's ``fit`` to return.

    It honours weights and priors, so give the method ``weights=True, priors=True``; with
    ``results=CanonicalResults`` it gets the canonical tables and plots.

    Attributes
    ----------
    features : array (p, k), or an object with ``transform(x)``
        The weights of `x` in each feature, if the features are linear.

    Examples
    --------
    >>> import formda
    >>> sample = formda.knn("species ~ .", formda.datasets.load("iris")).sample
    >>> components = np.linalg.svd(sample.x, full_matrices=False)[2][:2].T
    >>> DerivedDiscriminant.fit(sample, components).scores(sample.x).shape
    (150, 2)
    """

    features: Any
    analysis: Discriminant
    structure: Array  # the pooled correlations of the columns of x with the scores
    sd: Array  # the pooled sds of those columns

    @staticmethod
    def fit(sample: Sample, features: Any) -> DerivedDiscriminant:
        """Analyse the features of the sample's rows."""
        x, y, w = sample.x, sample.y, sample.frequencies
        z = _derive(features, x)
        names = [f"feature {k + 1}" for k in range(z.shape[1])]
        blueprint, statistics = GroupStatistics.of_columns(
            names, sample.groups, Moments.of(z, y, w)
        )
        derived = replace(sample, blueprint=blueprint.encoded("contrasts"), data=statistics)
        analysis = fit_discriminant(derived, Settings())
        scores = analysis.scores(z[:, analysis.used]) - analysis.score_moments.means[y]
        members = (y == np.arange(len(sample.groups))[:, None]) * w
        within, df = x - (members @ x / sample.counts[:, None])[y], analysis.moments.df
        sd = np.sqrt(w @ within**2 / df)
        structure = within.T * w @ scores / df / np.where(sd > 0, sd, np.nan)[:, None]
        params = DerivedDiscriminant(features, analysis, structure, sd).params
        # The signs are read in the predictors, as in any other analysis.
        signs = np.where(
            (np.nansum(structure, 0) if params is None else sd @ params[1:]) < 0, -1, 1
        )
        return DerivedDiscriminant(features, replace(analysis, signs=signs), structure * signs, sd)

    @property
    def params(self) -> Array | None:
        """The functions' intercepts, then their coefficients on `x`; None if not linear."""
        if not isinstance(self.features, np.ndarray):
            return None
        params = self.analysis.params
        return np.vstack([params[:1], self.features[:, self.analysis.used] @ params[1:]])

    def scores(self, x: Array) -> Array:
        """Each row's canonical scores."""
        return self.analysis.scores(_derive(self.features, x)[:, self.analysis.used])

    def predict_proba(self, x: Array) -> Array:
        """Each row's posteriors."""
        return self.analysis.predict_proba(_derive(self.features, x)[:, self.analysis.used])


def _derive(features: Any, x: Array) -> Array:
    return np.asarray(x @ features if isinstance(features, np.ndarray) else features.transform(x))
