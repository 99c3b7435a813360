"""Fit around cases so far out, such as a code of 99999999, that rounding would hide the rest."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol, TypeVar

import numpy as np

from formda.plugin import Array, Sample, log_loss

# In interquartile ranges from the median.
FAR = 1000


class _Fit(Protocol):
    def predict_proba(self, x: Array) -> Array: ...


Fit = TypeVar("Fit", bound=_Fit)


def around_far_cases(fit: Callable[[Sample], Fit], sample: Sample) -> Fit:
    """Leave out the far cases that the others' fit is certain of: they add nothing to it."""
    far = _far_cases(sample)
    while len(far):
        rest = sample.take(np.delete(np.arange(len(sample)), far))
        if not (rest.counts.all() and rest.moments.total_squares.all()):
            break
        model = fit(rest := replace(rest, in_fold=sample.in_fold))
        certain = log_loss(sample.y[far], model.predict_proba(sample.read(far).T)) < 1e-14
        if certain.all():
            sample.notes.extend(rest.notes)
            return model
        far = far[certain]
    return fit(sample)


def _far_cases(sample: Sample) -> Array:
    some = sample.read(np.arange(0, len(sample), max(len(sample) // 200, 1)))
    low, median, high = np.sort(some)[:, some.shape[1] * np.arange(1, 4) // 4].T
    reach = np.where(high > low, FAR * (high - low), np.inf)
    # Only a column whose sum of squares could hold such a case is read again.
    least = reach**2 * min(sample.frequencies.min(), 1) / 2
    columns = np.flatnonzero(sample.moments.total_squares > least)
    if not len(columns):
        return columns
    gaps = abs(sample.select(columns).read(slice(None)).T - median[columns])
    return np.flatnonzero((gaps > reach[columns]).any(axis=1))
