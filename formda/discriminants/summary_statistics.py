"""Read the means, covariances and counts that a paper prints."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_number
from formda.design.blueprint import Blueprint
from formda.design.group_statistics import GroupStatistics
from formda.errors import FormdaError, quote_all
from formda.model.decision_rule import group_position
from formda.numerics.arrays import Array
from formda.numerics.moments import Moments, spectrum


def read_statistics(means: Any, covariances: Any, counts: Any) -> tuple[Blueprint, GroupStatistics]:
    """The arguments of `formda.discriminant_from_stats` as the data of a fit."""
    means = _read_means(means)
    groups, names = means.index, means.columns.tolist()
    sizes = np.array(
        [check_number("Each count", n, 1) for n in _by_group(counts, groups, "counts")]
    )
    if isinstance(covariances, pd.DataFrame) and covariances.index.nlevels == 2:  # groupby's cov()
        covariances = {group: covariances.loc[group] for group in covariances.index.unique(0)}
    listed = isinstance(covariances, list | tuple) and all(np.ndim(m) == 2 for m in covariances)
    knows_spreads = listed or isinstance(covariances, Mapping)
    given = (
        _by_group(covariances, groups, "covariances")
        if knows_spreads
        else [covariances] * len(groups)
    )
    owners = [f"of {quote_all([g])}" if knows_spreads else "given" for g in groups]
    matrices = np.array(
        [_read_matrix(m, names, owner) for m, owner in zip(given, owners, strict=True)]
    )
    moments = Moments(sizes, means.to_numpy(copy=True), (sizes - 1)[:, None, None] * matrices)
    return GroupStatistics.of_columns(names, groups, moments, knows_spreads)


def _read_means(means: Any) -> pd.DataFrame:
    if not isinstance(means, pd.DataFrame) or len(means) < 2 or means.empty:
        raise FormdaError("means must be a DataFrame with a row for each of at least two groups.")
    if not (means.index.is_unique and means.columns.is_unique):
        raise FormdaError("means names a group or a predictor twice.")
    numbers: pd.DataFrame = (
        means.apply(pd.to_numeric, errors="coerce").astype(float).rename(columns=str)
    )
    if bad := [name for name in numbers.columns if not np.isfinite(numbers[name]).all()]:
        raise FormdaError(
            f"means must hold a number for every group, but {quote_all(bad)} does not."
        )
    return numbers


def _by_group(values: Any, groups: pd.Index, name: str) -> list[Any]:
    if isinstance(values, Mapping | pd.Series):
        found = {group_position(label, groups, name): value for label, value in values.items()}
        values = [found[j] for j in sorted(found)]
    if not pd.api.types.is_list_like(values) or len(values) != len(groups):
        raise FormdaError(f"{name} needs an entry for each group: {quote_all(groups, 10)}.")
    return list(values)


def _read_matrix(matrix: Any, names: list[str], owner: str) -> Array:
    what = f"The covariance matrix {owner}"
    try:
        if isinstance(matrix, pd.DataFrame):
            matrix = matrix.rename(index=str, columns=str).loc[names, names]
        values = np.array(matrix, dtype=float).reshape(len(names), len(names))
    except (KeyError, ValueError) as error:
        raise FormdaError(
            f"{what} needs a row and a column of numbers for each of {quote_all(names)}."
        ) from error
    values = np.where(np.isnan(values), values.T, values)
    sd = np.sqrt(abs(np.diagonal(values)))
    for a, b in np.argwhere(~(abs(values - values.T) <= 1e-6 * np.outer(sd, sd))):
        raise FormdaError(f"{what} is missing or not symmetric at {names[a]!r}, {names[b]!r}.")
    if spectrum(values)[1][0] < -1e-10:
        raise FormdaError(
            f"{what} is not positive definite. Look for a typing error, or give more digits."
        )
    return np.asarray((values + values.T) / 2)
