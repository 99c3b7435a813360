"""The tables and sentences of a summary."""

from __future__ import annotations

import numpy as np
import pandas as pd

from formda.plugin import ALPHA, Array, Format, Table, p_equals
from formda_mds.maps import Map
from formda_mds.measures import NAMES

HEADINGS = {"stress": "Stress", "sstress": "S-stress", "rsq": "RSQ", "share": "Share"}
MAX_LISTED = 30
N_WORST = 10


def verdict(test: pd.Series[float], n_objects: int) -> str:
    """How the stress compares with that of random matrices."""
    which = "The stress"
    if test["objects"] < n_objects:
        which = f"For {test['objects']:.0f} of the objects, the stress ({test['stress']:.3f})"
    lower = "is lower" if test["pvalue"] < ALPHA else "is not shown to be lower"
    return (
        f"{which} {lower} than that of the same data shuffled at random (mean "
        f"{test['reference']:.3f}, {p_equals(test['pvalue'])})."
    )


def fit_table(overall: Array, verdict: str) -> Table:
    """Stress, s-stress and RSQ, with the verdict."""
    data = pd.DataFrame([overall], ["Map"], NAMES)
    return Table("Goodness of fit", data, "fixed", [verdict], HEADINGS)


def eigenvalue_table(values: pd.Series[float], n_dims: int) -> Table:
    """The leading eigenvalues and the next few, with the most negative."""
    shares, negative = values / values.abs().sum(), values[values < 0]
    data = pd.DataFrame({"Eigenvalue": values, "Share": shares, "Cumulative": shares.cumsum()})
    data = data[values > 0].head(n_dims + 3)
    note = "No eigenvalue is negative: the dissimilarities are Euclidean distances."
    if len(negative):
        data.loc[values.index[-1]] = [values.iloc[-1], -shares.iloc[-1], np.nan]
        note = (
            f"Negative eigenvalues: {len(negative):,}, with {-shares[values < 0].sum():.1%} of the "
            "total; the last row is the largest of them. No map has exactly these distances. "
            "Shares are of the sum of absolute values."
        )
    formats: dict[str, Format] = {"Share": "percent", "Cumulative": "percent"}
    return Table("Eigenvalues", data.rename_axis("Dimension"), formats, [note])


def leading_eigenvalue_table(values: Array) -> Table:
    """Only the eigenvalues of the map's own dimensions."""
    index = pd.RangeIndex(1, len(values) + 1, name="Dimension")
    note = "summary(full=True) also finds the negative eigenvalues, which takes longer."
    return Table("Eigenvalues", pd.DataFrame({"Eigenvalue": values}, index), notes=[note])


def weight_table(weights: pd.DataFrame) -> Table:
    """The subjects' weights."""
    note = (
        "A subject's map is the common one with each dimension stretched by the square root of "
        "its weight. The weights on a dimension average 1; compare them within a row."
    )
    return Table("Subject weights", weights.rename_axis("Subject"), "fixed", [note])


def subject_table(measures: pd.DataFrame) -> Table:
    """The fit of each matrix."""
    return Table("Stress by subject", measures.rename_axis("Subject"), "fixed", headings=HEADINGS)


def point_table(points: pd.DataFrame, stress: pd.DataFrame, full: bool) -> Table:
    """Every object's place and stress; of many, those that fit worst."""
    data = points.assign(stress=stress["stress"].to_numpy(), share=stress["share"].to_numpy())
    notes = ["Share is the object's part of the squared error."]
    if len(data) > MAX_LISTED and not full:
        notes.append(f"These are the {N_WORST} of {len(data):,} objects with the largest share.")
        data = data.sort_values("share", ascending=False, kind="stable").head(N_WORST)
    widest = abs(points.to_numpy()).max()
    form: Format = "statistic" if widest > 100 else "fixed" if widest > 0.1 else "number"
    formats: dict[str, Format] = {"stress": "fixed", "share": "percent"}
    return Table("Points", data, dict.fromkeys(points.columns, form) | formats, notes, HEADINGS)


def conventions(fitted: Map) -> list[str]:
    """How to read the map."""
    settings = fitted.settings
    disparities = {
        "classical": "the dissimilarities themselves",
        "ratio": "proportional to the dissimilarities",
        "interval": "linear in the dissimilarities",
        "ordinal": "in the order of the dissimilarities",
    }[settings.scaling]
    sentences = [
        "Stress is Kruskal's stress-1, and RSQ the squared correlation, between the distances in "
        f"the map and the disparities, which are {disparities}.",
        "The weights fix the directions of the axes, so do not rotate the map."
        if settings.individual
        else "Only distances have meaning: the map may be rotated or reflected.",
    ]
    if fitted.guide is not None:
        sentences.append(
            "Missing pairs were given their distance in a ratio map, and have no stress."
        )
    return sentences
