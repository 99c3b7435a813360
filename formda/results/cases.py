"""The table of cases used and dropped, with which every summary begins."""

import numpy as np
import pandas as pd

from formda.model.fitted_model import FittedModel
from formda.report.formats import Format
from formda.report.table import Table


def cases_table(fitted: FittedModel) -> Table:
    """By group, with the priors, if there are groups."""
    rows, rule = fitted.case_counts, fitted.rule
    groups = [] if rule is None else fitted.response.groups.tolist()
    labels = [*groups, "(no group)"] if groups else ["Total"]
    counts = np.append(fitted.counts, 0) if groups else fitted.counts
    data = pd.DataFrame(index=pd.Index(labels, dtype=object))
    if not rows.used or (groups and None in rows.used):  # no rows, or rows of two counts
        data["Cases"] = counts
    else:
        for name, sizes in {"Used": rows.used, "Dropped": rows.dropped}.items():
            known = [sizes[group] for group in groups]
            data[name] = [*known, sizes.total() - sum(known)]
        if rows.weighted:
            data["Effective" if rows.sampling else "Weighted"] = counts
    formats: dict[str, Format] = dict.fromkeys(data.columns, "count")
    if rule is not None:
        shown = data if data.iloc[-1].any() else data.iloc[:-1]
        data = pd.concat([shown, data.sum().to_frame("Total").T]).rename_axis("Group")
        data["Prior"] = np.append(rule.priors, [np.nan] * (len(data) - len(groups)))
    notes = [f"Rows were dropped because {rows.describe_gaps(fitted.label)}."] if rows.gaps else []
    if rows.sampling:
        notes.append("The sampling weights are scaled to the effective cases, which the tests use.")
    return Table("Cases", data, {**formats, "Prior": "fixed"}, notes)
