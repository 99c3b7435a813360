"""Intervals, thresholds and the test between AUCs; the cells' extras; benefits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy.stats.contingency import expected_freq

import formda
from tests.support import frozen, reference_data, simulate

R, TUMOURS = frozen("roc"), reference_data("tumours")
DATA = simulate(150, 3, 2, effect=0.7)
RATES = ["sensitivity", "specificity", "ppv", "npv"]


def held_out(right):
    return formda.logistic(f"diagnosis ~ {right}", TUMOURS[::2], test=TUMOURS[1::2]).holdout


def test_intervals_thresholds_and_delong_match_r():
    first = held_out("texture + smoothness")
    limits, table = first.conf_int(), first.thresholds()
    assert_allclose(limits.loc[list(R["rates"])], list(R["rates"].values()), 1e-9)
    assert_allclose(limits.loc["auc", "estimate"], R["auc"][0], 1e-10)
    assert_allclose(limits.loc["auc"], R["auc"], atol=0.015)  # pROC's is symmetric
    expected = pd.DataFrame(R["thresholds"], dtype=float)
    assert_allclose(table[RATES], expected[RATES], 1e-9)
    assert_allclose(table["threshold"][1:-1], expected["threshold"][1:-1], 1e-6)
    test = first.auc_test(held_out("radius"))
    assert_allclose(test[["statistic", "pvalue"]], [R["test"]["statistic"], R["test"]["pvalue"]])
    assert_allclose(test[["lower", "upper"]], R["test"]["limits"], atol=0.001)


@pytest.mark.parametrize("positive", ["g0", "g1"])
@pytest.mark.parametrize("priors", [None, [0.9, 0.1]])
def test_the_row_of_the_fitted_cut_off_is_the_assessment(positive, priors):
    data = DATA.assign(w=np.linspace(0.5, 3, 150))
    costs = {("g1", "g0"): 2, ("g1", "g1"): -1}
    fit = formda.lda("group ~ .", data, weights="w", priors=priors, costs=costs)
    found = fit.cross_validate(5, repeats=2)
    table, limits = found.thresholds(positive), found.conf_int(positive)
    scores = np.concatenate([run.proba[:, int(positive[1])] for run in found.runs])
    row = table.iloc[len(np.unique(scores[scores < (0.25 if positive == "g1" else 0.75)]))]
    assert_allclose(row[RATES], limits["estimate"][RATES])
    assert_allclose(row["expected_cost"], found.expected_cost)
    assert_allclose(row["ppv"], found.by_group.loc[positive, "precision"])
    assert (np.diff(limits[["lower", "estimate", "upper"]]) > 0).all()


def test_frequencies_are_rows_and_a_subjects_copies_add_nothing():
    train, test = DATA[:60], DATA[60:].assign(n=np.arange(90) % 3 + 1, who=range(90))
    rows = test.loc[test.index.repeat(test["n"])]

    def both(test, **options):
        own = train.assign(n=1, who=range(100, 160))
        return [formda.lda(f"group ~ {x}", own, test=test, **options).holdout for x in ("x0", "x1")]

    (a, b), (c, d) = both(test, weights="n"), both(rows)
    assert_frame_equal(a.conf_int(), c.conf_int())
    assert_frame_equal(a.thresholds(), c.thresholds())
    assert_series_equal(a.auc_test(b), c.auc_test(d))
    (a, b), (c, d) = both(test), both(pd.concat([test] * 4), subject="who")
    assert_allclose(a.conf_int(), c.conf_int(), atol=0.005)
    assert_series_equal(a.auc_test(b), c.auc_test(d))


def test_what_cannot_be_had_is_withheld_or_refused():
    fit, three = formda.lda("group ~ .", DATA), formda.lda("group ~ .", simulate(60, 2, 3))
    assert fit.assess().conf_int().notna().sum().tolist() == [6, 0, 0]
    assert three.loo().conf_int().index.tolist() == ["accuracy", "auc"]
    for priors in (None, [0.999, 0.001]):
        never = formda.lda("group ~ x0", DATA, costs={("g0", "g1"): 1e9}, priors=priors).loo()
        assert never.conf_int().isna().sum(axis=1).tolist() == [0, 0, 0, 0, 3, 0]
    attempts = {
        "two groups, not 3": three.loo().thresholds,
        "no group": lambda: fit.loo().conf_int("g7"),
        "flatter": lambda: fit.loo().auc_test(fit.assess()),
        "same cases": lambda: fit.loo().auc_test(formda.lda("group ~ .", DATA[1:]).loo()),
        "another assessment": lambda: fit.loo().auc_test(fit),
    }
    for cause, attempt in attempts.items():
        with pytest.raises(formda.FormdaError, match=cause):
            attempt()


def test_percentages_and_chance_counts():
    fit = formda.lda("group ~ .", simulate(90, 2, 3), test=0.3)
    found, summary = fit.holdout, fit.summary(full=True)
    truth = simulate(90, 2, 3)["group"][found.predicted.index]
    for of, way in {"row": "index", "column": "columns", "total": "all"}.items():
        expected = 100 * pd.crosstab(truth, found.predicted, normalize=way)
        assert_allclose(found.percentages(of), expected)
    counts = expected_freq(found.confusion)
    assert_allclose(found.chance_counts, counts)
    assert_allclose(summary.table("Classification by chance").data.loc["Hold-out"], counts)
    shares = summary.table("Classification in percent").data.loc["Hold-out"]
    assert_allclose(100 * shares, found.percentages())
    assert_allclose(summary.table("Intervals").data.loc["Hold-out"], found.conf_int())


@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
@pytest.mark.parametrize("name", formda.methods().index.drop(["mlp", "mds"]))
@pytest.mark.parametrize("gains", [(5, 1, 0), (4, 4, 4)])
def test_a_benefit_for_a_whole_true_group_changes_only_the_level_of_the_cost(name, gains):
    data, groups = simulate(60, 2, 3), ["g0", "g1", "g2"]
    costs = pd.DataFrame((1 - np.eye(3)) * [[1], [4], [2]], groups, groups)
    plain, gainful = (
        formda.fit(name, "group ~ .", data, costs=matrix, priors="equal", test=0.3)
        for matrix in (costs, costs.sub(gains, axis=0))
    )
    assert_series_equal(plain.predict(), gainful.predict())
    a, b = plain.holdout.chance, gainful.holdout.chance
    levels = ["expected_cost", "expected_cost_lower", "expected_cost_upper", "chance_cost"]
    assert_allclose(a["pvalue"], b["pvalue"])
    assert_allclose(a[levels] - np.mean(gains), b[levels])
    if name == "lda":
        assert_frame_equal(plain.classification_functions, gainful.classification_functions)
        assert_frame_equal(plain.loo().confusion, gainful.loo().confusion)


def test_benefits_move_the_cut_off_as_their_regrets_do():
    lending = {("g0", "g0"): -3, ("g0", "g1"): 0, ("g1", "g0"): 5}
    gainful = formda.lda("group ~ .", DATA, costs=lending)
    plain = formda.lda("group ~ .", DATA, costs={("g0", "g1"): 3, ("g1", "g0"): 5})
    assert_frame_equal(gainful.cutoffs(), plain.cutoffs())
    assert (gainful.predict() == "g1").equals(gainful.predict_proba()["g1"] > 3 / 8)
    lower, upper = gainful.loo().interval("expected_cost")
    assert lower < gainful.loo().expected_cost < upper < 0
