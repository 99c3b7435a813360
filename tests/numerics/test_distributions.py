import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests

from formda.numerics.arrays import midranks
from formda.numerics.distributions import binomial_tail, holm


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_statsmodels_and_skips_missing_tests(pvalues):
    expected = multipletests(pvalues, method="holm")[1]
    assert_allclose(holm(np.array([np.nan, *pvalues])), [np.nan, *expected])


@given(st.integers(-1, 12), st.integers(0, 10), st.floats(0.01, 0.99))
def test_binomial_tail_equals_scipy_past_both_ends(hits, n, chance):
    assert_allclose(binomial_tail(hits, n, chance), stats.binom.sf(hits - 1, n, chance))


@given(st.lists(st.sampled_from([-np.inf, -1, 0, 0.5, 2, np.inf]), min_size=12, max_size=12))
def test_midranks_equal_scipy(values):
    for shape in [(12,), (3, 4), (12, 1)]:
        table = np.reshape(values, shape)
        assert_allclose(midranks(table), stats.rankdata(table, axis=-1))
