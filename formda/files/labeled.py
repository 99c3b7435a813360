"""Columns whose codes have value labels, as those of SPSS, Stata, SAS and R may."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import printed
from formda.files.columns import without_codes
from formda.files.options import Options, described, doubt

_NINES = re.compile(r"9+[789]")


@dataclass(frozen=True)
class Variable:
    """A column's codes, with what its file says of them."""

    name: str
    values: pd.Series[Any]
    label: str | None = None
    meanings: dict[Any, str] = field(default_factory=dict)
    level: str | None = None  # SPSS's nominal, ordinal or scale


def labeled_frame(
    variables: list[Variable], options: Options, weights: str | None = None
) -> pd.DataFrame:
    """The frame, with labelled codes as categories in code order, and the labels in its attrs."""
    columns, value_labels, doubts = [], {}, {}
    for variable in variables:
        # pyreadstat leaves Stata's whole numbers as objects if some are missing.
        name, column = variable.name, variable.values.infer_objects()
        is_text = pd.api.types.is_string_dtype(column) and column.dtype != "category"
        column = column.str.strip().replace("", None) if is_text else column
        column = without_codes(column, options.codes(name) or ())
        meanings = {
            _plain(code): text.strip()
            for code, text in variable.meanings.items()
            if isinstance(code, str) == is_text and pd.notna(code) and text.strip()
        }
        if isinstance(options.labels, list):
            as_category = name in options.labels and column.dtype != "category"
        else:
            as_category = options.labels and _is_categorical(column, meanings, variable.level)
        if not _is_settled(name, options) and (apart := _codes_apart(column, meanings)):
            shown = ", ".join(f"{printed(code)} ({meanings[code]!r})" for code in apart)
            problem = f"Column {name!r} has labelled codes that may mean missing: {shown}."
            doubts[name] = doubt(name, apart, problem)
        if as_category:
            codes = _codes(column)
            names = _distinct({code: printed(code) for code in codes} | meanings)
            categories = pd.Categorical(column, codes, ordered=variable.level == "ordinal")
            column = pd.Series(categories.rename_categories(names))
            meanings = names if meanings else {}
            if name in doubts:  # as a category, "Refused" does no harm
                doubts[name] |= {
                    "values": [names[c] for c in doubts[name]["values"]],
                    "as_numbers": True,
                }
        columns.append(column.rename(name))
        if meanings:
            value_labels[name] = dict(sorted(meanings.items()))
    return described(
        pd.concat(columns, axis=1),
        variable_labels={v.name: label for v in variables if (label := (v.label or "").strip())},
        value_labels=value_labels,
        coded=[
            c.name
            for c in columns
            if c.name in value_labels and c.dtype.kind in "iuf" and options.labels is not False
        ],
        weights=weights,
        doubts=doubts,
    )


def _is_settled(name: str, options: Options) -> bool:
    """Whether `missing=` decides this column's doubtful codes; a list for all columns does not."""
    return options.codes(name) is not None and (options.by_column or not options.codes(name))


def _plain(code: Any) -> Any:
    if isinstance(code, str):
        return str(code).strip()
    return int(code) if float(code).is_integer() else float(code)


def _codes(column: pd.Series[Any]) -> list[Any]:
    return sorted(map(_plain, column.dropna().unique().tolist()))


def _distinct(names: dict[Any, str]) -> dict[Any, str]:
    """The names, with its code after each that several codes share."""
    repeats = Counter(names.values())
    return {
        c: text if repeats[text] == 1 else f"{text} ({printed(c)})" for c, text in names.items()
    }


def _is_categorical(column: pd.Series[Any], meanings: dict[Any, str], level: str | None) -> bool:
    """A scale with labels on a few values only, such as its two ends, stays a number."""
    if not meanings or level == "scale":
        return False
    codes = _codes(column)
    return sum(code in meanings for code in codes) > len(codes) / 2 and bool(
        level == "nominal" or column.isin(meanings).sum() >= 0.9 * column.count()
    )


def _codes_apart(column: pd.Series[Any], meanings: dict[Any, str]) -> list[float]:
    """The labelled codes that lie off the scale: negative, beyond a gap, or such as 98 and 999."""
    if not meanings or column.dtype.kind not in "iuf":
        return []
    codes = _codes(column)
    points = np.array(sorted({*codes, *meanings}))
    bare = [code for code in codes if code not in meanings]
    if (points[0] != -points[-1]) and min(bare, default=0) >= 0:
        points = points[points >= 0]
    # The scale holds the unlabelled values, and any labelled ends such as 0 and 100.
    ends = [end for end in (0, 1, 10, 100) if end in meanings]
    core = [*bare, *(ends if bare and ends and ends[0] <= 1 < ends[-1] else [])]
    inside = np.flatnonzero(np.isin(points, core or points[:2]))
    scale = set()
    if inside.size:
        low, high, steps = inside[0], inside[-1], np.diff(points)
        widest = steps[low:high].max(initial=1)
        runs = np.r_[0, np.cumsum(steps > widest)]
        scale = set(points[runs == runs[low]].tolist())
    return [
        code
        for code in codes
        if code in meanings and (code not in scale or _NINES.fullmatch(printed(code)))
    ]
