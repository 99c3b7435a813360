import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import formda
from formda.api import fit_method
from formda_kmedoids import METHOD, shortlists
from formda_kmedoids.fasterpam import faster_pam
from tests.support import frozen, reference_data, simulate

R = frozen("clustering")


@pytest.mark.parametrize(
    ("metric", "name"), [(metric, name) for metric in R["totals"] for name in R["totals"][metric]]
)
def test_matches_or_betters_pam(metric, name):
    data = reference_data(name).drop(columns=["party", "year"], errors="ignore")
    data = data if metric == "gower" else data.select_dtypes("number")
    fits = [formda.kmedoids("~ .", data, k=k, metric=metric) for k in range(2, 7)]
    ratios = np.array([fit.total_dissimilarity for fit in fits]) / R["totals"][metric][name]
    assert 0.95 < ratios.min() <= ratios.max() < 1 + 1e-9


def test_mixed_data_matches_pam_on_daisy():
    survey, r = reference_data("survey"), R["people"]
    fit = formda.kmedoids("~ . - party", survey, k=4)
    assert sorted(fit.medoids.index) == sorted(r["medoids"])
    assert adjusted_rand_score(fit.labels, r["labels"]) == 1
    assert_allclose(fit.silhouette, r["silhouette"], atol=1e-10)


def test_given_matrix_matches_pam():
    cities = formda.datasets.load("cities")
    fit = formda.kmedoids(dissimilarities=cities, k=3)
    assert fit.total_dissimilarity == cities[R["roads"]["medoids"]].min(axis=1).sum()
    assert fit.labels[fit.medoids.index].tolist() == fit.medoids["cluster"].tolist() == [1, 2, 3]
    assert fit.assign(cities.iloc[:, ::-1]).equals(fit.labels)


def test_medoids_are_the_users_own_rows(penguins):
    data = penguins.set_axis([f"bird {i}" for i in range(len(penguins))])
    fit = formda.kmedoids("~ log(body_mass_g) + sex + year", data, k=3)
    expected = data.loc[fit.medoids.index, ["body_mass_g", "sex", "year"]]
    pd.testing.assert_frame_equal(fit.medoids, expected)
    assert fit.labels[fit.medoids.index].tolist() == [1, 2, 3]
    repeated = formda.kmedoids(fit.formula, data.set_axis(["same"] * len(data)), k=3)
    assert repeated.medoids.to_numpy().tolist() == expected.to_numpy().tolist()


@given(st.integers(0, 1000), st.integers(1, 6), st.sampled_from([6, 12, 150]))
def test_no_single_swap_improves_one_start(seed, k, n):
    rng = np.random.default_rng(seed)
    x, w = rng.integers(0, 6, (n, 2)), rng.uniform(0.2, 3, n)  # ties and duplicates
    d = cdist(x, x, "cityblock")
    medoids, total = faster_pam(d, w, k, rng)
    assert len(set(medoids)) == k
    assert_allclose(total, d[medoids].min(axis=0) @ w)
    for m in range(k):
        others = d[np.delete(medoids, m)].min(axis=0, initial=np.inf)
        assert (np.minimum(d, others) @ w).min() >= total - 1e-9


def test_tiny_data_reaches_the_best_of_all_medoids(rng):
    x = rng.standard_normal((14, 3))
    d = cdist(x, x)
    least = min(d[list(m)].min(axis=0).sum() for m in itertools.combinations(range(14), 3))
    assert_allclose(formda.kmedoids(dissimilarities=d, k=3).total_dissimilarity, least)


def large_data(rng, shape, n=1500):
    x = rng.standard_normal((n, 6)) + 4 * rng.standard_normal((4, 6))[np.arange(n) % 4]
    if shape == "a few remote cases":
        x[:6] += 1000
    if shape == "gaps":
        x[rng.random(x.shape) < 0.1] = np.nan
    return pd.DataFrame(x[np.arange(n) % 12] if shape == "copies" else x, columns=[*"abcdef"])


@pytest.mark.parametrize(
    ("shape", "k", "options"),
    [
        ("plain", 1, {}),
        ("plain", 4, {"weights": np.arange(1, 1501) ** 2}),
        ("a few remote cases", 5, {}),
        ("copies", 4, {"metric": "manhattan"}),
        ("copies", 12, {}),
        ("gaps", 4, {"metric": "gower", "missing": "keep"}),
    ],
)
def test_a_shortlist_does_as_well_as_all_cases(rng, monkeypatch, shape, k, options):
    data = large_data(rng, shape)
    whole = formda.kmedoids("~ .", data, k=k, n_init=3, **options)
    monkeypatch.setattr(shortlists, "MAX_WHOLE", 0)
    monkeypatch.setattr(shortlists, "MAX_WHOLE_PER_MEDOID", 0)
    fit = formda.kmedoids("~ .", data, k=k, n_init=3, **options)
    assert fit.total_dissimilarity <= whole.total_dissimilarity * (1 + 1e-12)
    assert fit.labels.equals(whole.labels)


def test_a_shortlist_is_declared_and_its_total_is_exact(rng):
    data = large_data(rng, "plain", 3001)
    fit = formda.kmedoids("~ .", data, k=4, standardize=False)
    assert_allclose(fit.total_dissimilarity, cdist(data, fit.medoids).min(axis=1).sum())
    assert any("shortlist" in line for line in fit._conventions())


def test_a_sampled_fit_totals_all_cases(rng):
    data, w = simulate(400, 2, 3, effect=4).drop(columns="group"), rng.integers(1, 4, 400)
    fit = formda.kmedoids("~ .", data, k=3, sample_size=60, standardize=False, weights=w)
    d = cdist(data, fit.medoids)
    assert fit.medoids.index.isin(fit.fitted_index).all()
    assert fit.labels.tolist() == (d.argmin(axis=1) + 1).tolist()
    assert_allclose(fit.total_dissimilarity, d.min(axis=1) @ w)


def test_large_data_is_sampled_by_default():
    fit = fit_method(replace(METHOD, sample_size=50), "~ x0", simulate(300, 1, 2), {"k": 2})
    assert (len(fit.fitted_index), len(fit.labels)) == (50, 300)
    assert 8 * METHOD.sample_size**2 < 2**30


def test_tied_cases_are_assigned_as_in_the_fit(rng):
    data = pd.DataFrame(rng.choice([*"uvw"], (80, 4)), columns=[*"abcd"])
    fit = formda.kmedoids("~ .", data, k=5)
    assert fit.assign(data).equals(fit.labels)


def test_no_cluster_is_empty_when_distinct_rows_are_no_distance_apart():
    data = {"a": [1, 2, 4, 0, 0], "b": [1, 2, 4, 1, 2]}
    fit = formda.kmedoids("~ .", data, k=4, metric="cosine", standardize=False)
    assert fit.sizes.tolist() == [2, 1, 1, 1]


def test_the_medoids_are_data(iris):
    with pytest.raises(formda.FormdaError, match="medoids are cases"):
        formda.kmedoids("species ~ .", iris).without_data()
