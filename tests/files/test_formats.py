"""Packed files, workbooks, and the labels of SPSS, Stata and R."""

import gzip
import json
import struct
import zipfile
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from odf import opendocument, table, text
from pandas.testing import assert_frame_equal

import formda
from formda.files import packing

CLEAN = formda.datasets.load("penguins")
HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "name", ["a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.csv.zip", "a.data", "a.xls"]
)
def test_text_under_other_names(tmp_path, name):
    CLEAN.to_csv(tmp_path / name, index=False)
    assert_frame_equal(formda.read(tmp_path / name), CLEAN)


def test_a_zip_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("in/b.parquet", CLEAN.to_parquet())
        archive.writestr("__MACOSX/in/._b.parquet", "x")
    assert_frame_equal(formda.read(path), CLEAN)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("c.csv", "x")
    with pytest.raises(formda.FormdaError, match=r"holds 'in/b.parquet', 'c.csv'"):
        formda.read(path)


def test_unpacking_stops_at_the_limit(read, monkeypatch):
    monkeypatch.setattr(packing, "MAX_UNPACKED", 1000)
    with pytest.raises(formda.FormdaError, match="unpacks to over"):
        read(gzip.compress(b"x\n" + b"1\n" * 1000), "a.csv.gz")


def test_a_parquet_folder(tmp_path):
    CLEAN.to_parquet(tmp_path / "parts", partition_cols=["year"])
    assert formda.read(tmp_path / "parts").shape == CLEAN.shape


def test_text_in_a_workbook_stays_apart(tmp_path):
    data = pd.DataFrame({"g": ["1.1", "1.10"] * 200, "zip": ["90210"] * 399 + ["02134"]})
    data.assign(x="2.5").to_excel(tmp_path / "a.xlsx", index=False)
    assert_frame_equal(formda.read(tmp_path / "a.xlsx"), data.assign(x=2.5))


def test_merged_cells_in_ods(tmp_path):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="one")
    for cells in [["x", "g"], ["1", "a"], ["5", None], ["2", "b"]]:
        sheet.addElement(row := table.TableRow())
        for cell in cells:
            if cell is None:
                row.addElement(table.CoveredTableCell())
                continue
            span = 2 if cell == "a" else 1
            row.addElement(element := table.TableCell(valuetype="string", numberrowsspanned=span))
            element.addElement(text.P(text=cell))
    book.spreadsheet.addElement(sheet)
    book.save(str(tmp_path / "a.ods"))
    assert formda.read(tmp_path / "a.ods")["g"].tolist() == ["a", "a", "b"]


@pytest.fixture
def survey(tmp_path):
    data = pd.DataFrame(
        {
            "note": ["x" * 600, "y"],
            "town": ["Llanfairpwll", "Ely"],
            "g": [1, 2],
            "q": [1, 2],
            "w": 2,
        }
    )
    pyreadstat.write_sav(
        data,
        path := tmp_path / "a.sav",
        column_labels={"q": "I like it"},
        variable_value_labels={"g": {1: "Same", 2: "Same"}, "q": {1: "No", 2: "Yes", 3: "Very"}},
        variable_measure={"q": "scale"},
    )
    return path


def test_labels_are_kept_as_plain_values(survey):
    data = formda.read(survey)
    assert (data["g"].tolist(), data["q"].tolist()) == (["Same (1)", "Same (2)"], [1, 2])
    assert data.attrs == {
        "variable_labels": {"q": "I like it"},
        "value_labels": {"g": {1: "Same (1)", 2: "Same (2)"}, "q": {1: "No", 2: "Yes", 3: "Very"}},
        "coded": ["q"],
    }
    assert '"1": "No"' in json.dumps(data.attrs)


def test_labels_by_column(survey):
    data = formda.read(survey, labels=["q"])
    assert (data["g"].tolist(), data["q"].tolist()) == ([1, 2], ["No", "Yes"])
    with pytest.raises(formda.FormdaError, match="no column 'Q1'"):
        formda.read(survey, labels=["Q1"])


def test_weight_by(survey):
    raw = bytearray(survey.read_bytes())
    (slots,) = struct.unpack_from("<i", raw, 68)
    struct.pack_into("<i", raw, 76, slots)  # the last variable
    survey.write_bytes(raw)
    assert formda.read(survey).attrs["weights"] == "w"


FIVE = dict(enumerate("abcde", 1))


