"""The test of structure as figures, and its verdict in words."""

from __future__ import annotations

from collections.abc import Hashable

import pandas as pd

from formda.report.formats import Format, p_equals
from formda.report.table import Table
from formda.validation.structure import Structure

HEADINGS = {
    "cases": "Cases",
    "silhouette": "Silhouette",
    "reference": "Reference",
    "pvalue_reference": "p (reference)",
    "pvalue_valley": "p (valley)",
}
FORMATS: dict[str, Format] = {"cases": "count", "silhouette": "fixed", "reference": "fixed"}
FORMATS |= {"pvalue_reference": "p", "pvalue_valley": "p"}


def measures(test: Structure) -> pd.Series[float]:
    """What ``structure_test()`` gives."""
    values = [test.cases, test.silhouette, test.reference, test.pvalue_reference]
    values += [min(test.valleys.values()), test.pvalue]
    return pd.Series(values, [*HEADINGS, "pvalue"], name="structure_test")


def structure_table(test: Structure, k: int, best: Hashable) -> Table:
    """The figures and the verdict on k clusters; `best` is the silhouette's k, if any."""
    p = p_equals(test.pvalue)
    if test.shown:
        verdict = f"The data have clusters ({p})."
        if k not in test.shown or best not in {k, None}:
            verdict += f" They lie apart with k = {', '.join(map(str, test.shown))} only."
    elif k > 1:
        verdict = f"No clusters are shown ({p}): these {k:,} may be mere parts of one cloud."
    else:
        anyway = f" To divide the cases anyway, give k; k={best} has the best silhouette."
        verdict = f"No clusters are shown ({p}).{anyway if best else ''}"
    how = (
        "Clusters must beat the silhouette of reference samples that have the same margins and "
        "correlations, and have a valley of few cases between them; p is the larger of the two."
    )
    data = measures(test).to_frame("Clusters").T
    return Table("Test of structure", data, FORMATS, [verdict, how], HEADINGS)
