"""The layout of a discriminant analysis's tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import Unavailable
from formda.numerics.arrays import Array
from formda.report.formats import Format
from formda.report.table import Table

# Of more predictors than this, the summary lists the most telling and no matrices.
MAX_ROWS = 250
ROWS_OF_MANY = 25
SHARE = "% of variance"


def most_telling(strength: Array, measure: str) -> tuple[Array, list[str]]:
    """The positions of the predictors that a summary lists, and a note if those are not all."""
    if len(strength) <= MAX_ROWS:
        return np.arange(len(strength)), []
    note = f"The {ROWS_OF_MANY} of {len(strength):,} predictors with the largest {measure}."
    return np.sort(np.argsort(-strength)[:ROWS_OF_MANY]), [note]


def with_total(by_group: pd.DataFrame, total: pd.Series[float]) -> pd.DataFrame:
    """A column for each group, then one for all cases, under a name that no group has."""
    name = "Total"
    while name in by_group.index.tolist():
        name += " (all)"
    return by_group.set_axis(by_group.index.astype(object)).T.assign(**{name: total})


def means(by_group: pd.DataFrame, tests: pd.DataFrame) -> Table:
    """Each predictor's means, with its test."""
    data = pd.concat({"Mean": by_group, "Test of equal means": _given(tests)}, axis=1)
    formats: dict[Any, Format] = {("Mean", group): "number" for group in by_group.columns}
    headings = {("Mean", group): str(group) for group in by_group.columns}
    return Table("Group means", data, formats, headings=headings)


def box_m(test: pd.Series[float] | Unavailable, log_dets: pd.Series[float]) -> list[Table]:
    """Box's M and the log determinants behind it."""
    if isinstance(test, Unavailable):
        result = pd.DataFrame({"Result": ["not computable"]}, ["Equal covariances"])
        return [Table("Box's M", result, {}, [test.reason])]
    note = "The p-value is for normal data; assumptions() and describe() allow for other shapes."
    notes = [] if np.isnan(test["pvalue"]) else [note]
    return [
        Table("Box's M", _given(test.to_frame("Equal covariances").T), {"M": "statistic"}, notes),
        Table("Log determinants", log_dets.to_frame("Log determinant"), "fixed"),
    ]


def eigenvalues(
    values: pd.Series[float], share: Array, correlations: Mapping[str, pd.Series[float]]
) -> Table:
    """The eigenvalues with their shares, and the canonical correlations."""
    columns = {"share": share, "cumulative": share.cumsum()}
    data = pd.DataFrame({"eigenvalue": values, **columns, **correlations})
    formats: dict[str, Format] = {n: "percent" if n in columns else "fixed" for n in data.columns}
    headings = {"eigenvalue": "Eigenvalue", "share": SHARE, "cumulative": "Cumulative %"}
    headings |= {"canonical_correlation": "Canonical r", "validated_correlation": "Validated r"}
    return Table("Eigenvalues", data, formats, headings=headings)


def sequential(title: str, tests: pd.DataFrame, *notes: str) -> Table:
    """Each function tested together with those after it."""
    last = tests.index[-1]
    names = [name if name == last else f"{name} to {last}" for name in tests.index]
    return Table(title, _given(tests).set_axis(names), {}, notes)


def rotation(matrix: pd.DataFrame, shares: pd.Series[float]) -> Table:
    """The rotation, and what it leaves to each function."""
    data = pd.concat([matrix.add_prefix("Unrotated ", axis=0), shares.to_frame(SHARE).T])
    note = "Varimax of the standardized coefficients, with Kaiser's normalization."
    return Table("Rotation", data, "fixed", [note], row_formats={SHARE: "percent"})


def manova(tests: pd.DataFrame, as_in_spss: pd.DataFrame, n_functions: int) -> Table:
    """The multivariate tests, with both forms of Hotelling and Lawley's where they differ."""
    notes, trace = [], "Hotelling-Lawley"
    if n_functions > 1:
        tests = tests.assign(pvalue=tests["pvalue"].drop("Roy"))
        notes.append("Roy's F is an upper bound, so it gets no p-value.")
    if not np.isclose(tests["df2"][trace], as_in_spss["df2"][trace], 1e-9, equal_nan=True):
        other = as_in_spss.loc[[trace]].set_axis([f"{trace}, Pillai-Samson"]).assign(pvalue=np.nan)
        tests = pd.concat([tests.iloc[:3], other, tests.iloc[3:]])
        notes.append(
            "The trace has McKeon's F, then Pillai and Samson's, which gets no p-value because it "
            "rejects too often in small samples."
        )
    return Table("MANOVA", _given(tests), {"value": "fixed"}, notes, {"value": "Value"})


def pairwise(pairs: pd.DataFrame) -> Iterator[Table]:
    """The test of each two groups, and their isolation if regions can be had."""
    pairs = _given(pairs).rename_axis(["Group", "Against"])
    names = {"F_isolation": "F", "F_critical": "Critical F", "isolated": "Isolated"}
    tests = pairs.drop(columns=list(names), errors="ignore")
    yield Table("Pairwise tests", tests, {"T2": "statistic"}, headings={"D2": "D²", "T2": "T²"})
    if "isolated" in pairs:
        note = "Isolated groups have 95% membership regions that do not meet."
        yield Table("Isolation", pairs[list(names)], "statistic", [note], names)


def score_anova(anova: pd.DataFrame) -> Table:
    """The analysis of variance of each function's scores."""
    note = "The functions are chosen to make F large; Wilks' tests are the ones to report."
    headings = {"ss_between": "SS between", "ss_within": "SS within"}
    return Table("ANOVA of scores", anova.drop(columns="pvalue"), {}, [note], headings)


def terms(tests: pd.DataFrame, objection: Unavailable | None) -> Table:
    """Each term's F to remove."""
    notes = ["F tests each term given all the others; Wilks' lambda is what its removal leaves."]
    if objection:
        notes.append(objection.reason)
    elif tests["pvalue_welch"].notna().any():
        notes.append("Welch's p does not assume equal covariances. Claim what both show.")
    else:
        notes.append("The p-values assume equal covariances.")
    headings = {"partial_eta_squared": "Partial eta squared", "tolerance": "Tolerance"}
    formats: dict[str, Format] = dict.fromkeys(headings, "fixed")
    return Table("Tests of terms", _given(tests).rename_axis(None), formats, notes, headings)


def potency(indices: pd.Series[float]) -> Table:
    """The potency indices, the largest first."""
    note = "Squared structure correlations, weighted by the functions' shares of the variance."
    data = indices.sort_values(ascending=False, kind="stable").to_frame("Potency")
    return Table("Potency indices", data, "fixed", [note])


def _given(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that are withheld."""
    return table.dropna(axis=1, how="all")
