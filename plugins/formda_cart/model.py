"""Grow a tree, prune it, and predict with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from formda.plugin import Array, Column, Leaf, Sample, Tuning, tempered
from formda_cart.growing import Limits, grow
from formda_cart.pruning import (
    Subtrees,
    calibrate,
    complexities,
    cross_validate,
    grow_folds,
    subtrees,
    survives,
)
from formda_cart.targets import target_of
from formda_cart.tree import TIE, Tree
from formda_cart.wording import branches

# On noise, one of many subtrees usually makes fewer errors than the root. Few gain this much
# held-out log likelihood on it.
MIN_GAIN = 2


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
    temperature : float
        What the posteriors were flattened by.
    """

    tree: Tree
    predicted: Array
    posteriors: Array | None
    limits: Limits
    subtrees: Subtrees
    chosen: int
    held_out: Array | None
    temperature: float

    skips_gaps = True

    @property
    def discloses(self) -> str:
        """How the tree gives a case away, if it does."""
        alone = self.tree.cases.min() <= 1
        return "A leaf of one case shows its outcome, and bounds its values." if alone else ""

    def dropping(self) -> "Cart":
        """Without the surrogates."""
        return replace(self, tree=replace(self.tree, surrogates=None))

    def predict_proba(self, x: Array) -> Array:
        """The posteriors in each row's leaf."""
        return self.classify(x)[0]

    def classify(self, x: Array) -> tuple[Array, Array]:
        """The posteriors and the group of each row's leaf."""
        assert self.posteriors is not None
        leaves = self.tree.leaf_of(x)
        return _of_leaves(self.posteriors, leaves), _of_leaves(self.predicted, leaves)

    def predict(self, x: Array) -> Array:
        """The prediction of each row's leaf."""
        return _of_leaves(self.predicted, self.tree.leaf_of(x))

    # A leaf's own cases decide, as they did in pruning, even if the priors tip its posteriors.
    decide = predict

    def leaves(self, columns: Sequence[Column]) -> Iterator[Leaf]:
        """Each leaf with the conditions that lead to it."""
        splits = self.tree.splits
        for node, *_, conditions in branches(self.tree, columns):
            if not splits[node]:
                yield Leaf(
                    " and ".join(condition.in_words for condition in conditions.values()),
                    {j: c.bounds for j, c in conditions.items() if c.column.levels is None},
                    {j: c.levels for j, c in conditions.items() if c.column.levels is not None},
                    self.predicted[node],
                    None if self.posteriors is None else self.posteriors[node],
                )


def _of_leaves(values: Array, leaves: Array) -> Array:
    """NaN for a row that reached no leaf."""
    found = values.take(leaves, axis=0)
    return found if (leaves >= 0).all() else np.where(leaves < 0, np.nan, found.T).T


def build(sample: Sample, limits: Limits, tune: bool) -> Cart:
    """The best subtree at the limits' cp or, to tune, the one that cross-validation chooses."""
    whole = [np.arange(len(sample))]
    grown = grow(sample, whole, limits, sample.blueprint.keeps_gaps)
    complexity = complexities(grown)
    nested = subtrees(grown, complexity, limits.cp)
    chosen, held_out, temperature = len(nested.cp) - 1, None, 1.0
    if tune and chosen:
        chosen, held_out, temperature = _choose(sample, limits, nested.typical_cp)
    tree = grown.keeping(survives(complexity, nested.cp[chosen]))
    if len(tree) == 1:
        sample.note(
            f"The tree has no split: {_why_no_split(grown, limits, chosen < len(nested.cp) - 1)}."
        )
    predicted = target_of(sample, [whole[0][:0]]).predictions(tree.value)
    posteriors = None
    if len(sample.groups):
        posteriors = tempered(tree.posteriors(sample.priors), temperature, sample.priors)
    return Cart(tree, predicted, posteriors, limits, nested, chosen, held_out, temperature)


def _choose(sample: Sample, limits: Limits, cps: Array) -> tuple[int, Array, float]:
    """The subtree of least held-out loss, or else the root; all their losses; the temperature."""
    forests = grow_folds(sample, limits)
    held_out = cross_validate(sample, forests, cps)
    chosen = Tuning.of(cps, held_out[0], margin=TIE * held_out[0].min()).chosen
    if not (chosen and len(sample.groups)):
        return chosen, held_out, 1.0
    temperature, gain = calibrate(sample, forests, cps[chosen])
    return (chosen, held_out, temperature) if gain > MIN_GAIN else (0, held_out, 1.0)


def _why_no_split(grown: Tree, limits: Limits, by_validation: bool) -> str:
    if by_validation:
        return "none did clearly better in cross-validation. Give cp as a number to see one"
    if grown.cases[0] < max(limits.min_split, 2 * limits.min_leaf):
        return (
            f"{grown.cases[0]:g} cases are too few for min_split={limits.min_split} and "
            f"min_leaf={limits.min_leaf}"
        )
    return f"none lowers the error by more than cp={limits.cp:g} times the root's"
