"""From votes to posteriors and to a group."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, NoReturn

import numpy as np

from formda.plugin import Array, FormdaError, cheapest, tempered
from formda_knn.voters import TIE, Poll, Voters, signature


def shares(votes: Array, priors: Array, smoothing: float) -> Array:
    """Votes (groups, queries) as posteriors, with `smoothing` more votes shared by the priors."""
    # A query whose voters all belong to groups of prior 0 gets the priors.
    votes = votes + priors[:, None] * np.where(votes.any(axis=0), smoothing, 1)
    return np.asarray(votes / votes.sum(axis=0))


class Trials(NamedTuple):
    """Each k that was tried, with its leave-one-out scores at its own smoothing."""

    k: Array
    accuracy: Array
    brier: Array
    log_loss: Array
    smoothing: Array


@dataclass(frozen=True, eq=False)
class Neighbors:
    """A fitted nearest-neighbour rule."""

    voters: Voters
    k: int
    smoothing: float
    priors: Array
    class_weights: Array
    costs: Array
    temperature: float = 1
    trials: Trials | None = None  # if k was chosen,
    n_queries: int = 0  # and on how many rows

    def classify(self, x: Array) -> tuple[Array, Array]:
        """The posteriors of each row and its group, from one search."""
        queries, g = self.voters.search.metric.coordinates(x), len(self.priors)
        proba, assigned = np.empty((g, len(x))), np.empty(len(x), dtype=int)
        for poll in self.voters.poll(queries, self.k):
            proba[:, poll.rows], assigned[poll.rows] = self.count(poll, queries[poll.rows])
        return proba.T, assigned

    def predict_proba(self, x: Array) -> Array:
        """Each group's share of the votes."""
        return self.classify(x)[0]

    def decide(self, x: Array) -> Array:
        """The group of least expected cost; of several, the one whose voters are nearest."""
        return self.classify(x)[1]

    def without_data(self) -> NoReturn:
        """Refuse, since the rows are the model."""
        raise FormdaError(
            "Nearest neighbours predicts from the training rows, so it cannot do without them."
        )

    def count(self, poll: Poll, queries: Array) -> tuple[Array, Array]:
        """The posteriors, with groups as rows, and the group assigned."""
        ballots, g = poll.ballots(self.k), len(self.priors)
        votes = poll.tally(ballots, g)
        proba = shares(votes * self.class_weights[:, None], self.priors, self.smoothing)
        proba = tempered(proba.T, self.temperature, self.priors).T
        leading = cheapest(proba.T, self.costs).T
        if leading.sum() > len(queries):
            total = poll.tally(ballots * poll.distances, g)
            mean = np.divide(total, votes, out=np.full(votes.shape, np.inf), where=votes > 0)
            leading = _least(mean, leading)
        if len(tied := np.flatnonzero(leading.sum(axis=0) > 1)):
            leading[:, tied] = self._by_centroids(queries[tied], leading[:, tied])
        return proba, leading.argmax(axis=0)

    def _by_centroids(self, queries: Array, leading: Array) -> Array:
        """The nearest centroid; between equally near ones, an order that ignores the names."""
        gaps = np.array([np.linalg.norm(queries - center, axis=1) for center in self._centroids])
        ranks = signature(self._centroids).argsort().argsort()
        return _least(ranks[:, None], _least(gaps, leading))

    @cached_property
    def _centroids(self) -> Array:
        groups, weights = self.voters.groups, self.voters.weights
        sums = [np.bincount(groups, weights * column) for column in self.voters.search.points.T]
        return np.asarray(np.transpose(sums / np.bincount(groups, weights)))


def _least(values: Array, leading: Array) -> Array:
    """Of the leading groups, those of least value."""
    least = np.where(leading, values, np.inf).min(axis=0)
    return np.asarray(leading & (values <= least * (1 + TIE)))
