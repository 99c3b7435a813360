"""The one or two functions that a plot shows: where the cases lie on them, and the rule there."""

from functools import cached_property

import numpy as np

from formda.design.model_frame import ModelFrame
from formda.discriminants.inference.mean_regions import mean_regions
from formda.discriminants.inference.regions import radii
from formda.discriminants.results import distances
from formda.discriminants.solver.covariances import is_regular, mixture
from formda.discriminants.solver.discriminant import Discriminant
from formda.errors import FormdaError, Unavailable, require
from formda.model.fitted_model import FittedModel
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.decisions import first_best
from formda.numerics.distributions import chi2_critical
from formda.numerics.moments import Moments
from formda.validation.validity import conditions_of, objection


class Plane:
    """The functions at some positions, after any rotation. `validated` scores are unrotated.

    An ellipse is the matrix A of (x − centroid)′ A⁻¹ (x − centroid) ≤ 1.
    """

    def __init__(
        self,
        fitted: FittedModel,
        cases: ModelFrame | Unavailable,
        positions: list[int],
        validated: Array | None = None,
    ) -> None:
        self.fitted, self.cases, self.validated = fitted, cases, validated
        self.model: Discriminant = fitted.parameters.analysis.with_functions()
        self.positions, self.r = positions, len(positions)
        self.axes = self.model.rotation[:, positions]
        self.moments = self.model.score_moments.project(self.axes)
        if validated is not None:
            self.moments = Moments.of(self.points, require(cases).strata, require(cases).weights)
        self.centroids, settings = self.moments.means, self.model.settings
        read = 1 if settings.cutoff else settings.n_functions or np.inf
        self.in_rule = np.array(positions) < read

    @cached_property
    def _scores(self) -> Array:
        if self.validated is not None:
            return self.validated
        design = require(self.cases).design
        return self.fitted.evaluate(self.fitted.parameters.scores, design, len(self.axes))

    @cached_property
    def points(self) -> Array:
        """The cases."""
        return np.asarray(self._scores @ self.axes)

    def classify(self, points: Array) -> Array:
        """The group that the rule gives each point, from those of the functions that it reads."""
        model, turn = self._rule
        return first_best(model.utilities((points[:, self.in_rule] @ turn).T))

    @cached_property
    def _rule(self) -> tuple[Discriminant, Array]:
        """The analysis on the plane's own canonical axes, and the turn that leads to those."""
        axes, settings = self.axes[:, self.in_rule], self.model.settings
        turn = np.linalg.eigh(axes.T * self.model.canonical.eigenvalues @ axes)[1][:, ::-1]
        model = self.model.combined(axes @ turn).reduced(len(turn))
        singular = (not is_regular(model.space, j) for j in range(len(self.centroids)))
        if settings.separate and not settings.pooling and any(singular):
            raise FormdaError("A group is too small to draw its region under separate covariances.")
        return model, turn

    @property
    def rule_dimensions(self) -> int:
        """The number of dimensions that the whole rule reads."""
        settings = self.model.settings
        if settings.cutoff:
            return 1
        beyond = settings.separate or settings.rule == "small-sample"
        return settings.n_functions or len(self.model.used if beyond else self.axes)

    def data_ellipses(self, share: float) -> Array:
        """Each group's own normal ellipse, which holds about that share of the cases drawn."""
        cases = require(self.cases)
        moments = Moments.of(self.points, cases.strata, cases.weights)
        dfs = np.where(moments.counts > self.r, moments.counts - 1, np.nan)
        return np.asarray(moments.scatters / dfs[:, None, None] * chi2_critical(1 - share, self.r))

    def mean_ellipses(self) -> Array:
        """Each group's 95% confidence region for the mean score of new cases."""
        require(objection("moments", conditions_of(self.fitted) - {"repeated"}))
        fitted, cases, candidates = self.fitted, require(self.cases), None
        if self.validated is None:
            candidates = Sample(fitted.blueprint, cases, fitted.rule, fitted.seed).moments
        return mean_regions(self._scores, cases, self.axes, candidates)

    def membership_ellipses(self) -> Array:
        """The region that holds 95% of each group's new members."""
        model = distances.region_model(self.fitted, self.r)
        counts, separate = model.moments.counts, model.settings.separate
        reach = radii(counts, counts - 1 if separate else model.moments.df, self.r, 0.05)
        mixes = [mixture(self.moments, j if separate else None) for j in range(len(counts))]
        return np.asarray(np.einsum("j,jk,kab->jab", reach**2, mixes, self.moments.scatters))
