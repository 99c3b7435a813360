"""Learn a method's columns on its training cases: encode, drop, impute, standardize."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from formda.design.centering import centered
from formda.design.screening import labels_as_numbers
from formda.design.steps import Impute, Standardize, Step
from formda.errors import FormdaError, plural, quote_all
from formda.model.method import Spec
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.dissimilarities import IGNORE_CONSTANTS, UNDEFINED_FOR
from formda.numerics.moments import Moments, observed_moments
from formda.numerics.rank import TOLERANCE, are_alike, dependencies, is_constant

NOTHING_VARIES = "Every predictor is constant, so there is nothing to analyse."

# The imputer has so few parameters that more cases than this would only slow it.
MAX_IMPUTER_ROWS = 4000
# Enough to show of most columns that they vary.
FIRST_ROWS = 32


def preprocess(spec: Spec, sample: Sample) -> Sample:
    """The sample with the columns that the method asks for; in a fold, perhaps with none."""
    method = spec.method
    if sample.blueprint.objects is not None:
        return sample
    encoding = "indicators" if method.encoding == "design" else method.encoding
    sample = replace(sample, blueprint=sample.blueprint.encoded(encoding))
    if tests_rank := method.full_rank or method.screens:
        sample = _with_products_centered(spec, sample)
    constant = _constant_columns(sample)
    varying = sample.select(np.flatnonzero(~constant)) if constant.any() else sample
    if not varying.columns and not sample.in_fold:
        raise FormdaError(NOTHING_VARIES)
    if not (varying.columns and _keeps_constants(spec, varying)):
        _note_constants(sample, constant)
        sample, constant = varying, constant[~constant]
    if sample.blueprint.keeps_gaps and sample.columns and not _takes_gaps(spec, sample):
        sample = _imputed(sample)
    if method.full_rank:
        kept = independent_columns(sample.moments, sample.names, sample.notes)
        if len(kept) < len(constant):
            sample, constant = sample.select(kept), constant[kept]
    if sample.rule is not None and sample.has_rows and not (sample.in_fold or tests_rank):
        _note_copies_of_the_label(varying)
    sample = _standardized(sample, constant) if spec.standardize else sample
    if not sample.in_fold:
        _refuse_empty_rows(spec.options.get("metric"), sample)
        _note_ordered_labels(sample)
    return sample


def _note_ordered_labels(sample: Sample) -> None:
    """A method that reads the order of a labelled item takes "Refused" for one more point."""
    if ordered := [c.name for c in sample.columns if c.ordered and len(c.levels or ()) > 2]:
        for remark in labels_as_numbers(sample.design.frame, ordered):
            sample.note(remark)


def _takes_gaps(spec: Spec, sample: Sample) -> bool:
    """A method that wraps others leaves the gaps to them."""
    gaps = spec.method.gaps
    return spec.method.encoding == "design" or (
        gaps(spec.options, sample) if callable(gaps) else gaps
    )


def _imputed(sample: Sample) -> Sample:
    """With a step that fills the gaps. It is learned from the predictors, never from the label."""
    rows = np.arange(len(sample))
    if len(rows) > MAX_IMPUTER_ROWS:
        rows = np.random.default_rng(sample.seed).choice(rows, MAX_IMPUTER_ROWS, replace=False)
    step = Impute.learn(sample.read(rows), sample.frequencies[rows], sample.blueprint.n_levels)
    return _with_step(sample, step)


def _with_step(sample: Sample, step: Step) -> Sample:
    steps = (*sample.blueprint.steps, step)
    return replace(sample, blueprint=replace(sample.blueprint, steps=steps))


def _with_products_centered(spec: Spec, sample: Sample) -> Sample:
    """Centre a product well before it would fail the test of rank, or stepwise's of tolerance."""
    limit = spec.options.get("tolerance") if spec.method.screens else None
    margin = 10 if sample.has_rows else 1  # chunks have been read, so they can only be refused
    tolerance = margin * max(limit if isinstance(limit, float) else 0, 10 * TOLERANCE)
    blueprint = centered(sample.blueprint, sample.data, tolerance)
    if not (names := [column.name for column in blueprint.columns if column.origins]):
        return sample
    if not sample.has_rows:
        raise FormdaError(
            "Powers and products of columns so far from 0 look linear. For data in chunks, centre "
            f"them in the formula, as in {quote_all(names, 3)}."
        )
    sample.note(
        f"Powers and products of columns far from 0 were centred, as {quote_all(names, 3)}. The "
        "lower terms' coefficients hold at that centre."
    )
    return replace(sample, blueprint=blueprint)


def _refuse_empty_rows(metric: object, sample: Sample) -> None:
    if not isinstance(metric, str) or metric not in UNDEFINED_FOR or sample.blueprint.factors:
        return
    what, test = UNDEFINED_FOR[metric]
    if (empty := np.concatenate([test(sample.read(block)) for block in sample.blocks()])).any():
        raise FormdaError(
            f"The {metric} dissimilarity is undefined for {plural('row', empty.sum())} "
            f"{quote_all(sample.case_names[empty])}, where every column is {what}. Leave such rows "
            "out, or choose another metric."
        )


