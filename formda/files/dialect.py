"""Cut text into records and cells, and find the separator that does so best."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from formda.errors import FormdaError
from formda.files.numbers import is_number
from formda.files.page import is_comment

SEPARATORS = ("\t", ";", ",", "|", "،", "؛", "，")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
# A quotation mark inside quotes is doubled, or follows a backslash as in R's write.table.
_DOUBLED, _ESCAPED = r'(?:[^"]++|"")*+', r'(?P<escaped>(?:[^"\\]++|\\"?)*+)'
# Such as "5.1 9" or "a 5.1", unlike the label "plot 1".
_TWO_CELLS = re.compile(r"-?[\d.,]+( +-?[\d.,]+)+|.* -?\d+[.,]\d+|-?\d+[.,]\d+ +[^\W\d].*")


def records(text: str, sep: str, width: int = 0) -> Iterator[tuple[list[str], int]]:
    """Each record's cells, with quotes only around whole cells, and the place where it ends.

    A space as separator stands for any run of spaces and tabs. `width` is that of the record
    before the text.
    """
    ends = " \t" if sep == " " else re.escape(sep)
    cut = re.compile(f"[{ends}]").split
    after = rf"(?:(?P<more>[{ends}])|\r\n?|\n|\Z)"
    # CSV's own way comes first; but among spaces, "5\" nail" would then end at the inches.
    inside = f"{_ESCAPED}|{_DOUBLED}" if sep == " " else f"{_DOUBLED}|{_ESCAPED}"
    in_quotes = re.compile(rf' *("(?:{inside})") *?{after}')
    bare = re.compile(rf"([^{ends}\r\n]*){after}")
    at = 0
    while at < len(text) and (line := _LINE.match(text, at)):
        if '"' in line[1]:
            cells, more = [], True
            while more:
                found = in_quotes.match(text, at)
                if found and not _swallows(found, line.start(), sep, width):
                    escaped = found["escaped"]
                    cells.append(quoted(escaped.replace('\\"', '"')) if escaped else found[1])
                elif found := bare.match(text, at):
                    cells.append(quoted(found[1]) if '"' in found[1] else found[1])
                assert found
                at, more = found.end(), bool(found["more"])
        else:
            cells, at = cut(line[1]), line.end()
        if sep == " ":
            cells = [cell for cell in cells if cell]
            if cells and not cells[0].strip("#"):  # a comment's sign is no cell
                cells[:2] = [" ".join(cells[:2]).replace('"', "")]
        width = len(cells) if any(cells) else width
        yield cells, at


def quoted(cell: str) -> str:
    """A cell in quotation marks."""
    return '"{}"'.format(cell.replace('"', '""'))


def unquoted(cells: list[str]) -> list[str]:
    """The text that a record's cells stand for."""
    return [cell[1:-1].replace('""', '"') if cell[:1] == '"' else cell for cell in cells]


def _swallows(found: re.Match[str], start: int, sep: str, width: int) -> bool:
    """Whether what seems one quoted cell is two lone marks, with cells or whole rows between."""
    inside = found[1][1:-1]
    if width < 2 or ("\n" not in inside and "\r" not in inside and inside != sep):
        return False
    rest = _LINE.match(found.string, found.end(1))
    assert rest
    lines = filter(None, re.split(r"[\r\n]", found.string[start : rest.end()]))
    rows = [line.split(None if sep == " " else sep) for line in lines]
    if any(len(row) != width for row in rows):
        return False
    opens_alone, closes_alone = '"' in rows[0], '"' in rows[-1]
    # One line of a remark may pass for a row by chance, but hardly two whole ones in between.
    has_numbers = any(all(map(is_number, cells)) for cells in zip(*rows, strict=True))
    return (opens_alone and closes_alone) or (has_numbers and (opens_alone or len(rows) > 3))


class _Cut:
    """What one separator makes of a text."""

    def __init__(self, text: str, sep: str) -> None:
        rows = [unquoted(cells) for cells, _ in records(text, sep) if cells[1:] or any(cells)]
        self.sep, self.rows = sep, [row for row in rows if not is_comment(row)] or rows
        cut = [row for row in self.rows if len(row) > 1]
        self.agreement = max(Counter(map(len, cut)).values(), default=0)
        self.has_numbers = 2 * sum(any(map(is_number, row)) for row in cut) >= max(len(cut), 1)

    @property
    def longest_run(self) -> int:
        """How many lines in succession it cuts; one fewer if it leaves the names whole."""
        runs = groupby(len(row) > 1 for row in self.rows)
        return max((len(list(run)) for is_cut, run in runs if is_cut), default=0)

    @property
    def hides_numbers(self) -> bool:
        """Whether most lines are left with a cell that is really two."""
        cells = {cell for row in self.rows for cell in row if _TWO_CELLS.fullmatch(cell)}
        return 2 * sum(not is_number(cell) for cell in cells) > len(self.rows)


def find_separator(text: str) -> str:
    """The one that cuts most lines into the same number of cells, the names' line included."""
    cuts = [_Cut(text, sep) for sep in SEPARATORS if sep in text or sep == "\t"]
    most = max(cut.agreement for cut in cuts)
    strict = re.sub(r",(?<=\d,)(?=\d)", "", text)  # commas between digits may be decimal marks
    best, surely = max(
        ((cut, _Cut(strict, cut.sep)) for cut in cuts if cut.agreement >= 0.8 * most),
        key=lambda pair: (pair[1].longest_run, pair[0].has_numbers),
    )
    # Names and sentences have spaces too, so those separate only if nothing else does as well.
    spaces = _Cut(text, " ")
    if spaces.agreement < max(0.8 * (len(spaces.rows) - 1), 2, best.agreement):
        return best.sep
    is_better = spaces.agreement > best.agreement
    if best.sep == "\t" and best.agreement:
        return " " if is_better or best.hides_numbers else best.sep
    if not spaces.has_numbers or surely.has_numbers:
        return best.sep
    if not is_better and not best.has_numbers:
        raise FormdaError(
            f"{best.sep!r} and spaces both cut it into columns. Say which, with sep=."
        )
    return " " if is_better else best.sep
