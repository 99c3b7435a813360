from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formda
from tests.support import reference_data, simulate


def refit(data, terms):
    """Each criterion, as a loss, from the raw rows."""
    x = pd.get_dummies(data[list(terms)], drop_first=True, dtype=float) if terms else data[[]]
    groups = x.groupby(data["group"])
    residuals, centered = (x - groups.transform("mean")).to_numpy(), (x - x.mean()).to_numpy()
    w, t, n, k = residuals.T @ residuals, centered.T @ centered, groups.size(), x.shape[1]
    df, means = len(x) - len(n), groups.mean()
    d2 = {
        (a, b): df * (gap := (means.loc[a] - means.loc[b]).to_numpy()) @ np.linalg.solve(w, gap)
        for a, b in combinations(n.index, 2)
    }
    return {
        "wilks": np.linalg.det(w) / np.linalg.det(t),
        "mahalanobis": -min(d2.values()),
        "rao": -df * np.trace(np.linalg.solve(w, t - w)),
        "min_f": -min(
            d * n[a] * n[b] / (n[a] + n[b]) * (df - k + 1) / (max(k, 1) * df)
            for (a, b), d in d2.items()
        ),
        "residual": sum(4 / (4 + d) for d in d2.values()),
    }


def brute_force(data, criterion, direction, f_enter, f_remove):
    names, g = data.columns[:-1].tolist(), data["group"].nunique()
    inside, steps = names.copy() if direction == "backward" else [], []

    def partial_f(term):
        others = [t for t in inside if t != term]
        ratio = refit(data, others)["wilks"] / refit(data, [*others, term])["wilks"]
        return (ratio - 1) * (len(data) - g - len(others)) / (g - 1)

    while True:
        moves = {
            ("remove", t): [u for u in inside if u != t]
            for t in inside
            if direction != "forward" and partial_f(t) < f_remove
        }
        if not moves and direction != "backward":
            moves = {
                ("enter", t): [*inside, t]
                for t in names
                if t not in inside and partial_f(t) >= f_enter
            }
        if not moves:
            return steps
        move = min(moves, key=lambda m: refit(data, moves[m])[criterion])
        inside = moves[move]
        steps.append((*move, abs(refit(data, inside)[criterion])))


def with_a_proxy(seed=50):
    """x6 mimics x0 + x1, so it tends to enter first and leave later."""
    data = simulate(90, 6, 4, seed, effect=0.3)
    data[["x0", "x1"]] += 0.9 * data[["group"]].rank(method="dense").to_numpy()
    data.insert(
        6, "x6", data["x0"] + data["x1"] + 0.3 * np.random.default_rng(seed + 1).standard_normal(90)
    )
    return data


@pytest.mark.parametrize("criterion", ["wilks", "mahalanobis", "rao", "min_f", "residual"])
@pytest.mark.parametrize("direction", ["both", "forward", "backward"])
def test_every_step_equals_a_brute_force_search(criterion, direction):
    data = with_a_proxy()
    steps = formda.stepwise(
        "group ~ .", data, criterion=criterion, direction=direction, f_enter=2.2, f_remove=2
    ).steps
    expected = brute_force(data, criterion, direction, 2.2, 2)
    assert list(zip(steps["action"], steps["term"], strict=True)) == [step[:2] for step in expected]
    assert_allclose(
        steps["wilks_lambda" if criterion == "wilks" else criterion], [step[2] for step in expected]
    )


def test_the_brute_force_data_has_a_removal():
    assert (
        "remove"
        in formda.stepwise("group ~ .", with_a_proxy(), f_enter=2.2, f_remove=2)
        .steps["action"]
        .tolist()
    )


