"""A model's rule in the user's units and under the priors, for an equation or a spreadsheet."""

from dataclasses import replace

import numpy as np

from formda.errors import FormdaError
from formda.model.decision_rule import posteriors
from formda.model.fitted_model import FittedModel
from formda.model.written import Leaf, ScoreFunctions, term_parts
from formda.numerics import decisions
from formda.numerics.arrays import Array

DIGITS = 6


def leaves_of(fitted: FittedModel) -> list[Leaf] | None:
    """The leaves, in the labels that tables print, if the model is a tree."""
    if not hasattr(fitted.parameters, "leaves"):
        return None
    columns = [replace(column, name=fitted.label(column.name)) for column in fitted.encoder.columns]
    return list(fitted.parameters.leaves(columns))


def score_functions(fitted: FittedModel, origin: Array) -> ScoreFunctions:
    """The functions of the columns less an origin, with the same values whatever the origin.

    They are the model's own, such as Fisher's. With two groups, or where it saves digits, one
    group's function is taken from all.
    """

    def shown(raw: Array, moved: Array) -> Array:
        if raw.shape[1] == 2:
            return np.asarray(moved - moved[:, :1])
        if digits_needed(fitted, raw) > DIGITS + 1:
            return np.asarray(moved - moved[:, [fitted.decision_rule.priors.argmax()]])
        if len(raw) > 1 + len(origin):
            return moved
        return np.vstack([raw[0] + origin @ raw[1:], raw[1:]])  # `moved` may lack a shared term

    if not _predicts_alike(fitted):
        raise _unwritten(fitted)
    pairs = zip(_in_units(fitted, 0 * origin), _in_units(fitted, origin), strict=True)
    return ScoreFunctions(*(shown(a, b) for a, b in pairs if a is not None and b is not None))


def digits_needed(fitted: FittedModel, functions: Array) -> int:
    """For the coefficients of functions of the columns themselves; large terms may cancel."""
    means = center(fitted)
    sizes = abs(functions.T * [means[list(at)].prod() for at in term_parts(functions, len(means))])
    largest = sizes[np.isfinite(sizes)].max(initial=1)
    return min(DIGITS + max(int(np.log10(largest)) - 1, 0), 15)


def _in_units(fitted: FittedModel, origin: Array) -> ScoreFunctions:
    model, encoder = fitted.parameters, fitted.encoder
    scales = encoder.scales
    at = (origin - encoder.to_units(np.zeros((1, len(origin))))[0]) / scales
    found: ScoreFunctions = model.score_functions(at)
    posterior, decision = (f if f is None else _rescaled(f, scales) for f in found)
    assert posterior is not None
    if not fitted.spec.method.priors:
        posterior[0] += decisions.log(fitted.decision_rule.class_weights(fitted.counts))
    return ScoreFunctions(posterior, decision)


def center(fitted: FittedModel) -> Array:
    """The means of the columns that the model reads, in the user's units."""
    assert fitted.means is not None
    return np.asarray(fitted.encoder.to_units(fitted.means[fitted.used][None])[0])


def _rescaled(functions: Array, scales: Array) -> Array:
    divisors = [scales[list(parts)].prod() for parts in term_parts(functions, len(scales))]
    return np.asarray(functions / np.array(divisors)[:, None])


def _predicts_alike(fitted: FittedModel) -> bool:
    """Whether the model has functions; a subclass may inherit them, and predict in its own way."""
    assert fitted.means is not None
    model, origin = fitted.parameters, fitted.means[fitted.used]
    found = model.score_functions(origin) if hasattr(model, "score_functions") else None
    if found is None:
        return False
    # Steps that move the log odds by about 1, so that the posteriors are neither even nor certain.
    slopes = np.ptp(found.posterior[1 : 1 + len(origin)], axis=1)
    steps = np.random.default_rng(0).normal(size=(8, len(origin))) / np.sqrt(len(origin) or 1)
    steps /= np.where(slopes > 0, slopes, np.inf)
    scores = ScoreFunctions.values(found.posterior, steps)
    written, own = posteriors(scores, np.ones(scores.shape[1])), model.predict_proba(origin + steps)
    decides = getattr(model, "decide", None) is not None
    return np.allclose(written, own, 0, 1e-4) and decides == (found.decision is not None)


def _unwritten(fitted: FittedModel) -> FormdaError:
    return FormdaError(
        f"This {fitted.spec.method.name} rule is no linear or quadratic function and no tree, so "
        "it cannot be written out. Hand it over with save('rule.json')."
    )
