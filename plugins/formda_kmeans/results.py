"""The results of k-means."""

from __future__ import annotations

import pandas as pd

from formda.plugin import ClusterResults, Table, plural, say, show
from formda_kmeans.model import KMeans


class KMeansResults(ClusterResults[KMeans]):
    """Clusters, each around its mean.

    Examples
    --------
    >>> import formda
    >>> fit = formda.kmeans("~ . - species", formda.datasets.load("iris"), k=3)
    >>> round(fit.inertia, 2), round(fit.explained, 3)
    (138.89, 0.767)
    """

    @property
    def centers(self) -> pd.DataFrame:
        """Each cluster's centre, in the user's units."""
        centers = self.encoder.to_units(self.model.origin + self.model.centers / self.model.steps)
        return pd.DataFrame(centers, self.clusters, self.predictors)

    @property
    def within_ss(self) -> pd.Series[float]:
        """Each cluster's sum of squared distances to its centre, standardized if the fit is."""
        return pd.Series(self.model.within, self.clusters, name="within_ss", copy=True)

    @property
    def inertia(self) -> float:
        """The sum of `within_ss`, which k-means makes least."""
        return float(self.model.within.sum())

    @property
    def explained(self) -> float:
        """The share of the total sum of squares that lies between the clusters."""
        return max(0.0, 1 - self.inertia / self.model.total)

    def _header(self) -> dict[str, str]:
        return {
            **super()._header(),
            "Within SS": show(self.inertia),
            "Between / total SS": show(self.explained, "percent"),
        }

    def _own_tables(self) -> list[Table]:
        if self.has_rows:
            return []  # the profile is the same means
        data = pd.concat({"Cluster": self.centers.T}, axis=1)
        return [Table("Centres", data, "number", ["In the original units."])]

    def _conventions(self) -> list[str]:
        return [f"The partition is {self._origin}.", *super()._conventions()]

    def _method_sentences(self) -> list[str]:
        return [f"The partition was {self._origin}."]

    def _result_sentences(self) -> list[str]:
        return [say("They accounted for {:percent} of the total sum of squares.", self.explained)]

    @property
    def _origin(self) -> str:
        if self.options["init"] == "ward":
            return "the one reached from the centres of Ward's hierarchical clusters"
        return f"the best of {self.model.n_init} k-means++ {plural('start', self.model.n_init)}"
