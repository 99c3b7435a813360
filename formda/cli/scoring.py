"""A file's rows with a fit's predictions beside them, and the groups' shares among them."""

from typing import Any

import pandas as pd

from formda.design.frames import without_attrs
from formda.errors import FormdaError
from formda.report.summary import Summary
from formda.report.table import Table


def scored(
    results: Any,
    data: pd.DataFrame | None,
    new: pd.DataFrame | None,
    cells: pd.DataFrame | None,
    min_posterior: float | None,
    held_out: bool,
) -> pd.DataFrame:
    """The new rows, or else the data's, with added columns whose names the rows do not have.

    `cells` are the same rows as their file has them, to give in their place. `held_out` says that
    the test rows are among the data's.
    """
    parts = _predictions(results, new, min_posterior)
    if held_out and new is None and data is not None:
        test = results.holdout.predicted.index
        others = _predictions(results, data.loc[test], min_posterior)
        # Some copies of a counted row may have been held out while the others were fitted.
        unseen = data.index.isin(test.difference(results.sample.index))
        parts = [
            pd.concat([own.drop(test, errors="ignore"), other]).reindex(data.index)
            for own, other in zip(parts, others, strict=True)
        ]
        parts.append(pd.Series(unseen, data.index, name="held_out"))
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


def _predictions(results: Any, new: pd.DataFrame | None, min_posterior: float | None) -> list[Any]:
    kind, parts = results.method.kind, []
    if results.is_classifier:
        parts.append(results.predict(new, min_posterior=min_posterior).rename("predicted"))
        parts.append(results.predict_proba(new).add_prefix("p_"))
    elif min_posterior is not None:
        raise FormdaError("--min-posterior needs groups on the left side of the formula.")
    elif kind == "regressor":
        parts.append(results.predict(new).rename("predicted"))
    if kind == "clusterer":
        parts.append(results.assign(new))
    elif hasattr(results, "transform"):
        parts.append(results.transform(new))
    return parts


def shares_summary(results: Any, new: pd.DataFrame) -> Summary:
    """The share of each group among the new rows, or why there is none."""
    title = "New Rows"
    try:
        shares = results.group_shares(new).rename_axis("Group")
    except FormdaError as error:  # such as one row, which is still scored
        return Summary(title, {}, [], [str(error)])
    headings = {"estimate": "Share", "lower": "95% lower", "upper": "95% upper"}
    note = "Counting the predicted groups is biased toward the priors, and these shares are not."
    return Summary(title, {}, [Table("Group shares", shares, "percent", [note], headings)])
