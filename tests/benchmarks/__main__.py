"""Print the table of timings in Markdown. Arguments choose benchmarks by part of their name."""

import importlib
import math
import pkgutil
import sys
import warnings
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import BENCHMARKS


def seconds(value):
    if math.isnan(value):
        return "not run"
    if value >= 999.5:
        return f"{value / 60:.0f} min"
    return f"{value:.3g} s" if value >= 0.9995 else f"{1000 * value:.3g} ms"


def line(timing):
    cells = [timing.job, timing.size, seconds(timing.ours), "", "", "", ""]
    if timing.peer:
        ratio = timing.theirs / timing.ours
        cells[3:6] = (
            timing.peer,
            seconds(timing.theirs),
            "" if math.isnan(ratio) else f"{ratio:,.{2 if ratio < 10 else 0}f}",
        )
        if timing.target is not None:
            cells[6] = f"{timing.target:.3g}" + " **missed**" * (ratio < timing.target)
    return f"| {' | '.join(cells)} |"


def main(patterns):
    warnings.simplefilter("ignore")
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name.startswith("bench_"):
            importlib.import_module(f"tests.benchmarks.{module.name}")
    print("| Job | Rows × columns, groups | formda | Peer | Peer's time | Ratio | Target |")
    print("| --- | --- | --: | --- | --: | --: | --: |")
    for function in BENCHMARKS:
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        if not patterns or any(pattern in name for pattern in patterns):
            for timing in function(np.random.default_rng()):
                print(line(timing), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
