"""LaTeX that needs booktabs and nothing else."""

import re
from collections.abc import Iterator
from dataclasses import replace

import wcwidth

from formda.report.document import Document
from formda.report.grid import CONTINUED, Cell, Grid, wrap

# What fits a page of small type with one-inch margins.
WIDTH = 92
MAX_LINES = 40

# What pdfLaTeX cannot set: all but Western and Central European letters, dashes and quotes.
_NEEDS_UNICODE = re.compile("[^\x00-\u017e\u0218-\u021b–—‘’‚“”„…€]|[ĦħĸĿŀŉŦŧ]")
# What it sets only in the T1 encoding, which a document that takes in a table may not have chosen.
_NEEDS_T1 = re.compile(r"[ĄąĘęĮįŲųÐðÞþĐđŊŋ«»‚„]|\\textquotedbl")
_T1 = r"\ifdefined\Umathcode\else\fontencoding{T1}\selectfont\fi"
_PREAMBLES = {
    "pdflatex": [
        r"\usepackage[T1]{fontenc}",
        r"\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}",
    ],
    "xelatex": [
        r"\usepackage{fontspec}",
        r"\setmainfont{DejaVu Serif} % Name a font that has the letters of the labels.",
        r"\tracinglostchars=3 % Stop at a letter that it lacks.",
    ],
}

_SYMBOLS = {
    **{c: f"\\{c}" for c in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "²": r"\textsuperscript{2}",
    "†": r"\dag{}",
    "−": "$-$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "×": r"$\times$",
}
# Alone, these are mathematics; among other Greek letters they are part of a word.
_GREEK = {
    "Λ": "Lambda",
    "λ": "lambda",
    "χ": "chi",
    "α": "alpha",
    "β": "beta",
    "μ": "mu",
    "Δ": "Delta",
}
_SPECIAL = re.compile(
    f"[{re.escape(''.join(_SYMBOLS))}]|-(?=-)|(?<![Ͱ-Ͽ])[{''.join(_GREEK)}](?![Ͱ-Ͽ])"
)


def file(documents: list[Document]) -> bytes:
    r"""A document that compiles; tables alone come bare, for \input."""
    body = "\n\n".join(map(render, documents))
    engine = "xelatex" if _NEEDS_UNICODE.search(body) else "pdflatex"
    if not any(document.title for document in documents):
        hint = "% These labels need XeLaTeX or LuaLaTeX, and a font that has them.\n"
        return ((hint if engine == "xelatex" else "") + body + "\n").encode()
    lines = [
        f"% !TEX program = {engine}",
        r"\documentclass{article}",
        r"\usepackage[margin=1in]{geometry}",
        r"\usepackage{booktabs}",
        *_PREAMBLES[engine],
        r"\begin{document}\sloppy",
        body,
        r"\end{document}",
    ]
    return ("\n".join(lines) + "\n").encode()


def render(document: Document) -> str:
    """Table floats, cut to fit a page, between the header and the notes."""
    parts = [rf"\section*{{{_escape(document.title)}}}"] if document.title else []
    parts += map(_escape, document.paragraphs)
    if document.header:
        items = (
            rf"\textbf{{{_escape(name)}:}} {_escape(value)}" for name, value in document.header
        )
        parts.append("\\begin{flushleft}\n" + " \\\\\n".join(items) + "\n\\end{flushleft}")
    pages = [
        (page, widths)
        for grid in document.grids
        for panel, widths in grid.panels(WIDTH)
        for page in _pages(panel, widths)
    ]
    for i, (page, widths) in enumerate(pages, 1):
        # LaTeX can hold only so many floats before it must place them.
        parts.append("\n".join(_table(page, widths)) + ("" if i % 16 else "\n\\clearpage"))
    if document.notes:
        items = (rf"\item {_escape(note)}" for note in document.notes)
        parts.append(
            "\n".join(
                [r"\clearpage\subsection*{Notes}", r"\begin{enumerate}", *items, r"\end{enumerate}"]
            )
        )
    return "\n\n".join(parts)


def _escape(text: str) -> str:
    text = _SPECIAL.sub(
        lambda m: _SYMBOLS.get(m[0]) or (rf"$\{_GREEK[m[0]]}$" if m[0] in _GREEK else "-{}"), text
    )
    return _NEEDS_T1.sub(lambda m: f"{{{_T1} {m[0]}}}", text)


def _pages(grid: Grid, widths: list[int]) -> Iterator[Grid]:
    tallest = max(
        (len(wrap(t, w)) for stub in grid.stubs for t, w in zip(stub, widths, strict=False)),
        default=1,
    )
    step = max(MAX_LINES // max(tallest, 1), 1)
    for start in range(0, max(len(grid.stubs), 1), step):
        rows = slice(start, start + step)
        yield replace(
            grid,
            title=grid.title.removesuffix(CONTINUED) + CONTINUED if start else grid.title,
            stubs=grid.stubs[rows],
            columns=tuple(column[rows] for column in grid.columns),
            notes=grid.notes if rows.stop >= len(grid.stubs) else (),
        )


def _table(grid: Grid, widths: list[int]) -> Iterator[str]:
    k = len(grid.stub_headings)
    aligns = "l" * k + "".join("r" if numeric else "l" for numeric in grid.numeric)
    yield r"\begin{table}[!htbp]"
    same_number = r"\addtocounter{table}{-1}" if grid.title.endswith(CONTINUED) else ""
    yield r"\centering\small" + same_number
    yield rf"\caption{{{_escape(grid.title)}}}\smallskip"
    yield rf"\sbox0{{\begin{{tabular}}{{{aligns}}}"
    yield r"\toprule"
    if grid.spans:
        cells, rules, start = [""] * k, "", k + 1
        for text, span in grid.spans:
            cells.append(rf"\multicolumn{{{span}}}{{c}}{{{_escape(text)}}}")
            rules += rf"\cmidrule(lr){{{start}-{start + span - 1}}}" if text else ""
            start += span
        yield " & ".join(cells) + r" \\ " + rules
    headings = zip((*grid.stub_headings, *grid.headings), widths, aligns, strict=True)
    yield " & ".join(_stacked(*heading, "b") for heading in headings) + r" \\"
    yield r"\midrule"
    after = [size for _, size in grid.margins]
    for stub, row in grid.rows:
        labels = [
            _stacked(text, width, "l", "t") for text, width in zip(stub, widths, strict=False)
        ]
        yield " & ".join([*labels, *map(_cell, row, after, widths[k:])]) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}}\usebox0"
    if grid.notes:
        note = r"\footnotesize\emph{Note.} " + _escape(" ".join(grid.notes))
        width = r"\ifdim\wd0>0.5\linewidth\wd0\else0.5\linewidth\fi"
        yield rf"\par\smallskip\parbox{{{width}}}{{\raggedright{note}}}"
    yield r"\end{table}"


def _stacked(text: str, width: int, align: str, anchor: str) -> str:
    if wcwidth.width(text) <= width:
        return _escape(text)
    lines = r"\\".join(map(_escape, wrap(text, width)))
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{align}@{{}}}}{lines}\end{{tabular}}"


def _cell(cell: Cell, after: int, width: int) -> str:
    """Invisible digits after a short decimal keep the points in line."""
    if cell.value is None:
        return _stacked(cell.text, width, "l", "t")
    rest = cell.halves[1]
    padding = ("0" * after if rest else "." + "0" * after)[: after - len(rest)]
    text = re.sub("^-", "$-$", _escape(cell.text))
    return text + (rf"\phantom{{{padding}}}" if padding else "")
