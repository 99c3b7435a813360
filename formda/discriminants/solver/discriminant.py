"""The fitted analysis: normal populations, canonical functions and a rule."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from formda.discriminants.solver import covariances, rules
from formda.discriminants.solver.canonical import Canonical, correlations_with
from formda.discriminants.solver.rules import Distances
from formda.discriminants.solver.selection import Selection
from formda.discriminants.solver.settings import Settings
from formda.errors import FormdaError
from formda.model.decision_rule import DecisionRule
from formda.model.sample import Sample
from formda.model.written import ScoreFunctions
from formda.numerics import decisions
from formda.numerics.arrays import Array
from formda.numerics.gaussian import Gaussians
from formda.numerics.moments import Moments
from formda.numerics.threads import threads_for
from formda.numerics.whitening import Whitener

# A search among more columns than this for each case makes the groups look tighter than they are.
MAX_SEARCHED = 0.2


@dataclass(frozen=True, eq=False)
class Discriminant:
    """A fitted analysis. It classifies in its *space*: the predictors, or the first scores."""

    used: Array
    moments: Moments
    settings: Settings
    decision_rule: DecisionRule
    pooled: Whitener
    own: tuple[Whitener, ...] = ()  # each group's covariance of the predictors, if they are used
    knows_spreads: bool = True
    selection: Selection | None = None  # the stepwise search that chose the columns
    tuned: tuple[str, ...] = ()  # the options that were chosen by cross-validation
    set_aside: Array | None = None  # the positions of the cases that a robust fit left out
    temperature: float = 1.0  # divides the log densities, to calibrate the posteriors
    basis: Array | None = None  # combines the functions, to reverse, rotate or pick them
    marginalizes = True

    @property
    def analysis(self) -> Discriminant:
        """Itself, so that results can treat it like a `DerivedDiscriminant`."""
        return self

    @property
    def conditions(self) -> list[str]:
        """What the usual tests do not allow for."""
        search = self.selection if self.selection and self.selection.limits.max_steps != 0 else None
        found = {
            "shrunk": self.pooled.shrinkage,
            "blended": self.settings.pooling,
            "trimmed": self.set_aside is not None,
            "selected": search,
            "screened": search and search.moments.means.shape[1] > MAX_SEARCHED * self.moments.df,
        }
        return [name for name, holds in found.items() if holds]

    def with_functions(self) -> Discriminant:
        """Itself, unless it has no predictor."""
        if not len(self.used):
            raise FormdaError("No term was selected, so there are no discriminant functions.")
        return self

    @property
    def sd(self) -> Array:
        """The pooled standard deviations."""
        return self.pooled.sd

    @property
    def group_dfs(self) -> Array:
        """The divisor of each group's covariance; NaN for a group of one case."""
        if not self.knows_spreads:
            raise FormdaError("Only the pooled covariance was given, not each group's.")
        return np.where(self.moments.counts > 1, self.moments.counts - 1, np.nan)

    @property
    def group_sds(self) -> Array:
        """Each group's standard deviations."""
        return np.asarray(np.sqrt(self.moments.squares / self.group_dfs[:, None]))

    @cached_property
    def canonical(self) -> Canonical:
        """The functions, always from the pooled covariance."""
        with threads_for(len(self.used)):
            found = Canonical.of(self.moments.counts, self.moments.means, self.pooled)
        return found if self.basis is None else found.combined(self.basis)

    def combined(self, basis: Array) -> Discriminant:
        """The same analysis, with orthonormal combinations of its functions in their place."""
        basis = basis if self.basis is None else self.basis @ basis
        return replace(self, basis=basis, settings=replace(self.settings, rotate=None))

    @cached_property
    def rotation(self) -> Array:
        """From the functions to those that results show. Only those in the space are rotated."""
        if self.settings.rotate and len(self.used):
            return self.canonical.varimax(self.settings.n_functions)
        return np.eye(len(self.canonical.eigenvalues))

    @property
    def rotated(self) -> Discriminant:
        """The analysis as results show it. The rule never reads it."""
        return self._rotated if self.is_rotated else self

    @property
    def is_rotated(self) -> bool:
        """Whether ``rotate`` was given and there were two or more functions to rotate."""
        return bool(self.settings.rotate) and len(self.rotation[: self.settings.n_functions]) > 1

    @cached_property
    def _rotated(self) -> Discriminant:
        return self.combined(self.rotation)

    @property
    def params(self) -> Array:
        """The functions' intercepts, then their coefficients."""
        return self.canonical.params

    @property
    def structure(self) -> Array:
        """The predictors' correlations with the scores, under the pooled covariance as shrunk."""
        v, variances, s = self.canonical.coefficients, self.sd**2, self.pooled.shrinkage
        products = (1 - s) / self.moments.df * self.moments.within_times(v) + s * variances[
            :, None
        ] * v
        return correlations_with(v, products, variances)

    def correlations(self, total: bool) -> Array:
        """The predictors' correlations with the scores between the groups' means, or in total."""
        moments, v, root = self.moments, self.canonical.coefficients, self.moments.between_root
        products, squares = root.T @ (root @ v), (root**2).sum(axis=0)
        if total:
            products, squares = products + moments.within_times(v), squares + moments.squares.sum(0)
        return correlations_with(v, products, squares)

    def scores(self, x: Array) -> Array:
        """Each row's canonical scores; of an incomplete row, those that are to be expected."""
        return self.canonical.scores(self.completed(x))

    def completed(self, x: Array) -> Array:
        """Rows with the expected value in each gap."""
        return self._populations.expected(x.T, self.decision_rule.priors).T

    @cached_property
    def _populations(self) -> Gaussians:
        return Gaussians(self.moments.means, self.own or (self.pooled,))

    def squared_distances(self, x: Array) -> Array:
        """From each row to each group, in the space."""
        return self.distances(self.place(x)).squared.T

    @cached_property
    def score_moments(self) -> Moments:
        """The moments of all the functions' scores."""
        return self.moments.project(self.canonical.coefficients, self.canonical.origin)

    @cached_property
    def score_sds(self) -> Array:
        """Each group's sd on each function; 1, the pooled value, where it cannot be known."""
        df = self.moments.counts[:, None] - 1
        squares = np.maximum(self.score_moments.squares, 0)
        return np.asarray(np.sqrt(np.divide(squares, df, np.ones(squares.shape), where=df > 0)))

    @cached_property
    def space(self) -> Moments:
        """The moments in the space."""
        r = self.settings.n_functions
        if r is None:
            return self.moments
        return self.score_moments.select(np.arange(min(r, len(self.canonical.eigenvalues))))

    @cached_property
    def gaussians(self) -> Gaussians:
        """The populations in the space."""
        settings, space = self.settings, self.space
        if settings.n_functions is None:
            return self._populations
        if not settings.separate:
            return Gaussians(space.means, (Whitener.identity(space.means.shape[1]),))
        mixes = (covariances.mixture(space, j, settings.pooling) for j in range(len(space.counts)))
        return Gaussians(space.means, tuple(Whitener(*space.spectrum(mix)) for mix in mixes))

    @property
    def cutoffs(self) -> dict[str, Array]:
        """The cut-offs between neighbouring centroids on the first function."""
        centroids, sds = self.score_moments.means[:, 0], self.score_sds[:, 0]
        return rules.cutoffs(
            centroids, self.moments.counts, sds, self.decision_rule, self.temperature
        )

    def reduced(self, n_functions: int | None) -> Discriminant:
        """The same analysis in another space."""
        return replace(self, settings=replace(self.settings, n_functions=n_functions))

    def place(self, x: Array) -> Array:
        """Rows as points of the space, one to a column."""
        r = self.settings.n_functions
        if r is not None and np.isnan(x.sum()):
            raise FormdaError("With n_functions, incomplete rows need a fit with missing='keep'.")
        return x.T if r is None else self.canonical.scores(x)[:, :r].T

    def distances(self, points: Array) -> Distances:
        """The distances from points of the space to each group."""
        counts = self.moments.counts[:, None]
        df = counts - 1 if self.settings.separate else np.array([[self.moments.df]])
        return Distances(*self.gaussians.measure(points), counts, df)

    def utilities(self, points: Array) -> Array:
        """What the rule makes greatest: a value for each group (rows) and point of the space."""
        rule, r = self.settings.rule, self.settings.n_functions
        if rule in rules.DISTANCE_RULES or not len(self.used):
            rule = rule if len(self.used) else "bayes"
            distances = self.distances(points).tempered(self.temperature)
            return rules.distance_utilities(rule, distances, self.decision_rule)
        scores = points.T if r else self.scores(points.T)
        centroids = self.score_moments.means[:, :r]
        if rule == "eigen-weighted":
            return rules.eigen_weighted_utilities(scores, centroids, self.canonical.eigenvalues[:r])
        cuts = self.cutoffs[self.settings.cutoff]
        return rules.interval_utilities(scores[:, 0], centroids[:, 0], cuts)

    def predict_proba(self, x: Array) -> Array:
        """Posteriors, whatever the rule."""
        densities = self.gaussians.log_densities(self.place(x))
        if self.temperature != 1:
            densities /= self.temperature
        return decisions.posterior(densities, self.decision_rule.priors).T

    @property
    def decide(self) -> Callable[[Array], Array] | None:
        """The rule's choice for rows; the Bayes rule is the core's own."""
        if self.settings.rule == "bayes":
            return None
        return lambda x: decisions.first_best(self.utilities(self.place(x)))

    def score_functions(self, origin: Array) -> ScoreFunctions | None:
        """The posteriors and the rule as functions of ``x - origin``, if it has that form."""
        rule, posterior = self.settings.rule, self._density_functions(origin, dets=True)
        if rule == "small-sample" or (rule != "bayes" and not len(self.used)):
            return None
        posterior[0] += decisions.log(self.decision_rule.priors)
        return ScoreFunctions(posterior, None if rule == "bayes" else self.rule_functions(origin))

    def rule_functions(self, origin: Array) -> Array:
        """The functions of which the rule takes the largest, before any priors and costs."""
        rule, r = self.settings.rule, self.settings.n_functions
        if rule in rules.DISTANCE_RULES or not len(self.used):
            return self._density_functions(origin, dets=rule != "distance")
        v, at = self.canonical.coefficients[:, :r], self.canonical.scores(origin[None])[0, :r]
        centroids = self.score_moments.means[:, :r] - at
        if rule == "eigen-weighted":
            return rules.eigen_weighted_functions(v, centroids, self.canonical.eigenvalues[:r])
        cuts = self.cutoffs[self.settings.cutoff] - at[0]
        return rules.interval_functions(v[:, 0], centroids[:, 0], cuts)

    def _density_functions(self, origin: Array, dets: bool) -> Array:
        r = self.settings.n_functions
        axes = None if r is None else self.canonical.coefficients[:, :r].T
        at = self.place(origin[None])[:, 0]
        return self.gaussians.polynomials(at, axes, dets) / self.temperature


def fit_discriminant(
    sample: Sample, settings: Settings, among: Array | None = None
) -> Discriminant:
    """Fit on all columns that can be used, or on those `among` a selection."""
    used = covariances.varying_columns(sample) if among is None else among
    g, r = len(sample.groups), settings.n_functions
    with threads_for(len(used)):
        used = covariances.usable_columns(sample, settings, used)
        pooled = covariances.whitener(sample, used, settings, None)
        own_groups = range(g) if settings.separate and r is None else ()
        own = tuple(covariances.whitener(sample, used, settings, j) for j in own_groups)
    most = min(len(used), g - 1) if among is None else g - 1
    if r is not None and r > most and not sample.in_fold:
        raise FormdaError(f"n_functions is {r}, but these groups and predictors give only {most}.")
    moments, rule = sample.moments.select(used), sample.decision_rule
    model = Discriminant(used, moments, settings, rule, pooled, own, sample.data.knows_spreads)
    if settings.separate and r is not None and not settings.pooling:
        covariances.check_score_covariances(sample, model.space)
    return model
