"""Numbers, codes and missing values are judged by the whole column, and by no other cell."""

import csv

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import formda
from formda.files import columns, delimited

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

CLEAN = formda.datasets.load("penguins")
# Few rows, and more than are sampled or scanned at once.
LENGTHS = pytest.mark.parametrize("n", [5, 70_000])


@LENGTHS
def test_a_stray_comma_rescales_no_other_column(read, n):
    text = "g,density,kg\n" + "a,1.025,70\n" * n + 'b,1.031,"81,5"\n'
    assert read(text).iloc[-1].tolist() == ["b", 1.031, 81.5]
    for sep in ";\t":
        with pytest.raises(formda.FormdaError, match=r"'1.025' in column 'density'.*decimal="):
            read(text.replace(",", sep).replace(f"81{sep}", "81,"))


@LENGTHS
@pytest.mark.parametrize("code", ["02134", "12345678901234567"])
def test_a_code_in_the_last_row_keeps_its_column_text(read, n, code):
    data = read("zip,x\n" + "90210,10\n" * n + f"{code},100\n")
    assert data.iloc[[0, -1]].to_numpy().tolist() == [["90210", 10], [code, 100]]


@LENGTHS
def test_ditto_marks_swallow_no_rows(read, n):
    data = read(
        "g,x,note\n" + "a,1,fine\n" * n + 'b,2,"\nc,3,ok\nd,4,"\ne,5,"two\nlines"\nf,6,"5\n'
    )
    assert data["note"][n:].tolist() == ['"', "ok", '"', "two\nlines", '"5']


PLAIN = {
    "whole": ["1", "20", "300"],
    "gappy": ["1", "20", ""],
    "marked": ["1", "20", "NA"],
    "fractions": ["1.5", "2.25", "NA"],
    "thousandths": ["1.025", "2.125"],
    "truths": ["TRUE", "false"],
    "labels": ["a", "None", "NA"],
    "names": [f"p{i}" for i in range(1200)],
}
ODD = [
    *("007", "+4930123456", "1" * 17, "1.000", "1.250", "2.0", '"1,5"', '"1,250"', "1e3", "12%"),
    *("None", "NA", "?", "#ЗНАЧ!", "two", " p1", "p1\xa0", "'=1", '"', '5" disk', '"a\nb"', "inf"),
]


@pytest.mark.parametrize("odd", ODD)
def test_the_quick_parse_gives_what_a_look_at_every_cell_does(read, monkeypatch, odd):
    def outcome(text):
        try:
            data = read(text)
        except formda.FormdaError as error:
            return str(error)
        return data.dtypes.tolist(), data.to_csv(), data.attrs

    texts = []
    for i, (name, cells) in enumerate(PLAIN.items()):
        column = np.resize(np.array(cells, dtype=object), 3600)
        column[3451] = odd  # which no sample has
        rows = zip([name, *column], ["g", *["a", "None", "NA"] * 1200], strict=True)
        texts.append("".join(",;\t"[i % 3].join(row) + "\n" for row in rows))
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 14_000)
    quick = list(map(outcome, texts))
    monkeypatch.setattr(columns, "plain_numbers", lambda *_: None)
    monkeypatch.setattr(columns, "are_names", lambda *_: False)
    assert quick == list(map(outcome, texts))


@pytest.mark.parametrize("size", [1, 50])
def test_a_block_may_end_anywhere(read, monkeypatch, size):
    text = "g,x,note\r\n" + 'a,1,"two\r\nlines, ""é"""\r\nb,2,"\r\n\r\nc,3,"\r\n' * 9
    monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
    assert read(text)["note"].tolist() == ['two\r\nlines, "é"', '"', '"'] * 9


def test_ditto_marks_side_by_side_deep_in_a_long_file(read):
    rows = "a,b,1\n" * 100_000
    assert read(f'g,h,x\n{rows}",",2\n{rows}').iloc[100_000].tolist() == ['"', '"', 2]


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?", "#WERT!", "#ДЕЛ/0!", "#Δ/Υ"])
def test_a_spreadsheets_error_is_missing_in_any_language(read, error):
    assert read(f"g,x\na,1\n{error},2\n#win!,{error}\nb,9\n").count().tolist() == [3, 3]


def test_the_users_decimal_comma_holds_in_a_comma_separated_file(read):
    assert read("g,x\na,1.250\nb,2.125\n", decimal=",")["x"].tolist() == [1250, 2125]


