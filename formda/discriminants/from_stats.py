"""A discriminant analysis from the means and covariances that a paper prints."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import numeric_blueprint
from formda.design.response import Response
from formda.design.variables import Variable
from formda.discriminants.methods import LDA, Shrinkage
from formda.discriminants.results.analysis import DiscriminantResults
from formda.errors import FormdaError, listing, warn
from formda.fitting.evidence import Evidence
from formda.fitting.rowless import fit_evidence
from formda.fitting.stakes import Stakes, group_position
from formda.fitting.study import Study
from formda.numerics.arrays import Array
from formda.numerics.moments import Moments, spectrum
from formda.options import check_number, checked


@checked
def discriminant_from_stats(
    means: pd.DataFrame,
    covariances: Any,
    counts: Any,
    *,
    covariance: str = "pooled",
    shrinkage: Shrinkage = None,
    n_functions: int | None = None,
    rule: str = "bayes",
    priors: Any = None,
    costs: Any = None,
) -> DiscriminantResults:
    """The whole analysis from group statistics. What needs rows says so.

    Parameters
    ----------
    means : DataFrame
        Groups as rows, in the order that the results keep; predictors as columns. `assess`
        finds the true groups of new rows under the name of the index, or else under "group".
    covariances : DataFrame or mapping
        The pooled matrix (divisor n − g), or each group's by label (divisor n_j − 1). A lower or
        upper triangle is enough.
    counts : mapping, Series or list
        The size of each group.
    covariance, shrinkage, n_functions, rule, priors, costs
        As for `discriminant`.

    Returns
    -------
    DiscriminantResults

    Examples
    --------
    >>> import formda, pandas as pd
    >>> means = pd.DataFrame({"height": [70, 67]}, index=["men", "women"])
    >>> fit = formda.discriminant_from_stats(means, [[9]], {"men": 100, "women": 50})
    >>> fit.predict({"height": [66.3, 66.5]}).tolist()
    ['women', 'men']
    """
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
    owners = [f"of {listing([g])}" if knows_spreads else "given" for g in groups]
    matrices = np.array(
        [_read_matrix(m, names, owner) for m, owner in zip(given, owners, strict=True)]
    )
    moments = Moments(sizes, means.to_numpy(copy=True), (sizes - 1)[:, None, None] * matrices)

    blueprint, stakes = numeric_blueprint(names), Stakes.of(priors, costs, groups, sizes)
    evidence = Evidence(
        moments, blueprint.columns("contrasts"), groups, stakes, knows_spreads=knows_spreads
    )
    response = Response(groups, Variable.of_column(str(groups.name or "group")))
    why = "this fit was made from summary statistics"
    study = Study(blueprint, response, stakes, sizes, None, (), None, why_no_rows=why)
    options = {
        "covariance": covariance,
        "shrinkage": shrinkage,
        "n_functions": n_functions,
        "rule": rule,
    }
    fit = fit_evidence(LDA, study, evidence, options)
    warn(fit.study.notes)
    return DiscriminantResults(fit)


def _read_means(means: Any) -> pd.DataFrame:
    if not isinstance(means, pd.DataFrame) or len(means) < 2 or means.empty:
        raise FormdaError("means must be a DataFrame with a row for each of at least two groups.")
    if not (means.index.is_unique and means.columns.is_unique):
        raise FormdaError("means names a group or a predictor twice.")
    numbers: pd.DataFrame = (
        means.apply(pd.to_numeric, errors="coerce").astype(float).rename(columns=str)
    )
    if bad := [name for name in numbers.columns if not np.isfinite(numbers[name]).all()]:
        raise FormdaError(f"means must hold a number for every group, but {listing(bad)} does not.")
    return numbers


def _by_group(values: Any, groups: pd.Index, name: str) -> list[Any]:
    if isinstance(values, Mapping | pd.Series):
        found = {group_position(label, groups, name): value for label, value in values.items()}
        values = [found[j] for j in sorted(found)]
    if not pd.api.types.is_list_like(values) or len(values) != len(groups):
        raise FormdaError(f"{name} needs an entry for each group: {listing(groups, 10)}.")
    return list(values)


def _read_matrix(matrix: Any, names: list[str], owner: str) -> Array:
    what = f"The covariance matrix {owner}"
    try:
        if isinstance(matrix, pd.DataFrame):
            matrix = matrix.rename(index=str, columns=str).loc[names, names]
        values = np.array(matrix, dtype=float).reshape(len(names), len(names))
    except (KeyError, ValueError) as error:
        raise FormdaError(
            f"{what} needs a row and a column of numbers for each of {listing(names)}."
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
