"""The tables of a logistic regression's summary."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from formda.plugin import Array, Format, Table, Tuning, chi2_tail, p_equals, show

PSEUDO_RSQUARED = {
    "cox_snell": "Cox–Snell R²",
    "nagelkerke": "Nagelkerke R²",
    "mcfadden": "McFadden R²",
}


def exp(log_odds: Array) -> Array:
    """The exponential, quietly infinite for a predictor in tiny units."""
    with np.errstate(over="ignore"):
        return np.asarray(np.exp(log_odds))


def model_fit(llf: float, test: Mapping[Any, float], pseudo_rsquared: pd.Series[float]) -> Table:
    """The overall test, if there is one, and the pseudo R²."""
    row = {"−2 log L": -2 * llf, **test, **pseudo_rsquared.to_dict()}
    formats: dict[str, Format] = dict.fromkeys(PSEUDO_RSQUARED, "fixed")
    formats["−2 log L"] = "statistic"
    notes = ["The chi-square compares the model with one of intercepts alone."] if test else []
    return Table("Model fit", pd.DataFrame(row, ["Model"]), formats, notes, PSEUDO_RSQUARED)


def deviance_note(deviance: float, df: float) -> str:
    """The test of fit of grouped rows."""
    text = f"The residual deviance is {show(deviance, 'statistic')}"
    if not df > 0:
        return f"{text}."
    return (
        f"{text} on {show(df, 'count')} df ({p_equals(float(chi2_tail(deviance, df)))}). "
        "If each row has many trials, a small p shows lack of fit or overdispersion."
    )


def term_tests(tests: pd.DataFrame, separated: bool) -> Table:
    """The likelihood-ratio test of each term."""
    notes = ["Each term is tested after all others, except the interactions that contain it."]
    if separated:
        notes.append(
            "Under separation these p-values are rough, and a term adds nothing where the others "
            "separate the groups without it."
        )
    return Table("Likelihood-ratio tests", tests, notes=notes)


def coefficients(title: str, data: pd.DataFrame, group: object, reference: object) -> Table:
    """One group against the reference, without the columns that are withheld."""
    notes = [f"B is the change in the log odds of {group} against {reference} for one unit."]
    if (unbounded := data["Odds ratio"].isna()).any():
        data["Finite"] = ~unbounded
        notes.append(
            "Where there is no finite estimate, B is the value that predictions use; its size "
            "means nothing."
        )
    data.loc[data.index[0], ["Odds ratio", "95% lower", "95% upper"]] = np.nan
    return Table(title, data.dropna(axis=1, how="all"), {"z": "statistic"}, notes)


def tuning(tried: Tuning[float]) -> Table:
    """The penalties that were tried."""
    index = pd.Index([f"{penalty:.3g}" for penalty in tried.candidates], name="Penalty")
    chosen = np.arange(len(index)) == tried.chosen
    data = pd.DataFrame({"Log loss": tried.losses, "Chosen": chosen}, index)
    return Table("Choice of penalty", data, notes=["Cross-validated within the training cases."])
