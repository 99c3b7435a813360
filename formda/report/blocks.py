"""A document: headings, paragraphs, tables and figures in reading order."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from typing import Any, NamedTuple

from formda.checks import check_count
from formda.errors import FormdaError
from formda.report.grid import Grid
from formda.report.prose import Citable, Label, Text, runs, settled

DPI = 200


@dataclass(frozen=True)
class Heading:
    """A title at level 1, or the heading of a section at level 2 or 3.

    Examples
    --------
    >>> Heading("Discussion").level
    2
    """

    text: str
    level: int = 2

    def __post_init__(self) -> None:
        check_count("level", self.level, 1, 3)


class Facts(NamedTuple):
    """The named entries at the head of a summary."""

    items: tuple[tuple[str, str], ...]


class Notes(NamedTuple):
    """The list that ends a summary."""

    items: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Picture(Citable):
    """A figure with its caption.

    Parameters
    ----------
    caption : str
    figure : Figure or callable
        A function that returns the figure is called only if the figure is needed; if it raises
        `FormdaError`, a method's report goes without.

    Examples
    --------
    >>> import formda
    >>> fit = formda.discriminant("species ~ .", formda.datasets.load("iris"))
    >>> paper = fit.summary() + formda.Picture("Territorial map", fit.plot("territory"))
    """

    caption: str
    figure: Any | Callable[[], Any]

    def __post_init__(self) -> None:
        if not (callable(self.figure) or hasattr(self.figure, "savefig")):
            raise FormdaError(f"A Picture needs a Figure, not a {type(self.figure).__name__}.")

    @cached_property
    def png(self) -> bytes:
        """The figure as a PNG file; empty if it cannot be drawn."""
        try:
            figure = self.figure() if callable(self.figure) else self.figure
        except FormdaError:
            return b""
        figure.savefig(buffer := BytesIO(), format="png", dpi=DPI)
        return buffer.getvalue()


class Image(NamedTuple):
    """A picture in its place in a document."""

    caption: str
    png: bytes
    label: Label


# A string is a paragraph. Renderers get each picture as an Image, and numbered grids.
Block = Heading | str | Facts | Grid | Picture | Notes
Document = list[Heading | str | Facts | Grid | Image | Notes]


def cited(blocks: Iterable[Block]) -> set[int]:
    """The identities of the tables and pictures that paragraphs cite."""

    def within(part: object) -> set[int]:
        if isinstance(part, Text):
            return set().union(*map(within, part.parts))
        return {part.identity} if isinstance(part, Citable) else set()

    return set().union(*map(within, blocks))


def compose(blocks: list[Block], digits: int | None, numbered: bool) -> Document:
    """Drop repeated tables and figures, number the others, and settle the prose that cites them."""
    first: dict[object, Label] = {}
    labels: dict[int, Label] = {}
    notes: dict[Label, dict[str, None]] = {}
    kept: list[tuple[Block, Label | None]] = []
    for block in blocks:
        if not isinstance(block, Grid | Picture):
            kept.append((block, None))
        elif isinstance(block, Grid) or block.png:
            kind, content = _content(block)
            if content not in first:
                number = 1 + sum(label.kind == kind for label in first.values())
                # From the content, so that two files in one thesis do not share an anchor.
                anchor = f"{kind.lower()}{number}-{zlib.crc32(repr(content).encode()):08x}"
                first[content] = Label(kind, number, anchor)
                kept.append((block, first[content]))
            label = labels[block.identity] = first[content]
            notes.setdefault(label, {}).update(dict.fromkeys(getattr(block, "notes", ())))

    def settle(text: str) -> Text:
        return settled(text, labels, digits)

    document: Document = []
    for block, label_ in kept:
        if isinstance(block, Grid) and label_:
            own = tuple(map(settle, notes[label_]))
            document.append(replace(block, notes=own, label=label_ if numbered else None))
        elif isinstance(block, Picture) and label_:
            document.append(Image(settle(block.caption), block.png, label_))
        elif isinstance(block, str):
            document += [text] if runs(text := settle(block)) else []
        elif isinstance(block, Heading):
            document.append(replace(block, text=settle(block.text)))
        elif isinstance(block, Facts | Notes):
            document.append(block)
    return document


def _content(block: Grid | Picture) -> tuple[str, object]:
    if isinstance(block, Grid):
        return "Table", replace(block, notes=())
    return "Figure", (block.caption, block.png)
