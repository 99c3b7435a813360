"""The permutation test, importance and learning curve of any classifier, guests included."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import BaggingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

import formda
from formda import FormdaError, progress
from formda.plugin import Method
from formda.validation.importance import importance_table
from tests.support import simulate, with_gaps

rng = np.random.default_rng(0)
DATA = pd.DataFrame(rng.standard_normal((90, 2)), columns=["x0", "x1"]).assign(
    group=np.repeat(["a", "b"], [60, 30]), kind=rng.choice([*"uvw"], 90), id=np.arange(90) // 3
)
DATA["x0"] += 3 * (DATA["group"] == "b")
FORMULA = "group ~ x0 + x1"


class Threshold:
    """Calls a case the second group if its first column is above 1.5, whatever it was taught."""

    def __init__(self, sample):
        pass

    def predict_proba(self, x):
        return np.eye(2)[(x[:, 0] > 1.5).astype(int)]


THRESHOLD = Method("threshold", Threshold, weights=True, priors=True)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (GaussianNB(), {}),
        (LinearSVC(), {"subject": "id"}),
        ("ensemble", {"methods": ["lda", "qda"], "combine": "average"}),
        ("kmeans", {"k": 3, "n_init": 1, "standardize": False}),
    ],
    ids=["guest", "guest without posteriors", "ensemble", "clusterer"],
)
def test_every_kind_of_classifier_has_all_three(method, options):
    fit = formda.fit(method, FORMULA, DATA, **options)
    assert fit.permutation_test(3).loc["accuracy"].tolist() == [fit.validation.accuracy, 1 / 4]
    assert (fit.permutation_importance()["lower"] > 0).to_dict() == {"x0": True, "x1": False}
    assert fit.learning_curve([0.5])["validated"].item() > 0.8


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"priors": [0.1, 0.9]},
        {"costs": {("b", "a"): 7}},
        {"weights": np.where(DATA["x0"] > 2, 9, 1)},
        {"weights": np.where(DATA["x0"] > 2, 4.5, 0.7), "priors": "equal"},
    ],
    ids=["plain", "priors", "costs", "frequencies", "sampling weights"],
)
def test_importance_is_the_mean_rise_over_all_pairs_of_cases(options):
    fit = formda.fit(THRESHOLD, FORMULA, DATA, **options)
    sample, called = fit.sample, (DATA["x0"] > 1.5).to_numpy(int)
    w = sample.frequencies * sample.class_weights[sample.y]
    w, costs = w / w.sum(), sample.costs[sample.y]
    expected = w @ costs[:, called] @ w - w @ costs[np.arange(90), called]
    table = fit.permutation_importance("expected_cost")
    assert table.loc["x0", "importance"] == pytest.approx(expected, rel=0.08)
    assert table.loc["x1"].tolist() == [0, 0, 0]


def test_the_columns_of_a_term_move_together_and_no_others():
    seen = []

    class Spy(Threshold):
        def predict_proba(self, x):
            seen.append(x)
            return super().predict_proba(x)

    formula = "group ~ x0 + kind + I(x0 * 2)"
    table = formda.fit(Method("spy", Spy, encoding="indicators"), formula, DATA)
    assert sorted(table.permutation_importance().index) == ["I(x0 * 2)", "kind", "x0"]
    x = np.vstack(seen)
    assert (x[:, 1:4].sum(axis=1) == 1).all()
    assert 0.3 < np.mean(x[:, 4] != 2 * x[:, 0]) < 2 / 3


@pytest.mark.parametrize(
    ("terms", "recoded"),
    [
        ("x0 * x1 * kind", None),
        ("kind * half", "C(kind, Sum) * half"),
        ("kind * lopsided", None),
        ("kind / x0", None),
        ("x0 + I(x0^2) + I(x0^3)", None),
        ("(x0 + I(x0^2)) * x1", None),
        ("x0 * x1", "x0 + x1 + I((x0 - 3) * x1)"),
        ("x0 + I(x0^2)", "scale(x0) + I(scale(x0)^2)"),
    ],
)
@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
def test_importance_does_not_depend_on_reference_levels_or_origins(terms, recoded):
    data = DATA.assign(half=np.tile([*"pq"], 45))
    data["lopsided"] = data["half"].where(data["kind"] != "u", "p")  # so that one cell is empty
    other = data.assign(
        x0=data["x0"] + 2000,
        x1=5 - 3 * data["x1"],
        kind=pd.Categorical(data["kind"], [*"wuv"]),
        half=pd.Categorical(data["half"], [*"qp"]),
    )
    fits = formda.lda(f"group ~ {terms}", data), formda.lda(f"group ~ {recoded or terms}", other)
    one, two = (importance_table(fit.fitted_model.spec, fit.sample, "brier", 2) for fit in fits)
    assert one.to_numpy().all()
    assert_allclose(one, two, atol=1e-5)


def test_a_variable_moves_in_its_products_and_a_product_keeps_what_its_margins_explain():
    seen = []

    class Spy(Threshold):
        def predict_proba(self, x):
            seen.append(x)
            return super().predict_proba(x)

    formda.fit(Method("spy", Spy), "group ~ x0 * x1", DATA).permutation_importance()
    x0, x1, product = np.vstack(seen).T
    broken = ~np.isclose(product, x0 * x1)
    assert 0.2 < broken.mean() < 1 / 3
    margins = np.column_stack([np.ones(90), DATA["x0"], DATA["x1"]])
    slopes = np.linalg.lstsq(margins, DATA["x0"] * DATA["x1"])[0]
    residuals = (DATA["x0"] * DATA["x1"]).to_numpy() - margins @ slopes
    given = (product - slopes[0] - slopes[1] * x0 - slopes[2] * x1)[broken]
    assert abs(given[:, None] - residuals).min(axis=1).max() < 1e-9


def test_importance_with_splines_gaps_and_selection():
    data = with_gaps(DATA, 0.1)
    fit = formda.stepwise("group ~ bs(x0, df=3) + x1 + kind", data, missing="keep", f_enter=10)
    table = fit.permutation_importance()
    assert table["lower"].iloc[0] > 0
    assert table.index[0].startswith("bs(")
    assert not table[1:].any(axis=None)


def test_copies_of_a_subjects_rows_do_not_narrow_the_interval():
    tripled = DATA.assign(id=DATA.index).loc[DATA.index.repeat(3)]
    fits = formda.lda(FORMULA, DATA), formda.lda(FORMULA, tripled, subject="id")
    once, thrice = (np.ptp(fit.permutation_importance().loc["x0"]) for fit in fits)
    assert thrice == pytest.approx(once, rel=0.15)


def test_the_learning_curve_ends_at_the_cross_validation():
    fit = formda.qda("group ~ .", simulate(90, 4, 3), costs={("g0", "g1"): 3})
    curve, validated = fit.learning_curve(), fit.cross_validate()
    assert curve.index.tolist() == [28, 40, 61, 81]  # QDA cannot be fitted on 8 or 16
    expected = [validated.expected_cost, *validated.interval("expected_cost")]
    assert_allclose(curve.iloc[-1, 1:], expected)
    assert curve["training"].iloc[0] < curve["training"].iloc[-1] < curve["validated"].iloc[0]
    with pytest.raises(FormdaError, match="cannot be fitted on 8 cases"):
        fit.learning_curve([8])


def test_the_learning_curve_draws_whole_subjects_and_single_copies():
    sizes = []

    def fit(sample):
        sizes.append(sample.weights.sum() if sample.units is None else np.bincount(sample.units))
        return Threshold(sample)

    method = Method("sizes", fit, weights=True)
    formda.fit(method, FORMULA, DATA, subject="id").learning_curve([0.3])
    assert set(np.concatenate(sizes)) == {0, 3}
    curve = formda.fit(method, FORMULA, DATA, weights=np.full(90, 10)).learning_curve([45])
    assert (curve.index.item(), sizes[-1]) == (45, 45)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda fit: fit.learning_curve([]), "must list"),
        (lambda fit: fit.learning_curve([0]), "above 0"),
        (lambda fit: fit.learning_curve([90]), "81 cases at most"),
        (lambda fit: fit.learning_curve(measure="speed"), "measure must be"),
        (lambda fit: fit.permutation_importance("auc"), "measure must be"),
        (lambda fit: fit.permutation_importance("brier"), "no probabilities"),
        (lambda fit: fit.learning_curve(measure="brier"), "no probabilities"),
        (lambda fit: fit.learning_curve(measure="log_loss"), "no probabilities"),
        (lambda fit: fit.permutation_test(0), "n must be"),
        (lambda fit: fit.without_data().permutation_importance(), "needs the rows"),
        (lambda fit: fit.plot("calibration"), "no probabilities"),
    ],
)
def test_refusals(call, reason):
    with pytest.raises(FormdaError, match=reason):
        call(formda.fit(LinearSVC(), FORMULA, DATA))


def test_long_runs_show_a_bar(monkeypatch, capsys):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    fit = formda.fit(THRESHOLD, FORMULA, DATA)
    fit.plot("importance"), fit.plot("learning")
    shown = capsys.readouterr().err
    assert "Importance" in shown
    assert "Learning curve" in shown


@pytest.mark.parametrize("cv", [None, 3, StratifiedKFold(3), GroupKFold(3)], ids=repr)
def test_a_guests_search_keeps_subjects_whole(cv):
    guest = make_pipeline(GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=cv))
    data = DATA.sample(frac=1, random_state=0)
    folds = formda.fit(guest, FORMULA, data, subject="id").model.estimator[0].cv
    ids = data["id"].to_numpy()
    assert len(folds) == (5 if cv is None else 3)
    assert not any(set(ids[train]) & set(ids[test]) for train, test in folds)
    assert guest[0].cv is cv


def test_a_search_that_is_given_other_rows_is_named():
    guest = BaggingClassifier(GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=2), 1)
    with pytest.warns(formda.FormdaWarning, match="GridSearchCV divide subjects"):
        formda.fit(guest, FORMULA, DATA, subject="id")


@pytest.mark.parametrize("g", [2, 3])
def test_a_guest_without_posteriors_is_ranked_by_its_decision_function(g):
    data = simulate(120, 2, g)
    data["group"] = pd.Categorical(data["group"], sorted(set(data["group"]))[::-1])
    train, test = data[:60], data[60:]
    guest = SVC(decision_function_shape="ovo")
    fit = formda.fit(guest, FORMULA, train, test=test, standardize=False)
    model = SVC().fit(train[["x0", "x1"]], train["group"])
    scores = model.decision_function(test[["x0", "x1"]])
    scores = np.c_[-scores, scores] if g == 2 else scores
    for j, group in enumerate(model.classes_):
        expected = roc_auc_score(test["group"] == group, scores[:, j])
        assert fit.holdout.by_group.loc[group, "auc"] == pytest.approx(expected)
    assert fit.validation.interval("auc")[0] < fit.validation.metrics["auc"] < 1
    found = formda.compare(FORMULA, data, methods=["lda", guest], cv=3)
    assert len(found.plot("roc").axes[0].get_legend().get_texts()) == 2
