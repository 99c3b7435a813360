"""Fit clusterers and embeddings without the labels, and only then let them classify."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from formda.checks import check_count
from formda.errors import FormdaError
from formda.model.method import Spec
from formda.model.objects import Objects
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.clusters import Quality, cross_table, quality, sum_of_squares
from formda.numerics.dissimilarities import Metric
from formda.numerics.gaussian import LinearClassifier
from formda.progress import progress

DEFAULT_KS, MAX_KS = range(2, 11), 200
# Silhouettes cost n², so more cases than this are judged by a seeded sample.
MAX_SILHOUETTES = 5000


class Trials(NamedTuple):
    """The quality of the partition for each k that was tried."""

    k: Array
    within_ss: Array
    silhouette: Array
    calinski_harabasz: Array

    @property
    def table(self) -> pd.DataFrame:
        """With a row for each k."""
        return pd.DataFrame(self._asdict()).set_index("k")


@dataclass(frozen=True, eq=False)
class Clustering:
    """A plugin's partition, with each cluster's share of each group if there are groups."""

    inner: Any
    k: int
    labels: Array | None  # of all cases, from 0
    sampled_rows: Array | None  # the cases that the plugin saw, if not all
    trials: Trials | None  # if k was chosen
    placed: Array | None  # cases by group and by the cluster that they get as new rows
    shares: Array | None
    metric: Any  # what silhouettes are measured by
    structure: Any = None  # the test of structure, if it had a say in k

    @property
    def selection(self) -> pd.DataFrame | None:
        """The table of the trials."""
        return self.trials.table if self.trials else None

    def predict_proba(self, x: Array) -> Array:
        """The shares in each row's cluster."""
        assert self.shares is not None
        return np.asarray(self.shares[self.inner.assign(x)])

    def without_data(self) -> Clustering:
        """Without the cases' labels, or any rows that the partition holds."""
        inner = _without_data(self.inner)
        if self.labels is not None:
            alone = np.flatnonzero(np.bincount(self.inner.labels) == 1) + 1
            if len(alone):
                raise FormdaError(
                    f"The centre of a cluster of one row is that row, so cluster {alone[0]} would "
                    "give it away. Use a smaller k, or leave the row out."
                )
        return replace(self, inner=inner, labels=None, sampled_rows=None)


@dataclass(frozen=True, eq=False)
class Map:
    """A plugin's map, with LDA in it if there are groups."""

    inner: Any
    points: Array | None  # of all cases
    sampled_rows: Array | None
    n_dims: int
    classifier: LinearClassifier | None

    def predict_proba(self, x: Array) -> Array:
        """The posteriors at each row's place in the map."""
        assert self.classifier is not None
        return self.classifier.predict_proba(self.inner.transform(x))

    def without_data(self) -> Map:
        """Without the cases' points, or any rows that the map holds."""
        return replace(self, inner=_without_data(self.inner), points=None, sampled_rows=None)


def cluster(spec: Spec, sample: Sample) -> Clustering:
    """Fit for one k, or for several and keep the best by silhouette."""
    (seen, sampled_rows), method, options = _unlabeled(spec, sample), spec.method, spec.arguments
    ks = _candidates(options.pop("k", None), seen, len(sample.groups))
    models = [method.fit(seen, k=ks[0], **options)]
    own = getattr(models[0], "metric", None)
    metric = own if isinstance(own, Metric) else options.get("metric", "auto")
    best, trials = 0, None
    if len(ks) > 1:
        recut = getattr(models[0], "with_k", None)
        for k in progress(ks[1:], "Choosing k"):
            models.append(recut(k) if recut else method.fit(seen, k=k, **options))
        trials = judge_partitions(seen, metric, ks, [m.labels for m in models])
        best = int(np.nan_to_num(trials.silhouette, nan=-1).argmax())
    model, k, placed, shares = models[best], ks[best], None, None
    labels = extend(np.asarray(model.labels), model.assign, sample, sampled_rows)
    if sample.rule is not None:
        # Prediction uses the nearest cluster, which in a dendrogram may not be a case's own.
        nearest, shape = _place_all(model.assign, sample), (k, len(sample.groups))
        weighted = cross_table(nearest, sample.y, shape, sample.weights)
        placed = (
            cross_table(nearest, sample.y, shape, None) if sample.has_sampling_weights else weighted
        )
        # One case's worth of the overall shares keeps a small cluster from being certain.
        counts = weighted + sample.counts / sample.counts.sum()
        shares = counts / counts.sum(axis=1, keepdims=True)
    return Clustering(model, k, labels, sampled_rows, trials, placed, shares, metric)


def embed(spec: Spec, sample: Sample) -> Map:
    """Fit the map, and LDA on its points if there are groups."""
    seen, sampled_rows = _unlabeled(spec, sample)
    model, classifier = spec.method.fit(seen, **spec.arguments), None
    points = extend(np.asarray(model.points), model.transform, sample, sampled_rows)
    if sample.rule is not None:
        shares = sample.counts / sample.counts.sum()
        classifier = LinearClassifier.fit(points, sample.y, shares, sample.weights)
    return Map(model, points, sampled_rows, points.shape[1], classifier)


