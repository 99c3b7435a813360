import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import isotonic_regression, minimize, nnls
from scipy.spatial.distance import cdist, pdist, squareform

import formda
from formda import FormdaError, FormdaWarning
from formda.plugin import classical_scaling
from formda.testing import check_method
from tests.support import frozen, simulate

ITERATIVE = ["ratio", "interval", "ordinal"]
SCALINGS = ["classical", *ITERATIVE]
R = frozen("mds")
seeds = st.integers(0, 10_000)
quiet = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")


@pytest.fixture
def cities():
    return formda.datasets.load("cities")


def scale(pairs, **options):
    """Fit to condensed dissimilarities, or to a list of them."""
    matrices = [squareform(each, checks=False) for each in np.atleast_2d(pairs)]
    return formda.mds(dissimilarities=matrices, **options)


def as_in_r(name, **options):
    data = formda.datasets.load(name)
    if name == "cities":
        return formda.mds(dissimilarities=data, **options)
    if name == "iris":
        return formda.mds(
            "~ .", data.iloc[:60, :4].drop_duplicates(), metric="manhattan", **options
        )
    return formda.mds("~ .", data.dropna()[::8], **options)


def subjects(rng, n_dims=2, noise=0.0):
    """Points, six subjects' weights that average 1, and their dissimilarities."""
    points, weights = rng.normal(size=(15, n_dims)), rng.uniform(0.1, 2, (6, n_dims))
    weights /= weights.mean(axis=0)
    pairs = np.array([pdist(points * np.sqrt(own)) for own in weights])
    order = np.argsort(-points.std(axis=0))
    return points[:, order], weights[:, order], pairs * np.exp(rng.normal(0, noise, pairs.shape))


def test_contract_of_an_iterative_map():
    check_method("mds", scaling="ratio")


@pytest.mark.parametrize("name", R)
def test_classical_matches_cmdscale(name):
    fit, r = as_in_r(name, n_dims=3), R[name]
    signs = np.sign((fit.points.to_numpy() * r["points"]).sum(axis=0))
    assert_allclose(fit.points * signs, r["points"], atol=1e-7)
    assert_allclose(fit.eigenvalues, r["eig"], atol=1e-9 * r["eig"][0])
    table = fit.summary()["Eigenvalues"]
    assert table.loc[3, "Cumulative"] == pytest.approx(r["gof"][0])
    assert table["Eigenvalue"].iloc[-1] == pytest.approx(min(r["eig"]))


@pytest.mark.parametrize("n_dims", [2, 3])
@pytest.mark.parametrize("name", R)
def test_ordinal_matches_or_betters_r(name, n_dims):
    r, options = R[name]["stress"][n_dims - 1], {"scaling": "ordinal", "n_dims": n_dims}
    for ties in ("primary", "secondary"):
        assert 0.99 * r[ties] < as_in_r(name, ties=ties, **options).stress < r[ties] + 1e-6
    assert as_in_r(name, n_init=20, **options).stress < r["isoMDS"] + 1e-6


@pytest.mark.parametrize("scaling", SCALINGS)
def test_measures_follow_their_definitions(cities, scaling):
    fit = formda.mds(dissimilarities=cities, scaling=scaling)
    delta, d = squareform(cities.select_dtypes("number").to_numpy(float)), pdist(fit.points)
    e = delta.copy()
    if scaling == "interval":
        basis = np.column_stack([np.ones(len(d)), delta - delta.min()])
        e = basis @ nnls(basis, d)[0]
    if scaling == "ordinal":
        order = np.lexsort([d, delta])
        e[order] = isotonic_regression(d[order]).x
    assert_allclose(fit.shepard(), np.column_stack([delta, d, e]))
    assert fit.stress == pytest.approx(np.sqrt(((d - e) ** 2).sum() / (d**2).sum()))
    assert fit.sstress == pytest.approx(np.sqrt(((d**2 - e**2) ** 2).sum() / (e**4).sum()))
    assert fit.rsq == pytest.approx(np.corrcoef(d, e)[0, 1] ** 2)
    errors, sizes = (squareform(v**2).sum(axis=1) for v in (d - e, d))
    assert_allclose(fit.stress_by_point["stress"], np.sqrt(errors / sizes))
    assert_allclose(fit.stress_by_point["share"], errors / errors.sum())


