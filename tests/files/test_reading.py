"""Files as people save them must give the clean file's table."""

import csv
import warnings

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import formda

CLEAN = formda.datasets.load("penguins")
TEXT = CLEAN.to_csv(index=False)
SEMICOLONS = CLEAN.to_csv(index=False, sep=";", decimal=",")


def grouped(thousands, decimal):
    masses = (
        CLEAN["body_mass_g"].map("{:,.0f}".format, na_action="ignore").str.replace(",", thousands)
    )
    return CLEAN.assign(body_mass_g=masses).to_csv(index=False, sep=";", decimal=decimal)


SAVED = {
    "clean": TEXT,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "spaces": CLEAN.to_csv(index=False, sep=" ", na_rep="?"),
    "semicolons and decimal commas": SEMICOLONS,
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "excel's hint": "sep=;\r\n" + SEMICOLONS.replace("\n", "\r\n"),
    "old mac line ends": TEXT.replace("\n", "\r"),
    "all quoted": CLEAN.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "byte order mark": TEXT.encode("utf-8-sig"),
    "utf-16": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "title": 'Penguins, 2007 to 2009\n"Two\nlines"\n\n' + TEXT,
    "padded title": "Penguins;;;;;;;\n;;;;;;;\n" + SEMICOLONS,
    "footnote": TEXT + "\nSource: Palmer Station\n",
    "totals": TEXT + "Total,,15021,5865,68713,1437000,,\n",
    "empty rows": TEXT.replace("2008\n", "2008\n,,,,,,,\n\n", 3) + ",,,,,,,\n" * 40,
    "empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "padded cells": TEXT.replace(",", " , ").replace("Adelie", "Adelie\xa0"),
    "row names": CLEAN.to_csv(),
    "row names without a heading": CLEAN.to_csv(sep="\t", index_label=False),
    "comments": "# site, year\n#x\n" + TEXT.replace("2008\n", "2008\n# a,b,c\n", 2),
    "names as a comment": "# made by savetxt\n# " + TEXT,
    "tabs among spaces": CLEAN.to_csv(index=False, sep=" ", na_rep="NA").replace(" 2", "\t 2"),
    "spaces and decimal commas": CLEAN.to_csv(index=False, sep=" ", decimal=",", na_rep="?"),
    "points between thousands": grouped(".", ","),
    "commas between thousands": grouped(",", "."),
    "spaces between thousands": grouped("\u202f", ","),
    "persian digits": TEXT.translate(str.maketrans("0123456789.", "۰۱۲۳۴۵۶۷۸۹٫")),
    **{
        f"missing as {mark}": CLEAN.to_csv(index=False, na_rep=mark)
        for mark in ("NA", "?", ".", "#N/A", "n/a", "NULL", " ")
    },
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
def test_a_text_file_gives_the_clean_table(read, way):
    assert_frame_equal(read(SAVED[way]), CLEAN)


LOCALES = {
    "cp1253": ["ομάδα", "τιμή", "Θεσσαλονίκη", "Αθήνα", "Ηράκλειο"],
    "cp1250": ["csoport", "előző ár", "Győr", "Székesfehérvár", "Hódmezővásárhely"],
    "cp1251": ["группа", "цена", "Москва", "Новосибирск", "Казань"],
    "cp1256": ["گروه", "قيمت", "تهران", "اصفهان", "شيراز"],
    "gb18030": ["城市", "价格", "北京市", "上海市", "广州市"],
}


@pytest.mark.parametrize("encoding", LOCALES)
def test_legacy_encodings(read, homes, encoding):
    group, price, *places = LOCALES[encoding]
    names = dict(zip(homes["group"].unique(), places, strict=True))
    data = pd.DataFrame({group: homes["group"].map(names), price: homes["price"] / 1000})
    with pytest.warns(formda.FormdaWarning, match=f"read as .*{encoding[-4:]}.*encoding="):
        found = read(data.to_csv(index=False, sep=";", decimal=",").encode(encoding))
    assert_frame_equal(found, data)


@pytest.mark.parametrize("word", ["price £", "Driver’s", "à la carte"])
def test_a_guessed_encoding_is_named_and_never_touches_the_numbers(read, word):
    raw = TEXT.replace("Adelie", word).encode("cp1252")
    with pytest.warns(formda.FormdaWarning, match="not Unicode, and was read as .*encoding="):
        guessed = read(raw)
    named = read(raw, encoding="cp1252")
    assert named["species"][0] == word
    assert guessed.select_dtypes("number").equals(named.select_dtypes("number"))


@pytest.mark.parametrize("n", [3_000, 60_000])
def test_a_legacy_letter_far_down(read, n):
    rows = f"{'a' * 80},1\n" * n
    raw = f"g,x\n{rows}café,2\n{rows[:83_000]}".encode("cp1252")
    with pytest.warns(formda.FormdaWarning, match="encoding="):
        assert read(raw)["g"][n] == "café"
    with pytest.raises(formda.FormdaError, match=r"not Unicode text throughout.*encoding="):
        read("é".encode() + raw)


def test_what_first_appears_late_in_a_file_is_still_read(read):
    data = read(("g,x,y\n" + "a,1,2\n" * 300_000 + "Ελλάδα,NA,two\n").encode())
    assert data.iloc[-1].fillna("").tolist() == ["Ελλάδα", "", "two"]
    assert data["y"].iloc[0] == "2"


@pytest.mark.parametrize(
    ("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_an_ambiguous_number_names_the_option_that_settles_it(read, cell, point, comma):
    text = f"g;x\na;{cell}\nb;12\n"
    with pytest.raises(formda.FormdaError, match=f"'{cell}' in column 'x'.*decimal="):
        read(text)
    assert [read(text, decimal=mark)["x"][0] for mark in ".,"] == [point, comma]


def test_codes_money_and_truths(read):
    data = read('id,pay,share,ok\n007,"$1,200.50",12%,TRUE\n010,($3.00),5%,false\n')
    assert data.to_dict("list") == {
        "id": ["007", "010"],
        "pay": [1200.5, -3],
        "share": [0.12, 0.05],
        "ok": [True, False],
    }


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=20),
    st.sampled_from([",.", ";,", "\t,", "\t."]),
)
def test_numbers_survive_any_convention(tmp_path_factory, values, marks):
    data, path = (
        pd.DataFrame({"g": "a b", "x": [0.5, *values]}),
        tmp_path_factory.mktemp("n") / "n.csv",
    )
    data.to_csv(path, index=False, sep=marks[0], decimal=marks[1])
    assert_frame_equal(formda.read(path), data, rtol=1e-12)


@pytest.mark.parametrize("ending", ["xlsx", "ods"])
def test_workbooks(tmp_path, ending):
    path, data = tmp_path / f"book.{ending}", CLEAN[:40]
    with pd.ExcelWriter(str(path)) as book:
        pd.DataFrame(["Penguins"]).to_excel(book, sheet_name="data", header=False, index=False)
        data.to_excel(book, sheet_name="data", index=False, startrow=3, startcol=2, na_rep="?")
        pd.DataFrame().to_excel(book, sheet_name="blank")
    assert_frame_equal(formda.read(path), data)
    with pd.ExcelWriter(str(path)) as book:
        data[:5].to_excel(book, sheet_name="pilot", index=False)
        data.astype({"bill_depth_mm": str}).to_excel(book, sheet_name="main", index=False)
    with pytest.raises(formda.FormdaError, match=r"'pilot', 'main'.*sheet="):
        formda.read(path)
    for sheet in ("main", 2):
        assert_frame_equal(formda.read(path, sheet=sheet), data)


@pytest.mark.parametrize(
    ("ending", "write"), [("sav", pyreadstat.write_sav), ("dta", pyreadstat.write_dta)]
)
def test_value_labels_and_user_missing_codes(tmp_path, ending, write):
    path, species = tmp_path / f"survey.{ending}", {1: "Gentoo", 2: "Adelie", 3: "Chinstrap"}
    coded = CLEAN.assign(species=CLEAN["species"].map({v: k for k, v in species.items()}))
    extra = {}
    if ending == "sav":
        coded, extra = (
            coded.fillna({"body_mass_g": -99}),
            {"missing_ranges": {"body_mass_g": [-99]}},
        )
    write(coded, path, variable_value_labels={"species": species, "year": {2007: "first"}}, **extra)
    data = formda.read(path)
    assert data["species"].cat.categories.tolist() == list(species.values())
    assert_frame_equal(data.astype({"species": str}), CLEAN, check_dtype=False)
    assert formda.read(path, labels=False)["species"].tolist() == coded["species"].tolist()


def test_sas_and_parquet(tmp_path):
    pyreadstat.write_xport(CLEAN, tmp_path / "data.xpt")
    CLEAN.to_parquet(tmp_path / "data.parquet")
    for name in ("data.xpt", "data.parquet"):
        assert_frame_equal(formda.read(tmp_path / name), CLEAN, check_dtype=False)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "empty"),
        ("\n \n", "a.csv", "empty"),
        ("a,b\n", "a.csv", "no rows"),
        (TEXT[:1000], "a.csv", "cut short"),
        ('a,b\n1,"x"\n2,"y an', "a.csv", "cut short"),
        (TEXT.replace("Torgersen", "Tor,gersen", 1), "a.csv", "line 2 has more cells"),
        (TEXT + "a,b,1,2,3,4,c,5,6\n", "a.csv", "line 346 has more cells"),
        (TEXT.partition("\n")[2], "a.csv", "header=0"),
        (np.random.default_rng(0).bytes(3000), "a.csv", "not a text file"),
        (CLEAN.to_parquet()[:500], "a.parquet", "cut short"),
        *((TEXT, f"a.{end}", f"no .{end} file") for end in ("sav", "dta", "sas7bdat", "rds")),
        (b"PK\x03\x04" + bytes(99), "a.xlsx", "no .xlsx file"),
        ("<html><table><tr><td>1", "a.xls", "web page"),
        (b"\x1c" + bytes(7) + b"ENCRYPTEDSAV" + bytes(99), "a.sav", "password"),
        ("g x y\na 1 2\nb 3\nc 4 5\nd 6 7\ne 8 9\n", "a.txt", "line 3 has 2 of 3 cells"),
        (TEXT, "a.pdf", "must end in"),
    ],
    ids=lambda value: str(value)[:14].encode("ascii", "replace").decode(),
)
def test_a_bad_file_gets_one_clear_line(read, content, name, cause):
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises(formda.FormdaError, match=cause) as caught,
    ):
        read(content, name)
    assert name in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_file_without_names(read):
    assert read(TEXT.partition("\n")[2], header=0).columns.tolist() == [
        f"V{j}" for j in range(1, 9)
    ]


