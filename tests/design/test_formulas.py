import copy
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import patsy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import formda
from formda.api import read_sample, read_split
from formda.design.frames import Frame
from formda.options import SHARED
from tests.support import frozen, simulate

RNG = np.random.default_rng(1)
DATA = pd.DataFrame(
    {
        "g": np.arange(60) % 2,
        "x": RNG.uniform(1, 5, 60),
        "z": RNG.standard_normal(60),
        "f": RNG.choice([*"abc"], 60).astype(object),
        "h": RNG.choice([*"uv"], 60).astype(object),
        "n": RNG.integers(1, 4, 60),
        "t": RNG.random(60) < 0.5,
    }
)


def prepare(formula, data, kind="classifier", shared=SHARED):
    return read_sample(formula, read_split(formula, data, kind, shared), kind, shared)


def matrix(formula, data=DATA, new=None, **options):
    blueprint = prepare(formula, data, shared=SHARED | options).blueprint.encoded("contrasts")
    columns, new = blueprint.columns, data if new is None else new
    design = blueprint.design(Frame(new, blueprint.formula.columns))
    return pd.DataFrame(design.read(columns).T, columns=[column.name for column in columns])


def double(x):
    return 2 * x


variables = st.sampled_from(
    ["x", "z", "f", "h", "t", "C(n)", "np.log(x)", "C(f, Sum)", "center(z)", "cr(x, df=3)"]
)
terms = st.recursive(
    variables,
    lambda inner: st.tuples(inner, st.sampled_from([" + ", ":", " * ", " / "]), inner).map(
        lambda t: f"({''.join(t)})"
    ),
    max_leaves=4,
)


@given(st.lists(terms, min_size=1, max_size=3))
def test_the_design_equals_patsys(summands):
    right = " + ".join(summands)
    expected = patsy.dmatrix(right, DATA, return_type="dataframe").drop(columns="Intercept")
    ours = matrix(f"g ~ {right}")
    assert sorted(ours.columns) == sorted(expected.columns)
    assert_allclose(ours, expected[ours.columns], atol=1e-10)


@pytest.mark.parametrize(
    "term",
    [
        "bs(x, df=6)",
        "bs(x, knots=[2, 3], degree=2)",
        "cc(x, df=4)",
        "cr(x, df=4, constraints='center')",
        "standardize(x)",
        "C(f, Treatment(reference='b'))",
        "C(f, Helmert)",
        "C(n, Poly)",
        "C(f, levels=['c', 'a', 'b'])",
    ],
)
def test_patsys_own_functions_give_its_values(term):
    expected = patsy.dmatrix(term, DATA, return_type="dataframe").drop(columns="Intercept")
    ours = matrix(f"g ~ {term}")
    assert ours.columns.tolist() == expected.columns.tolist()
    assert_allclose(ours, expected, atol=1e-10)
    assert pickle.loads(pickle.dumps(prepare(f"g ~ {term}", DATA).blueprint)).formula.text


@pytest.mark.parametrize("term", frozen("discriminant")["bases"])
def test_bases_equal_rs_on_new_rows_beyond_the_range(homes, term):
    reference = frozen("discriminant")
    ours = matrix(f"group ~ {term}", homes[:40], pd.DataFrame({"price": reference["new"]}))
    assert_allclose(ours, reference["bases"][term], atol=1e-9)


@pytest.mark.parametrize(
    "term", ["scale(x)", "poly(x, 2)", "bs(x, df=6)", "cr(x, df=3, constraints='center')"]
)
def test_transformations_take_weights_for_repeats(term):
    repeated = DATA.loc[DATA.index.repeat(DATA["n"])]
    assert_allclose(
        matrix(f"g ~ {term}", weights="n"), matrix(f"g ~ {term}", repeated, DATA), atol=1e-10
    )


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("z + f + x", ["z", "f[T.b]", "f[T.c]", "x"]),
        (". - f - h - t", ["x", "z", "n"]),
        ("(x + z + n)^2 - z:n", ["x", "z", "n", "x:z", "x:n"]),
        ("(. - f - h - t - n)**2", ["x", "z", "x:z"]),
        ("x*z - 1", ["x", "z", "x:z"]),
        ("0 + h", ["h[T.v]"]),
        ("factor(n) + x + Q('x')", ["factor(n)[T.2]", "factor(n)[T.3]", "x"]),
        (
            "relevel(factor(n), ref=2)",
            ["relevel(factor(n), ref=2)[T.1]", "relevel(factor(n), ref=2)[T.3]"],
        ),
    ],
)
def test_columns_keep_the_formulas_order(right, names):
    assert matrix(f"g ~ {right}").columns.tolist() == names


