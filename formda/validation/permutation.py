"""Test a fit's statistics against those of the same analysis with the groups shuffled."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import islice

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

# Gives a figure to report, and the evidence in it, which is large when the groups differ.
# It is passed a function for the fit to all the cases, which is made only if it is asked for.
Statistic = Callable[[Callable[[], FittedModel], Spec, Sample], tuple[float, float]]


def permutation_test(
    spec: Spec,
    sample: Sample,
    statistics: Mapping[str, Statistic],
    n: int,
    seed: int,
    n_jobs: int | None = 1,
) -> pd.DataFrame:
    """Each named `statistic`, and its `pvalue` from n shuffles."""

    def measure(shuffled: Sample) -> Array:
        fit = cache(partial(train, spec, shuffled))
        return np.array([statistic(fit, spec, shuffled) for statistic in statistics.values()]).T

    n, rng = check_count("n", n, 1, 1_000_000), np.random.default_rng(seed)
    sample = replace(one_row_each(sample), in_fold=True)
    (figures, observed), as_large = measure(sample), np.zeros(len(statistics))
    tries = (partial(measure, shuffled) for shuffled in islice(shuffles(sample, rng), n))
    for found in resample(attempt, tries, "Permutations", n, n_jobs):
        # A shuffle that cannot be fitted counts against the finding.
        as_large += isinstance(found, Unavailable) or found[1] >= observed - 1e-12
    pvalues = (as_large + 1) / (n + 1)
    return pd.DataFrame({"statistic": figures, "pvalue": pvalues}, list(statistics))


def validated_hit_rate(
    fit: Callable[[], FittedModel], spec: Spec, sample: Sample
) -> tuple[float, float]:
    """The hit rate, and its excess over chance, which differs from one shuffle to the next.

    It is by leave-one-out if the method has a shortcut, and else by ten folds.
    """
    quick = spec.method.leave_one_out and by_shortcut(fit(), sample)
    found = quick[0] if quick else cross_predict(spec, sample, sample.folds())[0]
    actual, assigned = (np.bincount(v, None, len(sample.groups)) for v in (found.y, found.assigned))
    rate = float((found.assigned == found.y).mean())
    return rate, rate - float(actual @ assigned) / len(sample) ** 2


HIT_RATE: dict[str, Statistic] = {"accuracy": validated_hit_rate}


def shuffles(sample: Sample, rng: np.random.Generator) -> Iterator[Sample]:
    """Samples with shuffled groups.

    Subjects who stay in one group swap groups whole. Within each other subject the groups swap
    their names, since its rows in one condition may be more alike than its rows at large.
    """
    unit_of, rule, g = unit_numbers(sample), sample.decision_rule, len(sample.groups)
    group_of = strata_of_units(sample.y, unit_of)
    mixed = np.unique(unit_of[sample.y != group_of[unit_of]])
    steady = np.delete(np.arange(len(group_of)), mixed)
    rows = np.flatnonzero(np.isin(unit_of, mixed))
    cells, cell_of = np.unique(unit_of[rows] * g + sample.y[rows], return_inverse=True)
    while True:
        swapped = group_of.copy()
        swapped[steady] = rng.permutation(group_of[steady])
        y = swapped[unit_of]
        y[rows] = (cells[np.lexsort((rng.random(len(cells)), cells // g))] % g)[cell_of]
        frame = replace(sample.frame, y=y)
        if rule.source == "proportional":
            rule = replace(rule, priors=frame.counts / len(y))
        yield replace(sample, data=frame, rule=rule)
