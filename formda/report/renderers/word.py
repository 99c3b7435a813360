"""Word, with tables in APA style: a number and title above, three rules, and notes below."""

from io import BytesIO
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from formda.errors import import_extra
from formda.report.blocks import Document, Facts, Heading, Image, Notes
from formda.report.grid import GAP, Grid, set_width
from formda.report.prose import Label, Run, Text, joined, runs
from formda.report.wording import left_to_right

# Digits of 9-point type across a page; then, in points, the page, a digit and a cell's margins.
WIDTH = 102
PAGE = 468
DIGIT = 4.5
MARGINS = 8


def files(document: Document, path: Path) -> dict[Path, bytes]:
    """A .docx file."""
    writer = _Writer()
    for before, block in pairwise([None, *document]):
        match block:
            case Heading(text, level):
                writer.word.add_heading(text, level)
            case Facts(items):
                for name, value in items:
                    writer.labeled(f"{name}: ", value, "bold")
            case Grid():
                for i, (panel, widths) in enumerate(block.panels(WIDTH, set_width)):
                    writer.caption(block.label, panel.title, continued=i > 0)
                    writer.table(panel, widths)
            case Image(caption, png, label):
                writer.caption(label, caption)
                writer.picture(png)
            case Notes(notes):
                writer.word.add_heading("Notes", 2)
                for note in notes:
                    writer.write(writer.word.add_paragraph(style="List Bullet"), note)
            case str():
                writer.write(added := writer.word.add_paragraph(), block)
                if isinstance(before, Grid):
                    added.paragraph_format.space_before = writer.points(14)
    buffer = BytesIO()
    writer.word.save(buffer)
    return {path: buffer.getvalue()}


def _bookmark(label: Label) -> str:
    return f"_Ref{1 + (label.kind == 'Figure')}{label.number:08}"