@pytest.mark.parametrize("individual", [False, True])
def test_a_general_optimizer_finds_no_lower_stress(rng, individual):
    pairs = subjects(rng, noise=0.2)[2][:3]
    pairs[rng.random(pairs.shape) < 0.15] = np.nan
    fit = scale(pairs, scaling="ratio", individual=individual, tol=1e-10)

    def stress(flat):
        points, stretches = np.split(flat.reshape(-1, 2), [15])
        errors, sizes = 0, 0
        for delta, stretch in zip(pairs, stretches, strict=True):
            known = ~np.isnan(delta)
            d, delta = pdist(points * (stretch if individual else 1))[known], delta[known]
            d /= np.sqrt(np.mean(d**2)) if individual else 1
            errors, sizes = errors + d @ d - (d @ delta) ** 2 / (delta @ delta), sizes + d @ d
        return np.sqrt(errors / sizes)

    ours = np.append(fit.points, np.sqrt(fit.subject_weights) if individual else np.ones(6))
    assert stress(ours) == pytest.approx(fit.stress)
    assert minimize(stress, ours + rng.normal(0, 0.01, 36)).fun > fit.stress - 1e-8


@quiet
@given(seeds, st.sampled_from(ITERATIVE), st.booleans(), st.integers(1, 3), st.booleans())
def test_stress_never_rises(seed, scaling, individual, n_dims, gaps):
    rng = np.random.default_rng(seed)
    pairs = np.ceil(2 * subjects(rng, 3, noise=0.3)[2][:3])
    pairs[rng.random(pairs.shape) < 0.2 * gaps] = np.nan
    fit = scale(pairs, scaling=scaling, individual=individual, n_dims=n_dims)
    assert fit.stress_history.is_monotonic_decreasing
    assert len(fit.stress_history) == fit.n_iter + 1 > 1
    assert fit.stress_history.iloc[-1] == pytest.approx(fit.stress)


@given(seeds, st.integers(5, 25), st.sampled_from(["classical", "ratio"]))
def test_planar_distances_with_one_missing_are_recovered(seed, n, scaling):
    rng = np.random.default_rng(seed)
    true = pdist(rng.normal(size=(n, 2)))
    fit = scale(np.where(np.arange(len(true)) == seed % len(true), np.nan, true), scaling=scaling)
    assert fit.stress < 1e-6
    assert_allclose(pdist(fit.points), true, atol=1e-5)


def test_a_map_is_recovered_from_short_distances_alone(rng):
    true = pdist(rng.random((80, 2)))
    assert_allclose(pdist(scale(np.where(true < 0.4, true, np.nan)).points), true, atol=1e-5)


@pytest.mark.parametrize(
    ("scaling", "distort"),
    [("interval", lambda d: 3 + 2 * d), ("ordinal", lambda d: np.exp(3 * d))],
)
def test_a_distortion_that_the_scaling_allows_is_undone(rng, scaling, distort):
    true = pdist(rng.normal(size=(30, 2)))
    fit = scale(distort(true), scaling=scaling)
    assert fit.stress < 1e-4 and np.corrcoef(pdist(fit.points), true)[0, 1] > 0.999


@pytest.mark.parametrize("scaling", SCALINGS)
def test_duplicates_coincide(rng, scaling):
    x = rng.normal(size=(20, 6))
    fit = scale(pdist(np.vstack([x, x[:3], x[:1]])), scaling=scaling, n_init=3)
    assert_allclose(fit.points[20:], fit.points.loc[[0, 1, 2, 0]], atol=1e-10)


