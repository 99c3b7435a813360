"""Sentences that would be false if a report read its numbers too simply."""

import copy

import numpy as np
import openpyxl
import pandas as pd
import pytest

import formda
from formda import FormdaError
from formda.numerics.dissimilarities import METRICS

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")


@pytest.fixture(scope="module")
def crossed():
    """The odds rise with x for one sex and fall for the other; z has one effect."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=900), "z": rng.normal(size=900)})
    data["sex"] = rng.choice(["f", "m"], 900)
    logit = np.where(data["sex"] == "f", data["x"] + 1, -data["x"]) + data["z"]
    return data.assign(g=np.where(rng.logistic(size=900) < logit, "yes", "no"))


@pytest.mark.parametrize("right", ["sex * x", "x + I(x^2)", "poly(x, 2)", "C(sex, Sum)"])
def test_only_an_odds_ratio_that_stands_alone_is_put_into_words(crossed, right):
    text = formda.logistic(f"g ~ {right} + z", crossed).describe()
    assert text.count("The odds of") == 1
    assert "rose with each increase of 1 in z," in text


def test_contrasts_are_not_said_to_count_1_or_0(crossed):
    assert "otherwise 0" in formda.discriminant("g ~ sex + z", crossed).describe()
    assert "otherwise 0" not in formda.discriminant("g ~ C(sex, Sum) + z", crossed).describe()


def test_term_tests_do_not_depend_on_an_origin(crossed):
    first, second = (
        formda.discriminant("g ~ sex * x + z", crossed.assign(x=crossed["x"] + k)).term_tests()
        for k in (0, 30)
    )
    assert sorted(first.index) == ["sex:x", "z"]
    np.testing.assert_allclose(first["F"], second["F"])


def test_a_rule_that_loses_to_a_constant_one_is_not_called_better(crossed):
    data = pd.concat([crossed[crossed["g"] == "yes"], crossed[crossed["g"] == "no"][:100]])
    fit = formda.discriminant("g ~ z", data, priors="equal")
    chance = fit.loo().chance
    assert chance["pvalue"] < 0.05
    assert chance["accuracy"] < chance["chance_largest"]
    assert "better than chance" not in fit.describe()
    assert "related to the true groups" in fit.describe()


def test_thresholds_of_tied_posteriors_are_not_parted_by_the_true_group(crossed):
    data = crossed.assign(high=crossed["z"] > 0)
    table = formda.discriminant("g ~ high", data).loo().thresholds()
    assert table["youden"].min() > -0.03


def test_the_method_accounts_for_every_row(penguins):
    fit = formda.discriminant("species ~ sex + body_mass_g", penguins, test=0.3)
    lost = fit.holdout.procedure.n_left_out
    assert lost > 0
    assert fit.nobs + fit.holdout.nobs + fit.fitted_model.case_counts.dropped.total() + lost == 344
    assert "that it could not classify" in fit.describe()


def test_empty_cells_of_a_table_are_not_excluded_cases():
    table = pd.DataFrame({"g": [*"aaabbb"], "k": [*"xyzxyz"], "n": [30, 10, 0, 10, 30, 5]})
    assert "excluded" not in formda.discriminant("g ~ k", table, weights="n").describe()


def test_each_rotated_function_that_separates_is_read():
    rng = np.random.default_rng(3)
    y = np.arange(300) % 3
    data = pd.DataFrame(rng.normal(size=(300, 2)) + y[:, None], columns=["a", "b"])
    fit = formda.discriminant("g ~ a + b", data.assign(g=y.astype(str)), rotate="varimax")
    assert fit.wilks_test()["pvalue"].iloc[1] > 0.05
    assert "Rotated function 2" in fit.describe()


def test_a_comparison_keeps_labels_and_has_no_p_for_the_baseline(iris):
    result = formda.compare("species ~ .", iris, {"pH model": "lda", "mRNA": "qda"})
    table = result.report().table("Validated performance of each method").data
    assert set(table.index) == {"pH model", "mRNA", "Baseline"}
    assert np.isnan(table["pvalue"]["Baseline"])


def test_additions_are_kept_as_they_are_or_refused(iris, tmp_path):
    fit = formda.discriminant("species ~ .", iris)
    report = fit.report()
    assert (
        (report + ">50% were female" + "---").as_markdown().endswith("\\>50% were female\n\n\\---")
    )
    assert report.as_text() == copy.deepcopy(report).as_text()
    with pytest.raises(FormdaError, match="teritory"):
        report + formda.Picture("Map", lambda: fit.plot("teritory"))
    with pytest.raises(FormdaError, match="needs a Figure"):
        formda.Picture("Map", "map.png")
    with pytest.raises(FormdaError, match="level"):
        formda.Heading("Deep", 4)
    report.save(tmp_path / "r.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "r.xlsx").worksheets[0]["B"]
    assert any(str(cell.value).startswith("[Figure 1.") for cell in cells)
    assert "<i>p</i>\xa0&lt;\xa0.001" in report.as_html()


def test_follow_ups_join_each_other_and_paragraphs(iris):
    fit = formda.kmeans("~ petal_length + petal_width", iris, k=2)
    stability, outside = fit.stability(3), fit.profile_on(iris, "sepal_length")
    text = ("First." + outside + stability + fit.report()).as_text()
    assert text.index("First.") < text.index("Further variables") < text.index("Stability")
    assert "Mean Jaccard index" in (stability + outside).as_text()
    assert (stability + 1).equals(pd.Series(stability) + 1)


def test_outside_columns_of_other_rows_are_refused(iris):
    shuffled = iris.sample(frac=1, random_state=0)
    fit = formda.kmeans("~ petal_length + petal_width", shuffled.reset_index(drop=True), k=2)
    with pytest.raises(FormdaError, match="other values than were fitted"):
        fit.profile_on(iris, "sepal_length")
    logs = formda.kmeans("~ petal_length", np.log(shuffled[["petal_length"]]), k=2)
    assert logs.profile_on(iris, "sepal_length")["effect"].item() > 0.4
    lengths = shuffled["petal_length"].to_numpy()
    tree = formda.hierarchical(dissimilarities=abs(lengths[:, None] - lengths), k=2)
    with pytest.raises(FormdaError, match="no names"):
        tree.profile_on(shuffled, "sepal_length")


def test_many_attributes_get_shuffles_enough_to_pass(iris):
    rng, data = np.random.default_rng(0), iris[::5]
    noise = pd.DataFrame(rng.normal(size=(30, 50)), data.index).add_prefix("a")
    attributes = noise.add(data["petal_length"], axis=0)
    fit = formda.mds("~ petal_length + petal_width + sepal_width", data)
    found = fit.vectors(attributes, list(attributes))
    assert "and to 44 more" in " ".join(("" + found).as_text().split())
    assert "too few" in ("" + fit.vectors(attributes, list(attributes), 99)).as_text()
    assert not fit.plot(vectors=found[found["rsq"] > 1]).axes[0].patches


def test_a_test_of_one_k_speaks_of_that_k_only(iris):
    text = formda.kmeans("~ sepal_width", iris, k=5).describe()
    assert "no evidence of distinct clusters in the solution with five" in text


def test_a_total_of_the_clustered_columns_is_not_tested(iris):
    data = iris.assign(total=iris["petal_length"] + iris["petal_width"])
    fit = formda.kmeans("~ petal_length + petal_width", data, k=2)
    pvalues = fit.profile_on(data, ["total", "sepal_length"])["pvalue"]
    assert pvalues.isna().tolist() == [True, False]


def test_the_arrows_of_another_map_are_refused(iris):
    first, second = (
        formda.mds(f"~ petal_length + {x}", iris) for x in ("petal_width", "sepal_width")
    )
    found = first.vectors(iris, "sepal_length", 19)
    assert first.plot(vectors=found[found["rsq"] > 0]).axes[0].texts
    with pytest.raises(FormdaError, match="this fit's vectors"):
        second.plot(vectors=found[found["rsq"] > 0])


def test_the_method_section_states_a_subset(homes):
    by_text = formda.lda("group ~ price", homes, subset="lot * 2 > 9000").describe()
    assert "The cases were those with lot * 2 > 9000." in by_text
    assert (
        "a chosen subset" in formda.lda("group ~ price", homes, subset=homes["lot"] > 0).describe()
    )
    assert "The cases were" not in formda.lda("group ~ price", homes).describe()


@pytest.mark.parametrize(
    ("method", "options", "words"),
    [
        ("lda", {"priors": [0.125, 0.4375, 0.4375]}, "set to .125, .4375, and .4375."),
        ("lda", {"priors": [1 / 3, 1 / 6, 0.5]}, "set to .333, .167, and .50."),
        ("stepwise", {"p_enter": 0.157}, "p to enter .157, p to remove .314"),
        ("stepwise", {"p_enter": 1e-8}, "p to enter .00000001,"),
        ("rda", {"pooling": 0.125, "shrinkage": 0.375}, "(weight .125)"),
        ("lda", {"shrinkage": 0.375}, "(by .375)"),
        ("logistic", {"penalty": 1250}, "penalty of 1250"),
        ("kernel", {"width": 1.125, "penalty": 0.03125}, "width 1.125, penalty 0.03125"),
        ("mlp", {"decay": 1.125, "hidden": 2}, "1.125"),
    ],
)
def test_settings_are_reported_as_they_were_given(iris, method, options, words):
    assert words in formda.fit(method, "species ~ .", iris[::2], **options).describe()


@pytest.mark.parametrize("metric", METRICS)
def test_every_method_has_the_same_name_for_a_metric(iris, metric):
    words = {"cityblock": "Manhattan distance", "sqeuclidean": "squared Euclidean distance"}
    knn = formda.knn("species ~ .", iris[::5], k=3, metric=metric, standardize=False)
    name = knn.describe().partition("neighbours, by ")[2].partition(" on the ")[0]
    assert name == words.get(metric, name) and "purpose-made" not in name
    tree = formda.hierarchical(
        "~ . - species", iris[::17], k=2, metric=metric, linkage="average", standardize=False
    )
    assert f"measured by {name}." in tree.describe()
