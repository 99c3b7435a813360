"""A learning curve: cross-validation again, with a share of each fold's training cases."""

from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from formda.checks import check_choice, check_number
from formda.errors import FormdaError, Unavailable, attempt
from formda.model import splits
from formda.model.fitted_model import FittedModel
from formda.model.method import Spec
from formda.model.sample import Sample
from formda.model.splits import Split
from formda.model.training import train
from formda.validation.assessment import Assessment
from formda.validation.case_scores import SIGNS
from formda.validation.predictions import Answers, Predictions, answers
from formda.validation.procedure import TRAINING, Procedure
from formda.validation.resampling import in_passes, resample
from formda.validation.schemes import Scheme
from formda.validation.workers import jobs_for

SHARES = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0)


def learning_curve(
    fitted: FittedModel, sample: Sample, sizes: Any, measure: str, n_jobs: int | None
) -> pd.DataFrame:
    """A row for each training size; of the default ones, for each that can be fitted."""
    check_choice("measure", measure, SIGNS)
    apparent = Assessment(fitted, TRAINING, [Predictions.by(fitted, sample.frame)])
    if np.isnan(apparent.metrics[measure]) and np.isnan(apparent.metrics["brier"]):
        raise FormdaError(f"This method gives no probabilities, so it has no {measure}.")
    scheme = Scheme.in_pairs(sample, 10)
    folds, most = list(scheme.splits()), sample.n_cases * (1 - 1 / scheme.size)
    shares = SHARES if sizes is None else _shares(sizes, most)
    cuts = (_smaller(sample, s, share, k) for share in shares for k, s in enumerate(folds))
    calls = (partial(_both_sides, fitted.spec, sample, split) for split in cuts)
    jobs = jobs_for([fitted.spec], sample, n_jobs)
    found = resample(attempt, calls, "Learning curve", len(shares) * len(folds), jobs)
    procedure, rows = Procedure("cross-validation", scheme.label, scheme.phrase), {}
    for share in shares:
        fits = list(islice(found, len(folds)))
        if failed := [fit.reason for fit in fits if isinstance(fit, Unavailable)]:
            if sizes is None and share < 1:
                continue
            raise FormdaError(
                f"Some fold cannot be fitted on {share * most:,.0f} cases: {failed[0]}"
            )
        n, own, tested = zip(*fits, strict=True)
        runs = in_passes(sample, zip((test for _, test in folds), tested, strict=True))
        both = Assessment(fitted, TRAINING, own), Assessment(fitted, procedure, runs)
        rows[round(np.mean(n))] = [*(a.metrics[measure] for a in both), *both[1].interval(measure)]
    next(found, None)  # which closes the progress bar
    columns = pd.Index(["training", "validated", "lower", "upper"], name=measure)
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="cases"), columns)


def _shares(sizes: Any, most: float) -> list[float]:
    """Numbers up to 1 are shares of a fold's training cases, and larger ones count cases."""
    if not is_list_like(sizes) or not len(sizes):
        raise FormdaError("sizes must list some shares, such as [0.5, 1], or numbers of cases.")
    numbers = [check_number("Each of the sizes", size) for size in sizes]
    if min(numbers) == 0 or max(numbers) > round(most):
        raise FormdaError(f"sizes must be above 0, and a fold trains on {most:,.0f} cases at most.")
    return sorted({size if size <= 1 else min(size / most, 1) for size in numbers})


def _smaller(sample: Sample, split: Split, share: float, k: int) -> Split:
    """The k-th split with a share of each group's training cases, or of its subjects."""
    if share == 1:
        return split
    cases = splits.take(sample.frame, split[0])
    copies = splits.draw(cases, share, sample.seed + k).astype(float)
    whole = np.bincount(cases.strata, copies, cases.n_groups)[cases.strata] == 0
    copies[whole] = cases.copies[whole]  # a group of one cannot be divided
    kept = np.flatnonzero(copies)
    weights = None if cases.weights is None else (copies * cases.case_weights)[kept]
    return splits.Part.of(np.asarray(split[0])[kept], weights), split[1]


def _both_sides(spec: Spec, sample: Sample, split: Split) -> tuple[int, Predictions, Answers]:
    fold, held_out = sample.split(*split)
    fitted = train(spec, fold)
    return fold.n_cases, Predictions.by(fitted, fold.frame), answers(fitted, held_out)
