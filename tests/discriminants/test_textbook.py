"""Rotation, tests of terms, potency, screening and the smaller tables of the textbooks."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import formda
from formda.numerics.varimax import varimax
from tests.support import frozen, reference_data, simulate, with_gaps

DATA = simulate(200, 5, 4)
X = DATA.drop(columns="group")
COPIES = np.arange(200) % 3 + 1
FITS = {
    "linear": lambda **k: formda.discriminant("group ~ .", DATA, **k),
    "quadratic": lambda **k: formda.qda("group ~ .", DATA, **k),
    "shrunk": lambda **k: formda.discriminant("group ~ .", DATA, shrinkage=0.3, **k),
    "stepwise": lambda **k: formda.stepwise("group ~ .", DATA, **k),
    "robust": lambda **k: formda.discriminant("group ~ .", DATA, robust=True, **k),
    "incomplete": lambda **k: formda.discriminant(
        "group ~ .", with_gaps(DATA, 0.1), missing="keep", **k
    ),
    "weighted": lambda **k: formda.discriminant("group ~ .", DATA, weights=COPIES / 7, **k),
    "subjects": lambda **k: formda.discriminant(
        "group ~ .", DATA, subject=np.arange(200) // 2, **k
    ),
    "no rows": lambda **k: formda.discriminant_from_stats(
        X.groupby(DATA["group"]).mean(), X.cov(), DATA["group"].value_counts(), **k
    ),
    "reduced": lambda **k: formda.discriminant("group ~ .", DATA, n_functions=2, **k),
    "eigen": lambda **k: formda.discriminant("group ~ .", DATA, rule="eigen-weighted", **k),
}


@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
@pytest.mark.parametrize("case", frozen("textbook"), ids=lambda case: case["data"])
def test_against_r(case):
    fit = formda.discriminant(case["formula"], reference_data(case["data"]), rotate="varimax")
    found, expected = fit.standardized_params.to_numpy(), np.array(case["rotated"])
    found, expected = (np.sort(abs(v), axis=0) for v in (found, expected))
    assert_allclose(found[:, found[-1].argsort()], expected[:, expected[-1].argsort()], atol=1e-6)
    tests = fit.term_tests()[["F", "df1", "df2", "pvalue", "partial_eta_squared"]]
    assert_allclose(tests.loc[case["formula"].split(" ~ ")[1].split(" + ")], case["terms"], 1e-7)
    assert_allclose(fit.manova("pillai-samson").loc["Hotelling-Lawley"], case["trace"], 1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_varimax_recovers_simple_structure(seed):
    rng = np.random.default_rng(seed)
    simple = np.eye(4)[np.arange(12) % 4] * rng.uniform(0.3, 2, (12, 1))
    mixed = simple @ np.linalg.qr(rng.standard_normal((4, 4)))[0]
    assert_allclose(np.sort(abs(mixed @ varimax(mixed))), np.sort(simple), atol=1e-8)


@pytest.mark.parametrize("kind", FITS)
def test_rotation_turns_the_functions_and_nothing_else(kind):
    plain, fit = FITS[kind](), FITS[kind](rotate="varimax")
    turn = fit.rotation.to_numpy()
    assert_allclose(turn.T @ turn, np.eye(3), atol=1e-12)
    assert abs(turn[0, 0]) < 0.999
    for name in ("params", "standardized_params", "structure", "centroids"):
        assert_allclose(getattr(fit, name), getattr(plain, name).to_numpy() @ turn, atol=1e-10)
    assert_allclose(fit.transform(X), plain.transform(X).to_numpy() @ turn, atol=1e-10)
    assert_allclose(fit.casewise(X)[fit.functions], fit.transform(X))
    assert fit.predict(X).equals(plain.predict(X))
    assert fit.predict_proba(X).equals(plain.predict_proba(X))
    assert fit.eigenvalues.equals(plain.eigenvalues)
    assert (fit.standardized_params.sum() > 0).all()
    assert fit.potency.between(0, 1).all()
    if kind != "subjects":  # whose permutation test is slow
        summary = fit.summary(full=True)
        assert "before rotation" in str(summary.table("Eigenvalues"))
        assert "After varimax" in str(summary.table("Structure matrix"))
    assert ("Screening" in str(fit.assumptions())) == fit.has_rows


def test_rotated_members_describe_the_rotated_scores():
    fit = FITS["linear"](rotate="varimax")
    scores = fit.transform()
    between = (scores.groupby(DATA["group"]).transform("mean") ** 2).sum()
    assert_allclose(fit.variance_shares, between / between.sum())
    assert fit.variance_shares.is_monotonic_decreasing
    assert_allclose(fit.total_structure, np.corrcoef(X.T, scores.T)[:5, 5:])
    assert (fit.validated_scores.corrwith(scores) > 0.95).all()
    assert FITS["reduced"](rotate="varimax").rotation["LD3"].tolist() == [0, 0, 1]


def test_what_cannot_be_rotated_says_so():
    with pytest.raises(formda.FormdaError, match="rotate"):
        FITS["linear"](rotate="promax")
    with pytest.raises(formda.FormdaError, match="cannot be rotated"):
        FITS["linear"](rotate="varimax", rule="sd-cutoff")
    with pytest.warns(formda.FormdaWarning, match="Nothing was rotated"):
        assert not formda.discriminant("group ~ x0", DATA, rotate="varimax").is_rotated
    resamples = FITS["linear"](rotate="varimax").bootstrap(20)
    with pytest.raises(formda.FormdaError, match="Rotated functions"):
        resamples.conf_int("structure")
    assert "Rotated functions" in str(resamples.summary())


@pytest.mark.parametrize("kind", FITS)
def test_terms_get_pvalues_only_where_they_hold(kind):
    fit = FITS[kind]()
    if kind == "shrunk":
        with pytest.raises(formda.FormdaError, match="Shrinkage"):
            fit.term_tests()
        return
    tests, holds = fit.term_tests(), kind not in {"stepwise", "robust", "incomplete", "subjects"}
    assert (tests["F"] > 0).all()
    assert tests["pvalue"].notna().tolist() == [holds] * len(tests)
    assert tests["pvalue_welch"].notna().tolist() == [holds and fit.has_rows] * len(tests)
    if kind == "stepwise":
        assert_allclose(tests["F"], fit.candidates()["F"][tests.index])


def test_a_single_term_has_welchs_t_test():
    data = simulate(50, 1, 2, effect=0.3)
    expected = stats.ttest_ind(*(x for _, x in data.groupby("group")["x0"]), equal_var=False)
    tests = formda.discriminant("group ~ x0", data).term_tests()
    assert_allclose(tests["pvalue_welch"], expected.pvalue)


def test_sums_of_squares_totals_and_potency():
    fit, centered = FITS["linear"](), X - X.groupby(DATA["group"]).transform("mean")
    assert_allclose(fit.within_sscp, centered.T @ centered)
    assert_allclose(fit.within_sscp + fit.between_sscp, 199 * X.cov())
    assert_allclose([fit.total_means, fit.total_sds], [X.mean(), X.std()])
    # Unrotated, a predictor's potency is its own ratio B/W over the sum of the eigenvalues.
    ratios = np.diag(fit.between_sscp) / np.diag(fit.within_sscp)
    assert_allclose(fit.potency, ratios / fit.eigenvalues.sum())
    named = formda.discriminant("group ~ .", DATA.replace("g0", "Total")).summary()
    assert_allclose(named["Group means"]["Mean"].iloc[:, [0, -1]].T, [fit.means.iloc[0], X.mean()])


@pytest.mark.parametrize("covariance", ["pooled", "separate"])
def test_pairwise_functions_are_log_odds(covariance):
    fit = FITS["linear"](covariance=covariance)
    w, x = fit.pairwise_functions["g1", "g3"], X.iloc[0].to_numpy()
    values = np.array([1, *x, *np.outer(x, x)[np.triu_indices(5)]])[: len(w)]
    proba = fit.predict_proba().iloc[0]
    assert_allclose(w @ values, np.log(proba["g1"] / proba["g3"]))


def test_isolation_is_ahrens_and_laeuters_in_equal_groups():
    pairs = formda.discriminant("species ~ .", formda.datasets.load("iris")).pairwise(0.01)
    factor = 144 / (4 * 147) * 50 * 50 / (2 * (50 + 50 + 2 * 50 * 50))
    assert_allclose(pairs["F_isolation"], factor * pairs["D2"])
    assert_allclose(pairs["F_critical"], stats.f.isf(0.01, 4, 144))


@pytest.mark.parametrize("options", [{}, {"shrinkage": 0.2}, {"weights": COPIES}])
def test_screening_is_of_the_observed_values(options):
    data = with_gaps(DATA, 0.1)
    data.loc[3, "x1"] = 40
    fit = formda.discriminant("group ~ .", data, missing="keep", **options)
    rows = data.loc[data.index.repeat(options.get("weights", 1))]
    by = rows.melt("group").groupby(["variable", "group"])["value"]
    z = by.transform(lambda x: (x - x.mean()) / x.std()).groupby(by.ngroup())
    far = z.agg(lambda x: (x.abs() > 3.29).sum())
    expected = [by.count(), by.skew(), by.agg(pd.Series.kurt), z.min(), z.max(), far]
    assert far.sum() > 0
    assert_allclose(fit.assumptions()["Screening"], np.transpose(expected), atol=1e-9)
