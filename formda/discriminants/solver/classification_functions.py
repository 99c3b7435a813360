"""A fitted rule as one function for each group, of which the largest wins."""

import numpy as np

from formda.discriminants.solver import rules
from formda.discriminants.solver.discriminant import Discriminant
from formda.errors import Unavailable
from formda.numerics import decisions
from formda.numerics.arrays import Array


def is_linear(model: Discriminant) -> bool:
    """Whether the functions have no squares or products."""
    return not model.settings.separate or model.settings.rule == "eigen-weighted"


def linear_functions(model: Discriminant) -> Array | Unavailable:
    """Fisher's function of each group (columns): its intercept, then its coefficients."""
    if not is_linear(model):
        return Unavailable(
            "With separate covariances the rule is quadratic: see quadratic_functions."
        )
    return _functions(model)


def quadratic_functions(model: Discriminant) -> Array | Unavailable:
    """Each group's intercept, coefficients, and those of the products x_i x_k for i ≤ k."""
    if is_linear(model):
        return Unavailable("This rule has no quadratic terms: see classification_functions.")
    return _functions(model)


def _functions(model: Discriminant) -> Array | Unavailable:
    if isinstance(offsets := _offsets(model), Unavailable):
        return offsets
    functions = model.rule_functions(np.zeros(len(model.used)))
    functions[0] += offsets
    return functions


def _offsets(model: Discriminant) -> Array | Unavailable:
    """What the priors and costs add to each group's intercept."""
    rule = model.settings.rule
    if rule == "small-sample" or model.settings.cutoff:
        return Unavailable(f"The {rule} rule cannot be written as classification functions.")
    if rule != "bayes":
        return np.zeros(len(model.moments.counts))
    regrets = rules.regrets(model.decision_rule)
    g = len(regrets)
    errors = regrets[~np.eye(g, dtype=bool)].reshape(g, g - 1)
    if np.ptp(errors, axis=1).max() > 1e-12 * errors.max() or errors.min() < 0:
        return Unavailable(
            "The cost of an error depends on the group assigned, so the rule cannot be written as "
            "classification functions."
        )
    return decisions.log(errors[:, 0])


def cutoff_in_use(model: Discriminant) -> str | None:
    """Which kind of cut-off on the first function is the fitted rule, if any is."""
    settings = model.settings
    if settings.cutoff:
        return settings.cutoff
    on_a_line = (settings.n_functions or len(model.canonical.eigenvalues)) == 1
    if not (on_a_line and is_linear(model)) or isinstance(_offsets(model), Unavailable):
        return None
    return "bayes" if settings.rule == "bayes" else "midpoint"
