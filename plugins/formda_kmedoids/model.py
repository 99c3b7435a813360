"""A partition around medoids."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from formda.plugin import Array, FormdaError, Metric, Objects


@dataclass(frozen=True, eq=False)
class KMedoids:
    """The medoids in the clusters' order, and the cluster of each fitted case."""

    medoids: Objects
    rows: Array  # of the medoids, among the fitted cases
    labels: Array
    total: float

    @property
    def metric(self) -> Metric | None:
        """None if the dissimilarities were given."""
        return self.medoids.metric

    def assign(self, x: Array) -> Array:
        """The nearest medoid; as in the fit, a tie goes to the one that is first in the data."""
        order = np.argsort(self.rows)
        return np.asarray(order[self.medoids.take(order).measure(x).argmin(axis=1)])

    def without_data(self) -> NoReturn:
        """Refused."""
        raise FormdaError(
            "The medoids are cases of the data, so kmedoids cannot predict without them. "
            "The centres of kmeans are means."
        )
