"""Rows above and below the cases."""

import pytest
from pandas.testing import assert_frame_equal

import formda

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

CLEAN = formda.datasets.load("iris")[::5].reset_index(drop=True)
CLEAN = CLEAN[["species", *CLEAN.select_dtypes("number").columns[:2]]].set_axis([*"gxy"], axis=1)
TEXT, BODY = CLEAN.to_csv(index=False), CLEAN.to_csv(index=False, header=False)
QUESTIONS = 'Your group?,"How tall,\nin cm?",How heavy?\n'
ASKED = {"g": "Your group?", "x": "How tall, in cm?", "y": "How heavy?"}


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (QUESTIONS + ",".join(['"{""ImportId"":""QID1""}"'] * 3) + "\n", ASKED),
        (QUESTIONS, ASKED),
        (",mm,(kg)\n", {"x": "x (mm)", "y": "y (kg)"}),
        ("-,,mm\n", {"y": "y (mm)"}),
    ],
)
def test_questions_and_units_become_labels(read, rows, labels):
    data = read(f"g,x,y\n{rows}{BODY}")
    assert_frame_equal(data, CLEAN)
    assert data.attrs == {"variable_labels": labels}


def test_a_heading_of_two_rows(read):
    data = read(f"g,Sepal,\n,x,y\n{BODY}")
    assert_frame_equal(data, CLEAN)
    assert data.attrs["variable_labels"] == {"x": "Sepal x", "y": "Sepal y"}
    data = read("g,Arm,,Leg,\n,l,r,l,r\na,1,2,3,4\nb,5,6,7,9\n")
    assert list(data) == ["g", "Arm l", "Arm r", "Leg l", "Leg r"]


def test_a_second_row_that_may_be_a_case(read):
    text = "id,x,y\np0,lost,lost\np1,1,2\np2,5,3\np3,4,4\n"
    with pytest.raises(formda.FormdaError, match=r"'lost'.*skip=\[2\].*skip=\[\]"):
        read(text)
    assert read(text, skip=[2])["x"].tolist() == [1, 5, 4]
    assert read(text, skip=[])["x"][0] == "lost"
    assert len(read(text.replace("lost", "<0.5"))) == 4


def test_skip_and_header_count_the_lines_of_the_file(read):
    text = f"a,b,c\n\ng,x,y\n1,2,3\n{BODY}z,9,9\n"
    assert_frame_equal(read(text, header=3, skip=[4, 35]), CLEAN)
    with pytest.raises(formda.FormdaError, match="skip must be"):
        read(text, skip=[0])


@pytest.mark.parametrize(
    "text",
    ["Ann,1.5,60\nBob,1.8,81\nCy,1.7,75\n", "a,u\nb,v\na,v\nb,u\n", "# by: me, 1, 2\n" + BODY],
)
def test_a_case_never_becomes_the_names(read, text):
    with pytest.raises(formda.FormdaError, match="header=0"):
        read(text)


def test_one_word_over_numbers_does_not_make_a_case_the_names(read):
    with pytest.raises(formda.FormdaError, match="header=0"):
        read("2018,Fall,A\n" + "".join(f"2018,Fall,{i}\n" for i in range(20)))


def test_years_are_names(read):
    assert list(read("land,2019,2020,2021\nA,5,3000,1\nB,9000,2,7\n"))[1] == "2019"


def footer(*statistics):
    values = CLEAN[["x", "y"]].agg(list(statistics)).round(2)
    return values.set_axis(["Μέσος", "平均", "Keskihajonta"][: len(values)]).to_csv(header=False)


@pytest.mark.parametrize(
    "statistics", [["mean"], ["sum"], ["min", "mean", "std"], ["mean", "count"]]
)
def test_rows_of_statistics_are_known_by_their_values(read, statistics):
    with pytest.warns(formda.FormdaWarning, match=r"Lines \[32.*left out"):
        assert_frame_equal(read(TEXT + footer(*statistics)), CLEAN)


def test_a_total_does_not_change_the_types_of_columns(read):
    data = read("id,n\n" + "".join(f"{i},{i * i}\n" for i in range(10)) + "Total,285\nMean,28.5\n")
    assert (len(data), data.dtypes.tolist()) == (10, [int, int])


