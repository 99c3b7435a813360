"""Read a formula into its response and terms. patsy does the algebra, on safe aliases."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import patsy

from formda.design.names import resolve
from formda.design.tokens import Piece, Token, split
from formda.design.variables import Variable
from formda.errors import FormdaError, quote_all

# The variables that are multiplied, as positions in the formula's list of them.
Term = tuple[int, ...]

MAX_PRODUCTS = 20_000


@dataclass(frozen=True)
class Formula:
    """A parsed formula."""

    text: str
    response: Variable | None
    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]
    intercept: bool = True
    swept_in: frozenset[str] = frozenset()  # the columns that only `.` brought
    notes: tuple[str, ...] = ()

    @cached_property
    def term_names(self) -> list[str]:
        """The terms as the tables print them."""
        return [":".join(self.variables[i].name for i in term) for term in self.terms]

    def require_response(self) -> Variable:
        """The left side, for a method that needs one."""
        if self.response is None:
            raise FormdaError(f"The formula needs a left side, as in 'group {self.text.strip()}'.")
        return self.response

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
    side = _RightSide(text, columns, [c for c in columns if c not in labels and c not in reserved])
    for sign, summand in _summands(pieces[tilde + 1 :]):
        side.apply(sign, summand)
    if not side.terms:
        raise FormdaError(f"The formula {text!r} has no predictors.")

    used = list(dict.fromkeys(i for term in side.terms.values() for i in term))
    known, position = list(side.aliases), {old: new for new, old in enumerate(used)}
    formula = Formula(
        text,
        response,
        tuple(known[i] for i in used),
        tuple(tuple(position[i] for i in term) for term in side.terms.values()),
        side.intercept,
        frozenset(side.dot) - side.named,
        tuple(side.notes),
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
            return resolve(tokens, text, columns)
    raise FormdaError(
        f"The left side of {text!r} must be one column or expression. Put arithmetic inside I(), "
        "and a name that has symbols between backticks."
    )


def _summands(pieces: list[Piece]) -> Iterator[tuple[str, list[Piece]]]:
    """Split at the outermost + and −, since patsy recurses once for each."""
    sign, start, depth = "+", 0, 0
    for i, piece in enumerate(pieces):
        depth += (piece == "(") - (piece == ")")
        if not depth and isinstance(piece, str) and piece in {"+", "-"}:
            if i:
                yield sign, pieces[start:i]
            sign, start = piece, i + 1
    yield sign, pieces[start:]


class _RightSide:
    """The terms so far, as summands are added and taken away."""

    def __init__(self, text: str, columns: Collection[str], dot: list[str]) -> None:
        self.text, self.columns, self.dot = text, columns, dot
        self.aliases: dict[Variable, int] = {}
        self.terms: dict[frozenset[int], Term] = {}
        self.named: set[str] = set()
        self.notes: list[str] = []
        self.intercept = True

    def apply(self, sign: str, summand: list[Piece]) -> None:
        match summand:
            case []:
                raise FormdaError(f"A term is missing after an operator in {self.text!r}.")
            case [[("number", "0" | "1" as number, _)]]:
                if number in self.columns:
                    raise FormdaError(
                        f"{number} could be the column or the intercept. For the column, write "
                        f"`{number}`."
                    )
                self.intercept = (sign == "+") == (number == "1")
                return
            case [list() as lone]:
                terms: list[Term] = [(alias,) for alias in self._aliases(lone)]
            case _:
                terms = self._expand(summand)
        for term in terms:
            if sign == "+":
                self.terms.setdefault(frozenset(term), term)
            else:
                self.terms.pop(frozenset(term), None)

    def _aliases(self, tokens: list[Token]) -> list[int]:
        if [token.text for token in tokens] == ["."]:
            variables = [Variable.of_column(column) for column in self.dot]
        else:
            variables = [resolve(tokens, self.text, self.columns)]
            self.named.update(variables[0].columns)
        return [self.aliases.setdefault(variable, len(self.aliases)) for variable in variables]

    def _expand(self, summand: list[Piece]) -> list[Term]:
        words: list[str] = []
        aliases: list[int] = []
        widths: list[int] = []
        power = 1
        for before, piece in zip(["", *summand], summand, strict=False):
            match piece:
                case str():
                    words.append("**" if piece == "^" else piece)
                case [("number", number, _)]:
                    words.append(number)
                    power = max(power, int(float(number)))
                case _:
                    aliases = self._aliases(piece)
                    words.append(_balanced_sum(aliases))
                    widths.append(len(aliases))
            if piece in ("^", "**") and isinstance(before, list) and len(aliases) == 1:
                name = list(self.aliases)[aliases[0]].name
                self.notes.append(
                    f"In a formula ^ crosses terms, so {name}^2 is only {name}. "
                    f"For a power write I({name}^2)."
                )
        width = sum(widths)
        if max(math.prod(widths), math.comb(width, min(power, width // 2))) > MAX_PRODUCTS:
            raise FormdaError(
                f"Crossing {width:,} variables gives more than {MAX_PRODUCTS:,} terms, which is "
                "the limit. Name the interactions that you need."
            )
        try:
            terms = patsy.ModelDesc.from_formula(" ".join(words)).rhs_termlist
        except patsy.PatsyError as error:
            raise FormdaError(f"Cannot read the formula {self.text!r}: {error.message}.") from None
        return [tuple(int(f.code[1:]) for f in term.factors) for term in terms if term.factors]


def _balanced_sum(aliases: list[int]) -> str:
    """A sum nested by halves, so that patsy's recursion stays shallow."""
    if len(aliases) < 2:
        return f"v{aliases[0]}" if aliases else "(1)"
    half = len(aliases) // 2
    return f"({_balanced_sum(aliases[:half])} + {_balanced_sum(aliases[half:])})"
