"""The formula's functions that make factors, or take them back to numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import patsy

from formda.design.frames import Factor, read_factor, read_values
from formda.design.screening import are_dates
from formda.errors import FormdaError, printed, quote_all
from formda.numerics.arrays import Array

# The label of each code, as a survey file declares them.
Codebook = Mapping[float, Any]


def labeled(found: Factor, codebook: Codebook) -> Factor:
    """With labels in place of codes, in the order of the codes, and knowing each label's code."""
    if not codebook:
        return found
    repeats = Counter(codebook.values())
    numbers = {label: code for code, label in codebook.items() if repeats[label] == 1}
    if found.levels.infer_objects().dtype.kind in "fiu" and not found.levels.isin(numbers).any():
        found = found.on(pd.Index(sorted({*codebook, *found.levels})))
        found = found.renamed([codebook.get(code, printed(code)) for code in found.levels])
    return replace(found, numbers=numbers)


def factor(
    x: Any,
    levels: Sequence[Any] | None = None,
    labels: Sequence[Any] | None = None,
    ordered: bool | None = None,
) -> Factor:
    """Treat values as categories, as R does, but refuse those that `levels` would lose."""
    found = _as_factor(x)
    if levels is not None:
        if not pd.api.types.is_list_like(levels):
            raise FormdaError("levels must be a list such as c('a', 'b'); contrasts go in C()")
        levels, found = [_level(found, level) for level in levels], found.used_in(slice(None))
        listed = set(map(printed, levels))
        if unlisted := [level for level in found.levels if printed(level) not in listed]:
            raise FormdaError(f"levels= leaves out {quote_all(unlisted)}")
        if len(listed) < len(levels):
            raise FormdaError("levels= names a level twice")
        found = replace(found.on(pd.Index(levels)), categories=None, reference=None)
    if labels is not None:
        if levels is None or not pd.api.types.is_list_like(labels) or len(labels) != len(levels):
            raise FormdaError("labels= needs levels= of the same length")
        found = replace(found.renamed(list(labels)), numbers={})
    return replace(found, declared=True, ordered=found.ordered if ordered is None else ordered)


def contrasted(x: Any, contrast: Any = None, levels: Sequence[Any] | None = None) -> Factor:
    """A factor with one of patsy's contrasts, or a matrix of them."""
    if isinstance(contrast, list | tuple | np.ndarray) and np.ndim(contrast) == 2:
        contrast = patsy.ContrastMatrix(
            contrast, [f"[custom{k}]" for k in range(np.shape(contrast)[1])]
        )
    is_matrix = isinstance(contrast, patsy.ContrastMatrix)
    if not (contrast is None or is_matrix or hasattr(contrast, "code_without_intercept")):
        raise FormdaError("its second argument is no contrast, such as Sum or a matrix")
    return replace(factor(x, levels), contrast=contrast)


def relevel(x: Any, ref: Any) -> Factor:
    """A factor whose first level is `ref`. New rows, or one chunk, need not have that level."""
    found = factor(x, ordered=False)
    return replace(found, reference=_level(found, ref)).reference_first()


