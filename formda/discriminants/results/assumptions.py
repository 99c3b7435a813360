"""Check what discriminant analysis assumes, and whether it matters for the hit rate."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from formda.discriminants.inference.normality import mardia
from formda.discriminants.results import distances, tables
from formda.discriminants.results.hypothesis_tests import Fit, box_test, log_determinants
from formda.discriminants.results.paragraphs import box_sentence
from formda.discriminants.results.screening import screening
from formda.discriminants.solver.covariances import is_regular, mixture
from formda.errors import Unavailable, attempt, quote_all
from formda.model.training import train
from formda.numerics.whitening import Whitener
from formda.plots import Axes, Figure
from formda.report.formats import Format, show
from formda.report.summary import Summary
from formda.report.table import Table
from formda.results.base import labeled, pictures
from formda.validation.assessing import validate
from formda.validation.assessment import Assessment

OUTLIER_LEVEL = 0.001
MAX_RATIO = 10
MAX_OUTLIERS_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Assumptions(Summary):
    """A summary of the checks, whose notes say what they found.

    Examples
    --------
    >>> import formda
    >>> checks = formda.discriminant("species ~ .", formda.datasets.load("iris")).assumptions()
    >>> checks["Covariances compared"]["Hit rate"].round(3).tolist()
    [0.98, 0.973]
    """

    fit: Fit = field(kw_only=True)

    def summary(self) -> Summary:
        """The checks as a summary, which they already are."""
        return self

    def plot(self, ax: Axes | None = None) -> Figure:
        """The chi-square Q–Q plot of each case's distance to its own group."""
        return self.fit.plot("qq", ax)


def check_assumptions(fit: Fit) -> Assumptions:
    """Run every check that the fit's data allow."""
    p, smallest = len(fit.model.with_functions().used), fit.counts.min()
    header = {
        "Formula": fit.formula,
        "Cases per predictor": f"{fit.nobs / p:,.1f}",
        "Smallest group": show(smallest, "count"),
    }
    notes = []
    if smallest <= p:
        notes.append("The smallest group has no more cases than there are predictors.")
    if fit.nobs < 5 * p:
        notes.append("With under five cases a predictor, expect the coefficients to be unstable.")
    box = box_test(fit)
    found = [*tables.box_m(box, log_determinants(fit)), _spreads(fit, notes)]
    if not (isinstance(box, Unavailable) or fit.objection("moments")):
        notes.append(box_sentence(fit, box))
    if isinstance(fit.model_frame, Unavailable):
        notes.append(f"The other checks are left out. {fit.model_frame.reason}")
    else:
        found += [*screening(fit), *_normality(fit, notes), *_outliers(fit, notes)]
        found.append(_covariances_compared(fit))
    qq = partial(pictures, fit, {"qq": "Chi-square Q–Q plot of the distances to the own group."})
    return Assumptions(
        "Assumptions of Discriminant Analysis",
        header,
        labeled(fit.fitted_model, found),
        notes,
        str,
        qq,
        fit=fit,
    )


def _spreads(fit: Fit, notes: list[str]) -> Table:
    data = pd.DataFrame(index=fit.predictors)
    if fit.model.knows_spreads:
        sds = pd.DataFrame(fit.model.group_sds, columns=fit.predictors)
        data["Variance ratio"] = ratio = (sds.max() / sds.min()) ** 2
        if (ratio > MAX_RATIO).any():
            names = quote_all(map(fit.label, ratio.index[ratio > MAX_RATIO]))
            notes.append(f"The variance of {names} differs more than tenfold between groups.")
    if not fit.objection("manova"):
        data["Tolerance"] = tolerance = fit.model.pooled.tolerances
        if (tolerance < 0.01).any():
            names = quote_all(map(fit.label, data.index[tolerance < 0.01]))
            notes.append(
                f"Other predictors nearly determine {names}, so their coefficients are unstable."
            )
    note = (
        "The ratio is the largest group variance over the smallest. Tolerance is the share of a "
        "predictor's variance within groups that the others do not explain."
    )
    return Table(
        "Variances and tolerances",
        data,
        {"Variance ratio": "statistic", "Tolerance": "fixed"},
        [note],
    )


