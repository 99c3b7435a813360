"""The one fit: for data in memory or in chunks, for printed statistics, and in every fold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from formda.design.group_statistics import GroupStatistics
from formda.design.response import Response
from formda.errors import FormdaError
from formda.model.fitted_model import FittedModel
from formda.model.method import OpenOption, Spec
from formda.model.preprocessing import preprocess
from formda.model.sample import Sample
from formda.model.unsupervised import cluster, embed
from formda.numerics.arrays import Array


def train(spec: Spec, sample: Sample) -> FittedModel:
    """Fit a method to a sample.

    Parameters
    ----------
    spec : Spec
        The method and its options.
    sample : Sample
        In any encoding; the method's own is learned here.

    Returns
    -------
    FittedModel

    Examples
    --------
    >>> import formda
    >>> from formda.plugin import Spec, find_method
    >>> sample = formda.discriminant("species ~ .", formda.datasets.load("iris")).sample
    >>> fold, held_out = sample.split(*sample.folds(5)[0])
    >>> train(Spec.of(find_method("lda"), shrinkage=0.1), fold).posteriors(held_out).shape
    (30, 3)
    """
    method = spec.method
    if sample.has_rows and sample.weights is not None and not method.weights:
        raise FormdaError(f"{method.name} cannot use weights or counts. Repeat the rows instead.")
    sample = replace(sample, notes=list(sample.notes))
    if spec.grid:
        return _tuned(spec, sample)
    seen = preprocess(spec, _without_empty_groups(sample))
    parameters: Any
    if seen.rule is not None and (len(seen.groups) < 2 or not seen.columns):
        parameters = Constant(seen.priors if method.priors else seen.counts / seen.counts.sum())
    elif method.unsupervised:
        parameters = (cluster if method.kind == "clusterer" else embed)(spec, seen)
    else:
        parameters = method.fit(seen, **spec.arguments)
    blueprint, response = seen.blueprint, sample.blueprint.response
    return FittedModel(
        spec,
        blueprint if blueprint.response is response else replace(blueprint, response=response),
        sample.rule,
        parameters,
        sample.counts,
        sample.data.case_counts,
        sample.seed,
        tuple(dict.fromkeys(seen.notes)),
        None if seen.has_rows else seen.moments.mean,
        sample.data.ranges if isinstance(sample.data, GroupStatistics) else {},
    )


def _tuned(spec: Spec, sample: Sample) -> FittedModel:
    """The model keeps the spec as it was asked for, so that every refit chooses again."""
    option = next(v for v in spec.options.values() if isinstance(v, OpenOption))
    search = option.search(spec, sample)
    return replace(train(spec.changing(**search.best), sample), spec=spec, search=search)


def _without_empty_groups(sample: Sample) -> Sample:
    """A fold may lack a small group, which then gets a posterior of 0."""
    if sample.rule is None or sample.counts.all():
        return sample
    present = np.flatnonzero(sample.counts)
    y = np.searchsorted(present, sample.y).astype(sample.y.dtype)
    return replace(
        sample,
        blueprint=replace(sample.blueprint, response=Response.of(sample.groups[present])),
        data=replace(sample.frame, y=y, n_groups=len(present)),
        rule=sample.rule.among(present),
    )


@dataclass(frozen=True, eq=False)
class Constant:
    """The classifier that ignores the predictors: a baseline, or a fold with nothing to learn."""

    proba: Array

    def predict_proba(self, x: Array) -> Array:
        """The same probabilities for every row."""
        return np.tile(self.proba, (len(x), 1))
