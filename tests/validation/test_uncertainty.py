"""Intervals, the test against chance, AUCs within folds, and rows that are not held out."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics
from sklearn.model_selection import LeaveOneOut, StratifiedKFold

import formda
from formda.validation import roc
from formda.validation.case_scores import OF_COUNTS, cell_scores
from formda.validation.uncertainty import chance_pvalue, gains_over_chance
from tests.support import simulate

FORMULA = "group ~ bedrooms + lot"
tables = st.lists(st.integers(0, 60), min_size=4, max_size=4).map(lambda v: np.reshape(v, (2, 2)))


def test_the_interval_is_clopper_and_pearsons_and_folds_halve_the_cases(homes):
    found = formda.lda(FORMULA, homes[::2]).assess(homes[1::2])
    hits = round(101 * found.accuracy)
    assert_allclose(found.interval(), stats.binomtest(hits, 101).proportion_ci())
    assert found.chance["press_q"] == pytest.approx((101 - 3 * hits) ** 2 / (101 * 2))
    left_out = formda.lda(FORMULA, homes).loo()
    hits, misses = 101.5 * left_out.accuracy, 101.5 * (1 - left_out.accuracy)
    limits = stats.beta.ppf([0.025, 0.975], [hits, hits + 1], [misses + 1, misses])
    assert_allclose(left_out.interval(), limits)


def test_training_rows_get_no_interval_or_test(homes):
    found = formda.lda(FORMULA, homes).assess().chance
    assert found[["accuracy_lower", "pvalue", "press_q"]].isna().all()


@given(tables.filter(lambda t: t.sum(0).all() and t.sum(1).all()))
def test_the_chance_test_is_near_fishers_and_never_much_bolder(table):
    pvalue = chance_pvalue(table, gains_over_chance(table, 1 - np.eye(2)), 1)
    exact = stats.fisher_exact(table, "greater").pvalue
    assert pvalue == pytest.approx(exact, abs=0.12)
    assert pvalue > 0.8 * exact or not 0.001 < exact < 0.2


def test_the_chance_test_with_costs_is_near_its_permutation_test(rng):
    table = np.array([[40, 12, 8], [14, 12, 6], [7, 4, 7]])
    costs = np.array([[0, 1, 2], [3, 0, 1], [5, 2, 0]])
    y, assigned = (np.repeat(v.ravel(), table.ravel()) for v in np.indices((3, 3)))
    shuffled = costs[y, rng.permuted(np.tile(assigned, (20_000, 1)), axis=1)].sum(axis=1)
    exact = (shuffled <= (table * costs).sum()).mean()
    assert exact < chance_pvalue(table, gains_over_chance(table, costs), 1) < 2.5 * exact


@pytest.mark.parametrize("measure", OF_COUNTS)
def test_cell_scores_are_the_measure_plus_its_derivative(homes, measure):
    options = {"priors": [0.2, 0.5, 0.3], "costs": {("Clear Creek", "Brookside"): 3}}
    fit = formda.lda(FORMULA, homes, **options)
    table = fit.loo().confusion.to_numpy() * 1.0

    def value(counts):
        return np.average(cell_scores(measure, counts, fit.decision_rule).values, weights=counts)

    assert value(table) == pytest.approx(fit.loo().metrics[measure])
    nudged = [value(table + 1e-5 * (np.arange(9) == k).reshape(3, 3)) for k in range(9)]
    slopes = 203 * (np.reshape(nudged, (3, 3)) - value(table)) / 1e-5
    scores = cell_scores(measure, table, fit.decision_rule).values
    assert_allclose(scores, value(table) + slopes, atol=1e-5)


def test_the_influence_of_a_case_is_the_derivative_of_the_auc(rng):
    member, score, folds = rng.random(40) < 0.4, rng.integers(0, 6, 40) * 1.0, np.arange(40) % 3
    w = rng.uniform(1, 2, 40)
    area = roc.auc(member, score, w, folds)
    nudged = [roc.auc(member, score, w + 1e-6 * (np.arange(40) == i), folds) for i in range(40)]
    slopes = w.sum() * (np.array(nudged) - area) / 1e-6
    assert_allclose(roc.influence(member, score, w, folds), slopes, atol=1e-5)


def test_the_auc_is_the_mean_over_folds_and_the_area_of_the_curve():
    data = simulate(150, 2, 2, effect=0.5).round()
    splitter = StratifiedKFold(5, shuffle=True, random_state=0)
    found = formda.lda("group ~ .", data).cross_validate(splitter)
    tests = [test for _, test in splitter.split(data, data["group"])]
    areas = [metrics.roc_auc_score(data["group"][t], found.proba["g1"][t]) for t in tests]
    assert found.metrics["auc"] == pytest.approx(np.mean(areas))
    members, others = found.curves("roc")["g1"]
    assert np.trapezoid(members, others) / 5000 == pytest.approx(np.mean(areas))


@pytest.mark.parametrize("cv", ["loo", LeaveOneOut(), 100])
def test_leaving_one_out_does_not_turn_ties_against_the_auc(cv):
    data = pd.DataFrame({"x": np.repeat([0, 1, 0, 1], [33, 17, 17, 33]), "g": np.arange(100) // 50})
    assert formda.lda("g ~ x", data).cross_validate(cv).metrics["auc"] == pytest.approx(0.66)


def test_posteriors_that_round_to_one_are_still_ranked():
    fit = formda.lda("g ~ x", {"x": [-1.1, -0.9, 0.9, 1.1], "g": [*"aabb"]})
    found = fit.assess({"x": [0.5, 0.6, 0.7, 0.8], "g": [*"aabb"]})
    assert (found.proba["b"] == 1).all()
    assert found.metrics["auc"] == 1


def test_precision_follows_the_priors():
    data = simulate(600, 2, 2, effect=0.8)
    rates = formda.lda("group ~ .", data, priors=[0.8, 0.2]).loo().by_group.loc["g1"]
    found, false = 0.2 * rates["sensitivity"], 0.8 * (1 - rates["specificity"])
    assert rates["precision"] == pytest.approx(found / (found + false))


def test_with_costs_the_paragraph_judges_by_cost_and_gives_each_groups_rate(homes):
    fit = formda.lda("group ~ .", homes, costs={("Clear Creek", "Brookside"): 5})
    assert fit.loo().chance["chance_cost"] == pytest.approx(152 / 203)
    assert "Judged by expected cost, the predictions were significantly better" in fit.describe()
    assert "68.2% of Clear Creek" in fit.describe()


def test_sampling_weights_are_assessed_as_rows(homes, rng):
    data = homes.assign(w=1500 * rng.lognormal(0, 0.7, 203))
    fit = formda.lda(FORMULA, data[::2], weights="w")
    assert [fit.loo().nobs, fit.assess(data[1::2]).nobs] == pytest.approx([102, 101])
    assert fit.assess([data[1:100:2], data[101::2]]).nobs == pytest.approx(101)


@pytest.mark.parametrize(
    "offered",
    [
        lambda data: data,
        lambda data: data[140:],
        lambda data: data[145:].sample(frac=1, random_state=0).reset_index(drop=True),
        lambda data: data.astype({"x0": "float32"}),
        lambda data: data.round(6).reset_index(drop=True)[::-1],
        lambda data: [data[:100], data[100:]],
    ],
)
@pytest.mark.parametrize("method", ["lda", "knn", "ensemble"])
def test_rows_that_include_training_rows_are_no_hold_out(method, offered):
    data = simulate(200, 3, 2)
    fit = formda.fit(method, "group ~ .", data[:150])
    assert fit.assess(data[150:]).label == "Hold-out"
    found = fit.assess(offered(data))
    assert found.label == "Training rows"
    assert np.isnan(found.chance["pvalue"])


def items(n, p):
    """Answers from 1 to 5, which tell nothing of the group."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(1, 6, (n, p))).add_prefix("x")
    return data.assign(group=rng.choice([*"ab"], n), id=rng.permutation(n))


