"""CSV and its kin, as a page."""

from __future__ import annotations

import codecs
import mmap
import re
from pathlib import Path

import chardet
import numpy as np

from formda.errors import FormdaError
from formda.files.columns import Column
from formda.files.dialect import find_separator, regular
from formda.files.lines import Lines
from formda.files.options import Options
from formda.files.page import is_comment, is_empty, spread
from formda.files.parsing import parse_columns
from formda.files.scanning import Bytes
from formda.numerics.arrays import Array

_SAMPLE_BYTES = 200_000  # as many as chardet reads
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"),
    *("cp874", "cp932", "gb18030", "cp949", "cp950", *(f"cp{n}" for n in range(1250, 1259))),
)
# Excel's first line may name the separator, and DOS marks the end.
_HINT = re.compile(r'\A"?sep=(.)"?(?=[\r\n])')
_END = b"\x1a"


class TextPage:
    """The lines of a text file."""

    def __init__(self, file: Path, options: Options) -> None:
        self._text = text = _regular_lines(file, options)
        self._options = options
        self.sep: str | None = text.sep
        self.rows, self.written, self.is_quoted = text.rows, text.written, text.is_quoted
        odd = text.blank_or_hashed()
        rows = dict(zip(odd.tolist(), text.rows(odd), strict=True))
        empty = [line - 1 for line, row in rows.items() if is_empty(row)]
        self.lines = np.delete(np.arange(1, len(text) + 1), empty)
        self.comments = [
            line
            for line, row in rows.items()
            # An answer in quotes may start with # too.
            if is_comment(row) and not (any(row[1:]) and text.cut(np.array([line]))[:1] == b'"')
        ]

    def columns(self, lines: Array, names: list[str]) -> list[Column]:
        """All columns of the table on these lines."""
        if lines[-1] == len(self._text) and self._text.raw[-1:] != b"\n":
            *others, last = self.rows(spread(lines))
            is_short = len(last) < min(len(names), min(map(len, others), default=0))
            if is_short or re.fullmatch('"[^"]+', last[-1]):
                raise FormdaError(
                    f"it seems cut short, in the middle of line {lines[-1]:,}. Pass "
                    f"skip=[{lines[-1]}] to leave that line out."
                )
        return parse_columns(self._text, lines, names, self._options)


def _regular_lines(file: Path, options: Options) -> Lines:
    """The file's lines. They stay where they are, unless they have to be decoded or mended."""
    with file.open("rb") as handle:
        stored = mmap.mmap(handle.fileno(), 0, access=mmap.ACCESS_READ)
    raw = _as_utf8(stored, options)
    if raw.find(b"\0") >= 0:
        raise FormdaError(
            "it holds NUL bytes, so it is damaged or not a text file. If it is UTF-16, pass "
            "encoding='utf-16'."
        )
    start = raw[: raw.find(b"\n", _SAMPLE_BYTES) + 1 or None].decode("utf-8-sig")
    if re.match(r'\W*(<(!doctype|html|\?xml|table)|{\s*")', start[:100], re.I):
        raise FormdaError("it is a web page, XML or JSON, and no table.")
    if not start.strip("\x1a"):
        raise FormdaError("it is empty.")
    hint = _HINT.match(start)
    sep = options.sep or (hint[1] if hint else find_separator(start))
    if not hint and raw[-1:] != _END:
        lines = Lines(raw, sep, file if raw is stored else None)
        if lines.is_regular:
            return lines
    text = _HINT.sub("", raw[:].removesuffix(_END).decode("utf-8-sig"))
    return Lines(regular(text, sep).encode(), sep)


def _as_utf8(raw: Bytes, options: Options) -> Bytes:
    """The same text in UTF-8: the very bytes, if they are so already."""
    encoding = options.encoding
    if encoding is None:
        encoding = chardet.detect(raw[:_SAMPLE_BYTES], include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise FormdaError(
                "it is not a text file, or its encoding must be named with encoding=."
            )
        if not encoding.lower().startswith(("utf", "ascii")):
            options.notes.append(
                f"The file is not Unicode, and was read as {encoding}. If letters come out wrong, "
                "pass encoding=."
            )
    try:
        is_utf8 = codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig")
    except LookupError as error:
        raise FormdaError(f"there is no encoding {encoding!r}.") from error
    return raw if is_utf8 else str(raw, encoding).encode()
