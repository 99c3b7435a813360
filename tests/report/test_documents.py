"""Numbering, citations, joining and the finish of typeset files."""

import re
import shutil
import subprocess

import docx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import formda
from formda.plugin import Picture, Table, paragraph, say, see, series
from formda.report.formats import show_alike
from formda.report.summary import Manuscript

NAMES = ["p", "M", "t = 2", "*a*", "_b_", "{}", "{0:p}", "Table 1", r"\ref{x}"]


def figure(height=1):
    drawn = Figure((2, 1))
    drawn.add_subplot().plot([0, height])
    return drawn


def manuscript(value=-1.23456):
    data = pd.DataFrame({"F": [value, 1234.5], "pvalue": [0.5, 1e-9]}, ["a-1", "M"])
    table, picture = Table("Tests", data), Picture("A line", figure(value))
    text = paragraph(
        say("{} had *F* = {:statistic}{}.", series(NAMES), value, see(table)),
        say("{} draws it.", picture),
    )
    return Manuscript.of("Study", ["We counted."], [text, table.noting("A note."), picture])


def test_numbers_run_on_through_joined_documents_and_citations_follow():
    text = " ".join((manuscript() + manuscript(2) + manuscript()).as_text().split())
    assert re.findall(r"F = (\S+) \((Table \d)\)\. (Figure \d) draws", text) == [
        ("−1.23", "Table 1", "Figure 1"),
        ("2.00", "Table 2", "Figure 2"),
        ("−1.23", "Table 1", "Figure 1"),
    ]
    assert re.findall(r"Table \d(?=\. Tests)", text) == ["Table 1", "Table 2"]
    assert manuscript().prose() == f"We counted.\n\n{series(NAMES)} had F = −1.23."


def test_word_has_fields_and_only_symbols_in_italics(tmp_path):
    manuscript().save(tmp_path / "a.docx")
    word = docx.Document(tmp_path / "a.docx")
    (text,) = [p for p in word.paragraphs if "had" in p.text]
    assert text.text == f"{series(NAMES)} had F\xa0=\xa0−1.23 (Table 1). Figure 1 draws it."
    assert [run.text for run in text.runs if run.italic] == ["F"]
    xml = word.element.xml
    targets = re.findall(r"REF (\w+)", xml)
    assert len(targets) == 2
    assert targets == re.findall(r'bookmarkStart [^>]*w:name="(\w+)"', xml)
    assert re.findall(r"SEQ (\w+)", xml) == ["Table", "Figure"]
    assert "PAGE" in word.sections[0].footer.paragraphs[0]._p.xml
    cells = [cell.paragraphs[0] for row in word.tables[0].rows for cell in row.cells]
    assert [r.text for cell in cells for r in cell.runs if r.italic] == ["F", "p"]
    assert [cell.text for cell in cells[3:]] == ["a-1", "−1.23", ".500", "M", "1,234.50", "<.001"]


def test_html_links_lead_to_captions():
    page = manuscript().as_html()
    assert re.findall('href="#(.*?)"', page) == re.findall(' id="(.*?)"', page) != []
    assert re.findall("<i>(.*?)</i>", page) == ["F", "F", "p"]
    assert f"{series(NAMES)} had" in page


@pytest.mark.parametrize("name", ["paper", "my 100% paper.v2"])
def test_latex_has_its_figures_and_references(tmp_path, name):
    manuscript().save(tmp_path / f"{name}.tex")
    source = (tmp_path / f"{name}.tex").read_text(encoding="utf-8")
    (image,) = re.findall(r"includegraphics\[.*\]\{(.*)\}", source)
    assert (tmp_path / image).read_bytes().startswith(b"\x89PNG")
    assert re.findall(r"\\ref\{(.*?)\}", source) == re.findall(r"\\label\{(.*?)\}", source) != []
    assert re.findall(r"\\textit\{(.*?)\}", source) == ["F", "F", "p"]
    if shutil.which("pdflatex"):
        (tmp_path / f"{name}.tex").rename(tmp_path / "a.tex")
        for _ in range(2):
            command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "a.tex"]
            subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
        assert not re.search("undefined|Overfull", (tmp_path / "a.log").read_text("latin-1"))


def test_latex_figures_are_not_left_behind_by_a_failure(tmp_path):
    (tmp_path / "a.tex").mkdir()
    with pytest.raises(formda.FormdaError, match="Cannot write"):
        manuscript().save(tmp_path / "a.tex")
    assert [path.name for path in tmp_path.iterdir()] == ["a.tex"]


@pytest.mark.parametrize("ending", ["txt", "md", "html", "tex"])
def test_digits_reach_tables_and_prose_alike(tmp_path, ending):
    manuscript().save(path := tmp_path / f"a.{ending}", digits=4)
    text = path.read_text(encoding="utf-8")
    assert text.count("1.2346") == 2
    assert "1,234.5000" in text
    assert ".5000" not in text.replace("1,234.5000", "")


@pytest.mark.parametrize("digits", [-1, 2.5, "2", True, 99])
def test_bad_digits_are_refused(tmp_path, digits):
    with pytest.raises(formda.FormdaError, match="digits must be"):
        manuscript().save(tmp_path / "a.txt", digits=digits)


@given(st.lists(st.floats(1e-6, 1e9) | st.floats(-1e9, -1e-6), min_size=1), st.none() | st.just(1))
def test_a_column_has_one_number_of_decimals_and_loses_no_value(values, digits):
    texts = show_alike(values, "number", digits)
    assert len({len(text.partition(".")[2]) for text in texts}) == 1
    found = [float(text.replace(",", "")) for text in texts]
    assert found == pytest.approx(values, rel=0.5 if digits else 0.0051)


def test_frames_figures_and_paragraphs_join_on_either_side(tmp_path):
    frame = pd.DataFrame({"name": ["x"], "year": [2007], "pvalue": [0.00002], "M": [-1.5]})
    frame.attrs["title"] = "Mine"
    paper = "Before *this*.\n\nSecond." + (frame + (figure(5) + manuscript())) + figure(6) + "End."
    paper += frame["year"]
    frame.loc[0, "name"] = "changed"
    paper.save(tmp_path / "a.docx")
    word = docx.Document(tmp_path / "a.docx")
    texts = [p.text for p in word.paragraphs]
    assert texts[:4] == ["Before *this*.", "Second.", "Table 1\nMine", "Figure 1"]
    assert any("(Table 2). Figure 2 draws" in text for text in texts)
    assert [c.text for c in word.tables[0].rows[1].cells] == ["x", "2007", "0.0000200", "−1.500"]
    assert (len(word.inline_shapes), len(word.tables)) == (3, 3)
    for ending in ("txt", "md", "html", "tex", "xlsx"):
        paper.save(tmp_path / f"a.{ending}")
    with pytest.raises(TypeError):
        paper + 3
