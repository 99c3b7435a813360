"""HTML with its own styles and pictures, so that one file holds everything."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape as _escape
from pathlib import Path

from formda.report.blocks import Document, Facts, Heading, Image, Notes
from formda.report.grid import Cell, Grid, set_width
from formda.report.prose import Label, Run, runs, titled
from formda.report.wording import left_to_right

# Colours are inherited, so that the tables suit a dark notebook too.
_STYLE = """<style>
.formda .scroll{overflow-x:auto}
.formda table{border-collapse:collapse;margin:0;width:auto;font-variant-numeric:tabular-nums;
border-top:1.5px solid;border-bottom:1.5px solid}
.formda .title{font-weight:bold;margin:1.6em 0 .4em}
.formda tr{background:none!important}
.formda th,.formda td{padding:.15em .7em;border:0;font-weight:normal;text-align:left}
.formda thead{border-bottom:1px solid}
.formda thead th{vertical-align:bottom}
.formda .number{text-align:right}
.formda td.number{white-space:nowrap}
.formda td span{display:inline-block;text-align:left}
.formda th.spanner{text-align:center;border-bottom:1px solid}
.formda .note{font-size:.88em;margin:.3em 0;max-width:50em}
.formda a{color:inherit}
.formda figure{margin:2em 0}
.formda img{max-width:100%;width:40em}
</style>"""
_PRINT = "@page{@bottom-center{content:counter(page)}}figure,tr{break-inside:avoid}"
_BODY = "max-width:56em;margin:2em auto;padding:0 1em;font:16px/1.45 'Times New Roman',serif"


def files(document: Document, path: Path) -> dict[Path, bytes]:
    """A self-contained page."""
    titles = (b.text if isinstance(b, Heading) else getattr(b, "title", "") for b in document)
    title = next((text for text in titles if isinstance(text, str) and text), path.stem)
    page = (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width">\n'
        f"<title>{_escape(title)}</title>\n<style>{_PRINT}</style>\n</head>\n"
        f'<body style="{_BODY}">\n{render(document)}\n</body>\n</html>\n'
    )
    return {path: page.encode()}


def render(document: Document) -> str:
    """A fragment. Its classes keep a notebook from reading dollar signs as mathematics."""
    return "\n".join(
        ['<div class="formda tex2jax_ignore mathjax_ignore">', _STYLE, *_body(document), "</div>"]
    )


def _body(document: Document) -> Iterator[str]:
    for block in document:
        match block:
            case Heading(text, level):
                yield _text(f"h{level + 2}", text)
            case Facts(items) if items:
                yield "<table>"
                for name, value in items:
                    yield f'<tr><th scope="row">{_escape(name)}</th>{_text("td", value)}</tr>'
                yield "</table>"
            case Grid():
                yield from _table(block)
            case Image(caption, png, label):
                source = "data:image/png;base64," + b64encode(png).decode()
                yield f"<figure>{_caption('figcaption', label, caption)}"
                yield f'<img alt="{_escape(caption)}" src="{source}"></figure>'
            case Notes(notes):
                yield '<p class="title">Notes</p><ol class="note">'
                yield from (_text("li", note) for note in notes)
                yield "</ol>"
            case str():
                yield left_to_right(_text("p", block))


def _caption(tag: str, label: Label | None, title: str) -> str:
    anchor = f' id="{label.anchor}"' if label else ""
    return _text(tag, titled(label, title), f' class="title"{anchor}')


def _table(grid: Grid) -> Iterator[str]:
    kinds = [' class="number"' if is_number else "" for is_number in grid.numeric]
    tails = grid.tails
    yield _caption("p", grid.label, grid.title)
    yield '<div class="scroll"><table data-quarto-disable-processing="true"><thead>'
    if grid.spans:
        spanners = "".join(
            _text("th", text, f' colspan="{span}"' + (' class="spanner"' if text else ""))
            for text, span in grid.spans
        )
        yield f"<tr>{'<th></th>' * len(grid.stub_headings)}{spanners}</tr>"
    stubs = "".join(_text("th", text) for text in grid.stub_headings)
    headings = "".join(_text("th", *pair) for pair in zip(grid.headings, kinds, strict=True))
    yield f"<tr>{stubs}{headings}</tr></thead><tbody>"
    for stub, cells in grid.rows:
        labels = "".join(_text("th", text, ' scope="row"') for text in stub)
        yield f"<tr>{labels}{''.join(map(_cell, cells, kinds, tails))}</tr>"
    yield "</tbody></table></div>"
    yield from (_text("p", note, ' class="note"') for note in grid.notes)


def _cell(cell: Cell, kind: str, tail: str) -> str:
    """Decimals of fewer digits than their column's get a box of that width, so the points align."""
    whole, rest = cell.halves
    if cell.value is None or len(rest) == len(tail):
        return _text("td", cell.text, kind)
    return (
        f'<td{kind}>{_escape(whole)}<span style="width:{set_width(tail):.1f}ch">{rest}</span></td>'
    )


def _text(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{''.join(map(_run, runs(text)))}</{tag}>"


def _run(run: Run) -> str:
    text = _escape(run.text, quote=False)
    if run.link:
        return f'<a href="#{run.link.anchor}">{text}</a>'
    return f"<i>{text}</i>" if run.italic else text
