"""Refusals that lead somewhere, and limits that are met quickly."""

import contextlib
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import formda
from formda.errors import suggestion
from tests.design.test_formulas import DATA, matrix
from tests.support import ROOT, simulate

NAMES = ["x", "wage", "height", "q1", "q10", "sepal_width", "bill_depth_mm", "log", "sin", "bs"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[("X", "x"), ("Sepal.Width", "sepal_width"), ("hieght", "height"), ("lgo", "log")],
        *[("Q_10", "q10"), ("bill_depth", "bill_depth_mm"), ("sepl_widht", "sepal_width")],
        *[(typed, None) for typed in ("y", "age", "weight", "q2", "q11", "asin", "ns", "")],
        *[("petal_width", None), ("sepal_length", None), ("bill_length_mm", None)],
    ],
)
def test_a_name_is_offered_only_if_it_is_likely(typed, meant):
    assert suggestion(typed, NAMES).startswith(f"Did you mean {meant!r}?" if meant else "Choose")


def refusal(call, *arguments, **options):
    with pytest.raises(formda.FormdaError) as caught:
        call(*arguments, **options)
    reasons, _, formula = str(caught.value).partition("use the formula: ")
    return reasons, formula


@pytest.mark.parametrize("name", ["lda", "rda", "stepwise", "cart"])
def test_one_refusal_names_every_obstacle_and_a_formula_that_works(iris, name):
    obstacles = {
        "case id": [f"p{i}" for i in range(150)],
        "seen`": pd.date_range("2020", periods=150),
        "2020": ["?", *map(str, np.arange(149) / 7)],
        "ratio": [np.inf, *range(149)],
        "tags": [[1]] * 150,
        "empty": np.nan,
        "sparse": np.where(iris["species"] == "setosa", 1, np.nan),
    }
    if name != "cart":
        obstacles["genus"] = iris["species"].str.upper()
        obstacles["mix"] = iris["sepal_width"] + iris["species"].eq("setosa")
    data = iris.assign(**obstacles, few_gaps=iris["sepal_width"].mask(iris.index == 3) ** 2)
    reasons, formula = refusal(formda.fit, name, "species ~ .", data)
    if name in {"rda", "stepwise"}:  # shrinkage, or the test of tolerance, copes with it
        del obstacles["mix"]
    assert [column for column in obstacles if column not in reasons] == []
    assert formula.count(" - ") == len(obstacles)
    assert formda.fit(name, formula, data).nobs == 149


@pytest.mark.parametrize("extra", [{}, {"id": [f"p{i}" for i in range(20)]}])
def test_too_many_predictors_get_the_option_and_a_formula_with_fewer(extra):
    data = simulate(20, 30, 2).assign(**extra)
    reasons, formula = refusal(formda.discriminant, "group ~ .", data)
    assert ('shrinkage="auto"' in reasons, "group ~ . - id" in reasons) == (True, bool(extra))
    assert formda.discriminant(formula, data).predictors.tolist() == [f"x{j}" for j in range(15)]
    if extra:
        assert refusal(formda.compare, "group ~ .", data)[1] == "group ~ . - id"


def test_a_wide_factor_is_the_first_to_go():
    data = simulate(20, 10, 2).rename(columns={"group": "my group"})
    data.insert(0, "site", [f"s{i}" for i in range(10) for _ in "ab"])
    formula = refusal(formda.discriminant, "`my group` ~ .", data)[1]
    assert "site" not in formula
    assert formda.discriminant(formula, data).nobs == 20


@pytest.mark.parametrize("dtype", [str, "datetime64[s]"])
def test_dates_alone_are_offered_as_years(dtype):
    days = pd.Series(pd.date_range("2001", periods=60, freq="100D"))
    data = pd.DataFrame({"g": DATA["g"], "seen on": days.astype(dtype)})
    fit = formda.discriminant(refusal(formda.discriminant, "g ~ .", data)[1], data)
    assert_allclose(fit.means.to_numpy().ravel(), days.dt.year.groupby(data["g"]).mean())


@pytest.mark.parametrize("right", ["id + day + x", ".^2", "id"])
def test_no_formula_is_offered_that_would_not_work(right):
    data = DATA.assign(id=DATA.index.map("p{}".format), day=pd.Timestamp("2020"))
    reasons, formula = refusal(formda.discriminant, f"g ~ {right}", data)
    assert ("identifier" in reasons, "dates" in reasons, formula) == (True, right != "id", "")
    assert "No other" in refusal(formda.discriminant, "g ~ .", data[["g", "id"]])[0]
    assert refusal(formda.discriminant, "g ~ .", DATA.assign(g=1, x=DATA["x"][1:]))[1] == ""


@pytest.mark.parametrize(
    ("good", "bad"), [("{}.5", "1.2.3"), ("{}.5", "4,5"), ("{},5", "1,2,3"), ("{}", "7..")]
)
def test_numbers_as_text_show_the_cell_that_spoils_them(good, bad):
    cells = [bad if i == 41 else good.format(i) for i in range(60)]
    reasons, _ = refusal(formda.discriminant, "g ~ x", DATA.assign(x=cells))
    assert f"row 42 holds {bad!r}" in reasons


