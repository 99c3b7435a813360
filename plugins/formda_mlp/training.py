"""Train a network: by L-BFGS with a tuned decay, or on many rows by Adam."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from formda.plugin import Array, Sample, Tuning, choose_temperature, one_thread, posteriors, tune
from formda_mlp.network import Network, plain_posteriors
from formda_mlp.objective import Cases, Layout

MAX_LBFGS_ROWS = 10_000
MAX_ITERATIONS = 1000
# L-BFGS has converged when no slope of the mean loss is steeper.
FLAT = 1e-4

DECAYS = np.array([0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000])
# The strongest that is tried, for each row of a subject.
MAX_DECAY = 30
# Each decay starts from the weights of the last, and their ranking settles long before those do.
TUNING_ITERATIONS = 20
TUNING_FOLDS = 4
# No more folds are used than it takes to hold out this many rows.
TUNING_ROWS = 1000
# One unlucky case costs this much log likelihood, so a smaller gain does not earn a weaker decay.
MARGIN = 2

BATCH = 256
STEP_SIZES = (1e-2, 2e-3, 4e-4)
# What Adam keeps, at each step, of its running means of the gradient and of its square.
MEMORY, SQUARES_MEMORY = 0.9, 0.999
PATIENCE = 4
MAX_EPOCHS = 300


def train_network(sample: Sample, hidden: tuple[int, ...], decay: float | None) -> Network:
    """Fit in the way that suits the number of rows; a decay of None is chosen here."""
    import scipy.optimize  # noqa: F401  (only libraries that are loaded can be limited)

    # Unstandardized columns are centered at least, or every unit might start saturated.
    center = np.average(sample.x, axis=0, weights=sample.weights)
    z = np.ones((1 + len(center), len(sample)))
    np.subtract(sample.x.T, center[:, None], out=z[:-1])
    cases = Cases(z, sample.y, sample.frequencies)
    layout = Layout(len(center), hidden, len(sample.groups))
    with one_thread():
        if split := _stopping_split(sample):
            known, held_out = (cases.take(side, sample.take(side).frequencies) for side in split)
            network = _by_adam(
                known, held_out, layout, 1.0 if decay is None else decay, sample.seed
            )
        else:
            network = _by_lbfgs(sample, cases, layout, decay)
    first, *rest = network.biases
    return replace(network, biases=(first - center @ network.weights[0], *rest))


def _by_lbfgs(sample: Sample, cases: Cases, layout: Layout, decay: float | None) -> Network:
    tuning, temperature = None, 1.0
    if decay is None:
        tuning, temperature = tune_decay(sample, cases, layout)
        decay = tuning.best
    start = layout.random(np.random.RandomState(sample.seed))
    found = _descend(layout, start, cases, decay, MAX_ITERATIONS)
    weights, biases = layout.parts(found.x)
    return Network(
        weights, biases, decay, "lbfgs", bool(found.success), found.nit, tuning, temperature
    )


def _descend(layout: Layout, start: Array, cases: Cases, decay: float, iterations: int) -> Any:
    from scipy.optimize import minimize

    options = {"maxiter": iterations, "gtol": FLAT}
    return minimize(layout.loss, start, (cases, decay), "L-BFGS-B", jac=True, options=options)


def tune_decay(sample: Sample, cases: Cases, layout: Layout) -> tuple[Tuning[float], float]:
    """Cross-validate decays from weak to strong, and take the strongest that is nearly best.

    With it comes the temperature that its held-out posteriors ask for.
    """
    n, g = sample.n_cases, len(sample.groups)
    n_units = n if sample.units is None else len(np.unique(sample.units))
    case = sample.counts.sum() / n  # weights scale the loss that the decay is set against
    strongest = np.clip(_collapse(cases) / case / 2, 1, MAX_DECAY * n / n_units)
    decays = (case * DECAYS[strongest >= DECAYS]).tolist()

    held_out: dict[float, list[Array]] = {decay: [] for decay in decays}

    def path(train: Array, test: Array) -> Iterator[Array]:
        known = cases.take(train, sample.take(train).frequencies)
        seen, codes = np.unique(known.y, return_inverse=True)  # a fold may lack a group
        known, own = known._replace(y=codes), replace(layout, n_groups=len(seen))
        flat, new = own.random(np.random.RandomState(sample.seed)), cases.z[:-1, test].T
        for decay in decays:
            flat = _descend(own, flat, known, decay, TUNING_ITERATIONS).x
            proba = np.zeros((len(test), g))
            proba[:, seen] = plain_posteriors(*own.parts(flat), new)[:, : len(seen)]
            held_out[decay].append(proba)
            yield proba

    folds = sample.folds(TUNING_FOLDS, part_copies=True)
    folds = folds[: math.ceil(TUNING_FOLDS * TUNING_ROWS / n)]
    tuning = tune(sample, decays, path, folds=folds, priors=False, margin=MARGIN / n, prefer="last")
    tests = [test for _, test in folds]
    return tuning, _temperature(sample, tests, np.vstack(held_out[tuning.best]))


def _temperature(sample: Sample, tests: list[Array], outputs: Array) -> float:
    """From the outputs for the folds' test cases, once they are reweighted by the priors."""
    y, by_group = sample.y[np.concatenate(tests)], sample.class_weights
    weights = np.concatenate([sample.take(test).frequencies for test in tests]) * by_group[y]
    proba = posteriors(np.log(outputs + 1e-300), by_group)
    return choose_temperature(y, proba, weights, sample.priors)


