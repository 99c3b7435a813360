"""Simulations of what formda prints, and the rates that each claim must keep to."""

import importlib
import pkgutil
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

MAX_SIZE, MIN_COVERAGE = 0.07, 0.92


class Claim(NamedTuple):
    """Something printed, the kind of rate that is measured, and the limits of that rate."""

    name: str
    kind: str
    low: float = 0
    high: float = 1


def size(name, rejected):
    """A test or verdict that should not have fired."""
    return Claim(name, "size", high=MAX_SIZE), float(rejected)


def coverage(name, covered):
    """A 95% interval or region; `covered` may be the share of several."""
    return Claim(name, "coverage", low=MIN_COVERAGE), float(covered)


def power(name, rejected, at_least):
    """A test or verdict that should have fired."""
    return Claim(name, "power", low=at_least), float(rejected)


def mean(name, value, low, high):
    """A figure between 0 and 1 whose mean must lie near the truth."""
    return Claim(name, "mean", low, high), float(value)


@dataclass(frozen=True)
class Simulation:
    """A generator of outcomes, `trial(rng, **settings)`, in one situation."""

    trial: Callable
    situation: str
    settings: dict
    runs: int
    quick: int

    @property
    def name(self):
        return f"{self.trial.__module__.rpartition('.')[2]}.{self.trial.__name__}: {self.situation}"

    def run(self, runs):
        """Each claim's outcomes. One that a trial withholds has fewer than `runs`."""
        outcomes = defaultdict(list)
        with warnings.catch_warnings(), threadpool_limits(1):
            warnings.simplefilter("ignore", UserWarning)
            for i in range(runs):
                rng = np.random.default_rng([zlib.crc32(self.name.encode()), i])
                for claim, outcome in self.trial(rng, **self.settings):
                    outcomes[claim].append(outcome)
        return outcomes


_SIMULATIONS = []


def simulate(situations, runs=600, quick=60):
    """Register a trial for each of {situation: settings}. The tests run the first one only."""

    def register(trial):
        for i, (situation, settings) in enumerate(situations.items()):
            _SIMULATIONS.append(Simulation(trial, situation, settings, runs, 0 if i else quick))
        return trial

    return register


def simulations():
    """All that the modules named claims_* register."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name.startswith("claims_"):
            importlib.import_module(f"tests.calibration.{module.name}")
    return sorted(_SIMULATIONS, key=lambda simulation: simulation.trial.__module__)