def cut(
    x: Any,
    breaks: Any,
    labels: Sequence[Any] | None = None,
    include_lowest: bool = False,
    right: bool = True,
    ordered_result: bool = False,
) -> Factor:
    """R's intervals between given breaks. A value outside them is refused."""
    x = np.asarray(x, dtype=float)
    if np.size(breaks) < 2:
        middle = printed(float(f"{np.median(x):.3g}"))
        raise FormdaError(
            f"give the breaks themselves, such as c(-Inf, {middle}, Inf), so that they hold for "
            "new rows too"
        )
    edges = np.sort(np.asarray(breaks, dtype=float))
    if not (edges[1:] > edges[:-1]).all():
        raise FormdaError("the breaks must be different numbers")
    codes = np.searchsorted(edges, x, "left" if right else "right") - 1
    brackets = [["(", "]"] if right else ["[", ")"] for _ in edges[1:]]
    if include_lowest:
        end = 0 if right else -1
        codes[x == edges[end]], brackets[end] = end % len(brackets), ["[", "]"]
    if (outside := (codes < 0) | (codes >= len(brackets))).any():
        raise FormdaError(
            f"{printed(float(x[outside][0]))} is in no interval. Widen the breaks, perhaps to -Inf "
            "and Inf, or add include.lowest=TRUE"
        )
    if labels is None:
        spans = pairwise(printed(edge).replace("inf", "Inf") for edge in edges.tolist())
        labels = [
            f"{a}{low},{high}{b}" for (a, b), (low, high) in zip(brackets, spans, strict=True)
        ]
    if not pd.api.types.is_list_like(labels) or len(labels) != len(brackets):
        raise FormdaError(f"labels= must name each of the {len(brackets)} intervals")
    return Factor(codes, pd.RangeIndex(len(brackets)), True, ordered_result).renamed(list(labels))


def interaction(*columns: Any, sep: str = ".", drop: bool = True) -> Factor:
    """A level for each combination that occurs, whatever `drop` says; the first changes fastest."""
    factors = list(map(_as_factor, columns))
    cells, codes = np.unique([f.codes for f in factors[::-1]], axis=1, return_inverse=True)
    parts = [map(printed, f.levels[at]) for f, at in zip(factors, cells[::-1], strict=True)]
    names = [sep.join(cell) for cell in zip(*parts, strict=True)]
    return Factor(codes.ravel(), pd.RangeIndex(len(names)), declared=True).renamed(names)


def as_numeric(x: Any) -> pd.Series[float]:
    """Numbers as they are; of a factor, its codes, its levels if numbers, or else its positions."""
    values = x if isinstance(x, Factor) else read_values(pd.Series(x), "as.numeric()")
    if not isinstance(values, Factor):
        return pd.Series(values, dtype=float)
    known = values.numbers
    if not known and (positions := positions_of(values)):
        refuse_unordered(values, "x")
        known = {level: k for k, level in positions.items()}
    return pd.Series(numbers_of(replace(values, numbers=known)))


def positions_of(found: Factor) -> Codebook:
    """R's numbers for a factor's levels, from 1; none if the levels are numbers themselves."""
    if not found.declared and are_dates(found.levels):
        raise FormdaError("as.numeric() takes no dates. Compute a year or an age as a column.")
    if not any(np.isnan(number_of(found, level)) for level in found.levels):
        return {}
    return dict(enumerate(found.levels.tolist(), 1))


def refuse_unordered(found: Factor, name: str) -> None:
    """Numbered by the alphabet, Agree, Disagree and Neutral would be a scale in the wrong order."""
    if not found.declared and len(found.levels) > 2:
        raise FormdaError(
            f"The words {quote_all(found.levels)} have no order to number them by. List them from "
            f"low to high, in as.numeric(factor({name}, levels=c(...)))."
        )


def numbers_of(found: Factor) -> Array:
    """The number of each row's level; a level that has none is refused."""
    numbers = [number_of(found, level) for level in found.levels]
    values = np.append(numbers, np.nan)[found.codes]
    if (unknown := np.isnan(values) & (found.codes >= 0)).any():
        levels = found.levels[found.codes[unknown]].unique()
        raise FormdaError(f"no single number is known for {quote_all(levels)}")
    return np.asarray(values)


def number_of(found: Factor, level: Any) -> float:
    """A level's code, or the number that it spells, or else NaN."""
    try:
        return float(found.numbers.get(level, level))
    except (TypeError, ValueError):
        return np.nan


def _as_factor(x: Any) -> Factor:
    return x if isinstance(x, Factor) else read_factor(pd.Series(x), "factor()")


def _level(found: Factor, name: Any) -> Any:
    """The level that the user names by its label or its code."""
    if name in found.numbers:
        return name
    by_code = {printed(code): label for label, code in found.numbers.items()}
    return by_code.get(printed(name), printed(name) if found.numbers else name)
