"""What the results of a method with a numeric left side share."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import as_pandas
from formda.design.matrix import Design
from formda.design.preparation import labeled_rows
from formda.errors import FormdaError, Unavailable, attempt
from formda.model.fitted_model import FittedModel
from formda.numerics.arrays import Array
from formda.report.table import Table
from formda.results.base import Model, Results
from formda.validation.overlap import overlap
from formda.validation.procedure import HOLD_OUT, NOT_HELD_OUT, TRAINING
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
        own = newdata is None
        table = pd.DataFrame() if own else as_pandas(newdata)
        cases = self.sample.frame if own else labeled_rows(self.encoder, table)
        if cases.y is None or not len(cases):
            raise FormdaError("No new row has both a response and all the predictors.")
        predicted = _predict(self.fitted_model, cases.design)
        shared = own or overlap(self.encoder, self.model_frame, cases, table)
        procedure = TRAINING if own else NOT_HELD_OUT if shared else HOLD_OUT
        return _errors(cases.y, predicted, cases.weights, procedure.label)

    def loo(self) -> pd.Series[float]:
        """The same measures, leaving out each row or subject in turn."""
        return self.cross_validate("loo")

    def cross_validate(
        self, cv: Any = 10, repeats: int = 1, seed: int | None = None
    ) -> pd.Series[float]:
        """The same measures over folds, learning everything again in each."""
        sample, scheme = self.sample, Scheme.of(self.sample, cv, repeats, seed)
        folds = over_folds(self.fitted_model.spec, sample, scheme, _predict)
        parts = [(sample.y[test], found, held_out_weights(sample, test)) for test, found in folds]
        y, predicted, weights = map(np.concatenate, zip(*parts, strict=True))
        return _errors(y, predicted, weights, scheme.label)

    def _validation_tables(self, full: bool) -> list[Table]:
        if not self.has_rows:
            return []
        columns, notes = [self.assess()], []
        if isinstance(validated := attempt(self.cross_validate), Unavailable):
            notes.append(f"There is no cross-validation. {validated.reason}")
        else:
            columns.append(validated)
        names = ["Root mean squared error", "Mean absolute error", "R²"]
        return [
            Table("Prediction error", pd.concat(columns, axis=1).set_axis(names), "number", notes)
        ]


def _predict(fitted: FittedModel, design: Design) -> Array:
    return fitted.evaluate(fitted.parameters.predict, design, 1)[:, 0]


def _errors(y: Array, predicted: Array, w: Array | None, label: str) -> pd.Series[float]:
    squared = np.average((y - predicted) ** 2, weights=w)
    variance = np.average((y - np.average(y, weights=w)) ** 2, weights=w)
    errors = {"rmse": np.sqrt(squared), "mae": np.average(abs(y - predicted), weights=w)}
    return pd.Series({**errors, "r2": 1 - squared / variance if np.ptp(y) else np.nan}, name=label)
