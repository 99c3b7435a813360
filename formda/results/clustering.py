"""What the results of every clusterer share."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from formda.design.frames import Factor
from formda.errors import FormdaError
from formda.fitting.training import train
from formda.fitting.unlabelled import MAX_JUDGED, Clustering, count_distinct, judge, selection_table
from formda.numerics.arrays import Array
from formda.numerics.clusters import Quality, adjusted_rand, cross_table
from formda.report.numbers import Format, show
from formda.report.table import Table
from formda.results.base import Drawing, Model
from formda.results.unlabelled import UnlabelledResults
from formda.validation.assessment import whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes

N_TYPICAL = 3


class ClusterResults(UnlabelledResults[Model]):
    """Clusters, numbered from 1. With a left side, they also classify.

    Examples
    --------
    >>> import formda
    >>> fit = formda.kmeans("~ . - species", formda.datasets.load("iris"), k=range(2, 6))
    >>> fit.k, sorted(fit.sizes)
    (2, [50, 100])
    """

    @property
    def _clustering(self) -> Clustering:
        clustering: Clustering = self._trained.model
        return clustering

    @property
    def _codes(self) -> Array:
        assert self.sample and self._clustering.labels is not None
        return self._clustering.labels

    @property
    def k(self) -> int:
        """The number of clusters."""
        return self._clustering.k

    @property
    def clusters(self) -> pd.Index:
        """The clusters' numbers."""
        return pd.RangeIndex(1, self.k + 1, name="cluster")

    @property
    def labels(self) -> pd.Series[int]:
        """The cluster of each case that was used."""
        return pd.Series(self._codes.astype(int) + 1, self.sample.index, name="cluster")

    @property
    def sizes(self) -> pd.Series[Any]:
        """The cases in each cluster."""
        return pd.Series(
            whole(np.bincount(self._codes, self.sample.weights, self.k)), self.clusters, name="size"
        )

    def assign(self, newdata: Any = None) -> pd.Series[Any]:
        """The cluster of each row; missing where a predictor is.

        After a fit to given dissimilarities, `newdata` holds those from each new object (rows) to
        the fitted ones (columns).
        """
        clustering = self._clustering
        found = (
            self._place(clustering.inner.assign, newdata, ["cluster"], clustering.labels)["cluster"]
            + 1
        )
        return found.astype("Int64" if found.hasnans else int)

    def predict(self, newdata: Any = None) -> pd.Series[Any]:
        """The group of each row; without a left side, its cluster."""
        return super().predict(newdata) if self._study.response else self.assign(newdata)

    @cached_property
    def _judged(self) -> tuple[Array, Array, Quality]:
        rows, w, (found,) = judge(self.sample, self.options.get("metric", "auto"), [self._codes])
        return rows, w, found

    @property
    def silhouette(self) -> pd.Series[float]:
        """Each case's silhouette width; of more than 5,000 cases, those of a seeded sample."""
        rows, _, found = self._judged
        return pd.Series(found.silhouettes, self.sample.index[rows], name="silhouette")

    @property
    def typical(self) -> pd.Series[Any]:
        """For each cluster, the labels of the three cases nearest to its other cases."""
        rows, _, found = self._judged
        order = rows[np.argsort(found.remoteness, kind="stable")]
        index, codes = self.sample.index, self._codes[order]
        cases = [index[order[codes == c][:N_TYPICAL]].tolist() for c in range(self.k)]
        return pd.Series(cases, self.clusters, name="typical")

    @property
    def selection(self) -> pd.DataFrame:
        """For each k tried: `within_ss`, the mean `silhouette` and `calinski_harabasz`."""
        if self._clustering.selection is not None:
            return self._clustering.selection.copy()
        return selection_table(
            self.sample, self.options.get("metric", "auto"), [self.k], [self._codes]
        )

    @property
    def profile(self) -> pd.DataFrame:
        """Each cluster's means in the user's units, and its share of each level of a factor."""
        return self._profile[0].copy()

    @cached_property
    def _profile(self) -> tuple[pd.DataFrame, Array, Array]:
        """The clusters' means, with the overall means and sds."""
        sample = self.sample
        if sample.given is not None:
            raise FormdaError("A profile needs columns, and this fit has only dissimilarities.")
        terms, names, sums, squares = {c.term for c in self.columns}, [], [], []
        w = np.ones(len(sample)) if sample.weights is None else sample.weights
        for column in sample.blueprint.columns("indicators"):
            if column.term in terms:
                (x,) = sample.design.read([column])
                names.append(column.name)
                sums.append(np.bincount(self._codes, w * x, self.k))
                squares.append(w @ (x - sums[-1].sum() / w.sum()) ** 2)
        means = pd.DataFrame(np.transpose(sums), self.clusters, names).div(self.sizes, axis=0)
        return means, np.sum(sums, axis=1) / w.sum(), np.sqrt(np.array(squares) / (w.sum() - 1))

    @property
    def crosstab(self) -> pd.DataFrame:
        """Cases by cluster and group."""
        groups, sample = self.groups, self.sample
        table = cross_table(self._codes, sample.y, (self.k, len(groups)), sample.weights)
        return pd.DataFrame(whole(table), self.clusters, groups)

    @property
    def adjusted_rand(self) -> float:
        """The agreement of clusters and groups: 0 by chance, 1 at most."""
        return adjusted_rand(self.crosstab.to_numpy(dtype=float))

    def _header(self) -> dict[str, str]:
        chosen = ", chosen by silhouette" * (self._clustering.selection is not None)
        return {**super()._header(), "No. clusters": f"{self.k}{chosen}"}

    def _tables(self, full: bool) -> list[Table]:
        tables, sampled = [], self.has_rows and len(self.sample) > MAX_JUDGED
        notes = [f"From a seeded sample of {MAX_JUDGED:,} cases."] if sampled else []
        if self._clustering.selection is not None:
            headings = {
                "within_ss": "Within SS",
                "silhouette": "Silhouette",
                "calinski_harabasz": "Calinski–Harabasz",
            }
            formats: dict[str, Format] = {"silhouette": "fixed", "calinski_harabasz": "statistic"}
            tables.append(Table("Choice of k", self.selection, formats, notes, headings))
        if not self.has_rows:
            return tables
        tables.append(self._clusters_table().noting(*notes))
        if self.sample.given is None:
            means, overall, _ = self._profile
            data = pd.concat(
                {"Cluster": means.T, "": pd.DataFrame({"All": overall}, means.columns)}, axis=1
            )
            factors = any(isinstance(kind, Factor) for kind in self.sample.blueprint.kinds)
            note = "Means in the original units" + (
                "; for a factor, the share of each level." if factors else "."
            )
            tables.append(Table("Profile", data, "number", [note]))
        if self._study.response is not None:
            note = f"Adjusted Rand index: {show(self.adjusted_rand, 'fixed')}."
            tables.append(
                Table("Clusters by group", self.crosstab.rename_axis("Cluster"), "count", [note])
            )
        return tables

    def _clusters_table(self) -> Table:
        (rows, w, found), sizes = self._judged, self.sizes
        widths = pd.Series(
            np.bincount(self._codes[rows], w * found.silhouettes, self.k), self.clusters
        )
        data = pd.DataFrame(
            {
                "Cases": sizes,
                "Share": sizes / sizes.sum(),
                "Silhouette": widths / np.bincount(self._codes[rows], w, self.k),
                "Typical cases": self.typical.map(lambda cases: ", ".join(map(str, cases))),
            }
        )
        data.loc["All"] = [sizes.sum(), 1, np.average(found.silhouettes, weights=w), ""]
        formats: dict[str, Format] = {"Cases": "count", "Share": "percent", "Silhouette": "fixed"}
        note = "A mean silhouette over 0.5 suggests clear clusters, and one under 0.25 none."
        return Table("Clusters", data.rename_axis("Cluster"), formats, [note])

    def _plots(self) -> dict[str, Drawing]:
        own = {
            "clusters": self._draw_clusters,
            "elbow": self._draw_elbow,
            "silhouette": self._draw_silhouette,
        }
        profile = {"profile": self._draw_profile} if self._study.objects is None else {}
        return {**own, **profile, **super()._plots()}

    def _draw_clusters(self, ax: Axes) -> None:
        from formda.results.cluster_plane import draw_clusters

        draw_clusters(
            ax, self.sample, self.options.get("metric", "auto"), self._codes, self.clusters
        )

    def _draw_elbow(self, ax: Axes) -> None:
        from formda.plots.clusters import elbow

        table = self._clustering.selection
        if table is None:
            # One k was asked for, so its neighbours are fitted now.
            ks = range(1, min(max(10, self.k + 3), count_distinct(self.sample, self.k + 10)) + 1)
            sample = replace(self.sample, notes=[])
            table = train(self._trained.method, sample, {**self._fit.options, "k": ks})[
                0
            ].model.selection
        elbow(
            ax,
            table.index.to_numpy(),
            table["within_ss"].to_numpy(),
            table["silhouette"].to_numpy(),
            self.k,
        )

    def _draw_silhouette(self, ax: Axes) -> None:
        from formda.plots.clusters import silhouettes

        rows, w, found = self._judged
        silhouettes(ax, found.silhouettes, self._codes[rows], w, self.k)

    def _draw_profile(self, ax: Axes) -> None:
        from formda.plots.clusters import profiles

        means, overall, sds = self._profile
        profiles(
            ax, (means.to_numpy() - overall) / np.where(sds > 0, sds, 1), means.columns.tolist()
        )
