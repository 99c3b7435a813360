"""The table of cases used and dropped, with which every summary begins."""

from __future__ import annotations

import numpy as np
import pandas as pd

from formda.design.cases import describe_gaps
from formda.fitting.study import Study
from formda.report.numbers import Format
from formda.report.table import Table


def cases_table(study: Study) -> Table:
    """By group, with the priors, if there are groups."""
    census, response = study.census, study.response
    labels = [*response.groups, "(no group)"] if response else ["Total"]
    counts = np.append(study.counts, 0) if response else study.counts
    data = pd.DataFrame(index=pd.Index(labels, dtype=object))
    if census is None or len(census.used) != len(labels):  # no rows, or rows of two counts
        data["Cases"] = counts
    else:
        data["Used"], data["Dropped"] = census.used, census.dropped
        if study.weights is not None:
            data["Weighted"] = counts
    formats: dict[str, Format] = dict.fromkeys(data.columns, "count")
    if study.stakes is not None:
        shown = data if data.iloc[-1].any() else data.iloc[:-1]
        data = pd.concat([shown, data.sum().to_frame("Total").T]).rename_axis("Group")
        data["Prior"] = np.append(study.stakes.priors, [np.nan] * (len(data) - len(study.counts)))
    notes = []
    if census is not None and census.gaps:
        notes.append(f"Rows were dropped because {describe_gaps(census.gaps)}.")
    return Table("Cases", data, {**formats, "Prior": "fixed"}, notes)
