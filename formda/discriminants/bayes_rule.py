"""Classification when the populations are known, by the same decision code as a fit's."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.checks import check_seed, is_word
from formda.design.response import Response
from formda.errors import FormdaError, plural, quote_all
from formda.model.decision_rule import DecisionRule, least_cost
from formda.numerics import decisions
from formda.numerics.arrays import Array

DRAWS = 200_000
TAIL = 1e-13
MAX_TERMS = 10_000_000


class BayesRule:
    """The best rule for known populations.

    With equal priors it is the maximum-likelihood rule; with priors, Bayes' rule; with costs, the
    rule of least expected cost.

    Parameters
    ----------
    densities : mapping
        From each group's label to a frozen ``scipy.stats`` distribution, or to a function that
        gives the density of one case. The groups keep this order, and the first wins a tie.
    priors : "equal", mapping or list
    costs : mapping or DataFrame, optional
        ``{(true, assigned): cost}``, or true groups as rows.
    seed : int
        For the error rates in several dimensions, which are simulated.

    Examples
    --------
    >>> from scipy import stats
    >>> rule = BayesRule({"low": stats.poisson(2), "high": stats.poisson(6)})
    >>> rule.predict([3, 4]).tolist()
    ['low', 'high']
    >>> rule.error_rates().round(3).tolist()
    [0.143, 0.151, 0.147]
    """

    def __init__(
        self,
        densities: Mapping[Any, Any],
        *,
        priors: Any = "equal",
        costs: Any = None,
        seed: int = 0,
    ) -> None:
        if not isinstance(densities, Mapping) or len(densities) < 2:
            raise FormdaError("densities must map at least two groups to their distributions.")
        if bad := [g for g, d in densities.items() if not (_log_density(d) or callable(d))]:
            raise FormdaError(
                f"The density of {quote_all(bad)} must be a frozen distribution, such as "
                "stats.norm(0, 1), or a function."
            )
        if is_word(priors, "proportional"):
            raise FormdaError("Known populations have no sample sizes: give the priors as numbers.")
        self._populations, self._seed = list(densities.values()), check_seed(seed)
        self._response = Response.of(pd.Index(list(densities)))
        self._rule = DecisionRule.of(priors, costs, self.groups, np.ones(len(densities)))
        known = [d for d in self._populations if _log_density(d)]
        if len({hasattr(d, "logpmf") for d in known}) > 1:
            raise FormdaError(
                "Probabilities and densities cannot be compared: mix no discrete with continuous."
            )
        dimensions = {_dimension(label, d) for label, d in densities.items() if _log_density(d)}
        if len(dimensions) > 1:
            raise FormdaError("The distributions must all have the same number of dimensions.")
        self._dimension = dimensions.pop() if dimensions else None

    @property
    def groups(self) -> pd.Index:
        """The groups."""
        return self._response.groups.copy()

    @property
    def priors(self) -> pd.Series[float]:
        """The prior probability of each group."""
        return pd.Series(self._rule.priors, self.groups, name="prior")

    def predict(self, x: Any) -> pd.Series[Any]:
        """The group of each case; missing where a value is, or where no group could give it."""
        cases, index = self._cases(x)
        return self._response.labels(self._assign(cases), index)

    def predict_proba(self, x: Any) -> pd.DataFrame:
        """The posterior probability of each group for each case."""
        cases, index = self._cases(x)
        return pd.DataFrame(self._posteriors(cases).T, index, self.groups)

    def error_rates(self) -> pd.Series[float]:
        """Each group's error rate, then the total: exact in one dimension, simulated in more."""
        rates = self._confusion.sum(axis=1) - np.diagonal(self._confusion)
        index = pd.Index([*self.groups, "total"], dtype=object)
        return pd.Series([*rates, self._rule.priors @ rates], index, name="error")

    def expected_cost(self) -> float:
        """The mean cost of a case."""
        costs = self._rule.cost_matrix
        return float(self._rule.priors @ (self._confusion * costs).sum(axis=1))

    def _cases(self, x: Any) -> tuple[Array, pd.Index]:
        try:
            cases = np.atleast_1d(np.asarray(x, dtype=float))
        except (TypeError, ValueError) as error:
            raise FormdaError(f"The cases must be numbers: {error}.") from error
        d = self._dimension or (cases.shape[1] if cases.ndim > 1 else 1)
        if cases.ndim > 2 or (cases.shape[-1] != d and (cases.ndim == 2 or d > 1)):
            raise FormdaError(
                f"Each case needs {d} {plural('value', d)}; the shape is {cases.shape}."
            )
        cases = cases.reshape(-1, d) if d > 1 else cases.ravel()
        labeled = isinstance(x, pd.Series | pd.DataFrame) and len(x) == len(cases)
        return cases, x.index if labeled else pd.RangeIndex(len(cases))

    def _posteriors(self, cases: Array) -> Array:
        logs = np.array([_logs(population, cases) for population in self._populations])
        logs[:, np.isnan(cases).reshape(len(cases), cases[:1].size).any(axis=1)] = np.nan
        with np.errstate(invalid="ignore"):
            return decisions.posterior(logs, self._rule.priors)

    def _assign(self, cases: Array) -> Array:
        return least_cost(self._posteriors(cases).T, self._rule.costs)

    @cached_property
    def _confusion(self) -> Array:
        """The probability of each assignment (columns) for each group (rows)."""
        populations, g = self._populations, len(self._populations)
        if (self._dimension or 1) > 1:
            if not all(hasattr(d, "rvs") for d in populations):
                raise FormdaError(
                    "In several dimensions, error rates need scipy distributions to draw from."
                )
            rng = np.random.default_rng(self._seed)
            codes = [self._assign(d.rvs(size=DRAWS, random_state=rng)) for d in populations]
            return np.array([np.bincount(c, minlength=g) for c in codes]) / DRAWS
        for points, masses in self._partitions():
            if np.allclose(masses.sum(axis=1), 1, atol=1e-4):
                return np.asarray(masses @ (self._assign(points)[:, None] == np.arange(g)))
        raise FormdaError("Error rates need densities of one variable that integrate or sum to 1.")

    def _partitions(self) -> Iterator[tuple[Array, Array]]:
        """Points that stand for stretches with one assignment, and each group's mass there.

        A plain function does not say whether it is a density or the probability of a count, so
        both are tried.
        """
        known = [d for d in self._populations if hasattr(d, "ppf")]
        discrete = [hasattr(d, "logpmf") for d in known]
        if not any(discrete):
            with contextlib.suppress(FormdaError):
                yield self._intervals(known)
        if all(discrete):
            low = min((d.ppf(TAIL) for d in known), default=0)
            high = max((d.isf(TAIL) for d in known), default=150)
            if not high - low < MAX_TERMS:
                raise FormdaError(f"The distributions spread over more than {MAX_TERMS:,} values.")
            points = np.arange(int(low), int(high) + 1)
            with contextlib.suppress(FormdaError):
                yield points, np.exp([_logs(d, points) for d in self._populations])

    def _intervals(self, known: list[Any]) -> tuple[Array, Array]:
        shares = 1 / (1 + np.exp(np.linspace(28, -28, 4001)))
        grids = [d.ppf(shares) for d in known]
        if len(known) < len(self._populations):
            grids += [self._support(d) for d in self._populations if not hasattr(d, "ppf")]
        grid = np.unique(np.concatenate(grids))
        grid = grid[np.isfinite(grid)]
        changes = np.flatnonzero(np.diff(self._assign(grid)))
        low, high = grid[changes], grid[changes + 1]
        for _ in range(50):  # bisect each border
            middle = (low + high) / 2
            same = self._assign(middle) == self._assign(low)
            low, high = np.where(same, middle, low), np.where(same, high, middle)
        edges = np.union1d(grid, high)
        middles, halves = (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2
        nodes, weights = np.polynomial.legendre.leggauss(4)
        inner = (middles[:, None] + halves[:, None] * nodes).ravel()
        masses = [
            np.diff(d.cdf(edges))
            if hasattr(d, "cdf")
            else np.exp(_logs(d, inner)).reshape(-1, 4) @ weights * halves
            for d in self._populations
        ]
        return middles, np.array(masses)

    @staticmethod
    def _support(density: Any) -> Array:
        """A fine grid over where a plain function is not negligible."""
        grid = 1e-3 * np.sinh(np.linspace(-25, 25, 10_001))
        logs = _logs(density, grid)
        alive = np.flatnonzero(logs > logs.max() - 40)
        if not len(alive):
            return grid
        span = grid[max(alive[0] - 1, 0) : alive[-1] + 2]
        return np.union1d(span, np.linspace(span[0], span[-1], 4001))


def _log_density(population: Any) -> Any:
    """That of a frozen scipy distribution; any other object is called as a function."""
    if not hasattr(population, "rvs"):
        return None
    return getattr(population, "logpmf", None) or getattr(population, "logpdf", None)


def _dimension(label: Any, distribution: Any) -> int:
    try:
        return int(np.size(distribution.rvs(random_state=0)))
    except (TypeError, ValueError) as error:
        raise FormdaError(
            f"The distribution of {quote_all([label])} lacks valid parameters, as in "
            "stats.poisson(2)."
        ) from error


def _logs(population: Any, cases: Array) -> Array:
    if log_density := _log_density(population):
        return np.asarray(log_density(cases), dtype=float).reshape(len(cases))
    with np.errstate(all="ignore"):
        values = np.array(
            [_density(population, case) for case in (cases.tolist() if cases.ndim == 1 else cases)]
        )
    if (values < 0).any():
        raise FormdaError("A density function gave a negative value.")
    return decisions.log(np.nan_to_num(values, posinf=0))


def _density(function: Any, case: Any) -> float:
    try:
        if isinstance(case, float) and case.is_integer() and abs(case) < 1000:
            with contextlib.suppress(ValueError):  # NumPy takes no negative power of an integer
                return float(np.asarray(function(int(case))).item())  # math.factorial needs one
        return float(np.asarray(function(case)).item())
    except OverflowError:
        return 0.0  # far out in a tail
    except (TypeError, ValueError, IndexError) as error:
        raise FormdaError(f"A density function fails on the case {case}: {error}.") from error
