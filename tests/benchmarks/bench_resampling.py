"""Discriminant analyses that refit many times, against the release."""

from tests.benchmarks.harness import against_release, benchmark, make_data


@benchmark
def wide_rda(rng):
    data = make_data(rng, 100, 3000, 3, effect=0.1)[0]
    snippet = "str(formda.rda('group ~ .', data).summary())"
    yield against_release(
        "`rda`, to its summary", "100 × 3,000, 3", snippet, 10, repeats=1, data=data
    )
