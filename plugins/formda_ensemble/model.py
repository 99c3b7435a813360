"""A weighted mean of the members' posteriors."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from formda.plugin import Array, Design, FormdaError, Trained
from formda_ensemble.members import Member


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Trained members. Each has applied the priors, so their mean needs nothing more."""

    members: tuple[Member, ...]
    trained: tuple[Trained, ...]
    weights: Array
    scores: Array | None = None  # out of fold, if the weights were learned there

    def predict_proba(self, design: Design) -> Array:
        """The weighted mean of the members' posteriors."""
        pairs = zip(self.weights, self.trained, strict=True)
        return np.asarray(sum(w * trained.proba(design) for w, trained in pairs if w)).T

    def without_data(self) -> Ensemble:
        """Every member without its rows, unless one of them refuses."""
        light = []
        for member, trained in zip(self.members, self.trained, strict=True):
            try:
                light.append(trained.without_data())
            except FormdaError as error:
                raise FormdaError(f"The member {member.label!r} needs the data. {error}") from error
        return replace(self, trained=tuple(light))
