"""A worksheet that is filled a column at a time, and the idioms that its formulas share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from formda.errors import printed

# Stands for the number of the row in a formula. Users' text is in cells of its own, or in quotes,
# and never has this character, which a workbook cannot hold.
ROW = "\0"
HUGE = 1e300  # a cell cannot hold infinity


def letters(column: int) -> str:
    """A spreadsheet's name for a column, numbered from 0."""
    higher, last = divmod(column, 26)
    return (letters(higher - 1) if higher else "") + chr(ord("A") + last)


@dataclass
class Sheet:
    """Columns under headings: lists of values, or one formula for every row."""

    name: str
    columns: list[tuple[str, Any]] = field(default_factory=list)

    def values(self, heading: str, values: Iterable[Any]) -> str:
        """Add a column of values, and give its range."""
        self.columns.append((heading, listed := list(values)))
        at = letters(len(self.columns) - 1)
        return f"{self.name}!${at}$2:${at}${len(listed) + 1}"

    def formula(self, heading: str, formula: str) -> str:
        """Add a column of formulas, and give its cell in the row at hand."""
        self.columns.append((heading, formula))
        return f"{self.name}!{letters(len(self.columns) - 1)}{ROW}"


def span(first: str, last: str) -> str:
    """The range from one cell of a sheet to another."""
    return f"{first}:{last.partition('!')[2]}"


def or_error(number: str) -> str:
    """A whole number as it is, and an error for 0, without computing it twice."""
    return f"ROUND(1/(1/({number})),0)"


def alike(entries: list[Any]) -> list[Any]:
    """A list that is all numbers, or else all text, since programs differ on a mixture."""
    return entries if _are_numbers(entries) else list(map(printed, entries))


def _are_numbers(entries: list[Any]) -> bool:
    return all(isinstance(entry, int | float) for entry in entries)


def position(cell: str, among: str, entries: list[Any]) -> str:
    """Of a cell's value in a list. MATCH would ignore case, and take * and ? for patterns."""
    same = (
        f'({cell}<>"")*(1*{cell}=1*{among})' if _are_numbers(entries) else f"EXACT({cell},{among})"
    )
    return or_error(f"SUMPRODUCT({same}*(ROW({among})-1))")
