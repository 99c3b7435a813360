"""Choose k by leave-one-out, from one search for the largest k tried."""

from dataclasses import replace

import numpy as np

from formda.plugin import Array, FormdaError, Sample, Tuning, brier, choose_temperature, log_loss
from formda_knn.model import Neighbors, Trials, shares
from formda_knn.voters import Poll, Voters, signature

MAX_QUERIES = 2000
KS = np.array([1, 3, 5, 7, 11, 15, 21, 31, 45, 65, 101, 151, 225, 351])
SMOOTHINGS = np.array([0.03, 0.1, 0.3, 1])


def choose_k(model: Neighbors, sample: Sample, smoothing: float | None) -> Neighbors:
    """The model with the k of least Brier score, and with the table of those tried.

    Unless it is given, each k has the smoothing of least log loss, and the best is tempered.
    """
    voters, g = model.voters, len(model.priors)
    if voters.units is not None and not np.ptp(voters.units):
        raise FormdaError("Choosing k needs at least two subjects. Give k as a number.")
    # A row with a fractional weight votes whole, so the steps of k are in cases of average weight.
    row = max(sample.counts.sum() / sample.n_cases, 1)
    most = max(min(3 * sample.n_cases**0.5, sample.counts.sum() / row / 2), 1)
    ks = np.unique(np.append(1, np.rint(row * KS[most >= KS])).astype(int))
    smoothings = row * SMOOTHINGS if smoothing is None else np.array([smoothing])

    own, weights = _queries(voters, g)
    truth, queries = voters.groups[own], voters.search.points[own]
    weights *= model.class_weights[truth]
    weights /= weights.sum()
    polls = [_trimmed(poll, ks[-1]) for poll in voters.poll(queries, ks[-1], own)]
    order = np.concatenate([poll.rows for poll in polls])
    truth, weights = truth[order], weights[order]

    scores, held_out = {}, []
    for k in ks.tolist():
        near = [_trimmed(poll, k) for poll in polls]
        votes = np.hstack([poll.tally(poll.ballots(k), g) for poll in near])
        votes *= model.class_weights[:, None]
        tried = [shares(votes, model.priors, amount) for amount in smoothings]
        losses = [weights @ log_loss(truth, proba.T) for proba in tried]
        best = _smoothest_best(losses)
        proba, rule = tried[best], replace(model, k=k, smoothing=smoothings[best])
        assigned = np.concatenate([rule.count(poll, queries[poll.rows])[1] for poll in near])
        hits, squares = weights @ (assigned == truth), weights @ brier(truth, proba.T)
        held_out.append(proba.T)
        scores[k] = hits, squares, losses[best], smoothings[best]

    trials = Trials(ks, *np.transpose(list(scores.values())))
    best = _smoothest_best(trials.brier)
    temperature = 1.0
    if smoothing is None:
        temperature = choose_temperature(truth, held_out[best], weights, model.priors)
    return replace(
        model,
        k=int(ks[best]),
        smoothing=float(trials.smoothing[best]),
        trials=trials,
        temperature=temperature,
        n_queries=round((voters.weights / voters.row_weights)[own].sum()),
    )


def _queries(voters: Voters, n_groups: int) -> tuple[Array, Array]:
    """The voters to leave out, and the weight that each stands for.

    Of many, each group gives some at even steps through an order that the values alone decide.
    """
    if len(voters) <= MAX_QUERIES:
        return np.arange(len(voters)), voters.weights.copy()
    order = signature(voters.search.points).argsort(kind="stable")
    own, weights = [], []
    for group in range(n_groups):
        members = order[voters.groups[order] == group]
        size = min(len(members), max(MAX_QUERIES // n_groups, 10))
        own.append(members[((np.arange(size) + 0.5) * len(members) / size).astype(int)])
        drawn = voters.weights[own[-1]]
        weights.append(drawn * voters.weights[members].sum() / drawn.sum())
    return np.concatenate(own), np.concatenate(weights)


def _trimmed(poll: Poll, k: int) -> Poll:
    """Without the columns in which nobody votes at this k."""
    width = (poll.distances <= poll.radius(k)).any(axis=0).sum()
    return Poll(poll.rows, *(np.ascontiguousarray(part[:, :width]) for part in poll[1:]))


def _smoothest_best(losses: list[float] | Array) -> int:
    """Of losses that differ only by rounding, the last, which is the smoother rule."""
    return Tuning.of(range(len(losses)), losses, margin=1e-10, prefer="last").chosen