def test_an_id_shows_an_overlap_that_the_index_hides():
    data = items(200, 1)
    test = data[92:].sample(frac=1, random_state=0, ignore_index=True)
    fit = formda.lda("group ~ x0", data[:100], id="id")
    assert "8 of the 108 test rows are training rows" in str(fit.assess(test).summary())
    assert fit.assess(test.drop(columns="id")).label == "Hold-out"


def test_a_run_of_training_rows_shows_an_overlap():
    data = items(200, 2)
    fit = formda.lda("group ~ x0 + x1", data[:100])
    labels = [fit.assess(data[start:].reset_index(drop=True)).label for start in (85, 100)]
    assert labels == ["Training rows", "Hold-out"]


def test_a_comparison_finds_an_overlap_by_the_columns_outside_its_formula():
    data = items(300, 12).drop(columns="id").assign(tags=[["a", "list"]] * 300)
    test = data[180:].sample(frac=1, random_state=0, ignore_index=True)
    with pytest.raises(formda.FormdaError, match="20 of the 120 test rows are training rows"):
        formda.compare("group ~ x0", data[:200], ["lda"], test=test, subset=np.arange(200) >= 50)


def test_another_table_of_counts_is_a_hold_out():
    table = pd.DataFrame({"x": [*"aabbccdd"], "g": [*"ynynynyn"], "n": [9, 2, 3, 7, 5, 4, 2, 8]})
    fit = formda.lda("g ~ x", table, weights="n")
    assert fit.assess(table.assign(n=table["n"] + 1)).label == "Hold-out"
    assert fit.assess(table).label == "Training rows"


def test_new_rows_of_old_subjects_are_no_hold_out(homes):
    data = homes.assign(id=homes.index // 4)
    fit = formda.lda(FORMULA, data[data["id"] % 2 == 0][::2], subject="id")
    assert fit.assess(data[1::2]).label == "Training rows"
    others = data[data["id"] % 2 == 1]
    assert fit.assess(others).chance["pvalue"] < 0.05
    assert np.isnan(fit.assess(others.drop(columns="id")).chance["pvalue"])


def test_a_regression_knows_its_training_rows_too(homes):
    tree = formda.cart("price ~ lot", homes[::2], task="regression")
    assert [tree.assess(rows).name for rows in (homes[1::2], homes)] == [
        "Hold-out",
        "Training rows",
    ]


def test_a_fit_without_data_knows_its_rows_again(homes):
    light = formda.logistic(FORMULA, homes[::2]).without_data()
    assert [light.assess(homes[i::2]).label for i in (0, 1)] == ["Training rows", "Hold-out"]


def test_a_fit_on_chunks_knows_its_data_again():
    data = simulate(300, 3, 2)
    fit = formda.lda("group ~ .", [data[:70], data[70:150]])
    assert fit.assess([data[:20], data[20:150]]).label == "Training rows"
    assert fit.assess(data[:150]).label == "Training rows"
    assert fit.assess(data[150:]).label == "Hold-out"
