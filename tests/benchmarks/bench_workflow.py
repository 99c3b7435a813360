"""Comparison, files, reports, the command line and streams."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_digits, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import formda
from tests.benchmarks.harness import Timing, against_release, benchmark, best, make_data, make_messy

ALL = "group ~ ."


def python(*arguments):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, check=True
    ).stdout


FIVE = ["lda", "qda", "logistic", ("cart", {"cp": 0}), ("knn", {"k": 5})]


def five_peers(x, y):
    peers = [
        LinearDiscriminantAnalysis(solver="lsqr"),
        QuadraticDiscriminantAnalysis(tol=0),
        LogisticRegression(C=1e12),
        DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7),
        make_pipeline(StandardScaler(), KNeighborsClassifier(5)),
    ]
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    return [cross_val_predict(peer, x, y, cv=folds, method="predict_proba") for peer in peers]


@benchmark
def comparison(rng):
    data, x, y = make_data(rng, 5000, 20, 3)
    theirs = best(lambda: five_peers(x, y))
    ours = best(lambda: formda.compare(ALL, data, FIVE).table)
    yield Timing(
        "`compare` of lda, qda, logistic, cart, knn",
        "5,000 × 20, 3",
        ours,
        "scikit-learn loop",
        theirs,
        2,
    )
    penguins = formda.datasets.load("penguins")
    yield Timing(
        "default `compare` on penguins",
        "333 × 7, 3",
        best(lambda: str(formda.compare("species ~ .", penguins).summary())),
    )
    large = make_messy(rng, 20_000, 10, 4)
    yield Timing(
        "default `compare`",
        "20,000 × 12, 4, messy",
        best(lambda: formda.compare(ALL, large).table, 1),
    )


@benchmark
def default_calls(rng):
    def no_worse(ours, theirs):
        return ours > theirs - 0.05

    call = "formda.compare('group ~ .', data).table['accuracy'].max().item()"
    for size, data, target in [
        ("4,454 × 13, 2, messy", make_messy(rng, 4454, 11, 2), 3),
        ("100 × 3,000, 3", make_data(rng, 100, 3000, 3)[0], 4),
        ("1,000 × 20, 3", make_data(rng, 1000, 20, 3)[0], None),
    ]:
        yield against_release("default `compare`", size, call, target, check=no_worse, data=data)
    call = "len(str(formda.ensemble('group ~ .', data).summary()))"
    data = make_data(rng, 10_000, 12, 3)[0]
    yield against_release("`ensemble`, to its summary", "10,000 × 12, 3", call, 2, data=data)


@benchmark
def many_data_sets(rng):
    sets = {}
    for name, label in [
        ("iris", "species"),
        ("penguins", "species"),
        ("homes", "group"),
        ("tumours", "diagnosis"),
    ]:
        data = formda.datasets.load(name).dropna()
        sets[name] = data.select_dtypes("number").assign(group=data[label])
    wine, digits = (load(as_frame=True).frame for load in (load_wine, load_digits))
    sets["wine"] = wine.rename(columns={"target": "group"})
    for pair in ([0, 6], [1, 7], [2, 3], [4, 9], [5, 8]):
        part = digits[digits["target"].isin(pair)]
        pixels = part.groupby("target").std().min().nlargest(12).index
        sets[f"digits {pair}"] = part[pixels].assign(group=part["target"])
    arrays = [
        (data.drop(columns="group").to_numpy(float), pd.factorize(data["group"])[0])
        for data in sets.values()
    ]
    sets = {name: (ALL, data) for name, data in sets.items()}
    theirs = best(lambda: [five_peers(x, y) for x, y in arrays], 1)
    ours = best(lambda: formda.benchmark(sets, FIVE).table)
    job = "`benchmark` of lda, qda, logistic, cart, knn"
    yield Timing(job, "10 small real data sets", ours, "scikit-learn loop", theirs, 3)


@benchmark
def reading(rng):
    import pyreadstat

    with tempfile.TemporaryDirectory() as folder:
        data, path = make_messy(rng, 1_000_000, 12, 4).round(4), Path(folder, "data.csv")
        for name, options in {
            "CSV": {},
            "CSV with ; and decimal commas": {"sep": ";", "decimal": ","},
        }.items():
            data.to_csv(path, index=False, na_rep="NA", **options)
            ours, theirs = (
                best(lambda: formda.read(path)),
                best(lambda o=options: pd.read_csv(path, **o)),
            )
            yield Timing(
                f"`read`, {name}",
                f"{path.stat().st_size / 1e6:.0f} MB",
                ours,
                "pandas",
                theirs,
                1 / 1.3,
            )
        data[:20_000].to_excel(book := path.with_suffix(".xlsx"), index=False)
        theirs = best(lambda: pd.read_excel(book, engine="calamine"))
        yield Timing(
            "`read`, Excel",
            "20,000 × 15",
            best(lambda: formda.read(book)),
            "pandas with calamine",
            theirs,
        )
        pyreadstat.write_sav(data[:100_000], survey := path.with_suffix(".sav"))
        yield Timing(
            "`read`, SPSS",
            "100,000 × 15",
            best(lambda: formda.read(survey)),
            "pandas",
            best(lambda: pd.read_spss(survey)),
        )


SCRIPT = """
import sys, polars as pl
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
data = pl.read_csv(sys.argv[1])
x = data.drop("group").to_numpy()
groups = data["group"].unique().sort()
y = data["group"].cast(pl.Enum(groups)).to_physical().to_numpy()
fit = LinearDiscriminantAnalysis(solver="eigen").fit(x, y)
p, z = fit.predict_proba(x), fit.transform(x)
data = data.with_columns(predicted=groups.gather(p.argmax(axis=1)))
for name, values in {"p": p, "LD": z}.items():
    data = data.with_columns(pl.Series(f"{name}{j}", v) for j, v in enumerate(values.T))
