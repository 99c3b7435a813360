import sys
import time

import cloudpickle
import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from statsmodels.stats.contingency_tables import mcnemar

import formda
from formda import progress
from formda.comparison import candidates
from formda.plugin import Method
from formda.validation import workers
from formda.validation.case_scores import SIGNS
from formda.validation.resampling import resample
from tests.support import simulate

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
BOTH = ["lda", "qda"]


def test_the_default_comparison(penguins):
    result = formda.compare("species ~ . - island - year", penguins)
    table = result.table
    assert set(table.index) == {*candidates.DEFAULT, "baseline"}
    assert (table["status"] == "ok").all()
    assert table["accuracy"].is_monotonic_decreasing
    assert table.loc[["lda", "qda", "logistic", "cart", "mlp", "knn"], "accuracy"].min() > 0.92
    assert table.loc["baseline", "accuracy"] == pytest.approx(146 / 333)
    assert set(table.index[table["note"] == "fitted without labels"]) == {
        "kmeans",
        "kmedoids",
        "hierarchical",
        "mds",
    }
    assert result.predictions.shape == (333, 11)
    assert "not shown to differ" in result.summary().table("Comparison").notes[0]
    assert len(result.summary(full=True)["Pairwise tests"]) == 55
    assert max(map(len, result.summary().as_text().splitlines())) <= 100
    panels = [len(result.plot(kind).axes) for kind in (None, "roc", "confusion", "regions")]
    assert panels == [1, 1, 10, 10]


def test_each_row_is_the_methods_own_cross_validation(homes):
    options = {"priors": "equal", "costs": {("Clear Creek", "Brookside"): 3}, "weights": "bedrooms"}
    result = formda.compare("group ~ .", homes, BOTH, repeats=2, seed=5, **options)
    assert result.criterion == "expected_cost"
    for name in BOTH:
        own = formda.fit(name, "group ~ .", homes, **options).cross_validate(10, 2, 5)
        assert_allclose(
            result.table.loc[name, ["accuracy", "auc", "expected_cost"]].astype(float),
            own.metrics[["accuracy", "auc", "expected_cost"]],
        )
        assert result.folds[name].mean() == pytest.approx(own.expected_cost, abs=0.02)
        assert result.predictions[name].tolist() == own.predicted.tolist()


@pytest.mark.parametrize("cv", [10, "loo"])
def test_after_cross_validation_mcnemars_variance_is_doubled(homes, cv):
    result = formda.compare("group ~ .", homes, BOTH, cv=cv)
    right = result.predictions.eq(homes["group"], axis=0)
    (_, losses), (wins, _) = pd.crosstab(right["lda"], right["qda"]).to_numpy()
    z = (wins - losses) / np.sqrt(2 * (wins + losses) + 1)
    test = result.tests().loc["lda", "qda"]
    assert_allclose(test[["statistic", "pvalue"]], [z, 2 * stats.norm.sf(abs(z))])
    assert (result.best, result.equivalent, result.beats_baseline) == ("qda", [], True)


def test_mcnemar_is_exact_on_a_test_set(homes):
    test = homes[1::2].assign(lot=lambda d: d["lot"].mask(d.index == 1))
    result = formda.compare("group ~ .", homes[::2], BOTH, test=test)
    right = result.predictions.eq(homes["group"][result.predictions.index], axis=0)
    assert len(right) == 100
    assert result.tests().loc[("lda", "qda"), "pvalue"] == pytest.approx(
        mcnemar(pd.crosstab(right["lda"], right["qda"])).pvalue
    )
    assert "McNemar" in result.describe()


def test_the_corrected_best_equals_the_bootstrap_that_it_stands_for(rng):
    data = simulate(600, 6, 2, effect=0.15)
    methods = {"lda": "lda", "qda": "qda"} | {f"{k}-nn": ("knn", {"k": k}) for k in (1, 5, 25)}
    result = formda.compare("group ~ .", data[:200], methods, test=data[200:])
    right, found = result.predictions.eq(data["group"][200:], axis=0).to_numpy(), []
    for drawn in rng.multinomial(400, np.full(400, 1 / 400), 4000):
        found.append(right[drawn == 0, (drawn @ right + rng.random(6) / 2).argmax()].mean())
    assert result.best_corrected == pytest.approx(np.mean(found), abs=0.002)
    assert result.best_corrected < result.table["accuracy"].max() - 0.005


