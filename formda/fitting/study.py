"""The way through: formula and data, to cases, to a sample, to a trained method."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint, numeric_blueprint
from formda.design.cases import Census, gather_cases
from formda.design.dissimilarities import read_matrices
from formda.design.frames import Frame, as_pandas
from formda.design.matrix import Design
from formda.design.response import Response
from formda.design.rows import find_rows, parse_for
from formda.errors import AbsentError, FormdaError
from formda.fitting.method import Method
from formda.fitting.sample import Sample
from formda.fitting.stakes import Stakes
from formda.fitting.training import Trained, train
from formda.numerics.arrays import Array
from formda.options import check_seed

# The options that the core handles for every method.
SHARED: dict[str, Any] = {
    "priors": None,
    "costs": None,
    "weights": None,
    "missing": "drop",
    "subject": None,
    "seed": 0,
}


@dataclass(frozen=True, eq=False)
class Study:
    """The cases of an analysis, ready for any method; or what is left of them without rows."""

    blueprint: Blueprint
    response: Response | None
    stakes: Stakes | None
    counts: Array
    census: Census | None
    notes: tuple[str, ...]
    sample: Sample | None
    weights: Any = None  # the column's name, or True for an array
    subject: Any = None
    why_no_rows: str = ""
    objects: pd.Index | None = None  # if dissimilarities were given: what they are between,
    matrices: pd.Index | None = None  # and the name of each matrix
    collection: Any = None  # the Dask DataFrame, if the data was one
    is_own: bool = False  # new data is a partition of that collection

    @property
    def columns(self) -> list[str]:
        """The columns of the data that the formula and the weights use."""
        formula = self.blueprint.formula
        labels = formula.response.columns if formula.response else ()
        return [
            *formula.columns,
            *labels,
            *([self.weights] if isinstance(self.weights, str) else []),
        ]

    def require_sample(self) -> Sample:
        """The training cases, or the reason why there are none."""
        if self.sample is None:
            raise FormdaError(f"This needs the rows of the data, and {self.why_no_rows}.")
        return self.sample

    def require_groups(self) -> tuple[Response, Stakes]:
        """The groups with their priors and costs, if the formula has a left side."""
        if self.response is None or self.stakes is None:
            raise AbsentError("This needs groups: fit with a left side, as in 'group ~ a + b'.")
        return self.response, self.stakes


@dataclass(frozen=True, eq=False)
class Fit:
    """A method, trained in a study."""

    study: Study
    options: Mapping[str, Any]
    trained: Trained

    def design(self, newdata: Any, also: tuple[str, ...] = ()) -> Design:
        """The model's variables on every row of new data, or else of the fit's own."""
        blueprint, columns = self.study.blueprint, self.trained.encoder.columns
        if newdata is None:
            return blueprint.design(self.study.require_sample().design.frame, columns, own=True)
        names = [c for variable in blueprint.needs(columns).values() for c in variable.columns]
        frame = Frame(as_pandas(newdata), [*names, *also])
        return blueprint.design(frame, columns, own=self.study.is_own)

    def detached(self, **changes: Any) -> Fit:
        """A copy whose study has no rows."""
        return replace(self, study=replace(self.study, sample=None, collection=None, **changes))


def prepare(
    formula: str,
    data: Any,
    kind: str = "classifier",
    *,
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: str = "drop",
    subject: Any = None,
    seed: int = 0,
) -> Study:
    """Read a formula and data, once for any number of methods of a kind."""
    if data is None:
        raise FormdaError(
            'Give a formula and data, as in ("~ .", data); a square table goes in dissimilarities=.'
        )
    data, numeric = as_pandas(data), kind == "regressor"
    parsed = parse_for(formula, data, weights, subject)
    if parsed.response is None and kind in {"classifier", "regressor"}:
        raise FormdaError(f"The formula needs a left side, as in 'group {formula.strip()}'.")
    rows = find_rows(
        parsed, data, weights=weights, subject=subject, missing=missing, numeric=numeric
    )
    cases = gather_cases(parsed, rows, numeric=numeric)
    if cases.response is None:
        if priors is not None or costs is not None:
            raise FormdaError("priors and costs need groups on the left side of the formula.")
        n = len(cases.design) if cases.weights is None else cases.weights.sum()
        groups, counts, stakes = pd.Index([]), np.array([n], dtype=float), None
    else:
        assert cases.y is not None
        groups = cases.response.groups
        counted = cases.census.used[:-1] if cases.weights is None else None
        counts = np.bincount(cases.y, cases.weights) if counted is None else counted.astype(float)
        stakes = Stakes.of(priors, costs, groups, counts)
    for shared in (cases.y, cases.weights, cases.subjects):
        if shared is not None:
            shared.flags.writeable = False  # in a comparison, every method gets these
    sample = Sample(
        cases.blueprint,
        cases.design,
        cases.y,
        groups,
        stakes,
        cases.weights,
        cases.subjects,
        cases.tallied,
        check_seed(seed),
    )
    weights, subject = [o if o is None or isinstance(o, str) else True for o in (weights, subject)]
    return Study(
        cases.blueprint,
        cases.response,
        stakes,
        counts,
        cases.census,
        cases.notes,
        sample,
        weights,
        subject,
    )


def prepare_dissimilarities(given: Any, seed: int = 0) -> Study:
    """A study of objects that are known only by their dissimilarities."""
    matrices, objects, names = read_matrices(given)
    blueprint = numeric_blueprint([], "given dissimilarities")
    design = Design(Frame(pd.DataFrame(index=objects), []), {}, range(len(objects)))
    matrices.flags.writeable = False
    sample = Sample(
        blueprint,
        design,
        None,
        pd.Index([]),
        None,
        seed=check_seed(seed),
        given=matrices,
    )
    counts = np.array([len(objects)], dtype=float)
    return Study(blueprint, None, None, counts, None, (), sample, objects=objects, matrices=names)


def fit_study(method: Method, study: Study, options: Mapping[str, Any]) -> Fit:
    """Train a method on all the cases of a study."""
    assert study.sample is not None
    trained, seen = train(method, replace(study.sample, notes=[]), options)
    # A copy of the sample lets go of the design matrix, should the method have built it.
    notes = (*study.notes, *dict.fromkeys(seen.notes))
    return Fit(replace(study, sample=replace(seen), notes=notes), dict(options), trained)
