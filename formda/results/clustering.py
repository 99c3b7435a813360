"""The summary, report and plots of every clusterer."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from formda.design.frames import Factor
from formda.errors import FormdaError, Unavailable
from formda.model.training import train
from formda.model.unsupervised import (
    MAX_SILHOUETTES,
    count_distinct,
)
from formda.numerics.arrays import Array, whole
from formda.numerics.dissimilarities import Metric
from formda.plots import Axes
from formda.report.blocks import Heading, Picture
from formda.report.formats import Format, show
from formda.report.prose import paragraph, say
from formda.report.summary import Passage
from formda.report.table import Table
from formda.results import cluster_prose
from formda.results.base import Drawing, Model
from formda.results.cluster_profile import ClusterProfile, by_cluster
from formda.results.clusters import Clusters
from formda.results.descriptives import MAX_GROUPS, Descriptives
from formda.results.structure import structure_table
from formda.validation.structure import Structure

# Of so few named cases, a report lists every cluster's members.
MAX_MEMBERS = 60


class ClusterResults(Clusters[Model]):
    """Clusters, numbered from 1. With a left side, they also classify.

    Examples
    --------
    >>> import formda
    >>> fit = formda.kmeans("~ . - species", formda.datasets.load("iris"), k=range(2, 6))
    >>> fit.k, sorted(fit.sizes)
    (2, [50, 100])
    """

    def _header(self) -> dict[str, str]:
        chosen = ", chosen by silhouette" if self.k > 1 else ", as no more were shown"
        how = "" if self._clustering.selection is None else chosen
        return {**super()._header(), "No. clusters": f"{self.k}{how}"}

    def _tables(self, full: bool) -> list[Table]:
        chosen = [self._selection_table()] if self._clustering.selection is not None else []
        if not self.has_rows:
            return [*chosen, *self._own_tables()]
        tables = [*chosen, self._clusters_table(), *self._own_tables()]
        if isinstance(self._structure, Structure):
            best = self.selection["silhouette"].idxmax() if chosen else None
            tables.insert(0, structure_table(self._structure, self.k, best))
        if self.sample.given is None:
            tables.append(self._profile_table())
        if self.is_classifier:
            tables.append(self._groups_table())
        return tables

    def _groups_table(self) -> Table:
        data, placed = self.crosstab.rename_axis("Cluster"), self._clustering.placed
        notes = [f"Adjusted Rand index: {show(self.adjusted_rand, 'fixed')}."]
        if placed is not None and not np.allclose(placed, data):
            as_new = pd.DataFrame(whole(placed), data.index, data.columns)
            data = pd.concat({"As clustered": data, "As classified": as_new}, axis=1)
            notes.append(
                "The index is of the cases as clustered. To classify, every row is placed in the "
                "nearest cluster, which is not always its own; the posteriors and the "
                "classification results follow that placing."
            )
        return Table("Clusters by group", data, "count", notes)

    def _own_tables(self) -> list[Table]:
        """The method's own tables, which follow that of the clusters' sizes."""
        return []

    def _exemplars(self) -> tuple[str, Array] | None:
        """If a case stands for each cluster: its title, and their positions in `fitted_sample`."""
        return None

    def _conventions(self) -> list[str]:
        circular = (
            "Clusters are made to differ, so a test or a discriminant analysis of them on the "
            "same columns is circular."
        )
        return [circular, *super()._conventions()] if self.k > 1 else super()._conventions()

    def _selection_table(self) -> Table:
        headings = {
            "within_ss": "Within SS",
            "silhouette": "Silhouette",
            "calinski_harabasz": "Calinski–Harabasz",
        }
        formats: dict[str, Format] = {"silhouette": "fixed", "calinski_harabasz": "statistic"}
        sampled, n = (
            self._clustering.sampled_rows,
            self.fitted_model.case_counts.used.total() or self.nobs,
        )
        judged = min(MAX_SILHOUETTES, n if sampled is None else len(sampled))
        metric = self._clustering.metric
        exact = sampled is None and isinstance(metric, Metric) and metric.base == "euclidean"
        which = "The silhouettes are from" if exact else "From"
        notes = [f"{which} a seeded sample of {judged:,} cases."] if judged < n else []
        at_the_end = self.k == self.selection.index[-1] > 2
        if at_the_end and isinstance(self._structure, Structure) and self._structure.shown:
            notes.append("The silhouette is highest at the largest k tried; try a wider range.")
        return Table("Choice of k", self.selection, formats, notes, headings)

    def _profile_table(self) -> Table:
        means, overall, _ = self._profile
        whole_sample = pd.DataFrame({"All": overall}, means.columns)
        data = pd.concat({"Cluster": means.T, "": whole_sample}, axis=1)
        factors = any(isinstance(kind, Factor) for kind in self.sample.blueprint.kinds)
        shares = "; for a factor, the share of each level" if factors else ""
        notes = [f"Means in the original units{shares}."]
        if self.fitted_model.case_counts.n_incomplete:
            notes.append("Each is of the cases that have a value.")
        return Table("Profile", data, "number", notes)

    def _clusters_table(self) -> Table:
        (rows, w, found), sizes = self._silhouettes, self.sizes
        widths = pd.Series(
            np.bincount(self._codes[rows], w * found.silhouettes, self.k), self.clusters
        )
        data = pd.DataFrame(
            {
                "Cases": sizes,
                "Share": self.shares,
                "Silhouette": widths / np.bincount(self._codes[rows], w, self.k),
                "Typical cases": [
                    ", ".join(map(str, c)) for c in self._typical(self.sample.case_names)
                ],
            }
        )
        data.loc["All"] = [sizes.sum(), 1, np.average(found.silhouettes, weights=w), ""]
        formats: dict[str, Format] = {"Cases": "count", "Share": "percent", "Silhouette": "fixed"}
        notes = [self._structure.reason] if isinstance(self._structure, Unavailable) else []
        if self.k == 1:
            data = data.drop(columns="Silhouette")
        return Table(
            "Clusters", data.rename_axis("Cluster"), formats, notes + self._clusters_notes()
        )

    def _clusters_notes(self) -> list[str]:
        notes = []
        if self.sample.has_sampling_weights:
            notes.append("Cases are rows; shares, silhouettes and means are weighted.")
        if (n := len(self._silhouettes[0])) < len(self.sample):
            notes.append(f"Silhouettes and typical cases are from a seeded sample of {n:,}.")
        return notes

    @property
    def _metric_name(self) -> str:
        metric = self._clustering.metric
        return metric.name if isinstance(metric, Metric) else ""

    def _method_section(self) -> list[Passage]:
        tested = self._structure if self.has_rows else None
        for_groups = self.is_classifier and self.options.get("k") is None
        choice = cluster_prose.choice_sentences(
            self.k, self._clustering.selection, tested, for_groups
        )
        rule = "Each case was classified by the groups' shares in its nearest cluster."
        return [self._opening("group"), choice, *self._classifying(rule)]

    def _results_section(self) -> list[Passage]:
        if not self.has_rows:
            return []
        passages = [*self._number_of_clusters(), *(self._the_clusters() if self.k > 1 else ())]
        if self.is_classifier:
            passages += cluster_prose.agreement(self.crosstab, self.adjusted_rand)
        return [*passages, *self._classification()]

    def _number_of_clusters(self) -> list[Passage]:
        said, shown = [cluster_prose.verdict(self._structure, self.k, self.nobs)], self._findings()
        if (tried := self._clustering.selection) is not None:
            text, table = cluster_prose.choice(tried, self.k)
            said, shown = [*said, text], [table, *shown]
        elif not any(isinstance(item, Picture) for item in shown):
            elbow = self._picture("elbow", "Sum of squares and silhouette by number of clusters")
            said.append(say("{} compares solutions with other numbers of clusters.", elbow))
            shown.append(elbow)
        return [Heading("Number of clusters", 3), paragraph(*said), *shown]

    def _the_clusters(self) -> list[Passage]:
        sample, clusters, names = self.sample, self._clusters_table().data.copy(), ""
        if sample.given is not None or not pd.api.types.is_integer_dtype(sample.case_names):
            names = "Typical cases"
            if len(sample) <= MAX_MEMBERS:
                members = (sample.case_names[self._codes == c] for c in range(self.k))
                clusters[names], names = [*(", ".join(map(str, m)) for m in members), ""], "Members"
        sizes, table = cluster_prose.sizes(clusters, names, self._clusters_notes())
        scatter = self._picture("clusters", "The cases by cluster")
        first = paragraph(sizes, *self._result_sentences(), say("{} shows the cases.", scatter))
        profiles = self._profiles(clusters) if sample.given is None else []
        return [Heading("The clusters", 3), first, table, scatter, *profiles]

    def _profiles(self, clusters: pd.DataFrame) -> list[Passage]:
        fitted, table = self.fitted_model, None
        cases = by_cluster(self.sample, self._codes, self.clusters)
        if self.k <= MAX_GROUPS and (found := Descriptives.of_rows(fitted, cases)):
            used = [True] * len(found.variables)
            table = ClusterProfile(
                fitted, found.variables, cluster_sizes=self.sizes, used=used
            ).table
        figure = self._picture("profile", "Standardized profiles of the clusters")
        scores = self._scores
        levels = {c.name for c in self.sample.blueprint.all_columns("indicators") if c.from_factor}
        text = paragraph(
            say("{} describes the clusters in the original units.", table) if table else "",
            say("{} shows their standardized profiles.", figure),
            cluster_prose.portraits(
                scores.rename(columns=self.label), [name in levels for name in scores], clusters
            ),
        )
        return [text, *([table] if table else []), figure]

    @property
    def _scores(self) -> pd.DataFrame:
        """The profile in standard deviations from the overall mean."""
        means, overall, sds = self._profile
        return means.sub(overall).div(np.where(sds > 0, sds, 1))

    def _plots(self) -> dict[str, Drawing]:
        own = {
            "clusters": self._draw_clusters,
            "elbow": self._draw_elbow,
            "silhouette": self._draw_silhouette,
        }
        profile = {"profile": self._draw_profile} if self.encoder.objects is None else {}
        return {**own, **profile, **super()._plots()}

    def _draw_clusters(self, ax: Axes) -> None:
        from formda.results.cluster_plane import draw_clusters

        marked, sampled = self._exemplars(), self._clustering.sampled_rows
        if marked is not None and sampled is not None:
            marked = marked[0], sampled[marked[1]]
        draw_clusters(ax, self.sample, self._clustering.metric, self._codes, self.clusters, marked)

    def _draw_elbow(self, ax: Axes) -> None:
        from formda.plots.cluster_plots import elbow

        table = self._elbow_table
        within, widths = table[["within_ss", "silhouette"]].to_numpy().T
        elbow(ax, table.index.to_numpy(), within, widths, self.k)

    @cached_property
    def _elbow_table(self) -> pd.DataFrame:
        """If one k was asked for, its neighbours are fitted now."""
        if self._clustering.selection is not None:
            return self.selection
        last = count_distinct(self.fitted_sample, max(10, self.k + 3))
        if last < 2:
            raise FormdaError("An elbow needs at least two distinct cases.")
        spec = self.fitted_model.settled.changing(k=range(max(1, last - 14), last + 1))
        table: pd.DataFrame = train(spec, self.sample).parameters.selection
        return table

    def _draw_silhouette(self, ax: Axes) -> None:
        from formda.plots.cluster_plots import silhouette_bars

        if self.k == 1:
            raise FormdaError("Silhouettes need at least two clusters.")
        rows, w, found = self._silhouettes
        silhouette_bars(ax, found.silhouettes, self._codes[rows], w, self.k)

    def _draw_profile(self, ax: Axes) -> None:
        from formda.plots.cluster_plots import profiles

        profiles(ax, self._scores.to_numpy(), [*map(self.label, self._scores.columns)])
