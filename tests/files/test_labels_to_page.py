import numpy as np
import pandas as pd
import pyreadstat
import pytest

import formda


@pytest.fixture
def survey(tmp_path, rng):
    data = pd.DataFrame({"g": np.arange(60) % 2 + 1, "q": rng.integers(1, 4, 60)}, dtype=float)
    codes = {"g": {1: "Loyal", 2: "Lost"}, "q": {1: "Low", 2: "Middle", 3: "High"}}
    levels = {"g": "scale", "q": "scale"}
    pyreadstat.write_sav(
        data, tmp_path / "s.sav", variable_value_labels=codes, variable_measure=levels
    )
    return tmp_path / "s.sav"


def test_items_are_numbers_while_the_groups_keep_their_names(survey):
    data = formda.read(survey)
    fit = formda.lda("g ~ .", data)
    assert (fit.groups.tolist(), fit.predictors.tolist()) == (["Loyal", "Lost"], ["q"])
    assert fit.assess({"g": [1, 2, 2], "q": [1.5, 2.5, 0.5]}).confusion.sum(axis=1).tolist() == [
        1,
        2,
    ]
    assert formda.lda("g ~ q", [data[:25], data[25:]]).groups.equals(fit.groups)
    assert formda.lda("g ~ q", formda.read(survey, labels=False)).groups.tolist() == [1, 2]


def test_numbers_that_name_a_files_rows_name_its_cases(tmp_path):
    (tmp_path / "~r.csv").write_text('"",g,x\n3,a,1\n7,b,2\n12,a,Inf\n15,b,4\n')
    with pytest.raises(formda.FormdaError, match="row 12"):
        formda.lda("g ~ x", formda.read(tmp_path / "~r.csv"))


def labelled(path, column, codes, level):
    data = pd.DataFrame({"g": np.arange(60) % 7 % 2, "q": np.resize(column, 60)}, dtype=float)
    pyreadstat.write_sav(
        data, path, variable_value_labels={"q": codes}, variable_measure={"q": level}
    )
    return formda.read(path)


def test_dont_know_is_a_category_but_never_a_number(tmp_path):
    codes = {1: "Low", 2: "Middle", 3: "High", 99: "Unsure"}
    data = labelled(tmp_path / "a.sav", [*codes], codes, "ordinal")
    assert len(formda.lda("g ~ q", data).predictors) == 3
    with pytest.raises(formda.FormdaError, match=r"99 .'Unsure'.*missing="):
        formda.lda("g ~ as.numeric(q)", data)


LIKERT = {1: "Never", 2: "Seldom", 3: "Sometimes", 4: "Often", 5: "Always", 6: "Don't know"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("level", "formula", "options"),
    [
        ("scale", "g ~ .", {}),
        ("scale", "g ~ log(q)", {}),
        ("ordinal", "g ~ as.numeric(q)", {}),
        ("nominal", "g ~ across(c(q), as.numeric)", {}),
        ("ordinal", "g ~ q", {"labels": False}),
    ],
)
def test_the_summary_shows_which_labels_became_numbers(tmp_path, level, formula, options):
    labelled(path := tmp_path / "a.sav", [*LIKERT], LIKERT, level)
    fit = formda.lda(formula, formda.read(path, **options))
    shown = " ".join(str(fit.summary()).split())
    assert "'q' taken as numbers: 1 = 'Never', 2 = 'Seldom'" in shown
    assert '6 = "Don\'t know"' in shown
    fit = formda.lda(formula, formda.read(path, missing={"q": [6]}, **options))
    assert (fit.nobs, fit.notes[0].endswith("5 = 'Always'.")) == (50, True)


@pytest.mark.filterwarnings("ignore:The tree has no split")
def test_a_tree_says_which_labels_it_took_in_order_and_orders_no_code_in_doubt(tmp_path):
    data = labelled(path := tmp_path / "a.sav", [*LIKERT], LIKERT, "ordinal")
    assert '6 = "Don\'t know"' in formda.cart("g ~ q", data).notes[0]
    apart = {9 if code == 6 else code: label for code, label in LIKERT.items()}
    assert not labelled(path, [*apart], apart, "ordinal")["q"].cat.ordered
    assert formda.read(path, missing={"q": [9]})["q"].cat.ordered


