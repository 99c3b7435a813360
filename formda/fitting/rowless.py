"""Fits from moments alone: to data in chunks, or to printed statistics."""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from formda.design.chunks import add_up, is_dask, peek
from formda.design.digest import Digest
from formda.design.rows import parse_for
from formda.errors import FormdaError
from formda.fitting.evidence import Evidence
from formda.fitting.method import Method
from formda.fitting.sample import Encoder
from formda.fitting.stakes import Stakes
from formda.fitting.study import Fit, Study
from formda.fitting.training import Trained
from formda.options import check_seed


def fit_evidence(
    method: Method, study: Study, evidence: Evidence, options: Mapping[str, Any]
) -> Fit:
    """Fit a method that can do without rows."""
    model = method.fit(evidence, **options)
    trained = Trained(method, model, Encoder(evidence.columns).select(model.used), evidence.stakes)
    return Fit(replace(study, notes=(*study.notes, *evidence.notes)), options, trained)


def gather_chunks(
    formula: str,
    data: Any,
    *,
    priors: Any = None,
    costs: Any = None,
    weights: Any = None,
    missing: str = "drop",
    subject: Any = None,
    seed: int = 0,
) -> tuple[Study, Evidence]:
    """One pass over the data, keeping only its moments."""
    check_seed(seed)
    if subject is not None:
        raise FormdaError("subject needs resampling, which needs the rows in memory.")
    if weights is not None and not isinstance(weights, str):
        raise FormdaError("For data in chunks, weights must be the name of a column.")
    header, data = peek(data)
    parsed = parse_for(formula, header, weights)
    if parsed.response is None:
        raise FormdaError(f"The formula needs a left side, as in 'group {formula.strip()}'.")
    if learners := [variable.name for variable in parsed.variables if variable.learners]:
        raise FormdaError(
            f"{learners[0]} must see all the rows before it can transform any, and data in chunks "
            "is read once. Drop scale() and center(), which do not change the results; write "
            "powers as I(x^2)."
        )
    if is_dask(data):
        pickle.dumps(parsed)  # says plainly if the formula has a lambda, which no worker could get
    needed = [*parsed.columns, *parsed.response.columns, *([weights] if weights else [])]
    digest = add_up(partial(Digest.of, parsed, weights, missing), data, needed)
    blueprint, response, moments, census, notes = digest.finish()
    stakes = Stakes.of(priors, costs, response.groups, moments.counts)
    study = Study(
        blueprint,
        response,
        stakes,
        moments.counts,
        census,
        tuple(notes),
        None,
        weights,
        why_no_rows="this fit read them in chunks and kept only their moments",
        collection=data if is_dask(data) else None,
    )
    return study, Evidence(moments, blueprint.columns("contrasts"), response.groups, stakes)
