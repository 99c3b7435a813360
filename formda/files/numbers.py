"""Numbers as they are written in different countries."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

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
_PLAIN = re.compile(r"-?\d+\.\d+")
# Most cells, at a tenth of the cost: whole numbers, and fractions that cannot be thousands.
_USUAL = re.compile(r"-?\d+(?:([.,])(?:\d\d?|\d{4,}))?")
# Converting these would lose their leading zeros, their plus or their last digits.
_CODE = re.compile(r"0\d+|\d{16,}|\+\d{8,}")


def tidy(cell: str) -> str:
    """A cell without its currency or per cent sign, in plain symbols; (5) is -5."""
    if not cell.isascii():
        cell = re.sub("(?<=[۰-۹])/", "٫", cell)  # Persian's usual decimal mark
        cell = unicodedata.normalize("NFKC", cell).translate(_SYMBOLS)
    if (unit := _UNIT.search(cell)) and not all(
        re.search(r"\d", part) for part in _UNIT.split(cell, maxsplit=1)
    ):
        cell = cell[: unit.start()] + cell[unit.end() :]
    return f"-{cell[1:-1]}" if cell[:1] + cell[-1:] == "()" else cell


def decimals_for(cell: str) -> set[str]:
    """The decimal marks under which a cell is a number."""
    if plain := _USUAL.fullmatch(cell):
        return set(plain[1] or ".,")
    text = tidy(cell)
    return {mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text)}


def is_number(cell: object) -> bool:
    """Whether a cell is a number, or text that is one under some decimal mark."""
    return bool(decimals_for(cell.strip())) if isinstance(cell, str) else type(cell) in (int, float)


def is_percentage(cell: object) -> bool:
    """Whether a cell has a per cent sign."""
    return isinstance(cell, str) and any(sign in cell for sign in "%٪％")


def unit_of(cell: object) -> str:
    """A cell's per cent or currency sign, or else a blank."""
    found = _UNIT.search(cell) if isinstance(cell, str) else None
    return "%" if is_percentage(cell) else found[0].strip() if found else ""


def common_decimals(cells: Sequence[str]) -> set[str]:
    """The decimal marks under which a column is one of numbers; none if it holds codes."""
    marks, units = {".", ","}, set[str]()
    for cell in cells:
        if marks == {"."} and _PLAIN.fullmatch(cell):
            continue
        marks &= decimals_for(cell)
        units.update(unit.strip() for unit in _UNIT.findall(cell))
        if not marks or len(units) > 1:
            return set()
    if len(marks) == 2 and any(map(_CODE.fullmatch, cells)):
        return set()
    # Labels such as (1) and (2) are no debts.
    return set() if cells and all(re.fullmatch(r"\(\d+\)", cell) for cell in cells) else marks


def value(cell: str) -> float:
    """The value of a number that stands by itself; where either mark would do, it is the point."""
    return parse(cell, max(decimals_for(cell)))


def looks_grouped(cells: Sequence[str]) -> bool:
    """Whether points seem to mark thousands, as in 950 and 1.250: decimals would be 950.000."""
    pointed = [cell for cell in cells if "." in cell]
    return len(pointed) < len(cells) and any(cell.endswith("0") for cell in pointed)


def parse(cell: str, decimal: str) -> float:
    """The value of a cell that is a number under this decimal mark; 12% is 0.12."""
    if decimal == "." and _PLAIN.fullmatch(cell):
        return float(cell)
    digits = re.sub("[, ']" if decimal == "." else "[. ']", "", tidy(cell))
    digits = digits.replace(",", ".").replace("٫", ".")
    # In floats, 8.43 / 100 is not the 0.0843 that a workbook holds.
    return float(Decimal(digits) / 100 if is_percentage(cell) else digits)