def test_labels_that_stay_labels_need_no_note(tmp_path):
    for level, right in ("ordinal", "q"), ("scale", "factor(q)"):
        data = labelled(tmp_path / "a.sav", [*LIKERT], LIKERT, level)
        assert formda.lda(f"g ~ {right}", data).notes == []


def test_a_regression_shows_the_labels_of_its_left_side(tmp_path):
    data = labelled(tmp_path / "a.sav", [*LIKERT], LIKERT, "scale")
    assert "Don't know" in formda.cart("q ~ g", data, task="regression").notes[0]


@pytest.mark.filterwarnings("error")
def test_a_scale_with_labelled_ends_is_a_number(tmp_path):
    data = labelled(tmp_path / "a.sav", range(11), {0: "Worst", 10: "Best"}, "ordinal")
    fit = formda.lda("g ~ q", data)
    assert (fit.nobs, fit.predictors.tolist()) == (60, ["q"])


@pytest.mark.parametrize("level", ["scale", "ordinal", "nominal"])
def test_a_lone_label_that_continues_the_scale_is_refused(tmp_path, level):
    data = labelled(path := tmp_path / "a.sav", range(12), {11: "Unsure"}, level)
    with pytest.raises(formda.FormdaError, match=r"11 .'Unsure'.*missing=.*labels=.*g ~ . - q$"):
        formda.lda("g ~ .", data.assign(x=np.arange(60) % 9))
    assert formda.lda("g ~ q", formda.read(path, missing={"q": [11]})).nobs == 55
    assert len(formda.lda("g ~ q", formda.read(path, labels=["q"])).predictors) == 11


def test_an_end_is_kept_if_it_states_its_number_and_not_if_it_repeats_it(tmp_path):
    capped = labelled(tmp_path / "a.sav", range(11), {10: "10 or more"}, "scale")
    assert formda.lda("g ~ q", capped).nobs == 60
    for labels in ({6: "6. Refused"}, {1: "1 Low", 5: "5 High", 6: "6 Refused"}):
        with pytest.raises(formda.FormdaError, match="Refused"):
            formda.lda("g ~ q", labelled(tmp_path / "b.sav", range(1, 7), labels, "scale"))


def test_new_rows_whose_codes_mean_otherwise_are_refused(tmp_path):
    old = labelled(tmp_path / "a.sav", [1, 2], {1: "Male", 2: "Female"}, "scale")
    new = labelled(tmp_path / "b.sav", [2, 1], {1: "Female", 2: "Male"}, "scale")
    fit = formda.lda("g ~ factor(q)", old)
    with pytest.raises(formda.FormdaError, match="'Female' is 1 here, but was 2"):
        fit.predict(new)
    by_label = formda.read(tmp_path / "b.sav", labels=["q"])
    assert fit.predict_proba(by_label).equals(fit.predict_proba())


@pytest.mark.parametrize(
    ("level", "condition", "advice"),
    [
        ("nominal", "q != 1", "Write 'Male'"),
        ("nominal", "!(q %in% c(2, 3))", "Write 'Female'"),
        ("nominal", "'male' != q", "Did you mean 'Male'"),
        ("scale", "q != 'Male'", "Write 1"),
        ("scale", "q == '2'", "quotes"),
    ],
)
def test_a_value_that_a_column_cannot_hold_is_refused(tmp_path, level, condition, advice):
    data = labelled(tmp_path / "a.sav", [1, 2], {1: "Male", 2: "Female"}, level)
    for formula, subset in [(f"g ~ I({condition})", None), ("g ~ q", condition)]:
        with pytest.raises(formda.FormdaError, match=advice):
            formda.lda(formula, data, subset=subset)
