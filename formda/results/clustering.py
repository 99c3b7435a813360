"""What the results of every clusterer share."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_count
from formda.design.frames import Factor
from formda.errors import FormdaError, Unavailable, attempt, require
from formda.model.training import train
from formda.model.unsupervised import (
    MAX_SILHOUETTES,
    Clustering,
    count_distinct,
    extend,
    judge_partitions,
    silhouettes,
)
from formda.numerics.arrays import Array, whole
from formda.numerics.clusters import Quality, adjusted_rand, cross_table
from formda.numerics.dissimilarities import Metric
from formda.plots import Axes
from formda.report.formats import Format, show
from formda.report.table import Table
from formda.results.base import Drawing, Model
from formda.results.structure import measures, structure_table
from formda.results.unsupervised import UnsupervisedResults
from formda.validation.structure import N_REFERENCES, Structure, structure_test

N_TYPICAL = 3


class ClusterResults(UnsupervisedResults[Model]):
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
        clustering: Clustering = self.fitted_model.parameters
        return clustering

    @property
    def _codes(self) -> Array:
        _ = self.sample  # refuses if the rows are gone
        return np.asarray(self._clustering.labels)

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
        return self._numbered(self._codes)

    def _labels_by(self, model: Any) -> pd.Series[int]:
        """What `labels` would be under another partition of the fitted cases."""
        return self._numbered(
            extend(model.labels, model.assign, self.sample, self._clustering.sampled_rows)
        )

    def _numbered(self, codes: Array) -> pd.Series[int]:
        return pd.Series(codes.astype(int) + 1, self.sample.index, name="cluster")

    @property
    def sizes(self) -> pd.Series[Any]:
        """The cases in each cluster; under sampling weights, the rows."""
        return pd.Series(
            whole(np.bincount(self._codes, self._counted, self.k)), self.clusters, name="size"
        )

    @property
    def shares(self) -> pd.Series[float]:
        """Each cluster's share of the cases; under sampling weights, of the population."""
        totals = np.bincount(self._codes, self.sample.weights, self.k)
        return pd.Series(totals / totals.sum(), self.clusters, name="share")

    @property
    def _counted(self) -> Array | None:
        return None if self.sample.has_sampling_weights else self.sample.weights

    def structure_test(self, n: int = N_REFERENCES) -> pd.Series[float]:
        """Test whether the data have clusters, or are one cloud that was cut into parts.

        The best silhouette must beat those of reference samples, which have the data's margins and
        correlations and are clustered alike. And the cases must thin out between some cluster and
        each of the others. Of more than 400 cases, a seeded sample is tested.

        Parameters
        ----------
        n : int
            The most reference samples. The p-value is at least 1 / (n + 1).

        Returns
        -------
        Series
            The `cases` tested, their mean `silhouette` and that of the `reference`; a p-value for
            each of the two conditions, and the larger as `pvalue`.

        References
        ----------
        Helgeson, E. S., Vock, D. M., & Bair, E. (2021). Nonparametric cluster significance testing
        with reference to a unimodal null distribution. *Biometrics*, 77, 1215–1226.

        Besag, J., & Clifford, P. (1991). Sequential Monte Carlo p-values. *Biometrika*, 78,
        301–304.
        """
        n = check_count("n", n, 1, 1_000_000)
        if n == N_REFERENCES:
            return measures(require(self._structure))
        return measures(structure_test(self.fitted_model, self.sample, n))

    @cached_property
    def _structure(self) -> Structure | Unavailable:
        known: Structure | Unavailable | None = self._clustering.structure
        return known or attempt(lambda: structure_test(self.fitted_model, self.sample))

    def assign(self, newdata: Any = None) -> pd.Series[Any]:
        """The cluster of each row; missing where a predictor is.

        After a fit to given dissimilarities, `newdata` holds those from each new object (rows) to
        the fitted ones (columns).
        """
        clustering = self._clustering
        placed = self._place(clustering.inner.assign, newdata, ["cluster"], clustering.labels)
        found = placed["cluster"] + 1
        return found.astype("Int64" if found.hasnans else int)

    def predict(self, newdata: Any = None, **options: Any) -> pd.Series[Any]:
        """The group of each row, with a classifier's options; without a left side, its cluster."""
        if self.is_classifier or options:
            return self.classifier.predict(newdata, **options)
        return self.assign(newdata)

    @cached_property
    def _silhouettes(self) -> tuple[Array, Array, Quality]:
        rows, w, (found,) = silhouettes(self.sample, self._clustering.metric, [self._codes])
        return rows, w, found

    @property
    def silhouette(self) -> pd.Series[float]:
        """Each case's silhouette width; of more than 5,000 cases, those of a seeded sample."""
        rows, _, found = self._silhouettes
        return pd.Series(found.silhouettes, self.sample.index[rows], name="silhouette")

    @property
    def typical(self) -> pd.Series[Any]:
        """For each cluster, the labels of the three cases nearest to its other cases."""
        return self._typical(self.sample.index)

    def _typical(self, index: pd.Index) -> pd.Series[Any]:
        rows, _, found = self._silhouettes
        order = rows[np.lexsort([found.remoteness, ~np.isin(rows, self.sample.fuller_rows())])]
        codes = self._codes[order]
        cases = [index[order[codes == c][:N_TYPICAL]].tolist() for c in range(self.k)]
        return pd.Series(cases, self.clusters, name="typical")

    @property
    def selection(self) -> pd.DataFrame:
        """For each k tried: `within_ss`, the mean `silhouette` and `calinski_harabasz`."""
        trials, metric = self._clustering.trials, self._clustering.metric
        return (trials or judge_partitions(self.sample, metric, [self.k], [self._codes])).table

    @property
    def profile(self) -> pd.DataFrame:
        """Each cluster's means in the user's units, and its share of each level of a factor.

        They are of the values that are present, never of imputed ones.
        """
        return self._profile[0].copy()

    @cached_property
    def _profile(self) -> tuple[pd.DataFrame, Array, Array]:
        """The clusters' means, with the overall means and sds."""
        sample = self.sample
        if sample.given is not None:
            raise FormdaError("A profile needs columns, and this fit has only dissimilarities.")
        terms, means, overall, sds = {c.term for c in self.columns}, {}, [], []
        for column in sample.blueprint.all_columns("indicators"):
            if column.term in terms:
                (x,) = sample.design.read([column])
                w, x = sample.frequencies * ~np.isnan(x), np.nan_to_num(x)
                sums, totals = (np.bincount(self._codes, part, self.k) for part in (w * x, w))
                with np.errstate(divide="ignore", invalid="ignore"):  # where no case has a value
                    means[column.name] = sums / totals
                    overall.append(sums.sum() / w.sum())
                    sds.append(np.sqrt(w @ (x - overall[-1]) ** 2 / (w.sum() - 1)))
        return pd.DataFrame(means, self.clusters), np.array(overall), np.array(sds)

    @property
    def crosstab(self) -> pd.DataFrame:
        """Cases by cluster and group; under sampling weights, rows."""
        return pd.DataFrame(whole(self._by_group(self._counted)), self.clusters, self.groups)

    @property
    def adjusted_rand(self) -> float:
        """The agreement of clusters and groups: 0 by chance, 1 at most."""
        return adjusted_rand(self._by_group(self.sample.weights))

    def _by_group(self, weights: Array | None) -> Array:
        shape = self.k, len(self.groups)
        return cross_table(self._codes, self.sample.y, shape, weights)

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
        if self.sample.has_sampling_weights:
            notes.append("Cases are rows; shares, silhouettes and means are weighted.")
        if len(rows) < len(self.sample):
            notes.append(
                f"Silhouettes and typical cases are from a seeded sample of {len(rows):,}."
            )
        if self.k == 1:
            data = data.drop(columns="Silhouette")
        return Table("Clusters", data.rename_axis("Cluster"), formats, notes)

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
        spec = self.fitted_model.spec.changing(k=range(max(1, last - 14), last + 1))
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

        means, overall, sds = self._profile
        profiles(
            ax,
            (means.to_numpy() - overall) / np.where(sds > 0, sds, 1),
            [*map(self.label, means.columns)],
        )
