"""Seeded simulations: validation must not flatter, and stated levels must hold."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import formda
from formda.discriminants.inference.tails import allowance
from formda.validation.bootstrapping import draw_counts, drawn_moments
from tests.support import simulate

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")


def noise(rng, n, p):
    return pd.DataFrame(rng.standard_normal((n, p))).assign(group=np.arange(n) % 2)


def repeated_measures(rng, subjects=16, rows=6, p=6):
    """Subjects differ from each other; their groups do not."""
    who = np.repeat(np.arange(subjects), rows)
    x = 2 * rng.standard_normal((subjects, p))[who] + rng.standard_normal((len(who), p))
    return pd.DataFrame(x).assign(group=who % 2, id=who)


def test_stepwise_on_noise_validates_at_chance(rng):
    fits = [formda.stepwise("group ~ .", noise(rng, 40, 30)) for _ in range(40)]
    assert np.mean([fit.cross_validate().accuracy for fit in fits]) == pytest.approx(0.5, abs=0.045)
    assert np.mean([fit.loo(reselect=False).accuracy for fit in fits]) > 0.62


def test_leave_one_out_on_noise_is_at_chance(rng):
    rates = [formda.discriminant("group ~ .", noise(rng, 20, 3)).loo().accuracy for _ in range(300)]
    assert np.mean(rates) == pytest.approx(0.5, abs=0.04)


def test_repeated_measures_on_noise_validate_at_chance(rng):
    samples = [repeated_measures(rng) for _ in range(50)]
    kept = [formda.discriminant("group ~ .", data, subject="id").loo().accuracy for data in samples]
    ignored = [formda.discriminant("group ~ . - id", data).loo().accuracy for data in samples]
    assert np.mean(kept) == pytest.approx(0.5, abs=0.06)
    assert np.mean(ignored) > 0.68


def test_with_subjects_the_permutation_test_replaces_the_others(rng):
    fit = formda.discriminant("group ~ .", repeated_measures(rng), subject="id")
    summary = fit.summary(full=True)
    assert "Permutation test" in summary
    assert "Wilks' tests" not in summary
    assert "pvalue" not in summary["MANOVA"]
    assert fit.wilks_test()["pvalue"].isna().all()
    assert np.ptp(fit.cross_validate().interval()) > 0.5  # as for 16 cases, not 96
    assert "permutation test" in fit.describe()


@pytest.mark.parametrize("covariance", ["pooled", "separate"])
def test_regions_cover_what_they_claim(covariance, rng):
    sizes, p = ([16, 4, 3], 10) if covariance == "pooled" else ([9, 7, 6], 3)
    codes, new, own = np.repeat([0, 1, 2], sizes), [], []
    for _ in range(300):
        train, test = (
            pd.DataFrame(rng.standard_normal((len(codes), p)) + codes[:, None]).assign(group=codes)
            for _ in range(2)
        )
        fit = formda.discriminant("group ~ .", train, covariance=covariance)
        new.append(fit.regions(test).to_numpy()[np.arange(len(codes)), codes])
        own.append(fit.regions().to_numpy()[np.arange(len(codes)), codes])
    assert np.mean(new) == pytest.approx(0.95, abs=0.015)
    assert np.mean(own) == pytest.approx(0.95, abs=0.015)


def test_a_row_may_lie_in_several_regions_or_none(iris):
    fit = formda.discriminant("species ~ .", iris)
    new = pd.DataFrame([fit.means[1:].mean(), fit.means.max() * 3, fit.means.iloc[0]])
    assert fit.regions(new).sum(axis=1).tolist() == [2, 0, 1]
    assert fit.regions(new.assign(sepal_width=[3, np.nan, 3])).isna().all(axis=1).tolist() == [
        False,
        True,
        False,
    ]


def test_the_permutation_test_finds_a_real_difference(iris):
    fit = formda.discriminant("species ~ .", iris)
    expected = [[fit.wilks_test()["wilks_lambda"].iloc[0], 0.01], [0.98, 0.01]]
    assert_allclose(fit.permutation_test(99), expected)


def test_resampled_moments_equal_refits(homes, rng):
    fit = formda.discriminant("group ~ .", homes)
    draws = draw_counts(fit.sample, 3, rng)
    for drawn, counts, means, within in zip(
        draws, *drawn_moments(fit.sample, fit.means.to_numpy(), draws), strict=True
    ):
        again = formda.discriminant("group ~ .", homes.loc[homes.index.repeat(drawn)])
        assert counts.tolist() == again.counts.tolist() == fit.counts.tolist()
        assert_allclose(means, again.means)
        assert_allclose(within / 200, again.pooled_cov)


def test_the_bootstrap_draws_whole_subjects(rng):
    fit = formda.discriminant("group ~ .", repeated_measures(rng), subject="id")
    draws = draw_counts(fit.sample, 20, rng).reshape(20, 16, 6)
    assert (draws == draws[..., :1]).all()
    assert draws.max() > 1


def test_bootstrap_intervals_have_the_width_of_the_sampling_spread():
    population = simulate(60_000, 3, 2, seed=3)
    fits = [
        formda.discriminant("group ~ .", population[start : start + 300])
        for start in range(0, 60_000, 300)
    ]
    spread = np.std(
        [fit.structure["LD1"] * np.sign(fit.centroids.iloc[0, 0]) for fit in fits], axis=0
    )
    intervals = [fit.bootstrap(300).conf_int("structure") for fit in fits[:10]]
    widths = np.mean([(i["upper"] - i["lower"])["LD1"] for i in intervals], axis=0)
    assert_allclose(widths, 3.92 * spread, rtol=0.25)


def test_skewed_scores_widen_the_intervals_and_normal_ones_do_not():
    normal = stats.norm.ppf(np.linspace(0.01, 0.99, 80))
    scores = np.array([normal, np.exp(normal) - np.exp(normal).mean()])
    found = allowance(scores, 80, 0.05)
    assert_allclose(found.reach, [1, stats.t.ppf(0.975, 2) / 1.96], rtol=1e-3)
    assert found.eigenvalues[0, 1] < 0.6 < 0.9 < found.eigenvalues[0, 0]
    assert_allclose(allowance(scores, 1e6, 0.05).eigenvalues, 1, atol=1e-3)


def test_the_632_plus_error_is_not_fooled_by_overfitting(rng):
    fits = [formda.discriminant("group ~ .", noise(rng, 50, 18)) for _ in range(12)]
    assert np.mean([1 - fit.assess().accuracy for fit in fits]) < 0.28
    assert np.mean([fit.bootstrap(40).error_632plus for fit in fits]) == pytest.approx(
        0.47, abs=0.06
    )


def test_splines_are_learned_again_without_the_row_left_out(homes):
    data, formula = homes[::4], "group ~ bs(price, df=4) + lot"
    fit = formda.discriminant(formula, data)
    refits = [
        formda.discriminant(formula, data.drop(i), priors=fit.priors).predict_proba(data.loc[[i]])
        for i in data.index
    ]
    assert_allclose(fit.loo().proba, pd.concat(refits), atol=1e-7)


def test_a_table_of_counts_validates_as_its_cases_do():
    table = pd.DataFrame({"sex": [*"ffmm"] * 2, "age": [*"yo"] * 4, "group": [0] * 4 + [1] * 4})
    counts = [20, 30, 70, 90, 80, 60, 25, 15]
    cases = formda.discriminant("group ~ .", table.loc[table.index.repeat(counts)])
    shown = formda.stepwise("group ~ .", table, weights=counts).summary()["Hit rate against chance"]
    assert shown.iloc[0, -1] == pytest.approx(cases.loo().accuracy)


def test_the_formula_for_regions_is_refused_for_repeated_measures(rng):
    fit = formda.discriminant("group ~ .", repeated_measures(rng), subject="id")
    with pytest.raises(formda.FormdaError, match="repeated measures"):
        fit.regions(n_functions=1)
    assert fit.regions().any(axis=1).mean() > 0.9  # from subjects that were held out
    assert fit.casewise()["typicality"].isna().all()
    assert "Outliers" not in fit.assumptions()


def test_only_long_work_shows_a_progress_bar(iris, capsys, monkeypatch):
    fit = formda.discriminant("species ~ .", iris)
    for delay, shown in ((1000, False), (0, True)):
        monkeypatch.setattr("formda.progress.DELAY_SECONDS", delay)
        fit.permutation_test(5)
        assert ("Permutations" in capsys.readouterr().err) == shown
