"""What `compare` says of the best method, and of differences."""

from dataclasses import dataclass

import numpy as np

import formda
from formda.plugin import LinearClassifier, Method
from tests.calibration import populations
from tests.calibration.harness import coverage, mean, power, simulate, size

BEATS, DIFFER = "Comparison: the best beats chance", "Comparison: two methods differ"


@dataclass
class OnSomeColumns:
    used: np.ndarray
    rule: LinearClassifier

    def predict_proba(self, x):
        return self.rule.predict_proba(x)


def fit_some(sample, *, columns=(0,)):
    used = np.array(columns)
    rule = LinearClassifier.fit(sample.x[:, used], sample.y, sample.priors, sample.weights)
    return OnSomeColumns(used, rule)


SOME = Method("some", fit_some, weights=True, priors=True)
# The default ten, with their tuning fixed so that hundreds of comparisons can be run.
TEN = {name: name for name in ("lda", "qda", "logistic", "hierarchical", "mds")}
TEN |= {"cart": ("cart", {"cp": 0.02}), "knn": ("knn", {"k": 7, "smoothing": 1})}
TEN |= {"kmeans": ("kmeans", {"n_init": 1}), "kmedoids": "kmedoids"}
TEN |= {"mlp": ("mlp", {"hidden": 3, "decay": 1})}


def each_column(p):
    return {f"x{j}": (SOME, {"columns": [j]}) for j in range(p)}


@simulate(
    {
        "ten unrelated methods, 50/50": {"sizes": (50, 50), "methods": each_column(10), "p": 10},
        "the default ten, 50/50": {"sizes": (50, 50), "methods": TEN},
        "the default ten, 80/20": {"sizes": (80, 20), "methods": TEN},
    },
    runs=200,
    quick=12,
)
def winner_on_noise(rng, sizes, methods, p=4):
    result = formda.compare("g ~ .", populations.normal_groups(rng, sizes, p), methods)
    yield size(BEATS, result.beats_baseline)
    if sizes[0] == sizes[1]:
        yield size(DIFFER, len(set(methods) - {result.best, *result.equivalent}) > 0)
        yield mean(
            "Comparison: corrected best where the truth is 50", result.best_corrected, 0.48, 0.53
        )
        lower, upper = result.interval(result.best)
        yield coverage("Comparison: interval of the best", lower <= 0.5 <= upper)


@simulate({"the default ten, 50/50": {}}, runs=200, quick=0)
def winner_on_signal(rng):
    data = populations.normal_groups(rng, (50, 50), 4, 1.2)
    yield power(BEATS, formda.compare("g ~ .", data, TEN).beats_baseline, 0.7)


@simulate({"380/20": {}}, runs=200, quick=10)
def tied_hit_rates(rng):
    data = populations.normal_groups(rng, (380, 20), 4, 1.0)
    result = formda.compare("g ~ .", data, dict(reversed(each_column(4).items())), cv=5)
    yield size("Comparison: a useless method comes first", result.best in {"x1", "x2", "x3"})


@simulate(
    {
        "equally good, 50/50": {"sizes": (50, 50)},
        "equally good, 20/20, weak": {"sizes": (20, 20), "delta": 0.3},
        "equally good, 160/40, costs": {"sizes": (160, 40), "costs": {("b", "a"): 4}},
        "equally good, 50/50, repeats": {"sizes": (50, 50), "repeats": 3},
        "equally good, 30/30, on 60 held out": {"sizes": (30, 30), "held_out": True},
        "equally good, 10/10 subjects": {"sizes": (10, 10), "subject": "id"},
        "equally good, 50/50, sampling weights": {"sizes": (50, 50), "weights": "w"},
        "equally good, 60/20, by AUC": {"sizes": (60, 20), "rank_by": "auc"},
        "equally good, 60/20, by log loss": {"sizes": (60, 20), "rank_by": "log_loss"},
        "equally good, 60/20, by kappa": {"sizes": (60, 20), "rank_by": "kappa"},
        "noise, 60/20, by AUC": {"sizes": (60, 20), "delta": 0, "rank_by": "auc"},
        "noise, 60/20, by log loss": {"sizes": (60, 20), "delta": 0, "rank_by": "log_loss"},
        "noise, 180/20, equal priors, by Brier score": {
            "sizes": (180, 20),
            "delta": 0,
            "priors": "equal",
            "rank_by": "brier",
        },
        "noise, 10/10 subjects": {"sizes": (10, 10), "delta": 0, "subject": "id"},
        "one better, 100/100": {"sizes": (100, 100), "delta": 0.5, "gap": 1.5},
        "one better, 100/100, by AUC": {
            "sizes": (100, 100),
            "delta": 0.5,
            "gap": 1.5,
            "rank_by": "auc",
        },
    },
    runs=400,
    quick=30,
)
def two_methods(rng, sizes, delta=1.0, gap=0, held_out=False, **options):
    def draw():
        data = populations.normal_groups(rng, sizes, 2)
        if "subject" in options:
            data = populations.nested_subjects(rng, sizes, 6, 2)
        data[["x0", "x1"]] += np.outer(data["g"] == "b", [delta + gap, delta])
        return data.assign(w=populations.survey_weights(rng, len(data)))

    options |= {"test": draw()} if held_out else {"cv": 5}
    result = formda.compare("g ~ x0 + x1", draw(), each_column(2), **options)
    test = result.tests().loc["x0", "x1"]
    if gap:
        yield power(DIFFER, result.best == "x0" and "x1" not in result.equivalent, 0.9)
        return
    yield size(DIFFER, test["pvalue"] < 0.05)
    yield coverage("Comparison: interval of a difference", test["lower"] <= 0 <= test["upper"])
    if not delta:
        yield size(BEATS, result.beats_baseline)
