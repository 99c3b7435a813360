import re
import shutil
import subprocess
import zipfile
from html.parser import HTMLParser

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import wcwidth
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import formda
from formda.plugin import Table, show
from tests.support import simulate

LABELS = [
    "R&D_50% <b> {a} ~^\\",
    "=1+1",
    "a, b",
    "a|b",
    "北京市",
    "$1_to_$2",
    "[x](y) *z*",
    "pvalue",
]


@pytest.fixture(scope="module")
def fit():
    data = simulate(160, 3, 8)
    data["group"] = data["group"].map({f"g{j}": label for j, label in enumerate(LABELS)})
    return formda.discriminant("group ~ .", data.rename(columns={"x0": "<i>#1</i>"}))


class Cells(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = set(), set()
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.add(data)


def test_the_summary_reads_in_the_order_of_a_paper(homes):
    summary = formda.discriminant("group ~ .", homes).summary()
    assert [table.title for table in summary.tables] == [
        "Cases",
        "Group means",
        "Box's M",
        "Log determinants",
        "Eigenvalues",
        "Wilks' tests",
        "Tests for unequal covariances",
        "Coefficients",
        "Standardized coefficients",
        "Structure matrix",
        "Centroids",
        "Classification",
        "Hit rate against chance",
    ]
    assert str(summary) == repr(summary) == summary.as_text()
    with pytest.raises(KeyError, match="Did you mean 'Eigenvalues'"):
        summary["Eigenvalue"]


def test_html_and_markdown_keep_labels_as_text(fit):
    summary = fit.summary(full=True)
    for page in (
        summary.as_html(),
        MarkdownIt("commonmark").enable("table").render(summary.as_markdown()),
    ):
        cells = Cells(page)
        assert {*LABELS, "<i>#1</i>", "<.001"} <= cells.texts
        assert cells.tags.isdisjoint({"b", "a", "em"})
        assert set(re.findall("<i>(.*?)</i>", page)) <= {"F", "p", "df"}


def test_saved_html_is_one_file_with_prose_and_figures(fit, tmp_path):
    fit.summary().save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("was used to classify") < page.index("<table")
    assert page.count('src="data:image/png;base64,') == page.count("src=") == 3
    assert "href" not in page


def test_latex_escapes_everything_and_uses_booktabs(fit, tmp_path):
    latex = fit.summary().table("Centroids").as_latex()
    assert (
        r"R\&D\_50\% \textless{}b\textgreater{} \{a\} "
        r"\textasciitilde{}\textasciicircum{}\textbackslash{}" in latex
    )
    assert r"\$1\_to\_\$2" in latex
    assert re.search(r"\\toprule.*\\midrule.*\\bottomrule", latex, re.S)
    fit.summary().save(tmp_path / "report.tex")
    whole = (tmp_path / "report.tex").read_text(encoding="utf-8")
    assert "xelatex" in whole.splitlines()[0]
    assert whole.count(r"\begin{") == whole.count(r"\end{")


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize(
    ("engine", "labels"),
    [("pdflatex", ['5" & R_1%', "Wąs «Đà»", "Þór"]), ("xelatex", ["Ħamrun", '"ą"', "Москва"])],
)
def test_latex_compiles(iris, tmp_path, engine, labels, bare):
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not installed")
    data = iris.assign(species=np.repeat(labels, 50))
    summary = formda.discriminant("species ~ .", data).summary(full=True)
    summary.save(tmp_path / "a.tex")
    assert engine in (tmp_path / "a.tex").read_text(encoding="utf-8").splitlines()[0]
    if bare:
        start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        text = start + summary.table("Centroids").as_latex() + r"\end{document}"
        (tmp_path / "a.tex").write_text(text, encoding="utf-8")
    command = [engine, "-interaction=batchmode", "-halt-on-error", "a.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 0


def test_word_holds_labels_tables_and_figures(fit, tmp_path):
    fit.summary().save(tmp_path / "report.docx")
    word = docx.Document(tmp_path / "report.docx")
    assert {row.cells[0].text for row in word.tables[0].rows} >= set(LABELS)
    assert word.paragraphs[1].text.startswith("A linear discriminant analysis")
    assert len(word.inline_shapes) == 3


def test_excel_holds_full_precision_and_no_formula(fit, tmp_path):
    fit.summary(full=True).save(tmp_path / "report.xlsx")
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    rows = list(book["Centroids"].values)[2:]
    assert [row[0] for row in rows] == fit.groups.tolist()
    np.testing.assert_allclose([row[1:] for row in rows], fit.centroids, rtol=1e-15)
    with zipfile.ZipFile(tmp_path / "report.xlsx") as archive:
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("ending", ["txt", "md", "html", "tex", "docx", "xlsx"])
def test_one_table_saves_alone(fit, tmp_path, ending):
    table, path = fit.summary().table("Eigenvalues"), tmp_path / f"table.{ending}"
    table.save(path)
    content = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    assert b"Canonical r" in content
    assert b"Centroids" not in content
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


def test_a_failed_save_says_why_and_leaves_nothing(fit, tmp_path):
    for name, cause in (("report.pdf", "docx"), ("no/report.txt", "Cannot write")):
        with pytest.raises(formda.FormdaError, match=cause):
            fit.summary().save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_many_groups_and_long_names_fit_a_hundred_columns():
    data = simulate(700, 30, 12).rename(
        columns=lambda name: name if name == "group" else f"{name}_{'long_' * 14}"
    )
    data["group"] += " 很长的名字" * 6
    text = formda.discriminant("group ~ .", data).summary(full=True).as_text()
    assert max(map(wcwidth.width, text.splitlines())) <= 100
    assert "(continued)" in text


def test_decimal_points_align_by_display_width():
    table = Table("T", pd.DataFrame({"x": [1234.5, -0.012345, 7.0]}, ["北京市", "é", "abc"]))
    points = {wcwidth.width(line[: line.index(".")]) for line in table.as_text().splitlines()[4:7]}
    assert len(points) == 1


@given(st.floats(1e-300, 1e300), st.sampled_from([1, -1]))
def test_a_number_keeps_three_significant_digits(size, sign):
    assert float(show(sign * size).replace(",", "")) == pytest.approx(sign * size, rel=5.1e-3)


def test_small_values_never_print_as_zero():
    assert [show(5e-7), show(2e-4, "fixed"), show(1e-12, "p"), show(0.0314, "p")] == [
        "5.00e-07",
        "0.0002",
        "<.001",
        ".031",
    ]


def test_the_description_claims_only_what_the_tests_show(iris, rng):
    text = formda.discriminant("species ~ .", iris).describe()
    assert "Wilks' Λ = .023, χ²(8, N = 150) = 546.12, p < .001" in text
    assert "98.0% of cases" in text
    noise = formda.discriminant(
        "species ~ .", iris.assign(species=rng.permutation(iris["species"].tolist()))
    ).describe()
    assert "did not differ significantly" in noise
    assert "not significantly better than chance" in noise
    assert "separated" not in noise
    assert "χ²" not in formda.stepwise("species ~ .", iris).describe()


def test_summaries_and_tables_join_into_one_document(iris, tmp_path):
    fit = formda.discriminant("species ~ .", iris)
    parts = fit.summary(), fit.assumptions(), fit.loo().summary().table("Performance")
    report = parts[0] + parts[1] + parts[2]
    assert report.as_text().startswith(str(parts[0]))
    assert report.as_text().endswith(str(parts[2]))
    assert report.as_text().count("Log determinants\n") == 1
    report.save(tmp_path / "paper.docx")
    word = docx.Document(tmp_path / "paper.docx")
    assert len(word.tables) == len(parts[0].tables) + len(parts[1].tables) - 2 + 1
    assert any(p.text.startswith("Figure 4\nChi-square") for p in word.paragraphs)
