"""The tables of a logistic regression's summary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from formda.plugin import Array, Format, Table, Tuning, chi2_tail, p_equals, quote_all, show
from formda_logistic.inference import ModelTest

PSEUDO_RSQUARED = {
    "cox_snell": "Cox–Snell R²",
    "nagelkerke": "Nagelkerke R²",
    "mcfadden": "McFadden R²",
}


def exp(log_odds: Array) -> Array:
    """The exponential, quietly infinite for a predictor in tiny units."""
    with np.errstate(over="ignore"):
        return np.asarray(np.exp(log_odds))


def model_fit(llf: float, test: ModelTest | None, pseudo_rsquared: pd.Series[float]) -> Table:
    """The overall test, if there is one, and the pseudo R²."""
    figures = test.figures if test else {}
    row: dict[Any, float] = {"−2 log L": -2 * llf, **figures, **pseudo_rsquared.to_dict()}
    formats: dict[str, Format] = dict.fromkeys(PSEUDO_RSQUARED, "fixed")
    formats["−2 log L"] = "statistic"
    notes = []
    if test:
        against = f"{test.name} against the intercepts alone."
        notes.append(against if test.figures else "Too few cases or subjects vary for a test.")
    return Table("Model fit", pd.DataFrame(row, ["Model"]), formats, notes, PSEUDO_RSQUARED)


def deviance_note(deviance: float, df: float, pearson: float | None) -> str:
    """The fit of grouped rows. `pearson` is NaN if they are too thin, and None for no test."""
    text = f"The residual deviance is {show(deviance, 'statistic')}"
    if not df > 0:
        return f"{text}."
    text += f" on {show(df, 'count')} df."
    if pearson is None:
        return text
    if np.isnan(pearson):
        return f"{text} The rows have too few successes or failures for a test of fit."
    return (
        f"{text} Pearson's chi-square is {show(pearson, 'statistic')} "
        f"({p_equals(float(chi2_tail(pearson, df)))}); a small p shows lack of fit or "
        "overdispersion."
    )


_TYPE_TWO = "Each term is tested after all others, except the interactions that contain it."


def ratio_tests(tests: pd.DataFrame, by_firth: Sequence[str]) -> Table:
    """The likelihood-ratio test of each term."""
    notes = [_TYPE_TWO]
    if by_firth:
        which = "" if len(by_firth) == len(tests) else f" for {quote_all(by_firth)}"
        notes.append(f"The likelihood has Firth's penalty{which}, which suits few cases.")
    return Table("Likelihood-ratio tests", tests, notes=notes)


def wald_tests(tests: pd.DataFrame, units: str) -> Table:
    """The robust test of each term."""
    notes = [_TYPE_TWO]
    if tests["pvalue"].isna().any():
        notes.append(f"A term has no test if it is separated, or rests on too few {units}.")
    return Table("Robust Wald tests", tests.drop(columns="chi2"), {"df2": "statistic"}, notes)


def coefficients(
    title: str, tests: pd.DataFrame, finite: Array, group: object, reference: object
) -> Table:
    """One group against the reference, without the columns that are withheld."""
    notes = [f"B is the change in the log odds of {group} against {reference} for one unit."]
    data = tests.drop(columns=["lower", "upper"])
    if "Firth's B" in data and finite.any():
        notes.append(
            "With so few cases for each column B is exaggerated, so the other columns are those of "
            "Firth's estimate. An interval reaches outward as far as B's own."
        )
    odds = exp(np.array([data.get("Firth's B", data["B"]), tests["lower"], tests["upper"]]))
    odds[:, 0] = odds[:, ~finite] = np.nan
    data[["Odds ratio", "95% lower", "95% upper"]] = odds.T
    if not finite.all():
        data["Finite"] = finite
        notes.append("Where there is no finite estimate, B is that of the ridge fit.")
    formats: dict[str, Format] = dict.fromkeys(["z", "t", "df"], "statistic")
    return Table(title, data.dropna(axis=1, how="all"), formats, notes)


def tuning(tried: Tuning[float]) -> Table:
    """The penalties that were tried."""
    index = pd.Index([f"{penalty:.3g}" for penalty in tried.candidates], name="Penalty")
    chosen = np.arange(len(index)) == tried.chosen
    data = pd.DataFrame({"Log loss": tried.losses, "Chosen": chosen}, index)
    return Table("Choice of penalty", data, notes=["Cross-validated within the training cases."])
