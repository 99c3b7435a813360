"""CSV and its kin. The encoding, the separator, and where the names and the data are."""

import codecs
import csv
import io
import mmap
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import pandas as pd

from formda.errors import FormdaError
from formda.files import layout
from formda.files.body import Body, read_columns, too_many_cells
from formda.files.cells import Dialect

Bytes = bytes | mmap.mmap

SEPARATORS = ("\t", ";", ",", "|", "،", "؛", "，")
SAMPLE_BYTES = 2**20
FEW_LETTERS = 6


def read_delimited(
    file: Path, dialect: Dialect, sep: str | None, encoding: str | None
) -> pd.DataFrame:
    """The table in a text file."""
    with file.open("rb") as handle, mmap.mmap(handle.fileno(), 0, access=mmap.ACCESS_READ) as raw:
        encoding = encoding or _detect(_evidence(raw), dialect)
        try:
            if codecs.lookup(encoding).name in {"utf-8", "utf-8-sig"}:
                return _read(raw, file, dialect, sep)
            return _read(codecs.decode(raw[:], encoding).encode(), None, dialect, sep)
        except (UnicodeError, LookupError) as error:
            raise FormdaError(
                f"it is not {encoding} text. Name its encoding with encoding=."
            ) from error


def _detect(evidence: bytes, dialect: Dialect) -> str:
    encoding = chardet.detect(evidence, prefer_superset=True)["encoding"]
    if encoding is None:
        raise FormdaError("it is not a text file. Is its ending right?")
    if "utf" not in encoding.lower() and sum(byte > 127 for byte in evidence) < FEW_LETTERS:
        dialect.notes.append(
            f"There are too few special letters to be sure of the encoding. As {encoding} they "
            "read "
            f"{evidence.decode(encoding, 'replace')!r}; if that is wrong, pass encoding=."
        )
    return encoding


def _evidence(raw: Bytes) -> bytes:
    """What tells the encoding: the cells with letters beyond ASCII, which numbers would drown."""
    if b"\0" in raw[:100]:  # wide characters, or no text at all
        return raw[:SAMPLE_BYTES]
    starts = range(0, len(raw), SAMPLE_BYTES)
    at = next((i for i in starts if not raw[i : i + SAMPLE_BYTES].isascii()), len(raw))
    cells = re.split(rb'[\r\n\t;,"]', raw[max(at - 100, 0) : at + SAMPLE_BYTES + 100])
    return b" ".join(
        dict.fromkeys(
            cell
            for cell in cells[: -1 if len(raw) > at + SAMPLE_BYTES else None]
            if not cell.isascii()
        )
    )


def _read(raw: Bytes, file: Path | None, dialect: Dialect, sep: str | None) -> pd.DataFrame:
    """From UTF-8 bytes, which are those of `file` if there is one."""
    # Whole lines only, and at least the first two.
    head = raw[: raw.find(b"\n", max(SAMPLE_BYTES, raw.find(b"\n") + 1)) + 1 or None].decode()
    if raw.find(b"\0") >= 0:
        raise FormdaError("it holds NUL bytes, so it is damaged or not a text file.")
    if re.match(r'\W*(<(!doctype|html|\?xml)|{\s*")', head[:100], re.I):
        raise FormdaError("it is a web page, XML or JSON, and no table.")
    stored = list(islice(io.StringIO(head, newline=""), 4 * layout.HEAD_ROWS))
    lines = [line.removeprefix("\ufeff") for line in stored]
    if hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):  # Excel's own
        sep, lines[0] = sep or hint[1], "\n"
    sep = _check_separator(sep) if sep is not None else _find_separator(lines)
    if not sep.isascii():
        return _read(raw[:].replace(sep.encode(), b"\t"), None, dialect, "\t")
    dialect.usual = None if sep == ";" else "."

    reader = _rows(lines, sep)
    rows, ends = zip(
        *((row, reader.line_num) for row in islice(reader, layout.HEAD_ROWS)), strict=True
    )
    at = layout.find_header(rows, dialect)
    skipped = ends[at] if at >= 0 else 0
    start = len("".join(stored[:skipped]).encode())
    stop = _end_of_data(raw, start, sep, dialect)
    first = io.StringIO(raw[start : min(stop, len(head.encode()))].decode(), newline="")
    sample = list(islice(_rows(first, sep), layout.HEAD_ROWS))
    if not any(map(any, sample)):
        raise FormdaError("it has no rows of data.")
    names = _names(rows[at] if at >= 0 else None, sample, skipped, sep)
    bare = rf"{re.escape(sep)}NA[{re.escape(sep)}\r\n]"
    if lines[skipped - 1].startswith('"') and re.search(bare, head) and raw.find(b'"NA"') < 0:
        dialect.used.add("NA")  # R quotes its text, and leaves a missing value bare
    # pandas reads a file on several threads, but only from its path and to its end.
    whole = (
        file is not None
        and stop == len(raw)
        and skipped == at + 1
        and raw[start - 1 : start] != b"\r"
    )
    body = Body(
        file if file and whole else raw[start:stop],
        sep,
        len(names),
        skipped,
        f"{sep} " in head or "\n " in head,
    )
    return layout.assemble(read_columns(body, names, sample, dialect), names)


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


def _end_of_data(raw: Bytes, start: int, sep: str, dialect: Dialect) -> int:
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
        raise too_many_cells(skipped + long[0] + 1, sep)
    return layout.column_names(header, max(width, len(header)))
