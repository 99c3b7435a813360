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
from formda.design.group_statistics import GroupStatistics
from formda.design.matrix import Design
from formda.design.model_frame import ModelFrame
from formda.errors import FormdaError
from formda.model import splits
from formda.model.decision_rule import DecisionRule
from formda.numerics.arrays import Array, blocks, check_size
from formda.numerics.moments import Moments, accumulate


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """What a method's ``fit`` is given. It has no empty group.

    Nor has it a missing value, unless the method takes ``gaps``; or a constant column, unless the
    method's dissimilarity depends on one. After data in chunks it has no rows, and refuses the
    members that need them.

    Attributes
    ----------
    seed : int
        For everything random.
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
    data: ModelFrame | GroupStatistics
    rule: DecisionRule | None
    seed: int = 0
    in_fold: bool = False
    notes: list[str] = field(default_factory=list)  # `train` starts a new list for each fit
    estimate: Moments | None = None  # stands in for the moments of the rows, as after EM

    def __len__(self) -> int:
        return len(self.frame)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in {"x", "moments"}}

    @property
    def has_rows(self) -> bool:
        """False if only the moments are known."""
        return isinstance(self.data, ModelFrame)

    @property
    def has_gaps(self) -> bool:
        """Whether `x` may hold NaN."""
        return self.data.case_counts.n_incomplete > 0 and not self.blueprint.imputes

    @property
    def frame(self) -> ModelFrame:
        """The cases, unless only their moments are known."""
        if not isinstance(self.data, ModelFrame):
            raise FormdaError("This needs the rows in memory, and only their moments are known.")
        return self.data

    @cached_property
    def x(self) -> Array:
        """The predictors as floats, a row for each case. Built on first use, and read-only."""
        n, p = len(self), len(self.columns)
        what = f"A design matrix of {n:,} rows and {p:,} columns"
        check_size(n * p, what, "Fit to a sample of the rows, or use discriminant().")
        x = self.blueprint.read(self.design).T
        x.flags.writeable = False
        return x

    @property
    def y(self) -> Array:
        """Each case's position in `groups`, or its number in a regression."""
        if self.frame.y is None:
            raise FormdaError("This sample has no labels: the method is fitted without them.")
        return self.frame.y

    @property
    def weights(self) -> Array | None:
        """The positive weight of each case, or None if all are 1.

        Sampling weights come scaled to sum to the effective number of cases.
        """
        return self.frame.weights

    @property
    def frequencies(self) -> Array:
        """The weights, or ones if there are none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def has_copies(self) -> bool:
        """Whether the weights count separate cases, which are left out one at a time."""
        return self.frame.has_copies

    @property
    def has_sampling_weights(self) -> bool:
        """Whether the weights stand for shares of a population, and not for numbers of cases."""
        return self.weights is not None and self.frame.case_counts.sampling

    @property
    def case_weights(self) -> Array:
        """The weight of one case of each row, which is what leave-one-out takes away."""
        return self.frame.case_weights

    @property
    def n_cases(self) -> int:
        """The number of rows, or of their copies."""
        return int(self.frame.copies.sum())

    @property
    def units(self) -> Array | None:
        """A number for each case's subject, if there are subjects. Their cases share a fold."""
        return self.frame.subjects

    @property
    def trials(self) -> Array | None:
        """After ``cbind(successes, failures)``, those two counts in the row of each case."""
        return self.frame.trials

    @property
    def given(self) -> Array | None:
        """The dissimilarities, (matrices, n, n), if they were given in place of predictors."""
        return self.frame.dissimilarities

    @property
    def design(self) -> Design:
        """The cases in no particular encoding, for another method's `FittedModel` to predict."""
        return self.frame.design

    @property
    def index(self) -> pd.Index:
        """The label of each case in the user's frame."""
        return self.design.index

    @property
    def case_names(self) -> pd.Index:
        """What to call each case in a table or message: its `id`, label or number from 1."""
        return self.design.case_names

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns of `x`."""
        return self.blueprint.columns

    @property
    def names(self) -> list[str]:
        """The names of the columns of `x`."""
        return [column.name for column in self.columns]

    @property
    def n_asked(self) -> int:
        """The number of columns that the formula asks for, before any is dropped."""
        return len(self.blueprint.all_columns("contrasts"))

    @property
    def scales(self) -> Array:
        """What a step of 1 in each column of `x` is in the user's units."""
        return self.blueprint.scales

    @property
    def intercept(self) -> bool:
        """False if the formula says ``- 1``."""
        return self.blueprint.formula.intercept

    @property
    def is_table(self) -> bool:
        """Whether the rows are the cells of a table of counts: weighted, and factors only."""
        factors = all(isinstance(kind, Factor) for kind in self.blueprint.kinds)
        return factors and splits.can_part_copies(self.frame)

    @property
    def groups(self) -> pd.Index:
        """The labels of the groups; empty if there are none."""
        response = self.blueprint.response
        return pd.Index([]) if response is None else response.groups

    @property
    def strata(self) -> Array:
        """The group of each case, or 0 where there are no groups."""
        return self.frame.strata

    @property
    def counts(self) -> Array:
        """The weighted number of cases in each group, or in all if there are no groups."""
        return self.data.counts.copy()

    @property
    def decision_rule(self) -> DecisionRule:
        """The priors and costs, with where they come from."""
        if self.rule is None:
            raise FormdaError("Only a classifier's sample has priors and costs.")
        return self.rule

    @property
    def priors(self) -> Array:
        """The prior of each group. In a fold they stay as they were set on all the cases."""
        return self.decision_rule.priors

    @property
    def class_weights(self) -> Array:
        """What to multiply each group's cases by so that they follow the priors."""
        return self.decision_rule.class_weights(self.counts)

    @property
    def costs(self) -> Array:
        """The cost of each assignment (columns) for each true group (rows)."""
        return self.decision_rule.cost_matrix

    @cached_property
    def moments(self) -> Moments:
        """The groups' counts, means and scatter matrices, gathered without building `x`."""
        if self.estimate is not None:
            return self.estimate
        if isinstance(self.data, GroupStatistics):
            return self.data.moments_of(self.blueprint)
        g = max(self.data.n_groups, 1)
        return accumulate(self.read, len(self.columns), self.strata, g, self.weights)

    def read(self, rows: Array | slice) -> Array:
        """Some rows of `x`, transposed, without building the whole."""
        return self.blueprint.read(self.design.take(rows))

    def fuller_rows(self, at_least: int = 1) -> Array:
        """The cases with as many values as the median case, or as it takes to have `at_least`.

        Only these should stand for a cluster, since a case with few values looks near to many.
        """
        if not self.data.case_counts.n_incomplete:
            return np.arange(len(self))
        sizes = sum(~np.isnan(self.design.read([column])[0]) for column in self.columns)
        median = np.quantile(sizes, 0.5, weights=self.frequencies, method="inverted_cdf")
        return np.flatnonzero(sizes >= min(median, np.sort(sizes)[-at_least]))

    def blocks(self) -> list[slice]:
        """Slices of rows of a size that suits `read`."""
        return list(blocks(len(self), len(self.columns)))

    def original(self, rows: Array) -> pd.DataFrame:
        """Some cases as the user gave them, in the columns that go into `x`."""
        frame, at = self.design.frame, self.design.take(rows).positions
        cells = {name: frame.series[name].iloc[at].array for name in self.blueprint.sources}
        return pd.DataFrame(cells, frame.index[at])

    def note(self, text: str) -> None:
        """Tell the user something. It becomes a warning and a note, except inside a fold."""
        self.notes.append(text)

    def select(self, columns: Sequence[int] | Array) -> Sample:
        """The same cases with only the columns at some positions."""
        estimate = self.estimate and self.estimate.select(np.asarray(columns, dtype=int))
        return replace(self, blueprint=self.blueprint.select(columns), estimate=estimate)

    def take(self, rows: Array) -> Sample:
        """Some of the cases, as in a fold: the same columns, no notes, perhaps not every group."""
        frame = splits.take(self.frame, rows)
        return replace(self, data=frame, in_fold=True, notes=[], estimate=None)

    def split(self, train: Array, test: Array) -> tuple[Sample, Design]:
        """A fold's training cases and test rows, with the formula learned again on the first."""
        fold, held_out = self.take(train), self.design.take(np.asarray(test))
        blueprint, values = self.blueprint.relearn(fold.design, fold.weights)
        if blueprint is self.blueprint:
            return fold, held_out
        frame = replace(fold.frame, design=replace(fold.design, values=values))
        return replace(fold, blueprint=blueprint, data=frame), replace(held_out, values=values)

    def folds(self, n_folds: int = 10, part_copies: bool = False) -> list[splits.Split]:
        """Seeded (train, test) positions for tuning: stratified, and no subject is divided.

        Under frequency weights, rows with the same predictors share a fold. With `part_copies`
        their copies are dealt out as repeated rows would be, so a row may stand on both sides;
        `take` and `split` then give each side its own part of the weight.
        """
        cases = self.frame
        if splits.can_part_copies(cases) and not part_copies:
            cases = replace(cases, subjects=np.unique(self.x, axis=0, return_inverse=True)[1])
        n_folds = min(n_folds, splits.count_units(cases))
        if n_folds < 2:
            raise FormdaError(
                "Tuning by cross-validation needs at least two subjects. Give the option a number."
            )
        return list(splits.stratified(cases, n_folds, 1, self.seed))
