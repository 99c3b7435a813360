"""From a sample to a fitted model: by maximum likelihood, or with a penalty."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from formda.plugin import Array, FormdaError, Sample, ScoreFunctions, Tuning, posteriors, tune
from formda_logistic.coordinates import Coordinates
from formda_logistic.curvature import Ridge
from formda_logistic.far_cases import around_far_cases
from formda_logistic.firth import maximize_firth
from formda_logistic.likelihood import Likelihood, Point
from formda_logistic.newton import maximize
from formda_logistic.separation import Separation, describe, find_separation, step_to_maximum
from formda_logistic.tallies import Tallies
from formda_logistic.wald import complement, inverse_root

MAX_COEFFICIENTS = 5000
MAX_EVIDENCE_ROUNDS = 6


@dataclass(frozen=True, eq=False)
class Divergence:
    """A likelihood without a maximum."""

    coef: Array  # where it stopped rising
    directions: Array  # in which it would rise for ever, as columns
    unbounded: Array  # (g, g, 1 + p): the coefficients, of one group against another, that move
    penalty: float  # of the ridge fit that predicts in its place


@dataclass(frozen=True, eq=False)
class Logit:
    """A fitted model. It holds no rows."""

    coordinates: Coordinates
    coef: Array  # (g, 1 + components), as predictions use them; the first group's are 0
    loss: float  # under separation, its lower bound
    reference: int = 0
    penalty: float | Literal["firth"] | None = None
    tuning: Tuning[float] | None = None
    information: Array | None = None  # at `top`, unless there is a ridge penalty
    divergence: Divergence | None = None
    tallies: Tallies | None = None

    @property
    def by_firth(self) -> bool:
        """Whether the penalty is Firth's."""
        return self.penalty == "firth"

    @property
    def conditions(self) -> list[str]:
        """What the usual tests do not allow for."""
        return [] if self.penalty is None or self.by_firth else ["penalized"]

    @property
    def top(self) -> Array:
        """The estimates as the likelihood takes them."""
        return self.coef[1:].ravel() if self.divergence is None else self.divergence.coef

    @property
    def root(self) -> Array:
        """R with R R′ the covariance of `top`, in the directions where it is finite."""
        assert self.information is not None
        basis = None if self.divergence is None else complement(self.divergence.directions)
        return inverse_root(self.information, basis)

    @property
    def against_reference(self) -> Array:
        """The matrix from a value for each group to the others' gaps from the reference."""
        unit = np.eye(len(self.coef))
        return np.asarray(np.delete(unit - unit[self.reference], self.reference, axis=0))

    @property
    def contrasts(self) -> Array:
        """The matrix from `top` to the flat `params`."""
        return np.kron(self.against_reference[:, 1:], self.coordinates.to_units())

    @property
    def infinite(self) -> Array:
        """Mark the `params` that have no finite estimate."""
        if self.divergence is None:
            return np.zeros((len(self.coef) - 1, 1 + len(self.coordinates.center)), dtype=bool)
        against = self.divergence.unbounded[self.reference]
        return np.asarray(np.delete(against, self.reference, axis=0))

    @property
    def params(self) -> Array:
        """In the user's units, a row for each other group; the ridge fit's where `infinite`."""
        both = np.array([self.coef[1:], self.top.reshape(len(self.coef) - 1, -1)])
        ridge, top = self.against_reference[:, 1:] @ both @ self.coordinates.to_units().T
        return np.asarray(np.where(self.infinite, ridge, top))

    def scores(self, x: Array) -> Array:
        """The log odds of each group against the first, (g, rows)."""
        slopes = self.coef[:, 1:] @ self.coordinates.axes.T
        return np.asarray(slopes @ (x - self.coordinates.center).T + self.coef[:, :1])

    def predict_proba(self, x: Array) -> Array:
        """Posteriors at the sample's own priors, a row for each row of x."""
        return posteriors(self.scores(x).T, np.ones(len(self.coef)))

    def score_functions(self, origin: Array) -> ScoreFunctions:
        """The log odds as functions of ``x - origin``."""
        slopes = self.coordinates.axes @ self.coef[:, 1:].T
        functions = np.vstack([self.scores(origin[None]).T, slopes])
        return ScoreFunctions(functions - functions[:, [self.reference]])