@pytest.mark.parametrize("unit", [1e-12, 1e8])
@pytest.mark.parametrize("scaling", SCALINGS)
def test_points_are_in_the_units_of_the_dissimilarities(rng, scaling, unit):
    pairs = pdist(rng.normal(size=(210, 4)) * [3, 2, 1, 1], "cityblock")
    fit, converted = scale(pairs, scaling=scaling), scale(pairs * unit, scaling=scaling)
    assert_allclose(converted.points / unit, fit.points, atol=1e-5)
    assert converted.stress == pytest.approx(fit.stress)


def test_lanczos_finds_repeated_and_absent_dimensions():
    grid = np.indices((16, 16)).reshape(2, -1).T
    points, values = classical_scaling(cdist(grid, grid), 3)
    assert_allclose(pdist(points), pdist(grid), atol=1e-8)
    assert values[0] == pytest.approx(values[1]) and not points[:, 2].any()
    assert not classical_scaling(np.zeros((256, 256)), 2)[0].any()


def test_columns_and_their_distances_give_one_map(homes):
    x = homes[["price", "bedrooms", "lot"]]
    z = (x - x.mean()) / x.std()
    columns, matrix = formda.mds("~ .", x[:150], standardize=False), scale(pdist(x[:150]))
    assert_allclose(columns.points, matrix.points, atol=1e-3)
    assert_allclose(
        columns.transform(x[150:]), matrix.transform(cdist(x[150:], x[:150])), atol=1e-3
    )
    assert_allclose(formda.mds("~ .", x).eigenvalues, scale(pdist(z)).eigenvalues, atol=1e-8)


def test_offsets_and_float32_leave_the_map(iris):
    x = (iris.iloc[::2, :4] * 10).round()
    points = formda.mds("~ .", x, scaling="ratio").points
    for changed in (x + 1e9, x.astype("float32")):
        assert_allclose(formda.mds("~ .", changed, scaling="ratio").points, points, atol=1e-4)


@pytest.mark.parametrize("n_dims", [2, 3])
def test_indscal_recovers_planted_weights_and_axes(rng, n_dims):
    points, weights, pairs = subjects(rng, n_dims)
    pairs[0, :5] = np.nan
    named = dict(zip("abcdef", [squareform(p, checks=False) for p in pairs], strict=True))
    fit = formda.mds(dissimilarities=named, individual=True, n_dims=n_dims)
    assert fit.subject_weights.index.tolist() == fit.stress_by_subject.index.tolist() == [*"abcdef"]
    assert_allclose(fit.subject_weights, weights, atol=1e-5)
    assert_allclose(abs(fit.points), abs(points - points.mean(axis=0)), atol=0.05)


@pytest.mark.parametrize("scaling", ITERATIVE)
def test_indscal_recovers_weights_through_noise_and_response_scales(rng, scaling):
    _, weights, pairs = subjects(rng, noise=0.03)
    fit = scale(pairs * 10.0 ** np.arange(6)[:, None], scaling=scaling, individual=True)
    found, planted = (np.log(w[:, 0] / w[:, 1]) for w in (fit.subject_weights.to_numpy(), weights))
    assert abs(np.corrcoef(found, planted)[0, 1]) > 0.99
    assert fit.stress < 0.04 < scale(pairs, scaling=scaling).stress


@pytest.mark.parametrize("scaling", SCALINGS)
def test_replications_fill_each_others_gaps_and_show_the_careless(rng, scaling):
    true = pdist(rng.normal(size=(12, 2)))
    odd = np.arange(len(true)) % 2 == 1
    assert (
        scale([np.where(odd, true, np.nan), np.where(odd, np.nan, true)], scaling=scaling).rsq
        > 0.999
    )
    fit = scale([true, rng.permutation(true), true], scaling=scaling)
    assert fit.stress_by_subject["stress"].idxmax() == 2
    assert fit.shepard().index.names == ["subject", "first", "second"]


@pytest.mark.parametrize("scaling", SCALINGS)
def test_permuting_the_labels_leaves_the_map(rng, iris, scaling):
    shuffled = iris.assign(species=rng.permutation(iris["species"].tolist()))
    maps = [formda.mds("species ~ .", data, scaling=scaling).points for data in (iris, shuffled)]
    assert maps[0].equals(maps[1])


