"""`plsda` and `pca_lda`, against R, refits and invariances."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formda
from formda.cli import main
from formda_components.decompositions import partial_least_squares
from tests.calibration.populations import normal_groups
from tests.support import frozen, reference_data, simulate

both = pytest.mark.parametrize("name", ["plsda", "pca_lda"])
each_case = pytest.mark.parametrize(
    "case", frozen("components"), ids=lambda case: f"{case['data']}-{case['standardize']}"
)
ALL = simulate(60, 120, 3, seed=1, effect=0.4)
WIDE, NEW = ALL[:45], ALL[45:]


def waves():
    i, j = np.arange(1, 49)[:, None], np.arange(1, 121)
    x = np.sin(i * j / 40 + i**2) + np.cos(i * j**2) / 3 + i % 3 * np.sin(j / 9) / 4
    return pd.DataFrame(x).add_prefix("x").assign(group=i[:, 0] % 3)


def fit_as_r(name, case):
    data = waves() if case["data"] == "waves" else reference_data(case["data"])
    new, options = data.index % 4 == 3, {"standardize": case["standardize"]}
    fit = formda.fit(name, f"{case['response']} ~ .", data[~new], n_components=case["k"], **options)
    return fit, data[new][:12]


def assert_equal_but_for_signs(ours, theirs):
    ours = np.asarray(ours)
    assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-5, rtol=1e-6)


@each_case
def test_plsda_agrees_with_pls(case):
    fit, new = fit_as_r("plsda", case)
    assert_equal_but_for_signs(fit.transform(new), case["scores"])
    assert_equal_but_for_signs(fit.loadings[:10], case["loadings"])
    assert_equal_but_for_signs(fit.transform(new, "canonical"), case["pls_functions"])
    assert_allclose(fit.vip, case["vip"], atol=1e-6)
    assert_allclose(fit.explained["r2x"], case["r2x"], atol=1e-7)
    assert fit.r2y == pytest.approx(case["r2y"])


@each_case
def test_pca_lda_agrees_with_prcomp_and_lda(case):
    fit, new = fit_as_r("pca_lda", case)
    assert_equal_but_for_signs(fit.loadings[:10], case["rotation"])
    assert_equal_but_for_signs(fit.transform(new), case["functions"])
    assert_allclose(fit.predict_proba(new), case["posterior"], atol=1e-8)
    by_hand = new[fit.predictors] @ fit.params[1:] + fit.params.loc["Intercept"]
    assert_allclose(by_hand, fit.transform(new), atol=1e-8)


def test_q2_is_that_of_regressions_on_each_folds_components():
    fit = formda.plsda("group ~ .", WIDE, n_components=3)
    x, y, missed, total = fit.sample.x, np.eye(3)[fit.sample.y], 0, 0
    for train, test in fit.sample.folds():
        a, b = x - x[train].mean(axis=0), y - y[train].mean(axis=0)
        t = a @ partial_least_squares(a[train], b[train], 3)
        missed += ((b[test] - t[test] @ np.linalg.lstsq(t[train], b[train])[0]) ** 2).sum()
        total += (b[test] ** 2).sum()
    assert fit.q2 == pytest.approx(1 - missed / total)


@both
def test_frequencies_are_repeated_rows_and_sampling_weights_have_no_scale(name):
    def proba(data, **options):
        return formda.fit(name, "group ~ .", data, **options).predict_proba(NEW)

    counts = WIDE.index.to_numpy() % 3 + 1
    assert_allclose(
        proba(WIDE, weights=counts), proba(WIDE.loc[WIDE.index.repeat(counts)]), 0, 1e-6
    )
    assert_allclose(proba(WIDE, weights=counts * 0.37), proba(WIDE, weights=counts * 99.1), 0, 1e-6)


@both
def test_a_subjects_other_rows_do_not_leak_into_the_choice(name, rng):
    people = normal_groups(rng, (12, 12), 80).assign(id=range(24))
    data = people.loc[people.index.repeat(3)].reset_index(drop=True)
    data.iloc[:, :80] += 0.1 * rng.standard_normal((72, 80))
    assert formda.fit(name, "g ~ .", data, subject="id").tuning["q2"].max() < 0.25
    assert formda.fit(name, "g ~ . - id", data).tuning["q2"].max() > 0.8


@both
def test_noise_looks_like_noise(name, rng):
    fit = formda.fit(name, "g ~ .", normal_groups(rng, (20, 20, 20), 400), n_components=[4, 5])
    summary = fit.summary()
    assert fit.tuning["q2"].max() < 0.1
    assert abs(summary["Validated centroids"]).max(axis=None) < 0.8
    assert not {"territory", "scree"} & set(fit.plot_kinds)
    assert "VIP" not in fit.describe()
    for kind in ("scores", "components"):
        dots = fit.plot(kind).axes[0].collections[0]
        codes = np.unique(dots.get_facecolors(), axis=0, return_inverse=True)[1].ravel()
        clouds = [np.asarray(dots.get_offsets())[codes == j] for j in range(3)]
        between = np.var([cloud.mean(axis=0) for cloud in clouds], axis=0).sum()
        assert between < 0.25 * np.vstack(clouds).var(axis=0).sum()


@both
def test_too_many_components(name):
    with pytest.raises(formda.FormdaError, match="four predictors cannot"):
        formda.fit(name, "species ~ .", formda.datasets.load("iris"), n_components=5)
    with pytest.warns(formda.FormdaWarning, match="nothing more to fit"):
        fit = formda.fit(name, "group ~ .", WIDE, n_components=60)
    assert fit.n_components <= 42
    assert fit.cross_validate(3).proba.notna().all(axis=None)


@both
@pytest.mark.parametrize("value", [0, 2.5, "auto", [], None, True, [1, "cv"]])
def test_bad_numbers_of_components(name, value):
    with pytest.raises(formda.FormdaError, match="n_components"):
        formda.fit(name, "group ~ .", WIDE, n_components=value)


@both
@pytest.mark.parametrize("sizes", [(2, 2), (3, 1), (5, 2, 1), (2,) * 10])
@pytest.mark.parametrize("p", [1, 3, 40])
def test_tiny_groups(name, sizes, p, rng):
    fit = formda.fit(name, "g ~ .", normal_groups(rng, sizes, p, 2))
    assert_allclose(fit.predict_proba().sum(axis=1), 1)
    assert "components" in str(fit.summary(full=True))
    assert fit.describe()
    assert fit.regions().shape == (sum(sizes), len(sizes))


@both
def test_copies_of_columns_add_no_component(name, iris):
    data = iris.assign(twice=2 * iris["sepal_length"], both=iris.iloc[:, 0] + iris.iloc[:, 1])
    with pytest.warns(formda.FormdaWarning, match="Only four components"):
        fit = formda.fit(name, "species ~ .", data, n_components=6)
    assert_allclose(fit.eigenvalues, formda.lda("species ~ .", iris).eigenvalues)
    assert fit.regions(data).any(axis=1).mean() > 0.9
    assert not fit.regions(data.assign(both=data["both"] + 0.2)).any(axis=None)


@both
def test_without_rows_it_still_reports_and_draws(name):
    fit = formda.fit(name, "group ~ .", WIDE, n_components=[2, 3])
    light = fit.without_data()
    assert light.loadings.equals(fit.loadings)
    assert "Choice of components" in light.summary()
    assert len(light.plot("loadings").axes[0].lines[0].get_xdata()) == 120


@both
def test_the_command_line_reaches_the_options(name, tmp_path, capsys):
    WIDE.to_csv(path := tmp_path / "wide.csv", index=False)
    main([name, "group ~ .", str(path), "--n-components", "2"])
    assert "No. components:  2\n" in capsys.readouterr().out
