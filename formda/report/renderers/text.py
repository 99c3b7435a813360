"""Plain text in the manner of statsmodels, aligned by display width."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, zip_longest
from pathlib import Path

import wcwidth

from formda.report.blocks import Document, Facts, Heading, Image, Notes
from formda.report.formats import one_line
from formda.report.grid import GAP, Grid, span_of, wrap
from formda.report.prose import titled

WIDTH = 100

Align = Callable[[str, int], str]


def files(document: Document, path: Path) -> dict[Path, bytes]:
    """A text file."""
    return {path: (render(document) + "\n").encode()}


def render(document: Document) -> str:
    """The document in lines of at most 100 columns."""
    parts: list[list[str]] = []
    for before, block in pairwise([None, *document]):
        match block:
            case Heading(text, 1):
                parts.append([*(wcwidth.center(t, WIDTH) for t in wrap(text, WIDTH)), "=" * WIDTH])
            case Heading(text):
                parts.append([*wrap(text, WIDTH), "-" * min(wcwidth.width(text), WIDTH)])
            case Facts(items):
                above = parts.pop() if isinstance(before, Heading) else ["=" * WIDTH]
                parts.append([*above, *_header(items), "=" * WIDTH])
            case Grid():
                parts += [list(_table(*panel)) for panel in block.panels(WIDTH)]
            case Image(caption, _, label):
                parts.append(wrap(f"[{titled(label, caption)}]", WIDTH))
            case Notes(notes):
                numbered = (_hang(f"[{i}] ", one_line(note)) for i, note in enumerate(notes, 1))
                parts.append(["Notes:", *(line for lines in numbered for line in lines)])
            case str():
                parts.append(wrap(block, WIDTH))
    return "\n\n".join("\n".join(line.rstrip() for line in lines) for lines in parts)


def _header(items: Sequence[tuple[str, str]]) -> Iterator[str]:
    """Long entries take a line of their own; the short ones stand in two columns."""
    indent, half = max((len(name) for name, _ in items), default=0) + 3, WIDTH // 2
    short = []
    for name, value in items:
        label = f"{name}:".ljust(indent)
        if name == "Formula" or indent + wcwidth.width(value) > half - GAP:
            yield from _hang(label, value)
        else:
            short.append(label + value)
    middle = (len(short) + 1) // 2
    for left, right in zip_longest(short[:middle], short[middle:], fillvalue=""):
        yield wcwidth.ljust(left, half) + right


def _table(grid: Grid, widths: list[int]) -> Iterator[str]:
    k, total = len(grid.stub_headings), span_of(widths)
    numeric, tails = grid.numeric, grid.tails
    aligns: list[Align] = [wcwidth.ljust] * k
    aligns += [wcwidth.rjust if is_number else wcwidth.ljust for is_number in numeric]
    yield from wrap(titled(grid.label, grid.title), WIDTH)
    yield "=" * total
    if grid.spans:
        texts, sizes, start = [""] * k, widths[:k], k
        for text, span in grid.spans:
            texts.append(text)
            sizes.append(span_of(widths[start : start + span]))
            start += span
        centered: list[Align] = [wcwidth.center] * len(sizes)
        yield from _row(texts, sizes, centered, bottom=True)
        yield from _row(
            ["-" * n if t else "" for t, n in zip(texts, sizes, strict=True)], sizes, centered
        )
    yield from _row([*grid.stub_headings, *grid.headings], widths, aligns, bottom=True)
    yield "-" * total
    for stub, cells in grid.rows:
        padded = [
            cell.text + " " * (len(tail) - len(cell.halves[1]))
            for cell, tail in zip(cells, tails, strict=True)
        ]
        yield from _row([*stub, *padded], widths, aligns)
    yield "=" * total
    for note in grid.notes:
        yield from wrap(note, max(total, 80))


def _row(
    texts: Sequence[str], widths: Sequence[int], aligns: Sequence[Align], bottom: bool = False
) -> Iterator[str]:
    cells = [wrap(text, size) for text, size in zip(texts, widths, strict=True)]
    height = max(map(len, cells))
    if bottom:
        cells = [[""] * (height - len(lines)) + lines for lines in cells]
    for line in zip_longest(*cells, fillvalue=""):
        parts = zip(line, widths, aligns, strict=True)
        yield (" " * GAP).join(align(text, size) for text, size, align in parts)


def _hang(label: str, text: str) -> list[str]:
    lines = wrap(text, WIDTH - len(label))
    return [(" " * len(label) if i else label) + line for i, line in enumerate(lines)]
