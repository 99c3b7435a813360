"""The plots of a discriminant analysis. Regions and cut-offs follow the fit's own rule."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from formda.discriminants.model.covariances import is_regular
from formda.discriminants.model.regions import radii
from formda.errors import FormdaError
from formda.numerics.arrays import Array
from formda.numerics.decisions import first_best
from formda.numerics.distributions import chi2_critical
from formda.plots import canonical, groups

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from formda.discriminants.results.analysis import DiscriminantResults


class Drawings:
    """Each public method draws one kind of plot, on the first one or two functions."""

    def __init__(self, fit: DiscriminantResults) -> None:
        self.fit, self.model, self.labels = fit, fit._with_functions(), fit.groups.tolist()
        self.r = min(len(fit.functions), 2)
        self.centroids = self.model.score_moments.means[:, : self.r]

    def scores(self, ax: Axes) -> None:
        """The cases with centroids and regions; on one function, histograms and the cut-off."""
        sample, scores = self.fit.sample, self._scores()
        if self.r == 1:
            groups.distributions(
                ax, scores[:, 0], sample.y, self.labels, sample.weights, self._classify
            )
        else:
            groups.scatter(ax, scores, sample.y, self.labels)
            groups.centroids(ax, self.centroids)
            groups.regions(ax, self._classify, len(self.labels))
        self._label(ax, rule=True)

    def territory(self, ax: Axes) -> None:
        """The regions and centroids alone."""
        sds = self.model.score_sds[:, : self.r]
        if self.r == 1:
            spread = sds[:, 0] if self.model.settings.separate else np.ones(len(sds))
            priors = self.model.stakes.priors
            canonical.normal_curves(ax, self.centroids[:, 0], spread, priors, self.labels)
            groups.cutoffs(ax, self._classify)
        else:
            ax.update_datalim(np.vstack([self.centroids - 2 * sds, self.centroids + 2 * sds]))
            groups.regions(ax, self._classify, len(self.labels), names=self.labels)
            groups.centroids(ax, self.centroids, self.labels)
        self._label(ax, rule=True)

    def biplot(self, ax: Axes) -> None:
        """The cases with the predictors' structure correlations."""
        structure, names = self.fit.structure.to_numpy()[:, : self.r], self.fit.predictors.tolist()
        if self.r == 1:
            canonical.bars(ax, structure[:, 0], names, "Structure correlation with LD1")
            return
        scores = self._scores() if self.fit.has_rows else self.centroids
        codes = self.fit.sample.y if self.fit.has_rows else np.arange(len(scores))
        groups.scatter(ax, scores, codes, self.labels, faint=self.fit.has_rows)
        room = np.quantile(abs(scores), 0.98, axis=0) / np.maximum(abs(structure).max(axis=0), 1e-9)
        self._label(ax)
        canonical.arrows(ax, structure, names, float(f"{np.sqrt(room.prod()):.2g}") or 1.0)

    def scree(self, ax: Axes) -> None:
        """The eigenvalues."""
        canonical.scree(ax, self.model.canonical.eigenvalues, self.fit.functions.tolist())

    def regions(self, ax: Axes) -> None:
        """Each group's 95% membership region in the functions drawn."""
        plane = self.fit._region_model(self.r)
        counts, whiteners = plane.moments.counts, plane.gaussians.whiteners
        reach = radii(
            counts, counts - 1 if plane.settings.separate else plane.moments.df, self.r, 0.05
        )
        if self.fit.has_rows:
            scores, y = self._scores(), self.fit.sample.y
            rows = y + np.random.default_rng(0).uniform(-0.25, 0.25, len(y))
            points = scores if self.r == 2 else np.column_stack([scores, rows])
            groups.scatter(ax, points, y, self.labels, faint=True)
        sds = np.resize([w.sd[0] for w in whiteners], len(counts))
        if self.r == 1:
            canonical.intervals(ax, self.centroids[:, 0], reach * sds, self.labels)
        else:
            angles = np.linspace(0, 2 * np.pi, 200)
            circle = np.array([np.cos(angles), np.sin(angles)])
            shapes = [whiteners[j % len(whiteners)].colour(r * circle) for j, r in enumerate(reach)]
            canonical.outlines(
                ax, [c[:, None] + s for c, s in zip(self.centroids, shapes, strict=True)]
            )
            ax.set_aspect("equal", adjustable="datalim")
            groups.centroids(ax, self.centroids, None if self.fit.has_rows else self.labels)
        self._label(ax, legend=self.r == 2)
        groups.caption(
            ax,
            f"Nominal 95% regions in {'this function' if self.r == 1 else 'these two functions'}. "
            "In small samples they cover less than that; regions() uses all predictors and is "
            "exact.",
        )

    def qq(self, ax: Axes) -> None:
        """Distances to the own group against the quantiles that normal cases would have."""
        sample, q = self.fit.sample, self.fit._region_model(None).space.means.shape[1]
        typicality = self.fit._own_group_distances()[1]
        # The F distribution of the distances depends on group size, so they go through their tails.
        order = np.argsort(-typicality)
        order = order[typicality[order] > 0]
        if not len(order):
            raise FormdaError("The groups are too small for leave-one-out distances.")
        weights = sample.frequencies[order]
        expected = chi2_critical(1 - (np.cumsum(weights) - weights / 2) / sample.counts.sum(), q)
        canonical.quantiles(
            ax, expected, chi2_critical(typicality[order], q), sample.y[order], self.labels
        )
        ax.set(xlabel=f"Chi-square quantile, {q} df", ylabel="Squared distance to own group")
        groups.legend(ax, sample.groups.name)
        off = len(sample) - len(order)
        beyond = f" Cases too far out to draw: {off:,}." if off else ""
        groups.caption(
            ax,
            "Leave-one-out distances on the chi-square scale; normal data follow the "
            f"line.{beyond}",
        )

    def _scores(self) -> Array:
        fit = self.fit
        return fit._trained.apply(
            lambda x: self.model.canonical.scores(x)[:, : self.r], fit.sample.design, self.r
        ).T

    def _classify(self, points: Array) -> Array:
        settings = self.model.settings
        plane = self.model.reduced(min(self.r, settings.n_functions or self.r))
        singular = (not is_regular(plane.space, j) for j in range(len(self.labels)))
        if settings.separate and not settings.pooling and any(singular):
            raise FormdaError("A group is too small to draw its region under separate covariances.")
        return first_best(plane.merits(points[:, : plane.settings.n_functions].T))

    def _label(self, ax: Axes, rule: bool = False, legend: bool = True) -> None:
        values, settings = self.model.canonical.eigenvalues, self.model.settings
        shared = len(values) > 1 and values.sum() > 1e-20
        for h, axis in enumerate([ax.xaxis, ax.yaxis][: self.r]):
            share = (
                f" ({values[h] / values.sum():.1%} of between-group variance)"
                if shared
                else " score"
            )
            axis.set_label_text(f"LD{h + 1}{share}")
        if legend:
            groups.legend(ax, self.fit.groups.name)
        beyond = settings.separate or settings.rule == "small-sample"
        dimensions = settings.n_functions or (len(self.model.used) if beyond else len(values))
        if rule and dimensions > self.r and not settings.rule.endswith("cutoff"):
            groups.caption(
                ax,
                f"The rule is drawn in {self.r} of the {dimensions} dimensions that it uses, so "
                "some cases are classified otherwise.",
            )
