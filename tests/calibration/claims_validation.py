"""The test against chance, and the intervals of validated figures."""

import numpy as np

import formda
from tests.calibration import populations
from tests.calibration.harness import coverage, mean, power, simulate, size

CHANCE = "Validation: test against chance"
FOUND = "Hold-out: training rows found"
COSTS = {("b", "a"): 5}
MEASURES = ["balanced_accuracy", "kappa", "auc", "log_loss", "brier"]


def binary(x):
    return (x > 0) * 1.0


def five_point(x):
    return np.clip(x.round(), -2, 2)


def judged(validated, truth, signal, at_least, measures=()):
    """The claims of one assessment. `truth` assesses the same rule on many new cases."""
    rejected = validated.chance["pvalue"] < 0.05
    if not signal:
        yield size(CHANCE, rejected)
    elif at_least:
        yield power(CHANCE, rejected, at_least)
    names = {"accuracy": "the hit rate"}
    if "expected_cost" in validated.chance:
        names["expected_cost"] = "the expected cost"
    names |= {
        measure: measure.replace("_", " ")
        .replace("auc", "the AUC")
        .replace("brier", "the Brier score")
        for measure in measures
    }
    figures = truth.metrics if measures else truth.chance
    for measure, name in names.items():
        lower, upper = validated.interval(measure)
        yield coverage(f"Validation: interval of {name}", lower <= figures[measure] <= upper)


