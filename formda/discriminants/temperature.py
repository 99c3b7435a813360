"""Calibrate the posteriors of a shrunk fit that has many predictors for its cases."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from formda.discriminants.solver.discriminant import Discriminant, fit_discriminant
from formda.errors import Unavailable, attempt
from formda.model.sample import Sample
from formda.model.splits import count_units
from formda.numerics.arrays import Array
from formda.numerics.decisions import posterior
from formda.validation.tuning import tune

TEMPERATURES = np.geomspace(1, 1e5, 36).tolist()


def calibrated(model: Discriminant, sample: Sample) -> Discriminant:
    """Divide the log densities by the number that gives the least log loss in five folds.

    Shrinkage treats the predictors as more independent than they are, and many small errors of
    estimation then add up to certainty.
    """
    if not model.pooled.shrinkage or len(model.used) <= model.moments.df / 2:
        return model
    if not sample.has_rows or count_units(sample.frame) < 2:
        sample.note("The posteriors overstate certainty: calibrating them needs rows to hold out.")
        return model
    settings, columns = (
        replace(model.settings, shrinkage=model.pooled.shrinkage),
        sample.select(model.used),
    )

    def path(train: Array, test: Array) -> Iterator[Array | None]:
        fold = columns.take(train)
        inner = attempt(lambda: fit_discriminant(fold, settings)) if fold.counts.all() else None
        densities = np.zeros((len(sample.groups), len(test)))  # a fold that fails favours none
        if inner and not isinstance(inner, Unavailable):
            points = inner.place(columns.read(np.asarray(test))[inner.used].T)
            densities = inner.gaussians.log_densities(points)
        return (posterior(densities / t, sample.priors).T for t in TEMPERATURES)

    tuning = tune(sample, TEMPERATURES, path, folds=sample.folds(5, part_copies=True))
    return replace(model, temperature=tuning.best)
