"""A neural network with hidden layers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from formda.plugin import (
    FormdaError,
    Method,
    Sample,
    check_count,
    check_number,
    check_size,
    is_word,
)
from formda_mlp.network import Network
from formda_mlp.results import NetworkResults
from formda_mlp.training import MAX_LBFGS_ROWS, train_network

__all__ = ["METHOD", "NetworkResults", "fit"]


def fit(
    sample: Sample,
    *,
    hidden: int | Sequence[int] | Literal["auto"] = "auto",
    decay: float | Literal["auto"] = "auto",
) -> Network:
    """A multilayer perceptron: a neural network with tanh units and weight decay.

    Up to 10,000 rows it is trained to convergence by L-BFGS. With more it is trained by Adam, and
    stops when the log loss on a held-out tenth of the cases no longer falls.

    Parameters
    ----------
    hidden : int, list of int or "auto"
        The units in the hidden layer, or in each of several. "auto" is one layer of 16, or of 64
        with over 10,000 cases, and at least two units for each group.
    decay : float or "auto"
        The summed log loss is penalized by decay / 2 times the sum of the squared weights. "auto"
        chooses by cross-validation, and flattens the posteriors if they were too sure there. With
        over 10,000 rows it is 1, since training stops early.

    References
    ----------
    Ripley, B. D. (1996). *Pattern recognition and neural networks* (chapter 5). Cambridge
    University Press.

    Examples
    --------
    >>> import formda
    >>> fit = formda.mlp("species ~ .", formda.datasets.load("iris"), hidden=5, decay=1)
    >>> fit.converged, fit.importance.idxmax()[:5]
    (True, 'petal')
    """
    layers = _layers(hidden, sample)
    automatic = is_word(decay, "auto")
    amount = None if automatic else check_number("decay, unless 'auto',", decay)
    network = train_network(sample, layers, amount)
    if not network.converged:
        sample.note(
            f"The network had not converged after {network.iterations:,} iterations. It predicts, "
            "but another seed may predict differently; more decay or fewer units would steady it."
        )
    return replace(network, priors=sample.priors, class_weights=sample.class_weights)


def _layers(hidden: object, sample: Sample) -> tuple[int, ...]:
    g = len(sample.groups)
    if is_word(hidden, "auto"):
        hidden = max(64 if sample.counts.sum() > MAX_LBFGS_ROWS else 16, 2 * g)
    sizes = hidden if isinstance(hidden, list | tuple) else [hidden]
    layers = tuple(check_count("Each layer of hidden, unless 'auto',", size) for size in sizes)
    if not layers:
        raise FormdaError("hidden needs at least one layer. Without one, use logistic.")
    # L-BFGS keeps some 30 copies of the weights, and two numbers for each row and unit.
    weights = sum(a * b for a, b in pairwise([len(sample.columns), *layers, g]))
    cells = 30 * weights + 2 * sum(layers) * min(len(sample), MAX_LBFGS_ROWS)
    check_size(cells, f"Training a network of {weights:,} weights", "Use fewer hidden units.")
    return layers


METHOD = Method(
    "mlp",
    fit,
    title="Multilayer perceptron",
    encoding="indicators",
    scaled=True,
    weights=True,
    priors=True,
    results=NetworkResults,
)
