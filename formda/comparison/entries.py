"""The methods to compare: registered ones, scikit-learn guests, and the baseline."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.fitting.method import Method
from formda.fitting.sample import Sample
from formda.fitting.training import PriorsAlone
from formda.numerics.arrays import Array
from formda.options import check_names
from formda.registry import find_method

DEFAULT = (
    "lda",
    "qda",
    "logistic",
    "cart",
    "mlp",
    "knn",
    "kmeans",
    "kmedoids",
    "hierarchical",
    "mds",
)
# Methods that cost n² are fitted on a sample of this size, unless their options say otherwise.
SAMPLE_SIZE = 2000


@dataclass(frozen=True, eq=False)
class Entry:
    """A method with its options."""

    method: Method
    options: Mapping[str, Any]

    def remark(self, n: int) -> str:
        """What sets this row apart, for n cases."""
        size = self.options.get("sample_size")
        sampled = f", on a sample of {size:,}" if size is not None and size < n else ""
        return f"fitted without labels{sampled}" if self.method.unsupervised else ""


def read_entries(methods: Any) -> dict[str, Entry]:
    """Entries by label, with the baseline last."""
    methods = (
        DEFAULT
        if methods is None
        else [methods]
        if isinstance(methods, str) or _is_pair(methods)
        else methods
    )
    if not isinstance(methods, Mapping | list | tuple) or not methods:
        raise FormdaError("methods must be a list of names, or a mapping from labels to methods.")
    pairs = methods.items() if isinstance(methods, Mapping) else [(None, m) for m in methods]
    entries: dict[str, Entry] = {}
    for label, spec in pairs:
        entry = _entry(spec)
        label = entry.method.name if label is None else label
        if label in entries or label == "baseline":
            raise FormdaError(
                f"The label {label!r} is taken. Give each method its own in a mapping."
            )
        entries[label] = entry
    baseline = Method("baseline", _fit_baseline, title="Priors alone", weights=True, priors=True)
    return {**entries, "baseline": Entry(baseline, {})}


def _is_pair(spec: Any) -> bool:
    return isinstance(spec, tuple | list) and len(spec) == 2 and isinstance(spec[1], Mapping)


def _entry(spec: Any) -> Entry:
    which, options = spec if _is_pair(spec) else (spec, dict[str, Any]())
    method = find_method(which) if isinstance(which, str) else which
    if not isinstance(method, Method):
        method = _guest(which)
    if shared := {"priors", "costs", "weights", "subject", "missing", "seed"} & set(options):
        raise FormdaError(f"Give {min(shared)} to compare() itself: all methods share it.")
    check_names(options, method.defaults, method.name)
    method = method.for_options(options)
    if method.kind == "regressor":
        raise FormdaError(
            f"compare() is for classifiers, and {method.name} is asked for a regression."
        )
    return Entry(
        method, {"sample_size": SAMPLE_SIZE, **options} if method.dissimilarities else options
    )


def _fit_baseline(sample: Sample) -> PriorsAlone:
    return PriorsAlone(sample.priors)


def _guest(estimator: Any) -> Method:
    from sklearn.base import is_classifier
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(estimator, type) or not (
        hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    ):
        raise FormdaError(
            f"Cannot compare {estimator!r}: give a method's name, a (name, options) pair, or an "
            "instance of a scikit-learn classifier."
        )
    name, weights = type(estimator).__name__, has_fit_parameter(estimator, "sample_weight")
    return Method(name, partial(_fit_guest, estimator), title=name, scaled=True, weights=weights)


def _fit_guest(estimator: Any, sample: Sample) -> Any:
    from sklearn.base import clone

    model = clone(estimator)
    unseeded = [
        k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
    ]
    model.set_params(**dict.fromkeys(unseeded, sample.seed))
    weights = {} if sample.weights is None else {"sample_weight": sample.weights}
    # Settings such as class_weight name the user's labels. scikit-learn takes no fractions.
    labels = np.asarray(sample.groups)
    labels = labels.astype(str) if labels.dtype.kind == "f" and (labels % 1).any() else labels
    model.fit(sample.x.copy(), labels[sample.y], **weights)
    plain = sample.stakes is None or sample.stakes.are_plain
    if not plain and not hasattr(model, "predict_proba"):
        raise FormdaError("It gives no probabilities, so it cannot use priors or costs.")
    return _Guest(model, pd.Index(labels), plain)


@dataclass(frozen=True, eq=False)
class _Guest:
    """A fitted scikit-learn classifier. Unless priors or costs are set, it makes its own choice."""

    estimator: Any
    labels: pd.Index
    chooses: bool

    def predict_proba(self, x: Array) -> Array:
        if not hasattr(self.estimator, "predict_proba"):
            return np.full((len(x), len(self.labels)), np.nan)
        order = pd.Index(self.estimator.classes_).get_indexer(self.labels)
        return np.asarray(self.estimator.predict_proba(x)[:, order])

    @property
    def decide(self) -> Callable[[Array], Array] | None:
        return (
            (lambda x: self.labels.get_indexer(self.estimator.predict(x))) if self.chooses else None
        )
