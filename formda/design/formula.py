"""Read a formula into its response and terms."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from formda.design.algebra import Algebra, Term, Terms, as_terms
from formda.design.names import resolve
from formda.design.selections import Selector, is_dot
from formda.design.tokens import Piece, Token, source, split
from formda.design.variables import Variable, term_name
from formda.errors import FormdaError, quote_all


@dataclass(frozen=True)
class Formula:
    """A parsed formula."""

    text: str
    response: Variable | None
    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]
    intercept: bool = True
    swept_in: frozenset[str] = frozenset()  # the columns that only `.` or a selection brought
    notes: tuple[str, ...] = ()

    @cached_property
    def term_names(self) -> list[str]:
        """The terms as the tables print them."""
        return [term_name(term, self.variables) for term in self.terms]

    def require_response(self) -> Variable:
        """The left side, for a method that needs one."""
        if self.response is None:
            raise FormdaError(f"The formula needs a left side, as in 'group {self.text.strip()}'.")
        return self.response

    def changing(self, change: Callable[[Variable], Variable]) -> Self:
        """With a change made to the expressions of both sides."""
        both = [self.response, *self.variables]
        if not any(variable and variable.code for variable in both):
            return self
        response = self.response and change(self.response)
        return replace(self, response=response, variables=tuple(map(change, self.variables)))

    @property
    def columns(self) -> list[str]:
        """The columns of the data that the right side uses."""
        return list(dict.fromkeys(c for variable in self.variables for c in variable.columns))


def parse(text: str, columns: Collection[str], reserved: Collection[str] = ()) -> Formula:
    """Parse a formula against the names of the data's columns; `.` skips the reserved ones."""
    if not isinstance(text, str):
        raise FormdaError(
            f"The formula comes first and is text, like 'group ~ a + b', not {type(text).__name__}."
        )
    pieces = split(text)
    if pieces.count("~") != 1:
        raise FormdaError(f"A formula has one ~, like 'group ~ a + b'; this is {text!r}.")
    tilde = pieces.index("~")
    response = _response(pieces[:tilde], text, columns)
    labels = response.columns if response else ()
    dot = [c for c in columns if c not in labels and c not in reserved]
    side, algebra = _RightSide(Selector(text, columns, dot)), Algebra()
    items = list(side.items(pieces[tilde + 1 :]))
    try:
        terms = algebra.expand(items)
    except FormdaError as error:
        raise FormdaError(f"Cannot read the formula {text[:200]!r}: {error}.") from None
    if not terms:
        raise FormdaError(f"The formula {text!r} has no predictors.")

    used = list(dict.fromkeys(i for term in terms for i in term))
    known, position = list(side.aliases), {old: new for new, old in enumerate(used)}
    formula = Formula(
        text,
        response,
        tuple(known[i] for i in used),
        tuple(tuple(position[i] for i in term) for term in terms),
        algebra.intercept,
        frozenset(side.swept_in - side.named),
        (*side.notes, *_range_notes(terms, known)),
    )
    if both := [column for column in formula.columns if column in labels]:
        raise FormdaError(
            f"{quote_all(both)} is on both sides of the formula, so the groups would predict "
            "themselves. Take it off the right side."
        )
    return formula


def _response(pieces: list[Piece], text: str, columns: Collection[str]) -> Variable | None:
    match [piece for piece in pieces if piece not in ("(", ")")]:
        case []:
            return None
        case [list(tokens)]:
            return resolve(tokens, source(tokens, text), columns)
    raise FormdaError(
        f"The left side of {text!r} must be one column or expression. Put arithmetic inside I(), "
        "and a name that has symbols between backticks."
    )


class _RightSide:
    """Numbers the variables of the right side as it meets them."""

    def __init__(self, selector: Selector) -> None:
        self.selector = selector
        self.aliases: dict[Variable, int] = {}
        self.named: set[str] = set()
        self.swept_in: set[str] = set()
        self.notes: list[str] = []

    def items(self, pieces: list[Piece]) -> Iterator[str | int | Terms]:
        """The operators, whole numbers and terms that the algebra works on."""
        if "|" in pieces:
            raise FormdaError(
                "A formula has no random effects or conditioning with |. For repeated measures "
                "pass subject='column'; for a fixed effect add factor(column); for 'or' write "
                "I(a | b)."
            )
        for before, piece, after in zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False):
            match piece:
                case str():
                    yield "^" if piece == "**" else piece
                case [("number", digits, _)] if self._is_number(digits, before):
                    yield int(digits)
                case [(_, "c", _), (_, "(", _), *_] if before == "%in%":
                    raise FormdaError(
                        "Between terms %in% nests one in the other. For membership write "
                        "I(x %in% c(...))."
                    )
                case _:
                    yield self._terms(piece, after in ("^", "**"))

    def _is_number(self, digits: str, before: Piece) -> bool:
        """A column may be called 2019."""
        if before in ("^", "**") or digits not in self.selector.columns:
            return digits.isdigit() and len(digits) < 100
        if digits in {"0", "1"}:
            raise FormdaError(
                f"{digits} could be the column or the intercept. For the column, write `{digits}`."
            )
        return False

    def _terms(self, tokens: list[Token], raised: bool) -> Terms:
        variables = self.selector.variables(tokens)
        many = is_dot(tokens) or len(variables) > 1
        (self.swept_in if many else self.named).update(c for v in variables for c in v.columns)
        if raised and len(variables) == 1:
            name = variables[0].name
            self.notes.append(
                f"In a formula ^ crosses terms, so {name}^2 is only {name}. "
                f"For a power write I({name}^2)."
            )
        return as_terms((self.aliases.setdefault(v, len(self.aliases)),) for v in variables)


def _range_notes(terms: list[Term], variables: list[Variable]) -> Iterator[str]:
    """v1:v50 without its margins was probably meant for a range."""
    alone = {term[0] for term in terms if len(term) == 1}
    for term in terms:
        if len(term) == 2 and alone.isdisjoint(term):
            name = term_name(term, variables)
            ends = re.fullmatch(r"(\D+)(\d{1,9}):\1(\d{1,9})", name)
            if ends and int(ends[3]) > int(ends[2]) + 1:
                yield f"{name} is the product of two columns. For the range write across({name})."
