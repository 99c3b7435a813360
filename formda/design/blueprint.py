"""All that is learned about turning a frame into a method's columns, to repeat on new rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from formda.design.columns import Column, Encoding, plan
from formda.design.formula import Formula
from formda.design.frames import Factor, Frame, Values, column_names, without_rows
from formda.design.matrix import Design
from formda.design.model_frame import Roles
from formda.design.response import Response
from formda.design.screening import not_numbers
from formda.design.steps import Impute, Standardize, Step
from formda.design.variables import Variable
from formda.errors import FormdaError
from formda.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Blueprint:
    """A formula with its levels and groups, and the columns and steps of one method.

    Attributes
    ----------
    columns : tuple of Column
        What the method reads: coded in its encoding, and without those that were dropped.
    keeps_gaps : bool
        Whether incomplete rows are used, as under ``missing="keep"``.

    Examples
    --------
    >>> import formda
    >>> fit = formda.knn("group ~ price + lot", formda.datasets.load("homes"))
    >>> fit.encoder.to_units(fit.sample.x[:1]).round().tolist()
    [[213500.0, 4920.0]]
    """

    formula: Formula
    kinds: tuple[Values, ...]  # each variable's values on no rows: its shape, or its levels
    response: Response | None = None
    columns: tuple[Column, ...] = ()
    steps: tuple[Step, ...] = ()
    roles: Roles = field(default_factory=Roles)  # with names only, to look for in new rows too
    variable_labels: dict[str, str] = field(default_factory=dict)  # of the formula's columns
    objects: pd.Index | None = None  # what given dissimilarities are between,
    matrices: pd.Index | None = None  # and the name of each matrix
    ceiling: float | None = None  # if they were given as similarities, what those are taken from
    unseen_as_missing: bool = False  # for the fit's own rows: dropped ones may have other levels
    has_contrasts: bool = False  # the user chose them, and they survive only in `plans`
    plans: dict[Encoding, tuple[Column, ...]] = field(default_factory=dict)

    def to_units(self, x: Array) -> Array:
        """Rows of the method's columns in the user's units, as before any standardizing."""
        for step in reversed(self.steps):
            x = step.undo(x)
        return x

    @property
    def scales(self) -> Array:
        """What a step of 1 in each of the method's columns is in the user's units."""
        scales = [step.scale for step in self.steps if isinstance(step, Standardize)]
        return np.asarray(np.prod([np.ones(len(self.columns)), *scales], axis=0))

    @property
    def n_levels(self) -> Array:
        """For each column that holds the positions of levels, their number; for the others, 0."""
        return np.array([len(column.levels or ()) for column in self.columns])

    @property
    def keeps_gaps(self) -> bool:
        """Whether a row that lacks some predictors is used all the same."""
        return self.roles.missing == "keep"

    @property
    def imputes(self) -> bool:
        """Whether a step fills the gaps before the method sees them."""
        return any(isinstance(step, Impute) for step in self.steps)

    def with_missing(self, missing: str) -> Blueprint:
        """With another treatment of incomplete rows."""
        steps = tuple(s for s in self.steps if missing == "keep" or not isinstance(s, Impute))
        return replace(self, roles=replace(self.roles, missing=missing), steps=steps)

    def blank(self, design: Design) -> Array:
        """The rows of a design that have none of its variables."""
        rows, blank = design.positions, np.full(len(design), bool(design.values))
        for i, values in design.values.items():
            part = values[rows] if values.ndim == 1 else values[rows, 0]
            blank &= part < 0 if isinstance(self.kinds[i], Factor) else np.isnan(part)
            if not blank.any():
                break
        return blank

    def all_columns(self, encoding: Encoding) -> tuple[Column, ...]:
        """The formula's columns in one of the encodings, with none dropped."""
        if encoding not in self.plans:
            formula = self.formula
            self.plans[encoding] = plan(formula.terms, formula.variables, self.kinds, encoding)
        return self.plans[encoding]

    def encoded(self, encoding: Encoding) -> Blueprint:
        """A fresh start, with all the columns of an encoding and no steps."""
        return replace(self, columns=self.all_columns(encoding), steps=())

    def select(self, kept: Sequence[int] | Array) -> Blueprint:
        """The blueprint of the columns at some positions."""
        at = np.asarray(kept, dtype=int)
        columns = tuple(self.columns[j] for j in at.tolist())
        return replace(self, columns=columns, steps=tuple(s.select(at) for s in self.steps))

    def read(self, design: Design) -> Array:
        """A fresh (columns, rows) block, with every step applied."""
        block = design.read(self.columns)
        for step in self.steps:
            step.apply(block)
        return block

    @property
    def variables(self) -> dict[int, Variable]:
        """The variables that go into the columns, by their position in the formula."""
        return {i: self.formula.variables[i] for column in self.columns for i, _ in column.parts}

    @property
    def factors(self) -> dict[str, Factor]:
        """The levels of the formula's factors, by name."""
        pairs = zip(self.kinds, self.formula.variables, strict=True)
        return {variable.name: kind for kind, variable in pairs if isinstance(kind, Factor)}

    @property
    def sources(self) -> list[str]:
        """The columns of the user's data that those variables read."""
        return list(dict.fromkeys(c for v in self.variables.values() for c in v.columns))

    @property
    def span_is_fixed(self) -> bool:
        """Whether learning the transformations on other rows leaves the columns' span as it is."""
        crossed = {i for term in self.formula.terms if len(term) > 1 for i in term}
        return all(
            i not in crossed and variable.moves_linearly
            for i, variable in enumerate(self.formula.variables)
            if variable.learned
        )

    def frame(self, data: pd.DataFrame, also: Iterable[str] = ()) -> Frame:
        """The columns of new rows that the variables read, with the `id` if it is there."""
        id = self.roles.id if self.roles.id in column_names(data) else None
        return Frame(data, [*self.sources, *also], id)

    def design(self, frame: Frame) -> Design:
        """Evaluate the variables on every row of a frame."""
        return Design(frame, {i: self.replay(i, frame) for i in self.variables}, range(len(frame)))

    def with_contrasts_planned(self) -> Blueprint:
        """Plan the columns of the user's own contrasts now, since patsy's cannot be pickled."""
        if not any(isinstance(k, Factor) and k.contrast is not None for k in self.kinds):
            return self
        encodings: list[Encoding] = ["contrasts", "codes"]
        plans = {encoding: self.all_columns(encoding) for encoding in encodings}
        kinds = [replace(k, contrast=None) if isinstance(k, Factor) else k for k in self.kinds]
        return replace(self, kinds=tuple(kinds), has_contrasts=True, plans=plans)

    def relearn(self, design: Design, weights: Array | None) -> tuple[Blueprint, dict[int, Array]]:
        """Learn the transformations again on the rows of a design; give the new values too."""
        variables, values = list(self.formula.variables), dict(design.values)
        learners = [i for i, variable in enumerate(variables) if variable.learned]
        if not learners:
            return self, values
        kinds, plans = list(self.kinds), self.plans
        for i in learners:
            variables[i] = variables[i].learn(design.frame, design.positions, weights)
            found, kind = variables[i].values(design.frame), kinds[i]
            if isinstance(found, Factor) and isinstance(kind, Factor):
                values[i] = found.on(kind.levels).codes
            elif not isinstance(found, Factor) and not isinstance(kind, Factor):
                values[i], kinds[i] = found, without_rows(found)
                if found.shape[1:] != kind.shape[1:]:  # a spline has lost a knot
                    plans = {}
        if plans is not self.plans and self.has_contrasts:
            raise FormdaError("A spline has fewer knots in one fold. Give it knots= of its own.")
        formula = replace(self.formula, variables=tuple(variables))
        return replace(self, formula=formula, kinds=tuple(kinds), plans=plans), values

    def replay(self, i: int, frame: Frame) -> Array:
        """One variable on new rows: its numbers, or the positions of its levels."""
        variable, kind = self.formula.variables[i], self.kinds[i]
        values = variable.values(frame, as_labels=isinstance(kind, Factor))
        if not isinstance(values, Factor):
            return values
        if not isinstance(kind, Factor):
            if (values.codes >= 0).any():
                raise FormdaError(not_numbers(values, variable.name, frame.case_names))
            return np.full((len(frame), *kind.shape[1:]), np.nan)
        if self.unseen_as_missing:
            return values.on(kind.levels).codes
        return kind.codes_of(values, variable.name, frame.case_names)


def numeric_blueprint(names: Iterable[str], text: str = "") -> Blueprint:
    """The blueprint of plain numeric columns, for a fit that has no formula of its own."""
    variables = tuple(map(Variable.of_column, names))
    terms = tuple((i,) for i in range(len(variables)))
    text = text or "~ " + " + ".join(variable.columns[0] for variable in variables)
    return Blueprint(Formula(text, None, variables, terms), (np.zeros(0),) * len(terms))
