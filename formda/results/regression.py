"""What the results of a method with a numeric left side share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import as_pandas
from formda.design.matrix import Design
from formda.design.preparation import labeled_rows
from formda.errors import FormdaError, Unavailable, attempt
from formda.model.fitted_model import FittedModel
from formda.numerics.arrays import Array
from formda.report.prose import paragraph, say, see
from formda.report.summary import Passage
from formda.report.table import Table
from formda.results.base import Model, Results
from formda.results.prose import cases_sentences, named, predictors_phrase
from formda.validation.new_rows import NewRows
from formda.validation.performance_tables import ERRORS
from formda.validation.procedure import TRAINING
from formda.validation.resampling import held_out_weights, over_folds
from formda.validation.schemes import Scheme


class RegressionResults(Results[Model]):
    """The results of a regression.

    Examples
    --------
    >>> import formda
    >>> tree = formda.cart("price ~ group + lot", formda.datasets.load("homes"), task="regression")
    >>> tree.cross_validate().index.tolist()
    ['rmse', 'mae', 'r2']
    """

    def predict(self, newdata: Any = None) -> pd.Series[float]:
        """The predicted value of each row, on the rows' index; missing where a predictor is."""
        name = self.encoder.formula.require_response().name
        return self._evaluate(self.fitted_model.parameters.predict, newdata, [name])[name]

    def assess(self, newdata: Any = None) -> pd.Series[float]:
        """The root mean squared error, mean absolute error and R², on new or training rows.

        New rows are weighted if the fit's weights are a column that they have too.
        """
        own, fitted, rows = newdata is None, self.fitted_model, self.model_frame
        table = pd.DataFrame() if own else as_pandas(newdata)
        cases = self.sample.frame if own else labeled_rows(self.encoder, fitted.case_counts, table)
        if cases.y is None or not len(cases):
            raise FormdaError("No new row has both a response and all the predictors.")
        predicted = fitted.predict_numbers(cases.design)
        procedure = TRAINING
        if not own:
            procedure = NewRows.of(fitted, cases, rows, table).procedure(fitted, rows)
        return _errors(cases.y, predicted, cases.weights, procedure.label)

    def loo(self) -> pd.Series[float]:
        """The same measures, leaving out each row or subject in turn."""
        return self.cross_validate("loo")

    def cross_validate(
        self, cv: Any = 10, repeats: int = 1, seed: int | None = None
    ) -> pd.Series[float]:
        """The same measures over folds, learning everything again in each."""
        return self._validate(Scheme.of(self.sample, cv, repeats, seed))[0]

    def _validate(self, scheme: Scheme) -> tuple[pd.Series[float], list[Mapping[str, Any]]]:
        """The errors, and the options that each fold chose."""
        sample = self.sample
        tests, found = zip(
            *over_folds(self.fitted_model.spec, sample, scheme, _tested), strict=True
        )
        predicted, tuned = zip(*found, strict=True)
        weights = np.concatenate([held_out_weights(sample, test) for test in tests])
        y = sample.y[np.concatenate(tests)]
        return _errors(y, np.concatenate(predicted), weights, scheme.label), list(tuned)

    @cached_property
    def _default_folds(self) -> tuple[pd.Series[float] | Unavailable, list[Mapping[str, Any]]]:
        found = attempt(lambda: self._validate(Scheme.of(self.sample, 10)))
        return (found, []) if isinstance(found, Unavailable) else found

    @property
    def _validation(self) -> pd.Series[float] | Unavailable:
        return self._default_folds[0]

    def _tuned_in_folds(self) -> Sequence[Mapping[str, Any]]:
        return self._default_folds[1]

    def _performance(self) -> dict[str, pd.Series[float]]:
        if isinstance(found := self._validation, Unavailable):
            return {}
        return {str(found.name): pd.concat([pd.Series({"n": self.nobs}, dtype=float), found])}

    def _method_section(self) -> list[Passage]:
        fitted = self.fitted_model
        opening = say(
            "We used {} to predict {} from {} in {:count} cases.",
            named(self.title),
            self.label(self.encoder.formula.require_response().name),
            predictors_phrase(fitted),
            self.nobs,
        )
        validation = ""
        if not isinstance(self._validation, Unavailable):
            validation = (
                f"Errors were estimated by {Scheme.of(self.sample, 10).phrase}, with the whole "
                "analysis repeated in each fold."
            )
        return [paragraph(opening, cases_sentences(fitted), *self._method_sentences(), validation)]

    def _results_section(self) -> list[Passage]:
        if isinstance(found := self._validation, Unavailable):
            return self._findings()
        (errors,) = self._validation_tables(full=False)
        data = errors.data.set_axis([*errors.data.index[:2], "Variance explained"])
        data.columns = pd.Index(["Training cases", "Cross-validated"])
        table = Table(errors.title, data.T, {"Variance explained": "percent"})
        share = say("{:percent} of the variance", found["r2"]) if found["r2"] > 0 else ""
        text = say(
            "In cross-validation the predictions explained {}{}.",
            share or "none of the variance",
            see(table),
        )
        return [*self._findings(), text, table]

    def _method_sentences(self) -> list[str]:
        """What the report's Method section says of the model and its tuning."""
        return []

    def _findings(self) -> list[Passage]:
        """The model's own paragraphs, tables and pictures, which precede the errors."""
        return []

    @property
    def _beats_chance(self) -> bool:
        """Whether held-out cases are predicted better than by the mean."""
        found = self._validation
        return not isinstance(found, Unavailable) and bool(found["r2"] > 0)

    def _validation_tables(self, full: bool) -> list[Table]:
        if not self.has_rows:
            return []
        columns, notes = [self.assess()], []
        if isinstance(validated := self._validation, Unavailable):
            notes.append(f"There is no cross-validation. {validated.reason}")
        else:
            columns.append(validated)
        return [
            Table("Prediction error", pd.concat(columns, axis=1).rename(ERRORS), "number", notes)
        ]


def _tested(fitted: FittedModel, design: Design) -> tuple[Array, Mapping[str, Any]]:
    return fitted.predict_numbers(design), fitted.tuned


def _errors(y: Array, predicted: Array, w: Array | None, label: str) -> pd.Series[float]:
    squared = np.average((y - predicted) ** 2, weights=w)
    variance = np.average((y - np.average(y, weights=w)) ** 2, weights=w)
    errors = {"rmse": np.sqrt(squared), "mae": np.average(abs(y - predicted), weights=w)}
    return pd.Series({**errors, "r2": 1 - squared / variance if np.ptp(y) else np.nan}, name=label)