def estimate(sample: Sample, penalty: float | str | None) -> Logit:
    """Fit by maximum likelihood, with a given penalty, or with the best one for ``"cv"``."""
    g, width = len(sample.groups), min(1 + len(sample.columns), len(sample))
    if (g - 1) * width > MAX_COEFFICIENTS:
        raise FormdaError(
            f"{g:,} groups and {len(sample.columns):,} columns need {(g - 1) * width:,} "
            f"coefficients; the limit is {MAX_COEFFICIENTS:,}. Use fewer, or use discriminant()."
        )
    if penalty is None:
        return around_far_cases(_unpenalized, sample)
    coordinates = Coordinates.of(sample)
    likelihood, ridge = coordinates.likelihood(sample), coordinates.ridge(g)
    if penalty == "firth":
        top = maximize_firth(likelihood.without_slopes()).point
        return Logit(
            coordinates, _by_group(top), top.loss, penalty="firth", information=top.information
        )
    tuning = None
    if isinstance(penalty, str):
        tuning = _tune(sample, likelihood, ridge, coordinates.variances.sum())
        penalty = tuning.best
    top = maximize(likelihood.without_slopes(), ridge * penalty)
    return Logit(coordinates, _by_group(top), top.loss, penalty=penalty, tuning=tuning)


def least_loss(sample: Sample, columns: Array) -> float:
    """The lower bound of the loss with only some of the columns."""

    def climb(part: Sample) -> Logit:
        coordinates = Coordinates.of(part)
        guess = coordinates.likelihood(part).first_guess()
        top = maximize(guess, enough=1e-8, rough=guess.rough_information)
        return Logit(coordinates, _by_group(top), _bound(top))

    return around_far_cases(climb, sample.select(columns)).loss


def _unpenalized(sample: Sample) -> Logit:
    coordinates = Coordinates.of(sample)
    likelihood = coordinates.likelihood(sample)
    guess = likelihood.first_guess()
    near = maximize(guess, enough=1e-5, rough=guess.rough_information)
    step = None if near.is_perfect else step_to_maximum(near)
    if sample.in_fold and step is not None:
        last = likelihood.at(near.coef + step)
        return Logit(coordinates, _by_group(last), last.loss)
    top = maximize(near)
    separation = find_separation(top) if step is None else None
    if separation is None:
        return Logit(coordinates, _by_group(top), top.loss, information=top.information)
    shrunk, strength = _by_evidence(guess, coordinates.ridge(len(sample.groups)))
    if sample.in_fold:
        return Logit(coordinates, _by_group(shrunk), shrunk.loss)
    unbounded = _unbounded(separation, coordinates)
    groups = sample.groups.tolist()
    sample.note(
        describe(separation.won, unbounded[..., 1:], sample.x, sample.y, groups, sample.names)
    )
    return Logit(
        coordinates,
        _by_group(shrunk),
        _bound(top),
        information=top.information,
        divergence=Divergence(top.coef, separation.directions, unbounded, strength),
    )


def _by_evidence(point: Point, ridge: Ridge) -> tuple[Point, float]:
    """The ridge fit of about the greatest marginal likelihood, and its penalty (MacKay).

    It predicts nearly as well as one tuned by cross-validation, for the price of a few fits.
    """
    n_slopes, strength, better = np.count_nonzero(ridge.matrix.diagonal()), 1.0, 1.0
    for _ in range(MAX_EVIDENCE_ROUNDS):
        strength, penalty = better, ridge * better
        point = maximize(point, penalty, enough=1e-4, rough=point.rough_information)
        decided = (
            n_slopes - np.linalg.solve(point.information + penalty.matrix, penalty.matrix).trace()
        )
        better = float(decided / max(ridge @ point.coef @ point.coef, 1e-6))
        if 0.5 < better / strength < 2:
            break
    return point, strength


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


def _tune(sample: Sample, likelihood: Likelihood, ridge: Ridge, spread: float) -> Tuning[float]:
    """Cross-validate penalties from strong to weak, each fit starting from the one before."""
    strongest = np.ceil(2 * np.log10(likelihood.total * np.sqrt(spread)))
    strengths = (10 ** (np.arange(strongest, -9, -1) / 2)).tolist()

    def path(train: Array, test: Array) -> Iterator[Array]:
        point = likelihood.take(train, sample.take(train).weights).without_slopes()
        held_out = likelihood.take(test, None)
        for strength in strengths:
            point = maximize(point, ridge * strength, enough=1e-4)
            yield held_out.at(point.coef).proba.T

    folds = sample.folds(10 if sample.n_cases < 1000 else 5, part_copies=True)
    return tune(sample, strengths, path, folds=folds, priors=False, patience=3)
