import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn import metrics

import formda
from formda.model import unsupervised
from formda.numerics.copula import unclustered
from formda.numerics.valleys import valley_pvalue
from tests.support import simulate

FLOWERS = "~ . - species"


@pytest.fixture(params=["kmeans", "kmedoids", "hierarchical"])
def clusterer(request):
    return getattr(formda, request.param)


def standardized(data):
    x = data.select_dtypes("number")
    return (x - x.mean()) / x.std()


def test_the_groups_do_not_shape_the_clusters(clusterer, iris, rng):
    shuffled = iris.assign(species=rng.permutation(iris["species"].to_numpy()))
    blind = clusterer(FLOWERS, iris, k=3).labels
    assert clusterer("species ~ .", iris).labels.equals(blind)
    assert clusterer("species ~ .", shuffled).labels.equals(blind)


def test_clusters_are_numbered_by_size_whatever_the_seed(clusterer, iris):
    first, second = (clusterer(FLOWERS, iris, k=3, seed=seed) for seed in (1, 2))
    assert first.labels.equals(second.labels)
    assert first.sizes.is_monotonic_decreasing


@pytest.mark.parametrize(
    "convert",
    [lambda x: x + 1e9, lambda x: x * [1e-8, 1e8, 1], lambda x: x.astype("float32")],
    ids=["offset", "scales", "float32"],
)
def test_units_do_not_matter(clusterer, convert):
    data = simulate(90, 3, 3, effect=2).drop(columns="group")
    fit, converted = clusterer("~ .", data, k=3), clusterer("~ .", convert(data), k=3)
    assert converted.labels.equals(fit.labels)
    assert converted.assign(convert(data)).equals(fit.assign(data))
    assert_allclose(converted.silhouette, fit.silhouette, atol=1e-5)


def test_the_choice_of_k_agrees_with_scikit_learn(clusterer, iris):
    fit, z = clusterer(FLOWERS, iris, k=range(1, 5)), standardized(iris)
    assert fit.k == fit.selection["silhouette"].idxmax() == 2
    assert_allclose(fit.selection.loc[1], [149 * 4, np.nan, np.nan])
    for k in (2, 3, 4):
        labels = clusterer(FLOWERS, iris, k=k).labels
        within = ((z - z.groupby(labels).transform("mean")) ** 2).sum(axis=None)
        scores = metrics.silhouette_score(z, labels), metrics.calinski_harabasz_score(z, labels)
        assert_allclose(fit.selection.loc[k], [within, *scores])


def test_profile_and_typical_cases(homes):
    fit = formda.hierarchical("~ price + lot + group", homes, k=3)
    wide = pd.concat([homes[["price", "lot"]], pd.get_dummies(homes["group"])], axis=1)
    assert_allclose(fit.profile, wide.groupby(fit.labels).mean())
    fit = formda.kmeans("~ price + lot", homes, k=2)
    for cluster, z in standardized(homes[["price", "lot"]]).groupby(fit.labels):
        assert fit.typical[cluster] == z.index[cdist(z, z).sum(axis=1).argsort()[:3]].tolist()


def test_posteriors_are_smoothed_shares(clusterer, homes):
    fit = clusterer("group ~ .", homes, k=4)
    table = pd.crosstab(fit.labels, homes["group"])
    smoothed = pd.crosstab(fit.assign(homes), homes["group"]) + homes["group"].value_counts(
        normalize=True
    )
    shares = smoothed.div(smoothed.sum(axis=1), axis=0)
    assert_allclose(fit.crosstab, table)
    assert_allclose(fit.adjusted_rand, metrics.adjusted_rand_score(fit.labels, homes["group"]))
    assert_allclose(fit.predict_proba(homes), shares.loc[fit.assign(homes)])


@pytest.mark.parametrize("name", ["kmeans", "kmedoids"])
def test_weights_equal_repeated_rows(name, rng):
    data, w = simulate(50, 2, 3, effect=2), rng.integers(1, 4, 50)
    weighted = formda.fit(name, "group ~ .", data, weights=w)
    repeated = formda.fit(name, "group ~ .", data.loc[data.index.repeat(w)])
    for member in ("sizes", "selection", "profile", "crosstab"):
        assert_allclose(getattr(weighted, member), getattr(repeated, member))
    assert_allclose(weighted.silhouette.repeat(w), repeated.silhouette)
    assert_allclose(weighted.predict_proba(data), repeated.predict_proba(data))


def test_one_row_out_per_row_in(clusterer, penguins):
    fit = clusterer("~ bill_length_mm + sex", penguins, k=2)
    incomplete = penguins[["bill_length_mm", "sex"]].isna().any(axis=1)
    assert fit.assign().isna().equals(incomplete)
    assert fit.predict(penguins).isna().equals(incomplete)
    assert fit.assign().dropna().tolist() == fit.labels.tolist()
    assert fit.assign(penguins[:0]).empty