def test_expressions_mean_what_they_do_in_r():
    limit, knots = 3, [2, 3]  # noqa: F841
    x, z = DATA["x"], DATA["z"]
    expected = {
        "I(-x^2 + 1)": 1 - x**2,
        "log(x, 10)": np.log10(x),
        "I((x > limit) + (z > 0))": (x > 3).astype(int) + (z > 0),
        "ifelse(f == 'a', x, 0)": x.where(DATA["f"] == "a", 0),
        "double(sqrt(`x`))": 2 * np.sqrt(x),
        "x.clip(upper=limit)": x.clip(upper=3),
        "I(t + t)": 2 * DATA["t"],
    }
    for term, values in expected.items():
        sample = formda.lda(f"g ~ {term}", DATA).sample
        assert_allclose(sample.design.values[0], values, err_msg=term)
    assert len(formda.discriminant("g ~ bs(x, knots=knots)", DATA).predictors) == 5


def test_the_dot_leaves_out_weights_subjects_and_what_the_left_side_uses():
    data = DATA[["x", "z", "n", "f"]]
    fit = formda.discriminant("I(x > 3) ~ .", data, weights="n", subject="f")
    assert (fit.predictors.tolist(), fit.groups.tolist()) == (["z"], [False, True])


AWKWARD = [
    "Sepal.Length",
    "class",
    "in",
    "µg",
    "m²",
    "कीमत",
    "ราคา",
    "قیمت\u200cها",
    "价格",
    "C",
    "I",
    "Q",
    "Intercept",
    "log",
    "np",
    "2nd",
]


@pytest.mark.parametrize(
    "name", [*AWKWARD, "`lot size`", "`a+b (%)`", "`__import__('os')`", 'Q("it`s")']
)
def test_any_name_works(name):
    column = name[3:-2] if name.startswith("Q(") else name.strip("`")
    data = DATA.rename(columns={"x": column})
    fit = formda.discriminant(f"g ~ {name} + I({name}^2) + C(n) + np.log({name})", data)
    plain = formda.discriminant("g ~ x + I(x^2) + C(n) + np.log(x)", DATA)
    assert_allclose(fit.predict_proba(data), plain.predict_proba())
    assert fit.params.index.is_unique
    assert formda.discriminant("g ~ .", data).nobs == 60


def test_a_name_matches_however_its_letters_are_encoded():
    data = DATA.rename(columns={"x": "\N{MICRO SIGN}g"})
    assert formda.discriminant("g ~ \N{GREEK SMALL LETTER MU}g", data).predictors.tolist() == [
        "\N{MICRO SIGN}g"
    ]


def test_two_thousand_columns():
    data = simulate(30, 2000, 2)
    for right in (".", " + ".join(data.columns[:-1])):
        assert matrix(f"group ~ {right}", data).shape == (30, 2000)


def test_a_power_of_small_integers_is_the_true_one(homes):
    small = homes.astype({"price": "int32"})
    assert_allclose(
        matrix("group ~ I(price^2) + I(price**3) + price:lot", small),
        np.c_[homes["price"] ** 2.0, homes["price"] ** 3.0, homes["price"] * homes["lot"]],
    )


def test_a_bare_power_warns():
    with pytest.warns(formda.FormdaWarning, match=r"I\(x\^2\)") as caught:
        assert formda.discriminant("g ~ x^2", DATA).predictors.tolist() == ["x"]
    assert caught[0].filename == __file__


@pytest.mark.parametrize("term", ["scale(x)", "center(x)", "poly(x, 2)", "I(x > 3)", "bs(x, df=4)"])
def test_a_missing_value_costs_only_its_row(term):
    data = DATA.assign(x=DATA["x"].mask(DATA.index == 5))
    fit = formda.discriminant(f"g ~ {term}", data)
    assert_allclose(fit.params, formda.discriminant(f"g ~ {term}", data.dropna()).params)
    assert fit.predict().isna().tolist() == [i == 5 for i in range(60)]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("g ~ xx", "no column 'xx'.*Did you mean 'x'"),
        ("g ~ x + outside", "no column 'outside'"),
        ("g ~ I(x * outside)", "no column 'outside'"),
        ("g ~ lgo(x)", "'lgo'"),
        ("g ~ x + g", "both sides"),
        ("I(x > 3) ~ log(x)", "both sides"),
        ("g ~ I(x - x.mean())", "center"),
        ("g ~ I(x > np.median(x))", "other rows"),
        ("g ~ x.rank()", "other rows"),
        ("g ~ x.clip(upper=x.quantile(0.99))", "other rows"),
        ("g ~ log(z)", r"log\(z\) is infinite or undefined in rows"),
        ("g ~ scale(log(n - 1))", "infinite or undefined"),
        ("g ~ log(f)", r"Cannot compute log\(f\)"),
        ("g ~ x z", "backticks"),
        ("g ~ x +", "missing"),
        ("g ~ (x", "brackets"),
        ("g ~ `x", "never closed"),
        ("g ~ x * * z", "Cannot read"),
        ("g ~ 1", "no predictors"),
        ("g + n ~ x", "left side"),
        ("~ x", "left side"),
        ("g x", "one ~"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, cause):
    outside = np.ones(60)  # noqa: F841
    with pytest.raises(formda.FormdaError, match=cause):
        formda.discriminant(formula, DATA)