data.write_csv(sys.argv[2])
"""


@benchmark
def scoring(rng):
    with tempfile.TemporaryDirectory() as folder:
        path, out, rule = (Path(folder, name) for name in ("data.csv", "out.csv", "rule.json"))
        data, size = make_data(rng, 1_000_000, 14, 4)[0].round(4), "1,000,000 × 14, 4"
        data.to_csv(path, index=False)
        ours = best(lambda: python("-m", "formda", "lda", ALL, path, "--output", out))
        theirs = best(lambda: python("-c", SCRIPT, path, out))
        title = "command line: CSV in, fit, scored CSV out"
        yield Timing(title, size, ours, "a Polars and scikit-learn script", theirs, 1)
        formda.lda(ALL, data[:10_000]).save(rule)
        ours = best(lambda: python("-m", "formda", "predict", rule, path, "--output", out))
        yield Timing("`formda predict`", size, ours)


@benchmark
def reports(rng):
    with tempfile.TemporaryDirectory() as folder:
        for p, g in ((4, 3), (200, 12)):
            summary = formda.discriminant(ALL, make_data(rng, 5000, p, g)[0]).summary()
            for ending in ("tex", "html", "docx", "xlsx"):
                ours = best(lambda s=summary, e=ending: s.save(Path(folder, f"report.{e}")))
                yield Timing(f"`save` as .{ending}", f"5,000 × {p}, {g}", ours)


@benchmark
def start_up(rng):
    ours = best(lambda: python("-m", "formda", "discriminant", "species ~ .", "iris"), 5)
    theirs = best(lambda: python("-c", "import statsmodels.formula.api"), 5)
    yield Timing(
        "a new process to a printed summary",
        "150 × 4, 3",
        ours,
        "`import statsmodels.formula.api`",
        theirs,
        1.3,
    )
    yield Timing(
        "command line: `compare` on penguins",
        "333 × 7, 3",
        best(lambda: python("-m", "formda", "compare", "species ~ .", "penguins"), 1),
    )


STREAM = """
import time, numpy as np, formda
from tests.benchmarks.harness import make_data
chunk, start = make_data(np.random.default_rng(), 200_000, 20, 5)[0], time.perf_counter()
assert formda.discriminant("group ~ .", (chunk.copy() for _ in range(250))).nobs == 50_000_000
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.perf_counter() - start, int(peak.split()[1]) / 1000)
"""


@benchmark
def beyond_memory(rng):
    import dask.dataframe as dd

    if sys.platform == "linux":
        seconds, megabytes = map(float, python("-c", STREAM).split())
        yield Timing(
            f"a stream: the process peaks at {megabytes:.0f} MB (target 500)",
            "50,000,000 × 20, 5",
            seconds,
        )
    collection = dd.from_pandas(make_data(rng, 4_000_000, 20, 5)[0], npartitions=16).persist()
    yield Timing(
        "Dask, on threads", "4,000,000 × 20, 5", best(lambda: formda.discriminant(ALL, collection))
    )
