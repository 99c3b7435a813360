"""Measure every claim's error rate: `python -m tests.calibration [-k text] [--runs n]`.

It prints each situation as it ends, then the table of docs/calibration.md.
"""

import argparse
import sys
import time
from collections import defaultdict

import numpy as np
from joblib import Parallel, delayed

from tests.calibration.harness import simulations

KINDS = ("size", "coverage", "power", "mean")


def measure(simulation, runs):
    start, outcomes = time.perf_counter(), simulation.run(runs or simulation.runs)
    rates = {claim: (np.mean(found), len(found)) for claim, found in outcomes.items()}
    return simulation.name, rates, time.perf_counter() - start


def span(rates):
    ends = dict.fromkeys(
        str(round(100 * rate)) for rate in sorted(rates)[:: max(len(rates) - 1, 1)]
    )
    return " to ".join(ends)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", help="only the simulations with this in their name")
    parser.add_argument("--runs", type=int, help="data sets in each situation")
    parser.add_argument("--jobs", type=int, default=-1, help="processes")
    arguments = parser.parse_args()
    chosen = [simulation for simulation in simulations() if arguments.k in simulation.name]
    work = (delayed(measure)(simulation, arguments.runs) for simulation in chosen)
    table, misses = defaultdict(lambda: defaultdict(list)), 0
    for name, rates, seconds in Parallel(arguments.jobs, return_as="generator")(work):
        print(f"{name} ({seconds:.0f} s)", flush=True)
        for claim, (rate, n) in rates.items():
            mark = "" if claim.low <= rate <= claim.high else "  MISS"
            print(f"  {rate:6.1%} of {n:<5} {claim.kind:9}{claim.name}{mark}", flush=True)
            table[claim.name][claim.kind].append(rate)
            misses += bool(mark)
    print("\n| Claim | Situations | Size | Coverage | Power | Mean |\n" + "| --- " * 6 + "|")
    for name, rates in table.items():
        cells = [name, str(sum(map(len, rates.values()))), *(span(rates[kind]) for kind in KINDS)]
        print(f"| {' | '.join(cells)} |")
    return f"{misses} rates miss their limits." if misses else 0


if __name__ == "__main__":
    sys.exit(main())
