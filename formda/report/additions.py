"""A user's own frame, figure or paragraph, as blocks of a document."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

from formda.report.blocks import Block, Heading, Picture
from formda.report.formats import Format, one_line
from formda.report.grid import Grid, cells_of
from formda.report.prose import Text


def as_blocks(item: Any) -> list[Block] | None:
    """The item as it is now, whatever is done to it later; None if a document cannot hold it."""
    if isinstance(item, Text | Heading):
        return [item]
    if isinstance(item, str):
        return [" ".join(part.split()) for part in re.split(r"\n\s*\n", item)]
    if hasattr(type(item), "as_blocks") and (blocks := item.as_blocks()):  # a `Reported`
        return list(blocks)
    if isinstance(item, pd.DataFrame | pd.Series):
        return [_grid(item.to_frame(item.name or "") if isinstance(item, pd.Series) else item)]
    if hasattr(item, "savefig"):
        item = Picture(item.get_label(), item)
    if isinstance(item, Picture):
        if not item.png:
            item.figure()  # raises the reason: one's own figure is not left out in silence
        return [item]
    return None


def _grid(frame: pd.DataFrame) -> Grid:
    """No name means anything here: a column called p is neither a p-value nor in italics."""
    labels = [label if frame.columns.nlevels > 1 else ("", label) for label in frame.columns]
    counted = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    levels = range(0 if counted and frame.shape[1] else frame.index.nlevels)
    stubs = [frame.index.get_level_values(k).astype(str) for k in levels]
    columns = []
    for _, column in frame.items():
        whole = column.dtype.kind in "iuf" and (column.dropna() % 1 == 0).all()
        form: Format = "whole" if whole else "number"
        columns.append(cells_of(column.tolist(), [form] * len(column)))
    return Grid(
        one_line(frame.attrs.get("title", "")),
        tuple(one_line(frame.index.names[k] or "") for k in levels),
        tuple(one_line(" ".join(map(str, label[:-1]))) for label in labels),
        tuple(one_line(label[-1]) for label in labels),
        tuple(tuple(one_line(level[i]) for level in stubs) for i in range(len(frame))),
        tuple(columns),
        (),
    )
