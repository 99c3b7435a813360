"""Train scikit-learn's network: by L-BFGS with a tuned decay, or on many rows by Adam."""

import copy
import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from formda.plugin import Array, Sample, Tuning, choose_temperature, one_thread, posteriors, tune
from formda_mlp.network import Cases, Network

MAX_LBFGS_ROWS = 10_000
MAX_ITERATIONS = 1000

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
PATIENCE = 4
MAX_EPOCHS = 300


def train_network(sample: Sample, hidden: tuple[int, ...], decay: float | None) -> Network:
    """Fit in the way that suits the number of rows; a decay of None is chosen here."""
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning

    # Unstandardized columns are centred at least, or every unit might start saturated.
    center = np.average(sample.x, axis=0, weights=sample.weights)
    cases = Cases(np.subtract(sample.x, center, order="C"), sample.y, sample.weights)
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        config_context(assume_finite=True, skip_parameter_validation=True),
        one_thread(),
    ):
        if split := _stopping_split(sample):
            known, held_out = (cases.take(side, sample.take(side).weights) for side in split)
            network = _by_adam(
                known, held_out, hidden, 1.0 if decay is None else decay, sample.seed
            )
        else:
            network = _by_lbfgs(sample, cases, hidden, decay)
    first, *rest = network.biases
    return replace(network, biases=(first - center @ network.weights[0], *rest))


def _classifier(hidden: tuple[int, ...], seed: object, **settings: Any) -> Any:
    from sklearn.neural_network import MLPClassifier

    # tanh is smooth, so L-BFGS converges, and bounded, so a remote row has a sane posterior.
    return MLPClassifier(hidden, "tanh", random_state=seed, warm_start=True, **settings)


def _by_lbfgs(
    sample: Sample, cases: Cases, hidden: tuple[int, ...], decay: float | None
) -> Network:
    from sklearn.exceptions import ConvergenceWarning

    tuning, temperature = None, 1.0
    if decay is None:
        tuning, temperature = tune_decay(sample, cases, hidden)
        decay = tuning.best
    classifier = _classifier(
        hidden, sample.seed, solver="lbfgs", alpha=decay, max_iter=MAX_ITERATIONS
    )
    with warnings.catch_warnings(record=True, action="always", category=ConvergenceWarning) as seen:
        classifier.fit(*cases)
    converged = not any(warning.category is ConvergenceWarning for warning in seen)
    weights, biases = tuple(classifier.coefs_), tuple(classifier.intercepts_)
    return Network(
        weights, biases, decay, "lbfgs", converged, classifier.n_iter_, tuning, temperature
    )


def tune_decay(
    sample: Sample, cases: Cases, hidden: tuple[int, ...]
) -> tuple[Tuning[float], float]:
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
        known = cases.take(train, sample.take(train).weights)
        classifier = _classifier(hidden, sample.seed, solver="lbfgs", max_iter=TUNING_ITERATIONS)
        for classifier.alpha in decays:
            proba, seen = np.zeros((len(test), g)), classifier.fit(*known).classes_
            proba[:, seen] = classifier.predict_proba(cases.x[test])[:, : len(seen)]
            held_out[classifier.alpha].append(proba)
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
    weighted = outputs if cases.weights is None else outputs * cases.weights[:, None]
    return float(np.linalg.norm(cases.x.T @ weighted, 2))


def _stopping_split(sample: Sample) -> tuple[Array, Array] | None:
    """On many rows, a tenth to hold out, if there is one that leaves every group to learn from."""
    splits = sample.folds(10, part_copies=True) if len(sample) > MAX_LBFGS_ROWS else []
    g = len(sample.groups)
    return next((s for s in splits if np.bincount(sample.y[s[0]], minlength=g).all()), None)


def _by_adam(
    known: Cases, held_out: Cases, hidden: tuple[int, ...], decay: float, seed: int
) -> Network:
    """Whenever the held-out loss stalls, go back to the best weights and take smaller steps."""
    # scikit-learn sets its penalty against the loss of one batch.
    batch = min(BATCH, len(known.y))
    settings = {"alpha": decay * batch / len(known.y), "batch_size": batch, "max_iter": 1}
    # With a number for a seed, every epoch would see the rows in the same order.
    best = _classifier(hidden, np.random.RandomState(seed), **settings)
    least, epochs, stale = np.inf, 0, 0
    for step_size in STEP_SIZES:
        classifier, stale = copy.deepcopy(best), 0
        classifier.learning_rate_init = step_size
        run_epoch = classifier.fit  # only this starts a new optimizer, with the new step size
        while stale < PATIENCE and epochs < MAX_EPOCHS:
            loss, epochs = held_out.log_loss(run_epoch(*known)), epochs + 1
            stale = 0 if loss < least - 1e-4 else stale + 1
            if loss < least:
                best, least = copy.deepcopy(classifier), loss
            run_epoch = classifier.partial_fit
    weights, biases = tuple(best.coefs_), tuple(best.intercepts_)
    return Network(weights, biases, decay, "adam", stale == PATIENCE, epochs)
