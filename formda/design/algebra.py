"""Wilkinson and Rogers's algebra of terms. It has no recursion, and a budget for crossing."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from formda.errors import FormdaError

# The variables that are multiplied, as positions in the formula's list of them.
Term = tuple[int, ...]
# In order of appearance, and keyed so that a:b is b:a. The empty term is the constant.
Terms = dict[frozenset[int], Term]

MAX_TERMS = 20_000
MAX_PRODUCTS = 300_000  # that are tried; many give a term that is there already

_PRECEDENCE = {"(": 0, "+": 1, "-": 1, "*": 2, "/": 2, "%in%": 3, ":": 4, "^": 5}


def as_terms(terms: Iterable[Term]) -> Terms:
    """The terms without repeats."""
    return {frozenset(term): term for term in terms}


@dataclass
class Algebra:
    """Works out the right side of one formula."""

    intercept: bool = True
    products: int = 0

    def expand(self, items: Iterable[str | int | Terms]) -> list[Term]:
        """The terms of operands and operators in their written order, by the shunting yard."""
        operands: list[Terms | int] = []
        operators: list[str] = []
        before: str | int | Terms = "("
        for item in [*items, ")"]:
            wants_operand = isinstance(before, str) and before != ")"
            if not operators:
                operators.append("(")
            if before == "(" and item in ("+", "-"):
                operands.append({})
            elif wants_operand and isinstance(item, str) and item != "(":
                raise FormdaError("a term is missing beside an operator")
            elif not wants_operand and (item == "(" or not isinstance(item, str)):
                raise FormdaError("an operator is missing between two terms")
            if not isinstance(item, str):
                operands.append(item)
            elif item == "(":
                operators.append(item)
            else:
                while _PRECEDENCE[operators[-1]] >= _PRECEDENCE.get(item, 1):
                    right = operands.pop()
                    operands.append(self._apply(operators.pop(), operands.pop(), right))
                if item == ")":
                    operators.pop()
                else:
                    operators.append(item)
            before = item
        return [term for term in self._terms(operands[0]).values() if term]

    def _terms(self, operand: Terms | int, added: bool = True) -> Terms:
        """Adding 0 takes the constant away, and taking 0 away adds it."""
        if not isinstance(operand, int):
            return operand
        if operand not in (0, 1):
            raise FormdaError(f"{operand} is no term; put arithmetic inside I()")
        self.intercept = added == bool(operand)
        return as_terms([()] * operand)

    def _apply(self, operator: str, first: Terms | int, second: Terms | int) -> Terms:
        if operator not in "+-" and isinstance(first, int):
            raise FormdaError(f"{first} cannot be crossed; put arithmetic inside I()")
        left = self._terms(first)
        if operator == "^":
            return self._power(left, second)
        if operator not in "+-" and isinstance(second, int):
            raise FormdaError(f"{second} cannot be crossed; put arithmetic inside I()")
        right = self._terms(second, operator != "-")
        match operator:
            case "-":
                for key in right:
                    left.pop(key, None)
                return left
            case "+":
                return _add(left, right)
            case ":":
                return self._cross(left, right)
            case "%in%":
                return self._cross(left, _merged(right))
            case "/":
                return _add(left, self._cross(_merged(left), right))
        products = self._cross(left, right)
        return _limited(_add(_add(left, right), products))

    def _power(self, base: Terms, degree: Terms | int) -> Terms:
        if not isinstance(degree, int) or degree < 1:
            raise FormdaError("^ takes a whole number from 1; put arithmetic inside I()")
        terms, newest = dict(base), base
        while newest and (degree := degree - 1):
            newest = {k: term for k, term in self._cross(base, newest).items() if k not in terms}
            _limited(_add(terms, newest))
        return terms

    def _cross(self, left: Terms, right: Terms) -> Terms:
        self.products += len(left) * len(right)
        if self.products > MAX_PRODUCTS:
            raise _too_many()
        crossed: Terms = {}
        for a, first in left.items():
            for b, second in right.items():
                if (key := a | b) not in crossed:
                    crossed[key] = tuple(dict.fromkeys(first + second))
            _limited(crossed)
        return crossed


def _add(terms: Terms, more: Terms) -> Terms:
    """In place, so that a long sum takes time in proportion to its length."""
    for key, term in more.items():
        terms.setdefault(key, term)
    return terms


def _merged(terms: Terms) -> Terms:
    """The one term of all these variables, within which others are nested."""
    return as_terms([tuple(dict.fromkeys(i for term in terms.values() for i in term))])


def _limited(terms: Terms) -> Terms:
    if len(terms) > MAX_TERMS:
        raise _too_many()
    return terms


def _too_many() -> FormdaError:
    return FormdaError(
        f"it crosses too many terms (the limit is {MAX_TERMS:,}). Name the interactions that you "
        "need, or write (a + b + c)^2 for all pairs"
    )
