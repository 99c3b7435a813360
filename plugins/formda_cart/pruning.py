"""Cost-complexity pruning: the nested best subtrees, and their cross-validated errors."""

from typing import NamedTuple

import numpy as np

from formda.plugin import Array, Sample
from formda_cart.growing import Limits, grow
from formda_cart.targets import target_of
from formda_cart.tree import TIE, Tree

# The trees of several folds grow together while they have no more cells than this.
BATCH = 1_000_000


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


def cross_validate(sample: Sample, limits: Limits, cps: Array) -> Array:
    """The held-out loss at each of some falling cps, and its standard error, as two rows."""
    folds = sample.folds(part_copies=True)
    step, sums = max(BATCH // sample.x.size, 1), np.zeros((2, len(cps)))
    for start in range(0, len(folds), step):
        trains, tests = zip(*folds[start : start + step], strict=True)
        forest, target = grow(sample, trains, limits), target_of(sample, tests)
        predicted, losses = target.predictions(forest.value), np.zeros((2, len(forest)))
        roots = np.arange(len(tests)).repeat([len(test) for test in tests])
        for rows, node in forest.descend(
            sample.x[np.concatenate(tests)], np.arange(len(roots)), roots
        ):
            loss = target.loss(rows, predicted[node])
            for total, values in zip(losses, (loss, loss**2), strict=True):
                total += np.bincount(node, target.weigh(rows, values), len(forest))
        # From the first cp that a split survives, its children's losses replace its own.
        change = (losses[:, forest.children].sum(axis=2) - losses) * forest.splits
        since = np.searchsorted(-cps, -complexities(forest) * (1 - TIE), side="right")
        sums += losses[:, : len(tests)].sum(axis=1, keepdims=True)
        sums += [np.bincount(since, part, len(cps) + 1)[:-1].cumsum() for part in change]
    n = sample.frequencies.sum()
    loss, squares = sums.clip(0)
    return np.array([loss, np.sqrt((squares - loss**2 / n).clip(0))])
