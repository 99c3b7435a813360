"""Any formda classifier as a scikit-learn estimator."""

from __future__ import annotations

import contextlib
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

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
        With `y` given to ``fit``, the left side may be left out; its columns, and any
        column that equals `y`, are kept out of the predictors. The columns of a plain array are
        called x0, x1, ….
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
        self.method = params.pop("method", self.method)
        self.formula = params.pop("formula", self.formula)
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
            labels = y.array if isinstance(y, pd.Series) else column_or_1d(y)
            left_out = "".join(f" - Q({name!r})" for name in _label_columns(left, data, labels))
            data = data.assign(**{_LABEL: labels})
            formula = f"`{_LABEL}` ~ {right.strip()}{left_out}"
        options = dict(self._options)
        if sample_weight is not None:
            # Fractions are relative in scikit-learn, and would count as parts of a case here.
            weights = np.asarray(sample_weight, dtype=float)
            options["weights"] = weights / weights.mean() if (weights % 1).any() else weights
        self.results_ = registry.fit(self.method, formula, data, **options)
        if not self.results_.is_classifier:
            raise FormdaError(
                "FormulaClassifier needs groups: pass y, or give the formula a left side."
            )
        self.classes_ = np.sort(np.asarray(self.results_.groups))
        return self

    def predict(self, X: Any) -> Array:
        """The group of each row."""
        data = self._new_rows(X)
        return self._complete(self.results_.predict(data))

    def predict_proba(self, X: Any) -> Array:
        """Posteriors, in the order of `classes_`."""
        data = self._new_rows(X)
        return self._complete(self.results_.predict_proba(data).reindex(columns=self.classes_))

    @staticmethod
    def _frame(X: Any) -> pd.DataFrame:
        return pd.DataFrame(X).add_prefix("x") if isinstance(X, np.ndarray | list) else as_pandas(X)

    def _new_rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        data = self._frame(X)
        if isinstance(X, np.ndarray | list) and data.shape[1] != self.n_features_in_:
            raise FormdaError(
                f"X has {data.shape[1]} columns, but the fit had {self.n_features_in_}."
            )
        return data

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


def _label_columns(left: str, data: pd.DataFrame, labels: Any) -> list[str]:
    """The columns that the left side uses, and those that are the labels under any name."""
    given = pd.Series(labels, data.index).astype(object)
    found = [
        str(name)
        for name, column in data.items()
        if column[:20].astype(object).equals(given[:20]) and column.astype(object).equals(given)
    ]
    with contextlib.suppress(FormdaError):  # X need not hold the left side
        response = parse_for(f"{left} ~ .", data).response
        found += response.columns if response else ()
    return list(dict.fromkeys(found))
