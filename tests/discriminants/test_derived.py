"""What a new discriminant method gets through the plugin door."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

import formda
from formda.api import fit_method
from formda.plots.canvas import draw
from formda.plugin import CanonicalResults, DerivedDiscriminant, Method, drawing, tune_calibrated
from tests.calibration.claims_derived import DERIVED, spectra
from tests.calibration.populations import normal_groups


def method(fit):
    return Method("new", fit, scaled=True, weights=True, priors=True, results=CanonicalResults)


@dataclass(frozen=True)
class Bumps:
    centers: np.ndarray

    def transform(self, x):
        return np.exp(-((x[:, None] - self.centers) ** 2).sum(axis=2))


@dataclass(frozen=True, eq=False)
class Bumpy(DerivedDiscriminant):
    size: int


def fit_bumps(sample):
    return Bumpy.fit(sample, Bumps(sample.x[::2]), shrinkage=0.01, temperature=3, size=7)


def test_flexible_features_are_reported_by_validated_scores(rng):
    fit = fit_method(method(fit_bumps), "g ~ .", normal_groups(rng, (40, 40), 3), {})
    assert fit.model.size == 7
    assert fit.canonical_correlations.item() > 0.5 > 0.3 > fit.validated_correlations.item()
    assert "Eigenvalues" not in fit.summary()
    assert fit.summary()["Canonical correlations"].iloc[0, 0] == fit.validated_correlations.item()
    assert "cross-validated" in fit.plot("scores").axes[0].get_xlabel()
    assert "calibrated" in fit.describe()
    assert "canonical correlation" not in fit.describe()


def test_with_all_the_columns_typicality_is_close_to_the_exact_one(rng):
    data, new = (normal_groups(rng, (400, 400), 1, 2) for _ in range(2))
    fit = fit_method(method(lambda s: DerivedDiscriminant.fit(s, np.eye(1))), "g ~ .", data, {})
    exact = formda.lda("g ~ .", data).typicality(new)
    assert abs(fit.typicality(new) - exact)[exact < 0.2].max(axis=None) < 0.06


def test_a_wild_training_row_and_rows_with_gaps(rng):
    data = spectra(rng, 30, 2)[0]((30, 30))
    data.iloc[0, :30] += 5 * rng.standard_normal(30)
    data.loc[1, "x0"], data.loc[2, "g"] = np.nan, np.nan
    regions = fit_method(DERIVED, "g ~ .", data, {}).regions()
    assert regions.index.equals(data.index)
    assert not regions.loc[0].any()
    assert regions.isna().any(axis=1).tolist() == [i == 1 for i in range(60)]
    assert regions.loc[2:29, "a"].mean() > 0.85


def test_regions_are_withheld_after_imputation(rng):
    data = normal_groups(rng, (20, 20), 8, 2)
    data.loc[::3, "x1"] = np.nan
    with pytest.raises(formda.FormdaError, match="egions"):
        fit_method(DERIVED, "g ~ .", data, {"missing": "keep"}).regions()


def test_a_group_of_two_has_no_region(rng):
    data = normal_groups(rng, (20, 20, 2), 8, 2)
    typicality = fit_method(DERIVED, "g ~ .", data, {}).typicality(data)
    assert typicality.isna().mean().tolist() == [0, 0, 1]


def test_regions_take_frequencies_as_rows_and_dask_as_pandas(rng):
    import dask.dataframe as dd

    data, new = (normal_groups(rng, (20, 20), 8, 2) for _ in range(2))
    counts = rng.integers(1, 4, 40)
    weighted = fit_method(DERIVED, "g ~ .", data, {"weights": counts})
    repeated = fit_method(DERIVED, "g ~ .", data.loc[data.index.repeat(counts)], {})
    assert_allclose(weighted.typicality(new), repeated.typicality(new), atol=1e-6)
    assert weighted.regions(dd.from_pandas(new, 2)).compute().equals(weighted.regions(new))


def test_the_temperature_has_the_least_log_loss(rng):
    sample = formda.lda("g ~ .", normal_groups(rng, (90, 60), 1, 1.5)).sample
    densities = -20 * (sample.x - [0, 1.5]) ** 2

    def loss(t):
        return -log_softmax(densities / t + np.log(sample.priors), 1)[range(150), sample.y].mean()

    def path(train, test):
        return iter([None, densities[test], 0 * densities[test]])

    tuning, temperature = tune_calibrated(sample, "abc", path)
    best = minimize_scalar(loss, bounds=(1, 1000))
    assert (tuning.best, tuning.losses[0]) == ("b", np.inf)
    assert temperature == pytest.approx(best.x, rel=0.03)
    assert tuning.losses[1] == pytest.approx(best.fun, rel=1e-3)


def test_profiles_use_the_numbers_in_names_only_if_they_are_in_order():
    def axes(numbers):
        names = [f"cm_{number}" for number in numbers]
        return draw(lambda ax: drawing.profiles(ax, np.ones(40), names, "Loading"), None).axes[0]

    assert axes(np.linspace(4000, 3980.5, 40)).get_xlim() == (4000, 3980.5)
    assert len(axes(np.roll(np.arange(40), 1)).patches) == 25


@pytest.mark.parametrize("subjects", [None, np.arange(40) // 2])
@pytest.mark.parametrize("shift", [1.0, -1.0])
def test_luck_shrinks_log_densities_by_james_and_steins_factor(shift, subjects, rng):
    y = np.arange(40) // 20
    leads = shift + rng.standard_normal(40)
    data = pd.DataFrame({"x": leads * (2 * y - 1), "g": y})
    sample = formda.linear("g ~ x", data, subject=subjects).sample

    def path(train, test):
        yield sample.x[test] * [-9, 9]

    plain, wary = (tune_calibrated(sample, "a", path, luck=luck)[1] for luck in (0, 4))
    units = leads if subjects is None else leads.reshape(20, 2).sum(axis=1)
    z2 = len(units) * units.mean() ** 2 / units.var()
    assert plain / wary == pytest.approx(1 - 4 / z2 if shift > 0 else 0.05)
