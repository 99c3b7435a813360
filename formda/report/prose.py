"""Sentences with italic symbols, numbers and citations, in which users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from string import Formatter
from typing import Any, NamedTuple, Self

from formda.report.formats import Format, one_line, show_alike


class Citable:
    """A table or figure, which prose can cite."""

    @property
    def identity(self) -> int:
        """The same for a copy that differs in its notes or labels."""
        return id(self)


class Label(NamedTuple):
    """What a table or figure is called in a document, and the name that links lead to."""

    kind: str
    number: int
    anchor: str

    def __str__(self) -> str:
        return f"{self.kind} {self.number}"


def titled(label: Label | None, title: str) -> str:
    """A title after its number, on one line."""
    return ". ".join(filter(None, (str(label or ""), title)))


class Run(NamedTuple):
    """A stretch of text in one style."""

    text: str
    italic: bool = False
    link: Label | None = None


class _Number(NamedTuple):
    value: float
    form: Format


class Text(str):
    """A string that also knows its symbols, numbers and citations.

    These lie beside the characters, never among them, so no plain string can be taken for markup.
    Whatever makes a plain string of it, as an f-string does, keeps the words and loses the rest.
    """

    parts: tuple[str | Run | _Number | Citable, ...]

    def __new__(cls, *parts: str | Run | _Number | Citable) -> Self:
        """Set the parts end to end."""
        text = super().__new__(cls, "".join(run.text for run in _runs(parts, {}, None)))
        text.parts = parts
        return text


def say(template: str, *values: Any) -> Text:
    """A sentence or phrase for a report.

    Parameters
    ----------
    template : str
        Your own words, never the user's. ``*F*`` is set in italics. ``{}`` takes a value as it is,
        or cites it if it is a table or picture; ``{:percent}`` prints it in a format of `show`.
        Where what it cites is absent, as in ``describe()``, the whole phrase is left out.
    *values

    Examples
    --------
    >>> say("{} differed, *F* = {:statistic}, *p* = {:p}.", "a*b*", 31.416, 1e-9)
    'a*b* differed, F = 31.42, p < .001.'
    """
    parts: list[str | Run | _Number | Citable] = []
    given = iter(values)
    for words, field, form, _ in Formatter().parse(template):
        parts += [Run(part, bool(i % 2)) for i, part in enumerate(words.split("*")) if part]
        if field is not None:
            value = next(given)
            if form:
                parts.append(_Number(value, int(form) if form.isdigit() else form))  # type: ignore[arg-type]
            else:
                parts.append(value if isinstance(value, str | Citable) else str(value))
    return Text(*parts)


def see(item: Citable | None) -> Text:
    """A citation in brackets, to end a clause: " (Table 2)", or nothing where that is absent.

    Examples
    --------
    >>> say("The groups differed{}.", see(None))
    'The groups differed.'
    """
    return Text() if item is None else say(" ({})", item)


def paragraph(*sentences: str) -> Text:
    """Sentences joined by spaces, keeping their italics and citations.

    Examples
    --------
    >>> paragraph("One.", "", say("*N* = {}.", 2))
    'One. N = 2.'
    """
    return joined(" ", sentences)


def joined(separator: str, phrases: Iterable[str]) -> Text:
    """Like ``str.join``, but empty phrases take no separator."""
    return Text(*(part for phrase in phrases for part in (_Between(separator), phrase)))


class _Between(str):
    """A separator, printed only with text on both sides."""


def runs(text: str) -> list[Run]:
    """Any string as runs, each on one line."""
    return [run._replace(text=one_line(run.text)) for run in _runs((text,), {}, None)]


def settled(text: str, labels: Mapping[int, Label], digits: int | None) -> Text:
    """With its citations numbered and its numbers rounded."""
    return Text(*runs(Text(*_runs((text,), labels, digits))))


def unbroken(text: str) -> Text:
    """With no place for a line to break inside "p < .001"."""
    return Text(*(r._replace(text=re.sub(" ([=<>]) $", "\xa0\\1\xa0", r.text)) for r in runs(text)))


def styled_like(text: str, lines: list[str]) -> Iterator[Text]:
    """The lines into which a text was wrapped, with its italics."""
    italic, at = [run.italic for run in runs(text) for _ in run.text], 0
    for line in lines:
        at = text.find(line, at)
        yield Text(*(Run(c, italic[at + i]) for i, c in enumerate(line)))
        at += len(line)


def uncited(text: Text) -> Text:
    """Without the phrases that cite a table or figure."""
    if any(isinstance(part, Citable) for part in text.parts):
        return Text()
    return Text(*(uncited(part) if isinstance(part, Text) else part for part in text.parts))


def _runs(parts: tuple[Any, ...], labels: Mapping[int, Label], digits: int | None) -> list[Run]:
    if any(isinstance(part, Citable) and part.identity not in labels for part in parts):
        return []
    found: list[Run] = []
    separator = ""
    for part in parts:
        if isinstance(part, _Between):
            separator = str(part) if found else ""
        elif new := [run for run in _part(part, labels, digits) if run.text]:
            sign = new[0].text[0]
            if isinstance(part, _Number) and sign in "<>" and found:  # p < .001, not p = <.001
                before, changed = re.subn("= $", f"{sign} ", found[-1].text)
                found[-1], new = found[-1]._replace(text=before), [Run(new[0].text[changed:])]
            found += [Run(separator), *new] if separator else new
            separator = ""
    return found


def _part(part: Any, labels: Mapping[int, Label], digits: int | None) -> Iterator[Run]:
    if isinstance(part, Text):
        yield from _runs(part.parts, labels, digits)
    elif isinstance(part, Citable):
        yield Run(str(labels[part.identity]), link=labels[part.identity])
    elif isinstance(part, _Number):
        yield Run(show_alike([part.value], part.form, digits)[0].replace("-", "−"))
    else:
        yield part if isinstance(part, Run) else Run(part)
