"""Plan the columns of the design matrix. patsy chooses the contrasts; nothing is filled here."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import patsy

from formda.design.algebra import Term
from formda.design.frames import Factor, Values
from formda.design.variables import Variable, term_name
from formda.errors import FormdaError
from formda.numerics.arrays import Array

Encoding = Literal["contrasts", "indicators", "codes"]

MAX_TERM_COLUMNS = 5000
MAX_TERM_FACTORS = 8  # choosing a term's contrasts goes through every subset of its factors
MAX_CELLS = 100_000  # in all the terms that have a factor

# A variable, and what to take from it: all of it, one of its columns, or a value for each level.
Part = tuple[int, "int | Array | None"]


@dataclass(frozen=True, eq=False)
class Column:
    """One column of the design matrix: the product of its parts.

    Attributes
    ----------
    name : str
        Such as ``price`` or ``sex[T.male]``.
    term : str
        The formula's term that the column belongs to, such as ``sex``.
    levels : tuple or None
        The factor's levels, if the column holds positions among them.
    ordered : bool
        Whether those levels have an order.
    origins : tuple of float
        What is taken from each part before they are multiplied, if anything.

    Examples
    --------
    >>> Column("price", "price", ((0, None),)).from_factor
    False
    """

    name: str
    term: str
    parts: tuple[Part, ...]
    levels: tuple[Any, ...] | None = None
    ordered: bool = False
    origins: tuple[float, ...] = ()

    @cached_property
    def plain(self) -> int | None:
        """The number of the formula's variable that the column simply is, if it is one."""
        (i, take), *others = self.parts
        return None if others or take is not None or self.origins else i

    @property
    def from_factor(self) -> bool:
        """Whether a factor goes into the column."""
        return any(isinstance(take, np.ndarray) for _, take in self.parts)

    @property
    def is_indicator(self) -> bool:
        """Whether nothing but factors goes into the column."""
        return all(isinstance(take, np.ndarray) for _, take in self.parts)

    @property
    def is_contrast(self) -> bool:
        """Whether a factor goes into it with other values than 0 and 1, as under ``Sum``."""
        codings = [take for _, take in self.parts if isinstance(take, np.ndarray)]
        return any(np.nansum(abs(coding * (coding - 1))) > 0 for coding in codings)

    @property
    def variables(self) -> frozenset[int]:
        """The numbers of the formula's variables that are multiplied in the column."""
        return frozenset(i for i, _ in self.parts)


def plan_indicators(
    term: Term, known: Sequence[Variable], values: Sequence[Values]
) -> list[Column]:
    """A column for each combination of levels, so that no level is the reference."""
    codings = {
        i: patsy.Treatment().code_with_intercept(_level_names(factor.levels))
        for i in term
        if isinstance(factor := values[i], Factor)
    }
    return list(_products(term, term, known, values, codings))


def plan(
    terms: Sequence[Term], known: Sequence[Variable], values: Sequence[Values], encoding: Encoding
) -> tuple[Column, ...]:
    """The columns of all terms, in the formula's order."""
    factors = {i: v for i, v in enumerate(values) if isinstance(v, Factor)}
    crossed = [term for term in terms if not factors.keys().isdisjoint(term)]
    _check_widths(crossed, known, values)
    contrasts = _contrasts(terms, crossed, factors) if crossed and encoding != "indicators" else {}
    columns: list[Column] = []
    for term in terms:
        if encoding == "codes" and len(term) == 1 and term[0] in factors:
            factor, name = factors[term[0]], known[term[0]].name
            part = (term[0], np.append(np.arange(len(factor.levels)), np.nan))
            columns.append(Column(name, name, (part,), tuple(factor.levels), factor.ordered))
        elif term in contrasts:
            for variables, codings in contrasts[term]:
                columns += _products(term, variables, known, values, codings)
        else:
            columns += plan_indicators(term, known, values)
    return tuple(columns)


def _check_widths(crossed: list[Term], known: Sequence[Variable], values: Sequence[Values]) -> None:
    total = 0
    for term in crossed:
        total += (width := math.prod(_width(values[i]) for i in term))
        if width > MAX_TERM_COLUMNS:
            excess = f"expand to {width:,} columns; the limit is {MAX_TERM_COLUMNS:,} a term"
        elif sum(isinstance(values[i], Factor) for i in term) > MAX_TERM_FACTORS:
            excess = f"cross too many factors; the limit is {MAX_TERM_FACTORS}"
        elif total > MAX_CELLS:
            excess = f"take the factors' columns past the limit of {MAX_CELLS:,}"
        else:
            continue
        raise FormdaError(
            f"{term_name(term, known)} would {excess}. Merge rare levels, or leave the "
            "interaction out."
        )


def _contrasts(
    terms: Sequence[Term], crossed: list[Term], factors: Mapping[int, Factor]
) -> dict[Term, list[tuple[Term, dict[int, Any]]]]:
    """Ask patsy, on a frame of no rows, which contrast each factor gets in each term."""
    # In x + x:f, the term x decides that f loses its reference level.
    margins = {frozenset(term).difference(factors) for term in crossed}
    asked = [*crossed, *(term for term in terms if frozenset(term) in margins)]
    lookups = {
        i: patsy.LookupFactor(str(i), True, factors[i].contrast, tuple(factors[i].levels.tolist()))
        if i in factors
        else patsy.LookupFactor(str(i))
        for term in asked
        for i in term
    }
    wanted = {term: patsy.Term([lookups[i] for i in term]) for term in asked}
    empty = {str(i): np.zeros(0) for i in lookups}
    try:
        termlist = [patsy.INTERCEPT, *wanted.values()]
        (info,) = patsy.design_matrix_builders([termlist], lambda: iter([empty]), 0)
    except (patsy.PatsyError, TypeError, ValueError) as error:
        reason = getattr(error, "message", error)
        raise FormdaError(f"Cannot code a factor of the formula: {reason}.") from None
    return {
        term: [
            (
                tuple(int(f.name()) for f in part.factors),
                {int(f.name()): matrix for f, matrix in part.contrast_matrices.items()},
            )
            for part in info.term_codings[wanted[term]]
        ]
        for term in crossed
    }


def _products(
    term: Term,
    variables: Term,
    known: Sequence[Variable],
    values: Sequence[Values],
    codings: Mapping[int, Any],
) -> Iterator[Column]:
    choices = [_parts(i, known[i], values[i], codings.get(i)) for i in variables]
    name = term_name(term, known)
    # The first variable changes fastest, as in R.
    for combination in itertools.product(*reversed(choices)):
        labels, parts = zip(*reversed(combination), strict=True)
        yield Column(":".join(labels), name, parts)


def _parts(i: int, variable: Variable, values: Values, coding: Any) -> list[tuple[str, Part]]:
    if isinstance(values, Factor):
        # A last entry of NaN answers the code −1.
        pairs = zip(coding.column_suffixes, coding.matrix.T, strict=True)
        return [
            (variable.name + suffix, (i, np.append(column, np.nan))) for suffix, column in pairs
        ]
    if values.ndim == 1:
        return [(variable.name, (i, None))]
    return [(variable.heading(k), (i, k)) for k in range(values.shape[1])]


def _width(values: Values) -> int:
    return len(values.levels) if isinstance(values, Factor) else math.prod(values.shape[1:])


def _level_names(levels: pd.Index) -> list[str]:
    return [str(level) for level in levels]
