"""Test for any difference between the groups by shuffling them and doing everything again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from formda.discriminants.closed_form import leave_one_out
from formda.errors import FormdaError
from formda.fitting.draws import one_row_each, permuted
from formda.fitting.method import Method
from formda.fitting.resampling import Scheme, cross_predict
from formda.fitting.sample import Sample
from formda.fitting.training import train
from formda.options import check_count
from formda.progress import progress


def permutation_test(
    method: Method,
    options: Mapping[str, Any],
    sample: Sample,
    n: int,
    seed: int,
    validation: str | None,
) -> pd.DataFrame:
    """Wilks' Λ and, unless `validation` is None, the hit rate by "loo" or by "folds"."""

    def statistics(sample: Sample) -> list[float]:
        trained, seen = train(method, sample, options)
        wilks = float(np.exp(-np.log1p(trained.model.canonical.eigenvalues).sum()))
        if validation is None:
            return [wilks]
        if validation == "loo":
            assigned = leave_one_out(trained, options, seen)[1]
        else:
            scheme = Scheme.of(sample, 10)
            assigned = cross_predict(method, options, scheme, quiet=True)[0].predicted
        return [wilks, float((assigned == sample.y).mean())]

    n, rng = check_count("n", n, 1, 1_000_000), np.random.default_rng(seed)
    sample = replace(one_row_each(sample), in_fold=True, notes=[])
    observed = np.array(statistics(sample))
    better = np.array([-1, 1])[: len(observed)]
    as_good = np.zeros(len(observed))
    for shuffled in progress(islice(permuted(sample, rng), n), "Permutations", n):
        try:
            as_good += better * (statistics(shuffled) - observed) >= -1e-12 * observed
        except FormdaError:
            as_good += 1  # a shuffle that cannot be fitted counts against the finding
    index = ["wilks_lambda", "accuracy"][: len(observed)]
    return pd.DataFrame({"statistic": observed, "pvalue": (as_good + 1) / (n + 1)}, index)