@pytest.mark.parametrize("measure", SIGNS)
@pytest.mark.parametrize("options", [{"cv": "loo"}, {"weights": "bedrooms", "priors": "equal"}])
def test_any_measure_ranks(homes, measure, options):
    result = formda.compare("group ~ .", homes, BOTH, rank_by=measure, **options)
    figures = result.table[measure]
    assert (SIGNS[measure] * figures).is_monotonic_decreasing
    gap = result.tests().loc["lda", "qda"]
    assert gap["difference"] == pytest.approx(figures["lda"] - figures["qda"])
    lower, upper = result.interval("qda")
    assert lower < figures["qda"] < upper
    assert measure in result.summary(full=True)["Comparison"]
    assert len(result.plot().axes) == 1


def test_what_only_ties_the_baseline_is_not_crowned(rng):
    data = pd.DataFrame({"x": rng.standard_normal(400), "g": np.arange(400) < 20})
    data["x"] += 0.6 * data["g"]
    result = formda.compare("g ~ x", data, ["cart", "lda"])
    assert result.table["accuracy"].tolist() == [0.95] * 3
    assert (result.best, result.beats_baseline) == ("lda", False)
    assert "No method had a better hit rate than the baseline" in result.describe()


@pytest.mark.parametrize("options", [{}, {"cv": "loo"}, {"priors": "equal"}])
def test_methods_that_agree_on_every_row_have_p_of_one(iris, options):
    result = formda.compare(
        "species ~ .", iris[::3], {"a": "lda", "b": ("lda", {"n_functions": 2})}, **options
    )
    assert result.tests().loc[("a", "b"), ["difference", "pvalue", "pvalue_adjusted"]].tolist() == [
        0,
        1,
        1,
    ]


def test_a_guest_scores_as_in_scikit_learn(tumours):
    splitter, guests = (
        StratifiedKFold(5, shuffle=True, random_state=1),
        {"lr": LogisticRegression(), "svm": SVC()},
    )
    result = formda.compare("diagnosis ~ .", tumours, guests, cv=splitter)
    for label, guest in guests.items():
        expected = cross_val_score(
            make_pipeline(StandardScaler(), guest),
            tumours.iloc[:, 1:],
            tumours["diagnosis"],
            cv=splitter,
        )
        assert_allclose(result.folds[label], expected)
    assert np.isnan(result.table.loc["svm", "log_loss"])
    assert (
        "priors"
        in formda.compare("diagnosis ~ .", tumours, [SVC()], priors="equal").table.loc[
            "SVC", "status"
        ]
    )


def fragile(sample):
    if 0 not in sample.index:
        raise RuntimeError("the first row is gone")
    return LogisticRegression().fit(sample.x, sample.y)


def test_a_failure_is_reported_and_parallel_equals_serial(homes):
    methods = {
        "lda": "lda",
        "mlp": "mlp",
        "forest": RandomForestClassifier(5),
        "fragile": Method("fragile", fragile, scaled=True),
    }

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    serial = formda.compare("group ~ .", homes, methods, cv=4, n_jobs=1)
    with joblib.parallel_config(backend="threading"):  # the benchmark's tests start processes
        parallel = formda.compare("group ~ .", homes, methods, cv=4, n_jobs=2)
    pd.testing.assert_frame_equal(
        serial.table.drop(columns="seconds"), parallel.table.drop(columns="seconds")
    )
    row = serial.table.iloc[-1]
    assert row.name == "fragile"
    assert "RuntimeError: the first row is gone" in row["status"]
    assert row.drop(["status", "note"]).isna().all()
    assert serial.folds["fragile"].isna().all()
    assert len(serial.tests()) == 6
    assert "first row is gone" in serial.summary().as_text()


def test_large_data_is_sampled_for_the_quadratic_methods(monkeypatch):
    monkeypatch.setattr(candidates, "SAMPLE_SIZE", 100)
    result = formda.compare(
        "group ~ .", simulate(400, 3, 2, effect=3), ["kmedoids", "hierarchical", "mds"], cv=2
    )
    rows = result.table.drop("baseline")
    assert (rows["note"] == "fitted without labels, on a sample of 100").all()
    assert rows["accuracy"].min() > 0.85
    assert "At most 100 cases, drawn at random, were used to fit" in result.describe()


