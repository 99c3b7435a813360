import numpy as np
import pytest
from scipy.spatial.distance import pdist

import formda
from tests.plugins.test_mds import scale


def test_the_reference_is_the_mean_stress_of_shuffled_matrices(rng):
    pairs = pdist(rng.normal(size=(8, 2)))
    fit = scale(pairs)
    test, shuffled = (
        fit.stress_test(199),
        [scale(rng.permutation(pairs)).stress for _ in range(100)],
    )
    assert test["reference"] == pytest.approx(np.mean(shuffled), rel=0.06)
    assert (test["stress"], test["pvalue"]) == (fit.stress, 1 / 200)


def test_a_map_with_room_for_anything_gets_no_verdict(iris):
    fit = formda.mds("~ sepal_length + petal_length", iris)
    assert "The stress is not tested" in fit.summary().as_text()
    with pytest.raises(formda.FormdaError, match="whatever their values"):
        fit.stress_test()
