"""For each split of a layer, the splits on other columns that divide its cases most alike."""

from typing import NamedTuple

import numpy as np

from formda.plugin import Array
from formda_cart.layer import Runs, cells_of, first_best, midpoints
from formda_cart.tree import LEVELS, MAX_SURROGATES, TIE, Surrogates

# A surrogate must have this many cases on each side.
MIN_SIDE = 2 - 1e-6


class SurrogateSearch:
    """The best surrogate in each column and node, gathered a few columns at a time.

    A member's vote is its weight: positive if the split sends it right, negative if left, and 0 if
    it lacks the value. Agreement is the weight that a surrogate sends the same way.
    """

    def __init__(self, nodes: Runs, votes: Array, members: Array, p: int) -> None:
        self.nodes, self.votes = nodes, votes
        self.known, self.lead = nodes.sum(abs(votes[members])), nodes.sum(votes[members])
        self.majority_right = self.lead > -TIE * self.known
        self.agreement, self.cut, self.slack = np.zeros((3, p, len(nodes.sizes)))
        self.flipped = np.zeros(self.cut.shape, dtype=bool)
        self.levels: dict[int, _Levels] = {}

    def try_cuts(self, block: slice, order: Array, values: Array) -> None:
        """Search the cuts of some columns, given their orders and their values in those."""
        nodes = Runs(np.tile(self.nodes.sizes, len(order)))
        values, shape = values.ravel(), (len(order), -1)
        votes = self.votes.take(order.ravel()) * ~np.isnan(values)
        below, weight = nodes.running(abs(votes)), nodes.spread(nodes.sum(abs(votes)))
        lead = nodes.spread(nodes.sum(votes)) - 2 * nodes.running(votes)  # of the upper side
        allowed = np.minimum(below, weight - below) > MIN_SIDE
        allowed[:-1] &= values[1:] > values[:-1]
        agreement = allowed * (weight + abs(lead)) / 2
        at = nodes.first_best(agreement)
        cut, slack = midpoints(values[at], values[at + 1])
        self.agreement[block], self.flipped[block] = (
            agreement[at].reshape(shape),
            (lead[at] < 0).reshape(shape),
        )
        self.cut[block], self.slack[block] = cut.reshape(shape), slack.reshape(shape)

    def try_levels(self, j: int, order: Array, codes: Array) -> None:
        """Send each level of a factor with most of its cases, or if tied, of the node's."""
        cells, nodes, level = cells_of(self.nodes, codes)
        node, votes = nodes.spread(np.arange(len(nodes.sizes))), self.votes.take(order)
        weight, lead = cells.sum(np.array([abs(votes), votes])) * (level >= 0)
        right = np.where(abs(lead) > TIE * weight, lead > 0, self.majority_right[node])
        least = np.minimum(nodes.sum(weight * right), nodes.sum(weight * ~right))
        self.agreement[j] = (least > MIN_SIDE) * nodes.sum(weight + abs(lead)) / 2
        self.cut[j], self.flipped[j] = np.nan, False
        self.levels[j] = _Levels(*(part[weight > 0] for part in (node, level, right)))

    def best(self, column: Array, numbers: Array) -> Surrogates:
        """The first few that beat the majority, for nodes of these split columns and numbers."""
        nodes, known = np.arange(len(numbers)), np.maximum(self.known, TIE)
        majority = (1 + abs(self.lead) / known) / 2
        remaining = self.agreement / known
        remaining[column, nodes] = 0
        agreement = np.zeros((len(nodes), MAX_SURROGATES))
        ranked = np.zeros(agreement.shape, dtype=np.intp)
        for rank in range(MAX_SURROGATES):
            ranked[:, rank] = leader = first_best(remaining)
            agreement[:, rank], remaining[leader, nodes] = remaining[leader, nodes], 0
        ranked[agreement < majority[:, None] + TIE] = -1
        keys, sides = [np.zeros(0, dtype=np.int64)], [np.zeros(0, dtype=bool)]
        for j, (node, level, right) in self.levels.items():
            cell, rank_of = np.nonzero(ranked[node] == j)
            keys.append((numbers[node[cell]] * MAX_SURROGATES + rank_of) * LEVELS + level[cell])
            sides.append(right[cell])
        order, at = np.concatenate(keys).argsort(), (ranked, nodes[:, None])
        return Surrogates(
            numbers,
            self.majority_right,
            majority,
            ranked,
            self.cut[at],
            self.slack[at],
            self.flipped[at],
            agreement,
            np.concatenate(keys)[order],
            np.concatenate(sides)[order],
        )


class _Levels(NamedTuple):
    """The side of each level that has a vote in a node."""

    node: Array
    level: Array
    right: Array
