import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import formda
from formda.testing import check_method
from formda_knn import tuning
from formda_knn.search import smallest
from tests.support import frozen, reference_data, simulate


def split(data):
    return data.drop(columns="group").to_numpy(float), pd.factorize(data["group"], sort=True)[0]


def brute_votes(distances, y, k, weights=None):
    """One query at a time, by the definition. An infinite distance does not vote."""
    weights = np.ones(len(y)) if weights is None else weights
    votes = []
    for row in distances:
        order = np.argsort(row)[: np.isfinite(row).sum()]
        last = order[min(np.searchsorted(weights[order].cumsum(), k - 1e-9), len(order) - 1)]
        votes.append(np.bincount(y, weights * (row <= row[last] * (1 + 5e-5))))
    return np.array(votes)


def shares(votes):
    return votes / votes.sum(axis=1, keepdims=True)


def coarse(n, p, seed):
    """Whole numbers, so that distances and votes often tie."""
    return simulate(n, p, 3, seed).round()


@pytest.mark.parametrize("options", [{"k": 4}, {"metric": "mahalanobis"}])
def test_contract(options):
    check_method("knn", **options)


@pytest.mark.parametrize("case", frozen("knn"), ids=lambda case: f"{case['data']}-{case['k']}")
def test_vote_shares_match_class_knn(case):
    label, *names = case["formula"].replace("~", "+").replace(" ", "").split("+")
    data = reference_data(case["data"])[[label, *names]].dropna()
    new = np.arange(1, len(data) + 1) % 4 == 0
    fit = formda.knn(case["formula"], data[~new], k=case["k"], standardize=case["standardize"])
    proba = fit.predict_proba(data[new]).to_numpy()
    compared = np.ones(len(proba), dtype=bool)
    if case["k"] == 1:
        # At k = 1, R counts only some of the rows that tie for nearest.
        x = data[names] / data.loc[~new, names].std()
        first, second = np.sort(cdist(x[new], x[~new]))[:, :2].T
        compared = second > first * 1.0001
    assert compared.mean() > 0.75
    for ours in (proba.max(axis=1), proba[np.arange(len(proba)), case["winner"]]):
        assert ours[compared] == pytest.approx(np.array(case["share"])[compared], abs=1e-10)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "canberra"])
@pytest.mark.parametrize(
    ("n", "p", "digits"), [(60, 3, 0), (3000, 2, 1), (3000, 9, 0), (900, 20, 9)]
)
def test_every_search_equals_brute_force(metric, n, p, digits):
    data = simulate(n + 40, p, 3).round(digits)
    x, y = split(data)
    fit = formda.knn("group ~ .", data[:n], k=6, metric=metric, standardize=False)
    expected = shares(brute_votes(cdist(x[n:], x[:n], metric), y[:n], 6))
    assert fit.predict_proba(data[n:]).to_numpy() == pytest.approx(expected)


def test_single_precision_never_decides(rng):
    data = simulate(700, 8, 3)
    data["x0"] += 1e7 * rng.integers(0, 3, 700)
    x, y = split(data)
    fit = formda.knn("group ~ .", data[:600], k=3, standardize=False)
    expected = shares(brute_votes(cdist(x[600:], x[:600]), y[:600], 3))
    assert fit.predict_proba(data[600:]).to_numpy() == pytest.approx(expected)
    assert fit.predict_proba(data[:1].assign(x1=1e60)).iloc[0].tolist() == pytest.approx(
        fit.priors.tolist()
    )


@given(st.integers(1, 400), st.integers(1, 30), st.sampled_from([np.float32, np.float64]))
def test_smallest_equals_a_sort(n, m, dtype):
    values, m = np.random.default_rng(n).integers(-50, 50, (5, n)).astype(dtype), min(m, n)
    columns, found = smallest(values, m)
    assert (np.sort(found) == np.sort(values)[:, :m]).all()
    assert all(len(set(row)) == m for row in columns)


