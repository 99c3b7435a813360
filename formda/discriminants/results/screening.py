"""The shape of each numeric predictor in each group, and its extreme values."""

import numpy as np
import pandas as pd

from formda.discriminants.results import tables
from formda.discriminants.results.hypothesis_tests import Fit
from formda.numerics.arrays import Array
from formda.numerics.moments import observed_moments
from formda.report.formats import Format
from formda.report.table import Table

# One normal value in a thousand lies further from the mean.
FAR = 3.29
FORMATS: dict[str, Format] = {
    "n": "count",
    "Skewness": "statistic",
    "Kurtosis": "statistic",
    "Lowest z": "statistic",
    "Highest z": "statistic",
    "Outliers": "count",
}


def screening(fit: Fit) -> list[Table]:
    """From the values that were observed, in all cases: none is imputed or set aside."""
    numeric = np.flatnonzero([not column.from_factor for column in fit.columns])
    if not len(numeric):
        return []
    sample, encoder = fit.sample, fit.encoder.with_missing("drop").select(numeric)
    shapes, w, copies = [], sample.frequencies, sample.frame.copies
    for j in range(len(fit.groups)):
        rows = np.flatnonzero(sample.y == j)
        shapes.append(_shape(encoder.read(sample.design.take(rows)), w[rows], copies[rows]))
    values = np.transpose(shapes, (2, 0, 1))
    shown, notes = tables.most_telling(np.nan_to_num(abs(values[..., 1])).max(axis=1), "skewness")
    names = [fit.predictors[numeric[shown]], fit.groups.astype(object)]
    index = pd.MultiIndex.from_product(names, names=["Predictor", "Group"])
    data = pd.DataFrame(values[shown].reshape(len(index), -1), index, list(FORMATS))
    note = (
        "Skewness and excess kurtosis are G1 and G2, which are near 0 for normal data. Outliers "
        f"lie over {FAR} standard deviations from their group's mean, as one normal value in a "
        "thousand does; no value can among 12 or fewer."
    )
    return [Table("Screening", data, FORMATS, [note, *notes])]


def _shape(x: Array, w: Array, copies: Array) -> Array:
    """The table's columns for one group, from its (predictors, cases) values."""
    present, (mean, variance) = ~np.isnan(x), observed_moments(x, w)
    n, total = present @ copies.astype(float), present @ w
    with np.errstate(divide="ignore", invalid="ignore"):
        z = (x - mean[:, None]) / np.sqrt(np.where(variance > 0, variance, np.nan))[:, None]
        squares = (known := np.where(present, z, 0)) ** 2  # other powers are far slower
        third, fourth = squares * known @ w / total, squares**2 @ w / total
        skewness = np.where(n > 2, third * np.sqrt(n * (n - 1)) / (n - 2), np.nan)
        kurtosis = np.where(
            n > 3, ((n + 1) * (fourth - 3) + 6) * (n - 1) / (n - 2) / (n - 3), np.nan
        )
        z *= np.sqrt((n - 1) / n)[:, None]
    extremes = np.fmin.reduce(z, axis=1), np.fmax.reduce(z, axis=1)
    return np.array([n, skewness, kurtosis, *extremes, (abs(z) > FAR) @ copies])
