"""Columns whose codes have value labels, as those of SPSS, Stata, SAS and R may."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from formda.errors import printed
from formda.files.columns import without_codes
from formda.files.options import Options, described, doubt
from formda.files.scales import doubted_codes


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
    variables = [_cleaned(variable, options) for variable in variables]
    items = [v for v in variables if v.meanings and v.values.dtype.kind in "iuf"]
    doubted = doubted_codes({v.name: (_codes(v.values), v.meanings) for v in items})
    columns, value_labels, doubts = [], {}, {}
    for variable in variables:
        name, column, meanings = variable.name, variable.values, variable.meanings
        if isinstance(options.labels, list):
            as_category = name in options.labels and column.dtype != "category"
        else:
            as_category = options.labels and _is_categorical(column, meanings, variable.level)
        is_doubted = bool(doubted.get(name)) and not _is_settled(name, options)
        if as_category:
            codes = _codes(column)
            names = _distinct({code: printed(code) for code in codes} | meanings)
            # A tree would cut the scale with "Refused" as its highest point.
            is_ordered = variable.level == "ordinal" and not is_doubted
            categories = pd.Categorical(column, codes, ordered=is_ordered)
            column = pd.Series(categories.rename_categories(names))
            meanings = names if meanings else {}
        if is_doubted:
            doubts[name] = _doubt(name, {c: meanings[c] for c in doubted[name]}, as_category)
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


def _cleaned(variable: Variable, options: Options) -> Variable:
    """Without padding and the user's missing codes, and with only the labels that suit its type."""
    # pyreadstat leaves Stata's whole numbers as objects if some are missing.
    column = variable.values.infer_objects()
    is_text = pd.api.types.is_string_dtype(column) and column.dtype != "category"
    column = column.str.strip().replace("", None) if is_text else column
    meanings = {
        _plain(code): text.strip()
        for code, text in variable.meanings.items()
        if isinstance(code, str) == is_text and pd.notna(code) and text.strip()
    }
    column = without_codes(column, options.codes(variable.name) or ())
    return replace(variable, values=column, meanings=meanings)


def _doubt(name: str, meanings: dict[float, str], is_category: bool) -> dict[str, Any]:
    shown = ", ".join(f"{printed(code)} ({text!r})" for code, text in meanings.items())
    problem = f"Column {name!r} has labelled codes that may mean missing: {shown}."
    found = doubt(name, meanings, problem)
    if is_category:  # as which "Refused" does no harm
        return found | {"values": list(meanings.values()), "as_numbers": True}
    return found | {"message": f"{found['message']} With labels={[name]!r} it is a category."}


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
