"""k-means from Ward's centres, cuts at a height, and similarities."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform

import formda
from formda import FormdaError, FormdaWarning
from formda.cli import main
from tests.support import frozen, reference_data, simulate, with_gaps

R = frozen("segments")
CITIES = formda.datasets.load("cities")
CORRELATIONS = simulate(40, 6, 3).drop(columns="group").corr()


@pytest.mark.parametrize("name", R["from_ward"])
def test_kmeans_from_wards_centres_matches_r(name):
    for run in R["from_ward"][name]:
        fit = formda.kmeans("~ .", reference_data(name)[run["columns"]], k=run["k"], init="ward")
        if (name, run["k"]) == ("tumours", 5):  # R moves one case at a time, to a nearby optimum
            assert fit.inertia == pytest.approx(run["inertia"], rel=0.002)
            continue
        assert sorted(fit.sizes) == run["sizes"]
        assert fit.inertia == pytest.approx(run["inertia"])


@pytest.mark.parametrize("standardize", [True, False])
def test_wards_start_needs_no_seed_and_improves_on_the_tree(standardize):
    data = with_gaps(simulate(80, 4, 3), 0.1).assign(x0=lambda d: 50 * d.x0)
    options = {"k": 4, "missing": "keep", "standardize": standardize}
    a, b = (formda.kmeans("~ .", data, init="ward", seed=seed, **options) for seed in (0, 1))
    assert a.labels.equals(b.labels)
    assert a.inertia <= formda.hierarchical("~ .", data, **options).selection["within_ss"][4] + 1e-6
    assert "Ward's" in a.summary().as_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n_init": 5}, "single start"), ({"weights": np.arange(1, 31)}, "cannot use weights")],
)
def test_what_cannot_go_with_wards_start(options, message):
    with pytest.raises(FormdaError, match=message):
        formda.kmeans("~ x0 + x1", simulate(30, 2, 2), k=2, init="ward", **options)


@pytest.mark.parametrize("run", R["cuts"], ids=lambda run: run["linkage"])
def test_a_cut_at_a_height_matches_cutree(run):
    fit = formda.hierarchical(dissimilarities=CITIES, linkage=run["linkage"], k=2)
    for height, labels in zip(run["heights"], run["labels"], strict=True):
        assert (pd.factorize(fit.cut(height=height))[0] + 1).tolist() == labels


@pytest.mark.parametrize("given", [{}, {"k": 2, "height": 1}, {"height": -1}, {"height": np.nan}])
def test_a_cut_needs_k_or_a_height(given):
    with pytest.raises(FormdaError, match="height"):
        formda.hierarchical(dissimilarities=CITIES, linkage="average", k=2).cut(**given)


@pytest.mark.parametrize(
    "form",
    [
        lambda r: r,
        np.tril,
        lambda r: r.where(np.tri(6, dtype=bool)),
        lambda r: [row[: i + 1] for i, row in enumerate(r.to_numpy().tolist())],
        lambda r: {"a": r, "b": r.iloc[::-1, ::-1]},
    ],
)
def test_correlations_are_taken_from_one(form):
    expected = formda.mds(dissimilarities=1 - CORRELATIONS).points.to_numpy()
    assert formda.mds(similarities=form(CORRELATIONS)).points.to_numpy() == pytest.approx(expected)


def test_without_a_diagonal_the_ceiling_is_the_largest_pair():
    pairs = np.array([7.0, 2, -3, 4, 1, 5])
    for given in (pairs, squareform(pairs) + np.diag([9, 20, 30, 40])):
        fit = formda.mds(similarities=given, scaling="ratio")
        assert fit.shepard()["dissimilarity"].tolist() == (7 - pairs).tolist()


def test_new_objects_come_as_similarities_too():
    fit = formda.mds(similarities=CORRELATIONS)
    assert fit.transform(CORRELATIONS).to_numpy() == pytest.approx(fit.points.to_numpy())
    fit = formda.kmedoids(similarities=CORRELATIONS, k=2)
    assert fit.assign(CORRELATIONS).tolist() == fit.labels.tolist()


def test_doubtful_similarities():
    with pytest.warns(FormdaWarning, match="0 on their diagonal"):
        formda.mds(similarities=CITIES)
    with pytest.raises(FormdaError, match="Similarities must be symmetric"):
        formda.mds(similarities=CORRELATIONS + np.tri(6, k=-1))
    with pytest.raises(FormdaError, match="cannot go with 'similarities'"):
        formda.mds(similarities=CORRELATIONS, dissimilarities=CITIES)


def test_similarities_and_init_on_the_command_line(tmp_path, capsys):
    CORRELATIONS.rename_axis("item").to_csv(path := tmp_path / "r.csv")
    assert main(["mds", "--similarities", str(path)]) == 0
    assert "1 − similarity" in capsys.readouterr().out
    assert main(["kmeans", "~ price + lot", "homes", "--k", "3", "--init", "ward"]) == 0
    assert "Ward's" in capsys.readouterr().out
