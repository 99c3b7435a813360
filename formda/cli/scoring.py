"""A file's rows with a fit's predictions beside them."""

from typing import Any

import pandas as pd

from formda.design.frames import without_attrs


def scored(
    results: Any, data: pd.DataFrame | None, new: pd.DataFrame | None, cells: pd.DataFrame | None
) -> pd.DataFrame:
    """The new rows, or else the data's, with added columns whose names the rows do not have.

    `cells` are the same rows as their file has them, to give in their place.
    """
    parts = _predictions(results, new)
    rows = next(
        (table for table in (new, data) if table is not None), pd.DataFrame(index=parts[0].index)
    )
    if len(parts[0]) < len(rows):  # those outside a subset stay blank
        parts = [part.reindex(rows.index) for part in parts]
    added = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    rows = without_attrs(rows if cells is None else cells)
    while rows.columns.isin(added.columns).any():
        added = added.add_prefix("new_")
    return pd.concat([rows.reset_index(drop=True), added], axis=1).set_axis(rows.index)


def _predictions(results: Any, new: pd.DataFrame | None) -> list[Any]:
    kind, parts = results.method.kind, []
    if kind == "regressor" or results.is_classifier:
        parts.append(results.predict(new).rename("predicted"))
    if results.is_classifier:
        parts.append(results.predict_proba(new).add_prefix("p_"))
    if results.method.unsupervised:
        parts.append(results.assign(new) if kind == "clusterer" else results.transform(new))
    return parts
