"""The fitted analysis: normal populations, canonical functions and a rule."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from formda.discriminants.model import covariances, rules
from formda.discriminants.model.canonical import Canonical
from formda.discriminants.model.rules import Distances
from formda.discriminants.model.selection import Selection
from formda.discriminants.model.settings import Settings
from formda.errors import FormdaError
from formda.fitting.evidence import Evidence
from formda.fitting.stakes import Stakes
from formda.numerics import decisions
from formda.numerics.arrays import Array
from formda.numerics.gaussian import Gaussians
from formda.numerics.moments import Moments
from formda.numerics.threads import threads_for
from formda.numerics.whitening import Whitener


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Classifies in its *space*: the predictors, or the first `n_functions` scores."""

    used: Array
    moments: Moments
    settings: Settings
    stakes: Stakes
    pooled: Whitener
    own: tuple[Whitener, ...] = ()  # each group's covariance of the predictors, if they are used
    knows_spreads: bool = True
    selection: Selection | None = None  # the stepwise search that chose the columns
    tuned: bool = False  # pooling or shrinkage was chosen by cross-validation

    @cached_property
    def canonical(self) -> Canonical:
        """The functions, always from the pooled covariance."""
        with threads_for(len(self.used)):
            return Canonical.of(self.moments.counts, self.moments.means, self.pooled)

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
            return Gaussians(space.means, self.own or (self.pooled,))
        if not settings.separate:
            return Gaussians(space.means, (Whitener.identity(space.means.shape[1]),))
        mixes = (covariances.mixture(space, j, settings.pooling) for j in range(len(space.counts)))
        return Gaussians(space.means, tuple(Whitener(*space.spectrum(mix)) for mix in mixes))

    @property
    def cutoffs(self) -> dict[str, Array]:
        """The cut-offs between neighbouring centroids on the first function."""
        centroids, sds = self.score_moments.means[:, 0], self.score_sds[:, 0]
        return rules.cutoffs(centroids, self.moments.counts, sds, self.stakes)

    def reduced(self, n_functions: int | None) -> Discriminant:
        """The same analysis in another space."""
        return replace(self, settings=replace(self.settings, n_functions=n_functions))

    def place(self, x: Array) -> Array:
        """Rows as points of the space, one to a column."""
        r = self.settings.n_functions
        return x.T if r is None else self.canonical.scores(x)[:, :r].T

    def distances(self, points: Array) -> Distances:
        """From points of the space to each group."""
        counts = self.moments.counts[:, None]
        df = counts - 1 if self.settings.separate else np.array([[self.moments.df]])
        return Distances(self.gaussians.distances(points), self.gaussians.log_dets, counts, df)

    def merits(self, points: Array) -> Array:
        """What the rule thinks of each group for points of the space."""
        rule, r = self.settings.rule, self.settings.n_functions
        if rule in rules.DISTANCE_RULES or not len(self.used):
            rule = rule if len(self.used) else "bayes"
            return rules.distance_merits(rule, self.distances(points), self.stakes)
        scores = points.T if r else self.canonical.scores(points.T)
        centroids = self.score_moments.means[:, :r]
        if rule == "eigen-weighted":
            return rules.eigen_weighted_merits(scores, centroids, self.canonical.eigenvalues[:r])
        cuts = self.cutoffs[rule.removesuffix("-cutoff")]
        return rules.interval_merits(scores[:, 0], centroids[:, 0], cuts)

    def predict_proba(self, x: Array) -> Array:
        """Posteriors, whatever the rule."""
        return decisions.posterior(
            self.gaussians.log_densities(self.place(x)), self.stakes.priors
        ).T

    @property
    def decide(self) -> Callable[[Array], Array] | None:
        """The rule's choice for rows; the Bayes rule is the core's own."""
        if self.settings.rule == "bayes":
            return None
        return lambda x: decisions.first_best(self.merits(self.place(x)))


def fit_discriminant(
    evidence: Evidence, settings: Settings, among: Array | None = None
) -> Discriminant:
    """Fit on all columns that can be used, or on those `among` a selection."""
    settings.check_against(evidence)
    used = covariances.varying_columns(evidence) if among is None else among
    with threads_for(len(used)):
        return _fit(
            evidence,
            settings,
            covariances.usable_columns(evidence, settings, used),
            among is not None,
        )


def _fit(evidence: Evidence, settings: Settings, used: Array, selected: bool) -> Discriminant:
    g, r = len(evidence.groups), settings.n_functions
    most = g - 1 if selected else min(len(used), g - 1)
    if r is not None and r > most and not evidence.in_fold:
        raise FormdaError(f"n_functions is {r}, but these groups and predictors give only {most}.")
    own_groups = range(g) if settings.separate and r is None else ()
    model = Discriminant(
        used,
        evidence.moments.select(used),
        settings,
        evidence.stakes,
        covariances.whitener(evidence, used, settings, None),
        tuple(covariances.whitener(evidence, used, settings, j) for j in own_groups),
        evidence.knows_spreads,
    )
    if settings.separate and r is not None and not settings.pooling:
        covariances.check_score_covariances(evidence, model.space)
    return model
