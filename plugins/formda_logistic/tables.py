"""The tables of a logistic regression's summary."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from formda.plugin import Array, Format, Table, distributions, show

if TYPE_CHECKING:
    from formda_logistic.results import LogisticResults

PSEUDO_RSQUARED = {
    "cox_snell": "Cox–Snell R²",
    "nagelkerke": "Nagelkerke R²",
    "mcfadden": "McFadden R²",
}


def exp(log_odds: Array) -> Array:
    """The exponential, quietly infinite for a predictor in tiny units."""
    with np.errstate(over="ignore"):
        return np.asarray(np.exp(log_odds))


def model_fit(fit: LogisticResults) -> Table:
    """The overall test and the pseudo R²."""
    test = fit.overall_test().to_dict() if fit.penalty is None else {}
    row = {"−2 log L": -2 * fit.llf, **test, **fit.pseudo_rsquared.to_dict()}
    formats: dict[str, Format] = dict.fromkeys(PSEUDO_RSQUARED, "fixed")
    formats["−2 log L"] = "statistic"
    notes = ["The chi-square compares the model with one of intercepts alone."] if test else []
    if fit.model.tallies is not None:
        notes.append(_deviance_note(fit))
    return Table("Model fit", pd.DataFrame(row, ["Model"]), formats, notes, PSEUDO_RSQUARED)


def _deviance_note(fit: LogisticResults) -> str:
    text = f"The residual deviance is {show(fit.deviance, 'statistic')}"
    if not fit.df_resid > 0:
        return f"{text}."
    pvalue = show(float(distributions.chi2_tail(fit.deviance, fit.df_resid)), "p")
    return (
        f"{text} on {show(fit.df_resid, 'count')} df (p {'= ' * (pvalue[0] not in '<>')}{pvalue}). "
        "If each row has many trials, a small p shows lack of fit or overdispersion."
    )


def term_tests(fit: LogisticResults) -> Table:
    """The likelihood-ratio test of each term."""
    notes = ["Each term is tested after all others, except the interactions that contain it."]
    if fit.separated:
        notes.append(
            "Under separation these p-values are rough, and a term adds nothing where the others "
            "separate the groups without it."
        )
    return Table("Likelihood-ratio tests", fit.lr_tests(), notes=notes)


def coefficients(fit: LogisticResults) -> list[Table]:
    """A table for each group against the reference."""
    params, odds = pd.DataFrame(fit.params), pd.DataFrame(fit.odds_ratios)
    columns = {"B": params.to_numpy().T}
    if fit.model.information is not None:
        bse, pvalues = (pd.DataFrame(values).to_numpy().T for values in (fit.bse, fit.pvalues))
        lower, upper = exp(fit.conf_int().to_numpy()).T.reshape(2, *bse.shape)
        columns |= {"SE": bse, "z": columns["B"] / bse, "pvalue": pvalues}
        columns |= {"Odds ratio": odds.to_numpy().T, "95% lower": lower, "95% upper": upper}
    else:
        columns["Odds ratio"] = odds.to_numpy().T
    shown = []
    for j, group in enumerate(params.columns):
        data = pd.DataFrame({name: values[j] for name, values in columns.items()}, params.index)
        notes = [
            f"B is the change in the log odds of {group} against {fit.reference} for one unit."
        ]
        if fit.separated and (unbounded := data["Odds ratio"].isna()).any():
            data["Finite"] = ~unbounded
            notes.append(
                "Where there is no finite estimate, B is the value that predictions use; its size "
                "means nothing."
            )
        ratios = data.columns.intersection(["Odds ratio", "95% lower", "95% upper"])
        data.iloc[0, data.columns.get_indexer(ratios)] = np.nan
        title = "Coefficients" if params.shape[1] == 1 else f"Coefficients: {group}"
        shown.append(Table(title, data.dropna(axis=1, how="all"), {"z": "statistic"}, notes))
    return shown


def tuning(path: Array) -> Table:
    """The penalties that were tried."""
    index = pd.Index([f"{penalty:.3g}" for penalty in path[:, 0]], name="Penalty")
    data = pd.DataFrame({"Log loss": path[:, 1], "Chosen": path[:, 1] == path[:, 1].min()}, index)
    return Table("Choice of penalty", data, notes=["Cross-validated within the training cases."])
