import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from formda.numerics.moments import accumulate
from formda.numerics.rank import dependencies


def moments(x, codes, weights=None):
    return accumulate(lambda rows: x[rows].T, x.shape[1], codes, 3, weights)


@given(
    st.integers(0, 999), st.integers(1, 59), st.sampled_from([1, 4, 40]), st.sampled_from([0, 1e6])
)
def test_merged_moments_equal_numpys(seed, cut, p, offset):
    rng = np.random.default_rng(seed)
    x, codes, w = (
        offset + rng.standard_normal((60, p)),
        np.arange(60) // 20,
        rng.uniform(0.5, 2, 60),
    )
    merged = moments(x[:cut], codes[:cut], w[:cut]) + moments(x[cut:], codes[cut:], w[cut:])
    for j in range(3):
        rows, weights = x[codes == j], w[codes == j]
        assert_allclose(merged.means[j], np.average(rows, 0, weights))
        assert_allclose(
            merged.scatters[j], np.cov(rows.T, aweights=weights, ddof=0) * weights.sum(), atol=1e-7
        )


def test_many_blocks_keep_a_constant_exact_and_resist_a_wild_first_row(rng):
    x, codes = rng.standard_normal((50_000, 2)), rng.integers(3, size=50_000)
    x[:, 0], x[0, 1] = 0.1, 1e8
    found = moments(x, codes)
    assert not found.total[0].any()
    assert_allclose(
        found.squares[:, 1],
        [x[codes == j, 1].var() * (codes == j).sum() for j in range(3)],
        rtol=1e-12,
    )


def test_dependent_columns_are_found_whatever_their_units(rng):
    x = rng.standard_normal((30, 5))
    x[:, 3] = x[:, 0] - 2 * x[:, 2]
    x *= [1e-8, 1, 1e8, 1e4, 1]
    assert dependencies(x.T @ x) == {3: [0, 2]}