@given(st.integers(0, 999), st.sampled_from(["cv", 1, 2, 4]))
def test_neither_row_order_nor_group_names_matter(seed, k):
    data, new = coarse(50, 2, seed), coarse(60, 2, seed + 1)
    names = {"g0": "z", "g1": "a", "g2": "m"}
    other = data.sample(frac=1, random_state=seed).replace({"group": names})
    a, b = formda.knn("group ~ .", data, k=k), formda.knn("group ~ .", other, k=k)
    assert a.k == b.k
    assert a.k_table.to_numpy() == pytest.approx(b.k_table.to_numpy())
    assert a.predict(new).map(names).tolist() == b.predict(new).tolist()


@pytest.mark.parametrize("digits", [1, 9])
def test_tuning_on_some_rows_ignores_order_and_names_too(monkeypatch, digits):
    monkeypatch.setattr(tuning, "MAX_QUERIES", 90)
    data = simulate(600, 2, 3).round(digits)
    other = data[::-1].replace({"group": {"g0": "z"}})
    a, b = formda.knn("group ~ .", data), formda.knn("group ~ .", other)
    assert a.k_table.to_numpy() == pytest.approx(b.k_table.to_numpy())
    assert "of the 600 rows" in a.summary().as_text()


def test_a_tied_vote_goes_to_the_nearer_group():
    data = pd.DataFrame({"x": [0, 1, 10, 11.0], "group": [*"abab"]})
    fit, new = formda.knn("group ~ x", data, k=2), {"x": [0.2, 0.8]}
    assert (fit.predict_proba(new) == 0.5).all(axis=None)
    assert fit.predict(new).tolist() == ["a", "b"]


@given(st.integers(0, 999), st.integers(1, 25))
def test_weights_equal_repeated_rows(seed, k):
    data, new = coarse(40, 3, seed), coarse(30, 3, seed + 1)
    weights = np.random.default_rng(seed).integers(1, 5, 40)
    a = formda.knn("group ~ .", data, k=k, weights=weights)
    b = formda.knn("group ~ .", data.loc[data.index.repeat(weights)], k=k)
    assert a.predict_proba(new).to_numpy() == pytest.approx(b.predict_proba(new).to_numpy())
    assert a.predict(new).equals(b.predict(new))


