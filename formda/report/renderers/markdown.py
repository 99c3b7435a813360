"""Markdown with pipe tables, for GitHub, Pandoc and Quarto."""

import re
from collections.abc import Iterator, Sequence

import wcwidth

from formda.report.document import Document
from formda.report.grid import Grid

_MARKUP = re.compile(
    r"[\\`*_{}\[\]|$~^#@]|^(?:[-+>=:]|\d+[.)])(?= |$)|&(?=#?\w+;)|<(?=[A-Za-z/!?])"
)
_ENTITIES = {"&": "&amp;", "<": "&lt;"}


def file(documents: list[Document]) -> bytes:
    """A Markdown file."""
    return ("\n\n".join(map(render, documents)) + "\n").encode()


def render(document: Document) -> str:
    """Markdown in which no label can become markup."""
    parts = [f"## {_escape(document.title)}"] if document.title else []
    parts += map(_escape, document.paragraphs)
    if document.header:
        parts.append("\n".join(f"- {name}: {_escape(value)}" for name, value in document.header))
    for grid in document.grids:
        parts += [
            f"**{_escape(grid.title.strip())}**",
            "\n".join(_table(grid)),
            *map(_escape, grid.notes),
        ]
    if document.notes:
        numbered = (f"{i}. {_escape(note)}" for i, note in enumerate(document.notes, 1))
        parts += ["**Notes**", "\n".join(numbered)]
    return "\n\n".join(parts)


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
