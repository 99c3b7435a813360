"""Give a term other cases' values, in a way that no reference level or origin can change."""

from __future__ import annotations

import ast
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from formda.design.blueprint import Blueprint
from formda.design.columns import Column, Part, plan_indicators
from formda.design.frames import Factor
from formda.design.matrix import Design
from formda.design.variables import Variable
from formda.numerics.arrays import Array

Product = list[tuple[Part, float]]  # each part with its origin


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Which terms contain which: a:b and I(a * b) contain a and b, and I(a^2) contains a."""

    products: Mapping[int, Product]  # the variables that multiply others
    powers: Mapping[str, Counter[int]]  # of the variables in each term
    margins: Mapping[str, list[str]]  # the other terms that each contains

    @staticmethod
    def of(blueprint: Blueprint) -> Hierarchy:
        """That of a formula's terms."""
        formula, kinds = blueprint.formula, blueprint.kinds
        trees = {
            i: _tree(variable)
            for i, (variable, kind) in enumerate(zip(formula.variables, kinds, strict=True))
            if not isinstance(kind, Factor) and kind.ndim == 1
        }
        known = {ast.dump(tree): i for i, tree in trees.items()}
        products = {
            i: found for i, tree in trees.items() if len(found := _factors(tree, known)) > 1
        }
        powers = {
            name: Counter(j for i in term for (j, _), _ in products.get(i, [((i, None), 0)]))
            for name, term in zip(formula.term_names, formula.terms, strict=True)
        }
        by_first = defaultdict(list)
        for name, own in powers.items():
            by_first[min(own)].append(name)
        margins = {
            name: [other for i in own for other in by_first[i] if powers[other] < own]
            for name, own in powers.items()
        }
        return Hierarchy(products, powers, margins)

    def moving(self, column: Column) -> list[str]:
        """The terms whose shuffles move a column."""
        return [column.term, *self.margins[column.term]]

    def divide(self, column: Column, term: str) -> tuple[Product, Product, int]:
        """A column as a term's parts, the other parts, and the ways to choose the first."""
        parts: Product = []
        for part, origin in zip(
            column.parts, column.origins or [0] * len(column.parts), strict=True
        ):
            whole = origin or column.term == term or part[0] not in self.products
            parts += [(part, origin)] if whole else self.products[part[0]]
        if column.term == term:
            return parts, [], 1
        own, of_column = self.powers[term], self.powers[column.term]
        # A variable moves in all its powers. But x³ holds the term x² three ways, with an x left.
        spare = of_column - own if self.margins[term] else Counter[int]()
        inside: Product = []
        outside: Product = []
        for (i, take), origin in parts:
            (inside if i in own and spare[i] <= 0 else outside).append(((i, take), origin))
            spare[i] -= 1
        ways = math.prod(math.comb(of_column[i], n) for i, n in own.items())
        return inside, outside, ways


def _tree(variable: Variable) -> ast.expr:
    """A variable's expression, in the names of its columns and without an I() around it."""
    names = variable.viewed("column") | variable.viewed("levels") | variable.viewed("numbers")
    code = re.sub(
        r"\w+", lambda m: repr(names[m[0]]) if m[0] in names else m[0], variable.code or ""
    )
    tree = ast.parse(code.strip() or repr(variable.columns[0]), mode="eval").body
    match tree:
        case ast.Call(func=ast.Subscript(slice=ast.Constant("I")), args=[inner]):
            return inner
    return tree


def _factors(tree: ast.expr, known: Mapping[str, int]) -> Product:
    """The variables that an expression multiplies, perhaps shifted; none if it does more."""
    match tree:
        case ast.BinOp(left, ast.Mult(), right):
            if (first := _factors(left, known)) and (second := _factors(right, known)):
                return first + second
        case ast.BinOp(left, ast.Pow(), ast.Constant(int(n))) if n < 10:
            if base := _factors(left, known):
                return base * n
        case ast.BinOp(left, ast.Sub() | ast.Add() as sign, ast.Constant(int(by) | float(by))):
            if (i := known.get(ast.dump(left))) is not None:
                return [((i, None), by if isinstance(sign, ast.Sub) else -by)]
    return [] if (i := known.get(ast.dump(tree))) is None else [((i, None), 0)]


