"""The curves of some predictions, for each group; of two groups, for the second."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.numerics.arrays import Array
from formda.validation import metrics, roc
from formda.validation.predictions import Predictions

Curves = dict[str, tuple[Array, ...]]


def calibration(run: Predictions, groups: pd.Index) -> Curves:
    """Observed shares against posteriors."""
    return {
        str(groups[j]): metrics.reliability(run.y == j, run.proba[:, j], run.frequencies)
        for j in _shown(groups)
        if 0 < (run.y == j).sum() < len(run.y)
    }


def ranking(runs: Sequence[Predictions], groups: pd.Index, kind: str) -> Curves:
    """Members against others found in the first pass, for an ROC or a gains curve."""
    if not runs:
        raise FormdaError(f"There are too few cases for the folds that a {kind} curve needs.")
    known = [j for j in _shown(groups) if not np.isnan(runs[0].aucs[j])]
    return {str(groups[j]): roc.curve(*runs[0].ranked(j)) for j in known}


def _shown(groups: pd.Index) -> range:
    return range(1 if len(groups) == 2 else 0, len(groups))
