"""The plots of a discriminant analysis. Regions and cut-offs follow the fit's own rule."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from formda.design.model_frame import ModelFrame
from formda.discriminants.results import distances
from formda.discriminants.results.plane import Plane
from formda.discriminants.results.plot_options import PlotOptions
from formda.errors import FormdaError, quote_all, require
from formda.numerics.arrays import Array
from formda.numerics.distributions import chi2_critical
from formda.numerics.moments import Moments
from formda.plots import Axes, canonical_plots, groups, outlines, style
from formda.plots.canvas import resize
from formda.plots.names import annotate

# More histograms than this hide each other, and more cases are too many to name.
MAX_HISTOGRAMS, MAX_NAMED = 3, 150
# So few cases are picked out by rings; of too many to name, so few are named.
FEW = 30
OUTLINES = {
    "ellipse": "{} hold about {:.0%} of each group's cases, if those are normal.",
    "hull": "Outlines enclose all of each group's cases.",
    "mean": "{} are 95% confidence regions for each group's mean, allowing for the fitting of the "
    "functions.",
}

# Some points, their names, and the look of those.
Names = tuple[Array, list[Any], dict[str, Any]]


class ScorePlots:
    """Each public method draws one kind of plot. On one function, each group gets a row.

    `cases` holds what tables call each case, on the data's index.
    """

    def __init__(
        self, plane: Plane, structure: pd.DataFrame, cases: pd.Series[Any], options: PlotOptions
    ) -> None:
        self.plane, self.fitted, self.model, self.r = plane, plane.fitted, plane.model, plane.r
        self.structure, self.case_names, self.options = structure, cases, options
        self.labels = self.fitted.response.groups.tolist()
        self.has_rows = isinstance(plane.cases, ModelFrame)
        self.many = len(self.labels) > style.MANY_GROUPS
        self.named, self.named_new = options.labeled(cases)
        self.names: list[Names] = []
        self.obstacles = [np.zeros((0, 2))]
        self.case_labels = self.new_labels = np.zeros((0, 2)), list[Any]()

    def scores(self, ax: Axes) -> None:
        """The cases with centroids, and with outlines or else the rule."""
        plane, cases = self.plane, require(self.plane.cases)
        plain = set(self.options.given) <= {"functions"}
        if self.r == 1 and plain and len(self.labels) <= MAX_HISTOGRAMS and plane.in_rule.any():
            values = plane.points[:, 0]
            groups.distributions(
                ax, values, cases.strata, self.labels, cases.weights, plane.classify
            )
            self._rule_caption(ax)
            return self._finish(ax)
        self._cases(ax, faint=self.many or self.options.outline == "mean")
        self._centroids(ax)
        self._unknowns(ax)
        if not (self.options.outline or self.many):
            self._rule(ax)
            if self.r == 1 and plane.in_rule.any():
                groups.caption(ax, "Dashed lines are cut-offs.")
        return self._finish(ax, legend=self.r == 2 and not self.many)

    def territory(self, ax: Axes) -> None:
        """The regions and centroids alone."""
        plane, sds = self.plane, self.model.rotated.score_sds[:, self.plane.positions]
        if not plane.in_rule.any():
            raise FormdaError(
                "The rule does not read these functions, so they have no territories."
            )
        own = self.model.settings.separate
        if plane.validated is not None:
            sds, own = np.broadcast_to(np.diag(plane.moments.pooled_cov) ** 0.5, sds.shape), True
        if self.r == 1:
            spread = sds[:, 0] if own else np.ones(len(sds))
            priors = self.model.decision_rule.priors
            canonical_plots.normal_curves(ax, plane.centroids[:, 0], spread, priors, self.labels)
            ax.set_ylim(-0.05 * ax.get_ylim()[1] * (self.options.newdata is not None))
        else:
            ax.update_datalim(np.vstack([plane.centroids - 2 * sds, plane.centroids + 2 * sds]))
            self._centroids(ax, filled=True)
        self._unknowns(ax, row=0)
        self._rule(ax)
        self._finish(ax, legend=self.r == 1)

    def biplot(self, ax: Axes) -> None:
        """The cases with the predictors' structure correlations."""
        drawn = self.structure.iloc[:, self.plane.positions]
        structure, names = drawn.to_numpy(), [*map(self.fitted.label, drawn.index)]
        if self.r == 1:
            for name in set(self.options.given) - {"functions"}:
                raise FormdaError(
                    f"On one function the biplot has no cases, so it cannot use {name}."
                )
            label = f"Structure correlation with {drawn.columns[0]}"
            return canonical_plots.bars(ax, structure[:, 0], names, label)
        points = self.plane.points if self.has_rows else self.plane.centroids
        room = np.quantile(abs(points), 0.98, axis=0) / np.maximum(abs(structure).max(axis=0), 1e-9)
        reach = float(f"{np.sqrt(room.prod()):.2g}") or 1.0
        shown = canonical_plots.arrows(ax, structure, reach)
        tips = reach * structure[shown]
        self.names.append((tips, [names[j] for j in shown], {"fontsize": 9, "style": "italic"}))
        self.obstacles.append((np.linspace(0, 0.93, 20)[:, None, None] * tips).reshape(-1, 2))
        if self.many or not self.has_rows:
            self._centroids(ax, filled=True)
        if self.has_rows or self.options.outline:
            self._cases(ax, faint=True)
        self._unknowns(ax)
        return self._finish(ax, legend=self.has_rows and not self.many)

    def scree(self, ax: Axes) -> None:
        """The eigenvalues."""
        canonical_plots.scree(ax, self.model.canonical.eigenvalues, self.structure.columns.tolist())
        if self.model.is_rotated:
            groups.caption(ax, "Before rotation.")
        if self.plane.validated is not None:
            groups.caption(ax, "With so many predictors, eigenvalues overstate the separation.")

    def regions(self, ax: Axes) -> None:
        """Each group's 95% membership region in the functions drawn."""
        shapes = self.plane.membership_ellipses()
        outlines.draw(ax, [*map(outlines.ellipse, self.plane.centroids, shapes)])
        where = "this function" if self.r == 1 else "these two functions"
        groups.caption(ax, f"Each region holds 95% of its group's new members in {where}.")
        if self.has_rows:
            self._cases(ax, faint=True)
        self._centroids(ax)
        self._unknowns(ax)
        if self.r == 2:
            ax.set_aspect("equal", adjustable="datalim")
        self._finish(ax, legend=self.r == 2 and self.has_rows and not self.many)

    def qq(self, ax: Axes) -> None:
        """Distances to the own group against the quantiles that normal cases would have."""
        cases, q = (
            require(self.plane.cases),
            distances.region_model(self.fitted).space.means.shape[1],
        )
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

    def _centroids(self, ax: Axes, filled: bool = False) -> None:
        points, g = self.plane.centroids, len(self.labels)
        if self.r == 1:
            ax.vlines(points[:, 0], np.arange(g) - 0.36, np.arange(g) + 0.36, "black", zorder=4)
            rows = [
                *map(style.short, self.labels),
                *["New cases"] * ("newdata" in self.options.given),
            ]
            ax.set_yticks(range(len(rows)), rows, fontsize=8 if self.many else 10)
            ax.set_ylim(len(rows) - 0.5, -0.5)
            resize(ax, 6.5, float(np.clip(1.6 + 0.3 * len(rows), 3.6, 9)))
            groups.caption(ax, "Heights within a row are jittered. Solid bars mark the centroids.")
            return
        if self.many:
            resize(ax, 6.5, 6.5)
        mean = self.options.outline == "mean"  # whose ellipses a large marker would hide
        size = 9 if mean else 40 if self.many else 75
        groups.centroids(ax, points, size, filled or mean or self.many)
        small = self.many or max(len(str(label)) for label in self.labels) > 16
        look = {"fontsize": 7 if small else 9, "weight": "bold"}
        self.names.append((points, self.labels, look))

    def _cases(self, ax: Axes, faint: bool) -> None:
        """With their outlines. Those furthest from their group have the first claim to a name."""
        plane, y = self.plane, require(self.plane.cases).strata
        away = np.linalg.norm(plane.points - plane.centroids[y], axis=1)
        named = np.flatnonzero(self.named)
        named = named[np.argsort(-away[named], kind="stable")][: _room(len(named))]
        points = groups.scatter(
            ax, self._in_rows(plane.points, y), y, self.labels, faint, keep=named
        )
        self.case_labels = points[named], self.case_names.iloc[named].tolist()
        if len(named) <= FEW and len(named) < len(y):
            groups.rings(ax, points[named])
        if not (outline := self.options.outline):
            return
        share = 0.5 if self.many and self.r == 2 else 0.95  # wider ones would be a tangle
        if outline == "hull":
            curves = [outlines.hull(points[y == j, : self.r]) for j in range(len(self.labels))]
        else:
            shapes = plane.mean_ellipses() if outline == "mean" else plane.data_ellipses(share)
            weights = require(plane.cases).weights
            centers = Moments.of(plane.points, y, weights).means
            curves = [*map(outlines.ellipse, centers, shapes)]
        outlines.draw(ax, curves, strong=outline == "mean")
        groups.caption(ax, OUTLINES[outline].format("Boxes" if self.r == 1 else "Ellipses", share))
        if bare := [name for name, c in zip(self.labels, curves, strict=True) if not len(c)]:
            groups.caption(ax, f"Too small to have one: {quote_all(bare)}.")

    def _in_rows(self, points: Array, rows: Array | int) -> Array:
        """Scores on one function, scattered about the height of their rows."""
        heights = rows + np.random.default_rng(0).uniform(-0.28, 0.28, len(points))
        return points if self.r == 2 else np.column_stack([points, heights])

    def _unknowns(self, ax: Axes, row: int | None = None) -> None:
        """On one function they get a row of their own, or else lie at the given height."""
        if (new := self.options.newdata) is None:
            return
        points = self._in_rows(new.to_numpy()[:, self.plane.positions], len(self.labels))
        if self.r == 1 and row is not None:
            points[:, 1] = row
        whole = ~np.isnan(points).any(axis=1)
        groups.unknowns(ax, points[whole])
        groups.caption(ax, "Black stars are new cases.")
        if not whole.all():
            groups.caption(
                ax, f"New cases that lack a predictor, and are not drawn: {(~whole).sum():,}."
            )
        self.named_new = self.named_new & whole
        named = np.flatnonzero(self.named_new)[: _room(self.named_new.sum())]
        self.new_labels = points[named], new.index[named].tolist()

    def _rule(self, ax: Axes) -> None:
        if not self.plane.in_rule.any():
            return
        if self.r == 1:
            groups.cutoffs(ax, self.plane.classify)
        else:
            groups.regions(ax, self.plane.classify, len(self.labels))
        self._rule_caption(ax)

    def _rule_caption(self, ax: Axes) -> None:
        drawn, dimensions = self.plane.in_rule.sum(), self.plane.rule_dimensions
        if dimensions > drawn:
            groups.caption(
                ax,
                f"The rule is drawn in {drawn} of the {dimensions} dimensions that it uses, so "
                "some cases are classified otherwise.",
            )

    def _finish(self, ax: Axes, legend: bool = True) -> None:
        """The axes' titles and the legend, and then the names, which must know where those are."""
        shares = self.model.rotated.canonical.shares
        for h, axis in zip(self.plane.positions, [ax.xaxis, ax.yaxis], strict=False):
            share = " score"
            if self.plane.validated is not None:
                share = " score, cross-validated"
            elif len(shares) > 1 and not np.isnan(shares[h]):
                share = f" ({shares[h]:.1%} of between-group variance)"
            axis.set_label_text(f"LD{h + 1}{share}")
        if self.model.is_rotated:
            groups.caption(ax, "The functions are rotated by varimax.")
        if legend:
            groups.legend(ax, self.fitted.label(self.fitted.response.name))
        texts, n_named = self._name(ax)
        if n_named < self.named.sum() + self.named_new.sum():
            for text in texts:  # the caption moves the axes
                text.remove()
            groups.caption(ax, "Cases are named where there is room, the outermost first.")
            self._name(ax)

    def _name(self, ax: Axes) -> tuple[list[Any], int]:
        """All the texts placed, and how many of them name cases."""
        cases: list[Names] = [
            (
                *self.new_labels,
                {"fontsize": 8, "weight": "bold", "style": "italic", "farthest": 72},
            ),
            (
                *self.case_labels,
                {"fontsize": 7, "farthest": 20 if len(self.case_labels[1]) > FEW else 72},
            ),
        ]
        sets, texts = [*self.names, *cases], []
        for i, (points, labels, look) in enumerate(sets):
            others = [own for k, (own, _, _) in enumerate(sets[:-1]) if k != i]
            avoid = np.vstack([*self.obstacles, *others])
            texts.append(annotate(ax, points, labels, avoid, **look) if labels else [])
        return [text for own in texts for text in own], len(texts[-1]) + len(texts[-2])


def _room(n: int) -> int:
    """How many of n cases to try to name."""
    return n if n <= MAX_NAMED else FEW
