"""Any formda classifier as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from formda import registry
from formda.design.frames import as_pandas
from formda.design.rows import parse_for
from formda.errors import FormdaError, listing
from formda.numerics.arrays import Array

# A name that no column is likely to have.
_LABEL = "(y)"


class FormulaClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A formula and a method, for scikit-learn's pipelines and searches.

    Parameters
    ----------
    method : str
        One of `formda.methods`.
    formula : str
        With `y` given to ``fit``, the left side may be left out; if it is there, its columns are
        kept out of ``.``. The columns of a plain array are called x0, x1, ….
    **options
        The method's options. A search can set any of them, given here or not.

    Attributes
    ----------
    results_ : the method's results, with ``summary()`` and the rest
    classes_ : array
        The groups, sorted as scikit-learn expects.

    Examples
    --------
    >>> import formda
    >>> from sklearn.model_selection import GridSearchCV
    >>> iris = formda.datasets.load("iris")
    >>> search = GridSearchCV(FormulaClassifier("lda", "species ~ ."), {"shrinkage": [None, 1.0]})
    >>> search.fit(iris, iris["species"]).best_params_
    {'shrinkage': None}
    """

    def __init__(self, method: str = "lda", formula: str = "~ .", **options: Any) -> None:
        self.method, self.formula, self._options = method, formula, options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The method, the formula and the options."""
        return {"method": self.method, "formula": self.formula, **self._options}

    def set_params(self, **params: Any) -> Self:
        """Change any of them; a wrong option is refused by ``fit``."""
        self.method, self.formula = (
            params.pop("method", self.method),
            params.pop("formula", self.formula),
        )
        self._options = {**self._options, **params}
        return self

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit to a frame or an array. Without `y`, the formula's left side gives the groups."""
        data, formula = self._frame(X), self.formula
        self.n_features_in_ = data.shape[1]
        if not isinstance(X, np.ndarray | list):
            self.feature_names_in_ = np.asarray(data.columns, dtype=object)
        if y is not None:
            if len(y) != len(data):
                raise FormdaError(f"X has {len(data):,} rows, but y has {len(y):,}.")
            left, _, right = formula.partition("~") if "~" in formula else ("", "", formula)
            labels = y.array if isinstance(y, pd.Series) else np.ravel(y)
            data = data.drop(columns=self._label_columns(left, data)).assign(**{_LABEL: labels})
            formula = f"`{_LABEL}` ~ {right.strip()}"
        weights = {} if sample_weight is None else {"weights": np.asarray(sample_weight)}
        self.results_ = registry.fit(self.method, formula, data, **{**self._options, **weights})
        self.classes_ = np.sort(np.asarray(self.results_.groups))
        return self

    def predict(self, X: Any) -> Array:
        """The group of each row."""
        check_is_fitted(self)
        return self._complete(self.results_.predict(self._frame(X)))

    def predict_proba(self, X: Any) -> Array:
        """Posteriors, in the order of `classes_`."""
        check_is_fitted(self)
        return self._complete(
            self.results_.predict_proba(self._frame(X)).reindex(columns=self.classes_)
        )

    @staticmethod
    def _frame(X: Any) -> pd.DataFrame:
        return pd.DataFrame(X).add_prefix("x") if isinstance(X, np.ndarray | list) else as_pandas(X)

    @staticmethod
    def _label_columns(left: str, data: pd.DataFrame) -> list[str]:
        try:
            response = parse_for(f"{left} ~ .", data).response
        except FormdaError:
            return []  # X does not hold the labels
        return list(response.columns) if response else []

    @staticmethod
    def _complete(answers: pd.Series[Any] | pd.DataFrame) -> Array:
        """scikit-learn has no way to score a missing prediction."""
        missing = pd.DataFrame(answers).isna().any(axis=1)
        if missing.any():
            raise FormdaError(
                f"Rows {listing(answers.index[missing])} lack a predictor. Drop them, or put an "
                "imputer first."
            )
        return np.asarray(answers)
