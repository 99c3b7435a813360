"""The tables of a discriminant analysis, in reading order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from formda.discriminants.results.statistics import Statistics
from formda.report.numbers import Format
from formda.report.table import Table

# Of more predictors than this, the summary lists the most telling and no matrices.
MAX_ROWS = 250
ROWS_OF_MANY = 25


def main_tables(fit: Statistics, tests: list[Table]) -> Iterator[Table]:
    """What a paper reports. `tests` are those of the functions."""
    univariate = fit.univariate_tests()
    shown, many = np.arange(len(univariate)), list[str]()
    if len(shown) > MAX_ROWS:
        many = [f"The {ROWS_OF_MANY} of {len(shown):,} predictors with the largest F."]
        shown = np.sort(np.argsort(-univariate["F"].to_numpy())[:ROWS_OF_MANY])
    yield _means(fit.means.T.iloc[shown], univariate.iloc[shown]).noting(*many)
    yield from box_tables(fit)
    yield _eigenvalues(fit)
    yield from tests
    yield Table("Coefficients", fit.params.iloc[[0, *(shown + 1)]], "number", many)
    yield Table("Standardized coefficients", fit.standardized_params.iloc[shown], "fixed", many)
    note = "Pooled within-group correlations between predictors and functions."
    yield Table("Structure matrix", fit.structure.iloc[shown], "fixed", [note, *many])
    yield Table("Centroids", fit.centroids.rename_axis(None), "fixed")
    if fit.model.settings.rule.endswith("cutoff"):
        yield _cutoffs(fit)


def further_tables(fit: Statistics) -> Iterator[Table]:
    """All the others."""
    spreads, few = fit.model.knows_spreads, len(fit.columns) <= MAX_ROWS
    if few and spreads:
        yield Table("Group standard deviations", fit.sds.T, "number")
    if few:
        yield Table("Pooled covariances", fit.pooled_cov, "number")
        yield Table("Pooled correlations", fit.pooled_corr, "fixed")
        yield Table("Total covariances", fit.total_cov, "number")
        for group, matrix in fit.group_covs.items() if spreads else ():
            yield Table(f"Covariances in {group}", matrix, "number")
    if not fit.shrinkage:
        roy = ["Roy's F is an upper bound."]
        yield Table("MANOVA", _given(fit.manova()), {"value": "fixed"}, roy, {"value": "Value"})
        note = "Isolated groups have 95% membership regions that do not meet."
        headings = {"D2": "D²", "T2": "T²", "isolated": "Isolated"}
        pairs = _given(fit.pairwise()).rename_axis(["Group", "Against"])
        yield Table("Pairwise tests", pairs, {"T2": "statistic"}, [note], headings)
        note = "The functions are chosen to make F large; Wilks' tests are the ones to report."
        anova = fit.score_anova().drop(columns="pvalue")
        yield Table(
            "ANOVA of scores",
            anova,
            {},
            [note],
            {"ss_between": "SS between", "ss_within": "SS within"},
        )
    if few:
        yield Table("Total structure", fit.total_structure, "fixed")
        yield Table("Between structure", fit.between_structure, "fixed")
        note = "From the pooled covariance; the intercepts include the log priors."
        yield Table("Classification functions", fit.classification_functions, "number", [note])
    if not fit.model.settings.rule.endswith("cutoff"):
        yield _cutoffs(fit)
    note = "If the fitted normal populations were the true ones."
    yield Table(
        "Theoretical error", fit.theoretical_error().to_frame("Error rate"), "percent", [note]
    )


def wilks_table(fit: Statistics) -> Table:
    """Each function tested together with those after it."""
    data, last = _given(fit.wilks_test()), fit.functions[-1]
    data.index = pd.Index([name if name == last else f"{name} to {last}" for name in data.index])
    return Table("Wilks' tests", data)


def box_tables(fit: Statistics) -> list[Table]:
    """Box's M and the log determinants behind it."""
    test, log_dets = fit.box_m(), fit.log_determinants
    logs = Table("Log determinants", log_dets.to_frame("Log determinant"), "fixed")
    if np.isnan(test["M"]):
        reason = pd.DataFrame({"Result": ["not computable"]}, ["Equal covariances"])
        return [Table("Box's M", reason, {}, [str(test.name)])]
    data = _given(test.to_frame("Equal covariances").T)
    return [Table("Box's M", data, {"M": "statistic"}), logs]


def _means(means: pd.DataFrame, tests: pd.DataFrame) -> Table:
    data = pd.concat({"Mean": means, "Test of equal means": _given(tests)}, axis=1)
    formats: dict[Any, Format] = {("Mean", group): "number" for group in means.columns}
    headings = {("Mean", group): str(group) for group in means.columns}
    return Table("Group means", data, formats, headings=headings)


def _eigenvalues(fit: Statistics) -> Table:
    values = fit.eigenvalues
    share = values / values.sum() if values.sum() > 1e-20 else values * np.nan
    columns = {"share": share, "cumulative": share.cumsum()}
    data = pd.DataFrame(
        {"eigenvalue": values, **columns, "canonical_correlation": fit.canonical_correlations}
    )
    formats: dict[str, Format] = {
        name: "percent" if name in columns else "fixed" for name in data.columns
    }
    headings = dict(
        zip(data, ["Eigenvalue", "% of variance", "Cumulative %", "Canonical r"], strict=True)
    )
    notes = ["From the shrunk covariance."] if fit.shrinkage else []
    return Table("Eigenvalues", data, formats, notes, headings)


def _cutoffs(fit: Statistics) -> Table:
    headings = {"midpoint": "Midpoint", "size": "By size", "sd": "By SD", "bayes": "Bayes"}
    data = _given(fit.cutoffs()).rename_axis(["Below", "Above"])
    linear = (
        ["For linear rules; separate covariances use none of them."]
        if fit.model.settings.separate and not fit.model.settings.rule.endswith("cutoff")
        else []
    )
    return Table("Cut-offs on LD1", data, "fixed", linear, headings)


def _given(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that are withheld."""
    return table.dropna(axis=1, how="all")
