"""A header, tables and notes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from formda.errors import FormdaError, suggestion
from formda.report.document import Document, Picture, Renderable
from formda.report.formats import one_line
from formda.report.table import Table

T = TypeVar("T")


class NoSuchTableError(FormdaError, KeyError):
    """A title that the summary lacks."""

    __str__ = FormdaError.__str__


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Renderable):
    """The printed account of a result.

    It prints as text, shows as HTML in a notebook, and saves in six formats. A saved report opens
    with the result's ``describe()`` text; HTML and Word also hold its figures. Summaries and
    tables joined by ``+`` save as one document.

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

    def _documents(self) -> list[Document]:
        document = Document(
            one_line(self.title),
            self.prose,
            tuple((name, one_line(value)) for name, value in self.header.items()),
            tuple(table.grid for table in self.tables),
            self.pictures,
            tuple(map(one_line, self.notes)),
        )
        return [document]


def shows_summary(cls: type[T]) -> type[T]:
    """Have a notebook display a class of results as its ``summary()``."""
    shown: Any = cls
    shown._repr_html_ = lambda self: self.summary().as_html()
    shown._repr_markdown_ = lambda self: self.summary().as_markdown()
    return cls