def test_expansions_too_large_are_refused():
    with pytest.raises(formda.FormdaError, match="limit"):
        formda.discriminant("group ~ .^2", simulate(30, 400, 2))
    codes = pd.DataFrame(
        {"a": np.arange(9000) % 100, "b": np.arange(9000) // 100, "g": np.arange(9000) % 7}
    )
    with pytest.raises(formda.FormdaError, match="9,000 columns; the limit"):
        formda.discriminant("g ~ C(a):C(b)", codes)


def test_a_fit_travels_without_the_callers_namespace(tmp_path):
    limit, secret = 3, "not for sharing"  # noqa: F841
    fit = formda.discriminant(
        "g ~ I(x > limit) + np.sqrt(x) + bs(z, df=4) + C(f, Sum)",
        DATA.assign(other="not for sharing"),
    )
    stored = pickle.dumps(fit)
    assert b"not for sharing" not in stored
    joblib.dump(fit, tmp_path / "fit")
    for again in (pickle.loads(stored), copy.deepcopy(fit), joblib.load(tmp_path / "fit")):
        assert again.predict_proba(DATA).equals(fit.predict_proba())
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).predict_proba().iloc[0, 0])"
    printed = subprocess.run(
        [sys.executable, "-c", code], input=stored, capture_output=True, check=True
    )
    assert float(printed.stdout) == pytest.approx(fit.predict_proba().iloc[0, 0])


def test_a_lambda_works_but_says_that_it_cannot_be_pickled():
    half = lambda x: x / 2  # noqa: E731, F841
    fit = formda.discriminant("g ~ half(x)", DATA)
    assert copy.deepcopy(fit).predict().equals(fit.predict())
    with pytest.raises(formda.FormdaError, match="lambda"):
        pickle.dumps(fit)


def test_logic_and_settings_mean_what_they_do_in_r():
    x, z, t, f = DATA["x"], DATA["z"], DATA["t"], DATA["f"]
    expected = {
        "I(x > 3 & t)": (x > 3) & t,
        "I(t | x > 3 & !z > 0)": t | ((x > 3) & (z <= 0)),
        "I(2 < x < 4)": x.between(2, 4),
        "I(f %in% c('a', 'c'))": f != "b",
        "pmax(x, z, n)": DATA[["x", "z", "n"]].max(axis=1),
        "scale(x, center=2, scale=5)": (x - 2) / 5,
    }
    for term, values in expected.items():
        assert_allclose(matrix(f"g ~ {term}").iloc[:, 0], values.astype(float), err_msg=term)


@pytest.mark.parametrize("formula", ["g ~ I(log(z) > 0)", "I(log(z) > 0) ~ x"])
def test_a_comparison_does_not_hide_an_undefined_value(formula):
    with pytest.raises(formda.FormdaError, match="undefined in rows"):
        formda.discriminant(formula, DATA)


def test_a_factor_inside_an_expression_keeps_its_levels_and_order():
    data = DATA.astype({"f": pd.CategoricalDtype([*"cab"], True)})
    fit = formda.discriminant("g ~ I(f >= 'a') + I(h == 'u') + x", data)
    assert_allclose(fit.predict_proba(DATA), fit.predict_proba())
    with pytest.raises(formda.FormdaError, match="'h' has 'U'"):
        fit.predict(DATA.assign(h="U"))
    initial = formda.discriminant("g ~ I(h.str.lower() == 'u') + x", DATA)
    assert initial.predict(DATA.assign(h=DATA["h"].str.upper())).equals(initial.predict())


def test_a_column_called_1_is_not_taken_for_the_intercept():
    data = DATA.rename(columns={"x": 1, "z": 2})
    with pytest.raises(formda.FormdaError, match="`1`"):
        formda.discriminant("g ~ 1 + 2", data)
    assert formda.discriminant("g ~ `1` + 2", data).predictors.tolist() == ["1", "2"]


def test_a_fold_keeps_the_users_contrasts_when_it_learns_again():
    data = DATA.assign(g=DATA["f"].eq("b") ^ (DATA.index % 20 == 0))
    plain, scaled = (
        formda.discriminant(f"g ~ C(f, [[-1], [0], [1]]) + {x}", data)
        for x in ("x", "scale(log(exp(x)))")
    )
    assert_allclose(scaled.cross_validate().proba, plain.cross_validate().proba, atol=1e-9)
    assert scaled.summary()["Classification"].index[-1][0] == "Leave-one-out"
