"""The intervals of a diagnostic test's rates, and the test between two AUCs."""

import numpy as np
from scipy.special import ndtr

import formda
from tests.calibration import populations
from tests.calibration.harness import coverage, power, simulate, size

NAMES = {"auc": "the AUC", "ppv": "the PPV", "npv": "the NPV"}


def draw(rng, sizes, delta, design):
    """With `design`, the rows have subjects in "id" or weights in "w"."""
    if design == "nested":
        return populations.nested_subjects(rng, sizes, 5, delta=delta)
    if design == "crossed":
        return populations.crossed_subjects(rng, sum(sizes), 3, delta=delta)
    data = populations.normal_groups(rng, sizes, delta=delta)
    return data.assign(w=populations.survey_weights(rng, len(data))) if design else data


def roles(design):
    return {"weights": "w"} if design == "weights" else {"subject": "id"} if design else {}


def apart(test):
    return test.assign(id=test["id"] + 10**6) if "id" in test else test


SITUATIONS = {
    "50/50": {"sizes": (50, 50), "delta": 1.2},
    "90/10": {"sizes": (90, 10), "delta": 1.5},
    "15/15, AUC .98": {"sizes": (15, 15), "delta": 3},
    "200/40, AUC .99": {"sizes": (200, 40), "delta": 3.3},
    "30/30, noise": {"sizes": (30, 30), "delta": 0},
    "50/50, priors .9/.1": {"sizes": (50, 50), "delta": 2, "priors": [0.9, 0.1]},
    "80/20, equal priors": {"sizes": (80, 20), "delta": 1, "priors": "equal"},
    "100/50, sampling weights": {"sizes": (100, 50), "delta": 1.5, "design": "weights"},
    "14/8 subjects": {"sizes": (14, 8), "delta": 1.5, "design": "nested"},
    "20 subjects in both groups, priors": {
        "sizes": (10, 10),
        "delta": 2,
        "design": "crossed",
        "priors": [0.7, 0.3],
    },
    "60/40, a tree": {"sizes": (60, 40), "delta": 1.2, "method": "cart"},
    "120/80, a tree": {"sizes": (120, 80), "delta": 1, "method": "cart"},
    "70/30, neighbours": {"sizes": (70, 30), "delta": 1, "method": "knn"},
}


@simulate(SITUATIONS, runs=150, quick=20)
def rates(rng, sizes, delta, design="", priors=None, method="lda"):
    data, test = (draw(rng, sizes, delta, design) for _ in range(2))
    fit = formda.fit(method, "g ~ .", data, test=apart(test), priors=priors, **roles(design))
    many = draw(rng, np.multiply(sizes, 6000 // len(data)), delta, design)
    truth = fit.assess(many.filter(regex="^[xg]")).conf_int()["estimate"]
    for way, found in {"Hold-out": fit.holdout, "Validation": fit.validation}.items():
        limits = found.conf_int().assign(truth=truth).dropna()
        for measure, (_, lower, upper, value) in limits.iloc[1:].iterrows():
            yield coverage(
                f"{way}: interval of {NAMES.get(measure, measure)}", lower <= value <= upper
            )


@simulate(
    {
        "alike, 50/50": {"sizes": (50, 50), "deltas": (1, 1)},
        "alike, 12/12": {"sizes": (12, 12), "deltas": (1, 1)},
        "alike, 100/8": {"sizes": (100, 8), "deltas": (1, 1)},
        "alike, 300/40": {"sizes": (300, 40), "deltas": (0.7, 0.7)},
        "alike, 50/50, AUC .98": {"sizes": (50, 50), "deltas": (3, 3)},
        "noise, 60/30": {"sizes": (60, 30), "deltas": (0, 0)},
        "alike, 100/50, sampling weights": {
            "sizes": (100, 50),
            "deltas": (1, 1),
            "design": "weights",
        },
        "alike, 14/8 subjects": {"sizes": (14, 8), "deltas": (1, 1), "design": "nested"},
        "alike, 20 subjects in both groups": {
            "sizes": (10, 10),
            "deltas": (1, 1),
            "design": "crossed",
        },
        "AUC .89 and .66, 60/60": {"sizes": (60, 60), "deltas": (1.7, 0.6), "powers": (0.9, 0.6)},
        "AUC .99 and .96, 50/50": {"sizes": (50, 50), "deltas": (3.3, 2.5)},
        "AUC .99 and .92, 100/12": {"sizes": (100, 12), "deltas": (3.3, 2)},
    },
    runs=150,
    quick=30,
)
def two_aucs(rng, sizes, deltas, design="", powers=(0, 0)):
    """One rule has x0 and the other x1, so their true AUCs follow from the two effects."""
    data, test = (draw(rng, sizes, 0, design) for _ in range(2))
    for rows in (data, test):
        rows[["x0", "x1"]] += np.outer(rows["g"] == "b", deltas)
    fits = [formda.lda(f"g ~ {x}", data, test=apart(test), **roles(design)) for x in ("x0", "x1")]
    signs = [
        np.sign(fit.predict_proba(data).iloc[:, 1].corr(data[fit.predictors[0]])) for fit in fits
    ]
    truth = np.subtract(*ndtr(np.multiply(signs, deltas) / np.sqrt(2)))
    pairs = {
        "Hold-out": [f.holdout for f in fits],
        "Validation": [f.cross_validate(5) for f in fits],
    }
    for (way, (a, b)), least in zip(pairs.items(), powers, strict=True):
        found, name = a.auc_test(b), f"{way}: two AUCs differ"
        if not truth:
            yield size(name, found["pvalue"] < 0.05)
        if least:
            yield power(name, found["pvalue"] < 0.05, least)
        if design in {"", "weights"}:  # subjects add a variance of their own
            covered = found["lower"] <= truth <= found["upper"]
            yield coverage(f"{way}: interval of a difference in AUC", covered)
