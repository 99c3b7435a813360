import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.model_selection import GroupKFold, KFold

import formda
from formda.model.splits import deal
from tests.support import simulate


def test_cases_with_the_same_votes_tie_however_the_other_votes_are_divided():
    data = simulate(900, 3, 5, effect=0.5)
    found = formda.knn("group ~ .", data[:300], k=10).assess(data[300:])
    votes = (10 * found.proba).round()
    aucs = [metrics.roc_auc_score(data["group"][300:] == g, votes[g]) for g in votes]
    assert found.metrics["auc"] == pytest.approx(np.mean(aucs), abs=1e-12)


@pytest.mark.parametrize("g", [2, 4])
def test_measures_equal_scikit_learns(g):
    data = simulate(300, 3, g, effect=0.5).round(0).assign(w=np.arange(300) % 3 + 1)
    test = data[150:]
    found = formda.discriminant("group ~ .", data[:150], weights="w").assess(test)
    y, predicted, proba, w = (
        test["group"],
        found.predicted,
        found.proba,
        {"sample_weight": test["w"]},
    )
    score = proba["g1"] if g == 2 else proba
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted, **w),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, **w),
        "kappa": metrics.cohen_kappa_score(y, predicted, **w),
        "macro_f1": metrics.f1_score(y, predicted, average="macro", **w),
        "auc": metrics.roc_auc_score(y, score, multi_class="ovr", **w),
        "log_loss": metrics.log_loss(y, proba, **w),
        "brier": metrics.brier_score_loss(y == "g1" if g == 2 else y, score, **w),
    }
    assert_allclose(found.metrics[list(expected)], list(expected.values()))
    assert_allclose(found.confusion, metrics.confusion_matrix(y, predicted, **w))
    assert_allclose(
        found.by_group["sensitivity"], metrics.recall_score(y, predicted, average=None, **w)
    )


def test_repeats_never_multiply_the_cases(homes):
    fit = formda.discriminant("group ~ .", homes)
    repeated = fit.cross_validate(repeats=5)
    assert repeated.nobs == len(repeated.predicted) == 203
    assert_allclose(repeated.confusion.sum(axis=1), fit.counts)
    assert fit.cross_validate().proba.equals(repeated.proba)
    assert not fit.cross_validate(seed=1).proba.equals(repeated.proba)


def test_folds_equal_refits_with_the_priors_held(homes):
    fit, splitter = formda.discriminant("group ~ .", homes), KFold(4, shuffle=True, random_state=0)
    refits = [
        formda.discriminant("group ~ .", homes.iloc[a], priors=fit.priors).predict_proba(
            homes.iloc[b]
        )
        for a, b in splitter.split(homes)
    ]
    assert_allclose(fit.cross_validate(splitter).proba, pd.concat(refits).sort_index(), atol=1e-10)


@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_a_splitter_that_divides_subjects_is_refused(homes):
    fit = formda.discriminant("group ~ .", homes.assign(id=homes.index % 40), subject="id")
    assert fit.cross_validate(GroupKFold(4)).nobs == 203
    with pytest.raises(formda.FormdaError, match="both sides"):
        fit.cross_validate(KFold(4))


@given(st.lists(st.integers(0, 3), min_size=10, max_size=80), st.integers(2, 10))
def test_folds_are_stratified_and_ignore_the_names_of_groups(codes, k):
    y = np.array(codes)
    folds = deal(y, None, k, np.random.default_rng(0))
    counts = pd.crosstab(folds, y)
    assert (counts.max() - counts.min() <= 1).all()
    assert np.ptp(counts.sum(axis=1)) <= 1
    assert (deal(3 - y, None, k, np.random.default_rng(0)) == folds).all()


@given(st.lists(st.integers(0, 15), min_size=20, max_size=80))
def test_a_subject_stays_in_one_fold(subjects):
    units = np.array(subjects)
    folds = deal(np.arange(len(units)) % 3, units, 4, np.random.default_rng(0))
    assert (pd.Series(folds).groupby(units).nunique() == 1).all()
