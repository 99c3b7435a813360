"""From a sample to a fitted model: by maximum likelihood, or with a ridge penalty."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from formda.plugin import Array, FormdaError, Sample, Tuning, posteriors, tune
from formda_logistic.coordinates import Coordinates
from formda_logistic.likelihood import Likelihood, Point
from formda_logistic.newton import Penalty, maximize
from formda_logistic.separation import Separation, describe, find_separation, step_to_maximum

MAX_COEFFICIENTS = 5000
# A trace of a penalty that fades as slopes grow. It gives separated data one definite fit, with the
# boundary in the middle of the gap, and is lifted wherever a true maximum exists.
TRACE = 1e-3


@dataclass(frozen=True, eq=False)
class Tallies:
    """What ``cbind(successes, failures)`` adds to the likelihood of the single trials."""

    log_ways: float  # of the binomial coefficients
    saturated_loss: float
    n_rows: float


@dataclass(frozen=True, eq=False)
class Logit:
    """A fitted model. It holds no rows."""

    coordinates: Coordinates
    coef: Array  # (g, 1 + components); the first group's are 0
    loss: float  # under separation, its lower bound
    reference: int = 0
    penalty: float | None = None
    tuning: Tuning[float] | None = None
    information: Array | None = None  # only where Wald tests hold
    unbounded: Array | None = None  # under separation, (g, g, 1 + p): of one group against another
    tallies: Tallies | None = None

    @property
    def conditions(self) -> list[str]:
        """What the usual tests do not allow for."""
        return [] if self.penalty is None else ["penalized"]

    def scores(self, x: Array) -> Array:
        """The log odds of each group against the first, (g, rows)."""
        slopes = self.coef[:, 1:] @ self.coordinates.axes.T
        return np.asarray(slopes @ (x - self.coordinates.center).T + self.coef[:, :1])

    def predict_proba(self, x: Array) -> Array:
        """Posteriors at the sample's own priors, a row for each row of x."""
        return posteriors(self.scores(x).T, np.ones(len(self.coef)))


def estimate(sample: Sample, penalty: float | str | None) -> Logit:
    """Fit by maximum likelihood, with a given penalty, or with the best one for ``"cv"``."""
    g, width = len(sample.groups), min(1 + len(sample.columns), len(sample))
    if (g - 1) * width > MAX_COEFFICIENTS:
        raise FormdaError(
            f"{g:,} groups and {len(sample.columns):,} columns need {(g - 1) * width:,} "
            f"coefficients; the limit is {MAX_COEFFICIENTS:,}. Use fewer, or use discriminant()."
        )
    coordinates = Coordinates.of(sample)
    likelihood, ridge = coordinates.likelihood(sample), coordinates.ridge(g)
    if penalty is None:
        return _unpenalized(sample, coordinates, likelihood, ridge)
    tuning = None
    if isinstance(penalty, str):
        tuning = _tune(sample, likelihood, ridge, coordinates.variances.sum())
        penalty = tuning.best
    top = maximize(likelihood.without_slopes(), Penalty(ridge, penalty))
    return Logit(coordinates, _by_group(top), top.loss, penalty=penalty, tuning=tuning)


def least_loss(sample: Sample, columns: Array) -> float:
    """The lower bound of the loss with only some of the columns."""
    sample = sample.select(columns)
    coordinates = Coordinates.of(sample)
    guess = coordinates.likelihood(sample).first_guess()
    return _bound(maximize(guess, enough=1e-10, rough=guess.rough_information))


def _unpenalized(
    sample: Sample, coordinates: Coordinates, likelihood: Likelihood, ridge: Array
) -> Logit:
    guess, trace = likelihood.first_guess(), Penalty(ridge, TRACE, fading=True)
    held = maximize(guess, trace, enough=TRACE / 100, rough=guess.rough_information)
    step = None if held.is_perfect else step_to_maximum(held)
    if sample.in_fold:
        last = held if step is None else likelihood.at(held.coef + step)
        return Logit(coordinates, _by_group(last), last.loss)
    top = maximize(held)
    separation = find_separation(top) if step is None else None
    if separation is None:
        return Logit(coordinates, _by_group(top), top.loss, information=top.information)
    unbounded = _unbounded(separation, coordinates)
    groups = sample.groups.tolist()
    sample.note(
        describe(separation.won, unbounded[..., 1:], sample.x, sample.y, groups, sample.names)
    )
    # Only the separating directions are held back; the finite estimates stay exact.
    free = separation.directions
    coef = top.coef + free @ ((held.coef - top.coef) @ free)
    return Logit(coordinates, _by_group(likelihood.at(coef)), _bound(top), unbounded=unbounded)


def _bound(top: Point) -> float:
    return 0.0 if top.is_perfect else top.loss


def _by_group(point: Point) -> Array:
    width = len(point.likelihood.z)
    return np.append(np.zeros(width), point.coef).reshape(-1, width)


def _unbounded(separation: Separation, coordinates: Coordinates) -> Array:
    """The coefficients, of each group against each other, that a separating direction moves."""
    rows = coordinates.to_units()
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    moves = rows @ separation.directions.reshape(len(separation.won) - 1, rows.shape[1], -1)
    moves = np.concatenate([np.zeros_like(moves[:1]), moves])
    return np.array([np.linalg.norm(moves - own, axis=2) > 1e-6 for own in moves])


def _tune(sample: Sample, likelihood: Likelihood, ridge: Array, spread: float) -> Tuning[float]:
    """Cross-validate penalties from strong to weak, each fit starting from the one before."""
    strongest = np.ceil(2 * np.log10(likelihood.counts.sum() * np.sqrt(spread)))
    strengths = (10 ** (np.arange(strongest, -9, -1) / 2)).tolist()

    def path(train: Array, test: Array) -> Iterator[Array]:
        point = likelihood.take(train, sample.take(train).weights).without_slopes()
        held_out = likelihood.take(test, None)
        for strength in strengths:
            point = maximize(point, Penalty(ridge, strength), enough=1e-4)
            yield held_out.at(point.coef).proba.T

    folds = sample.folds(10 if sample.n_cases < 1000 else 5, part_copies=True)
    return tune(sample, strengths, path, folds=folds, priors=False, patience=3)


def count_tallies(sample: Sample) -> Tallies:
    """The binomial coefficients and the saturated model of grouped rows."""
    from scipy.special import gammaln

    counts, weights = np.asarray(sample.trials), sample.frequencies
    own, trials = counts[np.arange(len(counts)), 1 - sample.y], counts.sum(axis=1)
    # A case stands for own/trials of its row, and the row itself has the weight weights/own.
    rows = weights / trials
    log_ways = gammaln(trials + 1) - gammaln(counts + 1).sum(axis=1)
    return Tallies(rows @ log_ways, -weights @ np.log(own / trials), rows.sum())
