"""A scikit-learn classifier as a method."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from inspect import Parameter, Signature
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.model import splits
from formda.model.decision_rule import cheapest
from formda.model.method import Method, OpenOption
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.threads import restoring_threads

# The training rows on which a guest shows whether it simply picks the likeliest group.
PROBES = 200
# scikit-learn's default number of inner folds, and its wrappers that pass on every row in order.
N_FOLDS = 5
PASS_ALL_ROWS = {"Pipeline", "FeatureUnion", "ColumnTransformer", "VotingClassifier"}
PASS_ALL_ROWS |= {"OneVsRestClassifier"}


def guest_method(estimator: Any, options: Collection[str] = ()) -> Method:
    """The method that fits a clone of an estimator; `options` may name its parameters."""
    from sklearn.base import is_classifier
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(estimator, type) or not (
        hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    ):
        raise FormdaError(
            f"{estimator!r} is no method: give a name, a (name, options) pair, or an instance of a "
            "scikit-learn classifier."
        )
    name, weights = type(estimator).__name__, has_fit_parameter(estimator, "sample_weight")
    return Method(name, _Fit(estimator, {*options}), title=name, scaled=True, weights=weights)


@dataclass(frozen=True, eq=False)
class _Fit:
    """A guest's ``fit``. Its options are the estimator's parameters that are asked or left open."""

    estimator: Any
    asked: set[str]

    def __call__(self, sample: Sample, **parameters: Any) -> Guest:
        from sklearn.base import clone

        try:
            return Guest(clone(self.estimator).set_params(**parameters)).fit(sample)
        except ValueError as error:  # so that tuning passes over a value that does not suit
            if not parameters:
                raise
            raise FormdaError(f"{type(self.estimator).__name__} refused: {error}") from error

    @property
    def __signature__(self) -> Signature:
        found = self.estimator.get_params().items()
        own = [(k, v) for k, v in found if k in self.asked or isinstance(v, OpenOption)]
        return Signature([Parameter(k, Parameter.KEYWORD_ONLY, default=v) for k, v in own])


@dataclass(frozen=True, eq=False)
class Guest:
    """A scikit-learn classifier. Unless priors or costs are set, it makes its own choice."""

    estimator: Any
    labels: pd.Index | None = None
    chooses: bool = True
    class_weights: Array | None = None  # if it picks the likeliest group: to hold the priors

    def fit(self, sample: Sample) -> Guest:
        """Fit the estimator, with the sample's seed wherever it has none."""
        from sklearn.utils.validation import has_fit_parameter

        model = self.estimator
        for name, value in model.get_params().items():
            if name.endswith("random_state") and value is None:
                model.set_params(**{name: sample.seed})
            elif name.endswith("decision_function_shape"):  # a score for each group, not each pair
                model.set_params(**{name: "ovr"})
        given = {} if sample.weights is None else {"sample_weight": sample.weights}
        if sample.units is not None:
            _keep_subjects_whole(model, sample)
            given |= {"groups": sample.units} if has_fit_parameter(model, "groups") else {}
        # Settings such as class_weight name the user's labels. scikit-learn takes no fractions.
        labels = np.asarray(sample.groups)
        labels = labels.astype(str) if labels.dtype.kind == "f" and (labels % 1).any() else labels
        with restoring_threads():
            model.fit(sample.x.copy(), labels[sample.y], **given)
        guest = Guest(model, pd.Index(labels), sample.decision_rule.is_plain)
        if not hasattr(model, "predict_proba"):
            if not guest.chooses:
                raise FormdaError("It gives no probabilities, so it cannot use priors or costs.")
        elif guest.chooses and (sample.class_weights != 1).any():
            x = sample.x[:: len(sample) // PROBES + 1]
            proba, own = guest.classify(x)
            if cheapest(proba, None)[np.arange(len(x)), own].all():
                return replace(guest, class_weights=sample.class_weights)
        return guest

    def predict_proba(self, x: Array) -> Array:
        """Its probabilities in the order of the groups, or NaN if it has none."""
        assert self.labels is not None
        if not hasattr(self.estimator, "predict_proba"):
            return np.full((len(x), len(self.labels)), np.nan)
        with restoring_threads():
            return np.asarray(self.estimator.predict_proba(x)[:, self._order])

    @property
    def decision_scores(self) -> Callable[[Array], Array] | None:
        """Without probabilities, its decision function, which ranks the cases for each group."""
        model = self.estimator
        ranks = hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
        return self._decision_function if ranks else None

    def _decision_function(self, x: Array) -> Array:
        with restoring_threads():
            scores = np.asarray(self.estimator.decision_function(x))
        return np.asarray((np.c_[-scores, scores] if scores.ndim == 1 else scores)[:, self._order])

    @property
    def _order(self) -> Array:
        assert self.labels is not None
        return np.asarray(pd.Index(self.estimator.classes_).get_indexer(self.labels))

    def classify(self, x: Array) -> tuple[Array, Array]:
        """Its probabilities and its choices; a fold's own shares do not decide a close call."""
        assert self.labels is not None
        proba = self.predict_proba(x)
        with restoring_threads():
            own = self.labels.get_indexer(self.estimator.predict(x))
        if self.class_weights is not None:
            leaders = cheapest(proba, None)
            by_odds = leaders[np.arange(len(x)), own] & (leaders.sum(axis=1) == 1)
            own = np.where(by_odds, (proba * self.class_weights).argmax(axis=1), own)
        return proba, own

    @property
    def decide(self) -> Callable[[Array], Array] | None:
        """Its own choice, unless that is left to the priors and costs."""
        return (lambda x: self.classify(x)[1]) if self.chooses else None


def _keep_subjects_whole(model: Any, sample: Sample) -> None:
    """Give each search within an estimator folds by subject, or say that it cannot have them."""
    parts = {"": model} | {f"{name}__": part for name, part in model.get_params().items()}
    for path, part in parts.items():
        cv = parts.get(f"{path}cv__", "none")
        if not (cv is None or isinstance(cv, int) or hasattr(cv, "get_n_splits")):
            continue
        around = [type(v).__name__ for k, v in parts.items() if k != path and path.startswith(k)]
        if inner := [name for name in around if name not in PASS_ALL_ROWS]:
            sample.note(
                f"The folds of {type(part).__name__} divide subjects, since {inner[0]} gives it "
                "rows of its own choice. That may harm its tuning, but not the validation."
            )
        else:
            part.set_params(cv=_folds_by_subject(cv, sample))


def _folds_by_subject(cv: Any, sample: Sample) -> list[splits.Split]:
    """A splitter's own folds if it reads groups, and else as many of ours."""
    if cv is None or isinstance(cv, int):
        return sample.folds(cv or N_FOLDS)
    routing = getattr(cv, "get_metadata_routing", None)
    if routing and routing().consumes("split", ["groups"]):
        return splits.from_splitter(sample.frame, cv)
    return sample.folds(max(cv.get_n_splits(sample.x, sample.y), 2))
