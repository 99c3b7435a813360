import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.stats.multitest import multipletests

from formda.numerics.distributions import holm


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_statsmodels_and_skips_missing_tests(pvalues):
    expected = multipletests(pvalues, method="holm")[1]
    assert_allclose(holm(np.array([np.nan, *pvalues])), [np.nan, *expected])
