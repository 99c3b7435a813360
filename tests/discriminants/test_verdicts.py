"""The tests and figures that stand in where the textbook's do not hold."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

import formda
from formda.validation.permutation import shuffles
from tests.calibration.populations import crossed_subjects, frame, normal_groups
from tests.support import simulate

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")


def test_welchs_p_equals_statsmodels(homes):
    tests = formda.lda("group ~ .", homes).univariate_tests()
    expected = [
        anova_oneway(homes[name], homes["group"].astype(str)).pvalue for name in tests.index
    ]
    assert_allclose(tests["pvalue_welch"], expected, rtol=1e-8)


def test_with_two_groups_it_is_krishnamoorthy_and_yus_test(rng):
    data = normal_groups(rng, (30, 12), 3, 0.8, sds=(1, 2))
    a, b = (rows.drop(columns="g").to_numpy() for _, rows in data.groupby("g"))
    errors, gap = [np.cov(x.T) / len(x) for x in (a, b)], a.mean(axis=0) - b.mean(axis=0)
    inverse = np.linalg.inv(sum(errors))
    shares = [(e @ inverse, len(x) - 1) for e, x in zip(errors, (a, b), strict=True)]
    df = 12 / sum((np.trace(s @ s) + np.trace(s) ** 2) / n for s, n in shares)
    f = gap @ inverse @ gap * (df - 2) / (3 * df)
    found = formda.lda("g ~ .", data).unequal_covariances_test().iloc[0]
    assert_allclose(found, [f, 3, df - 2, stats.f.sf(f, 3, df - 2)])


def test_that_test_ignores_units_and_the_order_of_groups(homes):
    mixed = homes.assign(price=homes["price"] * 1e-5 + homes["bedrooms"], lot=homes["lot"] + 1e6)
    mixed["group"] = mixed["group"].astype(str).str[::-1]
    tests = [formda.lda("group ~ .", data).unequal_covariances_test() for data in (homes, mixed)]
    assert_allclose(*tests, rtol=1e-5)


def test_with_many_predictors_wilks_p_is_hotellings(rng):
    fit = formda.lda("g ~ .", normal_groups(rng, (20, 20), 30))
    assert fit.wilks_test()["pvalue"].item() == pytest.approx(fit.pairwise()["pvalue"].item())


def test_after_selection_only_the_test_of_all_candidates_is_printed(tumours):
    fit = formda.stepwise("diagnosis ~ .", tumours.iloc[::4, :8])
    tested = {t.title for t in fit.summary(full=True).tables if "pvalue" in str(list(t.data))}
    assert tested == {"Test of all candidates", "Box's M"}
    assert fit.wilks_test()["pvalue"].isna().all()
    with pytest.raises(formda.FormdaError, match="chose the terms"):
        fit.bootstrap(50).conf_int()
    forced = formda.stepwise("diagnosis ~ .", tumours, keep=["radius"], max_steps=0)
    assert forced.wilks_test()["pvalue"].item() < 0.001


def test_terms_picked_from_very_many_have_validated_regions_only(rng):
    fit = formda.stepwise("g ~ .", normal_groups(rng, (20, 20), 100, 2), max_steps=3)
    with pytest.raises(formda.FormdaError, match="picked from so many"):
        fit.without_data().regions(normal_groups(rng, (5, 5), 100))
    new = normal_groups(rng, (200, 200), 100, 2)
    assert fit.regions(new)["a"][:200].mean() > 0.88


def test_validated_scores_are_those_of_refits(rng):
    data = normal_groups(rng, (30, 20), 15, 1)
    fit = formda.lda("g ~ .", data)
    train, test = fit.sample.folds()[3]
    refit = formda.lda("g ~ .", data.iloc[train])
    sign = np.sign(refit.centroids.iloc[0] * fit.centroids.iloc[0])
    scale = np.sqrt((1 + fit.eigenvalues) / (1 + refit.eigenvalues))
    assert_allclose(
        fit.validated_scores.iloc[test], sign * scale * refit.transform(data.iloc[test])
    )
    pairs = []
    for train, test in fit.sample.folds():
        refit, held = formda.lda("g ~ .", data.iloc[train]), data.iloc[test]
        both = np.column_stack([refit.transform(held), refit.centroids.loc[held["g"]]])
        pairs.append(both / np.sqrt(1 + refit.eigenvalues.item()))
    a, b = np.vstack(pairs).T
    assert fit.validated_correlations.item() == pytest.approx(a @ b / np.sqrt(a @ a * (b @ b)))


def test_wide_noise_is_drawn_and_reported_as_noise(rng):
    fit = formda.lda("g ~ .", normal_groups(rng, (15, 15, 15), 300), shrinkage="auto")
    assert fit.canonical_correlations.min() > 0.9
    table = fit.summary()["Eigenvalues"]
    assert "canonical_correlation" not in table
    assert table["validated_correlation"].max() < 0.4
    for kind in ("scores", "territory"):
        assert "cross-validated" in fit.plot(kind).axes[0].get_xlabel()
    assert fit.predict_proba(normal_groups(rng, (99,), 300)).max(axis=1).mean() < 0.5


def test_the_structure_under_shrinkage_is_that_of_the_shrunk_covariance():
    fit = formda.lda("group ~ .", simulate(30, 50, 2), shrinkage=0.7)
    shrunk = 0.3 * fit.pooled_corr + 0.7 * np.eye(50)
    assert_allclose(fit.structure, shrunk @ fit.standardized_params, atol=1e-9)


def test_casewise_gives_the_validated_posterior_too(penguins):
    fit = formda.lda("species ~ . - island - year", penguins)
    cases, left_out = fit.casewise(), fit.loo()
    assert cases["validated"].dropna().tolist() == left_out.predicted.tolist()
    assert_allclose(cases["validated_posterior"].dropna(), left_out.proba.max(axis=1))
    assert "validated" not in fit.casewise(penguins)


def test_shares_that_sum_to_100_after_rounding_fail_the_tolerance_test(rng):
    shares = (100 * rng.dirichlet([3, 3, 3], 90)).round(1)
    with pytest.warns(formda.FormdaWarning, match="'x0', 'x1'.* failed the tolerance test"):
        formda.lda("g ~ .", frame(shares, np.arange(90) % 2))


def test_a_subjects_conditions_are_swapped_whole(rng):
    data = crossed_subjects(rng, 30, 3)
    sample = formda.lda("g ~ .", data, subject="id").sample
    swapped = pd.Series(next(shuffles(sample, rng)) != sample.y).groupby(data["id"]).mean()
    assert set(swapped) == {0, 1}


def test_under_sampling_weights_welchs_test_is_design_based(rng):
    data, w = normal_groups(rng, (40, 30), 1, 0.5), rng.uniform(1, 9, 70)
    means, variances, dfs = [], [], []
    for rows in (slice(40), slice(40, 70)):
        x, v = data["x0"].to_numpy()[rows], w[rows]
        n = v.sum() ** 2 / (v @ v)
        means.append(np.average(x, weights=v))
        variances.append((v**2 @ (x - means[-1]) ** 2) / v.sum() ** 2 * n / (n - 1))
        dfs.append(n - 1)
    df = sum(variances) ** 2 / (np.square(variances) / dfs).sum()
    expected = stats.f.sf((means[0] - means[1]) ** 2 / sum(variances), 1, df)
    found = formda.lda("g ~ x0", data, weights=w).univariate_tests()["pvalue_welch"].item()
    assert found == pytest.approx(expected)
