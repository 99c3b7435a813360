"""Test whether a clusterer's clusters are more than a single cloud cut into parts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from formda.design.case_counts import CaseCounts
from formda.design.frames import Factor, Frame
from formda.design.matrix import Design
from formda.design.model_frame import ModelFrame
from formda.errors import FormdaError, attempt
from formda.model.fitted_model import FittedModel
from formda.model.method import Spec
from formda.model.objects import Objects
from formda.model.sample import Sample
from formda.model.training import train
from formda.model.unsupervised import DEFAULT_KS, count_distinct, sample_size_of
from formda.numerics.arrays import Array
from formda.numerics.clusters import quality
from formda.numerics.copula import unclustered
from formda.numerics.threads import one_thread
from formda.numerics.valleys import MAX_SCALE_POINTS, valley_pvalue
from formda.report.wording import ALPHA
from formda.validation.bootstrapping import first_of_each_subject
from formda.validation.resampling import resample

N_REFERENCES = 24
MIN_CASES, MAX_CASES = 10, 400
# For the cases and the references alike, so that neither has the better search.
N_STARTS = 2


class Structure(NamedTuple):
    """The two things that clusters must show.

    A silhouette above the reference samples' is not enough, for heavy tails raise it too. Nor is a
    valley, for with many columns or few values any partition has one.
    """

    silhouette: float
    reference: float
    pvalue_reference: float
    valleys: dict[int, float]  # a p-value for each k
    cases: int

    @property
    def pvalue(self) -> float:
        """The larger of the references' p-value and the least of the valleys'."""
        return max(self.pvalue_reference, min(self.valleys.values()))

    @property
    def shown(self) -> list[int]:
        """Each k that has clusters."""
        return [k for k, p in self.valleys.items() if max(p, self.pvalue_reference) < ALPHA]


def with_k_tested(fitted: FittedModel, sample: Sample) -> FittedModel:
    """If k was left to the data, keep the best that the test supports, or else a single cluster.

    This follows `train` for the user's own fit only, so that no fold or reference pays for it.
    """
    tried = fitted.parameters.selection
    may_be_one = fitted.spec.options.get("k") is None or (tried is not None and 1 in tried.index)
    if fitted.rule is not None or not may_be_one:
        return fitted
    sample = replace(sample, blueprint=fitted.blueprint)
    found, clustering = attempt(lambda: structure_test(fitted, sample)), fitted.parameters
    if isinstance(found, Structure):
        k = max(
            found.shown, key=lambda k: 0 if tried is None else tried["silhouette"][k], default=1
        )
        if k != clustering.k:
            clustering = train(fitted.spec.changing(k=k), sample).parameters
    trials = fitted.parameters.trials
    return replace(fitted, parameters=replace(clustering, trials=trials, structure=found))


def structure_test(fitted: FittedModel, sample: Sample, n: int = N_REFERENCES) -> Structure:
    """Cluster the cases and up to n reference samples alike, with the same choice of k."""
    spec, tried, k = fitted.settled, fitted.parameters.selection, fitted.parameters.k
    ks = tried.index.tolist() if tried is not None else [k] if k > 1 else list(DEFAULT_KS)
    if sample.given is not None:
        raise FormdaError(
            "These may be mere parts of one cloud: a test needs columns to draw reference samples "
            "from, and this fit has only dissimilarities."
        )
    rng = np.random.default_rng(sample.seed)
    most = min(MAX_CASES, sample_size_of(spec) or MAX_CASES)
    rows = _independent_cases(sample, most, rng)
    cases = _with_values(sample, {i: values[rows] for i, values in _values(sample).items()})
    distinct = count_distinct(cases, len(cases))
    ks = [k for k in ks if 1 < k <= distinct]
    if len(cases) < MIN_CASES or not ks:
        raise FormdaError(
            f"These may be mere parts of one cloud: a test needs at least {MIN_CASES} independent "
            "cases, and a distinct one for each cluster."
        )
    if "n_init" in spec.options:
        spec = spec.changing(n_init=N_STARTS)
    with one_thread():
        own = {k: _clustered(spec, [k], cases) for k in ks}
        observed = max(_silhouette(*found) for found in own.values())
        samples = islice(_references(cases, rng), n)
        widths = resample(partial(_best_silhouette, spec, ks), samples, "Reference samples", n)
        reference, pvalue = _compared(observed, widths, n)
        valleys = {k: valley_pvalue(*found) for k, found in own.items()}
    return Structure(observed, reference, pvalue, valleys, len(cases))


def _compared(observed: float, widths: Iterable[float], n: int) -> tuple[float, float]:
    """The references' mean, and Besag and Clifford's p-value, which stops once it must be large."""
    seen, as_high = [], 0
    for width in widths:
        seen.append(width)
        as_high += width >= observed - 1e-9
        if as_high > (n + 1) // 10:
            return float(np.mean(seen)), as_high / len(seen)
    return float(np.mean(seen)), (as_high + 1) / (n + 1)


def _best_silhouette(spec: Spec, ks: list[int], cases: Sample) -> float:
    if count_distinct(cases, ks[-1]) < ks[-1]:
        return 1.0  # each distinct row would be a cluster
    return _silhouette(*_clustered(spec, ks, cases))


def _clustered(spec: Spec, ks: list[int], cases: Sample) -> tuple[Array, Array]:
    """The dissimilarities, and the labels at the best k."""
    fitted = train(spec.changing(k=ks), cases)
    objects = Objects.of(replace(cases, blueprint=fitted.blueprint), fitted.parameters.metric)
    return objects.square(), fitted.parameters.labels


def _silhouette(d: Array, labels: Array) -> float:
    (found,) = quality(d.__getitem__, [labels], np.ones(len(d)))
    return float(found.silhouettes.mean())


def _independent_cases(sample: Sample, most: int, rng: np.random.Generator) -> Array:
    """Rows in random order that need no weights, and no two of which share a subject."""
    w = sample.frequencies
    if sample.units is None and _is_table_of_counts(sample):
        copies = np.cumsum(sample.frame.copies)
        picks = rng.choice(sample.n_cases, min(most, sample.n_cases), replace=False)
        return np.searchsorted(copies, picks, side="right")
    # Priority sampling: as many rows as the weights are worth, each with a chance in proportion.
    rows = np.argsort(rng.random(len(w)) / w)[: round(w.sum() ** 2 / (w @ w))]
    return first_of_each_subject(sample, rows)[:most]


def _is_table_of_counts(sample: Sample) -> bool:
    """Whether the weights count the cells of a cross-table, so that copies may be drawn.

    Copies of measured rows would pass for clusters.
    """
    if not sample.has_copies:
        return False
    levels = [len(np.unique(np.nan_to_num(v, nan=-1), axis=0)) for v in _values(sample).values()]
    few = sample.is_table or max(levels) <= MAX_SCALE_POINTS
    return few and math.prod(levels) <= sample.n_cases


def _references(cases: Sample, rng: np.random.Generator) -> Iterator[Sample]:
    """The formula's variables are drawn, so that its indicators and products stay consistent.

    They have the cases' own gaps, since imputed values pile up and would pass for clusters.
    """
    values = _values(cases)
    kinds = [cases.blueprint.kinds[i] for i in values]
    widths = [v[0].size for v in values.values()]
    nominal = np.repeat([isinstance(kind, Factor) and not kind.ordered for kind in kinds], widths)
    table = np.column_stack([*values.values()]).astype(float)
    no_level = (table < 0) & np.repeat([isinstance(kind, Factor) for kind in kinds], widths)
    for x in unclustered(np.where(no_level, np.nan, table), nominal, rng):
        parts = np.split(np.where(no_level, table, x), np.cumsum(widths)[:-1], axis=1)
        pairs = zip(values.items(), parts, strict=True)
        yield _with_values(cases, {i: part.reshape(old.shape) for (i, old), part in pairs})


def _values(sample: Sample) -> dict[int, Array]:
    return {i: values[sample.design.positions] for i, values in sample.design.values.items()}


def _with_values(sample: Sample, values: dict[int, Array]) -> Sample:
    """Cases with these values of the variables, and no groups, weights or subjects."""
    rows = range(len(next(iter(values.values()))))
    design = Design(Frame(pd.DataFrame(index=rows), []), values, rows)
    blueprint = replace(sample.blueprint, response=None)
    counts = CaseCounts(n_incomplete=sample.data.case_counts.n_incomplete)
    return Sample(blueprint, ModelFrame(design, counts), None, sample.seed, in_fold=True)
