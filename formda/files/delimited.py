"""CSV and its kin. A long, regular file is parsed as it is; any other is first made regular."""

import csv
import io
import mmap
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from formda.errors import FormdaError
from formda.files.body import Body, IrregularError
from formda.files.footer import FOOT_ROWS, count_footnotes
from formda.files.heading import HEAD_ROWS, Heading, find_heading, is_comment
from formda.files.options import Options
from formda.files.table import Table, assemble, column_names
from formda.files.text import (
    BLOCK_BYTES,
    Bytes,
    as_utf8,
    blocks,
    find_separator,
    mend_quotes,
    split,
)


@dataclass(frozen=True)
class TextTable:
    """A text file's table, with the rows that it came from."""

    table: Table
    body: Body
    sep: str

    def cells(self) -> pd.DataFrame:
        """The table's cells as they are written, with any row names as a first column."""
        texts = pd.DataFrame(self.body.texts(self.table.places, len(self.table.data)))
        return texts.fillna("").set_axis(self.table.headings, axis=1)


def read_delimited(file: Path, options: Options) -> TextTable:
    """The table in a text file."""
    with file.open("rb") as handle:
        stored = mmap.mmap(handle.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        raw = as_utf8(stored, options)
        return _find_table(raw, raw if isinstance(raw, bytes) else file, options)
    except UnicodeError as error:
        raise FormdaError(
            f"it is not {options.encoding} text throughout. Name its encoding with encoding=."
        ) from error


def _find_table(raw: Bytes, source: Path | bytes, options: Options) -> TextTable:
    """From UTF-8 bytes, and the file if they are its own."""
    if raw.find(b"\0") >= 0:
        raise FormdaError(
            "it holds NUL bytes, so it is damaged or not a text file. If it is UTF-16, pass "
            "encoding='utf-16'."
        )
    head, hint = _without_hint(b"".join(islice(blocks(raw), 4)).decode())
    if re.match(r'\W*(<(!doctype|html|\?xml|table)|{\s*")', head[:100], re.I):
        raise FormdaError("it is a web page, XML or JSON, and no table.")
    sep = options.sep or hint or find_separator(head)
    mended = mend_quotes(head, sep)
    rows = enumerate(islice(split(mended, sep), HEAD_ROWS), 1)
    page = {line: row for line, row in rows if not options.skips(line)}
    heading = _with_row_names(find_heading(page, options), page, sep)
    if len(raw) > BLOCK_BYTES and mended == head and not options.skip:
        with suppress(IrregularError):
            return _read(Body.as_written(source, raw, sep, heading, page), heading, sep, options)
    text = mend_quotes(_without_hint(str(raw, "utf-8"))[0], sep)
    return _read(_rewritten(text, sep, heading, options), heading, sep, options)


def _read(body: Body, heading: Heading, sep: str, options: Options) -> TextTable:
    names = column_names(heading, body.width)
    table = assemble(lambda n: body.columns(names, options, sep, n), heading, body.lines, options)
    return TextTable(table, body, sep)


def _without_hint(text: str) -> tuple[str, str | None]:
    """The text, and the separator that its first line gives for Excel."""
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    hint = re.match(r'"?sep=(.)"?(?=[\r\n])', text)
    return (text[hint.end() :], hint[1]) if hint else (text, None)


def _with_row_names(heading: Heading, page: dict[int, list[str]], sep: str) -> Heading:
    """R's write.table gives its row names no heading."""
    rows = [row for line, row in page.items() if line > heading.end and row and not is_comment(row)]
    if (
        sep != ","  # where the extra cell may come of a decimal comma
        and heading.names
        and all(len(row) == len(heading.names) + 1 for row in rows)
        and any(row[-1].strip() for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    ):
        return Heading(["", *heading.names], heading.end)
    return heading


def _rewritten(text: str, sep: str, heading: Heading, options: Options) -> Body:
    """The cases alone, one to a row: no heading, comments, empty rows or footnotes."""
    rows = enumerate(split(text, sep), 1)
    page = {line: row for line, row in rows if line > heading.end and not options.skips(line)}
    # An answer in quotes may start with # too.
    lines = [
        line
        for line, row in page.items()
        if not is_comment(row) or (any(row[1:]) and f'"{row[0][:10]}' in text)
    ]
    while lines and not "".join(page[lines[-1]]).strip():
        lines.pop()
    # Where spaces separate, the words of a remark are one cell.
    last = [page[line] for line in lines[-FOOT_ROWS:]]
    if sep == " " and heading.names:
        last = [row if len(row) == len(heading.names) else [" ".join(row)] for row in last]
    lines = lines[: len(lines) - count_footnotes(last)]
    lines = [line for line in lines if "".join(page[line]).strip()]
    if not lines:
        raise FormdaError("it has no rows of data.")
    cases = [page[line] for line in lines]
    width = len(heading.names) or max(map(len, cases))
    for line, row in zip(lines, cases, strict=True):
        if len(row) > width and "".join(row[width:]).strip():
            raise FormdaError(
                f"line {line:,} has more cells than there are column names. Put quotes around a "
                f"cell that holds {sep!r}, or pass sep=, header= or skip=[{line}]."
            )
        if len(row) < width and sep == " ":
            raise FormdaError(
                f"line {line:,} has {len(row)} of {width} cells, and spaces do not show which are "
                f"empty. Write NA in those, or pass sep= or skip=[{line}]."
            )
    others = min(map(len, cases[-FOOT_ROWS:-1]), default=0)
    is_partial = len(cases[-1]) < min(others, width) or re.fullmatch('"[^"]+', cases[-1][-1])
    if is_partial and lines[-1] == max(page) and text[-1] not in "\r\n":
        raise FormdaError(
            f"it seems cut short, in the middle of line {lines[-1]:,}. Pass skip=[{lines[-1]}] to "
            "leave that line out."
        )
    buffer = io.StringIO()
    csv.writer(buffer, delimiter="\t").writerows(row[:width] for row in cases)
    return Body(buffer.getvalue().encode(), text.encode(), "\t", width, lines, cases[:HEAD_ROWS])