def test_ditto_marks_side_by_side(read):
    assert read('g,h,x\na,b,1\n",",2\n').iloc[1].tolist() == ['"', '"', 2]


def test_a_ditto_mark_fills_a_row_and_a_hard_space_does_not(read):
    assert read('g,h\na,b\n",\n\xa0,\nc,d\n')["g"].tolist() == ["a", '"', "c"]


def test_per_cent_is_a_share(read):
    data = read("a,b,c\n8.43%,0.2,12\n100%,15%,15%\n")
    assert data.to_dict("list") == {"a": [0.0843, 1], "b": [0.2, 0.15], "c": ["12", "15%"]}
    assert data.attrs["doubts"]["c"]["values"] == ["15%"]


@LENGTHS
def test_na_is_missing_if_the_numbers_use_it_however_far_down(read, n):
    start = "g,x\nNA,1\n" + "EU,2\n" * n
    data = read(start + "US,NA\nUS,3\n")
    assert pd.isna(data["g"][0])
    assert data.attrs == {}
    assert read(start + "US,\nUS,3\n").attrs["doubts"]["g"]["values"] == ["NA"]


def test_na_is_missing_if_other_text_is_quoted(read):
    data = CLEAN[["species", "sex", "year"]]
    text = data.to_csv(index=False, na_rep="NA", quoting=csv.QUOTE_NONNUMERIC)
    assert_frame_equal(read(text.replace('"NA"', "NA")), data)


def test_a_quoted_na_is_not_dropped_with_the_bare_ones(read):
    data = read('"region","x"\n"NA",1\n"EU",NA\n"EU",3\n')
    assert data["region"].tolist() == ["NA", "EU", "EU"]


def test_a_doubt_names_both_ways_out(read):
    text = "region,x\nNA,1\nEU,2\nEU,?\n"
    message = read(text).attrs["doubts"]["region"]["message"]
    for codes, first in (["NA"], ""), ([], "NA"):
        assert f"missing={ {'region': codes} }" in message
        data = read(text, missing={"region": codes})
        assert (data["region"].fillna("")[0], data["x"].sum(), data.attrs) == (first, 3, {})


@pytest.mark.parametrize("word", ["None", "-"])
def test_other_words_are_labels_and_in_doubt_only_if_the_numbers_use_them(read, word):
    data = CLEAN.drop(columns="sex").replace("Chinstrap", word)
    for mark, doubted in ("NA", []), (word, ["species"]):
        found = read(data.to_csv(index=False, na_rep=mark))
        assert_frame_equal(found, data)
        assert list(found.attrs.get("doubts", [])) == doubted


def test_codes_by_column(read):
    text = "x,y\n-99.0,-99\nNA,2\n1.5,3\n"
    assert read(text, missing={"x": [-99]}).count().tolist() == [1, 3]
    assert read(text, missing=["-99"]).count().tolist() == [1, 2]
    with pytest.raises(formda.FormdaError, match="no column 'z'"):
        read(text, missing={"z": [1]})


@pytest.mark.parametrize("first", ['"', '"so he said'])
def test_an_inch_mark_does_not_close_an_earlier_stray_quote(read, first):
    data = read(f'id,note\n1,ok\n2,{first}\n3,a\n4,b\n5,nail 5"\n6,c\n')
    assert data["note"].tolist() == ["ok", first, "a", "b", 'nail 5"', "c"]


def test_a_quoted_line_break_makes_no_case(read):
    data = read('day,age,note\n1/1/24,30,ok\n1/2/24,41,"Doses:\n5, 10, 20"\n1/3/24,22,fine\n')
    assert data["note"].tolist() == ["ok", "Doses:\n5, 10, 20", "fine"]
    assert read('id,note\n1,ok\n2,"prices\n3,50 is much"\n3,fine\n')["id"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("sep", " \t,")
@pytest.mark.parametrize("mark", ['\\"', '""'])
def test_a_quote_inside_quotes_is_escaped_or_doubled(read, sep, mark):
    notes = ["ok", 'a "q" z', '5" nail', '"hi"', "C:\\data\\", '5"', "ok"]
    rows = [['"{}"'.format(note.replace('"', mark)), f"{i}.5"] for i, note in enumerate(notes)]
    data = read("".join(sep.join(row) + "\n" for row in [['"t"', '"x"'], *rows]))
    assert data["t"].tolist() == notes
