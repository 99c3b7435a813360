"""Clusterers and maps of incomplete rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import squareform

import formda
from formda import FormdaError
from formda.numerics.copula import unclustered
from formda.plugin import Objects
from tests.support import frozen, incomplete_data, quick_plots, simulate, with_gaps

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

DAISY = frozen("incomplete")["gower"]
FITS = {
    "kmeans": ("kmeans", {"k": 3}),
    "kmedoids": ("kmedoids", {"k": 3, "metric": "manhattan"}),
    "kmedoids, Gower": ("kmedoids", {"k": 3, "metric": "gower"}),
    "Ward": ("hierarchical", {}),
    "average, Gower": ("hierarchical", {"linkage": "average", "metric": "gower", "k": 3}),
    "classical": ("mds", {"metric": "euclidean"}),
    "classical, Gower": ("mds", {"metric": "gower"}),
    "ratio, Gower": ("mds", {"metric": "gower", "scaling": "ratio", "max_iter": 20}),
}


def average(data, **options):
    return formda.hierarchical("~ .", data, linkage="average", k=2, missing="keep", **options)


@pytest.mark.parametrize("name", DAISY)
def test_gower_is_daisys(name):
    r = DAISY[name]
    fit, first = average(incomplete_data(r)), np.array(r["first"], dtype=float)
    objects = fit.model.objects
    assert_allclose(objects.square()[:4], np.nan_to_num(first, nan=objects.metric.unrelated))
    assert_allclose(squareform(objects.condensed()), objects.square())
    if r["heights"]:
        assert_allclose(fit.model.tree.heights[-10:], r["heights"])


def test_rows_that_share_no_column_are_as_far_apart_as_rows_are_on_average():
    data = pd.DataFrame({"x": [0, 1, 4, None, None], "f": [None, None, "a", "a", "b"]})
    x, f = np.array([0, 1, 4]) / 4, np.array([*"aab"])
    expected = (abs(x - x[:, None]).mean() + (f != f[:, None]).mean()) / 2
    assert average(data).model.objects.square()[0, 3:] == pytest.approx(expected)


def test_frequencies_count_as_repeated_rows_in_gower():
    data, counts = incomplete_data(DAISY["sparse"])[:30], 1 + np.arange(30) % 3
    options = {"k": 2, "missing": "keep"}
    repeated = formda.kmedoids("~ .", data.loc[data.index.repeat(counts)], **options)
    weighted = formda.kmedoids("~ .", data, weights=counts, **options)
    assert weighted.model.metric.unrelated == pytest.approx(repeated.model.metric.unrelated)


def test_a_fit_to_complete_rows_measures_an_incomplete_one_by_what_it_has(iris):
    fit = formda.kmedoids("~ .", iris, k=3, missing="keep")
    new = iris[::50].assign(petal_width=np.nan, sepal_width=np.nan)
    assert fit.assign(new).equals(fit.labels[::50])
    assert Objects.of(fit.sample).metric.name == "gower"


def test_only_gower_does_without_imputing(penguins):
    imputes = {
        (name, *options.values()): formda.fit(
            name, "~ .", penguins[:40], missing="keep", **options
        ).encoder.imputes
        for name, options in [
            ("mds", {}),
            ("mds", {"metric": "manhattan"}),
            ("hierarchical", {"k": 2}),
            ("hierarchical", {"k": 2, "linkage": "single"}),
        ]
    }
    assert [*imputes.values()] == [False, True, True, False]


@pytest.mark.parametrize("formula", ["~ x0 + x1", "~ ."])
@pytest.mark.parametrize("case", FITS)
def test_every_table_and_plot_takes_gaps(case, formula):
    data, (name, options) = with_gaps(simulate(40, 4, 3, effect=2), 0.35), FITS[case]
    data["group"] = data["group"].mask(data.index % 4 == 0)
    data["rare"] = np.where(data.index < 2, data.index, np.nan)
    fit = formda.fit(name, formula, data, missing="keep", **options)
    text = " ".join(str(fit.summary(full=True)).split())
    assert "nan" not in text.lower().replace("iscriminan", "")
    assert ("that both cases have" if "Gower" in case else "were imputed") in text
    assert fit.predict(data.loc[fit.sample.index]).notna().all(axis=None)
    for kind in quick_plots(fit):
        try:
            fit.plot(kind)
        except FormdaError:
            assert (kind, fit.k) == ("silhouette", 1)


def test_a_profile_is_of_the_values_that_are_present():
    data = with_gaps(simulate(60, 3, 2), 0.3).drop(columns="group")
    fit = formda.kmeans("~ .", data, k=3, missing="keep")
    assert_allclose(fit.profile, data.groupby(fit.labels).mean())


def test_references_keep_the_gaps_the_values_and_the_correlations(rng):
    x = rng.standard_normal((400, 4)) + 1.5 * rng.standard_normal((400, 1))
    x[:, 3] = np.digitize(x[:, 3], [-1, 1])
    x[rng.random(x.shape) < 0.4] = np.nan
    drawn = next(unclustered(x, np.arange(4) == 3, rng))
    assert (np.isnan(drawn) == np.isnan(x)).all()
    assert_allclose(np.sort(drawn, axis=0), np.sort(x, axis=0))
    excess = abs(pd.DataFrame(drawn).corr()) - pd.DataFrame(x).corr()
    assert 0 < excess.mean(axis=None) < 0.1


@pytest.mark.parametrize("metric", ["gower", "manhattan"])
def test_a_case_with_few_values_does_not_stand_for_a_cluster(rng, metric):
    side = np.arange(100) % 2
    data = pd.DataFrame(rng.normal(side[:, None], 0.3, (100, 6))).add_prefix("x").assign(x0=side)
    data.iloc[:2, 1:] = np.nan
    fit = formda.kmedoids("~ .", data, k=2, metric=metric, missing="keep")
    assert fit.medoids.notna().all(axis=None)
    assert min(fit.typical.sum()) > 1
    assert formda.kmedoids("~ .", data[:4], k=4, missing="keep").sizes.tolist() == [1] * 4
