"""What the results of clusterers and embeddings share."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.design.proximities import read_new
from formda.errors import AbsentError, FormdaError
from formda.model.fitted_model import NO_GROUPS
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.report.table import Table
from formda.results.base import Drawing, Model, Results
from formda.results.classifier import ClassifierResults


def _of_classifier(name: str) -> Any:
    doc = getattr(ClassifierResults, name).__doc__.partition("\n")[0]
    return property(lambda self: getattr(self.classifier, name), doc=f"{doc} Needs a left side.")


class _Classifier(ClassifierResults[Any]):
    """Lends its parts of the summary to the results that have it."""

    def header(self) -> dict[str, str]:
        return self._header()

    def tables(self, full: bool) -> list[Table]:
        return self._validation_tables(full)

    def conventions(self) -> list[str]:
        return self._conventions()

    def plots(self) -> dict[str, Drawing]:
        return self._plots()


class UnsupervisedResults(Results[Model]):
    """A method fitted without labels. With a left side it has a classifier, and its members."""

    groups, counts, priors, costs = map(_of_classifier, ["groups", "counts", "priors", "costs"])
    predict_proba, assess, holdout = map(_of_classifier, ["predict_proba", "assess", "holdout"])
    loo, cross_validate, validation = map(_of_classifier, ["loo", "cross_validate", "validation"])

    @cached_property
    def classifier(self) -> _Classifier:
        """The results of classifying by the clusters or the map. Needs a left side."""
        if not self.is_classifier:
            raise AbsentError(NO_GROUPS)
        return _Classifier(self.fitted_model, self.model_frame, holdout=self._holdout)

    @property
    def model(self) -> Model:
        """What the method's ``fit`` returned."""
        model: Model = self.fitted_model.parameters.inner
        return model

    @property
    def fitted_sample(self) -> Sample:
        """The cases that the method saw: all, or a seeded sample of ``sample_size``."""
        rows = self.fitted_model.parameters.sampled_rows
        return self.sample if rows is None else self.sample.take(rows)

    @property
    def fitted_index(self) -> pd.Index:
        """The labels of those cases."""
        return self.fitted_sample.index

    @property
    def matrix_names(self) -> pd.Index:
        """The names of the given dissimilarity matrices: a mapping's keys, or 1, 2, …."""
        return pd.Index([1]) if self.encoder.matrices is None else self.encoder.matrices

    def _place(
        self, function: Callable[[Array], Array], newdata: Any, names: Any, own: Array | None
    ) -> pd.DataFrame:
        """A function of new rows; the fit's own cases keep the answers that the fit gave them."""
        if newdata is not None and self.encoder.objects is not None:
            d, index = read_new(newdata, self.encoder.objects, self.encoder.ceiling)
            if np.isnan(d).any() and self.method.kind == "clusterer":
                raise FormdaError("A new object needs its dissimilarity to every fitted object.")
            return pd.DataFrame(function(d).reshape(len(d), len(names)), index, names)
        if newdata is not None:
            return self._evaluate(function, newdata, names)
        design = self.sample.design
        values = np.empty((len(design.frame), len(names)))
        if len(rest := np.delete(np.arange(len(values)), design.positions)):
            dropped = self._design(None).take(rest)
            values[rest] = self.fitted_model.evaluate(function, dropped, len(names))
        values[design.positions] = np.reshape(own, (len(design), -1))  # type: ignore[arg-type]
        return pd.DataFrame(values, design.frame.index, names)

    def _header(self) -> dict[str, str]:
        header = self.classifier.header() if self.is_classifier else {}
        if self.encoder.objects is None and self.method.scaled:
            header["Standardized"] = "yes" if self.options["standardize"] else "no"
        if self.encoder.ceiling is not None:
            header["Dissimilarities"] = f"{self.encoder.ceiling:g} − similarity"
        if (rows := self.fitted_model.parameters.sampled_rows) is not None:
            header["Fitted on"] = f"a sample of {len(rows):,}"
        return header

    def _validation_tables(self, full: bool) -> list[Table]:
        return self.classifier.tables(full) if self.is_classifier else []

    def _conventions(self) -> list[str]:
        blind = "The method is fitted without the groups, which serve only to classify afterwards."
        return [blind, *self.classifier.conventions()] if self.is_classifier else []

    def _plots(self) -> dict[str, Drawing]:
        return self.classifier.plots() if self.is_classifier else {}
