"""Find a text's separator, and make its quotes, spaces and line ends regular."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice

from formda.errors import FormdaError
from formda.files.numbers import is_number
from formda.files.page import is_comment

SEPARATORS = ("\t", ";", ",", "|", "،", "؛", "，")
# The choice is made on these, and then every line must agree with the names.
_JUDGED_LINES = 400
_UNIT_SEPARATOR = "\x1f"
# Such as "5.1 9" or "a 5.1", unlike the label "plot 1".
_TWO_CELLS = re.compile(r"-?[\d.,]+( +-?[\d.,]+)+|.* -?\d+[.,]\d+|-?\d+[.,]\d+ +[^\W\d].*")


def delimiter(sep: str) -> str:
    """The one byte that stands for a separator in regular text."""
    return sep if sep.isascii() and sep != " " else _UNIT_SEPARATOR


def regular(text: str, sep: str) -> str:
    """The text with one byte between cells, one line end, and quotes only around whole cells.

    A space as separator stands for any run of spaces and tabs.
    """
    parts, between = _with_paired_quotes(text, sep).split('"'), delimiter(sep)
    bare = '"'.join(parts[::2]).replace("\r\n", "\n").replace("\r", "\n")
    if sep == " ":
        bare = "\n".join(re.sub("[ \t]+", between, line.strip(" \t")) for line in bare.split("\n"))
        bare = re.sub(f"(?m)^(#+){between}", r"\1 ", bare)  # a comment's sign is no cell
    else:
        bare = bare.replace(sep, between)
    parts[::2] = bare.split('"')
    return '"'.join(parts)


def split(text: str, sep: str) -> Iterator[list[str]]:
    """The rows of regular text."""
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter(sep))


def _with_paired_quotes(text: str, sep: str) -> str:
    """Quote each cell whose own quotation marks are plain text, such as a ditto mark."""
    ends = (" \t" if sep == " " else sep) + "\r\n"
    inner = f"[^{re.escape(ends)}]"
    quoted, plain = re.compile(rf' *("(?:[^"]++|"")*+") *(?!{inner})'), re.compile(f"{inner}+")
    parts, done = [], 0
    while (start := text.find('"', done)) >= 0:
        while start > done and text[start - 1] not in ends:
            start -= 1
        if (found := quoted.match(text, start)) and not _swallows(text, found, sep):
            cell = found[1]
        elif found := plain.match(text, start):
            cell = '"{}"'.format(found[0].replace('"', '""'))
        assert found
        parts += [text[done:start], cell]
        done = found.end()
    return "".join([*parts, text[done:]])


def _swallows(text: str, found: re.Match[str], sep: str) -> bool:
    """Whether what seems one quoted cell is two lone marks, with cells or whole rows between."""
    inside = found[1][1:-1]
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
    return are_lone or any(all(map(is_number, cells)) for cells in shared)


@dataclass(frozen=True)
class _Cut:
    """What one separator makes of a text."""

    text: str
    sep: str

    @cached_property
    def rows(self) -> list[list[str]]:
        rows = [row for row in split(regular(self.text, self.sep), self.sep) if row]
        return [row for row in rows if not is_comment(row)] or rows

    @cached_property
    def agreement(self) -> int:
        """How many lines it cuts into the same number of cells."""
        return max(Counter(len(row) for row in self.rows if len(row) > 1).values(), default=0)

    @property
    def longest_run(self) -> int:
        """How many lines in succession it cuts; one fewer if it leaves the names whole."""
        runs = groupby(len(row) > 1 for row in self.rows)
        return max((len(list(run)) for is_cut, run in runs if is_cut), default=0)

    @property
    def has_numbers(self) -> bool:
        """Whether most of the lines that it cuts have a number."""
        found = [any(map(is_number, row)) for row in self.rows if len(row) > 1]
        return 2 * sum(found) >= max(len(found), 1)

    @property
    def hides_numbers(self) -> bool:
        """Whether most lines are left with a cell that is really two."""
        cells = {cell for row in self.rows for cell in row if _TWO_CELLS.fullmatch(cell)}
        return 2 * sum(not is_number(cell) for cell in cells) > len(self.rows)

    @cached_property
    def strict(self) -> "_Cut":
        """Without the commas between digits, which may be decimal marks."""
        return _Cut(re.sub(r",(?<=\d,)(?=\d)", "", self.text), self.sep)


def find_separator(text: str) -> str:
    """The one that cuts most lines into the same number of cells, the names' line included."""
    lines = (line for line in io.StringIO(text, newline="") if not line.startswith("# "))
    text = "".join(islice(lines, _JUDGED_LINES)) or text
    cuts = [_Cut(text, sep) for sep in SEPARATORS if sep in text or sep == "\t"]
    most = max(cut.agreement for cut in cuts)
    rivals = [cut for cut in cuts if cut.agreement >= 0.8 * most]
    best = max(rivals, key=lambda cut: (cut.strict.longest_run, cut.has_numbers))
    return " " if _is_spaced(_Cut(text, " "), best) else best.sep


def _is_spaced(spaces: _Cut, best: _Cut) -> bool:
    """Whether spaces separate the cells, and are not just those of names and sentences."""
    if spaces.agreement < max(0.8 * len(spaces.rows), 2, best.agreement):
        return False
    is_better = spaces.agreement > best.agreement
    if best.sep == "\t" and best.agreement:
        return is_better or best.hides_numbers
    if not spaces.has_numbers or best.strict.has_numbers:
        return False
    if not is_better and not best.has_numbers:
        raise FormdaError(
            f"{best.sep!r} and spaces both cut it into columns. Say which, with sep=."
        )
    return is_better
