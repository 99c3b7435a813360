"""A few runs of each simulation: enough to catch a rate that is far past its limit."""

import numpy as np
import pytest

from tests.calibration.harness import simulations

QUICK = [simulation for simulation in simulations() if simulation.quick]


@pytest.mark.parametrize("simulation", QUICK, ids=lambda simulation: simulation.name)
def test_rates_keep_to_their_limits(simulation):
    outcomes = simulation.run(simulation.quick)
    assert outcomes
    for claim, found in outcomes.items():
        limit = np.clip(np.mean(found), claim.low, claim.high)
        variance = np.var(found) if claim.kind == "mean" else limit * (1 - limit)
        assert abs(np.mean(found) - limit) <= 2.5 * np.sqrt(variance / len(found)), claim
