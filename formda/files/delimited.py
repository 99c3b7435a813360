"""CSV and its kin. The first lines settle the layout; pandas then reads the rest once."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections import Counter
from itertools import islice
from typing import Any

import chardet
import numpy as np
import pandas as pd

from formda.errors import FormdaError
from formda.files import layout, numbers
from formda.files.cells import WORDS, Dialect, convert

SEPARATORS = ("\t", ";", ",", "|", "،", "؛", "，")
SAMPLE_BYTES = 2**20


def read_delimited(
    raw: bytes, dialect: Dialect, sep: str | None, encoding: str | None
) -> pd.DataFrame:
    """The table in a text file."""
    raw = _as_utf8(raw, encoding).removeprefix(b"\xef\xbb\xbf").rstrip(b"\x1a")
    if b"\0" in raw:
        raise FormdaError("it holds NUL bytes, so it is damaged or not a text file.")
    if re.match(rb'\s*(<(!doctype|html|\?xml)|\[?\s*{\s*")', raw, re.I):
        raise FormdaError("it is a web page, XML or JSON, and no table.")
    # Whole lines only, and at least the first two.
    head = raw[: raw.find(b"\n", max(SAMPLE_BYTES, raw.find(b"\n") + 1)) + 1 or None].decode()
    lines = list(islice(io.StringIO(head, newline=""), 4 * layout.HEAD_ROWS))
    if hint := re.fullmatch(r'"?sep=(.)"?\s*', "".join(lines[:1])):  # Excel's own
        sep, lines[0] = sep or hint[1], " " * (len(lines[0].encode()) - 1) + "\n"
    sep = _check_separator(sep) if sep is not None else _find_separator(lines)
    if not sep.isascii():
        return read_delimited(raw.replace(sep.encode(), b"\t"), dialect, "\t", "utf-8")
    dialect.usual = None if sep == ";" else "."
    reader = _rows(lines, sep)
    rows, ends = (
        zip(*((row, reader.line_num) for row in islice(reader, layout.HEAD_ROWS)), strict=True)
        if lines
        else ((), ())
    )
    at = layout.find_header(rows, dialect)
    start = len("".join(lines[: ends[at]]).encode()) if at >= 0 else 0
    stop = _end_of_data(raw, start, sep, dialect)
    body = list(
        islice(
            _rows(
                io.StringIO(raw[start : min(stop, len(head.encode()))].decode(), newline=""), sep
            ),
            layout.HEAD_ROWS,
        )
    )
    if not any(map(any, body)):
        raise FormdaError("it has no rows of data.")
    names = _names(rows[at] if at >= 0 else None, body, ends[at] if at >= 0 else 0, sep)
    if (
        re.search(rf'^"[^\n]*[{re.escape(sep)}]NA[{re.escape(sep)}\r\n]', head, re.M)
        and b'"NA"' not in raw
    ):
        dialect.used.add("NA")  # R quotes its text, and leaves a missing value bare
    return _parse(raw[:stop], start, names, body, sep, dialect, ends[at] if at >= 0 else 0)


def _as_utf8(raw: bytes, encoding: str | None) -> bytes:
    encoding = encoding or chardet.detect(_evidence(raw), prefer_superset=True)["encoding"]
    if encoding is None:
        raise FormdaError("it is not a text file. Is its ending right?")
    try:
        return raw if encoding == "utf-8" and raw.isascii() else raw.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        raise FormdaError(
            f"it is not {encoding} text ({error}). Name its encoding with encoding=."
        ) from error


def _evidence(raw: bytes) -> bytes:
    """What tells the encoding: the cells with letters beyond ASCII, which numbers would drown."""
    if b"\0" in raw[:100]:  # wide characters, or no text at all
        return raw[:SAMPLE_BYTES]
    first = len(raw) if raw.isascii() else int((np.frombuffer(raw, np.uint8) > 127).argmax())
    cells = re.split(rb'[\r\n\t;,"]', raw[max(first - 100, 0) : first + SAMPLE_BYTES])
    return b" ".join(dict.fromkeys(cell for cell in cells if not cell.isascii()))


def _rows(lines: Any, sep: str) -> Any:
    return csv.reader(lines, delimiter=sep, skipinitialspace=True)


def _check_separator(sep: str) -> str:
    sep = "\t" if sep in ("\\t", "tab") else sep
    if not isinstance(sep, str) or len(sep) != 1:
        raise FormdaError(f"sep must be one character, not {sep!r}.")
    return sep


def _find_separator(lines: list[str]) -> str:
    """The one that cuts most lines into the same number of cells; the comma may be a decimal."""

    def lines_that_agree(sep: str) -> int:
        widths = Counter(
            len(row) for row in islice(_rows(lines, sep), layout.HEAD_ROWS) if len(row) > 1
        )
        return max(widths.values(), default=0)

    scores = {sep: lines_that_agree(sep) for sep in SEPARATORS}
    n_lines = sum(bool(line.strip()) for line in lines[: layout.HEAD_ROWS])
    if 2 * max(scores.values()) < n_lines and lines_that_agree(" ") >= max(0.9 * n_lines, 2):
        return " "
    return next(sep for sep in SEPARATORS if scores[sep] >= 0.8 * max(scores.values()))


def _end_of_data(raw: bytes, start: int, sep: str, dialect: Dialect) -> int:
    """Where any footnotes begin. A file that stops in the middle of a row is refused."""
    tail = raw[max(start, len(raw) - SAMPLE_BYTES) :].splitlines(keepends=True)[
        -2 * layout.MAX_FOOTNOTES :
    ]
    if any(line.count(b'"') % 2 for line in tail):
        return len(raw)  # cells that span lines
    rows = list(_rows((line.decode(errors="replace") for line in tail), sep))
    extra = layout.count_footnotes(rows, dialect)
    if (
        not extra
        and len(rows) > 1
        and raw[-1:] not in b"\r\n"
        and len(rows[-1]) < min(map(len, rows[:-1]))
    ):
        raise FormdaError(
            f"it seems cut short: its last line has {len(rows[-1])} of {len(rows[-2])} cells."
        )
    return len(raw) - sum(map(len, tail[len(tail) - extra :]))


def _names(header: list[str] | None, body: list[list[str]], skipped: int, sep: str) -> list[str]:
    width = max(map(len, body))
    if header is None:
        return [f"V{j + 1}" for j in range(width)]
    long = [i for i, row in enumerate(body) if any(cell.strip() for cell in row[len(header) :])]
    if (
        long
        and len(long) == sum(map(any, body))
        and width == len(header) + 1
        and len({body[i][0] for i in long}) == len(long)
        and sep != ","
    ):
        header = ["", *header]  # R's write.table gives its row names no heading
    elif long:
        raise _too_many_cells(skipped + long[0] + 1, sep)
    return layout.column_names(header, max(width, len(header)))


def _too_many_cells(line: int, sep: str) -> FormdaError:
    return FormdaError(
        f"line {line:,} has more cells than there are column names. Put quotes around a cell that "
        f"holds {sep!r}, or pass sep= or header=."
    )


def _parse(
    data: bytes,
    start: int,
    names: list[str],
    head: list[list[str]],
    sep: str,
    dialect: Dialect,
    skipped: int,
) -> pd.DataFrame:
    """Columns that begin as plain numbers are left to pandas; the others are read as text."""
    samples = [list({row[j].strip() for row in head if j < len(row)}) for j in range(len(names))]
    possible = [dialect.observe(cells) for cells in samples]
    settled, decimal = dialect.settled, dialect.settled or dialect.usual or ","
    plain = re.compile(
        rf"[+-]?\d*[{decimal if settled or dialect.usual else '+'}]?\d*(?:[eE][+-]?\d+)?", re.ASCII
    )
    numeric = []
    for j, cells in enumerate(samples):
        present = [cell for cell in cells if cell not in dialect.marks]
        doubtful = not settled and numbers.looks_grouped(present)
        if (
            decimal in possible[j]
            and decimal != sep
            and not doubtful
            and all(map(plain.fullmatch, present))
        ):
            numeric.append(j)

    def load(types: dict[int, str | None]) -> dict[int, pd.Series[Any]]:
        marks: Any = {j: [""] if kind else sorted(dialect.marks) for j, kind in types.items()}
        buffer = io.BytesIO(data)
        buffer.seek(start)
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                table = pd.read_csv(
                    buffer,
                    sep=sep,
                    header=None,
                    names=range(len(names)),
                    index_col=False,
                    usecols=None if len(types) == len(names) else list(types),
                    dtype={j: kind for j, kind in types.items() if kind},
                    decimal="." if decimal == sep else decimal,
                    keep_default_na=False,
                    na_values=marks,
                    skipinitialspace=True,
                )
        except pd.errors.ParserError as error:
            if line := re.search(r"Expected \d+ fields in line (\d+)", str(error)):
                raise _too_many_cells(skipped + int(line[1]), sep) from error
            raise FormdaError("it is cut short, or a quotation mark is never closed.") from error
        return {j: table[j] for j in types}

    # pandas reads a few distinct cells fastest as categories.
    columns = load(
        {
            j: None
            if j in numeric
            else "category"
            if 0 < len(set(cells) - {""}) < len(head) / 4 and "" not in cells
            else "str"
            for j, cells in enumerate(samples)
        }
    )
    # Whole numbers said nothing of the decimal mark, so the fractions after them must show it.
    unsure = [
        j
        for j in numeric
        if not (settled or dialect.usual)
        and columns[j].dtype.kind == "f"
        and (columns[j] % 1).any()
    ]
    if unsure and re.search(rb"\d,(\d\d?|\d{4,})[;\r\n]", data[start:]):
        dialect.shown.add(",")
    spoilt = [
        j
        for j in numeric
        if columns[j].dtype.kind not in "if" or (j in unsure and dialect.settled != ",")
    ]
    columns |= load(dict.fromkeys(spoilt, "str")) if spoilt else {}
    texts = {j: column for j, column in columns.items() if j not in numeric or j in spoilt}
    # A word such as NA is judged by whether the numbers use it too, however far down.
    unsettled = WORDS.intersection(cell for j in texts for cell in samples[j]) - dialect.used
    gappy = [j for j in numeric if j not in texts and columns[j].hasnans] if unsettled else []
    for column in load(dict.fromkeys(gappy, "str")).values() if gappy else ():
        dialect.used.update(column[column.isin(WORDS)].unique())
    return layout.assemble(columns | convert(texts, names, dialect), names)