def test_a_row_without_a_group_is_still_assigned(clusterer, iris):
    fit = clusterer("species ~ .", iris.assign(species=iris["species"].mask(iris.index == 0)))
    assert 0 not in fit.labels.index
    assert fit.assign()[0] == fit.labels[1]


def test_k_is_at_most_the_distinct_rows(clusterer):
    data = {"x": [1, 1, 2, 2, 5, 5, 5]}
    assert clusterer("~ x", data, k=3).labels.tolist() == [2, 2, 3, 3, 1, 1, 1]
    assert clusterer("~ x", data).k == 2
    with pytest.raises(formda.FormdaError, match="only 3 distinct rows"):
        clusterer("~ x", data, k=4)


@pytest.mark.parametrize("k", [0, 2.5, "3", True, [], [2, None]])
def test_bad_k(iris, k):
    with pytest.raises(formda.FormdaError, match=r"\bk\b"):
        formda.kmeans(FLOWERS, iris, k=k)


def test_many_cases_are_judged_by_a_sample(monkeypatch):
    data = simulate(600, 2, 3, effect=5)
    exact = formda.hierarchical("~ x0 + x1", data, k=range(2, 5))
    for module in (unsupervised.__name__, "formda.results.clustering"):
        monkeypatch.setattr(f"{module}.MAX_SILHOUETTES", 300)
    fit = formda.hierarchical("~ x0 + x1", data, k=range(2, 5))
    assert len(fit.silhouette) == 300
    assert_allclose(fit.selection, exact.selection, rtol=0.2)
    assert fit.summary().as_text().count("seeded sample of 300") == 2


@pytest.mark.parametrize(
    ("data", "k"),
    [({"x": [0, 1]}, 1), ({"x": [0, 1, 3]}, 3), ({"x": [*"aabbc"], "y": [*"uvuvu"]}, 2)],
    ids=["one cluster", "one case each", "factors alone"],
)
def test_degenerate_fits_report_and_draw(clusterer, data, k):
    fit = clusterer("~ .", data, k=k)
    assert fit.summary()["Clusters"].loc["All", "Cases"] == len(data["x"])
    for kind in fit.plot_kinds:
        if (kind, k) != ("silhouette", 1):
            assert fit.plot(kind).axes


def test_the_elbow_of_one_k_shows_its_neighbours(iris):
    fit = formda.kmeans(FLOWERS, iris, k=3, n_init=5)
    ks, within = fit.plot("elbow").axes[0].lines[0].get_data()
    assert ks.tolist() == list(range(1, 11))
    assert_allclose(within[2], fit.inertia)


def test_medoids_are_ringed_in_the_users_units(homes):
    gappy = homes.assign(lot=homes["lot"].mask(homes.index < 5))
    fit = formda.kmedoids("~ price + lot", gappy, k=3)
    assert_allclose(fit.plot().axes[0].collections[-1].get_offsets(), fit.medoids)


def test_the_profile_of_many_clusters_is_a_grid(iris):
    fit = formda.hierarchical(FLOWERS, iris, k=8)
    (grid,) = fit.plot("profile").axes[0].images
    assert_allclose(grid.get_array().T, standardized(iris).groupby(fit.labels).mean())


def test_a_given_matrix_has_no_profile():
    fit = formda.kmedoids(dissimilarities=formda.datasets.load("cities"), k=2)
    assert "profile" not in fit.plot_kinds
    with pytest.raises(formda.FormdaError, match="only dissimilarities"):
        _ = fit.profile


@pytest.mark.parametrize("linkage", ["ward", "complete", "median"])
def test_the_summary_shows_the_placing_that_classifies(iris, linkage):
    fit = formda.hierarchical("species ~ .", iris, linkage=linkage)
    table = fit.summary()["Clusters by group"]
    assert_allclose(table["As clustered"], fit.crosstab)
    assert_allclose(table["As classified"].max(axis=1).sum() / 150, fit.assess().accuracy)
    assert (fit.predict(iris).groupby(fit.assign(iris)).nunique() == 1).all()


def test_euclidean_sums_of_squares_are_never_from_a_sample(monkeypatch):
    monkeypatch.setattr(unsupervised, "MAX_SILHOUETTES", 50)
    data = simulate(600, 2, 3, effect=5).drop(columns="group")
    data.loc[:2, "x0"] = 500
    selection = formda.kmeans("~ .", data, k=[2, 3], n_init=5).selection
    for k, row in selection.iterrows():
        fit = formda.kmeans("~ .", data, k=k, n_init=5)
        index = metrics.calinski_harabasz_score(standardized(data), fit.labels)
        assert_allclose(row[["within_ss", "calinski_harabasz"]], [fit.inertia, index])


@pytest.mark.parametrize("name", ["kmeans", "hierarchical"])
def test_a_cluster_of_one_cannot_go_without_data(name):
    data = {"x": [0, 1, 2, 10, 11, 99]}
    with pytest.raises(formda.FormdaError, match="cluster 3 would give it away"):
        formda.fit(name, "~ x", data, k=3).without_data()
    assert formda.fit(name, "~ x", data, k=1).without_data().without_data().k == 1


