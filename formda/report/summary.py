"""A header, tables and notes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import pandas as pd

from formda.errors import FormdaError, suggestion
from formda.report.blocks import Block, Facts, Heading, Notes, Picture
from formda.report.document import Renderable
from formda.report.formats import one_line
from formda.report.prose import Text, joined, paragraph, uncited
from formda.report.table import Table

T = TypeVar("T")


class NoSuchTableError(FormdaError, KeyError):
    """A title that the summary lacks."""

    __str__ = FormdaError.__str__


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Renderable):
    """The printed account of a result.

    It prints as text, shows as HTML in a notebook, and saves in six formats. A saved report opens
    with the result's ``describe()`` text; HTML, LaTeX and Word also hold its figures. ``+`` joins
    it to another summary, a table, a DataFrame, a Figure or a paragraph, as one document in which
    no table is repeated.

    Attributes
    ----------
    title : str
    header : mapping
    tables : list of Table
        Each has the same ``as_…`` and ``save`` methods as the whole.
    notes : sequence of str

    Examples
    --------
    >>> import formda
    >>> summary = formda.discriminant("species ~ .", formda.datasets.load("iris")).summary()
    >>> summary["Eigenvalues"]["eigenvalue"].round(2).tolist()
    [32.19, 0.29]
    >>> summary.table("Eigenvalues").as_markdown().splitlines()[0]
    '**Eigenvalues**'
    """

    title: str
    header: Mapping[str, str]
    tables: list[Table]
    notes: Sequence[str] = ()
    prose: Callable[[], str] = str
    pictures: Callable[[], list[Picture]] = list

    def table(self, title: str) -> Table:
        """The table with this title, in any case."""
        for table in self.tables:
            if table.title.casefold() == str(title).casefold():
                return table
        titles = [table.title for table in self.tables]
        raise NoSuchTableError(f"The summary has no table {title!r}. {suggestion(title, titles)}")

    def __getitem__(self, title: str) -> pd.DataFrame:
        return self.table(title).data.copy()

    def __contains__(self, title: str) -> bool:
        return any(table.title.casefold() == title.casefold() for table in self.tables)

    def _blocks(self, prose: bool, pictures: bool) -> list[Block]:
        return [
            Heading(self.title, 1),
            *(_paragraphs(self.prose()) if prose else ()),
            Facts(tuple((name, one_line(value)) for name, value in self.header.items())),
            *(table.grid for table in self.tables),
            *(self.pictures() if pictures else ()),
            *([Notes(tuple(self.notes))] if self.notes else ()),
        ]


Passage = Heading | str | Table | Picture


@dataclass(frozen=True, eq=False, repr=False)
class Manuscript(Summary):
    """A summary whose tables and figures stand among the paragraphs that cite them."""

    body: Sequence[Passage] = ()

    @classmethod
    def of(cls, title: str, methods: Sequence[Passage], results: Sequence[Passage]) -> "Manuscript":
        """A Method section and a Results section."""
        body = [Heading("Method"), *methods, *([Heading("Results"), *results] if results else ())]
        return cls(
            title,
            {},
            [item for item in body if isinstance(item, Table)],
            prose=partial(description, methods, results),
            pictures=partial(list, [item for item in body if isinstance(item, Picture)]),
            body=body,
        )

    def _blocks(self, prose: bool, pictures: bool) -> list[Block]:
        return [Heading(self.title, 1), *blocks_of(self.body)]


def blocks_of(passages: Sequence[Passage]) -> list[Block]:
    """Passages as they stand in a manuscript."""
    return [item.grid.rounded(None) if isinstance(item, Table) else item for item in passages]


def description(*sections: Sequence[Passage]) -> Text:
    """The words of each section as one paragraph, without the citations."""
    texts = (paragraph(*(item for item in part if isinstance(item, str))) for part in sections)
    return joined("\n\n", map(uncited, texts))


def _paragraphs(prose: str) -> list[str]:
    if isinstance(prose, Text):
        parts = groupby(prose.parts, lambda part: part == "\n\n")
        return [Text(*words) for is_break, words in parts if not is_break]
    return [" ".join(part.split()) for part in prose.split("\n\n")]


def shows_summary(cls: type[T]) -> type[T]:
    """Have a notebook display a class of results as its ``summary()``."""
    shown: Any = cls
    shown._repr_html_ = lambda self: self.summary().as_html()
    shown._repr_markdown_ = lambda self: self.summary().as_markdown()
    return cls
