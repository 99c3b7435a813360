"""The training cases as a method sees them: arrays, with the names that belong to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.columns import Column
from formda.design.frames import Factor
from formda.design.matrix import Design
from formda.errors import FormdaError
from formda.fitting.stakes import Stakes
from formda.numerics.arrays import Array, blocks, check_size
from formda.numerics.moments import Moments, accumulate
from formda.validation.folds import Split, count_units, stratified_splits


@dataclass(frozen=True, eq=False)
class Encoder:
    """The columns that a method reads, and their centres and sds if it standardizes them."""

    columns: tuple[Column, ...] = ()
    center: Array | None = None
    scale: Array | None = None

    def read(self, design: Design) -> Array:
        """A fresh (columns, rows) array."""
        x = design.read(self.columns)
        if self.center is not None and self.scale is not None:
            x -= self.center[:, None]
            x /= self.scale[:, None]
        return x

    def select(self, kept: Sequence[int] | Array) -> Encoder:
        """The encoder of some columns."""
        columns, at = tuple(self.columns[j] for j in kept), np.asarray(kept, dtype=int)
        if self.center is None or self.scale is None:
            return Encoder(columns)
        return Encoder(columns, self.center[at], self.scale[at])

    def to_units(self, x: Array) -> Array:
        """Undo the standardization of rows."""
        return x if self.center is None or self.scale is None else x * self.scale + self.center


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """What a method's ``fit`` is given. It has no missing value, constant column or empty group.

    Attributes
    ----------
    x : array (n, p)
        Floats, built on first use. Read-only.
    y : array (n,)
        Positions in `groups`, or numbers for a regressor. Clusterers and embeddings get none.
    weights : array (n,) or None
        Positive frequency weights.
    columns : tuple of Column
    groups : Index
    priors, class_weights, costs : array
    seed : int
    in_fold : bool
        The fit is one of many in a validation, and only its predictions will be used.

    Examples
    --------
    >>> import formda
    >>> sample = formda.discriminant("group ~ price + lot", formda.datasets.load("homes")).sample
    >>> sample.x.shape, sample.names, sample.counts
    ((203, 2), ['price', 'lot'], array([108.,  44.,  51.]))
    """

    blueprint: Blueprint
    design: Design
    target: Array | None
    groups: pd.Index
    stakes: Stakes | None
    weights: Array | None = None
    subjects: Array | None = None
    tallied: bool = False
    seed: int = 0
    encoder: Encoder = field(default_factory=Encoder)
    in_fold: bool = False
    given: Array | None = None  # (matrices, n, n) dissimilarities that stand in for x
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.design)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in {"x", "moments"}}

    @cached_property
    def x(self) -> Array:
        """The predictors, a row for each case."""
        n, p = len(self), len(self.columns)
        what = f"A design matrix of {n:,} rows and {p:,} columns"
        check_size(n * p, what, "Fit to a sample of the rows, or use discriminant().")
        x = self.encoder.read(self.design).T
        x.flags.writeable = False
        return x

    @property
    def y(self) -> Array:
        """The group of each case, or its number in a regression."""
        if self.target is None:
            raise FormdaError("This sample has no labels: the method is fitted without them.")
        return self.target

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns of `x`."""
        return self.encoder.columns

    @property
    def names(self) -> list[str]:
        """The names of the columns of `x`."""
        return [column.name for column in self.columns]

    @property
    def index(self) -> pd.Index:
        """The label of each case in the user's frame."""
        rows, index = self.design.rows, self.design.frame.index
        return index[rows.start : rows.stop] if isinstance(rows, range) else index[rows]

    @property
    def intercept(self) -> bool:
        """False if the formula says ``- 1``."""
        return self.blueprint.formula.intercept

    @property
    def frequencies(self) -> Array:
        """The weights, or ones if there are none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def counts(self) -> Array:
        """The weighted number of cases in each group."""
        return np.bincount(self.y, self.weights, len(self.groups)).astype(float)

    @property
    def _stakes(self) -> Stakes:
        assert self.stakes is not None, "only a classifier's sample has priors and costs"
        return self.stakes

    @property
    def priors(self) -> Array:
        """The prior of each group."""
        return self._stakes.priors

    @property
    def class_weights(self) -> Array:
        """What to multiply each group's cases by so that they follow the priors."""
        return self._stakes.class_weights

    @property
    def costs(self) -> Array:
        """The cost of each assignment (columns) for each true group (rows)."""
        return self._stakes.cost_matrix

    @property
    def is_table(self) -> bool:
        """Whether the rows are the cells of a table of counts: weighted, and factors only."""
        kinds = self.blueprint.kinds
        return (
            self.weights is not None
            and self.subjects is None
            and all(isinstance(k, Factor) for k in kinds)
        )

    @cached_property
    def units(self) -> Array | None:
        """Numbers that tie together the cases that must share a fold, if any do.

        In a table, training on a pattern's "no" while testing its "yes" would teach the opposite.
        """
        if self.is_table:
            codes = np.column_stack([v[self.design.positions] for v in self.design.values.values()])
            return np.asarray(np.unique(codes, axis=0, return_inverse=True)[1].ravel())
        return self.design.positions if self.subjects is None and self.tallied else self.subjects

    @property
    def strata(self) -> Array:
        """The group of each case, or 0 where there are no groups."""
        return self.y if len(self.groups) else np.zeros(len(self), dtype=np.int8)

    @cached_property
    def moments(self) -> Moments:
        """The groups' counts, means and scatter matrices, gathered without building `x`."""
        g, p = max(len(self.groups), 1), len(self.columns)
        return accumulate(self.read, p, self.strata, g, self.weights)

    def read(self, rows: Array | slice) -> Array:
        """Some rows of `x`, transposed."""
        return self.encoder.read(self.design.take(rows))

    def blocks(self) -> list[slice]:
        """Slices of rows of a size that suits `read`."""
        return list(blocks(len(self), len(self.columns)))

    def note(self, text: str) -> None:
        """Tell the user something. It becomes a warning and a note, except inside a fold."""
        self.notes.append(text)

    def take(self, rows: Array) -> Sample:
        """Some of the cases, as in a fold: the same columns, no notes, perhaps not every group."""

        def part(values: Array | None) -> Array | None:
            return None if values is None else values[rows]

        return replace(
            self,
            design=self.design.take(rows),
            target=part(self.target),
            weights=part(self.weights),
            subjects=part(self.subjects),
            given=None if self.given is None else self.given[:, rows[:, None], rows],
            in_fold=True,
            notes=[],
        )

    def split(self, train: Array, test: Array) -> tuple[Sample, Design]:
        """A fold's training cases and test rows, with the formula learned again on the first."""
        fold = self.take(train)
        blueprint, values = self.blueprint.relearn(fold.design, fold.weights)
        fold = replace(fold, blueprint=blueprint, design=replace(fold.design, values=values))
        return fold, replace(self.design.take(test), values=values)

    def folds(self, n_folds: int = 10) -> list[Split]:
        """Seeded (train, test) positions for tuning: stratified, and no subject is divided."""
        n_folds = min(n_folds, count_units(len(self), self.units))
        if n_folds < 2:
            raise FormdaError(
                "Tuning by cross-validation needs at least two subjects. Give the option a number."
            )
        return list(stratified_splits(self.strata, self.units, n_folds, 1, self.seed))
