"""Robust fits, the outliers that every summary names, and the groups' shares in new rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize

import formda
from formda import FormdaError
from formda.numerics.mcd import Trimming, medians_of, robust_scores
from tests.support import frozen, simulate, with_gaps

R = frozen("robust")
CLEAN = simulate(100, 4, 2, seed=2)
SLIPS = [7, 31, 58]
DIRTY = CLEAN.assign(x1=CLEAN["x1"].mask(CLEAN.index.isin(SLIPS), 999))


@pytest.mark.parametrize("species", R["subsets"])
def test_the_raw_subset_is_as_tight_as_robustbases(iris, species):
    x = iris[iris["species"] == species].drop(columns="species").to_numpy()
    y, w = np.zeros(50, dtype=int), np.ones(50)
    ours, theirs = Trimming(robust_scores(x, y, w), y, w).raw() > 0, np.array(R["subsets"][species])
    assert ours.sum() == len(theirs)
    log_dets = [np.linalg.slogdet(np.cov(x[rows].T))[1] for rows in (ours, theirs - 1)]
    assert log_dets[0] == pytest.approx(log_dets[1], abs=0.05)


def test_the_estimates_are_near_rrcovs():
    data = pd.DataFrame(R["x"]).add_prefix("x").assign(group=R["group"])
    fit, spoilt = formda.discriminant("group ~ .", data, robust=True), np.array(R["spoilt"]) - 1
    sds = np.sqrt(np.diagonal(R["covariance"]))
    assert set(spoilt) <= set(fit.outliers)
    errors = sds / np.sqrt(fit.counts.to_numpy())[:, None]  # rrcov sets more good rows aside
    assert (abs(fit.means - np.array(R["means"])) < errors).all(axis=None)
    assert_allclose(np.sqrt(np.diagonal(fit.pooled_cov)), sds, rtol=0.1)
    assert (fit.predict() != R["predicted"]).sum() <= 3


@pytest.mark.parametrize("covariance", ["pooled", "separate"])
def test_slips_are_set_aside_and_the_rule_is_that_of_the_clean_data(covariance):
    fit = formda.discriminant("group ~ .", DIRTY, robust=True, covariance=covariance)
    clean = formda.discriminant("group ~ .", CLEAN, covariance=covariance)
    assert set(SLIPS) <= set(fit.outliers)
    assert len(fit.outliers) < 15
    assert_allclose(fit.means, DIRTY.drop(fit.outliers).groupby("group").mean())
    assert (fit.predict(CLEAN) == clean.predict(CLEAN)).mean() > 0.9
    assert fit.wilks_test()["pvalue"].isna().all()
    assert (fit.typicality().loc[SLIPS] < 1e-9).all(axis=None)
    assert "minimum covariance determinant" in fit.describe()
    assert "set aside" in str(fit.summary(full=True)) + str(fit.assumptions())


def test_the_covariance_of_normal_rows_is_not_too_small():
    data = simulate(20_000, 3, 2)
    robust, plain = (formda.lda("group ~ .", data, robust=r) for r in (True, False))
    assert_allclose(robust.pooled_cov, plain.pooled_cov, atol=0.02)
    assert len(robust.outliers) == pytest.approx(500, rel=0.15)


@given(st.integers(0, 1000))
def test_a_robust_fit_takes_frequencies_for_rows_and_ignores_units(seed):
    data, counts = simulate(50, 3, 2, seed), np.random.default_rng(seed).integers(1, 4, 50)
    repeated = data.loc[data.index.repeat(counts)].assign(x0=lambda d: 1e4 - 30 * d["x0"])
    weighted = formda.lda("group ~ .", data, robust=True, weights=counts)
    assert set(weighted.outliers) == set(formda.lda("group ~ .", repeated, robust=True).outliers)
    x = data.iloc[:, :3].to_numpy()
    assert_allclose(medians_of(x, counts), np.median(x.repeat(counts, axis=0), axis=0))


def test_a_rare_level_is_no_outlier():
    data = CLEAN.assign(kind=["rare"] * 3 + ["usual"] * 97, flag=[0] * 96 + [1] * 4)
    for robust in (False, True):
        found, without = (formda.lda("group ~ .", d, robust=robust).outliers for d in (data, CLEAN))
        assert found.equals(without)
        coded = data.assign(flag=data["flag"].mask(data.index == 50, 99))
        assert 50 in formda.lda("group ~ .", coded, robust=robust).outliers


def test_too_few_cases_for_a_robust_estimate_are_refused():
    small = pd.concat([CLEAN, CLEAN[:3].assign(group="few")])
    with pytest.raises(FormdaError, match="4 cases in each group, and 'few' has only 3"):
        formda.lda("group ~ .", small, robust=True)
    with pytest.raises(FormdaError, match="10 cases in each group, and 'g1' has only"):
        formda.qda("group ~ .", pd.concat([CLEAN[CLEAN["group"] == "g0"], CLEAN[:12]]), robust=True)
    with pytest.raises(FormdaError, match="30 predictors needs 64 cases"):
        formda.lda("group ~ .", simulate(50, 30, 2), robust=True)
    twin = CLEAN.assign(x3=CLEAN["x0"].mask(CLEAN.index < 10, CLEAN["x3"]))
    with pytest.raises(FormdaError, match="agree exactly in 'x0', 'x3'"):
        formda.lda("group ~ .", twin, robust=True)
    with pytest.raises(FormdaError, match="rows in memory"):
        formda.lda("group ~ .", iter([CLEAN]), robust=True)


@pytest.mark.parametrize("options", [{}, {"shrinkage": "cv"}, {"missing": "keep"}])
def test_the_default_summary_names_slips_that_hide_each_other(options):
    data = DIRTY.assign(case=[f"c{i}" for i in range(100)])
    if "missing" in options:
        data = with_gaps(data, 0.1).assign(x1=data["x1"])
    fit = formda.lda("group ~ .", data, id="case", **options)
    assert fit.outliers.tolist() == SLIPS
    assert "'c7', 'c31', 'c58'" in " ".join(str(fit.summary()).split())
    assert "outliers" not in str(formda.lda("group ~ .", CLEAN, **options).summary())


def test_a_row_that_is_odd_only_as_a_whole_is_named():
    data = CLEAN.assign(x1=CLEAN["x0"] + 0.05 * CLEAN["x1"])
    data.loc[40, "x1"] += 1
    assert formda.lda("group ~ .", data).outliers.tolist() == [40]


def test_shares_maximize_the_likelihood_of_the_mixture():
    data = simulate(3000, 2, 3, effect=0.8)
    fit, new = formda.lda("group ~ .", data[:600], priors="equal"), data[600:]
    new = new[(new["group"] != "g0") | (new.index % 6 == 0)]
    densities = np.exp(-fit.mahalanobis(new).to_numpy() / 2)

    def loss(logits):
        return -np.log(densities @ np.exp(logits) / np.exp(logits).sum()).mean()

    best = np.exp(optimize.minimize(loss, np.zeros(3), jac="3-point", tol=1e-10).x)
    shares, truth = fit.group_shares(new.drop(columns="group")), new["group"].value_counts(True)
    assert_allclose(shares["estimate"], best / best.sum(), atol=1e-5)
    assert ((shares["lower"] < truth[fit.groups]) & (truth[fit.groups] < shares["upper"])).all()
    assert fit.without_data().group_shares(new)["lower"].isna().all()


def test_a_group_is_not_set_aside_for_being_more_spread_out():
    data = simulate(220, 4, 2, effect=0).assign(group=["usual"] * 200 + ["wide"] * 20)
    data.iloc[200:, :4] *= 5
    assert (formda.lda("group ~ .", data, robust=True).outliers >= 200).sum() <= 3


def test_a_robust_fit_drops_a_repeated_column_like_any_other():
    with pytest.warns(formda.FormdaWarning, match="'twin' was dropped"):
        fit = formda.lda("group ~ .", DIRTY.assign(twin=DIRTY["x0"]), robust=True)
    assert_allclose(fit.params, formda.lda("group ~ .", DIRTY, robust=True).params)


@pytest.mark.parametrize("name", ["stepwise", "pca_lda", "sparse"])
def test_a_slip_is_named_even_if_it_knocks_its_column_out(iris, name):
    iris.loc[70, "petal_length"] = 480
    fit = formda.fit(name, "species ~ .", iris)
    assert fit.outliers.tolist() == [70]
    assert "group: 71." in " ".join(str(fit.summary()).split())


def test_shares_count_incomplete_rows_and_doubt_foreign_ones(iris):
    gappy = iris.assign(sepal_width=iris["sepal_width"].mask(iris["species"] == "setosa"))
    with pytest.warns(formda.FormdaWarning, match="no interval"):
        shares = formda.lda("species ~ .", iris).group_shares(gappy)
    assert_allclose(shares["estimate"], 1 / 3, atol=0.02)
    with pytest.warns(formda.FormdaWarning, match="unlike every group"):
        shares = formda.lda("species ~ .", iris[50:]).group_shares(iris[:50])
    assert (shares["upper"] - shares["lower"] > 0.04).all()


def test_slips_do_not_swamp_what_a_robust_fit_measures_in_folds(iris):
    iris.loc[::17, "sepal_width"] *= 10
    fit = formda.lda("species ~ .", iris, robust=True, shrinkage=0.1)
    assert fit.validated_correlations["LD1"] > 0.97
    assert not fit.regions(iris[1:2].assign(sepal_width=20), alpha=0.01).any(axis=None)
    assert not fit.regions().loc[::17].any(axis=None)


@pytest.mark.parametrize("shrinkage", [None, 0.1])
def test_foreign_rows_count_by_their_weights(iris, shrinkage):
    fit = formda.lda(
        "species ~ .", iris.assign(w=1 + iris.index % 2), weights="w", shrinkage=shrinkage
    )
    new = iris.assign(w=1)
    new.loc[:4, ["sepal_length", "w"]] = 40, 200
    with pytest.warns(formda.FormdaWarning, match="87% of the rows are unlike"):
        fit.group_shares(new)
