"""Discriminant analysis of features that a method derives, such as components or a kernel's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np

from formda.design.group_statistics import GroupStatistics
from formda.discriminants.solver.discriminant import Discriminant, fit_discriminant
from formda.discriminants.solver.settings import Settings
from formda.model.sample import Sample
from formda.model.written import ScoreFunctions
from formda.numerics.arrays import Array, members_of
from formda.numerics.moments import Moments
from formda.numerics.principal_axes import principal_axes

# The most directions of the residuals that are damped.
MAX_DAMPED = 10


@dataclass(frozen=True, eq=False)
class DerivedDiscriminant:
    """Linear discriminant analysis of derived features, for a new method's ``fit`` to return.

    It honours weights and priors, so give the method ``weights=True, priors=True``; with
    ``results=CanonicalResults`` it gets the canonical tables, plots, regions and paragraphs.
    A subclass, also a frozen dataclass, may add fields.

    Attributes
    ----------
    features : array (p, k), or an object with ``transform(x)``
        The weights of `x` in each feature, if the features are linear.
    loadings : array (p, k), or None
        If so, the regression of each column of `x` on the features.
    chosen : mapping
        The options that tuning settled, as the user would give them. Regions are measured on
        refits that hold them, since distances off subspaces of different sizes do not compare.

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
    _: KW_ONLY
    center: Array  # their overall means
    loadings: Array | None = None
    damping: Array | None = None  # what to take off the residuals' largest directions
    chosen: Mapping[str, Any] = field(default_factory=dict)
    is_rotated = False

    @classmethod
    def fit(
        cls,
        sample: Sample,
        features: Any,
        *,
        values: Array | None = None,
        shrinkage: float | None = None,
        temperature: float = 1.0,
        **fields: Any,
    ) -> Self:
        """Analyse the features of the sample's rows.

        Parameters
        ----------
        sample : Sample
        features : array (p, k), or an object with ``transform(x)``
        values : array (n, k), optional
            To analyse in place of the rows' own features, such as leave-one-out fitted values.
        shrinkage : float, optional
            Of the features' correlations toward 0.
        temperature : float
            Divides the log densities; `tune_calibrated` finds it.
        **fields
            `chosen`, and the fields of a subclass.
        """
        x, y, w = sample.x, sample.y, sample.frequencies
        z = _derive(features, x) if values is None else values
        names = [f"feature {k + 1}" for k in range(z.shape[1])]
        moments = Moments.of(z, y, w)
        blueprint, statistics = GroupStatistics.of_columns(names, sample.groups, moments)
        derived = replace(sample, blueprint=blueprint.encoded("contrasts"), data=statistics)
        analysis = fit_discriminant(derived, Settings(shrinkage=shrinkage))

        scores = analysis.scores(z[:, analysis.used]) - analysis.score_moments.means[y]
        members = members_of(y, len(sample.groups), w)
        within = x - (members @ x / sample.counts[:, None])[y]
        squares, center = w @ within**2, w @ x / w.sum()
        spreads = np.sqrt(np.outer(squares, w @ scores**2))
        structure = within.T @ (w[:, None] * scores) / np.where(spreads > 0, spreads, np.nan)
        sd = np.sqrt(squares / analysis.moments.df)
        # The signs are read in the predictors, as in any other analysis.
        leaning = np.nansum(structure, 0)
        if isinstance(features, np.ndarray):
            leaning = sd @ features[:, analysis.used] @ analysis.params[1:]
            fields |= _subspace((x - center) * np.sqrt(w)[:, None], features, sd)
        signs = np.where(leaning < 0, -1, 1)
        analysis = replace(analysis, basis=np.diag(signs), temperature=temperature)
        return cls(features, analysis, structure * signs, sd, center=center, **fields)

    @property
    def rotated(self) -> Self:
        """Itself, since these functions are never rotated."""
        return self

    @property
    def params(self) -> Array | None:
        """The functions' intercepts, then their coefficients on `x`; None if not linear."""
        if not isinstance(self.features, np.ndarray):
            return None
        params = self.analysis.params
        return np.vstack([params[:1], self.features[:, self.analysis.used] @ params[1:]])

    @property
    def flexible(self) -> bool:
        """Whether the features may follow the labels more closely than a linear function can.

        If so, the summary and the plots use validated scores however few the predictors are.
        """
        return not isinstance(self.features, np.ndarray)

    def derive(self, x: Array) -> Array:
        """The features of each row that the analysis reads."""
        return _derive(self.features, x)[:, self.analysis.used]

    def residuals(self, x: Array) -> Array | None:
        """Each row's squared distance off the features' subspace, or None if there is none.

        For linear features it is what `loadings` leave of the row, as a mean square in pooled
        sds. A subclass may supply its own on a like scale, or omit it.
        """
        if self.loadings is None or self.damping is None:
            return None
        left = x - self.center
        left = _in_sds(left - left @ self.features @ self.loadings.T, self.sd)
        squares = (left**2).sum(axis=1) - ((left @ self.damping) ** 2).sum(axis=1)
        return np.asarray(np.maximum(squares, 0) / len(self.sd))

    def scores(self, x: Array) -> Array:
        """Each row's canonical scores."""
        return self.analysis.scores(self.derive(x))

    def predict_proba(self, x: Array) -> Array:
        """Each row's posteriors."""
        return self.analysis.predict_proba(self.derive(x))

    def score_functions(self, origin: Array) -> ScoreFunctions | None:
        """The log posteriors as functions of ``x - origin``, if the features are linear."""
        found = self.analysis.score_functions(self.derive(origin[None])[0])
        if found is None or not isinstance(self.features, np.ndarray):
            return None
        slopes = self.features[:, self.analysis.used] @ found.posterior[1:]
        return ScoreFunctions(np.vstack([found.posterior[:1], slopes]))


def _subspace(x: Array, features: Array, sd: Array) -> dict[str, Array]:
    """The loadings and the damping, from centered rows times the roots of their weights.

    Features made to tell groups apart may leave large common variation, such as a spectrum's
    baseline, which would drown all else in the residuals. It is damped to the size of the rest.
    """
    z = x @ features
    loadings = np.linalg.pinv(z) @ x
    values, axes = principal_axes(_in_sds(x - z @ loadings, sd), 2 * MAX_DAMPED)
    k = len(values) // 2
    damping = axes[:, :k] * np.sqrt(1 - values[k : k + 1] / values[:k])
    return {"loadings": loadings.T, "damping": damping}


def _in_sds(x: Array, sd: Array) -> Array:
    return np.asarray(x / np.where(sd > 1e-12 * sd.max(), sd, np.inf))


def _derive(features: Any, x: Array) -> Array:
    return np.asarray(x @ features if isinstance(features, np.ndarray) else features.transform(x))
