"""The groups' shares in a mixed sample, from a classifier's posteriors."""

import numpy as np

from formda.numerics.arrays import Array, members_of
from formda.numerics.distributions import t_critical
from formda.validation.predictions import Predictions

MAX_STEPS = 10_000


def likeliest_shares(densities: Array, weights: Array) -> Array:
    """By EM, from each row's density in each group, up to a factor for the row.

    References
    ----------
    Saerens, M., Latinne, P., & Decaestecker, C. (2002). Adjusting the outputs of a classifier to
    new a priori probabilities: A simple procedure. *Neural Computation*, 14, 21–41.
    """
    shares = np.full(densities.shape[1], 1 / densities.shape[1])
    for _ in range(MAX_STEPS):
        step = shares * (weights / (densities @ shares) @ densities / weights.sum() - 1)
        shares += step
        if abs(step).max() < 1e-10:
            break
    return shares


def share_limits(new: Predictions, validated: Predictions, priors: Array, alpha: float) -> Array:
    """Lower and upper limits that rest on no model, and allow for the error of the fit too.

    The mean posteriors of a mixture are the same mixture of each group's mean posteriors, which
    the validated cases estimate.
    """
    g, w, proba = len(priors), validated.frequencies, _under_equal_priors(validated, priors)
    members = members_of(validated.y, g, w)
    counts = members.sum(axis=1)
    means = members @ proba / counts[:, None]
    if np.linalg.matrix_rank(means, 1e-9) < g:
        return np.array([np.zeros(g), np.ones(g)])
    unmix = np.linalg.inv(means)
    # Each row's own unbiased guess at its membership.
    guesses, errors = _under_equal_priors(new, priors) @ unmix, (proba - means[validated.y]) @ unmix
    shares = np.average(guesses, axis=0, weights=new.frequencies)
    errors *= (shares.clip(1 / g**2, 1) * w.sum() / counts)[validated.y, None]
    variances = _variances(new, guesses - shares) + _variances(validated, errors)
    df = max(min(_n_units(new), _n_units(validated) * counts.min() / w.sum()) - g, 1)
    # Rows that all agree still leave room for a group that none of them is from.
    reach = t_critical(alpha / 2, df) * np.sqrt(variances + 2 / _n_units(new) ** 2)
    return np.array([shares.clip(0, 1) - reach, shares.clip(0, 1) + reach]).clip(0, 1)


def _under_equal_priors(run: Predictions, priors: Array) -> Array:
    densities = run.proba / priors
    return np.asarray(densities / densities.sum(axis=1, keepdims=True))


def _n_units(run: Predictions) -> float:
    """The effective number of independent cases or subjects."""
    return float(1 / (run.unit_totals(np.ones(len(run.y))) ** 2).sum())


def _variances(run: Predictions, centered: Array) -> Array:
    return np.array([(run.unit_totals(values) ** 2).sum() for values in centered.T])
