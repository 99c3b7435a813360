"""The members that the results of every clusterer share."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_count, check_seed
from formda.design.outside import read_attributes
from formda.errors import FormdaError, Unavailable, attempt, require
from formda.model.unsupervised import (
    Clustering,
    extend,
    judge_partitions,
    silhouettes,
)
from formda.numerics.arrays import Array, whole
from formda.numerics.clusters import Quality, adjusted_rand, cross_table
from formda.report.reported import ReportedFrame, ReportedSeries
from formda.report.summary import blocks_of
from formda.results import cluster_prose
from formda.results.base import Model
from formda.results.cluster_profile import ClusterProfile, by_cluster, describe_attribute
from formda.results.structure import measures
from formda.results.unsupervised import UnsupervisedResults
from formda.validation.stability import best_jaccards
from formda.validation.structure import N_REFERENCES, Structure, structure_test

N_TYPICAL = 3


class Clusters(UnsupervisedResults[Model]):
    """The clusters as figures; `ClusterResults` adds their summary, report and plots."""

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

    def profile_on(self, data: Any, columns: str | list[str]) -> pd.DataFrame:
        """Describe and compare the clusters on further columns.

        Numbers get the more conservative of the analysis of variance and Welch's test, and factors
        a χ² test, on the cases that have a value. With subjects, one seeded row of each is tested.
        A column that went into the clustering gets no test, since the clusters were made to differ
        in it.

        Parameters
        ----------
        data : DataFrame
            Its rows are matched with the cases by the index.
        columns : str or list of str

        Returns
        -------
        DataFrame
            A row for each column, with `F` or `chi2`, `pvalue` and the `effect` (η² or Cramér's V),
            and for a number `mean_1`, `sd_1`, …; a row for each level of a factor, with `n_1`,
            `share_1`, …. Added to a report with ``+``, it brings a paragraph and a journal's table.

        Examples
        --------
        >>> import formda
        >>> iris = formda.datasets.load("iris")
        >>> fit = formda.kmeans("~ petal_length + petal_width", iris, k=3)
        >>> fit.profile_on(iris, ["sepal_width", "species"])["effect"].dropna().round(2).tolist()
        [0.43, 0.94]
        """
        if self.k == 1:
            raise FormdaError("There is only one cluster, so there is nothing to compare.")
        attributes = read_attributes(data, columns, self.sample.blueprint, self.sample.design)
        cases = by_cluster(self.sample, self._codes, self.clusters)
        profile = ClusterProfile(
            self.fitted_model,
            [describe_attribute(attribute, cases) for attribute in attributes],
            cluster_sizes=self.sizes,
            used=[attribute.was_used for attribute in attributes],
        )
        table = profile.frame([attribute.name for attribute in attributes])
        return ReportedFrame(table).with_blocks(blocks_of(profile.section()))

    def stability(self, n: int = 100, seed: int | None = None) -> pd.Series[float]:
        """Each cluster's mean Jaccard index with its best match in resamples; 1 is the most.

        A resample is a random 63% of the cases or subjects, as many as a bootstrap sample holds,
        and is cut into the same number of clusters. Parts of one cloud can be stable too; whether
        there are clusters is a question for `structure_test`.

        Parameters
        ----------
        n : int
            The number of resamples.
        seed : int, optional
            By default the fit's.

        Returns
        -------
        Series
            Added to a report with ``+``, it brings a paragraph and a table.

        References
        ----------
        Hennig, C. (2007). Cluster-wise assessment of cluster stability. *Computational Statistics
        & Data Analysis*, 52, 258–271.

        Examples
        --------
        >>> import formda
        >>> fit = formda.hierarchical("~ . - species", formda.datasets.load("iris"), k=2)
        >>> bool(fit.stability(20).min() > 0.95)
        True
        """
        if self.k == 1:
            raise FormdaError("There is only one cluster, so there is nothing to find again.")
        n, sample = check_count("n", n, 1, 1_000_000), self.sample
        found = best_jaccards(
            self.fitted_model, sample, n, sample.seed if seed is None else check_seed(seed)
        )
        means = pd.DataFrame(found, columns=self.clusters).mean().rename("jaccard")
        passages = cluster_prose.stability(means, len(found), sample.units is not None)
        return ReportedSeries(means).with_blocks(blocks_of(passages))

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
