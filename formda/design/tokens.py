"""Cut a formula into its operators and the variables between them."""

import re
from collections.abc import Collection
from itertools import accumulate
from typing import NamedTuple

from formda.errors import FormdaError

# Beyond ASCII anything but a space may be in a name: m², vowel signs, joiners.
_LETTER = r"(?:[\w.]|[^\x00-\x7f\s])"
_TOKEN = re.compile(
    rf"""(?P<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')
        |(?P<quoted>`[^`]*`)
        |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?!{_LETTER}))
        |(?P<attribute>(?<=[)\]`])\.[\w.]+)
        |(?P<name>{_LETTER}+)
        |(?P<symbol>\*\*|%in%|[=!<>]=|\S)""",
    re.VERBOSE,
)
_OPERATORS = {"~", "+", "-", "*", "/", ":", "^", "**", ")"}
_RIGHT_OPERATORS = _OPERATORS | {"|", "%in%"}  # on the left these are logic, and give groups
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

MAX_DEPTH = 50


class Token(NamedTuple):
    """A word, literal or symbol, and where it starts."""

    kind: str
    text: str
    start: int


# An operator of the formula language, or the tokens of one variable.
Piece = str | list[Token]


def tokenize(text: str) -> list[Token]:
    """The words, literals and symbols of a formula or a condition."""
    tokens = [Token(str(m.lastgroup), m.group(), m.start()) for m in _TOKEN.finditer(text)]
    for token in tokens:
        if token.text in {"`", '"', "'"}:
            raise FormdaError(f"The quote at {text[token.start :][:30]!r} is never closed.")
    depths = list(accumulate((_DEPTH.get(token.text, 0) for token in tokens), initial=0))
    if depths[-1] or min(depths) < 0:
        raise FormdaError(f"The brackets in {text[:200]!r} do not match.")
    return tokens


def split(formula: str) -> list[Piece]:
    """The formula as operators and variables; inside a call, operators are arithmetic."""
    pieces: list[Piece] = []
    variable: list[Token] = []
    depth, operators = 0, _OPERATORS
    for token in tokenize(formula):
        if not depth and (token.text in operators or (token.text == "(" and not variable)):
            pieces.append(token.text)
            variable, operators = [], _RIGHT_OPERATORS if token.text == "~" else operators
            continue
        if not variable:
            pieces.append(variable)
        variable.append(token)
        depth += _DEPTH.get(token.text, 0)
        if not 0 <= depth <= MAX_DEPTH:
            raise FormdaError(f"The brackets in {formula[:200]!r} do not match, or nest too deep.")
    return pieces


def split_at(tokens: list[Token], separators: Collection[str]) -> list[list[Token]]:
    """The runs of tokens between the separators that are outside all brackets."""
    runs: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += _DEPTH.get(token.text, 0)
        if depth or token.text not in separators:
            runs[-1].append(token)
        else:
            runs.append([])
    return runs


def is_bracketed(tokens: list[Token]) -> bool:
    """Whether one pair of round brackets holds all the rest."""
    depths = list(accumulate(_DEPTH.get(token.text, 0) for token in tokens))
    return bool(tokens) and (tokens[0].text, tokens[-1].text) == ("(", ")") and all(depths[:-1])


def as_call(tokens: list[Token]) -> tuple[str, list[list[Token]]]:
    """The function and the arguments, if the tokens are one call; otherwise nothing."""
    if is_bracketed(tokens[1:]) and tokens[0].kind == "name":
        return tokens[0].text, split_at(tokens[2:-1], {","})
    return "", []


def as_written(column: str) -> str:
    """A column's name as a formula must have it."""
    if re.fullmatch(r"[^\W\d][\w.]*", column):
        return column
    return f"Q({column!r})" if "`" in column else f"`{column}`"


def source(tokens: list[Token], text: str) -> str:
    """The part of the text that the tokens came from."""
    return text[tokens[0].start : tokens[-1].start + len(tokens[-1].text)] if tokens else ""
