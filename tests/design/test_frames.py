"""Labels, column types and new data."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import formda


def refusal(cause, formula, data, **options):
    with pytest.raises(formda.FormdaError, match=cause):
        formda.discriminant(formula, data, **options)


@pytest.mark.parametrize(
    "labels", [[False, True], [1, 2], [0.5, 1.0], ["NA", "None"], ["Nan", "nan "]], ids=str
)
@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
def test_labels_come_back_as_given(tumours, labels):
    codes = tumours["diagnosis"].eq("malignant").astype(int)
    data = tumours.assign(diagnosis=pd.Series(labels)[codes].to_numpy())
    fit = formda.discriminant("diagnosis ~ .", data)
    assert fit.groups.tolist() == labels
    assert fit.predict().dtype == data["diagnosis"].dtype
    assert (fit.predict() == data["diagnosis"]).mean() > 0.9
    predicted = fit.predict(data[:2].assign(radius=[np.nan, 20]))
    assert pd.isna(predicted[0])
    assert type(predicted.tolist()[1]) is type(labels[1])


def test_an_ordered_categorical_keeps_its_order_and_drops_an_unused_level(iris):
    order = ["virginica", "unused", "setosa", "versicolor"]
    fit = formda.discriminant(
        "species ~ .", iris.astype({"species": pd.CategoricalDtype(order, True)})
    )
    assert (
        fit.groups.tolist()
        == fit.predict_proba().columns.tolist()
        == ["virginica", "setosa", "versicolor"]
    )
    assert fit.predict().cat.ordered


@pytest.mark.parametrize("left", ["sepal_length", "I(sepal_length * 10)"])
def test_a_continuous_left_side_is_refused(iris, left):
    refusal("too many groups", f"{left} ~ petal_width", iris)


def test_a_missing_label_is_left_out_counted_and_classified(iris):
    iris.loc[[0, 1], "species"] = None
    iris.loc[60, "petal_width"] = np.nan
    fit = formda.discriminant("species ~ .", iris)
    assert fit.nobs == 147
    assert fit.summary()["Cases"]["Dropped"].to_dict() == {
        "setosa": 0,
        "versicolor": 1,
        "virginica": 0,
        "(no group)": 2,
        "Total": 3,
    }
    assert fit.predict()[0] == "setosa"
    assert len(fit.assess().predicted) == len(fit.loo().proba) == 147
    refusal("'petal_width' in rows 61", "species ~ .", iris, missing="raise")


def test_labels_that_look_alike_are_named(iris):
    iris.loc[:4, "species"] = "Setosa "
    with pytest.warns(formda.FormdaWarning, match="'Setosa ', 'setosa'"):
        assert len(formda.discriminant("species ~ .", iris).notes) == 1


def test_losing_every_row_or_all_groups_but_one_names_the_columns(iris):
    refusal(r"None of the 150 rows.*empty \(150\)", "species ~ .", iris.assign(empty=np.nan))
    refusal(r"None of the 150 rows.*empty", "species ~ log(empty)", iris.assign(empty=None))
    gappy = iris.assign(petal_width=iris["petal_width"].where(iris["species"] == "setosa"))
    refusal(r"only one group.*petal_width \(100\)", "species ~ .", gappy)
    refusal("no rows", "species ~ .", iris[:0])


def test_infinity_is_refused_in_old_rows_and_new(iris):
    fit = formda.discriminant("species ~ .", iris)
    iris.loc[7, "petal_width"] = -np.inf
    refusal(r"'petal_width' is infinite.* in row 8", "species ~ .", iris)
    with pytest.raises(formda.FormdaError, match=r"'petal_width' is infinite.* in row 8"):
        fit.predict(iris)


@pytest.mark.parametrize(
    "numbers", [np.arange(150), np.arange(150)[::-1] + 1.0, np.arange(150) * 3]
)
def test_a_row_number_under_the_dot_warns(iris, numbers):
    with pytest.warns(formda.FormdaWarning, match="'id'.*row number"):
        formda.discriminant("species ~ .", iris.assign(id=numbers))
    assert formda.discriminant("species ~ . - id", iris.assign(id=numbers)).notes == []


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([f"p{i}" for i in range(150)], "identifier"),
        (pd.date_range("2020", periods=5).repeat(30), "dates"),
        (["2020-01-05", "2020-02-05"] * 75, "dates"),
        ([*(f"{i / 7:.1f}" for i in range(149)), "?"], "row 150 holds '\\?'"),
        ([*([1, 2] * 74), 3, "?"], "row 150 holds '\\?'"),
        ([f"{i % 40 / 7:.1f}" for i in range(150)], "stored as text"),
        ([f"{i % 40} kg" for i in range(150)], "row 1 holds '0 kg'"),
        ([[1]] * 150, "single values"),
    ],
)
def test_a_column_that_is_no_predictor_is_refused(iris, column, cause):
    refusal(cause, "species ~ .", iris.assign(odd=column))
    assert formda.discriminant("species ~ . - odd", iris.assign(odd=column)).nobs == 150


def test_a_few_classes_of_counts_are_categories(iris):
    fit = formda.discriminant(
        "species ~ children", iris.assign(children=["0", "1", "2", "3+", "0"] * 30)
    )
    assert len(fit.predictors) == 3


def test_two_columns_of_one_name_are_refused_only_if_used(iris):
    doubled = pd.concat([iris, iris["petal_width"]], axis=1)
    refusal("2 columns named 'petal_width'", "species ~ .", doubled)
    assert formda.discriminant("species ~ sepal_width", doubled).nobs == 150


FORMULA = (
    "species ~ bill_length_mm + log(body_mass_g) + flipper_length_mm + sex + late + I(late & (sex "
    "== 'male'))"
)
CONVERSIONS = {
    "nullable": lambda d: d.convert_dtypes(),
    "arrow dtypes": lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda d: d.astype(object),
    "decimals": lambda d: d.assign(
        bill_length_mm=d["bill_length_mm"].map(lambda v: Decimal(str(v)))
    ),
    "categories": lambda d: d.astype({"sex": "category", "species": "category"}),
    "dict": lambda d: d.to_dict("list"),
    "arrow": lambda d: pa.Table.from_pandas(d),
    "polars": lambda d: pl.from_pandas(d),
    "polars categories": lambda d: pl.from_pandas(d).cast(
        {"species": pl.Categorical, "sex": pl.Categorical}
    ),
    "lazy polars": lambda d: pl.from_pandas(d).lazy(),
}


@pytest.mark.parametrize("kind", CONVERSIONS)
def test_every_kind_of_table_gives_the_same_fit(penguins, kind):
    data = penguins.assign(late=penguins["year"].gt(2007).astype(object).mask(penguins.index == 20))
    expected, converted = formda.discriminant(FORMULA, data), CONVERSIONS[kind](data)
    fit = formda.discriminant(FORMULA, converted)
    assert fit.groups.tolist() == expected.groups.tolist()
    assert fit.predictors.equals(expected.predictors)
    assert_allclose(fit.params, expected.params)
    assert_allclose(fit.predict_proba(data), expected.predict_proba(converted))
    assert fit.summary().as_text() == expected.summary().as_text()


def test_a_level_only_in_dropped_rows_gets_no_column(penguins):
    penguins.loc[3, "island"] = "Nowhere"  # a row without measurements
    penguins.loc[4, ["island", "species"]] = "Elsewhere", None
    fit = formda.discriminant("species ~ island + body_mass_g", penguins)
    assert (len(fit.predictors), fit.notes) == (3, [])
    assert fit.predict()[2:6].isna().tolist() == [False, True, True, False]


def test_new_data_gives_one_row_for_each_on_its_index(penguins):
    fit = formda.discriminant("species ~ island + poly(body_mass_g, 2) + bill_length_mm", penguins)
    whole = fit.casewise(penguins)
    for rows in ([200, 3, 200, 0], [3], [200], []):
        new = penguins.iloc[rows, ::-1]
        pd.testing.assert_frame_equal(fit.casewise(new), whole.iloc[rows])
        for member in (fit.predict, fit.predict_proba, fit.transform, fit.mahalanobis, fit.regions):
            assert member(new).index.equals(new.index)
    assert fit.predict(penguins.iloc[200]).to_dict() == {200: "Gentoo"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.assign(island="Atlantis"), "'island' has 'Atlantis'"),
        (
            lambda d: d.assign(body_mass_g="heavy"),
            "'body_mass_g' should hold numbers, but row 1 holds 'heavy'",
        ),
        (lambda d: d.assign(body_mass_g="4000"), "stored as text"),
        (lambda d: d.drop(columns="island"), "no column 'island'"),
        (lambda d: d.to_numpy(), "must be a pandas"),
        (lambda d: d.assign(species="Emperor"), "'Emperor'"),
    ],
)
def test_new_data_that_does_not_fit_is_refused(penguins, change, cause):
    fit = formda.discriminant("species ~ island + body_mass_g", penguins)
    with pytest.raises(formda.FormdaError, match=cause):
        fit.assess(change(penguins))


def test_a_median_split_is_not_redrawn_on_new_rows(homes):
    fit = formda.discriminant("I(price > np.median(price)) ~ lot", homes)
    assert fit.counts.tolist() == [102, 101]
    with pytest.raises(formda.FormdaError, match="as a number"):
        fit.assess(homes[:50])


def test_priors_are_matched_by_label(homes):
    priors = {"Stone Brook": 0.5, "Brookside": 0.2, "Clear Creek": 0.3}
    for given in (priors, pd.Series(priors), [0.2, 0.3, 0.5], np.array([0.2, 0.3, 0.5])):
        assert_allclose(
            formda.discriminant("group ~ .", homes, priors=given).priors, [0.2, 0.3, 0.5]
        )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            {"priors": {"Brookside": 0.5, "Clear Creek": 0.3, "Stonebrook": 0.2}},
            "Did you mean 'Stone Brook'",
        ),
        ({"priors": {"Brookside": 0.5, "Clear Creek": 0.5}}, "no value for 'Stone Brook'"),
        ({"priors": [0.5, 0.5]}, "each of the 3 groups"),
        ({"priors": [0.7, 0.5, -0.2]}, "from 0 to 1"),
        ({"priors": [0.5, 0.3, 0.3]}, "sum to 1"),
        ({"priors": "uniform"}, "'equal'"),
        ({"prior": "equal"}, "Did you mean 'priors'"),
        ({"costs": {("Brookside", "Nowhere"): 2}}, "no group"),
        ({"costs": {("Brookside", "Clear Creek"): np.inf}}, "Each of the costs"),
        ({"costs": np.ones((3, 3))}, "true group"),
        ({"weights": [1, 2]}, "each of the 203 rows"),
        ({"weights": -np.ones(203)}, "negative"),
        ({"weights": "wait"}, "no column 'wait'"),
        ({"missing": "omit"}, "'drop'"),
    ],
)
def test_a_wrong_option_is_refused(homes, options, cause):
    refusal(cause, "group ~ .", homes, **options)


def test_a_series_of_weights_is_matched_by_index(homes):
    weights = homes["bedrooms"] + 1
    a, b = (
        formda.discriminant("group ~ price", homes, weights=w)
        for w in (weights[::-1], weights.to_numpy())
    )
    assert a.params.equals(b.params)
