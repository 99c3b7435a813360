"""The checked options of a fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """See `formda_mds.fit`. `scaling` is the one in use, never "classical" with `individual`."""

    n_dims: int
    scaling: str
    individual: bool
    ties: str
    n_init: int
    max_iter: int
    tol: float
    seed: int