@pytest.mark.parametrize("rows", [footer("min", "max"), "\nMean,1.5,1.5\nSD,9,9\n"])
def test_rows_that_may_be_statistics_are_refused(read, rows):
    with pytest.raises(formda.FormdaError, match=r"skip=\[3\d, 3\d\].*skip=\[\]"):
        read(TEXT + rows)
    assert len(read(TEXT + rows, skip=[])) == 32


@pytest.mark.parametrize("label", ["SD", "Total"])
def test_a_last_case_may_have_any_name(read, label):
    assert read(f"{TEXT}{label},5.3,2.4\n")["g"].iloc[-1] == label


def test_a_last_case_may_give_the_top_rating_throughout(read):
    rows = "".join(",".join(str(1 + (i * j + i) % 5) for j in range(4)) + "\n" for i in range(20))
    assert len(read(f"a,b,c,d\n{rows}5,5,5,5\n")) == 21


def test_a_long_preamble(read):
    preamble = "".join(f"setting {i},{i}\n" for i in range(9))
    assert_frame_equal(read(f"{preamble}{TEXT}(30 rows)\n"), CLEAN)


def test_names_far_down_are_found_by_their_line(read):
    assert_frame_equal(read("setting,1\n" * 500 + TEXT, header=501), CLEAN)
    assert_frame_equal(read("# setting 1\n" * 500 + TEXT), CLEAN)


def test_a_remark_with_as_many_words_as_there_are_columns(read):
    assert_frame_equal(read(TEXT.replace(",", " ") + "\nSource: own data\n"), CLEAN)


def test_cases_that_start_with_a_hash(read):
    data = read('g,x\n#1,1\n"# of cats",5\n# old,3\n####,2\n')
    assert data["g"].tolist() == ["#1", "# of cats", "# old", "####"]
    data = read("# by, me\nt,x\n# 1 fan,2\nhi,1\n# a remark\n# padded,\nho,4\n##wow,7\n")
    assert data.to_dict("list") == {"t": ["# 1 fan", "hi", "ho", "##wow"], "x": [2, 1, 4, 7]}
    assert read('"t"\n"good"\n"#metoo"\n#no\n"bad"\n')["t"].tolist()[1:3] == ["#metoo", "#no"]
    assert read("x y\n1 2\n# run two\n3 5\n4 1\n")["y"].tolist() == [2, 5, 1]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last", ["\n\n", "\nSource: me, 2020\n", "# done\n,,\nsetosa,1,2\n"])
def test_a_long_file_has_the_same_layouts(read, end, last):
    data = read(f"Title\n\n{TEXT}{BODY * 400}{last}".replace("\n", end))
    assert (len(data), data["x"].dtype) == (30 * 401 + last.count("a,1"), float)


def test_an_extra_cell_deep_in_a_long_file(read):
    with pytest.raises(formda.FormdaError, match="line 12,032 has more cells"):
        read(f"{TEXT}{BODY * 400}setosa,1,5,2\n{BODY * 400}")


def test_cases_whose_labels_look_like_remarks(read):
    assert len(read("key,text\n" + "Offence:,theft\n,Ann\n" * 30)) == 60


def test_answer_options_under_a_question(read):
    text = "id,Pets?,,\n,Cat,Dog,Fish\n1,Cat,,\n2,,Dog,Fish\n3,Cat,Dog,\n"
    with pytest.raises(formda.FormdaError, match=r"line 2 .*without a name.*skip=\[2\]"):
        read(text)


def test_files_that_were_joined(read):
    with pytest.raises(formda.FormdaError, match=r"repeats the column names.*skip=\[32\]"):
        read(TEXT * 2)
    assert read(TEXT * 2, skip=[32])["x"].tolist() == CLEAN["x"].tolist() * 2


def test_a_row_of_remarks_in_brackets_closes_the_heading_over_text_too(read):
    data = read("a,b\nYour sex?,Happy?\n{key 1},{key 2}\nmale,yes\n")
    assert data.to_dict("list") == {"a": ["male"], "b": ["yes"]}
    assert data.attrs == {"variable_labels": {"a": "Your sex?", "b": "Happy?"}}


def test_the_separator_is_that_of_the_whole_file(read):
    assert_frame_equal(read("key;value\n" * 500 + TEXT + BODY * 200, header=501)[:30], CLEAN)
    with pytest.raises(formda.FormdaError, match=r"line 6,032 has ';' between.*sep="):
        read(TEXT + BODY * 200 + BODY.replace(",", ";"))
