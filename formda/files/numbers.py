"""Numbers as they are written in different countries."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_SYMBOLS = str.maketrans(
    {"−": "-", "–": "-", "’": "'", "٬": "'", "٪": "%", "\u200e": None, "\u200f": None}
)
_UNIT = re.compile(r" ?(?:[%$€£¥₽₹₺₩]|Ft$|zł$|Kč$|руб\.?$) ?")


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"(?!0)\d{{1,3}}(?P<mark>[{grouping} '])(?:\d{{2,3}}(?P=mark))*\d{{3}}"
    fraction = f"[{decimal}٫]"
    return re.compile(
        rf"[+-]?(?:(?:\d+|{grouped})(?:{fraction}\d*)?|{fraction}\d+)(?:[eE][+-]?\d+)?|[+-]?[iI]nf"
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
# Converting these would lose their leading zeros or their last digits.
_CODE = re.compile(r"0\d+|\d{16,}")


def tidy(cell: str) -> str:
    """A cell without its currency or per cent sign, in plain symbols; (5) is -5."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_SYMBOLS)
    cell = _UNIT.sub("", cell, count=1)
    return f"-{cell[1:-1]}" if cell[:1] + cell[-1:] == "()" else cell


def decimals_for(cell: str) -> set[str]:
    """The decimal marks under which a cell is a number."""
    text = tidy(cell)
    return {mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text)}


def common_decimals(cells: Iterable[str]) -> set[str]:
    """The decimal marks under which a column is one of numbers; none if it holds codes."""
    marks, units = {".", ","}, set[str]()
    for cell in cells:
        marks &= decimals_for(cell)
        units.update(unit.strip() for unit in _UNIT.findall(cell))
        if not marks or _CODE.fullmatch(cell) or len(units) > 1:
            return set()
    return marks


def parse(cell: str, decimal: str) -> float:
    """The value of a cell that is a number under this decimal mark."""
    digits = re.sub("[, ']" if decimal == "." else "[. ']", "", tidy(cell))
    return float(digits.replace(",", ".").replace("٫", "."))