class _Writer:
    def __init__(self) -> None:
        self.docx = docx = import_extra("docx", "word", "Saving a Word file")
        self.word, self.points = docx.Document(), docx.shared.Pt
        self.word.core_properties.author = self.word.core_properties.comments = ""
        section, styles = self.word.sections[0], self.word.styles
        section.left_margin = section.right_margin = self.points(72)
        for name in ("Table Text", "Table Note"):
            styles.add_style(name, docx.enum.style.WD_STYLE_TYPE.PARAGRAPH)
        looks = {
            "Normal": (11, 0, 8),
            "Heading 1": (14, 18, 8),
            "Heading 2": (12, 14, 4),
            "Heading 3": (11, 14, 4),
            "Footer": (10, 0, 0),
            "Caption": (11, 14, 4),
            "Table Text": (9, 1, 1),
            "Table Note": (9.5, 3, 0),
        }
        for name, (size, before, after) in looks.items():
            style = styles[name]
            style.element.get_or_add_rPr()._remove_rFonts()  # a theme font would win over ours
            style.font.name, style.font.size = "Times New Roman", self.points(size)
            style.font.color.rgb = docx.shared.RGBColor(0, 0, 0)
            style.font.bold = name.startswith(("Heading", "Caption"))
            spacing = style.paragraph_format
            spacing.space_before, spacing.space_after = self.points(before), self.points(after)
            spacing.line_spacing = 1.15 if name == "Normal" else 1
        styles["Caption"].paragraph_format.keep_with_next = True
        self.text_style = styles["Table Text"].style_id
        footer = section.footer.paragraphs[0]
        footer.alignment = 1
        self._field(footer, "PAGE", "1")

    def write(self, paragraph: Any, text: str) -> None:
        for (italic, link), alike in groupby(runs(text), lambda run: run[1:]):
            words = left_to_right("".join(run.text for run in alike))
            if link:
                self._field(paragraph, rf"REF {_bookmark(link)} \h \* MERGEFORMAT", words)
            else:
                paragraph.add_run(words).italic = italic or None

    def labeled(self, label: str, text: str, emphasis: str) -> None:
        paragraph = self.word.add_paragraph(style="Table Note")
        setattr(paragraph.add_run(label), emphasis, True)
        self.write(paragraph, text)

    def caption(self, label: Label | None, title: str, continued: bool = False) -> None:
        """The number is a field under a bookmark, so Word renumbers it and what cites it."""
        paragraph = self.word.add_paragraph(style="Caption")
        if label and continued:
            self.write(paragraph, Text(Run(str(label), link=label)))
        elif label:
            name = _bookmark(label)
            paragraph._p.append(self._element("bookmarkStart", id=name[4:], name=name))
            paragraph.add_run(f"{label.kind} ")
            self._field(paragraph, rf"SEQ {label.kind} \* ARABIC", str(label.number))
            paragraph._p.append(self._element("bookmarkEnd", id=name[4:]))
        if title:
            run = paragraph.add_run(f"\n{title}" if label else title)
            run.italic, run.bold = True, False

    def _field(self, paragraph: Any, code: str, shown: str) -> None:
        instruction = self._element("instrText")
        instruction.text = code
        begin, separate, end = (
            self._element("fldChar", fldCharType=kind) for kind in ("begin", "separate", "end")
        )
        for element in (begin, instruction, separate):
            paragraph.add_run()._r.append(element)
        paragraph.add_run(shown)
        paragraph.add_run()._r.append(end)

    def _element(self, tag: str, **attributes: str) -> Any:
        oxml = self.docx.oxml
        return oxml.OxmlElement(
            f"w:{tag}", {oxml.ns.qn(f"w:{k}"): v for k, v in attributes.items()}
        )

    def picture(self, png: bytes) -> None:
        shape = self.word.add_picture(BytesIO(png))
        scale = min(1, self.points(410) / shape.width, self.points(440) / shape.height)
        shape.width, shape.height = int(shape.width * scale), int(shape.height * scale)

    def table(self, grid: Grid, widths: list[int]) -> None:
        k, n_head = len(grid.stub_headings), 1 + bool(grid.spans)
        table = self.word.add_table(0, len(widths))
        table.autofit = False
        self._set_margins(table)
        sizes = [width + GAP for width in widths]
        unit = min(1.35 * DIGIT, PAGE / sum(sizes))
        for column, size in zip(table.columns, sizes, strict=True):
            column.width = self.points(unit * size)
        right = [False] * k + grid.numeric
        if grid.spans:
            cells, start = self._row(table, True, ["top"]), k
            for text, span in grid.spans:
                merged = cells[start].merge(cells[start + span - 1])
                self._fill(merged, text, 1, True)
                self._rule(merged, ["bottom"] if text else [])
                start += span
        cells = self._row(table, True, ["bottom"] if n_head == 2 else ["top", "bottom"])
        for cell, text, is_right in zip(
            cells, (*grid.stub_headings, *grid.headings), right, strict=True
        ):
            self._fill(cell, text, 2 * is_right, True)
            cell.vertical_alignment = self.docx.enum.table.WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
        tails = grid.tails
        for i, (stub, row) in enumerate(grid.rows, 1):
            last = i == len(grid.stubs)
            # A short table stays on one page, with its note.
            together = len(grid.stubs) <= 25 and (not last or bool(grid.notes))
            cells = self._row(table, False, ["bottom"] * last)
            for cell, text in zip(cells, stub, strict=False):
                self._fill(cell, text, 0, together)
            for cell, entry, is_right, tail in zip(cells[k:], row, right[k:], tails, strict=True):
                short = (set_width(tail) - set_width(entry.halves[1])) * (entry.value is not None)
                self._fill(cell, entry.text, 2 * is_right, together, max(short, 0))
        if grid.notes:
            self.labeled("Note. ", joined(" ", grid.notes), "italic")

    def _set_margins(self, table: Any) -> None:
        oxml = self.docx.oxml
        size = {oxml.ns.qn("w:w"): str(20 * (MARGINS // 2)), oxml.ns.qn("w:type"): "dxa"}
        margins = oxml.OxmlElement("w:tblCellMar")
        margins.extend(oxml.OxmlElement(f"w:{side}", size) for side in ("left", "right"))
        table._tbl.tblPr.find(oxml.ns.qn("w:tblLayout")).addnext(margins)

    def _row(self, table: Any, heading: bool, rules: list[str]) -> Any:
        row = table.add_row()
        for flag in ["w:cantSplit", *["w:tblHeader"] * heading]:
            row._tr.get_or_add_trPr().append(self.docx.oxml.OxmlElement(flag))
        cells = row.cells
        for cell in cells:
            cell.paragraphs[0]._p.style = self.text_style
            self._rule(cell, rules)
        return cells

    def _rule(self, cell: Any, sides: list[str]) -> None:
        """python-docx has no interface to borders."""
        oxml, properties = self.docx.oxml, cell._tc.get_or_add_tcPr()
        for side in sides:
            borders = properties.find(oxml.ns.qn("w:tcBorders"))
            if borders is None:
                properties.append(borders := oxml.OxmlElement("w:tcBorders"))
            look = {oxml.ns.qn("w:val"): "single", oxml.ns.qn("w:sz"): "6"}
            borders.append(oxml.OxmlElement(f"w:{side}", look))

    def _fill(
        self, cell: Any, text: str, alignment: int, keep: bool, digits_short: float = 0
    ) -> None:
        """Alignment is 0, 1 or 2 from left to right. An indent keeps decimal points in line."""
        paragraph = cell.paragraphs[0]
        self.write(paragraph, text)
        if alignment:
            paragraph.alignment = alignment
        if keep:
            paragraph.paragraph_format.keep_with_next = True
        if digits_short:
            paragraph.paragraph_format.right_indent = self.points(DIGIT * digits_short)