@dataclass(frozen=True, eq=False)
class Shuffled(Design):
    """Rows that each take one term from another row, in every term that contains it.

    A term that has margins in the formula takes only its residuals from a regression on them.
    """

    donors: Array
    terms: Array  # each row's, as a position in the formula
    blueprint: Blueprint
    hierarchy: Hierarchy
    basis: tuple[Array, Array]  # the rows and weights of those regressions

    def take(self, rows: Array | slice) -> Shuffled:
        """Some of the rows, by position."""
        own = self.positions[rows]
        return replace(self, rows=own, donors=self.donors[rows], terms=self.terms[rows])

    def among_seen_cells(self) -> Shuffled:
        """Rows stay as they are where they would get crossed levels that no case has.

        What a model predicts for such a cell depends on the reference levels.
        """
        names, donors = self.blueprint.formula.term_names, self.donors.copy()
        hierarchy, kinds = self.hierarchy, self.blueprint.kinds
        for name, margins in hierarchy.margins.items():
            factors = [i for i in hierarchy.powers[name] if isinstance(kinds[i], Factor)]
            if len(factors) < 2:
                continue
            seen = pd.MultiIndex.from_arrays([self.values[i][self.basis[0]] for i in factors])
            for term in (margin for margin in margins if not hierarchy.margins[margin]):
                at = np.flatnonzero(self.terms == names.index(term))
                rows, moved = self.positions[at], hierarchy.powers[term]
                cells = [self.values[i][self.donors[at] if i in moved else rows] for i in factors]
                unseen = ~pd.MultiIndex.from_arrays(cells).isin(seen) & (np.min(cells, 0) >= 0)
                donors[at[unseen]] = rows[unseen]
        return replace(self, donors=donors)

    def read(self, columns: Sequence[Column]) -> Array:
        """A fresh (columns, rows) array."""
        block, moved = super().read(columns), defaultdict(list)
        for j, column in enumerate(columns):
            for term in self.hierarchy.moving(column):
                moved[term].append(j)
        for t in np.unique(self.terms):
            if not (places := moved[term := self.blueprint.formula.term_names[t]]):
                continue
            at = np.flatnonzero(self.terms == t)
            own, donors, cells = (
                self.positions[at],
                self.donors[at],
                (np.array(places)[:, None], at),
            )
            divided = (self.hierarchy.divide(columns[j], term) for j in places)
            inside, outside, ways = zip(*divided, strict=True)
            if self.hierarchy.margins[term]:
                change = self._residual_change(term, inside, own, donors)
                block[cells] += np.array(ways)[:, None] * change * self._read(outside, own)
            else:
                block[cells] = self._read(inside, donors) * self._read(outside, own)
        return block

    def _read(self, products: Sequence[Product], rows: Array) -> Array:
        block = np.ones((len(products), len(rows)))
        if some := {j: tuple(zip(*p, strict=True)) for j, p in enumerate(products) if p}:
            columns = [Column("", "", parts, origins=origins) for parts, origins in some.values()]
            block[list(some)] = Design(self.frame, self.values, rows).read(columns)
        return block

    def _residual_change(
        self, term: str, products: Sequence[Product], own: Array, donors: Array
    ) -> Array:
        """The donors' residuals less the rows' own; 0 where either lacks a value."""
        formula, (rows, weights) = self.blueprint.formula, self.basis
        margins: list[Product] = [[]]  # the intercept
        for name in self.hierarchy.margins[term]:
            margin = formula.terms[formula.term_names.index(name)]
            columns = plan_indicators(margin, formula.variables, self.blueprint.kinds)
            margins += [[(part, 0) for part in column.parts] for column in columns]
        both, k = [*margins, *products], len(margins)
        z = self._read(both, rows) * np.sqrt(weights)
        z = z[:, ~np.isnan(z).any(axis=0)]
        norms = np.linalg.norm(z[:k], axis=1, keepdims=True)
        norms[norms == 0] = 1
        slopes = np.linalg.lstsq((z[:k] / norms).T, z[k:].T, rcond=1e-12)[0] / norms
        change = self._read(both, donors) - self._read(both, own)
        return np.asarray(np.nan_to_num(change[k:] - slopes.T @ change[:k]))
