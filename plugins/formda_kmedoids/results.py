"""The results of k-medoids."""

from functools import cached_property

import numpy as np
import pandas as pd

from formda.plugin import Array, ClusterResults, Table, in_words, plural, show
from formda_kmedoids.model import KMedoids
from formda_kmedoids.shortlists import needs_shortlist


class KMedoidsResults(ClusterResults[KMedoids]):
    """Clusters, each around one of its own cases.

    Examples
    --------
    >>> import formda
    >>> fit = formda.kmedoids(dissimilarities=formda.datasets.load("cities"), k=3)
    >>> fit.medoids.index[-1], fit.total_dissimilarity
    ('Madrid', 11651.0)
    """

    @property
    def medoids(self) -> pd.DataFrame:
        """The user's own row for the medoid of cluster 1, 2, …, under its index label.

        Objects known only by their dissimilarities have one column, `cluster`.
        """
        rows = self.fitted_sample.original(self.model.rows)
        return rows if self.columns else rows.assign(cluster=self.clusters)

    @cached_property
    def total_dissimilarity(self) -> float:
        """The sum, over all cases, of the dissimilarity to the nearest medoid."""
        sample, measure = self.sample, self.model.medoids.measure
        if len(self.model.labels) == len(sample):
            return self.model.total
        nearest = np.concatenate([measure(sample.read(b).T).min(axis=1) for b in sample.blocks()])
        return float(nearest @ sample.frequencies)

    def _header(self) -> dict[str, str]:
        total = {"Total dissimilarity": show(self.total_dissimilarity)} if self.has_rows else {}
        return {**super()._header(), "Dissimilarity": self.model.medoids.name, **total}

    def _own_tables(self) -> list[Table]:
        medoids = self.medoids
        cases = [str(name) for name in self.fitted_sample.case_names[self.model.rows]]
        if self.sample.given is not None:
            data = pd.DataFrame({"Medoid": cases}, self.clusters.rename("Cluster"))
            return [Table("Medoids", data)]
        data = pd.DataFrame(
            [cases, *(column.tolist() for _, column in medoids.items())],
            ["Case", *medoids.columns],
            pd.MultiIndex.from_product([["Cluster"], self.clusters]),
            dtype=object,
        )
        whole = {name: "count" for name, column in medoids.items() if column.dtype.kind in "iu"}
        return [Table("Medoids", data, "number", row_formats=whole, labels={"Case": "Case"})]  # type: ignore[arg-type]

    def _conventions(self) -> list[str]:
        starts = self.options["n_init"]
        among = ", of those with at least the median number of values"
        shortlisted = needs_shortlist(len(self.model.labels), self.k)
        return [
            "A medoid is the case with the least total dissimilarity to its cluster"
            f"{among if self.fitted_model.case_counts.n_incomplete else ''}. They are "
            f"found by FasterPAM{' among a shortlist of cases' * shortlisted}, from "
            f"{starts} random {plural('start', starts)}.",
            *super()._conventions(),
        ]

    def _method_sentences(self) -> list[str]:
        starts = in_words(self.options["n_init"], "random start")
        return [f"Each cluster formed around one of its cases; we kept the best of {starts}."]

    def _exemplars(self) -> tuple[str, Array]:
        return "Medoid", self.model.rows
