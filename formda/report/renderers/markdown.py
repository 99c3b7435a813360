"""Markdown with pipe tables, for GitHub, Pandoc and Quarto."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import wcwidth

from formda.report.blocks import Document, Facts, Heading, Image, Notes
from formda.report.formats import one_line
from formda.report.grid import Grid
from formda.report.prose import titled

_MARKUP = re.compile(
    r"[\\`*_{}\[\]|$~^#@]|^(?:[-+=:]|\d+[.)])(?= |$)|^>(?![\d.]+%?$)|^-(?=-)|"
    r"&(?=#?\w+;)|<(?=[A-Za-z/!?])"
)
_ENTITIES = {"&": "&amp;", "<": "&lt;"}


def files(document: Document, path: Path) -> dict[Path, bytes]:
    """A Markdown file."""
    return {path: (render(document) + "\n").encode()}


def render(document: Document) -> str:
    """Markdown in which no label can become markup."""
    parts: list[str] = []
    for block in document:
        match block:
            case Heading(text, level):
                parts.append(f"#{'#' * level} {_escape(text)}")
            case Facts(items):
                parts.append("\n".join(f"- {name}: {_escape(value)}" for name, value in items))
            case Grid():
                title = _escape(titled(block.label, block.title).strip())
                parts += [title and f"**{title}**", "\n".join(_table(block))]
                parts += map(_escape, block.notes)
            case Image(caption, _, label):
                parts.append(_escape(f"[{titled(label, caption)}]"))
            case Notes(notes):
                numbered = (f"{i}. {_escape(one_line(note))}" for i, note in enumerate(notes, 1))
                parts += ["**Notes**", "\n".join(numbered)]
            case str():
                parts.append(_escape(block))
    return "\n\n".join(filter(None, parts))


def _escape(text: str) -> str:
    return _MARKUP.sub(lambda m: _ENTITIES.get(m[0], f"{m[0][:-1]}\\{m[0][-1]}"), text)


def _table(grid: Grid) -> Iterator[str]:
    # A pipe table has one heading row, so a spanner leads its first heading, or all if they repeat.
    repeats = len(set(grid.headings)) < len(grid.headings)
    headings = [
        f"{spanner}: {heading}" if spanner and (repeats or spanner != before) else heading
        for before, spanner, heading in zip(
            ("", *grid.spanners), grid.spanners, grid.headings, strict=False
        )
    ]
    rows = [
        [*grid.stub_headings, *headings],
        *([*stub, *(c.text for c in cells)] for stub, cells in grid.rows),
    ]
    rows = [[_escape(text) for text in row] for row in rows]
    widths = [max(3, *map(wcwidth.width, column)) for column in zip(*rows, strict=True)]
    right = [False] * len(grid.stub_headings) + grid.numeric

    def line(texts: Sequence[str]) -> str:
        cells = zip(texts, widths, right, strict=True)
        return (
            "| "
            + " | ".join((wcwidth.rjust if r else wcwidth.ljust)(t, w) for t, w, r in cells)
            + " |"
        )

    yield line(rows[0])
    yield line(["-" * (w - 1) + (":" if r else "-") for w, r in zip(widths, right, strict=True)])
    yield from map(line, rows[1:])
