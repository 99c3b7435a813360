"""What the results of a method with a numeric left side share."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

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

    def assess(self) -> pd.Series[float]:
        """The root mean squared error, mean absolute error and R² on the training rows."""
        (predicted,) = self._trained.apply(self._trained.model.predict, self.sample.design, 1)
        return self._errors(np.arange(len(predicted)), predicted, "Original")

    def cross_validate(
        self, cv: Any = 10, repeats: int = 1, seed: int | None = None
    ) -> pd.Series[float]:
        """The same measures over folds, learning everything again in each."""
        sample, rows, predicted = self.sample, [], []
        scheme = Scheme.of(sample, cv, repeats, sample.seed if seed is None else seed)
        for kept, test in progress(scheme.splits(), scheme.label, scheme.size):
            fold, held_out = sample.split(kept, test)
            trained = train(self._trained.method, fold, self._fit.options)[0]
            predicted.append(trained.apply(trained.model.predict, held_out, 1)[0])
            rows.append(test)
        return self._errors(np.concatenate(rows), np.concatenate(predicted), scheme.label)

    def _errors(self, rows: Array, predicted: Array, label: str) -> pd.Series[float]:
        y, w = (
            self.sample.y[rows],
            None if self.sample.weights is None else self.sample.weights[rows],
        )
        squared = np.average((y - predicted) ** 2, weights=w)
        variance = np.average((y - np.average(y, weights=w)) ** 2, weights=w)
        errors = {"rmse": np.sqrt(squared), "mae": np.average(abs(y - predicted), weights=w)}
        return pd.Series(
            {**errors, "r2": 1 - squared / variance if variance else np.nan}, name=label
        )

    def _all_tables(self, full: bool) -> list[Table]:
        if not self.has_rows:
            return super()._all_tables(full)
        errors = pd.concat([self.assess(), self.cross_validate()], axis=1)
        errors.index = pd.Index(["Root mean squared error", "Mean absolute error", "R²"])
        return [*super()._all_tables(full), Table("Prediction error", errors, "number")]
