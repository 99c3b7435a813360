"""What the results of every embedding share."""

from typing import Any

import pandas as pd

from formda.plots import Axes
from formda.results.base import Drawing, Model
from formda.results.unsupervised import UnsupervisedResults


class EmbeddingResults(UnsupervisedResults[Model]):
    """A map of the cases. With a left side, new rows are classified in it by LDA.

    Examples
    --------
    >>> import formda
    >>> formda.mds(dissimilarities=formda.datasets.load("cities")).points.shape
    (21, 2)
    """

    @property
    def dimensions(self) -> pd.Index:
        """The names of the map's axes: Dim1, Dim2, …."""
        return pd.Index([f"Dim{h + 1}" for h in range(self.fitted_model.parameters.n_dims)])

    @property
    def points(self) -> pd.DataFrame:
        """The place of each case that was used."""
        index = self.sample.index
        return pd.DataFrame(self.fitted_model.parameters.points, index, self.dimensions)

    def transform(self, newdata: Any = None) -> pd.DataFrame:
        """Place rows in the fitted map, which stays as it is.

        After a fit to given dissimilarities, `newdata` holds those from each new object (rows) to
        the fitted ones (columns).
        """
        embedding = self.fitted_model.parameters
        return self._place(embedding.inner.transform, newdata, self.dimensions, embedding.points)

    def predict(self, newdata: Any = None, **options: Any) -> Any:
        """The group of each row, with a classifier's options; without a left side, its place."""
        if self.is_classifier or options:
            return self.classifier.predict(newdata, **options)
        return self.transform(newdata)

    def _plots(self) -> dict[str, Drawing]:
        return {"map": self._draw_map, **super()._plots()}

    def _draw_map(self, ax: Axes) -> None:
        from formda.plots.cluster_plots import labeled_map
        from formda.plots.groups import caption

        sample, points = self.sample, self.fitted_model.parameters.points
        named = self.encoder.objects is not None or not pd.api.types.is_integer_dtype(
            sample.case_names
        )
        names = sample.case_names.tolist() if named or len(sample) <= 30 else None
        groups = sample.groups.rename(self.label(str(sample.groups.name or "")) or None)
        labeled_map(ax, points, names, sample.strata, groups)
        if points.shape[1] == 1:
            caption(ax, "The map has one dimension; height only keeps the points apart.")
        elif points.shape[1] > 2:
            caption(ax, f"The first two of {points.shape[1]} dimensions.")
