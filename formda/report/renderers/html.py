"""HTML with its own styles and pictures, so that one file holds everything."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape as _escape

from formda.report.document import Document
from formda.report.grid import Cell, Grid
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
.formda figure{margin:2em 0}
.formda img{max-width:100%;width:40em}
</style>"""
_BODY = "max-width:56em;margin:2em auto;padding:0 1em;font:16px/1.45 'Times New Roman',serif"


def file(documents: list[Document]) -> bytes:
    """A self-contained page."""
    title = documents[0].title or documents[0].grids[0].title
    body = "\n".join(map(render, documents))
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width">\n'
        f'<title>{_escape(title)}</title>\n</head>\n<body style="{_BODY}">\n'
        f"{body}\n</body>\n</html>\n"
    ).encode()


def render(document: Document) -> str:
    """A fragment. Its classes keep a notebook from reading dollar signs as mathematics."""
    return "\n".join(
        ['<div class="formda tex2jax_ignore mathjax_ignore">', _STYLE, *_body(document), "</div>"]
    )


def _body(document: Document) -> Iterator[str]:
    if document.title:
        yield f"<h3>{_escape(document.title)}</h3>"
    yield from (
        f"<p>{_escape(left_to_right(paragraph), quote=False)}</p>"
        for paragraph in document.paragraphs
    )
    if document.header:
        yield "<table>"
        for name, value in document.header:
            yield f'<tr><th scope="row">{_escape(name)}</th>{_text("td", value)}</tr>'
        yield "</table>"
    for grid in document.grids:
        yield from _table(grid)
    for caption, png in document.pictures():
        source = "data:image/png;base64," + b64encode(png).decode()
        yield f'<figure><img alt="{_escape(caption)}" src="{source}">'
        yield f"{_text('figcaption', caption)}</figure>"
    if document.notes:
        yield '<p class="title">Notes</p><ol class="note">'
        yield from (_text("li", note) for note in document.notes)
        yield "</ol>"


def _table(grid: Grid) -> Iterator[str]:
    kinds = [' class="number"' if is_number else "" for is_number in grid.numeric]
    after = [size for _, size in grid.margins]
    yield _text("p", grid.title, ' class="title"')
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
        yield f"<tr>{labels}{''.join(map(_cell, cells, kinds, after))}</tr>"
    yield "</tbody></table></div>"
    yield from (_text("p", note, ' class="note"') for note in grid.notes)


def _cell(cell: Cell, kind: str, after: int) -> str:
    """Decimals of fewer digits than their column's get a box of that width, so the points align."""
    whole, rest = cell.halves
    if cell.value is None or len(rest) == after:
        return _text("td", cell.text, kind)
    return f'<td{kind}>{_escape(whole)}<span style="width:{after - 0.5}ch">{rest}</span></td>'


def _text(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{_escape(text, quote=False)}</{tag}>"
