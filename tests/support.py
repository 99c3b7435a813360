"""What several test modules need."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "tests" / "reference"
DATASETS = ROOT / "formda" / "datasets"


def frozen(name):
    """R's output, which the script of the same name in tests/reference wrote."""
    return json.loads((REFERENCE / f"{name}.json").read_text())


def reference_data(name):
    """A data set as the R scripts read it."""
    path = REFERENCE / "data" / f"{name}.csv"
    return pd.read_csv(path if path.exists() else DATASETS / f"{name}.csv")


def incomplete_data(recipe):
    """A data set with the gaps that tests/reference/incomplete.R made in it."""
    data = reference_data(recipe["data"]).dropna().reset_index(drop=True)
    for name in recipe["ordered"]:
        data[name] = pd.Categorical(data[name], ordered=True)
    for name, rows in recipe["gaps"].items():
        data[name] = data[name].mask((data.index + 1).isin(rows))
    return data


def simulate(n, p, g, seed=0, effect=1.0):
    """Correlated normal columns x0, x1, … in groups g0, g1, … of unequal size."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.arange(n) % (g + 1) % g)
    x = rng.standard_normal((n, p)) + 0.5 * rng.standard_normal((n, 1))
    x += effect * rng.standard_normal((g, p))[codes]
    data = pd.DataFrame(x, columns=[f"x{j}" for j in range(p)])
    return data.assign(group=np.array([f"g{j}" for j in range(g)])[codes])


def with_gaps(data, share, seed=0):
    """With that share of the cells of x0, x1, … missing at random, but never a whole row."""
    rng, names = np.random.default_rng(seed), data.filter(regex=r"^x\d").columns
    gaps = rng.random((len(data), len(names))) < share
    gaps[gaps.all(axis=1), 0] = False
    return data.assign(**data[names].mask(gaps))


def quick_plots(fit):
    """The kinds of plot, less those that refit many times and are alike for every classifier."""
    shared = {"learning", "permutation_importance"}
    shared |= set() if fit.method.name in {"lda", "cart", "mlp"} else {"importance"}
    return [kind for kind in fit.plot_kinds if kind not in shared]


def code_blocks(page, language):
    """The fenced blocks of one language in a Markdown file of the project."""
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M
    )


def benchmark_of(scores, control=None, labels=None, criterion="accuracy"):
    """The benchmark whose validations gave these figures, a row for each data set; NaN fails."""
    from formda.benchmarking.cells import Cell
    from formda.benchmarking.results import Benchmark
    from formda.benchmarking.study import Study
    from formda.plugin import Spec, find_method

    labels = labels or [f"m{j}" for j in range(len(scores[0]))]
    failed = Cell(status="failed: It broke.")
    cells = {
        f"set {i}": {
            label: [failed if np.isnan(score) else Cell({criterion: score}, 1.0)]
            for label, score in zip(labels, row, strict=True)
        }
        for i, row in enumerate(scores)
    }
    facts = {"cases": 50, "predictors": 2, "groups": 2, "draws": 0, "dropped": 0, "notes": ()}
    facts |= {"is_plain": True, "validation": "10-fold cross-validation"}
    facts |= {"lost_incomplete": False, "lost_weightless": False}
    sets = pd.DataFrame([facts] * len(cells), list(cells))
    specs = dict.fromkeys(labels, Spec.of(find_method("lda")))
    return Benchmark(Study(sets, specs, cells, criterion, control))


def spectra(rng, n, p, g):
    """Smooth curves, as collinear as near-infrared spectra. The groups differ in small details."""
    y, orders = np.arange(n) % g, np.arange(1, 26)
    parts = rng.standard_normal((n, 25)) + 1.5 * rng.standard_normal((g, 25))[y] * (orders > 2)
    x = parts / orders**2.5 @ np.cos(np.outer(orders - 1, np.linspace(0, np.pi, p)))
    x += 2e-4 * rng.standard_normal(x.shape)
    return pd.DataFrame(x).add_prefix("x").assign(group=[f"group {j}" for j in y])
