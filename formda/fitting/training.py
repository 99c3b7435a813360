"""Train a method on a sample, and predict with it a block of rows at a time."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from formda.design.frames import LARGEST
from formda.design.matrix import Design
from formda.errors import FormdaError
from formda.fitting.encoding import encode
from formda.fitting.method import Method
from formda.fitting.sample import Encoder, Sample
from formda.fitting.stakes import Stakes
from formda.fitting.unlabelled import cluster, embed
from formda.numerics import decisions
from formda.numerics.arrays import Array, blocks
from formda.numerics.threads import in_threads
from formda.options import check_flag, check_names


@dataclass(frozen=True, eq=False)
class Trained:
    """A fitted model with the encoding, priors and costs that surround it. It holds no sample.

    Examples
    --------
    >>> import formda
    >>> from formda.plugin import find_method, train
    >>> sample = formda.discriminant("species ~ .", formda.datasets.load("iris")).sample
    >>> trained, _ = train(find_method("qda"), sample)
    >>> proba, assigned = trained.classify(sample.design)
    >>> proba.shape, int((assigned == sample.y).sum())
    ((3, 150), 147)
    """

    method: Method
    model: Any
    encoder: Encoder
    stakes: Stakes | None
    present: Array | None = None  # the groups that the model knows, if a fold lacked some

    def apply(self, function: Callable[[Any], Array], design: Design, width: int) -> Array:
        """Evaluate a function of rows, (m, p) to (m, width), as a (width, n) array.

        Rows with a missing value are kept from the function, and get NaN.
        """
        result = np.empty((width, len(design)))

        def fill(block: slice) -> None:
            x, complete = self._read(design.take(block))
            if complete is None:
                result[:, block] = function(x).reshape(len(x), width).T
                return
            result[:, block] = np.nan
            if complete.any():
                result[:, block][:, complete] = function(x).reshape(len(x), width).T

        in_threads(fill, list(blocks(len(design), max(width, len(self.encoder.columns)))))
        return result

    def proba(self, design: Design) -> Array:
        """Posteriors, with groups as rows."""
        assert self.stakes is not None
        return self.apply(
            lambda x: self._posteriors(self.model.predict_proba(x)), design, len(self.stakes.priors)
        )

    def classify(self, design: Design) -> tuple[Array, Array]:
        """Posteriors with groups as rows, and the group assigned, −1 where a value is missing."""
        if getattr(self.model, "decide", None) is None:
            proba = self.proba(design)
            return proba, self._least_cost(proba)
        assert self.stakes is not None
        both = self.apply(self._classify, design, len(self.stakes.priors) + 1)
        return both[:-1], self._codes(both[-1])

    def assign(self, design: Design) -> Array:
        """The group assigned, −1 where a value is missing."""
        decide = getattr(self.model, "decide", None)
        if decide is None:
            return self._least_cost(self.proba(design))
        return self._codes(self.apply(decide, design, 1)[0])

    def _classify(self, x: Any) -> Array:
        model = self.model
        proba, codes = (
            model.classify(x)
            if hasattr(model, "classify")
            else (model.predict_proba(x), model.decide(x))
        )
        return np.column_stack([self._posteriors(proba), codes])

    def _codes(self, decided: Array) -> Array:
        """The model's own choices as positions among all the groups."""
        codes = np.where(np.isnan(decided), -1, decided).astype(np.int16)
        return codes if self.present is None else np.append(self.present, -1)[codes]

    def without_data(self) -> Trained:
        """Without any rows that the model holds; a model that needs them refuses."""
        drop = getattr(self.model, "without_data", None)
        return self if drop is None else replace(self, model=drop())

    def _least_cost(self, proba: Array) -> Array:
        assert self.stakes is not None
        codes = np.empty(proba.shape[1], dtype=np.int16)
        for block in blocks(len(codes), len(proba)):
            codes[block] = decisions.first_best(
                decisions.merits(proba[:, block], self.stakes.costs)
            )
        codes[np.isnan(proba[0])] = -1
        return codes

    def _posteriors(self, proba: Array) -> Array:
        """The model's probabilities, for all the groups and under the priors."""
        assert self.stakes is not None
        proba = np.asarray(proba, dtype=float)
        # The first row is enough to catch a plugin that gives scores, logarithms or nothing.
        total = proba[0].sum() if proba.ndim == 2 else 0
        if not (abs(total - 1) < 1e-5 or (np.isnan(total) and getattr(self.model, "decide", None))):
            raise FormdaError(f"{self.method.name} gave probabilities that do not sum to 1.")
        if self.present is not None:
            known, proba = proba, np.zeros((len(proba), len(self.stakes.priors)))
            proba[:, self.present] = known
        if self.method.priors or self.stakes.source == "proportional":
            return proba
        # The floor leaves a row something when all its evidence is for groups of prior 0.
        proba = np.maximum(proba, 1e-300) * self.stakes.class_weights
        return np.asarray(proba / proba.sum(axis=1, keepdims=True))

    def _read(self, design: Design) -> tuple[Any, Array | None]:
        """The model's input for the complete rows, and which those are unless all are."""
        with np.errstate(invalid="ignore", over="ignore"):
            x = self.encoder.read(design)
            finite = abs(x.sum()) < LARGEST
        complete = None
        if not finite:
            for name in design.frame.series if np.nanmax(abs(x), initial=0) > LARGEST else ():
                design.frame.gaps(name)  # refuses infinities by column and row
            complete = np.asarray(np.isfinite(x).all(axis=0))
            x, design = x[:, complete], design.take(np.flatnonzero(complete))
        return design if self.method.encoding == "design" else x.T, complete


