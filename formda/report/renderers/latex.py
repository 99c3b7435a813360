"""LaTeX that needs booktabs, and graphicx for figures."""

import os
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, groupby
from pathlib import Path

from formda.report.blocks import Document, Facts, Heading, Image, Notes
from formda.report.grid import CONTINUED, Cell, Grid, set_width, span_of, wrap
from formda.report.prose import Label, paragraph, runs, styled_like

# The digits that fit a page with one-inch margins, in the tables' type; and a digit in ems.
WIDTH, DIGIT = 106, 0.53
ROOMY = 84  # a table no wider has larger type and gaps
MAX_LINES = 48
_FRAME = r"\framebox[0.85\linewidth]{\rule{0pt}{4cm}}"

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
    "\u2003": r"\quad{}",
    "\u00a0": "~",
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
    "η": "eta",
    "κ": "kappa",
}
_SPECIAL = re.compile(
    f"[{re.escape(''.join(_SYMBOLS))}]|-(?=-)|(?<![Ͱ-Ͽ])[{''.join(_GREEK)}](?![Ͱ-Ͽ])"
)


def files(document: Document, path: Path) -> dict[Path, bytes]:
    r"""A document that compiles, after its figures; without a title it comes bare, for \input."""
    stem = re.sub("[^A-Za-z0-9_-]", "", path.stem)
    if stem != path.stem:  # TeX trips over other characters
        stem += f"{zlib.crc32(os.fsencode(path.stem)):08x}"
    images = {
        path.with_name(_image_name(stem, block)): block.png
        for block in document
        if isinstance(block, Image)
    }
    body = render(document, stem)
    engine = "xelatex" if _NEEDS_UNICODE.search(body) else "pdflatex"
    if any(isinstance(block, Heading) and block.level == 1 for block in document):
        lines = [
            f"% !TEX program = {engine}",
            r"\documentclass{article}",
            r"\usepackage[margin=1in]{geometry}",
            r"\usepackage{booktabs,graphicx}",
            *_PREAMBLES[engine],
            r"\renewcommand{\topfraction}{.9}\renewcommand{\bottomfraction}{.9}",
            r"\renewcommand{\textfraction}{.1}\renewcommand{\floatpagefraction}{.8}",
            r"\makeatletter\setlength{\@fptop}{0pt}\setlength{\@fpsep}{20pt}\makeatother",
            r"\begin{document}\sloppy",
            body,
            r"\end{document}",
        ]
    else:
        hint = "% These labels need XeLaTeX or LuaLaTeX, and a font that has them."
        lines = [*[hint] * (engine == "xelatex"), *["% Load graphicx."] * bool(images), body]
    return {**images, path: ("\n".join(lines) + "\n").encode()}


def render(document: Document, stem: str = "") -> str:
    """Floats, cut to fit a page, among the paragraphs. `stem` begins the names of image files."""
    parts: list[str] = []
    floats = count(1)

    def add_float(lines: Iterator[str]) -> None:
        # LaTeX can hold only so many floats before it must place them.
        parts.append("\n".join(lines) + ("" if next(floats) % 16 else "\n\\clearpage"))

    for block in document:
        match block:
            case Heading(text, level):
                fresh = "\\clearpage\n" if level == 1 and len(parts) > 1 else ""
                parts.append(rf"{fresh}\{'sub' * (level - 1)}section*{{{_text(text)}}}")
            case Facts(items) if items:
                facts = (rf"\textbf{{{_escape(name)}:}} {_escape(value)}" for name, value in items)
                parts.append("\\begin{flushleft}\n" + " \\\\\n".join(facts) + "\n\\end{flushleft}")
            case Grid():
                for panel, widths in block.panels(WIDTH, set_width):
                    for page in _pages(panel, widths):
                        add_float(_table(page, widths))
            case Image():
                add_float(_figure(block, stem))
            case Notes(notes):
                listed = "".join(f"\\item {_text(note)}\n" for note in notes)
                parts.append("\\clearpage\\subsection*{Notes}")
                parts.append(f"\\begin{{enumerate}}\n{listed}\\end{{enumerate}}")
            case str():
                parts.append(_text(block))
    return "\n\n".join(parts)


