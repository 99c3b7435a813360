"""What the results of a method with a numeric left side share."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import Factor
from formda.design.screening import not_numbers
from formda.errors import FormdaError
from formda.fitting.resampling import Scheme
from formda.fitting.training import train
from formda.numerics.arrays import Array
from formda.progress import progress
from formda.report.table import Table
from formda.results.base import Model, Results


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
        response = self._study.blueprint.formula.response
        assert response is not None
        return self._evaluate(self._trained.model.predict, newdata, [response.name])[response.name]

    def assess(self, newdata: Any = None) -> pd.Series[float]:
        """The root mean squared error, mean absolute error and R², on new or training rows."""
        trained, response = self._trained, self._study.blueprint.formula.response
        if newdata is None or response is None:
            (predicted,) = trained.apply(trained.model.predict, self.sample.design, 1)
            return _errors(self.sample.y, predicted, self.sample.frequencies, "Original")
        design = self._design(newdata, response.columns)
        (predicted,), y = (
            trained.apply(trained.model.predict, design, 1),
            response.values(design.frame),
        )
        if isinstance(y, Factor):
            raise FormdaError(not_numbers(y, response.name, design.frame.index))
        known = np.isfinite(y + predicted)
        if not known.any():
            raise FormdaError("No new row has both a response and all the predictors.")
        return _errors(y[known], predicted[known], np.ones(known.sum()), "Hold-out")

    def loo(self) -> pd.Series[float]:
        """The same measures, leaving out each row or subject in turn."""
        return self.cross_validate("loo")

    def cross_validate(
        self, cv: Any = 10, repeats: int = 1, seed: int | None = None
    ) -> pd.Series[float]:
        """The same measures over folds, learning everything again in each."""
        sample, rows, predicted = self.sample, [], []
        scheme = Scheme.of(sample, cv, repeats, seed)
        for kept, test in progress(scheme.splits(), scheme.label, scheme.size):
            fold, held_out = sample.split(kept, test)
            trained = train(self._trained.method, fold, self._fit.options)[0]
            predicted.append(trained.apply(trained.model.predict, held_out, 1)[0])
            rows.append(test)
        tested = np.concatenate(rows)
        return _errors(
            sample.y[tested], np.concatenate(predicted), sample.frequencies[tested], scheme.label
        )

    def _all_tables(self, full: bool) -> list[Table]:
        if not self.has_rows:
            return super()._all_tables(full)
        columns, notes = [self.assess()], []
        try:
            columns.append(self.cross_validate())
        except FormdaError as error:
            notes.append(f"There is no cross-validation. {error}")
        errors = pd.concat(columns, axis=1).set_axis(
            ["Root mean squared error", "Mean absolute error", "R²"]
        )
        return [*super()._all_tables(full), Table("Prediction error", errors, "number", notes)]


def _errors(y: Array, predicted: Array, w: Array, label: str) -> pd.Series[float]:
    squared = np.average((y - predicted) ** 2, weights=w)
    variance = np.average((y - np.average(y, weights=w)) ** 2, weights=w)
    errors = {"rmse": np.sqrt(squared), "mae": np.average(abs(y - predicted), weights=w)}
    return pd.Series({**errors, "r2": 1 - squared / variance if np.ptp(y) else np.nan}, name=label)
