"""The reports of clusterers and maps: every number, and what they may and may not say."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import formda
from formda.api import fit_method
from formda.plugin import Method
from tests.report.test_reports import CODE, check, sentences, validation
from tests.support import simulate, with_gaps

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
CITIES = formda.datasets.load("cities")
METHODS = ["kmeans", "kmedoids", "hierarchical", "mds"]
REFERENCES, SHUFFLES = [24, 1 / 25], [29, 1 / 30]


@pytest.fixture
def data():
    names = {f"x{j}": name for j, name in enumerate(["age", "pay", "debt", "rent", "size"])}
    found = simulate(90, 5, 3, effect=5).rename(columns=names)
    return found.assign(group=found["group"].map({"g0": "low", "g1": "mid", "g2": "top"}))


def unlabeled(text):
    return re.sub(r"(Cluster|Dimension|Table|Figure) \d|[Ss]tress-1", "", text)


def words(result):
    return unlabeled(result.as_blocks()[1])


def structure(fit):
    return fit.structure_test()[["pvalue", "silhouette", "reference"]]


def spread(fit):
    return [fit.shares.max(), fit.shares.min(), fit.silhouette.mean()]


def portraits(fit):
    return np.column_stack([fit.sizes, fit.shares])


def test_the_numbers_of_kmeans(data):
    fit = formda.kmeans("~ age + pay + debt", data, k=range(2, 5))
    figures = [fit.nobs, fit.model.n_init, 2, 4, REFERENCES, structure(fit)]
    figures += [fit.selection["silhouette"].max(), spread(fit), fit.explained, portraits(fit)]
    check(unlabeled(fit.describe()), *figures)
    assert "showed that the data have clusters" in fit.describe()


def test_a_portrait_names_the_columns_that_stand_out(data):
    columns = ["age", "pay", "debt", "rent"]
    fit = formda.kmeans("~ .", data[columns], k=3)
    z = (fit.profile - data[columns].mean()) / data[columns].std()
    for cluster, text in re.findall(r"Cluster (\d) \(.*?\) was (.*?)\.", fit.describe()):
        high, _, low = text.partition("low in")
        own = z.loc[int(cluster)]
        assert {c for c in columns if c in high} == set(own.index[own >= 0.5])
        assert {c for c in columns if c in low} == set(own.index[own <= -0.5])
    assert fit.describe().count("(n = ") == 3


def test_the_numbers_of_a_tree_with_groups(data):
    fit = formda.hierarchical("group ~ age + pay", data.assign(age=data["age"] + 6 * data["debt"]))
    figures = [fit.nobs, REFERENCES, structure(fit), fit.cophenetic_correlation, spread(fit)]
    check(
        unlabeled(sentences(fit, "We", "In 10")), *figures, portraits(fit), fit.adjusted_rand, 0, 1
    )
    check(sentences(fit, "In 10", "Always"), *validation(fit.validation)[:3])


def test_the_numbers_of_medoids_from_similarities():
    fit = formda.kmedoids(similarities=5000 - CITIES, k=3)
    check(fit.describe(), fit.nobs, 5000, fit.options["n_init"], spread(fit))
    assert "could not be tested" in fit.describe()
    members = fit.report()["Size and cohesion of the clusters"]["Typical cases"]
    assert members[3].split(", ") == fit.labels.index[fit.labels == 3].tolist()


def test_the_numbers_of_a_map():
    fit = formda.mds(dissimilarities=CITIES, scaling="ordinal")
    test, worst = fit.stress_test(), fit.stress_by_point["share"].nlargest(3)
    figures = [fit.nobs, SHUFFLES, fit.stress, fit.rsq, test[["reference", "pvalue"]], worst]
    check(unlabeled(fit.describe()), *figures)
    assert f"those of {worst.index[0]} (" in fit.describe()
    assert fit.report()["Fit by number of dimensions"].loc[2, "stress"] == pytest.approx(fit.stress)


def test_the_numbers_of_individual_differences():
    x = np.random.default_rng(1).normal(size=(8, 2))
    judged = [squareform(pdist(x * w)) for w in ([1.3, 0.7], [1, 1], [0.6, 1.2])]
    fit = formda.mds(dissimilarities=judged, individual=True)
    weights = fit.subject_weights.agg(["min", "max"]).T
    check(unlabeled(sentences(fit, "The subjects' weights")), 1, weights)
    assert "The 3 matrices" in fit.describe()
    assert "directions of the axes" not in fit.describe()


def test_the_numbers_of_what_is_added(data):
    fit = formda.kmeans("~ age + pay", data, k=3)
    stable, profile = fit.stability(5), fit.profile_on(data, ["debt", "rent"])
    check(words(stable), 5, 0.63, 1, stable.min(), stable.max())
    check(words(profile), profile["effect"].sort_values(ascending=False))
    check(words(one := fit.profile_on(data, "debt")), one["pvalue"])
    arrows = formda.mds("~ age + pay", data).vectors(data, ["debt", "rent", "age"], 99)
    check(words(arrows), 99, arrows["rsq"][:2].sort_values(ascending=False))
    text = " ".join((fit.report() + stable + profile).as_markdown().split())
    assert "Table 4 compares the clusters" in text
    assert "Table 4. Further variables by cluster" in text


@pytest.mark.parametrize("name", METHODS)
def test_on_noise_nothing_is_claimed(name):
    noise = pd.DataFrame(np.random.default_rng(3).normal(size=(50, 4)), columns=list("abcd"))
    for options in [{}] if name == "mds" else [{}, {"k": 3}]:
        text = formda.fit(name, "~ .", noise, **options).describe()
        assert "no evidence of" in text
        assert not re.search("showed|was significantly", text)


def halves(sample, *, k=None):
    cuts = np.quantile(sample.x[:, 0], np.arange(1, k) / k)
    assign = lambda x: np.searchsorted(cuts, x[:, 0])  # noqa: E731
    return SimpleNamespace(labels=assign(sample.x), assign=assign)


def first_two(sample):
    return SimpleNamespace(points=sample.x[:, :2], transform=lambda x: x[:, :2])


PLUGINS = [
    Method("slices", halves, title="Slicing", kind="clusterer"),
    Method("shadow", first_two, title="Projection", kind="embedding"),
]


@pytest.mark.parametrize("left", ["", "group"])
@pytest.mark.parametrize(
    "method", [*map(formda.plugin.find_method, METHODS), *PLUGINS], ids=lambda m: m.name
)
def test_every_report_cites_all_that_it_shows_and_no_code(method, left):
    data = with_gaps(simulate(40, 3, 2, effect=3), 0.1).assign(sex=["f", "m"] * 20)
    options = {"missing": "keep"} | ({"k": 2} if method.kind == "clusterer" else {})
    fit = fit_method(method, f"{left} ~ x0 + x1 + x2 + sex", data, options)
    text = fit.report().as_markdown()
    shown = re.findall(r"(?:\*\*|\[)((?:Table|Figure) \d)\.", text)
    assert 1 <= len(shown) <= 8
    assert all(text.count(label) > 1 for label in shown)
    assert not CODE.search(text.replace("\\", ""))
    assert not re.search(r"Table|Figure|  | \.(?!\d)|\(\)", fit.describe())
    assert ("classified correctly" in text) == bool(left)


def test_cases_under_an_index_of_two_levels(data):
    fit = formda.mds("~ age + pay + debt", data[:12].set_index("group", append=True))
    assert fit.report()["Coordinates of the objects"].index[0] == fit.points.index[0]


def test_without_the_rows_only_the_method_is_told(data):
    for fit in (formda.kmeans("~ age + pay", data, k=2), formda.mds("group ~ age + pay", data)):
        assert "90 cases" in (text := fit.without_data().report().as_text())
        assert "Results" not in text