def independent_columns(moments: Moments, names: Sequence[str], notes: list[str]) -> Array:
    """The columns that are not linear in the ones before them; the others are named in a note."""
    dependent = _dependent_columns(moments)
    notes += [
        f"{names[j]!r} was dropped: it is a linear combination of "
        f"{quote_all(names[k] for k in on)}."
        for j, on in list(dependent.items())[:10]
    ]
    if any(mark in names[j] and "clr(" not in names[j] for j in dependent for mark in ":^*"):
        notes.append("A product or power of columns far from 0 looks linear; centre them first.")
    if rest := [names[j] for j in list(dependent)[10:]]:
        notes.append(f"{quote_all(rest)} were dropped too, as combinations of other columns.")
    return np.array([j for j in range(len(names)) if j not in dependent], dtype=int)


def _dependent_columns(moments: Moments) -> dict[int, list[int]]:
    """Far more columns than cases are taken a batch at a time, to keep their scatter small."""
    p, size = moments.means.shape[1], max(200, 2 * int(moments.n))
    dependent: dict[int, list[int]] = {}
    for stop in range(size, p + size, size):
        at = [j for j in range(min(stop, p)) if j not in dependent]
        found = dependencies(moments.select(np.array(at)).total)
        dependent |= {at[j]: [at[k] for k in on] for j, on in found.items()}
    return dependent


def constant_note(names: Sequence[str]) -> str:
    """The note on columns that were dropped for being constant."""
    was = "was dropped: it is" if len(names) == 1 else "were dropped: each is"
    return f"{quote_all(names)} {was} the same in every row."


def _constant_columns(sample: Sample) -> Array:
    """Most columns vary in their first rows; only the others are read to the end."""
    if not sample.has_rows:
        moments = sample.moments
        return is_constant(moments.total_squares, moments.mean, moments.n)
    first = sample.read(slice(0, FIRST_ROWS))
    low, high = np.fmin.reduce(first, axis=1), np.fmax.reduce(first, axis=1)
    constant = are_alike(low, high) | np.isnan(low)
    for block in sample.blocks() if len(sample) > FIRST_ROWS and constant.any() else []:
        if not len(suspects := np.flatnonzero(constant)):
            break
        x = sample.select(suspects).read(block)
        low[suspects] = np.fmin(low[suspects], np.fmin.reduce(x, axis=1))
        high[suspects] = np.fmax(high[suspects], np.fmax.reduce(x, axis=1))
        constant = are_alike(low, high) | np.isnan(low)
    return np.asarray(constant)


def _keeps_constants(spec: Spec, varying: Sample) -> bool:
    """A column that all rows share still counts in a correlation or in Gower's mean.

    A method that wraps others leaves the choice to them.
    """
    method = spec.method
    if method.encoding != "codes" or not (method.dissimilarities or "metric" in spec.options):
        return method.encoding == "design"
    metric = spec.options.get("metric")
    if not isinstance(metric, str):
        return True
    if metric == "auto":
        return any(column.levels is not None for column in varying.columns)
    return metric not in IGNORE_CONSTANTS


def _note_constants(sample: Sample, constant: Array) -> None:
    """Name a term if none of its columns is left, and otherwise the columns."""
    if sample.in_fold:
        return
    pairs = list(zip(sample.columns, constant.tolist(), strict=True))
    left = {column.term for column, gone in pairs if not gone}
    names = [term for term in sample.blueprint.formula.term_names if term not in left]
    names += [column.name for column, gone in pairs if gone and column.term in left]
    if names:
        sample.note(constant_note(names))


def _note_copies_of_the_label(sample: Sample) -> None:
    """Name the columns that are constant within each group. The linear methods refuse them."""
    firsts = sample.read(np.unique(sample.y, return_index=True)[1])
    suspects = np.arange(len(firsts))
    for block in [slice(0, FIRST_ROWS), *sample.blocks()]:
        x = sample.select(suspects).read(block)
        suspects = suspects[are_alike(x, firsts[suspects][:, sample.y[block]]).all(axis=1)]
        if not len(suspects):
            return
    names = quote_all(sample.columns[j].name for j in suspects)
    said, which = ("is", "it") if len(suspects) == 1 else ("are", "each")
    sample.note(
        f"{names} {said} constant within each group, so {which} may be a copy of the label."
    )


def _standardized(sample: Sample, constant: Array) -> Sample:
    """Mean 0 and sd 1 with divisor n − 1. Columns of level positions stay as they are."""
    n = sample.counts.sum()
    if n <= 1:
        raise FormdaError(f"The weights are worth only {n:g} cases.")
    means, variances = _means_and_variances(sample)
    coded = np.array([column.levels is not None for column in sample.columns], dtype=bool)
    scale = np.sqrt(np.where(coded | constant, 1, variances * n / (n - 1)))
    return _with_step(sample, Standardize(np.where(coded, 0, means), scale))


def _means_and_variances(sample: Sample) -> tuple[Array, Array]:
    """From rows, these cost far less than the moments, which have every product too."""
    if not sample.has_rows:
        return sample.moments.mean, sample.moments.total_squares / sample.moments.n
    if sample.has_gaps:
        return observed_moments(sample.x.T, sample.frequencies)
    w, origin = sample.frequencies, sample.read(slice(0, 1))
    sums, squares = np.zeros((2, len(origin)))
    for block in sample.blocks():
        x = sample.read(block) - origin
        sums += x @ w[block]
        squares += x**2 @ w[block]
    return origin[:, 0] + sums / w.sum(), squares / w.sum() - (sums / w.sum()) ** 2
