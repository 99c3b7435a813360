"""The layout of a discriminant analysis's tables."""

from __future__ import annotations

from collections.abc import Mapping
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


def most_telling(strength: Array, measure: str) -> tuple[Array, list[str]]:
    """The positions of the predictors that a summary lists, and a note if those are not all."""
    if len(strength) <= MAX_ROWS:
        return np.arange(len(strength)), []
    note = f"The {ROWS_OF_MANY} of {len(strength):,} predictors with the largest {measure}."
    return np.sort(np.argsort(-strength)[:ROWS_OF_MANY]), [note]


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


def eigenvalues(values: pd.Series[float], correlations: Mapping[str, pd.Series[float]]) -> Table:
    """The eigenvalues with their shares, and the canonical correlations."""
    share = values / values.sum() if values.sum() > 1e-20 else values * np.nan
    columns = {"share": share, "cumulative": share.cumsum()}
    data = pd.DataFrame({"eigenvalue": values, **columns, **correlations})
    formats: dict[str, Format] = {n: "percent" if n in columns else "fixed" for n in data.columns}
    headings = {"eigenvalue": "Eigenvalue", "share": "% of variance", "cumulative": "Cumulative %"}
    headings |= {"canonical_correlation": "Canonical r", "validated_correlation": "Validated r"}
    return Table("Eigenvalues", data, formats, headings=headings)


def sequential(title: str, tests: pd.DataFrame, *notes: str) -> Table:
    """Each function tested together with those after it."""
    last = tests.index[-1]
    names = [name if name == last else f"{name} to {last}" for name in tests.index]
    return Table(title, _given(tests).set_axis(names), {}, notes)


def multivariate(manova: pd.DataFrame, pairs: pd.DataFrame, anova: pd.DataFrame) -> list[Table]:
    """The further tests of equal means."""
    isolated = "Isolated groups have 95% membership regions that do not meet."
    chosen = "The functions are chosen to make F large; Wilks' tests are the ones to report."
    headings = {"value": "Value", "D2": "D²", "T2": "T²", "isolated": "Isolated"}
    headings |= {"ss_between": "SS between", "ss_within": "SS within"}
    pairs = _given(pairs).rename_axis(["Group", "Against"])
    roy = []
    if len(anova) > 1:
        manova = manova.assign(pvalue=manova["pvalue"].drop("Roy"))
        roy = ["Roy's F is an upper bound, so it gets no p-value."]
    return [
        Table("MANOVA", _given(manova), {"value": "fixed"}, roy, headings),
        Table("Pairwise tests", pairs, {"T2": "statistic"}, [isolated], headings),
        Table("ANOVA of scores", anova.drop(columns="pvalue"), {}, [chosen], headings),
    ]


def _given(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that are withheld."""
    return table.dropna(axis=1, how="all")
