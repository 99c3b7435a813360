"""What a fit learns about its formula, replayed on new rows. Plain data, so it pickles."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from formda.design.columns import Column, Encoding, plan
from formda.design.formula import Formula
from formda.design.frames import Factor, Frame, Values
from formda.design.matrix import Design
from formda.design.screening import not_numbers
from formda.design.variables import Variable
from formda.errors import FormdaError
from formda.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Blueprint:
    """A formula with its learned transformations, and the kind and levels of each variable."""

    formula: Formula
    kinds: tuple[Values, ...]  # each variable's values on no rows
    has_contrasts: bool = False  # of the user's own choice
    _plans: dict[Encoding, tuple[Column, ...]] = field(default_factory=dict)

    @staticmethod
    def of(formula: Formula, values: Iterable[Values]) -> Blueprint:
        """The blueprint of variables that have these values."""
        values = list(values)
        kinds = [_no_rows(v) for v in values]
        plans: dict[Encoding, tuple[Column, ...]] = {}
        if any(isinstance(v, Factor) and v.contrast is not None for v in values):
            # patsy's contrasts cannot be pickled, so they are spent now.
            names = [variable.name for variable in formula.variables]
            plans = {e: plan(formula.terms, names, values, e) for e in ("contrasts", "codes")}
        return Blueprint(formula, tuple(kinds), bool(plans), plans)

    def columns(self, encoding: Encoding) -> tuple[Column, ...]:
        """The columns of the design matrix in one of the encodings."""
        if encoding not in self._plans:
            names = [variable.name for variable in self.formula.variables]
            self._plans[encoding] = plan(self.formula.terms, names, self.kinds, encoding)
        return self._plans[encoding]

    @property
    def span_is_fixed(self) -> bool:
        """Whether learning on other rows could only move and mix the columns linearly."""
        crossed = {i for term in self.formula.terms if len(term) > 1 for i in term}
        return all(
            i not in crossed and variable.moves_linearly
            for i, variable in enumerate(self.formula.variables)
            if variable.learned
        )

    def needs(self, columns: Sequence[Column]) -> dict[int, Variable]:
        """The variables that go into some columns."""
        return {i: self.formula.variables[i] for column in columns for i, _ in column.parts}

    def design(self, frame: Frame, columns: Sequence[Column], *, own: bool = False) -> Design:
        """Evaluate what the columns need on every row of a frame.

        In the fit's `own` frame, a level that only the rows left out have counts as missing.
        """
        values = {i: self._replay(i, frame, own) for i in self.needs(columns)}
        return Design(frame, values, range(len(frame)))

    def relearn(self, design: Design, weights: Array | None) -> tuple[Blueprint, dict[int, Array]]:
        """Learn the transformations again on the rows of a design; give the new values too."""
        variables, values = list(self.formula.variables), dict(design.values)
        learners = [i for i, variable in enumerate(variables) if variable.learned]
        if not learners:
            return self, values
        kinds = list(self.kinds)
        for i in learners:
            variables[i] = variables[i].learn(design.frame, design.positions, weights)
            found, kind = variables[i].values(design.frame), kinds[i]
            if isinstance(found, Factor) and isinstance(kind, Factor):
                values[i] = found.on(kind.levels).codes
            elif not isinstance(found, Factor):
                values[i], kinds[i] = found, _no_rows(found)
        formula = replace(self.formula, variables=tuple(variables))
        # The plans hold the user's contrasts. Only a spline that lost a knot changes its columns.
        same = all(
            isinstance(a, Factor) or a.shape == getattr(b, "shape", None)
            for a, b in zip(kinds, self.kinds, strict=True)
        )
        if not same and self.has_contrasts:
            raise FormdaError("A spline has fewer knots in one fold. Give it knots= of its own.")
        return replace(
            self, formula=formula, kinds=tuple(kinds), _plans=self._plans if same else {}
        ), values

    def _replay(self, i: int, frame: Frame, own: bool) -> Array:
        variable, kind = self.formula.variables[i], self.kinds[i]
        values = variable.values(frame, as_labels=isinstance(kind, Factor))
        if not isinstance(values, Factor):
            return values
        if not isinstance(kind, Factor):
            if (values.codes >= 0).any():
                raise FormdaError(not_numbers(values, variable.name, frame.index))
            return np.full((len(frame), *kind.shape[1:]), np.nan)
        return (
            values.on(kind.levels).codes
            if own
            else kind.codes_of(values, variable.name, frame.index)
        )


def numeric_blueprint(names: Sequence[str], text: str = "") -> Blueprint:
    """The blueprint of plain numeric columns, for a fit that has no formula of its own."""
    variables = tuple(Variable.of_column(name) for name in names)
    terms = tuple((i,) for i in range(len(names)))
    formula = Formula(text or "~ " + " + ".join(names), None, variables, terms)
    return Blueprint(formula, (np.zeros(0),) * len(names))


def _no_rows(values: Values) -> Values:
    if isinstance(values, Factor):
        return replace(values.without_rows(), contrast=None)
    return np.zeros((0, *values.shape[1:]))
