"""Turn columns of cells into numbers, truths or text, with their missing values."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError, printed
from formda.files import numbers

# Missing in any column.
SYMBOLS = frozenset(
    r"|.|?|NaN|nan|N/A|n/a|NULL|<NA>|\N|#N/A|#NULL!|#DIV/0!|#VALUE!|#REF!|#NAME?"
    r"|#NUM!|#Н/Д|#ДЕЛ/0!|#ЗНАЧ!|#ЧИСЛО!|#HIÁNYZIK|#ZÉRÓOSZTÓ!|#ÉRTÉK!|#Δ/Υ|#ΔΙΑΙΡ./0!|#ΤΙΜΗ!".split(
        "|"
    )
)
# Missing among numbers; among words, any of them may be a group.
WORDS = frozenset(
    "NA na Na n.a. N.A. n.d. None none null Null NAN missing Missing MISSING - -- – — .. ... … * "
    "н/д Н/Д 缺失".split()
)
# Text pasted from the web brings spaces that look plain, or cannot be seen.
_SPACES = str.maketrans({"\xa0": " ", "\u200b": None, "\ufeff": None})
_UNTRIMMED = "^[\\s'\u3000]|[\\s\u3000]$|[\xa0\u200b\ufeff]"
_TRUTHS = {"true": True, "false": False}


@dataclass
class Dialect:
    """What the user said about a file, and what the file itself has shown."""

    decimal: str | None = None
    missing: frozenset[str] | None = None
    header: int | None = None
    shown: set[str] = field(default_factory=set)  # decimal marks that some column can only have
    usual: str | None = "."  # how to read 1.234 if nothing shows; None to refuse
    used: set[str] = field(default_factory=set)  # words that mark a missing number here
    notes: list[str] = field(default_factory=list)

    @property
    def marks(self) -> frozenset[str]:
        """What is missing among numbers."""
        return SYMBOLS | WORDS if self.missing is None else self.missing | {""}

    def observe(self, cells: list[Any]) -> set[str]:
        """Learn from a column's distinct cells, and give its possible decimal marks."""
        marks = self.marks
        present = [cell for cell in cells if cell not in marks]
        if not present or any(type(cell) not in (str, int, float) for cell in present):
            return set()
        possible = numbers.common_decimals([cell for cell in present if isinstance(cell, str)])
        if possible:
            self.used.update(WORDS.intersection(cells))
        if len(possible) == 1:
            self.shown |= possible
        return possible

    @property
    def settled(self) -> str | None:
        """The decimal mark, if the user or the file leaves no doubt."""
        return self.decimal or (min(self.shown) if len(self.shown) == 1 else None)


def convert(
    columns: dict[int, pd.Series[Any]], names: list[str], dialect: Dialect
) -> dict[int, Any]:
    """Convert columns of raw cells, working on each one's distinct cells."""
    found, converted = {}, dict[int, Any]()
    for j, column in columns.items():
        if _is_clean_text(column, dialect):
            converted[j] = column
            continue
        codes, distinct = column.array.factorize()
        raw = distinct.tolist()
        cells = [_trimmed(cell) if isinstance(cell, str) else cell for cell in raw]
        found[j] = codes, cells, dialect.observe(cells), cells == raw
    for j, (codes, cells, possible, unpadded) in found.items():
        if possible:
            converted[j] = _numbers(codes, cells, possible, names[j], dialect)
            continue
        marks = _marks_in_text(codes, cells, names[j], dialect)
        values = [None if cell in marks else cell for cell in cells]
        known = [value for value in values if value is not None]
        if (
            known
            and all(str(value).lower() in _TRUTHS for value in known[:50])
            and len(known) <= 50
        ):
            truths = pd.array(
                [_TRUTHS.get(str(value).lower()) for value in values], dtype="boolean"
            ).take(codes, allow_fill=True)
            converted[j] = truths if truths.isna().any() else truths.to_numpy(dtype=bool)
        elif unpadded and len(known) == len(cells) and columns[j].dtype == "str":
            converted[j] = columns[j].array
        else:
            mixed = len({type(value) for value in known}) > 1
            texts = [str(value) if mixed and value is not None else value for value in values]
            converted[j] = pd.Series(texts, dtype=None if known else float).array.take(
                codes, allow_fill=True
            )
    return converted


def _is_clean_text(column: pd.Series[Any], dialect: Dialect) -> bool:
    """Names and identifiers have too many distinct cells to look at one by one."""
    if column.dtype != "str" or len(start := column[:200].dropna().unique().tolist()) < 50:
        return False
    if numbers.common_decimals(
        [text for text in map(_trimmed, start) if text not in dialect.marks]
    ):
        return False
    return not (column.isin(dialect.marks).any() or column.str.contains(_UNTRIMMED).any())


def _trimmed(cell: str) -> str:
    """Without padding, or the apostrophe that keeps a spreadsheet from running it."""
    cell = (cell if cell.isascii() else cell.translate(_SPACES)).strip()
    return cell[1:] if cell[:2] in {"'=", "'+", "'-", "'@"} else cell


def _numbers(codes: Any, cells: list[Any], possible: set[str], name: str, dialect: Dialect) -> Any:
    marks, decimal = dialect.marks, dialect.settled
    texts = [cell for cell in cells if isinstance(cell, str) and cell not in marks]
    if decimal not in possible:
        decimal = max(possible)
        points = not dialect.usual or numbers.looks_grouped(texts)
        doubtful = [cell for cell in texts if "," in cell or (points and "." in cell)]
        if len(possible) == 2 and doubtful:
            point, comma = (printed(numbers.parse(doubtful[0], mark)) for mark in ".,")
            raise FormdaError(
                f"{doubtful[0]!r} in column {name!r} could be {point} or {comma}. Say which mark "
                "is the decimal one, with decimal='.' or decimal=','."
            )
    parsed = {text: numbers.parse(text, str(decimal)) for text in texts}
    values = np.array(
        [*(np.nan if c in marks else parsed.get(c, c) for c in cells), np.nan], dtype=float
    )[codes]
    whole = (
        (abs(values) < 2**53).all()
        and not (values % 1).any()
        and not any(str(decimal) in text for text in texts)
    )
    return values.astype(int) if whole else values


def _marks_in_text(codes: Any, cells: list[Any], name: str, dialect: Dialect) -> frozenset[str]:
    """A word such as NA is missing only if it is rare here and is this file's mark for missing."""
    if dialect.missing is not None:
        return dialect.marks
    for symbol in SYMBOLS.intersection(cells):
        if symbol[:1].isalpha() and (codes == cells.index(symbol)).mean() > 0.2:
            dialect.notes.append(
                f"{symbol!r} fills much of {name!r}, and was read as missing. If it is a category, "
                "pass missing=[]."
            )
    words = WORDS.intersection(cells)
    if not words or "" in cells or codes.min(initial=0) < 0:
        return SYMBOLS
    sizes, marks = pd.Series(np.bincount(codes), cells).groupby(level=0, sort=False).sum(), SYMBOLS
    for word in sorted(words):
        rare = sizes[word] < min(0.1 * len(codes), 0.5 * sizes.drop(word).mean())
        if word in dialect.used and rare:
            marks |= {word}
            dialect.notes.append(
                f"{word!r} in {name!r} was read as missing, as it is elsewhere in the file. If it "
                "is a category, write its missing cells otherwise and pass missing=[...]."
            )
        elif word in dialect.used or (rare and word.lower() != "none"):
            dialect.notes.append(
                f"{word!r} in {name!r} was kept as a category. If it means missing, pass "
                f"missing=[{word!r}]."
            )
    return marks
