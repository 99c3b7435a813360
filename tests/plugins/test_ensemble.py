import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import formda
from formda.testing import check_method
from tests.support import simulate

THREE = ["lda", "qda", "knn"]


@pytest.mark.parametrize(
    "options", [{"methods": THREE, "combine": "stack"}, {"methods": ["lda", "qda"]}]
)
def test_contract(options):
    check_method("ensemble", **options)


@pytest.mark.parametrize("priors", [None, "equal", [0.1, 0.2, 0.7]])
def test_the_average_applies_priors_once(homes, priors):
    # lda and knn apply the priors themselves; the core does it for mlp.
    members = {"lda": {}, "knn": {"k": 7}, "mlp": {"decay": 1}}
    formula, shared = "group ~ scale(price) + log(lot)", {"priors": priors, "weights": "bedrooms"}
    fit = formda.ensemble(formula, homes, methods=list(members.items()), **shared)
    alone = [formda.fit(name, formula, homes, **own, **shared) for name, own in members.items()]
    expected = sum(member.predict_proba(homes) for member in alone) / 3
    pd.testing.assert_frame_equal(fit.predict_proba(homes), expected)


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([None, "equal"]))
def test_stacking_beats_every_mixture_on_a_grid(seed, priors):
    data, rng = simulate(90, 3, 3, seed), np.random.default_rng(seed)
    data = data.assign(id=rng.permutation(90) // 2, w=rng.integers(1, 4, 90))
    shared = {"priors": priors, "weights": "w", "subject": "id"}
    fit = formda.ensemble("group ~ .", data, methods=THREE, combine="stack", **shared)
    y, weights = fit.sample.y, fit.member_weights.to_numpy()
    runs = [formda.fit(name, "group ~ .", data, **shared).cross_validate(5) for name in THREE]
    own = np.array([run.proba.to_numpy()[np.arange(90), y] for run in runs])
    shares = data["w"] * (fit.priors / fit.counts).to_numpy()[y]
    grid = np.vstack([np.eye(3), weights, rng.dirichlet([0.5] * 3, 2000)])
    losses = -np.log(np.maximum(grid @ own, 1e-15)) @ shares.to_numpy()
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert losses[3] <= losses.min() + 1e-7
    assert fit.member_scores["log_loss"].to_numpy() == pytest.approx(losses[:4])


def test_stacking_is_not_fooled_by_a_member_that_memorizes():
    methods = {"line": "lda", "memory": ("knn", {"k": 1})}
    fit = formda.ensemble(
        "group ~ .", simulate(400, 5, 2, effect=0.4), methods=methods, combine="stack"
    )
    assert fit.member_weights["line"] > 0.85


def test_costs_decide_on_the_mixture(homes):
    costs = {("Stone Brook", "Brookside"): 9}
    fit = formda.ensemble("group ~ .", homes, methods=["lda", "qda"], costs=costs)
    assert fit.predict().tolist() == fit.predict_proba().dot(fit.costs).idxmin(axis=1).tolist()


@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
@pytest.mark.parametrize("combine", ["average", "stack"])
def test_the_default_members_take_awkward_data(combine):
    data = simulate(30, 40, 3).assign(twin=lambda d: d["x0"] + d["x1"], kind=["u"] * 29 + ["v"])
    data.loc[0, "group"] = "lone"
    fit = formda.ensemble("group ~ .", data, combine=combine)
    assert fit.member_weights.index.tolist() == ["lda", "cart", "knn", "mlp"]
    assert fit.assess().accuracy > 0.9


def test_a_member_that_cannot_be_fitted_is_named(iris):
    methods = {"straight": "lda", "curved": "qda"}
    with pytest.raises(formda.FormdaError, match=r"'curved' cannot be fitted: .*virginica"):
        formda.ensemble("species ~ .", iris[:102], methods=methods)
    with pytest.raises(formda.FormdaError, match=r"'curved' fails .* in every fold"):
        formda.ensemble("species ~ .", iris[:105], methods=methods, combine="stack")
    summary = formda.ensemble("species ~ .", iris[:105], methods=methods).summary()
    assert summary["Members"].columns.tolist() == ["weight"]


def test_a_members_notes_carry_its_label_and_shared_ones_come_once(iris):
    data = iris.assign(twin=2 * iris["petal_width"], flat=0.1)
    with pytest.warns(formda.FormdaWarning):
        fit = formda.ensemble("species ~ .", data, methods=["lda", "knn"])
    assert [note[:20] for note in fit.notes] == ["'flat' was dropped: ", "Member 'lda': 'twin'"]


def test_one_method_twice_is_told_apart_by_its_options(iris):
    fit = formda.ensemble(
        "species ~ .", iris, methods=[("knn", {"k": 1}), ("knn", {"k": 9}), "lda"]
    )
    assert fit.member_weights.index.tolist() == ["knn(k=1)", "knn(k=9)", "lda"]
    assert [bar.get_width() for bar in fit.plot().axes[0].patches] == pytest.approx(
        fit.member_scores["log_loss"].tolist()
    )


def test_without_data_names_a_member_that_needs_the_rows(iris):
    with pytest.raises(formda.FormdaError, match="'knn' needs the data"):
        formda.ensemble("species ~ .", iris, methods=THREE).without_data()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": []}, "is empty"),
        ({"methods": "lda"}, "at least two"),
        ({"methods": ("knn", {"k": 3})}, "at least two"),
        ({"methods": ["lda", "lda"]}, "more than once"),
        ({"methods": ["lda", "qdaa"]}, "no method 'qdaa'"),
        ({"methods": ["lda", 3]}, "pair"),
        ({"methods": ["lda", ("knn", {"priors": "equal"})]}, "Give priors to an ensemble"),
        ({"methods": ["qda", ("lda", {"rule": "distance"})]}, "cannot have a rule"),
        ({"methods": ["lda", ("cart", {"task": "regression"})]}, "predicts numbers"),
        ({"combine": "vote"}, "combine must be"),
    ],
)
def test_refusals(iris, options, message):
    with pytest.raises(formda.FormdaError, match=message):
        formda.ensemble("species ~ .", iris, **options)


@pytest.mark.parametrize(
    "shared", [{"priors": "equal"}, {"weights": "w", "costs": {("g0", "g1"): 3}}]
)
def test_an_average_is_validated_by_its_members_folds_as_by_refits(shared):
    data = simulate(60, 2, 3).assign(w=np.arange(60) % 3 + 1)
    fit = formda.ensemble("group ~ x0 + x1", data, methods=["lda", "qda"], **shared)
    combined, refitted = fit.member_scores.loc["(combined)"], fit.cross_validate()
    assert fit.validation.metrics.tolist() == pytest.approx(refitted.metrics.tolist())
    measure = "balanced_accuracy" if "priors" in shared else "accuracy"
    assert combined["accuracy"] == pytest.approx(refitted.metrics[measure])