def test_a_missing_extra_names_its_install_command(read, monkeypatch):
    monkeypatch.setitem(__import__("sys").modules, "pyreadstat", None)
    with pytest.raises(formda.FormdaError, match=r"pip install .*\[spss\]"):
        read("x", "a.sav")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", "Группа;Рост;Вес"),
        ("cp1253", "Ομάδα;Ύψος;Βάρος"),
        ("cp1250", "Csoport;Idő;Testsúly"),
        ("cp1256", "گروه;قد;وزن"),
        ("gbk", "组别;身高;体重"),
    ],
)
def test_a_coded_survey_whose_only_letters_are_in_its_names(read, encoding, names):
    data = read((names + "\r\n1;171,2;68,0" * 2000).encode(encoding), encoding=encoding)
    assert data.columns.tolist() == names.split(";")


@pytest.mark.parametrize(
    "text",
    [
        "g;x\n" + "a;100\n" * 400 + "b;1.250\n",
        "g;x\n" + "a;100\n" * 400 + "b;1,250\n",
        "g;x\n" + "a;100\nb;\n" * 200 + "b;1.000\n",
        "g\tx\na\t1.250\nb\t950\n",
    ],
    ids=range(4),
)
def test_a_mark_that_may_part_thousands_is_never_guessed(read, text):
    with pytest.raises(formda.FormdaError, match="decimal="):
        read(text)


