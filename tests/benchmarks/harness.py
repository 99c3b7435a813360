"""How a benchmark is declared, fed and timed."""

import os
import pickle
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

BENCHMARKS = []
ROOT = Path(__file__).parents[2]
RELEASE = "3270528"
# Run in a process of its own, with the pickled job on its input.
TIMER = """
import pickle, sys, time, warnings
import formda
warnings.simplefilter("ignore")
snippet, inputs, repeats = pickle.load(sys.stdin.buffer)
times = []
for _ in range(repeats):
    start = time.perf_counter()
    value = eval(snippet, {"formda": formda, **inputs})
    times.append(time.perf_counter() - start)
pickle.dump((min(times), value), sys.stdout.buffer)
"""


@dataclass
class Timing:
    """Seconds, ours and the peer's. `target` is the least ratio of the peer's to ours."""

    job: str
    size: str
    ours: float
    peer: str = ""
    theirs: float = float("nan")
    target: float | None = None


def benchmark(function):
    """Register a generator of timings, which is given a freshly seeded random generator."""
    BENCHMARKS.append(function)
    return function


def best(call, repeats=3):
    """The least of several times; a very quick call is tried more often."""
    times = []
    while len(times) < repeats or (sum(times) < 0.3 and len(times) < 100):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def make_data(rng, n, p, g, effect=0.3):
    """A frame with text labels in `group` for us, and the float array and codes for a peer."""
    shares = np.linspace(2, 1, g)
    codes = rng.choice(g, n, p=shares / shares.sum())
    x = rng.standard_normal((n, p)) + 0.5 * rng.standard_normal((n, 1))
    x += effect * rng.standard_normal((g, p))[codes]
    data = pd.DataFrame(x, columns=[f"x{j}" for j in range(p)])
    return data.assign(group=np.array([f"group {j}" for j in range(g)])[codes]), x, codes


def make_messy(rng, n, p, g):
    """Like a survey: also two factors, and one value in a hundred missing from two columns."""
    data = make_data(rng, n, p, g)[0]
    data["region"] = rng.choice(["north", "south", "east", "west"], n)
    data["owner"] = rng.random(n) < 0.4
    for column in ("x0", "region"):
        data[column] = data[column].mask(rng.random(n) < 0.01)
    return data


def r_seconds(setup, call, x, codes, repeats=3):
    """The best time of an R call on the matrix `x` and the factor `y`; NaN if R cannot run it.

    The environment variable RSCRIPT names another Rscript than the one on the path.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.bin")
        np.column_stack([codes, x]).T.astype(float).tofile(path)
        script = (
            f'm <- matrix(readBin("{path.as_posix()}", "double", {x.size + len(x)}), {len(x)}); '
            f"y <- factor(m[, 1]); x <- m[, -1]; colnames(x) <- paste0('x', 1:ncol(x)); {setup}; "
            f'cat("\\n", min(replicate({repeats}, system.time({call})[["elapsed"]])))'
        )
        try:
            command = [os.environ.get("RSCRIPT", "Rscript"), "-e", script]
            return float(
                subprocess.run(command, capture_output=True, check=True).stdout.split()[-1]
            )
        except (OSError, subprocess.CalledProcessError):
            return float("nan")


def against_release(job, size, snippet, target=None, *, check=None, repeats=2, **inputs):
    """The timing of one expression in this checkout and in the release's.

    The expression sees `formda` and the `inputs` by name, and its value must be plain data.
    `check(ours, theirs)` must hold of the two values.
    """
    archive = subprocess.check_output(["git", "archive", RELEASE, "formda", "plugins"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        theirs, their_value = _timed_in(Path(folder), snippet, inputs, repeats)
    ours, value = _timed_in(ROOT, snippet, inputs, repeats)
    assert check is None or check(value, their_value), (value, their_value)
    return Timing(job, size, ours, "the release", theirs, target)


def _timed_in(checkout, *job):
    """The best time and the last value, with the package imported from this checkout."""
    env = os.environ | {"PYTHONPATH": f"{checkout}{os.pathsep}{checkout / 'plugins'}"}
    command = [sys.executable, "-c", TIMER]
    output = subprocess.check_output(command, input=pickle.dumps(job), cwd=checkout, env=env)
    return pickle.loads(output)
