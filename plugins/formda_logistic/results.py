"""The results of a logistic regression."""

from __future__ import annotations

import numpy as np
import pandas as pd

from formda.plugin import (
    ALPHA,
    Axes,
    Drawing,
    Passage,
    Table,
    show,
)
from formda_logistic import deciles, familiar, plots, reporting, tables
from formda_logistic.estimates import Estimates


class LogisticResults(Estimates):
    """The results of `formda.logistic`.

    With two groups, `params` and its like are Series; with more, they are DataFrames with a column
    for each group but the reference. What a penalty or separation invalidates is NaN.

    For independent cases the members named as in statsmodels give the textbook's figures, as R's
    ``glm`` does. `model_test`, `term_tests` and `coefficient_tests` give those of the summary,
    which differ where cases are too few for the textbook's to hold. With subjects or sampling
    weights all are robust.

    Examples
    --------
    >>> import formda
    >>> fit = formda.logistic("group ~ price + lot", formda.datasets.load("homes"))
    >>> fit.reference, fit.params.shape
    ('Brookside', (3, 2))
    >>> fit.lr_tests()["df"].tolist()
    [2, 2]
    """

    hosmer_lemeshow = deciles.hosmer_lemeshow
    get_margeff, wald_test = familiar.get_margeff, familiar.wald_test
    tvalues, fittedvalues = property(familiar.tvalues), property(familiar.fittedvalues)
    llr, llr_pvalue = property(familiar.llr), property(familiar.llr_pvalue)
    bic, prsquared = property(familiar.bic), property(familiar.prsquared)
    df_model = property(familiar.df_model)

    def _own_tuning(self) -> pd.DataFrame:
        if (tried := self.model.tuning) is None:
            return super()._own_tuning()
        return pd.DataFrame({"log_loss": tried.losses}, pd.Index(tried.candidates, name="penalty"))

    def _header(self) -> dict[str, str]:
        header = super()._header() | {
            "Reference group": show(str(self.reference)),
            "Log-likelihood": show(self.llf, "statistic"),
        }
        if self.model.by_firth:
            return header | {"Penalty": "Firth's"}
        if self.penalty is not None:
            chosen = "" if self.model.tuning is None else " (cross-validated)"
            return header | {"Ridge penalty": f"{show(self.penalty, 'setting')}{chosen}"}
        if not np.isnan(self.aic):
            header["AIC"] = show(self.aic, "statistic")
        if self.model.divergence is not None:
            header["Ridge penalty"] = f"{self.model.divergence.penalty:.3g} (to predict)"
        return header

    def _tables(self, full: bool) -> list[Table]:
        shown = [tables.model_fit(self.llf, self._printed_test, self.pseudo_rsquared)]
        if (tallies := self.model.tallies) is not None:
            pearson = None if self._units else tallies.pearson
            shown[0] = shown[0].noting(tables.deviance_note(self.deviance, self.df_resid, pearson))
        if full and self.has_rows:
            shown[0] = shown[0].noting(deciles.sentence(self))
        if not self._why_no_term_tests:
            shown.append(
                tables.wald_tests(self.term_tests(), self._units)
                if self._units
                else tables.ratio_tests(self.term_tests(), self._inference.firth_terms)
            )
        if full and self.model.tuning is not None:
            shown.append(tables.tuning(self.model.tuning))
        tests, width = self.coefficient_tests(), len(self._names)
        for j, (group, infinite) in enumerate(zip(self._others, self.model.infinite, strict=True)):
            data = tests.iloc[j * width : (j + 1) * width].set_axis(self._names)
            title = "Coefficients" if len(self._others) == 1 else f"Coefficients: {group}"
            shown.append(tables.coefficients(title, data, ~infinite, group, self.reference))
        return shown

    @property
    def _why_no_term_tests(self) -> str:
        if self._why_no_errors:
            return self._why_no_errors
        if not self.has_rows:
            return "The tests of single terms need the rows of the data."
        if self._inference.is_slow:
            return "The tests of single terms take many large refits; call term_tests() for them."
        return ""

    def _conventions(self) -> list[str]:
        sentences = [why] if (why := self._why_no_term_tests) else []
        if self._is_profiled:
            sentences.append(
                f"The coefficients have {self._printed_wald.kind} tests and intervals."
            )
        if self._wald.df is not None:
            sentences.append(
                f"Standard errors are robust: a jackknife over the {self._units}. A coefficient's "
                f"df is the number of {self._units} that it rests on in effect, and under 3 it has "
                "no test. An interval's limit nearer to no effect allows for small-sample bias."
            )
        if self._prior_shifts.any():
            sentences.append(
                "The intercepts are shifted to the priors by ln(prior/share), taken as a known "
                "constant. The likelihood and its tests are those of the sample's own shares."
            )
        return [*sentences, *super()._conventions()]

    def _method_sentences(self) -> list[str]:
        return reporting.method_sentences(self.model, self.reference, self._units)

    @property
    def _groups_differ(self) -> bool:
        figures = self._printed_test.figures if self._printed_test else {}
        return bool(figures["pvalue"] < ALPHA) if figures else self._beats_chance

    def _findings(self) -> list[Passage]:
        test, odds = self._printed_test, reporting.Odds(self, self.coefficient_tests())
        return odds.passages(test, self.pseudo_rsquared["nagelkerke"], self._groups_differ)

    def _plots(self) -> dict[str, Drawing]:
        own: dict[str, Drawing] = {"odds": self._draw_odds, "margins": self._draw_margins}
        if self.model.infinite[:, 1:].all() and self.has_rows:
            own = dict(reversed(own.items()))
        return own | super()._plots()

    def _draw_odds(self, ax: Axes) -> None:
        wald, infinite = self._printed_wald, self.model.infinite
        values = [np.where(infinite.ravel(), np.nan, wald.params), *wald.limits(0.05)]
        slopes = np.reshape(values, (3, *infinite.shape))[..., 1:]
        center, sd = self.model.coordinates.center, self.model.coordinates.sd
        steps = plots.round_steps(self.columns, center, sd)
        plots.odds(
            ax,
            slopes,
            sd,
            steps,
            self.predictors.map(self.label),
            self._others.rename(self.label(str(self.groups.name))),
            self.reference,
        )
        plots.explain_intervals(ax, wald, self._why_no_errors)

    def _draw_margins(self, ax: Axes) -> None:
        sample = self.sample
        shifts = np.maximum(self._prior_shifts, -700)[:, None]
        plots.margins(ax, self.model.scores(sample.x) + shifts, sample.y, self.groups)