@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
def test_titles_and_remarks_that_hold_the_separator(read):
    table = "group,x,y\nnull,1,2\nWT,2,3\nnull,2,4\nJuan de la Cruz,,\n"
    expected = read(table)
    assert expected["group"].tolist() == ["null", "WT", "null", "Juan de la Cruz"]
    dressed = (
        f"Table 1. Height, weight, and group\n\n{table}\nMean,1.67,3\nSD,0.577,1\nNote: in cm, in "
        "kg\n"
    )
    assert_frame_equal(read(dressed), expected)


def test_many_distinct_names_are_trimmed_too(read):
    for last in ("p999", " p999\xa0"):
        data = read("id,x\n" + "".join(f"p{i},1\n" for i in range(999)) + f"{last},1\n")
        assert data["id"].tolist() == [f"p{i}" for i in range(1000)]


def test_merged_cells_and_numeric_names(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", ["group", 1000.1234, 1234567])
        sheet.merge_range("B3:B4", "a")
        sheet.merge_range("B5:B6", "b")
        sheet.write_column("C3", [1, 2, 3, 4])
        sheet.write_column("D3", [5, 6, 7, 8])
    data = formda.read(tmp_path / "a.xlsx")
    assert data.to_dict("list") == {
        "group": [*"aabb"],
        "1000.1234": [1, 2, 3, 4],
        "1234567": [5, 6, 7, 8],
    }


def test_a_stray_code_keeps_the_other_labels_and_codes_can_be_missing(tmp_path):
    coded = pd.DataFrame({"g": [1, 2] * 10 + [1000001], "x": [5] * 20 + [99]})
    pyreadstat.write_dta(coded, tmp_path / "a.dta", variable_value_labels={"g": {1: "a", 2: "b"}})
    data = formda.read(tmp_path / "a.dta", missing=99)
    assert data["g"].cat.categories.tolist() == ["a", "b", "1000001"]
    assert data["x"].isna().sum() == 1


def test_an_encoding_judged_on_two_letters_is_shown(read):
    raw = ("g;x\n" + "男;1\n女;2\n" * 9).encode("gbk")
    with pytest.warns(formda.FormdaWarning, match="encoding="):
        read(raw)
    assert read(raw, encoding="gbk")["g"][0] == "男"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("q,g\n" + "fine,a\npoor,b\n" * 8 + "Note: good,b\n", 17),
        ("g,x,y\n" + "a,1.5,2\nb,2.5,7\n" * 8 + "c: new,3.5,\n", 17),
        ("q,g\n" + "fine,a\npoor,b\n" * 8 + "Note: made up, all of it\n", 16),
    ],
)
def test_a_last_case_that_starts_like_a_remark_is_kept(read, text, rows):
    assert len(read(text)) == rows


