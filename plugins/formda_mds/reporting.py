"""The paragraphs and tables of a map's report."""

from __future__ import annotations

from typing import Any

import pandas as pd

from formda.plugin import ALPHA, Format, Table, Unavailable, in_words, paragraph, say, see, series
from formda_mds.chance import N_REFERENCES
from formda_mds.maps import Map
from formda_mds.pairs import Dissimilarities

SCALINGS = {
    "classical": "The scaling was classical (Torgerson's).",
    "ratio": "The scaling was ratio: distances were to be proportional to dissimilarities.",
    "interval": "The scaling was interval: distances were to be linear in dissimilarities.",
    "ordinal": "The scaling was ordinal: only the order of the dissimilarities counted.",
}
FIT: dict[Any, str] = {"stress": "Stress-1", "sstress": "S-stress", "rsq": say("*R*²")}
N_WORST = 3
# Below this stress, the error is only rounding.
PERFECT = 1e-4


def method_sentences(fitted: Map, data: Dissimilarities | None) -> list[str]:
    """The scaling, the search, and what became of several matrices and missing pairs."""
    settings = fitted.settings
    said = [SCALINGS[settings.scaling]]
    if settings.scaling == "ordinal":
        said.append(f"Ties were handled by the {settings.ties} approach.")
    if fitted.descent is not None:
        others = f" and {in_words(settings.n_init - 1, 'random start')}" * (settings.n_init > 1)
        said.append(f"Stress was minimized iteratively from the classical solution{others}.")
    if data is not None and data.n_matrices > 1:
        role = "were taken as replications of one map"
        if settings.individual:
            role = "each had their own weights on the dimensions (INDSCAL)"
        said.append(f"The {data.n_matrices:,} matrices {role}.")
    if data is not None and data.n_missing:
        filled = " and were estimated from a ratio map" * (fitted.guide is not None)
        said.append(f"Missing pairs ({data.n_missing:,}) had no part in the stress{filled}.")
    return said


def procedure(tested: bool) -> str:
    """How the fit was judged."""
    measures = say(
        "Fit was measured by Kruskal's stress-1, and by the squared correlation (*R*²) between the "
        "distances in the map and the scaled dissimilarities."
    )
    test = say(
        "Since stress depends on the number of objects, it was compared with that of {:count} "
        "random shuffles of the data, mapped alike; the *p* value cannot be less than {:p}.",
        N_REFERENCES,
        1 / (N_REFERENCES + 1),
    )
    return paragraph(measures, test if tested else "")


def verdict(test: pd.Series[float] | Unavailable, n_objects: int) -> str:
    """How the stress compares with that of random matrices."""
    if isinstance(test, Unavailable):
        return test.reason.replace(" is not ", " was not ")
    which = "The stress"
    if test["objects"] < n_objects:
        which = say("For {:count} of the objects, the stress ({:bounded})", *test.iloc[:2])
    text = "{} was {} lower than that of the shuffled data (*M* = {:bounded}), *p* = {:p}{}."
    if test["pvalue"] < ALPHA:
        return say(text, which, "significantly", test["reference"], test["pvalue"], "")
    end = ", so the map gives no evidence of structure"
    return say(text, which, "not significantly", test["reference"], test["pvalue"], end)


def doubts(converged: bool, collapsed: bool) -> list[str]:
    """What a reader must know before trusting the stress."""
    said = [] if converged else ["The iterations ended while the stress was still falling."]
    clumps = "The map collapsed into a few clumps, so its low stress means little."
    return [*said, clumps] if collapsed else said


def dimensions_table(by_dims: pd.DataFrame) -> Table:
    """The fit of maps with fewer and more dimensions."""
    data = by_dims.round(10).rename_axis("Dimensions")
    return Table("Fit by number of dimensions", data, "bounded", headings=FIT)


def points_passages(
    points: pd.DataFrame, shares: pd.Series[float], stress: float
) -> tuple[str, Table]:
    """Each object's place and part of the error, and the objects that the map serves least well."""
    data, text = points.set_axis(points.index.to_flat_index()).rename_axis("Object"), ""
    if stress > PERFECT:
        data["share"] = shares.to_numpy()
        named = [say("{} ({:percent})", *pair) for pair in data["share"].nlargest(N_WORST).items()]
        text = say("The largest shares of the squared error were those of {}.", series(named))
    form: Format = "statistic" if abs(points.to_numpy()).max() > 0.5 else "number"
    formats: dict[str, Format] = dict.fromkeys(points.columns, form) | {"share": "percent"}
    headings = _spelled(points) | {"share": "Share of squared error"}
    table = Table("Coordinates of the objects", data, formats, headings=headings)
    return paragraph(say("{} gives the coordinates.", table), text), table


def weights_passages(weights: pd.DataFrame) -> tuple[str, Table]:
    """The range of the subjects' weights on each dimension."""
    data = weights.set_axis(weights.index.to_flat_index()).rename_axis("Subject")
    table = Table("Subject weights", data, "statistic", headings=_spelled(weights))
    spans = [
        say("from {:statistic} to {:statistic} on Dimension {}", w.min(), w.max(), h)
        for h, (_, w) in enumerate(weights.items(), 1)
    ]
    text = "The subjects' weights, which average 1, ranged {}{}."
    return say(text, series(spans), see(table)), table


def _spelled(by_dimension: pd.DataFrame) -> dict[Any, str]:
    return {name: f"Dimension {h}" for h, name in enumerate(by_dimension.columns, 1)}