@pytest.mark.parametrize(
    ("values", "meanings", "doubted"),
    [
        ([-9, 0, 35, 80], {-9: "Refused"}, [-9]),
        ([-1, 0, 1, 2], {-1: "Refused"}, [-1]),
        ([18, 60, 97, 98], {98: "Refused"}, [98]),
        ([1, 2, 5, 8], FIVE | {8: "Refused"}, [8]),
        ([-2, 1, 2, 3], FIVE | {-2: "Refused", -1: "Unsure"}, [-2]),
        ([0, 41, 42, 100], {0: "Worst", 100: "Best"}, []),
        ([-2, -1, 0, 2], dict(enumerate("abcde", -2)), []),
        ([18, 19, 88, 89], {89: "89 or older"}, []),
        (range(12), {11: "Refused"}, [11]),
        (range(6), {0: "Refused"}, [0]),
        (range(13), {11: "Refused", 12: "Unsure"}, [11, 12]),
        (range(12), {0: "Worst", 10: "Best", 11: "Refused"}, [11]),
        (range(1, 7), {1: "Low", 3: "Middle", 5: "High", 6: "Refused"}, [6]),
        (range(9), {0: "Refused", 1: "Low", 7: "High", 8: "Unsure"}, [0, 8]),
        (range(1, 7), {6: "Refused", 9: "Not asked"}, [6]),
        (range(12), {-9: "Not asked", 11: "Refused"}, [11]),
        (range(4, 8), {1: "Low", 7: "High"}, []),
        (range(1, 5), {1: "Low", 7: "High"}, []),
        ([1, 4, 5, 6, 7], {1: "Low", 7: "High"}, []),
        (range(4), {-3: "Low", 3: "High"}, []),
        ([0, 50, 100], {0: "None", 25: "Some", 50: "Half", 75: "Most", 100: "All"}, []),
        ([*range(12), 99], {11: "Refused", 99: "Not asked"}, [11, 99]),
        (range(11), {0: "Worst", 10: "Best", 11: "Refused"}, []),
        (range(1, 8), {1: "Low", 4: "Middle", 7: "High"}, []),
        (range(2, 8), {1: "Low", 7: "High"}, []),
        (range(1, 6), {1: "a", 2: "b", 4: "d", 5: "e"}, []),
        (range(1, 7), FIVE, []),
        ([1, 2, 3.4, 5], FIVE, []),
        (range(11), {10: "10+"}, []),
    ],
)
def test_labelled_codes_off_the_scale_are_in_doubt(tmp_path, values, meanings, doubted):
    path = tmp_path / "a.dta"
    pyreadstat.write_dta(
        pd.DataFrame({"y": [*values]}), path, variable_value_labels={"y": meanings}
    )
    found = formda.read(path, labels=False).attrs.get("doubts", {}).get("y", {})
    assert found.get("values", []) == doubted
    if doubted:
        assert f"{doubted[0]} ('Refused')" in found["message"]
        for codes in (doubted, []):
            data = formda.read(path, labels=False, missing={"y": codes})
            assert ("doubts" in data.attrs, data["y"].isna().sum()) == (False, len(codes))


def test_a_label_that_repeats_its_code_is_in_doubt_too(tmp_path):
    path, codes = tmp_path / "a.dta", {"y": {11: "11. Refused"}}
    pyreadstat.write_dta(pd.DataFrame({"y": range(12)}), path, variable_value_labels=codes)
    assert formda.read(path).attrs["doubts"]["y"]["values"] == [11]


def test_a_label_that_is_off_one_scale_is_in_doubt_on_all(tmp_path):
    data = pd.DataFrame({"q": range(1, 7), "age": range(20, 26)})
    codes = {"q": FIVE | {6: "Don't know"}, "age": {999: "DON'T KNOW"}}
    pyreadstat.write_dta(data, path := tmp_path / "a.dta", variable_value_labels=codes)
    doubts = formda.read(path, labels=False).attrs["doubts"]
    assert {name: found["values"] for name, found in doubts.items()} == {"q": [6]}


def test_an_r_data_frame():
    data = formda.read(HERE / "survey.rds")
    assert data.index.tolist() == ["a", "b", "c"]
    assert data.astype(object).where(data.notna(), None).to_dict("list") == {
        "size": ["small", None, "big"],
        "n": [1, None, 3],
        "ok": [True, None, False],
        "town": ["Győr", "NA", None],
        "day": [pd.Timestamp("2020-02-29"), None, pd.Timestamp("1960-01-01")],
        "sex": ["f", "m", "f"],
    }
    assert data["size"].cat.categories.tolist() == ["small", "big"]
    assert data.attrs == {
        "variable_labels": {"n": "Visits"},
        "value_labels": {"sex": {1: "m", 2: "f"}},
    }


def test_an_r_workspace():
    with pytest.raises(formda.FormdaError, match=r"'first', 'second'.*sheet="):
        formda.read(HERE / "workspace.RData")
    assert formda.read(HERE / "workspace.RData", sheet="second")["x"].tolist() == [0.5, 2]


def test_stata_integers_with_gaps_are_numbers(tmp_path):
    pd.DataFrame({"n": pd.array([1, None, 3], "Int8")}).to_stata(tmp_path / "a.dta")
    assert formda.read(tmp_path / "a.dta")["n"].dtype == float


@pytest.mark.parametrize("name", ["a.xls", "a.csv"])
def test_a_workbook_under_another_name(tmp_path, name):
    CLEAN[:9].to_excel(tmp_path / "a.xlsx", index=False)
    assert_frame_equal(formda.read((tmp_path / "a.xlsx").rename(tmp_path / name)), CLEAN[:9])


def test_a_workbook_with_a_password():
    with pytest.raises(formda.FormdaError, match="password"):
        formda.read(HERE / "locked.xlsx")
