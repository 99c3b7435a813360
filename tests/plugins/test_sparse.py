"""Sparse discriminant analysis, against R's sda, plain LDA and its own invariances."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import formda
from formda.cli import main
from tests.support import frozen, reference_data, simulate

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")


def markers(n, p, delta, seed=0):
    """Two groups that differ in x0 to x4 alone."""
    data = simulate(n, p, 2, seed, effect=0)
    data.iloc[:, :5] += delta * (data[["group"]] == "g1").to_numpy()
    return data


def untempered(fit, rows):
    return replace(fit.model.analysis, temperature=1).predict_proba(rows[fit.predictors].to_numpy())


@pytest.mark.parametrize("r", frozen("sparse"), ids=lambda r: f"{r['data']} {r['shrinkage']}")
def test_ranking_and_rule_equal_sdas(r):
    data = reference_data(r["data"])[:: r["step"]]
    fit = formda.sparse(f"{r['label']} ~ .", data, n_selected=3, shrinkage=r["shrinkage"])
    assert fit.ranking.index.tolist() == r["names"]
    assert fit.selected == r["names"][:3]
    assert_allclose(fit.ranking["score"], r["score"], rtol=1e-8)
    assert_allclose(fit.cat_scores, r["cat"], atol=1e-8)
    assert_allclose(untempered(fit, data.iloc[r["rows"]]), r["posterior"], atol=1e-6)  # R rounds


def test_full_shrinkage_ranks_by_students_t():
    data = markers(30, 50, 1)
    fit = formda.sparse("group ~ .", data, shrinkage=1)
    t = stats.ttest_ind(*(part[fit.ranking.index] for _, part in data.groupby("group"))).statistic
    assert_allclose(fit.cat_scores["g0"], t)
    assert_allclose(fit.ranking["score"], t**2)


def test_the_rule_is_shrunk_lda_on_the_selected_columns():
    data = simulate(40, 120, 3)
    fit = formda.sparse("group ~ .", data, n_selected=60, priors="equal")
    formula = "group ~ " + " + ".join(fit.predictors)
    plain = formda.discriminant(formula, data, shrinkage="auto", priors="equal")
    assert fit.shrinkage == pytest.approx(plain.model.pooled.shrinkage)
    assert_allclose(untempered(fit, data), untempered(plain, data), atol=1e-9)
    assert_allclose(abs(fit.params), abs(plain.params), atol=1e-9)
    scores = fit.params.iloc[0] + data[fit.predictors] @ fit.params.iloc[1:]
    assert_allclose(fit.transform(), scores, atol=1e-9)


def test_markers_are_found_and_new_rows_need_no_other_column():
    data, new = markers(60, 400, 2), markers(200, 400, 2, seed=1)
    fit = formda.sparse("group ~ .", data)
    assert set(fit.ranking.index[:5]) == {f"x{j}" for j in range(5)}
    assert fit.tuned == {"n_selected": len(fit.selected)}
    assert fit.n_selected == fit.tuning.set_index("n_selected")["log_loss"].idxmin() <= 20
    assert fit.predict(new[fit.selected]).equals(fit.predict(new))
    assert fit.regions(new[fit.selected]).any(axis=1).mean() > 0.9
    assert fit.assess(new).accuracy > 0.9
    assert fit.without_data().ranking.equals(fit.ranking)
    assert f"highest-ranked predictors were {fit.selected[0]}," in fit.describe()
    ticks = fit.plot("ranking").axes[0].get_yticklabels()
    assert [tick.get_text() for tick in ticks][::-1] == fit.ranking.index[:25].tolist()


def test_noise_validates_at_chance_and_names_no_predictor():
    fit = formda.sparse("group ~ .", markers(60, 500, 0), n_selected=20, priors="equal")
    assert fit.assess().accuracy > 0.9
    assert fit.validation.chance["pvalue"] > 0.05
    assert "highest-ranked" not in fit.describe()
    assert "may be noise" in " ".join(str(fit.summary()).split())


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([4, 60]))
def test_the_ranking_ignores_units_and_order_and_counts_weights(seed, g, p):
    rng, data = np.random.default_rng(seed), simulate(25, p, g, seed)
    weights = rng.integers(1, 4, 25)
    repeated = data.loc[data.index.repeat(weights)].sample(frac=1, random_state=seed)
    repeated.iloc[:, :p] = repeated.iloc[:, :p] * rng.lognormal(0, 3, p) + 5
    found = formda.sparse("group ~ .", data, weights=weights, n_selected=2).ranking
    wanted = formda.sparse("group ~ .", repeated.iloc[:, ::-1], n_selected=2).ranking
    pd.testing.assert_frame_equal(found, wanted, rtol=1e-6)


@pytest.mark.parametrize("sizes", [(2, 2), (1, 3), (2, 2, 1)])
def test_tiny_groups_and_twin_columns(sizes, rng):
    data = pd.DataFrame(rng.standard_normal((sum(sizes), 30))).add_prefix("x")
    data = data.assign(twin=data["x0"], group=np.repeat([*"abc"][: len(sizes)], sizes))
    fit = formda.sparse("group ~ .", data)
    assert_allclose(fit.predict_proba().sum(axis=1), 1)
    assert fit.ranking.loc["twin", "rank"] == fit.ranking.loc["x0", "rank"] + 1
    assert fit.summary().table("Ranking").data.index.equals(fit.ranking.index[:25])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_selected": 0}, "n_selected, unless 'cv', must be a whole number"),
        ({"n_selected": 5}, "only 4 columns"),
        ({"n_selected": 2, "subject": np.zeros(150)}, "two or more"),
        ({"shrinkage": 2}, "shrinkage, unless 'auto', must be a number from 0 to 1"),
    ],
)
def test_bad_options(iris, options, cause):
    with pytest.raises(formda.FormdaError, match=cause):
        formda.sparse("species ~ .", iris, **options)


def test_the_command_line(capsys):
    main(["sparse", "species ~ .", "iris", "--n-selected", "2"])
    assert "2 (given)" in capsys.readouterr().out