@pytest.mark.parametrize("digits", [0, 9])
@pytest.mark.parametrize("kind", ["rows", "weights", "fractions", "subjects"])
def test_the_table_is_leave_one_out_of_cases_or_subjects(rng, kind, digits):
    data = simulate(90, 2, 3).round(digits)
    x, y = split(data)
    weights = {"weights": rng.integers(1, 6, 90), "fractions": rng.random(90)}.get(kind)
    units = np.minimum(np.arange(90) // 4, 15) if kind == "subjects" else np.arange(90)
    options = {"subject": "id"} if kind == "subjects" else {"weights": weights}
    fit = formda.knn("group ~ x0 + x1", data.assign(id=units), standardize=False, **options)
    if kind == "weights":  # each copy is a case, and the others vote on it
        x, y, weights = x.repeat(weights, axis=0), y.repeat(weights), None
        units = np.arange(len(y))
    elif kind == "fractions":
        weights = fit.sample.weights
    distances = np.where(units[:, None] == units, np.inf, cdist(x, x))
    for k, row in fit.k_table.iterrows():
        votes = brute_votes(distances, y, k, weights)
        proba = shares(votes + row["smoothing"] * fit.priors.to_numpy())
        brier = np.average(((proba - np.eye(3)[y]) ** 2).sum(axis=1), weights=weights)
        log_loss = -np.average(np.log(proba[np.arange(len(y)), y]), weights=weights)
        assert [row["brier"], row["log_loss"]] == pytest.approx([brier, log_loss])
    assert fit.k == fit.k_table["brier"].idxmin()


def test_the_chosen_rule_can_be_given(homes):
    chosen = formda.knn("group ~ .", homes)
    given = formda.knn("group ~ .", homes, k=chosen.k, smoothing=chosen.smoothing)
    assert given.predict_proba().equals(chosen.predict_proba())


def test_the_default_has_a_log_loss_near_that_of_lda(tumours):
    knn, lda = (formda.fit(m, "diagnosis ~ .", tumours).cross_validate() for m in ("knn", "lda"))
    assert knn.proba.min(axis=None) > 0
    assert knn.metrics["log_loss"] < 1.3 * lda.metrics["log_loss"]


def test_noise_in_repeated_measures_is_at_chance(rng):
    x = np.repeat(rng.standard_normal((80, 4)), 5, axis=0) + 0.1 * rng.standard_normal((400, 4))
    data = pd.DataFrame(x, columns=[*"abcd"]).assign(id=np.arange(400) // 5)
    data["group"] = data["id"] % 2
    fit = formda.knn("group ~ .", data, subject="id")
    assert fit.k > 10
    assert abs(fit.cross_validate().accuracy - 0.5) < 0.13


def test_priors_reweight_the_votes_and_costs_decide(homes):
    plain = formda.knn("group ~ .", homes, k=9)
    fit = formda.knn(
        "group ~ .", homes, k=9, priors="equal", costs={("Stone Brook", "Brookside"): 7}
    )
    expected = shares((plain.predict_proba() / plain.priors).to_numpy())
    assert fit.predict_proba().to_numpy() == pytest.approx(expected)
    risks = expected @ fit.costs.to_numpy()
    taken = risks[np.arange(len(homes)), fit.groups.get_indexer(fit.predict())]
    assert taken == pytest.approx(risks.min(axis=1))


def test_a_prior_of_zero_leaves_finite_posteriors(iris):
    proba = formda.knn("species ~ .", iris, k=3, priors=[0, 0.5, 0.5]).predict_proba()
    assert proba.iloc[0].tolist() == [0, 0.5, 0.5]


@pytest.mark.parametrize("k", ["cv", 1, 4])
@pytest.mark.parametrize(
    "convert",
    [lambda x: x + 1e9, lambda x: x * [1e-8, 1e8, 2.54, 1], lambda x: x.astype("float32")],
    ids=["offset", "scales", "float32"],
)
def test_ties_survive_a_change_of_units(iris, k, convert):
    other = convert(iris.drop(columns="species")).assign(species=iris["species"])
    a, b = (formda.knn("species ~ .", data[::2], k=k) for data in (iris, other))
    assert b.predict_proba(other).to_numpy() == pytest.approx(a.predict_proba(iris).to_numpy())
    assert b.predict(other).equals(a.predict(iris))


def test_factors_alone_give_the_shares_of_each_cell(rng):
    data = pd.DataFrame({name: rng.choice([*"uvw"], 30_000) for name in ("a", "b", "group")})
    fit = formda.knn("group ~ a + b", data, smoothing=0)
    cells = pd.crosstab([data["a"], data["b"]], data["group"], normalize="index")
    assert fit.metric == "gower"
    assert fit.predict_proba(cells.index.to_frame()).to_numpy() == pytest.approx(cells.to_numpy())


def test_tiny_data_and_a_group_of_one():
    data = pd.DataFrame({"x": [0, 1, 5, 6, 20.0], "group": [*"aabbc"]})
    assert formda.knn("group ~ x", data).loo().predicted.tolist() == [*"aabbb"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "whole number"),
        ({"k": "auto"}, "unless 'cv'"),
        ({"k": np.array([1, 3])}, "whole number"),
        ({"k": 151}, "only 150 cases"),
        ({"metric": "taxi"}, "metric must be"),
        ({"smoothing": -1}, "smoothing"),
        ({"subject": "id"}, "two subjects"),
    ],
)
def test_refusals(iris, options, message):
    with pytest.raises(formda.FormdaError, match=message):
        formda.knn("species ~ . - id", iris.assign(id=1), **options)


def test_the_rows_cannot_be_dropped(iris):
    with pytest.raises(formda.FormdaError, match="training rows"):
        formda.knn("species ~ .", iris).without_data()


def test_summary_and_plot_show_the_choice(iris):
    fit = formda.knn("species ~ .", iris)
    assert fit.summary()["Choice of k"]["chosen"][fit.k] == "*"
    assert fit.plot().axes[0].lines[1].get_ydata().tolist() == fit.k_table["brier"].tolist()
