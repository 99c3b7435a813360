"""What `read` leaves in a frame's attrs: value labels, doubts and the file's weights."""

import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formda
from tests.design.test_formulas import matrix
from tests.support import simulate

LABELS = {1.0: "Never", 2.0: "Sometimes", 5.0: "Always"}
CODES = np.resize([5.0, 1, 2, 2, 1], 60)
PLAIN = simulate(60, 2, 2).assign(
    code=CODES,
    item=pd.Categorical(pd.Series(CODES).map(LABELS), list(LABELS.values())),
    w=np.arange(60) % 3 + 1,
)


def survey(data=PLAIN, **attrs):
    data = data.copy()
    data.attrs = {"value_labels": {"code": dict(LABELS), "item": dict(LABELS)}, **attrs}
    return data


@pytest.mark.parametrize("term", ["as.numeric(item)", "as.numeric(factor(code))"])
def test_a_labelled_item_as_numbers_gives_its_codes(term):
    assert_allclose(matrix(f"group ~ {term}", survey()).iloc[:, 0], CODES)
    for cells in (["Always", None], [5, np.nan]):
        new = pd.DataFrame({"item": cells, "code": cells})
        assert_allclose(matrix(f"group ~ {term}", survey(), new).iloc[:, 0], [5, np.nan])


@pytest.mark.parametrize(
    ("column", "numbers"),
    [
        (PLAIN["item"], [3, 1, 2]),
        (np.where(CODES > 1, "yes", "no"), [2, 1, 2]),
        (pd.Categorical(CODES * 10), [50, 10, 20]),
        (CODES.astype(int).astype(str), [5, 1, 2]),
        (CODES > 1, [1, 0, 1]),
    ],
)
@pytest.mark.parametrize("term", ["as.numeric(item)", "as.integer(as.factor(item))"])
def test_another_factor_gives_its_numbers_or_the_positions_that_it_had(column, numbers, term):
    data = PLAIN.assign(item=column)
    for row, number in enumerate(numbers):
        new = {"item": [data["item"][row]]}
        assert matrix(f"group ~ {term}", data, pd.DataFrame(new)).iloc[0, 0] == number


def test_a_level_without_a_number_is_refused():
    fit = formda.discriminant("group ~ as.numeric(item)", survey())
    with pytest.raises(formda.FormdaError, match="'Often'"):
        fit.predict({"item": ["Often"]})
    twice = survey(value_labels={"item": {**LABELS, 3.0: "Sometimes"}})
    with pytest.raises(formda.FormdaError, match="no single number is known for 'Sometimes'"):
        formda.discriminant("group ~ as.numeric(item)", twice)
    with pytest.raises(formda.FormdaError, match=r"row 60 holds '\?'"):
        formda.discriminant("group ~ as.numeric(a)", PLAIN.assign(a=[*map(str, CODES[1:]), "?"]))
    text = PLAIN.astype({"item": str})
    chunks = [part.astype({"item": "category"}) for part in (text[:2], text[2:])]
    with pytest.raises(formda.FormdaError, match="chunks differ"):
        formda.discriminant("group ~ as.numeric(item)", chunks)


def test_a_labelled_number_as_a_factor_has_its_labels_in_the_order_of_the_codes():
    data = survey()
    fit = formda.discriminant("group ~ factor(code)", data)
    data.attrs["value_labels"]["code"][5.0] = "Edited later"
    assert fit.predictors.tolist() == ["factor(code)[T.Sometimes]", "factor(code)[T.Always]"]
    assert fit.predict_proba(PLAIN[:1]).equals(fit.predict_proba()[:1])
    assert formda.discriminant("group ~ factor(code > 1)", data).predictors[0].endswith("[T.True]")


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("left", "groups"),
    [
        ("factor(code)", ["Never", "Sometimes", "3", "4", "Always"]),
        ("relevel(code, ref=5)", ["Always", "Never", "Sometimes", "3", "4"]),
        ("relevel(factor(code), 'Sometimes')", ["Sometimes", "Never", "3", "4", "Always"]),
        ("factor(code, 5:1)", ["Always", "4", "3", "Sometimes", "Never"]),
    ],
)
def test_labels_name_the_groups(left, groups, chunked):
    plain = PLAIN.assign(code=np.repeat([4, 5, 3, 1, 2], 12))
    data = survey(plain)
    fit = formda.discriminant(f"{left} ~ x0", [data[:24], data[24:]] if chunked else data)
    assert fit.groups.tolist() == groups
    assert fit.assess(plain[:24]).confusion.sum(axis=1)["Always"] == 12


def test_a_doubt_stops_what_uses_the_column_while_it_holds_the_values():
    data = survey(doubts={"code": {"values": [5], "message": "5 means Refused."}})
    fit = formda.discriminant("group ~ code", data[data["code"] < 5])
    for use in (
        lambda: formda.discriminant("group ~ log(code)", data),
        lambda: formda.discriminant("code ~ x0", [data]),
        lambda: formda.discriminant("group ~ x0", data, weights="code"),
        lambda: formda.discriminant("group ~ x0", data, subset="code > 1"),
        lambda: fit.predict(data),
    ):
        with pytest.raises(formda.FormdaError, match=r"^5 means Refused\.$"):
            use()
    assert formda.discriminant("group ~ x0", data, id="code").nobs == 60


@pytest.mark.parametrize("chunked", [False, True])
def test_the_files_weights_are_never_ignored_in_silence(chunked):
    data = survey(PLAIN[["group", "x0", "w"]], weights="w")
    given = [data] if chunked else data
    with pytest.warns(formda.FormdaWarning, match="weighted by 'w'.*weights='w'"):
        fit = formda.discriminant("group ~ .", given)
    assert (fit.predictors.tolist(), fit.nobs) == (["x0"], 60)
    assert formda.discriminant("group ~ .", given, weights="w").notes == []
    assert formda.discriminant("group ~ .", data.drop(columns="w")).notes == []


def test_the_attrs_are_not_copied_for_each_column():
    copies = []

    class Counted(dict):
        def __deepcopy__(self, memo):
            copies.append(1)
            return copy.copy(self)

    data = survey(simulate(200, 50, 2), variable_labels=Counted(x0="First"))
    fit = formda.discriminant("group ~ .", data, weights=np.ones(200), subset="x0 < 9")
    fit.predict(data)
    assert len(copies) <= 2


@pytest.mark.parametrize(
    "term",
    [
        "as.numeric(q)",
        "as.integer(factor(q))",
        "across(c(q), as.numeric)",
        "as.numeric(q.str.lower())",
    ],
)
def test_words_are_not_numbered_by_the_alphabet(term):
    words = {1: "Disagree", 2: "Neutral", 3: "Agree"}
    data = pd.DataFrame({"group": [*"aaaabbbb"], "k": [1, 1, 2, 3, 2, 3, 3, 3]})
    data["q"] = data["k"].map(words)
    with pytest.raises(formda.FormdaError, match="no order"):
        formda.discriminant(f"group ~ {term}", data)
    listed = "group ~ as.numeric(factor(q, levels=c('Disagree', 'Neutral', 'Agree')))"
    assert formda.discriminant(listed, data).means.to_numpy().ravel() == pytest.approx([1.75, 2.75])