def test_a_sign_between_digits_makes_no_number(read):
    assert read("g,x\na,12€50\nb,13€\na,14€\n")["x"].tolist() == ["12€50", "13€", "14€"]


def test_a_made_up_name_avoids_the_real_ones(read):
    assert read("g,,V2\na,1,2\nb,3,4\n").columns.tolist() == ["g", "V2_", "V2"]


def test_lists_of_choices_beside_decimal_points_are_no_numbers(read):
    text = "g,q,x\n" + 'a,"1,2",1.5\nb,"1,3",2.25\na,2,4.5\nb,"2,4",9.75\n' * 10
    with pytest.raises(formda.FormdaError, match=r"'1,2'.*decimal="):
        formda.lda("g ~ q", read(text))
    assert read(text, decimal=".")["q"][0] == "1,2"
    assert read(text, decimal=",").loc[0].tolist() == ["a", 1.2, 1.5]


@pytest.mark.parametrize("statistic", ["sum", "mean"])
def test_subtotals_are_refused(read, iris, statistic):
    parts = []
    for name, rows in iris.groupby("species"):
        total = rows.drop(columns="species").agg([statistic]).assign(species=f"{name} Total")
        parts += [rows, total]
    text = pd.concat(parts).to_csv(index=False)
    with pytest.raises(formda.FormdaError, match=r"skip=\[52, 103, 154\]"):
        read(text)
    assert len(read(text, skip=[52, 103, 154])) == 150


def test_questions_over_answers_that_are_all_text_are_no_case(read):
    text = "Q1,Q2\nYour gender?,How satisfied are you?\n" + "Male,Agree\nFemale,Disagree\n" * 10
    with pytest.raises(formda.FormdaError, match=r"skip=\[2\]"):
        read(text)