def test_one_cloud_is_one_cluster_unless_k_is_given(clusterer, rng):
    data = pd.DataFrame(rng.lognormal(size=(80, 2)), columns=["a", "b"])
    fit, forced = clusterer("~ .", data), clusterer("~ .", data, k=range(2, 11))
    assert fit.k == clusterer("~ .", data, k=range(1, 4)).k == 1
    assert set(fit.labels) == set(fit.assign(data)) == {1}
    assert fit.selection.equals(forced.selection)
    assert f"give k; k={forced.k} has the best" in " ".join(fit.summary().as_text().split())
    assert "mere parts of one cloud" in " ".join(forced.summary().as_text().split())


def test_a_coin_flip_is_one_cluster(rng):
    assert formda.hierarchical("~ x", {"x": rng.random(50) < 0.5}).k == 1


def test_iris_has_clusters(clusterer, iris):
    fit = clusterer(FLOWERS, iris, k=2)
    test = fit.structure_test()
    assert_allclose(test["silhouette"], metrics.silhouette_score(standardized(iris), fit.labels))
    assert (test["cases"], test["pvalue"]) == (150, 1 / 25)
    assert fit.structure_test(49)["pvalue"] == 1 / 50


def test_the_test_of_structure_ignores_units_and_groups(iris):
    plain = formda.hierarchical(FLOWERS, iris, k=3).structure_test()
    other = iris.assign(petal_width=1e6 + 25.4 * iris["petal_width"])
    assert_allclose(formda.hierarchical("species ~ .", other).structure_test(), plain, rtol=1e-6)


def test_the_cases_that_are_tested(rng):
    def cases(data, **options):
        return formda.kmedoids("~ x", data, k=2, **options).structure_test()["cases"]

    data, w = {"x": rng.normal(size=600)}, np.r_[np.full(60, 9.5), np.full(540, 0.5)]
    assert (cases(data), cases(data, sample_size=50)) == (400, 50)
    assert cases(data, subject=np.arange(600) % 30) == 30
    assert cases(data, weights=w) == round(w.sum() ** 2 / (w @ w))
    assert cases({"x": [1, 2, 3]}, weights=[20, 30, 40]) == 90


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"dissimilarities": formda.datasets.load("cities")}, "only dissimilarities"),
        ({"formula": "~ x", "data": {"x": [0, 1, 2, 8, 9]}}, "at least 10 independent"),
    ],
)
def test_a_withheld_test_has_its_reason(given, reason):
    fit = formda.hierarchical(**given)
    assert reason in " ".join(fit.summary().as_text().split())
    with pytest.raises(formda.FormdaError, match=reason):
        fit.structure_test()


def test_validation_does_not_test_the_structure(monkeypatch, iris):
    monkeypatch.setattr("formda.results.clusters.structure_test", pytest.fail)
    formda.hierarchical("species ~ .", iris, k=range(1, 4)).cross_validate()
    formda.compare("species ~ .", iris, ["lda", "hierarchical"]).summary()


def test_reference_samples_keep_margins_and_correlations(rng):
    x = np.digitize(rng.normal(size=(300, 4)) + 2 * rng.normal(size=(300, 1)), [-1, 2]) * 1.0
    x[:, 3] = np.array([2, 0, 1])[x[:, 3].astype(int)]  # a factor whose codes are out of order
    drawn = next(unclustered(x, np.arange(4) == 3, rng))
    assert_allclose(np.sort(drawn, axis=0), np.sort(x, axis=0))
    assert_allclose(np.corrcoef(drawn.T)[:3, :3], np.corrcoef(x.T)[:3, :3], atol=0.03)
    means = [pd.Series(each[:, 0]).groupby(each[:, 3]).mean() for each in (x, drawn)]
    assert_allclose(*means, atol=0.15)


def test_a_valley_is_a_binomial_test():
    x = np.r_[np.zeros(9), -4, 4, 6, np.full(6, 10), 14]  # centres 0 and 10, and two cases between
    binomial = stats.binom(2 + 6, 0.6)
    found = valley_pvalue(abs(x - x[:, None]), (x > 5).astype(int))
    assert_allclose(found, 2 * (binomial.cdf(1) + binomial.pmf(2) / 2))


def test_sampling_weights_count_rows_and_weigh_shares(iris, rng):
    w = rng.uniform(500, 5000, 150)
    fit = formda.kmeans("species ~ .", iris, weights=w)
    assert fit.sizes.tolist() == np.bincount(fit.labels)[1:].tolist()
    assert_allclose(fit.crosstab, pd.crosstab(fit.labels, iris["species"]))
    assert_allclose(fit.shares, np.bincount(fit.labels, w)[1:] / w.sum())
    assert_allclose(fit.profile, fit.centers)


def test_a_default_k_that_is_too_large_is_explained(clusterer, iris):
    with pytest.raises(formda.FormdaError, match="default k is the number of groups, 3"):
        clusterer("species ~ wide", iris.assign(wide=iris["sepal_width"] > 3))