def check_options(method: Method, options: Mapping[str, Any], sample: Sample) -> None:
    """Refuse options and weights that the method does not have."""
    check_names(options, method.defaults, method.name)
    if sample.weights is not None and not method.weights:
        raise FormdaError(f"{method.name} cannot use weights or counts. Repeat the rows instead.")


def train(
    method: Method, sample: Sample, options: Mapping[str, Any] | None = None
) -> tuple[Trained, Sample]:
    """Fit a method to a sample.

    Parameters
    ----------
    method : Method
    sample : Sample
        In any encoding; the method's own is made here.
    options : mapping, optional
        The method's own options.

    Returns
    -------
    trained : Trained
    sample : Sample
        As the method saw it.

    Examples
    --------
    >>> import formda
    >>> from formda.plugin import find_method
    >>> sample = formda.discriminant("species ~ .", formda.datasets.load("iris")).sample
    >>> fold, held_out = sample.split(*sample.folds(5)[0])
    >>> trained, _ = train(find_method("lda"), fold, {"shrinkage": 0.1})
    >>> trained.proba(held_out).shape
    (3, 30)
    """
    options = dict(options or {})
    check_options(method, options, sample)
    standardize = check_flag("standardize", options.pop("standardize", method.scaled))
    stakes, present = sample.stakes, None
    if stakes is not None and sample.in_fold and not sample.counts.all():
        present = np.flatnonzero(sample.counts)
        target = np.searchsorted(present, sample.y).astype(sample.y.dtype)
        groups = sample.groups[present]
        sample = replace(sample, target=target, groups=groups, stakes=stakes.among(present))
    sample = encode(method, sample, standardize)
    model: Any
    if stakes is not None and (len(sample.groups) < 2 or not sample.columns):
        method, model = replace(method, priors=True), PriorsAlone(sample.priors)
    elif method.unsupervised:
        model = (cluster if method.kind == "clusterer" else embed)(method, sample, options)
    else:
        model = method.fit(sample, **options)
    used = getattr(model, "used", None)
    encoder = sample.encoder if used is None else sample.encoder.select(used)
    return Trained(method, model, encoder, stakes, present), sample


@dataclass(frozen=True, eq=False)
class PriorsAlone:
    """The classifier that ignores the predictors: a baseline, or a fold with nothing to learn."""

    priors: Array

    def predict_proba(self, x: Array) -> Array:
        """The priors, for every row."""
        return np.tile(self.priors, (len(x), 1))