def _normality(fit: Fit, notes: list[str]) -> list[Table]:
    if fit.fitted_model.case_counts.n_incomplete or fit.model.settings.robust:
        notes.append("Normality is not tested, since the rows are incomplete or trimmed.")
        return []
    numeric = np.flatnonzero([not column.from_factor for column in fit.columns])
    moments, sample, rows = fit.model.moments.select(numeric), fit.sample, {}
    for j, group in enumerate(fit.groups):
        if len(numeric) and is_regular(moments, j):
            members, n = np.flatnonzero(sample.y == j), moments.counts[j]
            x = fit.encoder.select(numeric).read(sample.design.take(members))
            whitener = Whitener(*moments.spectrum(mixture(moments, j) * (n - 1) / n))
            weights = sample.frequencies[members]
            rows[group] = mardia(whitener.whiten(x - moments.means[j, :, None]), weights)
    if untested := [group for group in fit.groups if group not in rows]:
        notes.append(
            f"Normality is not tested in {quote_all(untested)}, for want of cases or of numeric "
            "predictors that vary."
        )
    if not rows:
        return []
    data, pvalues = pd.DataFrame(rows).T, ["skewness_pvalue", "kurtosis_pvalue"]
    if fit.objection("pvalue"):
        data = data.drop(columns=pvalues)
    elif (rejected := data[pvalues].min(axis=1) < 0.05 / (2 * len(data))).any():
        notes.append(
            f"Mardia's tests reject normality in {quote_all(data.index[rejected])} "
            "(Bonferroni, 5%)."
        )
    formats: dict[str, Format] = {"z": "statistic", **dict.fromkeys(pvalues, "p")}
    headings = {"skewness": "Skewness", "kurtosis": "Kurtosis", **dict.fromkeys(pvalues, "p")}
    return [Table("Mardia's tests", data, formats, ["On the numeric predictors only."], headings)]


def _outliers(fit: Fit, notes: list[str]) -> list[Table]:
    if fit.objection("region"):
        return []
    squared, typicality = distances.to_own_group(fit.fitted_model, fit.sample.frame)
    rows = np.flatnonzero(typicality < OUTLIER_LEVEL)
    notes.append(
        f"Cases with a typicality under {OUTLIER_LEVEL} in their own group: {len(rows):,}; "
        f"chance would give {OUTLIER_LEVEL * len(squared):,.1f}."
    )
    rows = rows[np.argsort(-squared[rows])][:MAX_OUTLIERS_SHOWN]
    columns = {
        "Group": fit.groups[fit.sample.y[rows]].map(str),
        "D²": squared[rows],
        "Typicality": typicality[rows],
    }
    data = pd.DataFrame(
        columns, pd.Index(fit.sample.case_names[rows].tolist(), name="Case", tupleize_cols=False)
    )
    note = f"By leave-one-out distance; at most the {MAX_OUTLIERS_SHOWN} furthest."
    return (
        [Table("Outliers", data, {"D²": "statistic", "Typicality": "p"}, [note])]
        if len(rows)
        else []
    )


def _covariances_compared(fit: Fit) -> Table:
    rates, label, reasons = {}, [], []
    for covariance in ("pooled", "separate"):
        found = attempt(partial(_validated_with, fit, covariance))
        if isinstance(found, Unavailable):
            rates[covariance.capitalize()] = np.nan
            reasons.append(found.reason)
        else:
            rates[covariance.capitalize()], label = found.accuracy, [f"{found.label} validation."]
    return Table(
        "Covariances compared", pd.DataFrame({"Hit rate": rates}), "percent", label + reasons
    )


def _validated_with(fit: Fit, covariance: str) -> Assessment:
    spec = fit.fitted_model.spec
    if "pooling" in spec.options:
        spec = spec.changing(pooling=float(covariance == "pooled"))
    else:
        spec = spec.changing(covariance=covariance)
    return validate(train(spec, fit.sample), fit.sample)