def silhouettes(
    sample: Sample, metric: Any, partitions: Iterable[Array]
) -> tuple[Array, Array, list[Quality]]:
    """The cases that are measured, their weights, and the quality of each partition on them."""
    rows, objects = _some(len(sample), MAX_SILHOUETTES, sample.seed), Objects.of(sample, metric)
    w = sample.frequencies[rows]
    columns = slice(None) if len(rows) == len(sample) else rows
    found = quality(
        lambda block: objects.among(rows[block], columns),
        [np.asarray(p)[rows] for p in partitions],
        w,
    )
    return rows, w, found


def judge_partitions(sample: Sample, metric: Any, ks: list[int], partitions: list[Array]) -> Trials:
    """The sum of squares within clusters, mean silhouette and Calinski–Harabasz index by k."""
    _, w, found = silhouettes(sample, metric, partitions)
    objects, weights = Objects.of(sample, metric), sample.frequencies
    n = weights.sum()
    if objects.is_euclidean:
        whole = np.zeros(len(sample), dtype=int)
        total, *sums = (sum_of_squares(objects.points, p, weights) for p in [whole, *partitions])
    else:
        total, *sums = np.array([found[0].total, *(q.within for q in found)]) * n / w.sum()
    k, within = np.array(ks), np.array(sums)
    widths = [np.average(q.silhouettes, weights=w) for q in found]
    with np.errstate(divide="ignore", invalid="ignore"):
        index = (total - within) / (k - 1) / (within / (n - k))
    return Trials(k, within, *np.where(k == 1, np.nan, [widths, index]))


def without_groups(sample: Sample) -> Sample:
    """The sample with no trace of the groups."""
    frame = replace(sample.frame, y=None, n_groups=0, trials=None)
    return replace(
        sample, blueprint=replace(sample.blueprint, response=None), data=frame, rule=None
    )


def sample_size_of(spec: Spec) -> Any:
    """The core's option, or None. A method that lacks it may have its own of the same name."""
    return spec.options["sample_size"] if spec.method.dissimilarities else None


def _unlabeled(spec: Spec, sample: Sample) -> tuple[Sample, Array | None]:
    """The sample without its groups, cut down to `sample_size` at random."""
    blind = without_groups(sample)
    size = sample_size_of(spec)
    if size is None or check_count("sample_size", size, 10) >= len(sample):
        return blind, None
    if sample.given is not None:
        if size != spec.method.sample_size:
            raise FormdaError("sample_size needs a formula and data; a given matrix is used whole.")
        return blind, None
    rows = _some(len(sample), size, sample.seed)
    return replace(blind.take(rows), in_fold=sample.in_fold, notes=sample.notes), rows


def _some(n: int, most: int, seed: int) -> Array:
    return (
        np.arange(n)
        if n <= most
        else np.sort(np.random.default_rng(seed).choice(n, most, replace=False))
    )


def extend(
    known: Array, place: Callable[[Array], Array], sample: Sample, sampled_rows: Array | None
) -> Array:
    """The answers for the fitted cases, with the others placed as new rows."""
    if sampled_rows is None:
        return known
    others = np.setdiff1d(np.arange(len(sample)), sampled_rows, assume_unique=True)
    placed = _place_all(place, sample.take(others))
    whole = np.empty((len(sample), *placed.shape[1:]), placed.dtype)
    whole[sampled_rows], whole[others] = known, placed
    return whole


def _place_all(place: Callable[[Array], Array], sample: Sample) -> Array:
    return np.concatenate([place(sample.read(block).T) for block in sample.blocks()])


def _candidates(k: Any, sample: Sample, n_groups: int) -> list[int]:
    asked: Any = k
    if k is None:
        asked = n_groups or DEFAULT_KS
    listed = [*islice(asked, MAX_KS + 1)] if pd.api.types.is_list_like(asked) else [asked]
    if len(listed) > MAX_KS:
        raise FormdaError(f"k may list at most {MAX_KS} numbers of clusters to try.")
    if not (ks := sorted({check_count("k", v) for v in listed})):
        raise FormdaError("The range of k is empty.")
    distinct = count_distinct(sample, ks[-1] + 1)
    if asked is DEFAULT_KS:
        return [k for k in ks if k < distinct] or [distinct]
    if ks[-1] > distinct:
        stated = f"k is {ks[-1]:,}"
        if k is None:
            stated = f"By default k is the number of groups, {n_groups:,}"
        raise FormdaError(
            f"{stated}, but there are only {distinct:,} distinct rows. Give a smaller k."
        )
    return ks


def count_distinct(sample: Sample, enough: int) -> int:
    """The number of distinct rows, counted no further than needed."""
    seen: set[bytes] = set()
    for row in sample.x if sample.given is None else sample.given[0]:
        seen.add((row + 0.0).tobytes())
        if len(seen) >= enough:
            break
    return len(seen)


def _without_data(model: Any) -> Any:
    return model.without_data() if hasattr(model, "without_data") else model
