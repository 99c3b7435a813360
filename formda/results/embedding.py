"""What the results of every embedding share."""

from __future__ import annotations

import zlib
from functools import partial
from typing import Any

import pandas as pd

from formda.checks import check_count
from formda.design.outside import read_attributes
from formda.errors import FormdaError
from formda.plots import Axes, Figure
from formda.report.blocks import Heading, Picture
from formda.report.prose import paragraph, say, see
from formda.report.reported import ReportedFrame
from formda.report.summary import Passage, blocks_of
from formda.report.wording import in_words
from formda.results import vectors as attribute_vectors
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

    def vectors(self, data: Any, columns: str | list[str], n: int | None = None) -> pd.DataFrame:
        """The direction in the map along which each attribute rises, by regression on the points.

        Parameters
        ----------
        data : DataFrame
            Its rows are matched with the objects by the index.
        columns : str or list of str
            Numbers, ordered factors or factors of two levels.
        n : int, optional
            The number of shuffles. The p-value is at least 1 / (n + 1). By default 999, or as many
            more as Holm's adjustment needs for many columns.

        Returns
        -------
        DataFrame
            A row for each column: its direction cosines, `rsq`, `pvalue` and `label`. A column
            that went into the map gets no p-value. ``plot(vectors=…)`` draws the arrows; added to
            a report with ``+``, the frame brings a paragraph, a table and that figure.

        Examples
        --------
        >>> import formda
        >>> iris = formda.datasets.load("iris")
        >>> fit = formda.mds("~ petal_length + petal_width + sepal_width", iris)
        >>> fit.vectors(iris, "sepal_length")[["rsq", "pvalue"]].round(3).to_numpy().tolist()
        [[0.785, 0.001]]
        """
        sample = self.sample
        if sample.weights is not None:
            raise FormdaError("Attribute vectors cannot use weights. Repeat the rows instead.")
        attributes = read_attributes(data, columns, sample.blueprint, sample.design)
        n = max(999, 40 * len(attributes) - 1) if n is None else check_count("n", n, 1, 1_000_000)
        points = self.fitted_model.parameters.points
        found = pd.DataFrame(
            [attribute_vectors.fit_vector(each, points, sample, n) for each in attributes],
            [each.name for each in attributes],
            [*self.dimensions, "rsq", "pvalue", "label"],
        )
        found.attrs["map"] = self._checksum
        picture = Picture("The map with attribute vectors", partial(self.plot, vectors=found))
        passages = attribute_vectors.section(found, n, sample.units is not None, picture)
        result = ReportedFrame(found.copy())
        result.attrs = found.attrs
        return result.with_blocks(blocks_of(passages))

    @property
    def _checksum(self) -> int:
        """Marks the vectors, whose directions mean nothing in another map."""
        return zlib.crc32(self.fitted_model.parameters.points.tobytes())

    def plot(
        self,
        kind: str | None = None,
        ax: Axes | None = None,
        *,
        vectors: pd.DataFrame | None = None,
    ) -> Figure:
        """Draw one of `plot_kinds`; on the map, rows of `vectors` become arrows."""
        from formda.plots.canvas import draw

        if vectors is None:
            return super().plot(kind, ax)
        needed = {*self.dimensions, "rsq", "label"}
        whole = needed <= set(getattr(vectors, "columns", ()))
        own = whole and vectors.attrs.get("map", self._checksum) == self._checksum
        if kind not in (None, "map") or not own:
            raise FormdaError("vectors takes rows of this fit's vectors(), to draw on the map.")
        return draw(partial(self._draw_map, vectors=vectors), ax)

    def _method_section(self) -> list[Passage]:
        rule = "Cases were classified from their places in the map by linear discriminant analysis."
        return [self._opening("map"), *self._classifying(rule)]

    def _results_section(self) -> list[Passage]:
        if not self.has_rows:
            return []
        n_dims, what = len(self.dimensions), "cases" if self.encoder.objects is None else "objects"
        figure = self._picture("map", f"Map of the {what}")
        text = paragraph(
            say("The {} were mapped in {}{}.", what, in_words(n_dims, "dimension"), see(figure)),
            *self._result_sentences(),
        )
        return [Heading("The map", 3), text, figure, *self._findings(), *self._classification()]

    def _plots(self) -> dict[str, Drawing]:
        return {"map": self._draw_map, **super()._plots()}

    def _draw_map(self, ax: Axes, vectors: pd.DataFrame | None = None) -> None:
        from formda.plots.cluster_plots import labeled_map
        from formda.plots.groups import caption

        sample, points = self.sample, self.fitted_model.parameters.points
        named = self.encoder.objects is not None or not pd.api.types.is_integer_dtype(
            sample.case_names
        )
        names = sample.case_names.tolist() if named or len(sample) <= 30 else None
        groups = sample.groups.rename(self.label(str(sample.groups.name or "")) or None)
        arrows = None
        if vectors is not None and len(vectors):
            arrows = vectors[self.dimensions[:2]].mul(vectors["rsq"] ** 0.5, axis=0)
            arrows.index = pd.Index(vectors["label"])
            which = "Before projection, an" if points.shape[1] > 2 else "An"
            caption(ax, f"{which} arrow's length is in proportion to its correlation with the map.")
        labeled_map(ax, points, names, sample.strata, groups, arrows=arrows)
        if points.shape[1] == 1:
            caption(ax, "The map has one dimension; height only keeps the points apart.")
        elif points.shape[1] > 2:
            caption(ax, f"The first two of {points.shape[1]} dimensions.")
