"""Turn columns of cells into numbers, truths or text, with their missing values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError, printed, quote_all
from formda.files import numbers
from formda.files.options import Options, doubt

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
MARKS = SYMBOLS | WORDS
# Text pasted from the web brings spaces that look plain, or cannot be seen.
_SPACES = str.maketrans({"\xa0": " ", "\u200b": None, "\ufeff": None})
_UNTRIMMED = "^[\\s'\u3000]|[\\s\u3000]$|[\xa0\u200b\ufeff]"
_TRUTHS = {"true": True, "false": False}


def own_marks(options: Options, name: str) -> frozenset[str] | None:
    """The marks that take the usual ones' place in a column. Codes such as -99 only add to them."""
    codes = options.codes(name)
    return None if codes is None or (codes and all(map(numbers.is_number, codes))) else codes | {""}


def marks_in_numbers(options: Options, name: str) -> frozenset[str]:
    """What is missing in a column of numbers."""
    return own_marks(options, name) or MARKS


@dataclass
class Conventions:
    """How a file writes its numbers and its missing values, as its own cells show."""

    options: Options
    sep: str | None = None  # None in a workbook
    is_quoted: Callable[[str], bool] = lambda _: False
    late_words: Callable[[], set[str]] = set  # slowly, more of `used`, from pandas' columns
    seen: set[str] = field(default_factory=set)  # decimal marks that some cell can only have
    usual: set[str] = field(default_factory=set)  # those that much of a column can only have
    used: set[str] = field(default_factory=set)  # words that mark a missing number
    doubts: dict[str, Any] = field(default_factory=dict)

    def observe(self, cells: Sequence[Any], name: str) -> set[str]:
        """Learn from a column's distinct cells, and give its possible decimal marks."""
        marks = marks_in_numbers(self.options, name)
        present = [cell for cell in cells if cell not in marks]
        if not present or any(type(cell) not in (str, int, float) for cell in present):
            return set()
        texts = [cell for cell in present if isinstance(cell, str)]
        possible = numbers.common_decimals(texts)
        if possible:
            self.used |= WORDS.intersection(cells)
        if len(possible) == 1:
            self.seen |= possible
            proofs = sum(numbers.decimals_for(cell) == possible for cell in texts[:100])
            if proofs > max(2, len(present[:100]) / 4):
                self.usual |= possible
        return possible

    def decimal_of(self, texts: list[str], possible: set[str], name: str) -> str:
        """A column's decimal mark. A stray cell in another column never decides it."""
        if self.options.decimal in possible:
            return self.options.decimal
        doubtful = [cell for cell in texts if "," in cell or "." in cell]
        if len(possible) == 1 or not doubtful:
            return max(possible)
        points = not any("," in cell for cell in doubtful)
        if len(self.usual) == 1 and self.seen == self.usual:
            # A comma-separated file has its decimal commas typed in, more often than not.
            if not (points and self.usual == {self.sep}):
                return min(self.usual)
        elif (
            points
            and self.sep != ";"
            and ("," not in self.seen or self.sep == ",")
            and not numbers.looks_grouped(texts)
        ):
            return "."
        point, comma = (printed(numbers.parse(doubtful[0], mark)) for mark in ".,")
        raise FormdaError(
            f"{doubtful[0]!r} in column {name!r} could be {point} or {comma}. Say which mark "
            "is the decimal one, with decimal='.' or decimal=','."
        )

    def marks_in_labels(self, cells: list[Any], name: str) -> frozenset[str]:
        """What is missing among labels, where NA may be North America and None a treatment."""
        if own := own_marks(self.options, name):
            return own
        marks = SYMBOLS | (self.options.codes(name) or set())
        if WORDS.intersection(cells) - self.used:
            self.used, self.late_words = self.used | self.late_words(), set
        words = WORDS.intersection(cells) & (self.used | {"NA"})
        labels = [cell for cell in cells if cell not in marks and cell not in words]
        # R quotes its text, and leaves a missing value bare.
        if (
            "NA" in words
            and not self.is_quoted("NA")
            and ("NA" in self.used or all(map(self.is_quoted, labels[:3])))
        ):
            marks, words = marks | {"NA"}, words - {"NA"}
            if labels and not self.is_quoted(labels[0]):
                self.options.notes.append(
                    f"'NA' in {name!r} was read as missing, as it is among the numbers. If it is "
                    f"a category, pass missing={ {name: []}!r}."
                )
        if words:
            problem = f"{quote_all(sorted(words))} in column {name!r} may be a label or missing."
            self.doubts[name] = doubt(name, sorted(words), problem)
        return marks


