"""The plots of a discriminant analysis. Regions and cut-offs follow the fit's own rule."""

import numpy as np
import pandas as pd

from formda.design.model_frame import ModelFrame
from formda.discriminants.inference.regions import radii
from formda.discriminants.results import distances
from formda.discriminants.solver.covariances import is_regular, mixture
from formda.errors import FormdaError, Unavailable, require
from formda.model.fitted_model import FittedModel
from formda.numerics.arrays import Array
from formda.numerics.decisions import first_best
from formda.numerics.distributions import chi2_critical
from formda.numerics.moments import Moments
from formda.numerics.whitening import Whitener
from formda.plots import Axes, canonical_plots, groups


class ScorePlots:
    """Each public method that takes axes draws one kind of plot, on the first two functions."""

    def __init__(
        self,
        fitted: FittedModel,
        cases: ModelFrame | Unavailable,
        structure: pd.DataFrame,
        validated: Array | None = None,
    ) -> None:
        self.fitted, self.cases, self.structure = fitted, cases, structure
        self.model = fitted.parameters.rotated.analysis.with_functions()
        self.labels, self.has_rows = fitted.response.groups.tolist(), isinstance(cases, ModelFrame)
        self.r = min(structure.shape[1], 2)
        validated = None if validated is None else validated @ fitted.parameters.analysis.rotation
        self.validated, self.moments = validated, self.model.score_moments
        if validated is not None:
            self.moments = Moments.of(validated, require(cases).strata, require(cases).weights)
        self.centroids = self.moments.means[:, : self.r]

    def scores(self, ax: Axes) -> None:
        """The cases with centroids and regions; on one function, histograms and the cut-off."""
        cases, scores = require(self.cases), self._scores()
        if self.r == 1:
            groups.distributions(
                ax, scores[:, 0], cases.strata, self.labels, cases.weights, self.classify
            )
        else:
            groups.scatter(ax, scores, cases.strata, self.labels)
            groups.centroids(ax, self.centroids)
            groups.regions(ax, self.classify, len(self.labels))
        self._label(ax, rule=True)

    def territory(self, ax: Axes) -> None:
        """The regions and centroids alone."""
        sds = self.model.score_sds[:, : self.r]
        if self.r == 1:
            spread = sds[:, 0] if self.model.settings.separate else np.ones(len(sds))
            priors = self.model.decision_rule.priors
            canonical_plots.normal_curves(ax, self.centroids[:, 0], spread, priors, self.labels)
            groups.cutoffs(ax, self.classify)
        else:
            ax.update_datalim(np.vstack([self.centroids - 2 * sds, self.centroids + 2 * sds]))
            groups.regions(ax, self.classify, len(self.labels), names=self.labels)
            groups.centroids(ax, self.centroids, self.labels)
        self._label(ax, rule=True)

    def biplot(self, ax: Axes) -> None:
        """The cases with the predictors' structure correlations."""
        structure, names = (
            self.structure.to_numpy()[:, : self.r],
            [*map(self.fitted.label, self.structure.index)],
        )
        if self.r == 1:
            canonical_plots.bars(ax, structure[:, 0], names, "Structure correlation with LD1")
            return
        scores = self._scores() if self.has_rows else self.centroids
        codes = require(self.cases).strata if self.has_rows else np.arange(len(scores))
        groups.scatter(ax, scores, codes, self.labels, faint=self.has_rows)
        room = np.quantile(abs(scores), 0.98, axis=0) / np.maximum(abs(structure).max(axis=0), 1e-9)
        self._label(ax)
        canonical_plots.arrows(ax, structure, names, float(f"{np.sqrt(room.prod()):.2g}") or 1.0)

    def scree(self, ax: Axes) -> None:
        """The eigenvalues."""
        canonical_plots.scree(
            ax,
            self.fitted.parameters.analysis.canonical.eigenvalues,
            self.structure.columns.tolist(),
        )

    def regions(self, ax: Axes) -> None:
        """Each group's 95% membership region in the functions drawn."""
        plane = distances.region_model(self.fitted, self.r)
        counts, drawn = plane.moments.counts, self.moments.select(np.arange(self.r))
        owners = range(len(counts)) if plane.settings.separate else [None]
        whiteners = [Whitener(*drawn.spectrum(mixture(drawn, j))) for j in owners]
        reach = radii(
            counts, counts - 1 if plane.settings.separate else plane.moments.df, self.r, 0.05
        )
        if self.has_rows:
            scores, y = self._scores(), require(self.cases).strata
            rows = y + np.random.default_rng(0).uniform(-0.25, 0.25, len(y))
            points = scores if self.r == 2 else np.column_stack([scores, rows])
            groups.scatter(ax, points, y, self.labels, faint=True)
        sds = np.resize([w.sd[0] for w in whiteners], len(counts))
        if self.r == 1:
            canonical_plots.intervals(ax, self.centroids[:, 0], reach * sds, self.labels)
        else:
            angles = np.linspace(0, 2 * np.pi, 200)
            circle = np.array([np.cos(angles), np.sin(angles)])
            shapes = [whiteners[j % len(whiteners)].color(r * circle) for j, r in enumerate(reach)]
            canonical_plots.outlines(
                ax, [c[:, None] + s for c, s in zip(self.centroids, shapes, strict=True)]
            )
            ax.set_aspect("equal", adjustable="datalim")
            groups.centroids(ax, self.centroids, None if self.has_rows else self.labels)
        self._label(ax, legend=self.r == 2)
        groups.caption(
            ax,
            f"Each region holds 95% of its group's new members in "
            f"{'this function' if self.r == 1 else 'these two functions'}.",
        )

    def qq(self, ax: Axes) -> None:
        """Distances to the own group against the quantiles that normal cases would have."""
        cases, q = require(self.cases), distances.region_model(self.fitted).space.means.shape[1]
        typicality = distances.to_own_group(self.fitted, cases)[1]
        # The F distribution of the distances depends on group size, so they go through their tails.
        order = np.argsort(-typicality)
        order = order[typicality[order] > 0]
        if not len(order):
            raise FormdaError("The groups are too small for leave-one-out distances.")
        weights = np.ones(len(order)) if cases.weights is None else cases.weights[order]
        expected = chi2_critical(1 - (np.cumsum(weights) - weights / 2) / cases.counts.sum(), q)
        canonical_plots.quantiles(
            ax, expected, chi2_critical(typicality[order], q), cases.strata[order], self.labels
        )
        ax.set(xlabel=f"Chi-square quantile, {q} df", ylabel="Squared distance to own group")
        groups.legend(ax, self.fitted.label(self.fitted.response.name))
        off = len(cases) - len(order)
        beyond = f" Cases too far out to draw: {off:,}." if off else ""
        groups.caption(
            ax,
            "Leave-one-out distances on the chi-square scale; normal data follow the "
            f"line.{beyond}",
        )

    def _scores(self) -> Array:
        if self.validated is not None:
            return np.asarray(self.validated[:, : self.r])
        scores, design = self.fitted.parameters.rotated.scores, require(self.cases).design
        return self.fitted.evaluate(lambda x: scores(x)[:, : self.r], design, self.r)

    def classify(self, points: Array) -> Array:
        """The group that the rule gives each point of the plot."""
        settings = self.model.settings
        plane = self.model.reduced(min(self.r, settings.n_functions or self.r))
        singular = (not is_regular(plane.space, j) for j in range(len(self.labels)))
        if settings.separate and not settings.pooling and any(singular):
            raise FormdaError("A group is too small to draw its region under separate covariances.")
        return first_best(plane.utilities(points[:, : plane.settings.n_functions].T))

    def _label(self, ax: Axes, rule: bool = False, legend: bool = True) -> None:
        values, settings = self.model.canonical.eigenvalues, self.model.settings
        shared = len(values) > 1 and values.sum() > 1e-20
        for h, axis in enumerate([ax.xaxis, ax.yaxis][: self.r]):
            share = (
                f" ({values[h] / values.sum():.1%} of between-group variance)"
                if shared
                else " score"
            )
            if self.validated is not None:
                share = " score, cross-validated"
            axis.set_label_text(f"LD{h + 1}{share}")
        if legend:
            groups.legend(ax, self.fitted.label(self.fitted.response.name))
        beyond = settings.separate or settings.rule == "small-sample"
        dimensions = settings.n_functions or (len(self.model.used) if beyond else len(values))
        if rule and dimensions > self.r and not settings.rule.endswith("cutoff"):
            groups.caption(
                ax,
                f"The rule is drawn in {self.r} of the {dimensions} dimensions that it uses, so "
                "some cases are classified otherwise.",
            )
