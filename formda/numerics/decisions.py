"""From densities to posteriors, and from posteriors to a group. Groups are rows, cases columns."""

import numpy as np

from formda.numerics.arrays import Array

# Two utilities this close differ only by rounding.
TIE = 1e-12


def log(values: Array) -> Array:
    """The logarithm, quietly −inf at 0, as for a prior of 0."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values))


def posterior(log_densities: Array, priors: Array) -> Array:
    """Bayes' theorem in place, scaled case by case so that remote cases stay finite."""
    log_densities += log(priors)[:, None]
    log_densities -= log_densities.max(axis=0)
    np.exp(log_densities, out=log_densities)
    log_densities /= log_densities.sum(axis=0)
    return log_densities


def utilities(posteriors: Array, costs: Array | None) -> Array:
    """Minus the expected cost of each assignment, on a scale of 1; or the posteriors."""
    return posteriors if costs is None else (costs.T / -(abs(costs).max() or 1)) @ posteriors


def leaders(utility: Array) -> Array:
    """Mark the best group of each case, and any that ties with it."""
    best = utility.max(axis=0)
    return np.asarray(utility >= best - TIE * np.maximum(1, abs(best)))


def first_best(utility: Array) -> Array:
    """The group of greatest utility; a tie goes to the first."""
    # Counting the groups before the first leader is several times faster than argmax.
    behind = ~leaders(utility)
    codes = np.zeros(utility.shape[1], dtype=np.int16)
    waiting = behind[0]
    for row in behind[1:]:
        codes += waiting
        waiting &= row
    return codes
