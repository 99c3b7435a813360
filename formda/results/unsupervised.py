"""What the results of clusterers and embeddings share."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.design.proximities import read_new
from formda.errors import AbsentError, FormdaError
from formda.model.fitted_model import NO_GROUPS
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.dissimilarities import title_of
from formda.report.prose import paragraph, say
from formda.report.summary import Passage
from formda.report.table import Table
from formda.report.wording import in_sentence, series
from formda.results import prose
from formda.results.base import Drawing, Model, Results
from formda.results.classifier import ClassifierResults
from formda.validation.assessment import Assessment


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

    def tuned_in_folds(self) -> Sequence[Mapping[str, Any]]:
        return self._tuned_in_folds()

    def trusted(self) -> list[Assessment]:
        return self._trusted


class UnsupervisedResults(Results[Model]):
    """A method fitted without labels. With a left side it has a classifier, and its members."""

    groups, counts, priors, costs = map(_of_classifier, ["groups", "counts", "priors", "costs"])
    predict_proba, assess, holdout = map(_of_classifier, ["predict_proba", "assess", "holdout"])
    loo, cross_validate, validation = map(_of_classifier, ["loo", "cross_validate", "validation"])
    permutation_test = _of_classifier("permutation_test")
    permutation_importance = _of_classifier("permutation_importance")
    learning_curve = _of_classifier("learning_curve")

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

    def _tuned_in_folds(self) -> Sequence[Mapping[str, Any]]:
        return self.classifier.tuned_in_folds()

    def _performance(self) -> dict[str, "pd.Series[float]"]:
        return dict(self.classifier.performance) if self.is_classifier else {}

    def _conventions(self) -> list[str]:
        use = "to tune it and to classify" if self.fitted_model.tuned else "to classify afterwards"
        blind = f"The method is fitted without the groups, which serve only {use}."
        return [blind, *self.classifier.conventions()] if self.is_classifier else []

    def _opening(self, verb: str) -> str:
        """The method, the cases and their dissimilarities."""
        fitted, ceiling = self.fitted_model, self.encoder.ceiling
        lead = say("We used {} to {} {:count}", in_sentence(self.title), verb, self.nobs)
        if self.encoder.objects is None:
            scaled = self.method.scaled and self.options["standardize"]
            said = [
                say("{} cases on {}.", lead, prose.predictors_phrase(fitted, "variable")),
                prose.cases_sentences(fitted),
                self._measurement(scaled),
            ]
        elif ceiling is None:
            said = [say("{} objects from their dissimilarities.", lead)]
        else:
            text = "{} objects from their similarities, each subtracted from {}."
            said = [say(text, lead, f"{ceiling:g}".replace("-", "−"))]
        if (rows := fitted.parameters.sampled_rows) is not None:
            text = "A random {:count} cases were analysed, and the others placed afterwards."
            said.append(say(text, len(rows)))
        return paragraph(*said, *self._method_sentences())

    def _measurement(self, standardized: bool) -> str:
        """How two cases are compared."""
        name = self._metric_name
        said = [f"Dissimilarity was measured by {title_of(name)}."] if name else []
        if name == "gower":
            return said[0]
        if self.method.scaled and len(self.encoder.factors) < len(self.encoder.kinds):
            said.insert(0, f"Numeric variables were {'' if standardized else 'not '}standardized.")
        by_units = {"euclidean", "sqeuclidean", "manhattan", "cityblock", "chebyshev"}
        if name in by_units and self.encoder.factors:
            said.append("A difference of category counted as one unit.")
        return paragraph(*said)

    @property
    def _metric_name(self) -> str:
        """The name of the dissimilarity between rows, if the method has one."""
        return ""

    def _method_sentences(self) -> list[str]:
        """What the report's Method section says of the method's own settings."""
        return []

    def _result_sentences(self) -> list[str]:
        """Findings that need no table."""
        return []

    def _findings(self) -> list[Passage]:
        """The method's own paragraphs, tables and pictures."""
        return []

    def _classifying(self, rule: str) -> list[Passage]:
        """With a left side, the paragraph on the groups; `rule` says how they are assigned."""
        if not self.is_classifier:
            return []
        fitted, but = self.fitted_model, ", except in tuning" if self.fitted_model.tuned else ""
        text = paragraph(
            say("The known groups, {}, took no part in this{}.", self._groups_phrase, but),
            rule,
            prose.priors_sentence(fitted.decision_rule),
            prose.costs_sentence(fitted),
            prose.procedure_sentences(None, self.classifier.trusted()),
        )
        return [text]

    @property
    def _groups_phrase(self) -> str:
        groups = self.fitted_model.response.groups.tolist()
        return series(groups) if len(groups) <= prose.MAX_LISTED else f"{len(groups):,} in all"

    def _classification(self) -> list[Passage]:
        return prose.classification(self.classifier.trusted(), []) if self.is_classifier else []

    def _plots(self) -> dict[str, Drawing]:
        return self.classifier.plots() if self.is_classifier else {}
