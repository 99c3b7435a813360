"""Discriminant analyses that refit many times, against the release."""

from dataclasses import replace
from itertools import product

import formda
from tests.benchmarks.harness import against_release, benchmark, best, make_data


@benchmark
def wide_rda(rng):
    data = make_data(rng, 100, 3000, 3, effect=0.1)[0]
    snippet = "str(formda.rda('group ~ .', data).summary())"
    yield against_release(
        "`rda`, to its summary", "100 × 3,000, 3", snippet, 10, repeats=1, data=data
    )


@benchmark
def permutation_tests(rng):
    data = make_data(rng, 200, 8, 3)[0]
    for name, target in {"lda": 8, "stepwise": 4}.items():
        snippet = f"formda.{name}('group ~ .', data).permutation_test().to_numpy()"
        job = f"`permutation_test()` of `{name}`"
        yield against_release(job, "200 × 8, 3", snippet, target, repeats=1, data=data)


@benchmark
def wide_permutation_tests(rng):
    """The release is timed on 10 shuffles. Clear groups let most shuffles be dismissed early."""
    for shrinkage, (groups, effect) in product((0.5, "auto"), {"clear": 0.3, "no": 0}.items()):
        data = make_data(rng, 83, 2308, 4, effect)[0]
        call = f"formda.lda('group ~ .', data, shrinkage={shrinkage!r}).permutation_test"
        job = f"`permutation_test()`, `shrinkage={shrinkage!r}`, {groups} groups"
        few = against_release(job, "83 × 2,308, 4", f"{call}(10).size", 50, repeats=1, data=data)
        fit = formda.lda("group ~ .", data, shrinkage=shrinkage)
        yield replace(few, ours=best(fit.permutation_test, 1), theirs=few.theirs * 2001 / 11)
