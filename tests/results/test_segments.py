"""Clusters and maps on further columns, and the stability of clusters."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import formda
from formda import FormdaError
from formda.cli import main
from formda.model import splits
from formda.validation.stability import SHARE
from tests.support import frozen, simulate, with_gaps

R = frozen("segments")["outside"]
BILLS = "~ bill_length_mm + bill_depth_mm"
CLUSTERERS = ["kmeans", "kmedoids", "hierarchical"]


@pytest.fixture
def birds(penguins):
    return penguins.dropna()


@pytest.fixture
def tree(birds):
    return formda.hierarchical(BILLS, birds, k=3)


def test_a_profile_matches_r(tree, birds):
    found = tree.profile_on(birds, ["body_mass_g", "island"])
    mass = found.loc["body_mass_g"]
    assert sorted(mass.filter(like="mean")) == pytest.approx(R["means"])
    assert sorted(mass.filter(like="sd")) == pytest.approx(R["sds"])
    assert mass[["pvalue", "effect"]].tolist() == pytest.approx(
        [R["pvalue"], R["eta2"]], rel=1e-8, abs=0
    )
    assert found.loc["island", "chi2"] == pytest.approx(R["chi2"])
    counts = pd.crosstab(birds["island"], tree.labels).loc["Dream"]
    assert found.loc["island[Dream]"].filter(regex="^n_").tolist() == counts.tolist()
    assert found.loc["island[Dream]", "share_2"] == counts[2] / tree.sizes[2]


def test_rows_are_matched_by_their_index(tree, birds, penguins):
    expected = tree.profile_on(birds, ["body_mass_g", "sex"])
    assert tree.profile_on(penguins[::-1], ["body_mass_g", "sex"]).equals(expected)
    with pytest.raises(FormdaError, match="matched by their index"):
        tree.profile_on(birds.reset_index(), "sex")
    repeated = birds.set_axis([0] * len(birds))
    again = formda.hierarchical(BILLS, repeated, k=3)
    assert again.profile_on(repeated, ["body_mass_g", "sex"]).equals(expected)


def test_what_made_the_clusters_or_the_map_is_not_tested(birds):
    data, formula = birds.assign(copy=birds["bill_depth_mm"]), "~ log(body_mass_g) + bill_depth_mm"
    names = ["body_mass_g", "copy", "flipper_length_mm"]
    profile = formda.kmeans(formula, data, k=2).profile_on(data, names)
    arrows = formda.mds(formula, data).vectors(data, names, 19)
    for column in (profile["pvalue"], profile["F"], arrows["pvalue"]):
        assert column.notna().tolist() == [False, False, True]
    assert profile["effect"].notna().all()


def test_further_columns_take_their_labels_and_say_why_they_are_untested(birds):
    fit = formda.hierarchical(BILLS, birds, k=2, variable_labels={"same": "A constant"})
    table = fit.profile_on(birds.assign(same=1.0), ["same", "sex"]).as_blocks()[-1]
    assert "For A constant, the cases were too few or too alike" in table.notes[0]


def test_frequencies_are_repeated_rows():
    data = simulate(60, 3, 3, effect=4).assign(w=np.arange(60) % 4 + 1)
    long = data.loc[data.index.repeat(data["w"])].reset_index(drop=True)
    a, b = formda.kmeans("~ x0 + x1", data, k=2, weights="w"), formda.kmeans("~ x0 + x1", long, k=2)
    found, expected = a.profile_on(data, ["x2", "group"]), b.profile_on(long, ["x2", "group"])
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), nan_ok=True)
    assert a.stability(30).tolist() == pytest.approx(b.stability(30).tolist(), abs=0.06)


def test_copies_of_a_subject_add_no_evidence():
    data = simulate(40, 3, 2).rename_axis("id").reset_index()
    long = data.loc[data.index.repeat(5)].reset_index(drop=True)
    a = formda.hierarchical("~ x0 + x1", data, k=2).profile_on(data, ["x2", "group"])
    b = formda.hierarchical("~ x0 + x1", long, k=2, subject="id").profile_on(long, ["x2", "group"])
    assert b["pvalue"].dropna().tolist() == pytest.approx(a["pvalue"].dropna().tolist())


def test_a_column_that_one_cluster_lacks(tree, birds):
    mass = birds["body_mass_g"].where(tree.labels != 2)
    found = tree.profile_on(mass.to_frame(), "body_mass_g").iloc[0]
    assert (found["df1"], np.isnan(found["mean_2"])) == (1, True)
    assert found["mean_3"] == pytest.approx(mass[tree.labels == 3].mean())


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (np.nan, "missing for every case"),
        (np.inf, "infinite"),
        (lambda d: "bird " + d.index.astype(str), "identifier"),
    ],
)
def test_columns_that_cannot_be_profiled(tree, birds, column, message):
    with pytest.raises(FormdaError, match=message):
        tree.profile_on(birds.assign(z=column), "z")


def test_one_cluster_has_no_profile_or_stability(birds):
    fit = formda.kmeans(BILLS, birds, k=1)
    for call in (fit.stability, lambda: fit.profile_on(birds, "sex")):
        with pytest.raises(FormdaError, match="only one cluster"):
            call()


@pytest.mark.parametrize("subjects", [False, True])
def test_stability_by_brute_force(subjects):
    data = simulate(60, 2, 3).assign(id=np.arange(60) // 3)
    fit = formda.hierarchical("~ x0 + x1", data, k=3, subject="id" if subjects else None)
    best = []
    for seed in np.random.default_rng(0).integers(2**31, size=5):
        part = data[splits.draw(fit.sample.frame, SHARE, seed) > 0]
        assert len(part) == (39 if subjects else 38)
        assert (part["id"].value_counts() == 3).all() == subjects
        old, new = (
            [set(part.index[labels[part.index] == c]) for c in (1, 2, 3)]
            for labels in (fit.labels, formda.hierarchical("~ x0 + x1", part, k=3).labels)
        )
        best.append([max(len(a & b) / len(a | b) for b in new) for a in old])
    assert fit.stability(5).tolist() == pytest.approx(np.mean(best, axis=0))


@pytest.mark.parametrize("name", CLUSTERERS)
def test_far_clusters_recur_with_gaps_and_with_or_without_groups(name):
    data = with_gaps(simulate(60, 6, 2, effect=9), 0.1)
    fits = [formda.fit(name, f, data, k=2, missing="keep") for f in ("~ . - group", "group ~ .")]
    assert fits[0].stability(4).equals(fits[1].stability(4))
    assert fits[0].stability(4).min() > 0.95
    assert fits[1].profile_on(data, "group").loc["group", "pvalue"] < 1e-6


def test_given_dissimilarities():
    data = simulate(20, 3, 2, effect=6).rename(index="object {}".format)
    d = pd.DataFrame(squareform(pdist(data[["x0", "x1"]])), data.index, data.index)
    given = formda.kmedoids(dissimilarities=d, k=2)
    measured = formda.kmedoids("~ x0 + x1", data, k=2, standardize=False)
    assert given.stability(5).equals(measured.stability(5))
    assert given.profile_on(data[::-1].reset_index(), "x2").equals(measured.profile_on(data, "x2"))


def test_an_arrow_matches_r(birds):
    fit = formda.mds(BILLS, birds)
    found = fit.vectors(birds, ["body_mass_g", "sex"], 99)
    mass = found.loc["body_mass_g"]
    assert (mass["rsq"], mass["pvalue"]) == pytest.approx((R["rsq"], 0.01))
    cosines = mass[fit.dimensions].to_numpy(float)
    assert abs(cosines) == pytest.approx(R["slopes"] / np.linalg.norm(R["slopes"]))
    along = np.corrcoef(fit.points @ cosines, birds["body_mass_g"])[0, 1]
    assert along == pytest.approx(R["rsq"] ** 0.5)
    assert found.loc["sex", "label"] == "sex: male"
    for name, message in {"island": "without an order", "same": "values that vary"}.items():
        with pytest.raises(FormdaError, match=message):
            fit.vectors(birds.assign(same=1), name)


@pytest.mark.parametrize("n_dims", [1, 2, 3])
def test_arrows_are_drawn_in_their_directions(n_dims):
    data = with_gaps(simulate(25, 5, 2), 0.1)
    fit = formda.mds("~ x0 + x1 + x2", data, n_dims=n_dims, missing="keep")
    found = fit.vectors(data, ["x3", "x4"], 19)
    texts = fit.plot(vectors=found).axes[0].texts
    drawn = np.array([np.subtract(t.xy, t.xyann) for t in texts if not t.get_text()])[:, :n_dims]
    ratios = drawn / found[fit.dimensions[:2]].mul(found["rsq"] ** 0.5, axis=0).to_numpy()
    assert ratios == pytest.approx(abs(ratios.flat[0]))
    assert {"x3", "x4"} <= {t.get_text() for t in texts}
    with pytest.raises(FormdaError, match="on the map"):
        fit.plot("shepard", vectors=found)


def test_an_edited_result_joins_a_report_as_it_now_is(tree, birds):
    found = tree.profile_on(birds, "body_mass_g")
    assert "Further variables" in ("" + tree.summary() + found).as_text()
    assert pickle.loads(pickle.dumps(found)).equals(found)
    assert type(found[["pvalue"]]) is pd.DataFrame
    found["effect"] = 0.123
    text = (tree.summary() + found).as_text()
    assert "Further variables" not in text
    assert "0.123" in text


def test_the_command_line(tmp_path, capsys):
    paper, picture, places = (str(tmp_path / name) for name in ("p.md", "m.png", "places.csv"))
    clusters = ["kmeans", "~ price + lot", "homes", "--k", "3", "--init", "ward"]
    assert (
        main([*clusters, "--profile", "bedrooms,group", "--stability", "3", "--paper", paper]) == 0
    )
    for text in (capsys.readouterr().out, (tmp_path / "p.md").read_text(encoding="utf-8")):
        assert "Further variables by cluster" in text
        assert "Stability of the clusters" in text
    arrows = ["mds", "--dissimilarities", "cities", "--vectors", "sunshine", "--plot", picture]
    assert main(arrows) == 2
    assert "--attributes" in capsys.readouterr().err
    cities = formda.datasets.load("cities")
    (5000 - cities["Athens"]).rename("sunshine").rename_axis("city")[::-1].to_csv(places)
    assert main([*arrows, "--attributes", places]) == 0
    assert "sunshine" in capsys.readouterr().out
    fit, drawn = formda.mds(dissimilarities=cities), io.BytesIO()
    fit.plot(vectors=fit.vectors(pd.read_csv(places), "sunshine")).savefig(drawn, dpi=300)
    assert (tmp_path / "m.png").read_bytes() == drawn.getvalue()
