"""Measures of a classifier, from arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from formda.numerics.arrays import Array, blocks

# A probability of 0 for the true group would make the log loss infinite.
FLOOR = 1e-15


def log_loss(y: Array, proba: Array) -> Array:
    """Minus the log of each case's posterior for its true group, which is floored at 1e-15.

    Examples
    --------
    >>> log_loss(np.array([0]), np.array([[0.5, 0.5]])).round(3).tolist()
    [0.693]
    """
    return np.asarray(-np.log(np.maximum(proba[np.arange(len(y)), y], FLOOR)))


def brier(y: Array, proba: Array) -> Array:
    """Each case's squared errors, summed over the groups; with two groups, one of the equal two.

    Examples
    --------
    >>> brier(np.array([0]), np.array([[0.5, 0.5]])).tolist()
    [0.25]
    """
    squares = np.einsum("ij,ij->i", proba, proba) - 2 * proba[np.arange(len(y)), y] + 1
    return np.asarray(squares / 2 if proba.shape[1] == 2 else squares)


@dataclass(frozen=True, eq=False)
class Tally:
    """The confusion matrix and the summed losses. Adding two merges their cases."""

    confusion: Array
    log_loss: float
    brier: float
    rows: float
    squares: float  # of the weights
    sampling: bool

    @staticmethod
    def of(
        y: Array, predicted: Array, proba: Array, weights: Array | None, sampling: bool
    ) -> Tally:
        """Count cases, from their true and predicted groups and their posteriors."""
        g = proba.shape[1]
        confusion, losses = np.zeros(g * g), np.zeros(2)
        for block in blocks(len(y), g):
            truth, p = y[block].astype(int), proba[block]
            w = np.ones(len(truth)) if weights is None else weights[block]
            confusion += np.bincount(truth * g + predicted[block], w, g * g)
            losses += w @ log_loss(truth, p), w @ brier(truth, p)
        squares = len(y) if weights is None else float(weights @ weights)
        return Tally(confusion.reshape(g, g), losses[0], losses[1], len(y), squares, sampling)

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.confusion + other.confusion,
            self.log_loss + other.log_loss,
            self.brier + other.brier,
            self.rows + other.rows,
            self.squares + other.squares,
            self.sampling or other.sampling,
        )

    @property
    def effective_size(self) -> float:
        """The number of cases; under sampling weights, Kish's effective number."""
        n = self.confusion.sum()
        return float(n**2 / self.squares if self.sampling else n)

    def per_pass(self, passes: int) -> Tally:
        """The mean of several passes, with sampling weights scaled to sum to the rows."""
        k = self.rows / self.confusion.sum() if self.sampling else 1
        counts, losses, squared = (
            k * v / passes for v in (self.confusion, self.log_loss, self.brier)
        )
        return Tally(
            np.asarray(counts),
            losses,
            squared,
            self.rows / passes,
            k**2 * self.squares / passes,
            self.sampling,
        )


def ratio(top: Array, bottom: Array) -> Array:
    """Division that gives NaN for 0 / 0."""
    return np.asarray(np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0))


def by_chance(confusion: Array) -> Array:
    """The counts expected if the same assignments were dealt out at random."""
    return np.asarray(np.outer(confusion.sum(axis=1), confusion.sum(axis=0)) / confusion.sum())


def prior_weights(confusion: Array, priors: Array | float) -> Array:
    """What to multiply each true group by so that those that were seen follow the priors."""
    sizes = confusion.sum(axis=1)
    mix = np.where(sizes > 0, priors, 0)
    return np.nan_to_num(ratio(mix * sizes.sum(), sizes * mix.sum()))


def by_group(confusion: Array, priors: Array | None) -> dict[str, Array]:
    """Each group against the rest. Precision and F1 are for groups as common as any priors say."""
    hits, actual, assigned = np.diagonal(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    met = confusion if priors is None else confusion * prior_weights(confusion, priors)[:, None]
    return {
        "n": actual,
        "sensitivity": ratio(hits, actual),
        "specificity": 1 - ratio(assigned - hits, confusion.sum() - actual),
        "precision": ratio(np.diagonal(met), met.sum(axis=0)),
        "f1": ratio(2 * np.diagonal(met), met.sum(axis=0) + met.sum(axis=1)),
    }


def scores(tally: Tally, costs: Array, priors: Array | None) -> dict[str, float]:
    """The measures that counts alone give. The costs weigh the groups by any priors."""
    confusion = tally.confusion
    n, g, groups = confusion.sum(), len(confusion), by_group(confusion, priors)
    accuracy, shares = np.trace(confusion) / n, groups["n"] / n
    agreement = shares @ confusion.sum(axis=0) / n
    costs = costs if priors is None else costs * prior_weights(confusion, priors)[:, None]
    return {
        "accuracy": accuracy,
        "balanced_accuracy": np.nanmean(groups["sensitivity"]),
        "kappa": (accuracy - agreement) / (1 - agreement) if agreement < 1 else np.nan,
        "macro_f1": np.nanmean(groups["f1"]),
        "log_loss": tally.log_loss / n,
        "brier": tally.brier / n,
        "expected_cost": (confusion * costs).sum() / n,
        "chance_cost": (shares @ costs).min(),
        "chance_proportional": shares @ shares,
        "chance_largest": shares.max(),
        "chance_margins": agreement,
        "press_q": n * (1 - accuracy * g) ** 2 / (g - 1),
    }


def reliability(member: Array, score: Array, w: Array) -> tuple[Array, Array, Array]:
    """Mean probability, observed share and cases, in bins of equal width."""
    n_bins = 5 if w.sum() < 500 else 10
    bins = np.minimum(score * n_bins, n_bins - 1).astype(int)
    cases, claimed, observed = (np.bincount(bins, w * v) for v in (1, score, member))
    return (
        claimed[cases > 0] / cases[cases > 0],
        observed[cases > 0] / cases[cases > 0],
        cases[cases > 0],
    )
