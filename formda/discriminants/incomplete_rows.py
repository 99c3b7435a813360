"""The moments that a discriminant analysis of incomplete rows goes by."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from formda.errors import FormdaError, quote_all
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.em import Incomplete
from formda.numerics.gaps import pair_counts
from formda.numerics.moments import Moments, complete_moments
from formda.numerics.rank import dependencies

# Each row costs the cube of its gaps, in every step of EM.
MAX_COLUMNS = 200
STEADIED = (
    "Too few rows were complete for the likelihood to have a maximum, so a small ridge was added "
    "to the covariances."
)


def takes_gaps(options: Mapping[str, Any], sample: Sample) -> bool:
    """Whether to use EM. Fits that are shrunk, wide or in a few functions impute instead."""
    most = min(MAX_COLUMNS, sample.counts.sum() - len(sample.counts))
    return not (options.get("shrinkage") or options["n_functions"]) and len(sample.columns) <= most


def with_expected_moments(sample: Sample, separate: bool) -> Sample:
    """The sample with the moments of greatest likelihood, if values are missing at random."""
    x, g = sample.x, len(sample.groups)
    free, slopes, intercepts = _exact_relations(sample)
    names, parts = [sample.names[j] for j in free], []
    whole = Incomplete.of(x[:, free], sample.y, g, sample.frequencies)
    for j, rows in enumerate([whole.group(j) for j in range(g)] if separate else [whole]):
        where = f" of group {quote_all(sample.groups[[j]])}" if separate else ""
        if not sample.in_fold:
            _refuse_unseen_pairs(rows, names, where)
        rows, found = rows.maximized()
        if not found.converged:
            emptiest = names[rows.missing.sum(axis=0).argmax()]
            raise FormdaError(
                f"EM did not converge: the rows{where} have too few values in common. Leave out "
                f"the emptiest column, {emptiest!r}, and look for wild values."
            )
        if rows.ridge.any():
            sample.note(STEADIED)
        parts.append(rows.moments(found).project(slopes))
    means = np.vstack([part.means for part in parts]) + intercepts
    scatters = np.concatenate([part.scatters for part in parts])
    return replace(sample, estimate=Moments(sample.counts, means, scatters))


def _exact_relations(sample: Sample) -> tuple[Array, Array, Array]:
    """The free columns, and the slopes and the groups' intercepts that give every column from them.

    EM cannot fit a column that others determine. Put back afterwards, it is dropped or refused as
    it would be in complete data.
    """
    x, y, g, w = sample.x, sample.y, len(sample.groups), sample.frequencies
    p, whole = x.shape[1], complete_moments(x, y, g, w)
    suspects: dict[int, list[int]] = {j: [] for j in range(p)}
    if whole is not None:
        suspects = dependencies(whole.within)
    slopes, intercepts = np.eye(p), np.zeros((g, p))
    for j, on in suspects.items():
        moments = complete_moments(x[:, [*on, j]], y, g, w)
        if moments and moments.counts.all() and [*dependencies(moments.within)] == [len(on)]:
            slopes[j, j] = 0
            slopes[on, j] = np.linalg.solve(moments.within[:-1, :-1], moments.within[:-1, -1])
            intercepts[:, j] = moments.means[:, -1] - moments.means[:, :-1] @ slopes[on, j]
    free = np.flatnonzero(np.diagonal(slopes))
    return free, slopes[free], intercepts


def _refuse_unseen_pairs(rows: Incomplete, names: list[str], where: str) -> None:
    counts = pair_counts(rows.missing, np.ones(len(rows.y)))
    if not counts.all():
        a, b = np.argwhere(counts == 0)[0]
        raise FormdaError(
            f"No row{where} has both {names[a]!r} and {names[b]!r}, so their correlation cannot be "
            "estimated. Leave one of them out."
        )
