import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formda
from tests.support import simulate

DATA = simulate(60, 2, 2).assign(site=[*"abc"] * 20, who=np.arange(60.0) + 101)
INSIDE = (DATA["x0"] > -1) & (DATA["site"] != "b")
CONDITION = "x0 > -1 & site != 'b'"
ROUTES = {
    "memory": lambda data: data,
    "chunks": lambda data: iter([data[:1], data[1:2], data[2:]]),
    "dask": lambda data: dd.from_pandas(data, npartitions=3),
}


@pytest.mark.parametrize("route", ["memory", "chunks"])
def test_variable_labels_are_those_of_the_formulas_columns(route):
    data = DATA.copy()
    data.attrs["variable_labels"] = {"group": "Kind", "x0": "Old", "x1": "Width", "site": "Site"}
    fit = formda.discriminant(
        "group ~ exp(x0) + x1", ROUTES[route](data), variable_labels={"x0": "Height", "no": "?"}
    )
    assert fit.encoder.variable_labels == {"group": "Kind", "x0": "Height", "x1": "Width"}


@pytest.mark.parametrize("route", ROUTES)
def test_the_id_is_no_predictor_and_names_a_bad_row(route):
    fit = formda.discriminant("group ~ . - site", ROUTES[route](DATA), id="who")
    assert fit.predictors.tolist() == ["x0", "x1"]
    spoilt = DATA.assign(x0=DATA["x0"].mask(DATA.index == 7, np.inf))
    with pytest.raises(formda.FormdaError, match=r"in row 108\."):
        formda.discriminant("group ~ x0", ROUTES[route](spoilt), id="who")
    with pytest.raises(formda.FormdaError, match=r"in row 108\."):
        fit.assess(spoilt)


@pytest.mark.parametrize(
    ("data", "id", "names"),
    [
        (DATA, None, [1, 2]),
        (DATA[DATA.index % 2 == 1], None, [2, 4]),
        (DATA.assign(x0=DATA["x0"].mask(DATA.index == 0)), None, [2, 3]),
        (DATA.rename(index="r{}".format), None, ["r0", "r1"]),
        (DATA.astype({"who": int}).set_index("who"), None, [101, 102]),
        (DATA, "who", [101, 102]),
        (DATA.assign(who=DATA["who"].mask(DATA.index == 1)), "who", [101, "#2"]),
    ],
)
def test_case_names(data, id, names):
    fit = formda.discriminant("group ~ x0", data, id=id)
    assert list(map(str, fit.sample.case_names[:2])) == list(map(str, names))
    assert fit.predict().index.equals(data.index)


@pytest.mark.parametrize("route", ROUTES)
def test_a_subset_is_the_fit_to_those_rows(route):
    data = DATA.assign(x1=DATA["x1"].where(INSIDE, np.inf))
    fit = formda.discriminant("group ~ x1 + site", ROUTES[route](data), subset=CONDITION)
    expected = formda.discriminant("group ~ x1 + site", DATA[INSIDE])
    assert_allclose(fit.params, expected.params)
    pd.testing.assert_frame_equal(fit.summary()["Cases"], expected.summary()["Cases"])


def test_a_subset_that_would_change_with_the_chunk_is_refused():
    with pytest.raises(formda.FormdaError, match="change with the chunk"):
        formda.discriminant("group ~ x1", [DATA], subset="x0 > x0.mean()")


@pytest.mark.parametrize("subset", [CONDITION, INSIDE, INSIDE.tolist(), INSIDE[::-1]])
def test_a_subset_takes_its_part_of_an_array_of_weights(subset):
    w = np.arange(60) % 4 + 1
    fit = formda.discriminant("group ~ x1", DATA, weights=w, subset=subset)
    expected = formda.discriminant("group ~ x1", DATA[INSIDE], weights=w[INSIDE])
    assert_allclose(fit.params, expected.params)
    assert fit.sample.case_names.tolist() == (np.flatnonzero(INSIDE) + 1).tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"subset": "x0 > 99"}, "None of the 60 rows"),
        ({"subset": "x0"}, "true or false"),
        ({"subset": np.arange(60)}, "true or false"),
        ({"subset": [True]}, "each of the 60 rows"),
        ({"subset": "site = 'a'"}, "write =="),
        ({"subset": "scale(x0) < 2"}, "Write the number"),
        ({"subset": " "}, "empty"),
        ({"id": "whom"}, "Did you mean 'who'"),
        ({"id": DATA["who"]}, "name of a column"),
        ({"variable_labels": ["Height"]}, "mapping"),
    ],
)
def test_a_bad_option_is_refused(options, cause):
    with pytest.raises(formda.FormdaError, match=cause):
        formda.discriminant("group ~ x1", DATA, **options)
