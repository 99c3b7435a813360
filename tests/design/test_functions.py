"""R's everyday functions and operators, selections of columns, and advice on the rest."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formda
from tests.design.test_formulas import DATA, matrix
from tests.support import frozen, reference_data

R = frozen("formulas")
HOMES = reference_data("homes").assign(
    share=lambda d: d["lot"] / 1e6,
    size=lambda d: np.where(d["bedrooms"] > 2, "large", "small"),
    kind=lambda d: np.where(d["group"] == "Brookside", "brook", "other"),
)
ITEMS = pd.DataFrame(
    np.random.default_rng(0).uniform(1, 9, (40, 6)),
    columns=["v1", "v2", "w", "v3", "V10", "a `b` c"],
)
ITEMS.insert(2, "g", np.arange(40) % 2)


@pytest.mark.parametrize("term", R["columns"])
def test_columns_equal_rs_on_new_rows(term):
    ours = matrix(f"group ~ {term}", HOMES[::2], HOMES.iloc[R["new"]])
    assert_allclose(ours, R["columns"][term], rtol=1e-9, atol=1e-10)


def test_a_reference_on_the_left_gives_rs_coefficients():
    fit = formda.logistic('relevel(factor(kind), ref="other") ~ bedrooms', HOMES)
    assert_allclose(fit.params, R["turned"], rtol=1e-6)
    assert fit.assess(HOMES[HOMES["kind"] == "brook"]).confusion.iloc[0].sum() == 0


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("left", "groups"),
    [
        ("relevel(f, 'c')", ["c", "a", "b"]),
        ("relevel(factor(n), ref='2')", [2, 1, 3]),
        ("factor(n, 3:1)", [3, 2, 1]),
        ("factor(n, 1:3, c('low', 'high', 'high'))", ["low", "high"]),
        ("cut(n, c(-Inf, 1.5, Inf))", ["(-Inf,1.5]", "(1.5,Inf]"]),
        ("cut(n, seq(1, 3), include.lowest=TRUE)", ["[1,2]", "(2,3]"]),
        ("f %in% c('a', 'b')", [False, True]),
    ],
)
def test_the_left_side_orders_the_groups(left, groups, chunked):
    data = DATA.sort_values(["f", "n"])
    data = [data[i : i + 5] for i in range(0, 60, 5)] if chunked else data
    assert formda.discriminant(f"{left} ~ x", data).groups.tolist() == groups


def test_a_subset_has_rs_logic_of_missing_values():
    data = HOMES.assign(lot=HOMES["lot"].mask(HOMES["bedrooms"] == 2))

    def rows(subset):
        return formda.discriminant("group ~ price", data, subset=subset).sample.case_names.tolist()

    assert rows("(lot > 8000 | !(price < 2e5))") == R["subset"]
    assert rows("!is.na(lot)") == rows("bedrooms != 2")
    assert rows("!lot %in% c(4920)") == (np.flatnonzero(data["lot"] != 4920) + 1).tolist()


@pytest.mark.parametrize("left", ["share", "I(k / n)", "round(k / n, 2)"])
def test_shares_weighted_by_their_trials_lead_to_cbind(left):
    data = DATA.assign(n=7, k=DATA.index % 5, share=DATA.index % 5 / 7)
    with pytest.raises(formda.FormdaError, match="cbind") as caught:
        formda.logistic(f"{left} ~ x", data, weights="n")
    advised = str(caught.value).partition("Write ")[2].partition(" on the left")[0]
    expected = formda.logistic("cbind(k, n - k) ~ x", data)
    assert_allclose(formda.logistic(f"{advised} ~ x", data).params, expected.params)
    assert len(formda.discriminant(f"factor({left}) ~ x", data, weights="n").groups) == 5


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("across(v1:v3)", "v1 + v2 + w + v3"),
        ("across(w:v1)", "w + v2 + v1"),
        ("across(c(v1:v3, -w, 'V10'))", "v1 + v2 + v3 + V10"),
        ("across(!v1:V10)", "Q('a `b` c')"),
        ("starts_with('v')", "v1 + v2 + v3 + V10"),
        ("ends_with('1') + contains('`b')", "v1 + Q('a `b` c')"),
        (r". - matches('^v\\d$')", "w + V10 + Q('a `b` c')"),
        ("w * across(v1:v2)", "w * (v1 + v2)"),
        ("across(v3:Q('a `b` c'), log)", "log(v3) + log(V10) + log(Q('a `b` c'))"),
        ("across(v1:v2, ~ poly(.x, 2))", "poly(v1, 2) + poly(v2, 2)"),
        ("across(v1:v2, ~ .x^2 / w)", "I(v1^2 / w) + I(v2^2 / w)"),
        (
            "across(starts_with('v'), np.sqrt) - np.sqrt(v2) - across(v3:V10, np.sqrt)",
            "np.sqrt(v1)",
        ),
    ],
)
def test_a_selection_is_its_columns_written_out(short, long):
    pd.testing.assert_frame_equal(matrix(f"g ~ {short}", ITEMS), matrix(f"g ~ {long}", ITEMS))


def test_a_selection_never_runs_a_name():
    data = ITEMS.rename(columns={"w": "`) + 1/0 + (`"})
    assert_allclose(matrix("g ~ across(., log)", data), np.log(data.drop(columns="g")))


def test_a_product_that_looks_like_a_range_warns():
    with pytest.warns(formda.FormdaWarning, match=r"across\(v1:v3\)"):
        formda.discriminant("g ~ v1:v3", ITEMS)
    assert formda.discriminant("g ~ v1 * v3", ITEMS).notes == []


@pytest.mark.filterwarnings("ignore:.*linear combination")
def test_centred_log_ratios():
    parts = ITEMS[["v1", "v2", "w"]]
    ours = matrix("g ~ clr(v1:w, pseudocount=1)", ITEMS)
    assert_allclose(ours, np.log((parts + 1).div((parts + 1).prod(axis=1) ** (1 / 3), axis=0)))
    assert ours.columns[2] == "clr(v1:w, pseudocount=1)[w]"
    fit = pickle.loads(pickle.dumps(formda.discriminant("g ~ clr(v1, v2, w)", ITEMS)))
    ratios = formda.discriminant("g ~ log(v1 / w) + log(v2 / w)", ITEMS)
    assert_allclose(fit.predict_proba(parts * 100), ratios.predict_proba())


@pytest.mark.parametrize(
    ("right", "advice"),
    [
        ("x + (1 | f)", "subject="),
        ("x + (1 + x || f/h)", "subject="),
        ("x | f", "subject="),
        ("x + Error(f)", "subject="),
        ("f %in% c('a')", r"I\(x %in%"),
        ("x + offset(log(n))", "term of its own"),
        ("s(x)", r"ns\(x"),
        ("ifelse(is.na(x), 0, x)", "Fill the column"),
        ("ifelse(z > 0, z, NA)", "subset="),
        ("log(.)", r"across\(\., log\)"),
        ("log(x:z)", "across"),
        ("log(starts_with('x'))", "stands by itself"),
        ("starts_with('q')", "selects no column"),
        ("matches('(')", "pattern"),
        ("across(x + z)", "range such as"),
        ("across(x:zz)", "no column 'zz'"),
        ("clr(x)", "two columns"),
        ("clr(x, z)", "pseudocount"),
        ("cut(x, 3)", "give the breaks"),
        ("cut(n, 1:3)", "1 is in no interval"),
        ("relevel(f, 'A')", "Did you mean 'a'"),
        ("factor(f, c('a', 'b'))", "leaves out 'c'"),
        ("factor(f, Sum)", r"C\(\)"),
        ("C(f, 3)", "no contrast"),
        ("I(x * T)", "no column 'T'"),
        ("2 * x", r"inside I\(\)"),
    ],
)
def test_what_does_not_work_points_to_what_does(right, advice):
    with pytest.raises(formda.FormdaError, match=advice):
        formda.discriminant(f"g ~ {right}", DATA)


def test_a_reference_that_no_group_has_is_refused():
    with pytest.raises(formda.FormdaError, match="has the level 'd'"):
        formda.discriminant("relevel(f, 'd') ~ x", DATA)