def test_subjects_are_never_on_both_sides(homes):
    data = homes.assign(id=homes.index // 4)
    with pytest.raises(formda.FormdaError, match="Subjects 25 are in both"):
        formda.compare("group ~ .", data[:102], BOTH, test=data[102:], subject="id")
    result = formda.compare(
        "group ~ .", data[data["id"] % 2 == 0], BOTH, test=data[data["id"] % 2 == 1], subject="id"
    )
    right = result.predictions.eq(data["group"][result.predictions.index], axis=0)
    gaps = (1.0 * right["lda"] - right["qda"]).groupby(data["id"]).sum()
    z = gaps.sum() / np.sqrt((gaps**2).sum() + 1)
    assert result.tests().loc[("lda", "qda"), "statistic"] == pytest.approx(z)
    table = formda.compare("group ~ .", data, BOTH, subject="id").table
    assert (table["accuracy_lower"] < table["accuracy"]).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": ["lda", "cert"]}, "Did you mean 'cart'"),
        ({"methods": ["lda", "lda"]}, "taken"),
        ({"methods": {"a": ("lda", {"shrink": 1})}}, "'shrinkage'"),
        ({"methods": {"a": ("lda", {"priors": "equal"})}}, "compare"),
        ({"methods": [StandardScaler()]}, "classifier"),
        ({"cv": 1}, "cv must be"),
        ({"rank_by": "acuracy"}, "accuracy"),
        ({"cv": "loo", "repeats": 2}, "repeats"),
        ({"cv": 5, "test": {}}, "not both"),
    ],
)
def test_a_wrong_request_is_refused_before_any_work(iris, options, cause):
    with pytest.raises(formda.FormdaError, match=cause):
        formda.compare("species ~ .", iris, **options)


def noise(rng, n=80):
    return pd.DataFrame(rng.standard_normal((n, 4))).assign(group=np.arange(n) % 2)


def test_on_noise_every_method_validates_at_chance(rng):
    names = [*candidates.DEFAULT, "rda", "stepwise", "linear", "ensemble"]
    tables = [formda.compare("group ~ .", noise(rng, 100), names, cv=3).table for _ in range(10)]
    assert all((table["status"] == "ok").all() for table in tables)
    assert_allclose(
        pd.concat([table["accuracy"] for table in tables], axis=1).mean(axis=1), 0.5, atol=0.06
    )


def test_on_noise_the_corrected_test_holds_its_level(rng):
    tests = pd.concat([formda.compare("group ~ .", noise(rng), BOTH).tests() for _ in range(100)])
    assert (tests.loc["lda", "qda"]["pvalue"] < 0.05).mean() <= 0.07


def test_a_guest_sees_the_users_labels_and_makes_its_own_choice(homes):
    from sklearn.model_selection import FixedThresholdClassifier

    data, splitter = (
        homes.assign(group=np.where(homes["group"] == "Clear Creek", 2, 1)),
        StratifiedKFold(4),
    )
    guests = {
        "weighted": LogisticRegression(class_weight={1: 9}),
        "eager": FixedThresholdClassifier(LogisticRegression(), threshold=0.1),
    }
    result = formda.compare("group ~ .", data, guests, cv=splitter)
    for label, guest in guests.items():
        expected = cross_val_score(
            make_pipeline(StandardScaler(), guest), data.iloc[:, 1:], data["group"], cv=splitter
        )
        assert_allclose(result.folds[label], expected)


def test_a_careless_plugin_harms_no_other(homes):
    class Scores:
        def predict_proba(self, x):
            return np.full((len(x), 3), np.nan)

    methods = [
        "lda",
        Method("scores", lambda sample: Scores()),
        Method("vandal", lambda sample: sample.y.fill(0)),
    ]
    table = formda.compare("group ~ .", homes, methods).table
    assert table["status"].str.contains("sum to 1|read-only").tolist() == [False, False, True, True]
    assert table.loc["lda", "accuracy"] == formda.lda("group ~ .", homes).cross_validate().accuracy


def test_test_rows_that_cannot_judge_are_refused_and_lost_ones_counted(homes):
    train, test = homes[::2], homes[1::2].assign(lot=lambda d: d["lot"].mask(d.index < 6))
    assert formda.compare("group ~ .", train, BOTH, test=test).notes == [
        "Incomplete test rows left out: 3."
    ]
    attempts = {
        "of the 203 test rows are training rows": {"test": homes},
        "no case of": {"test": test[test["group"] == "Brookside"]},
        "2, 4, 6": {"test": test, "missing": "raise"},
    }
    for cause, options in attempts.items():
        with pytest.raises(formda.FormdaError, match=cause):
            formda.compare("group ~ .", train, BOTH, **options)


