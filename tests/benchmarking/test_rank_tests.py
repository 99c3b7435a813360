"""Ranks and their tests, and what is said and drawn of them."""

from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from matplotlib.text import Text
from numpy.testing import assert_allclose
from scipy import stats

from formda import FormdaWarning
from formda.benchmarking import rank_tests
from tests.support import benchmark_of, frozen

R = frozen("ranks")


def ladder(n, k):
    """Every data set has the methods in one order, and no two differences tie."""
    return 0.9 - np.outer(1 + np.arange(n) / 50, np.arange(k)) / 30


@pytest.mark.parametrize("name", R)
@pytest.mark.filterwarnings("ignore:.*too few")
def test_against_r(name):
    r = R[name]
    result = benchmark_of(0.1 + np.divide(r["scores"], 3e6))  # rounding must not break the ties
    names = ["chi2", "chi2_pvalue", "statistic", "pvalue"]
    assert_allclose(result.friedman()[names], [r[name] for name in names])
    assert_allclose(result.ranks.sort_index(), r["ranks"])
    found = result.tests()[["statistic", "pvalue", "pvalue_adjusted"]]
    assert_allclose(found.T, [r["v"], r["pvalues"], r["adjusted"]])


@pytest.mark.parametrize(("n", "k"), [(2, 2), (3, 2), (8, 2), (3, 3)])
def test_friedman_holds_its_level_over_every_outcome_where_f_does_not(n, k):
    tables = np.array(list(product(permutations(range(k)), repeat=n)), dtype=float)
    tests = [rank_tests.friedman(table) for table in tables]
    chi2 = np.array([test.chi2 for test in tests])
    assert np.mean([test.f_pvalue < 0.05 for test in tests]) > 0.07
    assert_allclose([t.pvalue for t in tests], (chi2 >= chi2[:, None]).mean(axis=1), atol=0.01)


def test_signed_ranks_that_all_tie_are_a_sign_test_where_the_normal_is_too_bold():
    test = rank_tests.signed_ranks(np.array([1.0] * 7 + [-1]), np.zeros(8))
    assert test.pvalue == pytest.approx(stats.binomtest(7, 8).pvalue)
    assert rank_tests.signed_ranks(np.ones(5), np.zeros(5)).pvalue == 2 / 32


@settings(max_examples=15)
@given(arrays(float, (7, 3), elements=st.sampled_from([0.1, 0.2, 0.3, 0.7, np.nan])))
def test_the_order_of_rows_and_columns_does_not_matter(scores):
    assert rank_tests.friedman(scores) == rank_tests.friedman(scores[::-1, ::-1])
    one, other = (rank_tests.signed_ranks(*scores.T[order]) for order in ([0, 1], [1, 0]))
    assert (one.wins, one.ties, one.pvalue) == (other.losses, other.ties, other.pvalue)


@pytest.mark.parametrize(("k", "control", "n"), [(2, None, 6), (6, None, 10), (6, "m0", 8)])
def test_too_few_data_sets_get_no_verdict_and_one_more_can(k, control, n):
    few, enough = benchmark_of(ladder(n - 1, k), control), benchmark_of(ladder(n, k), control)
    for text in (few.describe(), " ".join(str(few.summary()).split())):
        assert "too few for any pair" in text and f"at least {n}" in text
        assert "shown to differ" not in text
    with pytest.warns(FormdaWarning, match="too few"):
        assert few.tests()["pvalue_adjusted"].min() > 0.05
    assert "m0 was better than m1" in enough.describe()
    assert enough.tests()["pvalue_adjusted"].max() < 0.05


def test_less_is_better_for_a_loss():
    result = benchmark_of(ladder(8, 2), criterion="log_loss")
    test = result.tests().loc["m0", "m1"]
    assert result.ranks.to_dict() == {"m1": 1, "m0": 2}
    assert test["losses"] == 8 and test["difference"] > 0
    assert "m1 was better than m0" in result.describe()


def test_a_failure_ranks_last_and_is_the_greatest_loss():
    scores = ladder(8, 2)
    scores[0, 0] = np.nan
    result = benchmark_of(scores)
    assert result.ranks["m0"] == 9 / 8
    assert result.tests().loc["m0", "m1"]["statistic"] == sum(range(8))
    assert np.isnan(result.summary()["Mean ranks"].loc["m0", "mean"])
    assert "could not validate m0 on set 0" in result.describe()
    assert "It broke." in result.report().as_markdown()


def test_a_method_or_data_set_without_any_figure_changes_no_rank_or_test(rng):
    scores = rng.uniform(0.6, 0.9, (10, 3))
    padded = np.pad(scores, (0, 1), constant_values=np.nan)
    result, without = benchmark_of(padded), benchmark_of(scores)
    assert result.ranks.equals(without.ranks) and result.tests().equals(without.tests())
    assert result.friedman().equals(without.friedman())
    for text in result.describe(), " ".join(str(result.summary()).split()):
        assert "m3 was left out" in text and "set 10 was left out" in text
        assert "than m3" not in text and "ranks last" not in text
    assert "m3" not in {text.get_text() for text in result.plot("cd").findobj(Text)}
    assert "the control, m3, has no figure" in benchmark_of(padded, "m3").describe()


def test_the_diagram_joins_only_methods_that_were_not_shown_to_differ(rng):
    labels = ["$a$", "_b*c*", "{c}", "d"]
    scores = np.array([0.9, 0.9, 0.7, 0.7]) + rng.normal(0, 0.01, (12, 4))
    result = benchmark_of(scores, labels=labels)
    (ax,) = result.plot("cd").axes
    bars = [line.get_xdata() for line in ax.lines if line.get_gid() == "clique"]
    assert_allclose(bars, result.ranks.to_numpy().reshape(2, 2), atol=0.02)
    for figure in (ax.figure, result.plot()):
        texts = {text.get_text(): text for text in figure.findobj(Text)}
        assert set(labels) <= set(texts) and not texts["$a$"].get_parse_math()
    assert "_b*c* was better than" in result.describe()
    (ax,) = benchmark_of(scores[:4]).plot("cd").axes
    assert "too few" in ax.get_xlabel() and not any(line.get_gid() for line in ax.lines)
