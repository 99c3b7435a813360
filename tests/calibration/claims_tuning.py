"""A tuned method validates at chance on noise, though its best candidate looks better."""

import formda
from tests.calibration.harness import coverage, mean, power, simulate, size
from tests.calibration.populations import nested_subjects, normal_groups

GRID = {"k": formda.tune([1, 3, 7, 15], by="accuracy"), "smoothing": 1}


@simulate(
    {
        "30 + 30, noise": {"sizes": [30, 30], "delta": 0},
        "45 + 15, noise": {"sizes": [45, 15], "delta": 0},
        "10 + 10 subjects of 4 rows, noise": {"sizes": [10, 10], "delta": 0, "rows": 4},
        "40 + 40, signal": {"sizes": [40, 40], "delta": 2},
        "60 + 20, signal": {"sizes": [60, 20], "delta": 2},
    },
    runs=200,
    quick=6,
)
def tuned(rng, sizes, delta, rows=0):
    def draw(sizes):
        return nested_subjects(rng, sizes, rows, 4) if rows else normal_groups(rng, sizes, 4, delta)

    fit = formda.knn("g ~ .", draw(sizes), **GRID, **{"subject": "id"} if rows else {})
    found = fit.cross_validate(5)
    new = draw([20 * n for n in sizes])
    truth, (low, high) = (fit.predict(new) == new["g"]).mean(), found.interval()
    yield mean("Tuned: validated hit rate less the truth", found.accuracy - truth, -0.03, 0.02)
    yield coverage("Tuned: interval of the hit rate", low <= truth <= high)
    name, rejected = "Tuned: test against chance", found.chance["pvalue"] < 0.05
    yield power(name, rejected, 0.8) if delta else size(name, rejected)