@pytest.mark.parametrize("scaling", SCALINGS)
def test_rows_land_where_they_are_whatever_their_batch(penguins, scaling):
    data = penguins.dropna()[::3]
    fit = formda.mds("~ .", data, scaling=scaling)
    placed = fit.transform(data)
    assert_allclose(placed, fit.points, atol=0.03 * fit.points["Dim1"].std())
    new = fit.transform(penguins)
    assert new["Dim1"].isna().equals(penguins.isna().any(axis=1))
    assert_allclose(fit.transform(penguins[4:5]), new[4:5], atol=1e-9)
    assert fit.transform(penguins[:0]).shape == (0, 2)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_new_objects_are_placed_by_the_dissimilarities_they_have(rng, scaling):
    old, new = rng.normal(size=(30, 2)), np.array([[0.3, 0.1], [9, -7], [-1, 1], [0, 0]])
    fit, true = scale(pdist(old), scaling=scaling), cdist(new, old)
    known = true.copy()
    known[2, 8:], known[3, 2:] = np.nan, np.nan
    placed = fit.transform(pd.DataFrame(known, list("wxyz")))
    assert_allclose(cdist(placed[:3], fit.points), true[:3], atol=1e-3)
    assert placed.loc["z"].isna().all()


def test_new_objects_are_matched_by_name(cities):
    fit = formda.mds(dissimilarities=cities)
    square = pd.DataFrame(cities.select_dtypes("number").to_numpy(), *[fit.points.index] * 2)
    assert_allclose(fit.transform(square.loc["Rome"][::-1]), fit.points.loc[["Rome"]])
    assert fit.predict().equals(fit.points)
    with pytest.raises(FormdaError, match="Athens"):
        fit.transform(square.drop(columns="Athens"))


def test_a_sample_is_fitted_and_the_rest_placed():
    data = simulate(300, 3, 2)
    fit = formda.mds("~ . - group", data, scaling="ratio", sample_size=50)
    seen = fit.stress_by_point.index
    assert len(seen) == 50 and fit.stress == pytest.approx(fit.stress_history.iloc[-1])
    assert_allclose(fit.points.drop(seen), fit.transform(data.drop(seen)))
    assert "a sample of 50" in str(fit.summary())


def test_stress_by_dimensions_is_that_of_new_fits(cities):
    table = formda.mds(dissimilarities=cities, scaling="ordinal").stress_by_dims(3)
    third = formda.mds(dissimilarities=cities, scaling="ordinal", n_dims=3)
    assert table["stress"].is_monotonic_decreasing
    assert_allclose(table.loc[3], [third.stress, third.sstress, third.rsq])


def test_without_data_drops_the_rows_or_refuses(iris, cities):
    fit = formda.mds("species ~ .", iris)
    light = pickle.loads(pickle.dumps(fit.without_data()))
    assert_allclose(light.transform(iris), fit.points)
    assert_allclose(light.summary()["Eigenvalues"], fit.summary()["Eigenvalues"])
    for member in ("points", "stress"):
        with pytest.raises(FormdaError, match="without_data"):
            getattr(light, member)
    for held in (formda.mds(dissimilarities=cities), formda.mds("~ .", iris)):
        with pytest.raises(FormdaError, match="cannot drop"):
            held.without_data()


def test_results_are_fresh_on_each_access(rng):
    fit = scale(subjects(rng, noise=0.1)[2], individual=True)
    for name in ("points", "subject_weights", "stress_by_point", "stress_history"):
        taken = getattr(fit, name)
        taken.iloc[0] = 99
        assert 99 not in getattr(fit, name).to_numpy()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scaling": "metric"}, "scaling must be"),
        ({"n_dims": 21}, "from 1 to 20"),
        ({"individual": True}, "several matrices"),
        ({"ties": "secondary"}, "ordinal"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": -1}, "tol"),
        ({"metric": "gower"}, "not both"),
    ],
)
def test_bad_options_are_refused(cities, options, message):
    with pytest.raises(FormdaError, match=message):
        formda.mds(dissimilarities=cities, **options)


