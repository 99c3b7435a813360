"""What the results of clusterers and embeddings share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from formda.design.dissimilarities import read_new
from formda.errors import FormdaError
from formda.fitting.sample import Sample
from formda.numerics.arrays import Array
from formda.results.base import Model
from formda.results.classifier import ClassifierResults


class UnlabelledResults(ClassifierResults[Model]):
    """A method fitted without labels. With a left side it also classifies."""

    @property
    def model(self) -> Model:
        """What the method's ``fit`` returned."""
        model: Model = self._trained.model.inner
        return model

    @property
    def fitted_sample(self) -> Sample:
        """The cases that the method saw: all, or a seeded sample of ``sample_size``."""
        fitted = self._trained.model.fitted
        return self.sample if fitted is None else self.sample.take(fitted)

    @property
    def fitted_index(self) -> pd.Index:
        """The labels of those cases."""
        return self.fitted_sample.index

    @property
    def matrix_names(self) -> pd.Index:
        """The names of the given dissimilarity matrices: a mapping's keys, or 1, 2, …."""
        return pd.Index([1]) if self._study.matrices is None else self._study.matrices

    def _place(
        self, function: Callable[[Array], Array], newdata: Any, names: Any, own: Array | None
    ) -> pd.DataFrame:
        """A function of new rows; the fit's own cases keep the answers that the fit gave them."""
        objects = self._study.objects
        if newdata is not None and objects is not None:
            d, index = read_new(newdata, objects)
            if np.isnan(d).any() and self._trained.method.kind == "clusterer":
                raise FormdaError("A new object needs its dissimilarity to every fitted object.")
            return pd.DataFrame(function(d).reshape(len(d), len(names)), index, names)
        if newdata is not None:
            return self._evaluate(function, newdata, names)
        design = self.sample.design
        values = np.empty((len(design.frame), len(names)))
        rest = np.delete(np.arange(len(values)), design.positions)
        if len(rest):
            values[rest] = self._trained.apply(
                function, self._design(None).take(rest), len(names)
            ).T
        values[design.positions] = np.reshape(own, (len(design), -1))  # type: ignore[arg-type]
        return pd.DataFrame(values, design.frame.index, names)

    def _header(self) -> dict[str, str]:
        header = super()._header()
        if self._study.objects is None and self._trained.method.scaled:
            header["Standardized"] = "yes" if self.options["standardize"] else "no"
        if self._trained.model.fitted is not None:
            header["Fitted on"] = f"a sample of {len(self._trained.model.fitted):,}"
        return header

    def _conventions(self) -> list[str]:
        blind = "The method is fitted without the groups, which serve only to classify afterwards."
        return [*([blind] if self._study.response else []), *super()._conventions()]
