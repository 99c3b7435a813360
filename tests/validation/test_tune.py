"""Options left open with `tune` are chosen from training cases alone, again in every fold."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import formda
from formda import FormdaError, FormdaWarning, tune
from formda.cli import main
from formda.model.training import Constant
from formda.plugin import Method
from tests.support import simulate

DATA = simulate(60, 4, 3, seed=3)
AMOUNTS = [0.05, 0.5, 1]


def test_the_scores_and_the_nested_validation_equal_plain_loops():
    def losses(fit):
        rows = DATA.loc[fit.sample.index]
        totals = np.zeros(len(AMOUNTS))
        for train, test in fit.sample.folds(5):
            for i, amount in enumerate(AMOUNTS):
                own = formda.lda("group ~ .", rows.iloc[train], shrinkage=amount, priors="equal")
                held = rows.iloc[test]
                squares = (own.predict_proba(held) - pd.get_dummies(held["group"])) ** 2
                totals[i] += (squares.sum(axis=1) / held["group"].map(fit.counts)).sum() / 3
        return totals

    fit = formda.lda("group ~ .", DATA, shrinkage=tune(AMOUNTS), priors="equal")
    assert_allclose(fit.tuning["brier"], losses(fit))
    assert (
        fit.tuned == {"shrinkage": AMOUNTS[losses(fit).argmin()]}
        and fit.tuning["chosen"].sum() == 1
    )
    found = fit.cross_validate(3)
    for k, (train, test) in enumerate(fit.sample.folds(3), 1):
        own = formda.lda("group ~ .", DATA.iloc[train], shrinkage=tune(AMOUNTS), priors="equal")
        assert_allclose(found.proba.iloc[test], own.predict_proba(DATA.iloc[test]))
        assert dict(found.tuned.loc[k]) == own.tuned


def test_the_choice_is_scikit_learns_on_the_same_folds():
    ks = [1, 3, 9, 15]
    fit = formda.fit(KNeighborsClassifier(), "group ~ .", DATA, n_neighbors=tune(ks, by="accuracy"))
    search = GridSearchCV(
        make_pipeline(StandardScaler(), KNeighborsClassifier()),
        {"kneighborsclassifier__n_neighbors": ks},
        cv=fit.sample.folds(5),
    ).fit(DATA.drop(columns="group"), DATA["group"])
    assert_allclose(fit.tuning["accuracy"], search.cv_results_["mean_test_score"])


@pytest.mark.parametrize(
    ("name", "formula", "options"),
    [
        ("lda", "group ~ .", {"rule": ["distance", "bayes"], "covariance": ["pooled", "separate"]}),
        ("logistic", "group ~ .", {"penalty": [None, 10]}),
        ("pca_lda", "group ~ .", {"n_components": [1, 3]}),
        ("knn", "group ~ .", {"k": [1, 7], "standardize": [True, False]}),
        ("cart", "x0 ~ .", {"task": ["regression"], "cp": [0.2, 0.01]}),
        ("hierarchical", "group ~ .", {"k": [3], "linkage": ["ward", "average"]}),
    ],
)
@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
def test_a_tuned_fit_is_the_plain_fit_with_its_choice(name, formula, options, tmp_path):
    fit = formda.fit(name, formula, DATA, **{k: tune(v) for k, v in options.items()})
    plain = formda.fit(name, formula, DATA, **fit.tuned)
    assert fit.options == plain.options
    summary, own = fit.summary(), plain.summary()
    assert {t.title for t in summary.tables} == {"Tuning", *(t.title for t in own.tables)}
    assert summary["Tuning"]["folds"].sum() == 10
    assert "inner 5-fold cross-validation" in fit.describe()
    fit.save(tmp_path / "rule.json")
    for copy in (formda.load(tmp_path / "rule.json"), pickle.loads(pickle.dumps(fit))):
        assert copy.predict(DATA).equals(plain.predict(DATA))
        assert copy.tuning.equals(fit.tuning)


def test_no_inner_fold_divides_a_subject_or_sees_an_outer_test_case(monkeypatch):
    seen = []

    def spy(sample, *, option=0):
        seen.append(set(sample.index))
        return Constant(sample.priors)

    monkeypatch.setattr(formda.registry, "_loaded", {})
    formda.register(Method("spy", spy))
    fit = formda.spy("group ~ x0", DATA, option=tune([0], by="accuracy"), subject=DATA.index // 3)
    seen.clear()
    fit.cross_validate(4)
    assert len(seen) == 4 * 6
    for *inner, outer in np.reshape(seen, (4, 6)):
        assert len(outer) < len(DATA) and all(rows < outer for rows in inner)
        assert all(len(rows) == 3 * len({i // 3 for i in rows}) for rows in inner)


def test_rules_with_the_same_posteriors_go_by_their_decisions():
    data = pd.DataFrame(
        {"g": ["a"] * 90 + ["b"] * 10, "x": np.random.default_rng(0).normal(size=100)}
    )
    assert formda.lda("g ~ x", data, rule=tune(["distance", "bayes"])).tuned == {"rule": "bayes"}


def test_in_comparisons_ensembles_and_on_the_command_line(capsys):
    member = ("lda", {"shrinkage": tune(AMOUNTS)})
    methods = {
        "lda": member,
        "svm": SVC(C=tune([1e-4, 1])),
        "both": ("ensemble", {"methods": [member, "qda"]}),
    }
    found = formda.compare("group ~ .", DATA, methods, cv=3)
    assert (found.table["status"] == "ok").all()
    assert list(found.fits["both"].tuned) == ["shrinkage of lda"]
    assert found.fits["both"].summary()["Tuning"]["Folds"].sum() == 10
    assert found.fits["svm"].tuned == {"C": 1} and "accuracy" in found.fits["svm"].tuning
    assert found.summary()["Tuning"]["Folds"].groupby("Method").sum().to_dict() == {
        "both": 3,
        "lda": 3,
        "svm": 3,
    }
    assert main(["lda", "species ~ .", "iris", "--shrinkage", "tune(None,1)"]) == 0
    assert "None" in capsys.readouterr().out.partition("Tuning")[2][:300]


def test_a_methods_own_search_is_in_tuned():
    fit = formda.knn("group ~ .", DATA)
    assert fit.tuned == {"k": fit.k} and fit.k in fit.tuning.index
    assert formda.lda("group ~ .", DATA).tuned == {}


def test_a_candidate_that_fails_is_named():
    with pytest.warns(
        FormdaWarning, match="passed over shrinkage = 7, which failed. shrinkage, unless"
    ):
        fit = formda.lda("group ~ .", DATA, shrinkage=tune([7, 0.5]))
    assert fit.tuning["brier"].isna().tolist() == [True, False]


def test_what_a_choice_would_flatter_is_withheld():
    with pytest.raises(FormdaError, match="same cases chose the options"):
        formda.lda("group ~ .", DATA, n_functions=tune([1, 2])).bootstrap(20).conf_int()
    fit = formda.stepwise("group ~ .", DATA, keep=tune([["x0"], ["x1"]]), max_steps=0)
    assert "chose the terms" in fit.objection("difference").reason


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tune([]), "from 1 to 1,000"),
        (lambda: tune(range(10**12)), "from 1 to 1,000"),
        (lambda: formda.fit(SVC(C=tune([1], by="brier")), "group ~ .", DATA), "no posteriors"),
        (lambda: tune("abc"), "a list of values"),
        (lambda: tune([tune([1])]), "inside another"),
        (lambda: tune([1], by="auc"), "by must be"),
        (
            lambda: formda.knn("group ~ .", None, k=tune(range(99)), smoothing=tune(range(99))),
            "9,801",
        ),
        (lambda: formda.lda("group ~ .", DATA, priors=tune(["equal"])), "priors cannot be tuned"),
        (lambda: formda.compare("group ~ .", DATA, missing=tune(["drop"])), "cannot be tuned"),
        (lambda: formda.lda("group ~ .", iter([DATA]), shrinkage=tune([1])), "in memory"),
        (lambda: formda.kmeans("~ x0 + x1", DATA, k=tune([2, 3])), r"k=\[2, 3, 4\]"),
        (lambda: formda.cart("x0 ~ .", DATA, task=tune(["regression", "classification"])), "kinds"),
        (lambda: formda.lda("group ~ .", DATA, shrinkage=tune([7, 8])), "No candidate.*shrinkage"),
    ],
)
def test_bad_grids(call, message):
    with pytest.raises(FormdaError, match=message):
        call()


@pytest.mark.parametrize("priors", [None, "equal"])
def test_a_measure_that_is_weighted_by_the_priors_says_so(priors):
    fit = formda.lda("group ~ .", DATA, shrinkage=tune([0.1, 0.9], by="accuracy"), priors=priors)
    for text in (fit.summary().table("Tuning").notes[0], fit.describe()):
        assert ("weighted by the priors" in text) == bool(priors)


@pytest.mark.parametrize(
    ("method", "option"),
    [
        ("rda", "pooling"),
        ("rda", "shrinkage"),
        ("lda", "robust"),
        ("knn", "metric"),
        ("hierarchical", "metric"),
        ("cart", "task"),
        ("logistic", "reference"),
    ],
)
def test_an_array_in_place_of_a_word_is_refused_by_name(method, option):
    with pytest.raises(FormdaError, match=option):
        formda.fit(method, "group ~ .", DATA, **{option: np.array([0, 1])})
