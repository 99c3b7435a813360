"""What every renderer is given, and the methods that lead to the renderers."""

from __future__ import annotations

import importlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from formda.errors import FormdaError, quote_all
from formda.files.writing import write_whole
from formda.report.formats import one_line
from formda.report.grid import Grid

RENDERERS = {
    ".txt": "text",
    ".md": "markdown",
    ".html": "html",
    ".tex": "latex",
    ".docx": "word",
    ".xlsx": "excel",
}


class Picture(NamedTuple):
    """A figure as PNG bytes."""

    caption: str
    png: bytes


@dataclass(frozen=True)
class Document:
    """A report in reading order. Prose and pictures are made only if a renderer asks."""

    title: str = ""
    prose: Callable[[], str] = str
    header: tuple[tuple[str, str], ...] = ()
    grids: tuple[Grid, ...] = ()
    pictures: Callable[[], list[Picture]] = list
    notes: tuple[str, ...] = ()

    @property
    def paragraphs(self) -> list[str]:
        """The prose, paragraph by paragraph."""
        return [" ".join(one_line(part).split()) for part in self.prose().split("\n\n") if part]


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

    @abstractmethod
    def _documents(self) -> list[Document]: ...

    def _render(self, name: str) -> str:
        bare = (replace(document, prose=str, pictures=list) for document in self._documents())
        return "\n\n".join(map(_renderer(name).render, bare))

    def as_text(self) -> str:
        """Plain text, at most 100 columns wide."""
        return self._render("text")

    def as_html(self) -> str:
        """HTML to put inside a page."""
        return self._render("html")

    def as_latex(self) -> str:
        """LaTeX to put inside a document that loads booktabs."""
        return self._render("latex")

    def as_markdown(self) -> str:
        """Markdown with pipe tables."""
        return self._render("markdown")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .txt, .md, .html, .tex, .docx or .xlsx file, whole or not at all."""
        write_whole({path: self.as_file(path)})

    def as_file(self, path: str | os.PathLike[str]) -> bytes:
        """The bytes that `save` would write to a file of this name."""
        return bytes(_renderer(check_report_path(path)).file(self._documents()))

    def __add__(self, other: Renderable) -> Report:
        return Report((self, other)) if isinstance(other, Renderable) else NotImplemented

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
    """Summaries and tables joined by ``+``, to print or save as one document."""

    parts: tuple[Renderable, ...]

    def _documents(self) -> list[Document]:
        return [document for part in self.parts for document in part._documents()]  # noqa: SLF001
