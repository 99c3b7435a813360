"""Give a method the columns it asks for: coded, pruned and scaled on its training cases."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from formda.errors import FormdaError, listing
from formda.fitting.method import Method
from formda.fitting.sample import Encoder, Sample
from formda.numerics.arrays import Array
from formda.numerics.moments import Moments
from formda.numerics.rank import dependencies, is_constant


def encode(method: Method, sample: Sample, standardize: bool) -> Sample:
    """The sample with the method's columns."""
    if sample.given is not None:
        return sample
    encoding = "indicators" if method.encoding == "design" else method.encoding
    sample = replace(sample, encoder=Encoder(sample.blueprint.columns(encoding)))
    sample = _keep(sample, _varying(sample))
    if method.full_rank:
        sample = _keep(sample, independent_columns(sample.moments, sample.names, sample.notes))
    if not sample.columns and not sample.in_fold:
        raise nothing_varies()
    if sample.stakes is not None and not sample.in_fold and not (method.full_rank or method.chunks):
        _note_copies_of_the_label(sample)
    return _standardized(sample) if standardize else sample


def independent_columns(moments: Moments, names: Sequence[str], notes: list[str]) -> Array:
    """The columns that are not linear in the ones before them; the others are named in a note."""
    dependent = dependencies(moments.total)
    notes += [
        f"{names[j]!r} was dropped: it is a linear combination of {listing(names[k] for k in on)}."
        for j, on in list(dependent.items())[:10]
    ]
    if any(mark in names[j] for j in dependent for mark in ":^*"):
        notes.append("A product or power of columns far from 0 looks linear; center() them first.")
    if rest := [names[j] for j in list(dependent)[10:]]:
        notes.append(f"{listing(rest)} were dropped too, as combinations of other columns.")
    return np.array([j for j in range(len(names)) if j not in dependent], dtype=int)


def constant_note(names: Sequence[str]) -> list[str]:
    """The note on columns dropped for being constant."""
    was = "was dropped: it is" if len(names) == 1 else "were dropped: each is"
    return [f"{listing(names)} {was} the same in every row."] if names else []


def nothing_varies() -> FormdaError:
    """The error when no column is left."""
    return FormdaError("Every predictor is constant, so there is nothing to analyse.")


def _keep(sample: Sample, kept: Array) -> Sample:
    if len(kept) == len(sample.columns):
        return sample
    return replace(sample, encoder=sample.encoder.select(kept))


def _varying(sample: Sample) -> Array:
    """Most columns vary in their first rows; only the others are read to the end."""
    start = sample.read(slice(0, 32))
    first = start[:, 0]
    suspects = np.flatnonzero(is_constant(np.ptp(start, axis=1) ** 2, first, 1))
    for block in sample.blocks() if len(suspects) else ():
        x = sample.encoder.select(suspects).read(sample.design.take(block))
        gaps = abs(x - first[suspects, None]).max(axis=1, initial=0)
        suspects = suspects[is_constant(gaps**2, first[suspects], 1)]
    kept = np.delete(np.arange(len(first)), suspects)
    # A term that is gone whole is named whole; a factor of one level never had a column.
    left = {sample.columns[j].term for j in kept.tolist()}
    gone = [term for term in sample.blueprint.formula.term_names if term not in left]
    parts = [sample.columns[j].name for j in suspects if sample.columns[j].term in left]
    sample.notes.extend(constant_note(gone + parts))
    return kept


def _note_copies_of_the_label(sample: Sample) -> None:
    """Name the columns that are constant within each group. The linear methods have their say."""
    firsts = sample.read(np.unique(sample.y, return_index=True)[1])
    suspects = np.arange(len(firsts))
    for block in [slice(0, 32), *sample.blocks()]:
        x = sample.encoder.select(suspects).read(sample.design.take(block))
        suspects = suspects[(x == firsts[suspects][:, sample.y[block]]).all(axis=1)]
        if not len(suspects):
            return
    names = listing(sample.names[j] for j in suspects)
    sample.note(f"{names} is constant within each group, so it may be a copy of the label.")


def _standardized(sample: Sample) -> Sample:
    """Mean 0 and sd 1 with divisor n − 1. Columns of level positions stay as they are."""
    w = sample.frequencies
    origin = sample.read(slice(0, 1))
    sums, squares = np.zeros((2, len(origin)))
    for block in sample.blocks():
        x = sample.read(block) - origin
        sums += x @ w[block]
        squares += x**2 @ w[block]
    n, coded = w.sum(), [column.levels is not None for column in sample.columns]
    if n <= 1:
        raise FormdaError(f"There are only {n:g} cases. Weights are frequencies, not shares.")
    center = np.where(coded, 0, origin[:, 0] + sums / n)
    scale = np.where(coded, 1, np.sqrt((squares - sums**2 / n) / (n - 1)))
    return replace(sample, encoder=Encoder(sample.columns, center, scale))
