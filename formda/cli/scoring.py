"""A file's rows with a fit's predictions beside them."""

from typing import Any

import pandas as pd


def scored(results: Any, data: pd.DataFrame | None, new: pd.DataFrame | None) -> pd.DataFrame:
    """The new rows, or else the data's, with added columns whose names the rows do not have."""
    added = pd.concat([part.reset_index(drop=True) for part in _predictions(results, new)], axis=1)
    rows = next((table for table in (new, data) if table is not None), None)
    rows = pd.DataFrame(index=results.sample.index) if rows is None else rows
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
