"""A few runs of each simulation: enough to catch a rate that is far past its limit."""

import numpy as np
import pytest
from scipy import stats

from tests.calibration.harness import simulations

QUICK = [simulation for simulation in simulations() if simulation.quick]


@pytest.mark.parametrize("simulation", QUICK, ids=lambda simulation: simulation.name)
def test_rates_keep_to_their_limits(simulation):
    outcomes = simulation.run(simulation.quick)
    assert outcomes
    for claim, found in outcomes.items():
        limit = np.clip(np.mean(found), claim.low, claim.high)
        if claim.kind == "mean":
            assert abs(np.mean(found) - limit) <= 2.5 * np.sqrt(np.var(found) / len(found)), claim
        else:
            low, high = stats.binom.interval(0.998, len(found), limit)
            assert low <= np.sum(found) <= high, claim
