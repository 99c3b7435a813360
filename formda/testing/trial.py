"""A method with the data that it is checked on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from formda.api import fit_method
from formda.errors import FormdaError
from formda.model.method import Method, Spec
from formda.numerics.arrays import Array

CENTERS = np.array([[0, 0, 0], [3, 2, 0], [0, 3, 3], [5, 0, 5], [-4, 4, 0], [0, -4, 4]])
SHARES = {2: [0.6, 0.4], 3: [0.5, 0.3, 0.2], 6: [1 / 6] * 6}
NUMBERS = "x + y + z"


class BrokenPromiseError(AssertionError):
    """What a check found, as the end of a sentence."""


def require(condition: Any, found: str) -> None:
    """Fail with what was found."""
    if not condition:
        raise BrokenPromiseError(found)


@dataclass(frozen=True, eq=False)
class Trial:
    """A method and its options, with the groups and terms of the data that it takes."""

    method: Method
    options: Mapping[str, Any]
    n_groups: int
    terms: str

    @staticmethod
    def of(method: Method, options: Mapping[str, Any]) -> Trial:
        """With three groups and a factor, unless the method refuses one of them."""
        refusals = []
        for n_groups, terms in product((3, 2), (f"{NUMBERS} + kind", NUMBERS)):
            trial = Trial(method, options, n_groups, terms)
            try:
                _ = trial.base
            except FormdaError as error:
                refusals.append(error)
            else:
                return trial
        raise refusals[-1]

    @cached_property
    def spec(self) -> Spec:
        """The variant that the options ask for."""
        own = {name: value for name, value in self.options.items() if name in self.method.defaults}
        return Spec.of(self.method, **own)

    @property
    def classifies(self) -> bool:
        """Whether it predicts groups, as a clusterer or a map does when it is given some."""
        return self.spec.method.kind != "regressor"

    def cases(self, n: int, seed: int) -> pd.DataFrame:
        """Overlapping groups, and a number that rises with x and y."""
        rng = np.random.default_rng(seed)
        codes = rng.choice(self.n_groups, n, p=SHARES[self.n_groups])
        x = rng.standard_normal((n, 3)) + CENTERS[codes]
        data = pd.DataFrame(x, [f"case{i}" for i in range(n)], ["x", "y", "z"])
        return data.assign(
            kind=np.where(rng.random(n) < 0.15 + 0.35 * (codes % 3), "v", "u"),
            group=np.array([*"abcdef"])[codes],
            amount=x[:, 0] + x[:, 1] + rng.standard_normal(n),
        )

    @cached_property
    def data(self) -> pd.DataFrame:
        """The training rows."""
        return self.cases(120, 0)

    @cached_property
    def new(self) -> pd.DataFrame:
        """Rows to predict."""
        return self.cases(200, 1)

    @cached_property
    def base(self) -> Any:
        """The fit that others are held against."""
        return self.fit(self.data)

    @cached_property
    def is_certain(self) -> bool:
        """Whether its posteriors are all 0 or 1, or its numbers just repeat the training cases'.

        No prior, cost or weight need move such answers, as with one nearest neighbour.
        """
        if self.classifies:
            return bool((np.asarray(self.base.predict_proba(self.new)).max(axis=1) > 0.999).all())
        return np.allclose(self.base.predict(self.data), self.data["amount"])

    @property
    def last(self) -> str:
        """The smallest group."""
        return "abcdef"[self.n_groups - 1]

    def with_groups(self, n_groups: int) -> Trial:
        """The same on numbers alone, in another number of groups."""
        return replace(self, n_groups=n_groups, terms=NUMBERS)

    def fit(self, data: Any, terms: str | None = None, **options: Any) -> Any:
        """The method's results."""
        formula = f"{'group' if self.classifies else 'amount'} ~ {terms or self.terms}"
        return fit_method(self.method, formula, data, {**self.options, **options})

    def fit_or_refusal(self, data: Any, terms: str | None = None, **options: Any) -> Any:
        """The method's results, or None if it refuses."""
        try:
            return self.fit(data, terms, **options)
        except FormdaError as error:
            if "do not sum to 1" in str(error):  # the core's refusal of the method's answer
                raise
            return None

    def answers(self, fit: Any, rows: pd.DataFrame | None = None) -> Array:
        """A row for each new row: posteriors, a mark for its group if it has none, or a number."""
        rows = self.new if rows is None else rows
        if not self.classifies:
            return np.asarray(fit.predict(rows), dtype=float)[:, None]
        proba = np.asarray(fit.predict_proba(rows))
        if np.isnan(proba).all() and getattr(fit.fitted_model.parameters, "decide", None):
            return np.asarray(np.eye(proba.shape[1])[fit.groups.get_indexer(fit.predict(rows))])
        return proba

    def require_valid(self, fit: Any, rows: pd.DataFrame) -> None:
        """Fail unless each row gets probabilities, or a number."""
        found = self.answers(fit, rows)
        require(np.isfinite(found).all(), f"{np.sum(~np.isfinite(found))} values are not finite")
        if self.classifies:
            require(found.min() >= 0, f"a posterior is {found.min():g}")
            gap = abs(found.sum(axis=1) - 1).max()
            require(gap < 1e-5, f"a row's sum is {gap:g} away from 1")

    def require_learned(self, fit: Any, rows: pd.DataFrame) -> None:
        """Fail unless it does clearly better on new rows than a rule without predictors."""
        self.require_valid(fit, rows)
        found = fit.assess(rows)
        if not self.classifies:
            return require(found["r2"] > 0.3, f"R² is {found['r2']:.2f}")
        hits, chance = found.accuracy, found.chance["chance_largest"]
        require(hits > chance + 0.05, f"it hits {hits:.0%}, and the largest group is {chance:.0%}")
        members = pd.get_dummies(rows["group"]).to_numpy()
        for group, p, inside in zip(fit.groups, self.answers(fit, rows).T, members.T, strict=True):
            own, others = p[inside].mean(), p[~inside].mean()
            text = f"is {own:.2f} for its own cases, and {others:.2f} for the others"
            require(own > others + 0.05, f"the posterior of {group!r} {text}")
        return None

    def require_same(self, fit: Any, rows: pd.DataFrame | None = None, slack: float = 1e-9) -> None:
        """Fail unless it predicts as the base does."""
        gaps = abs(self.answers(fit, rows) - self.answers(self.base))
        require(gaps.mean() <= slack, f"predictions moved by up to {gaps.max():.3g}")
