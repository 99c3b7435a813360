"""What one cell shows: padding and marks for missing. And columns in which no cell is odd."""

from __future__ import annotations

import datetime
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from formda.numerics.arrays import Array

# Missing in any column, as is a spreadsheet's error in any language: #N/A, #DIV/0!, #ЗНАЧ!
SYMBOLS = frozenset(["", *r". ? NaN nan N/A n/a NULL <NA> \N #HIÁNYZIK".split()])
_ERROR = re.compile(r"#(\w/\w|[^\W\d][\w./]+[!?])")
# Missing among numbers; among labels, any of them may be a group. No other word is, since
# nothing in a column tells "lost" from "many" or "trace".
_WORD = re.compile(r"(?i:[-–—.…*]+|na|n\.[ad]\.|н/д|nan|none|null|missing|缺失)")
TRUTHS = {"true": True, "false": False}
# Text pasted from the web brings spaces that look plain, or cannot be seen.
_SPACES = str.maketrans({"\xa0": " ", "\u200b": None, "\ufeff": None})
_UNTIDY = r"^[\pZ\pC'#]|[\pZ\pC]$|[\xa0\x{200b}\x{feff}]"
_LEAST = np.r_[0, 0, 10 ** np.arange(1, 15)]  # by the number of digits


def tidied(cell: Any) -> Any:
    """Without padding, or the apostrophe that keeps a spreadsheet from running it."""
    if not isinstance(cell, str):  # sheets hold dates with or without a time
        return pd.Timestamp(cell) if isinstance(cell, datetime.date) else cell
    cell = (cell if cell.isascii() else cell.translate(_SPACES)).strip()
    if cell[:1] == "#" and cell.isupper() and _ERROR.fullmatch(cell):
        return ""
    return cell[1:] if cell[:2] in {"'=", "'+", "'-", "'@"} else cell


def is_word(cell: Any) -> bool:
    """Whether a cell is missing among numbers, but may be a label."""
    return isinstance(cell, str) and bool(_WORD.fullmatch(cell)) and cell not in SYMBOLS


def is_mark(cell: Any) -> bool:
    """Whether a cell is missing among numbers."""
    return cell in SYMBOLS or is_word(cell)


def are_names(written: pd.Series[Any], codes: Collection[str] | None) -> bool:
    """Whether none of many cells is to be trimmed, and none may be missing."""
    odd = pc.match_substring_regex(pa.array(written), f"{_UNTIDY}|^{_WORD.pattern}$")
    return not pc.any(odd).as_py() and not written.isin([*SYMBOLS, *(codes or ())]).any()


def as_floats(parsed: pd.Series[Any]) -> pd.Series[float]:
    """Arrow's floats as NumPy's."""
    values = np.require(pa.array(parsed).to_numpy(zero_copy_only=False), requirements="W")
    return pd.Series(values, parsed.index, copy=False)


def plain_numbers(
    written: pd.Series[Any], decimal: str | None, marks: Collection[str]
) -> tuple[pd.Series[Any], list[str]] | None:
    """The values, and the marks that occur, if every other cell is a bare number.

    Without a decimal mark the numbers must be whole, and no codes such as 007.
    """
    cells = pa.array(written)
    is_gap = pc.is_in(cells, pa.array(sorted(marks), cells.type))
    gaps, known = np.asarray(is_gap), cells
    if gaps.any():
        known = cells.filter(pc.invert(is_gap))
    if decimal == ",":
        if pc.any(pc.match_substring(known, ".")).as_py():
            return None
        known = pc.replace_substring(known, ",", ".")
    try:
        found = np.array(known.cast(pa.float64() if decimal else pa.int64()))
    except pa.ArrowInvalid:
        return None
    if not (np.isfinite(found).all() if decimal else _are_shortest(known, found)):
        return None
    if not gaps.any():
        return pd.Series(found, written.index, copy=False), []
    values = np.full(len(gaps), np.nan)
    values[~gaps] = found
    return pd.Series(values, written.index, copy=False), cells.filter(is_gap).unique().to_pylist()


def _are_shortest(cells: Any, whole: Array) -> bool:
    """Whether no whole number has a zero or plus in front, or more digits than a float holds."""
    digits = np.asarray(pc.binary_length(cells)) - (whole < 0)
    most = digits.max(initial=0)
    return bool(most < 2 or (most < 16 and (abs(whole) >= _LEAST.take(digits)).all()))
