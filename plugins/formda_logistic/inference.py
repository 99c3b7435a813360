"""Which test holds for a fit, and its figures."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from formda.plugin import Array, Sample, chi2_tail, margins_of, progress
from formda_logistic import sandwich
from formda_logistic.estimation import Logit, least_loss
from formda_logistic.firth import Firth, maximize_firth
from formda_logistic.likelihood import Likelihood, Point, null_loss
from formda_logistic.profiles import Profiles
from formda_logistic.wald import FirthWald, Wald, inverse_root

MIN_CELL = 5  # the cases of each group at a level, as in Cochran's rule for tables
AMPLE_FOR_TERM, AMPLE_FOR_MODEL = 1.5, 3  # from which a plain likelihood ratio holds
MIN_UNITS = 3  # that a robust standard error must rest on
# Terms × rows × coefficients², past which the refits for each term would hold up a summary; and
# what a term counts for if it needs Firth's penalty.
MAX_SUMMARY_WORK, FIRTH_WORK = 1e11, 300
MAX_PROFILE_WORK = 1e8  # rows × coefficients³


class ModelTest(NamedTuple):
    """The test of all predictors together."""

    name: str
    figures: dict[str, float]


def ratio_test(gain: float, df: float) -> dict[str, float]:
    """From a gain in log-likelihood."""
    chi2 = 2 * gain if gain > 1e-9 else 0.0
    return {"chi2": chi2, "df": df, "pvalue": float(chi2_tail(chi2, df))}


def _f_test(value: float, df1: float, df2: float) -> dict[str, float]:
    from scipy.special import fdtrc

    return {"F": value, "df": df1, "df2": df2, "pvalue": float(fdtrc(df1, df2, value))}


def hotelling_test(chi2: float, df: float, units: float) -> dict[str, float]:
    """The F of a Wald statistic whose covariance rests on this many units."""
    df2 = units - df + 1 if units >= df and not np.isnan(chi2) else np.nan
    return _f_test(max(chi2, 0) * df2 / df / units, df, df2)


def pillai_test(cases: Likelihood) -> dict[str, float]:
    """The score statistic is n times Pillai's trace, whose F allows for a small n.

    Both df are scaled to give the trace its exact variance over all shuffles of the groups (Mardia
    1971). Heavy tails raise that variance when a group is small.
    """
    z, counts = cases.z[1:], cases.counts
    n, p, q = counts.sum(), len(z), cases.n_groups - 1
    if n <= max(3, p + 1):
        return {}
    trace = ((cases.weigh(cases.own) @ z.T) ** 2).sum(axis=1) @ (1 / counts) / (n - 1)
    leverages = np.einsum("ji,ji->i", z, z) / (n - 1)
    excess_x = n * (n + 1) * cases.weigh(leverages**2).sum() - (n - 1) * p * (p + 2)
    excess_y = n * (n + 1) * counts @ (1 / counts - 1 / n) ** 2 - (n - 1) * q * (q + 2)
    normal = 2 * p * q * (n - 1 - p) * (n - 1 - q) / (n - 1)
    variance = (normal + excess_x * excess_y / (n * (n - 3))) / ((n**2 - 1) * (n - 2))
    mean, most = p * q / (n - 1), min(p, q)
    if not 1e-9 < variance / mean**2 < most / mean - 1 - 1e-9:  # shuffles give one value, or two
        return {}
    df = 2 * (mean * (most - mean) / variance - 1)
    value = trace / max(most - trace, 1e-15) * (most - mean) / mean
    return _f_test(value, df * mean / most, df * (1 - mean / most))


def _type_two(sample: Sample) -> Iterator[tuple[str, frozenset[str]]]:
    """Each term, with the interactions that contain it."""
    margins = margins_of(sample.blueprint)
    for term in progress(margins, "Testing terms"):
        yield term, frozenset(other for other, inside in margins.items() if term in inside)


@dataclass(frozen=True, eq=False)
class Inference:
    """The tests of a fit that need its rows. `robust` says that they are not a simple sample."""

    model: Logit
    sample: Sample
    robust: bool
    _losses: dict[frozenset[str], float] = field(default_factory=dict)  # by the terms dropped

    def model_test(self) -> ModelTest:
        """The likelihood ratio where it holds, and else a test that does."""
        if self.robust:
            null = self._likelihood.without_slopes()
            chi2, df = sandwich.score_test(null, self.sample, bool(self._thin_terms))
            return ModelTest("Robust score test", ratio_test(chi2 / 2, df) if df > 0 else {})
        n_slopes = self._slopes(self._terms).sum()
        if self.model.by_firth or self._thin_terms:
            gain = self._firth_loss(frozenset(self._terms)) - self._firth.loss
            return ModelTest("Firth's penalized likelihood-ratio test", ratio_test(gain, n_slopes))
        if self._ampleness < AMPLE_FOR_MODEL or self.model.divergence is not None:
            return ModelTest("Score test (Pillai's F)", pillai_test(self._likelihood))
        gain = self._plain_loss(frozenset(self._terms)) - self.model.loss
        return ModelTest("Likelihood-ratio test", ratio_test(gain, n_slopes))

    @cached_property
    def firth_terms(self) -> list[str]:
        """The terms whose plain likelihood ratio does not hold."""
        if self.model.by_firth or self._ampleness < AMPLE_FOR_TERM:
            return list(dict.fromkeys(self._terms))
        unbounded = self._terms[self.model.infinite[:, 1:].any(axis=0)]
        return list(dict.fromkeys([*self._thin_terms, *unbounded]))

    @property
    def is_slow(self) -> bool:
        """Whether the tests of the terms would hold up a summary."""
        if self.robust:
            return False
        size = self.model.infinite.size
        refits = len(set(self._terms)) + FIRTH_WORK * len(self.firth_terms)
        return refits * (len(self.sample) + size) * size**2 > MAX_SUMMARY_WORK

    def ratio_tests(self, by_firth: Collection[str]) -> pd.DataFrame:
        """The likelihood-ratio test of each term, under Firth's penalty for some."""
        tests = {}
        for term, above in _type_two(self.sample):
            loss = self._firth_loss if term in by_firth else self._plain_loss
            tests[term] = ratio_test(loss(above | {term}) - loss(above), self._slopes({term}).sum())
        return pd.DataFrame.from_dict(tests, orient="index")

    def wald_tests(self, wald: Wald) -> pd.DataFrame:
        """Hotelling's test of each term, on the units that its coefficients rest on."""
        tests = {}
        for term, above in _type_two(self.sample):
            own = self._slopes({term})
            chi2 = wald.chi2(own | self._slopes(above)) - wald.chi2(self._slopes(above))
            df, units = own.sum(), np.nan if wald.df is None else wald.df[own].mean()
            tests[term] = {"chi2": chi2, **hotelling_test(chi2, df, units)}
        return pd.DataFrame.from_dict(tests, orient="index")

    def robust_wald(self, plain: Wald) -> Wald:
        """With the jackknife's errors in place of the model's."""
        model, contrasts = self.model, self.model.contrasts
        scaled = contrasts / np.linalg.norm(contrasts, axis=1, keepdims=True)
        robust, df = sandwich.jackknife(self._top, self.sample, model.root, scaled)
        values, vectors = np.linalg.eigh(robust)
        root = contrasts @ (vectors * np.sqrt(values.clip(0)))
        withheld = np.isnan(plain.bse) | (df < MIN_UNITS)
        root[withheld], df[withheld] = np.nan, np.nan
        factor = sandwich.inflation(self._top, model.root, robust)
        return Wald(plain.params, root, df, np.where(self._slopes(self._terms), factor, 1))

    def profiles(self, plain: Wald, alpha: float) -> Wald:
        """A Firth fit's profile-likelihood tests and intervals, unless the data is large."""
        if len(self.sample) * len(plain.params) ** 3 > MAX_PROFILE_WORK:
            return plain
        return Profiles.of(plain, self._firth, self.model.contrasts, alpha)

    def unbiased_wald(self, plain: Wald) -> Wald:
        """Firth's estimates where the bias of the usual ones rivals their errors."""
        # The bias falls as columns/cases, and the errors as 1/√cases.
        if self._effective_cases >= 0.4 * len(self._terms) ** 2:
            return plain
        top, contrasts = self._firth.point, self.model.contrasts
        root = contrasts @ inverse_root(top.information)
        root[np.isnan(plain.bse)] = np.nan
        # As a difference, to keep the intercepts' shift to the priors.
        params = plain.params + contrasts @ top.coef - self.model.params.ravel()
        return FirthWald(params, root, plain=plain)

    @cached_property
    def _terms(self) -> Array:
        """The term of each column."""
        return np.array([column.term for column in self.sample.columns], dtype=object)

    def _slopes(self, terms: Collection[str] | Array) -> Array:
        """Mark the coefficients of some terms."""
        return np.tile([False, *np.isin(self._terms, list(terms))], len(self.sample.groups) - 1)

    @cached_property
    def _likelihood(self) -> Likelihood:
        return self.model.coordinates.likelihood(self.sample)

    @cached_property
    def _top(self) -> Point:
        return self._likelihood.at(self.model.top)

    @cached_property
    def _effective_cases(self) -> float:
        """Σ p(1 − p) of the group with least: a case whose group is never in doubt tells little."""
        sums = self._likelihood.weigh(self._top.proba * (1 - self._top.proba)).sum(axis=1)
        left = sums[sums > 1e-3]  # the others are separated
        return float(left.min()) if len(left) and not self._top.is_perfect else 0.0

    @property
    def _ampleness(self) -> float:
        """Effective cases over (p + 1)^1.5. Where it is small, the likelihood ratio is too bold."""
        return float(self._effective_cases / (1 + len(self._terms)) ** 1.5)

    @cached_property
    def _thin_terms(self) -> list[str]:
        """The terms with a level, or a column of two values, at which some group has few cases."""
        sample, thin = self.sample, []
        start, g = sample.read(slice(0, 200)), len(sample.groups)
        few = np.array([len(np.unique(x)) <= 2 for x in start]) | [
            c.is_indicator for c in sample.columns
        ]
        for term in dict.fromkeys(self._terms):
            if not few[columns := np.flatnonzero(self._terms == term)].all():
                continue
            own, mix = sample.select(columns), np.sqrt(np.arange(len(columns)) + np.pi)
            sums = [(mix[:, None] * own.read(block)).sum(axis=0) for block in own.blocks()]
            levels, distinct = pd.factorize(np.concatenate(sums))
            if len(distinct) <= 2 or own.columns[0].is_indicator:
                cells = np.bincount(levels * g + sample.y, sample.weights, len(distinct) * g)
                thin += [term] if cells.min() < MIN_CELL - 1e-6 else []
        return thin

    def _plain_loss(self, dropped: frozenset[str]) -> float:
        """The least loss without some terms."""
        kept = np.flatnonzero(~np.isin(self._terms, list(dropped)))
        if not len(kept):
            return null_loss(self.sample.counts)
        if dropped and dropped not in self._losses:
            self._losses[dropped] = least_loss(self.sample, kept)
        return self._losses[dropped] if dropped else self.model.loss

    @cached_property
    def _firth(self) -> Firth:
        start = self._likelihood.at(self.model.coef[1:].ravel())
        if Firth(start).loss == np.inf:  # a wild value has left no information
            start = self._likelihood.without_slopes()
        return maximize_firth(start, enough=1e-8)

    def _firth_loss(self, dropped: frozenset[str]) -> float:
        """The least penalized loss without some terms."""
        top = self._firth
        return top.held(self.model.contrasts[self._slopes(dropped)]) if dropped else top.loss