def _collapse(cases: Cases) -> float:
    """The decay above which all weights are 0: the largest singular value of centred X′Y.

    Such a network repeats the training shares, which tell against every case held out.
    """
    members = np.eye(cases.y.max() + 1)[cases.y]
    outputs = members[:, 1:] if members.shape[1] == 2 else members
    return float(np.linalg.norm(cases.z[:-1] @ (outputs * cases.w[:, None]), 2))


def _stopping_split(sample: Sample) -> tuple[Array, Array] | None:
    """On many rows, a tenth to hold out, if there is one that leaves every group to learn from."""
    splits = sample.folds(10, part_copies=True) if len(sample) > MAX_LBFGS_ROWS else []
    g = len(sample.groups)
    return next((s for s in splits if np.bincount(sample.y[s[0]], minlength=g).all()), None)


def _by_adam(known: Cases, held_out: Cases, layout: Layout, decay: float, seed: int) -> Network:
    """Whenever the held-out loss stalls, go back to the best weights and take smaller steps."""
    state = np.random.RandomState(seed)
    best, least, epochs, stale = layout.random(state), np.inf, 0, 0
    for step_size in STEP_SIZES:
        descent, stale = _adam_epochs(layout, best, known, decay, step_size, state), 0
        while stale < PATIENCE and epochs < MAX_EPOCHS:
            flat, epochs = next(descent), epochs + 1
            loss = layout.loss(flat, held_out, 0)[0]
            stale = 0 if loss < least - 1e-4 else stale + 1
            if loss < least:
                best, least = flat, loss
    return Network(*layout.parts(best), decay, "adam", stale == PATIENCE, epochs)


def _adam_epochs(
    layout: Layout,
    flat: Array,
    cases: Cases,
    decay: float,
    step_size: float,
    state: np.random.RandomState,
) -> Iterator[Array]:
    """The weights after each pass through the shuffled cases (Kingma and Ba, 2015)."""
    n, steps = len(cases.y), 0
    mean, square = np.zeros((2, len(flat)))
    while True:
        order = state.permutation(n)
        z, y, w = cases.take(order, cases.w[order])
        for batch in (slice(start, start + BATCH) for start in range(0, n, BATCH)):
            some, steps = Cases(z[:, batch], y[batch], w[batch]), steps + 1
            gradient = layout.loss(flat, some, decay * len(some.y) / n)[1]
            mean += (1 - MEMORY) * (gradient - mean)
            square += (1 - SQUARES_MEMORY) * (gradient**2 - square)
            rate = step_size * math.sqrt(1 - SQUARES_MEMORY**steps) / (1 - MEMORY**steps)
            flat = flat - rate * mean / (np.sqrt(square) + 1e-8)
        yield flat
