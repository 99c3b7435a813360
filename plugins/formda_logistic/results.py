"""The results of a logistic regression."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.plugin import (
    Array,
    Axes,
    ClassifierResults,
    Drawing,
    FormdaError,
    Table,
    check_number,
    chi2_tail,
    progress,
    show,
)
from formda_logistic import plots, tables
from formda_logistic.estimation import Logit, Tallies, least_loss
from formda_logistic.likelihood import null_loss

# Terms × rows × coefficients², past which the refits for each term would hold up a summary.
MAX_SUMMARY_WORK = 1e11


class LogisticResults(ClassifierResults[Logit]):
    """The results of `formda.logistic`.

    With two groups, `params` and its like are Series; with more, they are DataFrames with a column
    for each group but the reference. What a penalty or separation invalidates is NaN.

    Examples
    --------
    >>> import formda
    >>> fit = formda.logistic("group ~ price + lot", formda.datasets.load("homes"))
    >>> fit.reference, fit.params.shape
    ('Brookside', (3, 2))
    >>> fit.lr_tests()["df"].tolist()
    [2, 2]
    """

    @property
    def reference(self) -> Any:
        """The group that the others are compared with."""
        return self.groups.tolist()[self.model.reference]

    @property
    def penalty(self) -> float | None:
        """The ridge penalty, given or chosen."""
        return self.model.penalty

    @property
    def separated(self) -> bool:
        """Whether the data are separated, so that some coefficients have no finite estimate."""
        return self.model.unbounded is not None

    @property
    def params(self) -> Any:
        """The coefficients of the log odds against the reference, as predictions use them."""
        return self._labeled(self._params)

    @property
    def bse(self) -> Any:
        """The standard errors of `params`."""
        return self._labeled(self._bse)

    @property
    def pvalues(self) -> Any:
        """The two-sided Wald test of each coefficient."""
        return self._labeled(self._wald.pvalue.reshape(self._params.shape))

    @property
    def odds_ratios(self) -> Any:
        """The exponentials of `params`; NaN where separation leaves no finite estimate."""
        return self._labeled(tables.exp(np.where(self._unbounded, np.nan, self._params)))

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Wald intervals for `params`: `lower` and `upper`, by group and column if need be."""
        limits = self._wald.conf_int(check_number("alpha", alpha, high=1))
        return pd.DataFrame(limits, self._stacked, ["lower", "upper"])

    def cov_params(self) -> pd.DataFrame:
        """The covariance matrix of `params`, in the order of `conf_int`."""
        root = self._covariance_root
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
        return 2 * (self._n_coefficients - self.llf)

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
        gain, n = self._null_loss - self.model.loss, self.nobs
        cox_snell = -np.expm1(-2 * gain / n)
        values = {
            "cox_snell": cox_snell,
            "nagelkerke": cox_snell / -np.expm1(-2 * self._null_loss / n),
            "mcfadden": gain / self._null_loss,
        }
        return pd.Series(values, name="pseudo_rsquared")

    def overall_test(self) -> pd.Series[float]:
        """The likelihood-ratio test of all predictors together: `chi2`, `df` and `pvalue`."""
        self._refuse_penalty()
        tests = self._ratio_tests({"Model": (self._null_loss - self.model.loss, len(self.columns))})
        return tests.iloc[0]

    def lr_tests(self) -> pd.DataFrame:
        """A likelihood-ratio test of each term: `chi2`, `df` and `pvalue`.

        A term is tested after all others but the interactions that contain it (type II).
        """
        self._refuse_penalty()
        return self._term_tests.copy()

    @cached_property
    def _term_tests(self) -> pd.DataFrame:
        sample, terms = self.sample, np.array([column.term for column in self.columns])
        variables: dict[str, set[int]] = {}
        for column in self.columns:
            variables.setdefault(column.term, set()).update(column.variables)

        @cache
        def loss_without(dropped: frozenset[str]) -> float:
            if not dropped:
                return self.model.loss
            kept = np.flatnonzero(~np.isin(terms, list(dropped)))
            return least_loss(sample, kept) if len(kept) else self._null_loss

        gains = {}
        for term, own in progress(variables.items(), "Testing terms"):
            above = frozenset(other for other, theirs in variables.items() if own < theirs)
            gain = loss_without(above | {term}) - loss_without(above)
            gains[term] = gain, int((terms == term).sum())
        return self._ratio_tests(gains)

    def _ratio_tests(self, gains: dict[str, tuple[float, int]]) -> pd.DataFrame:
        """From each gain in log-likelihood, and the number of columns that brought it."""
        gain, width = map(np.array, zip(*gains.values(), strict=True))
        chi2, df = np.where(gain > 1e-9, 2 * gain, 0), width * len(self._others)
        pvalue = chi2_tail(chi2, df)
        return pd.DataFrame({"chi2": chi2, "df": df, "pvalue": pvalue}, list(gains))

    def _refuse_penalty(self) -> None:
        if why := self.objection("likelihood"):
            raise FormdaError(f"{why.reason} Fit without it.")

    @property
    def _null_loss(self) -> float:
        return null_loss(self.counts.to_numpy(dtype=float))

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
        frame = pd.DataFrame(values.T, self._names, self._others, copy=True)
        return frame.iloc[:, 0] if len(values) == 1 else frame

    def _against_reference(self, values: Array) -> Array:
        with np.errstate(invalid="ignore"):  # two priors of 0 have no odds
            gaps: Array = values - values[self.model.reference]
        return np.delete(gaps, self.model.reference, axis=0)

    @property
    def _prior_shifts(self) -> Array:
        with np.errstate(divide="ignore"):  # a prior may be 0
            return np.log(self.decision_rule.class_weights(self.fitted_model.counts))

    @cached_property
    def _params(self) -> Array:
        coef = self.model.coef @ self.model.coordinates.to_units().T
        coef[:, 0] += self._prior_shifts
        return self._against_reference(coef)

    @property
    def _unbounded(self) -> Array:
        unbounded, reference = self.model.unbounded, self.model.reference
        if unbounded is None:
            return np.zeros(self._params.shape, dtype=bool)
        return np.asarray(np.delete(unbounded[reference], reference, axis=0))

    @cached_property
    def _covariance_root(self) -> Array:
        """R with R R′ the covariance of the coefficients, one group after another."""
        if self.model.information is None:
            return np.full((self._params.size, 1), np.nan)
        values, vectors = np.linalg.eigh(self.model.information)
        root = vectors / np.sqrt(np.maximum(values, 1e-16 * values[-1]))
        root = self.model.coordinates.to_units() @ root.reshape(len(self._others), -1, len(root))
        root = self._against_reference(np.concatenate([np.zeros_like(root[:1]), root]))
        return root.reshape(self._params.size, -1)

    @property
    def _bse(self) -> Array:
        return np.asarray(np.linalg.norm(self._covariance_root, axis=1).reshape(self._params.shape))

    @cached_property
    def _wald(self) -> Any:
        from statsmodels.stats.contrast import ContrastResults

        effect, sd = self._params.ravel(), self._bse.ravel()
        return ContrastResults(effect=effect, sd=sd, statistic=effect / sd, distribution="norm")

    def _header(self) -> dict[str, str]:
        header = super()._header() | {
            "Reference group": show(str(self.reference)),
            "Log-likelihood": show(self.llf, "statistic"),
        }
        if self.penalty is None:
            return header | {"AIC": show(self.aic, "statistic")}
        chosen = "" if self.model.tuning is None else " (cross-validated)"
        return header | {"Ridge penalty": f"{self.penalty:.3g}{chosen}"}

    def _tables(self, full: bool) -> list[Table]:
        test = self.overall_test().to_dict() if self.penalty is None else {}
        shown = [tables.model_fit(self.llf, test, self.pseudo_rsquared)]
        if self.model.tallies is not None:
            shown[0] = shown[0].noting(tables.deviance_note(self.deviance, self.df_resid))
        if self.penalty is None and not self._why_no_term_tests:
            shown.append(tables.term_tests(self.lr_tests(), self.separated))
        if full and self.model.tuning is not None:
            shown.append(tables.tuning(self.model.tuning))
        b, se, odds = self._params, self._bse, pd.DataFrame(self.odds_ratios).to_numpy().T
        lower, upper = tables.exp(self.conf_int().to_numpy()).T.reshape(2, *b.shape)
        columns = {"B": b, "SE": se, "z": b / se, "pvalue": self._wald.pvalue.reshape(b.shape)}
        columns |= {"Odds ratio": odds, "95% lower": lower, "95% upper": upper}
        for j, group in enumerate(self._others):
            data = pd.DataFrame({name: values[j] for name, values in columns.items()}, self._names)
            title = "Coefficients" if len(b) == 1 else f"Coefficients: {group}"
            shown.append(tables.coefficients(title, data, group, self.reference))
        return shown

    @property
    def _why_no_term_tests(self) -> str:
        if not self.has_rows:
            return "The tests of single terms need the rows of the data."
        n_terms = len({column.term for column in self.columns})
        if (
            n_terms * (len(self.sample) + self._params.size) * self._params.size**2
            > MAX_SUMMARY_WORK
        ):
            return (
                f"The tests of single terms take {n_terms:,} large refits; call lr_tests() for "
                "them."
            )
        return ""

    def _conventions(self) -> list[str]:
        sentences = []
        if why := self.objection("likelihood"):
            sentences.append(why.reason)
        elif self._why_no_term_tests:
            sentences.append(self._why_no_term_tests)
        if self.penalty is None and self.objection("pvalue"):
            sentences.append(
                "Standard errors and likelihood-ratio tests treat a subject's rows as independent, "
                "so they may overstate the evidence."
            )
        if self._prior_shifts.any():
            sentences.append(
                "The intercepts are shifted to the priors by ln(prior/share), taken as a known "
                "constant. The likelihood and its tests are those of the sample's own shares."
            )
        return [*sentences, *super()._conventions()]

    def _plots(self) -> dict[str, Drawing]:
        own: dict[str, Drawing] = {"odds": self._draw_odds, "margins": self._draw_margins}
        if self._unbounded[:, 1:].all() and self.has_rows:
            own = dict(reversed(own.items()))
        return own | super()._plots()

    def _draw_odds(self, ax: Axes) -> None:
        limits = self.conf_int().to_numpy().T.reshape(2, *self._params.shape)
        slopes = np.array([np.where(self._unbounded, np.nan, self._params), *limits])[..., 1:]
        center, sd = self.model.coordinates.center, self.model.coordinates.sd
        steps = plots.round_steps(self.columns, center, sd)
        plots.odds(ax, slopes, sd, steps, self.predictors, self._others, self.reference)

    def _draw_margins(self, ax: Axes) -> None:
        sample = self.sample
        shifts = np.maximum(self._prior_shifts, -700)[:, None]
        plots.margins(ax, self.model.scores(sample.x) + shifts, sample.y, self.groups)