def test_bad_matrices_are_refused(rng):
    square = pd.DataFrame(squareform(pdist(rng.random((6, 2)))), [*"abcdef"], [*"abcdef"])
    apart, lopsided = square.copy(), square.copy()
    apart.iloc[:4, 4:] = apart.iloc[4:, :4] = np.nan
    lopsided.loc["b", "c"] = 7
    for bad, message in [
        (apart, "from 'e'.* 'f' to the other objects is missing"),
        (lopsided, "symmetric.*'b' to 'c'"),
        (-square, "negative"),
        (square + 1, "diagonal"),
        ([square, 0 * square], "matrix 2 of 2 is 0"),
    ]:
        with pytest.raises(FormdaError, match=message):
            formda.mds(dissimilarities=bad)
    lower = formda.mds(dissimilarities=np.tril(square))
    assert_allclose(pdist(lower.points), squareform(square))


def test_too_many_objects_are_refused_at_once():
    with pytest.raises(FormdaError, match=r"limit is 4 GiB.*sample_size"):
        formda.mds("group ~ .", simulate(50_000, 2, 2))


@quiet
def test_doubtful_maps_come_with_a_warning(rng, cities):
    with pytest.warns(FormdaWarning, match="max_iter"):
        assert not formda.mds(dissimilarities=cities, scaling="ratio", max_iter=2).converged
    for scaling in SCALINGS:
        with pytest.warns(FormdaWarning, match="only 1 of the 2 dimensions"):
            assert formda.mds("~ x", {"x": [0, 1, 3, 7]}, scaling=scaling).stress < 1e-9
    square = squareform(pdist(rng.random((8, 2))))
    square[0, 3:] = square[3:, 0] = np.nan
    with pytest.warns(FormdaWarning, match="place of 1 is not fixed"):
        formda.mds(dissimilarities=square)
    clumps = rng.normal(size=(30, 5)) + 9 * np.eye(5)[np.arange(30) % 2]
    with pytest.warns(FormdaWarning, match="collapsed"):
        scale(pdist(clumps), scaling="ordinal")


def test_members_of_other_models_say_what_they_need(cities):
    fit = formda.mds(dissimilarities=cities, scaling="ratio")
    for member, message in [("eigenvalues", "classical"), ("subject_weights", "individual")]:
        with pytest.raises(FormdaError, match=message):
            getattr(fit, member)


def test_summary_gives_the_verdict(cities):
    summary = formda.mds(dissimilarities=cities, scaling="ordinal").summary()
    assert "The stress is lower than" in summary.as_text()
    assert len(summary["Points"]) == 21


@pytest.mark.parametrize("n_dims", [1, 2])
def test_every_plot_draws(rng, n_dims):
    fit = scale(subjects(rng)[2][:3], individual=True, n_dims=n_dims, max_iter=100, tol=1e-3)
    labels = [fit.plot(kind).axes[0].get_xlabel() for kind in fit.plot_kinds]
    assert labels == [
        "Dimension 1",
        "Dissimilarity",
        "Number of dimensions",
        "Weight on dimension 1",
    ]


def test_replications_of_different_sizes_are_noted(cities):
    with pytest.warns(FormdaWarning, match="differ in size"):
        formda.mds(dissimilarities=[cities, cities * 10])
    assert not formda.mds(dissimilarities=[cities, cities * 1.1]).notes
    assert not formda.mds(dissimilarities=[cities, cities * 10], scaling="ratio").notes


def test_a_name_without_a_line_is_nearest_to_its_own_point(cities):
    fit = formda.mds(dissimilarities=cities)
    figure = fit.plot()
    figure.draw_without_rendering()
    (ax,) = figure.axes
    spots = ax.transData.transform(fit.points)
    bare = [text for text in ax.texts if text.arrow_patch is None]
    assert 0 < len(bare) < len(cities)
    for text in bare:
        box = text.get_window_extent()
        gaps = np.maximum(box.min - spots, spots - box.max).clip(0)
        assert cities.index[np.hypot(*gaps.T).argmin()] == text.get_text()
