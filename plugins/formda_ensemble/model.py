"""A weighted mean of the members' posteriors."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from formda.plugin import Array, Design, FittedModel, FormdaError, Sample, Spec, train


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Fitted members by label. Each has applied the priors, so their mean needs nothing more."""

    members: dict[str, FittedModel]
    weights: Array
    used: Array  # the columns of the terms that any member reads
    scores: Array | None = None  # out of fold, if the weights were learned there

    def predict_proba(self, design: Design) -> Array:
        """The weighted mean of the members' posteriors."""
        pairs = zip(self.weights, self.members.values(), strict=True)
        return np.asarray(sum(w * member.posteriors(design) for w, member in pairs if w))

    @property
    def choices(self) -> dict[str, Any]:
        """What the members chose for their open options."""
        pairs = ((label, member.choices.items()) for label, member in self.members.items())
        return {f"{name} of {label}": value for label, own in pairs for name, value in own}

    def without_data(self) -> Ensemble:
        """Every member without its rows, unless one of them refuses."""
        light = {}
        for label, member in self.members.items():
            with naming(label, "needs the data."):
                light[label] = member.without_data()
        return replace(self, members=light)


@contextmanager
def naming(label: str, trouble: str) -> Iterator[None]:
    """Put a member's name to its refusal."""
    try:
        yield
    except FormdaError as error:
        raise FormdaError(f"The member {label!r} {trouble} {error}") from error


def train_members(specs: Mapping[Any, Spec], sample: Sample) -> dict[str, FittedModel]:
    """Train the members, and pass on their notes: under a label, unless all have the same."""
    members = {}
    for label, spec in specs.items():
        with naming(str(label), "cannot be fitted:"):
            members[str(label)] = train(spec, sample)
    for label, member in members.items():
        for text in member.notes:
            is_shared = all(text in other.notes for other in members.values())
            sample.note(text if is_shared else f"Member {label!r}: {text}")
    return members