def new_cases(fit, rng, sizes, **population):
    many = np.multiply(sizes, 4000 // sum(sizes))
    return fit.assess(populations.normal_groups(rng, many, **population))


@simulate(
    {
        "noise, 80/20": {"sizes": (80, 20)},
        "noise, 15/15": {"sizes": (15, 15)},
        "noise, 50/50": {"sizes": (50, 50)},
        "noise, 600/400": {"sizes": (600, 400)},
        "noise, 50/50, 20 predictors": {"sizes": (50, 50), "p": 20},
        "noise, 50/50, one predictor": {"sizes": (50, 50), "p": 1},
        "noise, 50/50, one binary predictor": {"sizes": (50, 50), "p": 1, "shape": binary},
        "noise, 60/30/10, equal priors": {"sizes": (60, 30, 10), "priors": "equal"},
        "noise, 95/5, costs": {"sizes": (95, 5), "costs": {("b", "a"): 20}},
        "weak, 50/50": {"sizes": (50, 50), "delta": 0.4},
        "weak, 50/50, 20 predictors": {"sizes": (50, 50), "p": 20, "delta": 0.8},
        "signal, 50/50": {"sizes": (50, 50), "delta": 1.2, "at_least": 0.95},
        "signal, 160/40, equal priors": {
            "sizes": (160, 40),
            "delta": 1.5,
            "priors": "equal",
            "at_least": 0.99,
        },
        "signal, 140/60, costs": {
            "sizes": (140, 60),
            "delta": 1.2,
            "costs": COSTS,
            "at_least": 0.95,
        },
        "strong, 20/10": {"sizes": (20, 10), "delta": 4, "at_least": 0.99},
    }
)
def leave_one_out(rng, sizes, at_least=0, priors=None, costs=None, **population):
    data = populations.normal_groups(rng, sizes, **population)
    fit = formda.discriminant("g ~ .", data, priors=priors, costs=costs)
    truth = new_cases(fit, rng, sizes, **population)
    yield from judged(fit.validation, truth, "delta" in population, at_least)


@simulate(
    {
        "signal, 60/20": {"sizes": (60, 20), "delta": 1.5},
        "noise, 30/30, 10 predictors": {"sizes": (30, 30), "p": 10},
        "strong, 20/20/20": {"sizes": (20, 20, 20), "delta": 3},
        "signal, 60/20, on 80 held out": {"sizes": (60, 20), "delta": 1.5, "held_out": True},
        "noise, 40/10, on 50 held out": {"sizes": (40, 10), "p": 10, "held_out": True},
    },
    quick=30,
)
def other_measures(rng, sizes, held_out=False, **population):
    data, test = (populations.normal_groups(rng, sizes, **population) for _ in range(2))
    fit = formda.discriminant("g ~ .", data)
    validated = fit.assess(test) if held_out else fit.cross_validate(5)
    truth = new_cases(fit, rng, sizes, **population)
    yield from judged(validated, truth, "delta" in population, 0, MEASURES)


@simulate(
    {
        f"{method}, noise, {sizes[0]}/{sizes[1]}": {"method": method, "sizes": sizes}
        for method in ("qda", "logistic", "cart", "knn", "kmeans", "stepwise")
        for sizes in ((30, 30), (80, 20))
    },
    runs=300,
    quick=30,
)
def other_methods(rng, method, sizes):
    fit = formda.fit(method, "g ~ .", populations.normal_groups(rng, sizes, 5))
    yield from judged(fit.validation, new_cases(fit, rng, sizes, p=5), False, 0)


@simulate(
    {
        "nested, noise, 20 subjects": {"subjects": 20},
        "nested, noise, 8 subjects": {"subjects": 8},
        "nested, signal, 40 subjects": {"subjects": 40, "delta": 2, "at_least": 0.9},
        "crossed, noise, 20 subjects": {"subjects": 20, "crossed": True},
        "crossed, noise, 8 subjects": {"subjects": 8, "crossed": True},
        "crossed, signal, 20 subjects": {
            "subjects": 20,
            "crossed": True,
            "delta": 2,
            "at_least": 0.9,
        },
    },
    quick=30,
)
def subjects(rng, subjects, crossed=False, delta=0, at_least=0):
    def draw(n):
        if crossed:
            return populations.crossed_subjects(rng, n, 4, delta=delta)
        return populations.nested_subjects(rng, (n // 2, n // 2), 8, delta=delta)

    fit = formda.discriminant("g ~ .", draw(subjects), subject="id")
    yield from judged(fit.validation, fit.without_data().assess(draw(2000)), delta, at_least)


@simulate(
    {
        "noise, 30/30": {"sizes": (30, 30)},
        "noise, 160/40": {"sizes": (160, 40)},
        "noise, 100/100, one group five times as heavy": {"sizes": (100, 100), "tilt": 5},
        "signal, 100/100": {"sizes": (100, 100), "delta": 1.2, "at_least": 0.9},
    }
)
def sampling_weights(rng, sizes, tilt=1, delta=0, at_least=0):
    def draw(sizes):
        data = populations.normal_groups(rng, sizes, delta=delta)
        w = populations.survey_weights(rng, len(data))
        return data.assign(w=w * np.where(data["g"] == "b", tilt, 1))

    fit = formda.discriminant("g ~ .", draw(sizes), weights="w")
    truth = fit.without_data().assess(draw(np.multiply(sizes, 30)))
    yield from judged(fit.validation, truth, delta, at_least)


@simulate({"one binary predictor, 50/50": {}}, runs=300, quick=30)
def auc_after_leave_one_out(rng):
    y = np.repeat([0, 1], 50)
    x = rng.random((100, 1)) < np.where(y, 0.67, 0.33)[:, None]  # the true AUC is .67
    auc = formda.discriminant("g ~ .", populations.frame(x * 1.0, y)).loo().metrics["auc"]
    yield mean("Validation: AUC where the truth is 67", auc, 0.65, 0.69)


@simulate(
    {
        "five-point items": {"shape": five_point, "p": 3},
        "one binary predictor": {"shape": binary, "p": 1},
        "one decimal": {"shape": lambda x: x.round(1), "p": 2},
    },
    runs=300,
    quick=30,
)
def overlap(rng, **population):
    data, test = (populations.normal_groups(rng, (60, 40), **population) for _ in range(2))
    fit, name = formda.discriminant("g ~ .", data), FOUND
    yield size(name, fit.assess(test).label != "Hold-out")
    data = data.sample(frac=1, random_state=rng)
    found = formda.discriminant("g ~ .", data[:70]).assess(data).label != "Hold-out"
    yield power(name, found, 0.99)


def is_found(data, test, formula="g ~ .", **options):
    """Both tables are numbered from 0, so that the index tells nothing."""
    data, test = (rows.reset_index(drop=True) for rows in (data, test))
    return formda.discriminant(formula, data, **options).assess(test).label != "Hold-out"


@simulate(
    {
        "20 rows in order, three five-point items": {},
        "60 rows in order, two binary predictors": {"shape": binary, "p": 2, "shared": 60},
        "50 rows shuffled, five five-point items": {"p": 5, "shared": 50, "shuffled": True},
        "10 rows shuffled, with an id": {"shared": 10, "shuffled": True, "id": "id"},
    },
    runs=300,
    quick=30,
)
def partial_overlap(rng, p=3, shape=five_point, shared=20, shuffled=False, id=None):
    data = populations.normal_groups(rng, (120, 80), p, shape=shape).sample(
        frac=1, random_state=rng
    )
    data = data.assign(id=np.arange(200)) if id else data
    test = data[100 - shared : 200 - shared]
    test = test.sample(frac=1, random_state=rng) if shuffled else test
    formula = "g ~ . - id" if id else "g ~ ."
    yield power(FOUND, is_found(data[:100], test, formula, id=id), 0.9)
    yield size(FOUND, is_found(data[:100], data[100:], formula, id=id))


@simulate(
    {
        "sorted by every column": {"sort": True},
        "sorted, five items": {"sort": True, "p": 5},
        "sorted, one binary predictor": {"sort": True, "p": 1, "shape": binary},
        "the predictors give the group, and the test is large": {"delta": 5, "times": 10},
        "the same experiment again": {"planned": True, "delta": 1},
        "the same experiment again, a strong effect": {"planned": True, "delta": 3},
    },
    runs=300,
    quick=30,
)
def lookalikes(rng, p=3, shape=five_point, sort=False, planned=False, delta=0, times=1):
    """Two independent tables that resemble each other, down to an id that numbers their rows."""

    def draw(times):
        data = populations.normal_groups(rng, (60 * times, 40 * times), p, delta, shape=shape)
        if planned:
            x = np.indices((5, 5, 4)).reshape(3, -1).T - 2.0
            data = populations.frame(x, 1 * (rng.logistic(delta * x[:, 0]) > 0))
        data = data.sort_values([*data]) if sort else data
        return data.assign(id=np.arange(len(data)))

    yield size(FOUND, is_found(draw(1), draw(times), "g ~ . - id", id="id"))


@simulate({"20 rows shuffled, ten unused items": {}}, runs=100, quick=5)
def overlap_in_a_comparison(rng):
    data = populations.normal_groups(rng, (120, 80), 12, shape=five_point)
    data = data.sample(frac=1, random_state=rng)

    def refused(test):
        test = test.sample(frac=1, random_state=rng, ignore_index=True).assign(part="test")
        own = data[:100].reset_index(drop=True).assign(part="training")
        try:
            formda.compare("g ~ x0 + x1", own, ["lda"], test=test)
        except formda.FormdaError as error:
            return "are training rows" in str(error)
        return False

    yield power(FOUND, refused(data[80:180]), 0.9)
    yield size(FOUND, refused(data[100:]))
