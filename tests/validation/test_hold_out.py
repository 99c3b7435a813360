"""The option `test`, in its three forms."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import formda
from tests.support import simulate, with_gaps

DATA = simulate(120, 3, 3)
MARKS = np.arange(120) % 5 == 0


@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
@pytest.mark.parametrize("name", ["lda", "stepwise", "logistic", "cart", "knn", "kmeans", "mds"])
def test_nothing_is_learned_from_the_test_rows(name):
    data = with_gaps(DATA, 0.05)
    formula, options = "group ~ scale(x0) + x1 + x2", {"missing": "keep"}
    drawn = formda.fit(name, formula, data, test=0.25, **options)
    marks = data.index.isin(drawn.holdout.predicted.index)
    plain = formda.fit(name, formula, data[~marks], **options)
    marked = formda.fit(name, formula, data.assign(t=marks), test="t", **options)
    given = formda.fit(name, formula, data[~marks], test=data[marks], **options)
    assert plain.holdout is None
    for fit in (drawn, marked, given):
        assert_frame_equal(fit.holdout.proba, plain.predict_proba(data[marks]))
        assert_allclose(fit.priors, plain.priors)


def test_the_summary_sets_the_hold_out_beside_the_validation():
    fit = formda.stepwise("group ~ .", DATA, test=0.3)
    table = fit.summary().table("Hit rate against chance").data
    assert table.shape[1] == 4
    assert table.loc["Hit rate", "Hold-out"] == fit.holdout.accuracy
    assert fit.without_data().holdout is None


def test_a_share_is_stratified_seeded_and_blind_to_predictors_and_names():
    def rows(formula="group ~ .", data=DATA, **options):
        return formda.lda(formula, data, test=0.3, **options).holdout.predicted.index.tolist()

    assert DATA.loc[rows(), "group"].value_counts().tolist() == [18, 9, 9]
    renamed = DATA.replace({"group": {"g0": "z"}})
    assert rows() == rows("group ~ x1") == rows(data=renamed) != rows(seed=1)


@pytest.mark.parametrize("as_array", [False, True])
def test_subjects_stay_whole_and_weights_follow_their_rows(as_array):
    data = DATA.assign(who=DATA.index // 4, w=np.linspace(0.5, 3, 120), t=MARKS)
    roles = {"subject": "who", "weights": "w"}
    roles = {k: data[v].to_numpy() for k, v in roles.items()} if as_array else roles
    fit = formda.lda("group ~ . - t", data, test=0.3, **roles)
    held = data.loc[fit.holdout.predicted.index]
    assert (held["who"].value_counts() == 4).all()
    assert fit.predictors.tolist() == ["x0", "x1", "x2"]
    hits = fit.holdout.predicted.astype(str) == held["group"]
    assert_allclose(fit.holdout.accuracy, np.average(hits, weights=held["w"]))
    with pytest.raises(formda.FormdaError, match="are in both"):
        formda.lda("group ~ .", data, test="t", **roles)


def test_counted_cases_are_drawn_one_by_one():
    table = pd.DataFrame({"g": [*"aabb"], "x": [*"uvuv"], "n": [300, 100, 50, 150]})
    for weights in ("n", table["n"]):
        fit = formda.logistic("g ~ .", table, weights=weights, test=0.25)
        assert fit.counts.tolist() == [300, 150]
        assert fit.holdout.confusion.sum(axis=1).tolist() == [100, 50]
    doses = pd.DataFrame({"x": range(10), "dead": range(1, 11), "alive": range(11, 1, -1)})
    fit = formda.logistic("cbind(dead, alive) ~ x", doses, test=0.3)
    assert (fit.nobs, fit.holdout.nobs) == (84, 36)


def test_the_marking_column_is_no_predictor():
    for formula, marks in {"group ~ .": MARKS, "group ~ . - t": 1 * MARKS}.items():
        fit = formda.lda(formula, DATA.assign(t=marks), test="t", subset=DATA.index >= 20)
        assert (fit.predictors.tolist(), fit.holdout.nobs) == (["x0", "x1", "x2"], 20)


def test_a_rare_level_does_not_stop_a_draw():
    held = formda.lda("group ~ .", DATA, test=0.3).holdout.predicted.index
    data = DATA.assign(f=np.where(DATA.index == held[0], "rare", np.tile([*"aabbb"], 24)))
    holdout = formda.lda("group ~ .", data, test=0.3).holdout
    assert holdout.nobs == len(held) - 1
    assert "no training row has: 1." in holdout.notes[0]
    assert formda.lda("group ~ .", data, test=0.3, missing="keep").holdout.nobs == len(held)


def test_compare_takes_the_same_forms():
    data = DATA.assign(t=MARKS)
    for test in (0.3, "t"):
        both = formda.compare("group ~ . - t", data, ["lda", "qda"], test=test)
        alone = formda.qda("group ~ . - t", data, test=test)
        assert_frame_equal(both.fits["qda"].holdout.proba, alone.holdout.proba)


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (30, "share between 0 and 1"),
        (True, "share between 0 and 1"),
        (np.nan, "share between 0 and 1"),
        (MARKS, "not an array"),
        ("x0", "'x0' holds"),
        ("gaps", "'gaps' holds"),
        ("none", "marks no row"),
        ("absent", "absent"),
        (DATA[:40], "40 of the 40 test rows are training rows"),
    ],
)
def test_refusals(test, cause):
    data = DATA.assign(none=False, gaps=pd.Series(MARKS, dtype="boolean").mask(DATA.index == 3))
    with pytest.raises(formda.FormdaError, match=cause):
        formda.lda("group ~ x0 + x1", data, test=test)


def test_only_classifiers_in_memory_take_a_test():
    with pytest.raises(formda.FormdaError, match="test needs groups"):
        formda.cart("x0 ~ x1", DATA, task="regression", test=0.3)
    with pytest.raises(formda.FormdaError, match="test needs groups"):
        formda.kmeans("~ x0 + x1", DATA, test=0.3)
    with pytest.raises(formda.FormdaError, match="in memory"):
        formda.lda("group ~ .", iter([DATA]), test=0.3)


def test_new_rows_get_the_same_notes_by_every_route():
    old, new = DATA[~MARKS].assign(w=2), DATA[MARKS & (DATA["group"] != "g2")]
    new = new.assign(x0=new["x0"].mask(new.index == new.index[0]))
    fit = formda.lda("group ~ .", old, weights="w", test=new)
    assert (len(fit.holdout.procedure.notes), fit.holdout.procedure.n_left_out) == (3, 1)
    for rows in (new, [new[:1], new[1:]]):
        assert fit.assess(rows).procedure == fit.holdout.procedure
