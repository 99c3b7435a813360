"""A fit's estimates and covariance, handed to statsmodels. Import this only when it is used."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.base.model import LikelihoodModelResults
from statsmodels.discrete import discrete_model
from statsmodels.discrete.discrete_margins import DiscreteMargins
from statsmodels.stats.contrast import ContrastResults
from statsmodels.tools.sm_exceptions import ValueWarning

from formda.plugin import Array, FormdaError
from formda_logistic.estimates import Estimates
from formda_logistic.inference import hotelling_test


class RobustMargins(DiscreteMargins):  # type: ignore[misc]
    """Marginal effects whose tests and intervals are t's on `df` degrees of freedom."""

    df: float

    @property
    def pvalues(self) -> Array:
        """The two-sided test of each effect."""
        return np.asarray(2 * stats.t.sf(abs(self.tvalues), self.df))

    def conf_int(self, alpha: float = 0.05) -> Array:
        """The lower and upper limits of each effect."""
        reach = stats.t.isf(alpha / 2, self.df) * self.margeff_se
        return np.stack([self.margeff - reach, self.margeff + reach], axis=1)


def margins(fit: Estimates, rows: Array, options: tuple[Any, ...]) -> Any:
    """The marginal effects over some of the cases."""
    x = pd.DataFrame(np.insert(fit.sample.x[rows], 0, 1, axis=1), columns=fit.params.index)
    order = np.argsort(fit.groups != fit.reference, kind="stable")
    y = pd.DataFrame(1.0 * (fit.sample.y[rows, None] == order), columns=fit.groups[order].map(str))
    if len(order) == 2:
        model, kind = discrete_model.Logit(y.iloc[:, 1], x, check_rank=False), "Logit"
    else:
        model, kind = discrete_model.MNLogit(y, x, check_rank=False), "Multinomial"
    estimates = _estimates(fit, model, fit.params.to_numpy())
    results, df = getattr(discrete_model, f"{kind}Results")(model, estimates), _units(fit)
    with _as_ours("compute these marginal effects"):
        found = (DiscreteMargins if df is None else RobustMargins)(results, options)
    found.df = df
    return found


def wald_test(fit: Estimates, constraints: Any, scalar: bool) -> Any:
    """The chi-square of some constraints; or, from robust errors, their F."""
    stacked = fit.cov_params().index
    names = [":".join(map(str, name)) if isinstance(name, tuple) else name for name in stacked]
    model = SimpleNamespace(data=SimpleNamespace(cov_names=names))
    results = _estimates(fit, model, fit.params.to_numpy().ravel("F"))
    with _as_ours("test these constraints"):
        found = results.wald_test(constraints, use_f=False, scalar=scalar)
    if (units := _units(fit)) is None:
        return found
    test = hotelling_test(np.ravel(found.statistic)[0], found.df_denom, units)
    if np.isnan(test["F"]):
        raise FormdaError("There are too few subjects or rows to test so many constraints.")
    return ContrastResults(F=test["F"], df_denom=test["df2"], df_num=test["df"])


def _estimates(fit: Estimates, model: Any, params: Array) -> Any:
    results = LikelihoodModelResults(model, params, fit.cov_params().to_numpy())
    results.mle_retvals = {"converged": True}
    return results


def _units(fit: Estimates) -> float | None:
    """The fewest subjects or rows that a robust error rests on; None if errors are not robust."""
    counts = fit.fitted_model.case_counts
    robust = (counts.n_subjects or counts.sampling) and not fit.objection("likelihood")
    df = fit.coefficient_tests().get("df") if robust else None
    return None if df is None else float(df.min())


@contextmanager
def _as_ours(task: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="error", category=ValueWarning):  # of a lost rank
            yield
    except Exception as error:  # its parser raises several kinds
        raise FormdaError(f"Cannot {task}: {str(error).splitlines()[0]}") from error