def test_a_factor_enters_whole_and_blocks_are_tested():
    import statsmodels.formula.api as smf

    data = reference_data("clinic").dropna().rename(columns={"outcome": "group"})
    fit = formda.stepwise("group ~ .", data, keep=[["marker", "smoker"], ["ward"]])
    assert fit.selected[:3] == ["marker", "smoker", "ward"]
    assert {"ward[T.b]", "ward[T.c]", "ward[T.d]"} <= set(fit.predictors)
    blocks = fit.block_tests()
    assert blocks.loc[2, "wilks_lambda"] == pytest.approx(refit(data, fit.selected[:3])["wilks"])
    # With two groups, the partial F is that of a regression on the indicator.
    data["y"] = data["group"].eq("well").astype(float)
    small, large = (smf.ols(f"y ~ marker + smoker{more}", data).fit() for more in ("", " + ward"))
    assert_allclose(
        blocks.loc[2, ["F", "pvalue", "df1"]].astype(float), large.compare_f_test(small)
    )
    assert fit.candidates(3).loc["ward", "F"] == pytest.approx(blocks.loc[2, "F"])
    assert fit.candidates(2).loc["ward", "F"] == pytest.approx(blocks.loc[2, "F"])


def test_results_are_those_of_the_selected_terms(tumours):
    fit = formda.stepwise("diagnosis ~ .", tumours)
    plain = formda.discriminant("diagnosis ~ " + " + ".join(fit.predictors), tumours)
    assert_allclose(fit.params, plain.params)
    assert_allclose(fit.loo(reselect=False).proba, plain.loo().proba, atol=1e-10)
    assert fit.predict(tumours[fit.selected]).equals(plain.predict())
    frequency = fit.selection_frequency(repeats=1)
    assert frequency[fit.selected[0]] == 1
    assert frequency.min() < 0.5
    assert fit.summary()["Hit rate against chance"].columns.tolist() == [
        "Original",
        "Terms fixed",
        "10-fold",
    ]


def test_collinear_candidates_are_skipped(iris):
    fit = formda.stepwise(
        "species ~ .",
        iris.assign(both=iris["petal_length"] + iris["petal_width"]),
        f_enter=0,
        f_remove=0,
    )
    assert len(fit.selected) == 4
    assert fit.candidates().query("not selected")["tolerance"].item() < 1e-9


def test_no_entry_pushes_a_member_under_the_tolerance(tumours):
    fit = formda.stepwise("diagnosis ~ .", tumours, tolerance=0.2, f_enter=0, f_remove=0)
    assert 0.2 <= (1 / np.diag(np.linalg.inv(fit.pooled_corr))).min() < 0.5


def test_more_candidates_than_rows_stop_before_rank_is_lost():
    fit = formda.stepwise("group ~ .", simulate(16, 60, 2), f_enter=0, f_remove=0)
    assert 5 < len(fit.selected) <= 14
    assert np.linalg.matrix_rank(fit.pooled_corr) == len(fit.selected)
    assert "Steps" in fit.summary()


def test_when_nothing_qualifies_it_shows_the_best_candidate(iris):
    with pytest.warns(formda.FormdaWarning, match="best candidate is 'petal_length'"):
        fit = formda.stepwise("species ~ .", iris, f_enter=5000)
    assert fit.selected == []
    assert fit.steps.empty
    assert fit.casewise()["predicted"].eq("setosa").all()
    assert_allclose(fit.predict_proba(), 1 / 3)
    assert "No term qualifies" in fit.summary(full=True).as_text()
    assert "no predictor" in fit.describe()


@pytest.mark.parametrize(
    "options",
    [
        {"f_enter": 2},
        {"p_enter": 0.1, "p_remove": 0.05},
        {"p_enter": 0.05, "f_enter": 5},
        {"keep": ["petal"]},
        {"criterion": "aic"},
    ],
    ids=str,
)
def test_contradictory_limits_are_refused(iris, options):
    with pytest.raises(formda.FormdaError):
        formda.stepwise("species ~ .", iris, **options)


@pytest.mark.parametrize("direction", ["both", "forward", "backward"])
def test_an_interaction_is_never_in_without_its_margins(direction, rng):
    data = pd.DataFrame(rng.normal(3, 1, (200, 3)), columns=[*"abc"])
    data["g"] = data["a"] * data["b"] + rng.normal(size=200) > 9
    fit = formda.stepwise("g ~ a * b * c", data, direction=direction)
    for step in range(len(fit.steps) + 1):
        inside = [set(term.split(":")) for term in fit.candidates(step).query("selected").index]
        assert all(term - {name} in [*inside, set()] for term in inside for name in term)
    assert {"a", "b"} <= set(fit.selected)
    assert formda.stepwise("g ~ a:b + c", data, direction=direction).selected[0] == "a:b"
