"""Tell a table of counts from a weighted sample, in memory and in chunks alike."""

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.case_counts import CaseCounts
from formda.design.frames import Factor, Values
from formda.design.model_frame import ModelFrame
from formda.errors import FormdaError
from formda.numerics.arrays import Array

MAX_TABLE_ROWS = 10_000


def row_keys(blueprint: Blueprint, cases: ModelFrame) -> Array:
    """A hash of each row's predictors, and one of its group; of no row where none is needed."""
    counts, design = cases.case_counts, cases.design
    in_doubt = counts.weighted and counts.weight_type is None
    if not in_doubt or blueprint.response is None or len(cases) > MAX_TABLE_ROWS:
        return np.zeros((0, 2), np.uint64)
    x = [_hashed(v[design.positions], blueprint.kinds[i]) for i, v in design.values.items()]
    predictors = pd.util.hash_pandas_object(pd.DataFrame(np.column_stack(x)), index=False)
    return np.column_stack([predictors, _hashed(cases.strata, blueprint.response.levels)])


def _hashed(values: Array, kind: Values) -> Array:
    """By label and not by code or type, which differ from chunk to chunk."""
    if not isinstance(kind, Factor):
        return np.asarray(pd.util.hash_array(values.ravel() + 0.0).reshape(values.shape))
    labels = [str(v + 0.0 if isinstance(v, int | float) else v) for v in kind.levels.tolist()]
    return np.asarray(pd.util.hash_array(np.array([*labels, ""], dtype=object))[values])


def refuse_fractional_table(counts: CaseCounts, keys: Array, has_trials: bool = False) -> None:
    """In a table many rows have a twin in another group, and none has one in its own."""
    if not counts.sampling or counts.weight_type is not None:
        return
    rows = pd.DataFrame(keys)
    twins = rows[0].duplicated(keep=False).sum() > len(rows) / 2 and not rows.duplicated().any()
    if has_trials or (twins and len(rows) == counts.used.total()):
        raise FormdaError(
            "The rows are the cells of a table, but their weights are not whole numbers, so the "
            "number of cases is unknown. If the weights sum to it, pass weight_type='frequency'."
        )
