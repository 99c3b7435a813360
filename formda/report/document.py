"""What can be printed, saved and joined, and the way from there to the renderers."""

from __future__ import annotations

import importlib
import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from formda.checks import check_count
from formda.errors import FormdaError, quote_all
from formda.files.writing import write_whole
from formda.report.additions import as_blocks
from formda.report.blocks import Block, Document, Picture, cited, compose
from formda.report.grid import Grid
from formda.report.prose import unbroken

RENDERERS = {
    ".txt": "text",
    ".md": "markdown",
    ".html": "html",
    ".tex": "latex",
    ".docx": "word",
    ".xlsx": "excel",
}
# These have figures, true minus signs and one number of decimals in a column.
TYPESET = {"html", "latex", "word"}
MAX_DIGITS = 15


def check_report_path(path: str | os.PathLike[str]) -> str:
    """The renderer for a file's ending."""
    suffix = Path(path).suffix.lower()
    if suffix not in RENDERERS:
        raise FormdaError(f"Cannot save {str(path)!r}: end its name in {quote_all(RENDERERS)}.")
    return RENDERERS[suffix]


def _renderer(name: str) -> Any:
    return importlib.import_module(f"formda.report.renderers.{name}")


class Renderable(ABC):
    """The formats that a table and a summary share."""

    __pandas_priority__ = 5000  # above a DataFrame's, so that frame + summary comes here

    @abstractmethod
    def _blocks(self, prose: bool, pictures: bool) -> list[Block]:
        """In reading order, with or without the prose and pictures that only files get."""

    def _document(self, name: str, saved: bool, digits: int | None = None) -> Document:
        typeset = name in TYPESET
        blocks = self._blocks(saved, saved and typeset)
        cites = cited(blocks)
        for i, block in enumerate(blocks):
            if isinstance(block, Grid):
                grid = block.rounded(digits) if typeset or digits is not None else block
                grid = grid.with_minus_signs() if typeset else grid
                blocks[i] = grid if name == "excel" else grid.paired()
        several = len(blocks) > 1 or isinstance(blocks[0], Picture)
        numbered = bool(cites) or name == "latex" or (saved and typeset and several)
        document = compose(blocks, digits, numbered)
        return [unbroken(b) if typeset and isinstance(b, str) else b for b in document]

    def _render(self, name: str) -> str:
        return str(_renderer(name).render(self._document(name, saved=False)))

    def as_text(self) -> str:
        """Plain text, at most 100 columns wide."""
        return self._render("text")

    def as_html(self) -> str:
        """HTML to put inside a page."""
        return self._render("html")

    def as_latex(self) -> str:
        """LaTeX to put inside a document that loads booktabs; a figure is left as a frame."""
        return self._render("latex")

    def as_markdown(self) -> str:
        """Markdown with pipe tables."""
        return self._render("markdown")

    def save(self, path: str | os.PathLike[str], digits: int | None = None) -> None:
        """Write a .txt, .md, .html, .tex, .docx or .xlsx file, whole or not at all.

        Parameters
        ----------
        path : str or path
            The figures of ``paper.tex`` are written beside it, as ``paper-figure1.png`` and so on.
        digits : int, optional
            The decimals of statistics in tables and prose. Counts, percentages, p-values and
            equations keep theirs, and a column in the data's units keeps enough to show each value.
        """
        write_whole(self.as_files(path, digits))

    def as_files(self, path: str | os.PathLike[str], digits: int | None = None) -> dict[str, bytes]:
        """The bytes of each file that `save` would write, by path; the document comes last."""
        name = check_report_path(path)
        digits = None if digits is None else check_count("digits", digits, 0, MAX_DIGITS)
        files = _renderer(name).files(self._document(name, True, digits), Path(path))
        return {str(where): content for where, content in files.items()}

    def __add__(self, other: Any) -> Report:
        part = other if isinstance(other, Renderable) else as_blocks(other)
        return NotImplemented if part is None else Report((self, part))

    def __radd__(self, other: Any) -> Report:
        return NotImplemented if (part := as_blocks(other)) is None else Report((part, self))

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return self.as_html()

    def _repr_markdown_(self) -> str:
        return self.as_markdown()

    def _repr_latex_(self) -> str:
        return self.as_latex()


@dataclass(frozen=True, eq=False, repr=False)
class Report(Renderable):
    """Summaries, tables, frames, figures and paragraphs joined by ``+``, as one document."""

    parts: tuple[Renderable | list[Block], ...]

    def _blocks(self, prose: bool, pictures: bool) -> list[Block]:
        return [
            block
            for part in self.parts
            for block in (part if isinstance(part, list) else part._blocks(prose, pictures))  # noqa: SLF001
        ]