def test_on_repeated_measures_of_noise_every_method_validates_at_chance(rng):
    names, who, rates = (
        [*candidates.DEFAULT, "rda", "stepwise", "linear", "ensemble"],
        np.arange(120) // 4,
        [],
    )
    for _ in range(10):
        data = (
            3 * noise(rng, 30).iloc[who, :4].reset_index(drop=True) + noise(rng, 120).iloc[:, :4]
        ).assign(group=who % 2, id=who)
        rates.append(formda.compare("group ~ .", data, names, cv=3, subject="id").table["accuracy"])
    assert_allclose(pd.concat(rates, axis=1).mean(axis=1, skipna=False), 0.5, atol=0.09)


def test_a_table_of_counts_compares_as_its_cases_do():
    table = pd.DataFrame({"sex": [*"ffmm"] * 2, "age": [*"yo"] * 4, "group": [0] * 4 + [1] * 4})
    counts = [20, 30, 70, 90, 80, 60, 25, 15]
    result = formda.compare("group ~ .", table, ["lda", "logistic"], weights=counts)
    assert_allclose(result.table["accuracy"][:2], 300 / 390)
    assert formda.lda("group ~ .", table, weights=counts).cross_validate().accuracy > 0.7


def test_after_leave_one_out_each_case_is_a_fold(homes):
    result = formda.compare("group ~ .", homes, BOTH, cv="loo")
    assert result.folds.shape == (203, 3)
    assert_allclose(result.folds.mean(), result.table["accuracy"][result.folds.columns])


def test_slow_bundled_methods_share_the_cores_with_the_same_result(iris, threads, monkeypatch):
    asked, hand_over = [], workers.in_workers
    monkeypatch.setattr(workers, "in_workers", lambda *a: asked.append(a[2]) or hand_over(*a))
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)

    def table(methods=("lda", ("logistic", {"penalty": 1.0})), **options):
        with joblib.parallel_config(backend="threading"):
            found = formda.compare("species ~ sepal_width", iris, methods, cv=3, **options)
        return found.table.drop(columns="seconds")

    monkeypatch.setattr(workers, "WATCH_SECONDS", 0)
    monkeypatch.setattr(workers, "START_SECONDS", -1)
    serial, _ = table(n_jobs=1), table(["lda", LogisticRegression()])
    assert not asked
    pd.testing.assert_frame_equal(table(), serial, check_exact=True)
    assert asked == [2]


def test_a_bar_shows_during_one_long_step_and_inner_loops_show_none(monkeypatch, capsys):
    def step(_):
        for _ in progress.progress([1], "Inner"):
            time.sleep(0.15)
        return capsys.readouterr().err

    monkeypatch.setattr(progress, "DELAY_SECONDS", 0.01)
    monkeypatch.setattr(progress, "INTERVAL_SECONDS", 0.01)
    (shown,) = resample(step, [1], "Outer")
    assert "Outer" in shown and "Inner" not in shown


def test_a_plugins_own_sample_size_is_left_alone(iris):
    seen = set()

    def fit(sample, *, sample_size=50):
        seen.add(sample_size)
        return LogisticRegression(max_iter=1000).fit(sample.x, sample.y)

    own = Method("own", fit, title="Own")
    formda.compare("species ~ .", iris, [own], cv=2)
    assert seen == {50}
    text = formda.benchmark(dict.fromkeys("ab", ("species ~ .", iris)), [own], cv=2).describe()
    assert "drawn at random" not in text
    specs = candidates.read_candidates([(own, {"sample_size": 2000})], "compare()")
    assert candidates.titles_of(specs) == {"own": "own (sample size: 2000)"}


@pytest.mark.parametrize("g", [2, 3])
def test_the_roc_legend_has_the_auc_of_the_table(g):
    def legend(result):
        return result.plot("roc").axes[0].get_legend_handles_labels()[1]

    data = simulate(60, 2, g, effect=0.5)
    found = formda.lda("group ~ .", data).cross_validate(3, repeats=3)
    aucs = found.by_group["auc"].iloc[int(g == 2) :]
    assert legend(found) == [f" {group} ({auc:.3f})" for group, auc in aucs.items()]
    both = formda.compare("group ~ .", data, ["lda"], cv=3, repeats=3)
    assert legend(both) == [f" lda ({both.table['auc']['lda']:.3f})"]
