"""Test a fit's statistics against those of the same analysis with the groups shuffled."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_count
from formda.errors import Unavailable, attempt
from formda.model.fitted_model import FittedModel
from formda.model.method import Spec
from formda.model.sample import Sample
from formda.model.splits import strata_of_units
from formda.model.training import train
from formda.numerics.arrays import Array
from formda.validation.bootstrapping import one_row_each, unit_numbers
from formda.validation.resampling import by_shortcut, cross_predict, resample
from formda.validation.workers import jobs_for

# Evidence that is less by TIE is a tie. A shortcut's may be off by ROUNDING, and then is no guide.
TIE, ROUNDING = 1e-12, 1e-7
# A method's shortcut is given so many shuffles at once, or as many as have so many memberships.
BATCH, BATCH_CELLS = 250, 1_000_000

# Gives a figure to report, and the evidence in it, which is large when the groups differ.
# It is passed a function for the fit to all the cases, which is made only if it is asked for.
Statistic = Callable[[Callable[[], FittedModel], Spec, Sample], tuple[float, float]]


def permutation_test(
    spec: Spec,
    sample: Sample,
    statistics: Mapping[str, Statistic],
    n: int,
    seed: int,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Each named `statistic`, and its `pvalue` from n shuffles."""

    def measure(shuffled: Sample, fit: Callable[[], FittedModel] | None = None) -> Array:
        fit = fit or cache(partial(train, spec, shuffled))
        return np.array([statistic(fit, spec, shuffled) for statistic in statistics.values()]).T

    def count_as_large(labels: Array) -> Array:
        evidence = _by_batch(quick, sample, labels, dict(zip(statistics, observed, strict=True)))
        for i in np.flatnonzero(np.isnan(evidence).any(axis=1)):
            found = attempt(partial(measure, with_groups(sample, labels[i])))
            # A shuffle that cannot be fitted counts against the finding.
            evidence[i] = np.inf if isinstance(found, Unavailable) else found[1]
        return np.asarray((evidence >= observed - TIE).sum(axis=0))

    n, rng = check_count("n", n, 1, 1_000_000), np.random.default_rng(seed)
    jobs = jobs_for([spec], sample, n_jobs)
    sample = replace(one_row_each(sample), in_fold=True)
    fit, shortcut = cache(partial(train, spec, sample)), spec.method.permutations
    figures, observed = measure(sample, fit)
    quick = shortcut(fit(), sample) if shortcut and not spec.grid else None
    cells = len(sample) * len(sample.groups)
    size, drawn = (
        int(np.clip(BATCH_CELLS // cells, 1, BATCH)) if quick else 1,
        shuffles(sample, rng),
    )
    starts = range(0, n, size)
    batches = (np.array([*islice(drawn, min(size, n - start))]) for start in starts)
    as_large = sum(resample(count_as_large, batches, "Permutations", len(starts), jobs))
    pvalues = (as_large + 1) / (n + 1)
    return pd.DataFrame({"statistic": figures, "pvalue": pvalues}, list(statistics))


def _by_batch(
    quick: Mapping[str, Any] | None, sample: Sample, labels: Array, observed: dict[str, float]
) -> Array:
    """The evidence (shuffles, statistics) by the method's shortcut; NaN where it takes a refit."""
    if not quick or not quick.keys() >= observed.keys():
        return np.full((len(labels), len(observed)), np.nan)
    priors = _priors(sample, labels)
    evidence = np.column_stack([quick[name](labels, priors, at) for name, at in observed.items()])
    gaps = abs(evidence - [*observed.values()])
    return np.where((gaps > TIE / 100) & (gaps < ROUNDING), np.nan, evidence)


def validated_hit_rate(
    fit: Callable[[], FittedModel], spec: Spec, sample: Sample
) -> tuple[float, float]:
    """The hit rate, and its excess over chance, which differs from one shuffle to the next.

    It is by leave-one-out if the method has a shortcut, and else by ten folds.
    """
    quick = spec.method.leave_one_out and by_shortcut(fit(), sample)
    found = quick[0] if quick else cross_predict(spec, sample, sample.folds())[0]
    excess = excess_over_chance(found.y[None], found.assigned[None], len(sample.groups))
    return float((found.assigned == found.y).mean()), excess.item()


def excess_over_chance(labels: Array, assigned: Array, g: int) -> Array:
    """Each row's hit rate, less that of the same assignments dealt out at random."""
    by_chance = (_shares(labels, g) * _shares(assigned, g)).sum(axis=1)
    return np.asarray((assigned == labels).mean(axis=1) - by_chance)


def _shares(labels: Array, g: int) -> Array:
    cells = (labels + g * np.arange(len(labels))[:, None]).ravel()
    counts = np.bincount(cells, minlength=g * len(labels)).reshape(-1, g)
    return np.asarray(counts / labels.shape[1])


def _priors(sample: Sample, labels: Array) -> Array:
    """Proportional ones follow each shuffle, whose groups may be of other sizes."""
    if sample.decision_rule.source == "proportional":
        return _shares(labels, len(sample.groups))
    return np.tile(sample.priors, (len(labels), 1))


def with_groups(sample: Sample, y: Array) -> Sample:
    """The sample with the groups of a shuffle."""
    rule = replace(sample.decision_rule, priors=_priors(sample, y[None])[0])
    return replace(sample, data=replace(sample.frame, y=y), rule=rule)


HIT_RATE: dict[str, Statistic] = {"accuracy": validated_hit_rate}


def shuffles(sample: Sample, rng: np.random.Generator) -> Iterator[Array]:
    """The cases' groups, shuffled again and again.

    Subjects who stay in one group swap groups whole. Within each other subject the groups swap
    their names, since its rows in one condition may be more alike than its rows at large.
    """
    unit_of, g = unit_numbers(sample), len(sample.groups)
    group_of = strata_of_units(sample.y, unit_of)
    mixed = np.unique(unit_of[sample.y != group_of[unit_of]])
    steady = np.delete(np.arange(len(group_of)), mixed)
    rows = np.flatnonzero(np.isin(unit_of, mixed))
    cells, cell_of = np.unique(unit_of[rows] * g + sample.y[rows], return_inverse=True)
    while True:
        swapped = group_of.copy()
        swapped[steady] = rng.permutation(group_of[steady])
        y = swapped[unit_of]
        if len(rows):
            y[rows] = (cells[np.lexsort((rng.random(len(cells)), cells // g))] % g)[cell_of]
        yield y