@pytest.mark.parametrize("dtype", [str, object, "category"])
def test_blank_text_is_missing_and_an_accent_has_one_spelling(dtype):
    one, two = "caf\N{LATIN SMALL LETTER E WITH ACUTE}", "cafe\N{COMBINING ACUTE ACCENT}"
    data = DATA.assign(a=pd.Series([one, two, "caff", "caff", "", " "] * 10, dtype=dtype))
    fit = formda.discriminant("a ~ x", data)
    assert dict(zip(fit.groups, fit.counts, strict=True)) == {one: 20, "caff": 20}
    found = matrix(f"g ~ I(a == '{one}')", data).iloc[:6, 0]
    assert_allclose(found, [1, 1, 0, 0, np.nan, np.nan])
    apart = data[data["a"] != one].astype({"a": str}).astype({"a": dtype})
    assert two in formda.discriminant("a ~ x", apart).groups  # as the user has it
    fit = formda.discriminant("z > 0 ~ a", apart)
    assert fit.predict_proba({"a": one}).equals(fit.predict_proba({"a": two}))


@pytest.mark.parametrize("metric", ["braycurtis", "cosine", "correlation"])
@pytest.mark.parametrize("name", ["hierarchical", "kmedoids", "mds"])
def test_an_empty_row_is_named(name, metric):
    data = pd.DataFrame(np.random.default_rng(0).poisson(5, (12, 5)), [*"abcdefghijkl"])
    data.loc[["c", "k"]] = 0
    reasons, _ = refusal(formda.fit, name, "~ .", data, metric=metric, standardize=False)
    assert "rows 'c', 'k'" in reasons


def test_dissimilarities_computed_in_float32_are_accepted():
    x = np.random.default_rng(0).random((40, 300), dtype=np.float32)
    d = 1 - np.corrcoef(x, dtype=np.float32)
    d[0, 1] += np.float32(1e-6)
    d[2, 2] = -3e-7
    exact = formda.kmedoids(dissimilarities=1 - np.corrcoef(x), k=2)
    fit = formda.kmedoids(dissimilarities=pd.DataFrame(d), k=2)
    assert fit.labels.equals(exact.labels)
    assert fit.predict(d).tolist() == exact.labels.tolist()


LIMITS = """
import resource, time
import formda, scipy.interpolate
from tests.support import simulate
resource.setrlimit(resource.RLIMIT_AS, (4 << 30,) * 2)
data = simulate(30_000, 20, 2)
names = list(data.columns[:20])
signs = [f"I({name} > 0)" for name in names]
for right in [
    "*".join(names), "*".join(signs[:12]), ":".join(signs[:12]), "(((.^2)^2)^2)^2", ".^999999999",
    f"(({' + '.join(signs)} + I(x0 > 1) + I(x1 > 1))^2)^2",
    "poly(x0, 20000)", "poly(x0, 20000, raw=TRUE)", "bs(x0, df=99999999)", "ns(x0, 99999999)",
    "cr(x0, df=9999)", "bs(x0, degree=9999)", "cut(x0, 1:9999999999)", "I(x0 + 9^9^9)",
    "I(" * 9999 + "x0" + ")" * 9999, "I(" + "-" * 9999 + "x0)",
]:
    start = time.process_time()
    try:
        formda.discriminant(f"group ~ {right}", data)
    except formda.FormdaError:
        assert time.process_time() - start < 1, right
    else:
        raise AssertionError(right)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_a_formula_past_a_limit_is_refused_within_a_second():
    subprocess.run([sys.executable, "-c", LIMITS], check=True, timeout=120, cwd=ROOT)


def test_six_hundred_terms_in_brackets():
    data = simulate(10, 600, 2)
    x, total = data.iloc[:, :600], " + ".join(data.columns[:600])
    assert_allclose(matrix(f"group ~ ({total})", data), x)
    assert_allclose(matrix("group ~ " + "(" * 600 + total.replace(" +", ") +") + ")", data), x)
    assert_allclose(matrix(f"group ~ I({total})", data).iloc[:, 0], x.sum(axis=1))
    assert matrix(f"group ~ x0:({total})", data).shape == (10, 600)


WORDS = [*"gxzfhnt.01239T", "-1", "1.5", "1e999", "'a'", "'\\N'", "`x`", ".x", "x:n", "Sum", "Inf"]
SIGNS = [*"+-*/:^|&!~,=<>()[]`'\\%#\n\0é ", "**", "%in%", "==", " if ", "df=", "levels=", "ref="]
CALLS = "I C Q c log factor relevel cut poly ns bs cr scale across clr matches interaction cbind"
EXPRESSIONS = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(SIGNS), inner).map("".join),
        st.tuples(inner, st.sampled_from([*"+-*/:^"]), inner).map("".join),
        st.builds(
            "{}({})".format,
            st.sampled_from(["", "as.numeric", *CALLS.split()]),
            st.lists(inner, max_size=3).map(", ".join),
        ),
    ),
    max_leaves=6,
)


@settings(max_examples=400)
@given(st.sampled_from(["g ~ {}", "{} ~ x", "subset"]), EXPRESSIONS | st.text(max_size=8))
@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
def test_any_text_gives_a_fit_or_a_refusal_quickly(place, text):
    formula, subset = ("g ~ x", text) if place == "subset" else (place.format(text), None)
    start = time.process_time()
    with contextlib.suppress(formda.FormdaError):
        formda.discriminant(formula, DATA, subset=subset).predict(DATA)
    assert time.process_time() - start < 2


@pytest.mark.parametrize("name", ["lda", "logistic", "linear"])
def test_far_more_terms_than_rows_are_refused_without_their_scatter(name):
    tracemalloc.start()
    try:
        refusal(formda.fit, name, "group ~ (.^2)^2", simulate(40, 16, 3))
        assert tracemalloc.get_traced_memory()[1] < 8 * 2516**2
    finally:
        tracemalloc.stop()
