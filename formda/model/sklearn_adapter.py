"""A scikit-learn classifier as a method."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.model.decision_rule import cheapest
from formda.model.method import Method
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.threads import restoring_threads

# The training rows on which a guest shows whether it simply picks the likeliest group.
PROBES = 200


def guest_method(estimator: Any) -> Method:
    """The method that fits a clone of an estimator."""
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
    return Method(name, Guest(estimator).fit, title=name, scaled=True, weights=weights)


@dataclass(frozen=True, eq=False)
class Guest:
    """A scikit-learn classifier. Unless priors or costs are set, it makes its own choice."""

    estimator: Any
    labels: pd.Index | None = None
    chooses: bool = True
    class_weights: Array | None = None  # if it picks the likeliest group: to hold the priors

    def fit(self, sample: Sample) -> Guest:
        """A fitted copy, with the sample's seed wherever it has none."""
        from sklearn.base import clone

        model = clone(self.estimator)
        unseeded = [
            k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
        ]
        model.set_params(**dict.fromkeys(unseeded, sample.seed))
        weights = {} if sample.weights is None else {"sample_weight": sample.weights}
        # Settings such as class_weight name the user's labels. scikit-learn takes no fractions.
        labels = np.asarray(sample.groups)
        labels = labels.astype(str) if labels.dtype.kind == "f" and (labels % 1).any() else labels
        with restoring_threads():
            model.fit(sample.x.copy(), labels[sample.y], **weights)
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
        order = pd.Index(self.estimator.classes_).get_indexer(self.labels)
        with restoring_threads():
            return np.asarray(self.estimator.predict_proba(x)[:, order])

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
