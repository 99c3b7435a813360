"""Turn a text file's bytes into rows of cells: its encoding, its separator and its quotes."""

import codecs
import csv
import io
import mmap
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice

import chardet

from formda.errors import FormdaError
from formda.files import numbers
from formda.files.heading import HEAD_ROWS, is_comment
from formda.files.options import Options

Bytes = bytes | mmap.mmap

BLOCK_BYTES = 2**17  # small enough to stay in the processor's cache
SAMPLE_BYTES = 200_000  # as many as chardet reads
SEPARATORS = ("\t", ";", ",", "|", "،", "؛", "，")
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"),
    *("cp874", "cp932", "gb18030", "cp949", "cp950", *(f"cp{n}" for n in range(1250, 1259))),
)


def blocks(raw: Bytes) -> Iterator[bytes]:
    """A file in pieces of whole lines."""
    start = 0
    while start < len(raw):
        stop = raw.find(b"\n", start + BLOCK_BYTES) + 1 or len(raw)
        yield raw[start:stop]
        start = stop


def as_utf8(raw: Bytes, options: Options) -> Bytes:
    """The same text in UTF-8: the very bytes, if they are so already."""
    encoding = options.encoding
    if encoding is None:
        encoding = chardet.detect(raw[:SAMPLE_BYTES], include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise FormdaError(
                "it is not a text file, or its encoding must be named with encoding=."
            )
        if not encoding.lower().startswith(("utf", "ascii")):
            options.notes.append(
                f"The file is not Unicode, and was read as {encoding}. If letters come out wrong, "
                "pass encoding=."
            )
    options.encoding = encoding
    try:
        is_utf8 = codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig")
    except LookupError as error:
        raise FormdaError(f"there is no encoding {encoding!r}.") from error
    return raw if is_utf8 else str(raw, encoding).encode()


def split(text: str, sep: str) -> Iterator[list[str]]:
    """The rows of a text. A space as separator stands for any run of spaces and tabs."""
    lines: Iterator[str] = io.StringIO(text, newline="")
    if sep == " ":
        lines = (re.sub(r"^(#+) +", "\\1\x1f", line.replace("\t", " ").strip()) for line in lines)
        rows = csv.reader((f"{line}\n" for line in lines), delimiter=" ", skipinitialspace=True)
        # A comment's sign is no cell of its own.
        return ([row[0].replace("\x1f", " "), *row[1:]] if row else row for row in rows)
    return csv.reader(lines, delimiter=sep, skipinitialspace=f'{sep} "' in text)


def find_separator(text: str) -> str:
    """The one that cuts most lines into the same number of cells, the names' line included."""
    text = "".join(islice(io.StringIO(text, newline=""), 4 * HEAD_ROWS))
    tables = {sep: _rows(text, sep) for sep in (*SEPARATORS, " ") if sep in text or sep in "\t "}
    spaced = tables.pop(" ")
    scores = {sep: _agreement(rows) for sep, rows in tables.items()}
    rivals = [sep for sep in tables if scores[sep] >= 0.8 * max(scores.values())]
    # Against a rival, a comma between digits does not count: it may be a decimal mark.
    masked = re.sub(r"(?<=\d),(?=\d)", "", text)
    best = max(
        rivals, key=lambda sep: (_longest_run(_rows(masked, sep)), _has_numbers(tables[sep]))
    )
    agreement = _agreement(spaced)
    if agreement < max(0.8 * len(spaced), 2) or agreement < scores[best]:
        return best
    if best == "\t" and scores[best]:
        return " " if agreement > scores[best] or _hides_numbers(tables[best]) else best
    # Spaces must bring out numbers, or they may only be those of names and sentences.
    if not _has_numbers(spaced) or _has_numbers([r for r in _rows(masked, best) if len(r) > 1]):
        return best
    if agreement == scores[best] and not _has_numbers(tables[best]):
        raise FormdaError(f"{best!r} and spaces both cut it into columns. Say which, with sep=.")
    return " " if agreement > scores[best] else best


def _has_numbers(rows: list[list[str]]) -> bool:
    return 2 * sum(any(map(numbers.is_number, row)) for row in rows) >= max(len(rows), 1)


def _rows(text: str, sep: str) -> list[list[str]]:
    rows = [row for row in islice(split(mend_quotes(text, sep), sep), HEAD_ROWS) if row]
    return [row for row in rows if not is_comment(row)] or rows


def _agreement(rows: list[list[str]]) -> int:
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _longest_run(rows: list[list[str]]) -> int:
    runs = groupby(len(row) > 1 for row in rows)
    return max((len(list(run)) for is_split, run in runs if is_split), default=0)


def _hides_numbers(rows: list[list[str]]) -> bool:
    """Whether cells are such as "5.1 9" or "a 5.1", unlike the labels "plot 1" and "dose 0.5"."""
    pair = re.compile(r"-?[\d.,]+( +-?[\d.,]+)+|.* -?\d+[.,]\d+|-?\d+[.,]\d+ +[^\W\d].*")
    cells = {c for row in rows for c in row if pair.fullmatch(c) and not numbers.is_number(c)}
    return 2 * len(cells) > len(rows)


def mend_quotes(text: str, sep: str) -> str:
    """Make plain text of each quotation mark that opens no cell, such as a ditto mark."""
    ends = re.escape(" \t" if sep == " " else sep) + "\r\n"
    cell = re.compile(
        rf'"(?:(?<![^{ends}]")|(?<=[{ends}] "))'
        rf'(?:(?P<quoted>(?:[^"]++|"")*+)" *(?![^{ends}])|[^{ends}]*)'
    )
    plain = re.compile(rf"[^{ends}]*")
    parts, done, at = [], 0, 0
    while found := cell.search(text, at):
        at = found.end()
        if found["quoted"] is None or _swallows(text, found, sep):
            at = found.start() + len(plain.findall(text[found.start() : found.end()])[0])
            literal = text[found.start() : at].replace('"', '""')
            parts += [text[done : found.start()], f'"{literal}"']
            done = at
    return "".join([*parts, text[done:]])


def _swallows(text: str, found: re.Match[str], sep: str) -> bool:
    """Whether what seems one quoted cell is two lone marks, with cells or whole rows between."""
    inside = found["quoted"]
    if "\n" not in inside and "\r" not in inside and inside != sep:
        return False
    near = text[max(found.start() - 10_000, 0) : found.start()]
    *earlier, start = re.split(r"\r\n?|\n", near)
    rest = re.split(r"[\r\n]", text[found.end() : found.end() + 10_000], maxsplit=1)[0]
    lines = [line for line in re.split(r"[\r\n]", start + found[0] + rest) if line]
    rows = [line.split(None if sep == " " else sep) for line in (*earlier[-1:], *lines)]
    if not earlier or len({len(row) for row in rows}) > 1 or len(rows[0]) < 2:
        return False
    shared = zip(*rows[1:], strict=True)
    are_lone = '"' in rows[1] and '"' in rows[-1]
    return are_lone or any(all(map(numbers.is_number, cells)) for cells in shared)