def _image_name(stem: str, image: Image) -> str:
    return f"{stem}-figure{image.label.number}.png"


def _figure(image: Image, stem: str) -> Iterator[str]:
    size = r"width=0.8\linewidth,height=0.6\textheight,keepaspectratio"
    yield r"\begin{figure}[!htbp]\centering"
    yield rf"\includegraphics[{size}]{{{_image_name(stem, image)}}}" if stem else _FRAME
    yield rf"\caption{{{_text(image.caption)}}}\label{{{image.label.anchor}}}"
    yield r"\end{figure}"


def _text(text: str) -> str:
    parts = []
    for style, alike in groupby(runs(text), lambda run: run.link or run.italic):
        words = _escape("".join(run.text for run in alike))
        if isinstance(style, Label):
            parts.append(rf"{style.kind}~\ref{{{style.anchor}}}")
        else:
            parts.append(rf"\textit{{{words}}}" if style else words)
    return "".join(parts)


def _escape(text: str) -> str:
    text = _SPECIAL.sub(
        lambda m: _SYMBOLS.get(m[0]) or (rf"$\{_GREEK[m[0]]}$" if m[0] in _GREEK else "-{}"), text
    )
    return _NEEDS_T1.sub(lambda m: f"{{{_T1} {m[0]}}}", text)


def _pages(grid: Grid, widths: list[int]) -> Iterator[Grid]:
    tallest = max(
        (len(_lines(t, w)) for stub in grid.stubs for t, w in zip(stub, widths, strict=False)),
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
    anchor = rf"\label{{{grid.label.anchor}}}" if grid.label and not same_number else ""
    tight = r"\footnotesize\setlength{\tabcolsep}{4pt}"
    yield r"\centering" + (tight if span_of(widths) > ROOMY else r"\small") + same_number
    yield rf"\caption{{{_escape(grid.title)}}}{anchor}\smallskip"
    yield rf"\sbox0{{\begin{{tabular}}{{{aligns}}}"
    yield r"\toprule"
    if grid.spans:
        cells, rules, start = [""] * k, "", k + 1
        for text, span in grid.spans:
            cells.append(rf"\multicolumn{{{span}}}{{c}}{{{_text(text)}}}")
            rules += rf"\cmidrule(lr){{{start}-{start + span - 1}}}" if text else ""
            start += span
        yield " & ".join(cells) + r" \\ " + rules
    headings = zip((*grid.stub_headings, *grid.headings), widths, aligns, strict=True)
    yield " & ".join(_stacked(*heading, "b") for heading in headings) + r" \\"
    yield r"\midrule"
    tails = grid.tails
    for stub, row in grid.rows:
        labels = [
            _stacked(text, width, "l", "t") for text, width in zip(stub, widths, strict=False)
        ]
        yield " & ".join([*labels, *map(_cell, row, tails, widths[k:])]) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}}\usebox0"
    if grid.notes:
        note = r"\footnotesize\emph{Note.} " + _text(paragraph(*grid.notes))
        width = r"\ifdim\wd0>0.5\linewidth\wd0\else0.5\linewidth\fi"
        yield rf"\par\smallskip\parbox{{{width}}}{{\raggedright{note}}}"
    yield r"\end{table}"


def _stacked(text: str, width: int, align: str, anchor: str) -> str:
    if len(lines := _lines(text, width)) == 1:
        return _text(text)
    stack = r"\\".join(map(_text, styled_like(text, lines)))
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{align}@{{}}}}{stack}\end{{tabular}}"


def _lines(text: str, width: int) -> list[str]:
    """As many words to a line as fit when they are set."""
    lines: list[str] = []
    for word in text.split(" "):
        if lines and set_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            size = set_width(word)
            lines += wrap(word, max(int(len(word) * width / size), 1)) if size > width else [word]
    return lines


def _cell(cell: Cell, tail: str, width: int) -> str:
    """A short decimal takes the room of the longest, which keeps the points in line."""
    if cell.value is None:
        return _stacked(cell.text, width, "l", "t")
    rest = cell.halves[1]
    short = set_width(tail) - set_width(rest) if len(rest) < len(tail) else 0
    return _escape(cell.text) + (rf"\kern{short * DIGIT:.2f}em" if short else "")
