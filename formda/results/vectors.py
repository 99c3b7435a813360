"""The direction in a map along which an attribute rises."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import Factor
from formda.design.outside import Attribute
from formda.errors import FormdaError, printed
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.distributions import holm
from formda.report.blocks import Heading, Picture
from formda.report.formats import Format
from formda.report.prose import paragraph, say, see
from formda.report.summary import Passage
from formda.report.table import Table
from formda.report.wording import ALPHA, series
from formda.validation.bootstrapping import first_of_each_subject
from formda.validation.resampling import resample

MAX_NAMED = 6


def fit_vector(attribute: Attribute, points: Array, sample: Sample, n: int) -> list[Any]:
    """The direction cosines, R², the p-value from n shuffles, and what to call the arrow."""
    y, label = _as_numbers(attribute)
    known = np.flatnonzero(~np.isnan(y))
    if len(known) <= points.shape[1] + 1 or not np.ptp(y[known]):
        raise FormdaError(
            f"An arrow for {attribute.name!r} needs values that vary, for at least "
            f"{points.shape[1] + 2} objects."
        )
    slopes, rsq = _regression(points[known])(y[known])
    rng, pvalue = np.random.default_rng(sample.seed), np.nan
    rows = np.sort(first_of_each_subject(sample, rng.permutation(known)))
    if not attribute.was_used and np.ptp(own := y[rows]):
        regress = _regression(points[rows])
        shuffled = resample(regress, (rng.permutation(own) for _ in range(n)), "Shuffles", n)
        least = regress(own)[1] - 1e-9
        pvalue = (1 + sum(found >= least for _, found in shuffled)) / (n + 1)
    return [*slopes / (np.linalg.norm(slopes) or 1), rsq, pvalue, label]


def _regression(points: Array) -> Callable[[Array], tuple[Array, float]]:
    x = points - points.mean(axis=0)
    solver = np.linalg.pinv(x, rtol=1e-10)

    def regress(y: Array) -> tuple[Array, float]:
        slopes = solver @ (y := y - y.mean())
        return slopes, float(y @ x @ slopes / (y @ y))

    return regress


def _as_numbers(attribute: Attribute) -> tuple[Array, str]:
    """Ordered levels count as their positions; of two levels, the arrow points to the second."""
    values, label = attribute.values, attribute.label
    if not isinstance(values, Factor):
        return values.astype(float), label
    values = values.used_in(slice(None))
    if len(values.levels) > 2 and not values.ordered:
        raise FormdaError(
            f"{attribute.name!r} has levels without an order, so it has no one direction. Give a "
            "true-or-false column for each level."
        )
    if not values.ordered and values.levels[-1] is not np.True_:
        label = f"{label}: {printed(values.levels[-1])}"
    return np.where(values.codes < 0, np.nan, values.codes), label


def section(found: pd.DataFrame, n: int, subjects: bool, picture: Picture) -> list[Passage]:
    """A paragraph that names only the attributes that pass their test; the table and the map."""
    data = found.set_index("label").rename_axis("Attribute")
    tested = data.dropna(subset="pvalue")
    data = data if len(tested) else data.drop(columns="pvalue")
    headings: dict[Any, str] = {c: c.replace("Dim", "Dimension ") for c in found.columns[:-3]}
    formats: dict[str, Format] = dict.fromkeys([*headings, "rsq"], "correlation")
    notes = ["The entries under the dimensions are direction cosines."]
    if len(tested):
        notes.append(say("The *p* values are not adjusted."))
    if len(tested) < len(data):
        notes.append("An attribute that served to make the map is not tested.")
    table = Table(
        "Attribute vectors", data, formats, [paragraph(*notes)], headings | {"rsq": say("*R*²")}
    )
    said = [
        say(
            "To interpret the map, each attribute was regressed on the coordinates{} and drawn as "
            "an arrow in the direction in which it rises{}.",
            see(table),
            see(picture),
        )
    ]
    if len(tested):
        passed = tested[holm(tested["pvalue"].to_numpy()) < ALPHA]
        best = passed["rsq"].nlargest(MAX_NAMED)
        named = [say("{} (*R*² = {:correlation})", *pair) for pair in best.items()]
        text = "In tests with {:count} permutations{} and Holm's adjustment, {}."
        verdict = "no attribute was significantly related to the map"
        if len(tested) / (n + 1) >= ALPHA:
            verdict = "the permutations were too few for any attribute to be significant"
        elif named:
            more = f", and to {len(passed) - len(named):,} more" * (len(passed) > len(named))
            verdict = say("the map was significantly related to {}{}", series(named), more)
        said.append(say(text, n, " of one observation from each subject" * subjects, verdict))
    return [Heading("Attribute vectors", 3), paragraph(*said), table, picture]