def convert(
    columns: dict[int, pd.Series[Any]], names: list[str], conventions: Conventions
) -> dict[int, Any]:
    """Convert columns of raw cells, working on each one's distinct cells."""
    found, converted = {}, dict[int, Any]()
    for j, column in columns.items():
        converted[j] = column.array
        if not _is_clean_text(column, MARKS | (conventions.options.codes(names[j]) or set())):
            raw = pd.Series(column.unique(), dtype=column.dtype).dropna().tolist()
            cells = [_trimmed(cell) if isinstance(cell, str) else cell for cell in raw]
            found[j] = raw, cells, conventions.observe(cells, names[j])
    for j, (raw, cells, possible) in found.items():
        values = _numbers(cells, possible, names[j], conventions) if possible else None
        if values is None:
            marks = conventions.marks_in_labels(cells, names[j])
            values = _labels([None if cell in marks else cell for cell in cells])
            if columns[j].dtype == "str" and values.tolist() == raw:
                continue
        taken = values.array.take(columns[j].array.factorize()[0], allow_fill=True)
        whole = values.dtype == "boolean" and not taken.isna().any()
        converted[j] = taken.to_numpy(dtype=bool) if whole else taken
    return converted


def _is_clean_text(column: pd.Series[Any], marks: Iterable[str]) -> bool:
    """Names and identifiers have too many distinct cells to look at one by one."""
    if column.dtype != "str" or len(start := column[:200].dropna().unique().tolist()) < 50:
        return False
    if numbers.common_decimals([text for text in map(_trimmed, start) if text not in marks]):
        return False
    return not (column.isin(marks).any() or column.str.contains(_UNTRIMMED).any())


def _trimmed(cell: str) -> str:
    """Without padding, or the apostrophe that keeps a spreadsheet from running it."""
    cell = (cell if cell.isascii() else cell.translate(_SPACES)).strip()
    return cell[1:] if cell[:2] in {"'=", "'+", "'-", "'@"} else cell


def _labels(cells: list[Any]) -> pd.Series[Any]:
    """Distinct cells as truths, as dates, or else as text."""
    known = [cell for cell in cells if cell is not None]
    if not known:
        return pd.Series(cells, dtype=float)
    if all(str(cell).lower() in _TRUTHS for cell in known):
        return pd.Series([_TRUTHS.get(str(cell).lower()) for cell in cells], dtype="boolean")
    mixed = len({type(cell) for cell in known}) > 1
    return pd.Series([str(cell) if mixed and cell is not None else cell for cell in cells])


def _numbers(
    cells: list[Any], possible: set[str], name: str, conventions: Conventions
) -> pd.Series[Any] | None:
    """Distinct cells as numbers, or None if they have to stay text."""
    marks = marks_in_numbers(conventions.options, name)
    texts = [cell for cell in cells if isinstance(cell, str) and cell not in marks]
    # Beside decimal points in a comma-separated file, "1,2" may as well be two answers.
    given = conventions.options.decimal
    if conventions.sep == "," and possible == {","} and given != "," and "." in conventions.seen:
        if given is None:
            listed = [text for text in texts if "," in text]
            conventions.doubts[name] = {
                "values": listed,
                "message": f"Column {name!r} has {listed[0]!r}, while other columns have decimal "
                "points. Read it with decimal=',' if that is a number, or decimal='.' if not.",
            }
        return None
    decimal = conventions.decimal_of(texts, possible, name)
    parsed = {text: numbers.parse(text, decimal) for text in texts}
    # A workbook's 1.1 and 1.10 were typed as text to keep them apart.
    if conventions.sep is None and len(set(parsed.values())) < len(parsed):
        return None
    distinct = [np.nan if cell in marks else parsed.get(cell, cell) for cell in cells]
    if percentages := [text for text in texts if numbers.is_percentage(text)]:
        bare = [v for c, v in zip(cells, distinct, strict=True) if not numbers.is_percentage(c)]
        codes_given = conventions.options.codes(name) or ()
        if large := [v for v in bare if abs(v) > 1 and printed(v) not in codes_given]:
            conventions.doubts[name] = {
                "values": percentages,
                "message": f"Column {name!r} has {percentages[0]!r} beside {printed(large[0])}, "
                "which may be on another scale. Give all its cells a per cent sign, or none.",
            }
            return None
    values = pd.Series(distinct, dtype=float)
    whole = (
        (abs(values) < 2**53).all()
        and not (values % 1).any()
        and not any(decimal in text for text in texts)
    )
    return values.astype(int) if whole else values


def without_codes(column: pd.Series[Any], codes: Iterable[str]) -> pd.Series[Any]:
    """The column with the user's codes missing. Numbers go by value, so -99 is also -99.0."""
    values: list[Any] = list(codes)
    if values and column.dtype.kind in "iuf":
        values = [numbers.value(code) for code in map(str.strip, values) if numbers.is_number(code)]
    return column.mask(column.isin(values)) if values else column
