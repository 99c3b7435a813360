"""Variable labels and case names reach every table, paragraph and plot."""

import contextlib

import pytest
from matplotlib.text import Text

import formda
from tests.support import quick_plots

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
NAMES = {"bill_length_mm": "zq1", "body_mass_g": "zq2", "sex": "zq3", "species": "zq4"}
LABELS = {"zq1": "Bill", "zq2": "Mass", "zq3": "Sex", "zq4": "Species"}


@pytest.fixture
def survey(penguins):
    data = penguins.dropna()[::3].rename(columns=NAMES)
    data.attrs["variable_labels"] = LABELS
    return data


@pytest.mark.parametrize("method", formda.methods().index)
def test_no_raw_name_is_printed_or_drawn(survey, method):
    options = {"methods": ["lda", "cart"]} if method == "ensemble" else {}
    fit = formda.fit(method, "zq4 ~ zq1 + log(zq2) + zq3", survey, **options)
    summary = fit.summary(full=True)
    texts = [*map(str, summary.tables), summary.prose(), str(fit.report())]
    for kind in set(quick_plots(fit)) - {"confusion", "roc", "gains", "calibration"}:
        with contextlib.suppress(formda.FormdaError):
            texts += [text.get_text() for text in fit.plot(kind).findobj(Text)]
    assert not [text for text in texts if "zq" in text]
    assert "Bill" in "".join(texts)


@pytest.mark.parametrize(
    ("terms", "labels"),
    [
        ("zq3 * zq1", ["Sex: male (vs female)", "Bill", "Sex: male (vs female) × Bill"]),
        ("zq3:zq1", ["Sex: female × Bill", "Sex: male × Bill"]),
        ("relevel(zq3, ref='male') + I(zq1 / zq2)", ["Sex: female (vs male)", "I(Bill / Mass)"]),
        ("factor(year)", ["year: 2008 (vs 2007)", "year: 2009 (vs 2007)"]),
        (
            "as.numeric(-zq1) + factor(year != 2008)",
            ["as.numeric(-Bill)", "factor(year != 2008): True (vs False)"],
        ),
        ("C(zq3, Sum)", ["C(zq3, Sum)[S.female]"]),
    ],
)
def test_what_a_column_is_called(survey, terms, labels):
    fit = formda.lda(f"zq4 ~ {terms}", survey)
    assert [fit.label(name) for name in fit.predictors] == labels
    assert fit.summary()["Structure matrix"].index.equals(fit.predictors)


def test_labels_that_clash_or_would_hit_other_rows_are_not_used(iris):
    data = iris.rename(columns={"sepal_length": "Total", "sepal_width": "setosa"})
    labels = {"Total": "Sum score", "setosa": "Width", "petal_length": "Q", "petal_width": "Q"}
    fit = formda.lda("species ~ . - setosa", data, variable_labels=labels)
    assert [fit.label(name) for name in fit.predictors] == [
        "Sum score",
        "petal_length",
        "petal_width",
    ]
    assert "Sum score" not in str(fit.summary().table("Cases"))
    assert "Width" not in str(
        formda.lda("species ~ setosa", data, variable_labels=labels).summary().table("Centroids")
    )


def test_cases_are_named_by_id_or_numbered_from_one(iris):
    data = iris.assign(tag=[f"f{i}" for i in range(150)])
    data.loc[7, "sepal_width"] = 9
    by_id, plain = formda.lda("species ~ .", data, id="tag"), formda.lda("species ~ . - tag", data)
    assert [fit.assumptions()["Outliers"].index[0] for fit in (by_id, plain)] == ["f7", 8]
    medoids = formda.kmedoids("~ . - species", data, id="tag", k=2)
    assert medoids.summary()["Medoids"].iloc[0].tolist() == [f"f{i}" for i in medoids.medoids.index]


@pytest.mark.parametrize("method", ["lda", "logistic"])
def test_a_factor_that_lost_a_column_claims_no_reference(survey, method):
    fit = formda.fit(method, "zq3 ~ I(year == 2007) + factor(year)", survey)
    assert fit.label(fit.predictors[-1]) == "year: 2008"


def test_the_note_on_dropped_rows_uses_labels():
    data = formda.datasets.load("homes").astype({"lot": float})
    data.loc[data.index[0], "lot"] = None
    fit = formda.discriminant("group ~ price + lot", data, variable_labels={"lot": "Lot size"})
    assert "values are missing in Lot size (1)" in str(fit.summary())
