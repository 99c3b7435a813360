"""A tree's splits in the user's names, units and labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formda.plugin import Column, series
from formda_cart.tree import Surrogates, Tree


def decimal(cut: float, slack: float) -> str:
    """The shortest decimal that differs from a cut by no more than the tree overlooks."""
    candidates = (0.0, *(float(f"{cut:.{digits}e}") for digits in range(17)))
    return repr(next(c for c in candidates if abs(c - cut) <= slack)).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class Condition:
    """What the splits above a node say about one column: bounds, or the levels that remain."""

    column: Column
    low: str = ""
    high: str = ""
    levels: tuple[int, ...] = ()

    def __str__(self) -> str:
        name, labels = self.column.name, self.column.levels
        if labels is None:
            if self.low and self.high:
                return f"{self.low} <= {name} < {self.high}"
            return f"{name} >= {self.low}" if self.low else f"{name} < {self.high}"
        if len(self.levels) == 1:
            return f"{name} == {labels[self.levels[0]]!r}"
        return f"{name} in {[labels[k] for k in self.levels]}"

    @property
    def bounds(self) -> tuple[float, float]:
        """The least value, and the first that is too large."""
        return float(self.low or "-inf"), float(self.high or "inf")

    @property
    def in_words(self) -> str:
        """As a report prints it."""
        name, labels = self.column.name, self.column.levels
        if labels is not None:
            return f"{name} is {series([labels[k] for k in self.levels], 'or')}"
        low, high = (bound.replace("-", "−") for bound in (self.low, self.high))
        if low and high:
            return f"{low}\u00a0≤ {name} <\u00a0{high}"
        return f"{name} ≥\u00a0{low}" if low else f"{name} <\u00a0{high}"


class Branch(NamedTuple):
    """A node, and the way to it."""

    node: int
    depth: int
    name: str  # the column of the last split
    side: str  # and this node's side of it, in brief
    conditions: dict[int, Condition]

    @property
    def rule(self) -> str:
        """All that holds for the node's cases."""
        return " and ".join(map(str, self.conditions.values())) or "True"


def branches(tree: Tree, columns: Sequence[Column], depth: float = np.inf) -> Iterator[Branch]:
    """The nodes down to a depth, each before its left branch and then its right."""
    waiting, splits = [Branch(0, 0, "", "", {})], tree.splits
    while waiting:
        branch = waiting.pop()
        yield branch
        if splits[branch.node] and branch.depth < depth:
            waiting += reversed(list(_children(tree, columns, branch)))


def fitting_depth(tree: Tree, max_tips: int, max_depth: int) -> int:
    """The greatest depth at which the tree can be cut to show no more than so many ends."""
    nodes, tips, splits = np.zeros(1, dtype=int), 1, tree.splits
    for depth in range(max_depth):
        parents = nodes[splits[nodes]]
        nodes, tips = tree.children[parents].ravel(), tips + len(parents)
        if not len(parents) or tips > max_tips:
            return depth
    return max_depth


def surrogate_rule(stand_ins: Surrogates, at: int, rank: int, columns: Sequence[Column]) -> str:
    """What a surrogate asks of a row to send it to the first of its node's branches."""
    column, cut = columns[stand_ins.column[at, rank]], stand_ins.cut[at, rank]
    flipped = stand_ins.flipped[at, rank]
    if column.levels is None:
        text = decimal(cut, stand_ins.slack[at, rank])
        return str(Condition(column, low=text) if flipped else Condition(column, high=text))
    if np.isnan(cut):
        levels = stand_ins.levels_of(stand_ins.node[at], rank)
    else:
        levels = np.flatnonzero((np.arange(len(column.levels)) < cut) != flipped)
    return str(Condition(column, levels=tuple(levels.tolist())))


def _children(tree: Tree, columns: Sequence[Column], parent: Branch) -> Iterator[Branch]:
    node, j = parent.node, int(tree.column[parent.node])
    column, cut = columns[j], tree.cut[node]
    known = parent.conditions.get(
        j, Condition(column, levels=tuple(range(len(column.levels or ()))))
    )
    if column.levels is None:
        text = decimal(cut, tree.slack[node])
        conditions = [replace(known, high=text), replace(known, low=text)]
        sides = [f"< {text}", f"≥ {text}"]
    else:
        left = set(tree.levels_of(node).tolist() if np.isnan(cut) else range(int(np.ceil(cut))))
        parts = [tuple(k for k in known.levels if (k in left) == side) for side in (True, False)]
        conditions = [replace(known, levels=part) for part in parts]
        sides = [_brief([str(column.levels[k]) for k in part], column.ordered) for part in parts]
    for child, condition, side in zip(tree.children[node].tolist(), conditions, sides, strict=True):
        yield Branch(child, parent.depth + 1, column.name, side, parent.conditions | {j: condition})


def _brief(labels: list[str], ordered: bool) -> str:
    if ordered and len(labels) > 2:
        return f"= {labels[0]} to {labels[-1]}"
    if len(text := ", ".join(labels)) > 40 and len(labels) > 3:
        return f"= {labels[0]} or {len(labels) - 1:,} others"
    return f"= {text}"
