"""Any formda classifier as a scikit-learn estimator."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from formda.api import fit
from formda.design.frames import as_pandas, without_attrs
from formda.design.preparation import parse_for
from formda.design.screening import FEW
from formda.errors import FormdaError, quote_all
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
        With `y` given to ``fit``, the left side may be left out. Its columns, and any column that
        is `y` in another coding, are kept out of the predictors. The columns of an array, dense or
        sparse, are called x0, x1, ….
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

    n_features_in_: int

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit to a frame or an array. Without `y`, the formula's left side gives the groups."""
        data, formula, options = self._frame(X, reset=True), self.formula, dict(self._options)
        left, _, right = formula.partition("~") if "~" in formula else ("", "", formula)
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        if y is not None:
            labels = y.array if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
            if len(labels) != len(data):
                raise FormdaError(f"X has {len(data):,} rows, but y has {len(labels):,}.")
            _check_classes(labels, weights)
            left_out = [f" - Q({name!r})" for name in _label_columns(left, right, data, labels)]
            formula = f"`{_LABEL}` ~ {right.strip()}{''.join(left_out)}"
            data = data.assign(**{_LABEL: labels})
        elif not left.strip():
            raise FormdaError(
                "FormulaClassifier requires y to be passed, but the target y is None. Pass it, or "
                "give the formula a left side."
            )
        if weights is not None:
            if options.get("weights") is not None:
                raise FormdaError("Give sample_weight or the option weights, not both.")
            options["weights"] = weights
        self.results_ = fit(self.method, formula, data, **options)
        if not self.results_.is_classifier:
            raise FormdaError(
                f"FormulaClassifier needs groups, and {self.method} predicts numbers."
            )
        self.classes_ = np.sort(np.asarray(self.results_.groups))
        return self

    def predict(self, X: Any) -> Array:
        """The group of each row."""
        data = self._frame(X, reset=False)
        return _complete(self.results_.predict(data)).astype(self.classes_.dtype)

    def predict_proba(self, X: Any) -> Array:
        """Posteriors, in the order of `classes_`."""
        data = self._frame(X, reset=False)
        return _complete(self.results_.predict_proba(data).reindex(columns=self.classes_))

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """A table keeps its names, by which new rows are read; an array goes by position."""
        if not reset:
            check_is_fitted(self)
        elif hasattr(self, "feature_names_in_"):
            delattr(self, "feature_names_in_")
        if (isinstance(X, Mapping) and not issparse(X)) or hasattr(X, "columns"):
            data = as_pandas(X)
            if reset:
                self.feature_names_in_ = np.asarray(data.columns, dtype=object)
        else:
            x = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
            data = pd.DataFrame(x.toarray() if issparse(x) else x).add_prefix("x")
            if not reset and data.shape[1] != self.n_features_in_:
                raise FormdaError(
                    f"X has {data.shape[1]} features, but FormulaClassifier is expecting "
                    f"{self.n_features_in_} features as input."
                )
        if reset:
            self.n_features_in_ = data.shape[1]
        return data


def _check_classes(labels: Any, weights: Any) -> None:
    """Refuse in scikit-learn's words, which its tools look for."""
    known = pd.Series(labels).dropna()
    if known.dtype.kind == "f" and (known % 1).any() and known.nunique() > FEW:
        raise FormdaError("y is continuous, and a classifier needs classes.")
    counted = np.shape(weights) == np.shape(labels) and np.any(weights)
    if pd.Series(labels[weights > 0] if counted else labels).nunique() == 1:
        raise FormdaError("y has only one class; at least two are needed.")


def _complete(answers: pd.Series[Any] | pd.DataFrame) -> Array:
    """scikit-learn has no way to score a missing prediction."""
    missing = pd.DataFrame(answers).isna().any(axis=1)
    if missing.any():
        raise FormdaError(
            f"Rows {quote_all(answers.index[missing])} have NaN for a predictor. Drop them, or put "
            "an imputer first."
        )
    return np.asarray(answers)


def _label_columns(left: str, right: str, data: pd.DataFrame, labels: Any) -> list[str]:
    """Of the columns that . brings, those of the left side, and the labels in any coding."""
    (y, groups), formula = pd.factorize(labels), parse_for(f"~ {right}", data)
    swept_in = formula.swept_in.intersection(formula.columns)
    # Where no label repeats, any column of distinct values would look like a coding of them.
    columns = {
        str(k): v
        for k, v in without_attrs(data).items()
        if str(k) in swept_in and len(groups) < len(y)
    }
    found = [name for name, column in columns.items() if _is_coding(column, y)]
    with contextlib.suppress(FormdaError):  # X need not hold the left side
        response = parse_for(f"{left} ~ .", data).response
        found += response.columns if response else ()
    return [name for name in dict.fromkeys(found) if name in swept_in]


def _is_coding(column: pd.Series[Any], y: Array) -> bool:
    """Whether a column is y relabelled, or y is one of its levels against the rest."""
    is_number = pd.api.types.infer_dtype(column) not in {"string", "categorical", "boolean"}
    if is_number and not np.array_equal(pd.factorize(column.iloc[:20])[0], y[:20]):
        return False
    x = pd.factorize(column)[0]
    if np.array_equal(x, y):
        return True
    one_level = (np.array_equal(x == x[np.argmax(y == j)], y == j) for j in (0, 1))
    return not is_number and y.max() == 1 and any(one_level)
