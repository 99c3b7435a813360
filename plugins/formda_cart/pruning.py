"""Cost-complexity pruning: the nested best subtrees, and their cross-validated errors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from formda.plugin import Array, Sample, choose_temperature, log_loss, tempered
from formda_cart.growing import Limits, grow
from formda_cart.targets import target_of
from formda_cart.tree import TIE, Tree

# The trees of several folds grow together while they have no more cells than this.
BATCH = 600_000
MAX_IN_TEN = 2000


class Subtrees(NamedTuple):
    """From the root alone to the largest: the least cp that gives each, its splits and its risk."""

    cp: Array
    n_splits: Array
    error: Array  # over the root's

    @property
    def typical_cp(self) -> Array:
        """The geometric middle of the range of cp that gives each subtree."""
        return np.append(np.inf, np.sqrt(self.cp[1:] * self.cp[:-1]))


def complexities(tree: Tree) -> Array:
    """The cp at which pruning removes each node's split; 0 for a leaf.

    Weakest-link pruning removes splits in blocks, at a block's mean saving. Going up from the
    leaves, a split takes into its block those below that save more and so would outlast it.
    """
    (parents,) = tree.splits.nonzero()
    children, risk = tree.children[parents], tree.risk[parents]
    savings = risk - tree.risk[children].sum(axis=1)
    savings[savings < 1e-12 * risk] = 0
    families = list(zip(parents.tolist(), *children.T.tolist(), savings.tolist(), strict=True))
    alpha = [0.0] * len(tree)
    below: dict[int, list[tuple[float, int]]] = {}
    for parent, left, right, saved in reversed(families):
        blocks, size = sorted(below.pop(left, []) + below.pop(right, [])), 1
        while blocks and blocks[-1][0] * size > saved:
            mean, count = blocks.pop()
            saved, size = saved + mean * count, size + count
        alpha[parent] = saved / size
        blocks.append((saved / size, size))
        below[parent] = blocks
    scale = tree.risk.tolist()
    for parent, left, right, _ in families:
        for child in left, right:
            alpha[child], scale[child] = min(alpha[child], alpha[parent]), scale[parent]
    return np.asarray(alpha / np.maximum(scale, np.finfo(float).tiny))


def survives(complexity: Array, cp: float | Array) -> Array:
    """Whether each split is kept. Of subtrees that tie, the smallest is best."""
    return complexity * (1 - TIE) > cp


def subtrees(tree: Tree, complexity: Array, cp: float) -> Subtrees:
    """The best subtrees of a single tree, for every cp down to the given one."""
    steps = -np.sort(-complexity[survives(complexity, cp)])
    last = np.flatnonzero(survives(steps, np.append(steps[1:], cp)))
    n_splits = np.append(0, last + 1)
    largest = tree.keeping(survives(complexity, cp))
    least = largest.risk[~largest.splits].sum() / tree.risk[0] if len(steps) else 1
    error = least + np.append(steps[::-1].cumsum()[::-1], 0)[n_splits]
    return Subtrees(np.append(steps[last], cp), n_splits, error)


class Forest(NamedTuple):
    """The trees of some folds, and the cases that were held out of each."""

    trees: Tree
    complexity: Array
    tests: Sequence[Array]

    @property
    def roots(self) -> Array:
        """The tree that each held-out case belongs to."""
        return np.arange(len(self.tests)).repeat([len(test) for test in self.tests])


def count_folds(counts: Array) -> int:
    """For groups of these sizes. Of many cases, five folds choose as well as ten."""
    return 10 if counts.sum() <= MAX_IN_TEN else 5


def grow_folds(sample: Sample, limits: Limits) -> list[Forest]:
    """A tree for each fold."""
    folds, forests = sample.folds(count_folds(sample.counts), part_copies=True), []
    step = max(BATCH // sample.x.size, 1)
    for start in range(0, len(folds), step):
        trains, tests = zip(*folds[start : start + step], strict=True)
        trees = grow(sample, trains, limits)
        forests.append(Forest(trees, complexities(trees), tests))
    return forests


def cross_validate(sample: Sample, forests: Sequence[Forest], cps: Array) -> Array:
    """The held-out loss at each of some falling cps, and its standard error, as two rows."""
    sums = np.zeros((2, len(cps)))
    for forest in forests:
        (trees, complexity, tests), roots = forest, forest.roots
        x, target = sample.x[np.concatenate(tests)], target_of(sample, tests)
        predicted, losses = target.predictions(trees.value), np.zeros((2, len(trees)))
        for rows, node in trees.descend(x, np.arange(len(x)), roots):
            loss = target.loss(rows, predicted[node])
            for total, values in zip(losses, (loss, loss**2), strict=True):
                total += np.bincount(node, target.weigh(rows, values), len(trees))
        # From the first cp that a split survives, its children's losses replace its own.
        change = (losses[:, trees.children].sum(axis=2) - losses) * trees.splits
        since = np.searchsorted(-cps, -complexity * (1 - TIE), side="right")
        sums += losses[:, : len(tests)].sum(axis=1, keepdims=True)
        sums += [np.bincount(since, part, len(cps) + 1)[:-1].cumsum() for part in change]
    n = sample.frequencies.sum()
    loss, squares = sums.clip(0)
    return np.array([loss, np.sqrt((squares - loss**2 / n).clip(0))])


def calibrate(sample: Sample, forests: Sequence[Forest], cp: float) -> tuple[float, float]:
    """The temperature for trees of this cp, and the log likelihood that they gain on the priors."""
    parts = []
    for forest in forests:
        trees, complexity, tests = forest
        kept, own = survives(complexity, cp)[:, None], np.arange(len(trees))[:, None]
        pruned = replace(trees, children=np.where(kept, trees.children, own))
        leaves = pruned.leaf_of(sample.x[np.concatenate(tests)], forest.roots)
        parts.append(trees.posteriors(sample.priors)[leaves])
    target = target_of(sample, [test for forest in forests for test in forest.tests])
    y, proba = target.y, np.vstack(parts)
    weights = target.weigh(np.arange(len(y)), sample.class_weights[y])
    temperature = choose_temperature(y, proba, weights, sample.priors)
    priors = np.broadcast_to(sample.priors, proba.shape)
    gains = log_loss(y, priors) - log_loss(y, tempered(proba, temperature, sample.priors))
    return temperature, sample.n_cases * float(np.average(gains, weights=weights))
