"""Grow a tree, prune it, and predict with it."""

from dataclasses import dataclass

import numpy as np

from formda.plugin import Array, Sample, Tuning
from formda_cart.growing import Limits, grow
from formda_cart.pruning import Subtrees, complexities, cross_validate, subtrees, survives
from formda_cart.targets import target_of
from formda_cart.tree import TIE, Tree

# The cases' worth of the priors that each leaf gets, so that a pure leaf is not certain.
PRIOR_CASES = 2


@dataclass(frozen=True, eq=False)
class Cart:
    """A pruned tree, with the subtrees that it was chosen from.

    Attributes
    ----------
    tree : Tree
    predicted : array (nodes,)
        The group or number that each node would predict as a leaf.
    posteriors : array (nodes, groups) or None
    limits : Limits
    subtrees : Subtrees
    chosen : int
        The position of `tree` among them.
    held_out : array (2, subtrees) or None
        Their cross-validated losses and standard errors, if the choice needed them.
    """

    tree: Tree
    predicted: Array
    posteriors: Array | None
    limits: Limits
    subtrees: Subtrees
    chosen: int
    held_out: Array | None

    def predict_proba(self, x: Array) -> Array:
        """The posteriors in each row's leaf."""
        return self.classify(x)[0]

    def classify(self, x: Array) -> tuple[Array, Array]:
        """The posteriors and the group of each row's leaf."""
        assert self.posteriors is not None
        leaves = self.tree.leaf_of(x)
        return self.posteriors.take(leaves, axis=0), self.predicted[leaves]

    def predict(self, x: Array) -> Array:
        """The prediction of each row's leaf."""
        return np.asarray(self.predicted[self.tree.leaf_of(x)])

    # A leaf's own cases decide, as they did in pruning, even if the priors tip its posteriors.
    decide = predict


def build(sample: Sample, limits: Limits, tune: bool) -> Cart:
    """The best subtree at the limits' cp or, to tune, the one of least cross-validated loss."""
    whole = [np.arange(len(sample))]
    grown = grow(sample, whole, limits)
    complexity = complexities(grown)
    nested = subtrees(grown, complexity, limits.cp)
    chosen, held_out = len(nested.cp) - 1, None
    if tune and chosen:
        held_out = cross_validate(sample, limits, nested.typical_cp)
        chosen = Tuning.of(nested.cp, held_out[0], margin=TIE * held_out[0].min()).chosen
    tree = grown.keeping(survives(complexity, nested.cp[chosen]))
    if len(tree) == 1:
        sample.note(
            f"The tree has no split: {_why_no_split(grown, limits, chosen < len(nested.cp) - 1)}."
        )
    predicted = target_of(sample, [whole[0][:0]]).predictions(tree.value)
    posteriors = _posteriors(tree, sample.priors) if len(sample.groups) else None
    return Cart(tree, predicted, posteriors, limits, nested, chosen, held_out)


def _posteriors(tree: Tree, priors: Array) -> Array:
    counts = tree.value * tree.cases[:, None] + PRIOR_CASES * priors
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _why_no_split(grown: Tree, limits: Limits, by_validation: bool) -> str:
    if by_validation:
        return "none lowered the cross-validated error. Give cp as a number to see a larger tree"
    if grown.cases[0] < max(limits.min_split, 2 * limits.min_leaf):
        return (
            f"{grown.cases[0]:g} cases are too few for min_split={limits.min_split} and "
            f"min_leaf={limits.min_leaf}"
        )
    return f"none lowers the error by more than cp={limits.cp:g} times the root's"
