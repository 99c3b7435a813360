"""The coefficients of a logistic regression, its likelihood and its tests."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from formda.plugin import (
    Array,
    ClassifierResults,
    FormdaError,
    check_alpha,
)
from formda_logistic import tables
from formda_logistic.estimation import Logit
from formda_logistic.inference import Inference, ModelTest, ratio_test
from formda_logistic.likelihood import null_loss
from formda_logistic.tallies import Tallies
from formda_logistic.wald import FirthWald, Wald


class Estimates(ClassifierResults[Logit]):
    """The figures of a fit, on which the other members and the summary draw."""

    @property
    def reference(self) -> Any:
        """The group that the others are compared with."""
        return self.groups.tolist()[self.model.reference]

    @property
    def penalty(self) -> float | Literal["firth"] | None:
        """The ridge penalty, given or chosen, or ``"firth"``."""
        return self.model.penalty

    @property
    def separated(self) -> bool:
        """Whether the data are separated, so that some coefficients have no finite estimate."""
        return self.model.divergence is not None

    @property
    def params(self) -> Any:
        """The coefficients of the log odds against the reference."""
        return self._labeled(self._params)

    @property
    def bse(self) -> Any:
        """The standard errors of `params`."""
        return self._labeled(self._wald.bse)

    @property
    def pvalues(self) -> Any:
        """The Wald test of each coefficient, or under Firth's penalty its likelihood ratio's."""
        return self._labeled((self._printed_wald if self._is_profiled else self._wald).pvalues)

    @property
    def odds_ratios(self) -> Any:
        """The exponentials of `params`; NaN where separation leaves no finite estimate."""
        return self._labeled(tables.exp(np.where(self.model.infinite, np.nan, self._params)))

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Intervals for `params`: `lower` and `upper`, by group and column if need be.

        They are Wald's, or under Firth's penalty from the profile likelihood.
        """
        wald, alpha = self._wald, check_alpha(alpha)
        if self._is_profiled:
            wald = self._printed_wald if alpha == 0.05 else self._inference.profiles(wald, alpha)
        limits = wald.limits(alpha)
        return pd.DataFrame(limits.T, self._stacked, ["lower", "upper"])

    def cov_params(self) -> pd.DataFrame:
        """The covariance matrix of `params`, in the order of `conf_int`."""
        root = self._wald.root
        return pd.DataFrame(root @ root.T, self._stacked, self._stacked)

    @property
    def llf(self) -> float:
        """The log-likelihood; under separation, its upper bound."""
        return float(self._tallies.log_ways - self.model.loss)

    @property
    def llnull(self) -> float:
        """The log-likelihood of the intercepts alone."""
        return float(self._tallies.log_ways - self._null_loss)

    @property
    def aic(self) -> float:
        """Akaike's criterion, −2 llf + 2 × the number of coefficients."""
        return np.nan if self.objection("likelihood") else 2 * (self._n_coefficients - self.llf)

    @property
    def deviance(self) -> float:
        """The residual deviance: against a model that fits each row of the data exactly."""
        return float(max(2 * (self.model.loss - self._tallies.saturated_loss), 0))

    @property
    def df_resid(self) -> float:
        """The degrees of freedom of `deviance`."""
        return float(round(self._tallies.n_rows * len(self._others) - self._n_coefficients, 6))

    @property
    def pseudo_rsquared(self) -> pd.Series[float]:
        """`cox_snell`, `nagelkerke` and `mcfadden`, from the likelihood of the single cases."""
        gain, n = self._null_loss - self.model.loss, self.fitted_model.counts.sum()
        cox_snell = -np.expm1(-2 * gain / n)
        values = {
            "cox_snell": cox_snell,
            "nagelkerke": cox_snell / -np.expm1(-2 * self._null_loss / n),
            "mcfadden": gain / self._null_loss,
        }
        return pd.Series(values, name="pseudo_rsquared")

    def overall_test(self) -> pd.Series[float]:
        """The likelihood-ratio test of all predictors together: `chi2`, `df` and `pvalue`.

        With subjects, sampling weights or Firth's penalty it is `model_test`.
        """
        if self._units or self.model.by_firth or self.objection("likelihood"):
            return self.model_test()
        test = ratio_test(self._null_loss - self.model.loss, self._params[:, 1:].size)
        return pd.Series(test, name="Model")

    def lr_tests(self) -> pd.DataFrame:
        """A likelihood-ratio test of each term: `chi2`, `df` and `pvalue`.

        A term is tested after all others but the interactions that contain it (type II). With
        subjects, sampling weights or Firth's penalty it is `term_tests`.
        """
        if self._units or self.model.by_firth or self.objection("likelihood"):
            return self.term_tests()
        return self._inference.ratio_tests(by_firth=())

    def model_test(self) -> pd.Series[float]:
        """The summary's test of all predictors: `chi2` or `F`, degrees of freedom and `pvalue`."""
        if why := self.objection("likelihood"):
            raise FormdaError(f"{why.reason} Fit without it.")
        figures = self._model_test.figures or dict.fromkeys(["chi2", "df", "pvalue"], np.nan)
        return pd.Series(figures, name="Model", dtype=float)

    def term_tests(self) -> pd.DataFrame:
        """The summary's type II test of each term: `chi2`, `df` and `pvalue`.

        A robust test also has the `F` and `df2` that give its p-value.
        """
        if why := self._why_no_errors:
            raise FormdaError(f"{why} Fit without it.")
        return self._term_tests.copy()

    def coefficient_tests(self) -> pd.DataFrame:
        """The summary's `B`, `SE`, statistic, `pvalue`, and 95% `lower` and `upper` for B.

        Where there is a column `Firth's B`, the tests and intervals are of that estimate.
        """
        wald, columns = self._printed_wald, {"B": self._params.ravel()}
        if isinstance(wald, FirthWald):
            columns["Firth's B"] = np.where(np.isnan(wald.bse), np.nan, wald.params)
        lower, upper = wald.limits(0.05)
        columns |= {"SE": wald.bse, **wald.statistics, "pvalue": wald.pvalues}
        columns |= {"lower": lower, "upper": upper}
        return pd.DataFrame(columns, self._stacked)

    def without_data(self) -> Self:
        """A copy that predicts but holds no rows, to share. It keeps the tests but the terms'."""
        light = super().without_data()
        if self._printed_test:
            kept = ("_wald", "_printed_wald", "_model_test")
            vars(light).update({name: getattr(self, name) for name in kept})
        return light

    @property
    def _units(self) -> str:
        """What robust tests take for independent, or nothing in a simple random sample."""
        counts = self.fitted_model.case_counts
        return "subjects" if counts.n_subjects else "rows" if counts.sampling else ""

    @property
    def _is_profiled(self) -> bool:
        return self.model.by_firth and not self._units and self._has_tests

    @property
    def _has_tests(self) -> bool:
        """They need the rows. `without_data` keeps them, and a model file does not."""
        return self.has_rows or "_model_test" in vars(self)

    @property
    def _printed_test(self) -> ModelTest | None:
        return self._model_test if self._has_tests and not self.objection("likelihood") else None

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self.model, self.sample, bool(self._units))

    @cached_property
    def _model_test(self) -> ModelTest:
        return self._inference.model_test()

    @cached_property
    def _term_tests(self) -> pd.DataFrame:
        if self._units:
            return self._inference.wald_tests(self._wald)
        return self._inference.ratio_tests(self._inference.firth_terms)

    @cached_property
    def _wald(self) -> Wald:
        model, params = self.model, self._params.ravel()
        if self._why_no_errors or model.infinite.all():
            return Wald(params, np.full((len(params), 1), np.nan))
        root = model.contrasts @ model.root
        root[model.infinite.ravel()] = np.nan
        plain = Wald(params, root)
        return self._inference.robust_wald(plain) if self._units else plain

    @cached_property
    def _printed_wald(self) -> Wald:
        if self._is_profiled:
            return self._inference.profiles(self._wald, 0.05)
        as_it_is = self._units or self.penalty is not None or self.model.infinite.all()
        if as_it_is or not self._has_tests:
            return self._wald
        return self._inference.unbiased_wald(self._wald)

    @property
    def _null_loss(self) -> float:
        return null_loss(self.fitted_model.counts)

    @property
    def _tallies(self) -> Tallies:
        return self.model.tallies or Tallies(0, 0, self.nobs)

    @property
    def _n_coefficients(self) -> float:
        return self._params.size if self.penalty is None else np.nan

    @property
    def _others(self) -> pd.Index:
        return self.groups.delete(self.model.reference)

    @property
    def _names(self) -> pd.Index:
        return self.predictors.insert(0, "Intercept")

    @property
    def _stacked(self) -> pd.Index:
        if len(self._others) == 1:
            return self._names
        return pd.MultiIndex.from_product([self._others, self._names])

    def _labeled(self, values: Array) -> Any:
        frame = pd.DataFrame(
            values.reshape(self._params.shape).T, self._names, self._others, copy=True
        )
        return frame.iloc[:, 0] if len(self._others) == 1 else frame

    @property
    def _prior_shifts(self) -> Array:
        with np.errstate(divide="ignore"):  # a prior may be 0
            return np.log(self.decision_rule.class_weights(self.fitted_model.counts))

    @cached_property
    def _params(self) -> Array:
        params, shifts, reference = self.model.params, self._prior_shifts, self.model.reference
        with np.errstate(invalid="ignore"):  # two priors of 0 have no odds
            params[:, 0] += np.delete(shifts - shifts[reference], reference)
        return params

    @property
    def _why_no_errors(self) -> str:
        if why := self.objection("likelihood"):
            return why.reason
        if not self._has_tests:
            return "Standard errors and tests need the rows of the data."
        if self.model.by_firth and self._units:
            return "Firth's penalty takes the cases for a simple sample, so errors are withheld."
        return ""
